"""What the samplers of `np.random` and `npx.random` share."""

import operator
from typing import Any

import numpy as np

from mxfront._core.accel import array
from mxfront._core.devices import Context, usable
from mxfront._core.dtypes import FLOATS, DType, name_of
from mxfront._core.errors import MXNetError
from mxfront._ops.numpy import random  # noqa: F401 - It declares operators.
from mxfront._ops.registry import Function
from mxfront.numpy._array import DIALECT, NUMBERS, cast, dtype_of, from_values
from mxfront.numpy._function import F, ShapeError
from mxfront.numpy._moving import values_of


class Samples:
    """The shape, dtype and context of a sampler's result.

    Parameters are numbers or arrays. They broadcast to `size`, or without it to one another.
    """

    def __init__(self, size: Any, dtype: Any, ctx: Context | None, *parameters: Any) -> None:
        self.dtype = dtype_of(dtype)
        self.precision: DType = np.float64 if self.dtype is np.float64 else np.float32
        self._parameters = parameters
        self.shape = sizes_of(size)
        if arrays := [each for each in parameters if not isinstance(each, NUMBERS)]:
            common = common_shape(self.shape, *arrays)
            if self.shape and common != self.shape:
                raise ShapeError(f"parameters make shape {common} of the size {self.shape}")
            self.shape, ctx = common, ctx or arrays[0]._context
        context = usable(ctx)
        self._inputs = [as_input(each, context) for each in parameters]

    def drawn(self, distribution: str, dtype: DType | None = None) -> Any:
        """Return samples of one of the distributions of `_draw`, by default in their own dtype."""
        dtype = dtype or self.dtype
        return F._draw(*self._inputs, distribution=distribution, shape=self.shape, dtype=dtype)

    def reparameterised(self, noise: str, formula: Function) -> Any:
        """Return a formula of noise and the parameters, through which their gradients flow."""
        parameters = (
            float(each) if isinstance(each, NUMBERS) else cast(each, self.precision)  # type: ignore[arg-type]
            for each in self._parameters
        )
        return cast(formula(self.drawn(noise, self.precision), *parameters), self.dtype)


def as_input(parameter: Any, context: Context) -> Any:
    """Return a parameter as an array on a context. A number keeps all its digits."""
    if not isinstance(parameter, NUMBERS):
        return parameter if parameter._context == context else parameter.as_in_context(context)
    if type(parameter) is float or (type(parameter) is int and abs(parameter) < 2**63):
        return array.wrap(np.array(parameter), DIALECT, context)
    values = np.array(parameter)
    return from_values(values.astype(float) if values.dtype == object else values, context)


def real_samples(size: Any, dtype: Any, ctx: Context | None, *parameters: Any) -> Samples:
    """Describe the samples of a continuous distribution."""
    samples = Samples(size, dtype, ctx, *parameters)
    if samples.dtype not in FLOATS:
        raise MXNetError(f"expected a float dtype for the samples, got {name_of(samples.dtype)}")
    return samples


def sizes_of(size: Any) -> tuple[int, ...]:
    """Return the shape that a `size` argument stands for."""
    if size is None:
        return ()
    size = (size,) if type(size) is int else size
    shape = tuple(
        map(operator.index, size if isinstance(size, tuple | list) else np.ravel(values_of(size)))
    )
    if min(shape, default=0) < 0:
        raise ShapeError(f"expected no negative size, got {size}")
    return shape


def common_shape(shape: tuple[int, ...], *parameters: Any) -> tuple[int, ...]:
    """Return what a shape and those of some parameters broadcast to."""
    shapes = [getattr(each, "shape", ()) for each in parameters]
    try:
        return np.broadcast_shapes(shape, *shapes)
    except ValueError:
        raise ShapeError(f"cannot broadcast parameters of shapes {shapes} to {shape}") from None
