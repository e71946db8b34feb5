"""The one iterator behind the functions that read files, and how they take their arguments."""

import ast
import dataclasses
import functools
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Protocol, SupportsIndex, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from mxfront._core.errors import MXNetError
from mxfront._ops.registry import Array
from mxfront.io._protocol import BatchHolder, DataBatch, DataDesc
from mxfront.ndarray._array import from_values

Examples = tuple[Array, Array, Array]  # Data, labels and ids, a row each for an example.


@dataclasses.dataclass(kw_only=True)
class Options:
    """The arguments that every reader of files takes."""

    batch_size: int
    data_name: str = "data"
    label_name: str = "softmax_label"
    dtype: DTypeLike | None = None

    def require(self, name: str, valid: bool, expected: str) -> None:
        """Refuse an argument unless it is `valid`."""
        if not valid:
            raise MXNetError(f"expected {expected} for {name}, got {getattr(self, name)!r}")

    def sizes(self, name: str) -> tuple[int, ...]:
        """Return an argument that is a shape."""
        shape = np.atleast_1d(getattr(self, name))
        self.require(name, shape.dtype.kind in "iu" and all(shape > 0), "positive sizes")
        return tuple(shape.tolist())

    def element(self, *allowed: str) -> np.dtype[Any]:
        """Return `dtype`, which is the first of those allowed by default."""
        dtype = np.dtype(self.dtype or allowed[0])
        self.require("dtype", dtype.name in allowed, " or ".join(allowed))
        return dtype


OptionsT = TypeVar("OptionsT", bound=Options)

# These tune MXNet's engine or its log, and change no result.
_TUNING = {"prefetch_buffer", "ctx", "device_id", "verbose", "silent", "shuffle_chunk_size"}


def parse(kind: type[OptionsT], function: str, arguments: dict[str, Any]) -> OptionsT:
    """Return a function's arguments as options. Numbers and shapes may be given as text."""
    fields = {field.name: field for field in dataclasses.fields(kind)}
    if unknown := arguments.keys() - fields.keys() - _TUNING:
        # MXNet passes over them in silence, so working programs have some.
        warnings.warn(f"{function} has no use for {', '.join(sorted(unknown))}", stacklevel=3)
    values = {name: value for name, value in arguments.items() if name in fields}
    for name, field in fields.items():
        if name not in values and field.default is dataclasses.MISSING:
            raise MXNetError(f"{function} needs the argument {name}")
        if isinstance(values.get(name), str) and field.type is not str:
            with suppress(ValueError, SyntaxError):
                values[name] = ast.literal_eval(values[name].capitalize())
    options = kind(**values)
    options.require("batch_size", options.batch_size > 0, "at least 1")
    return options


class Order(Protocol):
    """What stands for each example of an epoch, such as its number. Slices only move forwards."""

    def __getitem__(self, span: slice, /) -> Array: ...


class Source(Protocol):
    """Examples, of which there is at least one."""

    def order(self) -> Order:
        """Return the examples as the next epoch visits them."""

    def request(self, rows: Array) -> Callable[[], Examples]:
        """Start to load some examples, and return a function that waits for them."""


@dataclasses.dataclass
class InMemory:
    """Examples that are read already, in a fixed order."""

    data: Array
    labels: Array
    rows: Array

    def order(self) -> Array:
        return self.rows

    def request(self, rows: Array) -> Callable[[], Examples]:
        return lambda: (self.data[rows], self.labels[rows], rows)


class MXDataIter(BatchHolder):
    """What `CSVIter`, `MNISTIter` and `ImageRecordIter` return. It loads one batch ahead.

    With `round_batch`, a short last batch borrows from the next epoch, which goes on from there.
    Without, it keeps the tail of the batch before.
    """

    _remake: Callable[[], "MXDataIter"] | None = None  # Set where all epochs have one order.

    def __init__(self, source: Source, options: Options, round_batch: bool) -> None:
        super().__init__(options.batch_size)
        self._source, self._round_batch = source, round_batch
        self._next_order, self._borrowed = source.order(), 0
        self.reset()
        assert self._ahead is not None
        first = self.current_batch = self._ahead()
        [data], [label] = first.data, first.label
        self.provide_data = [DataDesc(options.data_name, data.shape, data.dtype)]
        self.provide_label = [DataDesc(options.label_name, label.shape, label.dtype)]

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[Any, ...]:
        """A copy opens the files again, and reads on to the same batch."""
        if self._remake is None:
            return super().__reduce_ex__(protocol)
        return self._remake, (), {"first_row": self._first_row, "batches": self._batches}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if self._remake is None:
            vars(self).update(state)
            return
        self._borrowed = state["first_row"]
        self.reset()
        for _ in range(state["batches"]):
            self.iter_next()

    def reset(self) -> None:
        self._first_row, self._batches = self._borrowed, 0
        self._order, self._next_order = self._next_order, self._source.order()
        self._cursor, self._borrowed = self._borrowed, 0
        self._latest: Array | None = None
        self._ahead = self._request()

    def _request(self) -> Callable[[], DataBatch] | None:
        start, size = self._cursor, self.batch_size
        rows = self._order[start : start + size]
        if not len(rows):
            return None
        self._cursor += size
        pad = size - len(rows)
        if pad:
            if self._round_batch:
                spare, places = self._next_order[0:pad], np.arange(pad)
            else:
                spare, places = rows if self._latest is None else self._latest, np.arange(-pad, 0)
            rows = np.concatenate([rows, spare.take(places, mode="wrap")])
        self._latest, self._count = rows, start + size - pad
        examples = self._source.request(rows)

        @functools.cache
        def batch() -> DataBatch:
            data, labels, ids = examples()
            labels = labels.reshape(size) if labels.shape[1:] == (1,) else labels
            return DataBatch(
                [from_values(data, None)], [from_values(labels, None)], pad, ids.astype(np.uint64)
            )

        return batch

    def _fetch(self) -> DataBatch | None:
        if self._ahead is None:
            return None
        coming, self._ahead = self._ahead, self._request()
        self._batches += 1
        batch = coming()
        self._borrowed = (batch.pad or 0) % self._count if self._round_batch else 0
        return batch

    def getdata(self) -> Any:
        """Return the current batch's one data array, not a list."""
        return self.current_batch.data[0]

    def getlabel(self) -> Any:
        """Return the current batch's one label array, not a list."""
        return self.current_batch.label[0]
