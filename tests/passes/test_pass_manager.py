"""Users' passes: their declarations, their failures, and rewrite rules."""

import runpy
from pathlib import Path

import numpy as np
import pytest

from mxfront import graph, nd, sym
from mxfront._ir import graph as ir

X, Y = sym.var("x"), sym.var("y")
SIZE = graph.Key("size", int, "output")
TOTAL = graph.Key("total", int)


@graph.define_pass(needs=[graph.SHAPE], gives=[SIZE])
def measure(g):
    g[SIZE] = [int(np.prod(shape)) for shape in g[graph.SHAPE]]


@graph.define_pass(needs=[SIZE], gives=[TOTAL])
def add_up(g, times=1):
    g[TOTAL] = sum(g[SIZE]) * times


def shaped():
    return graph.Graph(sym.sum(X + Y), shapes={"x": (2, 3)})


def ops(g):
    return [node.op for body in (g, *g.functions.values()) for node in body.nodes if node.op]


def test_facts_go_from_pass_to_pass_and_not_into_the_source():
    source = shaped()
    assert graph.run_passes(source, [measure, add_up.using(times=2)])[TOTAL] == 38
    assert SIZE not in source
    assert repr(measure) == "<Pass measure; needs shape; gives size>"


def test_a_transformation_keeps_facts_on_the_graph_and_drops_those_on_nodes():
    result = graph.run_passes(shaped(), [measure, add_up, graph.inline])
    assert (result[TOTAL], result.outputs[0].shape) == (19, (1,))
    with pytest.raises(graph.PassError, match="add_up failed after measure, inline: it needs") as e:
        graph.run_passes(shaped(), [measure, graph.inline, add_up])
    assert (e.value.failed, e.value.before) == ("add_up", ("measure", "inline"))


def test_shapes_are_needed_for_every_input():
    with pytest.raises(graph.PassError, match="needs the key shape, which is unknown for the inp"):
        measure(X + Y)


def test_what_a_pass_gives_is_enforced():
    with pytest.raises(graph.PassError, match="should give the key total"):
        graph.define_pass(gives=[TOTAL])(lambda g: None)(X)


def test_an_exception_is_the_cause():
    with pytest.raises(graph.PassError, match="ZeroDivisionError") as caught:
        graph.define_pass(lambda g: 1 / 0)(X)
    assert isinstance(caught.value.__cause__, ZeroDivisionError)


def test_misuse_is_named():
    with pytest.raises(graph.PassError, match="expected a Graph, a Symbol or None"):
        graph.define_pass(lambda g: 3)(X)
    with pytest.raises(TypeError, match="define_pass"):
        graph.run_passes(X, [print])
    with pytest.raises(TypeError, match="expected keys"):
        graph.define_pass(needs=["shape"])(print)
    with pytest.raises(TypeError, match="each of x, y; got 1 by position, z"):
        graph.compiled(X + Y)(nd.ones(1), z=nd.ones(1))


def test_infer_completes_dtypes_and_keeps_facts():
    result = graph.run_passes(shaped(), [measure, graph.infer, add_up])
    assert list(result[graph.DTYPE]) == [np.float32] * 4
    assert list(result[graph.SHAPE]) == [(2, 3)] * 3 + [(1,)]


@pytest.mark.parametrize(
    ("broken", "message"),
    [
        (X + sym.ones(7), "expected equal shapes"),
        (graph.Graph(ir.Graph([((X + 1)._heads[0][0], 1)])), "no output 1"),
    ],
    ids=["shape", "structure"],
)
def test_verify_blames_the_pass_that_broke_the_graph(broken, message):
    @graph.define_pass
    def breaks(g):
        return broken

    with pytest.raises(graph.PassError, match=f"breaks failed: .*{message}"):
        graph.run_passes(shaped(), [breaks, graph.inline], verify=True)


def test_show_prints_after_each(capsys):
    result = graph.run_passes(X + 1, [graph.inline, graph.fold_constants], show=True)
    assert (
        capsys.readouterr().out == f"# after inline\n{result}\n# after fold_constants\n{result}\n"
    )


def test_the_example_simplifies_inside_functions():
    @graph.function
    def f(x):
        return nd.log(x * 4 * 2 * 0.125 + 1)

    simplify = runpy.run_path(str(Path(__file__).parents[2] / "examples/simplify.py"))["simplify"]
    net = f(X) * 3
    text, result = net.tojson(), simplify(net)
    assert ops(result) == ["_call", "_mul_scalar", "log1p"]
    np.testing.assert_allclose(graph.compiled(result)(x=nd.array([1e-10])).asnumpy(), [3e-10], 1e-6)
    assert net.tojson() == text


@pytest.mark.parametrize(
    ("pattern", "matching", "other"),
    [
        ("elemwise_sub(x, x)", X - X, X - Y),
        ("sum(x)", sym.sum(X, keepdims=False), sym.sum(X, axis=0)),
        ("sum(x, axis=0, **rest)", sym.sum(X, axis=(0,), keepdims=True), sym.sum(X, axis=1)),
        ("clip(x, a_min=a, a_max=a)", sym.clip(X, 1, 1), sym.clip(X, 1, 2)),
        ("concat(x, y)", sym.concat(X, Y), sym.concat(X, Y, X)),
        ("concat(relu(x), *rest)", sym.concat(sym.relu(X), Y, X), sym.concat(X, sym.relu(Y))),
    ],
)
def test_patterns(pattern, matching, other):
    step = graph.rewrite(graph.rule(pattern)(lambda x, **names: sym.sign(x)))
    assert ops(step(matching)) == ["sign"]
    assert ops(step(other)) == ops(graph.Graph(other))


def test_a_rule_may_decline_and_hand_attributes_on():
    @graph.rule("FullyConnected(_mul_scalar(x, scalar=c), w, *bias, **attrs)")
    def scale_weights(x, c, w, bias, attrs):
        return sym.FullyConnected(x, w * c, *bias, **attrs) if c > 0 else None

    net = sym.FullyConnected(X * 3, num_hidden=1, name="fc")
    result = graph.rewrite(scale_weights)(net)
    assert result.to_symbol().list_outputs() == ["fc_output"]
    assert result.outputs[0].node.inputs[0].name == "x"
    assert graph.compiled(result)(nd.ones((1, 2)), nd.ones((1, 2)), nd.ones(1)).asscalar() == 7
    declined = graph.rewrite(scale_weights)(sym.FullyConnected(X * -3, num_hidden=1))
    assert declined.outputs[0].node.inputs[0].node.op == "_mul_scalar"


def test_rules_spend_no_automatic_names():
    number = int(sym.cos(X).name.removeprefix("cos"))
    graph.rewrite(graph.rule("sin(x)")(lambda x: sym.cos(x - np.pi / 2)))(sym.sin(X))
    assert sym.cos(X).name == f"cos{number + 1}"


@pytest.mark.parametrize(
    ("replace", "message"),
    [
        (lambda x, y: y + x, "cycle"),
        (lambda x, y: (x + y) + (y + x), "cycle"),
        (lambda x, y: x * sym.var("z"), "reads 'z'"),
        (lambda x, y: sym.Group([x, y]), "with 1 output"),
    ],
)
def test_bad_rules(replace, message):
    with pytest.raises(graph.PassError, match=message):
        graph.rewrite(graph.rule("elemwise_add(x, y)")(replace))(X + Y)


@pytest.mark.parametrize("pattern", ["x", "relu(", "relu(1)", "sum(x, axes=1)", "sum(x, axis='a')"])
def test_bad_patterns(pattern):
    with pytest.raises(ValueError, match=r"pattern|attribute|for axis"):
        graph.rule(pattern)
