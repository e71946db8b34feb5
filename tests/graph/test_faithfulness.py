"""What compiling must not change besides arithmetic: outer names, writes, and unused gradients."""

import gc
import numbers
import weakref
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import mxfront as mx
from mxfront import array_api, autograd, gluon, graph, nd, sym

RATE = 2


def times_rate(x):
    return x * RATE


def test_a_function_follows_the_names_outside_it(monkeypatch):
    weight, helper = nd.ones(1), times_rate
    options, layers, table = SimpleNamespace(shift=0), [nd.zeros(1)], {"k": np.zeros(2)}

    def python(x):
        for layer in layers:
            x = x + layer
        return helper(x) * weight + options.shift + table["k"][1]

    def check(expected):
        assert compiled(nd.ones(1)).item() == python(nd.ones(1)).item() == expected

    compiled = graph.function(python)
    check(2)
    weight = weight * 3
    check(6)
    monkeypatch.setitem(globals(), "RATE", 5)
    check(15)
    options.shift = 1
    check(16)
    layers.append(nd.ones(1))
    check(31)
    table["k"][1] = 9
    check(40)
    helper = nd.negative
    check(4)
    translated = compiled._ir
    options.shift = int("1")
    assert compiled._ir is translated


def test_a_graph_of_a_function_does_not_run_on_an_old_value():
    scale = 2

    @graph.function
    def scaled(x):
        return x * scale

    run = graph.compiled(graph.fold_constants(scaled))
    assert run(nd.ones(1)).item() == 2
    scale = 3
    with pytest.raises(graph.CompileError, match="`scale` has changed"):
        run(nd.ones(1))


def test_a_function_that_is_dropped_lets_go_of_its_arrays():
    def made():
        weight = nd.ones(1)

        @graph.function
        def recursive(x, n):
            return recursive(x * weight, n - 1) if n else x

        recursive(weight, 2)
        return weakref.ref(weight)

    weight = made()
    gc.collect()
    assert weight() is None


def descend(weights, slopes):
    for i in range(len(weights)):
        weight = weights[i]
        weight -= slopes[i] * 0.5


def swap_ends(x):
    first = x[0] + 0
    x[0] = x[-1]
    x[-1] = first


def halve_all(x, rounds):
    while rounds:
        rounds -= 1
        x //= 2
    return x


@pytest.mark.parametrize("module", [mx.np, array_api])
def test_writes_reach_the_callers_arrays(module):
    weights = [module.ones(2), module.zeros(1)]
    assert graph.function(descend)(weights, [module.ones(2), module.ones(1)]) is None
    assert [each.tolist() for each in weights] == [[0.5, 0.5], [-0.5]]
    x = module.asarray([4, 8, 17])
    graph.function(swap_ends)(x)
    assert graph.function(halve_all)(x, 2) is x
    assert x.tolist() == [4, 2, 1]


def test_an_operator_that_writes_runs_though_its_result_is_unused():
    @graph.function
    def step(weight, slope, momentum):
        before = momentum * 1
        nd.sgd_mom_update(weight, slope, momentum, lr=1, momentum=1)
        return momentum - before

    assert step(nd.ones(1), nd.full(1, 3), nd.ones(1)).item() == -3


def test_a_symbol_cannot_be_written_to():
    with pytest.raises(graph.CompileError, match="may write to its argument x"):
        graph.function(swap_ends)(sym.var("x"))

    @graph.function
    def on_a_copy(x, rounds):
        y = x.copy()
        swap_ends(y)
        while rounds:
            rounds -= 1
            y *= 2
        return y

    x, symbol = nd.array([1, 2]), on_a_copy(sym.var("x"), 2)
    for each in (symbol, sym.load_json(symbol.tojson())):
        assert (each.eval(x=x)[0].tolist(), x.tolist()) == ([8, 4], [1, 2])
    assert symbol.infer_shape(x=(2,))[1] == [(2,)]


def test_the_gradient_pass_takes_a_write_whether_or_not_another_name_sees_it():
    def unseen(x):
        y = times_rate(x)
        y *= x
        return y

    def seen(x):
        y = z = times_rate(x)
        y *= x
        return z

    assert graph.compiled(graph.gradient(graph.function(unseen)))(nd.array([3])).item() == 12
    assert graph.compiled(graph.gradient(graph.function(seen)))(nd.array([3])).item() == 12


def abstract_class(x):
    return isinstance(x, numbers.Number)


def into_out(x):
    return mx.np.exp(x, x)


@pytest.mark.parametrize("python", [abstract_class, into_out])
def test_what_cannot_be_faithful_is_refused(python):
    with pytest.raises(graph.CompileError, match="not supported"):
        graph.function(python)(mx.np.ones(1))


BYTE = np.uint8(200)


def details(x):
    kinds = x.dtype == np.int8, isinstance(x, array_api.ndarray), isinstance(x, mx.np.ndarray)
    total = x * 1
    total += x.astype(np.int64)
    return [*kinds, x + BYTE, x - 1, x[True], (x > 0) * True, total, x.sum(0, float), x[[0, 0]]]


@pytest.mark.parametrize("module", [mx.np, array_api])
def test_dtypes_numbers_and_classes_keep_their_meaning(module):
    x = module.asarray([1, 100], dtype=np.int8)
    assert repr(graph.function(details)(x)) == repr(details(x))


def test_one_function_serves_each_dialect_in_turn():
    def python(x):
        for _ in range(3):
            x = x / 2 + (x > 1).sum()
        return x.sum()

    compiled = graph.function(python)
    for x in [nd.ones(3) * 3, mx.np.ones(3) * 3, array_api.ones(3, dtype=np.float32) * 3] * 2:
        assert repr(compiled(x)) == repr(python(x))


def test_a_block_of_mx_np_sizes_its_layers_through_a_function_and_exports(tmp_path):
    mask = mx.np.array([True, False, True])

    @graph.function
    def centred(x):
        return (x - x.mean()) * mask

    class Net(gluon.HybridBlock):
        def __init__(self):
            super().__init__()
            self.dense = gluon.nn.Dense(2)

        def hybrid_forward(self, F, x):
            return self.dense(centred(x) + x), centred(x).sum()

    net, x = Net(), mx.np.arange(6).reshape(2, 3)
    with mx.util.np_shape(), mx.util.np_array():
        net.initialize()
        net.hybridize()
        got = net(x)
        net.export(tmp_path / "net")
        files = tmp_path / "net-symbol.json", "data", tmp_path / "net-0000.params"
        loaded = gluon.SymbolBlock.imports(*files)(x)
        net.hybridize(False)
        for results in (got, loaded):
            for ours, expected in zip(results, net(x), strict=True):
                np.testing.assert_allclose(ours.asnumpy(), expected.asnumpy(), 1e-5, strict=True)


def test_a_function_that_an_earlier_release_saved_still_runs():
    symbol = sym.load(Path(__file__).parent / "answers" / "format_1-symbol.json")
    x = nd.array([3, 9])
    assert (symbol.eval(x=x)[0].tolist(), x.tolist()) == ([[1, 6]], [3, 9])


def variables(count):
    arrays = [nd.array([position + 2]) for position in range(count)]
    for array in arrays:
        array.attach_grad()
        array.grad[:] = 99
    return arrays


def gradients(arrays):
    assert all(array._fresh_grad for array in arrays)
    return [array.grad.item() for array in arrays]


@dataclass(frozen=True)
class Both:
    first: object
    second: object


@pytest.mark.parametrize(("turns", "expected"), [(0, [1, 0, 0, 0]), (1, [30, 20, 0, 12])])
def test_what_a_function_did_not_use_gets_zero(turns, expected):
    x, first, second, held = arrays = variables(4)

    @graph.function
    def repeated(x, weights, turns):
        for _ in range(turns):
            x = x * weights.first * held
        return x

    with autograd.record():
        y = repeated(x, Both(first * 2, [second]), turns)
    y.backward()
    assert gradients(arrays) == expected


def test_results_of_a_function_that_used_everything_stay_apart():
    @graph.function
    def each(a, b):
        return a * 2, b * 3

    arrays = variables(2)
    with autograd.record():
        results = each(*arrays)
    for result in results:
        result.backward()
    assert gradients(arrays) == [2, 3]


A, B, TURNS = map(sym.var, ["a", "b", "turns"])
GRAPHS = {
    "branch": lambda: sym.contrib.cond(TURNS, lambda: A * B, lambda: A * 1),
    "loop": lambda: sym.contrib.while_loop(
        lambda i, a: i > 0, lambda i, a: ([], [i - 1, a * B]), [TURNS, A], 2
    )[1][1],
    "other output": lambda: sym.Group([A * 1, B * TURNS]),
}


@pytest.mark.parametrize("name", GRAPHS)
def test_what_a_graph_did_not_use_gets_zero(name):
    symbol, arrays = GRAPHS[name](), variables(2)
    named = dict(zip("ab", arrays, strict=True), turns=nd.zeros(1))
    with autograd.record():
        outputs = nd.CachedOp(symbol)(*map(named.get, symbol.list_inputs()))
    (outputs[0] if isinstance(outputs, list) else outputs).backward()
    assert gradients(arrays) == [1, 0]

    slopes = {"a": nd.full(1, 99), "b": nd.full(1, 99)}
    executor = symbol.bind(mx.cpu(), named, slopes)
    executor.backward([each.ones_like() for each in executor.forward(is_train=True)])
    assert [each.item() for each in slopes.values()] == [1, 0]


def test_a_trainer_steps_whichever_branch_was_taken():
    class Either(gluon.HybridBlock):
        def __init__(self):
            super().__init__()
            self.left, self.right = (gluon.nn.Dense(1, in_units=1) for _ in range(2))

        def hybrid_forward(self, F, x):
            return F.contrib.cond(x.sum() > 0, lambda: self.left(x), lambda: self.right(x))

    net = Either()
    net.initialize(mx.init.One())
    net.hybridize()
    trainer = gluon.Trainer(net.collect_params(), "sgd", {"learning_rate": 1})
    for value in (2, -3):
        with autograd.record():
            y = net(nd.array([[value]]))
        y.backward()
        trainer.step(1)
    assert [layer.weight.data().item() for layer in (net.left, net.right)] == [-1, 4]


def edges(x):
    return x * 1e60, x**0.5, x**2, x.sum(axis=()), x - x, x.max(), x * 0, 1 / x


@pytest.mark.parametrize("size", [1, 3000])
@pytest.mark.parametrize("module", [mx.np, array_api])
def test_the_edges_of_floats(module, size):
    x = module.asarray([0, -0.0, np.inf, -np.inf, np.nan, 2] * size, dtype=np.float32)
    with np.errstate(all="ignore"):
        for got, expected in zip(graph.function(edges)(x), edges(x), strict=True):
            np.testing.assert_array_equal(np.asarray(got), np.asarray(expected), strict=True)


def test_merging_leaves_each_result_its_own_memory():
    @graph.function
    def thrice(x):
        return [x * 2, x * 2], (x * 2).reshape(-1)

    (first, second), third = graph.compiled(graph.eliminate_common_subexpressions(thrice))(
        nd.ones(1)
    )
    first += 1
    second += 2
    assert [each.item() for each in (first, second, third)] == [3, 4, 2]


def through_another_dialect(x):
    same = x.as_np_ndarray()
    same += 1


def test_a_write_through_another_dialect_is_seen():
    graph.function(through_another_dialect)(x := nd.ones(1))
    assert x.item() == 2


def accumulate(total, x):
    total += x * x.sum(axis=0)
    return total * 2


@pytest.mark.parametrize("key", [np.s_[:, ::2], np.s_[::-1, 1], np.s_[1:, :2], np.s_[0, ::-1]])
def test_strided_views_as_arguments(key):
    values = np.arange(12.0).reshape(3, 4)
    ours, theirs = array_api.asarray(values, copy=True), values.copy()
    got = graph.function(accumulate)(ours[key].T, (ours + 1)[key].T)
    assert got.tolist() == accumulate(theirs[key].T, (theirs + 1)[key].T).tolist()
    assert ours.tolist() == theirs.tolist()


@pytest.mark.parametrize("module", [mx.np, array_api])
def test_a_write_after_a_recorded_call_leaves_its_gradient(module):
    @graph.function
    def scaled(x, k):
        return module.exp(x * k) * k

    x, k = module.zeros(2), module.asarray([2.0, 3.0])
    x.attach_grad()
    with autograd.record():
        y = scaled(x, k)
    for each in (x, k, y):
        each[:] = 100
    y.backward()
    assert x.grad.tolist() == [4, 9]
