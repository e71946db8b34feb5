"""The CPU: C kernels that stand in for NumPy's on float32, if they were compiled."""

from importlib import import_module
from pkgutil import iter_modules

from mxfront._core.accel import accelerators


def count() -> int:
    """Return 1: every CPU context is the same memory."""
    return 1


for _module in iter_modules(__path__) if accelerators()["kernels"] == "cython" else ():
    import_module(f"{__name__}.{_module.name}")
