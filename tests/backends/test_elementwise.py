"""The elementwise engine, through every operator that has a formula."""

import numpy as np
import pytest
from scipy import special

import mxfront as mx
from mxfront._core.accel import dispatch
from mxfront._ops.formulas import FORMULA, program_of
from mxfront._ops.fused import _fused_elementwise
from mxfront._ops.operation import bind
from mxfront._ops.registry import OPERATORS, all_operators, find
from tests.backends.support import assert_close, assert_like_twin, values

all_operators()
EDGES = np.array([0, -0.0, 1, -1, 2, 0.5, np.nan, np.inf, -np.inf], np.float32)
LIMITS = {"a_min": -0.5, "a_max": 1}
CASES = {
    "Activation": [{"act_type": a} for a in ("relu", "sigmoid", "tanh", "softrelu", "softsign")],
    "LeakyReLU": [{"act_type": a} for a in ("leaky", "elu", "selu", "gelu")],
    "clip": [LIMITS],
    "_clip_gradient": [LIMITS],
    "_contrib_quadratic": [{"a": 2, "b": -1, "c": 3}],
    "_power_scalar": [{"scalar": exponent} for exponent in (0.5, 1, 2, 3)],
    "add_n": [{"num_args": 3}],
    # No formula for arrays as exponents; those with an axis have a test below.
    **{name: [] for name in ("_power", "broadcast_power", "_rpower_scalar")},
    **{name: [] for name in ("_channel_scale", "_channel_shift")},
}


def run_fused(*inputs, **attrs):
    return dispatch.invoke(bind(_fused_elementwise, attrs), inputs)[0]


def operations():
    for operator in [each for each in FORMULA if each.name in OPERATORS]:  # Not those of passes.
        plain = [{"scalar": 0.5}] if "scalar" in operator.attributes else [{}]
        for attrs in CASES.get(operator.name, plain):
            yield bind(operator, attrs), attrs


def inputs_for(operation, size):
    """Return random vectors that start with every combination of special values."""
    random = np.random.default_rng(0)
    arrays = [values(random, size) for _ in range(operation.arity)]
    for array, edges in zip(arrays, np.meshgrid(*[EDGES] * operation.arity), strict=True):
        array[: edges.size] = edges.ravel()
    return arrays


def test_a_formula_gives_what_its_operator_does():
    for operation, _ in operations():
        arrays = inputs_for(operation, 1000)
        program = program_of(operation, [(1000,)] * (len(arrays) + 1))
        got = run_fused(*map(mx.nd.array, arrays), program=program)
        # So few float64s are left to NumPy.
        wide = [mx.nd.array(x, dtype="float64") for x in arrays]
        call = getattr(mx.nd._internal, operation.op.name, None) or getattr(
            mx.nd, operation.op.name
        )
        expected = call(*wide, **operation.given).asnumpy()
        np.testing.assert_allclose(got.asnumpy(), expected, 1e-5, 1e-6, err_msg=str(operation))


def test_operators_are_like_their_twins(every_build):
    for operation, attrs in operations():
        assert_like_twin(operation.op.name, *inputs_for(operation, 8195), **attrs)


def test_float64_is_like_its_twins(every_build):
    cases = [(operation, attrs) for operation, attrs in operations() if "gelu" not in str(attrs)]
    cases = [case for case in cases if case[0].op.name not in ("erf", "_normal_cdf")]
    names = "sin cos tan arctan log2 log10 _arctan2 broadcast_hypot broadcast_power"
    cases += [(bind(find(name), {}), {}) for name in names.split()]
    for name in ("_power_scalar", "_rpower_scalar", "_hypot_scalar"):
        cases.append((bind(find(name), {"scalar": 1.7}), {"scalar": 1.7}))
    for operation, attrs in cases:
        arrays = [x.astype(float) * (1 + 2**-40) for x in inputs_for(operation, 8195)]
        assert_like_twin(operation.op.name, *arrays, tolerance=1e-15, **attrs)


def test_float64_broadcasts(every_build):
    random = np.random.default_rng(3)
    for _ in range(30):
        shape = random.permutation([3, 1, 37, random.choice([75, 300])])
        own = np.where(random.random(4) < 0.5, shape, 1)
        others = np.where((own == 1) | (random.random(4) < 0.5), shape, 1)
        a, b = random.random(own), random.random(others)
        assert_like_twin("broadcast_sub", a, b, tolerance=0)
        assert_like_twin("broadcast_power", a, b, tolerance=1e-15)


@pytest.mark.parametrize(
    ("name", "exact"),
    [
        *[(name, getattr(np, name)) for name in ("exp", "expm1", "log", "log1p", "tanh", "sqrt")],
        ("sigmoid", special.expit),
        ("erf", special.erf),
    ],
)
def test_functions_are_accurate_over_all_floats(every_build, name, exact):
    x = np.arange(0, 2**32, 2**17).astype(np.uint32).view(np.float32)
    with np.errstate(all="ignore"):
        expected = exact(x.astype(np.float64)).astype(np.float32)
    got = getattr(mx.nd, name)(mx.nd.array(x)).asnumpy()
    np.testing.assert_allclose(got, expected, 4e-7, 1e-38 if name == "sigmoid" else 3e-45)


def test_any_axes_broadcast(every_build):
    random = np.random.default_rng(1)
    program = (
        *[("input", i, 0) for i in range(3)],
        ("multiply", 0, 1),
        ("subtract", 3, 2),
        ("maximum", 4, 1),
    )
    for _ in range(60):
        shape = random.permutation([2, 3, 1, *random.choice([5, 16, 37, 300], 2, replace=False)])
        shapes = [np.where(random.random(5) < 0.6, shape, 1)[random.integers(2) :] for _ in "abc"]
        arrays = [values(random, *own) for own in shapes]
        a, b, c = arrays
        got = run_fused(*map(mx.nd.array, arrays), program=program)
        assert_close(got.asnumpy(), np.maximum(a * b - c, b))


def test_vectors_lie_along_their_axis(every_build):
    random = np.random.default_rng(2)
    data = values(random, 7, 19, 11, 13, wild=True)
    for axis in (0, 1, 2, -1):
        assert_like_twin("_channel_scale", data, values(random, data.shape[axis]), axis=axis)
        assert_like_twin("_channel_shift", data, values(random, data.shape[axis]), axis=axis)
    for gamma in [(1,), (19,), (7, 19), data.shape]:
        assert_like_twin("LeakyReLU", data, values(random, *gamma), act_type="prelu")
    assert_like_twin("where", np.maximum(values(random, 7), 0), data, -data)


def test_the_result_can_go_over_an_input():
    x, y = mx.nd.arange(9000), mx.nd.ones(9000)
    program = (("input", 0, 0), ("input", 1, 0), ("add", 0, 1), ("multiply", 2, 1), ("add", 3, 1))
    result = run_fused(x, y, program=program, into=1)
    np.testing.assert_array_equal(result.asnumpy(), np.arange(9000) + 2)
    result[0] = -5
    assert y[0] == -5
