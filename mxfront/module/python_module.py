"""Modules whose computation is Python code."""

import logging
from collections.abc import Callable, Sequence
from typing import Any

from mxfront import ndarray as nd
from mxfront.io._protocol import DataBatch
from mxfront.metric._base import EvalMetric
from mxfront.module._checks import require
from mxfront.module._types import Filling, GradReq, Log, Options, Params, Shapes, Solver, Store
from mxfront.module.base_module import DEFAULT_OPTIMIZER_PARAMS, BaseModule
from mxfront.ndarray._array import NDArray

__all__ = ["PythonLossModule", "PythonModule"]


class PythonModule(BaseModule):
    """A base for modules without parameters.

    A subclass supplies `_compute_output_shapes`, `forward`, `backward` and their getters.
    """

    def __init__(
        self,
        data_names: Sequence[str],
        label_names: Sequence[str] | None,
        output_names: Sequence[str],
        logger: Log = logging,
    ) -> None:
        super().__init__(logger)
        self._data_names, self._output_names = list(data_names), output_names
        self._label_names = None if label_names is None else list(label_names)
        self._data_shapes: Any = None
        self._label_shapes: Any = None
        self._output_shapes: Any = None

    def _bind_anew(
        self, data: Shapes, labels: Shapes | None, lender: object, grad_req: GradReq, force: bool
    ) -> None:
        require(grad_req == "write", "a PythonModule can only write its gradients")
        for names, shapes in ((self._data_names, data), (self._label_names, labels)):
            if shapes is not None:
                given = [desc[0] for desc in shapes]
                require(given == names, f"expected shapes for {names}, got them for {given}")
        self._data_shapes, self._label_shapes = data, labels
        self._output_shapes = self._compute_output_shapes()

    def _compute_output_shapes(self) -> Shapes:
        """Return each output's name and shape, from `_data_shapes` and `_label_shapes`."""
        raise NotImplementedError

    def get_params(self) -> tuple[Params, Params]:
        return {}, {}

    def _fill_params(self, request: Filling) -> None:
        self.params_initialized = True

    def init_optimizer(
        self,
        kvstore: Store = "local",
        optimizer: Solver = "sgd",
        optimizer_params: Options = DEFAULT_OPTIMIZER_PARAMS,
        force_init: bool = False,
    ) -> None:
        self.optimizer_initialized = True

    def update(self) -> None:
        """Do nothing, since there are no parameters."""

    def update_metric(
        self, eval_metric: EvalMetric, labels: Sequence[NDArray], pre_sliced: bool = False
    ) -> None:
        if self._label_shapes is None:
            return
        if pre_sliced:
            raise RuntimeError("a PythonModule takes no pre-sliced labels")
        eval_metric.update(labels, self.get_outputs())


class PythonLossModule(PythonModule):
    """The end of a chain: passes scores through, with `grad_func(scores, labels)` as gradient."""

    def __init__(
        self,
        name: str = "pyloss",
        data_names: Sequence[str] = ("data",),
        label_names: Sequence[str] = ("softmax_label",),
        logger: Log = logging,
        grad_func: Callable[[NDArray, NDArray], Any] | None = None,
    ) -> None:
        super().__init__(data_names, label_names, [f"{name}_output"], logger)
        require(len(data_names) == len(label_names) == 1, "a loss takes one input and one label")
        require(grad_func is None or callable(grad_func), "expected a function for grad_func")
        self._name, self._grad_func = name, grad_func
        self._scores: Any = None
        self._labels: Any = None
        self._scores_grad: Any = None

    def _compute_output_shapes(self) -> Shapes:
        return [(self._output_names[0], self._data_shapes[0][1])]

    def forward(self, data_batch: DataBatch, is_train: bool | None = None) -> None:
        self._scores = data_batch.data[0]
        if self.for_training if is_train is None else is_train:
            self._labels = data_batch.label[0]

    def backward(self, out_grads: NDArray | Sequence[NDArray] | None = None) -> None:
        require(out_grads is None, "a loss takes no out_grads")
        require(self.for_training, "backward needs a module bound with for_training=True")
        self._backward_impl()

    def _backward_impl(self) -> None:
        """Set `_scores_grad` from `_scores` and `_labels`."""
        if self._grad_func is None:
            raise NotImplementedError("give grad_func, or override _backward_impl")
        grad = self._grad_func(self._scores, self._labels)
        self._scores_grad = grad if isinstance(grad, NDArray) else nd.array(grad)

    def get_outputs(self, merge_multi_context: bool = True) -> list[Any]:
        return [self._scores if merge_multi_context else [self._scores]]

    def get_input_grads(self, merge_multi_context: bool = True) -> list[Any]:
        return [self._scores_grad if merge_multi_context else [self._scores_grad]]
