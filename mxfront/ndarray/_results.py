"""The NumPy values that `asnumpy` and `asscalar` hand to a program."""

from typing import Any

from mxfront.ops.registry import Array


def as_numpy(self: Any) -> Array:
    """Return a copy as a NumPy array."""
    values: Array = self._view.copy()
    return values


def as_scalar(self: Any) -> Any:
    """Return the only element of a vector as a NumPy scalar."""
    self._only_element(ValueError)
    return self._view[0] if self.ndim == 1 else as_numpy(self)[()]
