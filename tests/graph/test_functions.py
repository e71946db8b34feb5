"""`@graph.function` against the same Python run on arrays."""

import math
import subprocess
import sys
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pytest

import mxfront as mx
from mxfront import graph, nd
from tests.vm.reference import evaluate

SCALE = 3


class Pair(NamedTuple):
    low: object
    high: object


@dataclass(frozen=True)
class Leaf:
    value: object


@dataclass(frozen=True)
class Branch:
    left: object
    right: object
    weight: float = 1.0


@graph.function
def halve(x):
    return x * 0.5


@graph.function
def shrink(x):
    if x.max() < 1:
        return x
    return shrink(halve(x))


def plain_helper(x, power=2):
    return x**power


def arithmetic(x, y):
    z: object = 2 - x / y + SCALE * x**2 - abs(-y) % 2 + math.sqrt(4)
    count = 1
    count += 2
    z = z * count - nd.maximum(x, y) + nd.minimum(1.5, x) + (x > y) + (y >= 1)
    return plain_helper(z) + x @ x.T @ x + x // 2


def methods(x, y):
    z = x.reshape(3, 2).transpose(1, 0).astype("float32").copy() * y.detach()
    left, right = nd.concat(z, x, dim=0).split(2, axis=0)
    return nd.FullyConnected(left, right, no_bias=True, num_hidden=2).sum(axis=1, keepdims=True)


def run_time_attributes(x, y):
    rows, columns = x.shape
    z = nd.zeros(x.shape) + nd.ones((rows, 1)) + nd.arange(columns) + nd.array([1, 2, 3])
    return (z * x).reshape((columns, rows)).sum(axis=x.ndim - 1) * y / len(y) + x[rows - 1, ::-1]


def loops(x, y):
    total = x * 0
    for i in range(1, 8, 2):
        if i == 3:
            continue
        for row in x:
            total = total + row * y * i
            if total.sum() > 400:
                break
        else:
            total = total * 0.5
    while total.max() > 2:
        total = total / 2
    return total


def early_return(x, y):
    while True:
        x = x * y
        if x.sum() > 100 and not y.min() < 0:
            return x
        if 5 < x.max() < 10 or x.min() < -100:
            x = x + 1
        elif x.max() > 15:
            y = y * 1.5


def tuples(x, y):
    pair = bounds(x)
    (a, b), c = swap(pair.low, pair[1]), (y, y + 1)
    for _ in range(2):
        c = (c[1], c[0] * a if a > 0 else b)
    return c[0] * b, c[1]


def bounds(x):
    return Pair(x.min(), high=x.max())


def swap(a, b):
    return b, a


def is_even(n, x):
    return x if n == 0 else is_odd(n - 1, x * 2)


def is_odd(n, x):
    return -x if n == 0 else is_even(n - 1, x + 1)


def mutual(x, y):
    return is_even(5, x) * is_odd(3, y)


def tree_sum(tree):
    match tree:
        case Leaf(value):
            return value
        case Branch(Leaf(a), Leaf(b), weight=w) if w > 1:
            return a * b * w
        case Branch(left, right):
            return nd.tanh(tree_sum(left)) + tree_sum(right) * tree.weight


def trees(x, y):
    return tree_sum(Branch(Branch(Leaf(x), Leaf(y), 2.0), Branch(Leaf(y), right=Leaf(x)), 0.5))


def masked(x, y):
    kept = nd.contrib.boolean_mask(y, y > 1.2)
    return (kept * kept).sum() * x


PROGRAMS = [
    arithmetic,
    methods,
    run_time_attributes,
    loops,
    early_return,
    tuples,
    mutual,
    trees,
    masked,
]


def derivatives(function):
    """Return the outputs, and gradients of the first and the second order."""
    inputs = [nd.array([[0.5, 1.1, 2.3], [1.7, 0.3, 0.9]]), nd.array([1.4, 1.1, 1.9])]
    for array in inputs:
        array.attach_grad()
    unrecorded = function(*inputs)
    with mx.autograd.record():
        outputs = function(*inputs)
        listed = list(outputs) if isinstance(outputs, tuple | list) else [outputs]
        loss = sum((each**2).sum() for each in (*listed, *inputs))
        first = mx.autograd.grad(loss, inputs, create_graph=True)
        again = sum((each**2).sum() for each in first)
    again.backward()
    unrecorded = list(unrecorded) if isinstance(unrecorded, tuple | list) else [unrecorded]
    return [*unrecorded, *listed, *first, *(array.grad for array in inputs)]


def as_symbol(compiled):
    result = compiled(mx.sym.var("x"), mx.sym.var("y"))
    return mx.sym.Group(result) if isinstance(result, tuple) else result


def on_reference(compiled):
    body = compiled._ir
    return lambda *args: evaluate(body.graph, dict(zip(body.parameters, args, strict=True)))


def after_saving(compiled):
    return nd.CachedOp(mx.sym.load_json(as_symbol(compiled).tojson()))


@pytest.mark.parametrize("way", [lambda compiled: compiled, on_reference, after_saving])
@pytest.mark.parametrize("python", PROGRAMS)
def test_a_function_does_what_python_does(python, way):
    found = derivatives(way(graph.function(python)))
    for ours, expected in zip(found, derivatives(python), strict=True):
        assert (ours.shape, ours.dtype) == (expected.shape, expected.dtype)
        np.testing.assert_allclose(ours, expected, rtol=1e-5)


def test_calls_stand_anywhere_in_an_expression():
    a, b = mx.sym.var("a"), mx.sym.var("b")
    y = shrink(a) + 2 * halve(b)
    assert y.infer_shape(a=(2,), b=(2,))[1] == [(2,)]
    assert y.infer_type(a="float64", b="float64")[1] == [np.float64]
    executor = y.simple_bind(mx.cpu(), a=(2,), b=(2,))
    (result,) = executor.forward(is_train=True, a=nd.array([3, 6]), b=nd.array([1, 2]))
    executor.backward()
    assert result.tolist() == [1.375, 2.75]
    assert [grad.tolist() for grad in executor.grad_arrays] == [[0.125] * 2, [1] * 2]


def test_symbol_operators_broadcast_in_a_body_and_enclosing_scopes_are_seen():
    weight = nd.array([1, 2])
    weight.attach_grad()

    @graph.function
    def inner(x):
        return mx.sym.maximum(mx.sym.relu(x), weight)

    @graph.function
    def outer(x, *, shift=1):
        return inner(x) + shift

    with mx.autograd.record():
        y = outer(nd.array([[0], [1.5]]))
    y.backward()
    assert (y.tolist(), weight.grad.tolist()) == ([[2, 3], [2.5, 3]], [1, 2])
    weight[:] = 5
    assert outer(nd.zeros(1), shift=0).tolist() == [5, 5]


def test_data_comes_back_in_the_callers_own_classes():
    @graph.function
    def wrap(x):
        return Branch(Leaf(x), None)

    x = nd.array([1, 2])
    assert wrap(x).left.value is x
    assert (type(wrap(x)), type(graph.function(bounds)(x))) == (Branch, Pair)
    assert graph.function(bounds)(mx.sym.var("x")).high.eval(x=x)[0].item() == 2


def test_a_result_is_never_overwritten_by_a_later_call():
    results = [halve(nd.array([n])) for n in range(5)]
    views = [np.asarray(halve(nd.array([n]))) for n in range(5)]
    assert [x.item() for x in results] == [x.item() for x in views] == [0, 0.5, 1, 1.5, 2]


def test_each_body_is_stored_once_and_runs_where_its_source_is_unknown(tmp_path):
    y = mx.sym.var("x")
    for _ in range(3):
        y = shrink(graph.function(trees)(y, y) * 8)
    text = y.tojson()
    assert text.count('"halve": {') == text.count('"scalar": "0.5"') == 1
    assert '"mxfront_format": ["int", 1]' in text
    y.save(tmp_path / "graph.json")
    program = (
        "import sys, mxfront as mx; print(mx.sym.load(sys.argv[1]).eval(x=mx.nd.ones(1))[0].item())"
    )
    printed = subprocess.check_output([sys.executable, "-c", program, tmp_path / "graph.json"])
    assert float(printed) == y.eval(x=nd.ones(1))[0].item()
    assert "mxfront" not in mx.sym.relu(mx.sym.var("x")).tojson()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"mxfront_format": ["int", 1]', '"mxfront_format": ["int", 2]', "later mxfront"),
        ('"function": "halve"', '"function": "absent"', "a function of the module"),
        ('"parameters": [0]', '"parameters": [0, 0]', "parameters"),
        ('"primitive": "pack"', '"primitive": "eval"', "expected one of pack"),
        ("'Leaf', ('value',)", "'Leaf', ('x=print(1)',)", "cannot name"),
        ('"detail": "(\'Leaf\',)"', '"detail": "(1, 2, 3, 4)"', "no valid detail"),
    ],
)
def test_a_faulty_file_is_refused_at_load(old, new, cause):
    x = mx.sym.var("x")
    text = shrink(graph.function(trees)(x, x)).tojson()
    assert old in text
    with pytest.raises(mx.MXNetError, match=cause):
        mx.sym.load_json(text.replace(old, new))


def test_a_file_cannot_reach_beyond_its_values():
    @graph.function
    def rows(x):
        return nd.zeros(x.shape)

    text = rows(mx.sym.var("x")).tojson()
    with pytest.raises(AttributeError, match="no field '__class__'"):
        mx.sym.load_json(
            text.replace(
                '\'shape\',)", "num_args": "1", "primitive": "field',
                '\'__class__\',)", "num_args": "1", "primitive": "field',
            )
        ).eval(x=nd.ones(1))
    with pytest.raises(mx.MXNetError, match="no valid detail"):
        mx.sym.load_json(text.replace("'zeros'", "'load'"))


def with_try(x):
    try:
        return x
    finally:
        pass


def with_write(x):
    x.grad = 1
    return x


def with_comprehension(x):
    return {x for _ in range(2)}


def with_numpy(x):
    return x.asnumpy()


def with_misspelling(x):
    return x.sum(axes=1)


@pytest.mark.parametrize(
    ("python", "problem"),
    [
        (with_try, "try is not supported"),
        (with_write, "assignment to anything but names"),
        (with_comprehension, "a set comprehension"),
        (with_numpy, "the method asnumpy"),
        (with_misspelling, "did you mean 'axis'"),
    ],
)
def test_unsupported_python_is_refused_with_its_place(python, problem):
    line = python.__code__.co_firstlineno + 1
    with pytest.raises(graph.CompileError, match=f"test_functions.py, line {line}, .*{problem}"):
        graph.function(python)(nd.ones(1))


def test_a_number_leaves_a_graph_as_an_array():
    @graph.function
    def halvings(x):
        count = 0
        while x.max() > 1:
            x, count = x / 2, count + 1
        return count

    assert halvings(nd.array([5])) == 3
    assert halvings(mx.sym.var("x")).eval(x=nd.array([5]))[0].tolist() == [3]


def test_a_method_is_refused():
    class Layer:
        @graph.function
        def forward(self, x):
            return x

    with pytest.raises(TypeError, match="cannot be a method"):
        Layer().forward(nd.ones(1))


@dataclass(frozen=True)
class Nothing:
    pass


@pytest.mark.parametrize("empty", [tuple, list, Nothing])
def test_data_without_fields_is_a_value(empty):
    nothing = empty()

    @graph.function
    def positive_part(x):
        return x * 2 if x.sum() > 0 else nothing

    @graph.function
    def loss(x):
        part = positive_part(x)
        return x * 3 if isinstance(part, empty) else part

    assert positive_part(nd.array([-1])) == nothing
    for function in (loss, graph.compiled(mx.sym.load_json(loss(mx.sym.var("x")).tojson()))):
        assert [function(nd.array([x])).item() for x in (-1, 1)] == [-3, 2]
    slope = graph.compiled(graph.gradient(graph.Graph(loss)))
    assert [slope(nd.array([x])).item() for x in (-1, 1)] == [3, 2]
