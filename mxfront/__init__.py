"""MXNet's Python API on today's Python and NumPy: `import mxfront as mx`."""

from functools import cache as _cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

from mxfront._core import pickling as _pickling  # isort: skip - It sees to the others' imports.
from mxfront._core import blas as _blas  # isort: skip  # noqa: F401 - NumPy must come after it.
from mxfront import (
    attribute,
    autograd,
    base,
    context,
    executor,
    name,
    ndarray,
    operator,
    symbol,
)
from mxfront import ndarray as nd
from mxfront import symbol as sym
from mxfront._alias import install_as_mxnet
from mxfront._core import dialects as _dialects
from mxfront._core import threads as _threads
from mxfront._core.accel import accelerators
from mxfront._core.devices import Context, cpu, cpu_pinned, current_context, gpu
from mxfront._core.errors import MXNetError
from mxfront._ops.registry import COMPOSITES_IN as _COMPOSITES_IN
from mxfront.attribute import AttrScope

if TYPE_CHECKING:
    from mxfront import graph as graph
    from mxfront import model as model
    from mxfront import profiler as profiler
    from mxfront import random as random

__version__ = "0.1.0"

__all__ = [
    "AttrScope",
    "Context",
    "MXNetError",
    "accelerators",
    "attribute",
    "autograd",
    "base",
    "context",
    "cpu",
    "cpu_pinned",
    "current_context",
    "executor",
    "gpu",
    "install_as_mxnet",
    "name",
    "nd",
    "ndarray",
    "operator",
    "sym",
    "symbol",
]

_SHORT_NAMES = {
    "img": "image",
    "init": "initializer",
    "kv": "kvstore",
    "mod": "module",
    "mon": "monitor",
    "np": "numpy",
    "npx": "numpy_extension",
    "rnd": "random",
    "viz": "visualization",
}

_FROM_UTIL = (
    *("is_np_array", "np_array", "use_np_array", "use_np"),
    *("is_np_shape", "np_shape", "use_np_shape", "set_np_shape"),
)

_COMPOSITES_IN.extend(["mxfront.numpy", "mxfront.numpy_extension", "mxfront.onnx._import.deferred"])
_dialects.install(_cache(lambda: import_module("mxfront.numpy")))
_threads.show_to_threadpoolctl()
_pickling.publish(globals())


@_cache
def _modules() -> dict[str, str]:
    """Return the public module behind each attribute. The upper layers load on first use."""
    from pkgutil import iter_modules

    return {name: name for _, name, _ in iter_modules(__path__) if name[0] != "_"} | _SHORT_NAMES


def __getattr__(attribute_name: str) -> Any:
    if attribute_name in _FROM_UTIL:
        return getattr(import_module(f"{__name__}.util"), attribute_name)
    if attribute_name.startswith("_") or attribute_name not in _modules():
        raise AttributeError(f"module {__name__!r} has no attribute {attribute_name!r}")
    return import_module(f"{__name__}.{_modules()[attribute_name]}")


def __dir__() -> list[str]:
    return sorted({*globals(), *_modules(), *_FROM_UTIL})
