"""The functions and methods of NumPy and Python that a graph may call by name.

Source may call all that `function` finds. A file may name only what `is_storable`: what computes
from its arguments alone. That is a ufunc or its method, a class of numbers, a function that NumPy
dispatches on arrays or that makes one, and Python's arithmetic. None of them takes a callback.
"""

import inspect
import re
import sys
from functools import cache, lru_cache
from importlib import import_module
from typing import Any

import numpy as np

_ARRAY_MODULES = ("array_api", "array_api.linalg", "array_api.fft", "array_api.special")
_WINDOWS, _RANDOM = "array_api.lib.stride_tricks", "array_api.random"
MODULES = (*_ARRAY_MODULES, _WINDOWS, _RANDOM, "math", "cmath", "builtins", "operator", "itertools")

# Files, raw memory, NumPy's settings, and iterators that read an array as it changes.
_REFUSED = re.compile(
    r"(save|load|set_?(err|buf|print)|show_|get_include).*|.*(txt|printoptions)|as_strided|memmap"
    r"|from(file|buffer|string|regex|_dlpack)|info|test|errstate|nditer|nested_iters|ndenumerate"
)
_CALLING_BACK = re.compile(r"apply_.*|piecewise|from(function|pyfunc)|mask_indices|vectorize")
_MAKERS = re.compile(
    r"(as(any|contiguous|fortran)?)?array|arange|zeros|ones|empty|full|eye|identity|tri|indices"
    r"|(tri[lu]|diag)_indices|bartlett|blackman|hamming|hanning|kaiser|r?fftfreq|[fi]info|isscalar"
    r"|is(sub)?dtype|promote_types|broadcast_shapes|(arg)?sort|clip"
)
_COMPUTING = {"all", "any", "complex", "dict", "divmod", "float", "int", "list", "max", "min"}
_COMPUTING |= {"pow", "round", "slice", "sorted", "sum", "tuple"}
ITERTOOLS = ("combinations", "combinations_with_replacement", "permutations", "product")
# Python's modules that are not taken whole.
_CHOSEN = {
    "builtins": {*_COMPUTING, "ascii", "bin", "chr", "format", "hex", "ord", "print", "repr"}
    | {"enumerate", "reversed", "set", "str", "zip"},
    "operator": {"contains", "delitem", "index"},
    "itertools": set(ITERTOOLS),
}
_UFUNC_OUTS = {"at": 0, "reduce": 3, "accumulate": 3, "reduceat": 4, "outer": sys.maxsize}
_WRITING = {"copyto", "fill_diagonal", "place", "put", "put_along_axis", "putmask", "delitem"}
_MAY_OVERWRITE = ("out", "overwrite_input")


def _is_error(thing: Any) -> bool:
    return isinstance(thing, type) and issubclass(thing, Exception)


@lru_cache(maxsize=4096)
def function(path: str) -> Any:
    """Return what a path such as "array_api.add.outer" or "math.sqrt" names, or None."""
    module, _, name = path.rpartition(".")
    if module not in MODULES:
        owner = name in _UFUNC_OUTS and module.count(".") == 1 and function(module)
        return getattr(owner, name) if isinstance(_theirs(owner), np.ufunc) else None
    if name.startswith("_") or _REFUSED.fullmatch(name):
        return None
    scope = import_module(f"mxfront.{module}" if module.startswith("array_api") else module)
    if module in _CHOSEN:
        is_listed = name in _CHOSEN[module] or _is_error(getattr(scope, name, None))
    else:
        is_listed = name in getattr(scope, "__all__", vars(scope)) or name == "sliding_window_view"
    found = getattr(scope, name, None) if is_listed else None
    return found if callable(found) else None


def _theirs(thing: Any) -> Any:
    return thing.__wrapped__ if type(thing).__module__.startswith("mxfront.") else thing


def path_of(callee: Any) -> str | None:
    """Return the path of a function, which may be NumPy's own for ours."""
    name, plain = getattr(callee, "__name__", ""), getattr(callee, "__wrapped__", callee)
    if isinstance(owner := getattr(plain, "__self__", None), np.ufunc):
        path = f"{path_of(owner)}.{name}"
        return path if function(path) else None
    if type(callee).__name__ == "_StandsForNumPys":
        return "array_api.ndarray"
    for module in MODULES:
        for prefix in (f"mxfront.{module}", module.replace("array_api", "numpy")):
            is_there = prefix in sys.modules and vars(sys.modules[prefix]).get(name) is callee
            if is_there and function(path := f"{module}.{name}"):
                return path
    is_alias = plain is not callee and type(callee).__module__.startswith("mxfront.array_api")
    return path_of(plain) if is_alias else None


def is_storable(path: str, keywords: tuple[str, ...]) -> bool:
    """Say whether a file may name a call of what `function` finds."""
    (module, _, name), found = path.rpartition("."), function(path)
    if module in _CHOSEN:
        computes = name in _COMPUTING or module == "operator" or _is_error(found)
        return computes and "key" not in keywords
    if module not in (*_ARRAY_MODULES[:3], _WINDOWS):
        return module != _RANDOM
    if isinstance(found, type) and issubclass(found, np.number | np.bool_):
        return True
    theirs = getattr(found, "__wrapped__", found)
    on_arrays = isinstance(theirs, np.ufunc) or hasattr(theirs, "_implementation")
    return bool(on_arrays or _MAKERS.fullmatch(name)) and not _CALLING_BACK.fullmatch(name)


@cache
def _out_position(callee: Any) -> int:
    """Return the position of the first parameter that may make a function write."""
    if isinstance(callee, np.ufunc):
        return callee.nin
    try:
        parameters = inspect.signature(callee).parameters.values()
    except (TypeError, ValueError):  # Before NumPy 2.4, those written in C have none.
        return 2 if callee in (np.dot, np.concatenate) else sys.maxsize
    pairs = enumerate(parameters)
    found = (i for i, p in pairs if p.name in _MAY_OVERWRITE and p.kind is not p.KEYWORD_ONLY)
    return next(found, sys.maxsize)


def written_by(path: str, count: int, keywords: tuple[str, ...]) -> list[int]:
    """Return the inputs to which a call of `function(path)` on `count` in all may write."""
    name, found, placed = path.rpartition(".")[2], function(path), count - len(keywords)
    first = _UFUNC_OUTS.get(name) if function(path.rpartition(".")[0]) else None
    first = _out_position(getattr(found, "__wrapped__", found)) if first is None else first
    keeps = name == "nan_to_num" and (placed > 1 or "copy" in keywords)
    if name in _WRITING or name == "shuffle" or keeps or "overwrite_input" in keywords:
        return [0] if placed else list(range(count))
    if first < placed and re.search("median|tile$", name):
        return [0, first]
    outs = [placed + keywords.index("out")] if "out" in keywords else []
    return [*range(first, 1 if name == "at" else placed), *outs]


def has_effect(path: str, count: int, keywords: tuple[str, ...]) -> bool:
    """Say whether a call writes, prints, draws random numbers, or runs a callback."""
    module, _, name = path.rpartition(".")
    acts = module == _RANDOM or name == "print" or _CALLING_BACK.fullmatch(name)
    return bool(acts or "key" in keywords or written_by(path, count, keywords))


# The methods besides those of `values.is_method`. First those that a file may name.
_READING_METHODS = {"argpartition", "choose", "compress", "conjugate", "tolist", "to_device"}
_READING_METHODS |= {"bit_count", "bit_length", "is_integer", "count", "index"}
_READING_METHODS |= {"get", "items", "keys", "values"}
_WRITING_METHODS = {"fill", "partition", "put", "sort", "byteswap"}
_WRITING_METHODS |= {"append", "clear", "extend", "insert", "pop", "remove", "reverse"}
_WRITING_METHODS |= {"popitem", "setdefault", "update"}
STORABLE_METHODS = frozenset(_READING_METHODS | _WRITING_METHODS)
_ON_MEMORY = {"getfield", "tobytes", "view"}
_ON_TEXT = {"endswith", "format", "join", "lower", "startswith", "upper"}
_CHANGING = {"add", "discard", "setfield", "setflags"}


@cache
def _draws() -> frozenset[str]:
    names = {*vars(np.random.Generator), *vars(np.random.RandomState)}
    return frozenset(name for name in names if name[0] != "_") - {"bit_generator"}


def is_method(name: str) -> bool:
    """Say whether source may call a method of an array, a number, a container or a generator."""
    return name in STORABLE_METHODS | _ON_MEMORY | _ON_TEXT | _CHANGING or name in _draws()


def written_by_method(name: str, count: int, keywords: tuple[str, ...]) -> list[int]:
    """Like `written_by`, for a method, whose owner is the first input. A draw changes that too."""
    placed = count - len(keywords)
    outs = [placed + keywords.index("out")] if "out" in keywords else []
    if name == "shuffle":
        return list(range(count))
    if name in _WRITING_METHODS or name in _CHANGING or name in _draws():
        return [0, *outs]
    is_numpys = hasattr(np.ndarray, name) and hasattr(np, name)
    first = _out_position(getattr(np, name)) if is_numpys else placed
    return [*range(first, min(first + 1, placed)), *outs]
