"""What an estimator does with one batch."""

from typing import TYPE_CHECKING, Any

from mxfront import autograd
from mxfront.gluon.block import Block
from mxfront.gluon.utils import split_and_load

if TYPE_CHECKING:
    from mxfront.gluon.contrib.estimator.estimator import Estimator

__all__ = ["BatchProcessor"]

_Step = tuple[list[Any], list[Any], list[Any], list[Any]]


class BatchProcessor:
    """Handles batches of (data, label). Subclass it for networks with other inputs or outputs.

    Both methods return data, labels, predictions and losses, each a list with an entry per context.
    """

    def evaluate_batch(self, estimator: "Estimator", val_batch: Any, batch_axis: int = 0) -> _Step:
        """Run the validation network."""
        data, label = self._get_data_and_label(val_batch, estimator.context, batch_axis)
        return _forward(estimator.val_net, estimator.val_loss, data, label)

    def fit_batch(self, estimator: "Estimator", train_batch: Any, batch_axis: int = 0) -> _Step:
        """Run the network and compute its gradients. A handler applies them."""
        data, label = self._get_data_and_label(train_batch, estimator.context, batch_axis)
        with autograd.record():
            step = _forward(estimator.net, estimator.loss, data, label)
        autograd.backward(step[-1])
        return step

    def _get_data_and_label(self, batch: Any, ctx: Any, batch_axis: int = 0) -> tuple[Any, Any]:
        return split_and_load(batch[0], ctx, batch_axis), split_and_load(batch[1], ctx, batch_axis)


def _forward(net: Block, loss: Block, data: list[Any], label: list[Any]) -> _Step:
    pred = list(map(net, data))
    return data, label, pred, list(map(loss, pred, label))
