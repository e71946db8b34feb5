"""The one place that chooses between each Cython accelerator and its pure-Python twin."""

import os
import warnings
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

__all__ = [
    "accelerators",
    "array",
    "attributes",
    "dispatch",
    "indexing",
    "numeric",
    "traversal",
    "vm",
]

MODULES = ("array", "indexing", "dispatch", "attributes", "traversal", "vm", "kernels", "numeric")
_LAZY = 2  # The last of them load on first use.


def _choose_twins() -> set[str]:
    names = {name.strip() for name in os.environ.get("MXFRONT_PYTHON", "").split(",")} - {""}
    if unknown := names - {"all", *MODULES}:
        raise ImportError(
            f"MXFRONT_PYTHON: expected 'all' or some of {', '.join(MODULES)}; "
            f"got {', '.join(sorted(unknown))}"
        )
    if "all" in names or "array" in names:  # Every compiled module reads the C layout of `array`.
        return set(MODULES)
    missing = [n for n in MODULES if n not in names and find_spec(f"mxfront._cy.{n}") is None]
    if missing:
        problem = f"mxfront was installed without its compiled modules ({', '.join(missing)})"
        if os.environ.get("MXFRONT_REQUIRE_CYTHON") == "1":
            raise ImportError(f"{problem}, and MXFRONT_REQUIRE_CYTHON=1 asks for them")
        warnings.warn(
            f"{problem}, so their slower Python twins are in use. Reinstall it with a C compiler, "
            "or set MXFRONT_PYTHON=all to silence this.",
            RuntimeWarning,
            stacklevel=2,
        )
    return set(MODULES) if "array" in missing else names.union(missing)


_TWINS = _choose_twins()


def accelerators() -> dict[str, str]:
    """Return, for each accelerator, which implementation is in use: "cython" or "python"."""
    return {name: "python" if name in _TWINS else "cython" for name in MODULES}


def load(name: str) -> Any:
    """Return an accelerator, or its twin."""
    return import_module(f"mxfront.{'_py' if name in _TWINS else '_cy'}.{name}")


def native_kernels() -> Any:
    """Return the compiled kernels, or None if NumPy's are to serve."""
    return None if "kernels" in _TWINS else load("kernels")


if TYPE_CHECKING:
    # A twin is also the statement of its accelerator's interface.
    from mxfront._py import array, attributes, dispatch, indexing, numeric, traversal, vm
else:
    # In order: a twin finds the `array` in use here, whichever it is.
    for _name in MODULES[:-_LAZY]:
        globals()[_name] = load(_name)

    def __getattr__(name: str) -> Any:
        if name != "numeric":
            raise AttributeError(name)
        return load(name)
