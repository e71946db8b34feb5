"""Python's floats and lists as operands of `mx.np`, against NumPy."""

import numpy
import pytest

import mxfront as mx
from mxfront import np

X, LIST = numpy.array([1.0, 2.0, 3.0]), [0.1, 0.7, 2.3]

CALLS = {
    "times": lambda np, x: x * LIST,
    "reflected": lambda np, x: tuple(LIST) - x,
    "nested": lambda np, x: x + [LIST, LIST],  # noqa: RUF005
    "maximum": lambda np, x: np.maximum(LIST, x / 4),
    "where": lambda np, x: np.where(x > 2, x, LIST),
    "clip": lambda np, x: np.clip(x, 0, LIST),
    "concatenate": lambda np, x: np.concatenate([x, LIST]),
    "append": lambda np, x: np.append(x, 0.1),
    "stack": lambda np, x: np.stack([LIST, x]),
    "insert": lambda np, x: np.insert(x, 1, LIST),
    "full_like": lambda np, x: np.full_like(x, LIST),
    "dot": lambda np, x: np.dot(LIST, x),
    "matmul": lambda np, x: x @ LIST,
    "outer": lambda np, x: np.outer(x, LIST),
    "einsum": lambda np, x: np.einsum("i,i", x, LIST),
    "average": lambda np, x: np.average(x, weights=LIST),
    "interp": lambda np, x: np.interp(x, LIST, LIST),
    "polyval": lambda np, x: np.polyval(LIST, x),
    "diff": lambda np, x: np.diff(x, prepend=LIST),
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("in_graph", [False, True])
def test_a_list_takes_the_precision_of_the_array(call, dtype, in_graph):
    x = np.array(X, dtype)
    if in_graph:
        got = call(np, mx.sym.var("x").as_np_ndarray()).bind(mx.cpu(), {"x": x}).forward()[0]
    else:
        got = call(np, x)
    assert got.dtype == dtype
    numpy.testing.assert_allclose(got, call(numpy, X), rtol=8 * numpy.finfo(dtype).eps)


@pytest.mark.parametrize(
    "call",
    [
        lambda np: np.sum(LIST, dtype="float64"),
        lambda np: np.nansum(LIST, dtype="float64"),
        lambda np: np.cumsum(LIST, dtype=float),
        lambda np: np.float_power(LIST, 2),
        lambda np: np.add(0.1, 0.7, out=np.zeros((), "float64")),
        lambda np: np.mean([np.array(LIST, "float64")] * 2, axis=0),
    ],
)
def test_a_list_on_its_way_to_float64(call):
    numpy.testing.assert_allclose(call(np), call(numpy), rtol=1e-15)


@pytest.mark.parametrize("in_graph", [False, True])
def test_a_list_is_compared_with_integers_as_it_is(in_graph):
    x, limits = np.array([2**24, 2**24 + 1, 2**24 + 2], "int64"), [2**24 + 0.5] * 3
    data = mx.sym.var("x").as_np_ndarray() if in_graph else x
    results = [data < limits, np.greater(limits, data), np.searchsorted(data, limits)]
    if in_graph:
        results = [each.bind(mx.cpu(), {"x": x}).forward()[0] for each in results]
    assert [each.tolist() for each in results] == [[True, False, False]] * 2 + [[1, 1, 1]]


def test_an_array_equals_the_list_that_it_was_made_of():
    assert (np.array(LIST) == LIST).all()
    assert (np.array(LIST, "float64") == LIST).all()


def test_members_are_not_cut():
    x = np.array([0, 44], "uint8")
    assert np.isin(x, [0.5, 300]).tolist() == [False, False]
    assert 0.5 not in x
    assert 300 not in x


def test_recording_does_not_round_the_integers_in_a_comparison():
    x = np.array([2048], "float16")
    x.attach_grad()
    with mx.autograd.record():
        assert (x < np.array([2049], "int32")).item()
