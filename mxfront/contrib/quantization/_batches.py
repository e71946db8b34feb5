"""Calibration data, in whatever form it comes, as batches that can be read several times."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, TypeAlias

import numpy as np

from mxfront import ndarray as nd
from mxfront._ops.registry import Array
from mxfront.io import DataBatch, DataIter

Batch: TypeAlias = list[Array]


class Batches:
    """The arrays of each batch, data first, up to the batch that brings `limit` examples."""

    def __init__(self, source: Iterable[Any], limit: int | None) -> None:
        if isinstance(source, nd.NDArray | np.ndarray) or not isinstance(source, Iterable):
            kind = type(source).__name__
            raise ValueError(f"expected a DataIter, a DataLoader or a list of batches, got {kind}")
        if limit is not None and limit < 1:
            raise ValueError(f"expected at least 1 for num_calib_examples, got {limit}")
        self._limit, self._source = limit, source
        if isinstance(source, Iterator) and not isinstance(source, DataIter):
            self._source = _Spooled(self._read(source))
        self.first = next(iter(self), [])
        if not self.first:
            raise ValueError("expected at least one batch in calib_data, got none")

    def __iter__(self) -> Iterator[Batch]:
        if isinstance(self._source, DataIter):
            self._source.reset()
        return self._read(self._source)

    def _read(self, source: Iterable[Any]) -> Iterator[Batch]:
        self.examples = 0
        for batch in source:
            arrays = list(map(_as_array, _parts(batch)))
            self.examples += len(np.atleast_1d(arrays[0])) if arrays else 0
            yield arrays
            if self._limit and self.examples >= self._limit:
                break


class _Spooled:
    """What an iterator gave, kept in a file that has no name, so that it takes no memory."""

    def __init__(self, batches: Iterable[Batch]) -> None:
        self._file, self._count = tempfile.TemporaryFile(), 0  # noqa: SIM115 - It lives as we do.
        for batch in batches:
            pickle.dump(batch, self._file)
            self._count += 1

    def __iter__(self) -> Iterator[Batch]:
        self._file.seek(0)
        return (pickle.load(self._file) for _ in range(self._count))

    def __del__(self) -> None:
        self._file.close()


def _parts(batch: Any) -> Sequence[Any]:
    if isinstance(batch, DataBatch):
        return [*(batch.data or ()), *(batch.label or ())]
    return list(chain(*map(_parts, batch))) if isinstance(batch, list | tuple) else [batch]


def _as_array(value: Any) -> Array:
    if isinstance(value, nd.NDArray):
        return value.asnumpy()
    values = np.asarray(value)
    return values.astype(np.float32) if values.dtype == np.float64 else values
