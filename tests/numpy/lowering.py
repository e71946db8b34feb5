"""The check that a node of `mx.np` lowers to operators which give what its function gives."""

import numpy

import mxfront as mx
from mxfront._ir.graph import Graph
from mxfront._ir.lowering import lowered
from mxfront._ir.typing import type_of
from mxfront._ops.composites import COMPOSITE
from mxfront._ops.inference import merge_shapes
from mxfront.numpy._array import DIALECT
from tests.vm.reference import evaluate


def check_lowering(symbol, arrays):
    """Check each such node of a symbol, given an array for each variable by name."""
    variables = {node: arrays[node.name] for node in symbol._graph.inputs}
    for node in symbol._graph.nodes:
        if node.operation and node.operation.op in COMPOSITE:
            _check_node(node.operation, evaluate(Graph(node.inputs), variables))


def _check_node(operation, inputs):
    body = COMPOSITE[operation.op](operation)
    function, types = lowered(body, list(map(type_of, inputs)), DIALECT, mx.cpu())
    assert not any(n.operation and n.operation.op in COMPOSITE for n in function.graph.nodes)
    mx.random.seed(0)
    expected = body(*inputs)
    mx.random.seed(0)
    results = evaluate(function.graph, dict(zip(function.parameters, inputs, strict=True)))
    known = [*(x.shape for x in inputs), *[None] * len(results)]
    inferred = operation.deduce_shapes(known, 0, True)[len(inputs) :]
    expected = expected if isinstance(expected, list) else [expected]
    for result, wanted, found, shape in zip(results, expected, types, inferred, strict=True):
        numpy.testing.assert_array_equal(result._view, wanted._view, strict=True)
        assert found.dtype is wanted._type
        assert merge_shapes(merge_shapes(found.shape, shape), wanted.shape) == wanted.shape
        assert operation.op.traits["data_dependent"] or shape == found.shape == wanted.shape
