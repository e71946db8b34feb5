"""Connectionist temporal classification.

A label of L symbols has 2L + 1 states: its symbols, with a blank before, between and after them.
The computation runs on arrays or duals (see `duals`), in logarithms of probabilities.
"""

from collections.abc import Sequence
from functools import reduce
from typing import Any, Literal

import numpy as np

from mxfront._ops.accumulation import widened
from mxfront._ops.attribute_types import Ints
from mxfront._ops.derivative import Gradients, Ops, Value, Values, calling
from mxfront._ops.exporting import ONNX, Model, Tensor
from mxfront._ops.inference import Claims, DTypes, Shapes, same_float
from mxfront._ops.nn.common import checked_range, either, of_rank
from mxfront._ops.nn.duals import concatenate, linear, plain, stack, where
from mxfront._ops.nn.exporting import padded, wide
from mxfront._ops.nn.pullback import PULLBACK, pulled_back
from mxfront._ops.registry import Array, Attrs, Routine, op, variant_of

_NEVER = -1e30  # The logarithm of 0. With -inf, derivatives would be NaN.
_NEGLIGIBLE = -80


def _log_sum(*terms: Any) -> Any:
    """Return the logarithm of the sum of the exponentials. `np.logaddexp` is much slower."""
    stacked = stack(list(terms))
    peak = plain(stacked).max(0, initial=_NEVER)
    gaps = stacked - peak
    # Such terms change no sum, and `exp` is slow where it underflows.
    return np.log(np.exp(where(plain(gaps) < _NEGLIGIBLE, _NEGLIGIBLE, gaps)).sum(0)) + peak


def _sweep(emissions: Any, start: Array, skips: Array, active: Array) -> Any:
    """Return the score of arriving in each state at each time, as (time, batch, state).

    A path stays, moves on by one state, or enters by two a state that `skips` allows.
    """
    score, scores = np.where(start, 0, _NEVER), []
    edge, barriers = np.full((len(start), 2), _NEVER), np.where(skips, 0, _NEVER)
    for t in range(len(active)):
        scores.append(score)
        left = concatenate([edge, score + emissions[t]], 1)
        moved = _log_sum(left[:, 2:], left[:, 1:-1], left[:, :-2] + barriers)
        score = where(active[t], moved, score)
    return stack(scores)


def _labels(shape: Ints, fixed: Sequence[Array], attrs: Attrs) -> tuple[int, Array, Array, Array]:
    """Return the blank, and each sample's symbols, their number, and its number of time steps."""
    (steps, batch, classes), (label, *lengths) = shape, fixed
    blank, padding = (0, 0) if attrs["blank_label"] == "first" else (classes - 1, -1)
    label = np.floor(label.astype(np.float64) + 0.5)
    if attrs["use_label_lengths"]:
        counts = checked_range(lengths[-1], label.shape[1], "label_lengths")
    else:
        counts = np.logical_and.accumulate(label != padding, 1).sum(1)
    times = np.full(batch, steps)
    if attrs["use_data_lengths"]:
        times = checked_range(lengths[0], steps, "data_lengths")
    longest = counts.max(initial=0)
    symbols = np.where(np.arange(longest) < counts[:, None], label[:, :longest], blank)
    return blank, checked_range(symbols, classes - 1, "label"), counts, times


class _Lattice:
    """All the alignments of a batch's labels with its data."""

    def __init__(self, data: Any, blank: int, symbols: Array, counts: Array, times: Array) -> None:
        steps, (batch, longest) = data.shape[0], symbols.shape
        # A spare pair of states gives even empty labels the two in which a path may start.
        self.classes = np.full((batch, 2 * longest + 3), blank)
        self.classes[:, 1 : 2 * longest : 2] = symbols
        self.skips = np.zeros(self.classes.shape, bool)
        self.skips[:, 3::2] = self.classes[:, 3::2] != self.classes[:, 1:-2:2]
        self.active = (np.arange(steps)[:, None] < times)[..., None]
        self.states = np.arange(self.classes.shape[1])

        below_peak = data - plain(data).max(2, keepdims=True)
        self.log_softmax = below_peak - np.log(np.exp(below_peak).sum(2))[..., None]
        self.emissions = self.log_softmax[:, np.arange(batch)[:, None], self.classes]

        # Going backwards is the same sweep with time and states reversed.
        ends = np.isin(2 * counts[:, None] - self.states, (0, 1))
        skips = np.roll(self.skips, -2, 1)
        future = _sweep(
            self.emissions[::-1, :, ::-1], ends[:, ::-1], skips[:, ::-1], self.active[::-1]
        )
        self.onwards = future[::-1, :, ::-1] + self.emissions
        total = _log_sum(self.onwards[0, :, 0], self.onwards[0, :, 1])
        self.possible = ~(plain(total) < _NEVER / 2) & (times > 0)
        self.loss = where(self.possible, -total, 0)

    def gradient(self, grad: Any) -> Any:
        """Return the gradient of the data, given that of the loss."""
        counted = self.active & self.possible[:, None]
        start = np.broadcast_to(self.states < 2, self.classes.shape)
        past = _sweep(self.emissions, start, self.skips, self.active)
        visits = np.exp(where(counted, past + self.onwards + self.loss[:, None], _NEVER))
        error = np.exp(self.log_softmax) - linear(self._by_class, visits)
        return where(counted, error * grad[:, None], 0)

    def _by_class(self, visits: Array) -> Array:
        totals = np.zeros(self.log_softmax.shape, plain(self.log_softmax).dtype)
        rows = np.arange(0, totals.size, totals.shape[2]).reshape(*totals.shape[:2], 1)
        places = (rows + self.classes).ravel()
        np.add.at(totals.reshape(-1), places, visits.astype(totals.dtype).ravel())
        return totals


def _aligned(data: Array, grad: Array | None, *labels: Any) -> Any:
    """Return the losses or, given their gradient, that of the data."""
    lattice = _Lattice(widened(data), *labels)
    return lattice.loss if grad is None else lattice.gradient(widened(grad))


def _shapes(inputs: Shapes, outputs: Shapes) -> Claims:
    if inputs[0] is None:
        return (), ()
    (steps, batch, classes), label = of_rank(inputs[0], 3, "data"), of_rank(inputs[1], 2, "label")
    if 0 in (steps, classes):
        raise ValueError(f"expected at least one time step and one class, got shape {inputs[0]}")
    vectors = (of_rank(shape, 1, "lengths")[0] for shape in inputs[2:])
    batch = reduce(either, vectors, either(batch, label[0]))
    data = steps, batch, classes
    return [data, (batch, label[1]), (batch,), (batch,)], [(batch,), data]


def _dtypes(inputs: DTypes, outputs: DTypes) -> Claims:
    return same_float(inputs[:1], outputs)


def _inputs(*, use_data_lengths: bool, use_label_lengths: bool, **_: Any) -> list[str]:
    lengths = ["data_lengths"] * use_data_lengths + ["label_lengths"] * use_label_lengths
    return ["data", "label", *lengths]


@op(
    infer=_shapes,
    dtype=_dtypes,
    inputs=_inputs,
    outputs=("output0", "output1"),
    visible=1,
    aliases=["ctc_loss", "_contrib_CTCLoss", "_contrib_ctc_loss"],
)
def CTCLoss(
    data: Array,
    label: Array,
    data_lengths: Array | None = None,
    label_lengths: Array | None = None,
    *,
    use_data_lengths: bool = False,
    use_label_lengths: bool = False,
    blank_label: Literal["first", "last"] = "first",
    attrs: Attrs,
    aligned: Routine = _aligned,
) -> tuple[Array, Array]:
    """Return, for each sample, -log of the probability of all alignments of its label.

    `data` is (time, batch, class), before the softmax, and `label` is (batch, length). The blank
    is class 0 ("first") or the last class. Without `label_lengths`, a label ends at its first 0
    ("first") or -1 ("last"). A label that cannot fit its data has a loss and a gradient of 0.
    """
    fixed = [array for array in (label, data_lengths, label_lengths) if array is not None]
    losses = aligned(data, None, *_labels(data.shape, fixed, attrs))
    # Nothing reads the second output, but MXNet's graphs count it.
    return losses, np.zeros(data.shape, data.dtype)


@PULLBACK.rule(CTCLoss)
def _backward(fixed: Sequence[Array], point: Sequence[Any], attrs: Attrs) -> list[Any]:
    lattice = _Lattice(point[0], *_labels(point[0].shape, fixed, attrs))
    return [lattice.gradient(point[1]), lattice.loss]


def _gradient_shapes(inputs: Shapes, outputs: Shapes) -> Claims:
    given, results = _shapes(inputs[1:], outputs)
    return given and [results[0], *given], results[1:]


@op(
    infer=_gradient_shapes,
    dtype=lambda inputs, outputs: same_float(inputs[:2], outputs),
    inputs=lambda **attrs: ["head", *_inputs(**attrs)],
)
@variant_of(CTCLoss)
def _ctc_gradient(
    head: Array,
    data: Array,
    label: Array,
    data_lengths: Array | None = None,
    label_lengths: Array | None = None,
    *,
    aligned: Routine = _aligned,
    attrs: Attrs,
    **_: Any,
) -> Any:
    """Return the gradient of `CTCLoss`'s data, from that of the losses."""
    fixed = [array for array in (label, data_lengths, label_lengths) if array is not None]
    return aligned(data, head, *_labels(data.shape, fixed, attrs))


CTCLoss.gradient(calling(_ctc_gradient, "grad", *CTCLoss.inputs))


@_ctc_gradient.gradient("data", "head")
def _(F: Ops, grad: Value, ins: Values, **attrs: Any) -> Gradients:
    head, data, *fixed = ins
    return pulled_back(F, CTCLoss, fixed, [data, head], attrs, [grad, F.zeros_like(head)])


@ONNX.rule(CTCLoss)
def _(W: Model, data: Tensor, label: Tensor, *lengths: Tensor, attrs: Attrs) -> Tensor:
    data, (steps, batch, classes), width = wide(W, data), data.shape, label.shape[1]
    blank, padding = (0, 0) if attrs["blank_label"] == "first" else (classes - 1, -1)
    label = W.cast(W.Floor(W.cast(label, np.float64) + 0.5), np.int64)
    given = [W.Unsqueeze(W.cast(x, np.int64), axes=[1]) for x in lengths]
    if attrs["use_label_lengths"]:
        is_symbol = W.arange(width) < given[-1]
    else:
        is_symbol = W.CumSum(W.cast(label == padding, np.int64), 1) == 0
    symbols = W.Unsqueeze(W.Where(is_symbol, label, blank), axes=[2])
    pairs = W.reshape(padded(W, symbols, [1, 0], blank), [batch, 2 * width])
    states, numbers = padded(W, pairs, [0, 1], blank), W.arange(2 * width + 1)
    scores, zero = W.LogSoftmax(data, axis=2), W.cast(0, data.dtype)

    def behind(x: Tensor, distance: int, fill: float) -> Tensor:
        return W.slice(padded(W, x, [distance, 0], fill), 1, 0, -distance)

    def step(time: Tensor, score: Tensor) -> Any:
        skipped = W.Where(states == behind(states, 2, -1), _NEVER, behind(score, 2, _NEVER))
        ways = (W.Unsqueeze(x, axes=[0]) for x in (score, behind(score, 1, _NEVER), skipped))
        moved = W.ReduceLogSumExp(W.Concat(*ways, axis=0), axes=[0], keepdims=0)
        moved += W.GatherElements(W.Gather(scores, time), states, axis=1)
        return None, [
            W.Where(time < given[0], moved, score) if attrs["use_data_lengths"] else moved
        ]

    (score,) = W.loop(
        steps, None, [W.expand(W.Where(numbers == 0, zero, _NEVER), states.shape)], step
    )
    ahead = 2 * W.ReduceSum(W.cast(is_symbol, np.int64), axes=[1]) - numbers
    ends = W.Where((ahead == 0) | (ahead == 1), score, _NEVER)
    total = W.ReduceLogSumExp(ends, axes=[1], keepdims=0)
    return W.Where(total < _NEVER / 2, zero, -total)
