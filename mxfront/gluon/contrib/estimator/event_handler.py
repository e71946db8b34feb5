"""The six moments at which an estimator calls its handlers, and the handlers that come with it."""

import io
import itertools
import math
import os
import re
import shutil
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mxfront import metric
from mxfront._core.namespaces import export_own
from mxfront._formats import checkpoint
from mxfront._formats.files import StrPath
from mxfront.metric import EvalMetric
from mxfront.optimizer._updater import read_notes

if TYPE_CHECKING:
    from mxfront.gluon.contrib.estimator.estimator import Estimator


class EventHandler:
    """Handlers run in rising order of their `priority` attribute, which is 0 if absent."""


Handlers = EventHandler | list[EventHandler] | None
Metrics = EvalMetric | Sequence[EvalMetric] | None


class TrainBegin(EventHandler):
    """A handler with the method `train_begin`."""

    def train_begin(self, estimator: "Estimator", *args: object, **kwargs: Any) -> None:
        """Act before the first epoch."""


class TrainEnd(EventHandler):
    """A handler with the method `train_end`."""

    def train_end(self, estimator: "Estimator", *args: object, **kwargs: Any) -> None:
        """Act after the last epoch."""


class EpochBegin(EventHandler):
    """A handler with the method `epoch_begin`."""

    def epoch_begin(self, estimator: "Estimator", *args: object, **kwargs: Any) -> None:
        """Act before an epoch."""


class EpochEnd(EventHandler):
    """A handler with the method `epoch_end`."""

    def epoch_end(self, estimator: "Estimator", *args: object, **kwargs: Any) -> Any:
        """Act after an epoch. A true result ends the training."""


class BatchBegin(EventHandler):
    """A handler with the method `batch_begin`."""

    def batch_begin(self, estimator: "Estimator", *args: object, **kwargs: Any) -> None:
        """Act before a batch, which comes as the keyword `batch`."""


class BatchEnd(EventHandler):
    """A handler with the method `batch_end`."""

    def batch_end(self, estimator: "Estimator", *args: object, **kwargs: Any) -> Any:
        """Act on the keywords `batch`, `pred`, `label` and `loss`. A true result ends the epoch."""


_MIXINS = {
    "train_begin": TrainBegin,
    "train_end": TrainEnd,
    "epoch_begin": EpochBegin,
    "epoch_end": EpochEnd,
    "batch_begin": BatchBegin,
    "batch_end": BatchEnd,
}


def _announce(
    event: str, handlers: list[EventHandler], estimator: "Estimator", **details: object
) -> bool:
    """Call every handler that listens for `event`, and tell whether any asked to stop."""
    listeners = (handler for handler in handlers if isinstance(handler, _MIXINS[event]))
    answers = [getattr(handler, event)(estimator, **details) for handler in listeners]
    return any(answers)


class _Counting(TrainBegin, BatchEnd, EpochEnd):
    """Counts the batches and epochs that have ended, and acts whenever a period is full."""

    current_batch = current_epoch = 0
    batch_period: int | None = None
    epoch_period: int | None = None

    def train_begin(self, estimator: "Estimator", *args: object, **kwargs: Any) -> None:
        self.current_batch = self.current_epoch = 0

    def batch_end(self, estimator: "Estimator", *args: object, **kwargs: Any) -> Any:
        if self.batch_period and (self.current_batch + 1) % self.batch_period == 0:
            self._act(estimator)
        self.current_batch += 1

    def epoch_end(self, estimator: "Estimator", *args: object, **kwargs: Any) -> Any:
        if self.epoch_period and (self.current_epoch + 1) % self.epoch_period == 0:
            self._act(estimator)
        self.current_epoch += 1

    def _act(self, estimator: "Estimator") -> None:
        raise NotImplementedError


def _metric_list(metrics: object) -> list[EvalMetric]:
    """Flatten None, a metric, a composite one or a list of these."""
    if isinstance(metrics, metric.CompositeEvalMetric):
        metrics = metrics.metrics
    if isinstance(metrics, EvalMetric):
        return [metrics]
    if not isinstance(metrics, list | tuple | None):
        raise TypeError(f"expected a metric or a list of them, got {metrics!r}")
    return [single for part in metrics or () for single in _metric_list(part)]


class StoppingHandler(_Counting):
    """Ends the training after the estimator's `max_epoch` epochs or `max_batch` batches."""

    def __init__(self, max_epoch: int | None = None, max_batch: int | None = None) -> None:
        self.max_epoch, self.max_batch, self.stop_training = max_epoch, max_batch, False

    def train_begin(self, estimator: "Estimator", *args: object, **kwargs: Any) -> None:
        super().train_begin(estimator)
        self.stop_training = False

    def batch_end(self, estimator: "Estimator", *args: object, **kwargs: Any) -> bool:
        super().batch_end(estimator)
        self.stop_training |= self.current_batch in (self.max_batch, estimator.max_batch)
        return self.stop_training

    def epoch_end(self, estimator: "Estimator", *args: object, **kwargs: Any) -> bool:
        super().epoch_end(estimator)
        self.stop_training |= self.current_epoch in (self.max_epoch, estimator.max_epoch)
        return self.stop_training


class GradientUpdateHandler(BatchEnd):
    """Steps the trainer after every batch."""

    def __init__(self, priority: float = -2000) -> None:
        self.priority = priority

    def batch_end(self, estimator: "Estimator", *args: object, **kwargs: Any) -> None:
        estimator.trainer.step(sum(len(part) for part in kwargs["loss"]))


class MetricHandler(EpochBegin, BatchEnd):
    """Resets `metrics` before an epoch, and updates them after every batch."""

    def __init__(self, metrics: Metrics, priority: float = -1000) -> None:
        self.metrics, self.priority = _metric_list(metrics), priority

    def epoch_begin(self, estimator: "Estimator", *args: object, **kwargs: Any) -> None:
        for each in self.metrics:
            each.reset()

    def batch_end(self, estimator: "Estimator", *args: object, **kwargs: Any) -> None:
        for each in self.metrics:
            each.update(
                kwargs["label"], kwargs["loss" if isinstance(each, metric.Loss) else "pred"]
            )


@dataclass(eq=False, repr=False)
class ValidationHandler(_Counting):
    """Calls `eval_fn` on `val_data` every `epoch_period` epochs and `batch_period` batches."""

    val_data: Any
    eval_fn: Callable[..., Any]
    epoch_period: int | None = 1
    batch_period: int | None = None
    priority: float = -1000
    event_handlers: Handlers = None

    def _act(self, estimator: "Estimator") -> None:
        self.eval_fn(
            val_data=self.val_data,
            batch_axis=estimator.batch_axis,
            event_handlers=self.event_handlers,
        )


class LoggingHandler(_Counting, TrainEnd, EpochBegin, BatchBegin):
    """Logs `metrics` after each epoch and, if `log_interval` is a number, that many batches."""

    def __init__(
        self, log_interval: int | str = "epoch", metrics: Metrics = None, priority: float = math.inf
    ) -> None:
        if log_interval != "epoch" and not isinstance(log_interval, int):
            raise ValueError(f"log_interval: expected 'epoch' or a number, got {log_interval!r}")
        self.log_interval, self.priority = log_interval, priority
        self.batch_period = log_interval if isinstance(log_interval, int) else None
        self.metrics = _metric_list(metrics)
        self._train_start = self._epoch_start = time.monotonic()

    def train_begin(self, estimator: "Estimator", *args: object, **kwargs: Any) -> None:
        super().train_begin(estimator)
        self._train_start = time.monotonic()
        optimizer = type(estimator.trainer.optimizer).__name__
        estimator.logger.info("Training with %s at %g", optimizer, estimator.trainer.learning_rate)

    def epoch_begin(self, estimator: "Estimator", *args: object, **kwargs: Any) -> None:
        self.current_batch, self._epoch_start = 0, time.monotonic()

    def epoch_end(self, estimator: "Estimator", *args: object, **kwargs: Any) -> None:
        self._report(estimator, f"[Epoch {self.current_epoch}]", self._epoch_start)
        super().epoch_end(estimator)

    def train_end(self, estimator: "Estimator", *args: object, **kwargs: Any) -> None:
        self._report(estimator, f"[All {self.current_epoch} epochs]", self._train_start)

    def _act(self, estimator: "Estimator") -> None:
        place = f"[Epoch {self.current_epoch}][Batch {self.current_batch}]"
        self._report(estimator, place, self._epoch_start)

    def _report(self, estimator: "Estimator", place: str, since: float) -> None:
        values = "".join(", {}: {:.4f}".format(*each.get()) for each in self.metrics)
        estimator.logger.info("%s %.3fs%s", place, time.monotonic() - since, values)


# For a metric that does not say which way is better: words in its name, and the sign they give.
# The first to match counts, so "f1 loss" falls.
_WORDS = {
    r"(?<!\bg)loss|\berr|err(ors?)?\b|entropy|perplex|(cost|dist|distance)\b|diverg": -1,
    r"\b(r?mse|mae|mape|nll|ce|ppl|[wc]er|l[12]|brier)\b|\bin(acc|corr)": -1,
    r"acc(?!um)|f1|score|precision|recall|corr|\b(m?iou|m?ap|auc|dice|bleu|rouge|psnr|ssim|r2)": 1,
}


def _direction(monitor: EvalMetric) -> int:
    """Return 1 if a metric should rise, and -1 if it should fall."""
    if monitor.higher_is_better is not None:
        return 1 if monitor.higher_is_better else -1
    own, *bases = (kind.__name__ for kind in type(monitor).__mro__)
    for name in (f"{monitor.name} {own}", *bases):
        words = re.sub(r"_|(?<=[a-z]{2})(?=[A-Z])", " ", name).lower()
        for pattern, sign in _WORDS.items():
            if re.search(pattern, words):
                return sign
    raise ValueError(f"should {monitor.name!r} rise or fall? Give mode='max' or mode='min'")


class _Watcher(_Counting):
    """Remembers the best value of `monitor`: the highest for mode "max", the lowest for "min".

    Mode "auto" asks the metric.
    """

    def __init__(self, monitor: Any, mode: str, start: float | None = None) -> None:
        if mode not in ("auto", "min", "max"):
            raise ValueError(f"mode: expected auto, min or max, got {mode!r}")
        self.monitor, self._sign = monitor, 1 if mode == "max" else -1
        if mode == "auto" and monitor is not None:
            self._sign = _direction(monitor)
        self.best = self._start = -self._sign * math.inf if start is None else start

    def train_begin(self, estimator: "Estimator", *args: object, **kwargs: Any) -> None:
        super().train_begin(estimator)
        self.best = self._start

    def _improved(self, margin: float = 0) -> bool:
        value = self.monitor.get()[1]
        if better := bool(self._sign * (value - self.best) > margin):
            self.best = value
        return better


def _require_metric(monitor: object) -> None:
    if not isinstance(monitor, EvalMetric):
        raise ValueError(f"monitor: expected one of the estimator's metrics, got {monitor!r}")


class EarlyStoppingHandler(_Watcher, TrainEnd):
    """Stops after `patience` epochs in a row that did not beat the best by over `min_delta`."""

    def __init__(
        self,
        monitor: EvalMetric,
        min_delta: float = 0,
        patience: int = 0,
        mode: str = "auto",
        baseline: float | None = None,
    ) -> None:
        _require_metric(monitor)
        super().__init__(monitor, mode, baseline)
        self.min_delta, self.patience, self.baseline = min_delta, patience, baseline
        self.wait, self.stopped_epoch, self.stop_training = 0, 0, False

    def train_begin(self, estimator: "Estimator", *args: object, **kwargs: Any) -> None:
        super().train_begin(estimator)
        self.wait, self.stopped_epoch, self.stop_training = 0, 0, False

    def epoch_end(self, estimator: "Estimator", *args: object, **kwargs: Any) -> bool:
        if not math.isnan(self.monitor.get()[1]):  # NaN until validation has first run.
            self.wait = 0 if self._improved(self.min_delta) else self.wait + 1
        if self.wait >= max(self.patience, 1):
            self.stopped_epoch, self.stop_training = self.current_epoch, True
        super().epoch_end(estimator)
        return self.stop_training

    def train_end(self, estimator: "Estimator", *args: object, **kwargs: Any) -> None:
        if self.stop_training:
            estimator.logger.info("Stopped early: %s no longer improves", self.monitor.name)


class CheckpointHandler(_Watcher):
    """Saves `PREFIX-epochEbatchB.params` and `.states`, and keeps the newest `max_checkpoints`.

    `resume_from_checkpoint` loads the newest checkpoint in `model_dir`, and takes what it had done
    off the length of the training. `save_best` also keeps `PREFIX-best`, as judged by `monitor`,
    over this run and those that it resumes.
    """

    def __init__(
        self,
        model_dir: StrPath,
        model_prefix: str = "model",
        monitor: EvalMetric | None = None,
        verbose: int = 0,
        save_best: bool = False,
        mode: str = "auto",
        epoch_period: int | None = 1,
        batch_period: int | None = None,
        max_checkpoints: int = 5,
        resume_from_checkpoint: bool = False,
    ) -> None:
        if save_best:
            _require_metric(monitor)
        super().__init__(monitor if save_best else None, mode)
        self.monitor = monitor
        os.makedirs(model_dir, exist_ok=True)
        self.model_dir, self.model_prefix = model_dir, model_prefix
        self.verbose, self.save_best, self.max_checkpoints = verbose, save_best, max_checkpoints
        self.epoch_period, self.batch_period = epoch_period, batch_period
        self.resume_from_checkpoint = resume_from_checkpoint
        self.saved_checkpoints: list[str] = []

    def train_begin(self, estimator: "Estimator", *args: object, **kwargs: Any) -> None:
        super().train_begin(estimator)
        if not self.resume_from_checkpoint:
            return
        if self.save_best:
            self._recall_best(estimator)
        pattern = re.compile(rf"{re.escape(self.model_prefix)}-epoch(\d+)batch(\d+)\.states")
        found = filter(None, map(pattern.fullmatch, os.listdir(self.model_dir)))
        if newest := max(found, key=lambda match: (int(match[1]), int(match[2])), default=None):
            name = newest[0].removesuffix(".states")
            estimator.net.load_parameters(self._path(f"{name}.params"), ctx=estimator.context)
            estimator.trainer.load_states(self._path(f"{name}.states"))
            self.current_epoch, self.current_batch = int(newest[1]) + 1, int(newest[2])
            estimator._skip(self.current_epoch, self.current_batch)

    def _recall_best(self, estimator: "Estimator") -> None:
        """Find the value to beat. A best checkpoint whose value is unknown is copied aside."""
        stem = self._path(f"{self.model_prefix}-best")
        if not os.path.exists(f"{stem}.params"):
            return
        notes = {}
        if os.path.exists(f"{stem}.states"):
            notes = read_notes(f"{stem}.states", estimator.trainer.optimizer)
        if notes.get("monitor") == self.monitor.name:
            self.best = notes["value"]
            return
        names = (f"{stem}-earlier{number}" for number in itertools.count(1))
        aside = next(name for name in names if not os.path.exists(f"{name}.params"))
        for suffix in (".states", ".params"):
            with suppress(FileNotFoundError):
                shutil.copyfile(stem + suffix, aside + suffix)
        estimator.logger.info("%s has no %s on record: kept as %s", stem, self.monitor.name, aside)

    def _path(self, name: str) -> str:
        return os.path.join(self.model_dir, name)

    def _act(self, estimator: "Estimator") -> None:
        # The best goes first, since a resumed training does not repeat what the other records.
        if self.save_best and self._improved():
            notes = {"monitor": self.monitor.name, "value": float(self.best)}
            self._save(estimator, f"{self.model_prefix}-best", **notes)
        name = f"{self.model_prefix}-epoch{self.current_epoch}batch{self.current_batch}"
        self._save(estimator, name)
        if name not in self.saved_checkpoints:
            self.saved_checkpoints.append(name)
        if len(self.saved_checkpoints) > self.max_checkpoints:
            oldest = self._path(self.saved_checkpoints.pop(0))
            for suffix in (".states", ".params"):
                Path(oldest + suffix).unlink(missing_ok=True)

    def _save(self, estimator: "Estimator", name: str, **notes: Any) -> None:
        companions, states = {}, io.BytesIO()
        if graph := getattr(estimator.net, "_cached_graph", None):
            companions[self._path(f"{self.model_prefix}-symbol.json")] = graph[1].tojson().encode()
        estimator.trainer._save_states(states, **notes)
        companions[self._path(f"{name}.states")] = states.getvalue()  # Last: resuming looks for it.
        checkpoint.save(self._path(f"{name}.params"), estimator.net.save_parameters, companions)
        if self.verbose:
            estimator.logger.info("Saved %s", self._path(name))


export_own(globals())
