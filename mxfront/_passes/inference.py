"""Inferring a graph's shapes and dtypes at once, rather than when they are first read."""

import numpy as np

from mxfront._ir.view.facts import DTYPE, SHAPE
from mxfront._ir.view.graph import Graph
from mxfront._passes.manager import define_pass


@define_pass(gives=[SHAPE, DTYPE])
def infer(graph: Graph) -> Graph:
    """Infer all shapes and dtypes now. As in binding, an input whose dtype is open is float32."""
    result = Graph(graph._function or graph._ir)
    open_inputs = [value.node._ir for value in graph.inputs if value.dtype is None]
    result._shapes = graph._shapes
    result._dtypes = graph._dtypes | dict.fromkeys(open_inputs, np.float32)
    result._held = {key: graph._held[key] for key in graph._stored & graph._held.keys()}
    result._stored, result._deferred = graph._stored, graph._deferred
    return result
