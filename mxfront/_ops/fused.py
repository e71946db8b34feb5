"""The operator into which a pass merges elementwise operators.

It is not in the table, so that no file or user can name it: its program is trusted, and it may
write over an input.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mxfront._ops.attribute_types import Nested
from mxfront._ops.formulas import PRIMITIVES, Program, last_reads
from mxfront._ops.inference import Claims, Shape, Shapes, broadcast, same_float
from mxfront._ops.registry import Array, Operator


def aligned_shapes(program: Program, shapes: Sequence[Any]) -> list[Shape]:
    """Return the shape in which each of a program's "input" steps broadcasts."""
    return [(*shapes[step[1]], *[1] * step[2]) for step in program if step[0] == "input"]


def _shapes(inputs: Shapes, outputs: Shapes, *, program: Program, into: int) -> Claims:
    if None in inputs:
        return (), ()
    shape = broadcast(*aligned_shapes(program, inputs))
    return [shape if i == into else None for i in range(len(inputs))], [shape]


def _run(*inputs: Array, program: Nested, into: int = -1) -> Any:
    """Run a program of elementwise steps, and write the result over input `into`, if any."""
    last, values = last_reads(program), dict[int, Any]()
    for index, (kind, *rest) in enumerate(program):
        if kind == "input":
            values[index] = inputs[rest[0]][(..., *[None] * rest[1])]
        elif kind == "number":
            values[index] = inputs[0].dtype.type(rest[0])
        else:
            values[index] = PRIMITIVES[kind](*[values[read] for read in rest])
            for read in set(rest):
                if last[read] == index:
                    del values[read]
    result = values[len(program) - 1]
    if into < 0 or not inputs[into].flags.writeable:
        return result
    np.copyto(inputs[into], result)
    return inputs[into]


_fused_elementwise = Operator(
    _run,
    {
        "name": "_fused_elementwise",
        "infer": _shapes,
        "dtype": same_float,
        "shares_input": True,
        "differentiable": False,
    },
)
