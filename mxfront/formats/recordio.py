"""RecordIO: a file of byte strings, its text index, and the label that heads a picture.

A record is stored as one or more parts, each padded with zeros to a multiple of four bytes::

    magic (uint32) | kind << 29 | length (uint32) | content

A reader that starts anywhere can find the next record by the magic number, so the content must not
hold it at an aligned position. The writer cuts the record there and leaves the number out.
"""

import os
import re
import struct
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from mxfront._locks import fork_safe_lock
from mxfront.base import MXNetError
from mxfront.formats.files import FilePath, describe, impostor

_MAGIC = struct.pack("<I", 0xCED7230A)
_MAGIC_PATTERN = re.compile(re.escape(_MAGIC))
_PART = struct.Struct("<4sI")
_LENGTH_BITS = 29
_WHOLE, _FIRST, _MIDDLE, _LAST = range(4)
_HEADER = struct.Struct("<IfQQ")  # The count of labels that follow, a lone label, and two ids.

_SEEKING = fork_safe_lock()


def _seek_and_read(descriptor: int, count: int, position: int) -> bytes:
    with _SEEKING:
        os.lseek(descriptor, position, os.SEEK_SET)
        return os.read(descriptor, count)


_read_at = getattr(os, "pread", _seek_and_read)  # Windows has no `pread`, and no `fork` either.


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


class Reader:
    """An open RecordIO file. It has no position, so threads and forked processes can share it."""

    def __init__(self, path: FilePath) -> None:
        self.name = describe(path)
        try:
            self._file = open(path, "rb", buffering=0)  # noqa: SIM115
        except OSError as error:
            raise MXNetError(f"cannot read {self.name}: {error.strerror}") from error

    def close(self) -> None:
        if hasattr(self, "_file"):
            self._file.close()

    __del__ = close

    @property
    def size(self) -> int:
        return os.fstat(self._file.fileno()).st_size

    def read(self, position: int) -> tuple[bytes, int]:
        """Return the record that starts at a byte position, and the position of the next."""
        parts, end = self._parts(position)
        descriptor = self._file.fileno()
        return _MAGIC.join(_read_at(descriptor, length, start) for start, length in parts), end

    def positions(self) -> Iterator[int]:
        """Yield the position of each record, without reading its content."""
        position, size = 0, self.size
        while position < size:
            yield position
            _, position = self._parts(position)

    def _parts(self, position: int) -> tuple[list[tuple[int, int]], int]:
        """Return the start and length of each part of a record, and where the next one begins."""
        parts: list[tuple[int, int]] = []
        size, here = self.size, position
        while True:
            if not 0 <= here <= size - _PART.size:
                raise self._fault(position, f"is cut short: the file ends at byte {size}")
            magic, word = _PART.unpack(_read_at(self._file.fileno(), _PART.size, here))
            kind, length = divmod(word, 1 << _LENGTH_BITS)
            if magic != _MAGIC or kind not in ((_MIDDLE, _LAST) if parts else (_WHOLE, _FIRST)):
                raise self._fault(position, f"is corrupt: byte {here} starts no RecordIO header")
            here += _PART.size
            if here + length > size:
                raise self._fault(
                    position, f"is cut short: it needs {length} bytes, and {size - here} are left"
                )
            parts.append((here, length))
            here += length + -length % 4
            if kind in (_WHOLE, _LAST):
                return parts, here

    def _fault(self, position: int, problem: str) -> MXNetError:
        if actual := impostor(_read_at(self._file.fileno(), 1024, 0)):
            return MXNetError(f"{self.name}: expected RecordIO, but the file is {actual}")
        return MXNetError(f"{self.name}: the record at byte {position} {problem}")


def read_index(path: FilePath, key_type: Callable[[str], Any] = int) -> list[tuple[Any, int]]:
    """Return the key and the record's position from each line of an index file."""
    entries = []
    with open(path, encoding="utf-8-sig", errors="replace") as lines:
        for number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            try:
                key, position, *_ = line.strip().split("\t")
                entries.append((key_type(key), int(position)))
            except ValueError:
                raise ValueError(
                    f"{describe(path)}, line {number}: expected a key, a tab and a byte position, "
                    f"got {line.strip()!r:.80}"
                ) from None
    return entries


def pack(label: Any, id: int, id2: int, content: bytes) -> bytes:
    """Return `content` headed by one number, or a sequence of them, and two ids."""
    if np.isscalar(label):
        return _HEADER.pack(0, label, id, id2) + content
    labels = np.asarray(label, "<f4")
    return _HEADER.pack(labels.size, 0, id, id2) + labels.tobytes() + content


def unpack(record: bytes) -> tuple[tuple[int, Any, int, int], bytes]:
    """Return a record's (count of labels, label, id, id2), and its content."""
    count, label, *ids = _HEADER.unpack_from(record.ljust(_HEADER.size, b"\0"))
    start = _HEADER.size + 4 * count
    if len(record) < start:
        raise ValueError(f"expected a header of {start} bytes, got a record of {len(record)}")
    if count:
        label = np.frombuffer(record, "<f4", count, _HEADER.size).copy()
    return (count, label, *ids), record[start:]
