"""What every module can do, and the loops that are built from it."""

import logging
import time
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np

from mxfront import ndarray as nd
from mxfront._formats.files import StrPath
from mxfront._ops.registry import Array
from mxfront.base import _as_list
from mxfront.initializer import Fill, Uniform
from mxfront.io._protocol import DataBatch, DataIter
from mxfront.metric._base import EvalMetric, Metrics
from mxfront.metric._base import create as create_metric
from mxfront.model import BatchEndParam, _read_params, _write_params
from mxfront.module._checks import (
    _check_input_names,
    _check_names_match,
    _parse_data_desc,
    require,
)
from mxfront.module._types import (
    Callbacks,
    Filling,
    GivenParams,
    GradReq,
    Log,
    Options,
    Params,
    RowIds,
    Shapes,
    Solver,
    States,
    Store,
)
from mxfront.monitor import Monitor
from mxfront.ndarray._array import NDArray

__all__ = ["BaseModule", "_as_list", "_check_input_names", "_check_names_match", "_parse_data_desc"]

DEFAULT_INITIALIZER = Uniform(0.01)
DEFAULT_OPTIMIZER_PARAMS = (("learning_rate", 0.01),)


class Logging:
    """An object that can be pickled and copied although its `logger` is the `logging` module."""

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not logging}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"logger": logging} | state)


class BaseModule(Logging):
    """A computation with parameters, which is bound, initialised and given an optimizer, in turn.

    A subclass supplies the single steps, and inherits `fit`, `score` and `predict`.
    """

    def __init__(self, logger: Log = logging) -> None:
        self.logger = logger
        self.binded = False
        self.for_training = False
        self.inputs_need_grad = False
        self.params_initialized = False
        self.optimizer_initialized = False
        self._symbol: Any = None

    # Loops over data.

    def fit(
        self,
        train_data: DataIter,
        eval_data: DataIter | None = None,
        eval_metric: Metrics = "acc",
        epoch_end_callback: Callbacks = None,
        batch_end_callback: Callbacks = None,
        kvstore: Store = "local",
        optimizer: Solver = "sgd",
        optimizer_params: Options = DEFAULT_OPTIMIZER_PARAMS,
        eval_end_callback: Callbacks = None,
        eval_batch_end_callback: Callbacks = None,
        initializer: Fill | None = DEFAULT_INITIALIZER,
        arg_params: GivenParams = None,
        aux_params: GivenParams = None,
        allow_missing: bool = False,
        force_rebind: bool = False,
        force_init: bool = False,
        begin_epoch: int = 0,
        num_epoch: int | None = None,
        validation_metric: Metrics | None = None,
        monitor: Monitor | None = None,
        sparse_row_id_fn: RowIds = None,
    ) -> None:
        """Set the module up, and train it from `begin_epoch` until `num_epoch`.

        Each callback is a function or a list of them. `epoch_end_callback` gets the epoch, the
        symbol and the two dicts of `get_params`; the others get a `BatchEndParam`.
        """
        if num_epoch is None:
            raise AssertionError("fit needs num_epoch")
        # By keyword, since a subclass may take only `**kwargs`.
        shapes = {"data_shapes": train_data.provide_data, "label_shapes": train_data.provide_label}
        values: dict[str, Any] = {"arg_params": arg_params, "aux_params": aux_params}
        self.bind(**shapes, for_training=True, force_rebind=force_rebind)
        self.init_params(
            initializer=initializer, **values, allow_missing=allow_missing, force_init=force_init
        )
        self.init_optimizer(kvstore=kvstore, optimizer=optimizer, optimizer_params=optimizer_params)
        if monitor is not None:
            self.install_monitor(monitor)
        validation_metric = eval_metric if validation_metric is None else validation_metric
        eval_metric = create_metric(eval_metric)

        # Callbacks look into `locals`, so `self` and `data_batch` keep these names.
        for epoch in range(begin_epoch, num_epoch):
            started = time.perf_counter()
            eval_metric.reset()
            self._begin_epoch(epoch, train_data)
            batches = iter(train_data)
            nbatch, upcoming = 0, next(batches, None)
            if upcoming is None:
                raise ValueError(
                    f"train_data has no batch for epoch {epoch}; does it need a reset?"
                )
            while (data_batch := upcoming) is not None:
                if monitor is not None:
                    monitor.tic()
                self.forward_backward(data_batch)
                self.update()
                self._measure(eval_metric, data_batch)
                # Only now: an iterator may reuse a batch's memory for the next.
                if (upcoming := next(batches, None)) is not None:
                    self.prepare(upcoming, sparse_row_id_fn=sparse_row_id_fn)
                else:  # Before a callback resets the metric.
                    results = eval_metric.get_global_name_value()
                if monitor is not None:
                    monitor.toc_print()
                if batch_end_callback is not None:
                    _notify(batch_end_callback, BatchEndParam(epoch, nbatch, eval_metric, locals()))
                nbatch += 1
            self._log_results(epoch, "Train", results)
            self.logger.info("Epoch[%d] Time cost=%.3f", epoch, time.perf_counter() - started)

            # The round trip gives every context the mean of their auxiliary states.
            arg_params, aux_params = self.get_params()
            self.set_params(arg_params, aux_params)
            _notify(epoch_end_callback, epoch, self.symbol, arg_params, aux_params)
            if eval_data is not None:
                results = self.score(
                    eval_data,
                    validation_metric,
                    score_end_callback=eval_end_callback,
                    batch_end_callback=eval_batch_end_callback,
                    epoch=epoch,
                )
                self._log_results(epoch, "Validation", results)
            train_data.reset()

    def _begin_epoch(self, epoch: int, train_data: DataIter) -> None:
        """Do what a subclass needs before an epoch of `fit`."""

    def score(
        self,
        eval_data: DataIter,
        eval_metric: Metrics,
        num_batch: int | None = None,
        batch_end_callback: Callbacks = None,
        score_end_callback: Callbacks = None,
        reset: bool = True,
        epoch: int = 0,
        sparse_row_id_fn: RowIds = None,
    ) -> list[tuple[str, float]]:
        """Return the metric's names and values over the data, padding included."""
        eval_metric = create_metric(eval_metric)
        eval_metric.reset()
        nbatch = 0
        for eval_batch in self._evaluated(eval_data, num_batch, reset, sparse_row_id_fn):
            self._measure(eval_metric, eval_batch)
            if batch_end_callback is not None:
                _notify(batch_end_callback, BatchEndParam(epoch, nbatch, eval_metric, locals()))
            nbatch += 1
        _notify(score_end_callback, BatchEndParam(epoch, nbatch, eval_metric, locals()))
        return eval_metric.get_name_value()

    def iter_predict(
        self,
        eval_data: DataIter,
        num_batch: int | None = None,
        reset: bool = True,
        sparse_row_id_fn: RowIds = None,
    ) -> Iterator[tuple[list[NDArray], int, DataBatch]]:
        """Yield each batch's outputs without padding, its number and the batch itself.

        The next batch may overwrite the outputs.
        """
        batches = self._evaluated(eval_data, num_batch, reset, sparse_row_id_fn)
        for number, batch in enumerate(batches):
            yield [without_padding(output, batch) for output in self.get_outputs()], number, batch

    def predict(
        self,
        eval_data: DataIter | NDArray | Array,
        num_batch: int | None = None,
        merge_batches: bool = True,
        reset: bool = True,
        always_output_list: bool = False,
        sparse_row_id_fn: RowIds = None,
    ) -> Any:
        """Return the outputs for an iterator's data, or the first output for one array.

        Merged, they are one array for each output, in a list if there are several or if
        `always_output_list` is set. Otherwise they are a list of outputs for each batch.
        """
        if isinstance(eval_data, NDArray | np.ndarray):
            data = eval_data if isinstance(eval_data, NDArray) else nd.array(eval_data)
            self.forward(DataBatch([data]), is_train=False)
            return self.get_outputs()[0].copy()
        if not hasattr(eval_data, "provide_data"):
            kind = type(eval_data).__name__
            raise ValueError(f"expected a DataIter, an NDArray or a NumPy array, got {kind}")
        batches = [
            [output.copy() for output in outputs]
            for outputs, _, _ in self.iter_predict(eval_data, num_batch, reset, sparse_row_id_fn)
        ]
        if not (batches and merge_batches):
            return batches
        merged = [nd.concat(*parts, dim=0) for parts in zip(*batches, strict=True)]
        return merged if len(merged) > 1 or always_output_list else merged[0]

    def forward_backward(self, data_batch: DataBatch) -> None:
        """Compute the outputs and the gradients for a training batch."""
        self.forward(data_batch, is_train=True)
        self.backward()

    def _evaluated(
        self, data: DataIter, num_batch: int | None, reset: bool, sparse_row_id_fn: RowIds
    ) -> Iterator[DataBatch]:
        """Yield each batch once its outputs are computed."""
        self._require_params()
        if reset:
            data.reset()
        for batch in islice(data, None if num_batch is None or num_batch < 0 else int(num_batch)):
            self.prepare(batch, sparse_row_id_fn=sparse_row_id_fn)
            self.forward(batch, is_train=False)
            yield batch

    def _measure(self, eval_metric: EvalMetric, batch: DataBatch) -> None:
        if isinstance(batch, list):
            self.update_metric(eval_metric, [part.label for part in batch], pre_sliced=True)
        else:
            self.update_metric(eval_metric, batch.label)

    def _log_results(self, epoch: int, phase: str, results: Sequence[tuple[str, float]]) -> None:
        for name, value in results:
            self.logger.info("Epoch[%d] %s-%s=%f", epoch, phase, name, value)

    # Setting up, in the order of the calls.

    def bind(
        self,
        data_shapes: Shapes,
        label_shapes: Shapes | None = None,
        for_training: bool = True,
        inputs_need_grad: bool = False,
        force_rebind: bool = False,
        shared_module: "BaseModule | None" = None,
        grad_req: GradReq = "write",
    ) -> None:
        """Make the arrays for inputs of these shapes, or use the parameters of `shared_module`."""
        if self.binded and not force_rebind:
            self.logger.warning("The module is bound already; force_rebind=True binds it again")
            return
        require(for_training or not inputs_need_grad, "inputs_need_grad needs for_training=True")
        self.for_training, self.inputs_need_grad = for_training, inputs_need_grad
        self._bind_anew(data_shapes, label_shapes, shared_module, grad_req, force_rebind)
        self.binded = True

    def init_params(
        self,
        initializer: Fill | None = DEFAULT_INITIALIZER,
        arg_params: GivenParams = None,
        aux_params: GivenParams = None,
        allow_missing: bool = False,
        force_init: bool = False,
        allow_extra: bool = False,
    ) -> None:
        """Set the parameters from the given dicts, and from `initializer` where those lack one."""
        self._fill_params(
            Filling(initializer, arg_params, aux_params, allow_missing, force_init, allow_extra)
        )

    def init_optimizer(
        self,
        kvstore: Store = "local",
        optimizer: Solver = "sgd",
        optimizer_params: Options = DEFAULT_OPTIMIZER_PARAMS,
        force_init: bool = False,
    ) -> None:
        """Set up an optimizer: an instance, or a name with its `optimizer_params`."""
        self._require_params()
        if self.optimizer_initialized and not force_init:
            self.logger.warning("The module keeps its optimizer; force_init=True replaces it")
            return
        self._use_optimizer(kvstore, optimizer, optimizer_params, force_init)
        self.optimizer_initialized = True

    def _require_bound(self) -> None:
        require(self.binded, "the module is not bound: call bind first")

    def _require_params(self) -> None:
        self._require_bound()
        require(self.params_initialized, "call init_params or set_params first")

    def _require_optimizer(self) -> None:
        self._require_params()
        require(self.optimizer_initialized, "call init_optimizer first")

    # Parameters and states.

    def set_params(
        self,
        arg_params: Mapping[str, NDArray],
        aux_params: GivenParams,
        allow_missing: bool = False,
        force_init: bool = True,
        allow_extra: bool = False,
    ) -> None:
        """Copy values into the parameters. With `allow_missing`, the others keep theirs."""
        self.init_params(
            initializer=None,
            arg_params=arg_params,
            aux_params=aux_params,
            allow_missing=allow_missing,
            force_init=force_init,
            allow_extra=allow_extra,
        )

    def save_params(self, fname: StrPath) -> None:
        """Write the parameters to a file, in the form of a checkpoint's."""
        _write_params(fname, *self.get_params())

    def load_params(self, fname: StrPath) -> None:
        """Set the parameters from a file that `save_params` or a checkpoint wrote."""
        self.set_params(*_read_params(fname))

    def get_states(self, merge_multi_context: bool = True) -> list[Any]:
        """Return the inputs that are carried from batch to batch."""
        self._require_params()
        return []

    def set_states(self, states: States | None = None, value: float | None = None) -> None:
        """Set the states to arrays, in either form that `get_states` gives, or to one number."""
        self._require_params()
        require(not states and not value, "this module has no states")

    def prepare(self, data_batch: DataBatch, sparse_row_id_fn: RowIds = None) -> None:
        """Get ready for a batch that is about to come."""
        if sparse_row_id_fn is not None:
            raise NotImplementedError("sparse_row_id_fn: sparse parameters are not supported")

    @property
    def symbol(self) -> Any:
        """The symbol that the module runs, or None."""
        return self._symbol

    # What a subclass supplies. Each property reads the attribute `_NAME`, unless it is overridden.

    def _supplied(self, name: str) -> list[Any]:
        if not hasattr(self, name):
            raise NotImplementedError(f"{type(self).__name__} does not define {name[1:]}")
        return getattr(self, name)  # type: ignore[no-any-return]

    @property
    def data_names(self) -> Sequence[str]:
        """The names of the data inputs."""
        return self._supplied("_data_names")

    @property
    def output_names(self) -> Sequence[str]:
        """The names of the outputs."""
        return self._supplied("_output_names")

    @property
    def data_shapes(self) -> Shapes:
        """The name and shape of each data input."""
        return self._supplied("_data_shapes")

    @property
    def label_shapes(self) -> Shapes | None:
        """The name and shape of each label, or None."""
        return self._supplied("_label_shapes")

    @property
    def output_shapes(self) -> Shapes:
        """The name and shape of each output."""
        return self._supplied("_output_shapes")

    def _bind_anew(
        self, data: Shapes, labels: Shapes | None, lender: object, grad_req: GradReq, force: bool
    ) -> None:
        raise NotImplementedError

    def _fill_params(self, request: Filling) -> None:
        raise NotImplementedError

    def get_params(self) -> tuple[Params, Params]:
        """Return the arguments and the auxiliary states, each by name."""
        raise NotImplementedError

    def _use_optimizer(self, kvstore: Store, given: Solver, options: Options, force: bool) -> None:
        raise NotImplementedError

    def forward(self, data_batch: DataBatch, is_train: bool | None = None) -> None:
        """Compute the outputs. `is_train` defaults to `for_training`."""
        raise NotImplementedError

    def backward(self, out_grads: NDArray | Sequence[NDArray] | None = None) -> None:
        """Compute the gradients, given those of the outputs. Loss heads need none."""
        raise NotImplementedError

    def update(self) -> None:
        """Apply the optimizer to the last gradients."""
        raise NotImplementedError

    def get_outputs(self, merge_multi_context: bool = True) -> list[Any]:
        """Return the last outputs: each whole, or as a list with one array per context."""
        raise NotImplementedError

    def get_input_grads(self, merge_multi_context: bool = True) -> list[Any]:
        """Return the data's gradients, in the form that `get_outputs` uses."""
        raise NotImplementedError

    def update_metric(
        self, eval_metric: EvalMetric, labels: Sequence[NDArray], pre_sliced: bool = False
    ) -> None:
        """Add the last outputs to a metric. `pre_sliced` labels are a list for each context."""
        raise NotImplementedError

    def install_monitor(self, mon: Monitor) -> None:
        """Have a `Monitor` watch the computation."""
        raise NotImplementedError


def without_padding(array: NDArray, batch: DataBatch) -> NDArray:
    """Return the rows of `array` that are not there only to fill `batch`."""
    rows: NDArray = array[: array.shape[0] - (getattr(batch, "pad", None) or 0)]
    return rows


def _notify(callbacks: Callbacks, *args: Any) -> None:
    for callback in () if callbacks is None else _as_list(callbacks):
        callback(*args)
