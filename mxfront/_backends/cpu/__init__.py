"""The CPU: C kernels that stand in for NumPy's on floats, if they were compiled."""

from importlib import import_module
from math import prod
from pkgutil import iter_modules

import numpy as np

from mxfront import _ops
from mxfront._core.accel import accelerators
from mxfront._core.dtypes import DTYPES
from mxfront._ops.kernels import ANY_OPERATOR, kernel, kernel_for
from mxfront._ops.plan import Plan
from mxfront._ops.registry import Function

_SHORT = 1024
_IS_COMPILED = accelerators()["kernels"] == "cython"
_NAMES = {each.name for each in iter_modules(__path__)}
# Rows that are named after a package of operators wait for one of those, and so does its import.
_LATER = _NAMES & {each.name for each in iter_modules(_ops.__path__) if each.ispkg}


def count() -> int:
    """Return 1: every CPU context is the same memory."""
    return 1


def is_worthwhile(plan: Plan) -> bool:
    """Say whether a kernel may repay its set-up. Beyond float32, it does so only on long arrays."""
    if np.float32 in plan.dtypes:
        return True
    return any(shape is not None and prod(shape) > _SHORT for shape in plan.shapes)


def prepare(plan: Plan) -> None:
    """Add the rows that have waited for this plan's operator."""
    module = getattr(plan.operation.op.kernel, "__module__", None) or ""
    package = module.removeprefix(f"{_ops.__name__}.").partition(".")[0]
    if package in _LATER and _IS_COMPILED and is_worthwhile(plan):
        import_module(f"{__name__}.{package}")


def _load(plan: Plan) -> Function | None:
    """Add the usual rows, of which one takes this one's place. Only their work pays for loading."""
    if not is_worthwhile(plan):
        return None
    # The last is the one that replaces this row, so no thread finds the table half full.
    for name in sorted(_NAMES - _LATER, key=lambda name: (name == "elementwise", name)):
        import_module(f"{__name__}.{name}")
    return kernel_for(plan)


if _IS_COMPILED:
    kernel(ANY_OPERATOR, device="cpu", dtypes=DTYPES)(_load)
