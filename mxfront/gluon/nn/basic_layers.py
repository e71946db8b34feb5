"""Containers, dense layers, normalisations, and layers that call one function."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from mxfront._core.dialects import is_numpy
from mxfront._core.errors import MXNetError
from mxfront._core.modes import modes
from mxfront._core.namespaces import export_own
from mxfront.gluon._types import ND, SYM, Init, Namespace, Tensor
from mxfront.gluon.block import Block, HybridBlock
from mxfront.gluon.nn.activations import Activation, _activation_of  # noqa: F401
from mxfront.gluon.parameter import ParameterDict


class _Sequence(Block):
    """A block whose children form a list."""

    _is_container = True

    def add(self, *blocks: Block) -> None:
        """Append blocks."""
        for block in blocks:
            self.register_child(block)

    def __len__(self) -> int:
        return len(self._children)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._children.values())

    def __getitem__(self, key: int | slice) -> Any:
        """Return one block, or for a slice a sequence that shares its blocks with this one."""
        chosen = list(self._children.values())[key]
        if not isinstance(key, slice):
            return chosen
        part = type(self)(prefix=self._prefix)
        part.add(*chosen)
        return part

    def __repr__(self) -> str:
        return self._listing(self._children)

    def _chain(self, x: Any) -> Any:
        for block in self._children.values():
            x = block(x)
        return x


class Sequential(_Sequence):
    """Gives each block the output of the one before."""

    def forward(self, x: Any) -> Any:
        return self._chain(x)

    def hybridize(self, active: bool = True, **kwargs: Any) -> None:
        if self._children and all(isinstance(child, HybridBlock) for child in self):
            warnings.warn(
                f"{self.name} holds only HybridBlocks: a HybridSequential would run as one graph",
                stacklevel=2,
            )
        super().hybridize(active, **kwargs)


class HybridSequential(_Sequence, HybridBlock):
    """A `Sequential` that can be hybridized as a whole."""

    def hybrid_forward(self, F: Namespace, x: Any) -> Any:
        return self._chain(x)


class Dense(HybridBlock):
    """`activation(x @ weight.T + bias)`, with `units` outputs.

    With `flatten`, all axes of `x` but the first are merged; otherwise the last one is used.
    `in_units=0` leaves the weight's width to the first call.
    """

    def __init__(
        self,
        units: int,
        activation: str | None = None,
        use_bias: bool = True,
        flatten: bool = True,
        dtype: DTypeLike = "float32",
        weight_initializer: Init = None,
        bias_initializer: Init = "zeros",
        in_units: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._units, self._in_units, self._flatten = units, in_units, flatten
        add = partial(self.params._deferred, dtype=dtype)
        self.weight = add("weight", (units, in_units), weight_initializer)
        self.bias = add("bias", (units,), bias_initializer) if use_bias else None
        self.act = _activation_of(self, activation)

    def hybrid_forward(
        self, F: Namespace, x: Tensor, weight: Tensor, bias: Tensor | None = None
    ) -> Tensor:
        options = {"no_bias": bias is None, "num_hidden": self._units, "flatten": self._flatten}
        y = F.FullyConnected(x, weight, bias, name="fwd", **options)
        return self.act(y) if self.act else y

    def __repr__(self) -> str:
        units, in_units = self.weight.shape
        return f"{type(self).__name__}({in_units or None} -> {units}, {self.act or 'linear'})"


class Dropout(HybridBlock):
    """In training, zeroes the share `rate` of the elements and scales up the rest.

    Along `axes`, elements are kept or dropped together.
    """

    def __init__(self, rate: float, axes: Sequence[int] = (), **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._rate, self._axes = rate, axes

    def hybrid_forward(self, F: Namespace, x: Tensor) -> Tensor:
        if self._rate <= 0:
            return F.identity(x)
        return F.Dropout(x, name="fwd", axes=self._axes, cudnn_off=False, p=self._rate)

    def __repr__(self) -> str:
        return f"{type(self).__name__}(p = {self._rate}, axes={self._axes})"


class Embedding(HybridBlock):
    """Replaces each index below `input_dim` with a learned vector of `output_dim` numbers.

    `sparse_grad` raises, since sparse gradients are not supported.
    """

    def __init__(
        self,
        input_dim: int,
        output_dim: int,
        dtype: DTypeLike = "float32",
        weight_initializer: Init = None,
        sparse_grad: bool = False,
        **kwargs: Any,
    ) -> None:
        if sparse_grad:
            raise MXNetError("sparse gradients are not supported: use Embedding(sparse_grad=False)")
        super().__init__(**kwargs)
        sizes = {"input_dim": input_dim, "output_dim": output_dim}
        self._kwargs: dict[str, Any] = sizes | {"dtype": dtype, "sparse_grad": False}
        shape = input_dim, output_dim
        self.weight = self.params._deferred("weight", shape, weight_initializer, dtype=dtype)

    def hybrid_forward(self, F: Namespace, x: Tensor, weight: Tensor) -> Tensor:
        return F.Embedding(x, weight, name="fwd", **self._kwargs)

    def __repr__(self) -> str:
        return type(self).__name__ + "({input_dim} -> {output_dim}, {dtype})".format(**self._kwargs)


class Flatten(HybridBlock):
    """Merges all axes but the first."""

    def hybrid_forward(self, F: Namespace, x: Tensor) -> Tensor:
        return F.Flatten(x)

    def __repr__(self) -> str:
        return type(self).__name__


class _Normalization(HybridBlock):
    """Holds the options, and the vectors of one number for each channel."""

    _kwargs: dict[str, Any]
    _learns_on_request = True  # Setting `grad_req` can thaw what `scale` or `center` froze.

    def _add_vectors(self, size: int, **vectors: tuple[Init, bool]) -> None:
        """Add parameters, each given by its initializer and whether it is learned."""
        for name, (init, learned) in vectors.items():
            parameter = self.params._deferred(
                name,
                (size,),
                init,
                differentiable=learned or self._learns_on_request,
                grad_req="write" if learned else "null",
            )
            setattr(self, name, parameter)

    def _shown(self) -> dict[str, Any]:
        return self._kwargs | {"in_channels": self._reg_params["gamma"].shape[0]}

    def __repr__(self) -> str:
        options = ", ".join(f"{key}={value!r}" for key, value in self._shown().items())
        return f"{type(self).__name__}({options})"


class _BatchNorm(_Normalization):
    """A `BatchNorm` that, with `fuse_relu`, ends with a ReLU."""

    _learns_on_request = False

    def __init__(
        self,
        axis: int = 1,
        momentum: float = 0.9,
        epsilon: float = 1e-5,
        center: bool = True,
        scale: bool = True,
        use_global_stats: bool = False,
        fuse_relu: bool = False,
        beta_initializer: Init = "zeros",
        gamma_initializer: Init = "ones",
        running_mean_initializer: Init = "zeros",
        running_variance_initializer: Init = "ones",
        in_channels: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._kwargs = {"axis": axis, "eps": epsilon, "momentum": momentum, "fix_gamma": not scale}
        self._kwargs["use_global_stats"] = use_global_stats
        self.fuse_relu = fuse_relu
        if in_channels:
            self.in_channels = in_channels
        self._add_vectors(
            in_channels,
            gamma=(gamma_initializer, scale),
            beta=(beta_initializer, center),
            running_mean=(running_mean_initializer, False),
            running_var=(running_variance_initializer, False),
        )

    def cast(self, dtype: DTypeLike) -> None:
        """Change the parameters' dtype, but to no less than float32."""
        super().cast("float32" if np.dtype(dtype) == np.float16 else dtype)

    def hybrid_forward(
        self,
        F: Namespace,
        x: Tensor,
        gamma: Tensor,
        beta: Tensor,
        running_mean: Tensor,
        running_var: Tensor,
    ) -> Tensor:
        vectors = gamma, beta, running_mean, running_var
        return self._normalizer(F)(x, *vectors, name="fwd", **self._kwargs)

    def _normalizer(self, F: Namespace) -> Callable[..., Tensor]:
        return F.contrib.BatchNormWithReLU if self.fuse_relu else F.BatchNorm

    def _shown(self) -> dict[str, Any]:
        shown = super()._shown()
        return shown | {"in_channels": shown["in_channels"] or None}


class _PublicBatchNorm(_BatchNorm):
    """A `_BatchNorm` whose class settles `fuse_relu`."""

    fuse_relu = False

    def __init__(
        self,
        axis: int = 1,
        momentum: float = 0.9,
        epsilon: float = 1e-5,
        center: bool = True,
        scale: bool = True,
        use_global_stats: bool = False,
        beta_initializer: Init = "zeros",
        gamma_initializer: Init = "ones",
        running_mean_initializer: Init = "zeros",
        running_variance_initializer: Init = "ones",
        in_channels: int = 0,
        **kwargs: Any,
    ) -> None:
        options = axis, momentum, epsilon, center, scale, use_global_stats, self.fuse_relu
        learned = beta_initializer, gamma_initializer
        running = running_mean_initializer, running_variance_initializer
        super().__init__(*options, *learned, *running, in_channels, **kwargs)


class BatchNorm(_PublicBatchNorm):
    """Standardises each channel over the batch in training, and by running statistics otherwise.

    Without `scale`, gamma is 1; without `center`, beta is not learned. `use_global_stats` uses the
    running statistics in training too.
    """


class BatchNormReLU(_PublicBatchNorm):
    """A `BatchNorm` and a ReLU in one operator."""

    fuse_relu = True


class _WithinSample(_Normalization):
    """A normalisation that takes its statistics from each sample alone."""

    def _configure(
        self, size: int, beta_initializer: Init, gamma_initializer: Init, **options: Any
    ) -> None:
        self._kwargs, self._epsilon = options, options["eps"]
        self._center, self._scale = options["center"], options["scale"]
        self._add_vectors(
            size, gamma=(gamma_initializer, self._scale), beta=(beta_initializer, self._center)
        )


class InstanceNorm(_WithinSample):
    """Standardises each channel of each sample. The channels lie along `axis`."""

    def __init__(
        self,
        axis: int = 1,
        epsilon: float = 1e-5,
        center: bool = True,
        scale: bool = False,
        beta_initializer: Init = "zeros",
        gamma_initializer: Init = "ones",
        in_channels: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._axis = axis
        vectors = in_channels, beta_initializer, gamma_initializer
        self._configure(*vectors, eps=epsilon, axis=axis, center=center, scale=scale)

    def hybrid_forward(self, F: Namespace, x: Tensor, gamma: Tensor, beta: Tensor) -> Tensor:
        def swapped(images: Tensor) -> Tensor:
            return images if self._axis == 1 else F.swapaxes(images, dim1=1, dim2=self._axis)

        return swapped(F.InstanceNorm(swapped(x), gamma, beta, eps=self._epsilon, name="fwd"))


class LayerNorm(_WithinSample):
    """Standardises along `axis`."""

    def __init__(
        self,
        axis: int = -1,
        epsilon: float = 1e-5,
        center: bool = True,
        scale: bool = True,
        beta_initializer: Init = "zeros",
        gamma_initializer: Init = "ones",
        in_channels: int = 0,
        prefix: str | None = None,
        params: ParameterDict | None = None,
    ) -> None:
        super().__init__(prefix, params)
        self._axis = axis
        vectors = in_channels, beta_initializer, gamma_initializer
        self._configure(*vectors, eps=epsilon, axis=axis, center=center, scale=scale)

    def hybrid_forward(self, F: Namespace, data: Tensor, gamma: Tensor, beta: Tensor) -> Tensor:
        return F.LayerNorm(data, gamma, beta, eps=self._epsilon, axis=self._axis)


class GroupNorm(_WithinSample):
    """Standardises each of `num_groups` runs of channels. A group has one gamma and one beta."""

    def __init__(
        self,
        num_groups: int = 1,
        epsilon: float = 1e-5,
        center: bool = True,
        scale: bool = True,
        beta_initializer: Init = "zeros",
        gamma_initializer: Init = "ones",
        prefix: str | None = None,
        params: ParameterDict | None = None,
    ) -> None:
        super().__init__(prefix, params)
        self._num_groups = num_groups
        vectors = num_groups, beta_initializer, gamma_initializer
        self._configure(*vectors, eps=epsilon, num_groups=num_groups, center=center, scale=scale)

    def hybrid_forward(self, F: Namespace, data: Tensor, gamma: Tensor, beta: Tensor) -> Tensor:
        return F.GroupNorm(data, gamma, beta, eps=self._epsilon, num_groups=self._num_groups)

    def _shown(self) -> dict[str, Any]:
        return self._kwargs


class Lambda(Block):
    """Calls a function, or the operator of that name."""

    def __init__(self, function: str | Callable[..., Any], prefix: str | None = None) -> None:
        super().__init__(prefix=prefix)
        self._func_name = _function_name(function, ND)
        self._func_impl = (
            _operator(ND, function, modes.np_array) if isinstance(function, str) else function
        )

    def forward(self, *args: Any) -> Any:
        return self._func_impl(*args)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._func_name})"


class HybridLambda(HybridBlock):
    """Calls `function(F, x, ...)`, or the operator of that name."""

    def __init__(self, function: str | Callable[..., Any], prefix: str | None = None) -> None:
        super().__init__(prefix=prefix)
        self._func_name = _function_name(function, ND, SYM)
        self._func = partial(_call_operator, function) if isinstance(function, str) else function

    def hybrid_forward(self, F: Namespace, x: Any, *args: Any) -> Any:
        return self._func(F, x, *args)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._func_name})"


def _call_operator(name: str, F: Namespace, *args: Any) -> Any:
    return _operator(F, name, is_numpy(args[0]))(*args)


def _operator(F: Namespace, name: str, numpy: bool) -> Any:
    """Return the function of a name, or None. For `mx.np`, its own functions come first."""
    spaces = (F.npx, F.np, F) if numpy else (F,)
    return next((getattr(space, name) for space in spaces if hasattr(space, name)), None)


def _function_name(function: object, *namespaces: Namespace) -> str:
    """Return the name of a callable, or of a function that all the `namespaces` have."""
    if callable(function):
        return str(getattr(function, "__name__", type(function).__name__))
    if not isinstance(function, str):
        raise ValueError(f"expected a function or an operator's name, got {function!r}")
    for namespace in namespaces:
        if _operator(namespace, function, modes.np_array) is None:
            raise AssertionError(f"{namespace.__name__} has no function {function!r}")
    return function


export_own(globals())
