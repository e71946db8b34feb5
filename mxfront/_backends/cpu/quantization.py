"""Layers on 8-bit integers, the steps between them, and the ways from and to floats."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np

from mxfront._backends.cpu import fused_layer, pooling
from mxfront._backends.cpu.declaring import native, tunes
from mxfront._ops.kernels import kernel
from mxfront._ops.plan import Plan
from mxfront._ops.quantization import integers
from mxfront._ops.quantization.integers import BYTES, with_range
from mxfront._ops.quantization.linear import DEQUANTIZE, LINEAR_SCALE, QUANTIZE
from mxfront._ops.registry import Function

_MOST_POOLED = 1 << 23  # So many bytes add up within 31 bits.
_NUMBERS = (np.float32, *BYTES)
_DATA, _RESIDUAL, _OUT = with_range("data"), with_range("residual"), with_range("out")[1:]
_OF_RESCALING = (*_DATA, "shift", "scale", "bias", *_RESIDUAL, *_OUT)


def _by_roles(function: Function, wanted: Sequence[str], roles: Sequence[str]) -> Function:
    """Return a kernel that hands a function the arrays in its own order, and None for the rest."""
    pick: Callable[..., Any] = itemgetter(*(roles.index(x) if x in roles else -1 for x in wanted))
    return lambda *arrays: function(*pick((*arrays, None)))


@tunes(integers.INTEGER_LAYER, dtypes=_NUMBERS)
def _(plan: Plan) -> Function:
    attrs = plan.operation.attrs
    sizes = fused_layer.compiled_layer(attrs, plan.shapes[0])
    layer = native.IntegerLayer(sizes, plan.shapes[-1], *fused_layer.epilogue_of(attrs))
    wanted = (*_DATA, "packed", "bias", "slopes", *_RESIDUAL, *_OUT)
    return _by_roles(layer.run, wanted, attrs["roles"])


@tunes(integers.PACKED_INTEGERS, dtypes=[np.uint8])
def _(plan: Plan) -> Function:
    pack = native.IntegerLayer(fused_layer.for_packing(plan), ()).pack
    return lambda weight, zero, scale: pack(integers.steps_of(weight, zero), scale)


@tunes(integers.RESCALED, dtypes=_NUMBERS)
def _(plan: Plan) -> Function:
    attrs = plan.operation.attrs
    rescale = partial(native.rescale, plan.shapes[-1], attrs["low"], attrs["high"])
    return _by_roles(rescale, _OF_RESCALING, attrs["roles"])


@tunes(QUANTIZE, DEQUANTIZE, dtypes=_NUMBERS)
def _(plan: Plan) -> Function | None:
    data, scale, zero, out = plan.dtypes
    is_single = math.prod(plan.shapes[1] + plan.shapes[2]) == 1
    if not is_single or scale is not np.float32 or zero not in BYTES:
        return None
    quantizes = plan.operation.op is QUANTIZE
    if (data, out) != ((scale, zero) if quantizes else (zero, scale)):
        return None
    rescale = partial(native.rescale, plan.shapes[-1], -math.inf, math.inf)
    return _by_roles(rescale, _OF_RESCALING, ("data", *_OUT) if quantizes else _DATA)


@tunes(integers.INTEGER_POOLING, dtypes=_NUMBERS)
def _(plan: Plan) -> Function | None:
    roles, attrs = plan.operation.attrs["roles"], plan.operation.attrs["pooling"].attrs
    kind = attrs["pool_type"]
    sizes = pooling.compiled(attrs, plan.shapes[0], plan.shapes[-1], kind == "avg", _MOST_POOLED)
    pool = partial(native.pool_integers, sizes, kind == "max")
    return _by_roles(pool, (*_DATA, *_OUT), roles) if sizes else None


@kernel(LINEAR_SCALE, device="cpu", dtypes=[np.float32])
def _(plan: Plan) -> Function:
    return partial(native.covering, plan.dtypes[-1] is np.int8)


tunes(integers.LOOK_UP, dtypes=BYTES)(lambda plan: native.look_up)
