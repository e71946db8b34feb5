"""Gradients of compiled chains, against the plain function's tape and finite differences."""

import numpy as np
import pytest

from mxfront import array_api as xp
from mxfront import autograd, graph
from mxfront.array_api._chains import OPERATORS
from mxfront.graph import grad, jacobian, value_and_grad, vmap
from tests.graph.derivatives import STEP, assert_close, defined, ours, plain

SHAPE = (9, 16)  # Chains are fused from 128 elements on.
UFUNCS = [getattr(np, name) for name in OPERATORS if hasattr(getattr(np, name, None), "nin")]
WEIGHTS = np.random.default_rng(0).uniform(0.5, 1.5, SHAPE)


def drawn(*shapes, low=0.2, high=0.8):
    rng = np.random.default_rng(1)
    return [rng.uniform(low, high, shape) for shape in shapes]


def check(body, a, b, argnums=(0, 1), is_smooth=True, tolerance=1e-11):
    function, args = defined(body), (a, b, WEIGHTS.astype(a.dtype))
    value, found = value_and_grad(graph.function(function), argnums)(*map(ours, args))
    expected_value, expected = value_and_grad(function, argnums)(*map(ours, args))
    assert value.dtype == expected_value.dtype
    np.testing.assert_allclose(value, expected_value, tolerance)
    for position, one, other in zip(argnums, found, expected, strict=True):
        assert (one.dtype, one.shape) == (other.dtype, other.shape)
        np.testing.assert_allclose(plain(one), plain(other), tolerance, tolerance)
        if is_smooth:
            (direction,) = drawn(one.shape, low=-1, high=1)
            ends = [[np.array(x) for x in args] for _ in range(2)]
            ends[0][position] += STEP * direction
            ends[1][position] -= STEP * direction
            after, before = (defined(body, np)(*end) for end in ends)
            assert_close(np.sum(plain(one) * direction), (after - before) / (2 * STEP))


@pytest.mark.parametrize("ufunc", UFUNCS, ids=lambda ufunc: ufunc.__name__)
def test_every_ufunc(ufunc):
    a, b = drawn(SHAPE, SHAPE)
    operands = "a + 1" if ufunc is np.arccosh else ["a * b", "a * 1, b"][ufunc.nin - 1]
    call = f"np.{ufunc.__name__}({operands})"
    check(f"return np.sum({call} * w)", a, b)
    single = a.astype("f4"), b.astype("f4")
    check(f"y = {call}\nreturn np.vdot(y, w)", *single, is_smooth=False, tolerance=1e-4)


@pytest.mark.parametrize("ufunc", UFUNCS, ids=lambda ufunc: ufunc.__name__)
def test_ties_and_zeros(ufunc):
    a, b = np.random.default_rng(2).choice([-2, -1, 0, 0.5, 1, 2], (2, *SHAPE))
    call = f"np.{ufunc.__name__}({['a * 1', 'a * 1, b'][ufunc.nin - 1]})"
    with np.errstate(all="ignore"):
        check(f"return np.sum({call} * w)", a, b, is_smooth=False)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int8", "int64", "float16", "float32"])
@pytest.mark.parametrize(
    "chain",
    ["(a * b + b) / (b + 1)", "(a * 40) ** (b > 9)", "(b + 1) ** (a * 1)", "np.arctan2(a * 9, b)",
     "np.logaddexp(b, -a)", "np.where(a > 0.5, b, a * a)", "np.maximum(a * 99, b)",
     "(a * 40) ** (b * (b < 9))"],
)  # fmt: skip
def test_constants_of_other_dtypes(chain, dtype):
    (a,), b = drawn(SHAPE), np.random.default_rng(3).choice([0, 3, 100], SHAPE).astype(dtype)
    check(f"return np.sum(({chain}) * w)", a, b, (0,), is_smooth=False, tolerance=1e-9)


def test_varied_arrays_of_two_dtypes():
    a, b = drawn(SHAPE, SHAPE)
    body = "return np.sum(np.sin(b * b) * a + np.where(b * 2 > 1, a, b))"
    check(body, a, b.astype("f4"), is_smooth=False, tolerance=1e-5)


@pytest.mark.parametrize("exponent", [0, 1, 2, 3, 4, 5, -1, -2, 0.5, 1.0, 1.5, 2.0])
def test_powers(exponent):
    a, b = drawn(SHAPE, SHAPE)
    body = f"return np.sum((a * b) ** {exponent} * w + np.power(b, {exponent}) + 2.0**a)"
    check(body, a, b)
    with np.errstate(all="ignore"):
        check(body, np.round(a), b, is_smooth=False)


@pytest.mark.parametrize("shape", [(), (1,), (16,), (9, 1), (1, 16), (1, 9, 16), (2, 1, 1)])
@pytest.mark.parametrize(
    "result",
    ["np.sum(y)", "y.mean()", "np.sum(np.sum(y, axis=-1) ** 2)", "np.sum(y.sum(()) * w)",
     "np.sum(np.mean(y, axis=-2, keepdims=True) * w)", "np.sum(y.sum((-1, -2)) ** 2)", "y.max()"],
)  # fmt: skip
def test_broadcasting_and_sums(shape, result):
    a, b = drawn(SHAPE, shape)
    check(f"y = np.exp(a * b) + b - a\nreturn {result}", a, b)


BODIES = [
    "return np.sum(a + b)",
    "return np.sum(np.where(a > b, a * a, 0.5) * w + np.where(w > 1, 2, b))",
    "return np.sum(np.where(a * 2 > b, w, 2 * w) + (a > b) * a)",
    "return np.sum((a.T * b.T + 1) * w.T) + np.sum(a[::-1] * a * w[:, ::-1])",
    "return np.sum(np.multiply.outer(a[:, 0], b[0]) * w + np.outer(b[:, 1], a[2]) ** 2)",
    "y = a\n" + "y = np.sin(y) * b + a\n" * 20 + "return np.sum(y * w)",
    # Views of one array.
    "return np.sum((a[1:] - a[:-1] * a[:-1]) ** 2 + (1 - a[:-1]) ** 2 * b[1:])",
    "return np.sum(a[1:] * a[:-1] * a[0] * a[1:, :1]) + np.sum(a * a * w)",
    "v = a[1:]\nreturn np.sum(v * v + a[1:] * b[:-1]) + v[0, 0] + np.sum(v[::-1] * v * w[1:])",
    "return np.sum(np.broadcast_to(a[0], (9, 16)) * w * b)",
    "c = np.concatenate([a] * 9)\nreturn np.sum(c[:9] * c[3:12] * b) + np.sum(c[5:14] * b * w)",
    "y = a + b\nz = y[1:] * y[:-1] + 1\nreturn np.sum((y + a) * w) + np.sum(z[1:])",
    # Writes, some to what an earlier chain has read.
    "y = np.sin(a * b) * w\na[...] = 0\nb *= 2\nw[0] = 7\nreturn np.sum(y * b * w)",
    "y = np.exp(a * b)\nz = np.sum(y)\ny[1:] = 3\nreturn z + np.sum(y * w)",
    "a[1:] += 0.2 * (a[:-1] - a[1:] * b[1:])\nreturn np.sum(a * a * w)",
    "for _ in range(3):\n    a[1:] *= np.sin(a[:-1]) + b[1:]\nreturn np.sum(a * w)",
    "v = a[::-1]\na -= b * v\na /= 2 + b * b\na **= 1 + w * 0\nreturn np.sum(v * w)",
    "t = np.ones((9, 16))\nv = t.T\nt += a * b\nt[1:] = t[:-1] * a[1:] + 1\nreturn np.sum(v * w.T)",
    "a += w * w\nb[:, :] -= a[0] * 2\nreturn np.sum(a * b)",
    "np.multiply(a * b, w, out=a)\nreturn np.sum(a * a)",
]


@pytest.mark.parametrize("body", BODIES)
def test_programs(body):
    check(body, *drawn(SHAPE, SHAPE))


@pytest.mark.parametrize("body", [*BODIES[1:3], BODIES[6], BODIES[15], "return np.sum(a**b * w)"])
def test_under_other_transformations(body):
    def results(function):
        def loss(p):
            return function(a * p[0], b + p[1] * p[0], w.copy())

        a, b, w, points = map(ours, (*drawn(SHAPE, SHAPE), WEIGHTS, *drawn((3, 2))))
        yield jacobian(grad(loss))(points[0])
        yield grad(lambda p: xp.sum(grad(loss)(p) ** 2))(points[0])
        yield vmap(grad(loss))(points)
        yield grad(lambda batch: xp.sum(vmap(loss)(batch) ** 2))(points)
        yield jacobian(lambda p: loss(p) * w[0, :3])(points[0])
        yield jacobian(lambda p: loss(p) * w)(points[0])

    function = defined(body)
    for found, expected in zip(results(graph.function(function)), results(function), strict=True):
        assert_close(found, expected, 1e-10)


def test_backward_after_a_write_to_an_input():
    function = defined("return np.sum(np.tanh(a[1:] * a[:-1]) * w[1:] + b[1:] ** 2)")
    a, b, w = map(ours, (*drawn(SHAPE, SHAPE), WEIGHTS))
    expected = grad(function, (0, 1))(a, b, w)
    a.attach_grad(), b.attach_grad()
    with autograd.record():
        loss = graph.function(function)(a, b, w)
    a[...], w[...] = 0, 0
    for retains in (True, False):
        loss.backward(retain_graph=retains)
        assert_close(a.grad, expected[0], 1e-12)
        assert_close(b.grad, expected[1], 1e-12)


def test_the_gradient_by_one_of_two_equal_views():
    (a,) = map(ours, drawn(SHAPE))
    a.attach_grad()
    with autograd.record():
        one, other = a[1:], a[1:]
        loss = graph.function(defined("return np.sum(a * a * w + b)"))(one, other, 3.0)
    by_view, by_base = autograd.grad(loss, [one, a])
    assert_close(by_view, 6 * a[1:])
    assert_close(by_base[1:], 6 * a[1:] + 1)
