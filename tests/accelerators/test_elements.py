"""The fast paths for elements and small arrays, against the general ones that they stand in for."""

import gc
import itertools
import operator
import weakref

import numpy as np
import pytest

import mxfront as mx

compiled = pytest.mark.skipif(
    mx.accelerators()["dispatch"] != "cython", reason="the twins have no such paths"
)
each_dialect = pytest.mark.parametrize("xp", [mx.nd, mx.np], ids=["nd", "np"])

SIGNS = {
    "add": "add", "sub": "subtract", "mul": "multiply", "truediv": "divide", "mod": "modulo",
    "pow": "power", "floordiv": "floor_divide", "and_": "bitwise_and", "or_": "bitwise_or",
    "xor": "bitwise_xor", "lshift": "left_shift", "rshift": "right_shift", "lt": "lesser",
    "le": "lesser_equal", "eq": "equal", "ne": "not_equal", "gt": "greater", "ge": "greater_equal",
}  # fmt: skip
VALUES = {
    "float32": [-7.5, -0.0, 0.1, 3, np.nan],
    "float64": [-np.inf, -2, 0.1, 2.0**24 + 1],
    "int32": [-(2**31), -7, 0, 3],
    "int64": [-1, 33, 2**53 + 1],
    "uint8": [3, 200],
    "int16": [-300],
    "uint32": [2**32 - 2],
    "bool": [False, True],
}
NUMBERS = [-2, 0, 1, 5, 2**40, 0.0, 0.1, 0.5, 2.0, 2.0**53, 1e-50, True]


def elements(xp):
    dtypes = [dtype for dtype in VALUES if xp is mx.np or dtype not in ("int16", "uint32")]
    arrays = [xp.array(np.array(VALUES[dtype], dtype), dtype=dtype) for dtype in dtypes]
    return [element for array in arrays for element in array]


def outcome(function, *arguments):
    try:
        result = function(*arguments)
    except (TypeError, ValueError, OverflowError, mx.MXNetError):
        return None
    return None if result is NotImplemented else np.array(result.asnumpy())


def assert_same(got, expected, context, exactly=True):
    assert (got is None) == (expected is None), context
    if got is not None:
        assert (got.dtype, got.shape) == (expected.dtype, expected.shape), context
        if got.tobytes() != expected.tobytes() and not np.isnan([got, expected]).all():
            assert not exactly, context
            np.testing.assert_array_max_ulp(got, expected, 2)


@compiled
@each_dialect
@pytest.mark.parametrize("sign", SIGNS)
def test_signs_between_elements(xp, sign):
    function, name, operands = getattr(operator, sign), SIGNS[sign], elements(xp)
    for a, b in itertools.product(operands, operands + NUMBERS):
        expected = outcome(a._combine, name, b, False)
        assert_same(outcome(function, a, b), expected, (a, b), sign != "pow")
    for a, b in itertools.product(NUMBERS, operands):
        expected = outcome(b._combine, name, a, True)
        assert_same(outcome(function, a, b), expected, (a, b), sign != "pow")


@compiled
@pytest.mark.parametrize("sign", ["add", "truediv", "mod", "floordiv", "xor"])
def test_signs_in_place_on_elements(sign):
    function, operands = getattr(operator, f"i{sign}"), elements(mx.np)
    for a, b in itertools.product(operands[::2], operands[1::2] + NUMBERS):
        got, expected = a.copy(), a.copy()
        outcome(function, got, b), outcome(expected._combine_in_place, SIGNS[sign], b)
        assert_same(got.asnumpy(), expected.asnumpy(), (a, b))


@pytest.mark.parametrize("dtype", VALUES)
def test_small_arrays_compare_and_mask_as_in_numpy(dtype):
    values = np.array(VALUES[dtype], dtype)
    x, column = mx.np.array(values, dtype), mx.np.array(values[:, None], dtype)
    assert_same((x < column).asnumpy(), values < values[:, None], dtype)
    assert_same((x[0] != x).asnumpy(), values[0] != values, dtype)
    assert_same(((x >= 1) ^ (x == x)).asnumpy(), (values >= 1) ^ (values == values), dtype)
    assert_same((x**2).asnumpy(), values**2 if dtype != "bool" else values * 1, dtype)
    assert_same(abs(x).asnumpy(), abs(values), dtype)


@pytest.mark.parametrize("name", ["sqrt", "exp", "log", "sin", "cos", "floor", "ceil", "abs"])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_functions_of_elements(name, dtype):
    for value in np.array(VALUES[dtype], dtype):
        with np.errstate(all="ignore"):
            expected = np.array(getattr(np, name)(value))
        got = getattr(mx.np, name)(mx.np.array(value, dtype)).asnumpy()
        assert_same(got, expected, value, exactly=False)


@each_dialect
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_small_products(xp, dtype):
    for shapes in itertools.product([(5,), (1, 5), (3, 5)], [(5,), (5, 1), (5, 4)]):
        a, b = (np.arange(np.prod(shape), dtype=dtype).reshape(shape) - 3 for shape in shapes)
        expected = np.atleast_1d(a @ b) if xp is mx.nd else np.array(a @ b)
        got = xp.array(a, dtype=dtype) @ xp.array(b, dtype=dtype)
        assert_same(got.asnumpy(), expected, shapes)


@each_dialect
def test_elements_become_numbers(xp):
    for element in elements(xp):
        value = element.asnumpy().item()
        assert (bool(element), repr(float(element))) == (bool(value), repr(float(value)))
        if np.isfinite(value):
            assert type(int(element)) is int
            assert int(element) == int(value)
    with pytest.raises(TypeError):
        operator.index(xp.ones(1)[0])


@each_dialect
@pytest.mark.parametrize("dtype", ["int32", "float32"])
def test_elements_as_indices_give_copies(xp, dtype):
    x, places = xp.arange(12).reshape(3, 4), xp.array([2, -1, 4], dtype=dtype)
    i, j, beyond = places
    element, row = x[i, j], x[i]
    x[i, j], x[0, i] = x[0, 1], beyond
    assert (element.shape, element.item(), row.sum().item()) == (i.shape, 11, 38)
    assert x.tolist() == [[0, 1, 4, 3], [4, 5, 6, 7], [8, 9, 10, 1]]
    with pytest.raises(IndexError):
        x[i, beyond] = 0


def test_an_element_that_is_assigned_passes_the_guard():
    x = mx.np.array([2.0, 3.0])
    x.attach_grad()
    with mx.autograd.record():
        y = (x * x).sum()
    x[0] = x[1]
    x[1] %= 2
    y.backward()
    assert (x.tolist(), x.grad.tolist()) == ([3, 1], [4, 6])


@each_dialect
def test_a_new_array_has_nothing_of_a_dead_one(xp):
    x = xp.ones((2, 300))
    for make in (lambda: x[0], lambda: x[:, :2] + 1):
        dead = make()
        dead.attach_grad(), dead.shape, dead.asnumpy()
        del dead
        watched = weakref.ref(make())
        new = x[:, :3] * 2
        assert watched() is None
        assert (new.shape, new.size, new.ndim, new.grad) == ((2, 3), 6, 2, None)
        assert new.tolist() == [[2, 2, 2]] * 2


def test_a_subclass_keeps_its_own_signs_and_its_end():
    ends = []

    class Own(mx.nd.NDArray):
        def __radd__(self, other):
            return "own"

        def __del__(self):
            ends.append(self.name)

    own = Own()
    own.name, own.cycle = "gone", own
    assert mx.nd.ones(1) + own == "own"
    del own
    gc.collect()
    assert ends == ["gone"]
