"""Telling whether a call changed anything that the next call could notice.

Calls of a function can differ in only two ways: one leaves something behind for the next, or asks
the world outside. So a call is watched through Python's profiling hook. Whatever its code can reach
must be the same afterwards, and what it calls in C must be known to compute and no more. A doubt
counts as an effect.
"""

import array as pythons_array
import gc
import hashlib
import operator
import pickle
import random
import sys
from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any, Self

import numpy as np

from mxfront._core.accel import array
from mxfront._ir.functions import Function

# The packages whose C functions ask no clock, file or source of chance.
_COMPUTING = frozenset(
    {"mxfront", "numpy", "scipy", "builtins", "math", "cmath", "itertools", "collections", "re"}
    | {"sys", "_abc", "_bisect", "_contextvars", "_functools", "_heapq", "_operator", "_thread"}
)
_ATOMS = frozenset({int, float, complex, bool, str, bytes, type(None), CodeType})
_CHUNK = 1 << 16  # Elements of one of NumPy's arrays that are copied at once.


class Watch:
    """The span of a `with` block that makes a call. The `roots` are its function and arguments."""

    def __init__(self, *roots: Any) -> None:
        self._has_asked = False
        self._entered: dict[int, CodeType] = {}  # By id, since code is slow to hash.
        self._foreign: set[int] = set()  # Those that are not ours, which tell a trace what they do.
        self._modules: list[dict[str, Any]] = []
        self._globals: list[tuple[dict[str, Any], str, Any]] = []
        self._objects: dict[int, tuple[Any, list[Any], Any]] = {}
        self._reach(roots)

    def __enter__(self) -> Self:
        profiler: Any = sys.getprofile()
        is_plain = profiler is None or callable(profiler)  # cProfile's, up to Python 3.11, is not.
        self._resume = (
            partial(sys.setprofile, profiler) if is_plain else getattr(profiler, "enable", None)
        )
        if self._resume:
            sys.setprofile(self._hear)
        return self

    def __exit__(self, *exception: object) -> None:
        if self._resume:
            self._resume()
        else:  # A profiler that could not be put back has the hook.
            self._has_asked = True

    def saw_effects(self) -> bool:
        """Say whether the call asked the world outside, or changed what it could reach."""
        return (
            self._has_asked
            or any(space.get(name) is not value for space, name, value in self._globals)
            or not all(_is_unchanged(*each) for each in self._objects.values())
        )

    def _hear(self, frame: FrameType, event: str, called: Any) -> None:
        if event == "call":
            code = frame.f_code
            if id(code) not in self._entered:
                self._entered[id(code)] = code
                if not str(frame.f_globals.get("__name__")).startswith("mxfront."):
                    self._foreign.add(id(code))
                    self._name(frame.f_globals, code.co_names)
        elif event == "c_call" and id(frame.f_code) in self._foreign:
            self._has_asked |= not _only_computes(called)

    def _name(self, space: dict[str, Any], names: tuple[str, ...]) -> None:
        """Reach what some names may mean: globals, imports, and the attributes of modules."""
        self._reach(filter(None, map(sys.modules.get, names)))
        if "__spec__" in space or id(space) in self._objects:  # Else this call made it, for `eval`.
            self._globals += [(space, name, space.get(name)) for name in names]
            self._reach(map(space.get, names))
        for module in self._modules:  # It grows on the way.
            for name in module.keys() & names:
                self._globals.append((module, name, module[name]))
                self._reach([module[name]])

    def _reach(self, roots: Iterable[Any]) -> None:
        todo = list(roots)
        while todo:
            value = todo.pop()
            if type(value) not in _ATOMS and id(value) not in self._objects:
                parts = _parts(value)
                self._objects[id(value)] = value, parts, _contents(value)
                todo += [part for part in parts if type(part) not in _ATOMS]
                if issubclass(type(value), ModuleType):
                    self._modules.append(vars(value))


def _only_computes(function: Any) -> bool:
    owner = function.__self__
    module = function.__module__ or (owner if isinstance(owner, type) else type(owner)).__module__
    return module.partition(".")[0] in _COMPUTING and function not in (print, input)


def _parts(value: Any) -> list[Any]:
    """Return the objects that one holds. Of globals, only those count that running code names."""
    kind = type(value)
    if kind is FunctionType:
        defaults = value.__defaults__, value.__kwdefaults__
        return [value.__closure__, value.__globals__, vars(value), *defaults]
    if kind is Function:  # It runs with no frame, on what its source named.
        return [each.value for each in value.derived.get("assumptions", ())]
    if kind is dict and ("__builtins__" in value or "__spec__" in value or value is sys.modules):
        return []
    if issubclass(kind, type):
        package = str(value.__module__).partition(".")[0]
        is_opaque = package in _COMPUTING or package in sys.stdlib_module_names
    else:  # Our engine's objects keep only caches.
        is_engines = str(kind.__module__).startswith("mxfront._")
        is_opaque = is_engines or issubclass(kind, (array.Array, ModuleType))
    return [] if is_opaque else gc.get_referents(value)


def _contents(value: Any) -> Any:
    """Return what stands for the state that an object keeps in C, apart from other objects."""
    kind: Any = type(value)
    read = _reader(kind)
    return read and read(value)


@lru_cache(maxsize=1024)
def _reader(kind: type) -> Callable[[Any], Any] | None:
    if issubclass(kind, array.Array):
        return lambda x: (x._storage, x._storage.version)
    if issubclass(kind, np.ndarray):
        return _digest
    if issubclass(kind, (bytearray, pythons_array.array)):
        return bytes
    if issubclass(kind, random.Random):
        return random.Random.getstate
    if str(kind.__module__).startswith("numpy.random."):
        return pickle.dumps
    # An iterator does not show its place, so it never equals itself.
    return (lambda _: object()) if hasattr(kind, "__next__") else None


def _digest(values: Any) -> bytes:
    """Sum up the elements of one of NumPy's arrays, which count no writes."""
    digest, plain = hashlib.sha256(), np.asarray(values)
    if plain.flags.writeable:  # Or else a write goes through another array, which is reached too.
        flags: Any = ["external_loop", "buffered", "refs_ok", "zerosize_ok"]
        for chunk in np.nditer(plain, flags, buffersize=_CHUNK):
            digest.update(np.asarray(chunk).tobytes())
    return digest.digest()


def _is_unchanged(value: Any, parts: list[Any], contents: Any) -> bool:
    now = _parts(value)
    is_same = len(now) == len(parts) and all(map(operator.is_, now, parts))
    return is_same and bool(_contents(value) == contents)
