"""Parameters by name."""

import textwrap
from collections.abc import ItemsView, Iterator, KeysView, Mapping, Sequence, ValuesView
from typing import Any

import numpy as np

from mxfront.context import Context
from mxfront.formats import files
from mxfront.gluon import _weights
from mxfront.gluon._parameter import Constant, Parameter
from mxfront.gluon._types import Contexts, Init
from mxfront.initializer import Initializer
from mxfront.ndarray import NDArray, utils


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
        if verbose and isinstance(init, Initializer):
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

    def setattr(self, name: str, value: Any) -> None:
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
        arrays = _weights.Loaded() if isinstance(param_dict, _weights.Loaded) else {}
        for name, values in param_dict.items():
            arrays[restore_prefix + (name[4:] if name.startswith(("arg:", "aux:")) else name)] = (
                values
            )
        _weights.assign(
            self._params,
            arrays,
            filename,
            ctx,
            allow_missing=allow_missing,
            ignore_extra=ignore_extra,
            cast_dtype=cast_dtype,
            dtype_source=dtype_source,
        )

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
