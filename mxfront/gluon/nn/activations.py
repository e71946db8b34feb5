"""Activation functions as layers."""

from typing import Any

from mxfront import initializer
from mxfront.gluon._types import Init, Namespace, Tensor
from mxfront.gluon.block import HybridBlock

__all__ = ["ELU", "GELU", "SELU", "Activation", "LeakyReLU", "PReLU", "Swish"]

_QUARTER = initializer.Constant(0.25)


class Activation(HybridBlock):
    """Applies "relu", "sigmoid", "softrelu", "softsign" or "tanh" to each element."""

    def __init__(self, activation: str, **kwargs: Any) -> None:
        self._act_type = activation
        super().__init__(**kwargs)

    def _alias(self) -> str:
        return self._act_type

    def hybrid_forward(self, F: Namespace, x: Tensor) -> Tensor:
        return F.Activation(x, act_type=self._act_type, name="fwd")

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._act_type})"


class LeakyReLU(HybridBlock):
    """`x` where it is positive, and `alpha * x` elsewhere."""

    def __init__(self, alpha: float, **kwargs: Any) -> None:
        if alpha < 0:
            raise AssertionError(f"LeakyReLU: alpha must not be negative, got {alpha}")
        super().__init__(**kwargs)
        self._alpha = alpha

    def hybrid_forward(self, F: Namespace, x: Tensor) -> Tensor:
        return F.LeakyReLU(x, name="fwd", act_type="leaky", slope=self._alpha)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._alpha})"


class PReLU(HybridBlock):
    """A `LeakyReLU` that learns its slope: one for all channels, or one for each."""

    def __init__(
        self, alpha_initializer: Init = _QUARTER, in_channels: int = 1, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.alpha = self.params.get("alpha", init=alpha_initializer, shape=(in_channels,))

    def hybrid_forward(self, F: Namespace, x: Tensor, alpha: Tensor) -> Tensor:
        return F.LeakyReLU(x, alpha, name="fwd", act_type="prelu")


class ELU(HybridBlock):
    """`x` where it is positive, and `alpha * (exp(x) - 1)` elsewhere."""

    def __init__(self, alpha: float = 1.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._alpha = alpha

    def hybrid_forward(self, F: Namespace, x: Tensor) -> Tensor:
        return F.LeakyReLU(x, slope=self._alpha, act_type="elu")


class SELU(HybridBlock):
    """An `ELU` whose constants keep a standard normal input's mean and variance."""

    def hybrid_forward(self, F: Namespace, x: Tensor) -> Tensor:
        return F.LeakyReLU(x, name="fwd", act_type="selu")


class GELU(HybridBlock):
    """`x` times the standard normal distribution function at `x`."""

    def hybrid_forward(self, F: Namespace, x: Tensor) -> Tensor:
        return F.LeakyReLU(x, name="fwd", act_type="gelu")


class Swish(HybridBlock):
    """`x * sigmoid(beta * x)`."""

    def __init__(self, beta: float = 1.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._beta = beta

    def hybrid_forward(self, F: Namespace, x: Tensor) -> Tensor:
        gated: Tensor = x * F.sigmoid(x * self._beta, name="fwd")
        return gated


def _activation_of(layer: HybridBlock, kind: str | None) -> Activation | None:
    """Return the activation that a layer was asked to end with, named as a part of it."""
    with layer.name_scope():
        return None if kind is None else Activation(kind, prefix=f"{kind}_")
