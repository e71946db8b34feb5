"""Python's numbers that only a run of the model can tell: open sizes, counters, and tests."""

import operator
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from mxfront._core.dtypes import FLOATS
from mxfront._core.modes import modes
from mxfront._ir.lowering import OpenNumber, Placeholder
from mxfront._ops.exporting import Unexportable
from mxfront.onnx._export.formulas import primitive
from mxfront.onnx._export.tensor import Tensor
from mxfront.onnx._export.writer import Writer

_DTYPES: dict[type, Any] = {bool: np.bool_, int: np.int64, float: np.float64}
_NUMBERS = (int, float, np.integer, np.floating, np.bool_)


def _sign(function: Callable[[Any, Any], Any], reflected: bool = False) -> Callable[..., Any]:
    def sign(self: "Number", other: Any) -> Any:
        if not isinstance(other, (Number, *_NUMBERS)):
            return NotImplemented
        is_float = function is operator.truediv or float in (self.kind, kind_of(other))
        dtype = np.float64 if is_float else np.int64
        lhs = self.tensor.writer.cast(self.tensor, dtype)
        rhs = other if type(other) is int and not is_float else as_tensor(other, lhs.writer, dtype)
        return Number(function(rhs, lhs) if reflected else function(lhs, rhs))

    return sign


def _remainder(lhs: Any, rhs: Any) -> Any:
    x: Any = lhs if isinstance(lhs, Tensor) else rhs
    return primitive(x.writer, "remainder", x.dtype, lhs, rhs) if x.dtype in FLOATS else lhs % rhs


def _comparison(compare: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    general = _sign(compare)

    def comparison(self: "Number", other: Any) -> Any:
        if isinstance(other, Number) and other.tensor is self.tensor and self.kind is not float:
            return compare(0, 0)
        if self.tensor.measures and isinstance(other, int) and other <= 1:
            if compare(0, other) == compare(1, other) == compare(2, other):
                return compare(0, other)
            result = general(self, other)
            result.usually = compare(2, other)
            return result
        result = general(self, other)
        if result is not NotImplemented and compare in (operator.eq, operator.ne):
            result.generally = compare is operator.ne
        return result

    return comparison


class Number(OpenNumber):
    """A bool, an int or a float, as a tensor without axes.

    A test of an open size against 0 or 1 picks out a special case, and `usually` has the answer
    otherwise. For any other test of equality, `generally` has that for different numbers.
    """

    __array_ufunc__ = None
    usually: bool | None = None
    generally: bool | None = None

    def __init__(self, tensor: Tensor) -> None:
        self.kind: type = {"b": bool, "f": float}.get(np.dtype(tensor.dtype).kind, int)
        self.tensor = tensor.writer.cast(tensor, _DTYPES[self.kind])

    __add__ = __radd__ = _sign(operator.add)
    __mul__ = __rmul__ = _sign(operator.mul)
    __sub__, __rsub__ = _sign(operator.sub), _sign(operator.sub, True)
    __truediv__, __rtruediv__ = _sign(operator.truediv), _sign(operator.truediv, True)
    __floordiv__, __rfloordiv__ = _sign(operator.floordiv), _sign(operator.floordiv, True)
    __mod__, __rmod__ = _sign(_remainder), _sign(_remainder, True)
    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)

    def __pow__(self, exponent: Any) -> Any:
        is_whole = isinstance(exponent, int) and exponent >= 0
        return _sign(operator.pow)(self if is_whole else self * 1.0, exponent)

    def __rpow__(self, base: Any) -> Any:
        return _sign(operator.pow, True)(self * 1.0, base)  # The exponent may be negative.

    def __neg__(self) -> Any:
        return self * -1

    def __abs__(self) -> "Number":
        return Number(abs((self + 0).tensor))

    def __bool__(self) -> bool:
        test = self if self.kind is bool else self != 0
        answer: bool = test if isinstance(test, bool) else modes.lowering.decide(test)
        return answer

    def __hash__(self) -> int:
        return 2 if modes.lowering.is_exploring else self._refuse()  # A set then compares two.

    def _refuse(self) -> NoReturn:
        self.tensor._refuse()

    __index__ = __float__ = _refuse

    def beside(self, partner: Placeholder) -> Placeholder:
        """Return an array without axes that acts beside another as Python's number would."""
        dtype = np.result_type(partner.dtype, self.kind()).type
        if self.kind is float and partner.dtype.kind != "f" and not partner._dialect.strided_views:
            dtype = np.float32 if partner._dialect.bool_comparisons else np.float64
        tensor = self.tensor.writer.cast(self.tensor, dtype)
        placeholder: Placeholder = modes.lowering.wrap(tensor, partner._dialect)
        return placeholder


def kind_of(number: Any) -> type:
    """Return Python's class for a number of either kind."""
    return number.kind if isinstance(number, Number) else type(np.asarray(number).item())


def as_tensor(number: Any, W: Writer, dtype: Any = None) -> Tensor:
    """Return a number of either kind as a tensor."""
    return W.cast(unwrapped(number), dtype or _DTYPES[kind_of(number)])


def is_number(value: Any) -> bool:
    """Say whether a value is a number of either kind."""
    return isinstance(value, (Number, *_NUMBERS))


def unwrapped(value: Any) -> Any:
    """Return an attribute with a tensor for each `Number` in it."""
    if isinstance(value, Placeholder):
        if value.ndim:
            raise Unexportable("it takes an array where a number must stand")
        value = modes.lowering.number(value)
    if type(value) in (tuple, list):
        return type(value)(map(unwrapped, value))
    return value.tensor if isinstance(value, Number) else value
