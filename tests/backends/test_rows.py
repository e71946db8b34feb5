import numpy as np
import pytest

import mxfront as mx
from tests.backends.support import assert_like_twin, values


@pytest.mark.parametrize("mode", ["clip", "wrap"])
@pytest.mark.parametrize(
    ("shape", "axis"), [((7,), 0), ((3, 5, 19), 1), ((4, 9), -1), ((3001, 97), 0)]
)
def test_gradient_of_take(every_build, shape, axis, mode):
    random, axis_size = np.random.default_rng(0), shape[axis]
    like = np.zeros(shape, np.float32)
    indices = random.integers(-2, axis_size + 2, (6, 11)).astype(np.float32)
    data = values(random, *like.take(np.zeros((6, 11), int), axis).shape, wild=True)
    assert_like_twin("_untake", data, like, indices, axis=axis, mode=mode)


@pytest.mark.parametrize("mode", ["clip", "wrap"])
@pytest.mark.parametrize("shape", [(1, 1), (3, 5, 19), (301, 997)])
def test_gradient_of_pick(every_build, shape, mode):
    random = np.random.default_rng(1)
    index = random.integers(-2, shape[-1] + 2, shape[:-1]).astype(np.int32)
    data, like = values(random, *shape[:-1], wild=True), np.zeros(shape, np.float32)
    assert_like_twin("_unpick", data, like, index, axis=-1, mode=mode)


def test_a_large_gradient_reaches_its_buffer(every_build):
    factor = values(np.random.default_rng(2), 301, 997)
    x = mx.nd.ones(factor.shape)
    x.attach_grad()
    row, version = x.grad[300], x.grad._storage.version
    with mx.autograd.record():
        y = x * mx.nd.array(factor)
    y.backward()
    np.testing.assert_array_equal(x.grad.asnumpy(), factor)
    np.testing.assert_array_equal(row.asnumpy(), factor[300])
    assert x.grad._storage.version > version


@pytest.mark.parametrize(
    ("shape", "row"), [((5, 3), (3,)), ((2, 3, 4, 9), (1, 4, 9)), ((67, 6301), (1, 6301))]
)
def test_gradient_of_a_bias(every_build, shape, row):
    data = values(np.random.default_rng(3), *shape, wild=True)
    assert_like_twin("_sum_to", data, np.zeros(row, np.float32))
