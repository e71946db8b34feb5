"""Arrays to and from `.params` files, and from pictures."""

import io
from typing import Any

import numpy as np

from mxfront._core.devices import cpu
from mxfront._core.dialects import is_numpy
from mxfront._core.modes import modes
from mxfront._formats import files, params
from mxfront.base import _as_list
from mxfront.ndarray._array import NDArray, from_values
from mxfront.ndarray._calls import F
from mxfront.ndarray.ndarray import array, empty, zeros

__all__ = ["array", "empty", "load", "load_frombuffer", "save", "zeros"]


def load(fname: files.PathOrFile) -> Any:
    """Return the arrays in a file, on `cpu(0)`: a dict if they have names, and otherwise a list."""
    with files.opened(fname) as stream:
        stored = params.read(stream, files.describe(fname))
    context = cpu()
    if isinstance(stored, dict):
        return {name: from_values(values, context) for name, values in stored.items()}
    return [from_values(values, context) for values in stored]


def load_frombuffer(buf: bytes) -> Any:
    """Like `load`, for the contents of a file."""
    return load(io.BytesIO(buf))


def save(fname: files.PathOrFile, data: NDArray | list[NDArray] | dict[str, NDArray]) -> None:
    """Write an array, a list of them, or a dict of them by name. A failure leaves the old file."""
    if not isinstance(data, NDArray | list | dict):
        raise ValueError(f"save: expected an NDArray, a list or a dict, got {type(data).__name__}")
    names = list(data) if isinstance(data, dict) else None
    arrays = list(data.values()) if isinstance(data, dict) else _as_list(data)
    for kind, values in ((str, names or []), (NDArray, arrays)):
        for value in values:
            if not isinstance(value, kind):
                raise TypeError(f"save: expected {kind.__name__}, got {type(value).__name__}")
    np_shape = modes.np_shape or any(map(is_numpy, arrays))
    with files.replacing(fname) as stream:
        params.write(stream, [item._view for item in arrays], names, np_shape)


def _cvimread(filename: files.StrPath, flag: int = 1, to_rgb: bool = True, **kwargs: Any) -> Any:
    """Decode a picture file: grey if `flag` is 0, and else RGB, or BGR."""
    # It is no operator, since only a call on arrays may read a file, and never a graph.
    with files.opened(filename) as stream:
        content = np.frombuffer(stream.read(), np.uint8)
    return F._cvimdecode(array(content, dtype=np.uint8), flag=flag, to_rgb=to_rgb, **kwargs)
