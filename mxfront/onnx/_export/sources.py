"""The graph, the inputs and the weights of each kind of model."""

import inspect
import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from mxfront import graph as graphs
from mxfront import ndarray as nd
from mxfront import symbol
from mxfront._core import dialects
from mxfront._core.accel import array
from mxfront._core.errors import MXNetError
from mxfront._core.modes import modes, switched
from mxfront._formats import checkpoint
from mxfront._ir import control, library
from mxfront._ir.functions import bodies_of
from mxfront._ir.graph import Graph, Node
from mxfront._ir.inference import uses_numpy
from mxfront._ops.registry import Array
from mxfront.gluon import Block, SymbolBlock
from mxfront.gluon._nesting import regroup, tensors_in
from mxfront.graph._function import Function, _is_numpy_code
from mxfront.ndarray._array import DIALECT
from mxfront.ndarray._binding import working_dialect
from mxfront.onnx._export.descriptions import flat, listed, replaced
from mxfront.onnx._export.losses import without_losses
from mxfront.onnx._export.walking import needed_by

_PATHS = (str, os.PathLike)
_NESTING = "Nest in_shapes as its arguments are nested, such as [x, [h, c]]"


class Source(NamedTuple):
    """A model. Its `inputs` are in the order in which users describe them."""

    graph: Graph
    inputs: list[str]
    weights: Mapping[str, Array]
    dialect: array.Dialect

    def variables(self, name: str) -> list[Node]:
        """Return the nodes of an input. One that is not read is an input of the file even so."""
        return [node for node in self.graph.inputs if node.name == name] or [Node(None, (), name)]


def source_of(model: Any, params: Any, shapes: Any) -> Source:
    """Return a model, given the user's shape or example for each input."""
    examples, named = listed(shapes), list(shapes) if isinstance(shapes, Mapping) else []
    if isinstance(model, _PATHS):
        weights = params if isinstance(params, _PATHS) else None
        model = symbol.load(checkpoint.companion(model, weights))
    if isinstance(model, symbol.Symbol):
        return _of_symbol(model, _by_name(params), examples, named)
    if isinstance(model, Block):
        return _of_block(model, _by_name(params), examples, named)
    if isinstance(model, Function) or inspect.isfunction(model):
        return _of_function(graphs.function(model), dict(params or {}), examples, named)
    raise TypeError(
        "expected a symbol, its file, a Gluon block or a graph function as the model, "
        f"got {type(model).__name__}"
    )


def _by_name(params: Any) -> dict[str, Array]:
    if isinstance(params, _PATHS):
        params = nd.load(params) or {}
    groups = params if isinstance(params, list | tuple) else [params or {}]
    if not all(hasattr(group, "items") for group in groups):
        raise ValueError("expected the weights by name: a dict, a list of two, or a file of one")
    return {
        name.removeprefix("arg:").removeprefix("aux:"): _elements(values)
        for group in groups
        for name, values in group.items()
    }


def _elements(values: Any) -> Array:
    values = values._reduce() if hasattr(values, "_reduce") else values  # A Gluon parameter.
    return np.asarray(getattr(values, "_view", values))


def _of_symbol(
    model: Any, weights: dict[str, Array], examples: Sequence[Any], named: Sequence[str]
) -> Source:
    graph, needed = model._graph, set(needed_by(model._graph))
    if examples and all(node.name in weights for node in graph.inputs if node in needed):
        named = named or ["data"]  # Some checkpoints hold all of an executor's arguments.
    weights = {name: values for name, values in weights.items() if name not in named}
    if len({node.name for node in graph.inputs if node in needed} - weights.keys()) > len(examples):
        graph = without_losses(graph, {*weights, *named})
        needed = set(needed_by(graph))
    free = [node for node in graph.inputs if node.name not in weights]
    inputs: list[str] = list(dict.fromkeys(node.name for node in free))
    # Labels are inputs only for a user who describes them.
    if len(inputs) != len(examples) or needed.issuperset(free):
        inputs = list(dict.fromkeys(node.name for node in free if node in needed))
        # Nor may a label's declared shape, or the steps that prepare it, decide the batch.
        bare = {node: (Node(None, (), ""), 0) for node in graph.nodes if node not in needed}
        graph = Graph(graph.copied(bare)) if bare else graph
    arrays = [each for each in examples if isinstance(each, array.Array)]
    return Source(graph, inputs, weights, working_dialect(model, [x.shape for x in arrays], arrays))


def _of_block(
    block: Any, weights: dict[str, Array], examples: Sequence[Any], named: Sequence[str]
) -> Source:
    given = [each for each in flat(examples) if each is not None]
    arrays = [each for each in given if isinstance(each, array.Array)]
    traced = getattr(block, "_cached_graph", ())  # Its last call shows how the arguments nest.
    if traced and given and len(given) != len(traced[0]) and not isinstance(block, SymbolBlock):
        traced = ()
    names = ["data"] if len(given) == 1 else [f"data{i}" for i in range(len(given))]
    names = list(named) if len(named) == len(given) else names
    variables = traced[0] if traced else list(map(symbol.var, names))
    numpy = any(map(dialects.is_numpy, arrays or variables)) or (modes.np_array and not arrays)
    numpy = numpy or any(x._dialect.strided_views for x in arrays)
    variables = [dialects.as_dialect(each, numpy) for each in variables]
    args = regroup(variables, block._in_format) if traced else replaced(examples, iter(variables))
    group, inputs = _traced(block, args), [str(each.name) for each in variables]
    used = set(group.list_inputs()) - weights.keys()
    own = {name: _elements(x) for name, x in block.collect_params().items() if name in used}
    if missing := {n.name for n in needed_by(group._graph) if not n.operation} - {
        *own,
        *inputs,
        *weights,
    }:
        raise ValueError(f"nothing gives the block's variable {min(missing)} a value. {_NESTING}")
    dialect = dialects.numpy()._array.DIALECT if numpy else working_dialect(group, ())
    return Source(group._graph, inputs, own | weights, dialect)


def _traced(block: Any, args: Sequence[Any]) -> Any:
    """Return the symbol of a block's outputs."""
    if not args:
        raise ValueError("expected in_shapes, with a shape or an example for each of the inputs")
    earlier, modes.tracing = modes.tracing, True
    try:
        with switched(recording=False, training=False):
            return symbol.Group(tensors_in([block.forward(*args)]))
    except (AssertionError, AttributeError, LookupError, TypeError) as error:
        raise MXNetError(
            f"cannot export {type(block).__name__}, which must run on symbols, as a HybridBlock "
            f"does: {error}. {_NESTING}"
        ) from error
    finally:
        modes.tracing = earlier


def _of_function(
    function: Function, given: dict[str, Any], examples: Sequence[Any], named: Sequence[str]
) -> Source:
    """Those parameters are inputs which have no value; or those described, and no others."""
    parameters, ir = function._signature.parameters, function._ir
    if unknown := given.keys() - parameters.keys():
        raise ValueError(f"{ir.name} has no parameter {min(unknown)!r}")
    free = [name for name in parameters if name not in given]
    described = named or free[: len(examples)]
    defaults = {name: parameters[name].default for name in free if name not in described}
    given = given | {n: x for n, x in defaults.items() if x is not inspect.Parameter.empty}
    args = [
        control.constant(given[name]) if name in given else (Node(None, (), name), 0)
        for name in parameters
    ]
    results = control.pack(control.call(ir, args))
    results[0].name = "output"
    graph = Graph([results])
    arrays = [x for x in (*examples, *given.values()) if isinstance(x, array.Array | np.ndarray)]
    if _is_numpy_code(ir, tuple(arrays)):
        dialect = library.function("array_api.zeros")(1)._dialect
    elif any(map(dialects.is_numpy, arrays)) or (
        not arrays and (modes.np_array or any(map(uses_numpy, bodies_of(graph))))
    ):
        dialect = dialects.numpy()._array.DIALECT
    else:
        dialect = DIALECT
    return Source(graph, [name for name in free if name not in given], {}, dialect)
