"""One call for all the weights gives what a call for each does."""

import numpy as np
import pytest

import mxfront as mx

NAMES = "sgd nag signum adam adamax nadam lamb adagrad adadelta rmsprop ftrl ftml"
SHAPES = [(3, 5), (0,), (70_001,), (1,)]


def trained(kind, calls, **options):
    random = np.random.default_rng(0)
    schedule = mx.lr_scheduler.FactorScheduler(1, 0.5)
    names = {0: "a_weight", 1: "b_weight", 2: "c_bias", 3: "d_gamma"}
    optimizer = kind(
        learning_rate=0.1, wd=0.1, lr_scheduler=schedule, param_idx2name=names, **options
    )
    optimizer.set_lr_mult({"a_weight": 2, 3: 0.5})
    updater = mx.optimizer.Updater(optimizer)
    weights = [mx.nd.array(random.standard_normal(shape)) for shape in SHAPES]
    for indices in calls:
        grads = [mx.nd.array(random.standard_normal(SHAPES[i])) for i in indices]
        updater(indices, grads, [weights[i] for i in indices])
    counts = optimizer._index_update_count, optimizer.num_update
    return [x.asnumpy() for x in weights], [x._storage.version for x in weights], counts


@pytest.mark.parametrize("name", NAMES.split())
def test_a_subclass_sees_each_weight_and_gets_the_same(name):
    kind, seen = mx.optimizer.Optimizer.opt_registry[name], []

    class Watching(kind):
        def _get_wds(self, indices):
            seen.append(len(indices))
            return super()._get_wds(indices)

    # The counts come to differ, and one weight is listed twice.
    calls = [[0, 1, 2, 3], [2, 3], [0, 1, 2, 3], [2, 0], [3, 3]]
    options = {"momentum": 0.9} if name in ("sgd", "nag") else {}
    np.testing.assert_equal(trained(kind, calls, **options), trained(Watching, calls, **options))
    assert sum(seen) == sum(map(len, calls))


def test_a_method_that_is_set_on_the_optimizer_is_called():
    optimizer, seen = mx.optimizer.Adam(), []
    optimizer.update = lambda index, *_: seen.append(index)
    mx.optimizer.Updater(optimizer)([0, 1], [mx.nd.ones(1)] * 2, [mx.nd.ones(1), mx.nd.ones(1)])
    assert seen == [0, 1]


def test_a_tape_keeps_the_weights_that_it_saw():
    weight, x = mx.nd.array([2, 3]), mx.nd.ones(2)
    x.attach_grad()
    with mx.autograd.record():
        y = x * weight
    mx.optimizer.Updater(mx.optimizer.SGD(learning_rate=1))([0], [mx.nd.ones(2)], [weight])
    y.backward()
    assert (weight.tolist(), x.grad.tolist()) == ([1, 2], [2, 3])
