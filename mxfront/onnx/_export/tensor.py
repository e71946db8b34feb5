"""A value of a model that is being written."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias

import numpy as np

from mxfront._core.dtypes import FLOATS, DType
from mxfront._ops.exporting import Size, Unexportable
from mxfront._ops.inference import Shape
from mxfront._ops.registry import Array

if TYPE_CHECKING:
    from mxfront.onnx._export.writer import Writer

Dims: TypeAlias = tuple[int | str, ...]  # An open size has a name. Equal names are equal sizes.


def _sign(operator: str, reflected: bool = False, neutral: int | None = None) -> Callable[..., Any]:
    def sign(self: "Tensor", other: Any) -> Any:
        if type(other) is int and other == neutral:
            return self
        return self.writer.add(operator, *((other, self) if reflected else (self, other)))

    return sign


class Tensor:
    """An input, a constant, or an output of a node."""

    __array_ufunc__ = None  # So that NumPy leaves `array * tensor` to us.

    def __init__(
        self, writer: "Writer", name: str, dtype: DType, dims: Dims, constant: Array | None = None
    ) -> None:
        self.writer, self.name, self.dtype, self.dims = writer, name, dtype, dims
        self.constant = constant
        self.measures: str | None = None  # The open size that it is.
        self.truth: Tensor | None = None  # The bools from which it was cast.

    @property
    def ndim(self) -> int:
        return len(self.dims)

    @property
    def fixed(self) -> Shape:
        return tuple([size if isinstance(size, int) else None for size in self.dims])

    @property
    def shape(self) -> tuple[Size, ...]:
        return tuple([self.writer.size(d) if isinstance(d, str) else d for d in self.dims])

    @property
    def size(self) -> Size:
        return math.prod(self.shape)

    __add__ = __radd__ = _sign("Add", neutral=0)
    __mul__ = __rmul__ = _sign("Mul", neutral=1)
    __sub__, __rsub__ = _sign("Sub", neutral=0), _sign("Sub", reflected=True)
    __truediv__, __rtruediv__ = _sign("Div", neutral=1), _sign("Div", reflected=True)
    __mod__, __rmod__ = _sign("Mod"), _sign("Mod", reflected=True)  # For integers.
    __pow__, __rpow__ = _sign("Pow", neutral=1), _sign("Pow", reflected=True)
    __and__, __or__, __xor__ = map(_sign, ("And", "Or", "Xor"))
    __gt__, __lt__ = map(_sign, ("Greater", "Less"))

    def __floordiv__(self, other: Any) -> Any:
        return self if type(other) is int and other == 1 else _floored(self, other, self.dtype)

    def __rfloordiv__(self, other: Any) -> Any:
        return _floored(other, self, self.dtype)

    def __neg__(self) -> Any:
        return self.writer.add("Neg", self)

    def __abs__(self) -> Any:
        return self.writer.add("Abs", self)

    def __invert__(self) -> Any:
        return self.writer.add("Not", self)

    def __eq__(self, other: object) -> Any:
        return NotImplemented if other is None else self.writer.add("Equal", self, other)

    def __ne__(self, other: object) -> Any:
        return NotImplemented if other is None else ~(self == other)

    def __ge__(self, other: Any) -> Any:
        if self.writer.has("GreaterOrEqual"):
            return self.writer.add("GreaterOrEqual", self, other)
        return (self > other) | (self == other)

    def __le__(self, other: Any) -> Any:
        if self.writer.has("LessOrEqual"):
            return self.writer.add("LessOrEqual", self, other)
        return (self < other) | (self == other)

    def _refuse(self) -> NoReturn:
        raise Unexportable("it must know a size that is open, or a value that only a run can tell")

    __bool__ = __index__ = __float__ = _refuse
    __hash__ = object.__hash__

    def __repr__(self) -> str:
        return f"<{self.name}: {np.dtype(self.dtype)}{list(self.dims)}>"


def _floored(lhs: Any, rhs: Any, dtype: DType) -> Any:
    if dtype in FLOATS:
        return (quotient := lhs / rhs).writer.add("Floor", quotient)
    return (lhs - lhs % rhs) / rhs  # ONNX divides towards zero.


def has_tensor(value: Any) -> bool:
    """Say whether a value is a tensor, or lists one at any depth."""
    is_list = isinstance(value, list | tuple)
    return any(map(has_tensor, value)) if is_list else isinstance(value, Tensor)
