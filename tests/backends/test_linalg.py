"""Factorisations and products of small matrices, densities and histograms."""

import numpy as np
import pytest

import mxfront as mx
from tests.backends.support import assert_close, assert_like_twin, values


@pytest.mark.parametrize("side", [1, 2, 7, 37])
def test_matrices(every_build, side):
    random = np.random.default_rng(side)
    square, wide = values(random, 2, 3, side, side), values(random, 2, 3, side, side + 3)
    definite = wide @ wide.mT / side + np.eye(side, dtype=np.float32)
    for name in ("_linalg_inverse", "_linalg_det", "_linalg_slogdet", "_cofactors"):
        assert_like_twin(name, square)
    assert_like_twin("_linalg_gelqf", wide)
    assert_like_twin("_linalg_gelqf", square[0, 0])
    assert_like_twin("_linalg_syevd", square)
    assert_like_twin("_linalg_syrk", wide, transpose=True, alpha=2)
    assert_like_twin("_linalg_gemm", square, wide, wide, transpose_a=True, beta=2)
    for lower, rightside in np.ndindex(2, 2):
        one_half = np.where(np.tri(side, k=-1).T if lower else np.tri(side, k=-1), np.nan, definite)
        assert_like_twin("_linalg_potrf", one_half, lower=lower)
        assert_like_twin("_linalg_potri", one_half, lower=lower)
        for name in ("_linalg_trsm", "_linalg_trmm"):
            other = wide.mT.copy() if rightside else wide
            assert_like_twin(name, one_half, other, lower=lower, rightside=rightside)


@pytest.mark.parametrize("scale", [0, 1e-30, 1, 1e30])
def test_repeated_eigenvalues(every_build, scale):
    matrix = np.kron(np.eye(3), np.ones((5, 5))) * scale
    rows, found = (x.asnumpy().astype(float) for x in mx.nd.linalg.syevd(mx.nd.array(matrix)))
    assert_close(rows @ rows.T, np.eye(15))
    assert_close((rows.T * found) @ rows / (scale or 1), matrix / (scale or 1))


@pytest.mark.parametrize("name", ["inverse", "potrf"])
def test_one_singular_matrix_is_refused(name):
    with pytest.raises(np.linalg.LinAlgError):
        getattr(mx.nd.linalg, name)(mx.nd.array([np.eye(2), np.ones((2, 2))]))


def test_rounding_does_not_hide_that_a_matrix_is_singular(every_build):
    random = np.random.default_rng(0)
    for side in [3, 4, 9] * 5:
        matrix = random.integers(-9, 9, (side, side)).astype(np.float32)
        matrix[-1] = matrix[0] + matrix[1]
        if not np.linalg.det(matrix):
            assert mx.nd.linalg.det(mx.nd.array(matrix)).asscalar() == 0
            with pytest.raises(np.linalg.LinAlgError):
                mx.nd.linalg.inverse(mx.nd.array(matrix))


NAMES = "uniform normal gamma exponential poisson negative_binomial generalized_negative_binomial"


@pytest.mark.parametrize("count", [1, 19, 301])
def test_densities(every_build, count):
    random = np.random.default_rng(count)
    samples = np.round(values(random, 5, count) * 8 + 9) / 4
    samples[0, -1] = np.nan
    first = np.float32([0.3, 1, 2, 5, 40])
    for name in NAMES.split():
        second = first + 2 if name == "uniform" else np.float32([0.5, 0.2, 1, 0.9, 0.7])
        inputs = [samples, first, second][: 2 if name in ("exponential", "poisson") else 3]
        for is_log in (False, True):
            assert_like_twin(f"_random_pdf_{name}", *inputs, is_log=is_log, tolerance=1e-6)
    assert_like_twin("_random_pdf_dirichlet", abs(samples.T) / 20, first, is_log=True)


def test_a_large_count_keeps_its_precision(every_build):
    assert_like_twin("_random_pdf_poisson", np.float32([[1e6, 999_000]]), np.float32([1e6]))


@pytest.mark.parametrize("bins", [1, 30, 5000])
def test_histogram(every_build, bins):
    data = np.round(values(np.random.default_rng(bins), 9001, wild=True), 1)
    assert_like_twin("_histogram", data, bin_cnt=bins, range=(-1, 2), tolerance=0)
