"""Leaving out the layers that would be no quicker on integers."""

from mxfront._ir.view.graph import Graph
from mxfront._ops.quantization.integers import MOST_TERMS
from mxfront._ops.registry import Array
from mxfront._ops.roles import Layer
from mxfront._passes.manager import define_pass
from mxfront._passes.quantization.model import CHOSEN, PARAMETERS, layers_of, weight_of

_FEW_FILTERS, _FEW_CHANNELS = 4, 15  # In a group. They would leave most of a vector's lanes empty.
_SMALL_WEIGHT = 256  # Elements. In float, such a convolution runs as one with its neighbours.
_LEAST_USES = 128  # Products for each element of the data, to win back finding its range.


@define_pass(needs=[PARAMETERS, CHOSEN], gives=[CHOSEN])
def choose_layers(graph: Graph, *, thrifty: bool, calibrated: bool) -> None:
    """Narrow the `CHOSEN` to those that gain speed if `thrifty`, and otherwise to the safe ones."""
    weights = {weight_of(node): layer for node, layer in layers_of(graph).items()}
    graph[CHOSEN] = frozenset(
        name
        for name, layer in weights.items()
        # Depthwise layers suffer most from rounding, and without data nothing would notice.
        if calibrated or not layer.is_depthwise(graph[PARAMETERS][name])
        if not thrifty or _gains(layer, graph[PARAMETERS][name], calibrated)
    )


def _gains(layer: Layer, weight: Array, calibrated: bool) -> bool:
    channels, filters = weight.shape[layer.axis], len(weight) // layer.groups
    if weight[0].size > MOST_TERMS:
        return False
    if layer.is_dense or layer.is_depthwise(weight):
        return weight.ndim < 5
    if not calibrated and weight.size < _LEAST_USES * channels * layer.groups:
        return False
    if layer.groups == 1:
        return bool(weight.size > _SMALL_WEIGHT)
    has_one_tap = weight[0].size == channels
    return bool(filters > _FEW_FILTERS and (has_one_tap or channels > _FEW_CHANNELS))
