"""The optimizer that MXNet keeps among its contributions."""

from typing import Any

from mxfront.ndarray import NDArray, contrib, zeros
from mxfront.optimizer._base import Index, Optimizer, State, register

__all__ = ["GroupAdaGrad"]


@register
class GroupAdaGrad(Optimizer):
    """AdaGrad for matrices, with one sum for each row. It takes no weight decay."""

    def __init__(self, eps: float = 1e-5, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.float_stable_eps = eps

    def create_state(self, index: Index, weight: NDArray) -> State:
        if weight.ndim != 2:
            raise AssertionError(f"GroupAdaGrad: expected a matrix, got the shape {weight.shape}")
        return zeros((len(weight), 1), weight.context, weight.dtype)

    def update(self, index: Index, weight: NDArray, grad: NDArray, state: State) -> None:
        attrs = self._begin_step(index)
        attrs["epsilon"] = self.float_stable_eps
        if attrs.pop("wd"):
            raise AssertionError("GroupAdaGrad takes no weight decay")
        # Its state is not of the weight's shape, so the operator's own rule checks it.
        contrib.group_adagrad_update(weight, grad, state, out=weight, **attrs)
