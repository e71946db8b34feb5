"""Losses. Each compares predictions with labels, and gives one number for each sample.

`weight` scales the whole loss. `sample_weight` scales its elements, over which it is broadcast.
"""

import math
from typing import Any

import numpy as np

from mxfront._core.namespaces import export_own
from mxfront.base import numeric_types
from mxfront.gluon._types import Namespace, Tensor
from mxfront.gluon.block import HybridBlock
from mxfront.ndarray import NDArray

_TINY = 1e-12  # Keeps logarithms and quotients finite.


def _apply_weighting(
    F: Namespace, loss: Tensor, weight: float | None = None, sample_weight: Tensor | None = None
) -> Tensor:
    """Return `loss` times those of the two weights that are given."""
    if not isinstance(weight, (type(None), *numeric_types)):
        raise AssertionError(f"expected a number for a loss's weight, got {type(weight).__name__}")
    weighted = loss if sample_weight is None else F.broadcast_mul(loss, sample_weight)
    return weighted if weight is None else weighted * weight


def _reshape_like(F: Namespace, x: Tensor, y: Tensor) -> Tensor:
    """Return `x` in the shape of `y`."""
    return F.reshape_like(x, y)


def _logistic(F: Namespace, logits: Tensor, targets: Tensor, pos_weight: Tensor | None) -> Tensor:
    """Return the cross-entropy of `sigmoid(logits)` and `targets`, without overflow."""
    excess = F.Activation(-F.abs(logits), act_type="softrelu")
    if pos_weight is None:
        loss: Tensor = F.relu(logits) - logits * targets + excess
    else:
        emphasis = F.broadcast_mul(pos_weight - 1, targets) + 1
        loss = logits - logits * targets + emphasis * (excess + F.relu(-logits))
    return loss


def _are_plain(pred: Tensor, label: Tensor) -> bool:
    """Say whether both are arrays of `mx.nd`, and the predictions float32."""
    return type(pred) is type(label) is NDArray and pred.dtype is np.float32


def _one_of(name: str, value: str, *choices: str, error: type[Exception] = AssertionError) -> str:
    if value not in choices:
        raise error(f"expected {' or '.join(map(repr, choices))} for {name}, got {value!r}")
    return value


class Loss(HybridBlock):
    """The base of all losses. The samples lie along `batch_axis`."""

    _converts_inputs = True  # Or else labels of `mx.nd` would decide the result's dialect.

    def __init__(self, weight: float | None, batch_axis: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._weight, self._batch_axis = weight, batch_axis

    def __repr__(self) -> str:
        return f"{type(self).__name__}(batch_axis={self._batch_axis}, w={self._weight})"

    def _sample_means(self, F: Namespace, elements: Tensor, sample_weight: Tensor | None) -> Tensor:
        weighted = _apply_weighting(F, elements, self._weight, sample_weight)
        return F.mean(weighted, exclude=True, axis=self._batch_axis)


class _Pointwise(Loss):
    """A loss whose labels match the predictions one to one. Subclasses define `_cost`."""

    def hybrid_forward(
        self, F: Namespace, pred: Tensor, label: Tensor, sample_weight: Tensor | None = None
    ) -> Tensor:
        costs = self._cost(F, pred, _reshape_like(F, label, pred))
        return self._sample_means(F, costs, sample_weight)

    def _cost(self, F: Namespace, pred: Tensor, label: Tensor) -> Tensor:
        raise NotImplementedError


class L2Loss(_Pointwise):
    """The mean of `(label - pred) ** 2 / 2`."""

    def __init__(self, weight: float = 1.0, batch_axis: int = 0, **kwargs: Any) -> None:
        super().__init__(weight, batch_axis, **kwargs)

    def _cost(self, F: Namespace, pred: Tensor, label: Tensor) -> Any:
        return F.square(label - pred) * 0.5


class L1Loss(_Pointwise):
    """The mean of `abs(label - pred)`."""

    def __init__(self, weight: float | None = None, batch_axis: int = 0, **kwargs: Any) -> None:
        super().__init__(weight, batch_axis, **kwargs)

    def _cost(self, F: Namespace, pred: Tensor, label: Tensor) -> Tensor:
        return F.abs(label - pred)


class HuberLoss(_Pointwise):
    """Quadratic in errors up to `rho`, and linear in larger ones."""

    def __init__(
        self, rho: float = 1, weight: float | None = None, batch_axis: int = 0, **kwargs: Any
    ) -> None:
        super().__init__(weight, batch_axis, **kwargs)
        self._rho = rho

    def _cost(self, F: Namespace, pred: Tensor, label: Tensor) -> Tensor:
        error, rho = F.abs(label - pred), self._rho
        return F.where(error > rho, error - rho / 2, F.square(error) * (0.5 / rho))


class _Margin(Loss):
    """A loss that is 0 once the predictions are right by `margin`."""

    def __init__(
        self, margin: float = 1, weight: float | None = None, batch_axis: int = 0, **kwargs: Any
    ) -> None:
        super().__init__(weight, batch_axis, **kwargs)
        self._margin = margin


class HingeLoss(_Margin, _Pointwise):
    """The mean of `max(0, margin - pred * label)`, for labels of -1 and 1."""

    def _cost(self, F: Namespace, pred: Tensor, label: Tensor) -> Tensor:
        return F.relu(self._margin - pred * label)


class SquaredHingeLoss(_Margin, _Pointwise):
    """The mean of `max(0, margin - pred * label) ** 2`, for labels of -1 and 1."""

    def _cost(self, F: Namespace, pred: Tensor, label: Tensor) -> Tensor:
        return F.square(F.relu(self._margin - pred * label))


class LogisticLoss(_Pointwise):
    """The mean of `log(1 + exp(-pred * label))`. "signed" labels are -1 or 1, "binary" 0 or 1."""

    def __init__(
        self,
        weight: float | None = None,
        batch_axis: int = 0,
        label_format: str = "signed",
        **kwargs: Any,
    ) -> None:
        super().__init__(weight, batch_axis, **kwargs)
        formats = "signed", "binary"
        self._label_format = _one_of("label_format", label_format, *formats, error=ValueError)

    def _cost(self, F: Namespace, pred: Tensor, label: Tensor) -> Tensor:
        targets = label if self._label_format == "binary" else (label + 1) / 2
        return _logistic(F, pred, targets, None)


class SigmoidBinaryCrossEntropyLoss(Loss):
    """The cross-entropy of labels from 0 to 1 with logits or, if `from_sigmoid`, probabilities.

    `pos_weight` scales the share of the positive labels.
    """

    def __init__(
        self,
        from_sigmoid: bool = False,
        weight: float | None = None,
        batch_axis: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(weight, batch_axis, **kwargs)
        self._from_sigmoid = from_sigmoid

    def hybrid_forward(
        self,
        F: Namespace,
        pred: Tensor,
        label: Tensor,
        sample_weight: Tensor | None = None,
        pos_weight: Tensor | None = None,
    ) -> Tensor:
        targets = _reshape_like(F, label, pred)
        if not self._from_sigmoid:
            return self._sample_means(F, _logistic(F, pred, targets, pos_weight), sample_weight)
        positive = _apply_weighting(F, F.log(pred + _TINY) * targets, None, pos_weight)
        negative = F.log(1 - pred + _TINY) * (1 - targets)
        return self._sample_means(F, -(positive + negative), sample_weight)


class SoftmaxCrossEntropyLoss(Loss):
    """The cross-entropy of `softmax(pred)` along `axis` with the labels.

    Those are class numbers or, without `sparse_label`, distributions. `from_logits` says that
    `pred` holds the logarithms of probabilities already.
    """

    def __init__(
        self,
        axis: int = -1,
        sparse_label: bool = True,
        from_logits: bool = False,
        weight: float | None = None,
        batch_axis: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(weight, batch_axis, **kwargs)
        self._axis, self._sparse_label, self._from_logits = axis, sparse_label, from_logits

    def hybrid_forward(
        self, F: Namespace, pred: Tensor, label: Tensor, sample_weight: Tensor | None = None
    ) -> Tensor:
        if self._sparse_label and not self._from_logits and _are_plain(pred, label):
            # One pass each way. A graph has the operators that MXNet can load, which passes fuse.
            picked = F._internal._picked_log_softmax(pred, label, axis=self._axis)
            return self._sample_means(F, -picked, sample_weight)
        logs = pred if self._from_logits else F.log_softmax(pred, axis=self._axis)
        along = {"axis": self._axis, "keepdims": True}
        if self._sparse_label:
            likelihood = F.pick(logs, label, **along)
        else:
            likelihood = F.sum(logs * _reshape_like(F, label, logs), **along)
        return self._sample_means(F, -likelihood, sample_weight)


SigmoidBCELoss = SigmoidBinaryCrossEntropyLoss
SoftmaxCELoss = SoftmaxCrossEntropyLoss


class KLDivLoss(Loss):
    """The Kullback-Leibler divergence of `pred` from the distributions `label`.

    `pred` holds logarithms of probabilities or, without `from_logits`, scores along `axis`.
    """

    def __init__(
        self,
        from_logits: bool = True,
        axis: int = -1,
        weight: float | None = None,
        batch_axis: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(weight, batch_axis, **kwargs)
        self._from_logits, self._axis = from_logits, axis

    def hybrid_forward(
        self, F: Namespace, pred: Tensor, label: Tensor, sample_weight: Tensor | None = None
    ) -> Tensor:
        logs = pred if self._from_logits else F.log_softmax(pred, axis=self._axis)
        terms = label * (F.log(label + _TINY) - logs)
        weighted = _apply_weighting(F, terms, self._weight, sample_weight)
        return F.sum(weighted, exclude=True, axis=self._batch_axis)


class CTCLoss(Loss):
    """Connectionist temporal classification. The last class is the blank; -1 pads the labels."""

    def __init__(
        self,
        layout: str = "NTC",
        label_layout: str = "NT",
        weight: float | None = None,
        **kwargs: Any,
    ) -> None:
        self._layout = _one_of("layout", layout, "NTC", "TNC")
        self._label_layout = _one_of("label_layout", label_layout, "NT", "TN")
        super().__init__(weight, label_layout.index("N"), **kwargs)

    def hybrid_forward(
        self,
        F: Namespace,
        pred: Tensor,
        label: Tensor,
        pred_lengths: Tensor | None = None,
        label_lengths: Tensor | None = None,
        sample_weight: Tensor | None = None,
    ) -> Tensor:
        losses = F.CTCLoss(
            pred if self._layout == "TNC" else F.swapaxes(pred, 0, 1),
            label if self._label_layout == "NT" else F.swapaxes(label, 0, 1),
            *(lengths for lengths in (pred_lengths, label_lengths) if lengths is not None),
            blank_label="last",
            use_label_lengths=label_lengths is not None,
            use_data_lengths=pred_lengths is not None,
        )
        return _apply_weighting(F, losses, self._weight, sample_weight)


class TripletLoss(_Margin):
    """Asks that the squared distance to `negative` exceed that to `positive` by `margin`."""

    def hybrid_forward(
        self, F: Namespace, pred: Tensor, positive: Tensor, negative: Tensor
    ) -> Tensor:
        near, far = (F.square(_reshape_like(F, x, pred) - pred) for x in (positive, negative))
        gap = F.sum(near - far, exclude=True, axis=self._batch_axis)
        return _apply_weighting(F, F.relu(gap + self._margin), self._weight)


class PoissonNLLLoss(Loss):
    """The negative log-likelihood of Poisson counts, as one mean over the whole batch.

    `pred` is the rate or, with `from_logits`, its logarithm. `compute_full` adds Stirling's
    approximation of `log(target!)`.
    """

    def __init__(
        self,
        weight: float | None = None,
        from_logits: bool = True,
        batch_axis: int = 0,
        compute_full: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(weight, batch_axis, **kwargs)
        self._from_logits, self._compute_full = from_logits, compute_full

    def hybrid_forward(
        self,
        F: Namespace,
        pred: Tensor,
        target: Tensor,
        sample_weight: Tensor | None = None,
        epsilon: float = 1e-8,
    ) -> Tensor:
        counts = _reshape_like(F, target, pred)
        rate, log_rate = (F.exp(pred), pred) if self._from_logits else (pred, F.log(pred + epsilon))
        costs = rate - counts * log_rate
        if self._compute_full:
            n = F.maximum(counts, 1)
            costs = costs + (counts > 1) * ((n + 0.5) * F.log(n) - n + math.log(math.tau) / 2)
        return F.mean(_apply_weighting(F, costs, self._weight, sample_weight))


class CosineEmbeddingLoss(Loss):
    """`1 - cos` of two vectors where the label is 1, and `max(0, cos - margin)` where it is -1."""

    def __init__(
        self, weight: float | None = None, batch_axis: int = 0, margin: float = 0, **kwargs: Any
    ) -> None:
        super().__init__(weight, batch_axis, **kwargs)
        self._margin = margin

    def hybrid_forward(
        self,
        F: Namespace,
        input1: Tensor,
        input2: Tensor,
        label: Tensor,
        sample_weight: Tensor | None = None,
    ) -> Tensor:
        cosines = self._cosine_similarity(F, _reshape_like(F, input1, input2), input2)
        signs = label.reshape((-1, 1))
        costs = (signs == 1) * (1 - cosines) + (signs == -1) * F.relu(cosines - self._margin)
        return _apply_weighting(F, costs, self._weight, sample_weight)

    def _cosine_similarity(self, F: Namespace, x: Tensor, y: Tensor, axis: int = -1) -> Tensor:
        lengths = F.norm(x, axis=axis) * F.norm(y, axis=axis)
        return F.reshape(F.sum(x * y, axis=axis) / F.maximum(lengths, _TINY), (-1, 1))


class SDMLLoss(Loss):
    """Smoothed deep metric learning: each row of `x1` should be nearest to that row of `x2`.

    The other rows share the probability `smoothing_parameter`.
    """

    def __init__(
        self,
        smoothing_parameter: float = 0.3,
        weight: float = 1.0,
        batch_axis: int = 0,
        **kwargs: Any,
    ) -> None:
        if batch_axis != 0:
            raise ValueError(f"SDMLLoss needs its samples along axis 0, got {batch_axis}")
        super().__init__(weight, batch_axis, **kwargs)
        self.kl_loss = KLDivLoss()
        self.smoothing_parameter = smoothing_parameter

    def hybrid_forward(self, F: Namespace, x1: Tensor, x2: Tensor) -> Tensor:
        differences = F.broadcast_sub(F.expand_dims(x1, 1), F.expand_dims(x2, 0))
        logs = F.log_softmax(-F.sum(F.square(differences), axis=2), axis=1)
        own = F.diag(F.diag(F.ones_like(logs)))  # The identity, at a size that a graph cannot name.
        others = F.broadcast_div(1 - own, F.sum(1 - own, axis=1, keepdims=True))
        targets = own + (others - own) * self.smoothing_parameter
        return _apply_weighting(F, self.kl_loss(logs, targets), self._weight)


export_own(globals())
