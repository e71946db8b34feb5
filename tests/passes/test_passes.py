"""The built-in passes, against the reference evaluator on the graph that they were given."""

import json

import numpy as np
import pytest

import mxfront as mx
from mxfront import autograd, graph, nd, sym
from mxfront._ir import control
from mxfront._ir import graph as ir
from mxfront._ir.functions import Function
from mxfront._passes import inlining
from tests.vm.reference import evaluate

dce, cse = graph.eliminate_dead_code, graph.eliminate_common_subexpressions
TRANSFORMS = [dce, cse, graph.fold_constants, graph.inline, graph.fold_padding]
X, Y = sym.var("x"), sym.var("y")


def ops(g):
    return [node.op for body in (g, *g.functions.values()) for node in body.nodes if node.op]


def arrays(*shapes):
    rng = np.random.default_rng(0)
    return [nd.array(rng.uniform(0.5, 3, shape)) for shape in shapes]


def outcome(run, values):
    """The outputs, and then the gradients of their sum."""
    values = [value.copy() for value in values]
    for value in values:
        value.attach_grad()
    mx.random.seed(0)
    with autograd.record(train_mode=False):
        outputs = run(*values)
        outputs = list(outputs) if isinstance(outputs, tuple | list) else [outputs]
        total = sum(each.sum() for each in [*outputs, values[0] * 0])
    total.backward()
    return [each.asnumpy() for each in outputs], [value.grad.asnumpy() for value in values]


def reference(g):
    return lambda *values: evaluate(g._ir, dict(zip(g._ir.inputs, values, strict=True)))


def assert_close(got, expected):
    for a, b in zip(got, expected, strict=True):
        np.testing.assert_allclose(a, b, rtol=2e-5, atol=1e-5, strict=True)


def checked(source, passes, *shapes):
    before = graph.Graph(source)
    text = before.tojson()
    after = graph.run_passes(before, passes, verify=True)
    values = arrays(*(shapes or [(2, 3)] * len(before.inputs)))
    outputs, gradients = outcome(reference(before), values)
    for run in (reference(after), graph.compiled(after)):
        got = outcome(run, values)
        assert_close(got[0], outputs)
        assert_close(got[1], gradients)
    assert graph.Graph(source).tojson() == text
    loaded = graph.Graph(sym.load_json(after.tojson()))
    named = {value.name: x for value, x in zip(before.inputs, values, strict=True)}
    got = outcome(graph.compiled(loaded), [named[value.name] for value in loaded.inputs])
    assert_close(got[0], outputs)
    return after


@graph.function
def scale(x, factor):
    return x * factor


@graph.function
def both(x, y):
    return nd.tanh(x), nd.exp(y)


@graph.function
def first(x, y):
    a, _ = both(x, y)
    return scale(a, 3) + scale(a, 3)


@graph.function
def shrink(x, unused):
    if x.max() < 1:
        return x
    return shrink(scale(x, 0.5), nd.exp(unused)) + 1


@graph.function
def looped(x, y):
    for i in range(5):
        if i == 3:
            break
        x, y = nd.sin(x) + nd.sin(x), nd.exp(y * 0.1)
    return x


@graph.function
def chosen(x, flag):
    if flag:
        return nd.sin(x)
    return nd.cos(x)


@graph.function
def decided(x):
    return chosen(x, 2 > 1) * chosen(x, False) / x.shape[0]


@graph.function
def pair(x, y):
    return x + y, x * y


@graph.function
def take_apart(data):
    a, b = data
    return a - b


@graph.function
def packed(x, y):
    return take_apart(pair(x, y))


@graph.function
def noise(x):
    return x + nd.random.uniform(shape=(2, 3))


@graph.function
def noisy(x):
    return noise(x) - noise(x)


@graph.function
def with_noise(x):
    return x * 2, noise(x)


@graph.function
def ignores_noise(x):
    a, _ = with_noise(x)
    return a


@graph.function
def indexed(x):
    return x[::-1] * x[-1] * x[0, 1] / x[0].shape[0] + x.T[1:, -2].sum() ** 2, x[1][2]


def scanned():
    def step(item, state):
        return sym.exp(item) + sym.exp(item), state * (sym.ones(3) * 2) + scale(item, 2)

    return sym.Group(list(sym.contrib.foreach(step, X, sym.sum(Y, axis=0))))


SOURCES = [first, shrink, looped, decided, packed, noisy, ignores_noise, both]


@pytest.mark.parametrize("passes", [*([p] for p in TRANSFORMS), TRANSFORMS[::-1] * 2], ids=str)
def test_values_and_gradients_stay(passes):
    for source in [*SOURCES, shrink(X, Y) + 2 * first(Y, X), scanned()]:
        checked(source, passes)


def test_dead_results_and_parameters_go_even_round_a_loop():
    for source in (first(X, Y), shrink(X, Y), looped(X, Y)):
        after = checked(source, [dce])
        assert "exp" not in ops(after)
        assert after.to_symbol().list_arguments() == ["x"]


def test_a_dead_branch_goes():
    assert "cos" not in ops(checked(chosen(X, True), [graph.inline, dce]))
    after = checked(chosen(X, sym.ones(1) - 1), [graph.inline, graph.fold_constants, dce])
    assert "sin" not in ops(after)


@pytest.mark.parametrize("step", TRANSFORMS, ids=str)
def test_random_nodes_are_neither_dropped_nor_merged(step):
    following = []
    for run in (ignores_noise, graph.compiled(step(ignores_noise)), nd.negative):
        mx.random.seed(0)
        run(nd.ones((2, 3)))
        following.append(nd.random.uniform().asscalar())
    assert following[0] == following[1] != following[2]
    assert graph.compiled(step(noisy))(nd.ones((2, 3))).abs().sum() > 0
    assert ops(step(sym.Dropout(X) + sym.Dropout(X))).count("Dropout") == 2


@pytest.mark.parametrize("step", TRANSFORMS, ids=str)
def test_writes_and_the_reads_around_them_stay(step):
    mean, variance = sym.var("mean"), sym.var("variance")
    inputs = (X, sym.ones(3), sym.zeros(3), mean, variance)
    net = sym.Group(
        [-sym.exp(mean), sym.BatchNorm(*inputs) + sym.BatchNorm(*inputs), -sym.exp(mean)]
    )
    results = []
    for g in (graph.Graph(net), step(net)):
        values = arrays(3, (2, 3), 3)
        with autograd.train_mode():
            results.append([each.asnumpy() for each in (*graph.compiled(g)(*values), *values)])
    assert_close(*results)
    assert not np.allclose(results[0][0], results[0][2])


def test_equal_expressions_merge_in_every_body():
    assert ops(checked(looped, [cse])).count("sin") == 1
    assert ops(checked(first, [cse])).count("_call") == 2
    assert ops(checked(sym.exp(X + 1) * sym.exp(X + 1) * sym.exp(X + 2), [cse])).count("exp") == 2


def test_zeros_of_either_sign_differ():
    assert ops(cse(1 / (X * 0.0) + 1 / (X * -0.0))).count("_mul_scalar") == 2


@pytest.mark.parametrize("step", TRANSFORMS, ids=str)
def test_outputs_keep_their_names(step):
    net = sym.Group([X + 1, X + 1, sym.ones(2) * 3, scale(X, 2)])
    assert step(net).to_symbol().list_outputs() == net.list_outputs()


def test_a_plain_graph_stays_plain_unless_asked():
    net = X * sym.exp(sym.ones((2, 3)) * 2) + sym.sqrt(sym.arange(6)).reshape((2, 3))
    plain = checked(net, [graph.fold_constants])
    assert ops(plain) == ["_full", "elemwise_mul", "_arange", "sqrt", "Reshape", "elemwise_add"]
    assert json.loads(plain.tojson()).keys() == json.loads(net.tojson()).keys()
    embedded = checked(net, [graph.fold_constants.using(embed=True)])
    assert ops(embedded) == ["_full", "elemwise_mul", "_constant", "elemwise_add"]
    assert ops(graph.Graph(sym.load_json(embedded.tojson()))) == ops(embedded)


@pytest.mark.parametrize(
    "net",
    [
        sym.ones((1 << 20, 1 << 20)) * 2,
        sym.zeros((0, 3)) + 1 + X,
        sym.ones(3) + sym.ones(4),
        sym.random.uniform(shape=3) * 2,
    ],
    ids=["large", "open", "wrong", "random"],
)
def test_what_is_not_folded(net):
    assert ops(graph.fold_constants(net, embed=True)) == ops(graph.Graph(net))


def test_a_held_array_is_not_folded():
    weight = nd.ones(3)

    @graph.function
    def weighted(x):
        return x * nd.square(weight)

    run = graph.compiled(graph.fold_constants(weighted))
    weight[:] = 3
    assert run(nd.ones(3)).asnumpy().tolist() == [9, 9, 9]


def test_a_folded_output_is_new_at_every_run():
    run = graph.compiled(graph.fold_constants(sym.arange(3) * 2, embed=True))
    run()[:] = 7
    assert run().asnumpy().tolist() == [0, 2, 4]


def test_numbers_fold_as_python_computes_them():
    @graph.function
    def numbers(n):
        return scale(n, 2), scale(n, 2.0), scale(3, 4) // 5, take_apart((10, n))

    after = graph.run_passes(numbers, [graph.inline, graph.fold_constants])
    assert repr(graph.compiled(after)(3)) == "(6, 6.0, 2, 7)"
    assert "_apply" not in ops(after)


def test_a_huge_power_is_left_to_the_run():
    power = control.operate("broadcast_power", [control.constant(9), control.constant(1 << 60)])
    assert ops(graph.fold_constants(ir.Graph(power))).count("_constant") == 1


def test_inlining_and_folding_leave_a_plain_graph():
    after = checked(first(X, Y) + packed(X, Y), [graph.inline, graph.fold_constants])
    assert not {"_call", "_constant", "_apply"} & set(ops(after))


def test_a_recursive_function_is_not_inlined_but_its_calls_are():
    after = checked(shrink(X, Y), [graph.inline])
    assert after.outputs[0].node.op == "_call"
    assert "scale" not in after.functions


def nested(depth, calls):
    function = scale._ir
    for _ in range(depth):
        x, factor = parameters = control.parameters("x", "factor")
        value = (x, 0)
        for _ in range(calls):
            (value,) = control.call(function, [value, (factor, 0)])
        function = Function("level", parameters).define([value])
    return function


def test_inlining_is_bounded(monkeypatch):
    monkeypatch.setattr(inlining, "MAX_INLINED", 100)
    assert len(ops(graph.inline(nested(60, calls=2)))) < 2000


@pytest.mark.parametrize("step", TRANSFORMS, ids=str)
def test_nothing_recurses_over_depth(step):
    chain = X
    for _ in range(1500):
        chain = chain + 1
    assert graph.compiled(step(chain))(nd.zeros(1)).asscalar() == 1500
    assert ops(step(nested(1500, calls=1))).count("broadcast_mul") == 1


def convolved(widths, mode="constant", value=0, **attrs):
    padded = sym.pad(X, mode=mode, pad_width=widths, constant_value=value)
    return sym.Convolution(padded, Y, kernel=(3, 3), num_filter=2, no_bias=True, **attrs)


@pytest.mark.parametrize(
    ("net", "pad"),
    [
        (convolved((0, 0, 0, 0, 1, 1, 2, 2)), (1, 2)),
        (convolved((0, 0, 0, 0, 0, 1, 2, 3), pad=(1, 0), stride=(2, 2)), (1, 2, 2, 3)),
        (convolved((0, 0, 0, 1, 2, 3, 0, 0), layout="NHWC", pad="VALID"), (0, 2, 1, 3)),
        (convolved((0, 0, 0, 0, 1, 1, 1, 1), value=1), None),
        (convolved((0, 0, 0, 0, 1, 1, 1, 1), mode="edge"), None),
        (convolved((1, 0, 0, 0, 1, 1, 1, 1)), None),
        (convolved((0, 0, 0, 0, 1, 1, 1, 1), pad="SAME"), None),
    ],
)
def test_zero_padding_folds_into_the_convolution(net, pad):
    after = checked(net, [graph.fold_padding], (1, 3, 3, 3), (2, 3, 3, 3))
    assert ("Pad" in ops(after)) == (pad is None)
    assert pad is None or after.outputs[0].node.attrs["pad"] == pad


@pytest.mark.parametrize(
    "source",
    [first, decided, packed, indexed, both, first(X, Y) * X, shrink, looped, scanned()],
    ids=str,
)
def test_gradient_is_the_tapes(source):
    before = graph.Graph(source)
    values = arrays(*[(2, 3)] * len(before.inputs))
    derived = graph.gradient(source)
    gradients, second = outcome(graph.compiled(derived), values)
    assert_close(gradients, outcome(reference(before), values)[1])
    assert_close(outcome(graph.compiled(graph.gradient(derived)), values)[0], second)


def test_gradient_by_name_saves_and_binds():
    derived = graph.gradient(sym.sin(X) * Y, wrt=["x"])
    x, y = arrays(3, 3)
    (got,) = sym.load_json(derived.tojson()).eval(x=x, y=y)
    assert_close([got.asnumpy()], [np.cos(x.asnumpy()) * y.asnumpy()])
    with pytest.raises(graph.PassError, match="no input 'z'"):
        graph.gradient(X + Y, wrt=["z"])


def test_gradient_in_training_uses_the_mask_of_the_forward_run():
    run = graph.compiled(graph.gradient(sym.square(sym.Dropout(X)), training=True))
    with autograd.train_mode():
        assert set(run(nd.ones(100)).asnumpy()) == {0, 8}


def test_gradient_passes_by_control_flow():
    x, y = arrays(3, 3)
    got = graph.compiled(graph.gradient(shrink(X, X) * Y, wrt="y"))(x, y)
    assert_close([got.asnumpy()], [shrink(x, x).asnumpy()])
