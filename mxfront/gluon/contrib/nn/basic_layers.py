"""Parallel branches, pixel shuffles, and other layers beyond `gluon.nn`."""

from collections.abc import Callable
from typing import Any

from numpy.typing import DTypeLike

from mxfront._core.errors import MXNetError
from mxfront._core.namespaces import export_own
from mxfront.gluon._types import ND, Init, Namespace, Sizes, Tensor
from mxfront.gluon.block import Block, HybridBlock
from mxfront.gluon.nn._windows import Windowed, per_axis
from mxfront.gluon.nn.basic_layers import BatchNorm, HybridSequential, Sequential
from mxfront.gluon.parameter import ParameterDict


class Concurrent(Sequential):
    """Gives every block the same input, and joins their outputs along `axis`."""

    def __init__(
        self, axis: int = -1, prefix: str | None = None, params: ParameterDict | None = None
    ) -> None:
        super().__init__(prefix, params)
        self.axis = axis

    def forward(self, x: Tensor) -> Tensor:
        return ND.concat(*(branch(x) for branch in self), dim=self.axis)


class HybridConcurrent(HybridSequential):
    """A `Concurrent` that can be hybridized as a whole."""

    def __init__(
        self, axis: int = -1, prefix: str | None = None, params: ParameterDict | None = None
    ) -> None:
        super().__init__(prefix, params)
        self.axis = axis

    def hybrid_forward(self, F: Namespace, x: Tensor) -> Tensor:
        return F.concat(*(branch(x) for branch in self), dim=self.axis)


class Identity(HybridBlock):
    """Returns its input: the shortcut among the branches of a `HybridConcurrent`."""

    def hybrid_forward(self, F: Namespace, x: Tensor) -> Tensor:
        return x


class SparseEmbedding(Block):
    """Not supported, like all sparse storage: making one raises."""

    def __init__(
        self,
        input_dim: int,
        output_dim: int,
        dtype: DTypeLike = "float32",
        weight_initializer: Init = None,
        **kwargs: Any,
    ) -> None:
        raise MXNetError("sparse gradients are not supported: use nn.Embedding")


class SyncBatchNorm(BatchNorm):
    """A `BatchNorm` that MXNet would share among `num_devices`. Training here needs one device."""

    def __init__(
        self,
        in_channels: int = 0,
        num_devices: int | None = None,
        momentum: float = 0.9,
        epsilon: float = 1e-5,
        center: bool = True,
        scale: bool = True,
        use_global_stats: bool = False,
        beta_initializer: Init = "zeros",
        gamma_initializer: Init = "ones",
        running_mean_initializer: Init = "zeros",
        running_variance_initializer: Init = "ones",
        **kwargs: Any,
    ) -> None:
        options = 1, momentum, epsilon, center, scale, use_global_stats
        learned = beta_initializer, gamma_initializer
        running = running_mean_initializer, running_variance_initializer
        super().__init__(*options, *learned, *running, in_channels, **kwargs)
        del self._kwargs["axis"]
        self._kwargs |= {"ndev": num_devices or 1, "key": self.prefix}

    def _normalizer(self, F: Namespace) -> Callable[..., Tensor]:
        return F.contrib.SyncBatchNorm


class _PixelShuffle(Windowed):
    """Trades channels for resolution: each run of channels becomes one block of pixels."""

    _spatial_axes: int

    def __init__(self, factor: Sizes) -> None:
        super().__init__()
        axes = self._spatial_axes
        self._factors = tuple(map(int, per_axis(factor, axes)))
        if len(self._factors) != axes:
            raise AssertionError(f"expected one factor or {axes}, got {factor}")

    def hybrid_forward(self, F: Namespace, x: Tensor) -> Tensor:
        # The last factor varies fastest among the channels, so it is the first to move out.
        for axis, factor in reversed(list(enumerate(self._factors))):
            x = _widen(F, x, 2 + axis, factor, 2 + len(self._factors))
        return x

    def __repr__(self) -> str:
        factors = self._factors
        return f"{type(self).__name__}({factors if len(factors) > 1 else factors[0]})"


def _widen(F: Namespace, x: Tensor, axis: int, factor: int, ndim: int) -> Tensor:
    """Interleave each run of `factor` channels along `axis`."""
    keep, copy_rest, merge, split = 0, -2, -3, -4  # What these sizes mean to `reshape`.
    runs = F.reshape(x, (keep, split, -1, factor, copy_rest))
    order = [each for each in range(ndim + 1) if each != 2]
    order.insert(axis + 1, 2)
    return F.reshape(F.transpose(runs, tuple(order)), (keep,) * axis + (merge, copy_rest))


class PixelShuffle1D(_PixelShuffle, axes=1):
    """Turns the shape `(N, C * f, W)` into `(N, C, W * f)`."""


class PixelShuffle2D(_PixelShuffle, axes=2):
    """Turns the shape `(N, C * f1 * f2, H, W)` into `(N, C, H * f1, W * f2)`."""


class PixelShuffle3D(_PixelShuffle, axes=3):
    """Turns the shape `(N, C * f1 * f2 * f3, D, H, W)` into `(N, C, D * f1, H * f2, W * f3)`."""


export_own(globals())
