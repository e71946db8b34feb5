"""The symbol class."""

import operator
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NoReturn, Self, TypeAlias

from mxfront._core import dialects
from mxfront._core.accel import attributes, traversal
from mxfront._core.collector import collector_paused
from mxfront._core.devices import Context, current_context, usable
from mxfront._core.dtypes import as_dtype
from mxfront._core.errors import MXNetError
from mxfront._core.hidden_keys import stored_key
from mxfront._core.modes import modes
from mxfront._formats import files
from mxfront._ir import offload, serialization
from mxfront._ir.graph import Entry, Graph, Node
from mxfront._ir.inference import (
    by_variable,
    given_shape,
    infer_dtypes,
    infer_shapes,
    shape_to_mxnet,
)
from mxfront._ir.spelling import Signs
from mxfront._ops.attribute_types import as_text
from mxfront._ops.inference import is_complete
from mxfront._ops.joining import split_attributes
from mxfront._ops.namespaces import add_methods
from mxfront._ops.operation import bind
from mxfront.base import NotImplementedForSymbol
from mxfront.executor import Executor
from mxfront.ndarray._array import NDArray, check_dense
from mxfront.ndarray._binding import allocate, working_dialect
from mxfront.symbol import _calls, _traced
from mxfront.symbol._calls import F

if TYPE_CHECKING:
    from mxfront.symbol._stubs.methods import Methods
else:
    Methods = object  # `add_methods` supplies them.

# For the arguments, the outputs and the auxiliary states.
Answer: TypeAlias = tuple[Any, Any, Any]


def _needs_values(name: str, alias: str | None = None) -> Callable[..., NoReturn]:
    def method(self: Any, *args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedForSymbol(method, alias)

    method.__name__ = name
    method.__doc__ = "Raise NotImplementedForSymbol: only an NDArray can do this."
    return method


class Symbol(Signs, Methods):
    """One or more outputs of a graph. Start from `mx.sym.var`, and apply operators.

    Unlike an array's, a symbol's `+`, `*` and so on do not broadcast.
    """

    __slots__ = ("_cached_graph", "_heads")
    __module__ = "mxfront.symbol.symbol"
    __array_priority__ = 1000.0

    def __init__(self, handle: tuple[Entry, ...] | None) -> None:
        self._heads = handle or ()
        self._cached_graph: Graph | None = None

    @property
    def _graph(self) -> Graph:
        if self._cached_graph is None:
            self._cached_graph = Graph(self._heads)
        return self._cached_graph

    @property
    def _node(self) -> Node | None:
        """The node whose outputs these are, unless they belong to several."""
        heads = self._heads
        if len(heads) == 1 or (heads and all(node is heads[0][0] for node, _ in heads)):
            return heads[0][0]
        return None

    _combine = _calls.combine

    __bool__ = _needs_values("__bool__", "bool")
    __iadd__ = _needs_values("__iadd__", "+=")
    __isub__ = _needs_values("__isub__", "-=")
    __imul__ = _needs_values("__imul__", "*=")
    __itruediv__ = _needs_values("__itruediv__", "/=")
    as_in_context = _needs_values("as_in_context")
    asnumpy = _needs_values("asnumpy")
    asscalar = _needs_values("asscalar")
    backward = _needs_values("backward")
    copy = _needs_values("copy")
    detach = _needs_values("detach")
    wait_to_read = _needs_values("wait_to_read")

    def __neg__(self) -> Any:
        return self * -1.0

    def __abs__(self) -> Any:
        return F.abs(self)

    def __repr__(self) -> str:
        if self._node is not None:
            return f"<Symbol {self.name}>"
        return f"<Symbol group [{', '.join(node.name for node, _ in self._heads)}]>"

    def __len__(self) -> int:
        _traced.refuse_rows(self._heads)
        return len(self._heads)

    def __iter__(self) -> Iterator["Symbol"]:
        _traced.refuse_rows(self._heads)
        return (Symbol((head,)) for head in self._heads)

    def __getitem__(self, index: int | str | slice) -> "Symbol":
        """Return some of the outputs: by position, by a slice, or by a name from `list_outputs`.

        While a block is traced, integers and slices select from a single output as from an array.
        """
        if not isinstance(index, str) and _traced.is_array(self._heads):
            part: Symbol = _traced.part(self, index)
            return part
        if isinstance(index, slice):
            return Symbol(self._heads[index])
        if isinstance(index, str):
            names = attributes.output_names(self._heads)
            if (count := names.count(index)) != 1:
                raise ValueError(f"expected one output named {index!r}, found {count}")
            index = names.index(index)
        return Symbol((self._heads[operator.index(index)],))

    def __copy__(self) -> "Symbol":
        return Symbol(self._graph.copied({}))

    def __deepcopy__(self, memo: Any) -> "Symbol":
        return self.__copy__()

    def __reduce__(self) -> tuple[Any, ...]:
        return Symbol, (None,), self.__getstate__()

    def __getstate__(self) -> dict[str, Any]:
        if not offload.is_marked(self._graph):
            return {"handle": self.tojson(remove_amp_cast=False)}
        graph, marks = offload.numbered(self._graph)  # JSON has no place for backends' options.
        return {"handle": serialization.to_json(graph), "backends": marks}

    def __setstate__(self, state: dict[str, Any]) -> None:
        text = state["handle"]
        Symbol.__init__(self, text and serialization.from_json(text, "in a pickle"))
        if marks := state.get("backends"):
            Symbol.__init__(self, offload.restored(self._graph, marks))

    def __call__(self, *args: "Symbol", name: str | None = None, **kwargs: "Symbol") -> "Symbol":
        """Return a copy in which symbols, given by name or in order, replace variables."""
        if args and kwargs:
            raise TypeError("expected symbols either by position or by name, got both")
        replacements = by_variable(self._graph, args, kwargs, _replacement)
        result = Symbol(self._graph.copied(replacements))
        node = result._node
        if name and node is not None and node.operation is not None:
            node.name = name
        return result

    def _compose(self, *args: "Symbol", **kwargs: Any) -> None:
        """Like calling the symbol, but change it instead of returning another."""
        Symbol.__init__(self, self(*args, **kwargs)._heads)

    if TYPE_CHECKING:

        @property
        def name(self) -> str | None: ...

    else:
        name = property(attributes.name_of)

    def attr(self, key: str) -> str | None:
        """Return one attribute of the node as text, or None if it has no such attribute."""
        node = self._node
        if node is None:
            return None
        own = {"name": node.name, "op_name": node.operation.op.name if node.operation else "null"}
        return own.get(key) or attributes.listed(node).get(key)

    def list_attr(self, recursive: bool = False) -> dict[str, str]:
        """Return the attributes of the node as text."""
        if recursive:
            raise DeprecationWarning("list_attr(recursive=True) is gone: use attr_dict()")
        return attributes.listed(self._heads[0][0])

    def attr_dict(self) -> dict[str, dict[str, str]]:
        """Return the attributes of every node in the graph that has any, by the node's name."""
        return attributes.listed_by_name(self._graph.nodes)

    def _set_attr(self, **kwargs: str) -> None:
        """Set attributes of the node, for every graph that holds it. `name` renames it."""
        node = self._node
        if node is None:
            raise MXNetError("attributes can be set on one node, not on a group")
        for key, value in kwargs.items():
            if not isinstance(value, str):
                raise ValueError(f"expected a string for the attribute {key}, got {value!r}")
        node.name = kwargs.pop("name", node.name)
        new = {stored_key(key): as_text(value) for key, value in kwargs.items()}
        old = node.operation
        if old is None or old.op.attributes.keys().isdisjoint(new):
            node.annotations = (node.annotations or {}) | new
            return
        operation = bind(old.op, old.given | new)
        if (operation.arity, operation.num_outputs) != (old.arity, old.num_outputs):
            raise old.failure("a node's attributes cannot change how many inputs or outputs it has")
        node.operation = operation

    def list_arguments(self) -> list[str]:
        """Return the names of the variables that are only read, in the order of first use."""
        return traversal.names(self._graph.arguments)

    def list_auxiliary_states(self) -> list[str]:
        """Return the names of the variables that operators update, such as a moving mean."""
        return traversal.names(self._graph.auxiliary)

    def list_inputs(self) -> list[str]:
        """Return the names of the arguments and auxiliary states, in the order of first use."""
        return traversal.names(self._graph.inputs)

    def list_outputs(self) -> list[str]:
        """Return the names of the outputs."""
        return attributes.output_names(self._heads)

    def get_internals(self) -> "Symbol":
        """Return a group of every variable and every output in the graph."""
        return Symbol(tuple(traversal.visible_outputs(self._graph.nodes)))

    def get_children(self) -> "Symbol | None":
        """Return a group of the direct inputs, or None if there are none."""
        nodes = dict.fromkeys(node for node, _ in self._heads)
        children = tuple(entry for node in nodes for entry in node.inputs)
        return Symbol(children) if children else None

    def infer_shape(self, /, *args: Any, **kwargs: Any) -> Answer:
        """Return lists of the shapes of the arguments, the outputs and the auxiliary states.

        Give the shapes of some arguments by name, or in order with None for the others. A size
        of 0 (in NumPy mode, -1) is unknown. If any shape stays so, warn and return three Nones.
        """
        return _shapes(self, args, kwargs, partial=False)

    def infer_shape_partial(self, /, *args: Any, **kwargs: Any) -> Answer:
        """Like `infer_shape`, with () and 0 for what is unknown; in NumPy mode, None and -1."""
        return _shapes(self, args, kwargs, partial=True)

    def infer_type(self, /, *args: Any, **kwargs: Any) -> Answer:
        """Like `infer_shape`, for dtypes."""
        return _dtypes(self._graph, args, kwargs, partial=False)

    def infer_type_partial(self, /, *args: Any, **kwargs: Any) -> Answer:
        """Like `infer_type`, with None for an unknown dtype."""
        return _dtypes(self._graph, args, kwargs, partial=True)

    def tojson(self, remove_amp_cast: bool = True) -> str:
        """Return the graph as JSON, which `load_json` and MXNet 1.9.1 read.

        With `remove_amp_cast`, the casts of automatic mixed precision are left out.
        """
        graph = self._graph
        return serialization.to_json(
            serialization.without_automatic_casts(graph) if remove_amp_cast else graph
        )

    def save(self, fname: files.PathOrFile, remove_amp_cast: bool = True) -> None:
        """Write `tojson` to a file. A failure leaves the old file."""
        data = self.tojson(remove_amp_cast).encode()
        with files.replacing(fname) as stream:
            stream.write(data)

    def split_v2(self, indices_or_sections: Any, axis: int = 0, squeeze_axis: bool = False) -> Any:
        """Cut an axis into a number of parts, or at a tuple of positions."""
        cuts = split_attributes(indices_or_sections)
        return F._split_v2(self, axis=axis, squeeze_axis=squeeze_axis, **cuts)

    def debug_str(self) -> str:
        """Return the graph as text, with a line for each node."""
        from mxfront._ir.view.graph import Graph as View  # Few programs need it.

        return View(self._graph).to_text() + "\n"

    def bind(
        self,
        ctx: Context,
        args: Sequence[NDArray] | Mapping[str, NDArray],
        args_grad: Sequence[NDArray | None] | Mapping[str, NDArray] | None = None,
        grad_req: str | Sequence[str] | Mapping[str, str] = "write",
        aux_states: Sequence[NDArray] | Mapping[str, NDArray] | None = None,
        group2ctx: Mapping[str, Context] | None = None,
        shared_exec: Executor | None = None,
    ) -> Executor:
        """Return an executor that computes with the given arrays, and does not copy them.

        Each collection is a dict by name, or a list in the order of `list_arguments` or
        `list_auxiliary_states`. `shared_exec` only tunes MXNet's memory pool, and is ignored.
        """
        return Executor(self, ctx, args, args_grad, grad_req, aux_states, group2ctx)

    def simple_bind(
        self,
        ctx: Context,
        grad_req: str | Sequence[str] | Mapping[str, str] = "write",
        type_dict: Mapping[str, Any] | None = None,
        stype_dict: Mapping[str, str] | None = None,
        group2ctx: Mapping[str, Context] | None = None,
        shared_arg_names: Sequence[str] | None = None,
        shared_exec: Executor | None = None,
        shared_buffer: dict[str, NDArray] | None = None,
        **kwargs: Any,
    ) -> Executor:
        """Like `bind`, with new arrays of zeros whose shapes follow from those in `kwargs`.

        The `shared_arg_names` and the auxiliary states come from `shared_exec` instead. Other
        arguments use the memory in `shared_buffer` where it is large enough, and are added to it.
        """
        graph = self._graph
        names = set(self.list_inputs())
        shapes, dtypes = (
            by_variable(graph, (), {k: v for k, v in given.items() if k in names}, convert)
            for given, convert in ((kwargs, given_shape), (type_dict or {}, as_dtype))
        )
        for stype in (stype_dict or {}).values():
            check_dense(stype)
        sharing = shared_arg_names or (), shared_exec, shared_buffer
        args, grads, aux = allocate(self, ctx, shapes, dtypes, grad_req, group2ctx, *sharing)
        executor = Executor(self, ctx, args, grads, grad_req, aux, group2ctx)
        if shared_exec and shared_arg_names:
            executor._share_programs(shared_exec)
        return executor

    def optimize_for(
        self,
        backend: str,
        args: Mapping[str, NDArray] | None = None,
        aux: Mapping[str, NDArray] | None = None,
        ctx: Context | None = None,
        shape_dict: Mapping[str, Any] | None = None,
        type_dict: Mapping[str, Any] | None = None,
        stype_dict: Mapping[str, str] | None = None,
        skip_infer: bool = False,
        **kwargs: Any,
    ) -> "Symbol":
        """Return a copy that predicts on a backend, whose options are `kwargs`.

        The arrays, shapes and dtypes are only checked against the graph. It is cut and compiled
        when it first predicts, so the copy can still be trained and saved. See docs/offload.md.
        """
        choice = offload.chosen(backend, kwargs)
        usable(ctx)
        for stype in (stype_dict or {}).values():
            check_dense(stype)
        if not skip_infer:
            names, arrays = set(self.list_inputs()), {**(args or {}), **(aux or {})}
            shapes = {name: x.shape for name, x in arrays.items()} | dict(shape_dict or {})
            dtypes = {name: x.dtype for name, x in arrays.items()} | dict(type_dict or {})
            self.infer_shape_partial(**{k: v for k, v in shapes.items() if k in names})
            self.infer_type_partial(**{k: v for k, v in dtypes.items() if k in names})
        return self._for_backend(choice)

    def _for_backend(self, choice: offload.Choice | None) -> Self:
        return type(self)(offload.remarked(self._graph, lambda old: offload.added(old, choice)))

    def get_backend_symbol(self, backend: str) -> "Symbol":
        """The earlier form of `optimize_for`."""
        return self.optimize_for(backend, skip_infer=True)

    def eval(self, ctx: Context | None = None, **kwargs: NDArray) -> list[NDArray]:
        """Return the outputs for the given arguments."""
        return self.bind(ctx or current_context(), kwargs).forward()

    def astype(self, *args: Any, **kwargs: Any) -> Any:
        """Convert to another dtype."""
        return F.cast(self, *args, **kwargs)

    def flatten(self, inplace: bool = False, **kwargs: Any) -> Any:
        """Merge all axes but the first. `inplace` is for code that also takes arrays."""
        return F.flatten(self, **kwargs)

    def expand_dims(self, axis: int, inplace: bool = False, **kwargs: Any) -> Any:
        """Insert an axis of size 1. `inplace` is for code that also takes arrays."""
        return F.expand_dims(self, axis=axis, **kwargs)

    def squeeze(self, axis: Any = None, inplace: bool = False, **kwargs: Any) -> Any:
        """Remove axes of size 1. `inplace` is for code that also takes arrays."""
        return F.squeeze(self, axis=axis, **kwargs)

    def as_np_ndarray(self) -> Any:
        """Return the same outputs as a symbol of `mx.np`."""
        return dialects.numpy()._symbol._Symbol(self._heads)

    def as_nd_ndarray(self) -> Self:
        """Return the symbol itself."""
        return self


@collector_paused()
def _shapes(
    symbol: Symbol, args: Sequence[Any], kwargs: Mapping[str, Any], partial: bool
) -> Answer:
    """Do the work of `infer_shape` or `infer_shape_partial`."""
    graph, np_shape = symbol._graph, modes.np_shape
    given = by_variable(graph, args, kwargs, given_shape)
    least_rank = working_dialect(symbol, given.values()).least_rank
    found = _sorted_out(graph, infer_shapes(graph, given, least_rank))
    if partial:
        arguments, outputs, auxiliary = (
            [shape_to_mxnet(x, np_shape) for x in part] for part in found
        )
        return arguments, outputs, auxiliary
    return _if_complete(graph, found, is_complete, "shape")


def _dtypes(graph: Graph, args: Sequence[Any], kwargs: Mapping[str, Any], partial: bool) -> Answer:
    """Do the work of `infer_type` or `infer_type_partial`."""
    found = _sorted_out(graph, infer_dtypes(graph, by_variable(graph, args, kwargs, as_dtype)))
    return found if partial else _if_complete(graph, found, bool, "dtype")


def _sorted_out(graph: Graph, values: list[Any]) -> Answer:
    slot_of = graph.slot_of
    return (
        traversal.at_variables(values, slot_of, graph.arguments),
        [values[slot] for slot in graph.numbering.heads],
        traversal.at_variables(values, slot_of, graph.auxiliary),
    )


def _if_complete(graph: Graph, found: Answer, complete: Callable[[Any], bool], noun: str) -> Answer:
    if all(all(map(complete, set(part))) for part in found):
        return found
    pairs = zip(graph.arguments, found[0], strict=True)
    names = [node.name for node, value in pairs if not complete(value)]
    listed = ", ".join(names[:10]) + ", ..." * (len(names) > 10)
    warnings.warn(f"cannot infer the {noun} of {listed or 'the outputs'}", stacklevel=4)
    return None, None, None


def _replacement(symbol: Any) -> Entry:
    if not isinstance(symbol, Symbol):
        raise TypeError(f"expected a Symbol to replace a variable, got {type(symbol).__name__}")
    if len(symbol) != 1:
        raise MXNetError(f"expected a symbol with one output to replace a variable, got {symbol}")
    return symbol._heads[0]


_calls.install(Symbol)
add_methods(Symbol, _calls.symbol_function)
