"""What an array of NumPy 1.23, MXNet's NumPy, could do and today's refuses."""

from collections.abc import Callable
from typing import Any

import numpy as np

# Taken now, since `--old-numpy` puts the functions below in their place.
_get_truth, _set_item = np.ndarray.__bool__, np.ndarray.__setitem__


def _conversion(name: str) -> Callable[[Any], Any]:
    """Return a conversion to a number, such as `__float__`, that takes one element in any shape."""
    convert = getattr(np.ndarray, name)

    def method(self: Any) -> Any:
        values = np.asarray(self)
        return convert(values.reshape(()) if values.size == 1 else values)

    return method


def wrapped(values: Any, dtype: Any) -> Any:
    """Return Python's integers in an integer dtype, where those out of range wrap round."""
    wide = np.asarray(values)
    if wide.dtype.kind not in "iu":
        raise OverflowError(f"a number is too large to convert to {np.dtype(dtype)}")
    return wide.astype(dtype)


def _set_wrapped_item(self: Any, key: Any, value: Any) -> None:
    try:
        _set_item(self, key, value)
    except OverflowError:
        _set_item(self, key, wrapped(value, self.dtype))


def _itemset(self: Any, *args: Any) -> None:
    *index, value = args
    if not index and self.size != 1:
        raise ValueError("itemset: expected an index, since the array has not just one element")
    key = index[0] if len(index) == 1 else tuple(index) or 0
    if not isinstance(key, tuple):
        key = np.unravel_index(range(self.size)[key], self.shape)
    self[key] = value


SCALAR_METHODS: dict[str, Callable[..., Any]] = {
    "tostring": lambda self, order="C": self.tobytes(order),
    "ptp": lambda self, axis=None, out=None, keepdims=False: np.ptp(self, axis, out, keepdims),
}
ARRAY_METHODS: dict[str, Callable[..., Any]] = {
    **SCALAR_METHODS,
    **{name: _conversion(name) for name in ("__float__", "__int__", "__complex__")},
    "__bool__": lambda self: self.size > 0 and _get_truth(self),
    "__setitem__": _set_wrapped_item,
    "itemset": _itemset,
    "newbyteorder": lambda self, order="S": self.view(self.dtype.newbyteorder(order)),
}
