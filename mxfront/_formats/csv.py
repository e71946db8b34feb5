"""Files of comma-separated numbers, read a block at a time."""

import codecs
import re
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from mxfront._core.errors import MXNetError
from mxfront._formats.files import FilePath, describe
from mxfront._formats.numbers import whole
from mxfront._formats.shards import HEAD, Scratch, Shard, Shards, listed

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]

_BLOCK = 1 << 20
_LONGEST_VALUE = 1 << 10  # With a block to spare, this bounds a line.
_MOST_IN_MEMORY, _MOST_ON_DISK = 1 << 25, 1 << 30  # Bytes of parsed rows, kept for later epochs.
_DIGITS_ALIKE = bytes.maketrans(b"123456789", b"0" * 9)
_OTHER_SEPARATORS = {";": "semicolons", "\t": "tabs", "|": "bars"}
_ROW = re.compile(rb'(?i)[\s"]*[-+]?(\.?\d[-+.\de]*|nan|inf(inity)?)[\s"]*([,;]|$)')


def _is_table(head: bytes) -> bool:
    """Tell a file of rows, even under a header, from a note that has a number on some line."""
    lines = head.removeprefix(codecs.BOM_UTF8).strip(b", \t\r\n").splitlines()
    ends = lines[:1] + lines[-2 if len(head) == HEAD else -1 :]  # The last may be cut short.
    return b"\0" not in head and any(map(_ROW.match, ends))


def _small_integers(content: bytes) -> bool:
    pattern = content.translate(_DIGITS_ALIKE)
    return not pattern.translate(None, b"0, \r\n") and b"0" * 16 not in pattern


class Place(NamedTuple):
    """Where a block starts. `empty` is the line of a row without values that came just before."""

    file: int = 0
    byte: int = 0
    line: int = 1
    empty: int = 0


class Table:
    """The rows of `width` numbers in some files.

    If the rows are `paired` with another table's, one of empty cells may come only at a file's end:
    to pass over it would give the later rows the wrong partners.
    """

    def __init__(self, path: FilePath, width: int, dtype: np.dtype[Any], paired: bool) -> None:
        self.name, self._width, self._dtype, self._paired = describe(path), width, dtype, paired
        self._files = Shards(listed(path, ".csv", _is_table))
        self._kept: dict[Place, tuple[Callable[[], bytes], Place]] = {}
        self._room, self._scratch = _MOST_IN_MEMORY, Scratch(_MOST_ON_DISK)

    def block(self, place: Place) -> tuple[Array, Place]:
        """Return some rows from `place` on, and where the next start. At the end there are none."""
        if place in self._kept:
            recall, end = self._kept[place]
            return np.frombuffer(recall(), self._dtype).reshape(-1, self._width), end
        rows, end = np.empty((0, self._width), self._dtype), place
        while not len(rows) and end.file < len(self._files.names):
            rows, end = self._parsed(end)
        content = rows.tobytes()
        self._room -= len(content)
        if kept := (lambda: content) if self._room >= 0 else self._scratch.keep(content):
            self._kept[place] = kept, end
        return rows, end

    def _parsed(self, place: Place) -> tuple[Array, Place]:
        file = self._files[place.file]
        content = self._whole_lines(file, place)
        lines, empty = content.splitlines(), place.empty
        rows: dict[int, str] = {}
        for number, line in enumerate(lines, place.line):
            try:
                text = line.decode().removeprefix("\ufeff").strip()
            except UnicodeDecodeError as error:
                raise MXNetError(f"{file.name}: expected text in UTF-8 ({error.reason})") from None
            if not text.strip(', "'):
                empty = empty or (number if text else 0)
            elif empty and self._paired:
                raise MXNetError(f"{file.name}, line {empty}: expected numbers, got empty cells")
            else:
                rows[number] = text.rstrip(",")
        end = Place(place.file, place.byte + len(content), place.line + len(lines), empty)
        try:
            table = self._numbers(list(rows.values()), _small_integers(content))
        except (ValueError, OverflowError):
            first = next(iter(rows)) if place.byte == 0 else 0
            for number, text in rows.items():
                if fault := self._fault(text, number == first):
                    raise MXNetError(f"{file.name}, line {number}: {fault}") from None
            raise MXNetError(
                f"{file.name}: expected plain numbers in lines {place.line} to {end.line - 1}"
            ) from None
        return table, end if content else Place(place.file + 1)

    def _whole_lines(self, file: Shard, place: Place) -> bytes:
        size = _BLOCK
        while len(content := file.read(place.byte, size)) == size:
            # A CR at the very end may be half of a line end.
            if end := max(content.rfind(b"\n"), content.rfind(b"\r", 0, -1)) + 1:
                return content[:end]
            if size > _BLOCK + self._width * _LONGEST_VALUE:
                raise MXNetError(
                    f"{file.name}, line {place.line}: expected {self._width} values, as the shape "
                    f"says, got a line of more than {size:,} bytes"
                )
            size *= 2
        return content

    def _numbers(self, lines: list[str], small_integers: bool) -> Array:
        def read(dtype: DTypeLike, **options: Any) -> Array:
            return np.loadtxt(
                lines, dtype, delimiter=",", comments=None, quotechar='"', ndmin=2, **options
            )

        if not lines:
            return np.empty((0, self._width), self._dtype)
        floats = self._dtype if self._dtype.kind == "f" else np.float64
        table = read(np.int64 if small_integers else floats)  # Integers are several times as fast.
        if table.shape != (len(lines), self._width):
            raise ValueError
        if self._dtype.kind == "f":
            return table.astype(self._dtype, copy=False)
        exact = abs(table).max() < min(np.iinfo(self._dtype).max, 2**53)
        if exact and (table == np.floor(table)).all():
            return table.astype(self._dtype)
        return read(self._dtype, converters=self._number)

    def _number(self, text: str) -> Any:
        return float(text) if self._dtype.kind == "f" else self._dtype.type(whole(text))

    def _is_number(self, text: str) -> bool:
        try:
            self._number(text)
        except (ValueError, OverflowError):
            return False
        return text.isascii() and "_" not in text

    def _fault(self, line: str, first: bool) -> str | None:
        """Say what is wrong with a line, if anything is."""
        values = [value.strip(' \t"') for value in line.split(",")]
        for column, value in enumerate(values, 1):
            if self._is_number(value):
                continue
            for separator, name in _OTHER_SEPARATORS.items():
                if separator in value:
                    return f"expected commas between the values, got {name}"
            if " " in value and all(map(self._is_number, value.split())):
                return "expected commas between the values, got spaces"
            hint = "; if this line is a header or a title, remove it" if first else ""
            return f"expected a number ({self._dtype}) in column {column}, got {value!r:.60}{hint}"
        if len(values) != self._width:
            return f"expected {self._width} values, as the shape says, got {len(values)}"
        if any(cell.count('"') % 2 for cell in line.split(",")):
            return "expected plain numbers, got a comma or a line end in quotes"
        return None
