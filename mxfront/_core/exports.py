"""Lending an array's memory to other libraries, which may write to it unseen."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# `torch.asarray` would take such a buffer for flat float32.
UNSHAPED = (
    "an array's buffer must be asked for with its shape or format: "
    "use from_dlpack(x) or numpy.asarray(x) for the values, or memoryview(x) for the bytes"
)
READ_ONLY = "assignment destination is read-only"


class _Loan:
    """Counts as a live export of some storage for as long as a NumPy array is built on it."""

    def __init__(self, array: Any) -> None:
        array._storage.lend()
        self._view, self._storage = array._view, array._storage
        self.__array_interface__ = self._view.__array_interface__

    def __del__(self) -> None:
        self._storage.take_back()


def exported(array: Any) -> NDArray[Any]:
    """Return a new NumPy view of an array, which keeps its memory alive."""
    return np.asarray(_Loan(array))
