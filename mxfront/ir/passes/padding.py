"""Folding explicit zero padding into the operator that reads it."""

from collections.abc import Callable
from typing import TypeAlias

from mxfront.ir.graph import Entry, Node, outputs_of
from mxfront.ir.passes.manager import define_pass
from mxfront.ir.passes.rewriter import Rewriter
from mxfront.ir.view.graph import Graph
from mxfront.ops.attribute_types import Ints
from mxfront.ops.nn.convolution import Convolution
from mxfront.ops.nn.windows import declared_window, split_shape
from mxfront.ops.operation import Operation, bind
from mxfront.ops.rearranging import Pad
from mxfront.ops.registry import Column

Margins: TypeAlias = tuple[Ints, Ints]  # The widths before every axis, and after.

# The zeros that an operation puts round its input, if that is all that it does.
ADDS_ZEROS: Column[Callable[[Operation], Margins | None]] = Column()
# An operation that also puts these zeros round its first input, if there is one.
ABSORBS_ZEROS: Column[Callable[[Operation, Margins], Operation | None]] = Column()


def _zeros_of_pad(operation: Operation) -> Margins | None:
    attrs, widths = operation.attrs, operation.attrs["pad_width"]
    adds_zeros = attrs["mode"] == "constant" and attrs["constant_value"] == 0
    return (widths[::2], widths[1::2]) if adds_zeros and min(widths, default=0) >= 0 else None


def _padded_convolution(operation: Operation, margins: Margins) -> Operation | None:
    attrs = operation.attrs
    if attrs["pad"] == "SAME" or any(len(side) != len(attrs["kernel"]) + 2 for side in margins):
        return None
    (*other_before, before), (*other_after, after) = (
        split_shape(m, attrs["layout"]) for m in margins
    )
    if any((*other_before, *other_after)):
        return None
    window = declared_window(
        *[attrs[key] for key in ("kernel", "stride", "dilate", "pad", "layout")]
    )
    leading = tuple(map(sum, zip(window.leading, before, strict=True)))
    trailing = tuple(map(sum, zip(window.trailing, after, strict=True)))
    pad = leading if leading == trailing else leading + trailing
    return bind(operation.op, operation.given | {"pad": pad})


ADDS_ZEROS[Pad] = _zeros_of_pad
ABSORBS_ZEROS[Convolution] = _padded_convolution


def absorbed(node: Node) -> Node | None:
    """Return a node that adds the zeros itself, if its first input is a padding that it can do."""
    source = node.inputs[0][0]
    adds = ADDS_ZEROS.get(source.operation.op) if source.operation else None
    margins = adds(source.operation) if adds else None
    operation = ABSORBS_ZEROS[node.operation.op](node.operation, margins) if margins else None
    if operation is None:
        return None
    return Node(operation, (source.inputs[0], *node.inputs[1:]), node.name, node.annotations)


@define_pass
def fold_padding(graph: Graph) -> Graph:
    """Let convolutions read past zero padding of their spatial axes, and add it themselves."""
    return _Absorber(graph).run()


class _Absorber(Rewriter):
    def enter(self, variant: None) -> None:
        self._pinned = self.effects.pinned(self.body)  # Overwritten data is read where it was.

    def visit(self, node: Node, inputs: list[Entry]) -> list[Entry] | None:
        if node.operation.op not in ABSORBS_ZEROS:
            return None
        copy = self.copy(node, inputs)
        while (node := node.inputs[0][0]) not in self._pinned and (wider := absorbed(copy)):
            copy = wider
        return outputs_of(copy)
