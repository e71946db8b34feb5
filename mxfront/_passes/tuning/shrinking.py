"""Making images smaller as early as can be, so that the layers before have less to compute.

A pointwise layer with a stride reads only some places of its data. If nothing reads the others,
they need not be computed. And a mean of a pointwise layer's results is its result for the mean.
"""

from typing import Any

from mxfront._ir.graph import Entry, Node
from mxfront._ir.view.graph import Graph
from mxfront._ops.attribute_types import Ints
from mxfront._ops.fused import aligned_shapes
from mxfront._ops.nn.fused_layer import LAYER
from mxfront._ops.nn.pooling import Pooling
from mxfront._ops.nn.windows import Window, last_layout
from mxfront._ops.operation import Operation, bind
from mxfront._ops.quantization.linear import DEQUANTIZE, QUANTIZE
from mxfront._passes.lowering import TYPES
from mxfront._passes.manager import define_pass
from mxfront._passes.tuning.fused_nodes import FusedReader
from mxfront._passes.tuning.integer_weights import is_single


@define_pass(needs=[TYPES])
def shrink_early(graph: Graph) -> Graph:
    """Move strides and means up past channel-last layers that have taken over nothing yet."""
    windows = filter(None, (_window(node.operation) for node in graph._ir.nodes if node.operation))
    return _Shrinker(graph).run() if any(map(_is_pointwise, windows)) else graph


def _window(operation: Operation) -> Window | None:
    """Return that of a convolution, unless its padding depends on the sizes."""
    if operation.op is not LAYER or operation.attrs["reading"] != "images":
        return None
    window = Window(*operation.attrs["window"])
    return window if window.is_per_side else None


def _is_pointwise(window: Window) -> bool:
    return max(window.kernel) == 1 and not any(window.padding)


def _is_mean(operation: Operation, rank: int) -> bool:
    """Say whether it is a pooling that gives means of channel-last data alone, with no padding."""
    attrs = operation.attrs
    if operation.op is not Pooling or attrs["pool_type"] != "avg":
        return False
    is_inside = not any(attrs["pad"]) and attrs["pooling_convention"] == "valid"
    return attrs["layout"] == last_layout(rank) and (attrs["global_pool"] or is_inside)


class _Shrinker(FusedReader):
    def enter(self, variant: None) -> None:
        super().enter(variant)
        self._strides: dict[Entry, Ints] = {}  # Of the outputs that will have only those places.
        self._wanted: dict[tuple[Any, Entry], Ints] = {}  # By a reader, of an input.
        for node in reversed(self.body.nodes):
            is_float = self.all_floats([(node, 0)])
            if node.operation and node not in self.pinned and (is_float or self._rounds(node)):
                self._settle(node)

    def _rounds(self, node: Node) -> bool:
        """Say whether a node quantises floats with one scale, or alone reads those bytes back."""
        op, inputs = node.operation and node.operation.op, node.inputs
        if op not in (QUANTIZE, DEQUANTIZE) or node in self.pinned:
            return False
        if not (all(map(self.dtype, inputs)) and is_single(self, *inputs[1:])):
            return False
        if op is QUANTIZE:
            return self.all_floats(inputs[:1])
        return self.readers[inputs[0]] == {node} and self._rounds(inputs[0][0])

    def _settle(self, node: Node) -> None:
        asked = {self._wanted.get((reader, (node, 0))) for reader in self.readers[node, 0]}
        stride, window = asked.pop() if len(asked) == 1 else None, _window(node.operation)
        if window:
            if stride and max(window.stride) == 1:
                self._strides[node, 0] = stride
            own = self._strides.get((node, 0), window.stride)
            if _is_pointwise(window) and max(own) > 1 and node.inputs[0] not in node.inputs[1:]:
                self._wanted[node, node.inputs[0]] = own
        elif stride and (images := self._images_of(node)):
            self._strides[node, 0] = stride
            self._wanted.update({(node, entry): stride for entry in images})

    def _images_of(self, node: Node) -> list[Entry]:
        """Return the full inputs of a formula, if its others are the same in all places."""
        if self._rounds(node):
            return [node.inputs[0]]
        program, shape = self.program(node), self.shape((node, 0))
        if not program or len(node.inputs) > sum(step[0] == "input" for step in program):
            return []
        shapes = list(map(self.shape, node.inputs))
        others = [own for own in aligned_shapes(program, shapes) if own != shape]
        if any(size != 1 for own in others for size in own[1 - len(shape) : -1]):
            return []
        return [entry for entry, own in zip(node.inputs, shapes, strict=True) if own == shape]

    def tuned(self, node: Node, inputs: list[Entry]) -> list[Entry] | None:
        operation, stride = node.operation, self._strides.get((node, 0))
        if window := _window(operation):
            is_done = node.inputs[0] in self._strides
            steps = (1,) * len(window.stride) if is_done else stride or window.stride
            if steps != window.stride:
                changed = {"window": tuple(window._replace(stride=steps))}
                operation = bind(LAYER, operation.given | changed)
            return [(self.node(operation, inputs), 0)]
        if stride:
            pairs = zip(node.inputs, inputs, strict=True)
            own = [self._thinned(node, old, new) for old, new in pairs]
            return [(self.node(operation, own), 0)]
        return self._pooled_first(node, inputs) if operation.op is Pooling else None

    def _thinned(self, reader: Node, old: Entry, new: Entry) -> Entry:
        if old in self._strides or not (stride := self._wanted.get((reader, old))):
            return new
        window = {"kernel": (1,) * len(stride), "stride": stride}
        return self(Pooling, new, pool_type="sum", layout=last_layout(len(stride) + 2), **window)

    def _pooled_first(self, node: Node, inputs: list[Entry]) -> list[Entry] | None:
        source = self.source(inputs[0]) if self.readers[node.inputs[0]] == {node} else None
        window = source and _window(source[0])
        if not (source and window and _is_pointwise(window) and max(window.stride) == 1):
            return None
        if not _is_mean(node.operation, len(window.kernel) + 2):
            return None
        layer, (data, *weights) = source
        return [(self.node(layer, [(self.node(node.operation, [data]), 0), *weights]), 0)]
