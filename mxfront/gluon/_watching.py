"""What a block's trace takes from outside its arguments and parameters, and has as constants."""

import dis
import inspect
import sysconfig
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from types import (
    BuiltinFunctionType,
    CodeType,
    FunctionType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
)
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary, WeakSet

import numpy as np

from mxfront._core.modes import modes
from mxfront._ir.assumptions import PLAIN, Assumption, assumed, broken, distinct, parts_of, reader
from mxfront._ir.functions import called_from, reachable
from mxfront._ir.graph import Graph

if TYPE_CHECKING:
    from mxfront.gluon._block import Block

MODE = "the mode of autograd"  # The name of an assumption about that.

_ABSENT = object()
_MODES = {"is_training": "training", "is_recording": "recording"}
_LIBRARIES = ("mxfront", "numpy", "math", "builtins")
_ATTRIBUTE_READS = ("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR")
_INSTALLED = tuple(map(sysconfig.get_path, ("stdlib", "purelib", "platlib")))
_ONLY_IN_NAMES = {"_counter"}  # A recurrent cell counts its steps, to name their nodes.
_DATA = (*PLAIN, tuple, list, dict, np.ndarray)


class _Structure:
    """Whether the blocks of a trace still have the children and parameters that they had."""

    stands = True


_structures: WeakKeyDictionary["Block", WeakSet[_Structure]] = WeakKeyDictionary()


def changed(block: "Block") -> None:
    """Outdate the traces that ran through a block."""
    for structure in _structures.pop(block, ()):
        structure.stands = False


def has_users_code(block: "Block") -> bool:
    """Say whether a block is anything but built-in layers."""
    return any(next(_own_functions(each), None) for each in _family(block))


def named_in(block: "Block") -> list[Assumption]:
    """Return that all stays which the user's code in a block names, in scopes and on objects."""
    methods = [(function, each) for each in _family(block) for function in _own_functions(each)]
    names = _Names({_package(function) for function, _ in methods})
    for function, owner in methods:
        names.follow(function, owner)
    return names.assumptions


def still_assumed(block: "Block", named: list[Assumption], graph: Graph) -> list[Assumption]:
    """Return all that a traced graph rests on. What tracing itself changed is no part of that."""
    functions = reachable(called_from(graph.nodes))
    own = distinct(f.derived.get("assumptions", ()) for f in functions)
    structure = _Structure()
    for each in _family(block)[1:]:
        _structures.setdefault(each, WeakSet()).add(structure)
    children = Assumption("a child", partial(getattr, structure, "stands"))
    return [children, *(each for each in named if not broken([each])), *own]


def _family(block: "Block") -> list["Block"]:
    blocks = [block]
    for each in blocks:
        blocks += each._children.values()
    return blocks


def _package(value: object) -> str:
    """Return the package that a module, function, class or object comes from."""
    owner = value if isinstance(value, type | FunctionType) else type(value)
    module = value.__name__ if isinstance(value, ModuleType) else owner.__module__
    return (module or "").partition(".")[0]


def _is_ours(value: object) -> bool:
    return _package(value) in _LIBRARIES


def _own_functions(block: "Block") -> Iterator[FunctionType]:
    """Yield a block's `hybrid_forward` methods and a `HybridLambda`'s function, unless ours."""
    found = [vars(cls).get("hybrid_forward") for cls in type(block).__mro__]
    for each in (*found, vars(block).get("_func")):
        if isinstance(each, FunctionType) and not _is_ours(each):
            yield each


class _Names:
    """Follows functions to the values, objects and further functions that they name.

    Of installed packages, it enters only those that the blocks come from.
    """

    def __init__(self, packages: set[str]) -> None:
        self._packages = packages
        self.assumptions: list[Assumption] = []
        self._followed: set[Any] = set()
        self._watched: set[Any] = set()

    def follow(self, function: object, owner: object) -> None:
        """Watch what a function reads. `owner` is the object that it may be a method of."""
        if not isinstance(function, FunctionType) or _is_ours(function):
            return
        code, is_theirs = function.__code__, _package(function) in self._packages
        is_foreign = code.co_filename.startswith(_INSTALLED) and not is_theirs
        if is_foreign or (function, id(owner)) in self._followed:
            return
        self._followed.add((function, id(owner)))
        outer, attributes = _names(code)
        for name in _MODES.keys() & (outer | attributes):
            self._watch(name, MODE, partial(getattr, modes, _MODES[name]))
        values = [owner]
        for name in (*outer, *code.co_freevars):
            with suppress(KeyError):
                read = reader(function, name)
                values.append(read())
                if not isinstance(values[-1], ModuleType | type | BuiltinFunctionType):
                    self._watch((function, name), name, read)
        seen = set()
        for value in values:  # The code may read any of its attributes from any object.
            if id(value) not in seen:
                seen.add(id(value))
                values += self._entered(value, owner, attributes)

    def _entered(self, value: object, owner: object, attributes: set[str]) -> list[Any]:
        """Follow a function, or else watch some attributes of an object and return their values."""
        if isinstance(value, FunctionType):
            self.follow(value, owner)
        elif isinstance(value, MethodType):
            self.follow(value.__func__, value.__self__)
        elif value is owner or not _is_ours(value):
            return [each for name in attributes for each in self._attribute(value, name)]
        return []

    def _attribute(self, owner: object, name: str) -> list[Any]:
        """Watch or follow an attribute, without running any of the user's code."""
        value = inspect.getattr_static(owner, name, _ABSENT)
        if isinstance(value, property | staticmethod | classmethod):
            self.follow(value.fget if isinstance(value, property) else value.__func__, owner)
        elif isinstance(value, FunctionType) and name not in getattr(owner, "__dict__", ()):
            self.follow(value, owner)
        elif isinstance(value, FunctionType | MemberDescriptorType) or not (
            value is _ABSENT or hasattr(type(value), "__get__")
        ):
            with suppress(AttributeError):  # A slot may be empty.
                read = partial(getattr, owner, name)
                if not hasattr(type(value := read()), "hybrid_forward"):  # See `changed`.
                    self._watch((id(owner), name), name, read)
                return [value]
        return []

    def _watch(self, key: object, name: str, read: Callable[[], Any]) -> None:
        if key not in self._watched:
            self._watched.add(key)
            value = read()
            found = list(assumed(name, read, value))
            is_data = all(isinstance(each, _DATA) for each in parts_of(value))
            self.assumptions += found if is_data else found[:1]


@lru_cache(maxsize=1024)
def _names(code: CodeType) -> tuple[set[str], set[str]]:
    """Return the globals, and the attributes of any object, that some code reads."""
    steps = list(dis.get_instructions(code))
    outer = {step.argval for step in steps if step.opname == "LOAD_GLOBAL"}
    attributes = {step.argval for step in steps if step.opname in _ATTRIBUTE_READS}
    for inner in (_names(each) for each in code.co_consts if isinstance(each, CodeType)):
        outer, attributes = outer | inner[0], attributes | inner[1]
    return outer, attributes - _ONLY_IN_NAMES
