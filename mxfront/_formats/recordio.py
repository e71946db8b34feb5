"""RecordIO: a file of byte strings, its text index, and the label that heads a picture.

A record is stored as one or more parts, each padded with zeros to a multiple of four bytes::

    magic (uint32) | kind << 29 | length (uint32) | content

A reader that starts anywhere can find the next record by the magic number, so the content must not
hold it at an aligned position. The writer cuts the record there and leaves the number out.
"""

import re
import struct
from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import accumulate
from typing import IO, Any

import numpy as np
from numpy.typing import ArrayLike

from mxfront._core.errors import MXNetError
from mxfront._formats.files import FilePath, describe, impostor, local
from mxfront._formats.numbers import whole
from mxfront._formats.shards import Pipe, Shard, Shards, is_pipe, listed

_MAGIC = struct.pack("<I", 0xCED7230A)
_MAGIC_PATTERN = re.compile(re.escape(_MAGIC))
_PART = struct.Struct("<4sI")
_LENGTH_BITS = 29
_WHOLE, _FIRST, _MIDDLE, _LAST = range(4)
_HEADER = struct.Struct("<IfQQ")  # The count of labels that follow, a lone label, and two ids.


def encoded(record: bytes) -> bytes:
    """Return a record as it is stored."""
    if len(record) >> _LENGTH_BITS:
        raise MXNetError(f"expected a record of less than 512 MiB, got {len(record)} bytes")
    cuts = [found.start() for found in _MAGIC_PATTERN.finditer(record) if found.start() % 4 == 0]
    kinds = [_FIRST, *[_MIDDLE] * (len(cuts) - 1), _LAST] if cuts else [_WHOLE]
    starts, stops = [0, *(cut + 4 for cut in cuts)], [*cuts, len(record)]
    pieces = []
    for kind, start, stop in zip(kinds, starts, stops, strict=True):
        pieces += [_PART.pack(_MAGIC, kind << _LENGTH_BITS | stop - start), record[start:stop]]
    return b"".join([*pieces, bytes(-len(record) % 4)])


@contextmanager
def all_or_nothing(*files: IO[bytes]) -> Iterator[None]:
    """Cut some unbuffered files back to their present ends if the block fails.

    One that cannot be cut, such as a pipe, is closed, so that nothing follows half a record.
    """
    ends = [file.tell() if file.seekable() else None for file in files]
    try:
        yield
    except BaseException:
        for file, end in zip(files, ends, strict=True):
            try:
                file.seek(file.truncate(end))
            except (OSError, ValueError):
                file.close()
        raise


class Reader:
    """RecordIO files, read as if they were joined. Threads and forked processes can share it."""

    def __init__(self, path: FilePath) -> None:
        self.name = describe(path)
        self._files = Shards(listed(path, ".rec", lambda head: head.startswith(_MAGIC)))
        self.piped = any(map(is_pipe, self._files.names))
        sizes = (size + -size % 4 for size in self._files.sizes)
        *self._starts, self.size = accumulate(sizes, initial=0)

    def read(self, position: int) -> tuple[bytes | None, int]:
        """Return the record at a byte position, or None at the end, and the next position."""
        file, start = self._file_at(position)
        record, end = _record(file, position - start)
        return record, start + end

    def record(self, position: int) -> tuple[bytes, int]:
        """Like `read`, where there must be a record."""
        record, end = self.read(position)
        if record is None:
            file, _ = self._file_at(position)
            raise MXNetError(
                f"{self.describe(position)} is cut short: the file ends at byte {file.size}"
            )
        return record, end

    def positions(self) -> Iterator[int]:
        """Yield the position of each record, without reading its content."""
        for index, start in enumerate(self._starts):
            file, position = self._files[index], 0
            while position < self._files.sizes[index]:
                yield start + position
                _, position = _record(file, position, skim=True)

    def index(self, path: FilePath, key_type: Callable[[str], Any] = int) -> list[tuple[Any, int]]:
        """Return the keys and positions in one index of all the files, or in an index for each."""
        indexes = listed(path, ".idx", lambda head: False)
        if len(indexes) not in (1, len(self._starts)):
            raise MXNetError(
                f"{describe(path)}: expected one index, or one for each of the "
                f"{len(self._starts)} files of {self.name}, got {len(indexes)}"
            )
        entries = [
            (key, start + position)
            for index, start in zip(indexes, self._starts, strict=False)
            for key, position in _read_index(index, key_type)
        ]
        furthest = max((position for _, position in entries), default=-1)
        if furthest < self._starts[-1] < self.size:
            raise MXNetError(f"{describe(path)} lists no record of {self._files.names[-1]}")
        return entries

    def describe(self, position: int) -> str:
        """Name a record by its file and its place in that."""
        file, start = self._file_at(position)
        return f"{file.name}: the record at byte {position - start}"

    def _file_at(self, position: int) -> tuple[Shard, int]:
        index = max(bisect_right(self._starts, position) - 1, 0)
        return self._files[index], self._starts[index]


class PipeReader:
    """Records as they come through a pipe. Nothing is kept, so there may be any number."""

    piped = True

    def __init__(self, path: FilePath) -> None:
        self._pipe = Pipe(local(path))

    def read(self, position: int) -> tuple[bytes | None, int]:
        """Return the next record, or None at the end, and the next position."""
        return _record(self._pipe, position)

    def describe(self, position: int) -> str:
        """Name a record by its place in the pipe."""
        return f"{self._pipe.name}: the record at byte {position}"


def _record(file: Shard | Pipe, position: int, skim: bool = False) -> tuple[bytes | None, int]:
    """Return a record, or None at the end, and the next position. `skim` reads no content."""

    def fault(problem: str) -> MXNetError:
        if actual := impostor(file.head):
            return MXNetError(f"{file.name}: expected RecordIO, but the file is {actual}")
        return MXNetError(f"{file.name}: the record at byte {position} {problem}")

    if not 0 <= position < 2**62:
        raise fault("lies outside the file")
    parts: list[bytes] = []
    here = position
    while True:
        header = file.read(here, _PART.size)
        if not header and not parts:
            return None, position
        if len(header) < _PART.size:
            raise fault(f"is cut short: the file ends at byte {file.size}")
        magic, word = _PART.unpack(header)
        kind, length = divmod(word, 1 << _LENGTH_BITS)
        if magic != _MAGIC or kind not in ((_MIDDLE, _LAST) if parts else (_WHOLE, _FIRST)):
            raise fault(f"is corrupt: byte {here} starts no RecordIO header")
        here += _PART.size
        parts.append(b"" if skim else file.read(here, length))
        if (left := file.size - here if skim else len(parts[-1])) < length:
            raise fault(f"is cut short: it needs {length} bytes, and {left} are left")
        here += length + -length % 4
        if kind in (_WHOLE, _LAST):
            return _MAGIC.join(parts), here


def _read_index(path: str, key_type: Callable[[str], Any]) -> Iterator[tuple[Any, int]]:
    with open(path, encoding="utf-8-sig", errors="replace") as lines:
        for number, line in enumerate(map(str.strip, lines), 1):
            if not line:
                continue
            try:
                # Before a tab, a key may hold spaces.
                key, position = re.split(r"\s*\t\s*", line)[:2] if "\t" in line else line.split()
                yield (whole if key_type is int else key_type)(key), whole(position)
            except ValueError:
                raise ValueError(
                    f"{path}, line {number}: expected a key and a byte position, with a tab or "
                    f"spaces between, got {line!r:.80}"
                ) from None


def pack(label: ArrayLike, id: int, id2: int, content: bytes) -> bytes:
    """Return `content` headed by one number, or a sequence of them, and two ids."""
    if np.isscalar(label):
        return _HEADER.pack(0, label, id, id2) + content
    labels = np.asarray(label, "<f4")
    return _HEADER.pack(labels.size, 0, id, id2) + labels.tobytes() + content


def unpack(record: bytes) -> tuple[tuple[int, Any, int, int], bytes]:
    """Return a record's (count of labels, label, id, id2), and its content. Any buffer will do."""
    count, label, *ids = _HEADER.unpack(bytes(record[: _HEADER.size]).ljust(_HEADER.size, b"\0"))
    start = _HEADER.size + 4 * count
    if len(record) < start:
        raise ValueError(f"expected a header of {start} bytes, got a record of {len(record)}")
    if count:
        label = np.frombuffer(record, "<f4", count, _HEADER.size).copy()
    return (count, label, *ids), record[start:]
