"""`mx.npx`: what `mx.np` needs beyond NumPy. Above all, the operators of neural networks."""

from importlib import import_module as _import_module
from typing import Any as _Any

from mxfront._core import pickling as _pickling
from mxfront._core.devices import Context as Context
from mxfront._core.devices import cpu as cpu
from mxfront._core.devices import cpu_pinned as cpu_pinned
from mxfront._core.devices import current_context as current_context
from mxfront._core.devices import gpu as gpu
from mxfront._core.devices import gpu_memory_info as gpu_memory_info
from mxfront._core.devices import num_gpus as num_gpus
from mxfront._core.numpy_mode import is_np_array as is_np_array
from mxfront._core.numpy_mode import is_np_shape as is_np_shape
from mxfront._core.numpy_mode import reset_np as reset_np
from mxfront._core.numpy_mode import set_np as set_np
from mxfront.ndarray import waitall as waitall
from mxfront.numpy_extension import random as random  # It declares operators that graphs name.
from mxfront.numpy_extension._functions import constraint_check as constraint_check
from mxfront.numpy_extension._functions import nonzero as nonzero
from mxfront.numpy_extension._functions import reshape as reshape
from mxfront.numpy_extension._operators import CORE_NAMES as _CORE_NAMES
from mxfront.numpy_extension._operators import offered as _offered
from mxfront.numpy_extension.utils import load as load
from mxfront.numpy_extension.utils import save as save
from mxfront.random import seed as seed

_SUBMODULES = ("image",)


def __getattr__(name: str) -> _Any:
    if name in _SUBMODULES:
        return _import_module(f"{__name__}.{name}")
    if name not in _CORE_NAMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return globals().setdefault(name, _offered(name, _CORE_NAMES[name], __name__))


def __dir__() -> list[str]:
    return sorted({*globals(), *_CORE_NAMES, *_SUBMODULES})


_pickling.publish(globals())
