"""Every operator that has a formula, and the programs that several of them are fused into."""

from itertools import groupby
from math import prod
from typing import Any

import numpy as np

from mxfront._backends.cpu.declaring import BOTH_FLOATS, native, tunes
from mxfront._core.modes import QUIET
from mxfront._ops.arithmetic import BINARY
from mxfront._ops.formulas import FORMULA, Program, Term, Writer, is_leaf, last_reads, program_of
from mxfront._ops.fused import _fused_elementwise, aligned_shapes
from mxfront._ops.kernels import ANY_OPERATOR
from mxfront._ops.plan import Plan
from mxfront._ops.registry import Array, Function, find

Elementwise = native.Elementwise

_SMALL = 8192  # Up to this size a small loop runs instead, so a program would be made in vain.

# Of float64: the primitives that are a ufunc's loop, and the operators that are nothing else.
_CALLED = "exp expm1 log log1p tanh sin cos tan arctan log2 log10 arctan2 hypot power"
_UFUNCS = {name: getattr(np, name) for name in _CALLED.split()}
_NAMESAKES = {name: name for name in ("sin", "cos", "tan", "arctan", "log2", "log10")}
_NAMESAKES["_arctan2"] = "arctan2"
_NAMESAKES |= {each.name: name for name in ("hypot", "power") for each in BINARY[name]}


class _WideWriter(Writer):
    """Writes programs for float64, which has no sigmoid of its own."""

    def apply(self, primitive: str, *operands: Any) -> Term:
        if primitive == "sigmoid":
            return 1 / (1 + self.exp(-operands[0]))
        return super().apply(primitive, *operands)


def _wide_program(plan: Plan) -> Program | None:
    operation, writer = plan.operation, _WideWriter(plan.shapes[-1])
    inputs = [writer.input(position, len(shape)) for position, shape in enumerate(plan.shapes[:-1])]
    result: Term | None
    if name := _NAMESAKES.get(operation.op.name):
        operands = [*inputs, operation.attrs["scalar"]] if "scalar" in operation.attrs else inputs
        is_reflected = name == "power" and operation.op is BINARY[name].reflected
        result = writer.apply(name, *(operands[::-1] if is_reflected else operands))
    elif not (result := writer.operation(operation, inputs)):
        return None
    program = writer.program(result)
    return None if any(step[0] in ("erf", "normal_cdf") for step in program) else program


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
    code, registers = _assembled(program)
    sizes, wide = [size for size, _ in merged], dtype is np.float64
    if wide:
        code = [(_UFUNCS.get(name, name), *slots) for name, *slots in code]
    kernel: Function = Elementwise(code, scalars, registers, sources, sizes, shape, into, wide)
    return kernel


@tunes(_fused_elementwise)
def _(plan: Plan) -> Function | None:
    return _compiled(plan.operation.attrs["program"], plan, plan.operation.attrs["into"])


@tunes(find("zeros_like"), find("ones_like"), dtypes=BOTH_FLOATS)
def _(plan: Plan) -> Function:
    """Unlike their formulas, this does not read the input, which is often a stand-in."""
    shape, value, empty = plan.shapes[-1], plan.operation.op.name == "ones_like", native.empty
    wide = plan.dtypes[-1] is np.float64

    def kernel(like: Array) -> Array:
        result: Array = empty(shape, wide)
        result.fill(value)
        return result

    return kernel


@tunes(ANY_OPERATOR, dtypes=BOTH_FLOATS)
def _(plan: Plan) -> Function | None:
    wide = plan.dtypes[-1] is np.float64
    if plan.operation.op not in FORMULA and not (wide and plan.operation.op.name in _NAMESAKES):
        return None
    if plan.loop and prod(plan.shapes[-1]) <= _SMALL and plan.loop.name not in ("power", "hypot"):
        return None
    program = _wide_program(plan) if wide else program_of(plan.operation, plan.shapes)
    return _compiled(program, plan) if program else None
