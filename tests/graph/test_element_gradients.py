"""Gradients of compiled loops over elements, against the plain function and finite differences."""

import gc
import random
import weakref

import numpy as np
import pytest

from mxfront import array_api as xp
from mxfront import autograd, graph
from mxfront._core.accel import numeric, traversal
from mxfront.array_api._chains import OPERATORS
from mxfront.base import MXNetError
from mxfront.graph import grad, hessian, jacobian, value_and_grad, vmap
from tests.graph.derivatives import assert_close, defined, differences, ours, plain

needs_programs = pytest.mark.skipif(numeric.Program is None, reason="the twin has no journal")

UFUNCS = [getattr(np, name) for name in OPERATORS if hasattr(getattr(np, name, None), "nin")]
CALLS = [
    *(f"np.{each.__name__}({['a[i]', 'a[i], b[i]'][each.nin - 1]})" for each in UFUNCS),
    *(f"a[i] {sign} b[i]" for sign in ("+", "-", "*", "/", "**", "%", "//")),
    *(f"a[i] * (a[i] {sign} b[i])" for sign in ("<", "<=", "==", "!=", ">", ">=")),
    *(f"a[i] ** {exponent}" for exponent in (0, 1, 2, 3, -1, 0.5, 2.5)),
    *("-a[i]", "+a[i]", "abs(a[i])", "2 ** a[i]", "0 ** a[i]", "3 / a[i]", "True - a[i]"),
    *("min(a[i], b[i])", "max(a[i], b[i])", "max(0, a[i], 1.0)", "min(a[i], 1) * b[i]"),
    *("np.maximum(a[i], 0)", "np.float32(0.1) * a[i]", "int(a[i]) * b[i]", "a[i] or b[i]"),
]


@pytest.mark.parametrize("call", CALLS)
def test_slopes_are_those_of_the_operators(call):
    points = [-2, -1, 0, 0.5, 1, 3]
    a, b = (ours(each.ravel()) for each in np.meshgrid(points, points))
    function = defined(
        f"t = np.zeros_like(a)\nfor i in range(len(a)):\n    t[i] = {call}\nreturn t.sum(), t",
        parameters="a, b",
    )
    with np.errstate(all="ignore"):
        ((_, values), found), ((_, expected_values), expected) = (
            value_and_grad(each, (0, 1), has_aux=True)(a, b)
            for each in (graph.function(function), function)
        )
    for one, other in zip((values, *found), (expected_values, *expected), strict=True):
        np.testing.assert_allclose(plain(one), plain(other), 1e-13, 1e-15)


@pytest.mark.parametrize("call", [x.replace("[i]", "") for x in CALLS if x.startswith("np.")])
def test_slopes_on_small_arrays(call):
    points = [-2, -1, 0, 0.5, 1, 3]
    a, b = map(ours, np.meshgrid(points, points, sparse=True))
    function = defined(f"return np.sum({call}) + np.linalg.norm(a * 0)", parameters="a, b")
    with np.errstate(all="ignore"):
        found, expected = (grad(f, (0, 1))(a, b) for f in (graph.function(function), function))
    for one, other in zip(found, expected, strict=True):
        np.testing.assert_allclose(plain(one), plain(other), 1e-13, 1e-14)


# Each is a view of an n by n array.
MATRICES = ["{}", "{}", "{}", "{}.T", "{}[::-1]", "view"]
ELEMENTS = ["{M}[i, j]", "{M}[j, 1]", "{M}[-1, i]", "{M}[i][j]", "row[j]", "s", "t", "0.3", "k[i]"]
NUMBERS = [
    "{E}", "{E} * {E}", "{E} - {E} / 3", "np.sin({E}) + {E}", "{E} / (2 + {E} ** 2)", "-{E}",
    "abs({E} - 0.123)", "max({E}, {E} + 0.01)", "np.tanh({E} + i)", "np.mean({M} * {E})",
]  # fmt: skip
STATEMENTS = [
    *["{M}[i, j] = {N}", "{M}[j, i] += {N}", "s = {N}", "t += {N}", "row[i] = {N}"] * 2,
    "s, t = t, np.cos({N})",
    "{M}[1, 1] *= np.cos({N})",
    "{M}[i] = {M}[:, j] * np.sin({N})",
    "{M}[1:, j] -= {N}",
    "{a} = {M} * np.cos({N})",
    "{a} = np.zeros((n, n))",
    "{a} = {M}",
    "row = {M}[j]",
    "view = {M}[:, ::-1]",
    "if {E} > 0.1: {M}[j, j] = {N}",
    "{M}[j] += np.sin({M}[i] - {E}) * k",
    "{a} *= np.cos({M}[:, j : j + 1] if i < j else row)",
    "{a} = np.tanh({M} @ {M} / n) - np.sin({M}[i].dot({M}) / n)",
    "row = k * 1; row[:3] = np.array([{N}, {E}, 1]) / (1 + np.linalg.norm({M}[j] + k))",
    "s = (np.dot({M}[:, i], k) + ({M} @ row).mean() + np.sum({M}[1:].copy()) / n) / n",
    "k = np.zeros(n); k[i] = {N}; k[1:] += {E}",
    "items = [{N}]; items.append({M}[i] * {E}); {M}[i, i] = {E}; s, row = items",
    "row = np.where({M}[i] > 0.05, row * {E}, np.cumsum(k) / n)",
    "{M}[1:] -= 0.2 * ({M}[:-1] - {M}[1:] * {E})",
    "{a} += np.sin({M} * {E}) / 2",
    "s = ({N}, {M})[0] + {M}.shape[0] / len(row)",
    "s = s + {M}[np.argmax(k + np.arange(n) / 99), int(abs({E}) + 0.01) % 3]",
]


def body_of(seed):
    draw = random.Random(seed)

    def filled(text):
        for mark, forms in ("{N}", NUMBERS), ("{E}", ELEMENTS), ("{M}", MATRICES), ("{a}", "abc"):
            while mark in text:
                text = text.replace(mark, draw.choice(forms).replace("{}", "{a}"), 1)
        return text

    lines = ["n = len(a)", "b, c, s, t = np.cos(a), np.ones((n, n)), a.sum() / a.size, 0.0"]
    lines += ["row, view, k = b[1], c.T, np.cos(np.arange(n) * 2.0)"]
    for _ in range(2):
        lines += ["for i in range(2):", "    for j in range(1, 3):"]
        lines += [" " * 8 + filled(each) for each in draw.choices(STATEMENTS, k=4)]
    lines += ["return np.sum(np.sin(a + 2 * b) * np.cos(c + view)) + np.sin(s - t) * row[0]"]
    return "\n".join(lines)


@pytest.mark.parametrize("seed", range(60))
def test_random_programs(seed):
    size = 13 if seed % 3 == 0 else 3  # Then only rows are small, and the rest makes chains.
    body, (a, *directions) = (
        body_of(seed),
        np.random.default_rng(seed).uniform(-1, 1, (3, size, size)),
    )
    by_numpy = defined(body, np, "a")
    value, found = value_and_grad(graph.function(defined(body, parameters="a")))(ours(a))
    assert_close(value, by_numpy(a.copy()), 1e-9)
    slopes = differences(lambda t: by_numpy(a + np.tensordot(t, directions, 1)), np.zeros(2))
    assert_close(np.tensordot(directions, plain(found)), slopes, 1e-4)


SMOOTHING = "for i in range(1, len(a)):\n    a[i] = np.sin(a[i - 1]) * a[i]\nreturn a[-1] + a[1]"
POINT = np.array([0.9, 1.2, -0.7, 1.5])


@needs_programs
@pytest.mark.parametrize(
    "body",
    [SMOOTHING,
     "for i in range(2, 900, 3):\n    a[i] = np.sin(a[i - 3])\nreturn a[899]",
     "v = a[:3]\nfor i in range(500):\n    v = np.array([1, v @ a[i:][:3] / 9, 1])\nreturn v[1]"],
)  # fmt: skip
def test_a_loop_is_a_few_nodes_on_the_tape(body):
    function = defined(body, parameters="a")

    def loss(a):
        result = graph.function(function)(a)
        assert len(traversal.topological([result._entry])) < 10
        return result

    a = np.random.default_rng(0).uniform(1, 2, 1500)  # Two pages of places.
    assert_close(grad(loss)(a), grad(function)(a), 1e-12)


@pytest.mark.parametrize(
    "transform",
    [hessian, jacobian, lambda f: grad(lambda a: grad(f)(a)[0]), lambda f: jacobian(grad(f)),
     lambda f: lambda a: vmap(grad(f))(xp.stack([a, 2 * a, 3 * a])),
     lambda f: grad(lambda a: vmap(f)(xp.stack([a, 2 * a, 3 * a])).sum()),
     lambda f: grad(lambda a: f(a) * f(a[::-1]) + (a * a).sum()),
     lambda f: lambda a: grad(f)(a.astype("f4"))],
)  # fmt: skip
def test_under_other_transformations(transform):
    function = defined(SMOOTHING, parameters="a")
    assert_close(transform(graph.function(function))(ours(POINT)), transform(function)(ours(POINT)))


def test_a_gradient_is_freed_without_the_collector():
    gc.disable()
    try:
        found = weakref.ref(grad(graph.function(defined(SMOOTHING, parameters="a")))(POINT))
        assert found() is None
    finally:
        gc.enable()


def test_a_recorded_gradient():
    function, a = defined(SMOOTHING, parameters="a"), ours(POINT)
    a.attach_grad()
    with autograd.record():
        slope = grad(graph.function(function))(a)[0]
    slope.backward()
    assert_close(a.grad, hessian(function)(POINT)[0])


@pytest.mark.parametrize(
    "body",
    ["return math.sin(a[0] * 2)", "return float(a[0] + a[1]) * a[2]", "return (a[0] * 2).item()",
     "a[1] = a[0] * 2\nreturn math.exp(a[1])"],
)  # fmt: skip
def test_a_lost_gradient_is_an_error(body):
    with pytest.raises(MXNetError, match="would lose the gradient"):
        grad(graph.function(defined(body, parameters="a")))(POINT)


def test_what_does_not_vary_may_leave_the_tape():
    body = "s = np.sum(a * a[0])\nreturn s * math.exp(np.floor(a[1]) * 2) + float(w[0] * 2) * a[2]"
    function, w = defined(body, parameters="a, w"), ours(POINT)
    w.attach_grad()
    assert_close(grad(graph.function(function))(POINT, w), grad(function)(POINT, w), 1e-12)


def test_detached_and_paused_views_are_constants():
    function = graph.function(defined("return a[0] * b[0] * w[0]"))

    def loss(a):
        with autograd.pause():
            view = a[1:]
        return function(a, view, a.detach())

    assert_close(grad(loss)(POINT), [POINT[1] * POINT[0], 0, 0, 0])


def test_an_element_that_is_only_compared_passes_on_no_nan():
    body = "roots = np.sqrt(a * 0)\nreturn a[1] * 2 if roots[0] < 1 else a[2]"
    assert_close(grad(graph.function(defined(body, parameters="a")))(POINT), [0, 2, 0, 0])


def test_writes_before_an_error_are_recorded():
    function = graph.function(defined("a[0] = a[1] * a[2]\nreturn a[9]", parameters="a"))

    def loss(a):
        with pytest.raises(IndexError):
            function(a)
        return a[0]

    assert_close(grad(loss)(POINT), [0, POINT[2], POINT[1], 0])


def test_arrays_without_axes_are_changed_in_place():
    body = "total = a[0, ...]\ntotal += a[1] * s\ns *= a[2]\nreturn a[0] * s"
    function = defined(body, parameters="a, s")
    found, expected = (grad(f, (0, 1))(POINT, 2.0) for f in (graph.function(function), function))
    assert_close(found[0], expected[0])
    assert_close(found[1], expected[1])


def test_arrays_that_cannot_be_written_to():
    function, w = graph.function(defined("w[0] = a[0] * 2\nreturn w[0]", xp, "a, w")), ours(POINT)
    w.attach_grad()
    with pytest.raises(MXNetError, match="gradient attached"):
        grad(function)(POINT, w)
    with pytest.raises(ValueError, match="read-only"):
        grad(lambda a: function(a, xp.broadcast_to(a, (4,))))(POINT)


@needs_programs
def test_a_second_derivative_within_grad_is_refused():
    def loss(a):
        result = graph.function(defined("return a[0] * a[1] ** 2", parameters="a"))(a)
        return autograd.grad(result, [a], create_graph=True)[0][1]

    with pytest.raises(MXNetError, match="nest `grad`"):
        grad(loss)(POINT)
