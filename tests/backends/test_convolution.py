import numpy as np
import pytest

from mxfront._ops.nn.convolution_kernels import convolve, convolve_transposed, correlate
from mxfront._ops.nn.windows import Window
from tests.backends.support import assert_close, assert_like_twin, kernels, values

pytestmark = pytest.mark.usefixtures("every_build")

CHANNELS = [1, 3, 8, 16, 17, 33, 70]


def random_case(random, method):
    """Return a window, the number of groups, and the shapes of the data and the weight."""

    def pair(low, high):
        return tuple(random.integers(low, high, 2).tolist())

    channels, filters = random.choice(CHANNELS, 2).tolist()
    groups, padding = int(random.choice([1, 1, 2, 3])), pair(0, 4) + pair(0, 4)
    window = Window(pair(1, 5), pair(1, 4), pair(1, 3), padding)
    if method == "depthwise":
        groups, channels, filters = channels, 1, 1
    elif method != "direct":
        groups, window = 1, Window((3, 3), (1, 1), (1, 1), padding)
    sizes = [span + extra for span, extra in zip(window.spans, pair(0, 22), strict=True)]
    data = (int(random.integers(1, 4)), channels * groups, *sizes)
    return window, groups, data, (filters * groups, channels, *window.kernel)


def last(array):
    return np.moveaxis(array, 1, -1)


@pytest.mark.parametrize("wild", [False, True])
@pytest.mark.parametrize("method", ["direct", "depthwise", "winograd2", "winograd4"])
def test_every_method_and_its_gradients(method, wild):
    from mxfront._backends.cpu.convolution import compiled

    random = np.random.default_rng(0)
    for _ in range(12):
        window, groups, data_shape, weight_shape = case = random_case(random, method)
        x, w = values(random, *data_shape, wild=wild), values(random, *weight_shape)
        with np.errstate(all="ignore"):
            y = convolve(x, w, window, groups)
            grad, wild_grad = values(random, *y.shape), values(random, *y.shape, wild=wild)
            of_data = convolve_transposed(wild_grad, w, window, groups, x.shape[2:])
            of_weight = correlate(grad, x, window, groups)
        ours = compiled(method, window, last(x).shape, last(y).shape, groups)
        for got, expected in [
            (ours.convolve(last(x), w), last(y)),
            (ours.gradient(last(wild_grad), w, False), last(of_data)),
            (ours.gradient(last(grad), last(x), True), of_weight),
        ]:
            assert_close(got.reshape(expected.shape), expected, context=str(case))


@pytest.mark.parametrize("method", ["direct", "depthwise", "winograd2", "winograd4"])
def test_packed_weights_and_epilogues(method):
    from mxfront._backends.cpu.convolution import compiled

    random = np.random.default_rng(1)
    for turn in range(8):
        window, groups, data_shape, weight_shape = case = random_case(random, method)
        x, w = values(random, *data_shape, wild=turn >= 6), values(random, *weight_shape)
        scale, bias, slopes = values(random, 3, len(w))
        with np.errstate(all="ignore"):
            y = last(convolve(x, w * scale[:, None, None, None], window, groups)) + bias
            residual, residual_last = values(random, *y.shape), turn % 2
            y = y + residual * (1 - residual_last)
            y = np.where(y < 0, y * slopes, y).clip(-9, 12) + residual * residual_last
        ours = compiled(method, window, last(x).shape, y.shape, groups)
        out = residual if turn % 3 == 0 and "winograd" not in method else None
        epilogue = slopes, residual, out, -9, 12, residual_last
        got = ours.convolve(last(x), w, bias, scale, ours.pack(w, scale), *epilogue)
        assert_close(got.reshape(y.shape), y, 1e-4, str(case))


@pytest.mark.parametrize("layout", ["NCW", "NWC", "NCHW", "NHWC"])
def test_operators_in_each_layout(layout):
    random, rank = np.random.default_rng(2), len(layout) - 2

    def arranged(*shape):
        array = values(random, *shape[: 2 + rank])
        return np.ascontiguousarray(last(array) if layout.endswith("C") else array)

    window = {"kernel": (3, 2)[:rank], "stride": (2, 1)[:rank], "layout": layout, "num_group": 2}
    x, w = arranged(2, 6, 9, 8), arranged(10, 3, 3, 2)
    for pad in [1, "SAME", (0, 1, 2, 0)[: 2 * rank]]:
        assert_like_twin("Convolution", x, w, values(random, 10), num_filter=10, pad=pad, **window)
        back = arranged(2, 10, 5, 7), w, values(random, 6)
        assert_like_twin("Deconvolution", *back, num_filter=6, no_bias=False, pad=pad, **window)
    grad = arranged(2, 10, 4, 7)
    assert_like_twin("_convolution_output", x, w, grad, **window)
    assert_like_twin("_convolution_data_gradient", grad, w, x, **window)
    assert_like_twin("_convolution_weight_gradient", grad, x, w, **window)


@pytest.mark.parametrize(("size", "channels"), [(40, 32), (9, 128), (2, 256)])
def test_layers_large_enough_for_several_blocks(size, channels):
    random = np.random.default_rng(3)
    x, grad = values(random, 2, 3, channels, size, size)
    w, window = values(random, channels, channels, 3, 3), {"kernel": (3, 3), "pad": 1}
    assert_like_twin("_convolution_output", x, w, grad, **window)
    assert_like_twin("_convolution_data_gradient", grad, w, x, **window)
    assert_like_twin("_convolution_weight_gradient", grad, x, w, **window)


def test_arrays_of_the_wrong_size_are_refused():
    ours = kernels.Convolution("direct", 1, 2, 2, 1, (4, 4, 1, 1, 1, 0), (4, 4, 1, 1, 1, 0))
    with pytest.raises(TypeError, match="32 contiguous elements"):
        ours.convolve(np.zeros(31, np.float32), np.zeros(4, np.float32))
