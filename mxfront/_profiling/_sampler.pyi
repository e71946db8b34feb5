from mmap import mmap

SIGNAL: int

def start(
    tree: mmap,
    work: mmap,
    interval: int,
    is_main: bool,
    runtime_names: tuple[bytes, ...],
    installed_folders: tuple[bytes, ...],
    builtins: tuple[object, ...],
    /,
) -> None:
    """Sample this thread every `interval` nanoseconds into the zeroed `tree`; see `_tree.py`.

    Only the waits of the program's main thread, `is_main`, count. Frames of libraries whose names
    start with one of `runtime_names` are left out, and those in `installed_folders` get no address.
    A call of one of `builtins` counts as prolonged however short it is.
    """

def watch_thread() -> None:
    """Sample this thread too, until it ends."""

def stop() -> None:
    """Stop sampling, if it is under way."""
