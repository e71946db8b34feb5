"""What NumPy has removed or begun to refuse since 1.23, MXNet's NumPy."""

import ast
import builtins
import functools
import math
import os
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np

from mxfront._alias.old_arrays import ARRAY_METHODS, SCALAR_METHODS, promoted, wrapped
from mxfront._alias.restoring import Repair, assign, put_back

_Function = Callable[..., Any]

_RENAMED = {
    "inf": ("Inf", "Infinity", "infty", "PINF"),
    "nan": ("NaN", "NAN"),
    "float64": ("float_",),
    "complex64": ("singlecomplex",),
    "complex128": ("complex_", "cfloat"),
    "longdouble": ("longfloat",),
    "clongdouble": ("longcomplex", "clongfloat"),
    "bool_": ("bool8",),
    "intp": ("int0",),
    "uintp": ("uint0",),
    "bytes_": ("string_", "bytes0"),
    "str_": ("unicode_", "str0"),
    "object_": ("object0",),
    "void": ("void0",),
    "sctypeDict": ("typeDict",),
    "all": ("alltrue",),
    "any": ("sometrue",),
    "prod": ("product",),
    "cumprod": ("cumproduct",),
    "round": ("round_",),
    "vstack": ("row_stack",),
    "trapezoid": ("trapz",),
    "asmatrix": ("mat",),
}
_MOVED = {
    "numpy.exceptions": (
        *("AxisError", "ComplexWarning", "ModuleDeprecationWarning", "RankWarning"),
        *("TooHardError", "VisibleDeprecationWarning"),
    ),
    "numpy._core.defchararray": ("chararray", "compare_chararrays"),
    "numpy.rec": ("format_parser",),
    "numpy.lib": ("add_docstring", "add_newdoc", "tracemalloc_domain"),
    "numpy.lib.array_utils": ("byte_bounds",),
    "numpy.lib.npyio": ("DataSource",),
    "numpy._core": ("sctypes",),
    "numpy._core.multiarray": (
        *("ALLOW_THREADS", "BUFSIZE", "CLIP", "MAXDIMS", "MAY_SHARE_BOUNDS", "MAY_SHARE_EXACT"),
        *("RAISE", "WRAP"),
    ),
}
# `numpy.lib.NAME` is now `numpy.lib._NAME_impl`, and `numpy.lib` had their functions too.
_LIBRARY = (
    *("arraypad", "arraysetops", "arrayterator", "function_base", "histograms", "index_tricks"),
    *("nanfunctions", "polynomial", "shape_base", "twodim_base", "type_check", "ufunclike"),
    "utils",
)
_SCALAR_TYPES = frozenset(np.sctypeDict.values())
_KINDS = "buifc"
_WIDEST = {"u": np.uint64, "i": np.int64, "f": np.longdouble, "c": np.clongdouble}
# What each is now. `fix_imports` chose a pickle for Python 2.
OLD_KEYWORDS = {
    "newshape": "shape",
    "interpolation": "method",
    "normed": "density",
    "fix_imports": None,
}
NOT_EXPORTED = {*dir(builtins), "long", "unicode", "os", "sys", "warnings"}
"""What `from numpy import *` did not bind."""


def _asfarray(a: Any, dtype: Any = float) -> Any:
    return np.asarray(a, dtype if np.issubdtype(dtype, np.inexact) else float)


def _obj2sctype(rep: Any, default: Any = None) -> Any:
    if isinstance(rep, type) and issubclass(rep, np.generic):
        return rep
    with suppress(TypeError, ValueError):
        return (rep.dtype if isinstance(rep, np.ndarray) else np.dtype(rep)).type
    return default


def _issctype(rep: Any) -> bool:
    return isinstance(rep, type | np.dtype) and _obj2sctype(rep) not in (None, np.object_)


def _find_common_type(array_types: Any, scalar_types: Any) -> Any:
    """Numbers count only if they are of a higher kind than the arrays."""
    groups = [np.result_type(*types) for types in (array_types, scalar_types) if len(types)]
    if len(groups) == 2 and _KINDS.find(groups[1].kind) > _KINDS.find(groups[0].kind):
        return np.result_type(*groups)
    return groups[0] if groups else None


class _ByDtype:
    """A table, such as `np.cast`, whose key is anything that names a dtype."""

    def __init__(self, value: Callable[[np.dtype[Any]], Any]) -> None:
        self._value = value

    def __getitem__(self, dtype: Any) -> Any:
        return self._value(np.dtype(dtype))


def _records(**defaults: Any) -> _Function:
    def read(fname: Any, **kwargs: Any) -> Any:
        return np.genfromtxt(fname, **defaults | kwargs).view(np.recarray)

    return read


def _deprecate(
    func: Any = None, old_name: Any = None, new_name: Any = None, message: Any = None
) -> Any:
    if func is None:
        return lambda func: _deprecate(func, old_name, new_name, message)
    notes = f"{old_name or func.__name__} is deprecated.", new_name and f"Use {new_name}.", message

    @functools.wraps(func)
    def warning(*args: Any, **kwargs: Any) -> Any:
        warnings.warn(" ".join(filter(None, notes)), DeprecationWarning, stacklevel=2)
        return func(*args, **kwargs)

    return warning


def _as_text(s: Any) -> str:
    return s.decode("latin1") if isinstance(s, bytes) else str(s)


_COMPAT = ModuleType("numpy.compat", "The names by which code ran on both Python 2 and 3.")
vars(_COMPAT).update(
    {"long": int, "integer_types": (int,), "bytes": bytes, "unicode": str, "basestring": str},
    asbytes=lambda s: _as_text(s).encode("latin1"),
    asstr=_as_text,
    asunicode=_as_text,
    os_fspath=os.fspath,
    os_PathLike=os.PathLike,
)

_TOP: dict[str, Any] = {
    **{kind.__name__: kind for kind in (int, float, complex, object, str)},
    **{module.__name__: module for module in (math, os, sys, warnings)},
    **{old: getattr(np, new) for new, olds in _RENAMED.items() for old in olds},
    **{
        name: value
        for at, names in _MOVED.items()
        for name, value in vars(import_module(at)).items()
        if name in names  # A later NumPy may lack some.
    },
    "unicode": str,
    "NINF": -math.inf,
    "PZERO": 0.0,
    "NZERO": -0.0,
    "alen": lambda a: len(np.atleast_1d(a)),
    "asfarray": _asfarray,
    "asscalar": lambda a: a.item(),
    "cast": _ByDtype(lambda dtype: lambda x: np.asarray(x).astype(dtype)),
    "deprecate": _deprecate,
    "deprecate_with_doc": lambda msg: _deprecate(message=msg),
    "disp": lambda mesg, device=None, linefeed=True: print(mesg, end="\n" * linefeed, file=device),
    "fastCopyAndTranspose": lambda a: np.transpose(a).copy(),
    "find_common_type": _find_common_type,
    "in1d": lambda ar1, *args, **kwargs: np.isin(np.ravel(ar1), *args, **kwargs),
    "issctype": _issctype,
    "issubclass_": lambda arg1, arg2: isinstance(arg1, type) and issubclass(arg1, arg2),
    "issubsctype": lambda arg1, arg2: issubclass(_obj2sctype(arg1), _obj2sctype(arg2)),
    "maximum_sctype": lambda t: _WIDEST.get(np.dtype(t).kind, np.dtype(t).type),
    "msort": lambda a: np.sort(a, axis=0),
    "nbytes": _ByDtype(lambda dtype: dtype.itemsize),
    "obj2sctype": _obj2sctype,
    "recfromcsv": _records(dtype=None, delimiter=",", names=True, case_sensitive="lower"),
    "recfromtxt": _records(dtype=None),
    "safe_eval": ast.literal_eval,
    "sctype2char": lambda sctype: np.dtype(_obj2sctype(sctype)).char,
}
_PARTS = {name: import_module(f"numpy.lib._{name}_impl") for name in _LIBRARY}

NAMES: dict[str, Any] = {
    **{f"numpy.{name}": value for name, value in _TOP.items()},
    **{f"numpy.lib.{name}": part for name, part in _PARTS.items()},
    **{
        f"numpy.lib.{name}": getattr(part, name)
        for part in (*_PARTS.values(), import_module("numpy.lib._stride_tricks_impl"))
        for name in part.__all__
    },
    "numpy.compat": _COMPAT,
    "numpy.linalg.linalg": import_module("numpy.linalg._linalg"),
    **{f"numpy.generic.{name}": method for name, method in SCALAR_METHODS.items()},
}
DTYPE_NAMES = {
    name: kind for name, kind in _TOP.items() if isinstance(kind, type) and kind in _SCALAR_TYPES
}


def _from_bytes(_: object, string: Any, dtype: Any = float, count: int = -1, sep: str = "") -> Any:
    return np.frombuffer(
        string.encode() if isinstance(string, str) else string, dtype, count
    ).copy()


def _copy_if_needed(array: _Function, *args: Any, **kwargs: Any) -> Any:
    return array(*args, **kwargs | {"copy": None})


def _ragged(make: _Function, values: Any, dtype: Any = None, *args: Any, **kwargs: Any) -> Any:
    return make(values, object if dtype is None else dtype, *args, **kwargs)


def _of_ragged(function: _Function, values: Any, *args: Any, **kwargs: Any) -> Any:
    return function(np.asarray(values), *args, **kwargs)


def _wrapping(make: _Function, values: Any, dtype: Any, *args: Any, **kwargs: Any) -> Any:
    return make(wrapped(values, dtype), dtype, *args, **kwargs)


def _full(full: _Function, shape: Any, fill_value: Any, *args: Any, **kwargs: Any) -> Any:
    return full(shape, np.array(fill_value), *args, **kwargs)


def _widening(method: _Function, self: Any, other: Any) -> Any:
    first, second = promoted((self, other))
    return getattr(first, method.__name__)(second)


def _listed(join: _Function, arrays: Any, *args: Any, **kwargs: Any) -> Any:
    return join(list(arrays), *args, **kwargs)


def _renamed(function: _Function, *args: Any, **kwargs: Any) -> Any:
    pairs = ((OLD_KEYWORDS.get(name, name), value) for name, value in kwargs.items())
    return function(*args, **{name: value for name, value in pairs if name and value is not None})


def _in_numpy(names: str) -> str:
    return " ".join(f"numpy.{name}" for name in names.split())


_MAKERS = "array asarray asanyarray ascontiguousarray"
_ARITHMETIC = " ".join(
    f"{kind}.__{side}{name}__"
    for kind in ("ndarray", "int8", "uint8", "int16", "uint16", "int32", "uint32")
    for side in (("", "r", "i") if kind == "ndarray" else ("", "r"))
    for name in ("add", "sub", "mul", "floordiv", "mod", "and", "or", "xor")
)
_OUT_OF_RANGE = r"Python integer -?\d+ out of bounds for"

RAGGED = Repair(_in_numpy(_MAKERS), "has an inhomogeneous shape", _ragged)
STACKING = Repair(
    _in_numpy("stack hstack vstack dstack column_stack row_stack"),
    "arrays to stack must be passed as a .sequence",
    _listed,
)
KEYWORDS = Repair(
    _in_numpy(
        "reshape save percentile quantile nanpercentile nanquantile "
        "histogram histogram2d histogramdd"
    ),
    r"(reshape|save|percentile|quantile|histogram\w*)\(\) got an unexpected keyword argument "
    f"'({'|'.join(OLD_KEYWORDS)})'",
    _renamed,
)
REPAIRS = (
    *(RAGGED, STACKING, KEYWORDS),
    Repair(
        _in_numpy(
            "shape ndim size copy ravel squeeze transpose take delete insert append unique roll "
            "flip tile repeat split array_split random.choice random.permutation"
        ),
        RAGGED.message,
        _of_ragged,
    ),
    Repair("numpy.fromstring", "binary mode of fromstring", _from_bytes),
    Repair("numpy.array", "Unable to avoid copy", _copy_if_needed),
    Repair("numpy.sum", r"np.sum\(generator\)", lambda _, a: sum(a)),
    Repair(_in_numpy(_ARITHMETIC), _OUT_OF_RANGE, _widening),
    Repair(_in_numpy(_MAKERS), _OUT_OF_RANGE, _wrapping),
    Repair(_in_numpy("full full_like"), _OUT_OF_RANGE, _full),
)


def restore() -> None:
    """Change the NumPy of this process."""
    put_back(NAMES, REPAIRS)
    for name, method in ARRAY_METHODS.items():
        assign(np.ndarray, name, method)
    np.__all__.extend(sorted(_TOP.keys() - NOT_EXPORTED - set(np.__all__)))
    np.sctypeDict.update(DTYPE_NAMES)
