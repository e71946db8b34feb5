"""Fused attention and its gradient."""

from itertools import combinations
from math import prod
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from mxfront._backends.cpu.declaring import native, tunes
from mxfront._ops.nn.dropout import odds
from mxfront._ops.nn.fused_attention import ATTENTION, ATTENTION_GRADIENT, Attention, Operand
from mxfront._ops.places import Places
from mxfront._ops.plan import Plan
from mxfront._ops.registry import Array, Function

dense, empty = native.dense, native.empty


def _heads(position: int, operand: Operand) -> Any:
    """Describe an operand that lies in the array at some position in a kernel's list."""
    found = operand.places.matrices(operand.rows, operand.columns)
    assert found is not None
    (start, runs), down, across = found
    starts = sum(np.ix_(*(np.arange(size) * stride for size, stride in runs)), np.array(start))
    return native.Heads(position, np.asarray(starts), operand.rows, down, operand.columns, across)


def _compiled(attention: Attention, out: int) -> tuple[Any, list[Array]]:
    """Return the kernels for a list of the inputs, the result at `out`, and these numbers."""
    numbers: list[Array] = []

    def located(operand: Operand) -> Any:
        if isinstance(operand.source, int):
            return _heads(operand.source, operand)
        numbers.append(np.array([operand.source], np.float32))
        return _heads(out + len(numbers), operand)

    steps = tuple(
        (kind, *operands, *odds(number)) if kind == "drop" else (kind, *map(located, operands))
        for kind, operands, number in attention.steps
    )
    result = Operand(out, attention.out, attention.queries.rows, attention.values.columns)
    (sharpness,) = (step.number for step in attention.steps if step.kind == "softmax")
    matrices = map(located, (*attention.factors, result))
    return native.Attention(*matrices, attention.scale, sharpness, steps), numbers


@tunes(ATTENTION)
def _(plan: Plan) -> Function:
    kernels, numbers = _compiled(plan.operation.attrs["attention"], plan.count)
    shape = plan.shapes[-1]

    def kernel(*inputs: Array) -> Any:
        out = empty(shape)
        kernels.attend([*map(dense, inputs), out, *numbers])
        return out

    return kernel


def _overlap(operands: list[Operand]) -> bool:
    """Say whether any element of an array is at two places in some operands."""
    if any(stride == 0 for each in operands for _, stride in each.places.runs):
        return True
    byte = np.empty(1, np.uint8)  # Only addresses are compared.
    views = [
        as_strided(byte, (2, *(n for n, _ in runs)), (start, *(step for _, step in runs)))[1:]
        for start, runs in (each.places for each in operands)
    ]
    shares: Function = np.may_share_memory
    return any(shares(*pair, max_work=10_000) for pair in combinations(views, 2))


@tunes(ATTENTION_GRADIENT)
def _(plan: Plan) -> Function | None:
    attention, wanted = plan.operation.attrs["attention"], plan.operation.attrs["wanted"]
    step, operands = None, list(attention.factors)
    for number, operand in attention.varied():
        if operand.source in wanted:
            step, operands = number, [operand]
    if step is not None and attention.steps[step].kind != "add":
        return None
    kernels, numbers = _compiled(attention, plan.count - 1)

    # A gradient is written where it belongs, unless it has to be added to another there.
    shapes, first = [plan.shapes[position] for position in wanted], plan.count + len(numbers)
    users = [[x for x in operands if x.source == position] for position in wanted]
    crowded = list(map(_overlap, users))
    cleared = [
        i
        for i, own in enumerate(users)
        if crowded[i] or sum(x.places.size for x in own) < prod(shapes[i])
    ]
    targets, added = [], []
    for operand in operands:
        if crowded[i := wanted.index(operand.source)]:
            added.append((operand.places, i, len(shapes)))
            apart = operand._replace(places=Places.dense(operand.places.size))
            targets.append(_heads(first + len(shapes), apart))
            shapes.append((operand.places.size,))
        else:
            targets.append(_heads(first + i, operand))

    def kernel(*arrays: Array) -> Any:
        results = list(map(empty, shapes))
        for i in cleared:
            results[i].fill(0)
        kernels.differentiate([*map(dense, arrays), *numbers, *results], tuple(targets), step)
        for places, i, term in added:
            places.add_to(results[i], results[term])
        return results[: len(wanted)] if len(wanted) > 1 else results[0]

    return kernel
