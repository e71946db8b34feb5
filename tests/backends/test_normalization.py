import numpy as np
import pytest

import mxfront as mx
from mxfront._ops.nn.normalized import NORMALIZED, NORMALIZED_GRADIENT
from tests.backends.support import assert_close, assert_like_twin, values

pytestmark = pytest.mark.usefixtures("every_build")

PLANES = [(1, 1), (2, 2), (3, 1), (7, 7), (8, 8), (9, 11)]
CASES = [((7, 21, *plane), 1) for plane in PLANES]
CASES += [((9, 300), -1), ((700, 3, 70), 2), ((5, 1, 9), 1), ((6, 9), 0), ((4, 6, 70, 71), 1)]


@pytest.mark.parametrize("wild", [False, True])
@pytest.mark.parametrize("training", [False, True])
def test_batch_norm(training, wild):
    random = np.random.default_rng(0)
    for shape, axis in CASES:
        x, grad = values(random, *shape, wild=wild) * 2 + 3, values(random, *shape)
        gamma, beta, mean, spread, *heads = values(random, 6, shape[axis])
        inputs = x, gamma, beta, mean, np.abs(spread)
        attrs = {"training": training, "fix_gamma": bool(random.integers(2)), "momentum": 0.7}
        assert_like_twin("BatchNorm", *inputs, axis=axis, **attrs)
        assert_like_twin("_contrib_BatchNormWithReLU", *inputs, axis=axis, **attrs)
        if axis == 1:
            assert_like_twin("BatchNorm_v1", *inputs, **attrs)
            assert_like_twin("_contrib_SyncBatchNorm", *inputs, use_global_stats=wild, **attrs)
        inputs = grad, x, gamma, mean, np.abs(spread), *heads
        assert_like_twin("_batch_norm_gradient", *inputs, axis=axis, of_batch=training)


@pytest.mark.parametrize("wild", [False, True])
@pytest.mark.parametrize("then", [None, "relu", "clip", "leaky"])
def test_batch_norm_with_what_follows_it(then, wild):
    random = np.random.default_rng(4)
    for shape, axis in [*CASES[3:], ((3, 41, 43, 13), 3), ((131, 1100), 1)]:
        x, other = values(random, *shape, wild=wild) + 3, values(random, *shape)
        gamma, beta, mean, spread = values(random, 4, shape[axis])
        inputs, training = (x, gamma, beta, mean, np.abs(spread)), bool(random.integers(3))
        attrs = {"axis": axis, "fix_gamma": not random.integers(3), "then": then}
        attrs |= {"low": -0.5, "high": 1, "slope": 0.2}
        assert_like_twin(NORMALIZED_GRADIENT, other, *inputs, of_batch=training, **attrs)
        attrs |= {"eps": 1e-3, "momentum": 0.7, "use_global_stats": False, "training": training}
        assert_like_twin(NORMALIZED, *inputs, **attrs)
        assert_like_twin(NORMALIZED, *inputs, other, adds=True, **attrs)


@pytest.mark.parametrize("shape", [(5000, 3), (50, 3, 101)])
def test_a_large_mean_does_not_spoil_the_variance(shape):
    x = values(np.random.default_rng(1), *shape) + 10_000
    x[0, 0] = 0  # The moments are taken about the first element.
    vectors = [mx.nd.ones(3) for _ in range(4)]
    with mx.autograd.train_mode():
        outputs = mx.nd.BatchNorm(mx.nd.array(x), *vectors, eps=0, output_mean_var=True)
    assert_close(outputs[2].asnumpy(), 1 / x.std((0, 2)[: x.ndim - 1], np.float64))


@pytest.mark.parametrize("wild", [False, True])
def test_sums(wild):
    random = np.random.default_rng(3)
    for shape, axis in CASES:
        x, factors = values(random, *shape, wild=wild), values(random, *shape)
        assert_like_twin("sum", x, axis=axis, exclude=True)
        assert_like_twin("mean", x, axis=0, keepdims=True)
        assert_like_twin("sum", x, keepdims=True, tolerance=0)
        assert_like_twin("_sum_to", x, x[0])
        assert_like_twin("_channel_sum", x, axis=axis)
        assert_like_twin("_channel_dot", x, factors, axis=axis)
