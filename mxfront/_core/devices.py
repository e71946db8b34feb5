"""Devices. Every CPU context is the same memory; a GPU is one too under `--gpu-as-cpu`."""

import os
import sys
from collections.abc import Callable
from types import ModuleType
from typing import ClassVar, Self

from mxfront import _alias
from mxfront._core.errors import MXNetError
from mxfront._core.scopes import Innermost, Scoped, ScopeStack

_load: Callable[[str], ModuleType | None]


class Context(metaclass=Scoped):
    """A device, such as `cpu(0)`. Inside `with context:` it is this thread's default."""

    devtype2str: ClassVar = {1: "cpu", 2: "gpu", 3: "cpu_pinned", 5: "cpu_shared"}
    devstr2type: ClassVar = {name: code for code, name in devtype2str.items()}
    default_ctx: ClassVar[Innermost["Context"]]
    _default_ctx: ClassVar[ScopeStack["Context"]]

    device_typeid: int
    device_id: int

    def __init__(self, device_type: "str | Context", device_id: int = 0) -> None:
        if isinstance(device_type, Context):
            device_id = device_type.device_id
            device_type = device_type.device_type
        self.device_typeid = self.devstr2type[device_type]
        self.device_id = device_id

    @property
    def device_type(self) -> str:
        """The kind of device, such as "cpu"."""
        return self.devtype2str[self.device_typeid]

    @property
    def _device(self) -> str:
        """The kind of device that does its work: the name of a backend."""
        return "gpu" if self.device_type == "gpu" and not _gpu_is_cpu() else "cpu"

    def empty_cache(self) -> None:
        """Give the system the memory that is kept for reuse. All contexts share one pool."""
        if kernels := sys.modules.get("mxfront._cy.kernels"):  # Until it is loaded, there is none.
            kernels.free_kept()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Context):
            return False
        return self.device_id == other.device_id and self.device_typeid == other.device_typeid

    def __hash__(self) -> int:
        return hash((self.device_typeid, self.device_id))

    def __repr__(self) -> str:
        return f"{self.device_type}({self.device_id})"

    def __enter__(self) -> Self:
        _stack.entered.append(self)
        return self

    def __exit__(self, *exception: object) -> None:
        _stack.entered.pop()


def cpu(device_id: int = 0) -> Context:
    """Return a CPU context. The id only labels arrays."""
    return Context("cpu", device_id)


def cpu_pinned(device_id: int = 0) -> Context:
    """Return a context for page-locked memory, which here is ordinary memory."""
    return Context("cpu_pinned", device_id)


def gpu(device_id: int = 0) -> Context:
    """Return a GPU context. Placing an array on it raises MXNetError, but for `--gpu-as-cpu`."""
    return Context("gpu", device_id)


def num_gpus() -> int:
    """Return the number of usable GPUs. Under `--gpu-as-cpu` there is one, which is the CPU."""
    backend = backend_of("gpu")
    return 1 if _gpu_is_cpu() else backend.count() if backend else 0


def gpu_memory_info(device_id: int = 0) -> tuple[int, int]:
    """Raise MXNetError, or under `--gpu-as-cpu` return the machine's free and total bytes."""
    usable(gpu(device_id))
    page = os.sysconf("SC_PAGE_SIZE")
    return page * os.sysconf("SC_AVPHYS_PAGES"), page * os.sysconf("SC_PHYS_PAGES")


_GPU = Context.devstr2type["gpu"]


def current_context() -> Context:
    """Return the context on which this thread places new arrays."""
    return _stack.entered[-1]


def usable(context: Context | None) -> Context:
    """Return `context`, or the current one, once it is known that arrays can live there."""
    if context is None:
        context = _stack.entered[-1]
    if not isinstance(context, Context):
        raise TypeError(f"expected a Context such as mx.cpu(), got {context!r}")
    if context.device_typeid == _GPU and not _gpu_is_cpu() and context.device_id >= num_gpus():
        raise MXNetError(
            f"GPU is not enabled: mxfront runs on the CPU, so use cpu() for {context}, "
            "or start the program with `mxfront run --gpu-as-cpu`"
        )
    return context


def install(load: Callable[[str], ModuleType | None]) -> None:
    """Receive the function that loads a backend."""
    global _load
    _load = load


def backend_of(device: str) -> ModuleType | None:
    """Return the backend of a kind of device, if there is one, with its kernels in the table."""
    return _load(device)


def _gpu_is_cpu() -> bool:
    return _alias.GPU_AS_CPU in _alias.flags


_stack = ScopeStack(cpu)
Context._default_ctx = _stack
Context.default_ctx = Innermost(_stack)
