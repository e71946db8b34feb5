"""Reductions and scans."""

import numpy as np
import pytest

from tests.backends.support import assert_like_twin, kernels, values

# Each has a shape and its reduced axes.
LAYOUTS = [
    ((1, 40001), (1,)),
    ((3, 20011), (1,)),
    ((1301, 3), (0,)),
    ((1301, 3), (1,)),
    ((131, 1031), (0,)),
    ((5, 37, 19), (1,)),
    ((70, 9, 1, 29), (0, 3)),
    ((2, 300, 5, 17), (1, 3)),
]


@pytest.mark.parametrize("wild", [False, True])
def test_reductions(every_build, wild):
    random = np.random.default_rng(0)
    for shape, axis in LAYOUTS:
        data = values(random, *shape, wild=wild)
        for name in ("sum", "mean", "max", "min", "nansum", "_square_sum"):
            assert_like_twin(name, data, axis=axis, tolerance=2e-7)
        for name in ("prod", "nanprod"):
            assert_like_twin(name, 1 + data / 1000, axis=axis)
        for order in (1, 2):
            assert_like_twin("norm", data * 1e20, axis=axis, ord=order, tolerance=2e-7)
        assert_like_twin("moments", data + 1e5, axes=axis, tolerance=2e-7)
        assert_like_twin("all_finite", data * 1e37)


@pytest.mark.parametrize("wild", [False, True])
@pytest.mark.parametrize("shape", [(3, 2001, 1), (1, 131, 531), (5, 37, 19), (700, 1, 3)])
def test_scans(every_build, shape, wild):
    data = values(np.random.default_rng(1), *shape, wild=wild)
    assert_like_twin("cumsum", data, axis=1, tolerance=2e-7)
    assert_like_twin("cumsum", data, tolerance=2e-7)
    assert_like_twin("_product_of_others", np.where(data > 3, 0, 1 + data / 1000), axis=1)
    for name in ("argmax", "argmin") if shape[2] > 1 else ():
        assert_like_twin(name, data.round(), axis=1, tolerance=0)


def test_gradients_of_repetitions(every_build):
    data, like = values(np.random.default_rng(2), 33, 57), np.zeros((11, 19), np.float32)
    assert_like_twin("_untile", data[:, :19].copy(), like, reps=(3, 1))
    assert_like_twin("_unrepeat", data[:11], like, repeats=3, axis=1)
    assert_like_twin("_spread", data[0], np.zeros((99, 57), np.float32), axis=0, share=True)


def test_sizes_that_do_not_fit_are_refused(every_build):
    data = np.zeros(6, np.float32)
    for extents in [(1, 2, 2, 2), (1, 0, 2, 3)]:
        with pytest.raises(TypeError):
            kernels.reduced("sum", extents, (2,), 1, data)
    with pytest.raises(TypeError):
        kernels.scanned("cumsum", (1, 2, 3), (3,), data)
