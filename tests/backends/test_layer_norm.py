import numpy as np
import pytest

import mxfront as mx
from tests.backends.support import assert_like_twin, values

pytestmark = pytest.mark.usefixtures("every_build")

ROWS = [(7,), (5, 1), (3, 4, 16), (70, 37), (150, 768), (2, 9001)]
CASES = [*((shape, -1) for shape in ROWS), ((3, 70, 5), 1), ((2, 33, 41, 19), 1), ((9, 2), 0)]


@pytest.mark.parametrize("wild", [False, True])
def test_layer_norm_and_its_gradient(wild):
    random = np.random.default_rng(2)
    for shape, axis in CASES:
        x, grad = values(random, *shape, wild=wild) + 3, values(random, *shape)
        gamma, beta = values(random, 2, shape[axis])
        mean, std, *heads = values(random, 4, *grad.sum(axis, keepdims=True).shape)
        assert_like_twin("LayerNorm", x, gamma, beta, axis=axis)
        if not wild:  # Whether infinities cancel to NaN depends on the order of the terms.
            inputs = grad, x, gamma, mean, np.abs(std) + 0.1, *heads
            assert_like_twin("_layer_norm_gradient", *inputs, axis=axis)


@pytest.mark.parametrize("length", [3, 19, 24, 47, 100, 771])
def test_a_constant_row_gives_beta(length):
    data = mx.nd.array(np.random.default_rng(0).uniform(1, 1e6, (50, 1)).repeat(length, 1))
    out = mx.nd.LayerNorm(data, mx.nd.ones(length), mx.nd.zeros(length), eps=1e-12)
    assert not out.asnumpy().any()


def test_the_gradient_of_beta_adds_up_very_many_rows():
    data, beta = mx.nd.zeros((400_000, 2)), mx.nd.zeros(2)
    beta.attach_grad()
    with mx.autograd.record():
        out = mx.nd.LayerNorm(data, mx.nd.ones(2), beta)
    out.backward(mx.nd.full(out.shape, 0.1))
    np.testing.assert_allclose(beta.grad.asnumpy(), 40_000, rtol=1e-5)
