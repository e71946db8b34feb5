"""The steps of optimizers in C."""

import numpy as np
import pytest

import mxfront as mx
from mxfront._ops.registry import find
from mxfront.optimizer._stepping import step
from tests.backends.support import assert_close, assert_like_twin, values

STEPS = {
    "sgd_update": {},
    "signsgd_update": {},
    "sgd_mom_update": {"momentum": 0.9},
    "nag_mom_update": {"momentum": 0.9},
    "signum_update": {"momentum": 0.9, "wd_lh": 0.1},
    "rmsprop_update": {"clip_weights": 1.5},
    "adam_update": {"beta1": 0.8},
    "ftrl_update": {"lamda1": 0.3, "beta": 0.7},
    "rmspropalex_update": {"gamma2": 0.6, "clip_weights": 1.5},
    "ftml_update": {"t": 3},
}


def arrays_for(name, size, wild):
    random = np.random.default_rng(size)
    states = [abs(values(random, size)) for _ in find(name).inputs[2:]]
    if name == "rmspropalex_update":
        states[0] += states[1] ** 2 + 1  # A mean square is at least the mean's square.
    return [values(random, size, wild=wild), values(random, size, wild=wild), *states]


@pytest.mark.parametrize("name", STEPS)
def test_steps_are_like_their_twins(every_build, name):
    limit = "clip_grad" if name == "ftml_update" else "clip_gradient"
    for size in (13, 40_003):
        for more in ({}, {"wd": 0.1, "rescale_grad": 0.5, limit: 0.4}):
            assert_like_twin(name, *arrays_for(name, size, True), lr=0.1, **STEPS[name], **more)


@pytest.mark.parametrize("name", STEPS)
def test_optimizers_take_them_in_place(name):
    expected, attrs = arrays_for(name, 37, False), {"lr": 0.1, **STEPS[name]}
    weight, grad, *states = arrays = [mx.nd.array(x) for x in expected]
    step(find(name), weight, grad, states, attrs)
    expected[0] = find(name)(*expected, **attrs)
    for got, wanted in zip(arrays, expected, strict=True):
        assert_close(got.asnumpy(), wanted)
    assert all(array._storage.version > grad._storage.version for array in (weight, *states))
