"""The elementwise engine, through every operator that has a formula."""

import re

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
    "_power_scalar": [{"scalar": exponent} for exponent in (-1, 0.5, 1, 2, 3, 0, 1.7, -3)],
    "add_n": [{"num_args": 3}],
    "_leaky_gradient": [{"slope": 0.1}],
    "_mod_scalar": [{"scalar": divisor} for divisor in (0, 0.5, -0.25)],
    # Those with an axis have a test below.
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
    left_to_numpy = re.compile("gelu|cdf|erf|gamma|round|rint")
    cases = [case for case in operations() if not left_to_numpy.search(f"{case[0].op} {case[1]}")]
    for operation, attrs in [*cases, (bind(find("_arctan2"), {}), {})]:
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


FLOATS = np.arange(0, 2**32, 2**17 + 1).astype(np.uint32).view(np.float32)
_CIRCULAR = "sin cos tan arcsin arccos arctan sinh cosh arcsinh arccosh arctanh log2 log10 cbrt"


@pytest.mark.parametrize(
    ("name", "attrs", "exact"),
    [
        *[(name, {}, getattr(np, name)) for name in _CIRCULAR.split()],
        *[(name, {}, getattr(special, name)) for name in ("erfinv", "gamma", "gammaln")],
        ("_polygamma", {}, special.digamma),
        ("Activation", {"act_type": "softrelu"}, lambda x: np.logaddexp(x, 0)),
        ("LeakyReLU", {"act_type": "elu", "slope": 1}, lambda x: np.where(x > 0, x, np.expm1(x))),
    ],
)
def test_further_functions_are_accurate(every_build, name, attrs, exact):
    x = np.concatenate([FLOATS, np.linspace(-12, 36, 9000), np.linspace(-1, 1, 4001)], dtype="f")
    with np.errstate(all="ignore"):
        expected = exact(x.astype(np.float64)).astype(np.float32)
    (got,) = dispatch.invoke(bind(find(name), attrs), [mx.nd.array(x)])
    np.testing.assert_allclose(got.asnumpy(), expected, 1e-6, 2e-38 if attrs else 3e-45)


@pytest.mark.parametrize("name", ["floor", "ceil", "trunc", "round", "rint"])
def test_rounding_is_exact(every_build, name):
    x = np.concatenate([FLOATS, np.arange(-9, 9, 0.25), 2**23 + np.arange(-3, 3, 0.5)], dtype="f")
    assert_like_twin(name, x, tolerance=0)


@pytest.mark.parametrize(
    ("name", "exact", "tolerance"),
    [("_power", np.power, 1.3e-7), ("_hypot", np.hypot, 2e-7), ("_mod", np.mod, 0)],
)
def test_functions_of_two_operands_are_accurate(every_build, name, exact, tolerance):
    random = np.random.default_rng(4)
    pool = np.concatenate(
        [FLOATS[::8], values(random, 8000) * 5, np.tile(EDGES, 99), range(-9, 40)], dtype="f"
    )
    x, y = random.choice(pool, (2, 30001))
    with np.errstate(all="ignore"):
        expected = (
            exact(x, y, dtype=float).astype("f") if tolerance else np.where(y, exact(x, y), 0)
        )
    (got,) = dispatch.invoke(bind(find(name), {}), [mx.nd.array(x), mx.nd.array(y)])
    np.testing.assert_allclose(got.asnumpy(), expected, tolerance, 3e-45)


def test_whole_results_are_exact(every_build):
    def run(name, x, **attrs):
        return dispatch.invoke(bind(find(name), attrs), [mx.nd.array(x)])[0].asnumpy().tolist()

    whole = list(range(1, 11))
    assert run("log10", [10**n for n in whole]) == run("log2", [2**n for n in whole]) == whole
    assert run("cbrt", [n**3 for n in whole]) == whole
    assert run("_rpower_scalar", whole, scalar=-3) == [(-3) ** n for n in whole]
    assert run("gamma", whole) == [special.factorial(n - 1) for n in whole]
    assert run("gammaln", [1, 2]) == run("sin", [0, 0]) == run("arccos", [1, 1]) == [0, 0]
    assert run("cos", [0]) == run("cosh", [0]) == [1]


def test_a_gradient_in_one_pass_is_that_of_the_rule():
    """A backward pass that is recorded runs the rule's operators one by one."""
    random = np.random.default_rng(5)
    for operation, _ in operations():
        shapes = [
            (5, 1, 207) if i and operation.op.traits.get("broadcasts") else (5, 2, 207)
            for i in range(operation.arity)
        ]
        inputs = [mx.nd.array(random.uniform(-2, 2, shape)) for shape in shapes]
        head = mx.nd.array(values(random, 5, 2, 207))
        for x in inputs:
            x.attach_grad()
        gradients = []
        for create_graph in (False, True):
            with mx.autograd.record():
                (y,) = dispatch.invoke(operation, inputs)
                gradients.append(mx.autograd.grad(y, inputs, head, create_graph=create_graph))
        for got, expected in zip(*gradients, strict=True):
            np.testing.assert_allclose(
                got.asnumpy(), expected.asnumpy(), 1e-4, 1e-6, err_msg=str(operation)
            )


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
