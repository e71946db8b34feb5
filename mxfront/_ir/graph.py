"""A graph is its outputs. Everything else about it is derived from them, once."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from mxfront._core.accel import array, attributes, traversal
from mxfront._core.errors import MXNetError
from mxfront._core.locks import cached_property
from mxfront._ops.operation import Operation
from mxfront._ops.plan import KernelError

if TYPE_CHECKING:
    from mxfront._py.array import Entry as Entry
    from mxfront._py.array import Node as Node
else:
    Node = array.Node
    Entry = tuple[Node, int]


class Numbering:
    """A slot for every output of every node, so that an analysis is a flat list."""

    def __init__(self, nodes: list[Node], heads: Sequence[Entry]) -> None:
        self._nodes = nodes
        self.heads, self.variables, self.size = traversal.number(nodes, heads)

    @cached_property
    def slots(self) -> list[tuple[int, ...]]:
        """For each node, those of its inputs and then of its outputs."""
        return traversal.slots(self._nodes)


class Graph:
    """The nodes that some outputs depend on."""

    def __init__(self, heads: Sequence[Entry]) -> None:
        self.heads = heads
        self.nodes = traversal.topological(heads)

    @cached_property
    def _variables(self) -> tuple[list[Node], list[Node]]:
        return traversal.variables(self.nodes)

    @property
    def arguments(self) -> list[Node]:
        """The variables that are only read."""
        return self._variables[0]

    @property
    def auxiliary(self) -> list[Node]:
        """The variables that an operator writes to."""
        return self._variables[1]

    @cached_property
    def numbering(self) -> Numbering:
        """The dense numbering of outputs."""
        return Numbering(self.nodes, self.heads)

    @property
    def slot_of(self) -> dict[Node, int]:
        """The slot of each variable."""
        return self.numbering.variables

    @cached_property
    def inputs(self) -> list[Node]:
        """All variables, in the order in which they are first used."""
        return [node for node in self.nodes if node.operation is None]

    def with_inputs(self, inputs: Sequence[Node]) -> "Graph":
        """Return the same graph with some variables first, whether it uses them or not."""
        graph = object.__new__(Graph)
        graph.heads = self.heads
        graph.nodes = list(dict.fromkeys([*inputs, *self.inputs, *self.nodes]))
        return graph

    def copied(self, replacements: Mapping[Node, Entry]) -> tuple[Entry, ...]:
        """Return the heads of a copy of the graph, in which some variables are replaced."""
        copies: dict[Node, Node] = {}

        def translated(entries: Iterable[Entry]) -> tuple[Entry, ...]:
            return tuple([replacements.get(n) or (copies[n], output) for n, output in entries])

        for node in self.nodes:
            copies[node] = Node(
                node.operation, translated(node.inputs), node.name, node.annotations
            )
        return translated(self.heads)

    def __repr__(self) -> str:
        results = ", ".join(map(output_name, self.heads[:5])) + ", ..." * (len(self.heads) > 5)
        return f"<ir.Graph of {len(self.nodes)} nodes, giving {results}>"


def outputs_of(node: Node) -> list[Entry]:
    """Return all outputs of a node, hidden ones too."""
    return [(node, i) for i in range(node.operation.num_outputs if node.operation else 1)]


def public_name_key(output: int) -> str:
    """Return the annotation for what an output was called in an ONNX file, and is to be again."""
    return f"__output{output}__"


def output_name(entry: Entry) -> str:
    """Return the name that `list_outputs` gives to an output."""
    return attributes.output_names((entry,))[0]


def at_node(name: str | None, error: Exception) -> MXNetError:
    """Return an operator's error, extended with the name of the node at which it arose."""
    kind = type(error) if isinstance(error, KernelError) else MXNetError
    return kind(f"{error} (in node {name!r})" if name else str(error))


def own_variable(operation: Operation, owner: str, role: str) -> Entry:
    """Return a new variable for the input `role` of the node `owner`, with its attributes."""
    text = operation.initialized_text.get(role) or operation.text
    return Node(None, (), f"{owner}_{role}" if owner else role, text), 0


def set_initializers(operation: Operation, inputs: Sequence[Entry]) -> None:
    """Give variables the initializer that the operator suggests for them, unless they have one."""
    suggested = operation.op.traits.get("initializers", {})
    for role, (node, _) in zip(operation.declared_inputs, inputs, strict=False):
        annotations = node.annotations or {}  # Like nodes share them, which makes saving quick.
        if role in suggested and node.operation is None and "__init__" not in annotations:
            node.annotations = {"__init__": suggested[role], **annotations}
