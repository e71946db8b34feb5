"""A symbol as a function on arrays."""

from collections.abc import Iterable
from typing import Any

from mxfront._core.errors import MXNetError
from mxfront._vm.executable import Executable
from mxfront.base import _as_list
from mxfront.ndarray._array import NDArray


class CachedOp:
    """Calls a graph on arrays, given in the order of the symbol's `list_inputs`.

    A call is recorded like any operator's. `flags` only tune MXNet's engine, and are ignored.
    """

    __module__ = "mxfront.ndarray"

    def __init__(self, sym: Any, flags: Iterable[tuple[str, Any]] = ()) -> None:
        self._names = sym.list_inputs()
        self._executable = Executable(sym._graph)

    def __call__(self, *args: NDArray, out: NDArray | list[NDArray] | None = None) -> Any:
        """Return the output, or a list if there are several. With `out`, write them there."""
        if len(args) != len(self._names):
            expected = f"{len(self._names)} inputs ({', '.join(self._names[:10])})"
            raise MXNetError(f"CachedOp: expected {expected}, got {len(args)}")
        for name, arg in zip(self._names, args, strict=True):
            if not isinstance(arg, NDArray):
                raise TypeError(f"CachedOp: expected NDArray for {name}, got {type(arg).__name__}")
        results = self._executable(args)
        if out is None:
            return results[0] if len(results) == 1 else results
        if len(_as_list(out)) != len(results):
            raise MXNetError(f"CachedOp: expected {len(results)} arrays for out")
        for result, target in zip(results, _as_list(out), strict=True):
            result.copyto(target)
        return out
