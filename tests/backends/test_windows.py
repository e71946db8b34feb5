"""A result depends on its own window only, whichever method computes it.

Each is held to float64, within a share of the magnitudes of its own terms. So a result whose terms
are all zero must be exact, and one beside a huge value gets no allowance for that.
"""

import numpy as np
import pytest

import mxfront as mx
from mxfront._ops.nn.convolution_kernels import convolve, convolve_transposed, correlate
from mxfront._ops.nn.windows import Window
from tests.backends.support import values

SAME = Window((3, 3), (1, 1), (1, 1), (1, 1, 1, 1))


def assert_own_window(got, function, a, b, context="", tolerance=1e-2):
    """Compare with a function that is linear in `a` and in `b`."""
    a, b = a.astype(np.float64), b.astype(np.float64)
    with np.errstate(all="ignore"):
        expected, terms = function(a, b), function(abs(a), abs(b))
    finite = np.isfinite(expected)
    np.testing.assert_array_equal(got[~finite], expected[~finite], context)
    errors, allowed = abs(got[finite] - expected[finite]), tolerance * terms[finite]
    assert (errors <= allowed).all(), f"{context}: {(~(errors <= allowed)).sum()} are wrong"


def spoilt(random, array, fill):
    """Return images with a random part set to `fill`: a pixel or a box, in one channel or all."""
    array = array.copy()
    corner, sides = random.integers(array.shape[2:]), random.choice([1, 1, 5, 99], array.ndim - 2)
    channels = random.choice([slice(None), random.integers(array.shape[1])])
    array[(slice(None), channels, *map(slice, corner, corner + sides))] = fill
    return array


def sparse(random, array, share):
    return array * (random.random(array.shape) < share)


IMAGES = {
    "huge": lambda random, x: spoilt(random, x, -1e9),
    "large": lambda random, x: spoilt(random, x, 1e4),
    "overflowing": lambda random, x: sparse(random, x, 0.01) * np.float32(1e35),
    "infinite": lambda random, x: spoilt(random, x, np.inf),
    "nan": lambda random, x: spoilt(random, x, np.nan),
    "black": lambda random, x: x * spoilt(random, np.zeros_like(x), 1),
    "tiny": lambda random, x: x * spoilt(random, np.full_like(x, 1e-20), 1),
    "sparse": lambda random, x: sparse(random, x, 0.02),
    "fading": lambda random, x: x * 0.1 ** np.arange(x.shape[-1], dtype=np.float32),
}
WEIGHTS = {
    "dense": lambda random, w: w,
    "pruned": lambda random, w: sparse(random, w, 0.02),
    "zero taps": lambda random, w: w * (np.arange(9).reshape(3, 3) == random.integers(9)),
    "zero filters": lambda random, w: (w.T * (random.random(len(w)) < 0.5)).T,
    "diagonal": lambda random, w: (w.T * np.eye(*w.shape[1::-1], dtype=np.float32)).T,
}


def last(array):
    return np.moveaxis(array, 1, -1)


def check_all_three(method, x, w, grad, window, context, groups=1):
    from mxfront._backends.cpu.convolution import compiled

    ours = compiled(method, window, last(x).shape, last(grad).shape, groups)

    def forward(x, w):
        return last(convolve(x, w, window, groups))

    def back(grad, w):
        return last(convolve_transposed(grad, w, window, groups, x.shape[2:]))

    for got, shape, function, operands in [
        (ours.convolve(last(x), w), last(grad).shape, forward, (x, w)),
        (ours.gradient(last(grad), w, False), last(x).shape, back, (grad, w)),
        (
            ours.gradient(last(grad), last(x), True),
            w.shape,
            lambda grad, x: correlate(grad, x, window, groups),
            (grad, x),
        ),
    ]:
        assert_own_window(got.reshape(shape), function, *operands, f"{context} to {shape}")


@pytest.mark.parametrize("images", IMAGES)
@pytest.mark.parametrize("method", ["winograd2", "winograd4"])
def test_tiles(method, images, every_build):
    random = np.random.default_rng(every_build)
    for name, weights in WEIGHTS.items():
        rank = int(random.choice([2, 2, 3]))
        channels, filters = random.choice([8, 16, 21, 40][: 6 - rank], 2).tolist()
        sizes = (3, *random.integers(5, 20 if rank == 2 else 11, 2).tolist())[-rank:]
        padding = tuple(random.integers(0, 4 if rank == 2 else 2, 2 * rank).tolist())
        window = Window((3,) * rank, (1,) * rank, (1,) * rank, padding)
        x = IMAGES[images](random, values(random, 2, channels, *sizes))
        grad = values(random, 2, filters, *window.counts(sizes))
        if images != "overflowing":
            grad = IMAGES["black" if images == "tiny" else images](random, grad)
        w = weights(random, values(random, filters, channels, *window.kernel))
        check_all_three(method, x, w, grad, window, name)


@pytest.mark.usefixtures("every_build")
@pytest.mark.parametrize("fill", [30, 300, 3000, 1e5])
@pytest.mark.parametrize("method", ["winograd2", "winograd4"])
def test_no_size_of_neighbour_costs_much_precision(method, fill):
    from mxfront._backends.cpu.convolution import compiled

    random = np.random.default_rng(5)
    x, w = values(random, 1, 32, 24, 24), values(random, 32, 32, 3, 3)
    x[:, :, ::7, ::5] = fill
    got = compiled(method, SAME, last(x).shape, last(x).shape, 1).convolve(last(x), w)
    got = got.reshape(last(x).shape)
    assert_own_window(got, lambda x, w: last(convolve(x, w, SAME, 1)), x, w, tolerance=3e-5)


@pytest.mark.usefixtures("every_build")
@pytest.mark.parametrize("rare", [1, 6])
def test_rare_channels_in_many_blocks_and_bands(rare):
    """A channel that is lit only in a corner gives most of its taps a gradient of exactly 0."""
    random = np.random.default_rng(1)
    x, grad = values(random, 2, 3, 48, 37, 30)
    x[:, :rare], grad[:, 2:, :2] = 0, 0
    x[1, :rare, 0, 0] = 1
    x[2, :, ::4] *= 1e4
    check_all_three("winograd4", x, values(random, 48, 48, 3, 3), grad, SAME, "rare")


@pytest.mark.usefixtures("every_build")
def test_rare_channels_of_a_volume():
    random = np.random.default_rng(6)
    x, grad = values(random, 2, 2, 48, 3, 9, 10)
    x[:, :2], grad[:, 2:, :, :2] = 0, 0
    x[1, :2, 0, 0, 0] = 1
    window = Window((3,) * 3, (1,) * 3, (1,) * 3, (1,) * 6)
    check_all_three("winograd4", x, values(random, 48, 48, 3, 3, 3), grad, window, "rare")


@pytest.mark.usefixtures("every_build")
@pytest.mark.parametrize("method", ["direct", "depthwise", "winograd2", "winograd4"])
@pytest.mark.parametrize("side", [3, 5])
def test_infinite_factors_at_the_border(method, side):
    """Padding is zeros that are multiplied, but it has no gradient to be multiplied."""
    random, groups = np.random.default_rng(2), 18 if method == "depthwise" else 1
    side = 3 if "winograd" in method else side
    window = SAME._replace(kernel=(side, side))
    x, w = values(random, 1, 18, 9, 9), values(random, 18, 18 // groups, side, side)
    grad = values(random, 1, 18, *window.counts((9, 9)))
    w[3, 0, 0, 0] = grad[0, 5, 0, 0] = np.inf
    check_all_three(method, x, w, grad, window, "infinite", groups)


@pytest.mark.parametrize("weight", [np.inf, np.nan])
def test_a_weight_reaches_only_the_places_of_its_tap(weight):
    w = mx.nd.ones((1, 1, 3, 3))
    w[0, 0, 0, 0] = weight
    out = mx.nd.Deconvolution(mx.nd.ones((1, 1, 6, 6)), w, kernel=(3, 3), num_filter=1)
    expected = np.zeros((8, 8), bool)
    expected[:6, :6] = True
    np.testing.assert_array_equal(~np.isfinite(out.asnumpy()[0, 0]), expected)


class Residual(mx.gluon.HybridBlock):
    def __init__(self):
        super().__init__()
        self.convolution = mx.gluon.nn.Conv2D(32, 3, padding=1, in_channels=32)
        self.norm = mx.gluon.nn.BatchNorm(in_channels=32, gamma_initializer="uniform")

    def hybrid_forward(self, F, x, shortcut):
        return F.LeakyReLU(self.norm(self.convolution(x)) + F.tanh(shortcut))


@pytest.mark.parametrize("fill", [0, 1e4, -1e9, np.inf, np.nan])
@pytest.mark.parametrize("weights", ["dense", "diagonal"])
def test_a_fused_layer(fill, weights):
    random = np.random.default_rng(3)
    x, shortcut = values(random, 2, 2, 32, 24, 24)
    x[..., 14:], x[:, 3, :, :7] = fill, 0
    net = Residual()
    net.initialize()
    net.convolution.weight.set_data(WEIGHTS[weights](random, values(random, 32, 32, 3, 3)))
    net.convolution.bias.set_data(values(random, 32))
    net.hybridize()
    got = net(mx.nd.array(x), mx.nd.array(shortcut)).asnumpy()
    net.cast("float64")
    expected = net(*[mx.nd.array(part, dtype="float64") for part in (x, shortcut)]).asnumpy()
    np.testing.assert_allclose(got[..., :13], expected[..., :13], atol=1e-4)
    np.testing.assert_array_equal(np.isfinite(got), np.isfinite(expected))


@pytest.mark.parametrize("name", ["Convolution", "Deconvolution"])
def test_a_window_of_zeros_gives_the_bias(name):
    random = np.random.default_rng(4)
    x, w, bias = values(random, 2, 32, 30, 30), values(random, 32, 32, 3, 3), values(random, 32)
    x[:, :, 11:] = 0
    arrays = [mx.nd.array(array) for array in (x, w, bias / 1000)]
    out = getattr(mx.nd, name)(*arrays, kernel=(3, 3), pad=(1, 1), num_filter=32, no_bias=False)
    assert (last(out.asnumpy())[:, 12:] == bias / 1000).all()
