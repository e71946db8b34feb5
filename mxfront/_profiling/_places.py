"""Whose code a Python function or a native library is, judged by itself alone."""

import os
import re
import site
import sysconfig
from collections.abc import Iterable
from enum import Enum, auto
from functools import cache
from pathlib import Path
from typing import NamedTuple

from mxfront._core.accel import MODULES
from mxfront._ops.plan import LOOP
from mxfront._ops.registry import Operator, all_operators
from mxfront._profiling import _sources

COMPREHENSIONS = ("<listcomp>", "<dictcomp>", "<setcomp>", "<genexpr>")


class Origin(Enum):
    """The kinds of code that `_attribution` tells apart."""

    PROGRAM = auto()  # The user's own files.
    COMPILED_PROGRAM = auto()  # Their functions that Cython compiled.
    PACKAGE = auto()  # Python that is installed, and none of the below.
    SUPPORT = auto()  # The standard library, generated code and unknown native libraries.
    INLINE = auto()  # `math` and `array`, whose time is of their caller's kind.
    IMPORTER = auto()
    HIDDEN = auto()  # What runs the program for us.
    NUMPY = auto()  # Its core, whose small calls compiled code would do itself.
    NUMERIC = auto()  # The rest of NumPy; SciPy, BLAS and OpenCV; in Python or native.
    COMPILED = auto()  # An accelerator.
    TWIN = auto()
    FRONTEND = auto()
    OPERATORS = auto()  # Other code of `mxfront._ops`: a kernel's helper, or else a rule.
    KERNEL = auto()
    LOOP_KERNEL = auto()  # A kernel for which `dispatch` may have a small loop of its own.


class Place(NamedTuple):
    """A Python function, or a native library, which has no line."""

    origin: Origin
    name: str
    file: str
    line: int = 0
    accelerator: str = ""


_NUMERIC = re.compile(r"/(numpy|scipy|cv2|opencv\w*)(\.libs)?/")
_NUMPY = re.compile(r"/numpy/(_core|linalg|random)/")
_BLAS = re.compile(r"lib(\w*blas|\w*lapack|mkl|blis|opencv)")
_STANDARD = sysconfig.get_path("stdlib") + os.sep
_OTHER_STANDARD = re.compile(r"/lib(64)?/python3\.\d+t?/")  # That of a child process.
_INSTALLED = tuple(
    folder + os.sep for folder in (*site.getsitepackages(), site.getusersitepackages())
)


def of_function(file: str, name: str, line: int) -> Place:
    """Place a Python function, given its code's file, qualified name and first line."""
    if inside := _within_mxfront(file):
        shown, (package, *_, last) = "/".join(("mxfront", *inside)), (*inside, inside[-1])
        module = last.removesuffix(".py")
        if package == "_py" and module in MODULES:
            return Place(Origin.TWIN, name, shown, line, module)
        if package in ("_ops", "_backends"):
            return Place(_kernels().get((inside, line), Origin.OPERATORS), name, shown, line)
        origin = Origin.HIDDEN if package == "_profiling" else Origin.FRONTEND
        return Place(origin, name, shown, line)
    path = file.replace(os.sep, "/")
    if file.startswith(("<frozen importlib", "<frozen zipimport")):
        origin = Origin.IMPORTER
    elif file in ("<frozen runpy>", "__init__"):  # Python 3.13 calls constructors through that.
        origin = Origin.HIDDEN
    elif file.startswith(_INSTALLED) or "/site-packages/" in path:
        origin = _numeric_origin(path) or Origin.PACKAGE
    elif file.startswith(("<", _STANDARD)) or _OTHER_STANDARD.search(path):
        origin = Origin.SUPPORT
    else:
        origin, file = Origin.PROGRAM, os.path.abspath(file)
    return Place(origin, name, file, line)


@cache
def of_compiled_line(file: str, line: int) -> Place | None:
    """Place the function that holds a line that Cython compiled, if it is the user's."""
    name, first = _sources.function_at(file, line)
    place = of_function(file, name, first)
    is_users = place.origin is Origin.PROGRAM
    return place._replace(origin=Origin.COMPILED_PROGRAM) if is_users else None


@cache
def folded(place: Place) -> Place:
    """Return the user's function that answers for a place, be that compiled or a comprehension."""
    if place.name.endswith((*COMPREHENSIONS, "<lambda>")):
        name, line = _sources.function_at(place.file, place.line)
        place = place._replace(name=name, line=line)
    return place._replace(origin=Origin.PROGRAM)


@cache
def of_library(file: str) -> Place:
    """Place a shared library, given its path."""
    name = Path(file).name.partition(".")[0]
    if _within_mxfront(file)[:1] == ("_cy",) and name in MODULES:
        return Place(Origin.COMPILED, f"{name} (Cython)", file, accelerator=name)
    origin = Origin.NUMERIC if _BLAS.match(name) else _numeric_origin(file)
    if name in ("math", "array") and file.startswith(_STANDARD):
        origin = Origin.INLINE
    return Place(origin or Origin.SUPPORT, f"{name or 'unknown'} (native)", file)


def _numeric_origin(path: str) -> Origin | None:
    if _NUMPY.search(path):
        return Origin.NUMPY
    return Origin.NUMERIC if _NUMERIC.search(path) else None


@cache
def _within_mxfront(file: str) -> tuple[str, ...]:
    """The path from the package's folder to `file`; empty if it lies elsewhere."""
    path = Path(file)
    for folder in path.parents:
        if folder.name == "mxfront" and os.path.isfile(folder / "_core" / "accel.py"):
            return path.relative_to(folder).parts
    return ()


@cache
def _kernels() -> dict[tuple[tuple[str, ...], int], Origin]:
    """The origin of each operator's kernel, by its file and line."""

    def starts(operators: Iterable[Operator]) -> list[tuple[tuple[str, ...], int]]:
        codes = (operator.kernel.__code__ for operator in operators)
        return [(_within_mxfront(code.co_filename), code.co_firstlineno) for code in codes]

    kernels = dict.fromkeys(starts(all_operators().values()), Origin.KERNEL)
    return kernels | dict.fromkeys(starts(LOOP), Origin.LOOP_KERNEL)
