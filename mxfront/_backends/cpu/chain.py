"""Chains of steps on images."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mxfront._backends.cpu.declaring import native, tunes
from mxfront._backends.cpu.fused_layer import ARGUMENTS, compiled_layer, epilogue_of
from mxfront._ops.attribute_types import Ints
from mxfront._ops.nn.chain import CHAIN, GATHERED, VECTORS, result_shape
from mxfront._ops.nn.fused_layer import LAYER
from mxfront._ops.operation import Operation
from mxfront._ops.plan import Plan, StandIn
from mxfront._ops.registry import Function


@tunes(CHAIN)
def compiled_chain(plan: Plan, band: int = 0) -> Function | None:
    """Return the kernel. Unless told how many rows make a `band`, it chooses."""
    chain, start, last = None, 0, list[Ints]()
    for operation, count in plan.operation.attrs["stages"]:
        shapes = [*last, *plan.shapes[start : start + count]]
        positions, attrs = range(start - len(last), start + count), operation.attrs
        start, last = start + count, [result_shape(operation, shapes)]
        chain = chain or native.Chain(last[0] if operation.op is GATHERED else shapes[0], band)
        if operation.op is GATHERED:
            _gather(chain, operation, shapes)
        elif operation.op is LAYER:
            named = dict(zip(attrs["roles"], positions, strict=True))
            picks = tuple(map(named.get, ARGUMENTS[1:]))
            chain.convolve(compiled_layer(attrs, shapes[0]), picks, *epilogue_of(attrs))
        elif pooling := _compiled_pooling(operation, shapes[0]):
            chain.pool(pooling, attrs["pool_type"] == "max")
        else:
            return None
    return chain


def _compiled_pooling(operation: Operation, shape: Ints) -> Any:
    """Return the object whose method is the pooling's own kernel, if that is in C."""
    kernel = Plan(operation, [StandIn(shape, np.float32)], 1, False).kernel
    return getattr(kernel, "__self__", None)


def _gather(chain: Any, operation: Operation, shapes: Sequence[Ints]) -> None:
    attrs = operation.attrs
    pieces = len(shapes) - len(attrs["roles"])
    named = {role: pieces + i for i, role in enumerate(attrs["roles"])}
    widths = tuple(shape[-1] for shape in shapes[:pieces])
    by_image = "scale" in named and np.prod(shapes[named["scale"]]) > sum(widths)
    positions = (*range(pieces), *map(named.get, VECTORS))
    chain.gather(widths, positions, by_image, attrs["low"], attrs["high"])
