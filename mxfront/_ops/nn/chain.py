"""Steps on channel-last images that one kernel takes together. Only passes make these."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from mxfront._ops.attribute_types import Nested
from mxfront._ops.inference import Claims, Shapes, is_complete, same_float
from mxfront._ops.operation import Operation
from mxfront._ops.plan import Plan, StandIn
from mxfront._ops.registry import Array, Operator

T = TypeVar("T")

MOST_STAGES, MOST_PIECES = 6, 64  # The kernel has room for so many.
VECTORS = ("shift", "scale", "bias")


def _gathered_shapes(inputs: Shapes, outputs: Shapes, *, roles: Any) -> Claims:
    pieces: Any = inputs[: len(inputs) - len(roles)]
    is_known = all(map(is_complete, pieces))
    return (), [(*pieces[0][:-1], sum(piece[-1] for piece in pieces))] if is_known else ()


def _gathered(
    *arrays: Array, roles: Nested, low: float = -math.inf, high: float = math.inf
) -> Array:
    """Join arrays along their last axis, and limit (x + shift) * scale + bias.

    `roles` names those of the `VECTORS` that follow the arrays. Each image may have its own scale.
    """
    count = len(arrays) - len(roles)
    result = np.concatenate(arrays[:count], axis=-1)
    for role, vector in zip(roles, arrays[count:], strict=True):
        (np.multiply if role == "scale" else np.add)(result, vector, out=result)
    return result.clip(low, high, out=result)


GATHERED = Operator(_gathered, {"infer": _gathered_shapes, "dtype": same_float})


class Stage(NamedTuple):
    """An operation with so many of a chain's inputs, after the result of the stage before."""

    operation: Operation
    arity: int


def through(stages: Sequence[Stage], inputs: Sequence[T], step: Callable[..., T]) -> T:
    """Return a chain's result, where `step` gives each stage's from its operation and inputs."""
    start, last = 0, list[T]()
    for operation, count in stages:
        last = [step(operation, [*last, *inputs[start : start + count]])]
        start += count
    return last[0]


def result_shape(operation: Operation, shapes: Sequence[Any]) -> Any:
    """Return the shape that a stage gives."""
    return operation.deduce_shapes([*shapes, None], 1, False)[-1]


def _shapes(inputs: Shapes, outputs: Shapes, *, stages: Sequence[Stage]) -> Claims:
    return (), [through(stages, inputs, result_shape)]


def _fused_chain(*arrays: Array, stages: Nested) -> Array:
    """Take images through layers and poolings, of which the first may be `GATHERED` instead."""

    def step(operation: Operation, inputs: Sequence[Array]) -> Any:
        stand_ins = [StandIn(each.shape, np.float32) for each in inputs]
        return Plan(operation, stand_ins, 1, False).twin(*inputs)

    return through(stages, arrays, step)


CHAIN = Operator(_fused_chain, {"infer": _shapes, "dtype": same_float})
