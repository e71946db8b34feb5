"""The handlers that come with the estimator."""

import math
import time
from collections.abc import Callable
from typing import Any

from mxfront import _pickling, metric
from mxfront.gluon.contrib.estimator._events import (
    BatchBegin,
    BatchEnd,
    Counting,
    EpochBegin,
    EpochEnd,
    EventHandler,
    TrainBegin,
    TrainEnd,
)
from mxfront.gluon.contrib.estimator._monitoring import CheckpointHandler, EarlyStoppingHandler

__all__ = [
    "BatchBegin",
    "BatchEnd",
    "CheckpointHandler",
    "EarlyStoppingHandler",
    "EpochBegin",
    "EpochEnd",
    "EventHandler",
    "GradientUpdateHandler",
    "LoggingHandler",
    "MetricHandler",
    "StoppingHandler",
    "TrainBegin",
    "TrainEnd",
    "ValidationHandler",
]


def _metric_list(metrics: Any) -> list[Any]:
    """Flatten None, a metric, a composite one or a list of these."""
    if isinstance(metrics, metric.CompositeEvalMetric):
        metrics = metrics.metrics
    if isinstance(metrics, metric.EvalMetric):
        return [metrics]
    if not isinstance(metrics, list | tuple | None):
        raise TypeError(f"expected a metric or a list of them, got {metrics!r}")
    return [single for part in metrics or () for single in _metric_list(part)]


class StoppingHandler(Counting):
    """Ends the training after the estimator's `max_epoch` epochs or `max_batch` batches."""

    def __init__(self, max_epoch: int | None = None, max_batch: int | None = None) -> None:
        self.max_epoch, self.max_batch, self.stop_training = max_epoch, max_batch, False

    def train_begin(self, estimator: Any, *args: Any, **kwargs: Any) -> None:
        super().train_begin(estimator)
        self.stop_training = False

    def batch_end(self, estimator: Any, *args: Any, **kwargs: Any) -> bool:
        super().batch_end(estimator)
        self.stop_training |= self.current_batch in (self.max_batch, estimator.max_batch)
        return self.stop_training

    def epoch_end(self, estimator: Any, *args: Any, **kwargs: Any) -> bool:
        super().epoch_end(estimator)
        self.stop_training |= self.current_epoch in (self.max_epoch, estimator.max_epoch)
        return self.stop_training


class GradientUpdateHandler(BatchEnd):
    """Steps the trainer after every batch."""

    def __init__(self, priority: float = -2000) -> None:
        self.priority = priority

    def batch_end(self, estimator: Any, *args: Any, **kwargs: Any) -> None:
        estimator.trainer.step(sum(len(part) for part in kwargs["loss"]))


class MetricHandler(EpochBegin, BatchEnd):
    """Resets `metrics` before an epoch, and updates them after every batch."""

    def __init__(self, metrics: Any, priority: float = -1000) -> None:
        self.metrics, self.priority = _metric_list(metrics), priority

    def epoch_begin(self, estimator: Any, *args: Any, **kwargs: Any) -> None:
        for each in self.metrics:
            each.reset()

    def batch_end(self, estimator: Any, *args: Any, **kwargs: Any) -> None:
        for each in self.metrics:
            each.update(
                kwargs["label"], kwargs["loss" if isinstance(each, metric.Loss) else "pred"]
            )


class ValidationHandler(Counting):
    """Calls `eval_fn` on `val_data` every `epoch_period` epochs and `batch_period` batches."""

    def __init__(
        self,
        val_data: Any,
        eval_fn: Callable[..., Any],
        epoch_period: int | None = 1,
        batch_period: int | None = None,
        priority: float = -1000,
        event_handlers: Any = None,
    ) -> None:
        self.val_data, self.eval_fn, self.event_handlers = val_data, eval_fn, event_handlers
        self.epoch_period, self.batch_period, self.priority = epoch_period, batch_period, priority

    def _act(self, estimator: Any) -> None:
        self.eval_fn(
            val_data=self.val_data,
            batch_axis=estimator.batch_axis,
            event_handlers=self.event_handlers,
        )


class LoggingHandler(Counting, TrainEnd, EpochBegin, BatchBegin):
    """Logs `metrics` after each epoch and, if `log_interval` is a number, that many batches."""

    def __init__(
        self, log_interval: int | str = "epoch", metrics: Any = None, priority: float = math.inf
    ) -> None:
        if log_interval != "epoch" and not isinstance(log_interval, int):
            raise ValueError(f"log_interval: expected 'epoch' or a number, got {log_interval!r}")
        self.log_interval, self.priority = log_interval, priority
        self.batch_period = log_interval if isinstance(log_interval, int) else None
        self.metrics = _metric_list(metrics)
        self._train_start = self._epoch_start = time.monotonic()

    def train_begin(self, estimator: Any, *args: Any, **kwargs: Any) -> None:
        super().train_begin(estimator)
        self._train_start = time.monotonic()
        optimizer = type(estimator.trainer.optimizer).__name__
        estimator.logger.info("Training with %s at %g", optimizer, estimator.trainer.learning_rate)

    def epoch_begin(self, estimator: Any, *args: Any, **kwargs: Any) -> None:
        self.current_batch, self._epoch_start = 0, time.monotonic()

    def epoch_end(self, estimator: Any, *args: Any, **kwargs: Any) -> None:
        self._report(estimator, f"[Epoch {self.current_epoch}]", self._epoch_start)
        super().epoch_end(estimator)

    def train_end(self, estimator: Any, *args: Any, **kwargs: Any) -> None:
        self._report(estimator, f"[All {self.current_epoch} epochs]", self._train_start)

    def _act(self, estimator: Any) -> None:
        place = f"[Epoch {self.current_epoch}][Batch {self.current_batch}]"
        self._report(estimator, place, self._epoch_start)

    def _report(self, estimator: Any, place: str, since: float) -> None:
        values = "".join(", {}: {:.4f}".format(*each.get()) for each in self.metrics)
        estimator.logger.info("%s %.3fs%s", place, time.monotonic() - since, values)


_pickling.publish(globals())
