"""Random programs give the values and gradients of plain Python, however they are run."""

import numpy as np
import pytest

import mxfront as mx
from mxfront import graph
from mxfront._ir.graph import Graph
from mxfront._vm.program import Program
from tests.graph.programs import main_of, source_of
from tests.vm import reference

# Every public pass but `gradient` keeps what a graph computes.
PASSES = [
    value
    for value in vars(graph).values()
    if isinstance(value, graph.Pass) and value is not graph.gradient
]


def arrays(values):
    return [mx.nd.array(x, dtype="float64") for x in values]


def stacked(results):
    return np.array([result.asnumpy() for result in results])


def answer(function, values):
    """Return a function's value, unrecorded and recorded, and the gradients of its sum."""
    a, b = inputs = arrays(values)
    unrecorded = function(a, b)
    for x in inputs:
        x.attach_grad()
    with mx.autograd.record():
        out = function(a, b)
        total = out + 0 * a * b  # So that both inputs are reached, whichever way the program goes.
    total.backward()
    return stacked([unrecorded, out, a.grad, b.grad])


def second_order(function, values):
    a, b = inputs = arrays(values)
    for x in inputs:
        x.attach_grad()
    with mx.autograd.record():
        slopes = mx.autograd.grad((function(a, b) + a * b).sin(), inputs, create_graph=True)
        total = slopes[0] * slopes[1]
    total.backward()
    return stacked([a.grad, b.grad])


def by_executor(symbol, values):
    """Like `answer`, for a symbol."""
    inputs = dict(zip("ab", arrays(values), strict=True))
    gradients = {name: x.zeros_like() for name, x in inputs.items()}
    executor = symbol.bind(mx.cpu(), inputs, gradients)
    unrecorded = executor.forward()[0].copy()
    (out,) = executor.forward(is_train=True)
    executor.backward(out.ones_like())
    return stacked([unrecorded, out, *gradients.values()])


def runners(symbol):
    """Return the reference evaluator and the VM, as functions from a and b to all outputs."""
    whole = Graph(symbol._heads)
    program = Program(whole, whole.inputs)

    def bound(a, b):
        return {node: {"a": a, "b": b}[node.name] for node in whole.inputs}

    return {
        "reference": lambda a, b: reference.evaluate(whole, bound(a, b)),
        "vm": lambda a, b: program(list(bound(a, b).values())),
    }


@pytest.mark.parametrize("seed", range(30))
def test_program(seed, tmp_path):
    path = tmp_path / f"program_{seed}.py"
    path.write_text(source_of(seed), "utf-8")
    plain, compiled = main_of(path, lambda function: function), main_of(path, graph.function)
    random = np.random.default_rng(seed)
    values = random.uniform(-1, 1, (2, 3))
    expected = answer(plain, values)
    assert np.isfinite(expected).all()

    def check(how, got, wanted=expected):
        np.testing.assert_allclose(got, wanted, 1e-9, 1e-11, err_msg=f"{path}, {how}", strict=True)

    def check_symbol(stage, symbol):
        for name, run in runners(symbol).items():
            check(f"{name}, {stage}", answer(lambda a, b, run=run: run(a, b)[0], values))

    check("called with arrays", answer(compiled, values))
    check("another way through", *(answer(f, -values) for f in (compiled, plain)))
    check("second order", *(second_order(f, values) for f in (compiled, plain)))

    symbol = compiled(mx.sym.var("a"), mx.sym.var("b"))
    check_symbol("as built", symbol)
    check_symbol("reloaded", mx.sym.load_json(symbol.tojson()))
    check("bound", by_executor(symbol, values))

    typed = graph.Graph(
        symbol, shapes={"a": (3,), "b": (3,)}, dtypes=dict.fromkeys("ab", "float64")
    )
    current, names = typed, []
    for step in random.permutation(PASSES):
        current = graph.run_passes(current, [step], verify=True)
        names.append(step.name)
        check_symbol(f"after {', '.join(names)}", current.to_symbol())
    check_symbol("reloaded after the passes", mx.sym.load_json(current.tojson()))


@pytest.mark.parametrize("seed", range(20))
def test_gradient_pass(seed, tmp_path):
    """Without branches and loops, the calls are inlined. `test_gradient.py` has the others."""
    path = tmp_path / f"straight_{seed}.py"
    path.write_text(source_of(seed, straight=True), "utf-8")
    values = np.random.default_rng(seed).uniform(-1, 1, (2, 3))
    expected = answer(main_of(path, lambda function: function), values)[2:]
    symbol = main_of(path, graph.function)(mx.sym.var("a"), mx.sym.var("b"))
    slopes = graph.gradient(symbol, wrt=["a", "b"]).to_symbol()
    for run in runners(slopes).values():
        np.testing.assert_allclose(
            stacked(run(*arrays(values))), expected, 1e-9, 1e-11, strict=True
        )
