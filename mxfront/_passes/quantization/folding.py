"""Choosing the layers to quantise, and folding into each the scales and shifts that follow it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from mxfront._core.accel import attributes
from mxfront._core.errors import MXNetError
from mxfront._ir.effects import is_pure
from mxfront._ir.graph import Entry, Node, outputs_of, public_name_key
from mxfront._ir.view.graph import Graph
from mxfront._ops.operation import Operation, bind
from mxfront._ops.quantization.linear import DEQUANTIZE
from mxfront._ops.registry import Array
from mxfront._ops.roles import QUANTIZABLE, Layer
from mxfront._passes.manager import define_pass
from mxfront._passes.quantization.model import CHOSEN, PARAMETERS, Reweighter, readers_of, role_at

Evaluate = Callable[[Operation, Sequence[Array]], Sequence[Array]]


@define_pass(needs=[PARAMETERS], gives=[PARAMETERS, CHOSEN])
def fold_into_layers(
    graph: Graph, *, evaluate: Evaluate, is_excluded: Callable[[Node], bool]
) -> Graph:
    """Give each layer whose weight is known, finite and of float32 a weight and a bias of its own.

    A layer takes the name of the last node that it takes over, so that every name that stays still
    means the same values. `evaluate` runs an operation outside training.
    """
    folder = _Folder(graph, evaluate, is_excluded)
    result = folder.run()
    result[CHOSEN] = frozenset(folder.chosen & result[PARAMETERS].keys())
    return result


class _Weights(NamedTuple):
    layer: Layer
    stem: str  # Of their names.
    weight: Array
    bias: Array


class _Folder(Reweighter):
    def __init__(
        self, graph: Graph, evaluate: Evaluate, is_excluded: Callable[[Node], bool]
    ) -> None:
        super().__init__(graph)
        self._evaluate, self._is_excluded = evaluate, is_excluded
        self._readers, self._pinned = readers_of(graph._ir), self.effects.pinned(graph._ir)
        known = [node for node in graph._ir.inputs if node.name in self.values]
        self._known = {(node, 0): self.values[node.name] for node in known}
        self._ends: dict[Node, _Weights] = {}  # By the old node at which a layer is to end.
        self._layers: dict[Node, Node] = {}  # Likewise, the old node at which it begins.
        self._data: dict[Node, Entry] = {}  # By that node, its new data.
        self._plain: dict[tuple[Entry, ...], list[Entry]] = {}
        self.chosen: set[str] = set()
        for node in graph._ir.nodes:
            if node.operation and node not in self._pinned:
                self._note(node)

    def _note(self, node: Node) -> None:
        operation, given = node.operation, [self._known.get(entry) for entry in node.inputs]
        values = [value for value in given if value is not None]
        # What is quantised already stays unknown, so that its layers are left alone.
        can_fold = is_pure(node) and operation.op is not DEQUANTIZE
        if can_fold and 0 < len(values) == len(given):
            with suppress(MXNetError):
                self._known.update(
                    zip(outputs_of(node), self._evaluate(operation, values), strict=False)
                )
        elif operation.op in QUANTIZABLE and given[0] is None and len(values) == len(given) - 1:
            weight, bias = values[0], values[1] if values[1:] else np.zeros(len(values[0]), "f")
            stem = str(node.inputs[1][0].name).removesuffix("_weight")
            found = _Weights(QUANTIZABLE[operation.op](operation.attrs), stem, weight, bias)
            is_wanted = weight.dtype == np.float32 and not self._is_excluded(node)
            if is_wanted and _is_usable(found):
                self._extend(node, found)

    def _extend(self, layer: Node, weights: _Weights) -> None:
        end = layer
        while len(readers := self._readers[end, 0]) == 1 and (reader := readers[0][0]):
            folded = self._folded(weights, reader, readers[0][1])
            if folded is None:
                break
            end, weights = reader, folded
        self._ends[end], self._layers[end] = weights, layer
        self._data[layer] = layer.inputs[0]

    def _folded(self, weights: _Weights, node: Node, position: int) -> _Weights | None:
        """Return the weights that also do what a node does, which its results for 0 and 1 tell."""
        role, layer, filters = role_at(node), weights.layer, len(weights.weight)
        others = [self._known.get(entry) for i, entry in enumerate(node.inputs) if i != position]
        operands = [value.astype(np.float64) for value in others if value is not None]
        if role not in ("affine", "sum") or len(operands) < len(others) or node in self._pinned:
            return None
        if self._is_excluded(node) or any(self._readers[each] for each in outputs_of(node)[1:]):
            return None
        # Where the rank is open, only vectors that broadcast are sure to meet the channels.
        if layer.rank is None and node.operation.attrs.get("axis", -1) != -1:
            return None
        shape = [1] * (layer.rank or 1)
        shape[layer.axis] = filters
        try:
            zero, one = (
                self._evaluate(node.operation, [*operands[:position], x, *operands[position:]])[0]
                for x in (np.zeros(shape), np.ones(shape))
            )
        except MXNetError:  # Its operands lie along another axis.
            return None
        if zero.shape != tuple(shape):
            return None
        with np.errstate(all="ignore"):
            scale, shift = (one - zero).ravel(), zero.ravel()
            weight = (weights.weight.T * scale).T.astype(np.float32, order="C")
            folded = weights._replace(
                weight=weight, bias=(weights.bias * scale + shift).astype("f")
            )
        return folded if _is_usable(folded) else None

    def reweighted(self, node: Node, inputs: list[Entry]) -> list[Entry] | None:
        if node in self._data:
            self._data[node] = inputs[0]
        if node not in self._ends:
            return None
        layer, (_, stem, *values) = self._layers[node], self._ends[node]
        # The steps of an unrolled recurrent network go on sharing their weights.
        key = layer.inputs[1:] if layer is node else ((node, 0),)
        if key not in self._plain:
            names = f"{stem}_folded_weight", f"{stem}_folded_bias"
            self._plain[key] = list(map(self.parameter, names, values))
            self.chosen.add(self._plain[key][0][0].name)
        operation = bind(layer.operation.op, layer.operation.given | {"no_bias": False})
        inputs = [self._data[layer], *self._plain[key]]
        annotations = layer.annotations
        if public := attributes.listed(node).get(public_name_key(0)):
            annotations = (annotations or {}) | {public_name_key(0): public}
        return [(Node(operation, tuple(inputs), node.name, annotations), 0)]


def _is_usable(weights: _Weights) -> bool:
    weight, bias = weights.weight, weights.bias
    is_finite = np.isfinite(weight).all() and np.isfinite(bias).all()
    return bool(is_finite and weight.size and weight.ndim > 1 and bias.shape == weight.shape[:1])
