"""Sparing copies: a reshape becomes a view, and a result overwrites an input that is dead.

The rest of the planning needs no pass. The VM frees each value after its last use, and the
kernels' allocator hands that memory, still in the cache, to the next result.
"""

from collections.abc import Mapping, Sequence

from mxfront._ir import graph as ir
from mxfront._ir.effects import is_instruction, is_pure
from mxfront._ir.functions import bodies_of
from mxfront._ir.graph import Entry, Node, outputs_of
from mxfront._ir.spelling import may_share
from mxfront._ir.typing import Type
from mxfront._ir.view.graph import Graph
from mxfront._ir.view.keys import promised
from mxfront._ops.nn.fused_layer import LAYER
from mxfront._ops.operation import Operation, bind
from mxfront._ops.registry import find
from mxfront._ops.reshaping import VIEW
from mxfront._ops.resized import RESHAPED
from mxfront._ops.rules import RESHAPES
from mxfront._passes.lowering import TYPES
from mxfront._passes.manager import define_pass
from mxfront._passes.tuning.tuner import Tuner

AS_WRITTEN = promised("as_written", ir.Graph)  # The graph before all passes.


@define_pass(needs=[TYPES, AS_WRITTEN])
def plan_memory(graph: Graph, *, any_size: bool = False) -> Graph:
    """Share memory where that is safe. Each of the graph's outputs has its own.

    For `any_size`, views work out their shapes anew.
    """
    result = _Viewer(graph, any_size).run()
    for body in bodies_of(result._ir):  # Their nodes are this pass's own copies.
        _reuse_inputs(body, graph[TYPES])
    return result


class _Viewer(Tuner):
    def __init__(self, graph: Graph, any_size: bool) -> None:
        super().__init__(graph)
        self._any_size = any_size

    def tuned(self, node: Node, inputs: list[Entry]) -> list[Entry] | None:
        rule = RESHAPES.get(node.operation.op)
        if not rule or not (self.dtype(inputs[0]) and self.dtype((node, 0))):
            return None
        if not rule(node.operation.attrs, self.shape(inputs[0])):
            return None
        if self._any_size:
            return [(self.copy(node, inputs, bind(RESHAPED, {"by": node.operation})), 0)]
        source, shape = inputs[0], self.shape((node, 0))
        if source[0].operation is not None and source[0].operation.op is VIEW:
            source = source[0].inputs[0]
        return [source if self.shape(source) == shape else self(VIEW, source, shape=shape)]

    def leave(self, heads: list[Entry]) -> list[Entry]:
        if self.function:
            return heads
        owners, seen = _owners(ir.Graph(heads)), set[Entry]()
        written = self.graph[AS_WRITTEN].heads
        for position, entry in enumerate(heads):
            owner = owners[entry]
            # As in MXNet, an input that is listed as an output comes back itself.
            is_own = _is_computed(owner) or not self.dtype(entry)
            if entry == written[position] and written.index(entry) == position:
                continue
            if owner in seen or not is_own:
                heads[position] = Node(bind(find("_copy"), {}), (entry,), entry[0].name), 0
            seen.add(owner)
        return heads


def _reuse_inputs(graph: ir.Graph, types: Mapping[Entry, Type]) -> None:
    """Tell each node that can write its result over an input which one is dead by then."""
    owners = _owners(graph)
    # The last node that reads each owner's memory. A call or a user's operator may keep an array.
    last: dict[Entry, Node | None] = {}
    for node in graph.nodes:
        last.update((owners[entry], node) for entry in node.inputs)
    keepers = [node for node in graph.nodes if node.operation is not None and not is_pure(node)]
    kept = [*graph.heads, *(e for node in keepers for e in (*node.inputs, *outputs_of(node)))]
    last.update((owners[entry], None) for entry in kept)

    def is_spent(node: Node, position: int) -> bool:
        entry = node.inputs[position]
        owner = owners[entry]
        alike = [i for i, other in enumerate(node.inputs) if owners[other] == owner]
        return (
            _is_computed(owner)
            and last[owner] is node
            and types.get(entry) == types.get((node, 0), ())
            and alike == [position]
        )

    for node in graph.nodes:
        if node.operation is not None and "into" in node.operation.attrs:
            spent = [i for i in _overwritable(node.operation, node.inputs) if is_spent(node, i)]
            if spent:
                node.operation = bind(node.operation.op, node.operation.given | {"into": spent[0]})


def _owners(graph: ir.Graph) -> dict[Entry, Entry]:
    """Return for each output the one on whose memory it lies."""
    owners: dict[Entry, Entry] = {}
    for node in graph.nodes:
        owners.update((entry, entry) for entry in outputs_of(node))
        if node.operation and (node.operation.op in (VIEW, RESHAPED) or may_share(node.operation)):
            owners[node, 0] = owners[node.inputs[0]]
    return owners


def _is_computed(entry: Entry) -> bool:
    return entry[0].operation is not None and not is_instruction(entry[0])


def _overwritable(operation: Operation, inputs: Sequence[Entry]) -> Sequence[int]:
    """Return the inputs that an operation reads only at the place that it is about to write."""
    if operation.op is not LAYER:
        return range(len(inputs))
    roles = operation.attrs["roles"]
    may_repeat = operation.attrs["method"].startswith("winograd")  # It does, on meeting a NaN.
    return [roles.index("residual")] if "residual" in roles and not may_repeat else []
