"""A family of graphs, such as one for each sequence length, on one set of parameters."""

import io
import logging
import operator
import os
from collections.abc import Hashable, Mapping, Sequence
from functools import wraps
from typing import Any

from mxfront import model
from mxfront import ndarray as nd
from mxfront import symbol as sym
from mxfront._formats.files import StrPath
from mxfront.io._protocol import DataBatch
from mxfront.module._checks import require
from mxfront.module._types import (
    Contexts,
    Filling,
    GivenParams,
    GradReq,
    Groups,
    Log,
    Options,
    Params,
    RowIds,
    Shapes,
    Solver,
    Store,
    SymGen,
)
from mxfront.module.base_module import BaseModule
from mxfront.module.module import DEFAULT_CONTEXT, Module
from mxfront.monitor import Monitor
from mxfront.name import NameManager
from mxfront.ndarray._array import NDArray
from mxfront.symbol._symbol import Symbol

__all__ = ["BucketingModule"]


def _of_current_bucket(name: str) -> Any:
    """Return a property or a method of `BaseModule` that passes on to the current bucket."""
    declared, current = getattr(BaseModule, name), operator.attrgetter(f"_curr_module.{name}")
    if isinstance(declared, property):
        return property(current, doc=declared.__doc__)
    return wraps(declared)(lambda self, *args, **kwargs: current(self)(*args, **kwargs))


class BucketingModule(BaseModule):
    """Runs each batch through the graph for its `bucket_key`, which is bound on first use.

    `sym_gen(key)` returns a symbol, its data names and its label names. The default bucket's
    module owns the parameters and the optimizer, so its graph must use every parameter.
    """

    def __init__(
        self,
        sym_gen: SymGen,
        default_bucket_key: Hashable | None = None,
        logger: Log = logging,
        context: Contexts = DEFAULT_CONTEXT,
        work_load_list: Sequence[float] | None = None,
        fixed_param_names: Sequence[str] | None = None,
        state_names: Sequence[str] | None = None,
        group2ctxs: Groups = None,
        compression_params: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(logger)
        require(default_bucket_key is not None, "BucketingModule needs default_bucket_key")
        self._sym_gen, self._default_bucket_key = sym_gen, default_bucket_key
        self._context, self._work_load_list = context, work_load_list
        self._fixed_param_names = list(fixed_param_names or ())
        self._state_names = list(state_names or ())
        self._group2ctxs, self._compression_params = group2ctxs, compression_params
        self._monitor: Any = None
        self._grad_req: Any = None
        self._buckets: dict[Any, Module] = {}
        self._curr_bucket_key: Any = default_bucket_key
        self._curr_module = self._buckets[default_bucket_key] = self._made(default_bucket_key)

    @staticmethod
    def load(
        prefix: StrPath,
        epoch: int,
        sym_gen: SymGen | None = None,
        default_bucket_key: Hashable | None = None,
        **kwargs: Any,
    ) -> "BucketingModule":
        """Return a module for what `save_checkpoint` wrote. `kwargs` go to the constructor."""
        stem = os.fsdecode(prefix)
        keys = nd.load(model._companion(f"{stem}.buckets", prefix, epoch))[0].asnumpy().tolist()
        symbols = {
            key: sym.load(model._companion(model._symbol_path(f"{stem}-{key}"), prefix, epoch))
            for key in keys
        }
        params = model.load_params(prefix, epoch)
        return BucketingModule.load_dict(symbols, sym_gen, default_bucket_key, *params, **kwargs)

    @staticmethod
    def load_dict(
        sym_dict: Mapping[Any, Symbol] | None = None,
        sym_gen: SymGen | None = None,
        default_bucket_key: Hashable | None = None,
        arg_params: GivenParams = None,
        aux_params: GivenParams = None,
        **kwargs: Any,
    ) -> "BucketingModule":
        """Return a module with these parameters, and these symbols in place of `sym_gen`'s."""
        if sym_gen is None or arg_params is None:
            raise AssertionError("loading a BucketingModule needs sym_gen and arg_params")
        module = BucketingModule(sym_gen, default_bucket_key, **kwargs)
        for key, symbol in (sym_dict or {}).items():
            module._buckets[key] = module._made(key, symbol)
        module._curr_module = module._owner
        module._owner._adopt(dict(arg_params), dict(aux_params or {}))
        module.params_initialized = True
        return module

    def save_checkpoint(self, prefix: StrPath, epoch: int, remove_amp_cast: bool = False) -> None:
        """Write the parameters, each bucket's symbol, and the keys, which must be integers."""
        stem, keys = os.fsdecode(prefix), io.BytesIO()
        companions: dict[str, bytes] = {}
        nd.save(keys, nd.array([operator.index(key) for key in self._buckets], dtype="int32"))
        for key, module in self._buckets.items():
            companions |= model._graph_file(f"{stem}-{key}", module.symbol, remove_amp_cast)
        companions[f"{stem}.buckets"] = keys.getvalue()
        model._save(prefix, epoch, *self.get_params(), companions)

    # Buckets.

    def _bind_anew(
        self, data: Shapes, labels: Shapes | None, lender: object, grad_req: GradReq, force: bool
    ) -> None:
        require(lender is None, "a BucketingModule takes no shared_module")
        self._owner.bind(
            data, labels, self.for_training, self.inputs_need_grad, force, None, grad_req
        )
        for module in self._buckets.values():
            if module is not self._owner:
                module._reset_bind()
        self._curr_module, self._curr_bucket_key = self._owner, self._default_bucket_key
        self._grad_req = grad_req

    def switch_bucket(
        self, bucket_key: Hashable, data_shapes: Shapes, label_shapes: Shapes | None = None
    ) -> None:
        """Make a bucket the current one. The shapes serve to bind it, if it is new."""
        self._curr_module = self._bound(bucket_key, data_shapes, label_shapes)
        self._curr_bucket_key = bucket_key

    def prepare(self, data_batch: DataBatch, sparse_row_id_fn: RowIds = None) -> None:
        super().prepare(data_batch, sparse_row_id_fn)
        self._bound(data_batch.bucket_key, data_batch.provide_data, data_batch.provide_label)

    @property
    def _owner(self) -> Module:
        return self._buckets[self._default_bucket_key]

    def _made(self, key: Hashable, symbol: Symbol | None = None) -> Module:
        with NameManager():  # Automatic names must come out alike in every bucket.
            generated, data_names, label_names = self._sym_gen(key)
        symbol = generated if symbol is None else symbol
        fixed = self._fixed_param_names
        if key != self._default_bucket_key:
            fixed = sorted(set(fixed).intersection(symbol.list_arguments()))
        return Module(
            symbol,
            data_names,
            label_names,
            self.logger,
            self._context,
            self._work_load_list,
            fixed,
            self._state_names,
            self._group2ctxs,
            self._compression_params,
        )

    def _bound(self, key: Hashable, data_shapes: Shapes, label_shapes: Shapes | None) -> Module:
        self._require_bound()
        module = self._buckets.get(key) or self._made(key)
        if not module.binded:
            module.bind(
                data_shapes,
                label_shapes,
                self.for_training,
                self.inputs_need_grad,
                shared_module=self._owner,
                grad_req=self._grad_req,
            )
            if self._monitor is not None:
                module.install_monitor(self._monitor)
            self._buckets[key] = module
        return module

    def install_monitor(self, mon: Monitor) -> None:
        self._require_bound()
        self._monitor = mon
        for module in self._buckets.values():
            if module.binded:
                module.install_monitor(mon)

    # What the default bucket does for all.

    def get_params(self) -> tuple[Params, Params]:
        return self._owner.get_params()

    def _fill_params(self, request: Filling) -> None:
        if request.force_init or not self.params_initialized or self._owner._absent():
            self._owner.init_params(*request)
            self.params_initialized = True

    def set_params(
        self,
        arg_params: Mapping[str, NDArray],
        aux_params: GivenParams,
        allow_missing: bool = False,
        force_init: bool = True,
        allow_extra: bool = False,
    ) -> None:
        self._owner.set_params(arg_params, aux_params, allow_missing, force_init, allow_extra)
        self.params_initialized = True

    def _use_optimizer(self, kvstore: Store, given: Solver, options: Options, force: bool) -> None:
        self._owner.init_optimizer(kvstore, given, options, force)
        for module in self._buckets.values():
            module.borrow_optimizer(self._owner)

    # What the current bucket does.

    symbol = _of_current_bucket("symbol")
    data_names = _of_current_bucket("data_names")
    output_names = _of_current_bucket("output_names")
    data_shapes = _of_current_bucket("data_shapes")
    label_shapes = _of_current_bucket("label_shapes")
    output_shapes = _of_current_bucket("output_shapes")
    get_outputs = _of_current_bucket("get_outputs")
    get_input_grads = _of_current_bucket("get_input_grads")
    get_states = _of_current_bucket("get_states")
    set_states = _of_current_bucket("set_states")
    update_metric = _of_current_bucket("update_metric")

    def forward(self, data_batch: DataBatch, is_train: bool | None = None) -> None:
        self.switch_bucket(data_batch.bucket_key, data_batch.provide_data, data_batch.provide_label)
        self._curr_module.forward(data_batch, is_train)

    def backward(self, out_grads: NDArray | Sequence[NDArray] | None = None) -> None:
        self._curr_module.backward(out_grads)
        group, used = self._owner._exec_group, set(self._curr_module._param_names)
        for name, grads in zip(group.param_names, group.grad_arrays, strict=True):
            if name not in used and group.grad_req[name] == "write":
                for grad in grads:
                    grad[...] = 0

    def update(self) -> None:
        self._require_optimizer()
        # Gradients that add up may come from any bucket, and only the default one has them all.
        adds_up = "add" in self._owner._exec_group.grad_req.values()
        (self._owner if adds_up else self._curr_module).update()
