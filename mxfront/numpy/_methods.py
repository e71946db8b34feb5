"""The methods that the arrays and the symbols of `mx.np` share."""

import sys
from collections.abc import Callable, Sequence
from typing import Any, NoReturn, SupportsIndex, TypeAlias, TypeVar

from numpy.typing import DTypeLike

from mxfront._core.devices import Context

Body = TypeVar("Body", bound=Callable[..., Any])
Sizes: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
Axes: TypeAlias = int | Sequence[int] | None
DTypeArg: TypeAlias = DTypeLike | None
Ctx: TypeAlias = Context | None


def namespace() -> Any:
    """Return `mx.np`, which is complete by the time that anything is called."""
    return sys.modules["mxfront.numpy"]


def named(function: Body, name: str, doc: str) -> Body:
    """Give a function that a factory made its public name and docstring."""
    function.__name__ = function.__qualname__ = name
    function.__doc__ = doc
    return function


def _forward(name: str) -> Callable[..., Any]:
    def method(self: Any, *args: Any, **kwargs: Any) -> Any:
        return getattr(namespace(), name)(self, *args, **kwargs)

    return named(method, name, f"Like `mx.np.{name}`.")


def _reduction(name: str) -> Callable[..., Any]:
    """Return a method with NumPy's order of arguments, where MXNet's function has another."""

    def method(self: Any, axis: Axes = None, out: Any = None, keepdims: bool = False) -> Any:
        return getattr(namespace(), name)(self, axis, keepdims, out)

    return named(method, name, f"Like `mx.np.{name}`.")


def _operator(name: str, reflected: bool = False) -> Callable[[Any, Any], Any]:
    return lambda self, other: self._combine(name, other, reflected)


def _in_place(name: str) -> Callable[[Any, Any], Any]:
    return lambda self, other: self._assign_combined(name, other)


def _sizes(given: tuple[Any, ...]) -> Any:
    """Return sizes or axes that were given either together or one by one."""
    return given[0] if len(given) == 1 else given


# The functions behind the names that the `dispatch` accelerator and the core use.
_FUNCTIONS = {
    "divide": "true_divide",
    "modulo": "mod",
    "lesser": "less",
    "lesser_equal": "less_equal",
}


class Methods:
    """What arrays and symbols of `mx.np` share. Each method is a call of one of its functions."""

    __slots__ = ()
    _is_numpy = True

    all, any, max, min = map(_reduction, ("all", "any", "max", "min"))
    argmax, argmin, argsort, cumsum = map(_forward, ("argmax", "argmin", "argsort", "cumsum"))
    diagonal, dot, mean, nonzero = map(_forward, ("diagonal", "dot", "mean", "nonzero"))
    prod, ravel, repeat, round = map(_forward, ("prod", "ravel", "repeat", "round"))
    squeeze, std, swapaxes = map(_forward, ("squeeze", "std", "swapaxes"))
    take, trace, var = map(_forward, ("take", "trace", "var"))
    broadcast_to, cumprod, searchsorted = map(_forward, ("broadcast_to", "cumprod", "searchsorted"))

    __invert__ = _forward("invert")
    __ceil__, __floor__, __round__, __trunc__ = map(_forward, ("ceil", "floor", "round", "trunc"))
    __divmod__, __rdivmod__ = _operator("divmod"), _operator("divmod", True)

    def _combine(self, name: str, other: Any, reflected: bool) -> Any:
        function = getattr(namespace(), _FUNCTIONS.get(name, name))
        return function(other, self) if reflected else function(self, other)

    def sum(
        self, axis: Axes = None, dtype: DTypeArg = None, out: Any = None, keepdims: bool = False
    ) -> Any:
        """Like `mx.np.sum`."""
        return namespace().sum(self, axis, dtype, keepdims, out=out)

    def clip(self, min: Any = None, max: Any = None, out: Any = None) -> Any:
        """Like `mx.np.clip`."""
        return namespace().clip(self, min, max, out)

    def transpose(self, *order: Any, axes: Axes = None) -> Any:
        """Return a copy with the axes in another order; by default, reversed."""
        return namespace().transpose(self, _sizes(order) if order else axes)

    def flatten(self, order: str = "C") -> Any:
        """Return a copy with one axis."""
        return namespace().ravel(self, order)


class _Absent:
    """Hides a method that `NDArray` has for an operator, and NumPy's arrays do not."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: object, owner: type) -> NoReturn:
        raise AttributeError(f"mx.np's {owner.__name__} has no attribute {self._name!r}")


def hide_operators(cls: type, base: type) -> None:
    """Take from a class the methods that the operator table gave to its base."""
    for name, method in vars(base).items():
        if hasattr(method, "_operator") and getattr(cls, name) is method:
            setattr(cls, name, absent := _Absent())
            absent.__set_name__(cls, name)
