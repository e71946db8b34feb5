"""Metrics that are a mean over samples or over batches."""

import math
import re
from typing import Any

import numpy as np

from mxfront._ops.registry import Array
from mxfront.metric._base import (
    Arrays,
    EvalMetric,
    Names,
    alias,
    aligned,
    listed,
    pairs,
    plain,
    scored,
)

_LEAST_PROBABILITY = 1e-10  # Keeps the perplexity of an impossible word finite.


class _Mean(EvalMetric):
    """The mean of what `_measure` finds. Its options become attributes and configuration."""

    higher_is_better = False

    def __init__(self, name: str, output_names: Names, label_names: Names, **options: Any) -> None:
        vars(self).update(options)
        super().__init__(name, output_names, label_names, has_global_stats=True, **options)

    def update(self, labels: Arrays | None, preds: Arrays) -> None:
        for label, pred in pairs(labels, preds):
            terms = self._measure(label, pred)
            total = terms.sum(dtype=np.float64)
            # Programs compare with a batch's sum as MXNet rounds it.
            self._count(np.float32(total) if terms.dtype == np.float32 else total, terms.size)

    def _measure(self, label: Array, pred: Array) -> Any:
        """Return a term for each sample, or one for the whole batch."""
        raise NotImplementedError


def classes(label: Array, pred: Array, axis: int = 1) -> tuple[Array, Array]:
    """Return the true and the predicted classes, flat. `pred` holds classes or their scores."""
    if label.shape[:1] == pred.shape[:1] and label.squeeze().shape == pred.squeeze().shape:
        return label.astype(np.int64).ravel(), pred.astype(np.int64).ravel()
    true, scores = scored(label, pred, axis)
    return true, scores.argmax(1)


@alias("acc", "accuracy")
class Accuracy(_Mean):
    """The share of right predictions, which are classes or else scores along `axis`."""

    higher_is_better = True
    axis: int

    def __init__(
        self,
        axis: int = 1,
        name: str = "accuracy",
        output_names: Names = None,
        label_names: Names = None,
    ) -> None:
        super().__init__(name, output_names, label_names, axis=axis)

    def _measure(self, label: Array, pred: Array) -> Any:
        return np.equal(*classes(label, pred, self.axis))


@alias("top_k_acc", "top_k_accuracy", "topkaccuracy")
class TopKAccuracy(_Mean):
    """The share of samples whose class is among the `top_k` with the highest scores."""

    higher_is_better = True
    top_k: int

    def __init__(
        self,
        top_k: int = 1,
        name: str = "top_k_accuracy",
        output_names: Names = None,
        label_names: Names = None,
    ) -> None:
        if top_k < 2:
            raise AssertionError(f"top_k is at least 2, got {top_k}; Accuracy serves for 1")
        super().__init__(f"{name}_{top_k}", output_names, label_names, top_k=top_k)

    def _measure(self, label: Array, pred: Array) -> Any:
        if pred.ndim < 2:
            raise AssertionError(f"expected a row of scores for each sample, got {pred.shape}")
        label, pred = scored(label, pred)
        kept = min(self.top_k, pred.shape[1])
        best = pred.argpartition(-kept)[:, -kept:]
        return (best == label[:, None]).any(axis=1)


def _widened(chances: Array) -> Array:
    return chances.astype(np.promote_types(chances.dtype, np.float32), copy=False)


@alias("perplexity")
class Perplexity(_Mean):
    """The exponential of the cross-entropy, over the labels that are not `ignore_label`."""

    ignore_label: int | None
    axis: int

    def __init__(
        self,
        ignore_label: int | None,
        axis: int = -1,
        name: str = "perplexity",
        output_names: Names = None,
        label_names: Names = None,
    ) -> None:
        super().__init__(name, output_names, label_names, ignore_label=ignore_label)
        self.axis = axis

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | ({} if self.axis == -1 else {"axis": self.axis})

    def _measure(self, label: Array, pred: Array) -> Any:
        label, rows = scored(label, pred, self.axis, AssertionError)
        chances = rows[np.arange(len(rows)), label.clip(0, rows.shape[1] - 1)]
        if self.ignore_label is not None:
            chances = chances[label != self.ignore_label]
        return -np.log(np.maximum(_widened(chances), _LEAST_PROBABILITY))

    def _value(self, total: float, count: float) -> float:
        return math.exp(super()._value(total, count))


class _LogLoss(_Mean):
    eps: float

    def _measure(self, label: Array, pred: Array) -> Any:
        label, rows = scored(label, pred, error=AssertionError)
        return -np.log(_widened(rows[np.arange(len(rows)), label]) + self.eps)


@alias("ce", "crossentropy")
class CrossEntropy(_LogLoss):
    """The mean of `-log(p + eps)`, where `p` is the probability given to the true class."""

    def __init__(
        self,
        eps: float = 1e-12,
        name: str = "cross-entropy",
        output_names: Names = None,
        label_names: Names = None,
    ) -> None:
        super().__init__(name, output_names, label_names, eps=eps)


@alias("nll_loss", "negativeloglikelihood")
class NegativeLogLikelihood(_LogLoss):
    """`CrossEntropy` under another name."""

    def __init__(
        self,
        eps: float = 1e-12,
        name: str = "nll-loss",
        output_names: Names = None,
        label_names: Names = None,
    ) -> None:
        super().__init__(name, output_names, label_names, eps=eps)


def _errors(label: Array, pred: Array) -> Array:
    """Subtract. As in MXNet, one label may stand against a whole row of predictions."""
    is_one_for_each_row = pred.ndim == 2 and label.shape in ((len(pred),), (len(pred), 1))
    label, pred = (label.reshape(-1, 1), pred) if is_one_for_each_row else aligned(label, pred)
    return np.subtract(label, pred, dtype=np.float64)


@alias("mae")
class MAE(_Mean):
    """Each batch's mean absolute error, averaged over the batches."""

    def __init__(
        self, name: str = "mae", output_names: Names = None, label_names: Names = None
    ) -> None:
        super().__init__(name, output_names, label_names)

    def _measure(self, label: Array, pred: Array) -> Any:
        return np.abs(_errors(label, pred)).mean()


@alias("mse")
class MSE(_Mean):
    """Each batch's mean squared error, averaged over the batches."""

    def __init__(
        self, name: str = "mse", output_names: Names = None, label_names: Names = None
    ) -> None:
        super().__init__(name, output_names, label_names)

    def _measure(self, label: Array, pred: Array) -> Any:
        return np.square(_errors(label, pred)).mean()


@alias("rmse")
class RMSE(_Mean):
    """The root of each batch's mean squared error, averaged over the batches."""

    def __init__(
        self, name: str = "rmse", output_names: Names = None, label_names: Names = None
    ) -> None:
        super().__init__(name, output_names, label_names)

    def _measure(self, label: Array, pred: Array) -> Any:
        return np.sqrt(np.square(_errors(label, pred)).mean())


@alias("loss")
class Loss(EvalMetric):
    """The mean of the predictions themselves, for a network whose output is its loss."""

    higher_is_better = False

    def __init__(
        self, name: str = "loss", output_names: Names = None, label_names: Names = None
    ) -> None:
        super().__init__(name, output_names, label_names, has_global_stats=True)
        if re.search(r"(?i)(acc|accuracy|f1)$", self.name):  # Programs average anything with it.
            self.higher_is_better = True

    def update(self, _: Arrays | None, preds: Arrays) -> None:
        for losses in map(plain, listed(preds)):
            self._count(losses.sum(dtype=np.float64), losses.size)


@alias("torch")
class Torch(Loss):
    """`Loss` under another name."""

    def __init__(
        self, name: str = "torch", output_names: Names = None, label_names: Names = None
    ) -> None:
        super().__init__(name, output_names, label_names)


@alias("caffe")
class Caffe(Loss):
    """`Loss` under another name."""

    def __init__(
        self, name: str = "caffe", output_names: Names = None, label_names: Names = None
    ) -> None:
        super().__init__(name, output_names, label_names)
