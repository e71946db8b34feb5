"""The optimizers: gradient descent and its variants, then those that adapt each element's step."""

import math
from collections.abc import Sequence
from typing import Any

from mxfront._core import pickling as _pickling
from mxfront._core.namespaces import export_own
from mxfront._ops.updates import adam, adaptive, sgd
from mxfront.ndarray import NDArray, random
from mxfront.optimizer._base import Batched, Index, Ruled, State, blank, blanks
from mxfront.optimizer._base import Optimizer as Optimizer
from mxfront.optimizer._base import create as create
from mxfront.optimizer._base import register as register
from mxfront.optimizer._stepping import squared_length, step
from mxfront.optimizer._updater import Updater as Updater
from mxfront.optimizer._updater import get_updater as get_updater

# Each warm-up of LBSGD is a power of the share that is done.
_WARMUP_POWERS = {"linear": 1, "power2": 2, "sqrt": 0.5}


class _Momentum(Ruled):
    """An optimizer whose state is a momentum, or None without one."""

    _OPERATORS = sgd.sgd_update, sgd.sgd_mom_update
    momentum: float

    def create_state(self, index: Index, weight: NDArray) -> State:
        return blank(weight) if self.momentum else None

    def _complete(self, attrs: dict[str, Any], t: int, arrays: int) -> None:
        if arrays:
            attrs.setdefault("momentum", float(self.momentum))


class SGD(_Momentum, Batched):
    """Gradient descent: state = momentum * state - lr * (grad + wd * weight); weight += state."""

    def __init__(self, momentum: float = 0.0, lazy_update: bool = True, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.momentum, self.lazy_update, self.aggregate_num = momentum, lazy_update, 4


class ccSGD(SGD):
    """An old name of `SGD`."""


class NAG(_Momentum, Batched):
    """Gradient descent with Nesterov's momentum."""

    _OPERATORS = sgd.sgd_update, sgd.nag_mom_update

    def __init__(self, momentum: float = 0.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.momentum = momentum


class Signum(_Momentum):
    """Moves by the sign of the momentum. `wd_lh` is a decay that bypasses the momentum."""

    _OPERATORS = sgd.signsgd_update, sgd.signum_update

    def __init__(
        self, learning_rate: float = 0.01, momentum: float = 0.9, wd_lh: float = 0.0, **kwargs: Any
    ) -> None:
        super().__init__(learning_rate=learning_rate, **kwargs)
        self.momentum, self.wd_lh = momentum, wd_lh

    def _complete(self, attrs: dict[str, Any], t: int, arrays: int) -> None:
        super()._complete(attrs, t, arrays)
        if arrays:
            attrs["wd_lh"] = self.wd_lh
        else:  # Without a momentum the two decays are the same thing.
            attrs["wd"] += self.wd_lh


class LARS(_Momentum, Batched):
    """SGD whose rate for a weight w is scaled by eta * |w| / (|grad| + wd * |w| + eps).

    Names that end in gamma, beta or bias keep the plain rate. `momentum_correction` scales the
    momentum along with a change of the rate.
    """

    _DECAYING = ("_weight",)
    _RUNNING = ("last_lr", "cur_lr")

    def __init__(
        self,
        momentum: float = 0.0,
        lazy_update: bool = True,
        eta: float = 0.001,
        eps: float = 0,
        momentum_correction: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.momentum, self.momentum_correction = momentum, momentum_correction
        self.eta, self.eps, self.lazy_update, self.aggregate_num = eta, eps, lazy_update, 4
        self.last_lr: float | None = None
        self.cur_lr: Any = None

    def _get_lrs(self, indices: Sequence[Index]) -> list[float]:
        rate = self.learning_rate
        self.last_lr, self.cur_lr = rate if self.cur_lr is None else self.cur_lr, rate
        return super()._get_lrs(indices)

    def _step(
        self, index: Index, weight: NDArray, grad: NDArray, state: State, attrs: dict[str, Any]
    ) -> None:
        if not self.idx2name.get(index, str(index)).endswith(("gamma", "beta", "bias")):
            size = math.sqrt(squared_length(weight))
            slope = math.sqrt(squared_length(grad)) * abs(attrs["rescale_grad"])
            if size > 0 and slope > 0:
                attrs["lr"] *= self.eta * size / (slope + attrs["wd"] * size + self.eps)
        if state is not None and self.momentum_correction and self.last_lr:
            attrs["momentum"] = float(self.momentum * self.cur_lr / self.last_lr)
        super()._step(index, weight, grad, state, attrs)


class LBSGD(_Momentum):
    """SGD for large batches: it steps once for every `batch_scale` gradients, by their mean.

    Over `warmup_epochs` the rate grows to `batch_scale` times itself, along a "linear", "power2"
    or "sqrt" curve. The strategy "lars" scales it by the weight's size over the gradient's instead.
    """

    _RUNNING = ("cumgrads",)

    def __init__(
        self,
        momentum: float = 0.0,
        multi_precision: bool = False,
        warmup_strategy: str = "linear",
        warmup_epochs: int = 5,
        batch_scale: int = 1,
        updates_per_epoch: int = 32,
        begin_epoch: int = 0,
        num_epochs: int = 60,
        **kwargs: Any,
    ) -> None:
        super().__init__(multi_precision=multi_precision, **kwargs)
        self.momentum, self.batch_scale, self.num_epochs = momentum, batch_scale, num_epochs
        self.warmup_strategy, self.warmup_epochs = warmup_strategy, warmup_epochs
        self.updates_per_epoch = updates_per_epoch
        self.init_updates = begin_epoch * updates_per_epoch
        self.cumgrads: dict[Index, dict[str, Any]] = {}

    def update(self, index: Index, weight: NDArray, grad: NDArray, state: State) -> None:
        attrs = self._step_attributes(self._get_lr(index), self._get_wd(index))
        self._update_count(index)
        tally = self.cumgrads.setdefault(index, {"cum_grad": 0, "num_cums": self.init_updates})
        count = self._index_update_count[index]
        if tally.get("step") != count:  # Otherwise another context has counted this gradient.
            earlier = tally["cum_grad"] if tally["num_cums"] % self.batch_scale else 0
            tally.update(cum_grad=grad + earlier, num_cums=tally["num_cums"] + 1, step=count)
            tally["lr"] = attrs["lr"]  # The schedule will have moved on for the next context.
        attrs["lr"] = tally["lr"]
        if tally["num_cums"] % self.batch_scale:
            return
        mean = tally["cum_grad"] / self.batch_scale
        if self.warmup_strategy == "lars":
            size, slope = squared_length(weight), squared_length(mean)
            ratio = math.sqrt(size / (slope + attrs["wd"] * size + 1e-18))
            attrs["lr"] *= min(max(ratio, 0.01), 100)
        else:
            attrs["lr"] *= self._warmed(tally["num_cums"])
        self._step(index, weight, mean, state, attrs)

    def _warmed(self, count: int) -> float:
        span = self.warmup_epochs * self.updates_per_epoch
        if count >= span:
            return self.batch_scale
        power = _WARMUP_POWERS.get(self.warmup_strategy)
        return 1 if power is None else 1 + (self.batch_scale - 1) * math.pow(count / span, power)


class DCASGD(Optimizer):
    """SGD that compensates for delayed gradients (Zheng and others, 2017), by `lamda`."""

    def __init__(self, momentum: float = 0.0, lamda: float = 0.04, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.momentum, self.lamda = momentum, lamda

    def create_state(self, index: Index, weight: NDArray) -> State:
        return blank(weight) if self.momentum else None, weight.copy()

    def update(self, index: Index, weight: NDArray, grad: NDArray, state: State) -> None:
        attrs = self._begin_step(index) | {"momentum": self.momentum, "lamda": self.lamda}
        held = [each for each in reversed(state) if each is not None]
        step(sgd._dcasgd_update, weight, grad, held, attrs)


class SGLD(Optimizer):
    """Langevin dynamics: half a step of SGD, plus normal noise whose variance is the rate."""

    def update(self, index: Index, weight: NDArray, grad: NDArray, state: State) -> None:
        attrs = self._begin_step(index)
        step(sgd.sgd_update, weight, grad, (), attrs | {"lr": attrs["lr"] / 2})
        spread = math.sqrt(attrs["lr"])
        weight += random.normal(0, spread, weight.shape, dtype=weight.dtype, ctx=weight.context)


class Test(Optimizer):
    """Adds the rescaled gradient to the weight, and keeps a copy of the result as its state."""

    def create_state(self, index: Index, weight: NDArray) -> State:
        return blank(weight)

    def update(self, index: Index, weight: NDArray, grad: NDArray, state: State) -> None:
        weight += grad * self.rescale_grad
        weight.copyto(state)


class _TwoStates(Ruled):
    """An optimizer that keeps two arrays for each weight."""

    def create_state(self, index: Index, weight: NDArray) -> State:
        return blanks(weight, 2)


class Adam(_TwoStates):
    """Divides the running mean of the gradient by the root of that of its square."""

    _OPERATORS = (adam.adam_update,)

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

    def _complete(self, attrs: dict[str, Any], t: int, arrays: int) -> None:
        beta1, beta2 = float(self.beta1), float(self.beta2)
        attrs["lr"] *= math.sqrt(1 - beta2**t) / (1 - beta1**t)
        attrs.update(beta1=beta1, beta2=beta2, epsilon=float(self.epsilon))


class Adamax(_TwoStates):
    """Adam with the gradient's fading largest size in place of the root of its mean square."""

    _OPERATORS = (adam._adamax_update,)

    def __init__(
        self, learning_rate: float = 0.002, beta1: float = 0.9, beta2: float = 0.999, **kwargs: Any
    ) -> None:
        super().__init__(learning_rate=learning_rate, **kwargs)
        self.beta1, self.beta2 = beta1, beta2

    def _complete(self, attrs: dict[str, Any], t: int, arrays: int) -> None:
        attrs.update(lr=attrs["lr"] / (1 - self.beta1**t), beta1=self.beta1, beta2=self.beta2)


class Nadam(_TwoStates):
    """Adam with Nesterov's momentum, which warms up at the pace of `schedule_decay`."""

    _OPERATORS = (adam._nadam_update,)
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

    def _complete(self, attrs: dict[str, Any], t: int, arrays: int) -> None:
        now, then = (self.beta1 * (1 - 0.96 ** (i * self.schedule_decay) / 2) for i in (t, t + 1))
        self.m_schedule *= now  # One product serves all the weights, as in MXNet.
        shares = (1 - now) / (1 - self.m_schedule), then / (1 - self.m_schedule * then)
        attrs.update(betas=(self.beta1, self.beta2), shares=shares, filled=1 - self.beta2**t)
        attrs["epsilon"] = self.epsilon


class LAMB(_TwoStates, Batched):
    """Adam whose step has the weight's own length, held within the bounds, times the rate."""

    _OPERATORS = (adam._lamb_update,)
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

    def _complete(self, attrs: dict[str, Any], t: int, arrays: int) -> None:
        attrs.update(beta1=self.beta1, beta2=self.beta2, epsilon=self.epsilon)
        attrs.update(lower_bound=self.lower_bound or -1.0, upper_bound=self.upper_bound or -1.0)
        attrs.update(t=t, bias_correction=self.bias_correction)


class AdaGrad(Ruled):
    """Divides the gradient by the root of the sum of its squares so far, plus `eps`."""

    _OPERATORS = (adaptive._adagrad_update,)

    def __init__(self, eps: float = 1e-7, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.float_stable_eps = eps

    def create_state(self, index: Index, weight: NDArray) -> State:
        return blank(weight)

    def _complete(self, attrs: dict[str, Any], t: int, arrays: int) -> None:
        attrs["eps"] = self.float_stable_eps


class AdaDelta(_TwoStates):
    """Scales the gradient by the size of recent steps over that of recent gradients.

    It has no use for a learning rate.
    """

    _OPERATORS = (adaptive._adadelta_update,)

    def __init__(self, rho: float = 0.9, epsilon: float = 1e-5, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.rho, self.epsilon = rho, epsilon

    def _complete(self, attrs: dict[str, Any], t: int, arrays: int) -> None:
        attrs.update(rho=self.rho, epsilon=self.epsilon)


class RMSProp(Ruled):
    """Divides the gradient by the root of its mean square, which fades by `gamma1`.

    `centered` divides by its standard deviation instead, and adds the momentum `gamma2`.
    """

    _OPERATORS = adaptive.rmsprop_update, adaptive.rmspropalex_update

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

    def _complete(self, attrs: dict[str, Any], t: int, arrays: int) -> None:
        attrs.update(gamma1=self.gamma1, epsilon=self.epsilon, clip_weights=self.clip_weights or -1)
        if arrays > 1:
            attrs["gamma2"] = self.gamma2


class Ftrl(_TwoStates):
    """Follow the Regularised Leader, whose L1 penalty `lamda1` sets weights to exactly zero."""

    _OPERATORS = (adaptive.ftrl_update,)

    def __init__(
        self, lamda1: float = 0.01, learning_rate: float = 0.1, beta: float = 1, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.lamda1, self.lr, self.beta = lamda1, learning_rate, beta

    def _complete(self, attrs: dict[str, Any], t: int, arrays: int) -> None:
        attrs.update(lamda1=self.lamda1, beta=self.beta)


class FTML(Ruled):
    """Follow the Moving Leader (Zheng and Kwok, 2017)."""

    _OPERATORS = (adaptive.ftml_update,)

    def __init__(
        self, beta1: float = 0.6, beta2: float = 0.999, epsilon: float = 1e-8, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.beta1, self.beta2, self.epsilon = beta1, beta2, epsilon

    def create_state(self, index: Index, weight: NDArray) -> State:
        return blanks(weight, 3)

    def _complete(self, attrs: dict[str, Any], t: int, arrays: int) -> None:
        attrs.update(clip_grad=attrs.pop("clip_gradient"), t=t)
        attrs.update(beta1=self.beta1, beta2=self.beta2, epsilon=self.epsilon)


for _name, _class in list(globals().items()):
    if isinstance(_class, type) and _class.__module__ == __name__ and not _name.startswith("_"):
        register(_class)

export_own(globals(), "Optimizer", "Updater", "create", "get_updater", "register")
_pickling.publish(globals())
