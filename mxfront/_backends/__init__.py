"""A folder for each kind of device, under its name in a `Context`: "cpu" or "gpu".

Importing one adds its rows to the kernel table (`_ops.kernels`). Its `count()` says how many such
devices there are.
"""

from functools import cache
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType


@cache
def load(device: str) -> ModuleType | None:
    """Return the backend of a kind of device, if there is one."""
    name = f"{__name__}.{device}"
    return import_module(name) if find_spec(name) else None
