"""Finding the layers that must stay in float32, if a model's answers are not to change."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache, partial

import numpy as np

from mxfront._ir import graph as ir
from mxfront._ir.graph import Entry, Node
from mxfront._ops.quantization.linear import DEQUANTIZE, QUANTIZE, covering
from mxfront._ops.registry import Array
from mxfront._ops.roles import Layer
from mxfront._passes.quantization.model import CHOSEN, PARAMETERS, layers_of, weight_of
from mxfront._passes.quantization.rounding import Range, rounded_weight
from mxfront.contrib.quantization._running import Inputs, evaluated, observe
from mxfront.graph import Graph

_TINY = 1e-30
_SEARCHES = 6
_NEARLY = 0.9  # Of the tolerance. What is left beyond that is not worth another search.


def harmless(
    graph: Graph,
    rounded: Callable[[Graph, Collection[str]], Graph],
    ranges: Mapping[Entry, Range],
    sample: Sequence[Inputs],
    tolerance: float,
    per_row: bool,
) -> tuple[Collection[str], float]:
    """Return as many of the `CHOSEN` as keep the error within a tolerance, and that error.

    It is that of the last layers' results, over their standard deviation. What follows those, such
    as a softmax or a choice of boxes, would hide a change or magnify it.
    """
    if not graph[CHOSEN]:
        return (), 0
    ends = Graph(ir.Graph(_last_layers(graph)))
    ends[PARAMETERS], ends[CHOSEN] = graph[PARAMETERS], graph[CHOSEN]
    expected = _outputs(ends, sample)

    @cache
    def error(chosen: frozenset[str]) -> float:
        found = _outputs(rounded(ends, chosen), sample) if chosen else expected
        shares = [np.mean((x - y) ** 2) / _spread(y) for x, y in zip(found, expected, strict=True)]
        return float(np.sqrt(np.mean(shares)))

    def is_too_many(count: int) -> bool:
        return not error(kept.union(waiting[:count])) <= tolerance

    kept, waiting = frozenset[str](), sorted(graph[CHOSEN])
    if not is_too_many(len(waiting)):
        return graph[CHOSEN], error(graph[CHOSEN])
    waiting.sort(key=_noises(graph, ranges, sample, per_row).__getitem__)
    # A layer's own noise says little of how far it carries. So each search stops at one that is
    # too many, and the next goes on behind it.
    for _ in range(_SEARCHES):
        count = bisect_left(range(len(waiting) + 1), True, lo=1, key=is_too_many) - 1
        kept, waiting = kept.union(waiting[:count]), waiting[count + 1 :]
        if not waiting or error(kept) > _NEARLY * tolerance:
            break
    return kept, error(kept)


def _spread(values: Array) -> float:
    """Return the variance; or for values that hardly vary, a part of their size."""
    return float(max(values.var(), np.mean(values**2) / 100, _TINY))


def _last_layers(graph: Graph) -> list[Entry]:
    layers, earlier = layers_of(graph), set[Node]()
    for node in reversed(graph._ir.nodes):
        if node in layers or node in earlier:
            earlier.update(source for source, _ in node.inputs)
    return [(node, 0) for node in layers if node not in earlier]


def _outputs(graph: Graph, sample: Sequence[Inputs]) -> list[Array]:
    found: list[list[Array]] = [[] for _ in graph._ir.heads]
    keep = lambda parts, values: parts.append(values.ravel().astype(np.float64))  # noqa: E731
    pairs = zip(graph._ir.heads, found, strict=True)
    observe(graph, sample, [(head, partial(keep, parts)) for head, parts in pairs])
    return list(map(np.concatenate, found))


def _noises(
    graph: Graph, ranges: Mapping[Entry, Range], sample: Sequence[Inputs], per_row: bool
) -> Mapping[str, float]:
    """Return, for each layer, the share of a channel's variance that rounding it alone adds."""
    noises: dict[str, float] = defaultdict(float)

    def compare(node: Node, layer: Layer, data: Array) -> None:
        weight, bias = (graph[PARAMETERS][source.name] for source, _ in node.inputs[1:])
        low, high = ranges.get(node.inputs[0]) or (data.min(), data.max())
        scale = covering(low, high, "uint8")
        near_data = DEQUANTIZE(QUANTIZE(data, *scale).astype(np.uint8), *scale)
        near_weight = DEQUANTIZE(*rounded_weight(weight, layer, per_row), axis=0)
        exact, near = (
            np.moveaxis(evaluated(node.operation, [*x, bias])[0], layer.axis, 0).reshape(
                len(bias), -1
            )
            for x in ((data, weight), (near_data, near_weight))
        )
        signal = exact.var(axis=1)
        # A channel that hardly varies may be one that later layers ignore.
        shares = (near - exact).var(axis=1) / (signal + signal.mean() / 10 + _TINY)
        noises[weight_of(node)] += shares.mean()

    layers = layers_of(graph).items()
    observe(graph, sample, [(node.inputs[0], partial(compare, node, x)) for node, x in layers])
    return noises
