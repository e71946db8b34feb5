"""The VM's frames and limits, and sizes across calls."""

import _thread
import threading

import pytest

import mxfront as mx
from mxfront import graph, nd
from mxfront._ir import analysis, control
from mxfront._ir.functions import Function
from mxfront._vm import program


@graph.function
def count_down(n, x):
    return x if n == 0 else count_down(n - 1, x) + 1


@graph.function
def count_up(n, x):
    return x if n == 0 else count_up(n - 1, x + 1)


@graph.function
def spin(x):
    while True:
        x = x * 1


def test_recursion_goes_far_deeper_than_pythons():
    assert count_down(100_000, nd.zeros(1)).item() == 100_000


def test_gradients_flow_through_deep_recursion():
    x = nd.zeros(1)
    x.attach_grad()
    with mx.autograd.record():
        y = count_down(5_000, x * 3)
    y.backward()
    assert x.grad.item() == 3


def test_runaway_recursion_ends_at_the_limits(monkeypatch):
    monkeypatch.setattr(program._POLICY, "MAX_DEPTH", 100)
    monkeypatch.setattr(program._POLICY, "MAX_TAIL_CALLS", 1_000)
    assert count_up(500, nd.zeros(1)).item() == 500  # A tail call takes no frame.
    for function in (count_down, count_up):
        with pytest.raises(
            RecursionError, match=f"{function.__name__}: runaway recursion"
        ) as caught:
            function(-1, nd.zeros(1))
        assert isinstance(caught.value, mx.MXNetError)


def test_an_interrupt_stops_an_endless_loop():
    spin.disassemble()  # Translate it first.
    threading.Timer(0.05, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        spin(nd.ones(1))


def test_threads_share_a_function():
    results = {}

    def work(n):
        results[n] = count_up(3_000, nd.full(2, n)).tolist()

    threads = [threading.Thread(target=work, args=(n,)) for n in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == {n: [3_000 + n] * 2 for n in range(4)}


def test_a_branch_that_is_not_taken_may_be_ill_formed():
    @graph.function
    def guarded(x, y):
        return x + y if len(x) == len(y) else x

    assert guarded(nd.ones(2), nd.ones(3)).tolist() == [1, 1]
    with pytest.raises(mx.MXNetError, match="expected NDArray for data, got int"):
        graph.function(mx_relu)(3)


def mx_relu(x):
    return nd.relu(x)


def normalized(x):
    return x if x.max() < 1 else normalized(nd.softmax(x) / x.sum())


def mixed(x, y):
    return x * y, nd.tanh(y), x.sum(axis=0), nd.concat(x, x, dim=0)


def growing(x):
    return x if len(x) > 8 else growing(nd.concat(x, x, dim=0))


@pytest.mark.parametrize(
    ("python", "expected"),
    [
        (normalized, [{0}]),
        (count_down.__wrapped__, [{1}]),
        (mixed, [{0, 1}, {1}, None, None]),
        (growing, [None]),
    ],
)
def test_marks(python, expected):
    assert list(analysis.marks(graph.function(python)._ir)) == expected


def test_sizes_pass_over_a_marked_call_without_entering_it(monkeypatch):
    symbol = graph.function(normalized)(mx.sym.var("x"))
    monkeypatch.setattr("mxfront._ir.typing.Interpreter", None)
    assert symbol.infer_shape(x=(3, 5))[1] == [(3, 5)]


def test_other_sizes_come_from_the_body():
    @graph.function
    def recur(x, w):
        h = nd.dot(x, w)
        for _ in range(3):
            h = nd.tanh(nd.dot(nd.dot(h, w, transpose_b=True), w))
        return h

    @graph.function
    def layer(x, w):
        return nd.FullyConnected(x, w, num_hidden=4, no_bias=True)

    x, w = mx.sym.var("x"), mx.sym.var("w")
    assert recur(x, w).infer_shape(x=(2, 3), w=(3, 4))[1] == [(2, 4)]
    assert layer(x, w).infer_shape(x=(2, 3))[:2] == ([(2, 3), (4, 3)], [(2, 4)])
    assert graph.function(growing)(x).infer_shape_partial(x=(2, 3))[1] in ([()], [(0, 3)])


def test_each_body_is_analysed_once_however_many_calls_there_are(monkeypatch):
    (x,) = control.parameters("x")
    function = Function("f0", [x]).define(control.operate("relu", [(x, 0)]))
    for level in range(1, 2_000):  # Entering every call would take 2 ** 2000 steps.
        (x,) = control.parameters("x")
        twice = control.call(function, control.call(function, [(x, 0)]))
        function = Function(f"f{level}", [x]).define(twice)
    visits, original = [], analysis._body_marks
    monkeypatch.setattr(analysis, "_body_marks", lambda *args: visits.append(1) or original(*args))
    assert analysis.marks(function) == ({0},)
    assert len(visits) == 2_000


def test_two_alternating_sizes_compile_twice():
    @graph.function
    def alternate(x, first, second):
        total = x.sum()
        for _ in range(20):
            total = total + (nd.contrib.boolean_mask(x, first) * 2).sum()
            first, second = second, first
        return total

    result = alternate(nd.array([1, 2, 3]), nd.array([1, 0, 0]), nd.array([0, 1, 1]))
    assert result.item() == 6 + 10 * (2 + 10)
    assert alternate.counters()[:2] == (2, 18)
    assert "SPLIT" in alternate.disassemble()


def test_the_cache_of_sizes_is_bounded():
    @graph.function
    def doubled(x):
        return nd.contrib.boolean_mask(x, x) * 2

    for size in (*range(1, 71), 70, 1):
        assert doubled(nd.ones(size)).tolist() == [2] * size
    assert doubled.counters()[:2] == (71, 1)


def test_the_disassembly_shows_calls_jumps_and_data():
    @graph.function
    def pair(x):
        y = count_up(1, x) if x else x
        return ((y, y), x)

    words = set(pair.disassemble().split())
    assert {"OPERATE", "CALL", "TAIL_CALL", "JUMP", "JUMP_UNLESS", "PACK", "RETURN"} <= words


def test_internal_objects_describe_themselves():
    node = mx.sym.clip(mx.sym.var("x"), 0, 1, name="c")._heads[0][0]
    assert repr(node) == "<node c: clip(a_min=0, a_max=1)>"
    assert repr(node.inputs[0][0]) == "<node x: variable>"
    assert repr(count_up._ir) == "<function count_up(n, x)>"
