"""Finding where a recorded computation went wrong."""

import warnings

import numpy as np

from mxfront._ir.view.graph import Graph, Node
from mxfront.graph._recording import VALUE
from mxfront.ndarray._array import NDArray


def first_nan(source: NDArray | Graph) -> Node | None:
    """Return the first node behind a recorded array whose result holds a NaN, or None.

    It is a variable if the NaN came in with one. Where the result of an earlier operator is
    unknown, so that the answer is in doubt, a warning says so.
    """
    graph = source if isinstance(source, Graph) else Graph(source)
    if VALUE not in graph:
        raise ValueError(f"expected a recorded array or its graph, but {graph} has no values")
    found, unknown = None, []
    for node in graph.nodes:
        arrays = [value[VALUE] for value in node.outputs]
        if any(each is not None and np.isnan(each._view).any() for each in arrays):
            found = node
            break
        if node.op and arrays[0] is None:
            unknown.append(node.name)
    if unknown:
        warnings.warn(
            f"a NaN may have arisen in {unknown[0]} or another of {len(unknown)} nodes whose "
            "results the tape did not keep: record under graph.keep_values()",
            stacklevel=2,
        )
    return found
