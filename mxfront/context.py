"""Devices, such as `cpu(0)`."""

from mxfront._core import pickling as _pickling
from mxfront._core.devices import (
    Context,
    cpu,
    cpu_pinned,
    current_context,
    gpu,
    gpu_memory_info,
    num_gpus,
)

__all__ = ["Context", "cpu", "cpu_pinned", "current_context", "gpu", "gpu_memory_info", "num_gpus"]

_pickling.publish(globals())
