"""Handlers that watch a metric: to keep the best weights, or to stop when it stalls."""

import io
import itertools
import math
import os
import re
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from mxfront.formats import checkpoint
from mxfront.gluon.contrib.estimator._events import Counting, TrainEnd
from mxfront.metric import EvalMetric
from mxfront.optimizer._updater import read_notes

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


class _Watcher(Counting):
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

    def train_begin(self, estimator: Any, *args: Any, **kwargs: Any) -> None:
        super().train_begin(estimator)
        self.best = self._start

    def _improved(self, margin: float = 0) -> bool:
        value = self.monitor.get()[1]
        if better := bool(self._sign * (value - self.best) > margin):
            self.best = value
        return better


def _require_metric(monitor: Any) -> None:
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

    def train_begin(self, estimator: Any, *args: Any, **kwargs: Any) -> None:
        super().train_begin(estimator)
        self.wait, self.stopped_epoch, self.stop_training = 0, 0, False

    def epoch_end(self, estimator: Any, *args: Any, **kwargs: Any) -> bool:
        if not math.isnan(self.monitor.get()[1]):  # NaN until validation has first run.
            self.wait = 0 if self._improved(self.min_delta) else self.wait + 1
        if self.wait >= max(self.patience, 1):
            self.stopped_epoch, self.stop_training = self.current_epoch, True
        super().epoch_end(estimator)
        return self.stop_training

    def train_end(self, estimator: Any, *args: Any, **kwargs: Any) -> None:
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
        model_dir: str | os.PathLike[str],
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

    def train_begin(self, estimator: Any, *args: Any, **kwargs: Any) -> None:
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

    def _recall_best(self, estimator: Any) -> None:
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

    def _act(self, estimator: Any) -> None:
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

    def _save(self, estimator: Any, name: str, **notes: Any) -> None:
        companions, states = {}, io.BytesIO()
        if graph := getattr(estimator.net, "_cached_graph", None):
            companions[self._path(f"{self.model_prefix}-symbol.json")] = graph[1].tojson().encode()
        estimator.trainer._save_states(states, **notes)
        companions[self._path(f"{name}.states")] = states.getvalue()  # Last: resuming looks for it.
        checkpoint.save(self._path(f"{name}.params"), estimator.net.save_parameters, companions)
        if self.verbose:
            estimator.logger.info("Saved %s", self._path(name))
