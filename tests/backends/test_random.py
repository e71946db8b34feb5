"""A seed gives the same numbers in C, on any threads and instruction set, as in NumPy."""

from functools import cache

import numpy as np
import pytest
from scipy import special, stats

import mxfront as mx
from mxfront._ops import random_state
from mxfront._ops.random import noise


def draws():
    random_state.seed(7)
    weights = np.random.default_rng(0).standard_normal((5, 1003), np.float32).clip(0)
    weights[1] = 0
    for count in (0, 1, 37, 20_001):
        yield from (draw((count,), np.float32) for draw in (noise.uniform, noise.normal))
        yield from (noise.integers(-3, high, (count,)) for high in (4, 2**32 - 3))
        yield from (noise.classes(weights[:, :n], count % 15_000) for n in (1, 70, 1003))
        yield noise.permutation(count)


@cache
def in_numpy():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(noise, "native_kernels", lambda: None)
        return list(draws())


def test_the_numbers_are_numpys(every_build):
    for got, expected in zip(draws(), in_numpy(), strict=True):
        np.testing.assert_array_equal(got, expected, strict=True)


def test_normal_numbers_are_the_quantiles_of_their_bits():
    bits = np.geomspace(1, 2**31 - 1, 50_000).astype(np.int32) | 1
    found = noise._normal(bits, noise._quantiles())
    np.testing.assert_allclose(found, -special.ndtri(bits / 2**32), rtol=0, atol=1.2e-6)


@pytest.mark.parametrize("weight", [-1, np.nan, np.inf])
def test_a_weight_out_of_range_is_refused(weight):
    with pytest.raises(mx.MXNetError, match="probabilities of at least 0"):
        mx.nd.random.multinomial(mx.nd.array([1] * 70 + [weight]))


@pytest.mark.parametrize(
    ("name", "parameters", "law"),
    [
        ("poisson", [[0.2, 550]], stats.poisson([[0.2], [550]])),
        ("negative_binomial", [[1, 9], [0.1, 0.6]], stats.nbinom([[1], [9]], [[0.1], [0.6]])),
    ],
)
def test_counts_from_a_table_follow_their_law(name, parameters, law):
    mx.random.seed(0)
    drawn = getattr(mx.nd.random, name)(*map(mx.nd.array, parameters), shape=50_000).asnumpy()
    marks = law.ppf([0.01, 0.2, 0.5, 0.8, 0.99])
    found = (drawn[:, None] <= marks[..., None]).mean(2)
    np.testing.assert_allclose(found, law.cdf(marks), atol=0.008)


def test_gamma_in_bulk_follows_its_law():
    mx.random.seed(0)
    shapes = [0.1, 0.9, 1, 2.5, 1000]
    drawn = mx.nd.random.gamma(mx.nd.array(shapes), mx.nd.full(5, 2), shape=50_000).asnumpy()
    for shape, row in zip(shapes, drawn, strict=True):
        assert stats.kstest(row, stats.gamma(shape, scale=2).cdf).pvalue > 0.001
