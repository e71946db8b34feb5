"""`graph.gradient`, against the tape, finite differences and gradients worked out by hand."""

import os
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pytest

import mxfront as mx
from mxfront import array_api, autograd, graph, nd, sym
from tests.graph import dialect_programs, programs
from tests.graph.test_dialects import DIALECTS, PASSES, assert_same, described, made, main_of
from tests.ir import control_programs
from tests.vm.reference import evaluate

pytestmark = pytest.mark.filterwarnings("ignore:.* encountered in:RuntimeWarning")

SEEDS = range(int(os.environ.get("MXFRONT_SEEDS", "4")))
X, Y = sym.var("x"), sym.var("y")


def several(results):
    return list(results) if isinstance(results, tuple | list) else [results]


def total(results):
    return sum(each.sum() for each in several(results) if np.dtype(each.dtype).kind == "f")


def by_tape(function, values, *others):
    """Return the gradients of the sum of a function's results. It may write to its arguments."""
    leaves = [each.copy() for each in values]
    for leaf in leaves:
        leaf.attach_grad()
    with autograd.record(train_mode=False):
        head = total(function(*(leaf * 1 for leaf in leaves), *others))
        head = head + total([leaf * 0 for leaf in leaves])
    head.backward()
    return [leaf.grad for leaf in leaves]


def by_differences(function, values, step=1e-6):
    found = [np.zeros(each.shape) for each in values]
    for position, slopes in enumerate(found):
        for index in np.ndindex(slopes.shape):
            for sign in (1, -1):
                moved = [each.copy() for each in values]
                moved[position][index] += sign * step
                slopes[index] += sign * total(function(*moved)).item() / (2 * step)
    return [nd.array(each, dtype="float64") for each in found]


def assert_close(got, expected, tolerance=1e-9):
    for one, other in zip(several(got), several(expected), strict=True):
        np.testing.assert_allclose(
            one.asnumpy(), other.asnumpy(), tolerance, tolerance, strict=True
        )


def ops(derived):
    bodies = (derived, *derived.functions.values())
    return [node.op for body in bodies for node in body.nodes if node.op]


def check_symbol(symbol, names, values):
    """Check two orders of a symbol's gradient, and the first in every way that it can run."""
    named = dict(zip(names, values, strict=True))

    def function(source):
        run = graph.compiled(source)
        return lambda *values: run(**dict(zip(names, values, strict=True)))

    derived = graph.gradient(symbol, wrt=names)
    expected = by_tape(function(symbol), values)
    assert_close(function(derived)(*values), expected)
    assert_close(by_differences(function(symbol), values), expected, 1e-5)
    inputs = {node: named[node.name] for node in derived._ir.inputs}
    assert_close(evaluate(derived._ir, inputs), expected)
    assert_close(function(graph.run_passes(derived, PASSES, verify=True))(*values), expected)
    text = str(derived)
    assert all(op in text for op in set(ops(derived)))
    loaded = sym.load_json(derived.tojson())
    assert_close(loaded.bind(mx.cpu(), named).forward(), expected)

    second = graph.gradient(derived, wrt=names)
    assert_close(function(second)(*values), by_tape(function(derived), values))


@pytest.mark.parametrize("seed", SEEDS)
def test_random_programs(seed, tmp_path):
    path = tmp_path / "program.py"
    path.write_text(programs.source_of(seed), "utf-8")
    values = [nd.array(x, dtype="float64") for x in np.random.default_rng(seed).normal(size=(2, 3))]
    main = programs.main_of(path, graph.function)
    expected = by_tape(programs.main_of(path, lambda python: python), values)
    assert_close(graph.compiled(graph.gradient(main))(*values), expected)
    check_symbol(main(sym.var("a"), sym.var("b")), ["a", "b"], values)


@pytest.mark.parametrize("name", control_programs.PROGRAMS)
def test_mxnets_control_flow(name):
    values = control_programs.values(control_programs.PROGRAMS[name][1], "float64")
    arrays = [nd.array(each, dtype="float64") for each in values.values()]
    check_symbol(control_programs.symbol_of(mx, name), list(values), arrays)


@pytest.mark.parametrize("writes", [False, True])
@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("seed", SEEDS)
def test_random_programs_in_each_dialect(seed, dialect, writes, tmp_path):
    module, path = DIALECTS[dialect], tmp_path / "program.py"
    path.write_text(source := dialect_programs.source_of(seed, module is not nd, writes), "utf-8")
    values = [made(module, x) for x in np.random.default_rng(seed).uniform(-2, 2, (2, 2, 3))]
    k = made(module, [[1, 2, 0]] * 2, "int32")

    def derived(order):
        result = main_of(path, module, graph.function).main  # A new one, since it may write to W.
        for _ in range(order):
            result = graph.gradient(result, wrt=["a", "b"])
        return graph.compiled(result)

    expected = by_tape(main_of(path, module, lambda python: python).main, values, k.copy())
    assert_same(described(derived(1)(*values, k)), described(expected), source)
    second = by_tape(derived(1), values, k)
    assert_same(described(derived(2)(*values, k)), described(second), source)


@graph.function
def power(x, n):
    result = x
    for _ in range(n - 1):
        result = result * x
    return result


@graph.function
def numpy_power(x, n):
    return x if n == 1 else mx.np.multiply(numpy_power(x, n - 1), x[::-1])[:]


@pytest.mark.parametrize(("function", "module"), [(power, nd), (numpy_power, mx.np)])
def test_every_order(function, module):
    derived, x = function, made(module, [2])
    for expected in (32, 48, 48, 24):
        derived = graph.gradient(derived, wrt="x")
        assert graph.compiled(derived)(x, 4).item() == expected


def test_control_flow_becomes_control_flow():
    derived = graph.gradient(power, wrt="x")
    assert {"power.loop1.forward", "power.loop1.backward"} <= derived.functions.keys()
    assert "_record" not in ops(derived)


def test_a_plain_graph_has_a_plain_gradient():
    derived = graph.gradient(sym.sin(X) * Y)
    assert set(ops(derived)) == {"sin", "cos", "elemwise_mul", "broadcast_mul", "ones_like"}


def test_a_long_loop():
    x = nd.ones(1, dtype="float64")
    assert graph.compiled(graph.gradient(power, wrt="x"))(x, 5000).item() == 5000


def test_a_long_foreach():
    rows, last = sym.contrib.foreach(lambda row, state: (row * 2, state + row), X, Y)
    got = graph.compiled(graph.gradient(sym.Group([rows, last])))(
        x=nd.ones((3000, 2)), y=nd.ones(2)
    )
    assert sorted(each.sum().item() for each in got) == [2, 18_000]


def test_a_loop_without_steps_saves():
    rows, (last,) = sym.contrib.while_loop(
        lambda state: state.sum() < 0, lambda state: (state * Y, [state * 2]), [X], max_iterations=2
    )
    values = [nd.array(each, dtype="float64") for each in ([1, 2], [3, 4])]
    check_symbol(sym.Group([sym.sin(rows), last * Y]), ["x", "y"], values)


def test_a_state_of_unknown_batch_size():
    def step(row, state):
        return [], sym.tanh(row * state + row + sym.zeros((0, 2), dtype="float64"))

    last = sym.contrib.foreach(step, X, sym.zeros((0, 2), dtype="float64"))[1]
    check_symbol(last, ["x"], [nd.arange(8, dtype="float64").reshape(2, 2, 2) / 8])


def test_a_call_on_symbols_of_numpy_binds_with_mixed_dtypes():
    @graph.function
    def scaled(x, k):
        return (x * k).flatten().sum()

    derived = graph.gradient(scaled(X.as_np_ndarray(), Y.as_np_ndarray()), wrt="x")
    x, k = made(mx.np, [[1, 2]]), made(mx.np, [3, 4], "int32")
    assert_close(derived.to_symbol().bind(mx.cpu(), {"x": x, "y": k}).forward(), made(nd, [[3, 4]]))


@pytest.mark.parametrize("sign", [1, -1])
def test_only_outputs_that_a_run_uses_give_a_gradient(sign):
    def python(x, label):
        loss = nd.SoftmaxOutput(x, label)  # Its rule does not read its own gradient.
        left, right = nd.split(x * x, 2, axis=1)
        return left if x.sum() > 0 else loss * right

    x, label = nd.array([[sign, sign]]), nd.zeros(1)
    got = graph.compiled(graph.gradient(graph.function(python), wrt="x"))(x, label)
    assert_close(got, by_tape(python, [x], label), 1e-6)


def test_the_executor_needs_only_the_inputs_shapes():
    derived = graph.gradient(sym.exp(power(X, 3)) * Y, wrt=["x", "y"]).to_symbol()
    executor = derived.simple_bind(mx.cpu(), x=(2,), y=(2,))
    got = executor.forward(x=nd.ones(2), y=nd.ones(2))
    assert_close(got, [nd.full(2, 3 * np.e), nd.full(2, np.e)], 1e-6)


@graph.function
def dropped(x, n):
    for _ in range(n):
        x = nd.Dropout(x)
    return x * x


def test_dropout_in_a_loop_is_drawn_once():
    run = graph.compiled(graph.gradient(dropped, wrt="x", training=True))
    with autograd.train_mode():
        mx.random.seed(0)
        squares = dropped(nd.ones(100), 2)
        mx.random.seed(0)
        assert run(nd.ones(100), 2).tolist() == (2 * squares).tolist()
    assert set(squares.tolist()) == {0, 16}


def test_a_sampler_is_drawn_once_at_every_order():
    drawn = mx.sym.np.random.normal(X.as_np_ndarray(), Y.as_np_ndarray())
    first = graph.gradient(drawn**2, wrt="y")
    x, y = mx.np.zeros(5), mx.np.ones(5)
    results = []
    for each in (drawn, first, graph.gradient(first, wrt="y")):
        mx.random.seed(0)
        results.append(graph.compiled(each)(x=x, y=y))
    assert_close(results[1:], [2 * results[0] ** 2] * 2, 1e-5)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_nodes_of_numpy(dtype):
    x, y, F = X.as_np_ndarray(), Y.as_np_ndarray(), mx.sym.np
    first, second = F.split(F.tanh(x * y), 2)
    net = mx.sym.npx.relu(F.concatenate([second, first * first])) / F.std(x)
    values = [made(mx.np, [[1, 2], [3, -0.5]], dtype), made(mx.np, [0.3, 0.1])]
    derived = graph.gradient(net, wrt=["x", "y"])
    for each in (derived, sym.load_json(derived.tojson())):
        got = graph.compiled(each)(x=values[0], y=values[1])
        assert_close(got, by_tape(graph.compiled(net), values), 1e-6)


def unused_nan(x, y):
    root = x**0.5 + y
    return root if x.sum() > 10 else x * 2


def number_and_then_array(x, y):
    result = 0
    for i in range(3):
        result = result / 2 + abs(result) + (i if i == 0 else x[i] * y)
    return result


def joined_tuples(x, y):
    items = (x,)
    for _ in range(2):
        items = items + (items[-1] * y,)  # noqa: RUF005
    result = 0
    for item in (items * 2)[1:]:
        result += item * item
    return result


def unpacked_array(x, y):
    first, second, third = x
    return first * second, (third, y * 2)[1]


def sizes_at_run_time(x, y):
    return x.reshape((x.size, 1)).sum(axis=x.ndim - 1) * max(x[0], y[1], x[2]) / len(y)


def index_from_values(x, y):
    return x[int(y.argmax(axis=0))] * y[x.argmax(axis=0).astype("int32")]


def write_seen_by_another_name(x, y):
    same = product = x * y
    product *= x
    x[0] = same[1]
    return same + x


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize(
    "python",
    [
        unused_nan,
        number_and_then_array,
        joined_tuples,
        unpacked_array,
        sizes_at_run_time,
        index_from_values,
        write_seen_by_another_name,
    ],
)
def test_values_of_every_kind(python, dialect):
    values = [made(DIALECTS[dialect], each, "float64") for each in ([-1, 0, 2], [3, 0.5, 1])]
    first = graph.gradient(graph.function(python))
    run = graph.compiled(first)
    assert_same(described(run(*values)), described(by_tape(python, values)), "")
    assert_close(graph.compiled(graph.gradient(first))(*values), by_tape(run, values))
    assert values[0].tolist() == [-1, 0, 2]


@pytest.mark.parametrize("module", [mx.np, array_api])
def test_mixed_dtypes_and_masks(module):
    def python(x, y):
        mask = x.any()
        return (x * y - y / x) * mask + mask * x.flatten()[0] * x.sum(axis=())

    values = [made(module, [[1, 2]], "float16"), made(module, [[3], [4]], "float64")]
    got = graph.compiled(graph.gradient(graph.function(python)))(*values)
    assert_same(described(got), described(by_tape(python, values)), "")


def test_a_number_has_no_gradient():
    def python(x, n, unused):
        return x * n / (n + 1) + n**2

    slope, none, zeros = graph.compiled(graph.gradient(graph.function(python)))(
        nd.ones(1), 3, nd.ones(2, dtype="float16")
    )
    assert (slope.item(), none) == (0.75, None)
    assert_close(zeros, nd.zeros(2, dtype="float16"))


@dataclass(frozen=True)
class Leaf:
    size: object  # As an array's own attribute is named.


class Branch(NamedTuple):
    left: object
    right: object


@graph.function
def product(tree):
    match tree:
        case Leaf(size):
            return size
        case Branch(left, _):
            return product(left) * product(tree[-1])


def test_the_gradient_of_data_has_its_form():
    first, second, third = (Leaf(nd.array([each])) for each in (2, 3, 5))
    derived = graph.gradient(product)
    for each, expected in ((derived, [15, 10, 6]), (graph.gradient(derived), [8, 7, 5])):
        left, right = graph.compiled(each)(Branch(first, Branch(second, third)))
        assert [leaf.size.item() for leaf in (left, right.left, right.right)] == expected


def test_data_of_any_depth():
    tree = leaf = Leaf(nd.ones(1))
    for _ in range(2000):
        tree = Branch(leaf, tree)
    assert graph.compiled(graph.gradient(product))(tree).right.left.size.item() == 1


def test_joining_inputs_that_are_tuples_raises():
    def python(a, b):
        return (a + b)[1]

    with pytest.raises(TypeError, match="unpack them"):
        graph.compiled(graph.gradient(graph.function(python)))((nd.ones(1),), (nd.ones(1),))


def test_branches_that_each_vary_another_name(tmp_path):
    names = [f"v{i}" for i in range(24)]
    lines = [f"{name} = b" for name in names]
    lines += [f"if a.sum() > {i}:\n        {name} = a * b" for i, name in enumerate(names)]
    path = tmp_path / "program.py"
    body = "\n    ".join([*lines, f"return {' + '.join(names)}"])
    path.write_text(f"@function\ndef main(a, b):\n    {body}\n", "utf-8")
    derived = graph.gradient(programs.main_of(path, graph.function), wrt="a")
    assert graph.compiled(derived)(nd.array([9.5]), nd.array([2])).item() == 20
