"""How a function's source spelt an operator: as a sign or a method.

What `x > 1` or `x.sum()` means depends on the dialect of `x`, which only a call reveals. The node
is the operator that `mx.nd` has for it, so that passes and inference can read it. On arrays of
`mx.np` or `mx.array_api`, the VM does what the source says instead.
"""

import copy
import operator
from collections.abc import Callable, Container
from functools import lru_cache, partial
from typing import Any, Literal, NamedTuple

import numpy as np

from mxfront._core.accel import array
from mxfront._ir.values import IN_PLACE, PRIMITIVES, SIGNS, check_storable, parse_literal
from mxfront._ops.operation import Operation

KEY = "__python__"  # The attribute that holds a spelling. MXNet lets such a one pass.

COMPARISONS = frozenset(SIGNS.keys() - IN_PLACE.keys())
# On floats of one dtype, every dialect gives what the operator gives.
SAME_VALUES = frozenset(
    {"add", "subtract", "multiply", "divide", "power", "negative", "abs"}
    | {"sum", "mean", "max", "min"}
)
# There, it at least gives the operator's dtype and gradient; and on any dtype, its shape.
ALIKE = SAME_VALUES | {
    *("modulo", "prod", "clip", "copy", "detach", "astype"),
    *("reshape", "transpose", "swapaxes", "squeeze", "expand_dims", "broadcast_to"),
}
# Methods that may give a view, where their operators copy. They are called in every dialect.
VIEWS = frozenset({"reshape", "detach", "astype"})
# With them, those that give one in some dialect only.
MAY_SHARE = VIEWS | {
    *("ravel", "diagonal", "squeeze", "swapaxes", "transpose", "broadcast_to", "conj"),
    *("as_nd_ndarray", "as_np_ndarray", "round", "sort"),
}

_UNARY: dict[str, Callable[..., Any]] = {"negative": operator.neg, "abs": abs}
_NUMBERS = {
    np.dtype(code).name: np.dtype(code).type for code in np.typecodes["AllInteger"] + "efdg"
}


class Spelling(NamedTuple):
    """A sign by its name in `SIGNS`, or a method with the arguments that are no inputs.

    A "reflected" sign has its number on the left. An "augmented" one is the `+=` of an array that
    nothing else refers to. If a sign's number is one of NumPy's, `args` has the name of its dtype.
    """

    form: Literal["sign", "reflected", "augmented", "method"]
    name: str
    args: tuple[Any, ...] = ()
    keywords: tuple[tuple[str, Any], ...] = ()

    def attribute(self) -> dict[str, str]:
        """Return the attribute that a node has for it."""
        return {KEY: repr(tuple(self) if self.args or self.keywords else self[:2])}


@lru_cache(maxsize=1024)
def _parsed(text: str) -> Spelling:
    return Spelling(*parse_literal(text))


def spelling_of(operation: Operation | None) -> Spelling | None:
    """Return an operation's spelling, if the source did not name its operator outright."""
    if operation is None or KEY not in operation.given:
        return None
    try:
        return _parsed(operation.given[KEY])
    except (ValueError, TypeError, LookupError, SyntaxError):
        raise operation.failure(f"{operation.given[KEY]!r:.80} is no valid {KEY}") from None


def spelt_sign(form: Any, name: str, number: object = None) -> Spelling:
    """Return the spelling of a sign, beside a number if it has one."""
    return Spelling(form, name, (number.dtype.name,) if isinstance(number, np.generic) else ())


def number_of(operation: Operation) -> Any:
    """Return the number beside a sign as the source had it: Python's, or NumPy's with its dtype."""
    spelling, given = spelling_of(operation), operation.given.get("scalar")
    if isinstance(given, np.generic):
        return given
    if spelling is None or spelling.form == "method" or not spelling.args:
        return operation.attrs.get("scalar")
    try:
        return _NUMBERS[spelling.args[0]](given)
    except (ValueError, TypeError, LookupError, OverflowError):
        raise operation.failure(f"{given!r:.80} is no valid {spelling.args!r:.80}") from None


def is_view(operation: Operation | None, methods: Container[str] = VIEWS) -> bool:
    """Say whether an operation stands for one of some methods that may give a view."""
    spelling = spelling_of(operation)
    return spelling is not None and spelling.form == "method" and spelling.name in methods


def may_share(operation: Operation | None) -> bool:
    """Say whether, in any dialect, a method's result may lie on the memory of its input."""
    return is_view(operation, MAY_SHARE)


def is_alike(operation: Operation, only_tested: bool) -> bool:
    """Say whether, on floats of one dtype, an operator gives what its spelling does in NumPy.

    A comparison's dtype differs, which does not matter if it is `only_tested`.
    """
    spelling = spelling_of(operation)
    if spelling is None:
        return False
    if isinstance(number_of(operation), np.generic):  # It has a dtype of its own.
        return False
    scalar = operation.attrs.get("scalar") or 1
    if not 1e-37 < abs(scalar) < 1e38:  # Only some dialects round it to float32 first.
        return False
    if spelling.name == "power" and scalar % 1:  # A square root differs at minus infinity.
        return False
    if operation.attrs.get("axis") == ():  # No axes are all axes in `mx.nd`.
        return False
    return spelling.name in SAME_VALUES or (only_tested and spelling.name in COMPARISONS)


def in_numpy_dialect(value: Any) -> bool:
    """Say whether a value is an array of `mx.np` or `mx.array_api`."""
    return isinstance(value, array.Array) and value._dialect.bool_comparisons


def is_numpys_own(value: Any) -> bool:
    """Say whether a value is an array of `mx.array_api`, for which NumPy alone has the answers."""
    return isinstance(value, array.Array) and value._dialect.strided_views


def as_spelt(operation: Operation) -> Callable[..., Any] | None:
    """Return what the source does with an operation's inputs, if it has a spelling."""
    spelling = spelling_of(operation)
    try:
        return spelling and _function(operation, spelling)
    except (ValueError, TypeError, LookupError):
        raise operation.failure(f"{operation.given[KEY]!r:.80} is no valid {KEY}") from None


def _function(operation: Operation, spelling: Spelling) -> Callable[..., Any]:
    form, name, args, keywords = spelling
    if form == "method":
        named = dict(keywords)
        check_storable("method", (name, tuple(named)))
        method, fixed = PRIMITIVES["method"].make(name, tuple(named)), (*args, *named.values())
        return lambda *inputs: method(*inputs, *fixed)
    sign = _UNARY.get(name) or SIGNS[name]
    if form == "augmented":
        sign = partial(_augmented, sign, IN_PLACE[name])
    if "scalar" not in operation.attrs:
        return sign
    scalar = number_of(operation)
    return partial(sign, scalar) if form == "reflected" else lambda x: sign(x, scalar)


def _augmented(sign: Any, in_place: Any, target: Any, other: Any) -> Any:
    if isinstance(target, list | np.ndarray) or is_numpys_own(target):
        return in_place(copy.copy(target), other)
    result = sign(target, other)
    if in_numpy_dialect(target) and (
        result._type is not target._type or result._dialect is not target._dialect
    ):
        return in_place(target.copy(), other)
    return result


def _sign(name: str, reflected: bool = False) -> Callable[[Any, Any], Any]:
    return lambda self, other: self._combine(name, other, reflected)


class Signs:
    """Python's signs, for a class whose `_combine` applies a function of `BINARY` by its name."""

    __slots__ = ()

    __add__ = __radd__ = _sign("add")
    __mul__ = __rmul__ = _sign("multiply")
    __sub__, __rsub__ = _sign("subtract"), _sign("subtract", reflected=True)
    __truediv__, __rtruediv__ = _sign("divide"), _sign("divide", reflected=True)
    __mod__, __rmod__ = _sign("modulo"), _sign("modulo", reflected=True)
    __pow__, __rpow__ = _sign("power"), _sign("power", reflected=True)
    __eq__, __ne__ = _sign("equal"), _sign("not_equal")
    __gt__, __ge__ = _sign("greater"), _sign("greater_equal")
    __lt__, __le__ = _sign("lesser"), _sign("lesser_equal")
    __hash__ = None  # type: ignore[assignment]
