"""Partitioning, and users' backends. The answers are those of the same graph without one."""

import copy
import gc
import json
import os
import pickle
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import mxfront as mx
from mxfront import graph
from mxfront.base import MXNetError
from mxfront.gluon import nn

LOG = []


@graph.register_backend("spy")
class Spy(graph.Backend):
    """Runs a part on copies of the weights that it was given, into buffers that it uses again."""

    def __init__(self, refuses=()):
        self.refuses = refuses

    def accepts(self, node):
        assert all(None not in value.shape for value in (*node.inputs, *node.outputs))
        return node.op not in self.refuses

    def compile(self, part, weights):
        kept = {name: values.copy() for name, values in weights.items()}
        LOG.append(("compile", sorted(kept)))
        function = graph.compiled(part)
        buffers = [np.empty(value.shape, value.dtype) for value in part.outputs]
        ops = [node.op for node in part.nodes if node.op]

        def run(*inputs):
            LOG.append(("run", ops))
            given = [kept.get(v.name, x) for v, x in zip(part.inputs, inputs, strict=True)]
            with mx.np_shape():
                results = function(*[mx.nd.array(x, dtype=x.dtype) for x in given])
            results = results if isinstance(results, tuple) else [results]
            for buffer, result in zip(buffers, results, strict=True):
                buffer[...] = result.asnumpy().reshape(buffer.shape)
            return buffers

        LOG.append(("function", weakref.ref(run)))
        return run


graph.register_backend("other")(type("Other", (Spy,), {}))


@pytest.fixture(autouse=True)
def _empty_log():
    LOG.clear()


def logged(kind):
    found = [what for own, what in LOG if own == kind]
    LOG[:] = [each for each in LOG if each[0] != kind]
    return found


def close(got, expected):
    np.testing.assert_allclose(got.asnumpy(), expected.asnumpy(), rtol=1e-4, atol=1e-5)


def normal(*shape, seed=0):
    return mx.nd.array(np.random.default_rng(seed).normal(size=shape))


def network():
    """Return a block, and a function that runs it eagerly on its present weights."""
    net = nn.HybridSequential()
    net.add(nn.Conv2D(4, 3), nn.BatchNorm(), nn.Activation("tanh"), nn.Dropout(0.5))
    net.add(nn.GlobalAvgPool2D(), nn.Dense(3))
    net.initialize(mx.init.Normal(0.5))
    net(normal(2, 3, 5, 5))

    def eager(x):
        twin = copy.deepcopy(net)
        twin.hybridize(False)
        return twin(x)

    return net, eager


def cut_of(symbol, shape=(2, 3), **options):
    shapes = dict.fromkeys(symbol.list_inputs(), shape)
    steps = [graph.partition.using(**options)]
    return graph.run_passes(graph.Graph(symbol, shapes=shapes), steps, verify=True)


def test_a_part_never_waits_for_itself():
    a = mx.sym.exp(mx.sym.var("x"))
    net = mx.sym.sin(a, name="wave") + mx.sym.tanh(a)
    cut = cut_of(net, backend="spy", refuses=["sin"])
    assert [node.op for node in cut.nodes] == [None, "_call", "sin", "_call"]
    bodies = {name: [n.op for n in body.nodes if n.op] for name, body in cut.functions.items()}
    assert bodies == {"spy_0": ["exp", "tanh"], "spy_1": ["elemwise_add"]}
    assert "stayed=spy does not accept it" in cut.to_text(graph.STAYED)
    x = normal(2, 3)
    close(graph.compiled(cut)(x), x.exp().sin() + x.exp().tanh())


@pytest.mark.parametrize("seed", range(12))
def test_random_graphs(seed):
    """The number of parts is the most that any one path needs, and draws keep their order."""
    rng = np.random.default_rng(seed)
    values = [(mx.sym.var(name), 0, False) for name in "xy"]  # With its parts, and if in the last.
    unary = {"tanh": True, "cos": True, "sin": False, "random.normal_like": False}
    for _ in range(25):
        picked = [values[i] for i in rng.integers(len(values), size=rng.integers(1, 3))]
        name = rng.choice(list(unary)[: 3 + seed % 2]) if len(picked) == 1 else "elemwise_add"
        is_taken = unary.get(name, True)
        count = max(n + (is_taken and not inside) for _, n, inside in picked)
        function = mx.sym.random.normal_like if "." in name else getattr(mx.sym, name)
        values.append((function(*[each[0] for each in picked]), count, is_taken))
    net = mx.sym.Group([each[0] for each in values[-6:]])
    inputs = {name: normal(2, 3, seed=ord(name)) for name in net.list_inputs()}
    results = []
    for symbol in (net, net.optimize_for("spy", refuses=["sin"])):
        mx.random.seed(1)
        results.append(symbol.eval(**inputs))
    for got, expected in zip(*results, strict=True):
        close(got, expected)
    assert seed % 2 or len(logged("run")) == max(each[1] for each in values[-6:])


def test_a_long_graph_is_cut_without_recursion():
    net = mx.sym.var("x")
    for _ in range(600):
        net = mx.sym.sin(mx.sym.cos(net))
    assert len(cut_of(net, backend="spy", refuses=["sin"]).functions) == 600


def test_backends_take_what_earlier_ones_leave():
    net = mx.sym.exp(mx.sym.sin(mx.sym.cos(mx.sym.var("x"))))
    both = net.optimize_for("spy", refuses=["sin", "exp"]).optimize_for("other", refuses=["exp"])
    assert [node.name[:5] for node in cut_of(both).nodes[1:3]] == ["spy_0", "other"]
    assert not cut_of(both.optimize_for("MKLDNN")).functions
    assert both.optimize_for("default").tojson() == net.tojson()
    composed = mx.sym.tanh(net.get_backend_symbol("spy"))
    assert [node.op for node in cut_of(composed).nodes] == [None, "_call", "tanh"]


def test_what_prepares_weights_joins_their_reader():
    x, w = mx.sym.var("x"), mx.sym.var("w")
    net = mx.sym.dot(mx.sym.sin(mx.sym.exp(x)), mx.sym.transpose(w))
    net.optimize_for("spy", refuses=["sin"]).eval(x=normal(2, 3), w=normal(4, 3))
    assert logged("run") == [["exp"], ["transpose", "dot"]]
    assert logged("compile") == [[], ["w"]]


@graph.function
def halved(x, w):
    while x.abs().sum() > 1:
        x = mx.nd.dot(x, w).tanh() / 2
    return x.exp()


@graph.function
def overwritten(x):
    y = x.exp().cos()
    before = y.tanh()
    y[0] = 5
    return (before.cos() + y.sin()).exp()


def _scanned(x, w):
    step = lambda row, state: (mx.sym.exp(row + state), mx.sym.tanh(mx.sym.dot(state + row, w)))  # noqa: E731
    return mx.sym.contrib.foreach(step, x, mx.sym.zeros(3))[0]


def _drawn(x, w):
    def step(row, state):
        first, second = (mx.sym.random.normal(shape=3) for _ in range(2))
        return mx.sym.sin(second) + mx.sym.exp(mx.sym.cos(first) * row), state

    return mx.sym.exp(mx.sym.contrib.foreach(step, mx.sym.dot(x, w), mx.sym.zeros(3))[0] / 9)


@pytest.mark.parametrize(
    ("build", "offloaded"),
    [
        (halved, "dot"),
        (_scanned, "dot"),
        (_drawn, "dot"),
        (lambda x, w: overwritten(mx.sym.dot(x, w).cos()).cos().tanh(), "dot"),
        (lambda x, w: mx.sym.contrib.boolean_mask(w, mx.sym.sum(x, axis=0) > 0).exp(), "sum"),
        (lambda x, w: mx.sym.Dropout(mx.sym.dot(x, w), mode="always").exp(), "exp"),
    ],
)
def test_control_flow_and_effects(build, offloaded):
    net = build(mx.sym.var("x"), mx.sym.var("w"))
    results = []
    for symbol in (net, net.optimize_for("spy", refuses=["sin"])):
        mx.random.seed(2)
        results += symbol.eval(x=normal(4, 3), w=normal(3, 3, seed=1) / 2)
    close(*results)
    assert any(offloaded in ops for ops in logged("run"))


def test_numpy_dialect():
    class Spread(nn.HybridBlock):
        def hybrid_forward(self, F, x):
            return F.np.tanh(x).sum() * x, F.np.argmax(x, axis=1)

    net, x = Spread(), normal(4, 3).as_np_ndarray()
    expected = net(x)
    net.hybridize(backend="spy")
    for got, own in zip(net(x), expected, strict=True):
        assert (type(got), got.dtype) == (type(own), own.dtype)
        close(got, own)
    assert len(logged("run")) == 1
    v = mx.sym.var("v").as_np_ndarray()
    assert list(cut_of((v * v).sum(), backend="spy").functions) == ["spy_0"]


def test_optimize_for_compiles_at_once_and_outputs_are_their_own():
    (net, eager), x, y = network(), normal(2, 3, 5, 5), normal(2, 3, 5, 5, seed=1)
    net.optimize_for(x, backend="spy")
    assert logged("compile") == [sorted(net.collect_params())]
    assert not logged("run")
    first, second = net(x), net(y)
    close(first, eager(x))
    close(second, eager(y))
    assert len(logged("run")) == 2
    assert not logged("compile")
    for size in range(3, 10):
        close(net(z := normal(1, 3, size, 6)), eager(z))
    net.hybridize()
    LOG.clear()
    net(x)
    assert not LOG


def _step(net, weight, path):
    with mx.autograd.record():
        loss = net(normal(2, 3, 5, 5)).square()
    loss.backward()
    mx.gluon.Trainer(net.collect_params(), "sgd", {"learning_rate": 0.1}).step(2)


def _load(net, weight, path):
    network()[0].save_parameters(path / "other.params")
    net.load_parameters(path / "other.params")


@pytest.mark.parametrize(
    "change",
    [
        _step,
        _load,
        lambda net, weight, path: weight.set_data(weight.data() * 2),
        lambda net, weight, path: weight.data()[1].__setitem__(0, 3),
        lambda net, weight, path: np.asarray(weight.data()).fill(0.1),
    ],
)
def test_changed_weights_are_seen(change, tmp_path):
    (net, eager), x = network(), normal(2, 3, 5, 5)
    net.optimize_for(x, backend="spy")
    before = net(x)
    change(net, net[0].weight, tmp_path)
    close(net(x), eager(x))
    assert not np.allclose(net(x).asnumpy(), before.asnumpy())


def test_compiling_is_rare_whatever_changes():
    x, w = normal(2, 3), normal(4, 3)
    net = mx.sym.FullyConnected(mx.sym.var("x"), mx.sym.var("w"), no_bias=True, num_hidden=4)
    run = graph.compiled(net.optimize_for("spy"))
    for step in range(120):
        if step < 40:
            w += 1
        close(run(x, w), mx.nd.dot(x, w.T))
    assert logged("compile") == [["w"], [], ["w"]]
    lent = np.asarray(w)
    for _ in range(3):
        lent *= 2
        close(run(x, w), mx.nd.dot(x, w.T))
    stack = normal(2, 4, 3)
    run = graph.compiled(net.optimize_for("spy"))
    for i in (0, 1, 0):
        close(run(x, stack[i]), mx.nd.dot(x, stack[i].T))


def test_training_runs_the_original_nodes():
    (net, _), x = network(), normal(2, 3, 5, 5)
    gradients = []
    for backend in (None, "spy"):
        net.hybridize(backend=backend)
        mx.random.seed(0)
        with mx.autograd.record():
            loss = net(x).square()
        loss.backward()
        gradients.append(net[0].weight.grad().copy())
    close(*gradients)
    assert not LOG


def test_a_module_that_is_bound_for_training_predicts_on_the_backend():
    (net, eager), x = network(), normal(2, 3, 5, 5)
    module = mx.mod.Module(net(mx.sym.var("data")).optimize_for("spy"), label_names=None)
    module.bind([("data", x.shape)])
    weights = {name: each.data() for name, each in net.collect_params().items()}
    states = {name: weights.pop(name) for name in module.symbol.list_auxiliary_states()}
    module.set_params(weights, states)
    close(module.predict(x), eager(x))
    assert len(logged("run")) == 1


def test_threads():
    (net, eager), inputs = network(), [normal(2, 3, 5, 5, seed=i) for i in range(24)]
    net.hybridize(backend="spy")
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(net, inputs))
    close(mx.nd.concat(*results, dim=0), eager(mx.nd.concat(*inputs, dim=0)))
    assert len(logged("compile")) == 1


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_compiles_again():
    (net, _), x = network(), normal(2, 3, 5, 5)
    net.hybridize(backend="spy")
    expected = net(x).asnumpy()
    if not (child := os.fork()):
        try:
            os._exit(not (np.allclose(net(x).asnumpy(), expected) and len(logged("compile")) == 2))
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0


def test_a_compiled_part_is_freed_with_its_graph():
    (net, _), x = network(), normal(2, 3, 5, 5)
    net.hybridize(backend="spy")
    net(x)
    net.hybridize()
    gc.collect()
    assert [function() for function in logged("function")] == [None]


@pytest.mark.parametrize("again", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_copies_and_pickles_keep_the_options(again):
    (net, eager), x = network(), normal(2, 3, 5, 5)
    symbol = net(mx.sym.var("data")).optimize_for("spy", refuses=["Activation"])
    net.optimize_for(x, backend="spy", refuses=["Activation"])
    loaded = mx.gluon.SymbolBlock(again(symbol), mx.sym.var("data"), net.collect_params())
    for block in (again(net), loaded, again(loaded)):
        close(block(x), eager(x))
        assert len(logged("run")) == 2
    assert b"_ir" not in pickle.dumps([net, symbol, symbol.attr_dict()])


def test_a_file_keeps_the_name_but_no_option(tmp_path):
    (net, eager), x = network(), normal(2, 3, 5, 5)
    files = tmp_path / "net-symbol.json", "data", tmp_path / "net-0000.params"
    net.optimize_for(x, backend="spy")
    net.export(tmp_path / "net")
    LOG.clear()
    loaded = mx.gluon.SymbolBlock.imports(*files)
    assert not LOG
    close(loaded(x), eager(x))
    assert len(logged("run")) == 1
    loaded.optimize_for(x, backend="default")
    loaded(x)
    assert not logged("run")

    net.optimize_for(x, backend="spy", refuses=["secret"])
    net.export(tmp_path / "net")
    assert "secret" not in files[0].read_text()
    with pytest.warns(UserWarning, match="which a file cannot give"):
        close(mx.gluon.SymbolBlock.imports(*files)(x), eager(x))
    assert not logged("run")


def test_a_file_cannot_name_a_module():
    document = json.loads(mx.sym.exp(mx.sym.var("x")).tojson())
    document["nodes"][1]["attrs"] = {"__backend__": "tabnanny"}
    symbol = mx.sym.load_json(json.dumps(document))
    with pytest.warns(UserWarning, match="'tabnanny', which is not registered"):
        assert symbol.eval(x=mx.nd.zeros(1))[0].item() == 1
    assert "tabnanny" not in sys.modules


@graph.register_backend("faulty")
class Faulty(graph.Backend):
    def __init__(self, run=None, judge=lambda node: True):
        self.run, self.judge = run, judge

    def accepts(self, node):
        return self.judge(node)

    def compile(self, part, weights):
        return self.run


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"run": lambda x: x[:1]}, r"run .*'e'.* float32 \(2,\) for 'e', got float32 \(1,\)"),
        ({"run": lambda x: x.astype(float)}, "got float64"),
        ({"run": lambda x: None}, "got NoneType"),
        ({"run": lambda x: [x, x]}, "expected 1 results, got 2"),
        ({"run": lambda x: np.exp(x, out=x)}, "ValueError.*read-only"),
        ({"run": 3}, "compile .*expected a function"),
        ({"judge": lambda node: 1 / 0}, "judge the node 'e': ZeroDivisionError"),
        ({"judge": lambda node: "no"}, "expected True or False"),
        ({"colour": 1}, "start: .*'colour'"),
    ],
)
def test_a_faulty_backend_is_named(options, message):
    net = mx.sym.exp(mx.sym.var("x"), name="e")
    with pytest.raises(MXNetError, match=f"the backend faulty failed to .*{message}"):
        net.optimize_for("faulty", **options).eval(x=mx.nd.ones(2))


def test_reasons():
    def judge(node):
        raise NotImplementedError("too small")

    net = mx.sym.exp(mx.sym.random.normal_like(mx.sym.var("x")))
    reasons = list(cut_of(net, backend="faulty", judge=judge)[graph.STAYED])
    assert reasons == [None, "it is random, keeps state or writes", "faulty: too small"]


def test_registering():
    for name in ("onnxruntime", "MKLDNN", "a,b"):
        with pytest.raises(ValueError, match=name):
            graph.register_backend(name)(Spy)
    with pytest.raises(TypeError, match="subclass"):
        graph.register_backend("plain")(object)
