"""Calibration data, in whatever form it comes, as batches of NumPy's arrays."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, TypeAlias

import numpy as np

from mxfront import ndarray as nd
from mxfront._ops.registry import Array
from mxfront.io import DataBatch, DataIter

Batch: TypeAlias = list[Array]  # The data, and then any labels.

_SAMPLE = 16


class Batches:
    """The batches up to that which brings `limit` examples. They can be read once.

    `sample` keeps the first of them, which have 16 examples if there are so many.
    """

    def __init__(self, source: Iterable[Any], limit: int | None) -> None:
        if isinstance(source, nd.NDArray | np.ndarray) or not isinstance(source, Iterable):
            kind = type(source).__name__
            raise ValueError(f"expected a DataIter, a DataLoader or a list of batches, got {kind}")
        if limit is not None and limit < 1:
            raise ValueError(f"expected at least 1 for num_calib_examples, got {limit}")
        if isinstance(source, DataIter):
            source.reset()
        self.examples = 0  # So far.
        self.sample: list[Batch] = []
        self._rest = self._read(source, limit)
        while self.examples < _SAMPLE and (batch := next(self._rest, None)):
            self.sample.append(batch)
        if not self.examples:
            raise ValueError("expected some examples in calib_data, got none")

    def __iter__(self) -> Iterator[Batch]:
        return chain(self.sample, self._rest)

    def _read(self, source: Iterable[Any], limit: int | None) -> Iterator[Batch]:
        for batch in source:
            arrays = list(map(_as_array, _parts(batch)))
            self.examples += len(np.atleast_1d(arrays[0])) if arrays else 0
            yield arrays
            if limit and self.examples >= limit:
                break


def _parts(batch: Any) -> Sequence[Any]:
    if isinstance(batch, DataBatch):
        return [*(batch.data or ()), *(batch.label or ())]
    return list(chain(*map(_parts, batch))) if isinstance(batch, list | tuple) else [batch]


def _as_array(value: Any) -> Array:
    """Return a copy, since an iterator may use its arrays again."""
    if isinstance(value, nd.NDArray):
        return value.asnumpy()
    if isinstance(value, Mapping):
        raise ValueError("expected a batch to be an array, a list or a DataBatch, got a dict")
    values = np.asarray(value)
    return values.astype(np.float32 if values.dtype == np.float64 else values.dtype)
