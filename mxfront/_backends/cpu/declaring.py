"""How a C kernel becomes a row of the kernel table."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from mxfront._core.accel import native_kernels
from mxfront._ops.kernels import Choose, kernel
from mxfront._ops.plan import Plan
from mxfront._ops.registry import Function, Operator

Chooser = TypeVar("Chooser", bound=Choose)

native: Any = native_kernels()


def tunes(*operators: Operator | None) -> Callable[[Chooser], Chooser]:
    """Declare rows that see only plans whose outputs are all float32, with no empty array."""

    def declare(choose: Chooser) -> Chooser:
        @kernel(*operators, device="cpu", dtypes=[np.float32])
        def _(plan: Plan) -> Function | None:
            is_empty = any(shape is not None and 0 in shape for shape in plan.shapes)
            is_mixed = any(dtype is not np.float32 for _, dtype in plan.outputs)
            return None if is_empty or is_mixed else choose(plan)

        return choose

    return declare
