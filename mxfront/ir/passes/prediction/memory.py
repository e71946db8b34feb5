"""Sparing copies: a reshape becomes a view, and a result overwrites an input that is dead.

The rest of the planning needs no pass. The machine frees each value after its last use, and the
kernels' allocator hands that memory, still in the cache, to the next result.
"""

from collections.abc import Sequence

from mxfront.ir.graph import Entry, Graph, Node
from mxfront.ir.passes.prediction.typed import Builder, Typed, is_pure, rewritten
from mxfront.ir.passes.rebuilding import is_instruction, outputs_of
from mxfront.ir.spelling import is_view
from mxfront.ops.nn.fused_layer import LAYER
from mxfront.ops.operation import Operation, bind
from mxfront.ops.prediction import RESHAPES, VIEW
from mxfront.ops.registry import find


def plan_memory(body: Typed) -> list[Entry]:
    """Return the heads of a graph that shares memory where that is safe. Each has its own."""
    graph, types = rewritten(body, _as_view)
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

    for node in graph.nodes:  # They are this pass's own copies.
        if node.operation is not None and "into" in node.operation.attrs:
            spent = [i for i in _overwritable(node.operation, node.inputs) if is_spent(node, i)]
            if spent:
                node.operation = bind(node.operation.op, node.operation.given | {"into": spent[0]})

    heads, seen = [], set[Entry]()
    for entry in graph.heads:
        owner = owners[entry]
        is_own = owner not in seen and (_is_computed(owner) or entry not in types)
        heads.append(
            entry if is_own else (Node(bind(find("_copy"), {}), (entry,), entry[0].name), 0)
        )
        seen.add(owner)
    return heads


def _as_view(B: Builder, node: Node, inputs: list[Entry]) -> list[Entry] | None:
    rule = RESHAPES.get(node.operation.op)
    if not rule or not all(entry in B.types for entry in (inputs[0], (node, 0))):
        return None
    if not rule(node.operation.attrs, B.shape(inputs[0])):
        return None
    source, shape = inputs[0], B.shape((node, 0))
    if source[0].operation is not None and source[0].operation.op is VIEW:
        source = source[0].inputs[0]
    return [source if B.shape(source) == shape else B(VIEW, source, shape=shape)]


def _owners(graph: Graph) -> dict[Entry, Entry]:
    """Return for each output the one on whose memory it lies."""
    owners: dict[Entry, Entry] = {}
    for node in graph.nodes:
        owners.update((entry, entry) for entry in outputs_of(node))
        if node.operation is not None and (node.operation.op is VIEW or is_view(node.operation)):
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
