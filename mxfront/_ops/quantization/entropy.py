"""MXNet's search for the threshold at which cutting off a histogram loses least information."""

from typing import Any

import numpy as np

from mxfront._ops.inference import Claims, Shapes, product
from mxfront._ops.registry import Array, op

_MOST_BINS = 1 << 15  # The time goes with their square.
_SMOOTHING = 1e-4  # The count of an empty bin.


def _shapes(inputs: Shapes, outputs: Shapes, *, num_quantized_bins: int) -> Claims:
    bins = None if inputs[0] is None else product(inputs[0])
    if bins is not None and not (bins % 2 and 0 < num_quantized_bins <= bins < _MOST_BINS):
        raise ValueError(
            f"expected an odd number of bins below {_MOST_BINS:,}, and from 1 to as many for "
            f"num_quantized_bins, got {bins} and {num_quantized_bins}"
        )
    return [None, bins and (bins + 1,)], [(1,), (1,)]


@op(infer=_shapes, outputs=("threshold", "divergence"), differentiable=False)
def _contrib_calibrate_entropy(
    hist: Array, hist_edges: Array, *, num_quantized_bins: int = 255
) -> Any:
    """Return the edge at which to cut off a histogram that is centred on 0, and what that loses.

    That is the Kullback-Leibler divergence between the histogram with its tails piled on its ends,
    and the same bins merged into `num_quantized_bins`.
    """
    counts, middle = hist.ravel().astype(np.float64), hist.size // 2
    reaches = range(num_quantized_bins // 2, middle + 1)
    losses = [_loss(counts, middle - n, middle + n + 1, num_quantized_bins) for n in reaches]
    return [hist_edges[middle + reaches[int(np.argmin(losses))] + 1]], [min(losses)]


def _loss(counts: Array, start: int, stop: int, levels: int) -> float:
    inner = counts[start:stop].copy()
    inner[0] = 0  # MXNet counts this bin among the tail.
    piled = inner.copy()
    piled[0] += counts[: start + 1].sum()
    piled[-1] += counts[stop:].sum()
    level = np.minimum(np.arange(len(inner)) // (len(inner) // levels), levels - 1)
    means = np.bincount(level, inner) / np.maximum(np.bincount(level, inner > 0), 1)
    merged = means[level] * (piled > 0)
    if not merged.any():
        return np.inf
    exact, near = _as_shares(piled), _as_shares(merged)
    return float(exact @ np.log(exact / near))


def _as_shares(counts: Array) -> Array:
    """Return a distribution in which every bin has something, at the cost of the filled ones."""
    empty = counts == 0
    smooth = np.where(empty, _SMOOTHING, counts - _SMOOTHING * empty.sum() / (~empty).sum())
    shares: Array = smooth / smooth.sum()
    return shares
