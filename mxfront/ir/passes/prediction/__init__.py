"""The passes that make a graph fast for prediction, on inputs of known shapes and dtypes.

What they give cannot be differentiated or saved, so it never reaches a user.
"""

from collections.abc import Container, Mapping, Sequence
from typing import Any, NamedTuple

from mxfront._collector import collector_paused
from mxfront.ir import control
from mxfront.ir.graph import Graph, Node
from mxfront.ir.passes.effects import Effects
from mxfront.ir.passes.prediction.batches import split_of as split_of
from mxfront.ir.passes.prediction.elementwise import fuse_elementwise
from mxfront.ir.passes.prediction.epilogues import fuse_epilogues
from mxfront.ir.passes.prediction.hoisting import Hoisted, hoist
from mxfront.ir.passes.prediction.layout import choose_layouts
from mxfront.ir.passes.prediction.memory import plan_memory
from mxfront.ir.passes.prediction.simplifying import simplify
from mxfront.ir.passes.prediction.typed import Typed
from mxfront.ops.inference import is_complete
from mxfront.ops.operation import Operation


class Optimized(NamedTuple):
    """A faster graph, and what it needs made from the weights beforehand.

    If any layers `fold`, the last of those values has a flag for each: its weights do not allow it.
    """

    graph: Graph
    hoisted: Hoisted
    fold: list[int]


@collector_paused()
def for_prediction(
    graph: Graph,
    shapes: Sequence[Any],
    dtypes: Sequence[Any],
    operations: Mapping[Node, Operation],
    delicate: Container[int],
) -> Optimized | None:
    """Run the passes. A graph that writes to an input depends on its order, and gives None.

    `operations` has, for some nodes, what to run in place of their own. `delicate` has the numbers
    of the layers that must not fold.
    """
    types = {
        (node, output): (shapes[slot], dtypes[slot])
        for node, slots in zip(graph.nodes, graph.numbering.slots, strict=True)
        for output, slot in enumerate(slots[len(node.inputs) :])
        if dtypes[slot] and is_complete(shapes[slot])
    }
    body = simplify(Typed(graph, types), operations)
    if any(map(Effects(body.graph).writes, body.graph.nodes)):
        return None
    body, checks = fuse_epilogues(choose_layouts(body), delicate)
    body, hoisted = hoist(body)
    if checks:
        flags = control.operate("Concat", list(checks.values()), dim=0)
        variables = hoisted.variables + control.parameters("flags")
        hoisted = Hoisted(variables, Graph((*hoisted.graph.heads, *flags)))
    heads = plan_memory(fuse_elementwise(body))
    for head in {head for head in graph.heads if head[0].operation is None}:
        heads[graph.heads.index(head)] = head  # As in MXNet, an input comes back itself.
    return Optimized(Graph(tuple(heads)), hoisted, list(checks))
