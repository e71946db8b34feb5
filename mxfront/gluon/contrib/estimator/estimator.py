"""The training loop."""

import copy
import logging
import sys
import warnings
from collections.abc import Callable
from typing import Any

from mxfront import metric
from mxfront._core.devices import Context, cpu
from mxfront.gluon._types import Init
from mxfront.gluon.block import Block
from mxfront.gluon.contrib.estimator.batch_processor import BatchProcessor
from mxfront.gluon.contrib.estimator.event_handler import (
    EventHandler,
    GradientUpdateHandler,
    Handlers,
    LoggingHandler,
    MetricHandler,
    Metrics,
    StoppingHandler,
    ValidationHandler,
    _announce,
    _metric_list,
)
from mxfront.gluon.data.dataloader import DataLoader
from mxfront.gluon.loss import Loss, SoftmaxCrossEntropyLoss
from mxfront.gluon.trainer import Trainer

__all__ = ["Estimator"]


class Estimator:
    """Trains `net` to lower `loss`, and evaluates it.

    By default it reports the loss (for a classifier the accuracy too), initializes what is not
    initialized, and uses SGD at a rate of 0.001. What validation lacks, training lends.
    """

    def __init__(
        self,
        net: Block,
        loss: Loss,
        train_metrics: Metrics = None,
        val_metrics: Metrics = None,
        initializer: Init = None,
        trainer: Trainer | None = None,
        context: Context | list[Context] | None = None,
        val_net: Block | None = None,
        val_loss: Loss | None = None,
        batch_processor: BatchProcessor | None = None,
    ) -> None:
        self.net, self.val_net = net, net if val_net is None else val_net
        self.loss, self.val_loss = _checked(loss, Loss), _checked(val_loss or loss, Loss)
        self.context = _listed(context or cpu(), Context)
        self.batch_processor = _checked(batch_processor or BatchProcessor(), BatchProcessor)
        self.train_metrics = _metric_list(train_metrics) or _default_metrics(loss)
        self.val_metrics = _metric_list(val_metrics) or copy.deepcopy(self.train_metrics)
        for phase, metrics in (("training", self.train_metrics), ("validation", self.val_metrics)):
            for each in metrics:
                each.name = f"{phase} {each.name}"
        self.logger = logging.Logger("Estimator", logging.INFO)  # noqa: LOG001 - One for each.
        self.logger.addHandler(logging.StreamHandler(sys.stdout))
        self._initialize(initializer)
        if trainer is None:
            warnings.warn("no trainer was given: using SGD at a rate of 0.001", stacklevel=2)
            trainer = Trainer(net.collect_params(), "sgd", {"learning_rate": 0.001})
        self.trainer = _checked(trainer, Trainer)
        self.max_epoch: int | None = None
        self.max_batch: int | None = None
        self.batch_axis = 0

    def _initialize(self, initializer: Init) -> None:
        try:
            for parameter in self.net.collect_params().values():
                parameter.list_ctx()
        except RuntimeError:
            options: dict[str, Any] = {"init": initializer} if initializer else {}
            self.net.initialize(ctx=self.context, **options)
        else:
            if initializer:
                warnings.warn(
                    "the network is initialized, so `initializer` is unused", stacklevel=3
                )

    def fit(
        self,
        train_data: DataLoader,
        val_data: DataLoader | None = None,
        epochs: int | None = None,
        event_handlers: Handlers = None,
        batches: int | None = None,
        batch_axis: int = 0,
    ) -> None:
        """Train for so many `epochs` or `batches`. A handler replaces the default of its class."""
        if bool(epochs) == bool(batches) or (epochs or batches or 0) < 0:
            raise ValueError("fit: give a positive number of either epochs or batches")
        _checked(train_data, DataLoader)
        self.max_epoch, self.max_batch, self.batch_axis = epochs, batches, batch_axis
        defaults = [GradientUpdateHandler(), StoppingHandler(), *_reporting(self.train_metrics)]
        if val_data is not None:
            defaults.append(ValidationHandler(val_data, self.evaluate))
        handlers = _handlers(event_handlers, defaults)
        _announce("train_begin", handlers, self)
        while not self._epoch(train_data, self.batch_processor.fit_batch, batch_axis, handlers):
            pass
        _announce("train_end", handlers, self)

    def evaluate(
        self, val_data: DataLoader, batch_axis: int = 0, event_handlers: Handlers = None
    ) -> None:
        """Read `val_data` once, and leave the results in `val_metrics`."""
        _checked(val_data, DataLoader)
        for each in self.val_metrics:
            each.reset()
        handlers = _handlers(event_handlers, _reporting(self.val_metrics))
        self._epoch(val_data, self.batch_processor.evaluate_batch, batch_axis, handlers)

    def _epoch(
        self, data: DataLoader, step: Callable[..., Any], axis: int, handlers: list[Any]
    ) -> bool:
        """Run one epoch, and tell whether a handler wants it to be the last."""
        _announce("epoch_begin", handlers, self)
        batch = None
        for batch in data:
            _announce("batch_begin", handlers, self, batch=batch)
            _, label, pred, loss = step(self, batch, axis)
            if _announce(
                "batch_end", handlers, self, batch=batch, pred=pred, label=label, loss=loss
            ):
                break
        if batch is None:
            raise ValueError("the DataLoader gave no batch")
        return _announce("epoch_end", handlers, self)

    def _skip(self, epochs: int, batches: int) -> None:
        """Shorten the training by what a checkpoint has done already."""
        self.max_epoch = self.max_epoch and self.max_epoch - epochs
        self.max_batch = self.max_batch and self.max_batch - batches
        if (self.max_epoch or self.max_batch or 0) <= 0:
            raise ValueError(f"nothing to resume: {epochs} epochs, {batches} batches are done")


def _checked(value: object, kind: type) -> Any:
    if not isinstance(value, kind):
        raise ValueError(f"Estimator: expected a {kind.__name__}, got {type(value).__name__}")
    return value


def _listed(values: object, kind: type) -> list[Any]:
    return [_checked(each, kind) for each in (values if isinstance(values, list) else [values])]


def _default_metrics(loss: Loss) -> list[Any]:
    accuracy = [metric.Accuracy()] if isinstance(loss, SoftmaxCrossEntropyLoss) else []
    return [*accuracy, metric.Loss(loss.name.rstrip("0123456789"))]


def _reporting(metrics: list[Any]) -> list[Any]:
    return [MetricHandler(metrics), LoggingHandler(metrics=metrics)]


def _handlers(given: Handlers, defaults: list[Any]) -> list[Any]:
    """Add the defaults whose class is missing, and put all in the order of their priority."""
    handlers = _listed(given or [], EventHandler)
    handlers += [new for new in defaults if not any(isinstance(old, type(new)) for old in handlers)]
    return sorted(handlers, key=lambda handler: getattr(handler, "priority", 0))
