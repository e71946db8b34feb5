"""Evening out the channels between layers, so that one scale suits them all.

Dividing a channel by a factor where layers write it, and multiplying the weights that read it by
the same, changes no result. It costs the writers nothing, since each filter has its own scale, and
nor does it cost a reader whose filters each read one channel.
"""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from mxfront._ir.graph import Entry, Node, outputs_of
from mxfront._ir.view.graph import Graph
from mxfront._ops.quantization.roles import Layer
from mxfront._ops.registry import Array
from mxfront._passes.manager import define_pass
from mxfront._passes.quantization.model import (
    CHOSEN,
    PARAMETERS,
    data_of,
    layers_of,
    readers_of,
    role_at,
    weight_of,
)

_MOST_GAIN = 32  # A channel that was quiet so far may be less so on other data.
_POWER = 0.75


class Region(NamedTuple):
    """Layers, and all the layers that get their results by way of nodes that pass factors on."""

    writers: list[Node]
    readers: list[Node]


def regions(graph: Graph) -> list[Region]:
    """Return the regions whose values nothing else reads or adds to."""
    layers, readers = layers_of(graph), readers_of(graph._ir)
    uses = Counter(map(weight_of, layers))
    layers = {node: layer for node, layer in layers.items() if uses[weight_of(node)] == 1}
    sets = DisjointSet([entry for node in graph._ir.nodes for entry in outputs_of(node)])
    passing: dict[Node | None, tuple[Entry, ...]] = {}
    for node in graph._ir.nodes:
        if (role := role_at(node)) and role.passes_factors:
            passing[node] = data_of(node, role)
            for entry in passing[node]:
                sets.merge(entry, (node, 0))
    found: dict[Entry, Region] = {}
    for node in layers:
        found.setdefault(sets[node, 0], Region([], [])).writers.append(node)
        found.setdefault(sets[node.inputs[0]], Region([], [])).readers.append(node)

    def is_closed(entry: Entry) -> bool:
        others = [(n, i) for n, i in readers[entry] if i >= len(passing.get(n, ()))]
        return (entry[0] in layers or entry[0] in passing) and all(n in layers for n, _ in others)

    def is_alike(writers: list[Node], others: list[Node]) -> bool:
        weights = graph[PARAMETERS]
        forms = {(*layers[node][:2], len(weights[weight_of(node)])) for node in writers}
        (axis, rank, _), *more = forms
        is_in_rows = [layers[n].flattens and (axis == 1 or rank == 2) for n in others]
        pairs = zip(others, is_in_rows, strict=True)
        return not more and all(ok or (layers[n][:2] == (axis, rank)) for n, ok in pairs)

    return [
        region
        for root, region in found.items()
        if all(region) and all(map(is_closed, sets.subset(root))) and is_alike(*region)
    ]


@define_pass(needs=[PARAMETERS, CHOSEN])
def balance_channels(graph: Graph, *, peaks: Mapping[Node, Array]) -> None:
    """Change the `PARAMETERS`, given the largest size of each channel that each layer reads."""
    values, layers = dict(graph[PARAMETERS]), layers_of(graph)
    for writers, readers in regions(graph):
        count = len(values[weight_of(writers[0])])
        sizes = [_relative(peaks[node].reshape(count, -1).max(axis=1)) for node in readers]
        weights = [_by_channel(values[weight_of(node)], layers[node], count) for node in readers]
        shared = [np.abs(each) for each in weights if each.shape[2] > 1]
        factors = np.max(sizes, axis=0) ** _POWER
        if shared:  # Half of the unevenness goes to the weights, and half of theirs to the data.
            relative = [x / np.maximum(x.max((2, 3), keepdims=True), 1e-30) for x in shared]
            loads = np.max([np.sqrt(np.mean(x**2, (1, 3))).ravel() for x in relative], axis=0)
            factors = _relative(np.sqrt(np.max(sizes, axis=0) / _relative(loads)))
        factors = np.maximum(factors, 1 / _MOST_GAIN).astype(np.float32)
        for node in writers:
            for source, _ in node.inputs[1:]:
                values[source.name] = np.ascontiguousarray((values[source.name].T / factors).T)
        for node in readers:
            name, axis = weight_of(node), layers[node].axis
            scaled = _by_channel(values[name], layers[node], count)
            scaled = scaled * factors.reshape(len(scaled), 1, -1, 1)
            shape = np.moveaxis(values[name], axis, 1).shape
            values[name] = np.ascontiguousarray(np.moveaxis(scaled.reshape(shape), 1, axis))
    graph[PARAMETERS] = values


def _relative(sizes: Array) -> Array:
    return np.maximum(sizes / (sizes.max() or 1), _MOST_GAIN**-2.0)


def _by_channel(weight: Array, layer: Layer, channels: int) -> Array:
    """View a weight as (group, filter, channel, tap)."""
    groups = layer.groups
    return np.moveaxis(weight, layer.axis, 1).reshape(
        groups, len(weight) // groups, channels // groups, -1
    )
