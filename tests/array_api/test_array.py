"""The standard's array object, dtypes and description of itself."""

import copy
import operator
import pickle

import numpy as np
import pytest

import mxfront as mx
from mxfront import array_api as xp

ARITHMETIC = ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow"]
BITWISE = ["and", "or", "xor", "lshift", "rshift"]
COMPARISONS = ["lt", "le", "gt", "ge", "eq", "ne"]


def assert_same(result, expected):
    assert type(result) is (xp.Array if type(expected) is np.ndarray else type(expected))
    np.testing.assert_allclose(getattr(result, "_view", result), expected, rtol=1e-6, strict=True)


def test_namespace():
    x = mx.np.zeros(2)
    assert x.__array_namespace__() is xp.ones(1).__array_namespace__(api_version="2024.12") is xp
    assert not hasattr(mx.nd.zeros(2), "__array_namespace__")
    with pytest.raises(ValueError, match="2030"):
        x.__array_namespace__(api_version="2030.12")


@pytest.mark.parametrize("name", ARITHMETIC + BITWISE + COMPARISONS)
def test_operators(name):
    apply = getattr(operator, f"__{name}__")
    for dtype in ("int16", "int32", "int64") + ("float32", "float64") * (name not in BITWISE):
        x, y = np.array([[7, 2, 3]], dtype), np.array([[2], [3]], np.uint8)
        ours = xp.asarray(x)
        for other, plain in ((xp.asarray(y), y), (mx.np.array(y, y.dtype), y), (y, y), (ours, x)):
            assert_same(apply(ours, other), apply(x, plain))
            assert_same(apply(other, ours), apply(plain, x))
        assert_same(apply(ours, 2), apply(x, 2))
        assert_same(apply(2, ours), apply(2, x))


@pytest.mark.parametrize("name", [*ARITHMETIC, *BITWISE])
def test_operators_in_place(name):
    apply = getattr(operator, f"__i{name}__")
    values = np.array([7, 2, 3], float if name == "truediv" else np.int16)
    x = xp.asarray(values, copy=True)
    assert apply(x, 2) is x
    assert_same(x, apply(values, 2))
    with pytest.raises(ValueError, match="shape"):
        apply(x, xp.ones((2, 3), dtype=x.dtype))
    with pytest.raises(TypeError):
        apply(x, 1j)


def test_unary_operators():
    values = np.array([-3, 4], np.int8)
    for apply in (operator.neg, operator.pos, operator.abs, operator.invert):
        assert_same(apply(xp.asarray(values)), apply(values))


@pytest.mark.parametrize("size", [2, 10_000])
def test_only_pythons_numbers_adapt_to_an_array(size):
    x = xp.ones(size, dtype=xp.float32)
    assert [(x * 2.0).dtype, (x * np.float64(2)).dtype] == [xp.float32, xp.float64]


@pytest.mark.parametrize("dtype", [xp.bool, xp.uint64, xp.float32, xp.complex64])
@pytest.mark.parametrize(
    "key",
    [(1, 2), (..., None, slice(None, None, -2)), np.array([True, False]), ([1, 0], [0, 2]), ()],
)
def test_indexing(dtype, key):
    values = np.arange(6).reshape(2, 3).astype(dtype)
    x = xp.asarray(values, copy=True)
    ours = xp.asarray(key) if isinstance(key, np.ndarray) else key
    assert_same(x[ours], values[key])
    for new in (dtype(7).item(), np.zeros(values[key].shape, dtype)):
        values[key], x[ours] = new, xp.asarray(new) if np.ndim(new) else new
        assert_same(x, values)


def test_scalar_conversions():
    assert complex(xp.asarray(1 + 2j)) == 1 + 2j
    assert int(xp.asarray(2**64 - 1, dtype=xp.uint64)) == 2**64 - 1
    assert "abc"[xp.asarray(1)] == "b"
    assert bool(xp.asarray(xp.nan))
    for convert in (float, int, operator.index):
        with pytest.raises(TypeError):
            convert(xp.asarray(1j))


def test_transposes_and_methods_keep_the_class_and_the_tape():
    values = np.arange(12.0).reshape(2, 2, 3)
    x = xp.asarray(values)
    x.attach_grad()
    with mx.autograd.record():
        assert_same(x[0].T, values[0].T)
        assert_same(x.round(1), values)
        y = x.mT * xp.asarray([1.0, 2.0])
    y.backward()
    assert_same(y, values.mT * [1, 2])
    assert_same(x.grad, np.ones((2, 2, 3)) * [[1], [2]])
    with pytest.raises(ValueError, match="2-dimensional"):
        xp.ones(3).mT  # noqa: B018


def test_copies_and_text():
    x = xp.asarray([1j, 2], dtype=xp.complex64)
    for duplicate in (pickle.loads(pickle.dumps(x)), copy.copy(x), copy.deepcopy(x)):
        assert_same(duplicate, x.asnumpy())
        assert not np.shares_memory(duplicate, x)
    assert repr(xp.arange(2)) == "array([0, 1])"
    assert repr(xp.ones((0, 2))) == "array([], shape=(0, 2), dtype=float64)"


def test_devices():
    x = xp.ones(2, device=mx.cpu(1))
    assert (x > 0).device == (2 * x).device == xp.zeros_like(x).device == mx.cpu(1)
    assert x.to_device(x.device) is x
    assert x.to_device("cpu").device == xp.__array_namespace_info__().default_device()
    with pytest.raises(ValueError, match="device"):
        xp.ones(2, device="cuda")


def test_functions_of_dtypes():
    x = xp.ones(2, dtype=xp.float32)
    assert xp.result_type(x, 1j) == xp.complex64
    assert xp.result_type(xp.int8, xp.uint8, 1) == xp.int16
    assert xp.can_cast(x, xp.float64)
    assert not xp.can_cast(xp.int64, xp.int32)
    assert xp.finfo(x).eps == xp.finfo(xp.complex64).eps == 2**-23
    assert (xp.iinfo(xp.int16).min, xp.iinfo(xp.uint64).max) == (-(2**15), 2**64 - 1)
    assert xp.isdtype(x.dtype, ("integral", "real floating"))
    assert xp.astype(x, x.dtype, copy=False) is x
    assert not np.shares_memory(xp.astype(x, x.dtype), x)
    assert_same(xp.astype(x, xp.uint16), np.ones(2, np.uint16))


def test_info_is_numpys():
    ours, numpys = xp.__array_namespace_info__(), np.__array_namespace_info__()
    assert ours.default_dtypes() == numpys.default_dtypes()
    for kind in (None, "integral", ("bool", "complex floating")):
        assert ours.dtypes(kind=kind) == numpys.dtypes(kind=kind)
    rank = ours.capabilities()["max dimensions"]
    assert (xp.ones((1,) * rank) + 1).ndim == rank
