"""The second dialect: its arrays, and how one function body serves arrays, symbols and files."""

import pickle

import numpy
import pytest

import mxfront as mx
from mxfront import np

X = numpy.array([[1, 2, 3], [4, 5, 6]], numpy.float32)


def test_results_may_have_no_axes_and_views_are_contiguous():
    x = np.array(X)
    element, row, column = x[0][1], x[1], x[:, 0]
    assert (x.sum().shape, element.shape, type(element)) == ((), (), np.ndarray)
    element[...], row[:], column[:] = 9, 7, 0
    assert x.tolist() == [[1, 9, 3], [7, 7, 7]]


@pytest.mark.parametrize(
    "dtype", ["int16", "uint16", "uint32", "uint64", "complex64", "complex128"]
)
def test_the_further_dtypes(dtype):
    x, expected = np.array(X, dtype), X.astype(dtype)
    assert x.dtype == expected.dtype
    for got, wanted in [(x.T, expected.T), (x[:, ::2], expected[:, ::2]), (x + x, expected * 2)]:
        numpy.testing.assert_array_equal(got.asnumpy(), wanted, strict=True)
    numpy.testing.assert_array_equal(pickle.loads(pickle.dumps(x)).asnumpy(), expected, strict=True)


def test_complex_values_can_be_assigned_and_zeros_keep_their_sign():
    z = np.zeros(2, "complex64")
    z[0] = 1j
    assert z.tolist() == [1j, 0]
    for function in (np.expm1, np.log1p, np.tanh):
        assert numpy.signbit(function(np.array([-0.0])).asnumpy()).all()


def test_core_operators_in_this_dialect():
    v = np.array([1, 2])
    assert mx.nd.dot(v, v).tolist() == 5
    assert mx.nd.cumsum(v > 0).tolist() == [1, 2]


def test_reshaping_copies_as_in_mxnet():
    x = np.zeros((2, 3))
    for other in (x.reshape(-1), x.reshape([3, 2]), np.reshape(x, 6), np.ravel(x)):
        other += 1
    assert x.sum() == 0
    x.reshape_view(-1)[0] = 5
    assert x.sum() == 5


@pytest.mark.parametrize("dtype", ["float32", "float64", "int32"])
def test_arithmetic_with_arrays_without_axes(dtype):
    x, s = X.astype(dtype), numpy.array(3, dtype)
    for formula in (lambda x, s: x - s, lambda x, s: s - x, lambda x, s: 2 - s * s + x.sum()):
        got = formula(np.array(x), np.array(s)).asnumpy()
        numpy.testing.assert_array_equal(got, formula(x, s).astype(dtype), strict=True)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize("name", ["sum", "mean", "prod", "max", "min"])
def test_a_whole_reduction_is_the_same_by_method_and_by_function(name, dtype):
    x, gradients = np.array(X, dtype), []
    x.attach_grad()
    for reduce in (getattr(np, name), getattr(np.ndarray, name)):
        with mx.autograd.record():
            y = reduce(x)
        y.backward()
        gradients.append(x.grad.asnumpy())
        numpy.testing.assert_array_equal(y.asnumpy(), getattr(X.astype(dtype), name)(), strict=True)
    numpy.testing.assert_array_equal(*gradients)


def test_gradients_cross_between_dialects():
    x = mx.nd.array(X)
    x.attach_grad()
    with mx.autograd.record():
        y = np.sin(x.as_np_ndarray() * 2).as_nd_ndarray().clip(0, 1).as_np_ndarray().sum()
    y.backward()
    numpy.testing.assert_allclose(x.grad, 2 * numpy.cos(2 * X) * (numpy.sin(2 * X) > 0), rtol=1e-5)


def test_a_graph_of_functions_is_inferred_saved_and_differentiated():
    a = mx.sym.var("a").as_np_ndarray()
    text = (mx.sym.np.sin(a * 2) + mx.sym.np.zeros((4, 1, 1))).tojson()
    symbol = mx.sym.load_json(text)
    assert symbol.infer_shape(a=(2, 3))[1] == [(4, 2, 3)]
    x = np.array(X)
    x.attach_grad()
    run = mx.nd.CachedOp(symbol)
    with mx.autograd.record():
        y = run(x)
    y.backward()
    numpy.testing.assert_allclose(run(x)[3], numpy.sin(2 * X), rtol=1e-5)
    numpy.testing.assert_allclose(x.grad, 8 * numpy.cos(2 * X), rtol=1e-5)
