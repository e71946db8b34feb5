"""Programs with MXNet's control flow, for `mx.nd` or `mx.sym`. MXNet runs them too."""

import numpy as np

PROGRAMS = {}


def program(**shapes):
    def add(function):
        PROGRAMS[function.__name__] = function, shapes
        return function

    return add


def values(shapes, dtype="float32"):
    random = np.random.RandomState(1)
    return {name: random.uniform(0.2, 1, shape).astype(dtype) for name, shape in shapes.items()}


def symbol_of(mx, name):
    function, shapes = PROGRAMS[name]
    mx.AttrScope._subgraph_names.clear()
    return mx.sym.Group(function(mx.sym, *map(mx.sym.var, shapes)))


@program(x=(4, 2, 3), h=(2, 3), w=(3, 3), b=(3,))
def recurrent(F, x, h, w, b):
    shifted = w - 0.7

    def step(row, state):
        new = F.tanh(F.FullyConnected(state, shifted, b, num_hidden=3) - row)
        return new, new

    return list(F.contrib.foreach(step, x, h))


@program(x=(3, 2), y=(3, 2), s=(2,), t=(2,))
def several(F, x, y, s, t):
    def step(rows, states):
        first, (second,) = states
        return [second * rows[1], [rows[0]]], [first + rows[0] * second, [first]]

    (a, (b,)), (c, (d,)) = F.contrib.foreach(step, [x, y], [s, [t]])
    return [a, b, c, d]


@program(x=(3,), s=(1,))
def over_a_vector(F, x, s):
    return list(F.contrib.foreach(lambda row, state: (row * state, state * row + 1), x, s))


@program(x=(1, 2), w=(2,))
def one_step_without_states(F, x, w):
    return [F.contrib.foreach(lambda row, _: (row * row * w, []), x, [])[0]]


@program(x=(3, 2), s=(2,))
def without_outputs(F, x, s):
    return [F.contrib.foreach(lambda row, state: ([], F.sin(row * state)), x, s)[1]]


@program(x=(2, 3, 2), s=(2,), w=(2,))
def nested(F, x, s, w):
    def outer(rows, state):
        inner, last = F.contrib.foreach(lambda row, u: (row * u * w, u * row + state), rows, state)
        return inner * 2, last * state

    return list(F.contrib.foreach(outer, x, s))


def _growing(F, s, w, bound, limit):
    return F.contrib.while_loop(
        lambda i, state: i < bound,
        lambda i, state: (state * w, [i + 1, F.sin(state) * w + state]),
        [F.zeros(1), s],
        max_iterations=limit,
    )


@program(s=(2,), w=(2,))
def stopped_by_its_condition(F, s, w):
    outputs, (_, last) = _growing(F, s, w, 3, 5)
    # MXNet leaves the later rows uninitialised.
    return [outputs.slice_axis(axis=0, begin=0, end=3), last]


@program(s=(2,), w=(2,))
def stopped_by_its_limit(F, s, w):
    outputs, (_, last) = _growing(F, s, w, 9, 2)
    return [outputs, last]


@program(s=(2,), w=(2,))
def never_entered(F, s, w):
    return [_growing(F, s, w, 0, 2)[1][1] * w]


@program(x=(2,), y=(2,))
def both_branches(F, x, y):
    def choice(pred):
        return F.contrib.cond(pred, lambda: [x * x * y, y], lambda: [F.exp(y), x * 3])

    return [*choice(x.sum() > 0), *choice(x.sum() < 0)]


@program(x=(4, 2), s=(2,), w=(2,))
def loop_and_branch_in_a_loop(F, x, s, w):
    def step(row, state):
        _, (_, grown) = _growing(F, state * 0.5, w, 2, 2)
        new = F.contrib.cond(row.sum() > 1, lambda: grown * row, lambda: grown - row * w)
        return new * 2, new

    return list(F.contrib.foreach(step, x, s))


@program(x=(3, 2), s=(2,), w=(2,))
def all_three(F, x, s, w):
    outputs, state = F.contrib.foreach(lambda row, u: (row * u, u * row + w), x, s)
    _, (_, grown) = _growing(F, state, w, 2, 4)
    return [outputs, F.contrib.cond(grown.sum() > 1, lambda: grown * w, lambda: -grown)]
