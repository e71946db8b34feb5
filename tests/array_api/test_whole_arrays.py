"""The standard's functions on whole arrays, against NumPy's and finite differences.

A case is an expression, which is evaluated once in each namespace.
"""

import numpy
import pytest

import mxfront as mx
from mxfront import array_api, autograd

_random = numpy.random.default_rng(0)
INPUTS = {
    "x": _random.normal(size=(2, 3, 4)),
    "m": _random.normal(size=(2, 3, 3)),
    "v": _random.normal(size=3),
}
DEFINITE = "m @ m.mT + xp.eye(3, dtype=m.dtype)"

DIFFERENTIABLE = [
    "xp.broadcast_arrays(m, v)",
    "xp.broadcast_to(v, (2, 3))",
    "xp.concat([x, m], axis=-1)",
    "xp.concat((v, x), axis=None)",
    "xp.concat([v, xp.arange(2)])",
    "xp.expand_dims(x, axis=-2)",
    "xp.flip(x), xp.flip(x, axis=(0, -1))",
    "xp.moveaxis(x, (0, 1), (2, 0))",
    "xp.permute_dims(x, (2, 0, 1))",
    "xp.repeat(x, 2), xp.repeat(x, xp.asarray([2, 0, 1]), axis=1)",
    "xp.reshape(x, (-1, 2)), xp.reshape(x[:0], (4, 0))",
    "xp.roll(x, 5), xp.roll(x, (1, -1), axis=(1, 2))",
    "xp.squeeze(x[:1, :1], axis=1)",
    "xp.stack([v, v * v], axis=-1)",
    "xp.tile(v, (2, 2))",
    "xp.unstack(x, axis=1), xp.unstack(v)",
    "xp.take(v, xp.asarray([-1, 0, 0])), xp.take(x, xp.asarray([3, -4]), axis=-1)",
    "xp.take_along_axis(x, xp.asarray([[[0, 0, -1]]]), axis=-1)",
    "xp.where(m > 0, m, v), xp.where(v > 0, 2, v)",
    "xp.sort(x, axis=1)",
    "xp.unique_all(x), xp.unique_counts(x), xp.unique_inverse(x)",
    "xp.sort(xp.unique_values(x))",
    *(
        f"xp.{name}(x), xp.{name}(x, axis=(0, -1), keepdims=True), xp.{name}(x, axis=())"
        for name in ("max", "min", "mean", "sum", "prod", "var")
    ),
    "xp.sum(x, axis=1, dtype=xp.float64)",
    "xp.std(x, axis=1, correction=1), xp.var(x, correction=0.5)",
    "xp.cumulative_sum(v), xp.cumulative_sum(x, axis=-2, include_initial=True)",
    "xp.cumulative_prod(v - v[1]), xp.cumulative_prod(x, axis=2, include_initial=True)",
    "xp.diff(x, n=2), xp.diff(x, prepend=m, append=m), xp.diff(v, prepend=v[0])",
    "xp.matmul(m, x), xp.matmul(v, x), xp.matmul(v, v)",
    "xp.matrix_transpose(x)",
    "xp.tensordot(m, x, axes=([0, 2], [0, 1])), xp.tensordot(m, v, axes=1)",
    "xp.vecdot(m, v), xp.vecdot(x, v[:, None], axis=-2)",
    "xp.fft.fftshift(x), xp.fft.ifftshift(x, axes=1)",
    f"xp.linalg.cholesky({DEFINITE}), xp.linalg.cholesky({DEFINITE}, upper=True)",
    "xp.linalg.cross(m, v), xp.linalg.cross(x, v[:, None], axis=-2)",
    "xp.linalg.det(m), xp.linalg.slogdet(m), xp.linalg.det(m[0])",
    "xp.linalg.diagonal(x, offset=1), xp.linalg.trace(x, offset=-1)",
    "[part**2 for part in xp.linalg.eigh(m + m.mT)], xp.linalg.eigvalsh(m + m.mT)",
    "xp.linalg.inv(m), xp.linalg.pinv(x), xp.linalg.pinv(x.mT, rtol=1e-4)",
    "[xp.linalg.matrix_power(m, n) for n in (-2, 1, 5)]",
    "[xp.linalg.matrix_norm(x, ord=n) for n in ('fro', 'nuc', 1, -1, 2, -2, xp.inf, -xp.inf)]",
    "[xp.linalg.vector_norm(x, axis=(0, 2), ord=n) for n in (0, 1, 2, -1.5, xp.inf, -xp.inf)]",
    "xp.linalg.vector_norm(v * 0), xp.linalg.matrix_norm(x, keepdims=True)",
    "xp.linalg.outer(v, x[0, 0])",
    "xp.linalg.qr(x.mT), xp.linalg.qr(x)",
    "xp.linalg.solve(m, v), xp.linalg.solve(m[0], x)",
    "[part**2 for a in (x, x.mT) for part in xp.linalg.svd(a, full_matrices=False)]",
    "[part**2 for part in xp.linalg.svd(m)], xp.linalg.svdvals(x)",
]
WHOLE_NUMBERED = [
    "xp.argmax(x), xp.argmin(x, axis=1, keepdims=True), xp.argsort(x, axis=0)",
    "xp.all(x > 0, axis=0), xp.any(x), xp.count_nonzero(x > 0), xp.nonzero(x > 0)",
    "xp.searchsorted(v, x, side='right', sorter=xp.argsort(v))",
    "xp.linalg.matrix_rank(x), xp.linalg.matrix_rank(x, rtol=0.5)",
]
TRANSFORMS = [
    *(f"abs(xp.fft.{f}(x, n=6, axis=1))" for f in ("fft", "ifft", "rfft", "irfft", "hfft")),
    *(f"abs(xp.fft.{f}(x, norm='ortho'))" for f in ("ihfft", "fftn", "ifftn", "rfftn", "irfftn")),
]
WITHOUT_GRADIENT = [
    "[part**2 for part in xp.linalg.svd(x)]",
]
OTHER_DTYPES = [
    "xp.fft.fftfreq(5, d=0.1), xp.fft.rfftfreq(4)",
    "xp.sum(xp.astype(x * x, xp.uint8)), xp.prod(xp.astype(v * 9, xp.int16))",
    "xp.vecdot(m + 1j, v * 1j), xp.mean(x * 1j)",
    "xp.linalg.cholesky((m + 1j) @ xp.conj(m + 1j).mT + xp.eye(3), upper=True)",
    "xp.unique_counts(xp.astype(x, xp.int8)), xp.concat([v > 0, v < 0])",
]


def arrays_in(result):
    if isinstance(result, list | tuple):
        return [array for item in result for array in arrays_in(item)]
    return [result]


def evaluate(case, xp, inputs):
    return arrays_in(eval(case, {"xp": xp, **inputs}))


def attached(dtype="float64"):
    inputs = {name: mx.np.array(values, dtype) for name, values in INPUTS.items()}
    for array in inputs.values():
        array.attach_grad()
    return inputs


def check_values(case, dtype, scope):
    expected = evaluate(case, numpy, {name: x.astype(dtype) for name, x in INPUTS.items()})
    with scope():
        inputs = {name: array_api.asarray(x) for name, x in attached(dtype).items()}
        results = evaluate(case, array_api, inputs)
    tolerance = 1e-3 if dtype == "float32" else 1e-9
    for result, wanted in zip(results, expected, strict=True):
        assert type(result) in (array_api.Array, type(wanted) if numpy.isscalar(wanted) else None)
        values = numpy.asarray(result)
        numpy.testing.assert_allclose(values, wanted, tolerance, tolerance, strict=True)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("scope", [autograd.pause, autograd.record])
@pytest.mark.parametrize("case", DIFFERENTIABLE + TRANSFORMS + WHOLE_NUMBERED)
def test_values(case, scope, dtype):
    check_values(case, dtype, scope)


@pytest.mark.parametrize("case", WITHOUT_GRADIENT + OTHER_DTYPES)
def test_values_without_gradient(case):
    check_values(case, "float64", autograd.pause)


@pytest.mark.parametrize("case", DIFFERENTIABLE + TRANSFORMS)
def test_gradient(case):
    def loss(xp, inputs):
        floats = [y for y in evaluate(case, xp, inputs) if y.dtype.kind == "f"]
        return sum(xp.sum(xp.reshape(y, (-1,)) * xp.cos(xp.arange(y.size * 1.0))) for y in floats)

    inputs = attached()
    with autograd.record():
        total = loss(array_api, {name: array_api.asarray(x) for name, x in inputs.items()})
    total.backward()

    random = numpy.random.default_rng(1)
    step = {name: 1e-6 * random.normal(size=x.shape) for name, x in INPUTS.items()}
    after, before = (
        loss(numpy, {name: x + sign * step[name] for name, x in INPUTS.items()}) for sign in (1, -1)
    )
    change = sum(numpy.sum(x.grad.asnumpy() * step[name]) for name, x in inputs.items())
    assert change == pytest.approx((after - before) / 2, rel=1e-5, abs=1e-13)


@pytest.mark.parametrize("case", WITHOUT_GRADIENT)
def test_a_gradient_is_not_lost_silently(case):
    with autograd.record(), pytest.raises(mx.base.MXNetError, match="no gradient"):
        evaluate(case, array_api, attached())


@pytest.mark.parametrize("scope", [autograd.pause, autograd.record])
def test_descending_order_is_stable(scope):
    x = mx.np.array([1, 3, 1, 3])
    x.attach_grad()
    with scope():
        assert array_api.argsort(x, descending=True).tolist() == [1, 3, 0, 2]
        assert array_api.sort(x, descending=True).tolist() == [3, 3, 1, 1]


def test_reshape_is_a_view_unless_copied():
    x = mx.np.zeros(4)
    array_api.reshape(x, (2, 2), copy=False)[0, 1] = 1
    array_api.reshape(x, (2, 2), copy=True)[1, 1] = 2
    assert x.tolist() == [0, 1, 0, 0]
