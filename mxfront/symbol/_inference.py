"""`infer_shape` and `infer_type` at MXNet's edge: by name or position, in its notation."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from mxfront._core.collector import collector_paused
from mxfront._core.dtypes import as_dtype
from mxfront._core.modes import modes
from mxfront._ir.graph import Graph
from mxfront._ir.inference import (
    by_variable,
    given_shape,
    infer_dtypes,
    infer_shapes,
    shape_to_mxnet,
)
from mxfront._ops.inference import is_complete
from mxfront.ndarray._binding import working_dialect

# For the arguments, the outputs and the auxiliary states.
Answer: TypeAlias = tuple[Any, Any, Any]


@collector_paused()
def shapes(symbol: Any, args: Sequence[Any], kwargs: Mapping[str, Any], partial: bool) -> Answer:
    """Do the work of `infer_shape` or `infer_shape_partial`."""
    graph, np_shape = symbol._graph, modes.np_shape
    given = by_variable(graph, args, kwargs, given_shape)
    least_rank = working_dialect(symbol, given.values()).least_rank
    found = _sorted_out(graph, infer_shapes(graph, given, least_rank))
    if partial:
        arguments, outputs, auxiliary = (
            [shape_to_mxnet(x, np_shape) for x in part] for part in found
        )
        return arguments, outputs, auxiliary
    return _if_complete(graph, found, is_complete, "shape")


def dtypes(graph: Graph, args: Sequence[Any], kwargs: Mapping[str, Any], partial: bool) -> Answer:
    """Do the work of `infer_type` or `infer_type_partial`."""
    found = _sorted_out(graph, infer_dtypes(graph, by_variable(graph, args, kwargs, as_dtype)))
    return found if partial else _if_complete(graph, found, bool, "dtype")


def _sorted_out(graph: Graph, values: Sequence[Any]) -> Answer:
    slot_of = graph.slot_of
    return (
        [values[slot_of[node]] for node in graph.arguments],
        [values[slot] for slot in graph.numbering.heads],
        [values[slot_of[node]] for node in graph.auxiliary],
    )


def _if_complete(graph: Graph, found: Answer, complete: Callable[[Any], bool], noun: str) -> Answer:
    if all(all(map(complete, set(part))) for part in found):
        return found
    names = [
        n.name for n, value in zip(graph.arguments, found[0], strict=True) if not complete(value)
    ]
    listed = ", ".join(names[:10]) + ", ..." * (len(names) > 10)
    warnings.warn(f"cannot infer the {noun} of {listed or 'the outputs'}", stacklevel=4)
    return None, None, None
