"""Whether two runs printed the same, apart from spacing, addresses and rounding."""

import math
import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

RELATIVE_TOLERANCE = 1e-4
# Compiled kernels sum in another order, so a result near zero carries the rounding of its terms.
ABSOLUTE_TOLERANCE = 1e-5
_FINE_DECIMALS = 3  # From so many on, the last printed digit may round the other way.

_ADDRESS = re.compile(r"\bat\ 0x[0-9a-fA-F]+")
_TOKEN = re.compile(
    rf"""(?P<address>{_ADDRESS.pattern})
      | (?P<word>[^\W\d]\w*)
      | (?P<number>[-+]?(?=\.?[0-9])[0-9]*(?:\.(?P<decimals>[0-9]*))?(?P<power>[eE][-+]?[0-9]+)?)
      | \S""",
    re.VERBOSE,
)


class Mismatch(NamedTuple):
    """The first place where outputs differ. A line is None where its output has ended."""

    line: int
    expected: str | None
    got: str | None


def first_mismatch(expected: str, got: str, exact: bool = False) -> Mismatch | None:
    """Return where `got` first departs from `expected`. If `exact`, only addresses may differ."""
    if expected == got:
        return None
    if exact:
        return _first_other_line(expected, got)
    pairs = zip_longest(_tokens(expected), _tokens(got), fillvalue=(0, None))
    for (line, left), (other_line, right) in pairs:
        if left is None or right is None or not _same(left, right):
            return Mismatch(line or other_line, left and left.string, right and right.string)
    return None


def _first_other_line(expected: str, got: str) -> Mismatch | None:
    for number, lines in enumerate(zip_longest(expected.split("\n"), got.split("\n")), 1):
        if None in lines or _ADDRESS.split(lines[0]) != _ADDRESS.split(lines[1]):
            return Mismatch(number, *lines)
    return None


def _tokens(text: str) -> Iterator[tuple[int, re.Match[str]]]:
    for number, line in enumerate(text.splitlines(), 1):
        for match in _TOKEN.finditer(line):
            yield number, match


def _same(left: re.Match[str], right: re.Match[str]) -> bool:
    if left[0] == right[0] or (left["address"] and right["address"]):
        return True
    pair = left, right
    if not all(each["number"] for each in pair):
        return False
    if all(each["decimals"] is None and each["power"] is None for each in pair):
        return False  # Counts and indices are exact.
    decimals = max(len(each["decimals"] or "") for each in pair)
    rounded = decimals >= _FINE_DECIMALS and not any(each["power"] for each in pair)
    return math.isclose(
        float(left[0]),
        float(right[0]),
        rel_tol=RELATIVE_TOLERANCE,
        abs_tol=max(ABSOLUTE_TOLERANCE, 1.5 * 10.0**-decimals if rounded else 0),
    )
