"""The steps of optimizers in C."""

import numpy as np
import pytest

import mxfront as mx
from mxfront._ops.registry import PRIMITIVES, find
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
    "lamb_update_phase1": {"t": 3},
    "_adagrad_update": {"eps": 0.1},
    "_adadelta_update": {"rho": 0.8, "epsilon": 0.1},
    "_adamax_update": {},
    "_nadam_update": {"betas": (0.8, 0.9), "shares": (0.3, 0.6), "filled": 0.5, "epsilon": 0.1},
    "_lamb_update": {"t": 2, "upper_bound": 5.0},
}


def operator(name):
    return PRIMITIVES.get(name) or find(name)


def attributes(name, **more):
    plain = {"lr": 0.1, "wd": 0.0, "rescale_grad": 1.0, "clip_gradient": -1.0, "clip_grad": -1.0}
    return {k: v for k, v in (plain | more).items() if k in operator(name).attributes} | STEPS[name]


def arrays_for(name, size, wild):
    random = np.random.default_rng(size)
    states = [abs(values(random, size)) for _ in operator(name).inputs[2:]]
    if name == "rmspropalex_update":
        states[0] += states[1] ** 2 + 1  # A mean square is at least the mean's square.
    return [values(random, size, wild=wild), values(random, size, wild=wild), *states]


@pytest.mark.parametrize("name", STEPS)
def test_steps_are_like_their_twins(every_build, name):
    clipped = {"wd": 0.1, "rescale_grad": 0.5, "clip_gradient": 0.4, "clip_grad": 0.4}
    for size in (13, 40_003):
        for more in ({}, clipped):
            arrays = arrays_for(name, size, wild=name != "_lamb_update")
            assert_like_twin(name, *arrays, **attributes(name, **more))


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_steps_on_several_weights_and_on_their_copies(every_build, dtype):
    random, sizes = np.random.default_rng(0), (1, 50_001, 13)
    each = {"lrs": (0.1, 0.2, 0.3), "wds": (0.0, 0.1, 0.2)}

    def groups(states):
        for size in sizes:
            weight, grad = values(random, 2, size)
            yield from (weight.astype(dtype), grad.astype(dtype))
            yield from (*abs(values(random, states, size)), weight)

    def check(name, states, *shared, **attrs):
        tolerance = 1e-3 if dtype is np.float16 else 2e-5
        shared = [np.array(x, np.float32) for x in shared]
        assert_like_twin(name, *groups(states), *shared, tolerance=tolerance, **attrs)

    check("multi_mp_sgd_mom_update", 1, num_weights=3, momentum=0.9, **each)
    check("preloaded_multi_mp_sgd_update", 0, *each.values(), num_weights=3)
    for rescale in (0.5, np.inf):
        check("_multi_mp_adamw_update", 2, [rescale], num_weights=3, etas=(1, 2, 3), **each)
    rates = {"learning_rates": each["lrs"], "wds": each["wds"], "step_count": (1, 2, 3)}
    check("_multi_mp_lamb_update", 2, num_tensors=3, **rates)
    assert_like_twin("multi_sum_sq", *groups(0), num_arrays=9)


def test_float16_is_read_and_rounded_as_numpy_does(every_build):
    every = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    with np.errstate(all="ignore"):
        for factor in np.float32([1, 1 + 2**-11, 0.5, 1.3]):
            zeros = mx.nd.zeros(every.shape)
            grad = mx.nd.array(every, dtype=np.float16)
            got = mx.nd.mp_sgd_update(grad, grad, zeros, lr=-1, rescale_grad=float(factor))
            np.testing.assert_array_equal(zeros.asnumpy(), every.astype(np.float32) * factor)
            np.testing.assert_array_equal(got.asnumpy(), zeros.asnumpy().astype(np.float16))


def test_weights_that_share_memory_take_their_steps_in_turn(every_build):
    whole, size = mx.nd.zeros(200_000), 150_000
    updater = mx.optimizer.Updater(mx.optimizer.SGD(learning_rate=1))
    updater([0, 1, 2], [mx.nd.ones(size)] * 3, [whole[:size], whole[-size:], whole[:size]])
    np.testing.assert_array_equal(whole.asnumpy(), np.repeat([-2, -3, -3, -1], 50_000))


def test_out_makes_a_step_work_in_place():
    expected, attrs = arrays_for("adam_update", 37, False), attributes("adam_update")
    arrays = [mx.nd.array(x) for x in expected]
    assert mx.nd.adam_update(*arrays, out=arrays[0], **attrs) is arrays[0]
    expected[0] = find("adam_update")(*expected, **attrs)
    for got, wanted in zip(arrays, expected, strict=True):
        assert_close(got.asnumpy(), wanted)


@pytest.mark.parametrize("name", STEPS)
def test_optimizers_take_them_in_place(name):
    expected, attrs = arrays_for(name, 37, False), attributes(name)
    weight, grad, *states = arrays = [mx.nd.array(x) for x in expected]
    step(operator(name), weight, grad, states, attrs)
    expected[0] = operator(name)(*expected, **attrs)
    for got, wanted in zip(arrays, expected, strict=True):
        assert_close(got.asnumpy(), wanted)
    assert all(array._storage.version > grad._storage.version for array in (weight, *states))
