"""Object detection: augmenters that move the boxes with the picture, and an iterator.

A label has a row for each object: its class, then left, top, right and bottom as shares of the
picture, then anything else.
"""

import logging
import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from mxfront._formats.files import FilePath
from mxfront._ops.image.opencv import _opencv
from mxfront._ops.registry import Array
from mxfront.image import _augmenters
from mxfront.image._augmenters import Augmenter, ForceResizeAug, ResizeAug, Statistic
from mxfront.image._geometry import Size, Span, copyMakeBorder, fixed_crop
from mxfront.image._iterator import Example, ImageIter
from mxfront.ndarray import op
from mxfront.ndarray._array import NDArray

__all__ = [
    "CreateDetAugmenter",
    "CreateMultiRandCropAugmenter",
    "DetAugmenter",
    "DetBorrowAug",
    "DetHorizontalFlipAug",
    "DetRandomCropAug",
    "DetRandomPadAug",
    "DetRandomSelectAug",
    "ImageDetIter",
]

Labelled = tuple[NDArray, Array]
_LOG = logging.getLogger(__name__)
_CORNERS = np.s_[:, 1:5]


class DetAugmenter(_augmenters._Configured):
    """The base of augmenters that are called with a picture and its label, and return both."""

    def __call__(self, src: NDArray, label: Array) -> Labelled:
        raise NotImplementedError(f"{type(self).__name__} must define __call__")


class DetBorrowAug(DetAugmenter):
    """Applies a plain augmenter, one that moves no box."""

    def __init__(self, augmenter: Augmenter) -> None:
        if not isinstance(augmenter, Augmenter):
            raise TypeError(f"expected an Augmenter, got {type(augmenter).__name__}")
        super().__init__(augmenter=augmenter.dumps())
        self.augmenter = augmenter

    def dumps(self) -> Any:
        return [type(self).__name__.lower(), self.augmenter.dumps()]

    def __call__(self, src: NDArray, label: Array) -> Labelled:
        return self.augmenter(src), label


class DetRandomSelectAug(DetAugmenter):
    """Applies one of some augmenters or, with probability `skip_prob`, none."""

    def __init__(self, aug_list: DetAugmenter | list[DetAugmenter], skip_prob: float = 0) -> None:
        self.aug_list = aug_list if isinstance(aug_list, list | tuple) else [aug_list]
        if not all(isinstance(choice, DetAugmenter) for choice in self.aug_list):
            raise ValueError("expected only DetAugmenters to select from")
        self.skip_prob = skip_prob if self.aug_list else 1
        super().__init__(skip_prob=self.skip_prob)

    def dumps(self) -> Any:
        return [type(self).__name__.lower(), [choice.dumps() for choice in self.aug_list]]

    def __call__(self, src: NDArray, label: Array) -> Labelled:
        if random.random() < self.skip_prob:
            return src, label
        return random.choice(self.aug_list)(src, label)


class DetHorizontalFlipAug(DetAugmenter):
    """Mirrors the picture with probability `p`. It changes the label in place."""

    def __init__(self, p: float) -> None:
        super().__init__(p=p)
        self.p = p

    def __call__(self, src: NDArray, label: Array) -> Labelled:
        if random.random() >= self.p:
            return src, label
        label[:, [1, 3]] = 1 - label[:, [3, 1]]
        return op.flip(src, axis=1), label


def _span(limits: Span) -> Any:
    return limits if isinstance(limits, list | tuple) else (limits, limits)


def _areas(label: Array) -> Any:
    return np.maximum(label[:, 3:5] - label[:, 1:3], 0).prod(axis=1)


def _seen_from(
    label: Array, picture: NDArray, left: int, top: int, width: int, height: int
) -> Array:
    """Return the label as shares of another frame, whose place is given in a picture's pixels."""
    moved = label.copy()
    pixels = label[_CORNERS] * np.tile(picture.shape[1::-1], 2)
    moved[_CORNERS] = (pixels - (left, top, left, top)) / (width, height, width, height)
    return moved


class _Reframing(DetAugmenter):
    """Tries frames of random proportions and area, the latter as a multiple of the picture's."""

    aspect_ratio_range: Any  # A subclass is a dataclass, with these among its fields.
    area_range: Any
    max_attempts: int
    _area_to_exceed = 0

    def __post_init__(self) -> None:
        self.aspect_ratio_range = thinnest, widest = _span(self.aspect_ratio_range)
        self.area_range = least, most = _span(self.area_range)
        self.enabled = 0 < thinnest <= widest and least <= most and most > self._area_to_exceed
        super().__init__(**{field.name: getattr(self, field.name) for field in fields(self)})  # type: ignore[arg-type]

    def _frames(self, picture: NDArray, inside: bool) -> Iterator[tuple[int, int]]:
        """Yield sizes that fit inside the picture, or else round it."""
        height, width = picture.shape[:2]
        for _ in range(self.max_attempts if self.enabled else 0):
            ratio = random.uniform(*self.aspect_ratio_range)
            least, most = (
                math.sqrt(max(area, 0) * width * height / ratio) for area in self.area_range
            )
            if inside:
                least, most = max(least, 1, 1 / ratio), min(most, height, width / ratio)
            else:
                least = max(least, height, width / ratio)
            if math.ceil(least) <= most:
                rows = random.randint(math.ceil(least), math.floor(most))
                yield round(rows * ratio), rows


@dataclass(eq=False, repr=False)
class DetRandomCropAug(_Reframing):
    """Crops so that more than `min_object_covered` of each object that shows at all remains.

    Objects of which no more than `min_eject_coverage` remains leave the label. If `max_attempts`
    crops all fail, the picture stays whole.
    """

    min_object_covered: float = 0.1
    aspect_ratio_range: Span = (0.75, 1.33)
    area_range: Span = (0.05, 1.0)
    min_eject_coverage: float = 0.3
    max_attempts: int = 50

    def __call__(self, src: NDArray, label: Array) -> Labelled:
        for width, height in self._frames(src, inside=True):
            left = random.randint(0, src.shape[1] - width)
            top = random.randint(0, src.shape[0] - height)
            moved = _seen_from(label, src, left, top, width, height)
            whole = _areas(moved)
            moved[_CORNERS] = moved[_CORNERS].clip(0, 1)
            shares = _areas(moved) / np.where(whole > 0, whole, 1)
            kept = shares > max(self.min_eject_coverage, 0)
            if kept.any() and shares[shares > 0].min() > self.min_object_covered:
                return fixed_crop(src, left, top, width, height), moved[kept]
        return src, label


@dataclass(eq=False, repr=False)
class DetRandomPadAug(_Reframing):
    """Puts the picture anywhere on a larger canvas of the colour `pad_val`."""

    aspect_ratio_range: Span = (0.75, 1.33)
    area_range: Span = (1.0, 3.0)
    max_attempts: int = 50
    pad_val: Span = (128, 128, 128)
    _area_to_exceed = 1

    def __call__(self, src: NDArray, label: Array) -> Labelled:
        for width, height in self._frames(src, inside=False):
            across, down = width - src.shape[1], height - src.shape[0]
            left, top = random.randint(0, across), random.randint(0, down)
            colour = np.resize(self.pad_val, 4).tolist()
            padded = copyMakeBorder(src, top, down - top, left, across - left, values=colour)
            return padded, _seen_from(label, src, -left, -top, width, height)
        return src, label


def CreateMultiRandCropAugmenter(
    min_object_covered: Any = 0.1,
    aspect_ratio_range: Any = (0.75, 1.33),
    area_range: Any = (0.05, 1.0),
    min_eject_coverage: Any = 0.3,
    max_attempts: Any = 50,
    skip_prob: float = 0,
) -> DetRandomSelectAug:
    """Return a choice among crops. An argument that is a list has a value for each crop."""
    given = (min_object_covered, aspect_ratio_range, area_range, min_eject_coverage, max_attempts)
    columns = [value if isinstance(value, list) else [value] for value in given]
    count = max(map(len, columns))
    if any(len(column) not in (1, count) for column in columns):
        raise AssertionError(f"expected lists of 1 or {count} values")
    rows = zip(*(column * (count // len(column)) for column in columns), strict=True)
    return DetRandomSelectAug([DetRandomCropAug(*row) for row in rows], skip_prob)


def CreateDetAugmenter(
    data_shape: Size,
    resize: int = 0,
    rand_crop: float = 0,
    rand_pad: float = 0,
    rand_gray: float = 0,
    rand_mirror: bool = False,
    mean: Any = None,
    std: Any = None,
    brightness: float = 0,
    contrast: float = 0,
    saturation: float = 0,
    pca_noise: float = 0,
    hue: float = 0,
    inter_method: int = 2,
    min_object_covered: Any = 0.1,
    aspect_ratio_range: Any = (0.75, 1.33),
    area_range: Any = (0.05, 3.0),
    min_eject_coverage: Any = 0.3,
    max_attempts: Any = 50,
    pad_val: Sequence[float] = (127, 127, 127),
) -> list[DetAugmenter]:
    """Return the usual steps for detection. `rand_crop` and `rand_pad` are probabilities."""
    steps: list[Any] = [ResizeAug(resize, inter_method)] if resize > 0 else []
    if rand_crop > 0:
        limits = (min_object_covered, aspect_ratio_range, area_range, min_eject_coverage)
        steps.append(CreateMultiRandCropAugmenter(*limits, max_attempts, 1 - rand_crop))
    if rand_mirror:
        steps.append(DetHorizontalFlipAug(0.5))
    if rand_pad > 0:
        padding = DetRandomPadAug(aspect_ratio_range, (1.0, area_range[1]), max_attempts, pad_val)
        steps.append(DetRandomSelectAug(padding, 1 - rand_pad))
    steps.append(ForceResizeAug((data_shape[2], data_shape[1]), inter_method))
    jitter = brightness, contrast, saturation
    steps += _augmenters._colour_steps(jitter, hue, pca_noise, rand_gray, mean, std)
    return [DetBorrowAug(step) if isinstance(step, Augmenter) else step for step in steps]


class ImageDetIter(ImageIter):
    """An `ImageIter` whose labels are (objects, width) tables, filled up with -1.

    A stored label is flat: the length of its header, the width of an object, the rest of the
    header, and the objects. Further arguments go to `CreateDetAugmenter`.
    """

    def __init__(
        self,
        batch_size: int,
        data_shape: Sequence[int],
        path_imgrec: FilePath | None = None,
        path_imglist: Any = None,
        path_root: FilePath | None = None,
        path_imgidx: FilePath | None = None,
        shuffle: bool = False,
        part_index: int = 0,
        num_parts: int = 1,
        aug_list: list[DetAugmenter] | None = None,
        imglist: list[Any] | None = None,
        data_name: str = "data",
        label_name: str = "label",
        last_batch_handle: str = "pad",
        **kwargs: Any,
    ) -> None:
        super().__init__(
            batch_size,
            data_shape,
            path_imgrec=path_imgrec,
            path_imglist=path_imglist,
            path_root=path_root,
            path_imgidx=path_imgidx,
            shuffle=shuffle,
            part_index=part_index,
            num_parts=num_parts,
            aug_list=CreateDetAugmenter(data_shape, **kwargs) if aug_list is None else aug_list,
            imglist=imglist,
            data_name=data_name,
            last_batch_handle=last_batch_handle,
        )
        shapes = {self._parse_label(label).shape for label, _ in self._samples()}
        if len(widths := sorted({width for _, width in shapes})) != 1:
            raise RuntimeError(f"expected objects of one width, got widths {widths}")
        self.label_shape: tuple[int, ...] = max(shapes)
        self.provide_label = [(label_name, (batch_size, *self.label_shape))]
        self.reset()

    def _parse_label(self, label: Any) -> Array:
        """Return the objects of a stored label, without those whose box is empty."""
        values = np.array(label).ravel()
        header, width = map(int, values[:2]) if len(values) >= 2 else (0, 0)
        if header < 2 or width < 5 or len(values[header:]) % width:
            raise RuntimeError(
                f"{self._origin}: expected a label of a header and objects of 5 or more numbers, "
                f"got {len(values)} numbers that start with {values[:2].tolist()}"
            )
        objects = values[header:].reshape(-1, width)
        real: Array = objects[(objects[:, 3:5] > objects[:, 1:3]).all(axis=1)]
        if not len(real):
            raise RuntimeError(f"{self._origin}: expected an object whose box is not empty")
        return real

    def _example(self, picture: NDArray, label: Any) -> Example:
        picture, objects = self.augmentation_transform(picture, self._parse_label(label))
        table = np.full(self.label_shape, -1, np.float32)
        table[: len(objects)] = objects
        return self.postprocess_data(picture), table

    def augmentation_transform(self, data: NDArray, label: Array) -> Labelled:  # type: ignore[override]
        """Pass a picture and its objects through the augmenters."""
        for augmenter in self.auglist:
            data, label = augmenter(data, label)
        return data, label

    def check_label_shape(self, label_shape: Sequence[int]) -> None:
        """Refuse a shape that would not hold every label."""
        count, width = self.label_shape
        if len(label_shape) != 2 or label_shape[0] < count or label_shape[1] != width:
            raise ValueError(f"expected ({count} or more, {width}) for a label, got {label_shape}")

    def reshape(
        self, data_shape: Sequence[int] | None = None, label_shape: Sequence[int] | None = None
    ) -> None:
        """Change the shape of a picture or a label. The augmenters must give that picture."""
        if data_shape is not None:
            self.check_data_shape(data_shape)
            self.data_shape = tuple(data_shape)
            self.provide_data = [(self.provide_data[0][0], (self.batch_size, *data_shape))]
        if label_shape is not None:
            self.check_label_shape(label_shape)
            self.label_shape = tuple(label_shape)
            self.provide_label = [(self.provide_label[0][0], (self.batch_size, *label_shape))]

    def sync_label_shape(self, it: "ImageDetIter", verbose: bool = False) -> "ImageDetIter":
        """Give this iterator and another the larger of their label shapes, and return the other."""
        if not isinstance(it, ImageDetIter) or it.label_shape[1] != self.label_shape[1]:
            raise AssertionError("expected an ImageDetIter whose objects have the same width")
        shape = max(self.label_shape, it.label_shape)
        for iterator in (self, it):
            iterator.reshape(label_shape=shape)
        if verbose:
            _LOG.info("Both iterators now have labels of shape %s", shape)
        return it

    def draw_next(
        self,
        color: Sequence[float] | None = None,
        thickness: int = 2,
        mean: Statistic | None = None,
        std: Statistic | None = None,
        clip: bool = True,
        waitKey: int | None = None,
        window_name: str = "draw_next",
        id2labels: dict[int, str] | None = None,
    ) -> Iterator[Array]:
        """Yield each further picture of the epoch, augmented, as BGR with its boxes drawn in.

        `mean` and `std` undo a normalisation. With `waitKey`, a window shows each for that many ms.
        """
        for label, content in self._samples():
            picture, objects = self.augmentation_transform(
                self.imdecode(content), self._parse_label(label)
            )
            values = picture.asnumpy()
            if std is not None:
                values = values * np.asarray(_augmenters._statistic("std", std))
            if mean is not None:
                values = values + np.asarray(_augmenters._statistic("mean", mean))
            values = values.clip(0, 255) if clip else values
            canvas = np.ascontiguousarray(values[..., ::-1], np.uint8)
            corners = (objects[:, 1:5] * np.tile(canvas.shape[1::-1], 2)).astype(int).tolist()
            with _opencv() as cv2:
                for kind, (left, top, right, bottom) in zip(objects[:, 0], corners, strict=True):
                    ink = tuple(color or [random.randrange(256) for _ in range(3)])
                    cv2.rectangle(canvas, (left, top), (right, bottom), ink, thickness)
                    if name := (id2labels or {}).get(int(kind)):
                        font = cv2.FONT_HERSHEY_SIMPLEX
                        cv2.putText(canvas, name, (left + 5, top + 15), font, 0.5, ink)
                if waitKey is not None:
                    cv2.imshow(window_name, canvas)
                    cv2.waitKey(waitKey)
            yield canvas
