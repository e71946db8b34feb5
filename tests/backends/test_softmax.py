import numpy as np
import pytest

import mxfront as mx
from tests.backends.support import assert_like_twin, values

pytestmark = pytest.mark.usefixtures("every_build")

ROWS = [(5, 1), (3001, 2), (50, 3), (8, 8), (19, 15), (3, 16), (7, 17), (300, 384), (3, 10_000)]
CASES = [*((shape, -1) for shape in ROWS), ((2, 2, 50, 51), 1), ((3, 70, 5), -2), ((9, 33), 0)]


@pytest.mark.parametrize("wild", [False, True])
def test_softmax_and_its_gradients(wild):
    random = np.random.default_rng(0)
    for shape, axis in CASES:
        x, grad = values(random, *shape, wild=wild), values(random, *shape)
        for name in ("softmax", "log_softmax", "softmin"):
            temperature = [None, 0.3, -2][random.integers(3)]
            assert_like_twin(name, x * 5, axis=axis, temperature=temperature)
        for log in (False, True):
            assert_like_twin("_softmax_gradient", grad, x, axis=axis, log=log)


def test_huge_and_masked_scores():
    x = np.float32([[3e30, -1e30, 1e30] * 7, [-np.inf] * 21, [-np.inf, -1e4, -2e4] * 7])
    for name in ("softmax", "log_softmax"):
        assert_like_twin(name, x, temperature=0.7)
        assert_like_twin(name, x[:, :3].copy(), temperature=0.7)


@pytest.mark.parametrize("dtype", ["int32", "int64", "float32"])
def test_lengths(dtype):
    random = np.random.default_rng(1)
    for size in (3, 37):
        x, length = values(random, 4, 9, size, wild=True), random.uniform(-2, size + 2, (4, 9))
        assert_like_twin("softmax", x, length.astype(dtype), use_length=True)
        x, length = values(random, 4, size, 9, wild=True), length.astype(dtype)
        assert_like_twin("softmax", x, length, use_length=True, axis=1)


@pytest.mark.parametrize("wild", [False, True])
def test_cross_entropy(wild):
    random = np.random.default_rng(3)
    for shape, axis in CASES:
        x = values(random, *shape, wild=wild) * 5
        head = x.sum(axis, keepdims=True, where=np.isfinite(x))
        index = random.integers(-2, shape[axis] + 2, head.shape).astype(np.float32)
        assert_like_twin("_picked_log_softmax", x, index, axis=axis, mode="wrap")
        assert_like_twin(
            "_picked_log_softmax_gradient", head, x + 1, index, axis=axis, tolerance=1e-4
        )
        if axis == -1:
            assert_like_twin("softmax_cross_entropy", x, index[:, 0] % shape[1])


def test_tiny_probabilities_keep_their_precision():
    x = np.linspace(-110, 0, 500, dtype=np.float32)
    exact = np.exp(x.astype(np.float64)) / np.exp(x.astype(np.float64)).sum()
    np.testing.assert_allclose(mx.nd.softmax(mx.nd.array(x)).asnumpy(), exact, 1e-6, 2e-45)


@pytest.mark.parametrize("size", [3, 70])
def test_logarithms_near_zero_keep_their_precision(size):
    x = np.full((size, size), -25, np.float32)
    np.fill_diagonal(x, 0)
    for axis in (0, 1):
        found = mx.nd.log_softmax(mx.nd.array(x), axis=axis).asnumpy()
        np.testing.assert_allclose(found.diagonal(), (1 - size) * np.exp(-25), 1e-5)
        ties = mx.nd.log_softmax(mx.nd.array(-x), axis=axis).asnumpy()
        np.testing.assert_allclose(ties[0, 1], -np.log(size - 1), 1e-6)


def test_layers():
    x = values(np.random.default_rng(2), 2, 3, 7)
    for mode in ("instance", "channel"):
        assert_like_twin("SoftmaxActivation", x, mode=mode)
    assert_like_twin("SoftmaxOutput", x, x[:, 0, 0])
    assert_like_twin("SoftmaxOutput", x, x[:, 0], multi_output=True)
    assert_like_twin("SoftmaxOutput", x, x[..., 0], preserve_shape=True)
