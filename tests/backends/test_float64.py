"""The vector functions and the sums of float64, against long double and NumPy's own loops."""

import itertools

import numpy as np
import pytest

import mxfront as mx
from tests.backends.support import assert_like_twin, kernels

COUNT = 20_000


def even(low, high):
    return lambda random: random.uniform(low, high, COUNT)


def spread(low, high, signed=True):
    """Draw exponents evenly."""
    signs = (-1, 1) if signed else (1,)
    return lambda random: 2 ** random.uniform(low, high, COUNT) * random.choice(signs, COUNT)


def near_one(random):
    return 1 + spread(-53, -1)(random)


def near_right_angles(random):
    turns = np.floor(spread(0, 29)(random)).astype(np.longdouble)
    return (turns * np.arccos(np.longdouble(0))).astype(float)


def whole(random):
    return random.integers(-40, 40, COUNT).astype(float)


EXPONENTS = [(even(-2, 2),), (even(-700, 700),), (spread(-110, 5),)]
LOGARITHMS = [(even(0.3, 3),), (near_one,), (spread(-1022, 1023, signed=False),)]
ANGLES = [(even(-7, 7),), (spread(-110, 32),), (near_right_angles,)]
POINTS = [(even(-1, 1), even(-1, 1)), (spread(-110, 110), spread(-110, 110))]
ARGUMENTS = {
    **dict.fromkeys(["exp", "exp2", "expm1", "tanh"], EXPONENTS),
    **dict.fromkeys(["log", "log2", "log10"], LOGARITHMS),
    **dict.fromkeys(["sin", "cos", "tan"], ANGLES),
    **dict.fromkeys(["hypot", "arctan2"], POINTS),
    "log1p": [(even(-1, 2),), (spread(-110, 0),), (spread(0, 110, signed=False),)],
    "arctan": [(even(-3, 3),), (spread(-110, 110),)],
    "power": [
        (even(0, 10), even(-10, 10)),
        (even(0.7, 1.42), even(-1980, 1980)),
        (spread(-1000, 1000, signed=False), even(-1, 1)),
        (even(-3, 3), whole),
    ],
}
EDGES = [0, 5e-324, 1e-310, 2.3e-308, 1e-200, 2.0**-100, 0.5, 1, 1.5, 2, 3, 19.9, 255.9, 707.9, 709]
EDGES += [710, 745, 746, 1020.9, 1024, 1075, 2.0**30, 2.0**53, 2.0**99, 1e200, 1.7e308]
EDGES = [sign * x for x in [*EDGES, np.inf, np.nan] for sign in (1.0, -1.0)]
REPEATED = [*np.arange(-9, 9.5, 0.5), 0.3, np.inf, np.nan]


@pytest.fixture(params=kernels.instruction_sets() or [None])
def ours(request):
    """Give a function from a name to our ufunc, in each instruction set that has one."""

    def find(name):
        return kernels.float64_ufunc(getattr(np, name)) or pytest.skip("NumPy's loop serves")

    if request.param is None:
        pytest.skip("the kernels are not compiled")
    before = kernels.configure(request.param)
    yield find
    kernels.configure(*before)


def worst_error(function, *arguments):
    """Return the largest error, in units in the last place."""
    if np.finfo(np.longdouble).nmant < 63:
        pytest.skip("long double is no more precise")
    true = getattr(np, function.__name__)(*map(np.longdouble, arguments))
    return (abs(function(*arguments) - true) / np.spacing(abs(true).astype(float))).max()


def assert_like_numpy(function, *arguments):
    outcomes = []
    for each in (function, getattr(np, function.__name__)):
        raised = set()
        with np.errstate(all="call", call=lambda kind, flags, raised=raised: raised.add(kind)):
            outcomes.append((each(*arguments)[0], raised))
    (got, raised), (expected, expected_raised) = outcomes
    if function.__name__ == "tanh":  # NumPy clears the underflow of a subnormal result.
        raised -= {"underflow"}
    assert raised == expected_raised, arguments
    if np.isnan(expected):
        assert np.isnan(got), arguments
    else:
        assert got == expected or abs(got - expected) <= 2e-16 * 2 * abs(expected), arguments
        assert np.signbit(got) == np.signbit(expected), arguments


@pytest.mark.parametrize("name", ARGUMENTS)
def test_results_are_within_a_unit(ours, name):
    random = np.random.default_rng(0)
    for draws in ARGUMENTS[name]:
        assert worst_error(ours(name), *(draw(random) for draw in draws)) < 1


@pytest.mark.parametrize("name", ARGUMENTS)
def test_special_values_and_exceptions_are_numpys(ours, name):
    function = ours(name)
    for values in itertools.product(EDGES, repeat=function.nin):
        assert_like_numpy(function, *(np.array([value, 0.75]) for value in values))


@pytest.mark.parametrize("name", ARGUMENTS)
def test_an_element_has_the_same_bits_wherever_it_stands(ours, name):
    function, random = ours(name), np.random.default_rng(1)
    arguments = random.uniform(0.1, 5, (function.nin, 203))
    arguments[:, ::7] = random.choice(EDGES, (function.nin, 29))
    with np.errstate(all="ignore"):
        expected = function(*arguments)
        for key in (np.s_[1:], np.s_[::-1], np.s_[2::3], np.s_[5:8]):
            memory = arguments.copy()
            function(*memory[:, key], out=memory[0, key])
            assert memory[0, key].tobytes() == expected[key].tobytes()
            memory[0, key] = arguments[0, key]
            assert memory.tobytes() == arguments.tobytes()
        repeated = function(*np.broadcast_to(arguments[:, 1:2], (function.nin, 9)))
    assert (repeated == expected[1]).all()


def test_a_repeated_exponent(ours):
    power, x = ours("power"), even(0, 100)(np.random.default_rng(2))
    for exponent in REPEATED[:-2]:
        assert worst_error(power, x, exponent) < 1
    for exponent, value in itertools.product(REPEATED, EDGES):
        assert_like_numpy(power, np.array([value, 0.75]), exponent)
    assert (power(x, 2) == x * x).all()
    assert (power(x, 0.5) == np.sqrt(x)).all()


def test_results_that_are_doubles_are_exact(ours):
    twos = np.arange(-1022.0, 1024)
    assert (ours("exp2")(twos) == np.ldexp(1.0, twos.astype(int))).all()
    assert (ours("log2")(np.ldexp(1.0, twos.astype(int))) == twos).all()
    assert (ours("log10")([float(10**n) for n in range(23)]) == range(23)).all()
    rows = [(a, n, a**n) for a in range(-300, 300) for n in range(54) if abs(a**n) <= 2**53]
    base, exponent, result = np.array(rows, float).T
    assert (ours("power")(base, exponent) == result).all()
    assert (ours("power")(base**4, np.full(len(base), 0.25)) == abs(base)).all()
    assert (ours("hypot")(3 * twos, 4 * twos) == 5 * abs(twos)).all()


@pytest.mark.parametrize(
    "shape",
    [(1, 2, 300_001), (1, 5000, 3), (1, 3, 40_000), (9000, 7, 1), (40, 2100, 1), (37, 5, 700)],
)
def test_sums(every_build, shape):
    data = np.random.default_rng(3).random(shape)
    for axis in ((0, 2), 1):
        assert_like_twin("sum", data, axis=axis, tolerance=1e-14)
    data[0, -1, -1] = np.inf
    assert_like_twin("mean", data, axis=(0, 2), tolerance=1e-14)


def test_a_long_sum_loses_as_little_as_numpys():
    total = mx.nd.full(3_000_000, 0.1, dtype="float64").sum().item()
    assert total == pytest.approx(300_000, rel=2e-15, abs=0)
