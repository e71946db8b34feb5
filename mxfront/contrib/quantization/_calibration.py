"""The steps from a float model to a quantised one, and the measuring between them."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from mxfront import ndarray as nd
from mxfront._core.accel import dispatch
from mxfront._core.dialects import as_dialect
from mxfront._core.modes import switched
from mxfront._ir import graph as ir
from mxfront._ir.graph import Entry, Node, output_name
from mxfront._ir.inference import uses_numpy
from mxfront._ops.inference import fixed_dtype
from mxfront._ops.operation import Operation, bind
from mxfront._ops.quantization.roles import Layer
from mxfront._ops.registry import Array, Operator
from mxfront._passes.quantization.balancing import balance_channels, regions
from mxfront._passes.quantization.folding import fold_into_layers
from mxfront._passes.quantization.model import PARAMETERS, layers_of
from mxfront._passes.quantization.placing import place
from mxfront._vm.executable import Executable
from mxfront.graph import Graph

Inputs: TypeAlias = Mapping[str, Array]  # One batch, by the variables' names.
Observer: TypeAlias = Callable[[Array], None]
Logger: TypeAlias = logging.Logger | Any  # MXNet's programs also pass the module `logging`.


def folded(symbol: Any, values: Mapping[str, Array], is_excluded: Callable[[Node], bool]) -> Graph:
    """Return a model whose layers are chosen, and ready to be measured."""
    graph = Graph(symbol)
    graph[PARAMETERS] = dict(values)
    return fold_into_layers(graph, evaluate=_evaluated, is_excluded=is_excluded)


def _evaluated(operation: Operation, values: Sequence[Array]) -> list[Array]:
    with switched(recording=False, training=False):
        results = dispatch.invoke(operation, [nd.array(x, dtype=x.dtype) for x in values])
    return [result.asnumpy() for result in results]


def observe(
    graph: Graph, batches: Iterable[Inputs], observers: Iterable[tuple[Entry, Observer]]
) -> None:
    """Run a model as far as some outputs, and show each to an observer while it exists."""
    order = {node: i for i, node in enumerate(graph._ir.nodes)}
    pairs = sorted(observers, key=lambda pair: order[pair[0][0]])
    body = ir.Graph([(Node(_observing(observer), (entry,)), 0) for entry, observer in pairs])
    run, is_numpy = Executable(body), uses_numpy(graph._ir)

    def arrays(values: Inputs) -> dict[str, Any]:
        used = [(node.name, values[node.name]) for node in body.inputs if node.name in values]
        return {name: as_dialect(nd.array(x, dtype=x.dtype), is_numpy) for name, x in used}

    weights = arrays(graph[PARAMETERS])
    for batch in batches if pairs else ():
        given = weights | arrays(batch)
        if missing := [node.name for node in body.inputs if node.name not in given]:
            raise ValueError(f"expected {missing[0]!r} among the parameters or the data's names")
        with switched(recording=False, training=False):
            run([given[node.name] for node in body.inputs])


def _observing(observer: Observer) -> Operation:
    def calibration(data: Array) -> list[int]:
        observer(data)
        return [0]

    shape = lambda inputs, outputs: ((), [(1,)])  # noqa: E731
    return bind(Operator(calibration, {"infer": shape, "dtype": fixed_dtype(np.float32)}), {})


class _Channels:
    """The largest size and the mean of each channel that a layer reads."""

    def __init__(self, layer: Layer) -> None:
        self._layer, self._count = layer, 0
        self.peaks: Any = 0
        self._sums: Any = 0

    def __call__(self, data: Array) -> None:
        data = data.reshape(len(data), -1) if self._layer.flattens and data.size else data
        axis = self._layer.axis % data.ndim
        others = tuple(i for i in range(data.ndim) if i != axis)
        if data.size:
            self.peaks = np.maximum(self.peaks, np.maximum(data.max(others), -data.min(others)))
            self._sums = self._sums + data.sum(others).astype(np.float64)
            self._count += data.size // data.shape[axis]

    @property
    def means(self) -> Any:
        return self._sums / self._count


def balanced(graph: Graph, batches: Iterable[Inputs]) -> Graph:
    """Return a model that gives the same outputs, with more even channels between its layers."""
    layers = layers_of(graph)
    seen = {node: _Channels(layers[node]) for each in regions(graph) for node in each.readers}
    observe(graph, batches, [(node.inputs[0], each) for node, each in seen.items()])
    return balance_channels(graph, peaks={node: each.peaks for node, each in seen.items()})


def rounded_outputs(graph: Graph) -> dict[Entry, str]:
    """Return the outputs that may become bytes, with the names under which a monitor sees them."""
    groups = place(graph._ir, layers_of(graph)).groups
    return {entry: output_name(entry) for group in groups for entry in group.members}


def measure(
    graph: Graph, batches: Iterable[Inputs], collect: Callable[[str, Array], None]
) -> dict[Node, Array]:
    """Show `collect` the `rounded_outputs`, and return the means of each layer's channels."""
    seen = {node: _Channels(layer) for node, layer in layers_of(graph).items()}
    observers: list[tuple[Entry, Observer]] = [
        (entry, partial(collect, name)) for entry, name in rounded_outputs(graph).items()
    ]
    observe(graph, batches, observers + [(node.inputs[0], each) for node, each in seen.items()])
    return {node: each.means for node, each in seen.items()}
