"""Feeding a `Module` from Gluon's loader."""

from typing import Any

from numpy.typing import DTypeLike

from mxfront import ndarray as nd
from mxfront.io._protocol import BatchHolder, DataBatch, DataDesc


class DataLoaderIter(BatchHolder):
    """An iterator over a `DataLoader` of (data, label) pairs. Zeros fill a short last batch."""

    def __init__(
        self,
        loader: Any,
        data_name: str = "data",
        label_name: str = "softmax_label",
        dtype: DTypeLike = "float32",
    ) -> None:
        data, label = next(iter(loader))
        super().__init__(len(data))
        self._loader, self.dtype = loader, dtype
        self.provide_data = [DataDesc(data_name, data.shape, dtype)]
        self.provide_label = [DataDesc(label_name, label.shape, dtype)]
        self.reset()

    def reset(self) -> None:
        self._iter = iter(self._loader)

    def _fetch(self) -> DataBatch | None:
        pair = next(self._iter, None)
        if pair is None:
            return None
        data, label = (nd.zeros((self.batch_size, *x.shape[1:]), dtype=self.dtype) for x in pair)
        count = len(pair[0])
        data[:count], label[:count] = pair
        return DataBatch([data], [label], self.batch_size - count)
