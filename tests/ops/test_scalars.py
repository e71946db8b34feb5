"""Numbers that an array's dtype cannot hold, against Python's own arithmetic."""

import itertools
import math
import operator

import numpy as np
import pytest

import mxfront as mx

COMPARISONS = [operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge]
ELEMENTS = {
    "bool": [False, True],
    "uint8": [0, 1, 44, 255],
    "int8": [-128, -1, 0, 1, 44, 127],
    "int32": [-(2**31), -1, 0, 1, 2**31 - 1],
    "int64": [-(2**63), -1, 0, 1, 2**63 - 1],
    "float16": [-math.inf, -1, 0, 1, 65504, math.inf],
    "float32": [-math.inf, -1, 0, 1, math.inf],
}
SCALARS = [0.5, -0.5, 1.0, 2, 300, -1, 70_000, 2**32 + 1, 2**63, -(2**64), 1e-50, 1e300, math.nan]


def array(dialect, values, dtype):
    x = mx.nd.array(np.array(values, dtype), dtype=dtype)
    return x.as_np_ndarray() if dialect == "np" else x


def in_a_graph(function, x):
    data = mx.sym.var("x")
    symbol = function(data.as_np_ndarray() if isinstance(x, mx.np.ndarray) else data)
    return symbol.bind(mx.cpu(), {"x": x}).forward()[0]


def eagerly(function, x):
    return function(x)


def recorded(function, x):
    x.attach_grad()
    with mx.autograd.record():
        return function(x)


dialects = pytest.mark.parametrize("dialect", ["nd", "np"])
ways = pytest.mark.parametrize("run", [eagerly, recorded, in_a_graph])


@dialects
@ways
@pytest.mark.parametrize("dtype", ELEMENTS)
@pytest.mark.parametrize("copies", [1, 5000])  # A small loop, and a kernel.
def test_a_scalar_is_compared_as_it_is(dialect, run, dtype, copies):
    elements = ELEMENTS[dtype]
    x = array(dialect, elements * copies, dtype)
    for compare, scalar in itertools.product(COMPARISONS, SCALARS):
        got = run(lambda x: compare(x, scalar), x).asnumpy()[: len(elements)]  # noqa: B023
        assert got.tolist() == [compare(each, scalar) for each in elements], (compare, scalar)


@dialects
@ways
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize("scalar", [0.1, 1e-6])
def test_an_element_equals_the_number_that_it_was_made_of(dialect, run, dtype, scalar):
    assert run(lambda x: x == scalar, array(dialect, [scalar], dtype)).asnumpy().all()


@dialects
@ways
@pytest.mark.parametrize(
    ("dtype", "element", "function", "expected"),
    [
        ("uint8", 200, lambda x: x % 256, 200),
        ("int8", 100, lambda x: x % 200, 100),
        ("int32", 7, lambda x: x % (2**32 + 2), 7),
        ("uint8", 200, lambda x: x + -1, 199),
        ("float16", 32768, lambda x: x / 131072, 0.25),
        ("float16", 2**-10, lambda x: x * 2**20, 1024),
        ("float16", 2**15, lambda x: x * 2.0**-28, 2**-13),
        ("float16", 1024, lambda x: 2**20 / x, 1024),
        ("float32", 2.0**100, lambda x: x * 2.0**-160, 2.0**-60),
    ],
)
def test_arithmetic_with_a_scalar_beyond_the_range(
    dialect, run, dtype, element, function, expected
):
    got = run(function, array(dialect, [element], dtype)).asnumpy()
    assert (got.tolist(), got.dtype) == ([expected], dtype)


@dialects
def test_limits_and_truth_values_beyond_the_range(dialect):
    functions, x = getattr(mx, dialect), array(dialect, [0, 200], "uint8")
    assert functions.minimum(x, 300).tolist() == functions.maximum(-1, x).tolist() == [0, 200]
    assert functions.clip(x, -5, 300).tolist() == [0, 200]
    assert (x // 256).tolist() == [0, 0]
    for scalar in (0.5, 256):
        assert functions.logical_and(x, scalar).tolist() == [0, 1]


@dialects
def test_in_place(dialect):
    x = array(dialect, [32768], "float16")
    x /= 131072
    assert x.tolist() == [0.25]


@pytest.mark.parametrize(
    ("dtype", "far"), [("float16", -1e4), ("float16", -1e9), ("float32", -1e18)]
)
@pytest.mark.parametrize("run", [eagerly, recorded])
def test_a_softmax_that_is_masked_by_a_large_number(run, dtype, far):
    mask = array("nd", [1, 0, 1], dtype)
    for masked in (
        lambda x: x + (1 - mask) * far,
        lambda x: mx.nd.where(mask, x, far * mx.nd.ones_like(x)),
    ):
        got = run(masked, array("nd", [0, 9, math.log(3)], dtype)).softmax() * mask
        assert got.tolist() == pytest.approx([0.25, 0, 0.75], abs=1e-3)


def test_clip_takes_large_integers_exactly():
    assert mx.nd.array([2**62], dtype="int64").clip(0, 2**53 + 1).tolist() == [2**53 + 1]
