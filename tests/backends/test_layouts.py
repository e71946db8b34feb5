"""Resizing and the normalisations of one sample, with the channels first and last."""

import numpy as np
import pytest

import mxfront as mx
from tests.backends.support import assert_close, assert_like_twin, values
from tests.passes.test_prediction import as_written, program_of, seeded

SIZES = [1, 2, 3, 7, 16, 21, 37, 70]


def images(random, last, wild=False):
    batch, channels, *sides = random.integers(1, 4), *random.choice(SIZES, 3)
    shape = (batch, *sides, channels) if last else (batch, channels, *sides)
    return values(random, *shape, wild=wild), int(channels)


@pytest.mark.parametrize("method", ["nearest", "corners", "centres", "mean"])
def test_resizing(every_build, method):
    random = np.random.default_rng(0)
    for last, transposed, wild in np.ndindex(2, 2, 2):
        data, _ = images(random, last, wild)
        shape = list(data.shape)
        shape[2 - last : 4 - last] = random.choice(SIZES, 2)
        like = np.zeros(shape, np.float32)
        assert_like_twin("_resize_like", data, like, method=method, transposed=bool(transposed))


@pytest.mark.parametrize("last", [False, True])
def test_groups(every_build, last):
    random = np.random.default_rng(1)
    for case in range(8):
        data, channels = images(random, last, wild=case == 7)
        groups = int(random.choice([n for n in range(1, channels + 1) if channels % n == 0]))
        attrs = {"num_groups": groups, "_last": last}
        gamma, beta = values(random, 2, groups)
        assert_like_twin("GroupNorm", data + 3, gamma, beta, eps=0.1, **attrs)
        mean, std, *heads = values(random, 4, len(data), groups)
        inputs = values(random, *data.shape), data, gamma, mean, abs(std) + 1, *heads
        if case < 7:
            assert_like_twin("_group_norm_gradient", *inputs, **attrs)


@pytest.mark.parametrize("size", [7, 100, 1600])
def test_a_constant_group_gives_beta(every_build, size):
    data = mx.nd.array(np.random.default_rng(0).uniform(1, 1e4, (5, 6, 1)).repeat(size, 2))
    assert not mx.nd.InstanceNorm(data, mx.nd.ones(6), mx.nd.zeros(6), eps=1e-9).asnumpy().any()


@pytest.mark.parametrize("last", [False, True])
def test_neighbours(every_build, last):
    random = np.random.default_rng(2)
    for case in range(6):
        data, _ = images(random, last, wild=case > 3)
        head = values(random, *data.shape)
        l2 = {"mode": ["instance", "channel", "spatial"][case % 3], "eps": 0.1, "_last": last}
        assert_like_twin("L2Normalization", data, **l2)
        assert_like_twin("_l2_gradient", head, data, **l2)
        lrn = {"nsize": 1 + 2 * case, "alpha": 2, "beta": [0.75, 0.6][case % 2], "_last": last}
        assert_like_twin("LRN", data, **lrn)
        assert_like_twin("_lrn_gradient", head, data, **lrn)


X = 2, 6, 4, 5
NEAREST = {"sample_type": "nearest", "scale": 2}
CASES = [
    ("UpSampling", [X, (2, 3, 8, 5)], NEAREST),
    ("UpSampling", [X, X], NEAREST | {"multi_input_mode": "sum"}),
    ("UpSampling", [X, (6, 1, 4, 4)], {"sample_type": "bilinear", "scale": 2, "num_filter": 6}),
    ("_contrib_BilinearResize2D", [X], {"height": 7, "scale_width": 0.5}),
    ("_contrib_BilinearResize2D", [X, (1, 2, 3, 9)], {"mode": "like"}),
    ("_contrib_AdaptiveAvgPooling2D", [X], {"output_size": (3, 2)}),
    ("Crop", [X], {"offset": (1, 2), "h_w": (2, 3)}),
    ("Crop", [X, (1, 1, 2, 2)], {"center_crop": True}),
    ("LRN", [X], {"nsize": 3, "alpha": 1}),
    ("InstanceNorm", [X, (6,), (6,)], {}),
    ("GroupNorm", [(*X, 3), (2,), (2,)], {"num_groups": 2}),
    *[("L2Normalization", [X], {"mode": mode}) for mode in ("instance", "channel", "spatial")],
]


@pytest.mark.parametrize(("name", "shapes", "attrs"), CASES)
def test_channels_last_give_the_same_values_and_gradients(name, shapes, attrs):
    function = getattr(mx.nd._internal if name.startswith("_") else mx.nd, name)
    assert "_last" not in f"{function.__signature__}{function.__doc__}"
    random, found = np.random.default_rng(3), []
    arrays = [values(random, *shape) for shape in shapes]
    for axis in (1, -1):
        inputs = [mx.nd.array(np.moveaxis(x, 1, axis) if x.ndim > 1 else x) for x in arrays]
        for x in inputs:
            x.attach_grad()
        with mx.autograd.record():
            out = function(*inputs, **attrs, _last=axis < 0)
        out.backward(out.detach().sin())
        results = [x.asnumpy() for x in (out, *(x.grad for x in inputs))]
        found.append([np.moveaxis(x, axis, 1) if x.ndim > 1 else x for x in results])
    for first, last in zip(*found, strict=True):
        assert_close(last, first)


def test_a_graph_stays_channel_last_from_layer_to_layer():
    def layer(x):
        return mx.sym.Convolution(x, kernel=(1, 1), num_filter=4)

    x = mx.sym.UpSampling(mx.sym.InstanceNorm(layer(mx.sym.var("data"))), **NEAREST)
    x = mx.sym.contrib.BilinearResize2D(mx.sym.LRN(x, nsize=3), height=5, width=7)
    x = mx.sym.GroupNorm(mx.sym.Crop(x, h_w=(4, 5), offset=(1, 0)), num_groups=2)
    symbol = layer(mx.sym.contrib.AdaptiveAvgPooling2D(mx.sym.L2Normalization(x), output_size=3))
    arrays = seeded(np.random.default_rng(4), symbol, X)
    (got,), (expected,) = [mx.nd.CachedOp(symbol)(*arrays)], as_written(symbol, arrays)
    assert_close(got.asnumpy(), expected.asnumpy())
    assert [each.op.name for each in program_of(symbol, X)].count("transpose") <= 2
    assert "_last" not in symbol.tojson()
