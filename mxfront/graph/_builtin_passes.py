"""The passes that come with mxfront."""

from collections.abc import Sequence

import numpy as np

from mxfront.graph._facts import DTYPE, SHAPE
from mxfront.graph._passes import define_pass, successor
from mxfront.graph._view import Graph
from mxfront.ir.functions import Function, Record
from mxfront.ir.passes import common_subexpressions, constants, dead_code, inlining, padding
from mxfront.ir.passes.gradient import gradient as gradient_of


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


@define_pass
def eliminate_dead_code(graph: Graph) -> Graph:
    """Remove branches never taken, and the parameters and results of functions that go unused."""
    return successor(graph, dead_code.eliminate_dead_code(graph._ir))


@define_pass
def eliminate_common_subexpressions(graph: Graph) -> Graph:
    """Compute equal expressions once, unless they are random or have state."""
    return successor(graph, common_subexpressions.eliminate_common_subexpressions(graph._ir))


@define_pass
def fold_constants(graph: Graph, *, embed: bool = False) -> Graph:
    """Compute what depends on no input. A graph that MXNet can load stays so, unless `embed`."""
    return successor(graph, constants.fold_constants(graph._ir, embed=embed))


@define_pass
def inline(graph: Graph) -> Graph:
    """Replace the calls of functions that are not recursive by their bodies."""
    return successor(graph, inlining.inline(graph._ir))


@define_pass
def fold_padding(graph: Graph) -> Graph:
    """Fold a `Pad` with zeros into the convolution after it."""
    return successor(graph, padding.fold_padding(graph._ir))


@define_pass
def gradient(graph: Graph, *, wrt: Sequence[str] | None = None, training: bool = False) -> Graph:
    """Give the gradient of the sum of all outputs, for each input that `wrt` names.

    The default is every input but the auxiliary states. Run the result in the mode that `training`
    names: the gradients of Dropout and BatchNorm depend on it.
    """
    variables = graph._ir.arguments
    if wrt is not None:
        by_name = {value.name: value.node._ir for value in graph.inputs}
        names = [wrt] if isinstance(wrt, str) else wrt
        if unknown := [name for name in names if name not in by_name]:
            known = ", ".join(list(by_name)[:20])
            raise ValueError(f"there is no input {unknown[0]!r}; the first ones are {known}")
        variables = [by_name[name] for name in names]
    if not variables:
        raise ValueError("expected an input to differentiate by, got none")
    record = Record("tuple") if len(variables) > 1 else None
    function = Function(f"{graph._function}_gradient", graph._ir.inputs, len(variables), record)
    body = gradient_of(graph._ir, variables, training=training, arrays=not graph._function)
    return successor(graph, body, function)
