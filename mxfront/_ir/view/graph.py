"""The public view of a graph, and handles on its nodes and their outputs."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import singledispatch
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, TypeVar, overload

import numpy as np

from mxfront._core.dtypes import as_dtype
from mxfront._core.locks import cached_property
from mxfront._ir import graph as ir
from mxfront._ir.functions import Function, called_from, module_of
from mxfront._ir.inference import by_variable, given_shape
from mxfront._ir.view import drawing, printer, saving
from mxfront._ir.view.facts import DTYPE, LAYOUT, SHAPE
from mxfront._ir.view.keys import DenseKey, Key, SingleKey, Vector

if TYPE_CHECKING:
    from mxfront.symbol import Symbol

T = TypeVar("T")

_symbol_type: type["Symbol"]


def install(symbol_type: type["Symbol"]) -> None:
    """Receive the class of symbols."""
    global _symbol_type
    _symbol_type = symbol_type
    read.register(symbol_type, lambda source, graph: source._graph)


@singledispatch
def read(source: object, graph: "Graph") -> ir.Graph:
    """Return the nodes of a view's source, and note in the view what else that tells."""
    inner = getattr(source, "_ir", source)
    if isinstance(inner, ir.Graph):
        return inner
    if isinstance(inner, Function):
        graph._function = inner
        return inner.graph.with_inputs(inner.parameters)
    raise TypeError(
        f"expected a Symbol, a graph function or a recorded array, got {type(source).__name__}"
    )


class _Part:
    """What nodes and values share: a place in a graph's vectors."""

    __slots__ = ("_graph", "_index")
    _scopes: tuple[str, ...]

    def __init__(self, graph: "Graph", index: int) -> None:
        self._graph, self._index = graph, index

    @property
    def index(self) -> int:
        """Its place in a key's vector."""
        return self._index

    def __getitem__(self, key: Key[T]) -> T:
        value: T = self._vector(key)[self._index]
        return value

    def __setitem__(self, key: Key[T], value: T) -> None:
        _refuse_operators(key)
        self._vector(key)[self._index] = key._checked(value, self)
        self._graph._stored.add(key)

    __iter__ = None  # Without this, Python would iterate by indexing with 0, 1, ...

    def _vector(self, key: Key[Any]) -> list[Any]:
        if _as_key(key).scope not in self._scopes:
            raise TypeError(f"expected a key of scope {self._scopes[0]!r} for {self}, got {key}")
        return self._graph._values(key)


class Node(_Part):
    """An operator applied to values, or a variable. `node[key]` is a fact about it."""

    __slots__ = ()
    _scopes = ("node", "operator")

    def __getitem__(self, key: Key[T]) -> T:
        if _as_key(key).scope == "operator":
            return key.default if self.op is None else key[self.op]
        return super().__getitem__(key)

    @property
    def _ir(self) -> ir.Node:
        return self._graph._ir.nodes[self._index]

    @property
    def op(self) -> str | None:
        """The name of its operator, or None for a variable."""
        operation = self._ir.operation
        return operation.op.name if operation else None

    @property
    def name(self) -> str:
        """Its name. In a function or on the tape, one is made from the operator and the index."""
        return self._graph._names[self._index]

    @property
    def attrs(self) -> Mapping[str, Any]:
        """The operator's attributes, parsed, and with their defaults."""
        operation = self._ir.operation
        return MappingProxyType(operation.attrs if operation else {})

    @property
    def inputs(self) -> tuple["Value", ...]:
        """The values that it reads."""
        return self._values(slice(len(self._ir.inputs)))

    @property
    def outputs(self) -> tuple["Value", ...]:
        """The values that it gives, with those that a symbol hides, such as Dropout's mask."""
        return self._values(slice(len(self._ir.inputs), None))

    def _values(self, part: slice) -> tuple["Value", ...]:
        values = self._graph.values
        return tuple([values[slot] for slot in self._graph._ir.numbering.slots[self._index][part]])

    def __repr__(self) -> str:
        reads = ", ".join(value.name for value in self.inputs)
        return f"<Node {self.name} = {self.op}({reads})>" if self.op else f"<Node {self.name}>"


class Value(_Part):
    """One output of a node. `value[key]` is a fact about it."""

    __slots__ = ("_node", "_position")
    _scopes = ("output",)

    def __init__(self, node: Node, position: int, index: int) -> None:
        super().__init__(node._graph, index)
        self._node, self._position = node, position

    @property
    def _entry(self) -> ir.Entry:
        return self._node._ir, self._position

    @property
    def node(self) -> Node:
        """The node that gives it."""
        return self._node

    @property
    def name(self) -> str:
        """The name of its node; after the first output, with the position: "split0.1"."""
        return f"{self._node.name}.{self._position}" if self._position else self._node.name

    @property
    def shape(self) -> tuple[int | None, ...] | None:
        """Its shape, with None for an unknown size; None if even the rank is unknown."""
        return self[SHAPE]

    @property
    def dtype(self) -> type[np.generic] | None:
        """Its dtype, if that is known."""
        return self[DTYPE]

    @property
    def layout(self) -> str | None:
        """A letter for each axis, such as "NCHW", if that is known."""
        return self[LAYOUT]

    def __repr__(self) -> str:
        # A repr must neither fail nor take long, so it starts no inference.
        held = self._graph._held
        keys: list[Key[Any]] = [DTYPE, SHAPE]
        known = [key for key in keys if key in held and self[key] is not None]
        return f"<Value {' '.join([self.name, *(key._show(self[key]) for key in known)])}>"


class Graph:
    """A fixed view of a Symbol, of a graph function, or of the tape behind a recorded array.

    `shapes` and `dtypes` are those of some inputs, by name. Facts are kept under a `Key`, in the
    view alone: its source never changes.
    """

    def __init__(
        self,
        source: Any,
        shapes: Mapping[str, Sequence[int | None]] | None = None,
        dtypes: Mapping[str, Any] | None = None,
    ) -> None:
        self._held: dict[Key[Any], list[Any]] = {}  # A graph's own value is a list of one.
        self._stored: set[Key[Any]] = set()
        self._deferred: dict[Key[Any], Callable[[], list[Any]]] = {}
        self._function: Function | None = None
        self._ir = read(source, self)
        if not self._ir.heads:
            raise ValueError("expected a graph with an output, got an empty one")
        self._shapes = by_variable(self._ir, (), shapes, given_shape) if shapes else {}
        self._dtypes = by_variable(self._ir, (), dtypes, as_dtype) if dtypes else {}
        if self._held:  # The source knows every shape and dtype.
            if shapes or dtypes:
                raise ValueError("expected no shapes or dtypes for an array: the tape has its own")
            self._shapes = {value.node._ir: value.shape for value in self.inputs}
            self._dtypes = {value.node._ir: value.dtype for value in self.inputs}

    @cached_property
    def nodes(self) -> tuple[Node, ...]:
        """All nodes, each after those that it reads."""
        return tuple([Node(self, index) for index in range(len(self._ir.nodes))])

    @cached_property
    def values(self) -> tuple[Value, ...]:
        """All outputs of all nodes, in the order of a key's vector."""
        return tuple(
            Value(node, position, slot)
            for node, slots in zip(self.nodes, self._ir.numbering.slots, strict=True)
            for position, slot in enumerate(slots[len(node._ir.inputs) :])
        )

    @cached_property
    def inputs(self) -> tuple[Value, ...]:
        """The variables in the order of first use, or a function's parameters."""
        return tuple([self.values[self._ir.slot_of[node]] for node in self._ir.inputs])

    @cached_property
    def outputs(self) -> tuple[Value, ...]:
        """The results."""
        return tuple([self.values[slot] for slot in self._ir.numbering.heads])

    @cached_property
    def functions(self) -> Mapping[str, "Graph"]:
        """The body of every function that it calls, directly or not, by name."""
        module = module_of(called_from(self._ir.nodes))
        bodies = {name: self if f is self._function else Graph(f) for name, f in module.items()}
        return MappingProxyType(bodies)

    @cached_property
    def _names(self) -> list[str]:
        taken = {node.name for node in self._ir.nodes}

        def made(node: Node) -> str:
            name = f"{(node.op or 'var').strip('_').lower()}_{node.index}"
            while name in taken:
                name += "_"
            return name

        return [node._ir.name or made(node) for node in self.nodes]

    @overload
    def __getitem__(self, key: SingleKey[T]) -> T: ...
    @overload
    def __getitem__(self, key: DenseKey[T]) -> Sequence[T]: ...
    @overload
    def __getitem__(self, key: Key[Any]) -> Any: ...
    def __getitem__(self, key: Key[Any]) -> Any:
        if _as_key(key).scope == "operator":
            return Vector([node[key] for node in self.nodes])
        return self._values(key)[0] if key.scope == "graph" else Vector(self._values(key))

    @overload
    def __setitem__(self, key: SingleKey[T], value: T) -> None: ...
    @overload
    def __setitem__(self, key: DenseKey[T], value: Iterable[T]) -> None: ...
    def __setitem__(self, key: Key[Any], value: Any) -> None:
        _refuse_operators(key)
        places = self._places(key)
        values = [value] if key.scope == "graph" else list(value)
        if len(values) != len(places):
            raise ValueError(
                f"the key {key.name} expected a value for each of {len(places)} {key.scope}s, "
                f"got {len(values)}"
            )
        self._held.setdefault(key, values)[:] = list(map(key._checked, values, places))
        self._stored.add(key)

    def __contains__(self, key: Key[Any]) -> bool:
        """Say whether anything was stored or saved under a key, or inference gives it."""
        at_hand = _as_key(key) in self._stored or key._derive or key._table
        return bool(at_hand or saving.stored_texts(self, key))

    __iter__ = None  # Without this, Python would iterate by indexing with 0, 1, ...

    def _places(self, key: Key[Any]) -> Sequence[object]:
        if key.scope == "graph":
            return ["the graph"]
        return self.nodes if key.scope == "node" else self.values

    def _values(self, key: Key[Any]) -> list[Any]:
        if key in self._deferred and key not in self._held:
            self._held[key] = self._deferred[key]()
        elif key not in self._held:
            values = key._derive(self) if key._derive else [key.default] * len(self._places(key))
            saving.load_into(values, self, key)
            self._held[key] = values
        return self._held[key]

    def to_symbol(self) -> "Symbol":
        """Return a new symbol, whose attributes hold the values of the keys that save."""
        return _symbol_type(saving.annotated_copy(self))

    def tojson(self) -> str:
        """Return the JSON of `to_symbol()`."""
        return self.to_symbol().tojson(remove_amp_cast=False)

    def to_text(self, *keys: Key[Any]) -> str:
        """Return a line for each node, with the values of `keys`, and then each function's body."""
        listings = printer.listings(self, keys)
        return "\n\n".join("\n".join(map(printer.plain, each.lines())) for each in listings)

    def to_svg(self, *keys: Key[Any]) -> str:
        """Return a picture of what `to_text` gives, as SVG."""
        return drawing.svg(self, keys)

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        def listed(values: Sequence[Value]) -> str:
            return ", ".join([value.name for value in values[:5]] + ["..."] * (len(values) > 5))

        signature = f"{self._function or ''}({listed(self.inputs)}) -> {listed(self.outputs)}"
        return f"<Graph {signature}, {len(self.nodes)} nodes>"


def _as_key(key: Key[T]) -> Key[T]:
    if not isinstance(key, Key):
        raise TypeError(f"expected a Key, such as graph.SHAPE, got {key!r:.80}")
    return key


def _refuse_operators(key: Key[Any]) -> None:
    if _as_key(key).scope == "operator":
        raise TypeError(f"{key.name} is about operators: store it as key['operator name'] = value")
