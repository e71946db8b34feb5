"""What the samplers of `np.random` and `npx.random` share."""

import operator
from typing import Any

import numpy as np

from mxfront._core.accel import array
from mxfront._core.devices import Context, usable
from mxfront._core.dtypes import FLOATS, DType, name_of
from mxfront._core.errors import MXNetError
from mxfront._core.modes import QUIET, modes
from mxfront._ops.numpy.random import DISTRIBUTIONS
from mxfront._ops.registry import Array, Function
from mxfront.numpy._array import DIALECT, NUMBERS, PYTHON_NUMBERS, cast, dtype_of, from_values
from mxfront.numpy._function import F, Operand, ShapeError, Tensor
from mxfront.numpy._methods import Ctx, DTypeArg, Sizes
from mxfront.numpy._moving import broadcast_shapes, values_of


class Samples:
    """The shape, dtype and context of a sampler's result.

    Parameters are numbers or arrays. They broadcast to `size`, or without it to one another.
    """

    def __init__(self, size: Sizes | None, dtype: DTypeArg, ctx: Ctx, *parameters: Operand) -> None:
        self.dtype = dtype_of(dtype)
        self.precision: DType = np.float64 if self.dtype is np.float64 else np.float32
        self._parameters = parameters
        self.shape = sizes_of(size)
        self._arrays = [each for each in parameters if not isinstance(each, NUMBERS)]
        if self._arrays:
            common = common_shape(self.shape, *self._arrays)
            if self.shape and common != self.shape:
                raise ShapeError(f"parameters make shape {common} of the size {self.shape}")
            self.shape, ctx = common, ctx or self._arrays[0]._context
        self._context = usable(ctx)

    def drawn(self, distribution: str, dtype: DType | None = None) -> Tensor:
        """Return samples of one of the distributions of `_draw`, by default in their own dtype."""
        dtype = dtype or self.dtype
        if self._arrays or modes.lowering:
            inputs = [as_input(each, self._context) for each in self._parameters]
            return F._draw(*inputs, distribution=distribution, shape=self.shape, dtype=dtype)
        # Numbers leave a plan nothing to check, and the tape nothing to record.
        draw = DISTRIBUTIONS[distribution].samples
        samples = QUIET.copy().run(draw, self.shape, dtype, *map(_unrounded, self._parameters))
        return array.wrap(samples, DIALECT, self._context)

    def reparameterised(self, noise: str, formula: Function) -> Tensor:
        """Return a formula of noise and the parameters, through which their gradients flow."""
        parameters = (
            float(each) if isinstance(each, NUMBERS) else cast(each, self.precision)  # type: ignore[arg-type]
            for each in self._parameters
        )
        return cast(formula(self.drawn(noise, self.precision), *parameters), self.dtype)


def _unrounded(number: Any) -> Array:
    values = np.array(number)
    return values.astype(float) if values.dtype.kind == "O" else values


def as_input(parameter: Any, context: Context) -> Tensor:
    """Return a parameter as an array on a context. A number keeps all its digits."""
    if type(parameter) in PYTHON_NUMBERS:
        return array.wrap(_unrounded(parameter), DIALECT, context)
    if isinstance(parameter, NUMBERS):
        return from_values(_unrounded(parameter), context)
    return parameter if parameter._context == context else parameter.as_in_context(context)


def real_samples(size: Sizes | None, dtype: DTypeArg, ctx: Ctx, *parameters: Operand) -> Samples:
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
    if len(distinct := {shape, *shapes} - {()}) < 2:  # NumPy takes microseconds to say so.
        return max(distinct, default=())
    try:
        return broadcast_shapes(shape, *shapes)
    except ValueError:
        raise ShapeError(f"cannot broadcast parameters of shapes {shapes} to {shape}") from None
