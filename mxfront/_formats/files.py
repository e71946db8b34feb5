"""Opening a user's file, given by path or as an object, for reading or for an atomic write."""

from __future__ import annotations

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, TypeAlias

from mxfront._core.errors import MXNetError
from mxfront._formats import _drafts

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
            with open(local(file), "rb", opener=_drafts.open_to_load) as stream:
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
            with _drafts.draft_of(local(file)) as stream:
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
