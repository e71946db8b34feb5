"""The base of all layers and networks."""

import itertools
import json
import math
import os
import re
import warnings
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from typing import Any, Self

from numpy.typing import DTypeLike

from mxfront._core.errors import MXNetError
from mxfront._core.scopes import ScopeStack
from mxfront._formats import checkpoint, files
from mxfront.gluon import _weights
from mxfront.gluon._nesting import tensors_in
from mxfront.gluon._types import Contexts, Init
from mxfront.gluon.parameter import Parameter, ParameterDict
from mxfront.name import NameManager, Prefix
from mxfront.ndarray import utils
from mxfront.symbol import Symbol

_ROW = "{:>20}  {:>42} {:>15}".format  # Of the table that `summary` prints.
_WIDTH = 80

_owners: "ScopeStack[Block | None]" = ScopeStack(lambda: None)


class HookHandle:
    """Removes a hook again: by `detach`, or at the end of a `with` block."""

    __module__ = "mxfront.gluon.utils"

    def __init__(self) -> None:
        self._hooks: dict[HookHandle, Callable[..., Any]] | None = None

    def attach(self, hooks_dict: dict[Any, Callable[..., Any]], hook: Callable[..., Any]) -> None:
        """Add `hook` to a block's hooks."""
        if self._hooks is not None:
            raise AssertionError("this handle has a hook already")
        self._hooks = hooks_dict
        hooks_dict[self] = hook

    def detach(self) -> None:
        """Remove the hook, if it is still there."""
        if self._hooks is not None:
            self._hooks.pop(self, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.detach()


class NameScope:
    """Within it, new blocks and symbols are named as parts of `block`."""

    def __init__(self, block: "Block") -> None:
        self._block = block
        self._symbols = Prefix(block.prefix)

    def __enter__(self) -> Self:
        if not self._block._empty_prefix:
            _owners.entered.append(self._block)
            self._symbols.__enter__()
        return self

    def __exit__(self, *exception: object) -> None:
        if not self._block._empty_prefix:
            self._symbols.__exit__()
            _owners.entered.pop()

    @staticmethod
    def create(
        prefix: str | None, params: ParameterDict | None, hint: str
    ) -> tuple[str, ParameterDict]:
        """Return a new block's full prefix, and the dict for its parameters."""
        owner = _owners.value
        if prefix is None:
            numbering = NameManager.current if owner is None else owner._numbering
            prefix = f"{numbering.get(None, hint)}_"
        if params is not None:
            own = ParameterDict(params.prefix, params)
        elif owner is None:
            own = ParameterDict(prefix)
        else:
            own = ParameterDict(owner.params.prefix + prefix, owner.params._shared)
        return prefix if owner is None else owner.prefix + prefix, own


class Block:
    """A layer or a network. Subclass it, assign its parts to attributes, and define `forward`.

    Parts that are made within `name_scope()` are named after the block. With `params`, the block
    uses those of another.
    """

    _is_container = False  # It only runs its children, so `summary` gives it no line.
    _name_stem = ""  # For `_alias`, where that is not the name of the class.

    def __init__(self, prefix: str | None = None, params: ParameterDict | None = None) -> None:
        self._empty_prefix = prefix == ""
        self._prefix, self._params = NameScope.create(prefix, params, self._alias())
        self._name = self._prefix.removesuffix("_")
        self._numbering = NameManager()  # Of the blocks made in its scope.
        self._children: OrderedDict[str, Any] = OrderedDict()
        self._reg_params: dict[str, Parameter] = {}
        self._forward_hooks: dict[HookHandle, Callable[..., Any]] = {}
        self._forward_pre_hooks: dict[HookHandle, Callable[..., Any]] = {}

    def _alias(self) -> str:
        """Return the stem of the block's automatic name."""
        return self._name_stem or type(self).__name__.lower()

    def __repr__(self) -> str:
        parts = {key: value for key, value in vars(self).items() if isinstance(value, Block)}
        return self._listing(parts)

    def _listing(self, parts: dict[str, Any]) -> str:
        entries = (f"  ({key}): {part!r}".replace("\n", "\n  ") for key, part in parts.items())
        return "\n".join([f"{type(self).__name__}(", "\n".join(entries), ")"])

    def __setattr__(self, name: str, value: Any) -> None:
        held = vars(self).get(name)
        for kind in (Block, Parameter):
            if isinstance(held, kind) and not isinstance(value, kind):
                raise TypeError(f"{name} is a {kind.__name__}, and cannot become {type(value)}")
        if isinstance(value, Block | Parameter):
            if "_children" not in vars(self):
                raise AttributeError(f"call super().__init__() before assigning {name}")
            if isinstance(value, Block):
                self.register_child(value, name)
            else:
                self._register_parameter(name, value)
        super().__setattr__(name, value)

    def _register_parameter(self, name: str, parameter: Parameter) -> None:
        if name in self._reg_params:
            raise AssertionError(
                f"{name} is a parameter already. To share one, give params= to the block"
            )
        self._reg_params[name] = parameter

    def register_child(self, block: "Block", name: str | None = None) -> None:
        """Make `block` a part of this one, as assigning it to an attribute does."""
        self._children[str(len(self._children)) if name is None else name] = block

    @property
    def prefix(self) -> str:
        """What the names of the block's parts start with."""
        return self._prefix

    @property
    def name(self) -> str:
        """The prefix, less its final underscore."""
        return self._name

    @property
    def params(self) -> ParameterDict:
        """The block's own parameters, without its children's."""
        return self._params

    def name_scope(self) -> NameScope:
        """Return the scope in which to make the block's parts."""
        return NameScope(self)

    def collect_params(self, select: str | None = None) -> ParameterDict:
        """Return the parameters of the block and its children, or those that `select` matches."""
        self._warn_of_unregistered()
        found = ParameterDict(self._params.prefix)
        found.update({n: p for n, p in self.params.items() if not select or re.match(select, n)})
        for child in self._children.values():
            found.update(child.collect_params(select=select))
        return found

    def _warn_of_unregistered(self) -> None:
        children = set(map(id, self._children.values()))
        for name, value in vars(self).items():
            if name != "_children" and any(id(each) not in children for each in _blocks_in(value)):
                warnings.warn(
                    f"{type(self).__name__}.{name} holds blocks that are not registered, so their "
                    "parameters are left out: use a Sequential, or call register_child",
                    stacklevel=3,
                )

    def _collect_params_with_prefix(self, prefix: str = "") -> dict[str, Parameter]:
        """Return the parameters by their paths of attributes, such as `features.0.weight`."""
        stem = f"{prefix}." if prefix else ""
        found = {stem + name: parameter for name, parameter in self._reg_params.items()}
        for name, child in self._children.items():
            found |= child._collect_params_with_prefix(stem + name)
        return found

    def initialize(
        self,
        init: Init = None,
        ctx: Contexts = None,
        verbose: bool = False,
        force_reinit: bool = False,
    ) -> None:
        """Initialize every parameter. `init` (`Uniform()`) serves those without an initializer."""
        self.collect_params().initialize(init, ctx, verbose, force_reinit)

    def save_parameters(self, filename: files.PathOrFile, deduplicate: bool = False) -> None:
        """Write the weights by their paths of attributes; with `deduplicate`, shared ones once."""
        parameters = self._collect_params_with_prefix()
        if deduplicate:
            last_name = {parameter: name for name, parameter in parameters.items()}
            parameters = {name: parameter for parameter, name in last_name.items()}
        utils.save(filename, {name: each._reduce() for name, each in parameters.items()})

    def load_parameters(
        self,
        filename: files.PathOrFile,
        ctx: Contexts = None,
        allow_missing: bool = False,
        ignore_extra: bool = False,
        cast_dtype: bool = False,
        dtype_source: str = "current",
    ) -> None:
        """Read what `save_parameters` wrote, or a file that holds the parameters' own names.

        With `cast_dtype`, weights of another dtype take on the "current" one, or keep the "saved".
        """
        arrays, parameters = _weights.read(filename), self._collect_params_with_prefix()
        lacking, dtypes = (allow_missing, ignore_extra), (cast_dtype, dtype_source)
        if any("." in name for name in arrays) or arrays.keys() >= parameters.keys():
            _weights.assign(parameters, arrays, filename, ctx, *lacking, *dtypes)
        else:
            exported = any(name.startswith(("arg:", "aux:")) for name in arrays)
            named = self.collect_params()
            whole = exported and all(name[4:] in named for name in arrays)
            prefix = "" if whole else self.prefix
            named.load_dict(arrays, ctx, *lacking, prefix, filename, *dtypes)

    def save_params(self, filename: files.PathOrFile) -> None:
        """Write the weights by name, less the prefix. `save_parameters` replaced this."""
        self.collect_params().save(filename, strip_prefix=self.prefix)

    def load_params(
        self,
        filename: files.PathOrFile,
        ctx: Contexts = None,
        allow_missing: bool = False,
        ignore_extra: bool = False,
    ) -> None:
        """The earlier name of `load_parameters`."""
        self.load_parameters(filename, ctx, allow_missing, ignore_extra)

    def save(self, prefix: files.StrPath) -> None:
        """Write the weights to `PREFIX-model.params`, and the structure to `PREFIX-model.json`."""
        text = json.dumps(_outline([self], itertools.count()))
        stem = f"{os.fsdecode(prefix)}-model"
        checkpoint.save(f"{stem}.params", self.save_parameters, {f"{stem}.json": text.encode()})

    def load(self, prefix: files.StrPath) -> None:
        """Read what `save` wrote for a block that was built in the same way, whatever its name."""
        path = f"{os.fsdecode(prefix)}-model.json"
        with files.opened(checkpoint.companion(path)) as stream:
            try:
                hybridized = list(_hybridized([self], json.load(stream), itertools.count()))
            except (ValueError, KeyError, TypeError, RecursionError) as error:
                raise MXNetError(f"{path} does not describe this block: {error!r}") from None
        # A child's key may hold its automatic name, so only the order is common to both sides.
        path = f"{os.fsdecode(prefix)}-model.params"
        arrays, parameters = _weights.read(path), self._collect_params_with_prefix()
        if len(arrays) == len(parameters) and arrays.keys() != parameters.keys():
            arrays = _weights.Loaded(zip(parameters, arrays.values(), strict=True))
        _weights.assign(parameters, arrays, path)
        for block in hybridized:
            block._active = True

    def register_forward_pre_hook(self, hook: Callable[..., Any]) -> HookHandle:
        """Have `hook(block, inputs)` called before each `forward`."""
        handle = HookHandle()
        handle.attach(self._forward_pre_hooks, hook)
        return handle

    def register_forward_hook(self, hook: Callable[..., Any]) -> HookHandle:
        """Have `hook(block, inputs, output)` called after each `forward`."""
        handle = HookHandle()
        handle.attach(self._forward_hooks, hook)
        return handle

    def register_op_hook(self, callback: Callable[..., Any], monitor_all: bool = False) -> None:
        """Watch the operators of every hybridized child; see `HybridBlock.register_op_hook`."""
        for child in self._children.values():
            child.register_op_hook(callback, monitor_all)

    def apply(self, fn: Callable[[Any], Any]) -> Self:
        """Call `fn` on every descendant, children before their parents, and on the block."""
        for child in self._children.values():
            child.apply(fn)
        fn(self)
        return self

    def hybridize(self, active: bool = True, **kwargs: Any) -> None:
        """Hybridize every `HybridBlock` among the descendants."""
        for child in self._children.values():
            child.hybridize(active, **kwargs)

    def cast(self, dtype: DTypeLike) -> None:
        """Change the dtype of every parameter."""
        for child in self._children.values():
            child.cast(dtype)
        for parameter in self._castable():
            parameter.cast(dtype)

    def _castable(self) -> list[Parameter]:
        return list(self.params.values())

    def summary(self, *inputs: object) -> None:
        """Call the block, and print each layer's output shape and number of parameters."""
        print(_summary(self, inputs))

    def __call__(self, *args: Any) -> Any:
        """Call `forward`, and the hooks around it."""
        if self._forward_pre_hooks:
            for hook in list(self._forward_pre_hooks.values()):
                hook(self, args)
        result = self.forward(*args)
        if self._forward_hooks:
            for hook in list(self._forward_hooks.values()):
                hook(self, args, result)
        return result

    def forward(self, *args: Any) -> Any:
        """Compute the block's output. Subclasses define it."""
        raise NotImplementedError(f"{type(self).__name__} does not define forward")


def _blocks_in(container: object) -> Iterator[Block]:
    if isinstance(container, list | tuple | dict):
        for item in container.values() if isinstance(container, dict) else container:
            if isinstance(item, Block):
                yield item
            else:
                yield from _blocks_in(item)


def _outline(blocks: Iterable[Any], numbers: Iterator[int]) -> dict[str, Any]:
    """Describe blocks and their descendants, for the JSON file of `save`."""
    outline = {}
    for block in blocks:
        entry: dict[str, Any] = {"orig_name": block.name}
        outline[f"{type(block).__name__.lower()}{next(numbers)}"] = entry
        if hasattr(block, "_cached_graph"):
            entry["hybridized"] = bool(block._cached_graph)
        if entry.get("hybridized"):
            inputs, outputs = block._cached_graph
            entry |= {"in_format": block._in_format, "out_format": block._out_format}
            entry |= {"inputs": [each.tojson() for each in inputs], "symbol": outputs.tojson()}
        entry["children"] = {child.name: key for key, child in block._children.items()}
        entry |= _outline(block._children.values(), numbers)
    return outline


def _hybridized(
    blocks: Iterable[Any], outline: dict[str, Any], numbers: Iterator[int]
) -> Iterator[Any]:
    for block in blocks:
        entry = outline[f"{type(block).__name__.lower()}{next(numbers)}"]
        if "symbol" in entry:
            yield block
        yield from _hybridized(block._children.values(), entry, numbers)


def _summary(root: Block, inputs: Sequence[object]) -> str:
    """Call a block, and return a line for each layer that ran, and the parameters' totals."""
    rows = [_ROW("Input", _shapes(list(inputs)), 0)]
    used: list[Parameter] = []

    def note(block: Block, args: object, result: object) -> None:
        # Symbols pass through a layer while its parameters' shapes are being found.
        if not any(isinstance(each, Symbol) for each in tensors_in([result])):
            own = list(block.params.values())
            used.extend(own)
            rows.append(_ROW(f"{type(block).__name__}-{len(rows)}", _shapes(result), _size(own)))

    blocks: dict[int, Block] = {}
    root.apply(lambda block: blocks.setdefault(id(block), block))
    if any(getattr(block, "_active", False) for block in blocks.values()):
        raise AssertionError("summary needs to see each layer run: call it before hybridize")
    with ExitStack() as hooks:
        for block in blocks.values():
            if not block._is_container:
                hooks.enter_context(block.register_forward_hook(note))
        root(*inputs)

    total, unique = _size(used), _size(list(dict.fromkeys(used)))
    trainable = _size([each for each in used if each.grad_req != "null"])
    return "\n".join(
        [
            "-" * _WIDTH,
            _ROW("Layer (type)", "Output Shape", "Param #"),
            "=" * _WIDTH,
            *rows,
            "=" * _WIDTH,
            f"Total params: {total}",
            f"Trainable params: {trainable}",
            f"Non-trainable params: {total - trainable}",
            f"Counted again, being shared: {total - unique}",
            f"Distinct params: {unique}",
            "-" * _WIDTH,
        ]
    )


def _size(parameters: Sequence[Parameter]) -> int:
    return sum(math.prod(each.shape or (0,)) for each in parameters)


def _shapes(value: object) -> str:
    return ", ".join(str(getattr(each, "shape", "")) for each in tensors_in([value]))
