"""Joining successive steps on images, so that the large values between them stay in the cache.

A chain may start with what prepares a layer's data: `Concat` along the channels, which then never
runs, and shifts, a scale and limits.
"""

from math import prod
from typing import Any

from mxfront._ir.graph import Entry, Node
from mxfront._ir.view.graph import Graph
from mxfront._ops.formulas import Program
from mxfront._ops.joining import Concat
from mxfront._ops.nn.chain import CHAIN, GATHERED, MOST_PIECES, MOST_STAGES, Stage
from mxfront._ops.nn.fused_layer import LAYER
from mxfront._ops.nn.pooling import Pooling
from mxfront._ops.operation import bind
from mxfront._passes.lowering import TYPES
from mxfront._passes.manager import define_pass
from mxfront._passes.tuning.fused_nodes import FusedReader, peeled

_LEAST_CHANNELS = 8  # Fewer would leave a gathering's lanes idle.
# A gathering's steps as primitives, the last first.
_STEPS = {"high": "minimum", "low": "maximum", "bias": "add", "scale": "multiply", "shift": "add"}


@define_pass(needs=[TYPES])
def chain_layers(graph: Graph) -> Graph:
    """Make one node of steps with two spatial axes, each of which alone reads the one before."""
    return _Chainer(graph).run_if_any(LAYER)


class _Chainer(FusedReader):
    def enter(self, variant: None) -> None:
        super().enter(variant)
        self._gathers: dict[Node, tuple[int, dict[str, Any]]] = {}
        self._unjoined: set[Node] = set()  # Each `Concat` whose readers take its pieces.
        for node in reversed(self.body.nodes):
            if not self._gives_images(node):
                continue
            if self._joins_channels(node):
                if all(self._takes_pieces(reader, node) for reader in self.readers[node, 0]):
                    self._unjoined.add(node)
            elif (program := self.program(node)) and (found := self._gathering(node, program)):
                self._gathers[node] = found
        self._pieces: dict[Entry, list[Entry]] = {}
        self._chains: dict[Entry, tuple[tuple[Stage, ...], list[Entry]]] = {}

    def tuned(self, node: Node, inputs: list[Entry]) -> list[Entry] | None:
        if node in self._unjoined:
            pieces = [x for pair in zip(node.inputs, inputs, strict=True) for x in self._of(*pair)]
            if len(pieces) <= MOST_PIECES:
                self._pieces[node, 0] = pieces
                self._chains[node, 0] = (Stage(bind(GATHERED, {"roles": ()}), len(pieces)),), pieces
            return None
        if node in self._gathers:
            position, found = self._gathers[node]
            pieces = self._of(node.inputs[position], inputs[position])
            roles = tuple(role for role in reversed(_STEPS) if type(found.get(role)) is int)
            limits = {key: found[key] for key in found.keys() - roles}
            arrays = [*pieces, *(inputs[found[role]] for role in roles)]
            stages: tuple[Stage, ...] = (
                Stage(bind(GATHERED, {"roles": roles, **limits}), len(arrays)),
            )
            is_worthwhile = len(pieces) > 1
        elif self._is_stage(node):
            stages, arrays = (Stage(node.operation, len(inputs)),), inputs
            if is_worthwhile := self._follows(node):
                earlier, own = self._chains[node.inputs[0]]
                stages, arrays = (
                    (*earlier, Stage(node.operation, len(inputs) - 1)),
                    own + inputs[1:],
                )
        else:
            return None
        self._chains[node, 0] = stages, arrays
        return [self(CHAIN, *arrays, stages=stages)] if is_worthwhile else None

    def _of(self, old: Entry, new: Entry) -> list[Entry]:
        return self._pieces.get(old, [new])

    def _gives_images(self, node: Node) -> bool:
        if node.operation is None or node in self.pinned or node.operation.num_outputs > 1:
            return False
        return self.all_floats([*node.inputs[:1], (node, 0)]) and len(self.shape((node, 0))) == 4

    def _joins_channels(self, node: Node) -> bool:
        is_concat = node.operation.op is Concat and node.operation.attrs["dim"] % 4 == 3
        return is_concat and self.all_floats(node.inputs)

    def _is_stage(self, node: Node) -> bool:
        if not self._gives_images(node):
            return False
        op, attrs = node.operation.op, node.operation.attrs
        if op is LAYER:  # Winograd's method needs many rows at once.
            is_banded = attrs["reading"] == "images" and not attrs["method"].startswith("winograd")
            return is_banded and "packed" in attrs["roles"]
        is_local = op is Pooling and not attrs["global_pool"] and attrs["pool_type"] != "lp"
        return is_local and attrs["layout"] == "NHWC"

    def _takes_pieces(self, reader: Node | None, joined: Node) -> bool:
        if reader is None or reader in self._unjoined:
            return reader is not None
        if reader in self._gathers:
            return reader.inputs[self._gathers[reader][0]] == (joined, 0)
        return self._is_stage(reader) and self._alone_reads_data(reader)

    def _alone_reads_data(self, node: Node) -> bool:
        return self.readers[node.inputs[0]] == {node} and node.inputs[0] not in node.inputs[1:]

    def _follows(self, node: Node) -> bool:
        """Say whether a stage joins the chain that gives its data. One ends where data is least."""
        data = node.inputs[0]
        if data not in self._chains or not self._alone_reads_data(node):
            return False
        stages, _ = self._chains[data]
        if stages[-1].operation.op is GATHERED:
            return True
        before, size, after = (prod(self.shape(x)) for x in (data[0].inputs[0], data, (node, 0)))
        return len(stages) < MOST_STAGES and size >= min(before, after)

    def _gathering(self, node: Node, program: Program) -> tuple[int, dict[str, Any]] | None:
        """Return the position of a formula's data, and its limits and its vectors' positions."""
        shape = self.shape((node, 0))

        def operand(leaf: Any, role: str) -> Any:
            if role in ("low", "high"):
                is_limit = leaf[0] == "number" and leaf[1] != "nan"
                return float(leaf[1]) if is_limit else None
            if leaf[0] != "input" or leaf[2]:
                return None
            *leading, channels = self.shape(node.inputs[leaf[1]])
            shared = leading[1:] if role == "scale" and len(leading) == 3 else leading
            return leaf[1] if channels == shape[-1] and prod(shared) == 1 else None

        step, found = peeled(program, _STEPS, operand)
        is_data = step[0] == "input" and not step[2] and self.shape(node.inputs[step[1]]) == shape
        return (step[1], found) if is_data and shape[-1] >= _LEAST_CHANNELS else None
