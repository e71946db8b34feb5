"""The kernels on 8-bit integers give their NumPy twins' results, bit for bit where sums decide."""

import numpy as np
import pytest

import mxfront as mx
from mxfront._ops.nn.pooling import Pooling
from mxfront._ops.nn.windows import Window, last_layout
from mxfront._ops.operation import bind
from mxfront._ops.plan import Plan
from mxfront._ops.quantization import integers
from mxfront._ops.quantization.linear import DEQUANTIZE, LINEAR_SCALE, QUANTIZE
from tests.backends.support import each_size_of_cache, kernels, values

pytestmark = pytest.mark.usefixtures("every_build")


def planned(op, arrays, **attrs):
    plan = Plan(bind(op, attrs), [mx.nd.array(x, dtype=x.dtype) for x in arrays], 1, False)
    assert plan.kernel is not plan.twin
    return plan


def assert_alike(op, arrays, steps=0, **attrs):
    """Assert that results are within so many steps of bytes, or millionths of floats."""
    plan = planned(op, arrays, **attrs)
    got = plan.kernel(*arrays)
    with np.errstate(all="ignore"):
        expected = plan.twin(*arrays)
    context = f"{plan.operation} of {[(x.shape, x.dtype.name) for x in arrays]}"
    assert (got.shape, got.dtype) == plan.outputs[0], context
    unit = np.abs(expected[np.isfinite(expected)]).max(initial=0) * 2e-6
    allowed = steps * (unit if got.dtype == np.float32 else 1)
    np.testing.assert_allclose(np.float64(got), expected, rtol=0, atol=allowed, err_msg=context)


def assert_by_roles(op, named, steps=0, **attrs):
    assert_alike(op, list(named.values()), steps, roles=tuple(named), **attrs)


def any_bytes(random, shape, dtype=None):
    dtype = dtype or (np.uint8, np.int8)[random.integers(2)]
    return random.integers(256, size=shape, dtype=np.uint8).view(dtype)


def numbers(random, name, shape, scale):
    data = any_bytes(random, shape)
    arrays = data, np.float32([scale]), any_bytes(random, 1, data.dtype)
    return dict(zip(integers.with_range(name), arrays, strict=True))


def result(random, scale):
    return {"out_scale": np.float32([scale]), "out_zero": any_bytes(random, 1)}


def assert_layer(named, window, groups, method, steps=0, **attrs):
    weights = [named[role] for role in ("weight", "weight_zero", "scale")]
    form = {"num_group": groups, "method": method}
    pack = planned(integers.PACKED_INTEGERS, weights, kernel=window.kernel, **form).kernel
    attrs |= {"window": tuple(window), "filters": len(weights[0]), "reading": "images"}
    named = named | {"packed": pack(*weights)}
    assert_by_roles(integers.INTEGER_LAYER, named, steps, **form, **attrs)


def any_layer(random, method):
    """Return the inputs of a layer whose results are its sums, its window, and its groups."""
    rank, groups = int(random.integers(1, 4 if method == "direct" else 3)), 1
    channels, filters = random.choice([1, 3, 4, 8, 13, 32, 50, 70], 2).tolist()
    kernel, stride, dilate = (
        random.choice(x, rank) for x in ([1, 1, 2, 3, 5], [1, 1, 2, 3], [1, 1, 2])
    )
    if method == "depthwise":
        groups, channels, filters = channels, 1, 1
        kernel = np.full(rank, 3) if random.integers(2) else kernel  # It has a way of its own.
    elif method == "direct":
        groups, kernel = int(random.choice([1, 1, 3])), np.minimum(kernel, 5 if rank < 3 else 2)
    else:
        rank, kernel, stride, dilate = 2, np.array([3, 3]), np.array([1, 1]), np.array([1, 1])
    padding = random.integers(3, size=2 * rank) * random.integers(2)
    window = Window(*(tuple(x.tolist()) for x in (kernel, stride, dilate, padding)))
    sizes = np.add(
        window.spans,
        random.integers([300, 36, 4][rank - 1] // (1 + 2 * (method == "direct")) + 1, size=rank),
    )
    named = numbers(random, "data", (random.integers(1, 3), *sizes, channels * groups), 1)
    weight = any_bytes(random, (filters * groups, channels, *window.kernel), np.int8)
    zero, kind = np.zeros(1, np.int8), random.integers(4)
    if kind == 0:
        weight //= 2  # No sum of a pair can saturate.
    elif kind == 1:
        weight = any_bytes(random, weight.shape)
        zero = any_bytes(random, random.choice([1, len(weight)]), weight.dtype)
    named |= {"weight": weight, "weight_zero": zero, "scale": np.ones(len(weight), np.float32)}
    return named, window, groups


METHODS = ["direct", "depthwise", "winograd2", "winograd4"]


@pytest.mark.parametrize("method", METHODS)
def test_sums_are_exact(every_build, method):
    random = np.random.default_rng(every_build)
    for _ in each_size_of_cache():
        for _ in range(10):
            assert_layer(*any_layer(random, method), method)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("pair", [(-128, -128), (127, 127), (64, 64), (64, 65), (-64, -65)])
def test_the_largest_products_do_not_saturate(method, pair):
    groups, channels = (2, 2) if method == "depthwise" else (1, 460)
    weight = np.resize(np.int8(pair), (2, 3, 3, channels // groups)).transpose(0, 3, 1, 2).copy()
    data = np.zeros((3, 6, 6, channels), np.uint8)
    data[1], data[2, ::2, ::2] = 255, 255
    named = {"data": data, "data_scale": np.float32([1]), "data_zero": np.uint8([0])}
    named |= {"weight": weight, "weight_zero": np.int8([0]), "scale": np.ones(2, np.float32)}
    assert_layer(named, Window((3, 3), (1, 1), (1, 1), (1, 0, 0, 1)), groups, method)


def test_the_longest_sum_does_not_overflow():
    data = np.full((1, 1, integers.MOST_TERMS), 255, np.uint8)
    named = {"data": data, "data_scale": np.float32([1]), "data_zero": np.uint8([0])}
    named |= {"weight": data.mT.copy(), "weight_zero": np.uint8([0]), "scale": np.float32([1])}
    assert_layer(named, Window((1,), (1,), (1,), (0, 0)), 1, "direct")


@pytest.mark.parametrize("method", METHODS)
def test_epilogues(every_build, method):
    random = np.random.default_rng(every_build)
    for _ in range(12):
        named, window, groups = any_layer(random, method)
        filters, data, attrs = len(named["weight"]), named["data"], {}
        shape = (len(data), *window.counts(data.shape[1:-1]), filters)
        named["data_scale"] /= np.float32(8000 * named["weight"][0].size ** 0.5)
        named |= {"scale": values(random, filters), "bias": values(random, filters)}
        if kind := random.integers(3):
            floats = {"residual": values(random, *shape, wild=True)}
            named |= floats if kind == 1 else numbers(random, "residual", shape, 0.01)
            attrs["residual_last"] = bool(random.integers(4) == 0)
        if random.integers(4) == 0:
            named["slopes"] = values(random, filters)
        if random.integers(2):
            attrs |= {
                "low": float(random.choice([0, -0.5])),
                "high": float(random.choice([1, np.inf])),
            }
        if random.integers(4) == 0:
            attrs["curve"] = str(random.choice(["sigmoid", "swish", "gelu"]))
        if random.integers(4):
            named |= result(random, random.choice([0.02, 0.02, 0.001, -0.02]))
        assert_layer(named, window, groups, method, steps=1, **attrs)


@pytest.mark.parametrize("size", [1, 7, 33, 40_001])
def test_quantising_and_back_are_exact(every_build, size):
    random = np.random.default_rng(every_build)
    for scale in (0.5, 0.013, -0.1, 0):
        data, *steps = numbers(random, "data", size, scale).values()
        assert_alike(DEQUANTIZE, [data, *steps])
        halves = np.float32(random.integers(-600, 600, size) * scale / 2)
        for real in (halves, values(random, size, wild=True), values(random, size) * 1e30):
            assert_alike(QUANTIZE, [real, *steps])


@pytest.mark.parametrize("size", [0, 1, 13, 40_001])
@pytest.mark.parametrize("dtype", ["uint8", "int8"])
def test_covering(every_build, size, dtype):
    x = values(np.random.default_rng(every_build), size)
    odd = [np.append(x, np.float32(last)) for last in (np.nan, np.inf, -np.inf)]
    for data in (x, abs(x), -abs(x), x * 0, x * 1e-38, *odd):
        plan = planned(LINEAR_SCALE, [data], dtype=dtype)
        with np.errstate(all="ignore"):
            for got, expected in zip(plan.kernel(data), plan.twin(data), strict=True):
                np.testing.assert_array_equal(got, expected, strict=True)


def test_rescaling(every_build):
    random = np.random.default_rng(every_build)
    for _ in range(30):
        shape = (random.choice([1, 5, 700]), random.choice([1, 5, 32, 43]))
        named = {}
        for name in ("data", "residual")[: random.integers(1, 3)]:
            floats = {name: values(random, *shape, wild=True)}
            named |= numbers(random, name, shape, 0.02) if random.integers(4) else floats
        for role in ("shift", "scale", "bias"):
            named |= {role: values(random, shape[1])} if random.integers(3) == 0 else {}
        limits = {"low": 0.0, "high": 2.0} if random.integers(2) else {}
        assert_by_roles(integers.RESCALED, named | result(random, 0.03), 1, **limits)
    named = numbers(random, "data", 20_000, 0.1)
    same = {"out_scale": named["data_scale"], "out_zero": named["data_zero"]}
    assert_by_roles(integers.RESCALED, named | same)


def test_looking_up(every_build):
    random = np.random.default_rng(every_build)
    for size in (1025, 2048, 40_001, 1111):
        assert_alike(integers.LOOK_UP, [any_bytes(random, size), any_bytes(random, 256)])


@pytest.mark.parametrize("kind", ["max", "avg", "sum"])
def test_pooling(every_build, kind):
    random = np.random.default_rng(every_build)
    for _ in range(15):
        rank = int(random.integers(1, 4))
        sizes = {key: tuple(random.integers(1, 4, rank).tolist()) for key in ("kernel", "stride")}
        attrs = sizes | {
            "pad": tuple(random.integers(3, size=2 * rank).tolist()),
            "pooling_convention": str(random.choice(["valid", "full"])),
            "global_pool": bool(random.integers(5) == 0),
            "count_include_pad": bool(random.integers(2)),
        }
        pooling = bind(Pooling, attrs | {"pool_type": kind, "layout": last_layout(rank + 2)})
        shape = (2, *random.integers(3, 8, rank), random.choice([1, 5, 32, 70]))
        named = numbers(random, "data", shape, 0.1)
        if kind == "max":
            named |= {"out_scale": named["data_scale"], "out_zero": named["data_zero"]}
        elif random.integers(2):
            named |= result(random, 0.13)
        assert_by_roles(integers.INTEGER_POOLING, named, int(kind != "max"), pooling=pooling)


def test_the_bindings_check_their_arrays():
    row = (1, 1, 1, 1, 1, 0)
    layer = kernels.IntegerLayer(kernels.Convolution("direct", 1, 4, 2, 1, row, row, row), (2,))
    one, data = np.ones(1, np.float32), np.zeros(4, np.uint8)
    packed = layer.pack(np.ones(8, np.int16), np.ones(2, np.float32))
    for wrong in ((data[:3], one, data[:1], packed), (data, one, data[:1], packed[1:])):
        with pytest.raises(TypeError, match="expected"):
            layer.run(*wrong, *[None] * 7)
    with pytest.raises(TypeError, match="expected 256"):
        kernels.look_up(data, data)
