"""Optimizers that scale each element's step by its past gradients."""

import math
from typing import Any

from mxfront._ops.updates import adam, adaptive
from mxfront.ndarray import NDArray
from mxfront.optimizer._base import Batched, Index, Optimizer, State, blank, blanks
from mxfront.optimizer._stepping import step


class _TwoStates(Optimizer):
    """An optimizer that keeps two arrays for each weight."""

    def create_state(self, index: Index, weight: NDArray) -> State:
        return blanks(weight, 2)


class Adam(_TwoStates):
    """Divides the running mean of the gradient by the root of that of its square."""

    def __init__(
        self,
        learning_rate: float = 0.001,
        beta1: float = 0.9,
        beta2: float = 0.999,
        epsilon: float = 1e-8,
        lazy_update: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate=learning_rate, **kwargs)
        self.beta1, self.beta2, self.epsilon, self.lazy_update = beta1, beta2, epsilon, lazy_update

    def update(self, index: Index, weight: NDArray, grad: NDArray, state: State) -> None:
        attrs = self._begin_step(index)
        t, beta1, beta2 = self._index_update_count[index], float(self.beta1), float(self.beta2)
        attrs["lr"] *= math.sqrt(1 - beta2**t) / (1 - beta1**t)
        attrs.update(beta1=beta1, beta2=beta2, epsilon=float(self.epsilon))
        step(adam.adam_update, weight, grad, state, attrs)


class Adamax(_TwoStates):
    """Adam with the gradient's fading largest size in place of the root of its mean square."""

    def __init__(
        self, learning_rate: float = 0.002, beta1: float = 0.9, beta2: float = 0.999, **kwargs: Any
    ) -> None:
        super().__init__(learning_rate=learning_rate, **kwargs)
        self.beta1, self.beta2 = beta1, beta2

    def update(self, index: Index, weight: NDArray, grad: NDArray, state: State) -> None:
        attrs = self._begin_step(index) | {"beta1": self.beta1, "beta2": self.beta2}
        attrs["lr"] /= 1 - self.beta1 ** self._index_update_count[index]
        step(adam._adamax_update, weight, grad, state, attrs)


class Nadam(_TwoStates):
    """Adam with Nesterov's momentum, which warms up at the pace of `schedule_decay`."""

    _RUNNING = ("m_schedule",)

    def __init__(
        self,
        learning_rate: float = 0.001,
        beta1: float = 0.9,
        beta2: float = 0.999,
        epsilon: float = 1e-8,
        schedule_decay: float = 0.004,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate=learning_rate, **kwargs)
        self.beta1, self.beta2, self.epsilon = beta1, beta2, epsilon
        self.schedule_decay, self.m_schedule = schedule_decay, 1.0

    def update(self, index: Index, weight: NDArray, grad: NDArray, state: State) -> None:
        attrs = self._begin_step(index)
        t = self._index_update_count[index]
        now, then = (self.beta1 * (1 - 0.96 ** (i * self.schedule_decay) / 2) for i in (t, t + 1))
        self.m_schedule *= now  # One product serves all the weights, as in MXNet.
        shares = (1 - now) / (1 - self.m_schedule), then / (1 - self.m_schedule * then)
        attrs.update(betas=(self.beta1, self.beta2), shares=shares, filled=1 - self.beta2**t)
        step(adam._nadam_update, weight, grad, state, attrs | {"epsilon": self.epsilon})


class LAMB(_TwoStates, Batched):
    """Adam whose step has the weight's own length, held within the bounds, times the rate."""

    _MASTER_FIRST = True

    def __init__(
        self,
        learning_rate: float = 0.001,
        beta1: float = 0.9,
        beta2: float = 0.999,
        epsilon: float = 1e-6,
        lower_bound: float | None = None,
        upper_bound: float | None = None,
        bias_correction: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate=learning_rate, **kwargs)
        self.beta1, self.beta2, self.epsilon = beta1, beta2, epsilon
        self.lower_bound, self.upper_bound = lower_bound, upper_bound
        self.bias_correction, self.aggregate_num = bias_correction, 45

    def _step(
        self, index: Index, weight: NDArray, grad: NDArray, state: State, attrs: dict[str, Any]
    ) -> None:
        attrs.update(beta1=self.beta1, beta2=self.beta2, epsilon=self.epsilon)
        attrs.update(lower_bound=self.lower_bound or -1.0, upper_bound=self.upper_bound or -1.0)
        attrs.update(t=self._index_update_count[index], bias_correction=self.bias_correction)
        step(adam._lamb_update, weight, grad, state, attrs)


class AdaGrad(Optimizer):
    """Divides the gradient by the root of the sum of its squares so far, plus `eps`."""

    def __init__(self, eps: float = 1e-7, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.float_stable_eps = eps

    def create_state(self, index: Index, weight: NDArray) -> State:
        return blank(weight)

    def update(self, index: Index, weight: NDArray, grad: NDArray, state: State) -> None:
        attrs = self._begin_step(index) | {"eps": self.float_stable_eps}
        step(adaptive._adagrad_update, weight, grad, (state,), attrs)


class AdaDelta(_TwoStates):
    """Scales the gradient by the size of recent steps over that of recent gradients.

    It has no use for a learning rate.
    """

    def __init__(self, rho: float = 0.9, epsilon: float = 1e-5, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.rho, self.epsilon = rho, epsilon

    def update(self, index: Index, weight: NDArray, grad: NDArray, state: State) -> None:
        attrs = self._begin_step(index) | {"rho": self.rho, "epsilon": self.epsilon}
        step(adaptive._adadelta_update, weight, grad, state, attrs)


class RMSProp(Optimizer):
    """Divides the gradient by the root of its mean square, which fades by `gamma1`.

    `centered` divides by its standard deviation instead, and adds the momentum `gamma2`.
    """

    def __init__(
        self,
        learning_rate: float = 0.001,
        gamma1: float = 0.9,
        gamma2: float = 0.9,
        epsilon: float = 1e-8,
        centered: bool = False,
        clip_weights: float | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate=learning_rate, **kwargs)
        self.gamma1, self.gamma2, self.epsilon = gamma1, gamma2, epsilon
        self.centered, self.clip_weights = centered, clip_weights

    def create_state(self, index: Index, weight: NDArray) -> State:
        return blanks(weight, 3 if self.centered else 1)

    def update(self, index: Index, weight: NDArray, grad: NDArray, state: State) -> None:
        attrs = self._begin_step(index)
        attrs.update(gamma1=self.gamma1, epsilon=self.epsilon, clip_weights=self.clip_weights or -1)
        if self.centered:
            step(adaptive.rmspropalex_update, weight, grad, state, attrs | {"gamma2": self.gamma2})
        else:
            step(adaptive.rmsprop_update, weight, grad, state, attrs)


class Ftrl(_TwoStates):
    """Follow the Regularised Leader, whose L1 penalty `lamda1` sets weights to exactly zero."""

    def __init__(
        self, lamda1: float = 0.01, learning_rate: float = 0.1, beta: float = 1, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.lamda1, self.lr, self.beta = lamda1, learning_rate, beta

    def update(self, index: Index, weight: NDArray, grad: NDArray, state: State) -> None:
        attrs = self._begin_step(index) | {"lamda1": self.lamda1, "beta": self.beta}
        step(adaptive.ftrl_update, weight, grad, state, attrs)


class FTML(Optimizer):
    """Follow the Moving Leader (Zheng and Kwok, 2017)."""

    def __init__(
        self, beta1: float = 0.6, beta2: float = 0.999, epsilon: float = 1e-8, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.beta1, self.beta2, self.epsilon = beta1, beta2, epsilon

    def create_state(self, index: Index, weight: NDArray) -> State:
        return blanks(weight, 3)

    def update(self, index: Index, weight: NDArray, grad: NDArray, state: State) -> None:
        attrs = self._begin_step(index)
        attrs.update(clip_grad=attrs.pop("clip_gradient"), t=self._index_update_count[index])
        attrs.update(beta1=self.beta1, beta2=self.beta2, epsilon=self.epsilon)
        step(adaptive.ftml_update, weight, grad, state, attrs)
