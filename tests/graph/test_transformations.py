"""The transformations' signatures, their effects, and what they refuse."""

import copy
import math
import pickle
import threading
from collections import namedtuple

import numpy as np
import pytest

import mxfront as mx
from mxfront import array_api as xp
from mxfront import autograd, graph
from mxfront._core.modes import modes
from mxfront.graph import grad, hessian, jacobian, value_and_grad, vmap
from tests.graph.derivatives import assert_close, differences, looped, mapped, ours, plain

X = np.array([0.5, -1.25, 2.0])
BATCH = np.random.default_rng(0).uniform(-1, 1, (5, 3))
Layer = namedtuple("Layer", "weight bias")
MAKERS = {"array_api": ours, "np": mx.np.array, "nd": mx.nd.array}


def cubes(x):
    return (x * x * x).sum()


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_each_dialect_gets_its_own_arrays(make):
    x, batch = make(X), make(BATCH)
    value, gradient = value_and_grad(cubes)(x)
    assert type(gradient) is type(x)
    assert gradient.dtype == x.dtype
    assert_close(plain(value).sum(), cubes(X))
    assert_close(gradient, 3 * X**2)
    assert_close(plain(hessian(cubes)(x)).reshape(3, 3), np.diag(6 * X))
    found = vmap(grad(cubes))(batch)
    assert type(found) is type(x)
    assert_close(found, 3 * BATCH**2)
    assert_close(plain(grad(lambda x, scale: cubes(x * scale), 1)(x, 2)).sum(), 12 * cubes(X))


def test_a_gradient_has_the_form_of_its_argument():
    def loss(model, x):
        return (model["layer"].weight @ x + model["layer"].bias).sum() * model["scales"][0]

    model = {"layer": Layer(BATCH, 0.5), "scales": [2, np.float32(7)], "none": None}
    found, of_x = grad(loss, argnums=(0, -1))(model, X)
    assert type(found["layer"]) is Layer
    assert type(found["scales"]) is list
    assert found["none"] is None
    assert_close(found["layer"].weight, np.tile(2 * X, (5, 1)))
    assert (found["layer"].bias, found["scales"][1]) == (10, 0)
    assert found["scales"][1].dtype == np.float32
    assert_close(of_x, 2 * BATCH.sum(0))


def test_aux_comes_off_the_tape():
    (value, aux), gradient = value_and_grad(lambda x: (cubes(x), {"x": x * 2, "n": "a"}), 0, True)(
        X
    )
    assert (float(value), aux["x"].tolist(), aux["n"]) == (cubes(X), list(2 * X), "a")
    assert aux["x"]._entry is None
    assert_close(gradient, 3 * X**2)
    assert_close(hessian(lambda x: (cubes(x), x + 1), has_aux=True)(X)[1], X + 1)


def test_jacobians_are_trees_within_trees():
    found = jacobian(lambda x, y: {"a": x * y, "b": 3.0}, (0, 1))(X, 2.0)
    assert_close(found["a"][0], 2 * np.eye(3))
    assert_close(found["a"][1], X)
    assert_close(found["b"][0], np.zeros(3))
    blocks = hessian(lambda p: cubes(p[0]) * p[1])([X, 2.0])
    assert_close(blocks[0][1], 3 * X**2)
    assert_close(blocks[1][0], 3 * X**2)
    assert jacobian(lambda x: x[:0])(X).shape == (0, 3)


def test_a_tall_jacobian_takes_a_pass_for_each_column():
    times = np.linspace(0, 1, 200_000).reshape(2, -1)

    def curve(p, unused):
        y = xp.exp(p[0] * times) * p[1]
        y[1] += p[2]
        return y

    found, zeros = jacobian(curve, (0, 1))(X, 1.0)
    assert_close(found, differences(lambda p: curve(p, 1.0), X))
    assert_close(zeros, times * 0)
    second = jacobian(lambda p: jacobian(curve)(p, 1.0)[0, -1])(X)
    assert_close(second, hessian(lambda p: curve(p, 1.0)[0, -1])(X))


def test_a_mapped_number_may_be_an_attribute():
    def clipped(x, top):
        return mx.nd.clip(x, -1, top)

    batch, tops = mx.nd.array(BATCH), mx.nd.array(BATCH[:, :1] + 1)
    assert_close(vmap(clipped)(batch, tops), np.minimum(BATCH, BATCH[:, :1] + 1))
    with pytest.raises(mx.base.MXNetError, match="gradient"):
        vmap(grad(lambda x, top: clipped(x, top).sum(), 1))(batch, tops)


def test_what_does_not_depend_on_an_argument_has_zeros():
    for function in (lambda x: 3.0, lambda x: (x > 0).sum(), lambda x: xp.floor(x).sum()):
        assert grad(function)(X).tolist() == [0, 0, 0]
    assert grad(grad(lambda x: 2 * x))(1.0) == 0


def test_gradients_share_no_memory():
    first, second = grad(lambda x, y: (x + y).sum(), (0, 1))(X, X)
    first[0] = 7
    assert second.tolist() == [1, 1, 1]
    batch = ours(BATCH)
    vmap(lambda x: x)(batch)[...] = 0
    assert_close(batch, BATCH)


def test_nested_derivatives_are_not_confused():
    assert grad(lambda x: x * grad(lambda y: x + y)(1.0))(1.0) == 1
    assert grad(lambda x: x * grad(lambda y: x * y)(x))(3.0) == 6
    assert grad(grad(grad(grad(lambda x: x**5))))(2.0) == 240
    assert grad(lambda x, y: (x * y).sum())(x := ours(X), x).tolist() == X.tolist()


def test_the_programs_own_tape_goes_through_and_stays_whole():
    x = ours(X)
    x.attach_grad()
    with autograd.record():
        y = x * 2
        total = vmap(grad(lambda z: cubes(z * y)))(BATCH).sum()
    grad(lambda z: (z * y).sum())(X)
    total.backward()
    assert_close(x.grad, 72 * X**2 * (BATCH**2).sum(0))


def test_only_arguments_that_are_passed_through_change():
    def function(x, other):
        x *= x
        other += 1
        return x.sum()

    x, other, batch = ours(X), np.zeros(1), BATCH.copy()
    assert_close(grad(function)(x, other), 2 * X)
    assert x.tolist() == X.tolist()
    assert other == 1
    assert_close(vmap(lambda x: function(x, ours([0.0])))(batch), (BATCH**2).sum(1))
    assert (batch == BATCH).all()


def test_a_buffer_can_serve_call_after_call():
    buffer = xp.zeros(3)

    def loss(x):
        buffer[1:] = x[1:] * 2
        return cubes(buffer)

    for _ in range(3):
        assert_close(grad(loss)(X), [0, *(24 * X[1:] ** 2)])


def _stored(x):
    np.zeros(3)[0] = x[0]


def _added(x):
    np.add(x, x, out=np.zeros(3))


LOSING = {
    "float": lambda x: float(x[0]),
    "complex": lambda x: complex(x[0]),
    "math": lambda x: math.sin(x[0]),
    "item": lambda x: x[0].item(),
    "tolist": lambda x: x.tolist(),
    "asnumpy": lambda x: x.asnumpy(),
    "asscalar": lambda x: x[:1].asscalar(),
    "asarray": np.asarray,
    "array": lambda x: np.array([x[0], x[1]]),
    "pickle": pickle.dumps,
    "stored": _stored,
    "added": _added,
}


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
@pytest.mark.parametrize("lose", LOSING.values(), ids=LOSING)
def test_a_gradient_is_never_dropped(make, lose):
    with pytest.raises((mx.base.MXNetError, ValueError)) as caught:
        grad(lambda x: [lose(x), x.sum()][1])(make(X))
    assert "gradient" in f"{caught.value} {caught.value.__cause__}"
    assert not (modes.recording)
    assert not (modes.scopes)


def test_looking_and_printing_are_allowed():
    def function(x):
        assert f"{x[0]:.1f} {x}".startswith("0.5 [")
        assert repr(x)
        scale = int(x[2]) + float(x.detach()[0]) + float(xp.floor(x[2])) + (x[0] > 0).item()
        return copy.deepcopy(x).sum() * scale if x[1] < 0 else 0.0

    assert grad(function)(X).tolist() == [5.5] * 3


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: grad(3), TypeError, "expected a function"),
        (lambda: grad(xp.sin)(X), TypeError, r"one number .* shape \(3,\)"),
        (lambda: grad(lambda x: None)(X), TypeError, "one number"),
        (lambda: grad(cubes)(np.arange(3)), TypeError, "real or complex numbers .* int64"),
        (lambda: grad(cubes)("a"), TypeError, "arrays or numbers"),
        (lambda: grad(cubes, 1)(X), TypeError, "argnums is 1"),
        (lambda: grad(cubes, (0, -1))(X), ValueError, "distinct"),
        (lambda: grad(cubes, has_aux=True)(X), TypeError, "a pair"),
        (lambda: grad(cubes)(X * 1j), TypeError, "holomorphic=False"),
        (lambda: vmap(cubes, None)(X), ValueError, "got none"),
        (lambda: vmap(xp.add)(X, BATCH), ValueError, r"\[3, 5\]"),
        (lambda: vmap(cubes, 1)(X), ValueError, "in_axes has 1"),
        (lambda: vmap(cubes, (0, 0))(X), ValueError, "in_axes that fit"),
        (lambda: vmap(cubes, 0, None)(X), ValueError, "differs"),
        (lambda: vmap(lambda x: x[x > 0])(BATCH), ValueError, "one shape"),
        (lambda: vmap(lambda x: (x,) if x > 0 else [x])(X), ValueError, "one form"),
        (lambda: vmap(grad(float))(X), mx.base.MXNetError, "gradient"),
        (lambda: grad(lambda x: vmap(float)(x).sum())(X), mx.base.MXNetError, "gradient"),
        (lambda: vmap(lambda i: ours(X)[i])(np.arange(4)), IndexError, "out of bounds"),
    ],
)
def test_misuse(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_axes_may_be_trees():
    def function(pair, named, *, shift):
        return {"sum": pair[0] * pair[1] + named["a"] + shift, "same": [named["b"]]}

    mapped = vmap(function, ((1, None), {"a": 0, "b": None}), {"sum": -1, "same": None})
    found = mapped((BATCH.T, X), {"b": X, "a": BATCH}, shift=BATCH[:, 0])
    assert_close(found["sum"], (BATCH * X + BATCH + BATCH[:, :1]).T)
    assert_close(found["same"][0], X)


@pytest.mark.parametrize("size", range(4))
def test_small_batches(size):
    assert_close(vmap(lambda x: x[:2] * 2)(BATCH[:size]), BATCH[:size, :2] * 2)


def test_nested_maps_see_outer_examples():
    found = vmap(lambda x: vmap(lambda y: (x * y)[xp.argmax(x + y)])(BATCH))(BATCH)
    assert_close(found, [[(x * y)[np.argmax(x + y)] for y in BATCH] for x in BATCH])


def _filled(np, x):
    counts = np.zeros(3, dtype=np.int64)
    counts[np.argmax(x)] += 2
    counts[0] += (x > 0).sum()
    counts[1] = x[2] * 5
    return counts


TABLE = np.arange(60.0).reshape(3, 4, 5)
BATCHED = {
    "integers": _filled,
    "tests": lambda np, x: (x > 0) & ~np.isnan(x),
    "casts": lambda np, x: (x * 9).astype(np.int32) // 2,
    "lists": lambda np, x: np.asarray([[x[0], 2.0], [3, x[1]]]),
    "adjacent": lambda np, x: np.asarray(TABLE)[:, np.argsort(x), np.argmax(x)],
    "apart": lambda np, x: np.asarray(TABLE)[np.argsort(x)[:, None], None, :, [1, -2]],
    "ellipsis": lambda np, x: (np.asarray(TABLE) * x[0])[1:, -np.argsort(x), ..., 2],
    "constant": lambda np, x: np.ones(2),
}
LOOPED = {
    "branch": lambda np, x: x if x[0] > -0.9 else -x,
    "float": lambda np, x: math.sin(x[0]),
    "count": lambda np, x: x[: int(x[0] > -0.9) + 1].sum(),
    "mask": lambda np, x: x[x > -0.9].sum(),
    "list": lambda np, x: np.asarray(X)[[np.argmax(x), 0]],
    "nonzero": lambda np, x: np.nonzero(x > -0.9)[0].sum(),
    "mapped view": lambda np, x: [y := np.zeros((3, 2)), y[np.argmax(x)].fill(1)][0],
}


@pytest.mark.parametrize("name", BATCHED | LOOPED)
def test_vmap_gives_what_a_loop_gives(name):
    function = (BATCHED | LOOPED)[name]
    found, is_whole = mapped(lambda x: function(xp, x), BATCH)
    expected = looped(lambda x: function(np, x), BATCH)
    assert_close(found, expected, 1e-14)
    assert found.dtype == expected.dtype
    assert is_whole == (name in BATCHED)


def test_vmap_has_the_effects_of_a_loop():
    total, last = xp.zeros(3), xp.zeros(3)
    assert_close(vmap(lambda x, total: total.__iadd__(x), (0, None))(BATCH, total), BATCH.cumsum(0))
    vmap(lambda x: last.__setitem__(..., x))(BATCH)
    assert_close(total, BATCH.sum(0))
    assert_close(last, BATCH[-1])
    random = np.random.default_rng(1)
    noise = vmap(lambda x: x + random.normal(size=3))(BATCH) - BATCH
    assert_close(noise, np.random.default_rng(1).normal(size=(5, 3)))


def test_vmap_follows_what_is_off_the_tape():
    def paused(x):
        with autograd.pause():
            return x * 2

    assert_close(vmap(paused)(BATCH), BATCH * 2)
    assert_close(vmap(grad(lambda x: (x * x.detach()).sum()))(BATCH), BATCH)
    assert_close(vmap(lambda x: float(grad(cubes)(x)[0]))(BATCH), 3 * BATCH[:, 0] ** 2)


def test_a_batch_with_large_values_on_the_way_is_taken_in_pieces(monkeypatch):
    monkeypatch.setattr("mxfront.graph._transformations.replay._MOST_ELEMENTS", 20)

    def loss(x):
        return xp.sin(x[:, None] * x).sum()

    assert_close(vmap(loss)(BATCH), looped(loss, BATCH))
    assert_close(grad(lambda x: vmap(loss)(x).sum())(BATCH), looped(grad(loss), BATCH))


def test_gradients_for_each_example_of_a_network():
    net = mx.gluon.nn.HybridSequential()
    net.add(mx.gluon.nn.Dense(4, "tanh"), mx.gluon.nn.LayerNorm(), mx.gluon.nn.Dense(1))
    net.initialize()
    net.hybridize()
    batch = mx.nd.array(BATCH)
    batch.attach_grad()
    with autograd.record():
        net(batch).backward()
    found, is_whole = mapped(grad(lambda x: net(x.reshape(1, 3))), batch)
    assert_close(found, batch.grad)
    assert is_whole


@graph.function
def halved(x):
    while (x * x).sum() > 0.5:
        x = x / 2
    return (x * x).sum()


def test_a_graph_function_is_a_function_like_any():
    expected = looped(lambda x: differences(halved.__wrapped__, x), BATCH)
    assert_close(vmap(grad(halved))(BATCH), expected)
    assert_close(grad(cubes).of(halved)(BATCH[0]), expected[0])


def test_threads_do_not_see_each_others_transformations():
    def function(x):
        thread = threading.Thread(target=lambda: found.append(grad(cubes)(2 * X)))
        thread.start()
        thread.join()
        return x

    found = []
    vmap(function)(BATCH)
    assert_close(found[0], 12 * X**2)


def test_a_loop_over_elements_makes_no_whole_arrays_on_the_way_back():
    def loss(x):
        y, total = xp.zeros(len(x)), 0.0
        for i in range(1, len(x)):
            y[i] = y[i - 1] * 0.5 + x[i]
            total = total + y[i] * y[i - 1]
        return total

    def note(operation, outputs, start):
        sizes.append(outputs[0].size)

    x, sizes = np.linspace(0, 1, 40), []
    mx.ndarray._observers.switch(note, on=True)
    try:
        found = grad(loss)(x)
    finally:
        mx.ndarray._observers.switch(note, on=False)
    assert_close(found, differences(loss, x))
    assert sizes.count(len(x)) < 5
