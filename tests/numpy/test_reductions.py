"""Reductions, statistics and series, against NumPy and finite differences."""

import numpy
import pytest

import mxfront as mx
from mxfront import np
from tests.numpy.formulas import check_derivatives, check_values

REDUCTIONS = ["sum", "prod", "mean", "max", "min", "var", "ptp", "nansum", "nanprod", "nanmean"]
OVER = ["t", "t, ()", "t, -1", "t, (2, 0), keepdims=True", "s"]
SMOOTH = [
    *(f"{name}({args})" for name in REDUCTIONS for args in OVER),
    *("std(t)", "t.std(1, None, None, 1)", "t.sum(1, None, None, True)", "t.max(1, None, True)"),
    *("sum(a, initial=2)", "average(a, 1)", "average(a, weights=b)", "average(t, 1, v)"),
    *("average(a, 1, v, True)[1]", "median(t, (0, 2))", "quantile(t, v, 1, keepdims=True)"),
    *("percentile(a, 30)", "percentile(a, [0, 100], 0)", "bincount(j, v, 6)"),
    *("cumsum(a)", "a.cumsum(-1)", "cumprod(t)", "cumprod(a - s, 1)", "diff(t, 2)", "diff(a, 0)"),
    *("diff(a, 1, 0, 2, b)", "ediff1d(a)", "ediff1d(a, v, 1)", "ediff1d(a, v, m)"),
    *("trapezoid(t, v, axis=1)", "trapezoid(a, b)", "trapezoid(a, dx=2)", "polyval(v, a)"),
    *("interp(a * 2, cumsum(v), w)", "interp(a * 3, cumsum(v), w, -1, 2)"),
    *("interp(a * 3, v, w, period=1)", "cumprod(t - t[0, 1, 1])", "histogram(a, 3)[1]"),
    *("sort(t, 1)", "insert(a, j, v, 1)", "pad(a, 2, 'wrap')", "repeat(a, j, 1)"),
]
OTHERS = [
    *(f"{name}(i > 6, 0, keepdims=True)" for name in ("any", "all", "count_nonzero", "sum", "max")),
    *("a.argmax()", "argmin(t, 1)", "mean(i)", "std(i, 0)", "sum(e, 0)", "prod(e)", "max(e, 1)"),
    *("mean(i, dtype='int32')", "sum(a * 9, dtype='int32')", "nansum(n[::3])", "median(n)"),
    *(
        "median(i)",
        "bincount(j)",
        "diff(i > 6)",
        "diff(v, 9)",
        "cumsum(i > 6, dtype=int)",
        "cumprod(i)",
    ),
    *("histogram(a, 3)[0]", "histogram(a, 4, (0, 1))[1]", "histogram(a, cumsum(v), weights=b)[0]"),
    *("histogram(a, 2, density=True)[0]", "histogram(a, [0, 0.5, 1])[0]", "polyval(j, 2)"),
]


@pytest.mark.parametrize("formula", SMOOTH + OTHERS)
def test_values(formula):
    check_values(formula)


@pytest.mark.parametrize("formula", SMOOTH)
def test_derivatives(formula):
    check_derivatives(formula)


@pytest.mark.parametrize("how", ["linear", "lower", "higher", "nearest", "midpoint"])
def test_interpolations(how):
    x, q = [5.0, 1.0, 9.0, 2.0, 4.0], [0, 12.5, 25, 40, 62.5, 100]
    got = np.percentile(np.array(x), q, interpolation=how)
    numpy.testing.assert_allclose(got, numpy.percentile(x, q, method=how), rtol=1e-6)


def test_numpys_order_of_arguments_holds_for_numpys_functions():
    x = np.ones((2, 3))
    assert numpy.sum(x, 0, None, None, True).tolist() == np.sum(x, 0, None, True).tolist()
    assert numpy.max(x, 0, None, True).shape == np.max(x, 0, True).shape == (1, 3)


@pytest.mark.parametrize(
    "call",
    [
        lambda x: x.sum(2),
        lambda x: x.mean((0, 0)),
        lambda x: x[:0].max(),
        lambda x: x[:0].argmax(),
        lambda x: np.average(x, 0, np.ones(3)),
        lambda x: np.quantile(x, 1.5),
        lambda x: np.quantile(x, [0.5, -1]),
        lambda x: np.bincount(-x[0].astype("int32")),
    ],
)
def test_errors_are_both_mxnets_and_numpys(call):
    with pytest.raises(mx.MXNetError) as caught:
        call(np.ones((2, 3)))
    assert isinstance(caught.value, ValueError)


def test_a_list_of_arrays_keeps_its_gradients():
    check_derivatives("mean([a, b * a], 0)")
