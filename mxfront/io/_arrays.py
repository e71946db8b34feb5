"""Batches from arrays in memory, or in an HDF5 file."""

from typing import Any

import numpy as np

from mxfront._ops.registry import Array
from mxfront.io._protocol import DataDesc, DataIter, check_batching
from mxfront.ndarray import NDArray, array
from mxfront.ndarray._array import from_values

Named = list[tuple[str, Any]]


def _on_disk(source: Any) -> bool:
    return type(source).__module__.startswith("h5py.")


def named_arrays(data: Any, allow_empty: bool, default_name: str) -> Named:
    """Return an array, a list or a dict of them as (name, NDArray) pairs; a dict's by name."""
    if isinstance(data, np.ndarray | NDArray) or _on_disk(data):
        data = [data]
    if isinstance(data, dict):
        pairs = sorted(data.items())
    elif isinstance(data, list | None):
        sources = data or []
        pairs = [
            (default_name if len(sources) == 1 else f"_{place}_{default_name}", source)
            for place, source in enumerate(sources)
        ]
    elif type(data).__module__.startswith("scipy.sparse"):
        raise NotImplementedError("sparse storage is not supported: call `toarray()` first")
    else:
        raise TypeError(
            f"expected an array, or a list or dict of arrays, for {default_name}, "
            f"got {type(data).__name__}"
        )
    if not pairs and not allow_empty:
        raise AssertionError(f"expected at least one array for {default_name}")
    return [
        (name, source if isinstance(source, NDArray) or _on_disk(source) else array(source))
        for name, source in pairs
    ]


class NDArrayIter(DataIter):
    """Batches of the rows of an array, a list of arrays or a dict of them.

    A last batch that is short is filled from the start (`"pad"`), dropped (`"discard"`), or kept
    to begin the next epoch (`"roll_over"`). `shuffle` draws from `np.random`, for each epoch.
    """

    def __init__(
        self,
        data: Any,
        label: Any = None,
        batch_size: int = 1,
        shuffle: bool = False,
        last_batch_handle: str = "pad",
        data_name: str = "data",
        label_name: str = "softmax_label",
        layout: str = "NCHW",
    ) -> None:
        super().__init__(batch_size)
        check_batching(batch_size, last_batch_handle)
        self.data = named_arrays(data, False, data_name)
        self.label = named_arrays(label, True, label_name)
        self.shuffle, self.last_batch_handle, self.layout = shuffle, last_batch_handle, layout
        self.num_data = len(self.data[0][1])
        for name, source in self.data + self.label:
            if len(source) != self.num_data:
                raise ValueError(f"expected {self.num_data} rows in {name}, got {len(source)}")
        self.idx = np.arange(self.num_data)
        self._disk_rows = self.idx.copy()  # All shuffles so far, for data that cannot be moved.
        self._left_over: dict[str, list[NDArray]] = {}  # For the next epoch's first batch.
        self.reset()
        self.data_list = [source for _, source in self.data + self.label]
        self.num_source = len(self.data_list)

    def _described(self, pairs: Named) -> list[DataDesc]:
        described = []
        for name, source in pairs:
            dtype = np.float32 if _on_disk(source) else source.dtype
            shape = (self.batch_size, *source.shape[1:])
            described.append(DataDesc(name, shape, dtype, self.layout))
        return described

    @property
    def provide_data(self) -> list[DataDesc]:
        return self._described(self.data)

    @property
    def provide_label(self) -> list[DataDesc]:
        return self._described(self.label)

    def hard_reset(self) -> None:
        """Start the next epoch, without any examples that were to roll over."""
        self._left_over = {}
        self.reset()

    def reset(self) -> None:
        if self.shuffle:
            self._shuffle_data()
        self._carried, self._left_over = self._left_over, {}
        self.cursor = -self.batch_size - (len(self._carried["data"][0]) if self._carried else 0)

    def _shuffle_data(self) -> None:
        np.random.shuffle(self.idx)  # noqa: NPY002 (Programs seed the global stream.)
        self._disk_rows = self._disk_rows[self.idx]
        self.data, self.label = (
            [(name, x if _on_disk(x) else self._gathered(x, self.idx)) for name, x in pairs]
            for pairs in (self.data, self.label)
        )

    def iter_next(self) -> bool:
        self.cursor += self.batch_size
        left = self.num_data - self.cursor
        if 0 < left < self.batch_size and self.last_batch_handle == "roll_over":
            self._left_over = {"data": self.getdata(), "label": self.getlabel()}
        return left >= (1 if self.last_batch_handle == "pad" else self.batch_size)

    def getdata(self) -> list[NDArray]:
        return self._batch("data")

    def getlabel(self) -> list[NDArray]:
        return self._batch("label")

    def getpad(self) -> int:
        if self.last_batch_handle == "pad":
            return max(self.cursor + self.batch_size - self.num_data, 0)
        return -self.cursor if -self.batch_size < self.cursor < 0 else 0

    def _batch(self, role: str) -> list[NDArray]:
        start, stop = self.cursor, self.cursor + self.batch_size
        if stop <= 0 or start >= self.num_data:
            raise AssertionError("there is no current batch: call `reset`, then `iter_next`")
        if self.last_batch_handle != "pad":
            stop = min(stop, self.num_data)
        arrays = [self._rows(source, max(start, 0), stop) for _, source in getattr(self, role)]
        if start >= 0:
            return arrays
        return [
            from_values(np.concatenate([old._view, new._view]), new.context)
            for old, new in zip(self._carried[role], arrays, strict=True)
        ]

    def _rows(self, source: Any, start: int, stop: int) -> Any:
        if stop <= self.num_data and isinstance(source, NDArray):
            return source[start:stop].copy()
        rows = np.arange(start, stop) % self.num_data
        if isinstance(source, NDArray):
            return self._gathered(source, rows)
        rising, places = np.unique(self._disk_rows[rows], return_inverse=True)  # For HDF5.
        return array(source[rising][places])

    @staticmethod
    def _gathered(source: NDArray, rows: Array) -> NDArray:
        return from_values(source._view.take(rows, axis=0), source.context)
