"""The built-in metrics: means over samples or batches, then functions of pooled statistics."""

import math
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeVar, dataclass_transform

import numpy as np

from mxfront._core.namespaces import export_own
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


_Class = TypeVar("_Class", bound=type)


@dataclass_transform(eq_default=False)
def _metric(*names: str) -> Callable[[_Class], _Class]:
    """Return a decorator that makes a class's constructor of its fields, and registers it."""
    with_constructor: Any = dataclass(eq=False, repr=False, match_args=False)
    return lambda cls: alias(*names)(with_constructor(cls))


class _BuiltIn(EvalMetric):
    """A metric whose arguments are fields."""

    _OPTIONS: ClassVar[tuple[str, ...]] = ()  # The fields that `get_config` adds to the names.

    def __post_init__(self) -> None:
        options = {key: getattr(self, key) for key in self._OPTIONS} | {"has_global_stats": True}
        super().__init__(self.name, self.output_names, self.label_names, **options)


@_metric()
class _Named(_BuiltIn):
    """A metric whose first arguments are its names."""

    name: str
    output_names: Names = None
    label_names: Names = None


class _Mean(_BuiltIn):
    """The mean of what `_measure` finds."""

    higher_is_better = False

    def update(self, labels: Arrays | None, preds: Arrays) -> None:
        for label, pred in pairs(labels, preds):
            terms = self._measure(label, pred)
            total = terms.sum(dtype=np.float64)
            # Programs compare with a batch's sum as MXNet rounds it.
            self._count(np.float32(total) if terms.dtype == np.float32 else total, terms.size)

    def _measure(self, label: Array, pred: Array) -> Any:
        """Return a term for each sample, or one for the whole batch."""
        raise NotImplementedError


def _classes(label: Array, pred: Array, axis: int = 1) -> tuple[Array, Array]:
    """Return the true and the predicted classes, flat. `pred` holds classes or their scores."""
    if label.shape[:1] == pred.shape[:1] and label.squeeze().shape == pred.squeeze().shape:
        return label.astype(np.int64).ravel(), pred.astype(np.int64).ravel()
    true, scores = scored(label, pred, axis)
    return true, scores.argmax(1)


@_metric("acc", "accuracy")
class Accuracy(_Mean):
    """The share of right predictions, which are classes or else scores along `axis`."""

    higher_is_better = True
    _OPTIONS = ("axis",)

    axis: int = 1
    name: str = "accuracy"
    output_names: Names = None
    label_names: Names = None

    def _measure(self, label: Array, pred: Array) -> Any:
        return np.equal(*_classes(label, pred, self.axis))


@_metric("top_k_acc", "top_k_accuracy", "topkaccuracy")
class TopKAccuracy(_Mean):
    """The share of samples whose class is among the `top_k` with the highest scores."""

    higher_is_better = True
    _OPTIONS = ("top_k",)

    top_k: int = 1
    name: str = "top_k_accuracy"
    output_names: Names = None
    label_names: Names = None

    def __post_init__(self) -> None:
        if self.top_k < 2:
            raise AssertionError(f"top_k is at least 2, got {self.top_k}; Accuracy serves for 1")
        self.name = f"{self.name}_{self.top_k}"
        super().__post_init__()

    def _measure(self, label: Array, pred: Array) -> Any:
        if pred.ndim < 2:
            raise AssertionError(f"expected a row of scores for each sample, got {pred.shape}")
        label, pred = scored(label, pred)
        kept = min(self.top_k, pred.shape[1])
        best = pred.argpartition(-kept)[:, -kept:]
        return (best == label[:, None]).any(axis=1)


def _widened(chances: Array) -> Array:
    return chances.astype(np.promote_types(chances.dtype, np.float32), copy=False)


@_metric("perplexity")
class Perplexity(_Mean):
    """The exponential of the cross-entropy, over the labels that are not `ignore_label`."""

    _OPTIONS = ("ignore_label",)

    ignore_label: int | None
    axis: int = -1
    name: str = "perplexity"
    output_names: Names = None
    label_names: Names = None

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


@_metric()
class _LogLoss(_Mean):
    _OPTIONS = ("eps",)

    eps: float = 1e-12
    name: str = ""
    output_names: Names = None
    label_names: Names = None

    def _measure(self, label: Array, pred: Array) -> Any:
        label, rows = scored(label, pred, error=AssertionError)
        return -np.log(_widened(rows[np.arange(len(rows)), label]) + self.eps)


@_metric("ce", "crossentropy")
class CrossEntropy(_LogLoss):
    """The mean of `-log(p + eps)`, where `p` is the probability given to the true class."""

    name: str = "cross-entropy"


@_metric("nll_loss", "negativeloglikelihood")
class NegativeLogLikelihood(_LogLoss):
    """`CrossEntropy` under another name."""

    name: str = "nll-loss"


def _errors(label: Array, pred: Array) -> Array:
    """Subtract. As in MXNet, one label may stand against a whole row of predictions."""
    is_one_for_each_row = pred.ndim == 2 and label.shape in ((len(pred),), (len(pred), 1))
    label, pred = (label.reshape(-1, 1), pred) if is_one_for_each_row else aligned(label, pred)
    return np.subtract(label, pred, dtype=np.float64)


@_metric("mae")
class MAE(_Mean, _Named):
    """Each batch's mean absolute error, averaged over the batches."""

    name: str = "mae"

    def _measure(self, label: Array, pred: Array) -> Any:
        return np.abs(_errors(label, pred)).mean()


@_metric("mse")
class MSE(_Mean, _Named):
    """Each batch's mean squared error, averaged over the batches."""

    name: str = "mse"

    def _measure(self, label: Array, pred: Array) -> Any:
        return np.square(_errors(label, pred)).mean()


@_metric("rmse")
class RMSE(_Mean, _Named):
    """The root of each batch's mean squared error, averaged over the batches."""

    name: str = "rmse"

    def _measure(self, label: Array, pred: Array) -> Any:
        return np.sqrt(np.square(_errors(label, pred)).mean())


@_metric("loss")
class Loss(_Named):
    """The mean of the predictions themselves, for a network whose output is its loss."""

    higher_is_better = False

    name: str = "loss"

    def __post_init__(self) -> None:
        super().__post_init__()
        if re.search(r"(?i)(acc|accuracy|f1)$", self.name):  # Programs average anything with it.
            self.higher_is_better = True

    def update(self, _: Arrays | None, preds: Arrays) -> None:
        for losses in map(plain, listed(preds)):
            self._count(losses.sum(dtype=np.float64), losses.size)


@_metric("torch")
class Torch(Loss):
    """`Loss` under another name."""

    name: str = "torch"


@_metric("caffe")
class Caffe(Loss):
    """`Loss` under another name."""

    name: str = "caffe"


def _counted(values: Array) -> Counter[int]:
    kinds, counts = np.unique(values, return_counts=True)
    return Counter(dict(zip(kinds.tolist(), counts.tolist(), strict=True)))


@dataclass(frozen=True)
class _Tally:
    """How often each class was true, was predicted, and was both. Class 1 is the positive one."""

    true: Counter[int] = field(default_factory=Counter)
    predicted: Counter[int] = field(default_factory=Counter)
    both: Counter[int] = field(default_factory=Counter)

    @classmethod
    def of(cls, true: Array, predicted: Array) -> "_Tally":
        return cls(*map(_counted, (true, predicted, true[true == predicted])))

    def __add__(self, other: "_Tally") -> "_Tally":
        return _Tally(
            self.true + other.true, self.predicted + other.predicted, self.both + other.both
        )

    @property
    def precision(self) -> float:
        return self.both[1] / max(self.predicted[1], 1)

    @property
    def recall(self) -> float:
        return self.both[1] / max(self.true[1], 1)

    @property
    def fscore(self) -> float:
        return 2 * self.both[1] / max(self.true[1] + self.predicted[1], 1)

    def correlation(self, undefined: float) -> float:
        """Correlate the one-hot classes. That is undefined if either side never varies."""
        samples = self.true.total()

        def covariance(first: Counter[int], second: Counter[int], matches: int) -> int:
            return matches * samples - sum(count * second[key] for key, count in first.items())

        spread = math.prod(covariance(side, side, samples) for side in (self.true, self.predicted))
        shared = covariance(self.true, self.predicted, self.both.total())
        return shared / math.sqrt(spread) if spread else undefined


@dataclass(frozen=True)
class _Moments:
    """The size, means and 2 x 2 scatter matrix of paired values. Centring keeps the precision."""

    size: int = 0
    means: Any = 0.0
    scatter: Any = 0.0

    @classmethod
    def of(cls, label: Array, pred: Array) -> "_Moments":
        rows = np.array([label, pred], np.float64)
        means = rows.mean(axis=1)
        rows -= means[:, None]
        return cls(label.size, means, rows @ rows.T)

    def __add__(self, other: "_Moments") -> "_Moments":
        size, shift = self.size + other.size, other.means - self.means
        share = other.size / size
        between = np.outer(shift, shift) * self.size * share
        return _Moments(size, self.means + shift * share, self.scatter + other.scatter + between)

    def correlation(self) -> float:
        spread = math.sqrt(self.scatter[0, 0] * self.scatter[1, 1])
        return float(self.scatter[0, 1]) / spread if spread else math.nan


class _Pooled(_Named):
    """The mean of the batches' scores ("macro"), or the score of all their samples ("micro")."""

    higher_is_better = True
    _statistics: ClassVar[type] = _Tally

    average: str

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | ({} if self.average == "macro" else {"average": self.average})

    def reset(self) -> None:
        super().reset()
        self.metrics = self._global = self._statistics()

    def reset_local(self) -> None:
        super().reset_local()
        self.metrics = self._statistics()

    def _score(self, statistics: Any) -> float:
        raise NotImplementedError

    def _pool(self, batch: Any, weight: int = 1) -> None:
        """Count a batch's statistics. In a micro average, `num_inst` grows by `weight`."""
        if self.average == "macro":
            self._count(self._score(batch))
            return
        self._count(0, weight)
        self.metrics += batch
        self._global += batch
        self.sum_metric = self._score(self.metrics) * self.num_inst
        self.global_sum_metric = self._score(self._global) * self.global_num_inst


class _Binary(_Pooled):
    def update(self, labels: Arrays | None, preds: Arrays) -> None:
        batch = _Tally()
        for label, pred in pairs(labels, preds):
            true, scores = scored(label, pred)
            if scores.shape[1] < 2:
                raise ValueError(f"{self.name} needs a score for each class, got {pred.shape}")
            if len(found := np.unique(true)) > 2:
                raise ValueError(f"{self.name} is for two classes, but the labels hold {found}")
            batch += _Tally.of(true == 1, scores.argmax(1) == 1)
        if samples := batch.true.total():
            self._pool(batch, samples)


@_metric("f1")
class F1(_Binary):
    """The harmonic mean of precision and recall for class 1, from scores for two classes."""

    name: str = "f1"
    average: str = "macro"

    def _score(self, statistics: _Tally) -> float:
        return statistics.fscore


@_metric("mcc")
class MCC(_Binary):
    """Matthews' correlation coefficient, from scores for two classes; 0 where it is undefined."""

    name: str = "mcc"
    average: str = "macro"

    def _score(self, statistics: _Tally) -> float:
        return statistics.correlation(undefined=0.0)


@_metric("pcc")
class PCC(_Pooled):
    """Matthews' correlation for any number of classes, over all samples; NaN where undefined."""

    name: str = "pcc"
    has_global_stats: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self.average, self._has_global_stats = "micro", self.has_global_stats

    def get_config(self) -> dict[str, Any]:
        return EvalMetric.get_config(self)  # It has no choice of average.

    def update(self, labels: Arrays | None, preds: Arrays) -> None:
        self._pool(sum((_Tally.of(*_classes(*pair)) for pair in pairs(labels, preds)), _Tally()))

    def _score(self, statistics: _Tally) -> float:
        return statistics.correlation(undefined=math.nan)


@_metric("pearsonr", "pearsoncorrelation")
class PearsonCorrelation(_Pooled):
    """Pearson's correlation between labels and one prediction for each."""

    _statistics = _Moments

    name: str = "pearsonr"
    average: str = "macro"

    def update(self, labels: Arrays | None, preds: Arrays) -> None:
        for label, pred in pairs(labels, preds):
            self._pool(_Moments.of(*aligned(label, pred)))

    def _score(self, statistics: _Moments) -> float:
        return statistics.correlation()


export_own(globals())
