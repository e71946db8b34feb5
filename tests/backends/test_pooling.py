import numpy as np
import pytest

import mxfront as mx
from tests.backends.support import assert_like_twin, values

pytestmark = pytest.mark.usefixtures("every_build")

LAYOUTS = {1: ["NCW", "NWC"], 2: ["NCHW", "NHWC"], 3: ["NCDHW", "NDHWC"]}


def check(random, channels, sizes, wild, **geometry):
    last = geometry["layout"].endswith("C")
    x = values(random, 2, *((*sizes, channels) if last else (channels, *sizes)), wild=wild)
    x = np.round(x * 2)  # Ties for the maximum.
    counted = {"count_include_pad": bool(random.integers(2))}
    for kind in ("max", "sum", "avg"):
        assert_like_twin("Pooling", x, pool_type=kind, **counted, **geometry)
    grad = values(random, *mx.nd.Pooling(mx.nd.array(x), **geometry).shape, wild=wild)
    assert_like_twin("_scatter_maxima", grad, x, **geometry)
    assert_like_twin("_unpool", grad, x, average=bool(random.integers(2)), **counted, **geometry)


@pytest.mark.parametrize("wild", [False, True])
def test_windows(wild, every_build):
    random = np.random.default_rng([wild, every_build])

    def ints(low, high, count):
        return tuple(random.integers(low, high, count).tolist())

    for _ in range(12):
        rank, convention = random.integers(1, 4), str(random.choice(["valid", "full", "same"]))
        check(
            random,
            random.choice([1, 3, 16, 21, 70]),
            ints(4, 10, rank),
            wild,
            kernel=ints(1, 5, rank),
            stride=ints(1, 4, rank),
            pad=() if convention == "same" else ints(0, 4, 2 * rank),
            pooling_convention=convention,
            layout=LAYOUTS[rank][random.integers(2)],
        )


@pytest.mark.parametrize("sizes", [(1,), (1500,), (2, 3), (7, 7), (13, 13), (3, 2, 5)])
def test_whole_channels(sizes):
    random = np.random.default_rng(2)
    for layout in LAYOUTS[len(sizes)]:
        check(random, 37, sizes, True, global_pool=True, layout=layout)


@pytest.mark.parametrize("sizes", [(4, 4), (8, 8), (6, 24), (4, 50), (5, 7)])
def test_halving(sizes):
    check(np.random.default_rng(4), 19, sizes, True, kernel=(2, 2), stride=(2, 2), layout="NCHW")


@pytest.mark.parametrize("layout", LAYOUTS[2])
def test_enough_work_for_threads(layout):
    random = np.random.default_rng(3)
    check(random, 275, (21, 22), True, kernel=(3, 3), stride=(2, 2), pad="SAME", layout=layout)


@pytest.mark.parametrize("sizes", [(3001,), (41, 40), (13, 12, 9)])
@pytest.mark.parametrize(("kernel", "stride"), [(3, 1), (3, 2), (2, 3)])
def test_threads_share_an_image(sizes, kernel, stride):
    rank = len(sizes)
    window = {"kernel": (kernel,) * rank, "stride": (stride,) * rank, "pad": (1,) * rank}
    check(np.random.default_rng(5), 40, sizes, True, layout=LAYOUTS[rank][1], **window)


@pytest.mark.parametrize(("layout", "sizes"), [("NWC", [60_000]), ("NHWC", [2, 30_000])])
def test_the_mean_of_a_long_window_keeps_its_precision(every_build, layout, sizes):
    data = mx.nd.full((1, *sizes, 2), 0.1)
    out = mx.nd.Pooling(data, kernel=sizes, pool_type="avg", layout=layout)
    np.testing.assert_allclose(out.asnumpy(), 0.1, rtol=1e-5)
