"""A hybridized block gives the eager result: after a change, in either mode, and for any array."""

import copy
from types import SimpleNamespace

import numpy as np
import pytest

import mxfront as mx
from mxfront import array_api, autograd, gluon, graph, nd
from mxfront.gluon import nn

RATE = 2
HELD = nd.ones(1)


def times_rate(x):
    return x * RATE


@graph.function
def times_held(x):
    return x * HELD


class Base(gluon.HybridBlock):
    shift = 0

    def hybrid_forward(self, F, x):
        return self.shifted(x)

    def shifted(self, x):
        return x + self.shift


class Configured(Base):
    def __init__(self):
        super().__init__()
        self.options, self.table, self.named = SimpleNamespace(k=2), np.ones(1), {"k": 1}
        self.function, self._gain, self.traces = times_rate, 1, []
        self.inner = nn.HybridSequential()
        self.inner.add(nn.HybridLambda(lambda F, x: times_held(x)))

    @property
    def gain(self):
        return self._gain

    def hybrid_forward(self, F, x):
        if F is mx.sym:
            self.traces.append(F)
        options, x = self.options, self.function(self.inner(super().hybrid_forward(F, x)))
        return x * options.k * float(self.table[0]) * self.named["k"] * self.gain


CHANGES = {
    "attribute": lambda block, patch: setattr(block, "shift", 3),
    "class": lambda block, patch: patch.setattr(Base, "shift", 3),
    "global": lambda block, patch: patch.setitem(globals(), "RATE", 5),
    "array of a function": lambda block, patch: patch.setitem(globals(), "HELD", nd.full(1, 7)),
    "object": lambda block, patch: setattr(block.options, "k", 3),
    "function": lambda block, patch: setattr(block, "function", abs),
    "table": lambda block, patch: block.table.fill(4),
    "dictionary": lambda block, patch: block.named.update(k=4),
    "property": lambda block, patch: setattr(block, "_gain", 4),
    "grandchild": lambda block, patch: block.inner.add(nn.Activation("tanh")),
}


def hybridized(*blocks):
    net = nn.HybridSequential()
    net.add(*blocks)
    net.initialize()
    net.hybridize()
    return net


@pytest.mark.parametrize("first", ["call", "copy", "export"])
@pytest.mark.parametrize("change", CHANGES)
def test_a_change_is_followed(change, first, monkeypatch, tmp_path):
    net, plain, x = hybridized(Configured()), Configured(), nd.ones(1)
    assert [net(x).item(), net(x).item(), len(net[0].traces)] == [4, 4, 1]
    if first == "copy":
        net[0].traces.clear()
        net = copy.deepcopy(net)
    for block in (net[0], plain):
        CHANGES[change](block, monkeypatch)
    if first == "export":
        net.export(tmp_path / "net")
        net = gluon.SymbolBlock.imports(tmp_path / "net-symbol.json", "data")
    assert net(x).item() == plain(x).item() != 4


def test_a_block_that_asks_for_the_mode():
    net = hybridized(nn.HybridLambda(lambda F, x: x * 2 if autograd.is_training() else x))
    for scope, expected in [(autograd.pause, 1), (autograd.record, 2)] * 2:
        with scope():
            assert net(nd.ones(1)).item() == expected


def test_a_cell_that_names_its_steps_is_traced_once():
    traces = []

    class Cell(gluon.rnn.HybridRecurrentCell):
        def hybrid_forward(self, F, x, states):
            traces.append(F)
            return F.relu(x, name=f"t{self._counter}_out"), states

    cell = Cell()
    cell.hybridize()
    for _ in range(3):
        cell(nd.ones(1), [nd.ones(1)])
    assert len(traces) == 1


def test_one_block_serves_each_dialect_in_turn():
    def halved(F, x):
        return (x * 0.5).sum()

    net, values = hybridized(nn.HybridLambda(halved)), np.int32([1, 2, 4])
    for make in [nd.array, mx.np.array, array_api.asarray] * 2:
        x = make(values, dtype="int32")
        assert repr(net(x)) == repr(halved(None, x))


def test_layers_take_a_strided_view_and_export(tmp_path):
    net, x = hybridized(nn.Dense(2), nn.BatchNorm()), np.arange(12, dtype="float32").reshape(3, 4)
    got = net(array_api.asarray(x)[::-1, ::2])
    net.export(tmp_path / "net")
    net.hybridize(False)
    assert type(got) is type(net(array_api.asarray(x[:, ::2]))) is array_api.Array
    np.testing.assert_allclose(got.asnumpy(), net(nd.array(x[::-1, ::2])).asnumpy(), 1e-5, 1e-6)


@pytest.mark.parametrize("key", [0, -1, np.s_[1:], np.s_[::-1], np.s_[:, 1], np.s_[1, 2]], ids=str)
def test_a_key_selects_from_the_array(key):
    net, x = hybridized(nn.HybridLambda(lambda F, x: x[key] * 1)), nd.arange(6).reshape(2, 3)
    np.testing.assert_array_equal(net(x).asnumpy(), x[key].asnumpy(), strict=True)


@pytest.mark.parametrize("parts", [1, 2])
def test_a_key_selects_from_a_split(parts):
    net = hybridized(nn.HybridLambda(lambda F, x: F.split(x, parts, axis=0)[0]))
    assert net(nd.ones((2, 3))).shape == (2 // parts, 3)


@pytest.mark.parametrize("module", [nd, mx.np])
@pytest.mark.parametrize("function", [lambda F, x: x / len(x), lambda F, x: sum(x)])
def test_rows_cannot_be_counted(function, module):
    with pytest.raises(TypeError, match="rows of an array"):
        hybridized(nn.HybridLambda(function))(module.ones((2, 3)))


def test_a_write_after_a_recorded_call_leaves_its_gradient():
    net, x = hybridized(nn.Dense(1, use_bias=False, weight_initializer="ones")), nd.array([[2, 3]])
    x.attach_grad()
    with autograd.record():
        y = net(x)
    for each in (x, net[0].weight.data()):
        each[:] = 100
    y.backward()
    assert [x.grad.tolist(), net[0].weight.grad().tolist()] == [[[1, 1]], [[2, 3]]]
