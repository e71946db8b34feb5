"""Batches of pictures from a RecordIO file, decoded on threads."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from random import Random
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mxfront._core.errors import MXNetError
from mxfront._formats import recordio
from mxfront._formats.files import local
from mxfront._ops.image.opencv import PNG, _opencv, decoded
from mxfront._ops.registry import Array
from mxfront.io._augmenting import Augmentation, AugmentOptions, ResizeOptions
from mxfront.io._epochs import Examples, MXDataIter, parse
from mxfront.io._lists import Entry, check_ids, read_labels
from mxfront.ndarray import array, load, save


@dataclass(kw_only=True)
class RecordOptions(ResizeOptions):
    """How records are found, ordered and normalised."""

    path_imgrec: str
    path_imgidx: str = ""
    path_imglist: str = ""
    label_width: int = 1
    aug_seq: str = "aug_default"
    preprocess_threads: int = 4
    num_parts: int = 1
    part_index: int = 0
    round_batch: bool = True
    shuffle: bool = False
    seed: int = 0
    shuffle_chunk_seed: int = 0
    seed_aug: int | None = None

    mean_img: str = ""
    mean_r: float = 0
    mean_g: float = 0
    mean_b: float = 0
    mean_a: float = 0
    std_r: float = 1
    std_g: float = 1
    std_b: float = 1
    std_a: float = 1
    scale: float = 1


@dataclass(kw_only=True)
class _ClassifierOptions(RecordOptions, AugmentOptions):
    max_random_contrast: float = 0
    max_random_illumination: float = 0


class Pictures:
    """The records of one part of a file, as a source of examples. A subclass augments them."""

    def __init__(self, options: RecordOptions) -> None:
        self._options, self._shape = options, options.sizes("data_shape")
        self._dtype = options.element("float32", "uint8", "int8")
        pictorial = len(self._shape) == 3 and self._shape[0] in (1, 3, 4)
        options.require("data_shape", pictorial, "(1, 3 or 4 channels, height, width)")
        options.require("aug_seq", options.aug_seq == type(options).aug_seq, "the default")
        options.require(
            "part_index", 0 <= options.part_index < options.num_parts, "under num_parts"
        )
        with _opencv() as cv2:
            self._reader = recordio.Reader(options.path_imgrec)
            self._positions = self._part()
            entries = self._listed() if options.path_imglist else []
            check_ids(entries, options.path_imglist)
            self._labels = {key: labels for key, labels, _ in entries}
            self._label_width = self._prepare(cv2)
        self._shuffler = np.random.default_rng([abs(options.seed), abs(options.shuffle_chunk_seed)])
        self._seeds = Random(options.seed if options.seed_aug is None else options.seed_aug)
        self._mean = self._mean_picture() if options.mean_img else self._by_channel("mean")
        self._gain = options.scale / self._by_channel("std")

    def _prepare(self, cv2: ModuleType) -> int:
        """Make ready to augment, and return the length of an example's label."""
        raise NotImplementedError

    def _augmented(self, picture: Array, labels: ArrayLike, random: Random) -> tuple[Array, Any]:
        """Return the picture as (height, width, channels) of `data_shape`, and its label."""
        raise NotImplementedError

    def _lighting(self, random: Random) -> tuple[float, float]:
        """Draw a factor and an offset for a picture that has lost its mean."""
        return 1, 0

    def _listed(self) -> list[Entry]:
        return read_labels(self._options.path_imglist, self._options.label_width)

    def _part(self) -> Array:
        """Return the positions of this part's records: a share of the index, or of the bytes."""
        options = self._options
        if options.path_imgidx:
            positions = np.sort([place for _, place in self._reader.index(options.path_imgidx)])
            parts = np.arange(len(positions)) // (-(-len(positions) // options.num_parts) or 1)
        else:
            positions = np.fromiter(self._reader.positions(), np.int64)
            parts = positions // (-(-self._reader.size // (4 * options.num_parts)) * 4 or 1)
        chosen: Array = positions[parts == options.part_index]
        if not len(chosen):
            raise MXNetError(f"{self._reader.name} has no records in part {options.part_index}")
        return chosen

    def _by_channel(self, prefix: str) -> Array:
        values = [getattr(self._options, f"{prefix}_{colour}") for colour in "rgba"]
        return np.array(values[: self._shape[0]], np.float32).reshape(-1, 1, 1)

    def _mean_picture(self) -> Any:
        """Read the file `mean_img`, after making it if there is none."""
        path = local(self._options.mean_img)
        if not os.path.exists(path):
            random = Random(self._options.seed)
            total = np.zeros(self._shape)
            for position in self._positions:
                total += self._example(position, random)[0]
            save(path, {"mean_img": array(total / len(self._positions))})
        stored = load(path)
        arrays = list(stored.values() if isinstance(stored, dict) else stored)
        if (shapes := [each.shape for each in arrays]) != [self._shape]:
            raise MXNetError(f"{path}: expected one mean picture of {self._shape}, got {shapes}")
        return arrays[0].asnumpy()

    def order(self) -> Array:
        shuffle = self._options.shuffle
        return self._shuffler.permutation(self._positions) if shuffle else self._positions

    def request(self, rows: Array) -> Callable[[], Examples]:
        data = np.empty((len(rows), *self._shape), self._dtype)
        labels = np.empty((len(rows), self._label_width), np.float32)
        ids = np.empty(len(rows), np.uint64)
        seeds = [self._seeds.getrandbits(64) for _ in rows]  # So that threads change no result.

        def fill(places: range) -> None:
            for place in places:
                random = Random(seeds[place])
                picture, labels[place], ids[place] = self._example(rows[place], random)
                self._normalise(picture, random, data[place])

        # The threads end with their batch, so an idle iterator has none to stop.
        count = max(min(self._options.preprocess_threads, os.cpu_count() or 1, len(rows)), 1)
        threads, process = ThreadPoolExecutor(count, "mxfront-decode"), os.getpid()
        shares = [threads.submit(fill, range(first, len(rows), count)) for first in range(count)]
        threads.shutdown(wait=False)

        def finish() -> Examples:
            if process != os.getpid():
                fill(range(len(rows)))
            else:
                for share in shares:
                    share.result()
            return data, labels, ids

        return finish

    def _example(self, position: int, random: Random) -> tuple[Array, Any, int]:
        """Return a record's picture, augmented and channels first, with its labels and id."""
        record, _ = self._reader.record(int(position))
        try:
            (_, labels, key, _), content = recordio.unpack(record)
            if self._labels and (labels := self._labels.get(key)) is None:
                raise ValueError(f"its id, {key}, is not in {self._options.path_imglist}")
            if self._options.label_width not in (np.size(labels), -1):
                raise ValueError(
                    f"it has {np.size(labels)} labels, and label_width is "
                    f"{self._options.label_width}"
                )
            with _opencv() as cv2:
                picture = _decoded(cv2, content, self._shape[0])
                picture, labels = self._augmented(picture, labels, random)
        except ValueError as error:
            raise MXNetError(f"{self._reader.describe(position)}: {error}") from None
        return picture.transpose(2, 0, 1), labels, key

    def _normalise(self, picture: Array, random: Random, out: Array) -> None:
        if self._dtype == np.uint8:
            out[...] = picture
        elif self._dtype == np.int8:
            out[...] = np.clip(picture - np.floor(self._mean + 0.5), -128, 127)
        else:
            contrast, light = self._lighting(random)
            out[...] = picture
            out -= self._mean
            out *= self._gain * contrast
            if light:
                out += self._gain * light


class _ClassifiedPictures(Pictures):
    _options: _ClassifierOptions

    def _prepare(self, cv2: ModuleType) -> int:
        self._options.require("label_width", self._options.label_width > 0, "at least 1")
        self._augment = Augmentation(self._options, cv2)
        return self._options.label_width

    def _augmented(self, picture: Array, labels: ArrayLike, random: Random) -> tuple[Array, Any]:
        return self._augment(picture, random), labels

    def _lighting(self, random: Random) -> tuple[float, float]:
        contrast = 1 + random.uniform(-1, 1) * self._options.max_random_contrast
        return contrast, random.uniform(-1, 1) * self._options.max_random_illumination


def _decoded(cv2: ModuleType, content: bytes, channels: int) -> Any:
    mode = {1: cv2.IMREAD_GRAYSCALE, 3: cv2.IMREAD_COLOR, 4: cv2.IMREAD_UNCHANGED}[channels]
    if content.startswith(PNG):  # MXNet heeds only a JPEG's Exif tag.
        mode |= cv2.IMREAD_IGNORE_ORIENTATION
    picture = decoded(content, mode)
    if channels == 1:
        return picture
    if picture.shape[2:] != (channels,) or picture.dtype != np.uint8:
        raise ValueError(f"expected {channels} channels of bytes, got shape {picture.shape}")
    return cv2.cvtColor(picture, cv2.COLOR_BGR2RGB if channels == 3 else cv2.COLOR_BGRA2RGBA)


def _reader_of(name: str, dtype: str | None) -> Callable[..., MXDataIter]:
    def read(**kwargs: Any) -> MXDataIter:
        """Return batches of the pictures in `path_imgrec`, as RGB of `data_shape`.

        docs/iterators.md lists the arguments that augment and normalise them.
        """
        options = parse(_ClassifierOptions, name, kwargs)
        options.dtype = dtype or options.dtype
        return MXDataIter(_ClassifiedPictures(options), options, options.round_batch)

    read.__name__ = read.__qualname__ = name
    return read


ImageRecordIter = _reader_of("ImageRecordIter", None)
ImageRecordIter_v1 = _reader_of("ImageRecordIter_v1", None)
ImageRecordInt8Iter = _reader_of("ImageRecordInt8Iter", "int8")
ImageRecordUInt8Iter = _reader_of("ImageRecordUInt8Iter", "uint8")
ImageRecordUInt8Iter_v1 = _reader_of("ImageRecordUInt8Iter_v1", "uint8")
