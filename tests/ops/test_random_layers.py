"""The distributions of the layers that draw random numbers."""

import numpy as np
import pytest

import mxfront as mx
from mxfront._ops import random_state


def in_training(layer, data, **attributes):
    random_state.seed(0)
    with mx.autograd.train_mode():
        return layer(data, **attributes)


@pytest.mark.parametrize("p", [0.1, 0.75, 1])
def test_dropout_drops_a_share_and_scales_the_rest(p):
    out = in_training(mx.nd.Dropout, mx.nd.ones(20_000), p=p).asnumpy()
    assert np.mean(out == 0) == pytest.approx(p, abs=0.01)
    np.testing.assert_allclose(out[out != 0] * (1 - p), 1, rtol=1e-6)


def test_dropout_shares_its_mask_along_axes():
    out = in_training(mx.nd.Dropout, mx.nd.ones((5, 40)), axes=(0,)).asnumpy()
    assert (out == out[0]).all()
    assert set(out[0]) == {0, 2}


def test_dropout_can_drop_outside_training():
    data = mx.nd.ones(200)
    data.attach_grad()
    with mx.autograd.record(train_mode=False):
        out = mx.nd.Dropout(data, mode="always")
    out.backward()
    assert set(out.asnumpy()) == {0, 2}
    np.testing.assert_array_equal(data.grad.asnumpy(), out.asnumpy())


def test_rrelu_draws_slopes_in_training_and_takes_their_mean_otherwise():
    data, given = -mx.nd.ones(20_000), {"act_type": "rrelu", "lower_bound": 0.2, "upper_bound": 0.6}
    slopes = -in_training(mx.nd.LeakyReLU, data, **given)[0].asnumpy()
    np.testing.assert_allclose(
        np.quantile(slopes, [0, 0.25, 0.5, 1]), [0.2, 0.3, 0.4, 0.6], atol=0.01
    )
    np.testing.assert_allclose(mx.nd.LeakyReLU(data, **given)[0].asnumpy(), -0.4, rtol=1e-6)
