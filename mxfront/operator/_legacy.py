"""The custom operators of MXNet's first year, as `CustomOp`s."""

import itertools
from typing import Any

import numpy as np

from mxfront._core.devices import Context
from mxfront.operator._custom import CustomOp, CustomOpProp, Sizes, register
from mxfront.symbol._calls import F

_numbers = itertools.count()
_DESCRIBING = ("list_arguments", "list_outputs", "infer_shape")  # The methods that a prop has too.


class PythonOp:
    """An operator as one object, whose call gives a symbol. By default it copies its input."""

    def __init__(self, need_top_grad: bool = True) -> None:
        self.need_top_grad_ = need_top_grad

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """The same as `get_symbol`."""
        return self.get_symbol(*args, **kwargs)

    def get_symbol(self, *args: Any, **kwargs: Any) -> Any:
        """Apply the operator to symbols. The graph runs only in this process."""
        op_type = f"{type(self).__name__}{next(_numbers)}"
        lent = {name: getattr(self, name) for name in _DESCRIBING}
        register(op_type)(type(op_type, (_Prop,), {"described": self, **lent}))
        return F.Custom(*args, op_type=op_type, **kwargs)

    def forward(self, in_data: Any, out_data: Any) -> None:
        """Fill `out_data` from `in_data`."""
        out_data[0][:] = in_data[0]

    def backward(self, out_grad: Any, in_data: Any, out_data: Any, in_grad: Any) -> None:
        """Fill `in_grad`."""
        in_grad[0][:] = 1

    def infer_shape(self, in_shape: Sizes) -> Any:
        """Return the shapes of the inputs and of the outputs."""
        return in_shape, in_shape[:1]

    def list_arguments(self) -> list[str]:
        """Name the inputs."""
        return ["data"]

    def list_outputs(self) -> list[str]:
        """Name the outputs."""
        return ["output"]

    def need_top_grad(self) -> bool:
        """Say whether `backward` reads `out_grad`."""
        return self.need_top_grad_


class NumpyOp(PythonOp):
    """A PythonOp whose methods get NumPy arrays."""


class NDArrayOp(PythonOp):
    """A PythonOp whose methods get NDArrays."""


class _Prop(CustomOpProp, CustomOp):
    described: PythonOp

    def create_operator(self, ctx: Context, in_shapes: Sizes, in_dtypes: list[Any]) -> CustomOp:
        return self

    def forward(self, is_train: bool, req: Any, in_data: Any, out_data: Any, aux: Any) -> None:
        self.described.forward(*self._converted(in_data, out_data))

    def backward(
        self, req: Any, out_grad: Any, in_data: Any, out_data: Any, in_grad: Any, aux: Any
    ) -> None:
        self.described.backward(*self._converted(out_grad, in_data, out_data, in_grad))

    def _converted(self, *groups: Any) -> Any:
        if isinstance(self.described, NumpyOp):
            return [list(map(np.asarray, arrays)) for arrays in groups]
        return groups
