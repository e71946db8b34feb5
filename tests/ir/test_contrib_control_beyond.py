"""What MXNet's control flow has no answer for: second order, empty loops, limits and bad files."""

import json

import numpy as np
import pytest

import mxfront as mx
from mxfront._formats.symbol_json import MAX_NESTING
from mxfront._ir import control
from mxfront._ir.functions import with_callees
from mxfront._ir.graph import Node
from mxfront._ops.registry import find
from tests.ir.control_programs import PROGRAMS, symbol_of, values
from tests.ir.test_contrib_control import on_arrays, on_symbols
from tests.vm import reference

nd, sym, var = mx.nd, mx.sym, mx.sym.var


def runner(name, kind):
    """Return a program as a function of a dict of arrays."""
    if kind == "arrays":
        return lambda args: PROGRAMS[name][0](nd, *args.values())
    symbol = symbol_of(mx, name)
    if kind == "reference":
        graph = symbol._graph
        return lambda args: reference.evaluate(graph, {n: args[n.name] for n in graph.inputs})
    cached = nd.CachedOp(symbol)
    return lambda args: mx.base._as_list(cached(*[args[key] for key in symbol.list_inputs()]))


def same(found, expected):
    for one, other in zip(found, expected, strict=True):
        other = other.asnumpy() if isinstance(other, nd.NDArray) else np.asarray(other, one.dtype)
        np.testing.assert_allclose(one.asnumpy(), other, rtol=1e-5, strict=True)


@pytest.mark.parametrize("name", PROGRAMS)
def test_symbols_give_the_shapes_values_and_gradients_of_arrays(name):
    expected, gradients, _ = on_arrays(name, mx)
    outputs, found = on_symbols(name, mx)
    same(outputs, expected)
    same(found.values(), gradients)
    inferred = symbol_of(mx, name).infer_shape(**PROGRAMS[name][1])[1]
    assert inferred == [output.shape for output in expected]


@pytest.mark.parametrize("kind", ["arrays", "vm", "reference"])
@pytest.mark.parametrize("name", PROGRAMS)
def test_second_order_matches_finite_differences(name, kind):
    run, point = runner(name, kind), values(PROGRAMS[name][1], "float64")
    random = np.random.RandomState(3)
    direction = {key: random.normal(size=value.shape) for key, value in point.items()}

    def derivatives(distance):
        args = {k: nd.array(v + distance * direction[k], dtype="float64") for k, v in point.items()}
        for array in args.values():
            array.attach_grad()
        with mx.autograd.record():
            loss = sum(nd.sin(output).sum() for output in run(args))
            first = mx.autograd.grad(loss, list(args.values()), create_graph=True)
            pairs = zip(first, direction.values(), strict=True)
            slope = sum((grad * nd.array(way, dtype="float64")).sum() for grad, way in pairs)
        slope.backward()
        return [grad.asnumpy() for grad in first], [x.grad.asnumpy() for x in args.values()]

    after, before = derivatives(1e-6)[0], derivatives(-1e-6)[0]
    for second, high, low in zip(derivatives(0)[1], after, before, strict=True):
        np.testing.assert_allclose(second, (high - low) / 2e-6, rtol=1e-5, atol=1e-7)


@pytest.mark.parametrize("name", PROGRAMS)
@pytest.mark.parametrize(
    "step", ["inline", "fold_constants", "eliminate_dead_code", "eliminate_common_subexpressions"]
)
def test_passes_keep_the_values(name, step):
    args = {key: nd.array(value) for key, value in values(PROGRAMS[name][1]).items()}
    symbol = symbol_of(mx, name)
    run = mx.graph.compiled(getattr(mx.graph, step)(symbol))
    found = run(*[args[key] for key in symbol.list_inputs()])
    same([found] if isinstance(found, nd.NDArray) else found, runner(name, "arrays")(args))


def counting(F, start, limit=4):
    return F.contrib.while_loop(lambda i: i < 3, lambda i: (F.tile(i, 2), i + 1), start, limit)


def test_rows_past_the_last_step_are_zeros():
    start, expected = nd.array([1], dtype="int32"), [[[1, 1], [2, 2], [0, 0], [0, 0]], [3]]
    same(counting(nd, start), expected)
    outputs = sym.Group(counting(sym, var("i"))).eval(i=start)
    same(outputs, expected)
    assert outputs[0].dtype == np.int32


def test_a_loop_without_steps_gives_the_inferred_shapes():
    start = nd.array([7], dtype="float64")
    outputs = nd.CachedOp(sym.Group(counting(sym, var("i"))))(start)
    same(outputs, [nd.zeros((4, 2), dtype="float64"), start])
    outputs[1][:] = 0
    assert start.asscalar() == 7
    scan = sym.Group(sym.contrib.foreach(lambda x, s: (x * s, s + x), var("x"), var("s")))
    same(scan.eval(x=nd.zeros((0, 2)), s=nd.ones(2)), [np.zeros((0, 2)), [1, 1]])
    assert nd.contrib.foreach(None, nd.zeros((0, 2)), []) == ([], [])


def test_the_branch_not_taken_does_not_run():
    x, i = var("x"), var("i")
    symbol = sym.contrib.cond(i < 2, lambda: x.take(i, mode="raise"), lambda: -i)
    same(symbol.eval(x=nd.array([5, 6]), i=nd.array([9])), [[-9]])


def test_shapes_and_dtypes_flow_backwards():
    outputs, _ = sym.contrib.foreach(lambda x, s: (x + s + var("w"), s), var("x"), var("s"))
    symbol = outputs + var("y")
    assert symbol.infer_shape(y=(5, 2))[0] == [(5, 2), (2,), (2,), (5, 2)]
    assert symbol.infer_type(y="float16")[0] == [np.float16] * 4
    choice = sym.contrib.cond(var("p", shape=(1,)), lambda: var("a") * 2, lambda: var("b"))
    assert choice.infer_shape(a=(3,)) == ([(1,), (3,), (3,)], [(3,)], [])


def test_zeros_learn_their_batch_size_inside_and_outside():
    def step(row, state):
        new = sym.contrib.cond(row.sum() > 0, lambda: row + state, lambda: sym.ones((0, 2)))
        return [], new

    _, last = sym.contrib.foreach(step, var("x"), sym.zeros((0, 2)))
    x = nd.array([2, -1, 3]).reshape(3, 1, 1).tile((1, 4, 2))
    same([*last.eval(x=x), nd.CachedOp(last)(x)], [np.full((4, 2), 4)] * 2)


def test_each_step_updates_moving_statistics():
    symbol, _ = sym.contrib.foreach(lambda x, s: (sym.BatchNorm(x, name="bn"), s), var("x"), [])
    executor = symbol.simple_bind(mx.cpu(), x=(3, 4, 2))
    executor.forward(is_train=True, x=nd.ones((3, 4, 2)))
    executor.backward(nd.ones((3, 4, 2)))
    found = [executor.arg_dict["bn_moving_mean"], executor.grad_dict["bn_beta"]]
    same(found, [[1 - 0.9**3] * 2, [12, 12]])


def test_backward_uses_the_random_numbers_of_forward():
    symbol, _ = sym.contrib.foreach(
        lambda x, s: (x * sym.random.uniform(shape=(3,)), s), var("x"), []
    )
    executor = symbol.simple_bind(mx.cpu(), x=(2, 3))
    (output,) = executor.forward(x=nd.ones((2, 3)))
    executor.backward(nd.ones((2, 3)))
    same(executor.grad_arrays, [output])
    assert len(np.unique(output.asnumpy())) == 6


def test_a_body_can_compose_symbols_and_call_functions():
    @mx.graph.function
    def halve(x):
        return x * 0.5

    square, x = var("in") ** 2, var("x")
    symbol, _ = sym.contrib.foreach(lambda r, s: (halve(square(r[0])) + r[1], s), [x, x], [])
    same(sym.load_json(symbol.tojson()).eval(x=nd.array([[2], [4]])), [[[4], [12]]])


def test_a_subgraph_whose_parameters_a_pass_reordered_can_be_saved():
    node = sym.contrib.cond(var("p"), lambda: var("a") - var("b"), lambda: var("c"))._node
    old = node.operation.attrs["then_branch"]
    own = control.parameters("a", "b")
    new = old.like(own).define(control.operate("elemwise_sub", [(own[1], 0), (own[0], 0)]))
    symbol = sym.Symbol(((Node(with_callees(node.operation, {old: new}), node.inputs, "n"), 0),))
    args = {key: nd.array([value]) for value, key in enumerate("pacb", 1)}
    same(sym.load_json(symbol.tojson()).eval(**args), [[2]])


@pytest.mark.parametrize("F", [nd, sym])
def test_the_gradient_of_a_long_loop_is_linear(F):
    def last(x):
        return F.contrib.foreach(lambda row, _: (row * 2, []), x, [])[0]

    run = last if F is nd else nd.CachedOp(last(var("x")))
    x = nd.ones((3000, 2))
    x.attach_grad()
    with mx.autograd.record():
        y = run(x)
    # Each reader of `x` makes a gradient of its size.
    readers = [n for n in mx._ir.graph.Graph([y._entry]).nodes if x._entry in n.inputs]
    assert [n.operation.op for n in readers if n.operation.op is not find("_tied")] == [
        find("split")
    ]
    y.backward()
    same([x.grad], [np.full((3000, 2), 2)])


def nest(depth, x):
    if not depth:
        return x + 1
    return sym.contrib.while_loop(lambda i: i < 9, lambda i: ([], nest(depth - 1, i)), x, 1)[1]


def test_nesting_has_a_limit():
    deepest = sym.load_json(nest(MAX_NESTING, var("x")).tojson())
    same(deepest.eval(x=nd.ones(1)), [[2]])
    with pytest.raises(mx.MXNetError, match=f"at most {MAX_NESTING} deep"):
        nest(MAX_NESTING + 1, var("x"))
    assert var("after").list_attr() == {}


@pytest.mark.parametrize(
    ("step", "shapes", "message"),
    [
        (lambda x, s: (x[0] + x[1], sym.tile(s, 2)), [(3, 2), (3, 2), (2,)], "state|shape"),
        (lambda x, s: (x[0] + x[1], s), [(3, 2), (4, 2), (2,)], "each of 3 steps"),
        (lambda x, s: (sym.contrib.cond(s, lambda: x[0], lambda: x[1]), s), [(3, 2)] * 3, "one el"),
    ],
)
def test_shapes_that_cannot_work_are_refused(step, shapes, message):
    symbol, _ = sym.contrib.foreach(step, [var("x"), var("y")], var("s"))
    with pytest.raises(mx.MXNetError, match=message):
        symbol.infer_shape(*shapes)


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        *(("recurrent", {"num_args": n}) for n in ("0", "4", "6", "9" * 15)),
        *(("recurrent", {"num_outputs": n}) for n in ("0", "3", "9" * 15)),
        ("recurrent", {"num_outputs": "3", "num_out_data": "2"}),
        ("recurrent", {"num_outputs": "0", "num_out_data": "-1"}),
        *(("recurrent", {"in_data_locs": locs}) for locs in ("[]", "[0]", "[-1]", "[9]")),
        *(("never_entered", {"func_var_locs": locs}) for locs in ("[0, 0]", "[0, 9]", "[0]")),
        *(("never_entered", {"cond_input_locs": locs}) for locs in ("[]", "[-1]", "[9]")),
        ("never_entered", {"max_iterations": "0"}),
        ("both_branches", {"then_input_locs": "[1]"}),
        ("both_branches", {"num_outputs": "1"}),
    ],
)
def test_attributes_that_contradict_the_subgraphs_are_refused(name, changes):
    document = json.loads(symbol_of(mx, name).tojson())
    node = next(node for node in document["nodes"] if "subgraphs" in node)
    node["attrs"] |= changes
    with pytest.raises(mx.MXNetError, match=f"{node['name']}.*expected"):
        sym.load_json(json.dumps(document))
