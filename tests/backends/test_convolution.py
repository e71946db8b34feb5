from functools import partial

import numpy as np
import pytest
from scipy.special import expit, ndtr

from mxfront._ops.nn.convolution_kernels import convolve, convolve_transposed, correlate
from mxfront._ops.nn.windows import Window
from tests.backends.support import (
    assert_close,
    assert_like_twin,
    each_size_of_cache,
    kernels,
    values,
)

pytestmark = pytest.mark.usefixtures("every_build")

METHODS = ["direct", "depthwise", "winograd2", "winograd4"]
CHANNELS = [1, 2, 3, 8, 16, 17, 33, 64, 70]
CURVES = {
    None: lambda x: x,
    "sigmoid": expit,
    "tanh": np.tanh,
    "swish": lambda x: x * expit(x),
    "hard_swish": lambda x: x * (x + 3).clip(0, 6) / 6,
    "gelu": lambda x: x * ndtr(x),
}


def random_case(random, method):
    """Return a window, the number of groups, and the shapes of the data and the weight."""
    rank = int(random.integers(2 if "winograd" in method else 1, 4))

    def each(*choices):
        return tuple(random.choice(choices, rank).tolist())

    channels, filters = random.choice(CHANNELS[: 7 if rank == 3 else None], 2).tolist()
    groups, padding = int(random.choice([1, 1, 2, 3])), each(0, 0, 1, 3) + each(0, 0, 1, 3)
    kernel = each(1, 2, 3, 4) if rank == 3 else each(1, 1, 2, 3, 5, 7)
    dilation = each(1, 1, 2) if rank == 3 else each(1, 1, 1, 2, 9)
    window = Window(kernel, each(1, 1, 1, 2, 3), dilation, padding)
    if method == "depthwise":
        groups = channels
        channels, filters = random.choice([1, 1, 1, 1, 2, 3, 4], 2).tolist()
    elif method != "direct":
        window = Window((*kernel[:-2], 3, 3), (*window.stride[:-2], 1, 1), (1,) * rank, padding)
        groups = 1
    extras = random.integers((70, 22, 7)[rank - 1], size=rank).tolist()
    sizes = [
        max(span + extra - pad, 1)
        for span, extra, pad in zip(window.spans, extras, window.leading, strict=True)
    ]
    data = (int(random.integers(1, 4)), channels * groups, *sizes)
    return window, groups, data, (filters * groups, channels, *window.kernel)


def last(array):
    return np.moveaxis(array, 1, -1)


@pytest.mark.parametrize("wild", [False, True])
@pytest.mark.parametrize("method", METHODS)
def test_every_method_and_its_gradients(method, wild, every_build):
    random = np.random.default_rng([wild, every_build])
    for _ in range(8):
        check_all_three(random, method, random_case(random, method), wild)


def check_all_three(random, method, case, wild=False):
    from mxfront._backends.cpu.convolution import compiled

    window, groups, data_shape, weight_shape = case
    x, w = values(random, *data_shape, wild=wild), values(random, *weight_shape)
    bias = values(random, x.shape[1])
    with np.errstate(all="ignore"):
        y = convolve(x, w, window, groups)
        grad, wild_grad = values(random, *y.shape), values(random, *y.shape, wild=wild)
        of_data = convolve_transposed(wild_grad, w, window, groups, x.shape[2:])
        of_weight = correlate(grad, x, window, groups)
    ours = compiled(method, window, last(x).shape, last(y).shape, groups)
    for _ in each_size_of_cache():
        for got, expected in [
            (ours.convolve(last(x), w), last(y)),
            (ours.convolve_planes(x, w), y),
            (ours.gradient(last(wild_grad), w, False, bias), last(of_data) + bias),
            (ours.gradient(last(grad), last(x), True), of_weight),
        ]:
            assert_close(got.reshape(expected.shape), expected, context=str(case))


@pytest.mark.parametrize(
    ("channels", "filters", "side", "stride", "dilation", "pad"),
    [
        (24, 40, 1, 1, 1, 0),  # A plain product.
        (128, 9, 1, 2, 1, 1),  # Most pixels are passed over.
        (17, 19, 2, 2, 1, 0),  # Each pixel is under one tap.
        (3, 40, 7, 2, 1, 3),
        (40, 2, 3, 1, 1, 1),
        (64, 16, 3, 1, 25, 25),  # The taps are further apart than the image is wide.
    ],
)
def test_direct_layers_of_special_forms(channels, filters, side, stride, dilation, pad):
    window = Window((side, side), (stride, stride), (dilation, dilation), (pad,) * 4)
    case = window, 1, (2, channels, 22, 20), (filters, channels, side, side)
    check_all_three(np.random.default_rng(4), "direct", case)


@pytest.mark.parametrize("stride", [1, 2])
@pytest.mark.parametrize("wild", [False, True])
def test_depthwise_layers_of_three_taps(stride, wild, every_build):
    random = np.random.default_rng([stride, wild, every_build])
    for width in (3, 8, 33, 71):
        padding, rows = tuple(random.integers(4, size=4).tolist()), int(random.choice([1, 3, 3]))
        window = Window((rows, 3), (stride, stride), (1, 1), padding)
        case = window, 35, (2, 35, 5, width), (35, 1, rows, 3)
        check_all_three(random, "depthwise", case, wild)
        check_epilogue(random, "depthwise", case, turn=width)


@pytest.mark.parametrize("method", METHODS)
def test_packed_weights_and_epilogues(method, every_build):
    random = np.random.default_rng([2, every_build])
    for turn in range(8):
        check_epilogue(random, method, random_case(random, method), turn)


def check_epilogue(random, method, case, turn):
    from mxfront._backends.cpu.convolution import compiled

    window, groups, data_shape, weight_shape = case
    x, w = values(random, *data_shape, wild=turn % 8 >= 6), values(random, *weight_shape)
    scale, bias, slopes = values(random, 3, len(w))
    with np.errstate(all="ignore"):
        sums = last(convolve(x, (w.T * scale).T, window, groups)) + bias
        residual, residual_last = values(random, *sums.shape), turn % 2
        y = sums + residual * (1 - residual_last)
        curve, function = list(CURVES.items())[turn % len(CURVES)]
        y = function(np.where(y < 0, y * slopes, y).clip(-9, 12)) + residual * residual_last
    ours = compiled(method, window, last(x).shape, y.shape, groups)
    convolved = partial(ours.convolve, last(x), w, bias, scale, ours.pack(w, scale))
    out = residual if turn % 3 == 0 and "winograd" not in method else None
    got = convolved(slopes, residual, out, -9, 12, residual_last, curve)
    assert_close(got.reshape(y.shape), y, 1e-4, str(case))
    with np.errstate(all="ignore"):
        sloped, curved = np.where(sums < 0, sums * slopes, sums), function(sums)
    assert_close(convolved(slopes).reshape(y.shape), sloped, 1e-4, str(case))
    assert_close(convolved(curve=curve).reshape(y.shape), curved, 1e-4, str(case))
    assert_close(convolved(low=-2, high=9).reshape(y.shape), sums.clip(-2, 9), 1e-4, str(case))


@pytest.mark.parametrize("layout", ["NCW", "NWC", "NCHW", "NHWC", "NCDHW", "NDHWC"])
def test_operators_in_each_layout(layout):
    random, rank = np.random.default_rng(2), len(layout) - 2

    def arranged(*shape):
        array = values(random, *shape[: 2 + rank])
        return np.ascontiguousarray(last(array) if layout.endswith("C") else array)

    window = {
        "kernel": (3, 2, 2)[:rank],
        "stride": (2, 1, 1)[:rank],
        "layout": layout,
        "num_group": 2,
    }
    x, w = arranged(2, 6, 9, 8, 4), arranged(10, 3, 3, 2, 2)
    for pad in [1, "SAME", (0, 1, 2, 0, 1, 0)[: 2 * rank]]:
        assert_like_twin("Convolution", x, w, values(random, 10), num_filter=10, pad=pad, **window)
        back = arranged(2, 10, 5, 7, 3), w, values(random, 6)
        assert_like_twin("Deconvolution", *back, num_filter=6, no_bias=False, pad=pad, **window)
    grad = arranged(2, 10, 4, 7, 3)
    assert_like_twin("_convolution_output", x, w, grad, **window)
    assert_like_twin("_convolution_data_gradient", grad, w, x, **window)
    assert_like_twin("_convolution_weight_gradient", grad, x, w, **window)


@pytest.mark.parametrize("sizes", [(150,), (13, 11), (3, 4)])
def test_pointwise_layers_on_channel_first_images(sizes):
    random, window = np.random.default_rng(5), {"kernel": (1,) * len(sizes)}
    x, grad = values(random, 3, 21, *sizes, wild=True), values(random, 3, 10, *sizes)
    w, bias = values(random, 10, 21, *window["kernel"]), values(random, 21)
    assert_like_twin("Convolution", x, w, bias[:10], num_filter=10, **window)
    assert_like_twin("Deconvolution", grad, w, bias, num_filter=21, no_bias=False, **window)
    assert_like_twin("_convolution_data_gradient", grad, w, x, **window)
    assert_like_twin("_convolution_weight_gradient", grad, x, w, **window)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("sizes", [(61, 6), (50, 3, 3)])
def test_channel_first_images_in_bands(method, sizes):
    rank, groups = len(sizes), 9 if method == "depthwise" else 1
    stride = (1 if method == "winograd4" or rank == 2 else 2, *(1,) * (rank - 1))
    window = Window((3,) * rank, stride, (1,) * rank, (2, *(1,) * (2 * rank - 1)))
    case = window, groups, (5, 9, *sizes), (9 if groups > 1 else 8, 9 // groups, *window.kernel)
    check_all_three(np.random.default_rng(6), method, case, wild=True)


@pytest.mark.parametrize(("size", "channels"), [(40, 32), (9, 128), (2, 256)])
def test_layers_large_enough_for_several_blocks(size, channels):
    random = np.random.default_rng(3)
    x, grad = values(random, 2, 3, channels, size, size)
    w, window = values(random, channels, channels, 3, 3), {"kernel": (3, 3), "pad": 1}
    assert_like_twin("_convolution_output", x, w, grad, **window)
    assert_like_twin("_convolution_data_gradient", grad, w, x, **window)
    assert_like_twin("_convolution_weight_gradient", grad, x, w, **window)


def test_arrays_of_the_wrong_size_are_refused():
    ours = kernels.Convolution("direct", 1, 2, 2, 1, *[(n, n, 1, 1, 1, 0) for n in (1, 4, 4)])
    with pytest.raises(TypeError, match="32 contiguous elements"):
        ours.convolve(np.zeros(31, np.float32), np.zeros(4, np.float32))
