"""Checks of a formula, written once for NumPy and `mx.np`, over a few fixed arrays."""

import numpy

import mxfront as mx
from mxfront import np
from tests.numpy.lowering import check_lowering

_SHAPES = {"a": (2, 3), "b": (2, 3), "v": (3,), "w": (3,), "m": (3, 3), "t": (2, 3, 3), "s": ()}
_RANDOM = numpy.random.RandomState(0)
VALUES = {name: _RANDOM.uniform(0.1, 0.9, shape) for name, shape in _SHAPES.items()}
VALUES |= {"i": numpy.array([[6, -4, 9], [1, 12, 7]]), "j": numpy.array([3, 1, 3])}
VALUES |= {"e": numpy.zeros((0, 3)), "n": numpy.array([numpy.nan, -numpy.inf, numpy.inf, -0.5])}


def inputs_of(formula):
    used = compile(formula, "formula", "eval").co_names
    return {name: value for name, value in VALUES.items() if name in used}


def evaluate(formula, module, inputs):
    return eval(formula, {**vars_of(formula, module), **inputs})


def vars_of(formula, module):
    names = compile(formula, "formula", "eval").co_names
    return {name: getattr(module, name) for name in names if hasattr(module, name)}


def ours(values):
    return {name: np.array(value, value.dtype) for name, value in values.items()}


def check_values(formula):
    """Compare with NumPy, both on arrays and through a saved graph."""
    values = inputs_of(formula)
    with numpy.errstate(all="ignore"):
        expected = numpy.asarray(evaluate(formula, numpy, values))
    arrays = ours(values)
    symbols = {name: mx.sym.var(name).as_np_ndarray() for name in values}
    graph = mx.sym.load_json(evaluate(formula, mx.sym.np, symbols).tojson())
    check_lowering(graph, arrays)
    loaded = mx.nd.CachedOp(graph)(*(arrays[name] for name in graph.list_inputs()))
    for result in (evaluate(formula, np, arrays), loaded):
        assert (result.shape, result.dtype.kind) == (expected.shape, expected.dtype.kind)
        numpy.testing.assert_allclose(result.asnumpy(), expected, rtol=1e-6, atol=1e-12)
        assert not any(numpy.shares_memory(result._view, x._view) for x in arrays.values())


def check_derivatives(formula, step=1e-4):
    """Compare the first two derivatives along a direction with differences of NumPy's values."""
    values = inputs_of(formula)
    random = numpy.random.RandomState(1)
    along = {k: random.uniform(-1, 1, x.shape) for k, x in values.items() if x.dtype.kind == "f"}

    def moved(distance):
        shifted = {name: values[name] + distance * along[name] for name in along}
        return numpy.sum(numpy.sin(evaluate(formula, numpy, values | shifted)))

    arrays, directions = ours(values), ours(along)
    variables = [arrays[name] for name in along]
    for variable in variables:
        variable.attach_grad()
    with mx.autograd.record():
        total = np.sin(evaluate(formula, np, arrays)).sum()
        slopes = mx.autograd.grad(total, variables, create_graph=True)
        first = sum((x * d).sum() for x, d in zip(slopes, directions.values(), strict=True))
    first.backward()
    second = sum(float((arrays[name].grad * directions[name]).sum()) for name in along)
    before, here, after = moved(-step), moved(0), moved(step)
    expected = (after - before) / (2 * step), (after - 2 * here + before) / step**2
    numpy.testing.assert_allclose((float(first), second), expected, rtol=1e-3, atol=1e-5)
