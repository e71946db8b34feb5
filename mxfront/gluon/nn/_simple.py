"""Layers that are one operator, or one function of the user's."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from numpy.typing import DTypeLike

from mxfront import ndarray, symbol
from mxfront._faces import is_numpy
from mxfront._modes import modes
from mxfront.base import MXNetError
from mxfront.gluon.block import Block, HybridBlock


class Dropout(HybridBlock):
    """In training, zeroes the share `rate` of the elements and scales up the rest.

    Along `axes`, elements are kept or dropped together.
    """

    def __init__(self, rate: float, axes: Sequence[int] = (), **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._rate, self._axes = rate, axes

    def hybrid_forward(self, F: Any, x: Any) -> Any:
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
        weight_initializer: Any = None,
        sparse_grad: bool = False,
        **kwargs: Any,
    ) -> None:
        if sparse_grad:
            raise MXNetError("sparse gradients are not supported: use Embedding(sparse_grad=False)")
        super().__init__(**kwargs)
        sizes = {"input_dim": input_dim, "output_dim": output_dim}
        self._kwargs: dict[str, Any] = sizes | {"dtype": dtype, "sparse_grad": False}
        self.weight = self.params.get(
            "weight",
            allow_deferred_init=True,
            dtype=dtype,
            init=weight_initializer,
            shape=tuple(sizes.values()),
        )

    def hybrid_forward(self, F: Any, x: Any, weight: Any) -> Any:
        return F.Embedding(x, weight, name="fwd", **self._kwargs)

    def __repr__(self) -> str:
        return type(self).__name__ + "({input_dim} -> {output_dim}, {dtype})".format(**self._kwargs)


class Flatten(HybridBlock):
    """Merges all axes but the first."""

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return F.Flatten(x)

    def __repr__(self) -> str:
        return type(self).__name__


class ReflectionPad2D(HybridBlock):
    """Mirrors images at their borders, by one width or by the eight that `pad` takes."""

    def __init__(self, padding: int | Sequence[int] = 0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._padding = padding if isinstance(padding, Sequence) else (0,) * 4 + (padding,) * 4
        if len(self._padding) != 8:
            raise AssertionError(f"expected one number or eight for padding, got {padding}")

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return F.pad(x, pad_width=self._padding, mode="reflect")


class Lambda(Block):
    """Calls a function, or the operator of that name."""

    def __init__(self, function: str | Callable[..., Any], prefix: str | None = None) -> None:
        super().__init__(prefix=prefix)
        self._func_name = _function_name(function, ndarray)
        self._func_impl = (
            _operator(ndarray, function, modes.np_array) if isinstance(function, str) else function
        )

    def forward(self, *args: Any) -> Any:
        return self._func_impl(*args)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._func_name})"


class HybridLambda(HybridBlock):
    """Calls `function(F, x, ...)`, or the operator of that name."""

    def __init__(self, function: str | Callable[..., Any], prefix: str | None = None) -> None:
        super().__init__(prefix=prefix)
        self._func_name = _function_name(function, ndarray, symbol)
        self._func = partial(_call_operator, function) if isinstance(function, str) else function

    def hybrid_forward(self, F: Any, x: Any, *args: Any) -> Any:
        return self._func(F, x, *args)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._func_name})"


def _call_operator(name: str, F: Any, *args: Any) -> Any:
    return _operator(F, name, is_numpy(args[0]))(*args)


def _operator(F: Any, name: str, numpy: bool) -> Any:
    """Return the function of a name, or None. For `mx.np`, its own functions come first."""
    spaces = (F.npx, F.np, F) if numpy else (F,)
    return next((getattr(space, name) for space in spaces if hasattr(space, name)), None)


def _function_name(function: Any, *namespaces: Any) -> str:
    """Return the name of a callable, or of a function that all the `namespaces` have."""
    if callable(function):
        return str(getattr(function, "__name__", type(function).__name__))
    if not isinstance(function, str):
        raise ValueError(f"expected a function or an operator's name, got {function!r}")
    for namespace in namespaces:
        if _operator(namespace, function, modes.np_array) is None:
            raise AssertionError(f"{namespace.__name__} has no function {function!r}")
    return function
