"""The pass that merges elementwise operators."""

import numpy as np
import pytest

import mxfront as mx
from mxfront._ir.graph import Graph
from mxfront._ir.typing import Type
from mxfront._ops.plan import Plan, StandIn
from mxfront._ops.registry import find
from mxfront._passes.lowering import TYPES
from mxfront._passes.tuning.elementwise import fuse_elementwise

SHAPES = {"x": (90, 100), "y": (90, 100), "row": (1, 100), "column": (90,)}
x, y, row, column = map(mx.sym.var, SHAPES)


def evaluated(graph, arrays):
    """Return the value of every entry, by NumPy's kernels."""
    found = {}
    for node in graph.nodes:
        if node.operation is None:
            found[node, 0] = arrays[node.name]
            continue
        inputs = [found[entry] for entry in node.inputs]
        plan = Plan(node.operation, [StandIn(a.shape, a.dtype.type) for a in inputs], 1, False)
        found[node, 0] = plan.twin(*inputs).astype(plan.dtypes[-1])
    return found


def fused(*symbols, shapes=SHAPES, dtype=np.float32):
    """Check the pass's result against the graph, and return the names of its operators."""
    random = np.random.default_rng(0)
    arrays = {name: random.normal(size=shape).astype(dtype) for name, shape in shapes.items()}
    graph = Graph(mx.sym.Group(symbols)._heads)
    before, expected = [(n.operation, n.inputs) for n in graph.nodes], evaluated(graph, arrays)
    source = mx.graph.Graph(graph)
    source[TYPES] = {e: Type(a.shape, a.dtype.type) for e, a in expected.items()}
    result = fuse_elementwise(source)._ir
    assert before == [(n.operation, n.inputs) for n in graph.nodes]
    got = evaluated(result, arrays)
    for old, new in zip(graph.heads, result.heads, strict=True):
        assert new[0].name == old[0].name
        np.testing.assert_allclose(got[new], expected[old], 1e-5, 1e-6, strict=True)
    names = [node.operation.op.name for node in result.nodes if node.operation]
    return ["fused" if name == "_fused_elementwise" else name for name in names]


def test_a_value_that_is_used_twice_within_a_group_is_merged():
    shared = mx.sym.tanh(x * 2 + y)
    assert fused(mx.sym.where(column, shared * shared, mx.sym.broadcast_add(shared, row))) == [
        "fused"
    ]


def test_heads_and_values_used_elsewhere_stay():
    shared = mx.sym.exp(x + 1)
    assert fused(shared, shared * 2 + 1) == ["fused"] * 2
    assert fused(shared * 3, shared * 2 + 1) == ["fused"] * 3
    assert fused(mx.sym.flip(shared, 0) + shared) == ["fused", "reverse", "fused"]


def test_a_smaller_value_is_not_recomputed():
    assert fused(mx.sym.broadcast_mul(x, mx.sym.flip(row, 0) + 1) + 1) == [
        "reverse",
        "_plus_scalar",
        "fused",
    ]


def test_tiny_arrays_and_other_dtypes_are_left():
    assert fused(x * 2 + 1, shapes={"x": (16,)}) == ["_mul_scalar", "_plus_scalar"]
    assert fused(x * 2 + 1, dtype=np.float64) == ["_mul_scalar", "_plus_scalar"]


def test_an_operator_with_no_formula_for_its_attributes_is_left():
    assert fused(abs(x) * 1e-42 + 1) == ["fused", "_mul_scalar", "fused"]


def test_a_deep_chain_is_cut_into_groups():
    chain = x
    for _ in range(3000):
        chain = chain + 1
    assert fused(chain, shapes={"x": (16,)}).count("fused") in range(20, 60)


@pytest.mark.parametrize("seed", range(20))
def test_random_graphs_keep_their_values(seed):
    random, pool = np.random.default_rng(seed), [x, y, row]
    names = ["broadcast_add", "broadcast_mul", "broadcast_maximum", "tanh", "relu", "sin"]
    names += ["ones_like", "identity"]
    for name in random.choice(names, 25):
        operands = [pool[-random.integers(1, 4)] for _ in find(name).inputs]
        pool.append(getattr(mx.sym, name)(*operands))
    fused(pool[-1], pool[-5])
