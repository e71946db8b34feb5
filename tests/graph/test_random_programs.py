"""Seeded NumPy programs with views and writes, under compositions of the transformations.

NumPy runs each program too, and finite differences and loops of that give the answers.
"""

import random
from functools import partial

import numpy as np
import pytest

from mxfront import array_api as xp
from mxfront.graph import grad, hessian, jacobian, vmap
from tests.graph.derivatives import assert_close, differences, looped

# Each is a view of a 3 by 3 array, or of a 3 by 3 view.
MATRICES = ["{}", "{}.T", "{}[::-1]", "{}[:, ::-1].T", "{}[...]"]
VECTORS = ["{}[0]", "{}[:, 1]", "{}[-1, ::-1]", "{}.T[2]", "{}[1:][0]"]
STATEMENTS = [
    "{a} = np.sin({M}) * {M}",
    "{a} = {M} @ {M} / 3",
    "{a} = {M}",
    "{a} = np.zeros((3, 3))",
    "{a} = np.stack([{V}, np.ones(3), {V}], axis=1)",
    "{a} = np.where({M} > 0, {M}, np.cos({M}))",
    "{a} = {M}[[2, 0, 2]] + {V}",
    "{a} = {M}.sum(axis=0) * np.tanh({V})[:, None]",
    "{a} *= np.cos({M})",
    "{a} += {V}",
    "{M}[...] = {M} / 2",
    "{V}[:] = {V} * {V}",
    "{V}[1:] += {V}[:2] ** 2",
    "{V}[0] = {V}[1] * {V}[2]",
    "{V}[2] = 0.5",
    "{M}[1:, :2] -= {M}[:2, 1:].copy()",
    "{M}[[0, 0, 2], [1, 1, 0]] = {V}",
    "{a}[{M} < -0.2] = 0.25",
    "{V}[np.argmax({V})] = {V}[0] / 2",
    "{a}[0] = {M}[np.argmin({V})] * {V}",
    "for i in range(1, 3): {a}[i, i] = {a}[i - 1, 0] + np.sin({M}[i, 1])",
    "if {V}[0] > 0: {V}[:] *= 2",
]


def program(seed):
    """Return a function of a namespace and of a 3 by 3 array, which gives a vector."""
    draw = random.Random(seed)

    def view(forms):
        return draw.choice(forms).format(draw.choice(MATRICES).format(draw.choice("abc")))

    def filled(statement):
        while "{M}" in statement or "{V}" in statement:
            statement = statement.replace("{M}", view(MATRICES), 1).replace("{V}", view(VECTORS), 1)
        return statement.replace("{a}", draw.choice("abc"))

    lines = ["b, c = np.cos(a) + a.T / 3, np.ones((3, 3))"]
    lines += map(filled, draw.choices(STATEMENTS, k=6))
    lines += ["return np.sin(a + 2 * b).sum(axis=0) * np.cos(c).sum(axis=1)"]
    exec("\n    ".join(["def run(np, a):", *lines]), scope := {})
    return scope["run"]


def _total(function):
    return lambda x: (function(x) ** 2).sum()


@pytest.mark.parametrize("seed", range(16))
def test_every_composition_agrees_with_numpy(seed):
    run = program(seed)
    function, theirs = partial(run, xp), lambda x: run(np, x.copy())
    loss, their_loss = _total(function), _total(theirs)
    batch = np.random.default_rng(seed).uniform(-1, 1, (4, 3, 3))
    gradients = looped(partial(differences, their_loss), batch)

    assert_close(vmap(function)(batch), looped(theirs, batch), 1e-12)
    assert_close(grad(loss)(batch[0]), gradients[0])
    assert_close(jacobian(function)(batch[0]), differences(theirs, batch[0]))
    assert_close(vmap(grad(loss))(batch), gradients)
    assert_close(grad(lambda x: vmap(loss)(x).sum())(batch), gradients)
    curvature = differences(grad(loss), batch[0])
    assert_close(hessian(loss)(batch[0]), curvature)
    assert_close(grad(lambda x: grad(loss)(x)[1, 2])(batch[0]), curvature[1, 2])
    if seed % 4 == 0:
        grid = np.stack([batch, batch[::-1], batch])
        assert_close(vmap(vmap(grad(loss)))(grid), [gradients, gradients[::-1], gradients])
        assert_close(vmap(hessian(loss))(batch)[0], curvature)
