"""`SVRGModule`, against MXNet."""

import functools
from importlib import import_module

import numpy as np
import pytest

from tests.oracle import Cases, attempt

cases = Cases(__file__, rtol=1e-4, atol=1e-5)
test_matches_mxnet = cases.test()

X = np.random.RandomState(0).normal(size=(16, 3)).astype("float32")
Y = X @ np.float32([1, -2, 3])


def regression(mx, rows=16, update_freq=2, **options):
    net = mx.sym.FullyConnected(mx.sym.var("data"), num_hidden=1, name="fc")
    net = mx.sym.LinearRegressionOutput(net, name="softmax")
    kind = import_module(f"{mx.__name__}.contrib.svrg_optimization.svrg_module").SVRGModule
    return kind(net, update_freq=update_freq, **options), mx.io.NDArrayIter(X[:rows], Y[:rows], 4)


def fitted(mx, rows=16, epochs=2, **options):
    module, batches = regression(mx, rows, **options)
    module.fit(batches, None, "mse", initializer=mx.init.One(), num_epoch=epochs)
    return module.get_params()[0]


cases.add(fitted)
cases.add(functools.partial(fitted, rows=14), "a padded batch")


@cases.add
def by_hand(mx):
    module, batches = regression(mx)
    module.bind(batches.provide_data, batches.provide_label)
    module.init_params(mx.init.One())
    module.init_optimizer(optimizer_params={"learning_rate": 0.1, "momentum": 0.5})
    module.update_full_grads(batches)
    batches.reset()
    for batch in batches:
        module.forward_backward(batch)
        module.update()
    return module.get_params()[0], module.predict(batches)


@cases.add
def bad_frequencies(mx):
    return [attempt(lambda n=n: regression(mx, update_freq=n)) for n in (0, None, 1.5)]


@pytest.mark.parametrize("contexts", [1, 2])
def test_a_second_snapshot_starts_afresh(contexts):
    """MXNet adds the first mean into the second, so the formula is the reference."""
    import mxfront as mx

    found = fitted(
        mx, epochs=3, context=[mx.cpu(i) for i in range(contexts)], fixed_param_names=["fc_bias"]
    )
    weight = np.ones(3)
    for epoch in range(3):
        if epoch % 2 == 0:
            snapshot = weight.copy()
        for x in np.split(X, 4):
            weight -= 0.01 * (x.T @ x @ (weight - snapshot) / 4 + X.T @ (X @ snapshot - Y) / 16)
    np.testing.assert_allclose(found["fc_weight"].asnumpy()[0], weight, rtol=1e-5)
