"""The first values of parameters: `mx.init`."""

# Programs turn these lines on by setting the level of the root logger.
# ruff: noqa: LOG015

import json
import logging
import math
import os
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mxfront import ndarray, registry
from mxfront._core.namespaces import export_own
from mxfront._formats.files import StrPath
from mxfront._ops import random_state
from mxfront._ops.nn.rnn_pieces import Pieces
from mxfront.ndarray._array import NDArray

Fill = Callable[[Any, NDArray], object]  # An initializer, or a function like one.

# The method that fills a parameter, by the end of its name.
_METHODS = {
    "weight": "_init_weight",
    "bias": "_init_bias",
    "gamma": "_init_gamma",
    "beta": "_init_beta",
    "min": "_init_zero",
    "max": "_init_one",
    "weight_quantize": "_init_quantized_weight",
    "bias_quantize": "_init_quantized_bias",
}

# A bare string brings no attributes from its operator, so more is read into it. First match wins.
_METHODS_FOR_STRINGS = {
    "upsampling.*": "_init_bilinear",
    "stn_loc.*weight": "_init_zero",
    "stn_loc.*bias": "_init_loc_bias",
    ".*moving_(mean|inv_var|avg)": "_init_zero",
    ".*moving_var": "_init_one",
}


class InitDesc(str):
    """A parameter's name, with its variable's attributes and the initializer of the whole model."""

    attrs: Mapping[str, Any]
    global_init: Any

    def __new__(
        cls, name: str, attrs: Mapping[str, Any] | None = None, global_init: Fill | None = None
    ) -> "InitDesc":
        description = super().__new__(cls, name)
        description.attrs, description.global_init = attrs or {}, global_init
        return description


class Initializer:
    """Fills a parameter according to its name.

    A subclass defines `_init_weight`, and passes its own arguments to `__init__` for `dumps`.
    """

    # Many programs' subclasses never call `__init__`.
    _kwargs: Mapping[str, Any] = {}
    _verbose = False
    _print_func: Callable[[NDArray], Any] | None = None

    def __init__(self, **kwargs: Any) -> None:
        self._kwargs = kwargs

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Initializer):
            return NotImplemented
        if type(self) is not type(other) or self._kwargs.keys() != other._kwargs.keys():
            return False
        return all(np.array_equal(value, other._kwargs[key]) for key, value in self._kwargs.items())

    def __hash__(self) -> int:
        return hash(type(self))

    def set_verbosity(
        self, verbose: bool = False, print_func: Callable[[NDArray], Any] | None = None
    ) -> "Initializer":
        """Log `print_func(array)` for each array filled: by default, its root mean square."""
        self._verbose, self._print_func = verbose, print_func
        return self

    def dumps(self) -> str:
        """Return the JSON text from which `create` makes an equal initializer."""
        return json.dumps([type(self).__name__.lower(), self._kwargs], default=_as_lists)

    def __call__(self, desc: str, arr: NDArray) -> None:
        """Fill `arr`. An initializer in the attribute `__init__` of `desc` overrides this one."""
        if not isinstance(desc, str) or not isinstance(arr, NDArray):
            given = f"{type(desc).__name__} and {type(arr).__name__}"
            raise TypeError(f"an initializer takes an InitDesc and an NDArray, got {given}")
        if not isinstance(desc, InitDesc):
            warnings.warn("wrap the name in mx.init.InitDesc", DeprecationWarning, stacklevel=2)
            rules = _METHODS_FOR_STRINGS.items()
            method = next((each for rule, each in rules if re.fullmatch(rule, desc)), None)
            getattr(self, method or _METHODS.get(_role(desc), "_init_default"))(desc, arr)
            return
        if desc.global_init is None:
            desc.global_init = self
        own = desc.attrs.get("__init__")
        if not own:
            getattr(self, _METHODS.get(_role(desc), "_init_default"))(desc, arr)
        elif isinstance(own, Initializer) or not callable(own):
            create(own)._init_weight(desc, arr)
        else:
            own(InitDesc(desc, {**desc.attrs, "__init__": None}, desc.global_init), arr)
        self._verbose_print(desc, own or _role(desc), arr)

    def _verbose_print(self, desc: str, init: object, arr: NDArray) -> None:
        if self._verbose:
            summary = (self._print_func or _root_mean_square)(arr)
            logging.info("Initialized %s as %s: %s", desc, init, summary)

    def _init_weight(self, name: str, arr: NDArray) -> None:
        raise NotImplementedError(f"{type(self).__name__} does not define _init_weight")

    def _init_default(self, name: str, _: NDArray) -> None:
        raise ValueError(
            f"cannot tell how to initialize {name}: give its variable an `init`, or a name that "
            "ends in weight, bias, gamma or beta"
        )

    def _init_zero(self, _: str, arr: NDArray) -> None:
        arr[...] = 0

    def _init_one(self, _: str, arr: NDArray) -> None:
        arr[...] = 1

    _init_bias = _init_beta = _init_quantized_bias = _init_zero
    _init_gamma = _init_one

    def _init_quantized_weight(self, _: str, arr: NDArray) -> None:
        arr[...] = random_state.generator().integers(-127, 127, arr.shape)

    def _init_loc_bias(self, _: str, arr: NDArray) -> None:
        """Start a spatial transformer at the identity."""
        if arr.shape[0] != 6:
            raise AssertionError(f"an affine transform has 6 numbers, not {arr.shape[0]}")
        arr[...] = np.eye(2, 3).ravel()

    def _init_bilinear(self, _: str, arr: NDArray) -> None:
        """Give each filter a tent's shape. The width sets the slope of both axes."""
        height, width = arr.shape[2], arr.shape[3]
        reach = (width + 1) // 2
        peak = reach - (1 + reach % 2) / 2
        tent = 1 - np.abs(np.arange(max(height, width)) - peak) / reach
        arr[...] = np.broadcast_to(np.outer(tent[:height], tent[:width]), arr.shape)


register = registry.get_register_func(Initializer, "initializer")
alias = registry.get_alias_func(Initializer, "initializer")
create = registry.get_create_func(Initializer, "initializer")


def _role(name: str) -> str:
    return next((ending for ending in _METHODS if name.endswith(ending)), "default")


def _as_lists(value: object) -> Any:
    """Turn an array or a NumPy scalar into what JSON can hold."""
    if not isinstance(value, NDArray | np.ndarray | np.generic):
        raise TypeError(f"an initializer's {type(value).__name__} cannot be written as JSON")
    return np.asarray(value).tolist()


def _root_mean_square(arr: NDArray) -> Any:
    return np.sqrt(np.mean(np.square(arr.asnumpy(), dtype=np.float32)))


def _fill_uniform(arr: NDArray, bound: float) -> None:
    values = random_state.generator().random(arr.shape, np.promote_types(arr.dtype, np.float32))
    values -= 0.5
    values *= 2 * bound
    arr[...] = values


def _fill_normal(arr: NDArray, deviation: float) -> None:
    ndarray.random.normal(0, deviation, arr.shape, dtype=arr.dtype, out=arr)


def _choose(choices: Mapping[str, Any], argument: str, value: str) -> Any:
    if value not in choices:
        raise ValueError(f"{argument} is one of {', '.join(choices)}, got {value!r}")
    return choices[value]


@alias("zero", "zeros")
class Zero(Initializer):
    """Weights of 0."""

    def __init__(self) -> None:
        super().__init__()

    def _init_weight(self, name: str, arr: NDArray) -> None:
        arr[...] = 0


@alias("one", "ones")
class One(Initializer):
    """Weights of 1."""

    def __init__(self) -> None:
        super().__init__()

    def _init_weight(self, name: str, arr: NDArray) -> None:
        arr[...] = 1


@alias("constant")
class Constant(Initializer):
    """Weights of `value`: a number, or an array that broadcasts to them."""

    def __init__(self, value: NDArray | ArrayLike) -> None:
        super().__init__(value=value)
        self.value = value

    def dumps(self) -> str:
        # As in MXNet, `_kwargs` then holds what was written. Doing so earlier would cost memory.
        self._kwargs = {"value": np.asarray(self.value).tolist()}
        return super().dumps()

    def _init_weight(self, name: str, arr: NDArray) -> None:
        arr[...] = self.value


@alias("uniform")
class Uniform(Initializer):
    """Weights drawn evenly between `-scale` and `scale`."""

    def __init__(self, scale: float = 0.07) -> None:
        super().__init__(scale=scale)
        self.scale = scale

    def _init_weight(self, name: str, arr: NDArray) -> None:
        _fill_uniform(arr, self.scale)


@alias("normal")
class Normal(Initializer):
    """Gaussian weights about 0, whose standard deviation is `sigma`."""

    def __init__(self, sigma: float = 0.01) -> None:
        super().__init__(sigma=sigma)
        self.sigma = sigma

    def _init_weight(self, name: str, arr: NDArray) -> None:
        _fill_normal(arr, self.sigma)


@alias("orthogonal")
class Orthogonal(Initializer):
    """Weights whose rows (or columns, if fewer) are orthogonal and of length `scale`."""

    def __init__(self, scale: float = 1.414, rand_type: str = "uniform") -> None:
        super().__init__(scale=scale, rand_type=rand_type)
        self.scale, self.rand_type = scale, rand_type

    def _init_weight(self, name: str, arr: NDArray) -> None:
        fills = {"uniform": _fill_uniform, "normal": _fill_normal}
        noise = ndarray.empty((len(arr), math.prod(arr.shape[1:])))
        _choose(fills, "rand_type", self.rand_type)(noise, 1)
        is_wide = noise.shape[0] < noise.shape[1]
        basis, triangle = np.linalg.qr(noise.asnumpy().T if is_wide else noise.asnumpy())
        basis *= self.scale * np.copysign(1, triangle.diagonal())  # QR alone favours one sign.
        arr[...] = (basis.T if is_wide else basis).reshape(arr.shape)


@alias("xavier")
class Xavier(Initializer):
    """Random weights on the scale `sqrt(magnitude / fan)`.

    `factor_type` makes the fan a unit's inputs ("in"), its outputs ("out") or their mean ("avg").
    The scale bounds "uniform" weights, and is the standard deviation of "gaussian" ones.
    """

    def __init__(
        self, rnd_type: str = "uniform", factor_type: str = "avg", magnitude: float = 3
    ) -> None:
        super().__init__(rnd_type=rnd_type, factor_type=factor_type, magnitude=magnitude)
        self.rnd_type, self.factor_type, self.magnitude = rnd_type, factor_type, float(magnitude)

    def _init_weight(self, name: str, arr: NDArray) -> None:
        if arr.ndim < 2:
            raise ValueError(f"Xavier needs two axes or more, but {name} has shape {arr.shape}")
        outputs, inputs, *window = arr.shape
        units = {"avg": (inputs + outputs) / 2, "in": inputs, "out": outputs}
        fan = _choose(units, "factor_type", self.factor_type) * math.prod(window)
        fills = {"uniform": _fill_uniform, "gaussian": _fill_normal}
        _choose(fills, "rnd_type", self.rnd_type)(arr, math.sqrt(self.magnitude / fan))


@alias("msraprelu")
class MSRAPrelu(Xavier):
    """Gaussian weights that keep the variance through a rectifier with this negative `slope`."""

    def __init__(self, factor_type: str = "avg", slope: float = 0.25) -> None:
        super().__init__("gaussian", factor_type, 2 / (1 + slope * slope))
        self._kwargs = {"factor_type": factor_type, "slope": slope}


@alias("bilinear")
class Bilinear(Initializer):
    """Filters with which a transposed convolution interpolates."""

    def __init__(self) -> None:
        super().__init__()

    def _init_weight(self, name: str, arr: NDArray) -> None:
        self._init_bilinear(name, arr)


@alias("lstmbias")
class LSTMBias(Initializer):
    """An LSTM's bias: `forget_bias` for the second of the four gates, and 0 for the others."""

    def __init__(self, forget_bias: float = 1.0) -> None:
        super().__init__(forget_bias=forget_bias)
        self.forget_bias = forget_bias

    def _init_weight(self, name: str, arr: NDArray) -> None:
        gate = len(arr) // 4
        arr[...] = 0
        arr[gate : 2 * gate] = self.forget_bias


@alias("fusedrnn")
class FusedRNN(Initializer):
    """The flat parameters of the `RNN` operator, filled one matrix and one bias at a time.

    They come from `init` or, if that is None, from the initializer of the whole model.
    """

    def __init__(
        self,
        init: Initializer | str | None,
        num_hidden: int,
        num_layers: int,
        mode: str,
        bidirectional: bool = False,
        forget_bias: float = 1.0,
    ) -> None:
        self._init = None if init is None else create(init)
        self._cell: dict[str, Any] = {
            "num_hidden": num_hidden,
            "num_layers": num_layers,
            "mode": mode,
            "bidirectional": bidirectional,
            "forget_bias": forget_bias,
        }
        super().__init__(init=self._init and self._init.dumps(), **self._cell)

    def _init_weight(self, name: Any, arr: NDArray) -> None:
        cell, fill = dict(self._cell), self._init or name.global_init
        forget_bias = cell.pop("forget_bias")
        for key, place, shape in Pieces(**cell).places(name, arr.size):
            piece = arr[place].reshape(shape).copy()
            if key.endswith("_f_bias"):  # Only an LSTM has a forget gate.
                piece[...] = forget_bias
            else:
                fill(InitDesc(key, global_init=name.global_init), piece)
            arr[place] = piece.reshape(-1)


class Mixed:
    """Hands each parameter to the first initializer whose pattern matches the start of its name."""

    def __init__(self, patterns: Sequence[str], initializers: Sequence[Fill]) -> None:
        if len(patterns) != len(initializers):
            raise AssertionError(f"{len(patterns)} patterns for {len(initializers)} initializers")
        self.map = [(re.compile(each), initializers[at]) for at, each in enumerate(patterns)]

    def __call__(self, name: str, arr: NDArray) -> None:
        chosen = next((fill for pattern, fill in self.map if pattern.match(name)), None)
        if chosen is None:
            raise ValueError(f"no pattern matches {name}; a last pattern of '.*' would match all")
        chosen(name, arr)


class Load:
    """Copies parameters from a file or a dict, and leaves the others to `default_init`."""

    def __init__(
        self,
        param: StrPath | Mapping[str, NDArray],
        default_init: Fill | None = None,
        verbose: bool = False,
    ) -> None:
        arrays = ndarray.load(param) if isinstance(param, str | os.PathLike) else param
        if not isinstance(arrays, Mapping):
            raise AssertionError(f"Load needs arrays with names, got a {type(arrays).__name__}")
        self.param = {re.sub("^(arg|aux):", "", key): value for key, value in arrays.items()}
        self.default_init, self.verbose = default_init, verbose

    def __call__(self, name: str, arr: NDArray) -> None:
        saved = self.param.get(name)
        if saved is None:
            if self.default_init is None:
                raise AssertionError(f"{name} was not saved, and there is no default_init")
            self.default_init(name, arr)
        elif saved.shape != arr.shape:
            raise AssertionError(f"{name} has shape {arr.shape}, but was saved as {saved.shape}")
        else:
            arr[...] = saved
        if self.verbose:
            logging.info("Initialized %s by %s", name, "default" if saved is None else "loading")


export_own(globals(), "alias", "create", "register")
