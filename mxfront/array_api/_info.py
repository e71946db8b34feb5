"""What the namespace says of itself."""

from typing import Any

import numpy as np

from mxfront._core.devices import Context, cpu, current_context
from mxfront._core.dtypes import ALL_DTYPES
from mxfront.array_api._function import context_of

_MAX_RANK = 64
_DEFAULTS = {
    "real floating": np.float64,
    "complex floating": np.complex128,
    "integral": np.int64,
    "indexing": np.int64,
}


class __array_namespace_info__:
    """The capabilities, devices and dtypes of the namespace."""

    def capabilities(self) -> dict[str, Any]:
        """Return which of the standard's optional features there are."""
        return {
            "boolean indexing": True,
            "data-dependent shapes": True,
            "max dimensions": _MAX_RANK,
        }

    def default_device(self) -> Context:
        """Return the device on which arrays are made."""
        return current_context()

    def devices(self) -> list[Context]:
        """Return the devices. Every CPU context names the same memory, so one stands for all."""
        return [cpu()]

    def default_dtypes(self, *, device: Any = None) -> dict[str, Any]:
        """Return the dtype that each kind of value gets where none is given."""
        context_of(device)
        return {kind: np.dtype(dtype) for kind, dtype in _DEFAULTS.items()}

    def dtypes(self, *, device: Any = None, kind: Any = None) -> dict[str, Any]:
        """Return the standard's dtypes by name: all, or those of a kind as `isdtype` takes it."""
        context_of(device)
        standard = (np.dtype(dtype) for dtype in ALL_DTYPES if dtype is not np.float16)
        return {each.name: each for each in standard if kind is None or np.isdtype(each, kind)}
