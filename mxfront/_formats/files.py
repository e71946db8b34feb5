"""Opening a user's file, given by path or as an object, for reading or for an atomic write."""

import errno
import io
import os
import re
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any, TypeAlias

from mxfront._core.errors import MXNetError
from mxfront._core.locks import fork_safe_lock

StrPath: TypeAlias = str | os.PathLike[str]
FilePath: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]
PathOrFile: TypeAlias = FilePath | IO[bytes]

_PATH_TYPES = (str, bytes, os.PathLike)

# What people find under a model's name when getting it went wrong, by its first bytes.
_IMPOSTORS = {
    rb"version https://git-lfs": "a Git LFS pointer (`git lfs pull` fetches the real file)",
    rb"<(!|\?xml|html|head|body|meta|script)": "a web page (download the raw file instead)",
    rb"(?-i:PK)\x03\x04": "a ZIP archive (unpack it first)",
    rb"\x1f\x8b": "a gzip archive (unpack it first)",
}

# This flag means nothing to a reader, so it can tell our loads from the files that the user holds.
_LOADING = os.O_APPEND
_PUBLISHING = fork_safe_lock()


def impostor(head: bytes) -> str | None:
    """Say what a file that starts with `head` is, if it is a common stand-in for a model.

    The answer completes "the file is ...", and gives the remedy.
    """
    start = head[:1024].removeprefix(b"\xef\xbb\xbf").lstrip()
    matches = (kind for sign, kind in _IMPOSTORS.items() if re.match(sign, start, re.IGNORECASE))
    return next(matches, None)


def describe(file: PathOrFile) -> str:
    """Return the name under which messages mention a file: its path, or else its type."""
    name = file if isinstance(file, _PATH_TYPES) else getattr(file, "name", None)
    return os.fsdecode(name) if isinstance(name, _PATH_TYPES) else f"<{type(file).__name__}>"


def local(path: FilePath) -> str:
    """Return a path as the system takes it: without the `file://` that MXNet allows."""
    return re.sub(r"^file://(localhost(?=/))?", "", os.fsdecode(path))


@contextmanager
def opened(file: PathOrFile) -> Iterator[IO[bytes]]:
    """Yield a binary stream that reads `file`. A file object stays open afterwards."""
    with reporting("read", file):
        if isinstance(file, _PATH_TYPES):
            with open(local(file), "rb", opener=_open_to_load) as stream:
                yield stream
        else:
            yield _binary(file, "read")


@contextmanager
def replacing(file: PathOrFile) -> Iterator[IO[bytes]]:
    """Yield a binary stream whose content replaces `file` if the block ends without an error.

    Until then the old file is untouched. File objects, pipes and devices cannot be replaced, so
    they are written directly.
    """
    with reporting("write", file):
        if isinstance(file, _PATH_TYPES):
            with _draft_of(local(file)) as stream:
                yield stream
        else:
            yield _binary(file, "write")


def write_all(stream: IO[bytes], data: bytes | memoryview) -> None:
    """Write all of `data`. An unbuffered stream may take only a part in each call."""
    if not isinstance(stream, io.RawIOBase):
        stream.write(data)
        return
    rest = memoryview(data)
    while rest:
        written = stream.write(rest)
        if not written:
            raise BlockingIOError("the stream takes no more data")
        rest = rest[written:]


def _binary(file: Any, method: str) -> IO[bytes]:
    if isinstance(file, io.TextIOBase):
        raise TypeError("expected a path or a binary file, got a file in text mode")
    if not hasattr(file, method):
        raise TypeError(f"expected a path or a binary file, got {type(file).__name__}")
    stream: IO[bytes] = file
    return stream


@contextmanager
def reporting(action: str, file: PathOrFile) -> Iterator[None]:
    """Turn the system's errors into the class that MXNet's users catch."""
    try:
        yield
    except MXNetError:  # A failed download is an OSError too.
        raise
    except (OSError, EOFError) as error:  # Decompressing streams raise EOFError when cut short.
        cause = getattr(error, "strerror", None) or error
        raise MXNetError(f"cannot {action} {describe(file)}: {cause}") from error


def _open_to_load(path: str, flags: int) -> int:
    """Open a file so that a save in another thread leaves this reader the old content, whole."""
    return os.open(path, flags | _LOADING)


@contextmanager
def _draft_of(path: str) -> Iterator[IO[bytes]]:
    """Yield a stream whose content becomes that of `path` if the block ends without an error."""
    old = _status(path)
    if old is not None and not stat.S_ISREG(old.st_mode):
        with open(path, "wb") as stream:
            yield stream
    elif old is not None and not old.st_nlink:  # A file without a name, reached as /dev/fd/N.
        with tempfile.TemporaryFile() as draft, open(path, "r+b", buffering=0) as held:
            yield draft
            _extend(held, draft)
            _overwrite(held, draft)
    else:
        target = os.path.realpath(path)
        # A rename asks only for the directory's permission, and would undo a write protection.
        if old is not None and not os.access(target, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        with _name_beside(target) as name:
            with open(name, "xb") as stream:
                if old is not None:
                    _inherit(name, old)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            with _PUBLISHING:
                _publish(name, target)


def _status(path: str) -> os.stat_result | None:
    try:
        return os.stat(path)
    except FileNotFoundError:
        return None


@contextmanager
def _name_beside(target: str) -> Iterator[str]:
    """Yield an unused name in the folder of `target`, and finally remove whatever has it."""
    name = os.path.join(os.path.dirname(target), f".mxfront-{os.urandom(8).hex()}.tmp")
    try:
        yield name
    finally:
        with suppress(OSError):
            os.unlink(name)


def _inherit(path: str, old: os.stat_result) -> None:
    """Give `path` the owner and mode of the file it replaces, as far as the system allows."""
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(path, old.st_uid, old.st_gid)
    with suppress(OSError):
        os.chmod(path, stat.S_IMODE(old.st_mode))


def _publish(draft: str, target: str) -> None:
    """Give `target` the content of `draft`, also for those who hold it open."""
    old = _status(target)
    # An empty file is most often a temporary one, which another process may be holding.
    if old is None or (old.st_size and not _is_held(old)):
        os.replace(draft, target)
        return
    with (
        open(draft, "rb") as new,
        open(target, "r+b", buffering=0) as held,
        _name_beside(target) as aside,
    ):
        # The draft stands in while the held file is rewritten, so the path always has a whole file.
        with suppress(OSError):  # Not every file system has hard links.
            os.link(target, aside)
            os.replace(draft, target)
        try:
            _extend(held, new)
        except BaseException:
            _put_back(aside, target)
            raise
        _overwrite(held, new)
        _put_back(aside, target)


def _put_back(aside: str, target: str) -> None:
    if os.path.exists(aside):
        os.replace(aside, target)


def _is_held(file: os.stat_result) -> bool:
    """Say whether this process has a file open, other than to load it."""
    if sys.platform == "win32":  # There, a rename over an open file fails aloud.
        return False
    import fcntl

    for descriptor in map(int, os.listdir("/dev/fd") if os.path.isdir("/dev/fd") else ()):
        with suppress(OSError):  # It has been closed since.
            flags = fcntl.fcntl(descriptor, fcntl.F_GETFL) & (os.O_ACCMODE | _LOADING)
            if flags != os.O_RDONLY | _LOADING and os.path.samestat(os.fstat(descriptor), file):
                return True
    return False


def _extend(held: IO[bytes], new: IO[bytes]) -> None:
    """Copy the part of `new` that lies past the end of `held`, or, on a full disk, none of it."""
    size = held.seek(0, os.SEEK_END)
    try:
        _copy(held, new, size)
    except BaseException:
        held.truncate(size)
        raise


def _overwrite(held: IO[bytes], new: IO[bytes]) -> None:
    _copy(held, new, 0)
    held.truncate(new.tell())
    os.fsync(held.fileno())


def _copy(held: IO[bytes], new: IO[bytes], start: int) -> None:
    new.seek(start)
    held.seek(start)
    # A buffered stream writes all that it is given, or raises.
    with open(held.fileno(), "wb", closefd=False) as stream:
        shutil.copyfileobj(new, stream)
