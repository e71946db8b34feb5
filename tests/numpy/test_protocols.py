"""NumPy's own functions on our arrays."""

import numpy
import pytest
import scipy.special

import mxfront as mx
from mxfront import np

X = numpy.array([[1, 2, 3], [4, 5, 6]], numpy.float32)


def test_numpys_functions_give_our_arrays_and_are_recorded():
    x = np.array(X)
    x.attach_grad()
    with mx.autograd.record():
        y = numpy.copy(X * numpy.sin(x))
    y.backward()
    assert type(y) is np.ndarray
    numpy.testing.assert_allclose(x.grad, X * numpy.cos(X), rtol=1e-6)


@pytest.mark.parametrize(
    "call",
    [
        lambda xp, x: xp.spacing(x),
        lambda xp, x: numpy.add(x, 1, dtype="float64"),
        lambda xp, x: scipy.special.j0(x),
    ],
)
def test_what_we_lack_falls_back_and_refuses_to_lose_a_gradient(call):
    x = np.array(X)
    got = call(np, x)
    assert type(got) is np.ndarray
    numpy.testing.assert_array_equal(got.asnumpy(), call(numpy, X), strict=True)
    x.attach_grad()
    with mx.autograd.record(), pytest.raises(mx.MXNetError, match="no gradient"):
        call(np, x)


def test_writing_to_either_kind_of_array():
    theirs, ours = numpy.ones((2, 3), numpy.float32), np.zeros((2, 3))
    theirs += np.array(X)
    assert numpy.add(theirs, 1, out=ours) is ours
    before = ours._storage.version
    numpy.fill_diagonal(ours, 0)
    assert type(theirs) is numpy.ndarray
    assert ours.tolist() == [[0, 4, 5], [6, 0, 8]]
    assert ours._storage.version > before


def _scattered(xp, x):
    xp.add.at(x, ([0, 0], [1, 1]), 1)
    x.flat[::4] += 1
    return x


@pytest.mark.parametrize(
    "call",
    [
        lambda xp, x: xp.fft.fft(x).real,
        lambda xp, x: xp.fft.fft(x).conj().imag,
        lambda xp, x: x.real + x.imag + x.conjugate(),
        lambda xp, x: xp.lib.stride_tricks.sliding_window_view(x, 2, axis=1),
        lambda xp, x: xp.polynomial.polynomial.polyval(x, [1, 2]),
        lambda xp, x: xp.maximum.accumulate(-x, axis=1),
        lambda xp, x: xp.multiply.outer(x, x),
        lambda xp, x: xp.gcd.reduce(x.astype(int)),
        lambda xp, x: xp.array(x, ndmin=3),
        lambda xp, x: xp.array([1, 2j]),
        lambda xp, x: xp.frombuffer(x.tobytes(), "float32") * x.strides[0],
        lambda xp, x: xp.linalg.svd(x, full_matrices=False)[1],
        lambda xp, x: abs(xp.linalg.svd(x, full_matrices=True)[2]),
        _scattered,
    ],
)
def test_numpy_code_runs_with_only_its_import_changed(call):
    ours, expected = call(np, np.array(X)), call(numpy, X.copy())
    assert type(ours) is np.ndarray
    assert ours.shape == expected.shape
    np.testing.assert_allclose(ours, expected, rtol=1e-5)


def test_aliases_of_types_are_numpys_own():
    assert np.typing.NDArray is numpy.typing.NDArray


def test_a_mask_is_kept():
    assert np.ma.masked_less(np.array(X), 5).sum() == 11


def test_borrowed_methods_and_submodules_do_not_lose_a_gradient():
    x = np.array(X)
    x.attach_grad()
    with mx.autograd.record():
        y = (x.real.conj().flat[1] * 3).sum() + np.add.reduce(x)[0] + np.fft.fft(x)[1, 0].real
    y.backward()
    assert x.grad.tolist() == [[1, 3, 0], [2, 1, 1]]


A = numpy.array([[200, 101, 7], [90, 255, 3], [1, 120, 250]])

AS_NUMPY = {
    "sum": lambda a, b: numpy.sum(a),
    "sum_by_position": lambda a, b: numpy.sum(a, 0, None, None, True),
    "max_by_position": lambda a, b: numpy.max(a, 1, None, True),
    "mean": lambda a, b: numpy.mean(a=a, axis=1),
    "var": lambda a, b: numpy.var(a, correction=1),
    "nanstd": lambda a, b: numpy.nanstd(a, 0),
    "cumsum": lambda a, b: numpy.cumsum(a),
    "trace": lambda a, b: numpy.trace(a),
    "sqrt": lambda a, b: numpy.sqrt(a),
    "add": numpy.add,
    "divide": lambda a, b: numpy.divide(b, a),
    "by_a_fraction": lambda a, b: numpy.multiply(a, 0.1),
    "by_a_list": lambda a, b: numpy.multiply(a, [0.1, 0.2, 0.3]),
    "by_numpys_number": lambda a, b: numpy.maximum(a, numpy.float64(99.1)),
    "remainder": lambda a, b: numpy.remainder(a, 0.0),
    "sign": lambda a, b: numpy.sign(numpy.multiply(a, numpy.nan)),
    "ldexp": numpy.ldexp,
    "dot": numpy.dot,
    "concatenate": lambda a, b: numpy.concatenate([a, b], 1),
    "where": lambda a, b: numpy.where(b > 1, a, b),
    "clip": lambda a, b: numpy.clip(a, max=99.5),
    "reshape": lambda a, b: numpy.reshape(a, shape=9, order="F"),
    "take": lambda a, b: numpy.take(a, [1, 7], 0, None, "wrap"),
    "delete": lambda a, b: numpy.delete(a, -b[0, :1], 0),
    "pad": lambda a, b: numpy.pad(a, 1, constant_values=5),
    "unique": lambda a, b: numpy.unique(a, return_inverse=True),
    "quantile": lambda a, b: numpy.quantile(a, [0.3, 0.6], method="midpoint"),
    "interp": lambda a, b: numpy.interp(a, [0, 300], [0.1, 0.2]),
    "bincount": lambda a, b: numpy.bincount(b[0], a[0]),
    "histogram": lambda a, b: numpy.histogram(a, 2, None, True),
    "linspace": lambda a, b: numpy.linspace(a[0], a[1], 3),
    "meshgrid": lambda a, b: numpy.meshgrid(a[0], b[0]),
    "solve": lambda a, b: numpy.linalg.solve(b, a),
}


@pytest.mark.parametrize("call", AS_NUMPY.values(), ids=AS_NUMPY)
@pytest.mark.parametrize("make", [np.array, mx.array_api.asarray])
@pytest.mark.parametrize(
    ("dtype", "recorded"), [("uint8", False), ("float32", False), ("float32", True)]
)
def test_numpys_functions_follow_numpys_rules(call, make, dtype, recorded):
    a, b = A.astype(dtype), numpy.eye(3, dtype="int32") * 2 + 1
    with numpy.errstate(all="ignore"):
        expected = call(a, b)
    ours = make(a.copy())
    if recorded:
        ours.attach_grad()
    with mx.autograd.record(), numpy.errstate(all="ignore"):
        got = call(ours, make(b))
    assert isinstance(got, tuple) == isinstance(expected, tuple)
    for result, wanted in zip(*(x if isinstance(x, tuple) else [x] for x in (got, expected))):  # noqa: B905
        is_scalar = type(ours) is mx.array_api.Array and numpy.isscalar(result)
        assert type(result) is type(wanted if is_scalar else ours)
        numpy.testing.assert_allclose(numpy.asarray(result), wanted, rtol=1e-5, strict=True)


def test_promotion_by_numpys_rules_keeps_the_gradient():
    x, counts = np.array(X), np.array([1, 2, 3], "int64")
    x.attach_grad()
    with mx.autograd.record():
        y = numpy.dot(numpy.multiply(x, counts), [0.5, 1, 2])
    y.backward()
    assert y.dtype == "float64"
    assert x.grad.tolist() == [[0.5, 2, 6]] * 2
    assert (x * counts).dtype == "float32", "our own rules hold again"


@pytest.mark.parametrize("left", [numpy.float64(2), numpy.arange(3)])
def test_an_operator_has_our_rules_from_either_side(left):
    assert (left * np.array(X)).dtype == (np.array(X) * left).dtype == "float32"


def test_floats_still_serve_as_indices():
    assert numpy.take(np.array(X), np.array([1, 4])).tolist() == [2, 5]


@pytest.mark.parametrize("call", [numpy.squeeze, numpy.transpose, numpy.atleast_1d, numpy.ravel])
def test_a_result_shares_no_memory_with_an_array_of_np(call):
    x = np.array(X)
    call(x)[...] = 0
    assert x.tolist() == X.tolist()


class Foreign:
    def __array_ufunc__(self, ufunc, method, *inputs, **kwargs):
        return "theirs"

    def __array_function__(self, func, types, args, kwargs):
        return "theirs"


class ForeignSubclass(Foreign, numpy.ndarray):
    pass


@pytest.mark.parametrize("make", [np.array, mx.array_api.asarray, mx.nd.array])
@pytest.mark.parametrize("other", [Foreign(), X.view(ForeignSubclass)])
def test_another_librarys_arrays_have_their_turn(make, other):
    x = make(X)
    assert numpy.add(x, other) == numpy.add.outer(x, other) == "theirs"
    assert numpy.sin(x, out=(other,)) == numpy.add(x, x, where=other) == "theirs"
    assert numpy.concatenate([x, other]) == numpy.dot(x, other) == "theirs"


def test_the_sizes_of_an_array_of_nd():
    x = mx.nd.array(X)
    assert (numpy.shape(x), numpy.ndim(a=x), numpy.size(x), numpy.size(x, 1)) == ((2, 3), 2, 6, 3)


def test_a_masked_operand_keeps_its_mask():
    assert numpy.add(np.array(X), numpy.ma.masked_less(X, 5)).sum() == 22


@pytest.mark.parametrize(
    "call",
    [
        numpy.sum,
        numpy.mean,
        lambda x: numpy.prod(x, 0),
        lambda x: numpy.clip(x, 3.5, 300),
        lambda x: numpy.take(x, [4]),
        lambda x: numpy.round(x.astype("float32") / 2),
    ],
)
def test_numpys_functions_on_arrays_of_nd(call):
    got = call(mx.nd.array(A, dtype="uint8"))
    assert type(got) is mx.nd.NDArray
    numpy.testing.assert_allclose(got.asnumpy(), numpy.atleast_1d(call(A)))
