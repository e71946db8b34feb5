"""Metrics that are no mean over samples, but a function of statistics that can be added up."""

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from mxfront._ops.registry import Array
from mxfront.metric._base import (
    Arrays,
    EvalMetric,
    Names,
    alias,
    aligned,
    pairs,
    scored,
)
from mxfront.metric._means import classes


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


class _Pooled(EvalMetric):
    """The mean of the batches' scores ("macro"), or the score of all their samples ("micro")."""

    higher_is_better = True
    _statistics: ClassVar[type] = _Tally

    def __init__(self, name: str, output_names: Names, label_names: Names, average: str) -> None:
        self.average = average
        super().__init__(name, output_names, label_names, has_global_stats=True)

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


@alias("f1")
class F1(_Binary):
    """The harmonic mean of precision and recall for class 1, from scores for two classes."""

    def __init__(
        self,
        name: str = "f1",
        output_names: Names = None,
        label_names: Names = None,
        average: str = "macro",
    ) -> None:
        super().__init__(name, output_names, label_names, average)

    def _score(self, statistics: _Tally) -> float:
        return statistics.fscore


@alias("mcc")
class MCC(_Binary):
    """Matthews' correlation coefficient, from scores for two classes; 0 where it is undefined."""

    def __init__(
        self,
        name: str = "mcc",
        output_names: Names = None,
        label_names: Names = None,
        average: str = "macro",
    ) -> None:
        super().__init__(name, output_names, label_names, average)

    def _score(self, statistics: _Tally) -> float:
        return statistics.correlation(undefined=0.0)


@alias("pcc")
class PCC(_Pooled):
    """Matthews' correlation for any number of classes, over all samples; NaN where undefined."""

    def __init__(
        self,
        name: str = "pcc",
        output_names: Names = None,
        label_names: Names = None,
        has_global_stats: bool = True,
    ) -> None:
        super().__init__(name, output_names, label_names, "micro")
        self._has_global_stats = has_global_stats

    def get_config(self) -> dict[str, Any]:
        return EvalMetric.get_config(self)  # It has no choice of average.

    def update(self, labels: Arrays | None, preds: Arrays) -> None:
        self._pool(sum((_Tally.of(*classes(*pair)) for pair in pairs(labels, preds)), _Tally()))

    def _score(self, statistics: _Tally) -> float:
        return statistics.correlation(undefined=math.nan)


@alias("pearsonr", "pearsoncorrelation")
class PearsonCorrelation(_Pooled):
    """Pearson's correlation between labels and one prediction for each."""

    _statistics = _Moments

    def __init__(
        self,
        name: str = "pearsonr",
        output_names: Names = None,
        label_names: Names = None,
        average: str = "macro",
    ) -> None:
        super().__init__(name, output_names, label_names, average)

    def update(self, labels: Arrays | None, preds: Arrays) -> None:
        for label, pred in pairs(labels, preds):
            self._pool(_Moments.of(*aligned(label, pred)))

    def _score(self, statistics: _Moments) -> float:
        return statistics.correlation()
