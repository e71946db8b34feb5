"""Lowering, and what it lets the other passes do: in mx.np, in control flow and beside writes."""

import numpy  # noqa: ICN001 - Here `np` is ours.
import pytest

import mxfront as mx
from mxfront import graph, nd, np, sym
from mxfront._ir.functions import bodies_of
from mxfront._vm.executable import Executable
from tests.vm import reference

SHAPE = (100, 100)
X, Y = (sym.var(name).as_np_ndarray() for name in "xy")


def values(seed, shape=SHAPE):
    return numpy.random.default_rng(seed).normal(size=shape).astype(numpy.float32)


def predicted(symbol, **given):
    """Check a prediction against the plain evaluator, and return the operators in its program."""
    source = symbol._graph
    arrays, copies = ([given[node.name].copy() for node in source.inputs] for _ in range(2))
    expected = reference.evaluate(source, dict(zip(source.inputs, copies, strict=True)))
    executable = Executable(source)
    for ours, theirs in zip(executable(arrays) + arrays, expected + copies, strict=True):
        assert type(ours) is type(theirs)
        numpy.testing.assert_allclose(ours._view, theirs._view, 1e-5, 1e-5, strict=True)
    predictor = executable._for(arrays).predictor
    program = getattr(predictor, "fast", predictor).program.code.function.graph
    nodes = [node for body in bodies_of(program) for node in body.nodes if node.operation]
    return [node.operation.op.name for node in nodes if node.operation.op.name != "_constant"]


@pytest.mark.parametrize(
    "formula",
    [
        lambda np, x, y: np.tanh(x * y + 1) / (2 + np.exp(-x)) - y**2,
        lambda np, x, y: np.where(x > 0, x, 0.1 * x) + np.maximum(y, 0.5),
        lambda np, x, y: ((x > y) & (y <= 1)) * np.sqrt(np.abs(x)),
    ],
)
def test_arithmetic_of_mx_np_is_fused(formula):
    x, y = values(0), values(1)
    symbol = formula(sym.np, X, Y)
    assert predicted(symbol, x=np.array(x), y=np.array(y)) == ["_fused_elementwise"]
    result = nd.CachedOp(symbol)(np.array(x), np.array(y))
    numpy.testing.assert_allclose(result.asnumpy(), formula(numpy, x, y), 1e-5, 1e-5)


def test_shapes_come_by_rule_at_any_size():
    total = sym.np.sum(sym.np.tanh(sym.np.dot(X, Y.T)).reshape(-1, 10), axis=0)
    assert total.infer_shape(x=(10**6, 10**5), y=(10**6, 10**5))[1] == [(10,)]


@pytest.mark.parametrize("function", ["add", "greater", "dot", "maximum", "arctan2", "bitwise_and"])
def test_a_mismatch_is_an_error_at_inference(function):
    with pytest.raises(mx.MXNetError, match=r"\(2, 3\).*\(4, 5\).*in node"):
        getattr(sym.np, function)(X, Y).infer_shape(x=(2, 3), y=(4, 5))


@pytest.mark.parametrize(
    ("formula", "error"),
    [
        (lambda F, x: F.npx.constraint_check(x > 1, "too small"), ValueError),
        (lambda F, x: F.np.linalg.inv(x), numpy.linalg.LinAlgError),
        (lambda F, x: F.np.take_along_axis(x, x + 5, 0), IndexError),
    ],
)
def test_an_error_about_values_has_the_class_that_it_has_eagerly(formula, error):
    for run in (lambda x: formula(nd, x), nd.CachedOp(formula(sym, X))):
        with pytest.raises(error):
            run(np.ones((2, 2)))


def test_a_mismatch_at_a_call_names_the_operator_first():
    with pytest.raises(mx.MXNetError, match=r"^elemwise_add: "):
        nd.CachedOp(sym.zeros((0, 3)) + sym.var("x"))(nd.ones((2, 4)))


def test_lower_gives_operators_that_rules_match_and_files_hold():
    source = graph.Graph(sym.np.exp(sym.np.log(X)).sum() + Y, dict.fromkeys("xy", (2, 3)))
    lowered = graph.lower(graph.infer(source))
    assert not [node for node in lowered.nodes if (node.op or "").startswith("_np")]
    cancel = graph.rule("exp(log(x))")(lambda x: x)
    loaded = sym.load_json(graph.rewrite(cancel)(lowered).tojson())
    x, y = values(0, (2, 3)), values(1, (2, 3))
    result = graph.compiled(loaded)(x=np.array(x), y=np.array(y))
    numpy.testing.assert_allclose(result.asnumpy(), x.sum() + y, 1e-5)
    for other in (np.ones((1, 3)), np.ones((2, 3), "float64")):
        with pytest.raises(mx.MXNetError, match="_expect: expected"):
            graph.compiled(loaded)(x=other, y=np.array(y))


def test_a_lowered_graph_updates_its_auxiliary_states():
    source = graph.Graph(sym.npx.batch_norm(X * 2, name="bn"), {"x": (2, 3)})
    lowered = graph.lower(graph.infer(source))
    arrays = {each.name: np.ones(each.shape) for each in graph.infer(source).inputs}
    with mx.autograd.train_mode():
        graph.compiled(lowered)(**arrays)
    numpy.testing.assert_allclose(arrays["bn_moving_mean"].asnumpy(), 0.9 + 0.1 * 2, 1e-6)


def test_lower_refuses_an_open_size():
    with pytest.raises(graph.PassError, match="shape, which is unknown for the input 'x'"):
        graph.lower(graph.Graph(X * 2, {"x": (0, 3)}, {"x": "float32"}))


@graph.function
def relax(x, y, turns):
    for _ in range(turns):
        x = (x * y + 1) / (2 + y * y) if x.sum() > 0 else 1 - x * 0.5
    return x


@pytest.mark.parametrize("dialect", [nd, np])
def test_bodies_of_functions_are_fused(dialect):
    x, y = (X, Y) if dialect is np else (X.as_nd_ndarray(), Y.as_nd_ndarray())
    names = predicted(relax(x, y, 3), x=dialect.array(values(0)), y=dialect.array(values(1)))
    assert "_fused_elementwise" in names
    assert not {"broadcast_mul", "broadcast_div", "_mul_scalar"} & {*names}


@graph.function
def double(x, turns):
    for _ in range(turns):
        x = nd.concat(x * 2 + 1, x, dim=0)
    return x


def test_a_loop_whose_shapes_keep_changing_still_runs():
    assert "_fused_elementwise" in predicted(
        double(sym.var("x"), 12), x=nd.array(values(0, (1, 9000)))
    )


def test_the_step_of_foreach_is_fused():
    def step(row, state):
        state = sym.tanh(sym.FullyConnected(state, num_hidden=100, name="fc") * 0.5 + row)
        return state * state + 1, state

    outputs = sym.Group(sym.contrib.foreach(step, sym.var("rows"), sym.var("state")))
    arrays = {"rows": values(0, (4, *SHAPE)), "state": values(1), "fc_bias": values(2, 100)}
    arrays["fc_weight"] = values(3) / 10
    names = predicted(outputs, **{name: nd.array(each) for name, each in arrays.items()})
    assert "_fused_elementwise" in names
    assert not {"tanh", "_mul_scalar"} & {*names}


@graph.function
def accumulate(x, y):
    total = x.copy()
    alias = total
    before = total * y + 1
    total += nd.tanh(x * y + 2)
    return before * 2 - alias * 3


def test_fusion_goes_up_to_a_write_and_not_across_it():
    symbol = accumulate(sym.var("x"), sym.var("y"))
    names = predicted(symbol, x=nd.array(values(0)), y=nd.array(values(1)))
    assert names.count("_fused_elementwise") >= 3
    assert "tanh" not in names


@graph.function
def through_a_view(x):
    x = x.copy()
    view = x.detach()
    view[0] = 1
    return x * 2


def test_a_write_through_a_large_view_arrives():
    result = nd.CachedOp(through_a_view(sym.var("x")))(nd.zeros(SHAPE))
    assert result.sum().item() == 2 * SHAPE[1]


def updating():
    weight, momentum = sym.var("weight"), sym.var("momentum")
    step = sym.sgd_mom_update(weight, sym.tanh(weight * 2 + 1), momentum, lr=0.1, momentum=0.9)
    return sym.Group([momentum * 2 + weight, step, momentum * 2 + weight])


def test_a_graph_with_an_update_is_fused_round_it():
    names = predicted(updating(), weight=nd.array(values(0)), momentum=nd.array(values(1)))
    assert names == ["_fused_elementwise"] * 2 + ["sgd_mom_update", "_fused_elementwise"]


def test_a_write_reaches_another_input_on_the_same_memory():
    data, state = sym.var("data"), sym.var("state")
    step = sym.sgd_mom_update(data, data, state, lr=0.1, momentum=0.9)
    symbol = sym.FullyConnected(step, sym.var("weight"), no_bias=True, num_hidden=100)
    shared, x = nd.array(values(1)), values(0)
    result = nd.CachedOp(symbol)(nd.array(x), shared, shared)
    momentum = 0.9 * values(1) - 0.1 * x
    numpy.testing.assert_allclose(result.asnumpy(), (x + momentum) @ momentum.T, 1e-4, 1e-4)


@graph.function
def passes_on(x):
    return nd.Dropout(x), nd.reshape(x, shape=(-1,)), x * 2, x * 2


def test_what_a_function_gives_shares_no_memory():
    x = nd.array(values(0))
    outputs = nd.CachedOp(sym.Group(passes_on(sym.var("x"))))(x)
    for i, output in enumerate(outputs):
        output[:] = i
    assert [each.max().item() for each in outputs] == [0, 1, 2, 3]
    numpy.testing.assert_array_equal(x.asnumpy(), values(0))


@graph.function
def whole_or_row(x):
    return x if x.sum() > 0 else x[0] * 3


def test_an_output_of_open_shape_shares_no_memory():
    v, x = sym.var("x"), nd.ones(SHAPE)
    symbol = sym.Group([whole_or_row(sym.Dropout(v)), whole_or_row(v * 2), v * 2])
    outputs = nd.CachedOp(symbol)(x)
    for i, output in enumerate(outputs):
        output[:] = 5 + i
    assert [each.max().item() for each in (x, *outputs)] == [1, 5, 6, 7]


@pytest.mark.parametrize("mode", [mx.autograd.pause, mx.autograd.record])
def test_what_a_graph_makes_is_on_its_context(mode):
    made = [sym.np.zeros_like(X), sym.np.arange(3), sym.np.array([1, 2])]
    made.append(sym.zeros(3).as_np_ndarray())
    with mode():
        outputs = nd.CachedOp(sym.Group([*made, X * 2]))(np.ones(3, ctx=mx.cpu(1)))
    assert {each.ctx for each in outputs} == {mx.cpu(1)}


def test_random_numbers_are_drawn_in_the_written_order():
    first, second = (sym.random.uniform(shape=SHAPE) for _ in range(2))
    symbol = first + -second * sym.var("x")
    mx.random.seed(0)
    result = nd.CachedOp(symbol)(nd.ones(SHAPE))
    mx.random.seed(0)
    expected = nd.random.uniform(shape=SHAPE) - nd.random.uniform(shape=SHAPE)
    numpy.testing.assert_allclose(result.asnumpy(), expected.asnumpy(), 1e-6)
