"""The convolution and pooling kernels against their definitions, with any padding per side."""

import itertools
import tracemalloc

import numpy as np
import pytest

import mxfront as mx
from mxfront._ops.nn import convolution_kernels, pooling_kernels
from mxfront._ops.nn.convolution_kernels import convolve, convolve_transposed, correlate
from mxfront._ops.nn.windows import Window, declared_window, legalized

SEEDS = range(60)


def draw(random, dilated):
    """Return a window, and spatial sizes that hold it."""
    rank = random.integers(1, 4)

    def some(low, high, count=rank):
        return tuple(random.integers(low, high + 1, count).tolist())

    stride, padding = some(1, random.choice([1, 3])), some(0, random.choice([0, 2]), 2 * rank)
    window = Window(some(1, random.choice([1, 3, 3])), stride, some(1, 1 + dilated), padding)
    return window, tuple(np.add(window.spans, some(0, 4)).tolist())


def each_patch(data, window, fill=0):
    """Return (batch, channel, *places, element), one place at a time."""
    sides = [(0, 0), (0, 0), *zip(window.leading, window.trailing, strict=True)]
    padded = np.pad(data, sides, constant_values=fill)
    axes = [
        [slice(start, start + span, gap) for start in range(0, size - span + 1, step)]
        for size, span, step, gap in zip(
            padded.shape[2:], window.spans, window.stride, window.dilate, strict=True
        )
    ]
    patches = np.stack([padded[(..., *cuts)] for cuts in itertools.product(*axes)], 2)
    return patches.reshape(*data.shape[:2], *map(len, axes), -1)


@pytest.fixture(params=["whole", "tiled"])
def _paths(request, monkeypatch):
    """Send small arrays down the paths of large ones too."""
    if request.param == "tiled":
        for name in ("_TILE_ELEMENTS", "_TILE_PLACES", "_SHORT_ROW"):
            monkeypatch.setattr(convolution_kernels, name, 3)
        monkeypatch.setattr(pooling_kernels, "_FEW_TAPS", 1)
        monkeypatch.setattr(pooling_kernels, "_SCRATCH_ELEMENTS", 200)


@pytest.mark.usefixtures("_paths")
def test_convolution_and_its_transposes():
    for seed in SEEDS:
        random = np.random.default_rng(seed)
        window, sizes = draw(random, dilated=True)
        batch, groups, channels, filters = random.integers(1, [4, 4, 3, 3]).tolist()
        data = random.normal(size=(batch, groups * channels, *sizes))
        weight = random.normal(size=(groups * filters, channels, *window.kernel))
        patches = each_patch(data, window)
        expected = np.einsum(
            "ngc...k,gfck->ngf...",
            patches.reshape(batch, groups, channels, *patches.shape[2:]),
            weight.reshape(groups, filters, channels, -1),
        ).reshape(batch, -1, *patches.shape[2:-1])
        out = convolve(data, weight, window, groups)
        np.testing.assert_allclose(out, expected, atol=1e-12, strict=True, err_msg=str(seed))

        grad = random.normal(size=out.shape)
        total = pytest.approx(np.sum(grad * expected))
        assert np.sum(convolve_transposed(grad, weight, window, groups, sizes) * data) == total
        assert np.sum(correlate(grad, data, window, groups) * weight) == total


@pytest.mark.usefixtures("_paths")
def test_pooling_and_its_transposes():
    for seed in SEEDS:
        random = np.random.default_rng(seed)
        window, sizes = draw(random, dilated=False)
        data, values = random.integers(-3, 3, (2, 2, 3, *sizes)).astype(float)  # With many ties.
        sums, patches = (
            each_patch(data, window).sum(-1),
            each_patch(data, window, np.finfo(float).min),
        )
        picked = np.take_along_axis(each_patch(values, window), patches.argmax(-1)[..., None], -1)
        grad = random.normal(size=sums.shape)
        for got, expected in (
            (pooling_kernels.sum_pool(data, window), sums),
            (pooling_kernels.max_pool(data, window), patches.max(-1)),
            (pooling_kernels.gather_maxima(values, data, window), picked[..., 0]),
        ):
            np.testing.assert_array_equal(got, expected, str(seed), strict=True)
        spread = pooling_kernels.sum_pool_transposed(grad, window, sizes)
        assert np.sum(spread * data) == pytest.approx(np.sum(grad * sums))
        scattered = pooling_kernels.scatter_maxima(grad, data, window)
        assert np.sum(scattered * values) == pytest.approx(np.sum(grad * picked[..., 0]))


@pytest.mark.parametrize(
    ("pad", "options", "padding"),
    [
        ((1, 0), {}, (1, 0, 1, 0)),
        ((1, 0), {"convention": "full"}, (1, 0, 2, 0)),
        ((), {"convention": "same"}, (0, 0, 1, 2)),
        ((), {"counts": (3, 4)}, (1, 1, 0, 1)),
    ],
)
def test_padding_is_legalized(pad, options, padding):
    window = declared_window((3, 3), (2, 2), (), pad, None)
    assert legalized(window, (6, 7), **options).padding == padding


@pytest.mark.parametrize("name", ["Convolution", "Deconvolution"])
def test_channels_last_is_channels_first_transposed(name):
    random = np.random.default_rng(0)
    arrays = [mx.nd.array(random.normal(size=shape)) for shape in [(2, 4, 5, 6), (4, 2, 3, 2)]]
    bias = mx.nd.arange(4)
    given = {"kernel": (3, 2), "stride": (2, 1), "num_filter": 4, "num_group": 2, "no_bias": False}
    layer = getattr(mx.nd, name)
    last = layer(*(a.transpose((0, 2, 3, 1)) for a in arrays), bias, layout="NHWC", **given)
    expected = layer(*arrays, bias, **given).transpose((0, 2, 3, 1))
    np.testing.assert_allclose(last.asnumpy(), expected.asnumpy(), atol=1e-5)


def test_scratch_memory_is_far_less_than_the_patches():
    data, weight = np.ones((2, 8, 200, 200), np.float32), np.ones((1, 8, 7, 7), np.float32)
    window = Window((7, 7), (1, 1), (1, 1), (3, 3, 3, 3))
    tracemalloc.start()
    try:
        grad = convolve(data, weight, window, 1)
        correlate(grad, data, window, 1)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 3 * data.nbytes  # All the patches would take 49 times the data.
