"""How `--old-numpy` changes a library: it adds removed names, and retries calls that now raise.

A call that works today is never changed, and today's libraries still get today's errors.
"""

import ctypes
import functools
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from pkgutil import resolve_name
from types import FrameType, ModuleType
from typing import Any, NamedTuple

# They are written for today's NumPy, and catch its errors.
_MODERN = {"mxfront", "scipy", "sklearn", "skimage", "pandas", "matplotlib", "torch", "_pytest"}
_GO_BETWEENS = ("mxfront._alias", "mxfront.ndarray._results")
_IMMUTABLE = 1 << 8  # Py_TPFLAGS_IMMUTABLETYPE
_WORDS_BEFORE_FLAGS = 19  # In a PyTypeObject, after the object's header.


class Repair(NamedTuple):
    """Where `functions` raise an error that matches `message`, `retry(function, ...)` answers."""

    functions: str  # Dotted names, with spaces between them.
    message: str
    retry: Callable[..., Any]
    is_telling: bool = True  # Whether the message alone shows that the repair would help.


def put_back(names: Mapping[str, Any], repairs: Iterable[Repair]) -> None:
    """Give each dotted name its value unless it has one, and put the repairs in place."""
    for name, value in names.items():
        owner, attribute = _split(name)
        if attribute not in vars(owner):
            assign(owner, attribute, value)
            if isinstance(value, ModuleType):
                sys.modules.setdefault(name, value)
    by_function: dict[str, list[Repair]] = {}
    for repair in repairs:
        for name in repair.functions.split():
            by_function.setdefault(name, []).append(repair)
    for name, its_repairs in by_function.items():
        owner, attribute = _split(name)
        assign(owner, attribute, _repaired(getattr(owner, attribute), its_repairs))


def assign(owner: Any, name: str, value: Any) -> None:
    """Set an attribute, even of a class that is written in C, which Python would refuse."""
    if not (isinstance(owner, type) and owner.__flags__ & _IMMUTABLE):
        setattr(owner, name, value)
        return
    offset = object.__basicsize__ + _WORDS_BEFORE_FLAGS * ctypes.sizeof(ctypes.c_void_p)
    flags = ctypes.c_ulong.from_address(id(owner) + offset)
    if flags.value != owner.__flags__:
        raise RuntimeError("--old-numpy does not know how this Python lays out its classes")
    flags.value &= ~_IMMUTABLE
    try:
        setattr(owner, name, value)
    finally:
        flags.value |= _IMMUTABLE


def _split(name: str) -> tuple[Any, str]:
    owner, _, attribute = name.rpartition(".")
    return resolve_name(owner), attribute


def _repaired(function: Callable[..., Any], repairs: list[Repair]) -> Callable[..., Any]:
    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            return function(*args, **kwargs)
        except (TypeError, ValueError, OverflowError) as error:
            repair = next((each for each in repairs if re.search(each.message, str(error))), None)
            if repair is None or _is_modern(sys._getframe(1)):
                raise
        return repair.retry(function, *args, **kwargs)

    is_looked_up = hasattr(function, "_implementation") or not hasattr(function, "__get__")
    return _Equal(call, function) if is_looked_up else call


class _Equal(functools.partial[Any]):
    """Stands for a function that libraries look up in tables, or that never becomes a method."""

    def __new__(cls, call: Callable[..., Any], original: Callable[..., Any]) -> "_Equal":
        self = super().__new__(cls, call)
        functools.update_wrapper(self, original)
        return self

    def __get__(self, instance: object, owner: object = None) -> "_Equal":
        return self

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self)["__wrapped__"], name)

    def __eq__(self, other: object) -> bool:
        return other is self or other is self.__wrapped__

    def __hash__(self) -> int:
        return hash(self.__wrapped__)

    def __reduce__(self) -> str:
        return str(self.__name__)


def _is_modern(frame: FrameType | None) -> bool:
    """Say whether the call comes from one of today's libraries, directly or through NumPy."""
    while frame:
        module = str(frame.f_globals.get("__name__"))
        package = module.partition(".")[0]
        if package != "numpy" and not module.startswith(_GO_BETWEENS):
            return package in _MODERN
        frame = frame.f_back
    return False
