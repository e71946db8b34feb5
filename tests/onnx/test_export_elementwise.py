"""Every operator that works on each element, exported from its formula or by its rule."""

import numpy as np
import pytest

import mxfront as mx
from mxfront._ops.arithmetic import BINARY
from tests.onnx.exporting import check_export

x, y = mx.sym.var("x"), mx.sym.var("y")
EXACT = """negative abs sign square relu softsign floor ceil trunc fix rint round logical_not
    zeros_like ones_like make_loss identity BlockGrad"""
OF_FLOATS = "sin cos arctan degrees radians arcsinh tanh sigmoid exp expm1 cbrt erf hard_sigmoid"
OF_FRACTIONS = (
    "tan arcsin arccos sinh cosh arctanh log log1p log2 log10 reciprocal sqrt rsqrt rcbrt"
)
HALVES = np.arange(-12, 12).reshape(4, 6) / 2


@pytest.mark.parametrize("dtype", ["float32", "float64", "int32", "int64", "int8"])
def test_functions_of_one_array(dtype):
    names = EXACT if "int" in dtype else f"{EXACT} {OF_FLOATS}"
    group = [getattr(mx.sym, name)(x) for name in names.split()]
    group += [mx.sym.clip(x, -2, 3), mx.sym.clip(x, -1000, 1000), mx.sym.cast(x, "uint8")]
    check_export(mx.sym.Group(group), {"x": HALVES.astype(dtype)}, opsets=(11, 13, None, 22))


def test_functions_of_fractions():
    group = [getattr(mx.sym, name)(x) for name in OF_FRACTIONS.split()]
    group += [mx.sym.arccosh(x + 1), mx.sym.smooth_l1(x * 3), mx.sym.contrib.div_sqrt_dim(x)]
    values = np.linspace(0.01, 0.99, 12, dtype="f")
    check_export(mx.sym.Group(group), {"x": values}, others=[{"x": values[:5]}])


def test_small_numbers_keep_their_digits():
    scaled = mx.sym.Group([mx.sym.log1p(x) / x, mx.sym.expm1(x) / x])
    check_export(scaled, {"x": np.float32([1e-10, -1e-7, 3e-5, 0.4, 0.6, 30])})


def test_infinities_and_nan():
    names = [
        "relu",
        "sign",
        "abs",
        "log1p",
        "expm1",
        "round",
        "rint",
        "trunc",
        "sigmoid",
        "logical_not",
    ]
    group = [getattr(mx.sym, name)(x) for name in names] + [mx.sym.hypot(x, x), x > 0, x != 0]
    check_export(mx.sym.Group(group), {"x": np.float32([np.inf, -np.inf, np.nan, 0, -1, 1e30])})


@pytest.mark.parametrize("dtype", ["float32", "float64", "int32", "int64", "uint8"])
def test_functions_of_two_operands(dtype):
    group = []
    for name, (broadcasting, _, scalar, reflected) in BINARY.items():
        group.append(getattr(mx.sym, broadcasting.name)(x, y))
        for op in (scalar, reflected):
            operand = y if name in ("divide", "power") else x
            make = getattr(mx.sym._internal, op.name)
            group += [
                make(operand, scalar=3),
                *[make(operand, scalar=2.5, is_int=n) for n in (0, 1)],
            ]
    inputs = {"x": HALVES.astype("i").astype(dtype), "y": np.array([[1], [2], [3], [2]], dtype)}
    others = [{name: values[:1] for name, values in inputs.items()}]
    check_export(mx.sym.Group(group), inputs, others=others, opsets=(11, None))


def test_large_integers_stay_exact():
    large = np.int64([2**60 + 1, -(2**60) - 3])
    group = [x + y, x * 3, x / y, x % y, x > y, mx.sym.maximum(x, y), mx.sym.relu(x), x / 7]
    check_export(mx.sym.Group(group), {"x": large, "y": np.int64([7, -5])})


def test_where_takes_any_condition():
    inputs = {"x": np.float32([0.5, 0, -0.25, 0]), "y": HALVES.astype("i")}
    check_export(mx.sym.where(x, y, -y), inputs)


def test_powers_of_integers_are_exact():
    inputs = {"x": np.int64([3, 0, -1, 2, -3, 0]), "y": np.int64([39, -2, -3, -1, 41, 0])}
    check_export(mx.sym.Group([x**y, x**5, 7**y]), inputs)
