"""The standard's elementwise functions, against NumPy and finite differences."""

import itertools

import numpy as np
import pytest

import mxfront as mx
from mxfront import array_api as xp

STANDARD = """
abs acos acosh add asin asinh atan atan2 atanh bitwise_and bitwise_invert bitwise_left_shift
bitwise_or bitwise_right_shift bitwise_xor ceil conj copysign cos cosh divide equal exp expm1 floor
floor_divide greater greater_equal hypot imag isfinite isinf isnan less less_equal log log10 log1p
log2 logaddexp logical_and logical_not logical_or logical_xor maximum minimum multiply negative
nextafter not_equal positive pow real reciprocal remainder round sign signbit sin sinh sqrt square
subtract tan tanh trunc
"""
NAMES = STANDARD.split()
ARITY = {name: getattr(getattr(np, name), "nin", 1) for name in NAMES}
DTYPES = list(xp.__array_namespace_info__().dtypes().values())
EDGES = [-np.inf, -2.5, -1, -0.5, -0.0, 0.0, 0.5, 1, 1.5, 3, np.inf, np.nan]
# Where NumPy departs from the standard; these have tests of their own.
DEPARTURES = {"floor_divide"}

pytestmark = pytest.mark.filterwarnings("ignore:.* encountered in:RuntimeWarning")


def assert_same(result, expected):
    assert type(result) is xp.Array
    np.testing.assert_allclose(result.asnumpy(), expected, rtol=2e-6, strict=True)


def by_numpy(name, *operands):
    with np.errstate(all="ignore"):
        return np.asarray(getattr(np, name)(*operands))


@pytest.mark.parametrize("name", NAMES)
def test_values_and_dtypes_are_numpys(name):
    values = [[[0, 1, 2], [3, 4, 5]], [2, 0, 1]]
    for dtypes in itertools.product(DTYPES, repeat=ARITY[name]):
        operands = list(map(np.array, values, dtypes))
        try:
            expected = by_numpy(name, *operands)
        except TypeError:
            with pytest.raises(TypeError):
                getattr(xp, name)(*map(xp.asarray, operands))
        else:
            result = getattr(xp, name)(*map(xp.asarray, operands))
            assert_same(result, expected)


@pytest.mark.parametrize("copies", [1, 1000])  # Small and large arrays take different kernels.
@pytest.mark.parametrize("dtype", [xp.float32, xp.float64])
def test_special_values(dtype, copies):
    for name in sorted(set(NAMES) - DEPARTURES):
        if not name.startswith("bitwise"):
            grid = np.meshgrid(*[np.array(EDGES, dtype)] * ARITY[name])
            operands = [
                np.tile(each.ravel(), copies * 144 // each.size // 10 or 1) for each in grid
            ]
            result, expected = getattr(xp, name)(*operands), by_numpy(name, *operands)
            assert_same(result, expected)
            if name not in ("maximum", "minimum"):  # They may give either zero.
                zero = expected == 0
                signs = np.signbit(result.asnumpy()[zero]), np.signbit(expected[zero])
                np.testing.assert_array_equal(*signs, err_msg=name)


def test_strided_inputs():
    x = np.arange(12).reshape(3, 4)
    assert_same(xp.bitwise_and(xp.asarray(x).T, 5), x.T & 5)
    assert_same(xp.isnan(xp.asarray(x * np.nan)[:, ::2]), np.ones((3, 2), bool))


def test_special_cases_that_numpy_lacks():
    inf = xp.inf
    assert str(xp.asarray([inf, 1, 7]) // xp.asarray([2, -inf, -2])) == "[inf -0. -4.]"
    assert xp.expm1(xp.asarray([complex(inf, 0), complex(-inf, inf)])).tolist() == [inf, -1]


@pytest.mark.parametrize("scalar", [True, 3, 2.5, 1j])
def test_scalars_adapt_to_the_array(scalar):
    for dtype in DTYPES:
        x = np.array([1, 2], dtype)
        for name in ("add", "divide", "equal"):
            assert_same(getattr(xp, name)(xp.asarray(x), scalar), by_numpy(name, x, scalar))
            assert_same(getattr(xp, name)(scalar, xp.asarray(x)), by_numpy(name, scalar, x))


@pytest.mark.parametrize("scalar", [True, -1, 300, 2**63, -(2**70), 0.1, 1e-50, 2j])
@pytest.mark.parametrize("name", [name for name in NAMES if ARITY[name] == 2])
def test_scalars_beyond_a_dtype_are_as_in_numpy(name, scalar):
    for dtype, step in itertools.product(DTYPES, (1, -1)):
        x = np.array([1, 2], dtype)
        try:
            expected = by_numpy(name, *(x, scalar)[::step])
        except (OverflowError, TypeError, ValueError):
            with pytest.raises((OverflowError, TypeError, ValueError)):
                getattr(xp, name)(*(xp.asarray(x), scalar)[::step])
        else:
            assert_same(getattr(xp, name)(*(xp.asarray(x), scalar)[::step]), expected)


@pytest.mark.parametrize(
    "name", [n for n in NAMES if by_numpy(n, *[np.ones(1, int)] * ARITY[n]).dtype != bool]
)
def test_gradients(name):
    if name.startswith("bitwise"):
        with pytest.raises(TypeError):
            getattr(xp, name)(*[xp.ones(2)] * ARITY[name])
        return
    values = [np.array([[0.3, 0.62], [0.85, 0.1]]) + (name == "acosh"), np.array([-0.47, 0.23])]
    values = values[: ARITY[name]]
    variables = [xp.asarray(each, copy=True) for each in values]
    for variable in variables:
        variable.attach_grad()
    with mx.autograd.record():
        result = getattr(xp, name)(*variables)
    result.backward()
    for value, variable in zip(values, variables, strict=True):
        for position in np.ndindex(value.shape):
            sums = []
            for step in (1e-6, -2e-6):
                value[position] += step
                sums.append(by_numpy(name, *values).sum())
            value[position] += 1e-6
            slope = (sums[0] - sums[1]) / 2e-6
            assert float(variable.grad[position]) == pytest.approx(slope, rel=1e-5, abs=1e-8)


def test_clip():
    x = xp.asarray([-2, 0.5, 3, xp.nan], dtype=xp.float32)
    assert_same(xp.clip(x, 0, xp.ones((2, 1))), np.float64([[0, 0.5, 1, np.nan]] * 2))
    assert_same(xp.clip(xp.asarray([1, 200], dtype=xp.uint8), -5, 999), np.uint8([1, 200]))
    assert not np.shares_memory(xp.clip(x), x)
    x.attach_grad()
    with mx.autograd.record():
        result = xp.clip(x[:3], 0, 1)
    result.backward()
    assert x.grad.tolist() == [0, 1, 0, 0]
