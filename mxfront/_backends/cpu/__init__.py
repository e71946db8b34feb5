"""The CPU: C kernels that stand in for NumPy's on floats, if they were compiled."""

from importlib import import_module
from math import prod
from pkgutil import iter_modules

import numpy as np

from mxfront._core.accel import accelerators
from mxfront._core.dtypes import DTYPES
from mxfront._ops.kernels import ANY_OPERATOR, kernel, kernel_for
from mxfront._ops.plan import Plan
from mxfront._ops.registry import Function

_SHORT = 1024


def count() -> int:
    """Return 1: every CPU context is the same memory."""
    return 1


def is_worthwhile(plan: Plan) -> bool:
    """Say whether a kernel may repay its set-up. Beyond float32, it does so only on long arrays."""
    if np.float32 in plan.dtypes:
        return True
    return any(shape is not None and prod(shape) > _SHORT for shape in plan.shapes)


def _load(plan: Plan) -> Function | None:
    """Add all rows, of which one takes this one's place. Only their work pays for loading."""
    if not is_worthwhile(plan):
        return None
    # The last is the one that replaces this row, so no thread finds the table half full.
    for name in sorted((each.name for each in iter_modules(__path__)), key="elementwise".__eq__):
        import_module(f"{__name__}.{name}")
    return kernel_for(plan)


if accelerators()["kernels"] == "cython":
    kernel(ANY_OPERATOR, device="cpu", dtypes=DTYPES)(_load)
