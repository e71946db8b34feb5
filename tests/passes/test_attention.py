"""Attention is fused in the ways that programs write it, and gives what it gives as written."""

from contextlib import contextmanager

import numpy as np
import pytest

import mxfront as mx
from mxfront import nd, sym
from mxfront._core.accel import dispatch
from mxfront._core.devices import Context
from mxfront._ir.gradient import differentiate
from mxfront._ir.graph import Graph, Node
from mxfront._ir.typing import Type
from mxfront._ir.view import graph as view
from mxfront._ops.nn.dropout import drawn_key
from mxfront._ops.nn.fused_attention import ATTENTION
from mxfront._ops.places import Places, outline
from mxfront._passes.lowering import CONTEXT, TYPES, lower
from mxfront._passes.manager import run_passes
from mxfront._passes.tuning import attention
from mxfront._passes.tuning.attention import fuse_attention
from mxfront._vm.program import Program
from tests.backends.conftest import every_build  # noqa: F401
from tests.backends.support import assert_close, values

FORMS = {}


@pytest.fixture(autouse=True)
def however_small(monkeypatch):
    monkeypatch.setattr(attention, "_COPY_COST", 0)


def form(*absent):
    """Note a way to write attention, and the operators that its fused graph must be without."""
    return lambda write: FORMS.setdefault(write.__name__, (write, {"softmax", *absent}))


class Inputs:
    """Makes variables, and keeps an array for each. b, h, t, s, d and e are the sizes."""

    def __init__(self, seed, sizes, wild=False):
        self.random, self.arrays, self.varied = np.random.default_rng(seed), {}, []
        self.b, self.h, self.t, self.s, self.d, self.e = sizes
        self.wild, self.is_numpy = wild, False

    def given(self, array):
        name = f"x{len(self.arrays)}"
        self.arrays[name] = (mx.np if self.is_numpy else nd).array(array, dtype=array.dtype)
        return sym.var(name).as_np_ndarray() if self.is_numpy else sym.var(name)

    def __call__(self, *shape):
        self.varied.append(f"x{len(self.arrays)}")
        wild = self.wild and self.random.random() < 0.5
        return self.given(values(self.random, *shape, wild=wild))

    def mask(self, *shape, dtype="float32"):
        mask = self.random.random(shape) < 0.7
        mask[0] = False
        return self.given(mask.astype(dtype))

    def heads(self, data):
        split = data.reshape((0, 0, self.h, -1)).transpose((0, 2, 1, 3))
        return split.reshape((-1, 0, 0), reverse=True)

    def joined(self, data):
        split = data.reshape((-1, self.h, 0, 0), reverse=True)
        return split.transpose((0, 2, 1, 3)).reshape((0, 0, -1))

    def projections(self):
        sizes = (self.t, self.d), (self.s, self.d), (self.s, self.e)
        return [self.heads(self(self.b, time, self.h * depth)) for time, depth in sizes]

    def dropped(self, data):
        return sym._internal._dropped(data, self.given(drawn_key()), p=0.3)


@form("transpose", "broadcast_axis", "ones_like", "_contrib_div_sqrt_dim", "_dropped")
def gluonnlp(x):
    q, k, v = x.projections()
    mask = x.mask(x.b, x.t, x.s).expand_dims(1).broadcast_axes(1, x.h)
    mask = mask.reshape((-1, 0, 0), reverse=True)
    scores = sym.batch_dot(sym.contrib.div_sqrt_dim(q), k, transpose_b=True)
    weights = sym.softmax(sym.where(mask, scores, sym.ones_like(scores) * -1e18)) * mask
    weights = x.dropped(weights).reshape((-1, x.h, 0, 0), reverse=True)
    return x.joined(sym.batch_dot(weights.reshape((-1, 0, 0), reverse=True), v))


@form("transpose", "SliceChannel", "_div_scalar")
def one_projection_and_an_additive_mask(x):
    q, k, v = map(x.heads, x(x.b, x.t, 3 * x.h * x.d).split(3, axis=-1))
    scores = (sym.batch_dot(q, k.swapaxes(1, 2)) / x.d**0.5).reshape((x.b, x.h, x.t, x.t))
    scores = sym.broadcast_sub(scores, (1 - x.mask(x.b, 1, 1, x.t)) * 50)
    return x.joined(sym.batch_dot(scores.softmax().reshape((-3, 0, 0)), v))


@form("transpose", "repeat")
def lengths(x):
    q, k, v = x.projections()
    limits = x.given(x.random.integers(0, x.s + 2, (x.b, x.t), np.int32)).repeat(x.h, axis=0)
    scores = sym.batch_dot(q, k * 0.5, transpose_b=True)
    return x.joined(sym.batch_dot(sym.softmax(scores, limits, use_length=True, temperature=2), v))


@form("broadcast_add", "where")
def padding_and_no_future(x):
    q, k, v = x.projections()
    padding = np.arange(x.s) < x.random.integers(1, x.s + 1, (x.b * x.h, 1, 1))
    future = np.triu(np.full((1, x.t, x.s), -np.inf, np.float32), 1)
    scores = sym.broadcast_add(sym.batch_dot(q, k, transpose_b=True), x.given(future))
    mask = x.given(padding.astype(np.float32)).broadcast_like(scores)
    weights = sym.softmax(sym.where(mask, scores, sym.zeros_like(scores) - 1e9)) * mask
    return x.joined(sym.batch_dot(weights, v))


@form("_contrib_interleaved_matmul_selfatt_qk")
def interleaved(x):
    source = x(x.t, x.b, 3 * x.h * x.d)
    scores = sym.contrib.interleaved_matmul_selfatt_qk(source, heads=x.h)
    weights = x.dropped(sym.softmax(scores))
    return sym.contrib.interleaved_matmul_selfatt_valatt(source, weights, heads=x.h)


@form("_contrib_interleaved_matmul_encdec_valatt", "tile")
def interleaved_with_a_learned_bias(x):
    queries, source = x(x.t, x.b, x.h * x.d), x(x.s, x.b, 2 * x.h * x.d)
    scores = sym.contrib.interleaved_matmul_encdec_qk(queries, source, heads=x.h)
    weights = sym.softmax(x(x.h, x.t, x.s).tile((x.b, 1, 1)) + scores)
    return sym.contrib.interleaved_matmul_encdec_valatt(source, weights, heads=x.h)


@form("batch_dot")
def channels_first_with_itself(x):
    data = x(x.b, x.d, x.t)
    scores = sym.broadcast_mul(sym.batch_dot(data, data, transpose_a=True), x(1, 1, 1))
    return sym.batch_dot(sym.softmax(scores), data, transpose_b=True).swapaxes(1, 2)


@form("_linalg_gemm2")
def heads_between_time_and_depth(x):
    q, k, v = x(x.b, x.t, x.h, x.d), x(x.b, x.s, x.h, x.d), x(x.b, x.s, x.h, x.e)
    scores = sym.linalg.gemm2(q.swapaxes(1, 2), k.swapaxes(1, 2), transpose_b=True, alpha=0.5)
    return sym.linalg.gemm2(sym.softmax(scores), v.swapaxes(1, 2)).swapaxes(1, 2)


@form("dot", "slice_axis")
def one_head_of_part_of_an_array(x):
    source = x(x.s, x.d + x.e + 1)
    k, v = source.slice_axis(1, 0, x.d), source.slice_axis(1, -x.e, None)
    scores = sym.where(x.mask(x.t), x(x.t, x.s), sym.dot(x(x.t, x.d), k, transpose_b=True))
    return sym.dot(sym.broadcast_div(sym.softmax(scores), x(1, x.s).exp()), v)


@form("transpose", "_pick", "_select")
def numpy_matmul(x):
    x.is_numpy, F = True, sym.np
    source = F.transpose(x(x.b, x.t, 3, x.h, x.d), (2, 0, 3, 1, 4))
    scores = F.matmul(source[0], F.swapaxes(source[1], -1, -2)) * 0.3
    weights = sym.npx.softmax(F.where(x.mask(x.t, x.t, dtype=bool), scores, -np.inf))
    return F.transpose(F.matmul(weights, source[2]), (0, 2, 1, 3)).reshape(x.b, x.t, -1)


@form("transpose", "batch_dot")
def numpy_einsum(x):
    x.is_numpy, F = True, sym.np
    scores = F.einsum("bqhd,bkhd->bhqk", x(x.b, x.t, x.h, x.d), x(x.b, x.s, x.h, x.d))
    return F.einsum("bhqk,bkhd->bqhd", sym.npx.softmax(scores / 3), x(x.b, x.s, x.h, x.e))


@form("_matmul")
def numpy_with_shared_keys(x):
    x.is_numpy, F = True, sym.np
    scores = F.matmul(x(x.b, x.h, x.t, x.d), x(x.b, 1, x.d, x.s))
    return F.matmul(sym.npx.softmax(scores), x(x.b, 1, x.s, x.e))


def rewritten(symbol, arrays, passes):
    source, inputs = view.Graph(symbol._graph), symbol._graph.inputs
    dialects = [None if x._dialect.least_rank else x._dialect for x in arrays]
    source[CONTEXT], source[TYPES] = Context("cpu"), {}
    for node, x, dialect in zip(inputs, arrays, dialects, strict=True):
        source[TYPES][node, 0] = Type(x.shape, x._type, dialect=dialect)
    return run_passes(source, passes)._ir


def names(graph):
    return [node.operation.op.name for node in graph.nodes if node.operation]


def outcomes(symbol, x, passes):
    """Return the operators after some passes, and the result and its gradients."""
    inputs, head = symbol._graph.inputs, Node(None, (), "head")
    arrays = [x.arrays[node.name] for node in inputs]
    graph = rewritten(symbol, arrays, passes)
    (out,) = Program(graph, inputs)(arrays)
    varied = [node for node in inputs if node.name in x.varied]
    backward = Graph(differentiate(graph, varied, [(head, 0)], training=False))
    grad = values(np.random.default_rng(0), *out.shape, wild=x.wild and x.s % 2 == 0)
    grad = (mx.np if x.is_numpy else nd).array(grad)
    gradients = Program(backward, [*inputs, head])([*arrays, grad])
    return names(graph), [each.asnumpy() for each in (out, *gradients)]


def assert_fused_alike(name, x):
    write, absent = FORMS[name]
    symbol = write(x)
    operators, got = outcomes(symbol, x, [lower, fuse_attention])
    assert operators.count(ATTENTION.name) == 1
    assert absent.isdisjoint(operators)
    for ours, theirs in zip(got, outcomes(symbol, x, [lower])[1], strict=True):
        # With one key, a gradient is what rounding leaves of 0.
        assert_close(ours + (x.s == 1), theirs + (x.s == 1), 1e-4, name)


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.parametrize("wild", [False, True])
def test_forms(name, wild):
    for seed, sizes in enumerate([(2, 3, 5, 7, 4, 3), (3, 2, 9, 17, 8, 16)]):
        assert_fused_alike(name, Inputs(seed, sizes, wild))


@pytest.mark.usefixtures("every_build")
@pytest.mark.parametrize(
    "sizes", [(1, 1, 1, 1, 1, 1), (1, 2, 101, 70, 19, 33), (2, 2, 1, 400, 64, 8)]
)
def test_sizes_in_every_build(sizes):
    for name in ("gluonnlp", "padding_and_no_future", "lengths", "interleaved_with_a_learned_bias"):
        assert_fused_alike(name, Inputs(0, sizes))


def test_skipping_masked_keys_hides_no_nan():
    for seed in range(12):
        assert_fused_alike("padding_and_no_future", Inputs(seed, (2, 2, 11, 40, 3, 3), wild=True))


@contextmanager
def operators_run():
    seen = []
    dispatch.observe(lambda operation, *_: seen.append(operation.op.name))
    try:
        yield seen
    finally:
        dispatch.observe(None)


def test_prediction_fuses_and_drops_dropout():
    x = Inputs(0, (2, 2, 6, 6, 4, 4))
    x.dropped = sym.Dropout
    symbol = FORMS["gluonnlp"][0](x)
    arrays = [x.arrays[name] for name in symbol.list_inputs()]
    with operators_run() as seen:
        got = nd.CachedOp(symbol)(*arrays)
    assert seen == [ATTENTION.name]
    assert_close(got.asnumpy(), outcomes(symbol, x, [lower])[1][0])


@pytest.mark.parametrize(
    "weigh",
    [
        lambda s: sym.softmax(s, axis=1),
        lambda s: sym.softmax(s.swapaxes(1, 2)),
        lambda s: sym.softmax(s.reshape((2, -1))).reshape_like(s),
        lambda s: sym.softmax(s) * s,
        lambda s: sym.softmax(1 - s),
        lambda s: sym.softmax(sym.BlockGrad(s)),
        lambda s: sym.softmax(s, temperature=-1),
        lambda s: sym.softmax(sym.softmax(s)),
        lambda s: s * 2,
    ],
)
def test_what_is_no_attention_stays(weigh):
    data = sym.var("data")
    symbol = sym.batch_dot(weigh(sym.batch_dot(data, data)), data)
    graph = rewritten(
        sym.Group([symbol, data.softmax()]), [nd.ones((2, 3, 3))], [lower, fuse_attention]
    )
    assert ATTENTION.name not in names(graph)


@pytest.mark.parametrize(("queries", "fused"), [(1, False), (50, True)])
def test_heads_that_need_no_copy_are_fused_only_if_they_have_many_scores(
    monkeypatch, queries, fused
):
    monkeypatch.undo()
    data = sym.var("data")
    weights = sym.batch_dot(sym.var("queries"), data, transpose_b=True).softmax()
    arrays = nd.ones((2, queries, 4)), nd.ones((2, 50, 4))
    graph = rewritten(sym.batch_dot(weights, data), arrays, [lower, fuse_attention])
    assert (ATTENTION.name in names(graph)) == fused


def test_places_follow_any_views_or_give_up():
    random, followed = np.random.default_rng(0), 0
    for _ in range(300):
        numbers, places = np.arange(144), Places.dense(144)
        for _ in range(4):
            shape = [numbers.size]
            while (n := int(random.choice([2, 3, 4, 5]))) and shape[0] % n == 0:
                shape[:1] = shape[0] // n, n
            order = random.permutation(len(shape))
            cut = slice(int(random.integers(2)), None, int(random.choice([1, 1, 2])))

            def moved(array, order=order, cut=cut):
                array = array.transpose(order)
                return array[cut] if len(array) > 1 else np.broadcast_to(array, (2, *array.shape))

            numbers = moved(numbers.reshape(shape)).ravel()
            if not (places := Places.of(moved(outline(tuple(shape)))).through(places)):
                break
            followed += 1
            np.testing.assert_array_equal(places.within(np.arange(144)).ravel(), numbers)
    assert followed > 600


def test_training_draws_the_masks_of_eager_code():
    class Net(mx.gluon.HybridBlock):
        def hybrid_forward(self, F, data, label):
            weights = F.Dropout(F.softmax(F.batch_dot(data, data, transpose_b=True)), p=0.4)
            mixed = F.batch_dot(weights, F.Dropout(data, p=0.2, axes=(1,)))
            return F.pick(F.log_softmax(F.Dropout(mixed)), label)

    net, found = Net(), []
    data, label = nd.array(values(np.random.default_rng(0), 3, 40, 20)), nd.ones((3, 40))
    data.attach_grad()
    for hybrid in (False, True):
        net.hybridize(hybrid)
        mx.random.seed(1)
        with operators_run() as seen:
            for _ in range(3):
                with mx.autograd.record():
                    out = net(data, label)
                out.backward()
        found.append((out.asnumpy(), data.grad.asnumpy()))
    assert {ATTENTION.name, "_picked_log_softmax"} <= set(seen)
    for got, expected in zip(*found, strict=True):
        assert_close(got, expected)
