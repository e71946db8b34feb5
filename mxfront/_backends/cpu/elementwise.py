"""Every operator that has a formula, and the programs that several of them are fused into."""

from collections import Counter
from itertools import groupby
from math import prod
from typing import Any

import numpy as np

from mxfront._backends.cpu.declaring import native, tunes
from mxfront._core.dtypes import DTYPES, FLOATS
from mxfront._core.modes import QUIET
from mxfront._ops.formulas import (
    COMPOUND,
    FORMULA,
    PRIMITIVES,
    Program,
    Step,
    Term,
    Writer,
    is_leaf,
    last_reads,
    program_of,
)
from mxfront._ops.fused import _fused_elementwise, aligned_shapes
from mxfront._ops.kernels import ANY_OPERATOR
from mxfront._ops.plan import Plan
from mxfront._ops.registry import Function

Elementwise = native.Elementwise

_SMALL = 8192  # Up to this size a small loop runs instead, so a program would be made in vain.

# Of float64, the primitives beyond arithmetic: those that are a ufunc's loop.
_UFUNCS = {"arctan2": np.arctan2} | {
    name: function
    for name, function in PRIMITIVES.items()
    if isinstance(function, np.ufunc) and name not in Elementwise.arithmetic
}


class _WideWriter(Writer):
    """Writes programs for float64, which has no compound primitives."""

    def apply(self, primitive: str, *operands: Any) -> Term:
        if primitive in COMPOUND:
            term: Term = COMPOUND[primitive](self, *operands)
            return term
        return super().apply(primitive, *operands)


def _wide_program(plan: Plan) -> Program | None:
    operation, writer = plan.operation, _WideWriter(plan.shapes[-1])
    inputs = [writer.input(position, len(shape)) for position, shape in enumerate(plan.shapes[:-1])]
    is_angle = operation.op.name == "_arctan2"
    result = writer.apply("arctan2", *inputs) if is_angle else writer.operation(operation, inputs)
    program = writer.program(result) if result else ()
    known = all(is_leaf(s) or s[0] in _UFUNCS or s[0] in Elementwise.arithmetic for s in program)
    return program if program and known else None


def _paired(program: Program) -> Program:
    """Merge a step that is read once into its reader, where one instruction does both."""
    readers = Counter(read for step in program if not is_leaf(step) for read in step[1:])
    steps: dict[int, Step] = {}
    for index, step in enumerate(program):
        steps[index] = step
        if is_leaf(step) or len(step) != 3:
            continue
        outer, a, b = step
        for inner, other in ((a, b), (b, a))[: 1 + (outer in ("add", "multiply"))]:
            name, *operands = steps[inner]
            if readers[inner] == 1 and f"{outer}_{name}" in Elementwise.primitives:
                steps[index] = (f"{outer}_{name}", operands[0], operands[-1], other)
                del steps[inner]
                break
    new = {old: index for index, old in enumerate(steps)}
    return tuple(s if is_leaf(s) else (s[0], *map(new.get, s[1:])) for s in steps.values())


def _assembled(program: Program) -> tuple[list[tuple[Any, ...]], int]:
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
    dtype = plan.dtypes[-1]
    if len(shapes) > Elementwise.most_sources or len(set(plan.dtypes)) > 1:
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
    scalars = QUIET.copy().run(np.array, numbers, dtype)
    sizes, wide = [size for size, _ in merged], dtype is np.float64
    code, registers = _assembled(program if wide else _paired(program))
    if wide:
        code = [(_UFUNCS.get(name, name), *slots) for name, *slots in code]
    kernel: Function = Elementwise(code, scalars, registers, sources, sizes, shape, into, wide)
    return kernel


@tunes(_fused_elementwise)
def _(plan: Plan) -> Function | None:
    return _compiled(plan.operation.attrs["program"], plan, plan.operation.attrs["into"])


def _in_halves(program: Program, plan: Plan) -> Function | None:
    """Return a kernel for float16 that works in float32, if the program's numbers suit both."""
    numbers = np.array([float(step[1]) for step in program if step[0] == "number"])
    if (QUIET.copy().run(numbers.astype, np.float16) != numbers).any():
        return None
    run, convert = _compiled(program, plan), native.converted
    return run and (lambda *xs: convert(run(*[convert(x, np.float32) for x in xs]), np.float16))


@tunes(ANY_OPERATOR, dtypes=DTYPES)
def _(plan: Plan) -> Function | None:
    op, dtype = plan.operation.op, plan.dtypes[-1]
    wide = dtype is np.float64
    if dtype not in FLOATS or not (op in FORMULA or (wide and op.name == "_arctan2")):
        return None
    if plan.loop and prod(plan.shapes[-1]) <= _SMALL and plan.loop.name not in ("power", "hypot"):
        return None
    program = _wide_program(plan) if wide else program_of(plan.operation, plan.shapes)
    return (_in_halves if dtype is np.float16 else _compiled)(program, plan) if program else None
