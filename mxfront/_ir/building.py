"""Making an operator's node, with variables for the inputs that were left out."""

from collections.abc import Sequence

from mxfront._ir.graph import Entry, Node
from mxfront._ops.operation import Operation


def own_variable(operation: Operation, owner: str, role: str) -> Entry:
    """Return a new variable for the input `role` of the node `owner`, with its attributes."""
    text = operation.initialized_text.get(role) or operation.text
    return Node(None, (), f"{owner}_{role}" if owner else role, text), 0


def set_initializers(operation: Operation, inputs: Sequence[Entry]) -> None:
    """Give variables the initializer that the operator suggests for them, unless they have one."""
    suggested = operation.op.traits.get("initializers", {})
    for role, (node, _) in zip(operation.declared_inputs, inputs, strict=False):
        if (
            role in suggested
            and node.operation is None
            and "__init__" not in (node.annotations or ())
        ):
            node.annotations = {"__init__": suggested[role], **(node.annotations or {})}
