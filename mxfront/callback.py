"""What `fit` can call after a batch or an epoch. Log lines have MXNet's form, which tools parse."""

# Programs turn these lines on by setting the level of the root logger.
# ruff: noqa: LOG015

import logging
import math
import time
from collections.abc import Callable
from typing import Any

from mxfront._core.namespaces import export_own
from mxfront._formats.files import StrPath
from mxfront.model import BatchEndParam, save_checkpoint


def _every(period: int, save: Callable[..., None]) -> Callable[..., None]:
    """Return an epoch's callback that hands `save` the number of finished epochs and the model."""
    period = max(int(period), 1)

    def after_epoch(iter_no: int, sym: Any = None, arg: Any = None, aux: Any = None) -> None:
        finished = iter_no + 1
        if finished % period == 0:
            save(finished, sym, arg, aux)

    return after_epoch


def do_checkpoint(prefix: StrPath, period: int = 1) -> Callable[..., None]:
    """Return a callback that saves the symbol and the parameters every `period` epochs."""
    return _every(period, lambda *checkpoint: save_checkpoint(prefix, *checkpoint))


def module_checkpoint(
    mod: Any, prefix: StrPath, period: int = 1, save_optimizer_states: bool = False
) -> Callable[..., None]:
    """Return a callback that has a module save itself every `period` epochs."""
    return _every(
        period, lambda epoch, *_: mod.save_checkpoint(prefix, epoch, save_optimizer_states)
    )


def _read(metric: Any, reset: bool = False) -> list[tuple[str, Any]]:
    if metric is None:
        return []
    results = list(metric.get_name_value())
    if reset:
        metric.reset_local()
    return results


def log_train_metric(period: int, auto_reset: bool = False) -> Callable[[BatchEndParam], None]:
    """Return a callback that logs the metric every `period` batches, and may then restart it."""

    def after_batch(param: BatchEndParam) -> None:
        if param.nbatch % period == 0:
            for result in _read(param.eval_metric, auto_reset):
                logging.info("Iter[%d] Batch[%d] Train-%s=%f", param.epoch, param.nbatch, *result)

    return after_batch


class LogValidationMetricsCallback:
    """Logs the metric at the end of an evaluation."""

    def __call__(self, param: BatchEndParam) -> None:
        for result in _read(param.eval_metric):
            logging.info("Epoch[%d] Validation-%s=%f", param.epoch, *result)


class Speedometer:
    """Logs the samples a second and the metric every `frequent` batches.

    With `auto_reset`, each line's metric covers only the batches since the line before.
    """

    def __init__(self, batch_size: int, frequent: int = 50, auto_reset: bool = True) -> None:
        self.batch_size, self.frequent, self.auto_reset = batch_size, frequent, auto_reset
        self.init, self.last_count, self.tic = False, 0, 0.0

    def __call__(self, param: BatchEndParam) -> None:
        is_under_way = self.init and param.nbatch >= self.last_count
        self.init, self.last_count = True, param.nbatch
        if is_under_way:
            if param.nbatch % self.frequent:
                return
            self._report(param.epoch, param.nbatch, param.eval_metric)
        self.tic = time.time()

    def _report(self, epoch: int, batch: int, metric: Any) -> None:
        seconds = time.time() - self.tic
        rate = self.frequent * self.batch_size / seconds if seconds > 0 else math.inf
        if metric is None:
            place = f"Iter[{epoch}] Batch [{batch}]"
        else:
            first = batch - self.frequent if self.auto_reset else 0
            place = f"Epoch[{epoch}] Batch [{first}-{batch}]"
        results = "".join(f"\t{name}={value:f}" for name, value in _read(metric, self.auto_reset))
        logging.info("%s\tSpeed: %.2f samples/sec%s", place, rate, results)


class ProgressBar:
    """Logs a bar of `length` characters, which is full after `total` batches."""

    def __init__(self, total: int, length: int = 80) -> None:
        self.total, self.bar_len = total, length

    def __call__(self, param: BatchEndParam) -> None:
        bar = "=" * round(self.bar_len * param.nbatch / self.total)
        percent = math.ceil(100 * param.nbatch / self.total)
        logging.info("[%s] %d%%\r", bar.ljust(self.bar_len, "-"), percent)


export_own(globals())
