"""Batches of pictures with their objects' boxes, from a RecordIO file.

A record's label is the length of its header, the length of an object, the rest of the header, and
the objects. An object is a class, then left, top, right and bottom as fractions of the picture.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mxfront._formats import recordio
from mxfront._ops.registry import Array
from mxfront.io._augmenting import Resizing, _pixels
from mxfront.io._epochs import MXDataIter, parse
from mxfront.io._lists import Entry, read_list
from mxfront.io._records import Pictures, RecordOptions

_PerSampler = float | Sequence[float]

_BOX = np.s_[:, 1:5]
_RANGES = ("scales", "aspect_ratios", "overlaps", "sample_coverages", "object_coverages")


@dataclass(kw_only=True)
class _BoxOptions(RecordOptions):
    aug_seq: str = "det_aug_default"
    label_width: int = -1
    label_pad_width: int = 0
    label_pad_value: float = -1

    random_hue_prob: float = 0
    max_random_hue: int = 0
    random_illumination_prob: float = 0
    max_random_illumination: int = 0
    random_saturation_prob: float = 0
    max_random_saturation: int = 0
    random_contrast_prob: float = 0
    max_random_contrast: float = 0
    rand_mirror_prob: float = 0
    rand_pad_prob: float = 0
    max_pad_scale: float = 1
    fill_value: int = 127

    rand_crop_prob: float = 0
    num_crop_sampler: int = 1
    # Each of these has one value for all the samplers, or one for each.
    max_crop_trials: _PerSampler = 25
    min_crop_scales: _PerSampler = 0
    max_crop_scales: _PerSampler = 1
    min_crop_aspect_ratios: _PerSampler = 1
    max_crop_aspect_ratios: _PerSampler = 1
    min_crop_overlaps: _PerSampler = 0
    max_crop_overlaps: _PerSampler = 1
    min_crop_sample_coverages: _PerSampler = 0
    max_crop_sample_coverages: _PerSampler = 1
    min_crop_object_coverages: _PerSampler = 0
    max_crop_object_coverages: _PerSampler = 1
    crop_emit_mode: str = "center"
    emit_overlap_thresh: float = 0.3

    resize_mode: str = "force"

    def by_sampler(self, name: str) -> Array:
        values, count = np.ravel(getattr(self, name)), self.num_crop_sampler
        self.require(name, len(values) in (1, count), f"one value or {count}")
        return np.broadcast_to(values, count)


class _BoxAugmentation(Resizing):
    """Resizes, recolours, mirrors, pads and crops a picture, and moves its objects with it."""

    _options: _BoxOptions

    def __init__(self, options: _BoxOptions, cv2: ModuleType) -> None:
        super().__init__(options, cv2)
        for name, choices in (
            ("crop_emit_mode", ("center", "overlap")),
            ("resize_mode", ("force", "shrink", "fit")),
        ):
            options.require(name, getattr(options, name) in choices, " or ".join(choices))
        self._shifts = [
            (getattr(options, f"random_{name}_prob"), getattr(options, f"max_random_{name}"))
            for name in ("hue", "illumination", "saturation")
        ]
        if any(chance > 0 and limit for chance, limit in self._shifts):
            options.require("data_shape", self._channels == 3, "3 channels, as shifts of hue need,")
        self._samplers: list[tuple[Any, Array]] = []  # The trials, and a row for each range.
        if options.rand_crop_prob > 0:
            ends = [
                [options.by_sampler(f"{end}_crop_{name}") for end in ("min", "max")]
                for name in _RANGES
            ]
            for name, (least, most) in zip(_RANGES, ends, strict=True):
                ordered = bool(np.all((least >= 0) & (least <= most)))
                options.require(f"min_crop_{name}", ordered, f"0 to max_crop_{name}")
            trials = options.by_sampler("max_crop_trials")
            self._samplers = list(zip(trials, np.transpose(ends, (2, 0, 1)), strict=True))

    def __call__(self, picture: Array, objects: Array, random: Random) -> tuple[Array, Array]:
        """Return a picture that fits in `data_shape`, and the objects that it still shows."""
        options = self._options
        picture = self._recoloured(self._with_shorter_side(picture, random), random)
        if random.random() < options.rand_mirror_prob:
            picture, objects[:, [1, 3]] = picture[:, ::-1], 1 - objects[:, [3, 1]]
        if random.random() < options.rand_pad_prob and options.max_pad_scale > 1:
            picture, objects = self._padded(picture, objects, random)
        if random.random() < options.rand_crop_prob:
            picture, objects = self._cropped(picture, objects, random)
        height, width = picture.shape[:2]
        size = self._width, self._height
        if options.resize_mode != "force":
            most = 1 if options.resize_mode == "shrink" else math.inf
            factor = min(self._width / width, self._height / height, most)
            size = max(int(width * factor + 1e-6), 1), max(int(height * factor + 1e-6), 1)
        return np.atleast_3d(self._resized(picture, random, *size)), objects

    def _recoloured(self, picture: Array, random: Random) -> Array:
        shifts = [
            round(random.uniform(-limit, limit)) if random.random() < chance else 0
            for chance, limit in self._shifts
        ]
        if any(shifts):
            picture = self._shifted(picture, shifts)
        if random.random() < self._options.random_contrast_prob:
            factor = 1 + random.uniform(-1, 1) * self._options.max_random_contrast
            picture = _pixels(picture * np.float32(factor))
        return picture

    def _padded(self, picture: Array, objects: Array, random: Random) -> tuple[Array, Array]:
        size = np.array(picture.shape[1::-1])
        spare = (size * random.uniform(0, self._options.max_pad_scale - 1)).astype(int)
        start = np.array([random.randint(0, int(room)) for room in spare])
        (left, top), (right, bottom) = start.tolist(), (spare - start).tolist()
        fill = (self._options.fill_value,) * 4
        padded = self._cv2.copyMakeBorder(picture, top, bottom, left, right, 0, value=fill)
        return padded, _seen_through(objects, -start / size, (size + spare) / size)

    def _cropped(self, picture: Array, objects: Array, random: Random) -> tuple[Array, Array]:
        """Try the samplers in a random order, and keep the whole picture if none finds a crop."""
        size = np.array(picture.shape[1::-1])
        shuffled = random.sample(self._samplers, len(self._samplers))
        for trials, (scales, ratios, *limits) in shuffled:
            for _ in range(trials):
                area = random.uniform(*scales) ** 2 * size.prod()
                ratio = max(random.uniform(*ratios), 1e-6)
                sides = np.sqrt([area * ratio, area / ratio]).astype(int).clip(1, size)
                start = np.array([random.randint(0, int(room)) for room in size - sides])
                kept = self._kept(objects[_BOX], start / size, sides / size, limits)
                if kept.any() or not len(objects):
                    (left, top), (right, bottom) = start, start + sides
                    seen = _seen_through(objects[kept], start / size, sides / size)
                    return picture[top:bottom, left:right], seen
        return picture, objects

    def _kept(self, boxes: Array, start: Array, sides: Array, limits: list[Array]) -> Any:
        """Say which boxes a crop keeps: none, unless it meets some box within the `limits`."""
        first, last, end = boxes[:, :2], boxes[:, 2:], start + sides
        shared = (np.minimum(last, end) - np.maximum(first, start)).clip(0).prod(1)
        areas = (last - first).prod(1).clip(1e-12)
        measures = shared / (areas + sides.prod() - shared), shared / sides.prod(), shared / areas
        meets = [
            (least <= measure) & (measure.clip(max=1) <= most)
            for measure, (least, most) in zip(measures, limits, strict=True)
        ]
        centres = (first + last) / 2
        if self._options.crop_emit_mode == "center":
            shown = ((start <= centres) & (centres < end)).all(1)
        else:
            shown = shared / areas > self._options.emit_overlap_thresh
        return shown & np.all(meets, axis=0).any()


def _seen_through(objects: Array, start: Array, sides: Array) -> Array:
    """Make the boxes fractions of a window, which is given in fractions of the picture."""
    objects[_BOX] = ((objects[_BOX] - np.tile(start, 2)) / np.tile(sides, 2)).clip(0, 1)
    return objects


class _PicturesWithBoxes(Pictures):
    _options: _BoxOptions

    def _listed(self) -> list[Entry]:
        return read_list(self._options.path_imglist)

    def _prepare(self, cv2: ModuleType) -> int:
        options = self._options
        self._augment = _BoxAugmentation(options, cv2)
        stored = (self._reader.record(position)[0] for position in self._reader.positions())
        labels = self._labels.values() or (recordio.unpack(each)[0][1] for each in stored)
        longest, asked = max(map(np.size, labels)), options.label_pad_width
        options.require("label_pad_width", not 0 < asked < longest, f"at least {longest}")
        return 4 + max(asked, longest)

    def _augmented(self, picture: Array, labels: ArrayLike, random: Random) -> tuple[Array, Any]:
        labels = np.array(labels, np.float32, ndmin=1)
        header, width = (int(each) for each in np.nan_to_num([*labels, 0][:2]))
        if not 2 <= header <= len(labels) or width < 5 or (len(labels) - header) % width:
            raise ValueError(
                "expected a label of a header's length, an object's length (5 or more) and whole "
                f"objects, got {len(labels)} numbers that start with {labels[:2].tolist()}"
            )
        picture, objects = self._augment(picture, labels[header:].reshape(-1, width), random)
        rows, columns, channels = picture.shape
        canvas = np.zeros((*self._shape[1:], channels), np.uint8)
        canvas[:rows, :columns] = picture
        found = [channels, rows, columns, header + objects.size, *labels[:header], *objects.flat]
        return canvas, found + [self._options.label_pad_value] * (self._label_width - len(found))


def ImageDetRecordIter(**kwargs: Any) -> MXDataIter:
    """Return batches of the pictures in `path_imgrec`, with their boxes as labels.

    A label is the picture's channels, height and width, the length of what follows, the record's
    label, and padding. docs/iterators.md lists the arguments.
    """
    options = parse(_BoxOptions, "ImageDetRecordIter", kwargs)
    for name in ("std_r", "std_g", "std_b", "std_a"):  # Here 0 stands for no division.
        setattr(options, name, getattr(options, name) or 1)
    return MXDataIter(_PicturesWithBoxes(options), options, options.round_batch)
