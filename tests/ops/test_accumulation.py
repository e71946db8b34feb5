"""Long sums in float16 and float32, forwards and backwards, against the same call in float64."""

import numpy as np
import pytest

import mxfront as mx
from mxfront import nd

# More terms than float16 can count, and enough for float32 to lose its fourth digit one by one.
COUNT = 70_000
TOLERANCES = {"float16": 4e-3, "float32": 2e-5}


class Inputs:
    """Makes variables whose values every dtype holds, and of which few are powers of two."""

    def __init__(self, array, dtype):
        self.array, self.dtype, self.variables = array, dtype, []
        self.random = np.random.RandomState(0)

    def values(self, shape):
        return np.asarray(self.random.choice([0.7, 0.9, 1.3], shape)).astype("float16")

    def __call__(self, *shape, scale=1):
        self.variables.append(self.array((self.values(shape) * scale).astype(self.dtype)))
        self.variables[-1].attach_grad()
        return self.variables[-1]

    def lines(self, axis, scale=1):
        return self(*((2, COUNT) if axis else (COUNT, 2)), scale=scale)

    def zeros(self, *shape):
        return self.array(np.zeros(shape, "int32"))


def results(call, array, dtype, *args):
    inputs = Inputs(array, dtype)
    with mx.autograd.record():
        output = call(inputs, *args)
    head = inputs.values(output.shape) * (0.125 if output.size > 9 else 1024)
    output.backward(array(np.asarray(head, output.dtype)))
    return [output.asnumpy(), *(x.grad.asnumpy() for x in inputs.variables)]


def check(call, array, dtype, *args):
    pairs = zip(*(results(call, array, each, *args) for each in (dtype, "float64")), strict=True)
    for got, expected in pairs:
        fits = abs(expected) < np.finfo(got.dtype).max * 0.99
        scale = abs(expected[fits]).max(initial=0) + np.finfo(dtype).smallest_normal
        limit = TOLERANCES[dtype] * scale
        np.testing.assert_allclose(got[fits], expected[fits], rtol=0, atol=limit)


def as_nd(values):
    return nd.array(values, dtype=values.dtype)


def cases(**calls):
    return pytest.mark.parametrize("call", calls.values(), ids=calls)


narrow = pytest.mark.parametrize("dtype", TOLERANCES)
each_axis = pytest.mark.parametrize("axis", [0, 1])


@narrow
@each_axis
@cases(
    mean=lambda v, axis: v.lines(axis).mean(axis),
    cumsum=lambda v, axis: nd.cumsum(v.lines(axis, 0.125), axis),
    norm=lambda v, axis: v.lines(axis, 1024).norm(axis=axis, out_dtype="float32"),
    moments=lambda v, axis: nd.moments(v.lines(axis, 256), axes=axis)[1] / 64,
    softmax=lambda v, axis: nd.softmax(v.lines(axis), axis=axis, dtype="float32") * 1024,
    layer_norm=lambda v, axis: nd.LayerNorm(v.lines(axis), v(COUNT), v(COUNT), axis=axis),
    l2=lambda v, axis: nd.L2Normalization(v.lines(axis)[None], mode=("channel", "spatial")[axis]),
    dot=lambda v, axis: nd.dot(v(1, COUNT, scale=0.5), v.lines(axis), transpose_b=axis),
)
def test_along_an_axis(call, axis, dtype):
    check(call, as_nd, dtype, axis)


@narrow
@cases(
    tile=lambda v: nd.tile(v(1, 2), (COUNT, 1)),
    repeat=lambda v: nd.repeat(v(1, 2), COUNT, 0),
    broadcast=lambda v: v(1, 2) * v(COUNT, 2),
    pad=lambda v: nd.pad(v(1, 1, 1, 2), "edge", (0, 0, 0, 0, COUNT, 0, 0, 0)),
    take=lambda v: nd.take(v(2, 3), v.zeros(COUNT)),
    embedding=lambda v: nd.Embedding(v.zeros(COUNT), v(2, 3), 2, 3),
    key=lambda v: v(2, 3)[v.zeros(COUNT)],
    gather_nd=lambda v: nd.gather_nd(v(2, 3), v.zeros(1, COUNT)),
    khatri_rao=lambda v: nd.khatri_rao(v(1, 2), v(COUNT, 2)),
    pooling=lambda v: nd.Pooling(v(1, COUNT, 2), (), "avg", True, layout="NWC"),
    lp_pooling=lambda v: nd.Pooling(v(1, 2, COUNT, scale=8), (), "lp", True, p_value=4),
    adaptive_pooling=lambda v: nd.contrib.AdaptiveAvgPooling2D(v(1, 1, 2 * COUNT, 2), 2),
    lrn=lambda v: nd.LRN(v(1, 4, 3, 3, scale=256), nsize=3),
    divided_by_a_count=lambda v: v(COUNT, scale=0.5).sum() / COUNT,
)
def test_operators(call, dtype):
    check(call, as_nd, dtype)


def test_a_short_running_sum_is_rounded_once():
    values = np.random.RandomState(0).randn(40, 30).astype("float16")
    expected = values.cumsum(1, "float64").astype("float16")
    np.testing.assert_array_equal(nd.cumsum(as_nd(values), 1), expected)
    assert nd.cumsum(nd.array([2048] + [1] * 8, dtype="float16"))[-1] == 2056


def test_adding_many_arrays():
    assert nd.add_n(*[nd.ones(1, dtype="float16")] * 3000).asscalar() == 3000


@cases(
    instance=lambda v: nd.InstanceNorm(v(2, 2, 50) + 64, v(2), v(2)),
    group=lambda v: nd.GroupNorm(v(2, 4, 50) + 64, v(2), v(2), num_groups=2),
    layer=lambda v: nd.LayerNorm(v(50, 8) + 64, v(8), v(8)),
)
def test_normalizing_halves_far_from_zero(call):
    def rounded(values):  # So that adding 64 is exact.
        return as_nd(np.round(values * 16) / 16)

    check(call, rounded, "float16")


@narrow
@each_axis
@cases(
    var=lambda v, axis: mx.np.var(v.lines(axis), axis),
    nanmean=lambda v, axis: mx.np.nanmean(v.lines(axis), axis),
    nanstd=lambda v, axis: mx.np.nanstd(v.lines(axis), axis),
    nancumsum=lambda v, axis: mx.np.nancumsum(v.lines(axis, 0.125), axis),
    average=lambda v, axis: mx.np.average(v.lines(axis), axis, v(COUNT, scale=2)),
    norm=lambda v, axis: mx.np.linalg.norm(v.lines(axis), 3, axis),
    trapezoid=lambda v, axis: mx.np.trapezoid(v.lines(axis), dx=0.125, axis=axis),
    einsum=lambda v, axis: mx.np.einsum("ij,k->k", v.lines(axis), v(2, scale=0.125)),
    numpys_std=lambda v, axis: np.std(v.lines(axis), axis),
)
def test_functions_of_np(call, axis, dtype):
    check(call, mx.np.array, dtype, axis)


def test_a_product_may_pass_beyond_the_range_of_float16():
    x = nd.array([[512, 1], [512, 1], [2**-10, 1]], dtype="float16")
    assert x.prod(0).asnumpy().tolist() == [256, 1]
    assert mx.np.cumprod(x.as_np_ndarray(), 0)[-1].tolist() == [256, 1]


def test_bytes_are_not_squared_or_negated_as_bytes():
    x = nd.array([-128, 100], dtype="int8")
    assert x.norm(ord=1, out_dtype="int32").asscalar() == 228
    assert x.norm(out_dtype="float32").asscalar() == pytest.approx(np.hypot(128, 100))


@pytest.mark.parametrize("dtype", ["float16", "int8"])
def test_a_histogram_of_narrow_weights(dtype):
    counts, _ = mx.np.histogram(mx.np.zeros(3000), [0, 1], weights=mx.np.ones(3000, dtype))
    assert counts.tolist() == [3000]


@pytest.mark.parametrize(("dtype", "position"), [("float16", 2049), ("int8", 128), ("uint8", 256)])
def test_a_position_that_the_dtype_cannot_hold_is_refused(dtype, position):
    x = nd.zeros((1, 3000), dtype=dtype)
    x[0, position - 1] = 1
    assert x.argmax(1).asscalar() == position - 1
    x[0, position] = 2
    for find in (lambda: x.argmax(1), (2 - x).argmin, x.argmax_channel):
        with pytest.raises(mx.MXNetError, match=f"cannot hold the position {position:,}"):
            find()


def test_a_flat_position_that_float32_cannot_hold_is_refused():
    with pytest.raises(mx.MXNetError, match="cannot hold the position"):
        nd.ravel_multi_index(nd.array([[4999], [4999]]), shape=(5000, 5000))
