"""Data that is spread over files or comes through a pipe, and reading it at any position."""

import os
import re
import shutil
import stat
import tempfile
from collections.abc import Callable
from functools import lru_cache, partial
from typing import IO

from mxfront._core.errors import MXNetError
from mxfront._core.locks import fork_safe_lock
from mxfront._formats.files import FilePath, local, reporting, write_all

HEAD = 1 << 16  # So many bytes tell what a file is.
_PIECE = 1 << 20
_MOST_OPEN = 64  # A data set may have more files than a process may open.
_HINTS = re.compile(r"(\?format=csv)?(#[^#]*)?$")  # MXNet's parser, and the name of its cache.
_SEEKING = fork_safe_lock()


def _seek_and_read(descriptor: int, count: int, position: int) -> bytes:
    with _SEEKING:
        os.lseek(descriptor, position, os.SEEK_SET)
        return os.read(descriptor, count)


_read_at = getattr(os, "pread", _seek_and_read)  # Windows has no `pread`, and no `fork` either.


def is_pipe(path: str) -> bool:
    """Say whether `path` leads to something that can be read only once."""
    return os.path.exists(path) and stat.S_ISFIFO(os.stat(path).st_mode)


def listed(path: FilePath, suffix: str, is_data: Callable[[bytes], object]) -> list[str]:
    """Return the files that a path means: several with semicolons between, folders, or patterns.

    A pattern is a regular expression for the name. From a folder come, by name, the files that end
    in `suffix` or whose first bytes pass `is_data`, unless they are hidden or empty.
    """

    def belongs(file: str) -> bool:
        if (named := file.lower().endswith(suffix)) or not os.path.exists(file):
            return named  # A broken link of such a name is missing data, and so an error.
        with open(file, "rb") as stream:
            return bool(is_data(stream.read(HEAD)))

    whole, files = local(path), []
    if not any(map(os.path.exists, (whole, whole.rpartition(";")[2]))):
        whole = _HINTS.sub("", whole)
    for entry in [whole] if os.path.exists(whole) else map(local, filter(None, whole.split(";"))):
        with reporting("read", entry):
            if not os.path.isdir(entry):
                files += _matching(entry) or [entry]
            elif found := list(filter(belongs, _files_in(entry))):
                files += found
            else:
                raise MXNetError(f"{entry}: expected {suffix} files in this folder, got none")
    return files or [whole]


def _files_in(folder: str) -> list[str]:
    paths = (os.path.join(folder, name) for name in sorted(os.listdir(folder)) if name[0] != ".")
    return [p for p in paths if not os.path.exists(p) or (os.path.isfile(p) and os.path.getsize(p))]


def _matching(path: str) -> list[str]:
    folder, pattern = os.path.split(path)
    if os.path.exists(path) or not os.path.isdir(folder):
        return []
    try:
        return [file for file in _files_in(folder) if re.fullmatch(pattern, os.path.basename(file))]
    except re.error:
        return []


class _Open:
    _file: IO[bytes]

    def close(self) -> None:
        if hasattr(self, "_file"):
            self._file.close()

    __del__ = close


class Shard(_Open):
    """An open file. It has no position, so threads and forked processes can share it.

    A pipe is first copied to a temporary file.
    """

    def __init__(self, name: str, folder: str = "") -> None:
        self.name, path = name, os.path.join(folder, name)
        with reporting("read", name):
            self._file = open(path, "rb", buffering=0)  # noqa: SIM115
            if not self._file.seekable():
                with self._file as pipe:
                    self._file = tempfile.TemporaryFile()  # noqa: SIM115
                    shutil.copyfileobj(pipe, self._file)
                    self._file.flush()

    @property
    def size(self) -> int:
        return os.fstat(self._file.fileno()).st_size

    @property
    def head(self) -> bytes:
        return self.read(0, HEAD)

    def read(self, position: int, count: int) -> bytes:
        """Return `count` bytes, or as many as there are."""
        if count > _PIECE:
            count = max(min(count, self.size - position), 0)
        return _read_at(self._file.fileno(), count, position)


class Pipe(_Open):
    """A pipe that is read as it is written, and so only forwards."""

    def __init__(self, name: str) -> None:
        self.name, self.head, self.size = name, b"", 0  # The size is what has come so far.
        with reporting("read", name):
            self._file = open(name, "rb")  # noqa: SIM115

    def read(self, position: int, count: int) -> bytes:
        """Wait for `count` bytes, or for the end."""
        if position < self.size:
            raise MXNetError(f"{self.name} is a pipe, which cannot go back to byte {position}")
        pieces, skip = [], position - self.size
        while piece := self._file.read(min(position + count - self.size, _PIECE)):
            pieces.append(piece)
            self.head, self.size = self.head or piece, self.size + len(piece)
        return b"".join(pieces)[skip:]


class Scratch(_Open):
    """A temporary file that keeps bytes while it is under `limit` and the disk has room."""

    def __init__(self, limit: int) -> None:
        self._limit, self._size, self._process = limit, 0, os.getpid()

    def keep(self, data: bytes) -> Callable[[], bytes] | None:
        """Return a function that reads `data` back, or None if it was not kept."""
        start, count = self._size, len(data)
        if start + count > self._limit or self._process != os.getpid():
            return None
        try:
            if not hasattr(self, "_file"):
                self._limit = min(self._limit, shutil.disk_usage(tempfile.gettempdir()).free // 4)
                self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
            self._file.seek(start)
            write_all(self._file, data)
        except OSError:
            self._limit = 0
            return None
        self._size += count
        return partial(_read_at, self._file.fileno(), count, start)


class Shards:
    """Some files, which are opened as they are needed."""

    def __init__(self, names: list[str]) -> None:
        self.names, self._folder = names, "" if all(map(os.path.isabs, names)) else os.getcwd()
        self._pipes = {name: Shard(name) for name in names if is_pipe(name)}
        self._opened = lru_cache(_MOST_OPEN)(Shard)
        self.sizes = [self[index].size for index in range(len(names))]

    def __getitem__(self, index: int) -> Shard:
        name = self.names[index]
        return self._pipes.get(name) or self._opened(name, self._folder)
