"""NumPy's functions and methods under the transformations.

Each expression must give NumPy's values on the tape, the derivatives that finite differences of
NumPy give, and under `vmap` what a loop gives. `a` is 3 by 3, `v` a vector and `z` complex.
"""

import numpy
import pytest
import scipy.special

import mxfront as mx
from mxfront import array_api as xp
from mxfront.graph import grad, hessian, jacobian, vmap
from tests.graph.derivatives import assert_close, differences, looped, mapped, plain

ELEMENTS = """
np.exp2(a) + np.cbrt(a) + np.fabs(a) + np.deg2rad(a) + np.degrees(a) + np.rint(a * 3)
np.fmax(a, v) + np.fmin(0.1, a) + np.fmod(a, 0.3) + a % 0.4 + a // 0.3
np.logaddexp2(a, v) + np.float_power(abs(a), v) + np.heaviside(a, v) + np.ldexp(a, [1, 2, 3])
a**2 + a**3 + abs(a) ** 0.5 + 2**a + a**-1 + a ** np.float64(2) + a**0
np.stack(divmod(a, 0.3)) + np.stack(np.modf(a * 3))
np.float32(2) * a + np.arange(3) / v + numpy.ones(3) * a + [1, 2, 3]
np.sinc(a) + np.nan_to_num(a) + np.round(a, 1) + a.round(1) + np.clip(a, -0.5, v) + a.clip(max=0)
np.where(a > 0, a, 0) + np.select([a > 0.5, a < 0], [a, a * a], 3) + np.choose([0, 1, 1], [a, -a])
np.add(a, v, where=a > 0, out=np.ones((3, 3)))
np.multiply(a, v, a)
np.add(a.astype("f4"), 1, dtype=float).round(2)
np.isclose(a, v, atol=0.5) * a
np.unwrap(a * 9)
np.fabs([v, v]) + np.exp2([v[0], 1, 2]) + np.ptp([v, a[0]]) + np.shape([v, v])[0]
special.erf(a) + special.expit(v)
"""
REDUCTIONS = """
a.sum(0) + a.prod(1) + a.mean((0, 1)) + a.max(0) + np.amin(a, 1) + a.std(0, ddof=1) + a.var()
np.sum(a, 0, where=a > 0, initial=2) + np.prod(a, where=a < 0) + a.max(1, where=a > 0, initial=0)
np.mean(a, 0, where=[[True], [False], [True]]) + np.var(a, where=a > -0.5)
np.sum(a, axis=1, out=np.zeros(3)) + np.cumsum(v, out=np.zeros(3)) + np.ptp(a, axis=0)
a.cumsum(1) + np.cumprod(a, 0) + np.cumulative_sum(v) + a.trace()
np.nansum(a, 0) + np.nanmean(a) + np.nanstd(a, 1)
np.average(a, 0, weights=v * v) + np.trapezoid(a, v)
np.median(a, 0) + np.percentile(a, 30) + np.quantile(a, [0.1, 0.5, 0.9])
np.add.reduce(a) + np.maximum.reduce(a, 1) + np.logaddexp.reduce(a)
np.subtract.reduce(a, initial=1)
np.add.accumulate(a) + np.maximum.accumulate(a, axis=1) + np.multiply.outer(v, v)
np.add.reduceat(a.ravel(), [0, 4, 2, 7])
np.diff(a, prepend=0) + np.gradient(a, 0.5, axis=0) + np.gradient(v, edge_order=2)
np.ediff1d(v, to_end=1)
np.cov(a) + np.corrcoef(a)
np.bincount([0, 2, 2], v)
np.sort(a, 0) + a[np.argsort(v)] + np.take_along_axis(a, a.argsort(), 1)
np.partition(v, 1)
np.interp(v, [-1, 0, 1], a[0])
np.convolve(a.ravel(), v)[2:5] + np.convolve(v, a.ravel(), "same")[:3]
np.correlate(a.ravel(), v) + np.correlate(v, a.ravel())
np.polyval(v, a) + np.vander(v) + np.polynomial.polynomial.polyval(a, v)
np.apply_along_axis(np.cumsum, 0, a)
"""
MOVES = """
a.reshape(-1) + a.T.ravel() + a.ravel("F") + a.T.flatten("K") + a.T.reshape(9, order="A")
np.flip(a) + np.rot90(a) + a.swapaxes(0, 1) + np.roll(a, 1) + np.roll(a, (1, 2), (0, 1)) + a.mT
np.diag(a) + np.diag(v) + a.diagonal(1).sum() + np.tril(a) + np.triu(a, 1) + np.diagflat(v)
np.broadcast_to(v, (2, 3)) + np.expand_dims(v, 0) + np.atleast_2d(v) + np.squeeze(v[None])
np.vstack([a, v]) + np.column_stack([a, v]).T + np.append(a, [v], 0) + np.hstack([a, a[:, :1]]).T
np.block([[a, v[:, None]], [v, 1]])
np.r_[0, v, 1:3] + np.c_[v, v].ravel()
np.array([[v[0], 1], [0, v[1]]]) + np.full((2, 2), v[2]) + np.zeros_like(a)[1:, 1:]
np.tile(v, 2) + np.repeat(v, 2) + np.resize(v, 6) + np.insert(v, 1, v) + np.delete(a, 0, 0).ravel()
np.pad(a, 1) + np.pad(a, 1, "edge") + np.pad(a, 1, "wrap") + np.pad(a, 1, "reflect")
np.split(a, 3)[1] + np.array_split(v, 2)[1] + np.unstack(a)[2] + np.meshgrid(v, v)[1]
a.take([0, 4, 4]) + np.take(a, 1, axis=1) + np.compress([1, 0, 0], v) + a.flat[2:5]
np.lib.stride_tricks.sliding_window_view(a.ravel(), 4)
np.lib.stride_tricks.as_strided(a[1], (2, 3), (8, 16))
np.linspace(v[0], v[1], 4)
np.ascontiguousarray(a.T) + np.asfortranarray(a) + np.copy(a) + np.array(a, ndmin=3)
"""
WRITES = """
np.add.at(a, ([0, 0, 1], [1, 1, 2]), v) or a
np.subtract.at(y := np.zeros(2), np.argsort(v) // 2, v) or y
np.multiply.at(a[0], [1, 1], v[:2]) or a
np.fill_diagonal(y := np.ones((3, 3)), v) or y
np.copyto(a, v, where=a > 0) or a
np.put(a, [0, 5], v[:2]) or a.put(1, v[2]) or a
np.putmask(a, a > 0, a * a) or a
np.put_along_axis(a, np.array([[0], [2], [1]]), v[:, None], 1) or a
a.sort(0) or a[0].fill(v[1]) or a
np.einsum("ii->i", a).__imul__(v).sum() + a
[d := np.diag(a), a.__imul__(v), d][-1]
np.matmul(a, a, out=a) + np.dot(a, v, out=np.zeros(3))
np.clip(a, -0.5, 0.5, out=a).sum() + a
"""
PRODUCTS = """
a @ a.T + a.T @ a + a.T @ v + v @ a.T + v @ v + a.dot(v) + np.dot(2, a) + numpy.eye(3) @ a
np.stack([a, a.T]) @ a + a @ np.stack([a, a.T]) + (v @ np.stack([a, a.T]))[:, None]
np.outer(v, v) + np.inner(a, a) + np.vdot(a, a) + np.cross(a, v) + np.tensordot(a, a, (0, 0))
np.einsum("ij,kj,k->i", a, a, v) + np.vecdot(a, v) + np.matvec(a, v) + np.vecmat(v, a)
np.kron(a, v)
np.linalg.solve(a, v) + np.linalg.inv(a) + np.linalg.det(a) + np.linalg.slogdet(a)[1]
np.linalg.norm(a) + np.linalg.norm(a, axis=0) + np.linalg.norm(v, 1) + np.linalg.norm(a, 2)
np.linalg.cholesky(a @ a.T) + np.linalg.eigh(a + a.T)[1] ** 2 + np.linalg.eigvalsh(a + a.T)
np.linalg.svd(a)[1] + np.linalg.qr(a)[1] + np.linalg.pinv(a) + np.linalg.matrix_power(a, 3)
np.linalg.multi_dot([a, a, v])
np.linalg.eigvalsh(a) + np.linalg.eigh(a, "U")[0] + np.linalg.cholesky(a + 3 * np.eye(3))
"""
COMPLEX = """
z * z.T / (z + 3) - z**2 + z**z + 2**z + (-z) ** 0.5 + 1 / z + a * 1j
np.exp(z) + np.log(z) + np.sqrt(z) + np.tan(z) + np.cosh(z) + np.tanh(z) + np.log1p(z) + np.expm1(z)
np.arcsin(z) + np.arccos(z) + np.arctan(z) + np.arcsinh(z) + np.arccosh(z) + np.arctanh(z)
abs(z) + z.real + z.T.imag + np.angle(z) + z.conj() + np.sign(z) + a.imag
z.sum(0) + z.prod(1) + z.mean() + z.cumsum(0) + z.var() + np.linalg.norm(z)
z @ z.T + np.vdot(z, z) + np.einsum("ij,j", z, v) + np.vecdot(z, z.T) + np.convolve(z[0], z[1])[:3]
np.where(a > 0, z, a) + np.array([z[0, 0], 1, v[1]]) + a.astype(complex) + np.correlate(z[0], z[1])
z.real.__imul__(a).sum() + z.imag[0].__iadd__(v).sum() + z
[y := np.zeros(3, complex), y.imag.__iadd__(v), y.__imul__(z[0]), y.real][-1]
z.view(float)
np.linalg.solve(z, v) + np.linalg.inv(z) + np.linalg.det(z)
np.fft.fft(z) + np.fft.ifft(a, axis=0, norm="ortho") + np.fft.fft(z, 2).sum() + np.fft.fft(v, 5)[:3]
np.fft.rfft(a, 4) + np.fft.rfft(a, norm="forward")[:, :1] + np.fft.ihfft(a, 5)
np.fft.irfft(z) + np.fft.irfft(z, 5)[:, 1:] + np.fft.hfft(z)
np.fft.irfft(z, 2, norm="ortho").sum()
np.fft.fft2(z) + np.fft.ifftn(z) + np.fft.fftshift(z) + np.fft.irfft2(np.fft.rfft2(a) ** 2, (3, 3))
np.fft.rfftn(a, (4, 5), (1, 0)).sum() + np.fft.irfftn(z) + np.fft.ifft2(a, (3, 4))
"""
INTEGERS = """
(k := (a * 9).astype("i4")).sum(0) + k.prod() + k.cumsum(1) + k.trace() + k.max()
(k := (a * 9).astype("i1")) * k // 2 % 5 - abs(-k) ** 2 + (k << 1 & 6) + np.gcd(k, 6)
(k := (a * 9).astype("i2")) / 2 + k.mean() + np.sqrt(abs(k)) + k @ k + k.std(0)
(a > 0).sum() + (a > 0).any(0) + np.count_nonzero(a < 0) + a.argmax(0) + np.searchsorted([0, 1], v)
"""
# These look at the values, so `vmap` loops.
LOOKING = """
a[a > 0].sum() + np.extract(a < 0, a).sum()
np.unique(a)
np.linalg.cond(a) + np.geomspace(1, v[0] + 2, 4) + np.logspace(v[0], v[1], 4)
np.polyfit(a[0], v, 1)
np.linalg.lstsq(a[:, :2], v)[0] + np.linalg.lstsq(a[:, :2], v)[1]
np.piecewise(a, [a < 0], [np.sin, np.cos])
np.nanmax(a) + np.nanmedian(a)
a * np.allclose(a, v) + np.digitize(v, [0, 0.5]) + np.array_equal(a, a)
np.place(a, a > 0, v) or a
np.histogram(a, 3, (-1, 1))[0] * v + np.histogram(a, 3, density=True)[0]
"""
BATCH = numpy.random.default_rng(5).uniform(-1, 1, (3, 4, 3))


def _function(np, expression):
    code = compile(expression, "<expression>", "eval")

    def function(x):
        a, v = x[:3].copy(), x[3].copy()
        names = {"a": a, "v": v, "z": a + 1j * a.T * v, "special": scipy.special}
        result = eval(code, {"np": np, "numpy": numpy, **names})
        return np.stack([result.real, result.imag]) if result.dtype.kind == "c" else result

    return function


GROUPS = (ELEMENTS, REDUCTIONS, MOVES, WRITES, PRODUCTS, COMPLEX, INTEGERS, LOOKING)


@pytest.mark.parametrize("expression", [line for x in GROUPS for line in x.strip().splitlines()])
def test_expression(expression):
    ours, theirs = _function(xp, expression), _function(numpy, expression)
    (found, is_whole), expected = mapped(ours, BATCH), looped(theirs, BATCH)
    assert_close(found, expected, 1e-9)
    assert found.dtype == expected.dtype
    assert is_whole or expression in LOOKING
    slopes = vmap(jacobian(ours))(BATCH)
    assert_close(slopes[0], differences(lambda x: theirs(x) * 1.0, BATCH[0]))
    assert_close(slopes[2], jacobian(ours)(BATCH[2]), 1e-9)


def test_second_derivatives_through_complex_numbers():
    def loss(x):
        z = xp.fft.rfft(x * x) * xp.exp(1j * x[:2])
        z.imag[0] = x[1]
        return (abs(z) ** 3).sum() + xp.convolve(xp.fft.irfft(z), x).prod()

    assert_close(hessian(loss)(BATCH[0, 0]), differences(grad(loss), BATCH[0, 0]))


def test_the_gradient_of_a_complex_argument_is_not_conjugated():
    def loss(z):
        return (abs(z) * (z * z).imag).sum()

    z = BATCH[0, 0] + 1j * BATCH[0, 1]
    assert_close(grad(loss)(z), differences(loss, z))
    assert_close(jacobian(xp.sin, holomorphic=True)(z), numpy.diag(numpy.cos(z)))
    for np in (mx.np, xp):
        variable = np.array(z, dtype="complex128")
        variable.attach_grad()
        with mx.autograd.record():
            loss(variable).backward()
        assert_close(variable.grad, differences(loss, z))


def test_a_tie_shares_the_gradient_of_an_extreme():
    assert grad(xp.max)(numpy.array([1.0, 3, 3])).tolist() == [0, 0.5, 0.5]
    assert grad(lambda x: xp.linalg.norm(x, xp.inf) + xp.ptp(x))(numpy.ones(2)).sum() == 1
    assert plain(grad(lambda x: x.min(0).sum())(numpy.zeros((4, 1)))).sum() == 1


@pytest.mark.parametrize(
    ("expression", "name"),
    [
        ("np.linalg.eigh(z + z.conj().T)[0]", "eigh"),
        ("np.linalg.eigvals(z)", "eig"),
        ("np.spacing(a)", "spacing"),
        ("special.j0(a)", "j0"),
        ("np.random.default_rng(0).normal(a)", "normal|converting"),
        ("a.byteswap()", "byteswap"),
        ("numpy.zeros(3).__iadd__(v)", "add|storing"),
        ("a.view(np.float32)", "view"),
    ],
)
def test_what_has_no_gradient_is_refused(expression, name):
    with pytest.raises(mx.base.MXNetError, match=name):
        jacobian(_function(xp, expression))(BATCH[0])


def test_mx_np_borrows_these_gradients():
    def loss(np, x):
        np.add.at(x, [0, 0], x[1:] ** 2)
        return np.maximum.reduce(abs(np.fft.rfft(np.gradient(x))) + numpy.convolve(x, x)[:2])

    found = grad(lambda x: loss(mx.np, x))(mx.np.array(BATCH[0, 0], "float64"))
    assert type(found) is mx.np.ndarray
    assert_close(found, differences(lambda x: loss(numpy, x), BATCH[0, 0]))
