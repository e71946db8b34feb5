"""The symbol class of `mx.np`."""

from collections.abc import Iterator
from typing import Any

from numpy.typing import DTypeLike

from mxfront.numpy._array import dtype_of
from mxfront.numpy._methods import Methods, _forward, _operator, _sizes, hide_operators, namespace
from mxfront.symbol import Symbol, _traced


class Deferred(Methods):
    """What stands for an array that is yet to be computed, and so has no accelerator's methods."""

    __slots__ = ()
    __array_ufunc__ = None  # So that NumPy's numbers leave `number * symbol` to us.

    __add__, __radd__ = _operator("add"), _operator("add", True)
    __sub__, __rsub__ = _operator("subtract"), _operator("subtract", True)
    __mul__, __rmul__ = _operator("multiply"), _operator("multiply", True)
    __truediv__, __rtruediv__ = _operator("divide"), _operator("divide", True)
    __mod__, __rmod__ = _operator("modulo"), _operator("modulo", True)
    __pow__, __rpow__ = _operator("power"), _operator("power", True)
    __floordiv__, __rfloordiv__ = _operator("floor_divide"), _operator("floor_divide", True)
    __matmul__, __rmatmul__ = _operator("matmul"), _operator("matmul", True)
    __and__, __rand__ = _operator("bitwise_and"), _operator("bitwise_and", True)
    __or__, __ror__ = _operator("bitwise_or"), _operator("bitwise_or", True)
    __xor__, __rxor__ = _operator("bitwise_xor"), _operator("bitwise_xor", True)
    __lshift__, __rlshift__ = _operator("left_shift"), _operator("left_shift", True)
    __rshift__, __rrshift__ = _operator("right_shift"), _operator("right_shift", True)
    __neg__, __abs__ = map(_forward, ("negative", "absolute"))
    __eq__, __ne__ = _operator("equal"), _operator("not_equal")
    __gt__, __ge__ = _operator("greater"), _operator("greater_equal")
    __lt__, __le__ = _operator("less"), _operator("less_equal")
    __hash__ = None  # type: ignore[assignment]

    @property
    def T(self) -> Any:
        """The symbol with its axes reversed."""
        return self.transpose()

    def reshape(self, *sizes: Any, order: str = "C") -> Any:
        """Give the elements another shape, as a tuple or as separate sizes."""
        return namespace().reshape(self, _sizes(sizes), order)

    def astype(self, dtype: DTypeLike, copy: bool = True) -> Any:
        """Convert to another dtype."""
        return namespace()._astype(self, dtype_of(dtype))

    def copy(self) -> Any:
        """Copy the values."""
        return namespace().copy(self)


class _Symbol(Deferred, Symbol):  # type: ignore[misc]
    """A symbol with NumPy's API: its operators broadcast, and its comparisons give bools."""

    __slots__ = ()
    __module__ = "mxfront.symbol.numpy"

    def __iter__(self) -> Iterator["_Symbol"]:
        _traced.refuse_rows(self._heads)
        return (_Symbol((head,)) for head in self._heads)

    def __getitem__(self, key: Any) -> Any:
        """Return some of several outputs, or a part of the only one."""
        if len(self._heads) > 1 or isinstance(key, str):
            return _Symbol(super().__getitem__(key)._heads)
        return namespace()._indexed(self, key)

    def __repr__(self) -> str:
        return f"<_{super().__repr__()[1:]}"

    def __copy__(self) -> "_Symbol":
        return _Symbol(super().__copy__()._heads)

    def __deepcopy__(self, memo: Any) -> "_Symbol":
        return _Symbol(super().__deepcopy__(memo)._heads)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Symbol, (None,), self.__getstate__()

    @property
    def num_outputs(self) -> int:
        """The number of outputs."""
        return len(self._heads)

    def expand_dims(self, axis: int, inplace: bool = False, **kwargs: Any) -> Any:
        """Insert an axis of size 1."""
        return namespace().expand_dims(self, axis, **kwargs)

    def as_nd_ndarray(self) -> Any:
        """Return the same outputs as an `mx.sym` symbol."""
        return Symbol(self._heads)


hide_operators(_Symbol, Symbol)
