"""What calibration keeps of the values that it sees. None of it grows with their number."""

import math
from collections.abc import Container, Hashable
from typing import Any

import numpy as np

from mxfront._ops.nn.channels import channel_size, channel_sums
from mxfront._ops.registry import Array
from mxfront._ops.roles import Layer
from mxfront._passes.quantization.rounding import Range

_BINS = 4096  # On each side of 0.
_LEVELS = 256
_SHARES = np.geomspace(1, 1 / 16, 49)  # Of the whole range: the candidates.
_LEEWAY = 1.1  # How far the squared error of a candidate may be above the least.


class MinMaxCollector:
    """Finds the range of each output that is named in `include_layer`: `calib_mode="naive"`."""

    def __init__(self, include_layer: Container[Any]) -> None:
        self.include_layer = include_layer
        self.min_max_dict: dict[Any, Range] = {}

    def collect(self, name: Hashable, arr: Any) -> None:
        """Take note of one batch of an output. This is the callback for a monitor."""
        if name in self.include_layer:
            self.note(name, np.asarray(arr))

    def note(self, name: Hashable, values: Array) -> None:
        """Like `collect`, for any output."""
        if not values.size:
            return
        found = float(values.min()), float(values.max())
        if not np.isfinite(found).all():
            raise ValueError(f"expected finite values to calibrate with, got {found} in {name}")
        low, high = self.min_max_dict.get(name, found)
        self.min_max_dict[name] = min(low, found[0]), max(high, found[1])

    def ranges(self) -> dict[Any, Range]:
        """Return the range that each output's bytes should cover."""
        return self.min_max_dict


class HistogramCollector(MinMaxCollector):
    """Also counts the values, so that rare large ones can be cut off: `calib_mode="entropy"`."""

    def __init__(self, include_layer: Container[Any]) -> None:
        super().__init__(include_layer)
        self._histograms: dict[Any, tuple[Array, int]] = {}  # They span -2**n to 2**n.

    def note(self, name: Hashable, values: Array) -> None:
        super().note(name, values)
        if not values.size:
            return
        power = int(np.frexp(max(*map(abs, self.min_max_dict[name]), 2.0**-100))[1])
        counts, earlier = self._histograms.get(name, (np.zeros(2 * _BINS), power))
        if power > earlier:
            merged = (np.arange(-_BINS, _BINS) >> min(power - earlier, 31)) + _BINS
            counts = np.bincount(merged, counts, 2 * _BINS)
        bins = np.floor(values * np.float32(_BINS / 2.0**power)).astype(np.intp).ravel() + _BINS
        counts = counts + np.bincount(bins, minlength=2 * _BINS)
        counts[_BINS] -= np.count_nonzero(values == 0)  # Any scale has an exact 0.
        self._histograms[name] = counts, power

    def ranges(self) -> dict[Any, Range]:
        return {
            name: _narrowed(self.min_max_dict[name], counts, 2.0**power / _BINS)
            for name, (counts, power) in self._histograms.items()
        }


class ChannelMeans:
    """Finds the mean of each channel that a layer reads."""

    def __init__(self, layer: Layer) -> None:
        self._layer, self._count = layer, 0
        self._sums = np.zeros(1)

    def note(self, data: Array) -> None:
        """Take note of one batch."""
        if self._layer.flattens:
            data = data.reshape(len(data), math.prod(data.shape[1:]))
        self._sums = self._sums + channel_sums(data, self._layer.axis % data.ndim)
        self._count += channel_size(data, self._layer.axis % data.ndim)

    def means(self) -> Array:
        """Return those of all batches."""
        return self._sums / max(self._count, 1)


def _narrowed(whole: Range, counts: Array, width: float) -> Range:
    """Return the range whose levels lose least information, among those with little error.

    The divergence alone ignores how far a value that is cut off has moved. So it cuts deep
    wherever the histogram has spikes, as the background of a picture makes.
    """
    (filled,) = np.nonzero(counts)
    values, shares = (filled - _BINS + 0.5) * width, counts[filled] / (counts.sum() or 1)
    peak = max(map(abs, whole))
    candidates = [(max(min(whole[0], 0), -x), min(max(whole[1], 0), x)) for x in peak * _SHARES]
    if not filled.size:
        return whole
    errors, divergences = np.transpose([_losses(values, shares, *each) for each in candidates])
    return candidates[np.where(errors <= errors.min() * _LEEWAY, divergences, np.inf).argmin()]


def _losses(values: Array, shares: Array, low: float, high: float) -> tuple[float, float]:
    """Return the squared error and the Kullback-Leibler divergence of rounding to a range."""
    step = (high - low) / (_LEVELS - 1)
    clipped = values.clip(low, high)
    error = shares @ (values - clipped) ** 2 + step**2 / 12
    levels = np.rint((clipped - low) / step).astype(np.intp)
    spread = np.bincount(levels, shares)[levels] / np.bincount(levels)[levels]
    return error, shares @ np.log(shares / spread)
