"""A module whose gradients are corrected against a snapshot of its weights."""

from collections.abc import Iterator, Sequence
from typing import Any

from mxfront.io._protocol import DataBatch, DataIter
from mxfront.module.module import Module
from mxfront.ndarray._array import NDArray


class SVRGModule(Module):
    """A `Module` that takes a snapshot every `update_freq` epochs of `fit`.

    A step follows the batch's gradient, less the batch's gradient at the snapshot, plus the mean
    gradient of all batches there. Until the first snapshot it follows the batch's gradient alone.
    """

    _snapshot: Module | None = None

    def __init__(self, *args: Any, update_freq: int | None = None, **kwargs: Any) -> None:
        if not isinstance(update_freq, int):
            raise TypeError(f"update_freq: expected a number of epochs, got {update_freq!r}")
        if update_freq < 1:
            raise ValueError(f"update_freq: expected at least 1, got {update_freq}")
        super().__init__(*args, **kwargs)
        self.update_freq, self._arguments = update_freq, (args, kwargs)

    def update_full_grads(self, train_data: DataIter) -> None:
        """Take a snapshot, and its mean gradient over `train_data`, which then needs a reset."""
        self._require_params()
        args, kwargs = self._arguments
        snapshot = Module(*args, **kwargs)
        requests = self._exec_group.grad_req
        writes = {name: "null" if how == "null" else "write" for name, how in requests.items()}
        snapshot.bind(self.data_shapes, self._usual_labels, grad_req=writes)
        snapshot.set_params(*self.get_params())
        sums = [each.zeros_like() for each in _gradients(snapshot)]
        batches = 0.0
        train_data.reset()
        for batch in train_data:
            snapshot.forward_backward(batch)
            for total, gradient in zip(sums, _gradients(snapshot), strict=True):
                total += gradient
            batches += 1 - (batch.pad or 0) / len(batch.data[0])
        if not batches:
            raise ValueError("train_data has no batch to take the mean gradient over")
        self._snapshot, self._means = snapshot, [total / batches for total in sums]

    def forward(self, data_batch: DataBatch, is_train: bool | None = None) -> None:
        if self._snapshot and (self.for_training if is_train is None else is_train):
            if self._state_names:
                self._snapshot.set_states(self.get_states(merge_multi_context=False))
            self._snapshot.forward(data_batch, True)
        super().forward(data_batch, is_train)

    def backward(self, out_grads: NDArray | Sequence[NDArray] | None = None) -> None:
        super().backward(out_grads)
        if self._snapshot:
            self._snapshot.backward(out_grads)
            rows = zip(_gradients(self), _gradients(self._snapshot), self._means, strict=True)
            for gradient, at_snapshot, mean in rows:
                gradient += mean - at_snapshot

    def _begin_epoch(self, epoch: int, train_data: DataIter) -> None:
        if epoch % self.update_freq == 0:
            self.update_full_grads(train_data)
            train_data.reset()


def _gradients(module: Module) -> Iterator[NDArray]:
    """Iterate over the gradient of each trained parameter, on each context."""
    return (
        each for copies in module._exec_group.grad_arrays for each in copies if each is not None
    )
