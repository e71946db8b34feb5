"""List files, whose lines hold an id, some labels and a picture's path."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from mxfront._core.errors import MXNetError
from mxfront._formats.files import FilePath, describe
from mxfront._formats.numbers import whole
from mxfront._formats.shards import listed
from mxfront._ops.registry import Array

Entry = tuple[Any, Array, str]  # An id, labels and a path.

_STARTS_A_LIST = re.compile(rb"\s*\d+[ \t]+\S+[ \t]+\S")  # Unlike an index, it has a third column.


class ListError(MXNetError, ValueError):
    """A list that cannot be used. MXNet raises either class, depending on the iterator."""


def read_list(path: FilePath, optional_path_after: int = 0) -> list[Entry]:
    """Return the entries of a list. A line of just so many labels, if given, needs no path."""
    return _entries(path, partial(_with_path, optional_path_after), "an id, numbers and a path")


def read_labels(path: FilePath, width: int) -> list[Entry]:
    """Return the id and the first `width` labels of each line, whatever follows them."""
    return _entries(path, partial(_labelled, width), f"an id and labels (label_width is {width})")


def check_ids(entries: Iterable[Entry], source: str) -> None:
    """Refuse an id that has two different labels."""
    seen: dict[Any, Array] = {}
    for key, labels, _ in entries:
        first = seen.setdefault(key, labels)
        if first is not labels and not np.array_equal(first, labels, equal_nan=True):
            raise ListError(f"{source}: expected one label for each id, got two for {key}")


def _entries(path: FilePath, parse: Callable[[str], Entry], expected: str) -> list[Entry]:
    entries = []
    for file in listed(path, ".lst", _STARTS_A_LIST.match):
        with open(file, encoding="utf-8-sig", errors="surrogateescape") as lines:
            for number, line in enumerate(map(str.strip, lines), 1):
                try:
                    entries += [parse(line)] if line else []
                except ValueError:
                    raise ListError(
                        f"{file}, line {number}: expected {expected}, with tabs or spaces "
                        f"between, got {line!r:.80}"
                    ) from None
    if not entries:
        raise ListError(f"{describe(path)}: expected lines of {expected}, got none")
    return entries


def _entry(fields: list[str], picture: str) -> Entry:
    key, first, *others = fields
    return whole(key), np.array([first, *others], np.float64), picture


def _with_path(width: int, line: str) -> Entry:
    fields = line.split()
    if width and len(fields) == 1 + width and _is_number(fields[-1]):
        return _entry(fields, "")
    # Only after a tab can a path start with a number and a space.
    numbers, _, picture = line.rpartition("\t")
    with suppress(ValueError):
        return _entry(numbers.split(), picture.lstrip(" "))
    count = next((n for n, field in enumerate(fields) if not _is_number(field)), len(fields) - 1)
    return _entry(fields[:count], line.split(None, count)[-1])


def _labelled(width: int, line: str) -> Entry:
    if len(fields := line.split()) <= width:
        raise ValueError
    return _entry(fields[: 1 + width], "")


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True
