"""The kinds of value that compiled code tells apart, and their names in a file of types."""

import re
import sys
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from mxfront._compiling.embedded.support import LIBRARIES, vector

MAX_RANK = 4
# The C type of each dtype's elements. Python's own numbers are named as dtypes of no library.
C_TYPES = {
    "bool": "unsigned char",
    **{f"{sign}int{bits}": f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)},
    "float32": "float",
    "float64": "double",
    "complex128": "Complex",
}
_PYTHONS = {"bool": bool, "int": int, "int128": int, "float": float, "char": str}
_PYTHONS |= {"complex": complex}
_NAME = re.compile(r"(?:([\w.]+)\.)?(\w+)(?:\[(:(?:, ?:)*)\])?")


@dataclass(frozen=True, order=True)
class Kind:
    """A number, an array of some rank, or with the library "object" anything else.

    An element of `mx.nd` or `mx.np` is a view, and so an array of rank 0.
    """

    library: str  # One of `LIBRARIES`, "python" or "object".
    dtype: str
    rank: int = -1

    def __str__(self) -> str:
        prefix = f"{self.library}." * (self.library not in ("python", "object", "numpy"))
        if self.library == "bytes":
            return "bytes"
        dtype = "bool_" if self.dtype == "bool" and self.library == "numpy" else self.dtype
        return prefix + dtype + f"[{', '.join(':' * self.rank)}]" * (self.rank > 0)

    @property
    def is_number(self) -> bool:
        """Whether it is held in a C variable. A character is too."""
        return self.rank < 0 and self.library != "object"

    @property
    def is_mutable(self) -> bool:
        """Whether `+=` changes such a number itself, and so all of its names."""
        return self.library in ("mx.nd", "mx.np")

    @property
    def is_float(self) -> bool:
        """Whether its dtype is a floating one."""
        return self.dtype.startswith("float")

    @property
    def is_complex(self) -> bool:
        """Whether its dtype is a complex one."""
        return self.dtype.startswith("complex")

    @property
    def is_integer(self) -> bool:
        """Whether its dtype is an integer's, which a bool's is not."""
        return "int" in self.dtype

    @property
    def slot(self) -> str:
        """The C variable that holds such a number, or such an array's layout."""
        if not self.is_number:
            return "view" if self.rank >= 0 else ""
        if self.is_complex:
            return "pair"
        if self.is_float:
            return "single" if self.dtype == "float32" else "real"
        return "wide" if self.dtype in ("int128", "uint64") else "int"

    @property
    def limits(self) -> tuple[int, int]:
        """The least and the greatest value of an integer or a bool."""
        if self.dtype == "bool":
            return 0, 1
        if self.dtype == "int128":
            return -(2**127), 2**127 - 1
        info = np.iinfo("int64" if self.dtype == "int" else self.dtype)
        return int(info.min), int(info.max)

    @property
    def number(self) -> "Kind":
        """The kind of a number itself, or of an array's elements once they are read."""
        return INT if self.library == "bytes" else replace(self, rank=-1)

    def sample(self, value: Any) -> Any:
        """Return a number of this kind."""
        if self.library == "python":
            return _PYTHONS[self.dtype](value)
        return vector(self.library, self.dtype, [value])[0]


OBJECT, NONE = Kind("object", "object"), Kind("object", "None")
BIGINT = Kind("object", "bigint")  # It has more than 128 bits.
CONSTANT = Kind("object", "constant")  # A global that keeps the number which the source gives it.
BOOL, INT, WIDE, FLOAT, CHAR, COMPLEX = (Kind("python", name) for name in _PYTHONS)
BYTES = Kind("bytes", "uint8", 1)
LONGS = frozenset((INT, Kind("numpy", "int64")))
_PLAIN = {str(x): x for x in (OBJECT, NONE, BIGINT, CONSTANT, BYTES)}
_PLAIN |= {name: Kind("python", name) for name in _PYTHONS}
_BY_CLASS = {bool: BOOL, float: FLOAT, complex: COMPLEX, bytes: BYTES, type(None): NONE}


def named(name: str) -> Kind:
    """Return the kind that a file of types calls so."""
    if name in _PLAIN:
        return _PLAIN[name]
    if match := _NAME.fullmatch(name):
        library, dtype = match[1] or "numpy", match[2].removesuffix("_")
        rank = match[3].count(":") if match[3] else -1
        kind = Kind(library, dtype, rank)
        if library in LIBRARIES and dtype in C_TYPES and rank <= MAX_RANK and _exists(kind):
            return kind
    raise ValueError(f"{name!r} is no type")


def _exists(kind: Kind) -> bool:
    if kind.is_complex:
        return kind.library == "numpy"
    return kind.library != "mx.nd" or kind.dtype not in ("int16", "uint16", "uint32", "uint64")


@cache
def _library_of(cls: type) -> str | None:
    # A library that is not loaded has no arrays, and is better left unloaded.
    for library, module in LIBRARIES.items():
        if module in sys.modules:
            for dtype in filter(lambda each: _exists(Kind(library, each)), C_TYPES):
                sample = vector(library, dtype, [0])
                if cls in (type(sample), type(sample[0])):
                    return library
    return None


def of(value: Any, as_number: bool = False) -> Kind:
    """Return a value's kind. An array of ours with one element is a number only `as_number`."""
    cls: type = type(value)
    if cls is int:
        return next((x for x in (INT, WIDE) if x.limits[0] <= value <= x.limits[1]), BIGINT)
    if cls is str:
        return CHAR if len(value) == 1 else OBJECT
    if plain := _BY_CLASS.get(cls):
        return plain
    if (library := _library_of(cls)) is None:
        return OBJECT
    dtype = np.dtype(value.dtype)
    if dtype.name not in C_TYPES or dtype.type is not np.dtype(dtype.name).type:
        return OBJECT
    if not _exists(Kind(library, dtype.name)):
        return OBJECT
    if isinstance(value, np.generic) or (as_number and library.startswith("mx.")):
        return Kind(library, dtype.name)
    is_usable = dtype.isnative and 0 < value.ndim <= MAX_RANK
    return Kind(library, dtype.name, value.ndim) if is_usable else OBJECT
