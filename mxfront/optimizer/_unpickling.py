"""Reading pickled optimizer states, without importing anything or running what a file chooses.

A class's name in the pickle never yields the real class, which the pickle could call or alter. It
yields a stand-in that makes one kind of value. Afterwards, a deep copy puts the real things in the
places of the stand-ins that were kept as values.
"""

import copy
import copyreg
import enum
import inspect
import io
import pickle
import pickletools
import re
import sys
import sysconfig
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from mxfront._core.devices import Context
from mxfront._core.errors import MXNetError
from mxfront._core.pickling import path_now
from mxfront._formats.files import impostor
from mxfront.lr_scheduler import LRScheduler
from mxfront.ndarray import NDArray
from mxfront.optimizer._base import Optimizer

# An optimizer may hold parts of the model, as all did in MXNet's earlier releases.
_UNWANTED = ("mxfront.gluon", "mxfront.initializer", "mxfront.symbol")

_LIBRARIES = tuple(map(sysconfig.get_path, ("stdlib", "platstdlib", "purelib", "platlib")))


class _Dropped:
    """Stands for a part of the model. The live one serves."""

    def __init__(self, *arguments: object) -> None:
        pass

    def __setstate__(self, state: Any) -> None:
        pass


class _DType:
    """Stands for a dtype: a pickle could make a real one read bytes as pointers."""

    def __init__(self, code: str, *flags: bool) -> None:
        if not re.fullmatch(r"[biufcSU]\d+", code):
            raise ValueError(f"expected a text or numeric dtype, got {code!r}")
        self.real = np.dtype(code)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.real = self.real.newbyteorder(state[1])

    def __deepcopy__(self, memo: object) -> Any:
        return self.real


class _Values(np.ndarray[Any, Any]):
    """Stands for a NumPy array, and takes a `_DType`."""

    def __setstate__(self, state: Any) -> None:
        version, shape, dtype, fortran, data = state
        super().__setstate__((version, shape, dtype.real, fortran, data))

    def __deepcopy__(self, memo: object) -> Any:
        return np.array(self)


def _np_array(*handle: object) -> NDArray:
    from mxfront.numpy import ndarray

    return ndarray(None)


_MAKERS: dict[str, Callable[..., Any]] = {
    "mxfront.ndarray.ndarray.NDArray": lambda *handle: NDArray(),
    "mxfront.numpy.ndarray": _np_array,
    "mxfront.numpy.multiarray.ndarray": _np_array,
    "mxfront.context.Context": partial(object.__new__, Context),
    "builtins.bytearray": lambda data=b"": bytearray(memoryview(data)),
    "numpy.dtype": _DType,
    "numpy.ndarray": _Dropped,
    "numpy.core.multiarray.scalar": lambda dtype, data: np.frombuffer(data, dtype.real)[0],
    "numpy.core.multiarray._reconstruct": lambda *placeholders: _Values(0),
}

# Classes that do nothing but hold values, so that a pickle may call them.
_CONTAINERS = (
    *(int, float, complex, slice, tuple, list, set, frozenset, dict),
    *(OrderedDict, Counter, defaultdict, deque, SimpleNamespace, partial),
)

# Classes that may stand as values only, such as an optimizer's `dtype`.
_SCALAR_TYPES = (bool, str, *(np.dtype(code).type for code in "?bBhHiIlLefd"))


def _path(module: str, name: str) -> str:
    """Return the one spelling of a name that MXNet's and NumPy's releases spell differently."""
    module = re.sub(r"^mxnet\b", "mxfront", module).replace("numpy._core", "numpy.core")
    return f"{module}.optimizer.{name}" if module == "mxfront.optimizer" else f"{module}.{name}"


def _by_path(*things: Any) -> dict[str, Any]:
    return {_path(each.__module__ or "", each.__qualname__): each for each in things}


def _family(root: type) -> Iterator[type]:
    yield root
    children: list[type] = root.__subclasses__()
    for child in reversed(children):  # Of two with one name, the later one counts.
        yield from _family(child)


def _plain_class(module: str, name: str) -> type | None:
    """Return a class of the program's own, if a pickle can run no code through it."""
    found: Any = sys.modules.get(module)
    file = inspect.getattr_static(found, "__file__", None)
    is_own = file and not file.startswith(_LIBRARIES) and module.partition(".")[0] != "mxfront"
    for part in name.split("."):
        found = inspect.getattr_static(found, part, None)
    if not (isinstance(found, type) and (is_own or module == "__main__")):
        return None
    hooks = {"__call__", "__setstate__", "__del__", "__getattr__", "__deepcopy__"}
    is_plain = issubclass(found, enum.Enum) or hooks.isdisjoint(dir(found))
    return found if is_plain else None


def _instance(kind: Any, *arguments: object) -> object:
    """Make an object of a class without calling its constructor."""
    if issubclass(kind, enum.Enum):
        return kind(*arguments)
    base: Any = next(x for x in (tuple, OrderedDict, dict, list, object) if issubclass(kind, x))
    return base.__new__(kind, arguments) if base is tuple else base.__new__(kind)


def _method(owner: Any, name: str) -> tuple[type, str]:
    return owner if isinstance(owner, type) else type(owner), name


class _Survey(pickle.Pickler):
    """Finds the classes and functions that the pickle of a live object names."""

    def __init__(self, live: object) -> None:
        super().__init__(SimpleNamespace(write=len), 4)
        self.named: dict[str, Any] = {}
        self.methods: set[tuple[type, str]] = set()
        with suppress(Exception):  # What cannot be pickled is in no file either.
            self.dump(live)

    def reducer_override(self, obj: Any) -> Any:
        is_routine = inspect.isroutine(obj) and hasattr(obj, "__qualname__")  # So not a `partial`.
        owner = getattr(obj, "__self__", None) if is_routine else None
        if not isinstance(owner, ModuleType | None):
            self.methods.add(_method(owner, obj.__name__))
        elif isinstance(obj, NDArray | np.ndarray):
            return int, ()
        elif obj is not int and (isinstance(obj, type | np.ufunc) or is_routine):
            self.named |= _by_path(obj)
            return int, ()
        return NotImplemented


class _StandIn(type):
    """A class for which a pickle's two ways of making an object can be told apart."""

    called: Callable[..., Any]

    def __call__(cls, *arguments: object) -> object:
        return cls.called(*arguments)


class _Unpickler(pickle.Unpickler):
    def __init__(self, data: bytes, live: object) -> None:
        super().__init__(io.BytesIO(data))
        self._live = _Survey(live)
        self._known = _by_path(*reversed([*_family(Optimizer), *_family(LRScheduler)]))
        self._real: dict[int, Any] = {}  # What each stand-in's id stands for as a value.
        self._made: list[Any] = []  # Keeps those ids in use.

    def result(self) -> Any:
        return copy.deepcopy(self.load(), self._real)

    def find_class(self, module: str, name: str) -> type:
        path = _path(*path_now(module, name))
        if path == "builtins.getattr":
            return self._stand_in(None, self._member)
        if path in _MAKERS:
            return self._stand_in(self._live.named.get(path), _MAKERS[path])
        if (scalar := _by_path(*_SCALAR_TYPES).get(path)) or path.startswith(_UNWANTED):
            return self._stand_in(scalar, _Dropped)
        # The program has chosen what the live optimizer holds, so the file may have the like.
        if (held := _by_path(*_CONTAINERS).get(path) or self._live.named.get(path)) is not None:
            return self._stand_in(
                held, partial(self._call, held), lambda *given: held.__new__(held, *given)
            )
        if kind := self._known.get(path) or _plain_class(module, name):
            return self._stand_in(
                kind if issubclass(kind, enum.Enum) else None, partial(_instance, kind)
            )
        raise pickle.UnpicklingError(
            f"it names {module}.{name}, which is not an array, a plain value or a plain class of "
            "this program's, and which the optimizer that is to take the states does not hold"
        )

    def _stand_in(
        self, real: object, call: Callable[..., Any], new: Callable[..., object] | None = None
    ) -> type:
        made = _StandIn("StandIn", (), {"called": staticmethod(call)})
        made.__new__ = lambda cls, *arguments: (new or call)(*arguments)  # type: ignore[assignment]
        self._made.append(made)
        self._real[id(made)] = _Dropped() if real is None else real
        return made

    def _call(self, function: Callable[..., object], *arguments: object) -> object:
        return function(*(self._real.get(id(each), each) for each in arguments))

    def _member(self, owner: Any, name: str) -> object:
        """Stand for `getattr`, by which pickles name the members of enums and bound methods."""
        owner = self._real.get(id(owner), owner)
        if isinstance(owner, enum.EnumType):
            return owner[name]
        if _method(owner, name) in self._live.methods:
            return getattr(owner, name)
        raise pickle.UnpicklingError(f"it names the method {name}, which is not in use here")


def _check_sizes(data: bytes) -> None:
    """Raise if a length or a memo's index exceeds the pickle: `pickle` would allocate that much."""
    for opcode, argument, _ in pickletools.genops(data):
        if opcode.name.endswith("PUT") and (argument or 0) > len(data):
            raise ValueError(f"a reference, {argument}, is out of range")


def unpickled(data: bytes, failure: str, live: object) -> Any:
    """Return the content of a pickle. `failure` opens the message of an error.

    It may hold containers, arrays, any optimizer or scheduler that is defined by now, the program's
    own plain objects, and whatever the pickle of `live` would name.
    """
    if kind := impostor(data):
        raise MXNetError(f"{failure}: it is {kind}")
    try:
        _check_sizes(data)
        return _Unpickler(data, live).result()
    except Exception as error:  # A damaged pickle can raise almost any class.
        raise MXNetError(f"{failure}: {error}") from error


def check_loadable(content: object, live: object) -> None:
    """Raise if the pickle of `content` would be refused. The trial leaves out the arrays."""
    pickler = pickle.Pickler(trial := io.BytesIO(), 4)
    pickler.dispatch_table = {**copyreg.dispatch_table, NDArray: lambda _: (int, ())}
    pickler.dump(content)
    unpickled(trial.getvalue(), "the optimizer's states would not load again", live)


def take_dropped(loaded: object, live: object) -> None:
    """Give a loaded object the live one's attributes, where its own held parts of the model."""
    for name, value in list(getattr(loaded, "__dict__", {}).items()):
        parts = value.values() if isinstance(value, dict) else value
        parts = parts if isinstance(value, dict | list | tuple) else [value]
        if any(isinstance(each, _Dropped) for each in parts) and hasattr(live, name):
            setattr(loaded, name, getattr(live, name))
