"""A block's weights: each has one array for each context, made as soon as its shape is known."""

import re
import textwrap
import warnings
from collections.abc import ItemsView, Iterator, KeysView, Mapping, Sequence, ValuesView
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from mxfront import initializer
from mxfront._core.devices import Context, cpu, current_context
from mxfront._core.dialects import as_dialect, in_mode
from mxfront._core.errors import MXNetError
from mxfront._core.modes import modes, switched
from mxfront._formats import files
from mxfront.base import _as_list
from mxfront.gluon import _weights
from mxfront.gluon._types import Contexts, Init
from mxfront.ndarray import NDArray, _tape, array, utils, zeros
from mxfront.ndarray._array import check_dense
from mxfront.symbol import Symbol, var

__all__ = ["Constant", "DeferredInitializationError", "Parameter", "ParameterDict", "tensor_types"]

tensor_types = (Symbol, NDArray)

_STORAGE_TYPES = ("default", "row_sparse", "csr")

_CPU = cpu()  # One object for all that is loaded, so that a call need not compare contexts.


class DeferredInitializationError(MXNetError):
    """A parameter's values were asked for before its shape was known."""


class _Pending(NamedTuple):
    """An initialisation that waits for the shape."""

    init: Init
    contexts: list[Context]
    default: Any
    values: NDArray | None = None  # From `set_data`; they take the initializer's place.


class Parameter:
    """A weight or a state of a block, with its gradient.

    A size of 0 in `shape` is unknown. With `allow_deferred_init`, `initialize` then only notes
    what to do, and the block's first call does it. `lr_mult` and `wd_mult` scale an optimizer's
    learning rate and weight decay.
    """

    # MXNet's bookkeeping. GluonNLP copies it to a new parameter with `_data`, which says it all.
    _ctx_list = _ctx_map = _trainer = None
    _holds_numpy = False  # It was given its values in NumPy mode.
    _is_scalar = False  # Its shape of () was given under NumPy's semantics, and so is real.

    def __init__(
        self,
        name: str,
        grad_req: str = "write",
        shape: int | Sequence[int] | None = None,
        dtype: DTypeLike | None = np.float32,
        lr_mult: float = 1.0,
        wd_mult: float = 1.0,
        init: Init = None,
        allow_deferred_init: bool = False,
        differentiable: bool = True,
        stype: str = "default",
        grad_stype: str = "default",
    ) -> None:
        for storage in (stype, grad_stype):
            if storage not in _STORAGE_TYPES:
                raise AssertionError(f"{name}: unknown storage type {storage!r}")
            check_dense(storage)
        self.name, self.init, self.lr_mult, self.wd_mult = name, init, lr_mult, wd_mult
        self._shape: Any = (shape,) if isinstance(shape, int) else shape and tuple(shape)
        self._dtype: Any = dtype
        self._is_scalar = self._shape == () and modes.np_shape
        self._stype, self._grad_stype = stype, grad_stype
        self._differentiable, self._allow_deferred_init = differentiable, allow_deferred_init
        self._data: list[NDArray] | None = None
        self._grad: list[NDArray] | None = None
        self._deferred_init: _Pending | None = None
        self._var: Symbol | None = None
        self._grad_req = "null"
        self.grad_req = grad_req

    def __repr__(self) -> str:
        return f"{type(self).__name__} {self.name} (shape={self.shape}, dtype={self.dtype})"

    def __getstate__(self) -> dict[str, Any]:
        pending = self._deferred_init
        return vars(self) | {"_var": None, "_deferred_init": pending and tuple(pending)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        pending = state["_deferred_init"]
        vars(self).update(state, _deferred_init=_Pending(*pending) if pending else None)
        self._mark()  # A copied array is off the tape.

    @property
    def grad_req(self) -> str:
        """Whether `backward` should "write" the gradient, "add" to it, or leave it ("null")."""
        return self._grad_req

    @grad_req.setter
    def grad_req(self, request: str) -> None:
        if request not in _tape.GRAD_REQS:
            wanted = ", ".join(_tape.GRAD_REQS)
            raise AssertionError(f"{self.name}: expected {wanted} for grad_req, got {request!r}")
        request = request if self._differentiable else "null"
        if request != self._grad_req:
            self._grad_req = request
            if self._data is not None:
                self._adopt([values.detach() for values in self._data])

    @property
    def dtype(self) -> Any:
        """The elements' type. Setting it casts them."""
        return self._dtype

    @dtype.setter
    def dtype(self, dtype: DTypeLike) -> None:
        self.cast(dtype)

    @property
    def shape(self) -> Any:
        """The sizes, or None. Only unknown ones can be set: those are 0, or -1 in NumPy mode."""
        if modes.np_shape and self._shape:
            return tuple(size or -1 for size in self._shape)
        return self._shape

    @shape.setter
    def shape(self, shape: Sequence[int]) -> None:
        if not self._fits(shape):
            raise AssertionError(f"{self.name}: expected shape {self._shape}, got {tuple(shape)}")
        self._shape = tuple(shape)
        self._is_scalar |= self._shape == () and modes.np_shape

    def _fits(self, shape: Sequence[int]) -> bool:
        own = self._shape
        if own is None:
            return True
        return len(own) == len(shape) and all(
            mine in (0, -1, theirs) for mine, theirs in zip(own, shape, strict=True)
        )

    @property
    def _is_sized(self) -> bool:
        return all(size > 0 for size in self._shape) if self._shape else self._is_scalar

    def initialize(
        self,
        init: Init = None,
        ctx: Contexts = None,
        default_init: Init = None,
        force_reinit: bool = False,
    ) -> None:
        """Make the arrays, on one context or several.

        The values come from `init`, or else the parameter's own, or else `default_init`
        (`Uniform()` if that is None too).
        """
        if self._data is not None and not force_reinit:
            warnings.warn(
                f"{self.name} keeps the values that it has: give force_reinit=True for new ones",
                stacklevel=2,
            )
            return
        if not self._is_sized and not self._allow_deferred_init:
            raise ValueError(f"cannot initialize {self.name}, whose shape is {self._shape}")
        default = initializer.Uniform() if default_init is None else default_init
        chosen = next(each for each in (init, self.init, default) if each is not None)
        self._data = self._grad = None
        self._holds_numpy = modes.np_array
        self._deferred_init = _Pending(chosen, _listed(ctx), default)
        if self._is_sized:
            self._finish_deferred_init()

    def _finish_deferred_init(self) -> None:
        if self._deferred_init is None:
            return
        if not self._is_sized:
            raise AssertionError(
                f"cannot initialize {self.name}, whose shape is {self._shape}: give its layer "
                "in_units, in_channels or the like"
            )
        init, contexts, default, values = self._deferred_init
        with switched(recording=False, training=False):
            if values is None:
                values = self._in_dialect(zeros(self._shape, cpu(), self._dtype))
                description = initializer.InitDesc(self.name, {"__init__": init})
                fill = default if callable(default) else initializer.create(default)
                fill(description, values)
            self._adopt([values.copyto(context) for context in contexts])

    def _in_dialect(self, values: NDArray) -> NDArray:
        """Return an array as the kind that the parameter holds, which NumPy mode decides."""
        self._holds_numpy |= modes.np_array and self._data is None
        return as_dialect(values, self._holds_numpy)

    def _adopt(self, arrays: list[NDArray]) -> None:
        self._data, self._deferred_init = list(map(self._in_dialect, arrays)), None
        blanks = (self._in_dialect(zeros(x.shape, x.context, x.dtype)) for x in arrays)
        self._grad = None if self._grad_req == "null" else list(blanks)
        self._mark()

    def _mark(self) -> None:
        for values, grad in zip(self._data or (), self._grad or (), strict=False):
            _tape.mark(values, grad, self._grad_req)

    def _load_init(
        self,
        data: NDArray,
        ctx: Contexts,
        cast_dtype: bool = False,
        dtype_source: str = "current",
        *,
        owned: bool = False,
    ) -> None:
        """Take values, whether or not there are arrays yet. `owned` data need not be copied."""
        if dtype_source not in ("current", "saved"):
            raise AssertionError(f"expected current or saved as dtype_source, got {dtype_source!r}")
        if misfit := self._misfit(data, cast_dtype):
            raise AssertionError(f"{self.name}: {misfit}")
        self.shape = data.shape
        if self._dtype is None or (dtype_source == "saved" and np.dtype(self._dtype) != data.dtype):
            self.cast(data._type)
        placed = self._data is not None or self._deferred_init is not None
        contexts = self.list_ctx() if placed else _listed(ctx or _CPU)
        if ctx is not None and set(_listed(ctx)) != set(contexts):
            raise AssertionError(f"{self.name} is on {contexts}, so it cannot be loaded on {ctx}")
        with switched(recording=False, training=None):
            values = self._in_dialect(data).astype(self._dtype, copy=False)
            if self._data is None:
                place = values.as_in_context if owned else values.copyto
                self._adopt([place(context) for context in contexts])
            else:
                self.set_data(values)

    def _misfit(self, data: NDArray, cast_dtype: bool) -> str | None:
        if not self._fits(data.shape):
            return f"expected shape {self._shape}, got {data.shape}"
        if not cast_dtype and self._dtype is not None and np.dtype(self._dtype) != data.dtype:
            kinds = f"{np.dtype(self._dtype)}, got {np.dtype(data.dtype)}"
            return f"expected {kinds} (cast_dtype=True converts it)"
        return None

    def _reduce(self) -> NDArray:
        """Return the values to save: the mean over the contexts, on the CPU."""
        first, *others = self.list_data()
        with switched(recording=False, training=None):
            if all(np.array_equal(first._view, other._view) for other in others):
                return first.copyto(cpu())
            mean: NDArray = sum(others, first) / (len(others) + 1)
            return mean.as_in_context(cpu())

    def reset_ctx(self, ctx: Contexts) -> None:
        """Move the values to other contexts."""
        if self._data is not None:
            values = self._reduce()
            self._adopt([values.copyto(context) for context in _listed(ctx)])
        elif self._deferred_init is not None:
            self._deferred_init = self._deferred_init._replace(contexts=_listed(ctx))
        else:
            raise ValueError(f"{self.name} has no values to move: call initialize first")

    def set_data(self, data: Any) -> None:
        """Write `data` to the array on every context."""
        self.shape = data.shape
        with switched(recording=False, training=None):
            if self._data is not None:
                for values in self._data:
                    values[...] = data
            elif self._deferred_init is not None:
                given = self._in_dialect(array(data, dtype=self._dtype))
                self._deferred_init = self._deferred_init._replace(values=given)
            else:
                raise AssertionError(f"{self.name} has no array to write to: call initialize first")

    def list_data(self) -> list[NDArray]:
        """Return the array on each context."""
        if self._data is not None:
            return self._data
        if self._deferred_init is not None:
            raise DeferredInitializationError(
                f"Parameter '{self.name}' has no values until its block's first call shows its "
                "shape. To have them sooner, give the layer in_units, in_channels or the like"
            )
        raise RuntimeError(
            f"Parameter '{self.name}' has no values: call initialize or load_parameters on its "
            "block. Note that `params` leaves out a block's children; `collect_params()` has them"
        )

    def list_grad(self) -> list[NDArray]:
        """Return the gradient on each context."""
        self.list_data()
        if self._grad is None:
            raise RuntimeError(f"{self.name} has no gradient, since its grad_req is 'null'")
        return self._grad

    def list_ctx(self) -> list[Context]:
        """Return the contexts on which the values are, or will be."""
        if self._deferred_init is not None:
            return self._deferred_init.contexts
        return [values.context for values in self.list_data()]

    def data(self, ctx: Context | None = None) -> NDArray:
        """Return the array on `ctx`; by default the only one, or that on the current context."""
        arrays = self._data or self.list_data()
        return arrays[0] if arrays[0]._context is ctx else self._on(ctx, arrays)

    def grad(self, ctx: Context | None = None) -> NDArray:
        """Like `data`, for the gradient."""
        return self._on(ctx, self.list_grad())

    def _check_and_get(self, arrays: list[NDArray] | None, ctx: Context | None) -> NDArray:
        """Pick from `_data` or `_grad`. A subclass that overrides `data` calls this."""
        return self._on(ctx, arrays or self.list_data())

    def _on(self, context: Context | None, arrays: list[NDArray]) -> NDArray:
        if context is None:
            if len(arrays) == 1:
                return arrays[0]
            context = current_context()
        for values in arrays:
            if values._context is context or values._context == context:
                return values
        raise RuntimeError(f"{self.name} is on {self.list_ctx()}, not on {context}")

    def row_sparse_data(self, row_id: NDArray) -> NDArray:
        """Raise: sparse storage is not supported."""
        raise MXNetError(f"{self.name}: sparse storage is not supported; use data()")

    list_row_sparse_data = row_sparse_data

    def zero_grad(self) -> None:
        """Set the gradient to zero on every context."""
        for grad in self._grad or ():
            grad[...] = 0

    def var(self) -> Symbol:
        """Return the variable that stands for the parameter in a graph."""
        if self._var is None:
            facts = self.shape, self.lr_mult, self.wd_mult, self._dtype, self._init_text()
            self._var = var(self.name, None, *facts, self._stype)
        return in_mode(self._var)

    def _init_text(self) -> str | None:
        return self.init.dumps() if isinstance(self.init, initializer.Initializer) else self.init

    def cast(self, dtype: DTypeLike) -> None:
        """Change the dtype of the values and gradients."""
        self._dtype, self._var = dtype, None
        if self._data is not None:
            with switched(recording=False, training=None):
                self._data = [values.astype(dtype) for values in self._data]
                self._grad = self._grad and [grad.astype(dtype) for grad in self._grad]
            self._mark()


class Constant(Parameter):
    """A parameter that starts as `value`, and that training leaves alone."""

    def __init__(self, name: str, value: Any) -> None:
        self.value = value if isinstance(value, NDArray) else in_mode(array(value))
        shape, dtype = self.value.shape, self.value._type
        init = initializer.Constant(self.value)
        super().__init__(name, "null", shape, dtype, init=init, differentiable=False)

    def _init_text(self) -> None:
        """Keep the values out of the graph: they are saved with the weights."""


def _listed(ctx: Contexts) -> list[Context]:
    return [current_context()] if ctx is None else list(_as_list(ctx))


class ParameterDict:
    """Parameters by full name. `get` puts `prefix` before a name, and looks in `shared` too."""

    def __init__(self, prefix: str = "", shared: "ParameterDict | None" = None) -> None:
        self._prefix, self._shared = prefix, shared
        self._params: dict[str, Parameter] = {}

    def __repr__(self) -> str:
        lines = textwrap.indent("\n".join(map(repr, self.values())), "  ")
        return f"{self._prefix}{' ' if self._prefix else ''}(\n{lines}\n)"

    def __getitem__(self, key: str) -> Parameter:
        return self._params[key]

    def __contains__(self, key: object) -> bool:
        return key in self._params

    def __iter__(self) -> Iterator[str]:
        return iter(self._params)

    def items(self) -> ItemsView[str, Parameter]:
        return self._params.items()

    def keys(self) -> KeysView[str]:
        return self._params.keys()

    def values(self) -> ValuesView[Parameter]:
        return self._params.values()

    @property
    def prefix(self) -> str:
        """What `get` puts before a name."""
        return self._prefix

    def _existing(self, name: str) -> Parameter | None:
        if name not in self._params and self._shared is not None and name in self._shared:
            self._params[name] = self._shared[name]
        return self._params.get(name)

    def get(self, name: str, **kwargs: Any) -> Parameter:
        """Return the parameter `prefix + name`, which `kwargs` make or else must agree with."""
        name = self._prefix + name
        parameter = self._existing(name)
        if parameter is None:
            parameter = self._params[name] = Parameter(name, **kwargs)
            return parameter
        for key, wanted in kwargs.items():
            if wanted is not None:
                _reconcile(parameter, key, wanted)
        return parameter

    def _deferred(self, name: str, shape: Sequence[int], init: Init, **kwargs: Any) -> Parameter:
        """Like `get`, for a layer's parameter, whose first call may settle the sizes of 0."""
        return self.get(name, shape=shape, init=init, allow_deferred_init=True, **kwargs)

    def get_constant(self, name: str, value: Any = None) -> Parameter:
        """Return the constant `prefix + name`, which `value` makes or else must equal."""
        name = self._prefix + name
        constant = self._existing(name)
        if constant is None:
            if value is None:
                raise KeyError(f"there is no constant {name}, and no value to make it from")
            constant = self._params[name] = Constant(name, value)
        elif value is not None:
            held = constant.value if isinstance(constant, Constant) else None
            if held is None or not np.array_equal(held, np.asarray(value, held.dtype)):
                raise AssertionError(f"{name} exists already, and is not that constant")
        return constant

    def update(self, other: "ParameterDict | Mapping[str, Parameter]") -> None:
        """Add the parameters of `other`."""
        for name, parameter in other.items():
            if self._params.get(name, parameter) is not parameter:
                raise AssertionError(f"two different parameters are named {name}")
        self._params.update(other.items())

    def initialize(
        self,
        init: Init = None,
        ctx: Contexts = None,
        verbose: bool = False,
        force_reinit: bool = False,
    ) -> None:
        """Initialize every parameter. `init` serves those without their own initializer."""
        if verbose and isinstance(init, initializer.Initializer):
            init.set_verbosity(verbose=verbose)
        for parameter in self.values():
            parameter.initialize(None, ctx, init, force_reinit=force_reinit)

    def zero_grad(self) -> None:
        """Set every gradient to zero."""
        for parameter in self.values():
            parameter.zero_grad()

    def reset_ctx(self, ctx: Contexts) -> None:
        """Move every parameter to other contexts."""
        for parameter in self.values():
            parameter.reset_ctx(ctx)

    def list_ctx(self) -> list[Context]:
        """Return the contexts that any parameter is on."""
        return list(dict.fromkeys(ctx for each in self.values() for ctx in each.list_ctx()))

    def setattr(self, name: str, value: object) -> None:
        """Set an attribute of every parameter, such as `grad_req` or `lr_mult`."""
        for parameter in self.values():
            setattr(parameter, name, value)

    def save(self, filename: files.PathOrFile, strip_prefix: str = "") -> None:
        """Write the values under their full names, less `strip_prefix`."""
        if other := self._without_prefix(strip_prefix):
            raise ValueError(f"cannot strip {strip_prefix!r} from the name {other}")
        arrays = {each.name.removeprefix(strip_prefix): each._reduce() for each in self.values()}
        utils.save(filename, arrays)

    def load(
        self,
        filename: files.PathOrFile,
        ctx: Contexts = None,
        allow_missing: bool = False,
        ignore_extra: bool = False,
        restore_prefix: str = "",
        cast_dtype: bool = False,
        dtype_source: str = "current",
    ) -> None:
        """Read what `save`, `HybridBlock.export` or `model.save_checkpoint` wrote."""
        options = (allow_missing, ignore_extra, restore_prefix, filename, cast_dtype, dtype_source)
        self.load_dict(_weights.read(filename), ctx, *options)

    def load_dict(
        self,
        param_dict: Mapping[str, NDArray],
        ctx: Contexts = None,
        allow_missing: bool = False,
        ignore_extra: bool = False,
        restore_prefix: str = "",
        filename: files.PathOrFile | None = None,
        cast_dtype: bool = False,
        dtype_source: str = "current",
    ) -> None:
        """Like `load`, from arrays by name. `filename` is only for messages."""
        if other := self._without_prefix(restore_prefix):
            raise AssertionError(f"the name {other} does not start with {restore_prefix!r}")
        kind = _weights.Loaded if isinstance(param_dict, _weights.Loaded) else dict
        names = (restore_prefix + re.sub("^(arg|aux):", "", name) for name in param_dict)
        arrays = kind(zip(names, param_dict.values(), strict=True))
        leniency = allow_missing, ignore_extra, cast_dtype, dtype_source
        _weights.assign(self._params, arrays, filename, ctx, *leniency)

    def _without_prefix(self, prefix: str) -> str | None:
        return next((name for name in self if not name.startswith(prefix)), None)


def _reconcile(parameter: Parameter, key: str, wanted: Any) -> None:
    """Give a parameter what a second user asks of it, unless that contradicts the first."""
    held = getattr(parameter, key, None)
    if key == "shape":
        sizes = (wanted,) if isinstance(wanted, int) else tuple(wanted)
        if held is not None and len(held) == len(sizes):
            sizes = tuple(new if new > 0 else old for old, new in zip(held, sizes, strict=True))
        parameter.shape = sizes
    elif held is None:
        setattr(parameter, key, wanted)
    elif (np.dtype(held) != np.dtype(wanted)) if key == "dtype" else (held != wanted):
        raise AssertionError(f"{parameter.name} has {held!r} as its {key}, not {wanted!r}")
