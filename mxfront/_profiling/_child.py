"""The child's side of `_target.run`: become the user's program, as `python` would."""

import atexit
import json
import os
import pkgutil
import runpy
import sys
from importlib.machinery import SourceFileLoader
from types import TracebackType
from typing import Any


def main(order_text: str) -> None:
    """Carry out the order that `_target.run` wrote. This must be called from `python -c`."""
    order = json.loads(order_text)
    if order["lifeline"] is not None:
        _die_with_parent(order["lifeline"])
    _enter_hook(order)
    _hide_our_frames()
    _run_as_main(*order["target"])


def _die_with_parent(lifeline: int) -> None:
    """Have SIGIO, which is fatal on Linux, sent when the pipe's other end closes."""
    import fcntl

    process = os.getpid()
    os.set_inheritable(lifeline, False)
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, -process if os.getpgrp() == process else process)
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)


def _enter_hook(order: dict[str, Any]) -> None:
    process = os.getpid()
    context = pkgutil.resolve_name(order["hook"])(**order["settings"])
    result = context.__enter__()

    # Registered first, so called last: after the program's threads and its own exit handlers.
    @atexit.register
    def leave() -> None:
        if os.getpid() == process:  # Not in a fork of the program.
            context.__exit__(None, None, None)
            with open(order["results"], "w", encoding="ascii") as results:
                results.write(json.dumps(result))


def _hide_our_frames() -> None:
    """Start an uncaught exception's traceback at the program. The rest is the interpreter's."""
    show = sys.excepthook

    def trimmed(
        kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        while trace and trace.tb_frame.f_code.co_filename in ("<string>", __file__):
            trace = trace.tb_next
        show(kind, error.with_traceback(trace), trace)

    sys.excepthook = trimmed


def _run_as_main(name: str, arguments: list[str], is_module: bool) -> None:
    # The program gets the real `__main__`, which outlives it; runpy's public functions lend it a
    # temporary one, so threads and exit handlers could not pickle its classes.
    run_module = runpy._run_module_as_main  # type: ignore[attr-defined]
    namespace = vars(sys.modules["__main__"])
    del namespace["sys"], namespace["child"]
    sys.argv[:] = ["-m" if is_module else name, *arguments]
    sys.orig_argv[1:] = [*(["-m"] if is_module else []), name, *arguments]
    path = os.path.join(os.getcwd(), name)

    if is_module:
        _search_first(os.getcwd())
        run_module(name)
    elif pkgutil.get_importer(path):  # A folder or a zip file, with a __main__.py.
        sys.path.insert(0, path)
        run_module("__main__", alter_argv=False)
    else:
        _search_first(os.path.dirname(os.path.realpath(path)))
        loader = SourceFileLoader("__main__", path)
        namespace.update(__file__=path, __cached__=None, __loader__=loader)
        exec(compile(loader.get_data(path), path, "exec", dont_inherit=True), namespace)


def _search_first(folder: str) -> None:
    if not sys.flags.safe_path:
        sys.path.insert(0, folder)
