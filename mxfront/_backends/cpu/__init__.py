"""The CPU: C kernels that stand in for NumPy's on float32, if they were compiled."""

from importlib import import_module
from pkgutil import iter_modules

import numpy as np

from mxfront._core.accel import accelerators
from mxfront._ops.kernels import ANY_OPERATOR, kernel, kernel_for
from mxfront._ops.plan import Plan
from mxfront._ops.registry import Function


def count() -> int:
    """Return 1: every CPU context is the same memory."""
    return 1


def _load(plan: Plan) -> Function | None:
    """Add all rows, of which one takes this one's place. Only float32 work pays for loading."""
    # The last is the one that replaces this row, so no thread finds the table half full.
    for name in sorted((each.name for each in iter_modules(__path__)), key="elementwise".__eq__):
        import_module(f"{__name__}.{name}")
    return kernel_for(plan)


if accelerators()["kernels"] == "cython":
    kernel(ANY_OPERATOR, device="cpu", dtypes=[np.float32])(_load)
