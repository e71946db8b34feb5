"""`foreach`, `while_loop` and `cond` against MXNet: values, gradients, graphs and refusals."""

import json
from functools import partial
from pathlib import Path

import numpy as np

from tests.ir.control_programs import PROGRAMS, symbol_of, values
from tests.oracle import Cases, attempt

cases = Cases(__file__, rtol=1e-4, atol=1e-5)
test_matches_mxnet = cases.test()

# What MXNet 1.9.1 saves for the program `all_three`.
SAVED = Path(__file__).parent / "answers" / "all_three-symbol.json"


def head_gradients(mx, outputs):
    random = np.random.RandomState(2)
    return [mx.nd.array(random.uniform(-1, 1, output.shape)) for output in outputs]


def arrays(mx, name):
    return {key: mx.nd.array(value) for key, value in values(PROGRAMS[name][1]).items()}


def on_arrays(name, mx):
    inputs = list(arrays(mx, name).values())
    for array in inputs:
        array.attach_grad()
    with mx.autograd.record():
        outputs = [output * 1 for output in PROGRAMS[name][0](mx.nd, *inputs)]
    mx.autograd.backward(outputs, head_gradients(mx, outputs))
    return outputs, [array.grad for array in inputs], PROGRAMS[name][0](mx.nd, *inputs)


def bound(mx, symbol, args):
    grads = {key: array.zeros_like() for key, array in args.items()}
    executor = symbol.bind(mx.cpu(), args, grads)
    outputs = [output.copy() for output in executor.forward()]
    executor.backward(head_gradients(mx, executor.forward(is_train=True)))
    return outputs, grads


def on_symbols(name, mx):
    return bound(mx, mx.sym.load_json(symbol_of(mx, name).tojson()), arrays(mx, name))


def described(name, mx):
    symbol, shapes = symbol_of(mx, name), PROGRAMS[name][1]
    return (
        json.loads(symbol.tojson()),
        symbol.list_arguments(),
        symbol.list_outputs(),
        symbol.infer_type(**dict.fromkeys(shapes, "float32")),
    )


def predicted(name, mx):
    return symbol_of(mx, name).eval(**arrays(mx, name))


# MXNet cannot differentiate these as symbols, nor run the last. `test_contrib_control_beyond`
# compares them with arrays.
UNBOUND = {"nested": [predicted], "all_three": [predicted], "loop_and_branch_in_a_loop": []}

for _name in PROGRAMS:
    for _case in (on_arrays, described, *UNBOUND.get(_name, [on_symbols])):
        cases.add(partial(_case, _name), f"{_name} {_case.__name__}")


@cases.add
def saved_by_mxnet(mx):
    return mx.sym.load(str(SAVED)).eval(**arrays(mx, "all_three"))


@cases.add
def weights_and_states_are_inferred(mx):
    def step(row, state):
        new = mx.sym.FullyConnected(row, num_hidden=5, name="fc") + state
        return new, new

    symbol = mx.sym.Group(list(mx.sym.contrib.foreach(step, mx.sym.var("x"), mx.sym.var("h"))))
    return symbol.list_arguments(), symbol.infer_shape(x=(4, 2, 3)), symbol.infer_type(x="float64")


@cases.add
def an_unknown_length(mx):
    data = mx.sym.var("x", shape=(0, 3))
    outputs, _ = mx.sym.contrib.foreach(lambda x, s: (x + s, s * 2), data, mx.sym.var("s"))
    return outputs.infer_shape_partial()


@cases.add
def moving_statistics_are_arguments(mx):
    def step(row, state):
        return mx.sym.BatchNorm(row, name="bn", fix_gamma=False), state

    symbol, _ = mx.sym.contrib.foreach(step, mx.sym.var("x"), [])
    shapes = dict(zip(symbol.list_arguments(), symbol.infer_shape(x=(2, 3, 2))[0], strict=True))
    args = {key: mx.nd.array(value) for key, value in values(shapes).items()}
    return shapes, symbol.list_auxiliary_states(), symbol.bind(mx.cpu(), args).forward()


CALLS = [
    "foreach(lambda x, s: (x + s[0], s), X, (Y,))",
    "foreach(lambda x, s: ((x + s[0],), (s[0],)), X, [Y])",
    "foreach(lambda x, s: (None, x + s), X, Y)",
    "foreach(lambda x, s: (x + s[0], s[0]), X, [Y])",
    "foreach(lambda x, s: (x, x), X, Y)",
    "foreach(lambda x, s: (s, s), X, Y)",
    "foreach(lambda x, s: (x, s), 1, Y)",
    "foreach(lambda x, s: (x, s), X, None)",
    "while_loop(lambda i: i < 3, lambda i: (i, i + 1), Y)",
    *(f"while_loop(lambda i: i < 3, lambda i: (i, i + 1), Y, {n})" for n in (0, 2.5, "'x'")),
    "while_loop(lambda i: i < 3, lambda i: (i, i + 1), Y, mx.nd.array([4]))",
    "while_loop(lambda i: i < 3, lambda i: (i, i + 1), [], 4)",
    "while_loop(lambda i: i < 3, lambda i: (i, i + 1), [Y], 4)",
    "while_loop(lambda i: i < 3, lambda i: (None, [i + 1]), Y, 4)",
    "while_loop(lambda i: i < 0, lambda i: ((i,), (i + 1,)), (Y,), 4)",
    "while_loop(lambda i: i < 3, lambda i: (i, None), [Y], 4)",
    "while_loop(lambda i: i < 3, lambda i: (1, i), [Y], 4)",
    "while_loop(lambda i: True, lambda i: (i, [i]), [Y], 4)",
    "while_loop(lambda i: i[0] < 3, lambda i: ([i], [[i[0] + 1]]), [[Y]], 4)",
    "while_loop(lambda i, j: j < 3, lambda i, j: (i, [i + 1, i]), [Y, Y * 2], 4)",
    "cond(Y, lambda: (X,), lambda: (X,))",
    "cond(Y, lambda: X, lambda: [X])",
    "cond(Y, lambda: [X, X], lambda: [X])",
    "cond(Y, lambda: [], lambda: [])",
    "cond(True, lambda: X, lambda: X)",
    "cond(X, lambda: X, lambda: X)",
]


def form(value):
    if isinstance(value, list | tuple):
        return type(value)(map(form, value))
    return value.shape if hasattr(value, "stype") else value.name


def nesting(call, mx):
    def on(F, X, Y):
        return attempt(lambda: form(eval(f"F.contrib.{call}", {"mx": mx, "F": F, "X": X, "Y": Y})))

    return (
        on(mx.nd, mx.nd.ones((3, 2)), mx.nd.ones(1)),
        on(mx.sym, mx.sym.var("x"), mx.sym.var("y")),
    )


for _call in CALLS:
    cases.add(partial(nesting, _call), _call)
