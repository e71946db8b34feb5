"""The means and maxima over the bins of regions, and their adjoints."""

import math
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, Literal, TypeAlias

import numpy as np

from mxfront._ops.accumulation import widened
from mxfront._ops.attribute_types import Ints
from mxfront._ops.registry import Array
from mxfront._ops.vision import bins
from mxfront._ops.vision.taps import matrix_of, table_of

Method: TypeAlias = Literal["aligned", "rotated", "sensitive", "deformed"]

_STACKED = 32  # Matrices that the adjoint applies at once, since each product fills a whole table.
_MANY_TAPS = 512  # In a bin. More would lose digits if they were added up in float32.


class Regions:
    """The map from images of the shape `data` to the bins of the shape `result`.

    `method` names a function of `bins`. "snapped" takes maxima, and the others means. Both images
    and bins are worked on as tables, with a column for each channel that a bin reads.
    """

    def __init__(
        self, method: str, data: Ints, result: Ints, *geometry: Array, **attrs: Any
    ) -> None:
        self.data, self.result, self.takes_maxima = data, result, method == "snapped"
        rois, *others = map(widened, geometry)
        layout = getattr(bins, method)(data[2:], result[2:], rois, *others, **attrs)
        self.bins = bins.bins_of(layout, rois[:, 0], data, result[2:], attrs.get("slopes", (0, 0)))
        self.channels = result[1] // layout.classes
        self.groups = math.prod(layout.groups)
        self.planes = data[0] * layout.classes * self.groups
        self._pixels, self._rows = (n * data[2] * data[3] for n in (self.groups, self.planes))

    def apply(self, images: Array) -> Array:
        """Pool some images."""
        return self._untabled(self._pooled(self._image_table(images)), self.result)

    def apply_adjoint(self, pooled: Array, images: Array | None = None) -> Array:
        """Share out the bins' values: by their weights, or to the first maxima of `images`."""
        table = None if images is None else self._image_table(images)
        spread = self._spread(self._table(pooled, math.prod(self.result[2:])), table)
        return self._images(spread)

    def at_maxima(self, data: Array, images: Array) -> Array:
        """Read `data` where `images` has its first maxima."""
        table, result = self._image_table(data), self._zeros(data)
        for chosen, places in self._places(self._image_table(images)):
            result[chosen] = table.take(places)
        return self._untabled(result, self.result)

    _turned: Callable[[Array], Array] = staticmethod(table_of)

    def _table(self, array: Array, places: int) -> Array:
        return self._turned(array.reshape(-1, self.channels, places)).reshape(-1, self.channels)

    def _untabled(self, table: Array, shape: Ints, places: int = 0) -> Array:
        places = places or math.prod(shape[2:])
        return self._turned(table.reshape(-1, places, self.channels)).reshape(shape)

    def _image_table(self, images: Array) -> Array:
        return self._table(images, self._pixels)

    def _images(self, table: Array) -> Array:
        return self._untabled(table, self.data, self._pixels)

    def _zeros(self, like: Array) -> Array:
        return np.zeros((len(self.bins.owners), self.channels), widened(like[:0]).dtype)

    def _matrices(self) -> Iterator[tuple[Array, Any]]:
        return ((chosen, matrix_of(taps, self._rows)) for chosen, taps in self.bins.runs(16))

    def _windows(self, table: Array) -> Iterator[tuple[Array, Array, Array]]:
        """Yield bins, their pixels as (tap, bin), and the values of those."""
        for chosen, taps in self.bins.runs(self.channels + 16):
            pixels = taps.pixels[:, ::4].T  # The samples lie on pixels, so their first taps do all.
            yield chosen, pixels, table.take(pixels, 0)

    def _places(self, table: Array) -> Iterator[tuple[Array, Array]]:
        """Yield bins, and the elements of `table` that are their first maxima."""
        for chosen, pixels, values in self._windows(table):
            # Several times faster than argmax, which would first move the taps to the last axis.
            ranks = np.arange(len(values), 0, -1, dtype=np.min_scalar_type(len(values)))
            best = ((values == values.max(0)).view(np.uint8) * ranks[:, None, None]).max(0).clip(1)
            ends = np.arange(1, len(chosen) + 1)[:, None] * len(values)
            yield chosen, (pixels.T * self.channels).take(ends - best) + np.arange(self.channels)

    def _pooled(self, table: Array) -> Any:
        result = self._zeros(table)
        if self.takes_maxima:
            for chosen, _, values in self._windows(table):
                result[chosen] = values.max(0)
        else:
            for chosen, matrix in self._matrices():
                is_long = matrix.nnz > _MANY_TAPS * len(chosen)
                result[chosen] = (matrix.astype(np.float64) if is_long else matrix) @ table
        return result

    def _spread(self, values: Array, table: Array | None) -> Any:
        from scipy.sparse import vstack

        result = np.zeros((self._rows, self.channels), values.dtype)
        if table is not None:
            for run, places in self._places(table):
                np.add.at(result.reshape(-1), places.ravel(), values[run].ravel())
            return result
        pending = self._matrices()
        while runs := list(islice(pending, _STACKED)):
            chosen, matrices = zip(*runs, strict=True)
            result += vstack(matrices, "csr").T @ values[np.concatenate(chosen)]
        return result
