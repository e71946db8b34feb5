import numpy as np
import pytest

import mxfront as mx
from mxfront._ops.nn.dropout import drawn_key, mask_of
from tests.backends.support import assert_like_twin, values


@pytest.mark.parametrize("p", [0, 0.1, 0.5, 1 - 1e-9, 1])
def test_masks_are_those_of_numpy(every_build, p):
    random = np.random.default_rng(0)
    for shape, axes in [((3,), ()), ((33, 31), ()), ((70, 1001), ()), ((5, 4, 19), (1,))]:
        data = values(random, *shape, wild=True)
        assert_like_twin("_dropped", data, drawn_key(), p=p, axes=axes)


@pytest.mark.parametrize("shape", [(0, 3), (7, 4099)])
def test_a_seed_settles_the_mask_in_every_dtype_and_in_the_gradient(every_build, shape):
    found = []
    for dtype in ("float32", "float64", "float16"):
        mx.random.seed(5)
        data = mx.np.ones(shape, dtype)
        data.attach_grad()
        with mx.autograd.record():
            out = mx.npx.dropout(data, p=0.75)
        out.backward()
        found += [out.asnumpy(), data.grad.asnumpy()]
    for each in found:
        np.testing.assert_array_equal(each, found[0])


def test_fates_are_independent():
    mx.random.seed(0)
    first, second = (mask_of(drawn_key(), (1 << 18,), 0.5, np.float64) - 1 for _ in range(2))
    # The correlations at all distances, within one mask and between two, are those of noise.
    for other in (first, second):
        sums = np.fft.irfft(np.fft.rfft(first) * np.fft.rfft(other).conj())[1:] / first.size**0.5
        assert sums.std() == pytest.approx(1, abs=0.01)
        assert np.abs(sums).max() < 5.5
