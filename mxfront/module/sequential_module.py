"""Modules in a row, each working on the outputs of the one before."""

import copy
import logging
from collections import Counter
from collections.abc import Sequence
from typing import Any, Self

from mxfront.io._protocol import DataBatch
from mxfront.metric._base import EvalMetric
from mxfront.module._checks import require
from mxfront.module._types import Filling, GradReq, Log, Options, Params, Shapes, Solver, Store
from mxfront.module.base_module import BaseModule
from mxfront.monitor import Monitor
from mxfront.ndarray._array import NDArray

__all__ = ["SequentialModule"]


class SequentialModule(BaseModule):
    """A chain of modules that trains as one. No two may have a parameter of the same name."""

    META_TAKE_LABELS = "take_labels"
    META_AUTO_WIRING = "auto_wiring"

    def __init__(self, logger: Log = logging) -> None:
        super().__init__(logger)
        self._modules: list[BaseModule] = []
        self._metas: list[dict[str, bool]] = []
        self._label_shapes: Shapes | None = None

    def add(self, module: BaseModule, **kwargs: bool) -> Self:
        """Append a module, after which the chain must be set up again.

        With `take_labels` it gets the labels and feeds the metric. With `auto_wiring` it takes
        its inputs by position, whatever the outputs before it are called.
        """
        unknown = kwargs.keys() - {self.META_TAKE_LABELS, self.META_AUTO_WIRING}
        require(not unknown, f"expected take_labels or auto_wiring, got {sorted(unknown)}")
        self._modules.append(module)
        self._metas.append(kwargs)
        self.binded = self.params_initialized = self.optimizer_initialized = False
        return self

    @property
    def data_names(self) -> Sequence[str]:
        return self._modules[0].data_names if self._modules else []

    @property
    def output_names(self) -> Sequence[str]:
        return self._modules[-1].output_names if self._modules else []

    @property
    def data_shapes(self) -> Shapes:
        self._require_bound()
        return self._modules[0].data_shapes

    @property
    def label_shapes(self) -> Shapes | None:
        self._require_bound()
        return self._label_shapes

    @property
    def output_shapes(self) -> Shapes:
        self._require_bound()
        return self._modules[-1].output_shapes

    def _bind_anew(
        self, data: Shapes, labels: Shapes | None, lender: object, grad_req: GradReq, force: bool
    ) -> None:
        require(lender is None, "a SequentialModule takes no shared_module")
        require(self._modules, "add a module before bind")
        for position, (module, meta) in enumerate(zip(self._modules, self._metas, strict=True)):
            if meta.get(self.META_AUTO_WIRING):
                names = module.data_names
                require(len(names) == len(data), f"cannot wire {data} to {names}")
                data = [(name, x[1]) for name, x in zip(names, data, strict=True)]
            module.bind(
                data_shapes=data,
                label_shapes=labels if meta.get(self.META_TAKE_LABELS) else None,
                for_training=self.for_training,
                inputs_need_grad=self.inputs_need_grad or (self.for_training and position > 0),
                force_rebind=force,
                shared_module=None,
                grad_req=grad_req,
            )
            data = module.output_shapes
        self._label_shapes = labels if self._labelled() else None

    def get_params(self) -> tuple[Params, Params]:
        self._require_params()
        arg_params: Params = {}
        aux_params: Params = {}
        for args, aux in (module.get_params() for module in self._modules):
            arg_params |= args
            aux_params |= aux
        return arg_params, aux_params

    def _fill_params(self, request: Filling) -> None:
        if self.params_initialized and not request.force_init:
            return
        self._require_bound()
        names: Counter[str] = Counter()
        for module in self._modules:
            module.init_params(**request._asdict())
            names.update(name for params in module.get_params() for name in params)
        repeated = [name for name, count in names.items() if count > 1]
        require(not repeated, f"several modules have a parameter called {', '.join(repeated)}")
        self.params_initialized = True

    def _use_optimizer(self, kvstore: Store, given: Solver, options: Options, force: bool) -> None:
        for module in self._modules:
            module.init_optimizer(
                kvstore=kvstore, optimizer=given, optimizer_params=options, force_init=force
            )

    def forward(self, data_batch: DataBatch, is_train: bool | None = None) -> None:
        self._require_params()
        *leading, last = self._modules
        for module in leading:
            module.forward(data_batch, is_train=is_train)
            data_batch = copy.copy(data_batch)
            data_batch.data = module.get_outputs()
            data_batch.provide_data = module.output_shapes
        last.forward(data_batch, is_train=is_train)

    def backward(self, out_grads: NDArray | Sequence[NDArray] | None = None) -> None:
        self._require_params()
        first, *following = self._modules
        for module in reversed(following):
            module.backward(out_grads=out_grads)
            out_grads = module.get_input_grads()
        first.backward(out_grads=out_grads)

    def update(self) -> None:
        self._require_optimizer()
        for module in self._modules:
            module.update()

    def get_outputs(self, merge_multi_context: bool = True) -> list[Any]:
        self._require_params()
        return self._modules[-1].get_outputs(merge_multi_context=merge_multi_context)

    def get_input_grads(self, merge_multi_context: bool = True) -> list[Any]:
        self._require_params()
        return self._modules[0].get_input_grads(merge_multi_context=merge_multi_context)

    def update_metric(
        self, eval_metric: EvalMetric, labels: Sequence[NDArray], pre_sliced: bool = False
    ) -> None:
        self._require_params()
        for module in self._labelled():
            module.update_metric(eval_metric, labels, pre_sliced)

    def install_monitor(self, mon: Monitor) -> None:
        self._require_bound()
        for module in self._modules:
            module.install_monitor(mon)

    def _labelled(self) -> list[BaseModule]:
        pairs = zip(self._modules, self._metas, strict=True)
        return [module for module, meta in pairs if meta.get(self.META_TAKE_LABELS)]
