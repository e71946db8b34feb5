"""What every data iterator shares: descriptions, batches and the base class."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike


class _NamedShape(NamedTuple):
    name: str
    shape: Sequence[int]


class DataDesc(_NamedShape):
    """An input's (name, shape), which also has a `dtype` and a `layout`."""

    dtype: DTypeLike
    layout: str

    def __new__(
        cls, name: str, shape: Sequence[int], dtype: DTypeLike = np.float32, layout: str = "NCHW"
    ) -> Self:
        description = super().__new__(cls, name, shape)
        description.dtype, description.layout = dtype, layout
        return description

    def __repr__(self) -> str:
        return f"DataDesc[{self.name},{self.shape},{self.dtype},{self.layout}]"

    @staticmethod
    def get_batch_axis(layout: str | None) -> int:
        """Return the place of "N" in a layout: 0 for no layout, and -1 if it has no "N"."""
        return 0 if layout is None else layout.find("N")

    @staticmethod
    def get_list(
        shapes: Iterable[tuple[str, Any]], types: Iterable[tuple[str, Any]] | None
    ) -> list["DataDesc"]:
        """Join (name, shape) pairs and (name, dtype) pairs into descriptions."""
        dtypes = dict(types or ())
        return [
            DataDesc(name, shape, np.float32 if types is None else dtypes[name])
            for name, shape, *_ in shapes
        ]


class DataBatch:
    """Lists of data and label arrays. Their last `pad` examples only fill the batch."""

    def __init__(
        self,
        data: Sequence[Any] | None,
        label: Sequence[Any] | None = None,
        pad: int | None = None,
        index: ArrayLike | None = None,
        bucket_key: Hashable = None,
        provide_data: Any = None,
        provide_label: Any = None,
    ) -> None:
        for name, arrays in (("data", data), ("label", label)):
            if not isinstance(arrays, list | tuple | None):
                raise AssertionError(
                    f"expected a list of arrays for {name}, got {type(arrays).__name__}"
                )
        self.data: Any = data
        self.label: Any = label
        self.pad, self.index, self.bucket_key = pad, index, bucket_key
        self.provide_data, self.provide_label = provide_data, provide_label

    def __str__(self) -> str:
        data, labels = (
            [array.shape for array in arrays] if arrays else None
            for arrays in (self.data, self.label)
        )
        return f"{type(self).__name__}: data shapes: {data} label shapes: {labels}"


class DataIter:
    """The base of iterators. Override `next`, or else `iter_next` and the `get...` methods."""

    provide_data: Any  # A subclass gives the `DataDesc`s of its batches.
    provide_label: Any

    def __init__(self, batch_size: int = 0) -> None:
        self.batch_size = batch_size

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> DataBatch:
        return self.next()

    def next(self) -> DataBatch:
        """Return the next batch, or raise StopIteration."""
        if not self.iter_next():
            raise StopIteration
        return DataBatch(self.getdata(), self.getlabel(), self.getpad(), self.getindex())

    def reset(self) -> None:
        """Start the next epoch."""

    def iter_next(self) -> Any:
        """Move to the next batch, and say whether there is one."""

    def getdata(self) -> Any:
        """Return the current batch's data."""

    def getlabel(self) -> Any:
        """Return the current batch's labels."""

    def getindex(self) -> Any:
        """Return the ids of the current batch's examples, if they have any."""

    def getpad(self) -> Any:
        """Return how many examples only fill the current batch."""


class BatchHolder(DataIter):
    """An iterator that makes whole batches in `_fetch`, and answers `get...` from the latest."""

    current_batch: Any = None

    def _fetch(self) -> DataBatch | None:
        raise NotImplementedError

    def iter_next(self) -> bool:
        batch = self._fetch()
        if batch is not None:
            self.current_batch = batch
        return batch is not None

    def next(self) -> Any:
        if not self.iter_next():
            raise StopIteration
        return self.current_batch

    def getdata(self) -> Any:
        return self.current_batch.data

    def getlabel(self) -> Any:
        return self.current_batch.label

    def getindex(self) -> Any:
        return self.current_batch.index

    def getpad(self) -> Any:
        return self.current_batch.pad


def check_batching(batch_size: int, last_batch_handle: str) -> None:
    """Refuse a batch size or a treatment of the last batch that makes no sense."""
    if batch_size < 1:
        raise ValueError(f"expected a batch_size of at least 1, got {batch_size}")
    if last_batch_handle not in ("pad", "discard", "roll_over"):
        raise ValueError(
            "expected 'pad', 'discard' or 'roll_over' for last_batch_handle, "
            f"got {last_batch_handle!r}"
        )
