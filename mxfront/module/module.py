"""The module that runs one symbol."""

import io
import logging
import warnings
from collections.abc import Collection, Container, Mapping, Sequence
from typing import Any

from mxfront import model
from mxfront import ndarray as nd
from mxfront._core.devices import cpu
from mxfront._core.errors import MXNetError
from mxfront._core.locks import cached_property
from mxfront._formats.files import PathOrFile, StrPath
from mxfront.base import _as_list
from mxfront.initializer import InitDesc
from mxfront.io._protocol import DataBatch, DataDesc
from mxfront.kvstore._setup import (
    _create_kvstore,
    _initialize_kvstore,
    _update_params,
    _update_params_on_kvstore,
)
from mxfront.kvstore.kvstore import KVStore
from mxfront.metric._base import EvalMetric
from mxfront.module._checks import (
    _check_input_names,
    _parse_data_desc,
    check_shapes,
    listing,
    require,
    shape_of,
)
from mxfront.module._types import (
    Contexts,
    Filling,
    GivenParams,
    GradReq,
    Groups,
    Log,
    Options,
    Params,
    Shapes,
    Solver,
    States,
    Store,
)
from mxfront.module.base_module import BaseModule
from mxfront.module.executor_group import DataParallelExecutorGroup
from mxfront.monitor import Monitor
from mxfront.ndarray._array import NDArray
from mxfront.optimizer._base import Optimizer
from mxfront.optimizer._updater import get_updater, load_states
from mxfront.symbol._symbol import Symbol

__all__ = ["Module"]

DEFAULT_CONTEXT = cpu()


class Module(BaseModule):
    """Trains or runs a symbol, with each batch divided among the contexts by `work_load_list`.

    Every argument that is not data, a label or a state is a parameter. The executors hold the
    live parameters; `get_params` brings the module's own copies up to date.
    """

    _exec_group: Any
    _data_shapes: Any
    _label_shapes: Any
    _usual_labels: Any  # The last `_label_shapes` that was not None.
    _synced = 0  # The count in `_changes` at which the module's own copies were made.
    _is_complete = False  # Every parameter is known to have been given a value.
    _may_be_missing = False  # The user has said so, with `allow_missing`.

    def __init__(
        self,
        symbol: Symbol,
        data_names: Sequence[str] | None = ("data",),
        label_names: Sequence[str] | None = ("softmax_label",),
        logger: Log = logging,
        context: Contexts = DEFAULT_CONTEXT,
        work_load_list: Sequence[float] | None = None,
        fixed_param_names: Sequence[str] | None = None,
        state_names: Sequence[str] | None = None,
        group2ctxs: Groups = None,
        compression_params: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(logger)
        self._symbol, self._context = symbol, _as_list(context)
        self._work_load_list = work_load_list or [1] * len(self._context)
        require(
            len(self._work_load_list) == len(self._context),
            "expected one entry in work_load_list for each context",
        )
        self._group2ctxs, self._compression_params = group2ctxs, compression_params
        self._data_names, self._label_names = list(data_names or ()), list(label_names or ())
        self._state_names = list(state_names or ())
        self._fixed_param_names = list(fixed_param_names or ())
        _check_input_names(symbol, self._data_names, "data", throw=True)
        _check_input_names(symbol, self._label_names, "label", throw=False)
        _check_input_names(symbol, self._state_names, "state", throw=True)
        _check_input_names(symbol, self._fixed_param_names, "fixed_param", throw=True)
        inputs = {*self._data_names, *self._label_names, *self._state_names}
        self._param_names = [name for name in symbol.list_arguments() if name not in inputs]
        self._aux_names = symbol.list_auxiliary_states()
        self._output_names = symbol.list_outputs()

        self._arg_params: Any = None
        self._aux_params: Any = None
        self._optimizer: Any = None
        self._kvstore: Any = None
        self._updater: Any = None
        self._update_on_kvstore: bool | None = None
        self._optimized_names = self._param_names  # The optimizer knows a parameter by its place.
        self._preload_opt_states: PathOrFile | None = None
        self._grad_req: Any = None
        self._reset_bind()

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if vars(self).pop("_params_dirty", False):  # Stored pickles have it as a plain attribute.
            self._params_dirty = True

    @staticmethod
    def load(
        prefix: StrPath, epoch: int, load_optimizer_states: bool = False, **kwargs: Any
    ) -> "Module":
        """Return a module for a checkpoint. `kwargs` go to the constructor."""
        symbol, arg_params, aux_params = model.load_checkpoint(prefix, epoch)
        module = Module(symbol, **kwargs)
        module._adopt(arg_params, aux_params)
        if load_optimizer_states:
            module._preload_opt_states = model._epoch_path(prefix, epoch, "states")
        return module

    def save_checkpoint(
        self,
        prefix: StrPath,
        epoch: int,
        save_optimizer_states: bool = False,
        remove_amp_cast: bool = True,
    ) -> None:
        """Write the symbol, the parameters and, if asked, `PREFIX-EPOCH.states`."""
        companions = model._graph_file(prefix, self._symbol, remove_amp_cast)
        if save_optimizer_states:
            states = io.BytesIO()
            self.save_optimizer_states(states)
            companions[model._epoch_path(prefix, epoch, "states")] = states.getvalue()
        model._save(prefix, epoch, *self.get_params(), companions)

    @property
    def label_names(self) -> list[str]:
        """The names of the labels."""
        return self._label_names

    @property
    def data_shapes(self) -> Shapes:
        self._require_bound()
        return super().data_shapes

    @property
    def label_shapes(self) -> Shapes | None:
        self._require_bound()
        return super().label_shapes

    @property
    def output_shapes(self) -> Shapes:
        self._require_bound()
        return list(self._exec_group.get_output_shapes())

    # Binding.

    def _bind_anew(
        self, data: Shapes, labels: Shapes | None, lender: Any, grad_req: GradReq, force: bool
    ) -> None:
        if self.binded and self.params_initialized:
            self._adopt(*self.get_params())
        if lender is not None:
            self._check_lender(lender)
        self._reset_bind()
        self._grad_req = grad_req
        data, labels = _parse_data_desc(self.data_names, self.label_names, data, labels)
        self._exec_group = group = DataParallelExecutorGroup(
            self._symbol,
            self._context,
            self._work_load_list,
            data,
            labels,
            self._param_names,
            self.for_training,
            self.inputs_need_grad,
            lender and lender._exec_group,
            self.logger,
            self._fixed_param_names,
            grad_req,
            self._state_names,
            self._group2ctxs,
        )
        self._data_shapes, self._label_shapes, self._usual_labels = data, labels, labels

        if lender is not None:
            self._adopt(lender._arg_params, lender._aux_params)
            self._changes, self._synced = lender._changes, lender._synced
            if lender.optimizer_initialized:
                self.borrow_optimizer(lender)
        elif self.params_initialized:
            group.set_params(self._arg_params, self._aux_params)
            self._params_dirty = False
            self._arg_params |= _blanks(self._param_names, group.param_arrays, self._arg_params)
            self._aux_params |= _blanks(self._aux_names, group.aux_arrays, self._aux_params)
        else:
            self._arg_params = _blanks(self._param_names, group.param_arrays, {})
            self._aux_params = _blanks(self._aux_names, group.aux_arrays, {})

    def reshape(self, data_shapes: Shapes, label_shapes: Shapes | None = None) -> None:
        """Take inputs of other shapes from now on. `forward` does this when a batch needs it."""
        self._require_bound()
        label_names = self.label_names if label_shapes else ()
        data, labels = _parse_data_desc(self.data_names, label_names, data_shapes, label_shapes)
        self._exec_group.reshape(data, labels)
        self._data_shapes, self._label_shapes = data, labels
        self._usual_labels = labels or self._usual_labels

    def _reset_bind(self) -> None:
        self.binded = self._is_complete = False
        self._exec_group = self._data_shapes = self._label_shapes = self._usual_labels = None

    def _check_lender(self, other: Any) -> None:
        require(isinstance(other, Module), "expected a Module for shared_module")
        other._require_params()
        require(len(other._context) >= len(self._context), "shared_module has too few contexts")
        lent = {*other._param_names, *other._aux_names}
        if lacking := [name for name in self._param_names + self._aux_names if name not in lent]:
            raise MXNetError(f"the module that shares its parameters lacks {', '.join(lacking)}")

    def _follow(self, batch: DataBatch) -> None:
        """Reshape, if the batch needs it."""
        labels = getattr(batch, "label", None)
        pairs = zip(batch.data, self._data_shapes, strict=False)
        data_fits = all(array.shape == shape_of(desc) for array, desc in pairs)
        if data_fits and not (labels and self._usual_labels and not self._label_shapes):
            return
        self.reshape(
            _resized(self._data_shapes, batch.data),
            _resized(self._usual_labels, labels) if labels and self._usual_labels else None,
        )

    # Parameters.

    def get_params(self) -> tuple[Params, Params]:
        require(self.params_initialized, "call init_params or set_params first")
        if self._params_dirty and self.binded:
            self._sync_params_from_devices()
        if absent := self._absent():  # Their zeros must not pass for weights in a checkpoint.
            return _without(self._arg_params, absent), _without(self._aux_params, absent)
        return self._arg_params, self._aux_params

    def _fill_params(self, request: Filling) -> None:
        initializer, arg_params, aux_params, allow_missing, force_init, _ = request
        completes = not force_init and self.params_initialized and self._absent()
        if completes and initializer is not None and (allow_missing or self._may_be_missing):
            args, aux = self.get_params()
            arg_params, aux_params = {**(arg_params or {}), **args}, {**(aux_params or {}), **aux}
            allow_missing = True
        elif self._keeps_params(force_init, stacklevel=4):
            return
        self._require_bound()
        pairs = [(arg_params, self._arg_params), (aux_params, self._aux_params)]
        missing = {
            name: array
            for given, own in pairs
            if given is not None or initializer is None
            for name, array in own.items()
            if name not in (given or ())
        }
        if missing and not allow_missing:
            raise RuntimeError(f"no value was given for {listing(missing)}; see allow_missing")
        check_shapes([(given or {}, own) for given, own in pairs])
        if missing and self._params_dirty:
            self._sync_params_from_devices()

        attributes = self._symbol.attr_dict() if initializer is not None else {}
        for given, own in pairs:
            for name in sorted(own):
                if given is not None and name in given:
                    if given[name] is not own[name]:
                        given[name].copyto(own[name])
                elif initializer is not None:
                    initializer(InitDesc(name, attributes.get(name)), own[name])
        unset = self._absent().keys() & missing.keys() if initializer is None else ()
        self._exec_group.set_params(*(_without(own, unset) for _, own in pairs), allow_extra=True)
        self.params_initialized, self._params_dirty = True, False
        self._refresh_kvstore()

    def set_params(
        self,
        arg_params: Mapping[str, NDArray],
        aux_params: GivenParams,
        allow_missing: bool = False,
        force_init: bool = True,
        allow_extra: bool = False,
    ) -> None:
        if not allow_missing:
            super().set_params(arg_params, aux_params, allow_missing, force_init, allow_extra)
        elif not self._keeps_params(force_init, stacklevel=3):
            self._require_bound()
            self._exec_group.set_params(arg_params, aux_params, allow_extra)
            self.params_initialized = self._params_dirty = self._may_be_missing = True
            self._refresh_kvstore()

    def _keeps_params(self, force_init: bool, stacklevel: int) -> bool:
        if keeps := self.params_initialized and not force_init:
            warnings.warn(
                "The module keeps its parameters; force_init=True sets them", stacklevel=stacklevel
            )
        return keeps

    def _adopt(self, arg_params: Params, aux_params: Params) -> None:
        self._arg_params, self._aux_params, self.params_initialized = arg_params, aux_params, True

    def _absent(self) -> Params:
        """Return the parameters that are still without a value. Labels need none."""
        if self._is_complete or not self.binded:
            return {}
        absent: Params = self._exec_group.blanks()
        self._is_complete = not absent
        return absent

    def _require_values(self) -> None:
        if absent := self._absent():
            raise RuntimeError(
                f"no value was loaded for {listing(absent)}. To start them afresh, call "
                "init_params(initializer, allow_missing=True)"
            )

    @cached_property
    def _changes(self) -> list[int]:
        """One count of steps, for all the modules that share these parameters."""
        return [0]

    @property
    def _params_dirty(self) -> bool:
        """Whether the executors hold newer values than `_arg_params` and `_aux_params`."""
        return self._synced != self._changes[0]

    @_params_dirty.setter
    def _params_dirty(self, dirty: bool) -> None:
        if dirty:
            self._changes[0] += 1
        else:
            self._synced = self._changes[0]

    def _sync_params_from_devices(self) -> None:
        self._exec_group.get_params(self._arg_params, self._aux_params)
        self._params_dirty = False

    def _refresh_kvstore(self) -> None:
        """Hand new values to a store that updates its own copies, or it would undo them."""
        if self._update_on_kvstore and isinstance(self._kvstore, KVStore):
            for name, block in zip(self._param_names, self._exec_group.param_arrays, strict=True):
                block[0].copyto(self._kvstore._values[name])

    # The optimizer.

    def _use_optimizer(self, kvstore: Store, given: Solver, options: Options, force: bool) -> None:
        self._require_values()
        arg_params, _ = self.get_params()
        store, on_store = _create_kvstore(kvstore, len(self._context), arg_params)
        # Unless the store updates them, each context's copy of a parameter has its own number.
        copies = 1 if on_store else len(self._context)
        names = dict(enumerate(name for name in self._param_names for _ in range(copies)))
        optimizer = self._made_optimizer(given, dict(options or ()), names)
        if store is not None:
            if self._compression_params:
                store.set_gradient_compression(self._compression_params)
            if on_store:
                store.set_optimizer(optimizer)
            _initialize_kvstore(
                store, self._exec_group.param_arrays, arg_params, self._param_names, on_store
            )
        self._optimizer, self._kvstore, self._update_on_kvstore = optimizer, store, on_store
        self._updater = None if on_store else get_updater(optimizer)
        self._optimized_names, self.optimizer_initialized = self._param_names, True
        if self._preload_opt_states is not None:
            self.load_optimizer_states(self._preload_opt_states)
            self._preload_opt_states = None

    def _made_optimizer(self, given: Any, options: dict[str, Any], names: dict[int, str]) -> Any:
        scale = 1.0 / self._exec_group.batch_size
        if isinstance(given, str):
            options.setdefault("rescale_grad", scale)
            return Optimizer.create_optimizer(
                given, sym=self._symbol, param_idx2name=names, **options
            )
        require(isinstance(given, Optimizer), "expected an Optimizer or its name")
        if given.rescale_grad != scale:
            warnings.warn(
                f"The optimizer's rescale_grad is {given.rescale_grad}, where {scale} would "
                "average the gradients over a batch",
                stacklevel=4,
            )
        given.idx2name = given.idx2name or names
        return given

    def borrow_optimizer(self, shared_module: "Module") -> None:
        """Use the optimizer, and its states, of a module whose parameters this one shares."""
        require(shared_module.optimizer_initialized, "the other module has no optimizer yet")
        self._optimizer, self._updater = shared_module._optimizer, shared_module._updater
        self._kvstore = shared_module._kvstore
        self._update_on_kvstore = shared_module._update_on_kvstore
        self._optimized_names = shared_module._optimized_names
        self.optimizer_initialized = True

    def update(self) -> None:
        self._require_optimizer()
        require(self.for_training, "update needs a module bound with for_training=True")
        self._params_dirty = True
        self._exec_group.drop_tapes()
        names = self._optimized_names
        params, grads = self._exec_group.param_arrays, self._exec_group.grad_arrays
        if names != self._param_names:  # The optimizer is borrowed from a larger graph.
            own = dict(zip(self._param_names, zip(params, grads, strict=True), strict=True))
            params, grads = zip(*(own.get(name, ([None], [None])) for name in names), strict=True)
        if self._update_on_kvstore:
            _update_params_on_kvstore(params, grads, self._kvstore, names)
        else:
            _update_params(params, grads, self._updater, len(self._context), self._kvstore, names)

    def save_optimizer_states(self, fname: PathOrFile) -> None:
        """Write the optimizer's arrays, such as momenta, and its counts, but not its settings."""
        require(self.optimizer_initialized, "call init_optimizer first")
        if self._update_on_kvstore:
            self._kvstore.save_optimizer_states(fname)
        else:
            self._updater._save(fname, dump_optimizer=False)

    def load_optimizer_states(self, fname: PathOrFile) -> None:
        """Restore what `save_optimizer_states` wrote, on whatever contexts."""
        require(self.optimizer_initialized, "call init_optimizer first")
        if self._update_on_kvstore and not isinstance(self._kvstore, KVStore):
            self._kvstore.load_optimizer_states(fname)
            return
        updater = self._updater or self._kvstore._optimizing()
        load_states(fname, [updater], self._saved_keys)
        updater.optimizer.idx2name, self._optimizer = self._optimizer.idx2name, updater.optimizer

    def _saved_keys(self, saved: Collection[Any], _notes: Any) -> dict[Any, Any]:
        """Return a file's key for each of the optimizer's, which depend on contexts and store."""
        names, own = self._optimized_names, len(self._context)
        if any(isinstance(key, str) for key in saved):
            theirs: list[list[Any]] = [[name] for name in names]
        else:
            requests = self._exec_group.grad_req
            trained = {i for i, name in enumerate(names) if requests.get(name) != "null"}
            count = _contexts_behind(set(saved), len(names), trained, own)
            theirs = [[i * count + k for k in range(count)] for i in range(len(names))]
        if self._update_on_kvstore:
            return {name: keys[0] for name, keys in zip(names, theirs, strict=True)}
        return {
            i * own + k: keys[k % len(keys)] for i, keys in enumerate(theirs) for k in range(own)
        }

    # Steps, which the executors take.

    def forward(self, data_batch: DataBatch, is_train: bool | None = None) -> None:
        self._require_params()
        self._require_values()
        if not isinstance(data_batch, list):
            self._follow(data_batch)
        if self._aux_names and (self.for_training if is_train is None else is_train):
            self._params_dirty = True
        self._exec_group.forward(data_batch, is_train)

    def backward(self, out_grads: NDArray | Sequence[NDArray] | None = None) -> None:
        self._require_params()
        self._exec_group.backward(out_grads)

    def get_outputs(self, merge_multi_context: bool = True) -> list[Any]:
        self._require_params()
        return list(self._exec_group.get_outputs(merge_multi_context))

    def get_input_grads(self, merge_multi_context: bool = True) -> list[Any]:
        self._require_params()
        return list(self._exec_group.get_input_grads(merge_multi_context))

    def get_states(self, merge_multi_context: bool = True) -> list[Any]:
        self._require_params()
        return list(self._exec_group.get_states(merge_multi_context))

    def set_states(self, states: States | None = None, value: float | None = None) -> None:
        self._require_params()
        self._exec_group.set_states(states, value)

    def update_metric(
        self, eval_metric: EvalMetric, labels: Sequence[NDArray], pre_sliced: bool = False
    ) -> None:
        self._require_bound()
        self._exec_group.update_metric(eval_metric, labels, pre_sliced)

    def install_monitor(self, mon: Monitor) -> None:
        self._require_bound()
        self._exec_group.install_monitor(mon)


def _contexts_behind(keys: set[int], total: int, trained: set[int], usual: int) -> int:
    """Tell on how many contexts states were saved: parameter i on the kth has the key i * n + k."""
    fitting = {
        count: places
        for count in range(1, len(keys) + 1)
        if len(keys) % count == 0
        and len(places := {key // count for key in keys}) * count == len(keys)
        and max(places) < total
    }
    if keys and not fitting:
        raise MXNetError(f"the optimizer states are not those of {total} parameters")
    return max(fitting, key=lambda n: (fitting[n] == trained, n == usual), default=usual)


def _blanks(names: Sequence[str], blocks: Sequence[Sequence[NDArray]], known: Params) -> Params:
    pairs = zip(names, blocks, strict=True)
    return {name: nd.zeros(x[0].shape, cpu(), x[0].dtype) for name, x in pairs if name not in known}


def _without(params: Params, names: Container[str]) -> Params:
    return {name: array for name, array in params.items() if name not in names}


def _resized(descs: Sequence[DataDesc], arrays: Sequence[NDArray]) -> list[DataDesc]:
    """Give the leading `descs` the shapes of `arrays`."""
    return [
        DataDesc(desc.name, array.shape, desc.dtype, desc.layout)
        for desc, array in zip(descs, arrays, strict=False)
    ] + list(descs[len(arrays) :])
