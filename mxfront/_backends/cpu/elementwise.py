"""Every operator that has a formula, and the programs that several of them are fused into."""

from itertools import groupby
from math import prod

import numpy as np

from mxfront._backends.cpu.declaring import native, tunes
from mxfront._core.modes import QUIET
from mxfront._ops.formulas import FORMULA, Program, is_leaf, last_reads, program_of
from mxfront._ops.fused import _fused_elementwise, aligned_shapes
from mxfront._ops.kernels import ANY_OPERATOR
from mxfront._ops.plan import Plan
from mxfront._ops.registry import Array, Function, find

Elementwise = native.Elementwise

_SMALL = 8192  # Up to this size a small loop runs instead, so a program would be made in vain.


def _assembled(program: Program) -> tuple[list[tuple[str | int, ...]], int]:
    """Return the instructions of a program, and the number of registers that they use."""
    leaves = [i for kind in ("input", "number") for i, s in enumerate(program) if s[0] == kind]
    slots = {index: slot for slot, index in enumerate(leaves)}
    output, last = len(leaves), last_reads(program)
    code, free, registers = [], [], 0
    for index, step in enumerate(program):
        if is_leaf(step):
            continue
        operands = [slots[read] for read in step[1:]]
        free += [slots[i] for i in set(step[1:]) if last[i] == index and slots[i] > output]
        if index == len(program) - 1:
            slots[index] = output
        elif free:
            slots[index] = free.pop()
        else:
            registers += 1
            slots[index] = output + registers
        code.append((step[0], slots[index], *operands, 0, 0)[:5])
    return code, registers


def _compiled(program: Program, plan: Plan, into: int = -1) -> Function | None:
    shape, shapes = plan.shapes[-1], aligned_shapes(program, plan.shapes)
    if len(shapes) > Elementwise.most_sources or any(t is not np.float32 for t in plan.dtypes):
        return None
    padded = [(1,) * (len(shape) - len(own)) + own for own in shapes]
    axes = [axis for axis in zip(shape, *padded, strict=True) if axis[0] > 1]
    if any(size not in (1, axis[0]) for axis in axes for size in axis):
        return None  # NumPy says what is wrong.
    # Neighbouring axes that the same inputs have are as good as one.
    merged = [
        (prod(axis[0] for axis in run), has)
        for has, run in groupby(axes, lambda axis: [size != 1 for size in axis[1:]])
    ] or [(1, [True] * len(shapes))]
    positions = [step[1] for step in program if step[0] == "input"]
    sources = [(position, [has[i] for _, has in merged]) for i, position in enumerate(positions)]
    numbers = [float(step[1]) for step in program if step[0] == "number"]
    scalars = QUIET.copy().run(np.array, numbers, np.float32)
    code, registers = _assembled(program)
    sizes = [size for size, _ in merged]
    kernel: Function = Elementwise(code, scalars, registers, sources, sizes, shape, into)
    return kernel


@tunes(_fused_elementwise)
def _(plan: Plan) -> Function | None:
    return _compiled(plan.operation.attrs["program"], plan, plan.operation.attrs["into"])


@tunes(find("zeros_like"), find("ones_like"))
def _(plan: Plan) -> Function:
    """Unlike their formulas, this does not read the input, which is often a stand-in."""
    shape, value, empty = plan.shapes[-1], plan.operation.op.name == "ones_like", native.empty

    def kernel(like: Array) -> Array:
        result: Array = empty(shape)
        result.fill(value)
        return result

    return kernel


@tunes(ANY_OPERATOR)
def _(plan: Plan) -> Function | None:
    if plan.operation.op not in FORMULA:
        return None
    if plan.loop and prod(plan.shapes[-1]) <= _SMALL:
        return None
    program = program_of(plan.operation, plan.shapes)
    return _compiled(program, plan) if program else None
