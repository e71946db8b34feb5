"""Batches of pictures that pass through a list of augmenters."""

import os
import random
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from mxfront import recordio
from mxfront._core.errors import MXNetError
from mxfront._formats.files import FilePath, local
from mxfront.image._augmenters import CreateAugmenter
from mxfront.image._geometry import imdecode
from mxfront.io._lists import ListError, check_ids, read_list
from mxfront.io._protocol import DataBatch, DataIter, check_batching
from mxfront.ndarray._array import NDArray, from_values
from mxfront.ndarray.ndarray import array

Example = tuple[NDArray, Any]  # A picture, channels first, and its label.


class _Records(recordio.MXRecordIO):
    _in_order = False  # Every epoch goes back to the start.


class ImageIter(DataIter):
    """Batches of (3, height, width) pictures, from a RecordIO file or a list of files.

    The list is the file `path_imglist`, or `imglist` with entries `[label, path]`; its paths start
    from `path_root`. Shuffling or splitting a RecordIO file needs its index, `path_imgidx`.
    Without `aug_list`, further arguments go to `CreateAugmenter`. `last_batch_handle` is as for
    `NDArrayIter`.
    """

    def __init__(
        self,
        batch_size: int,
        data_shape: Sequence[int],
        label_width: int = 1,
        path_imgrec: FilePath | None = None,
        path_imglist: Any = None,
        path_root: FilePath | None = None,
        path_imgidx: FilePath | None = None,
        shuffle: bool = False,
        part_index: int = 0,
        num_parts: int = 1,
        aug_list: list[Any] | None = None,
        imglist: list[Any] | None = None,
        data_name: str = "data",
        label_name: str = "softmax_label",
        dtype: str = "float32",
        last_batch_handle: str = "pad",
        **kwargs: Any,
    ) -> None:
        super().__init__(batch_size)
        check_batching(batch_size, last_batch_handle)
        self.check_data_shape(data_shape)
        if not (path_imgrec or path_imglist or isinstance(imglist, list)):
            raise AssertionError("expected path_imgrec, path_imglist or imglist")
        if dtype not in ("int32", "int64", "float32", "float64"):
            raise AssertionError(f"expected int32, int64, float32 or float64 labels, got {dtype}")
        self.data_shape, self.label_width = tuple(data_shape), label_width
        self.path_root, self.shuffle, self.last_batch_handle = path_root, shuffle, last_batch_handle
        self.provide_data = [(data_name, (batch_size, *data_shape))]
        labels = (batch_size, label_width) if label_width > 1 else (batch_size,)
        self.provide_label: Any = [(label_name, labels)]
        self.auglist: list[Any] = (
            CreateAugmenter(data_shape, **kwargs) if aug_list is None else aug_list
        )

        entries: list[Any] = []
        if path_imglist:
            entries = read_list(path_imglist, label_width if path_imgrec else 0)
        elif imglist is not None:
            numbered = enumerate(imglist, 1)
            entries = [(str(number), np.ravel(row), path) for number, (*row, path) in numbered]
            if not entries:
                raise ListError("expected entries of [label, path] in imglist, got none")
        if not path_imgrec:
            entries = _with_own_keys(entries)
        elif path_imgidx:
            check_ids(entries, path_imglist)
        self.imglist = {
            key: (array(label, dtype=dtype), path) for key, label, path in entries
        } or None
        self.imgrec: Any = None
        self.imgidx = None
        self.seq: Any = [key for key, _, _ in entries]  # None: the records, as they are stored.
        if path_imgrec and path_imgidx:
            self.imgrec = recordio.MXIndexedRecordIO(path_imgidx, path_imgrec, "r")
            self.seq = self.imgidx = list(self.imgrec.keys)
            if self.imglist and (unlisted := set(self.seq) - set(self.imglist)):
                raise ListError(f"{path_imglist or 'imglist'} has no label for {min(unlisted)}")
        elif path_imgrec and (shuffle or num_parts > 1):
            raise AssertionError("expected path_imgidx, to shuffle or split a RecordIO file")
        elif path_imgrec:
            self.imgrec, self.seq = _Records(path_imgrec, "r"), None
        if not 0 <= part_index < num_parts:
            raise AssertionError(f"expected a part_index under {num_parts}, got {part_index}")
        if num_parts > 1:
            share = len(self.seq) // num_parts
            self.seq = self.seq[part_index * share :][:share]
        self.num_image = None if self.seq is None else len(self.seq)
        self._origin = "a picture"  # Where the latest sample came from.
        self._left_over: list[Example] = []
        self.reset()

    def reset(self) -> None:
        if self.shuffle:
            random.shuffle(self.seq)
        self._rewind()
        self._ended = False

    def hard_reset(self) -> None:
        """Start the next epoch, without any examples that were to roll over."""
        self._left_over = []
        self.reset()

    def _rewind(self) -> None:
        self.cur = 0
        if self.imgrec is not None and self.seq is None:
            self.imgrec.reset()

    def next_sample(self) -> tuple[Any, bytes]:
        """Return the next label and undecoded picture, or raise StopIteration."""
        if self.seq is None:
            position, key = self.imgrec._position, None
            if (record := self.imgrec.read()) is None:
                raise StopIteration
        else:
            if self.cur >= len(self.seq):
                raise StopIteration
            key = self.seq[self.cur]
            self.cur += 1
            if self.imgrec is None:
                assert self.imglist is not None
                label, self._origin = self.imglist[key]
                return label, self.read_image(self._origin)
            position, record = self.imgrec.idx[key], self.imgrec.read_idx(key)
        self._origin = self.imgrec._reader.describe(position)
        try:
            header, content = recordio.unpack(record)
        except ValueError as error:
            raise MXNetError(f"{self._origin}: {error}") from None
        label = self.imglist[key][0] if self.imglist and key is not None else header.label
        return label, content

    def _samples(self) -> Iterator[tuple[Any, bytes]]:
        return iter(self.next_sample, None)

    def _example(self, picture: NDArray, label: Any) -> Example:
        return self.postprocess_data(self.augmentation_transform(picture)), label

    def _examples(self, count: int) -> list[Example]:
        """Return the next `count` examples, or as many as the epoch has left."""
        examples = []
        for label, content in islice(self._samples(), count):
            picture = self.imdecode(content)
            self.check_valid_image(picture)
            picture, label = self._example(picture, label)
            labels = self.provide_label[0][1][1:]
            if picture.shape != self.data_shape or np.size(label) != np.prod(labels):
                raise MXNetError(
                    f"{self._origin}: expected a picture of {self.data_shape} and a label of "
                    f"{labels or (1,)}, got {picture.shape} and {np.shape(label)}"
                )
            examples.append((picture, label))
        return examples

    def next(self) -> DataBatch:
        if self._ended:
            raise StopIteration
        examples, self._left_over = self._left_over, []
        pad = self.batch_size - len(examples) if examples else 0
        examples += self._examples(self.batch_size - len(examples))
        if len(examples) < self.batch_size:
            self._ended, pad = True, self.batch_size - len(examples)
            if self.last_batch_handle == "roll_over":
                self._left_over = examples
            if not examples or self.last_batch_handle != "pad":
                raise StopIteration
            self._rewind()
            examples += self._examples(pad)
        data = np.empty(self.provide_data[0][1], np.float32)
        labels = np.empty(self.provide_label[0][1], np.float32)
        for place in range(self.batch_size):
            picture, label = examples[place % len(examples)]
            data[place], labels[place : place + 1] = picture, label
        return DataBatch([from_values(data, None)], [from_values(labels, None)], pad)

    def check_data_shape(self, data_shape: Sequence[int]) -> None:
        """Refuse any shape but (3, height, width)."""
        if len(data_shape) != 3 or data_shape[0] != 3:
            raise ValueError(f"expected (3, height, width) for data_shape, got {data_shape}")

    def check_valid_image(self, data: NDArray) -> None:
        """Refuse a decoded picture that has no pixels."""
        if not data[0].shape:
            raise RuntimeError(f"{self._origin}: the picture has no pixels")

    def imdecode(self, s: bytes) -> NDArray:
        """Decode the latest sample's picture, as RGB."""
        try:
            return imdecode(s)
        except MXNetError as error:
            raise MXNetError(f"{self._origin}: {error}") from None

    def read_image(self, fname: str) -> bytes:
        """Return the content of a file under `path_root`."""
        with open(os.path.join(local(self.path_root or ""), local(fname)), "rb") as file:
            return file.read()

    def augmentation_transform(self, data: NDArray) -> NDArray:
        """Pass a picture through the augmenters."""
        for augmenter in self.auglist:
            data = augmenter(data)
        return data

    def postprocess_data(self, datum: NDArray) -> NDArray:
        """Put an augmented picture's channels first."""
        return datum.transpose((2, 0, 1))


def _with_own_keys(entries: list[Any]) -> list[Any]:
    """Tell apart lines with one id, as lists that were joined have, so that none hides another."""
    first: dict[Any, int] = {}
    return [
        (key if first.setdefault(key, place) == place else (key, place), *rest)
        for place, (key, *rest) in enumerate(entries)
    ]
