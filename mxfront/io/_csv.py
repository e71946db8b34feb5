"""Batches from files of comma-separated numbers, which need not fit in memory."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NoReturn

import numpy as np

from mxfront._core.errors import MXNetError
from mxfront._formats.csv import Place, Table
from mxfront._formats.files import local
from mxfront._formats.shards import is_pipe
from mxfront._ops.registry import Array
from mxfront.io._epochs import Examples, MXDataIter, Options, parse


@dataclass(kw_only=True)
class _CSVOptions(Options):
    data_csv: str
    data_shape: int | Sequence[int]
    label_csv: str = "NULL"
    label_shape: int | Sequence[int] = (1,)
    round_batch: bool = True


class _Window:
    """The rows of a table that an epoch has read and may still need."""

    def __init__(self, table: Table) -> None:
        self.name, self._table = table.name, table
        self._rows, self._place = table.block(Place())
        self._start = 0

    @property
    def count(self) -> int:
        """How many rows have been read."""
        return self._start + len(self._rows)

    def rows(self, start: int, stop: int) -> Array:
        """Return those of these rows that exist, and let go of earlier ones."""
        blocks, count, place = [self._rows], self.count, self._place
        while count < stop:
            block, place = self._table.block(place)
            if not len(block):
                break
            blocks.append(block)
            count += len(block)
        rows = np.concatenate(blocks) if len(blocks) > 1 else self._rows
        self._rows, self._start, self._place = rows[start - self._start :], min(start, count), place
        return self._rows[: stop - start]

    def total(self) -> int:
        """Return the number of all rows, which takes reading the rest."""
        count, (block, place) = self.count, self._table.block(self._place)
        while len(block):
            count, (block, place) = count + len(block), self._table.block(place)
        return count


class _Epoch:
    """One pass over data and labels. A slice of it holds the examples themselves, as records."""

    def __init__(self, tables: dict[str, Table], record: np.dtype[Any]) -> None:
        self._windows = {field: _Window(table) for field, table in tables.items()}
        self._record = record

    def __getitem__(self, span: slice) -> Array:
        columns = {key: each.rows(span.start, span.stop) for key, each in self._windows.items()}
        count = len(columns["data"])
        if len(columns.get("label", columns["data"])) != count:
            data, labels = self._windows.values()
            raise MXNetError(
                f"{labels.name}: expected {data.total()} rows, as in {data.name}, "
                f"got {labels.total()}"
            )
        examples = np.zeros(count, self._record)
        examples["id"] = np.arange(span.start, span.start + count)
        for field, rows in columns.items():
            examples[field] = rows.reshape(examples[field].shape)
        return examples

    def check_start(self) -> None:
        """Refuse at once an empty table, or a short one with more or fewer rows than the other."""
        for window in self._windows.values():
            if not window.count:
                raise MXNetError(f"{window.name}: expected rows of numbers, got none")
        self[0 : min(window.count for window in self._windows.values()) + 1]


class _Rows:
    """The rows of the files, as a source of examples."""

    def __init__(self, options: _CSVOptions) -> None:
        dtype = options.element("float32", "int32", "int64")
        paths, shapes = {"data": options.data_csv}, {"data": options.sizes("data_shape")}
        if options.label_csv != "NULL":
            paths["label"], shapes["label"] = options.label_csv, options.sizes("label_shape")
        self._tables = {
            key: Table(path, math.prod(shapes[key]), dtype, paired="label" in paths)
            for key, path in paths.items()
        }
        fields = [(key, dtype, shapes.get(key, ())) for key in ("data", "label")]
        self._record = np.dtype([*fields, ("id", np.uint64)])
        self.order().check_start()

    def order(self) -> _Epoch:
        return _Epoch(self._tables, self._record)

    def request(self, rows: Array) -> Callable[[], Examples]:
        return lambda: (rows["data"].copy(), rows["label"].copy(), rows["id"])


def CSVIter(**kwargs: Any) -> MXDataIter:
    """Return batches of `batch_size` rows of `data_csv`, each row shaped as `data_shape`.

    The labels are the rows of `label_csv`, shaped as `label_shape`, or else zeros. `dtype` is
    float32, int32 or int64. See `MXDataIter` for `round_batch`.
    """
    options = parse(_CSVOptions, "CSVIter", kwargs)
    iterator = MXDataIter(_Rows(options), options, options.round_batch)
    if not any(is_pipe(local(path)) for path in (options.data_csv, options.label_csv)):
        iterator._remake = partial(CSVIter, **vars(options))
    return iterator


def LibSVMIter(**kwargs: Any) -> NoReturn:
    """Refuse: its batches would be sparse."""
    raise MXNetError("LibSVMIter gives sparse batches, and sparse storage is not supported")
