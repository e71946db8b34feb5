"""The functions of the array APIs that a graph may call by name, on what it has at run time."""

from importlib import import_module
from types import FunctionType
from typing import Any

from mxfront._ir import library, values
from mxfront._ops.arithmetic import BINARY
from mxfront.ndarray._array import from_values
from mxfront.ndarray._calls import F

# Besides the table's operators. A file can name these, so none may reach beyond its arguments.
CREATORS = frozenset(
    {"arange", "array", "eye", "full", "linspace", "moveaxis", "ones", "split_v2", "zeros"}
)
SAMPLERS = frozenset(
    f"random.{name}"
    for name in (
        "exponential",
        "gamma",
        "multinomial",
        "normal",
        "poisson",
        "randint",
        "randn",
        "uniform",
    )
)
# Of these modules, a graph may call the functions that they declare themselves.
NUMPY_MODULES = ("numpy", "numpy.linalg")
_NOT_PURE = frozenset({"genfromtxt", "from_dlpack", "fill_diagonal", "put", "copyto"})


def numpy_function(path: str) -> Any:
    """Return a function of `mx.np` by a path such as "numpy.exp", or None."""
    module, _, name = path.rpartition(".")
    if module not in NUMPY_MODULES or name.startswith("_") or name in _NOT_PURE:
        return None
    scope = vars(import_module(f"mxfront.{module}"))
    function = scope.get(name)
    is_declared = name in scope.get("__all__", scope) and isinstance(function, FunctionType)
    return function if is_declared and function.__module__.startswith("mxfront.") else None


def _function(path: str) -> Any:
    if function := numpy_function(path) or library.function(path):
        return function
    if path in CREATORS or path in SAMPLERS or path in BINARY:
        module, _, name = f"mxfront.ndarray.{path}".rpartition(".")
        return getattr(import_module(module), name)
    return getattr(F, path)


values.install(lambda elements: from_values(elements, None), _function)
