"""`model.FeedForward`, the API that came before `Module`, as a layer over it."""

import logging
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mxfront import model
from mxfront._core.devices import cpu
from mxfront._formats.files import StrPath
from mxfront._ops.registry import Array
from mxfront.base import _as_list
from mxfront.initializer import Fill
from mxfront.io._arrays import NDArrayIter
from mxfront.io._protocol import DataIter
from mxfront.io._wrappers import ResizeIter
from mxfront.metric._base import Metrics
from mxfront.metric._base import create as create_metric
from mxfront.module._checks import require
from mxfront.module._types import Callbacks, Contexts, GivenParams, Log, Shapes, Solver, Store
from mxfront.module.base_module import DEFAULT_INITIALIZER, BaseModule, without_padding
from mxfront.module.bucketing_module import BucketingModule
from mxfront.module.module import Module
from mxfront.monitor import Monitor
from mxfront.ndarray._array import NDArray
from mxfront.ndarray._binding import label_names
from mxfront.symbol._symbol import Symbol

Data = DataIter | NDArray | Array | list[Any]
Labels = NDArray | Array | list[Any] | None


class FeedForward:
    """A symbol with its parameters and the recipe for training it. `kwargs` go to the optimizer.

    `symbol` may be a function from a bucket key to a symbol. Data is an iterator, or an array
    that is cut into batches of `numpy_batch_size`. `epoch_size` counts batches.
    """

    __module__ = "mxfront.model"

    def __init__(
        self,
        symbol: Symbol | Callable[[Any], Symbol],
        ctx: Contexts | None = None,
        num_epoch: int | None = None,
        epoch_size: int | None = None,
        optimizer: Solver = "sgd",
        initializer: Fill | None = DEFAULT_INITIALIZER,
        numpy_batch_size: int = 128,
        arg_params: GivenParams = None,
        aux_params: GivenParams = None,
        allow_extra_params: bool = False,
        begin_epoch: int = 0,
        **kwargs: Any,
    ) -> None:
        warnings.warn("FeedForward is superseded by mod.Module", DeprecationWarning, stacklevel=2)
        require(callable(symbol), "expected a Symbol, or a function that returns one")
        self.symbol: Any = symbol if isinstance(symbol, Symbol) else None
        self.sym_gen: Any = None if isinstance(symbol, Symbol) else symbol
        self.ctx = _as_list(ctx or cpu())
        self.num_epoch, self.epoch_size, self.begin_epoch = num_epoch, epoch_size, begin_epoch
        self.optimizer, self.initializer, self.kwargs = optimizer, initializer, kwargs
        self.numpy_batch_size = numpy_batch_size
        self.arg_params, self.aux_params = arg_params, aux_params
        self.allow_extra_params = allow_extra_params
        self._predictor: Module | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_predictor": None}

    @staticmethod
    def create(
        symbol: Symbol | Callable[[Any], Symbol],
        X: Data,
        y: Labels = None,
        ctx: Contexts | None = None,
        num_epoch: int | None = None,
        epoch_size: int | None = None,
        optimizer: Solver = "sgd",
        initializer: Fill | None = DEFAULT_INITIALIZER,
        eval_data: DataIter | tuple[Data, Labels] | list[Any] | None = None,
        eval_metric: Metrics = "acc",
        epoch_end_callback: Callbacks = None,
        batch_end_callback: Callbacks = None,
        kvstore: Store = "local",
        logger: Log | None = None,
        work_load_list: Sequence[float] | None = None,
        eval_end_callback: Callbacks = None,
        eval_batch_end_callback: Callbacks = None,
        **kwargs: Any,
    ) -> "FeedForward":
        """Make a model and `fit` it."""
        made = FeedForward(symbol, ctx, num_epoch, epoch_size, optimizer, initializer, **kwargs)
        made.fit(
            X,
            y,
            eval_data,
            eval_metric,
            epoch_end_callback,
            batch_end_callback,
            kvstore,
            logger,
            work_load_list,
            None,
            eval_end_callback,
            eval_batch_end_callback,
        )
        return made

    @staticmethod
    def load(
        prefix: StrPath, epoch: int, ctx: Contexts | None = None, **kwargs: Any
    ) -> "FeedForward":
        """Return the model in a checkpoint, set to go on training after `epoch`."""
        symbol, args, aux = model.load_checkpoint(prefix, epoch)
        return FeedForward(
            symbol, ctx, arg_params=args, aux_params=aux, begin_epoch=epoch, **kwargs
        )

    def save(self, prefix: StrPath, epoch: int | None = None, remove_amp_cast: bool = True) -> None:
        """Write a checkpoint for `epoch`, by default `num_epoch`."""
        epoch = self.num_epoch if epoch is None else epoch
        if epoch is None or self.arg_params is None:
            raise AssertionError("save needs an epoch, and a model that has parameters")
        model.save_checkpoint(
            prefix, epoch, self.symbol, self.arg_params, self.aux_params or {}, remove_amp_cast
        )

    def fit(
        self,
        X: Data,
        y: Labels = None,
        eval_data: DataIter | tuple[Data, Labels] | list[Any] | None = None,
        eval_metric: Metrics = "acc",
        epoch_end_callback: Callbacks = None,
        batch_end_callback: Callbacks = None,
        kvstore: Store = "local",
        logger: Log | None = None,
        work_load_list: Sequence[float] | None = None,
        monitor: Monitor | None = None,
        eval_end_callback: Callbacks = None,
        eval_batch_end_callback: Callbacks = None,
    ) -> None:
        """Train, from the parameters that the model has. `eval_data` may be a pair of arrays."""
        data = self._iterator(X, y, is_train=True)
        if isinstance(eval_data, tuple | list):
            rows, labels = eval_data
            eval_data = self._iterator(rows, labels, is_train=True)
        names = _names(data.provide_data), _names(data.provide_label)
        options = {
            "logger": logger or logging,
            "context": self.ctx,
            "work_load_list": work_load_list,
        }
        module: BaseModule
        if self.sym_gen is None:
            module = Module(self.symbol, *names, **options)
        else:
            module = BucketingModule(
                lambda key: (self.sym_gen(key), *names), data.default_bucket_key, **options
            )
        self.symbol, self._predictor = module.symbol, None

        def keep_params(_epoch: int, _symbol: Symbol, *params: Any) -> None:
            self.arg_params, self.aux_params = params

        def count_from_one(progress: model.BatchEndParam) -> None:
            for callback in _as_list(batch_end_callback):
                callback(progress._replace(nbatch=progress.nbatch + 1))

        module.fit(
            data if self.epoch_size is None else ResizeIter(data, self.epoch_size, False),
            eval_data,
            eval_metric,
            epoch_end_callback=[keep_params, *_as_list(epoch_end_callback or [])],
            batch_end_callback=count_from_one if batch_end_callback else None,
            kvstore=kvstore,
            optimizer=self.optimizer,
            optimizer_params=self.kwargs,
            eval_end_callback=eval_end_callback,
            eval_batch_end_callback=eval_batch_end_callback,
            initializer=self.initializer,
            arg_params=self.arg_params,
            aux_params=self.aux_params,
            allow_missing=True,
            begin_epoch=self.begin_epoch,
            num_epoch=self.num_epoch,
            monitor=monitor,
        )
        self.arg_params, self.aux_params = module.get_params()

    def predict(
        self, X: Data, num_batch: int | None = None, return_data: bool = False, reset: bool = True
    ) -> Any:
        """Return the outputs as NumPy arrays and, with `return_data`, the data and labels too."""
        data = self._iterator(X, None, is_train=False)
        batches = []
        for outputs, _, batch in self._ready_for(data).iter_predict(data, num_batch, reset):
            inputs = (batch.data, batch.label) if return_data else ()
            groups = [outputs, *([without_padding(x, batch) for x in each] for each in inputs)]
            batches.append([[array.asnumpy() for array in group] for group in groups])
        results = [_joined(group) for group in zip(*batches, strict=True)]
        return tuple(results) if return_data else results[0] if results else []

    def score(
        self,
        X: Data,
        eval_metric: Metrics = "acc",
        num_batch: int | None = None,
        batch_end_callback: Callbacks = None,
        reset: bool = True,
    ) -> Any:
        """Return the metric's value over an iterator's data."""
        data, eval_metric = self._iterator(X, None, is_train=False), create_metric(eval_metric)
        self._ready_for(data).score(data, eval_metric, num_batch, batch_end_callback, reset=reset)
        return eval_metric.get()[1]

    def _iterator(self, X: Data, y: Labels, is_train: bool) -> Any:
        if hasattr(X, "provide_data"):
            return X
        if isinstance(X, list) and y is not None:
            X, y = np.array(X), np.array(y)
        if not isinstance(X, np.ndarray | NDArray):
            raise TypeError(f"expected a DataIter or an array for X, got {type(X).__name__}")
        if y is None and is_train:
            raise ValueError("training on an array needs its labels, y")
        y = np.zeros(len(X)) if y is None else y
        if not isinstance(y, np.ndarray | NDArray):
            raise TypeError(f"expected an array for y, got {type(y).__name__}")
        if y.shape not in ((len(X),), (len(X), 1)):
            raise ValueError(f"expected one label for each of {len(X)} rows, got shape {y.shape}")
        size, ending = min(len(X), self.numpy_batch_size), "roll_over" if is_train else "pad"
        return NDArrayIter(X, y.reshape(-1), size, shuffle=is_train, last_batch_handle=ending)

    def _ready_for(self, data: DataIter) -> Module:
        """Return a module that predicts, with the parameters as they are now."""
        if self.arg_params is None:
            raise AssertionError("the model has no parameters: fit or load it first")
        if self._predictor is None or self._predictor.data_names != _names(data.provide_data):
            names = _names(data.provide_data)
            labels = sorted(label_names(self.symbol._graph).difference(names))
            # As states, the labels get their shapes from the graph and need no values.
            self._predictor = Module(
                self.symbol, names, None, context=self.ctx[0], state_names=labels
            )
            self._predictor.bind(data.provide_data, for_training=False)
        extra = {*self.arg_params, *(self.aux_params or ())} - set(self.symbol.list_inputs())
        if extra and not self.allow_extra_params:
            raise ValueError(f"the symbol has no place for {sorted(extra)}; see allow_extra_params")
        self._predictor.set_params(self.arg_params, self.aux_params or {})
        return self._predictor


def _names(shapes: Shapes | None) -> list[str]:
    return [desc[0] for desc in shapes or ()]


def _joined(batches: Sequence[Sequence[Any]]) -> Any:
    arrays = [np.concatenate(parts) for parts in zip(*batches, strict=True)]
    return arrays[0] if len(arrays) == 1 else arrays
