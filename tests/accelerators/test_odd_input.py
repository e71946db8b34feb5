"""No key, shape, dtype or operand crashes the interpreter: each is right or a plain error."""

import contextlib
import copy
import itertools
import operator

import numpy as np
import pytest

import mxfront as mx
from mxfront import autograd, nd, sym
from tests.ndarray.support import DTYPES, assert_holds, ramp

# What MXNet's API raises for bad input. SystemError, for one, is always a fault of ours.
ERRORS = (mx.MXNetError, TypeError, ValueError, IndexError, KeyError, OverflowError, MemoryError)

HUGE = [
    sign * size for size in (2**31, 2**32 + 1, 2**62, 2**63 - 1, 2**63, 10**30) for sign in (1, -1)
]


class Index:
    def __init__(self, value):
        self.value = value

    def __index__(self):
        return self.value

    def __repr__(self):
        return f"Index({self.value!r})"


ODD = [*HUGE, 0, -1, None, ..., 1.5, np.nan, np.inf, 1j, "1", b"1", (), [], [[]], [None], {}, {1}]
ODD += [object, int, Index(1), Index("1"), Index(2**70), np.uint64(2**64 - 1), np.True_, [2**70]]
ODD += [np.array(1), np.array([np.nan]), np.array(["a"]), np.array([1j]), [[0], [0, 1]]]
ODD += [slice("a"), slice(0, 0, 0), (None,) * 70, [0] * 70, range(0), iter([0])]

SHAPES = [(), (0,), (1,), (3, 0, 2), (4, 3), (1,) * 20 + (2, 3)]


@pytest.mark.parametrize("dtype", ["int8", "float64"])
def test_slices_with_huge_parts(dtype):
    reference = ramp((4, 3), dtype)
    array = nd.array(reference, dtype=dtype)
    parts = [None, 1, -1, *HUGE[4:]]
    for count, arguments in enumerate(itertools.product(parts, repeat=3)):
        for key in slice(*arguments), (slice(None, None, -1), slice(*arguments)):
            assert_holds(array[key], reference[key], key)
            array[key] = reference[key] = count % 100
    assert_holds(array, reference)


@pytest.mark.parametrize("position", HUGE)
def test_a_huge_position_is_out_of_range(position):
    array = nd.zeros((4, 3))
    keys = [position, (0, position), (..., position), Index(position), [position]]
    for key in [*keys, np.array([position], float), nd.array([position], dtype="float64")]:
        with pytest.raises(IndexError):
            array[key]
        with pytest.raises(IndexError):
            array[key] = 1
    assert not array.asnumpy().any()


@pytest.mark.parametrize(
    "key", [np.uint64([2**64 - 1]), [2**64 - 1], np.float32([np.nan]), [np.inf]], ids=str
)
def test_a_position_that_no_signed_integer_holds_is_out_of_range(key):
    with pytest.raises(IndexError):
        nd.zeros(4)[key]


@pytest.mark.parametrize(
    "key", [Index(1), (Index(-1), Index(2)), slice(Index(1), Index(9), Index(2))], ids=repr
)
def test_objects_with_an_index_method(key):
    assert_holds(nd.array(ramp((4, 3)))[key], ramp((4, 3))[key])


def test_an_index_method_that_drops_the_source():
    class Dropping:
        def __index__(self):
            holder.clear()
            return 1

    holder = [nd.arange(10_000).reshape(100, 100)]
    assert holder[0][Dropping(), Dropping()].asscalar() == 101


def test_a_list_that_shrinks_while_it_is_read():
    class Shrinking:
        def __index__(self):
            shape.clear()
            return 2

    shape = [Shrinking(), 2, 3]
    with contextlib.suppress(*ERRORS):
        assert nd.zeros(12).reshape(shape).size == 12


@pytest.mark.parametrize("rank", [9, 21, 32])
def test_many_dimensions(rank):
    reference = ramp((2, *[1] * (rank - 3), 3, 2))
    array = nd.array(reference)
    for expression in (
        "x[1]",
        "x[..., ::-1]",
        "x[..., [1, 0], :]",
        "x[(0,) * x.ndim]",
        "x.T",
        "x + x[1]",
        "x * x.T",
        "x.sum(axis=-2)",
        "x.reshape(-1).reshape(x.shape)",
    ):
        assert_holds(eval(expression, {"x": array}), eval(expression, {"x": reference}), expression)
    array[..., 1] = reference[..., 1] = -1
    assert_holds(copy.copy(array), reference)


@pytest.mark.parametrize("rank", [33, 63, 64, 65])
def test_more_dimensions_than_operators_take_are_right_or_refused(rank):
    shape = (1,) * (rank - 1) + (2,)
    pair = nd.ones(2)
    makers = [nd.ones, pair.reshape, lambda shape: pair[(None,) * (rank - 1)]]
    uses = ["x", "x[None]", "x[..., ::-1]", "x.T", "x * x", "x * pair", "x.sum(axis=0)"]
    for make, use in itertools.product(makers, uses):
        with contextlib.suppress(*ERRORS):
            result = eval(use, {"x": make(shape), "pair": pair})
            assert result.asnumpy().ravel().tolist() == [1, 1]


def test_too_many_dimensions():
    x = nd.ones(1)
    for make in nd.zeros, x.reshape, lambda shape: x[(None,) * len(shape)]:
        with pytest.raises(ERRORS):
            make((1,) * 200)


@pytest.mark.parametrize(
    "shape",
    [(2**63,), (2**62,), (2**32, 2**32), (2**31, 2**31, 4), (2**63 - 1, 2), (3, -2)],
    ids=str,
)
def test_impossible_shapes(shape):
    for make in nd.empty, nd.zeros, nd.ones, nd.ones(1).broadcast_to:
        with pytest.raises(ERRORS):
            make(shape)


@pytest.mark.parametrize("shape", [(2**62 + 1, 4), (2**32, 2**32, -1), (4, 2**64 + 1)], ids=str)
def test_a_product_that_wraps_round_is_not_the_size(shape):
    with pytest.raises(ERRORS):
        nd.ones(4).reshape(shape)


USES = {
    "read": lambda x, odd: x[odd],
    "read in a tuple": lambda x, odd: x[..., odd],
    "read as a step": lambda x, odd: x[::odd],
    "write at": lambda x, odd: operator.setitem(x, odd, 1),
    "write": lambda x, odd: operator.setitem(x, ..., odd),
    "write an element": lambda x, odd: operator.setitem(x, (0,) * x.ndim, odd),
    "add": operator.add,
    "divide": operator.truediv,
    "divide into": lambda x, odd: odd / x,
    "remainder in place": operator.imod,
    "power": operator.pow,
    "compare": operator.lt,
    "reshape": lambda x, odd: x.reshape(odd),
    "reshape with -1": lambda x, odd: x.reshape(odd, -1),
    "sum": lambda x, odd: x.sum(odd),
    "transpose": lambda x, odd: x.transpose(odd),
    "astype": lambda x, odd: x.astype(odd),
}


# NumPy 2.2 warns of these two, where later releases raise.
@pytest.mark.filterwarnings("ignore:In future, it will be an error for 'np.bool'")
@pytest.mark.filterwarnings("ignore:Out of bound index found")
@pytest.mark.parametrize("use", USES)
def test_odd_arguments_give_a_sound_result_or_an_error(use):
    for shape, dtype, odd in itertools.product(SHAPES, ["float32", "int32", "bool"], ODD):
        x = nd.ones(shape, dtype=dtype)
        try:
            result = USES[use](x, odd)
        except ERRORS:
            result = None
        except Exception as error:
            error.add_note(f"with {dtype}{shape} and {odd!r}")
            raise
        assert x.asnumpy().shape == shape
        if isinstance(result, nd.NDArray):
            assert result.asnumpy().shape == result.shape


@pytest.mark.parametrize(
    "dtype",
    [object, str, "S3", "i2", "u8", "c8", "M8[s]", "f4,f4", ("f4", 2), np.longdouble],
    ids=str,
)
def test_other_dtypes_are_refused(dtype):
    for make in nd.zeros, nd.empty, nd.array:
        with pytest.raises(ERRORS):
            make((1,), dtype=dtype)
    with pytest.raises(ERRORS):
        nd.from_numpy(np.zeros((2, 2), dtype)[:, :1])


def test_borrowed_memory_in_another_byte_order_or_out_of_alignment():
    unaligned = np.zeros(33, "uint8")[1:].view("float64")
    unaligned[:] = 1, 2, 3, 4
    for source in unaligned, unaligned.astype(unaligned.dtype.newbyteorder()):
        with contextlib.suppress(*ERRORS):
            assert_holds(nd.from_numpy(source) + 1, np.float64([2, 3, 4, 5]))


def test_memory_that_cannot_be_written_is_not_written():
    frozen = bytes(8)
    with contextlib.suppress(*ERRORS):
        nd.from_numpy(np.frombuffer(frozen, "float32"))[:] = 1
    assert not any(frozen)


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_byte_pattern_converts(dtype):
    raw = np.arange(256, dtype="uint8").repeat(8).view(dtype)
    x = nd.array(raw, dtype=dtype)
    assert [x.astype(to).shape for to in DTYPES] == [raw.shape] * len(DTYPES)


@pytest.mark.parametrize("cls", [nd.NDArray, sym.Symbol])
@pytest.mark.parametrize(
    "use",
    [repr, len, list, copy.copy, lambda x: x[0], lambda x: x + x, lambda x: x.T, lambda x: x.sum()],
)
def test_an_object_that_was_never_initialised(cls, use):
    blank = cls.__new__(cls)
    with contextlib.suppress(*ERRORS, AttributeError):
        use(blank)
    assert type(blank) is cls


def test_setting_the_state_again_leaves_views_sound():
    x = nd.arange(1000)
    view = x[500:]
    with contextlib.suppress(*ERRORS):
        x.__setstate__(nd.ones(1).__getstate__())
    nd.ones(1000)
    assert_holds(view, ramp(1000)[500:])


@pytest.mark.parametrize("shape", [(3,), (2, 2), (0,)])
def test_a_head_gradient_of_the_wrong_shape(shape):
    x = nd.ones(4)
    x.attach_grad()
    with autograd.record():
        y = x * 2
    with pytest.raises(mx.MXNetError):
        y.backward(nd.ones(shape))
