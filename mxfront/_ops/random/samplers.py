"""Three samplers for each distribution: by shape, like an array, and from arrays of parameters."""

from collections.abc import Sequence
from functools import partial, reduce
from typing import Any

import numpy as np

from mxfront._core import dtypes as _dtypes
from mxfront._ops.attribute_types import Device, DType, Ints
from mxfront._ops.axes_onnx import unsqueezed
from mxfront._ops.creation import shape_attribute
from mxfront._ops.exporting import ONNX, Model, Tensor
from mxfront._ops.inference import (
    NOTHING,
    Claims,
    DTypes,
    Rule,
    Shapes,
    merge_shapes,
    same_float,
    same_shape,
)
from mxfront._ops.random import noise
from mxfront._ops.random.distributions import DISTRIBUTIONS, Distribution, leading
from mxfront._ops.random.noise_onnx import drawn
from mxfront._ops.registry import Array, Attrs, op
from mxfront._ops.signatures import with_signature

_RESULT = {"result_shape": Ints, "result_dtype": DType}
_sampler = partial(op, random=True, differentiable=False)
_OLDEST = ("uniform", "normal")  # These also go by their bare names.


def _dtype_among(*allowed: _dtypes.DType) -> Rule:
    """Return the rule that the output has the `dtype` attribute's: by default, the first given."""

    def rule(inputs: DTypes, outputs: DTypes, *, dtype: DType | None) -> Claims:
        chosen = dtype or outputs[0] or allowed[0]
        if chosen not in allowed:
            names = ", ".join(map(_dtypes.name_of, allowed))
            raise ValueError(f"expected one of the dtypes {names}, got {_dtypes.name_of(chosen)}")
        return (), [chosen]

    return rule


_float_attribute = _dtype_among(np.float32, np.float64, np.float16)


def _declare_from_numbers(distribution: Distribution) -> None:
    name, parameters = distribution.name, distribution.parameters
    kinds = {parameter.attribute: type(parameter.default) for parameter in parameters}
    defaults = {parameter.attribute: parameter.default for parameter in parameters}
    doc = f"Draw from {distribution.words.format(*kinds)}"

    def draw(attrs: Attrs) -> Array:
        values = [attrs[key] for key in kinds]
        for (key, _, _, allowed), value in zip(parameters, values, strict=True):
            if not allowed.holds(value):
                raise ValueError(f"expected {allowed.words} for {key}, got {value}")
        return distribution.draw(_settled(attrs["result_shape"]), attrs["result_dtype"], *values)

    @_sampler(
        name=f"_random_{name}",
        aliases=[f"random_{name}", name] if name in _OLDEST else [f"random_{name}"],
        doc=f"{doc}.",
        infer=shape_attribute,
        dtype=_float_attribute,
    )
    @with_signature(
        (),
        kinds | {"shape": Ints, "ctx": Device, "dtype": DType | None} | _RESULT,
        defaults | {"shape": (), "ctx": None, "dtype": None},
    )
    def by_shape(**attrs: Any) -> Array:
        return draw(attrs)

    @_sampler(
        name=f"_random_{name}_like",
        doc=f"{doc}, in the shape and dtype of `data`.",
        infer=same_shape,
        dtype=same_float,
    )
    @with_signature(["data"], kinds | _RESULT, defaults)
    def like(data: Array, **attrs: Any) -> Array:
        return draw(attrs)

    def in_onnx(W: Model, *data: Tensor, attrs: Attrs, result_dtype: DType) -> Tensor:
        shape = data[0].shape if data else attrs["shape"]
        return drawn(W, name, shape, result_dtype, *[attrs[key] for key in kinds])

    ONNX[by_shape] = ONNX[like] = in_onnx


def _settled(shape: Ints | None) -> Ints:
    if shape is None:
        raise ValueError("expected a shape, or a graph from which to infer one")
    return shape


def _batch_shapes(inputs: Shapes, outputs: Shapes, *, shape: Ints) -> Claims:
    batch = reduce(merge_shapes, inputs)
    return NOTHING if batch is None else ([batch] * len(inputs), [batch + shape])


def _batch_dtypes(inputs: DTypes, outputs: DTypes, *, dtype: DType | None) -> Claims:
    known = next(filter(None, inputs), None)
    return [known] * len(inputs), _float_attribute(inputs, outputs, dtype=dtype)[1]


def _declare_from_arrays(distribution: Distribution) -> None:
    names: Sequence[str] = [parameter.input for parameter in distribution.parameters]

    @_sampler(
        name=f"_sample_{distribution.name}",
        aliases=[f"sample_{distribution.name}"],
        doc=f"Draw from {distribution.words.format(*names)}.\n\n"
        "Each position of the inputs is one distribution, and its samples fill further axes of "
        "`shape`.",
        infer=_batch_shapes,
        dtype=_batch_dtypes,
    )
    @with_signature(
        names, {"shape": Ints, "dtype": DType | None} | _RESULT, {"shape": (), "dtype": None}
    )
    def kernel(*inputs: Array, result_shape: Ints, result_dtype: DType, **attrs: Any) -> Array:
        for (_, key, _, allowed), values in zip(distribution.parameters, inputs, strict=True):
            # Networks that output a standard deviation count on its sign being free.
            if key != "sigma" and not np.all(valid := allowed.holds(values)):
                raise ValueError(f"expected {allowed.words} for {key}, got {values[~valid][0]}")
        wide = (leading(values.astype(np.float64), len(result_shape)) for values in inputs)
        return distribution.draw(result_shape, result_dtype, *wide)

    @ONNX.rule(kernel)
    def _(W: Model, *inputs: Tensor, shape: Ints, result_dtype: DType) -> Tensor:
        wide = (unsqueezed(W, x, range(-len(shape), 0)) for x in inputs)
        return drawn(W, distribution.name, inputs[0].shape + shape, result_dtype, *wide)


for _distribution in DISTRIBUTIONS:
    _declare_from_numbers(_distribution)
    _declare_from_arrays(_distribution)


@_sampler(aliases=["random_randint"], infer=shape_attribute, dtype=_dtype_among(np.int32, np.int64))
def _random_randint(
    *,
    low: int,
    high: int,
    shape: Ints = (),
    ctx: Device = None,
    dtype: DType | None = None,
    result_shape: Ints | None,
    result_dtype: type[np.int32 | np.int64],
) -> Any:
    """Draw integers from `low` up to, but not including, `high`. The default dtype is int32."""
    limits = np.iinfo(result_dtype)
    if not limits.min <= low < high <= limits.max + 1:
        raise ValueError(
            f"expected low below high, both within {limits.dtype}, got {low} and {high}"
        )
    return noise.integers(low, high, _settled(result_shape))


ONNX[_random_randint] = lambda W, *, low, high, shape, result_dtype: drawn(
    W, "integers", shape, result_dtype, low, high
)
