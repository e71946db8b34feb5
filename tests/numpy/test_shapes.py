"""Creation, manipulation and indexing: NumPy's values, their gradients, and saved graphs."""

import copy
import math
import pickle

import numpy
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import mxfront as mx
from mxfront import np
from tests.numpy.lowering import check_lowering

RANDOM = numpy.random.RandomState(0)
SHAPES = {"s": (), "v": (4,), "m": (3, 4), "q": (3, 3), "t": (2, 3, 4), "e": (0, 4)}
INPUTS = {name: numpy.asarray(RANDOM.normal(size=shape)) for name, shape in SHAPES.items()}
INPUTS["i"] = numpy.array([[2, 0], [2, 1]])


def cases(text):
    return [case.strip() for case in text.replace("\n", ";").split(";") if case.strip()]


EXPRESSIONS = cases("""
    np.copy(m); m.copy(); np.reshape(t, (4, -1)); m.reshape(2, 6, order='F'); s.reshape(1, 1)
    v[:1].reshape(()); e.reshape(2, 0, 5); np.ravel(t); m.flatten('F'); np.squeeze(t[:1, :1])
    np.squeeze(t[:1, :1], 1); np.squeeze(s); np.expand_dims(s, 0); np.expand_dims(m, (0, -1))
    t.T; v.T; s.T; t.transpose(1, -1, 0); np.swapaxes(t, 0, -1); np.moveaxis(t, [0, 1], [2, 0])
    np.rollaxis(t, 2, 1); np.matrix_transpose(t); np.atleast_1d(s); np.atleast_2d(v, t)
    np.atleast_3d(s, v, m); np.broadcast_to(v, (2, 3, 4)); np.broadcast_to(v, (0, 4))
    np.broadcast_to(s, 3); np.broadcast_arrays(v, t, s); np.meshgrid(v, m[0, :2], m[:, 0])
    np.meshgrid(v, m, indexing='ij', sparse=True); np.full((2, 4), v); np.zeros_like(m) + m
    np.concatenate([m, e, m]); np.concatenate([m, q], -1); np.concatenate([s, t], None)
    np.append(m, v); np.stack([m, m], -1); np.stack([s, s]); np.stack([v]); np.vstack([m, v])
    np.hstack([s, v]); np.hstack([m, q]); np.dstack([m, m]); np.column_stack([v, m.T])
    np.split(t, 2, -1); np.split(m, 1); np.split(v, [3, 1, -1]); np.array_split(m, 5, 1)
    np.hsplit(v, 2); np.hsplit(m, [1, 9]); np.vsplit(m, [1]); np.dsplit(t, 4)
    np.tile(m, 2); np.tile(v, (2, 1, 2)); np.tile(s, 3); np.tile(m, (0, 2)); np.tile(m, ())
    np.repeat(m, 2); np.repeat(t, 2, -2); np.repeat(m, [1, 0, 2], 0); np.repeat(m, 0, 1)
    np.resize(m, (5, 3)); np.roll(m, 5); np.roll(m, 1, -1); np.roll(m, -3, 0); np.pad(t, (0, 2))
    np.pad(m, [[1], [2]]); np.full_like(m, v); np.triu(e); np.roll(t, (1, -1), (0, 2)); np.flip(t)
    np.flip(s); np.repeat(s, 2, 0); np.repeat(s, 3, -1); np.take(s, i * 0, 0)
    np.flip(t, (0, -1)); np.fliplr(m); np.flipud(e); np.rot90(t, 3, (2, 1)); np.pad(m, 1)
    np.pad(m, ((1, 0), (2, 1)), constant_values=(7, 8)); np.pad(m, 5, 'reflect')
    np.pad(v, (1, 2), 'edge'); np.pad(m, 2, 'symmetric'); np.pad(m, 2, 'wrap')
    np.insert(m, 1, 5.0); np.insert(m, -1, v, 0); np.insert(m, [0, 2], 9, 1)
    np.insert(v, slice(0, 4, 2), q[0, :2]); np.insert(m, i[0], v, 0); np.delete(m, -1, 1)
    np.delete(m, slice(None, None, 2)); np.delete(t, i[0], 2)
    np.delete(v, [-1, 0]); np.split(e, [1, 2]);  np.diag(v, -1); np.diag(m, 1)
    np.diagflat(m, 1); np.diagonal(t, 1, 2, 0); np.tril(t, 1); np.triu(m, -1); np.tril(v)
    np.take(m, i); np.take(t, i, -1); np.take(v, -1); np.take(m, [-5, 7], 1, mode='wrap')
    np.take(m, [-5, 7], 0, mode='clip'); np.take_along_axis(m[:2], i, 1); np.sort(m)
    np.sort(t, 0); np.sort(m, None); np.argsort(m, 0); np.argsort(t, None); np.unique(m)
    np.unique(i, True, return_counts=True); np.unique(np.tile(m, (2, 1)), True, True, axis=0)
    np.searchsorted(np.sort(v), m); np.flatnonzero(i); np.argwhere(i)
    np.repeat(m, i[0, 0], 1); np.repeat(s, 2); np.resize(e, 3); np.resize(m, ()); np.roll(s, 1)
    np.rot90(m, 2); np.pad(m, 1, constant_values=s); np.pad(e, 1); np.delete(m, v > 0, 1)
    np.insert(m, [1], m, 0); np.insert(m, v > 0, s, 1); np.insert(e, 0, v, 0); np.diag(m, 9)
    np.diagonal(e); np.take(s, [0, 0]); np.take(e, i, 1); np.take_along_axis(m, i[0], None)
    np.searchsorted(v, s, 'right', np.argsort(v)); np.unique(e); np.argwhere(s); np.sort(e)
    m[1]; m[-1, -1]; t[:, 1]; t[::-1, 1:, -2]; t[..., 0]; m[None, :, None]; m[()]; m[5:]
    m[i]; t[:, i, 1]; m[[0, 0], [1, 1]]; m[m > 0]; t[:, m > 0]; m[True]; m[False]; v[i[0, 0]]
""")


def as_list(result):
    return list(result) if isinstance(result, list | tuple) else [result]


def evaluated(expression, module, convert):
    names = [name for name in compile(expression, "", "eval").co_names if name in INPUTS]
    inputs = {name: convert(name) for name in names}
    return inputs, as_list(eval(expression, {"np": module, **inputs}))


def variable(name):
    x = np.array(INPUTS[name])
    if name != "i":
        x.attach_grad()
    return x


def eagerly(expression):
    return evaluated(expression, np, variable)


def through_a_saved_graph(expression):
    _, outputs = evaluated(expression, mx.sym.np, lambda name: mx.sym.var(name).as_np_ndarray())
    graph = mx.sym.load_json(mx.sym.Group(outputs).tojson())
    inputs = {name: variable(name) for name in graph.list_inputs()}
    if not mx.autograd.is_recording():
        check_lowering(graph, inputs)
    return inputs, as_list(mx.nd.CachedOp(graph)(*inputs.values()))


def weighted(results):
    floats = [each for each in results if each.dtype == "float64"]
    return [(each, numpy.cos(numpy.arange(each.size) + k)) for k, each in enumerate(floats)]


def differences(expression, name):
    """Return the gradient of NumPy's weighted results, which are piecewise linear."""

    def total(step):
        _, results = evaluated(expression, numpy, lambda n: INPUTS[n] + (step if n == name else 0))
        return sum(each.ravel() @ weights for each, weights in weighted(results))

    shape = INPUTS[name].shape
    steps = 1e-6 * numpy.eye(math.prod(shape))
    return (numpy.array([total(step.reshape(shape)) for step in steps]) - total(0)) / 1e-6


@pytest.mark.parametrize("run", [eagerly, through_a_saved_graph])
@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_values_and_gradients(expression, run):
    _, expected = evaluated(expression, numpy, INPUTS.get)
    with mx.autograd.record():
        inputs, recorded = run(expression)
    for results in (run(expression)[1], recorded):
        for got, wanted in zip(results, expected, strict=True):
            assert type(got) is np.ndarray
            assert_array_equal(got.asnumpy(), wanted, strict=True)
    if pairs := weighted(recorded):
        mx.autograd.backward(
            [y for y, _ in pairs], [np.array(w).reshape(y.shape) for y, w in pairs]
        )
        for name in inputs.keys() - {"i"}:
            assert_allclose(
                inputs[name].grad.asnumpy().ravel(), differences(expression, name), atol=1e-6
            )


@pytest.mark.parametrize("dtype", ["bool", "uint8", "float16"])
@pytest.mark.parametrize(
    "expression",
    cases("""
        np.roll(m, 1); np.rot90(m); np.tril(v); np.diag(v); np.pad(m, 1, constant_values=(1, 0))
        np.pad(m, 2, 'maximum'); np.insert(m, 1, v, 0); np.delete(m, i, 0); np.sort(m); np.unique(m)
        np.take(m, i); np.nonzero(m); np.unravel_index(i, (2, 2)); np.diag_indices_from(q)
        np.empty_like(m); np.ones_like(s); np.indices((2, 0)); np.cumprod(m)
        np.histogram(i, 'auto')
        np._internal.boolean_mask_assign_scalar(m, v, 1, 1); npx.nonzero(s); npx.reshape(m, -1)
        np._internal.boolean_mask_assign_tensor(m, m, s); npx.constraint_check(v == v)
    """),
)
def test_lowering_in_other_dtypes(expression, dtype):
    symbols = {name: mx.sym.var(name).as_np_ndarray() for name in INPUTS}
    outputs = as_list(eval(expression, {"np": mx.sym.np, "npx": mx.sym.npx, **symbols}))
    arrays = {name: np.array(abs(x)).astype(dtype) for name, x in INPUTS.items()}
    check_lowering(mx.sym.Group(outputs), arrays | {"i": np.array(INPUTS["i"])})


HUGE = 100_000


def shape_for_huge_inputs(expression):
    shapes = {"m": (HUGE, HUGE), "v": (HUGE,), "w": (3,)}
    symbols = {name: mx.sym.var(name).as_np_ndarray() for name in shapes}
    symbol = as_list(eval(expression, {"np": mx.sym.np, "n": HUGE, **symbols}))[0]
    with mx.np_shape():
        return symbol.infer_shape(**{name: shapes[name] for name in symbol.list_inputs()})[1][0]


@pytest.mark.parametrize(
    "expression",
    cases("""
        np.roll(m, 1); np.rot90(m); np.tril(v); np.diag(v); np.diagflat(v); np.resize(v, (n, n))
        np.tile(v, (n, 1)); np.repeat(v[None], n, 0); np.pad(m[2:, 2:], 1, 'reflect'); np.sort(m)
        np.pad(m[2:, 2:], 1, 'mean'); np.pad(m[1:, 1:], (0, 1), constant_values=(1, 2))
        np.insert(m[1:], 0, v, 0); np.delete(np.insert(m, [0, 5], 1), [1, 2]).reshape(n, n)
        np.take(v, m); np.take_along_axis(m, m, 0); np.argsort(m); np.searchsorted(v, m)
        np.zeros((n, n)); np.ones_like(m); np.eye(n); np.tri(n); np.indices((n, n))[0]
        np.arange(n * n).reshape(n, n); np.linspace(0, 1, n * n).reshape(n, n); np.meshgrid(v, v)
        np.cumprod(m, 0); np.interp(m, v, v); np.diff(m, prepend=0); np.quantile(m, v, 0)
        np.einsum('ij,jk,k->ik', m, m, v); np.histogram(m, n)[0] * m; np.diagonal(m) * m
    """),
)
def test_shapes_are_inferred_without_elements(expression):
    assert shape_for_huge_inputs(expression) == (HUGE, HUGE)


@pytest.mark.parametrize(
    "expression",
    cases("""
        np.insert(m, 0, w, 0); np.take_along_axis(m, v, 0); np.searchsorted(m, v); np.rot90(v)
        np.roll(m, 1, 2); np.diagonal(v); np.pad(m, (1, 2, 3)); np.interp(m, v, w); np.sort(m, 2)
        np.einsum('ij,j', m, w); np.full_like(m, w); np.diag_indices_from(m[1:])
    """),
)
def test_inference_finds_mismatches(expression):
    with pytest.raises(mx.MXNetError):
        shape_for_huge_inputs(expression)


def test_a_far_index_wraps_at_once():
    assert np.take(np.arange(3), [2**62, -(2**62)], mode="wrap").tolist() == [1, 2]


@pytest.mark.parametrize(
    "expression",
    cases("""
        np.zeros((2, 0)); np.ones(()); np.full(3, 1.5); np.full((2, 2), [1, 2]); np.arange(4)
        np.arange(1, 0, -0.3); np.linspace(0, 1, 4, False); np.linspace([0, 1], 2, 3, axis=1)
        np.logspace(0, 2, 3, base=2); np.eye(2, 3, 1); np.identity(2); np.tri(3, 2, -1)
        np.hanning(5); np.hamming(1); np.blackman(4); np.bartlett(0); np.array([[1, 2]])
    """),
)
def test_creation_is_float32(expression):
    expected = numpy.float32(eval(expression, {"np": numpy}))
    graph = mx.sym.load_json(eval(expression, {"np": mx.sym.np}).tojson())
    check_lowering(graph, {})
    for got in (eval(expression), graph.eval()[0]):
        assert got.dtype == expected.dtype
        assert_allclose(got.asnumpy().ravel(), expected.ravel(), rtol=1e-6)
    assert eval(expression).shape == expected.shape


@pytest.mark.parametrize(
    "expression",
    cases("""
        np.nonzero(i); np.unravel_index(i, (2, 2)); np.unravel_index(i, (2, 2), 'F')
        np.diag_indices_from(q); np.tril_indices(3); np.triu_indices_from(q); np.unstack(t, axis=1)
        np.pad(m, 1, 'mean', stat_length=2); np.pad(m, 1, 'reflect', reflect_type='odd')
    """),
)
def test_results_on_arrays_alone(expression):
    _, expected = evaluated(expression, numpy, INPUTS.get)
    for got, wanted in zip(eagerly(expression)[1], expected, strict=True):
        assert_array_equal(got.asnumpy(), wanted, strict=True)


@pytest.mark.parametrize(
    "expression",
    cases("""
        m.reshape(5); np.squeeze(m, 0); np.transpose(m, (0, 0)); np.swapaxes(m, 0, 2)
        np.broadcast_to(m, (4, 4)); np.concatenate([]); np.concatenate([m, q]); np.stack([m, q])
        np.concatenate([s, s]); np.split(m, 2); np.split(m, 0); np.dsplit(m, 1); np.flip(m, 2)
        np.take(m, 12); np.take(m, [-4], 0); np.delete(v, 4); np.diag(t); np.zeros(-1)
        np.take_along_axis(m, i, 0); np.insert(m, 9, 1, 0); np.pad(m, -1); np.roll(m, 1, 2)
    """),
)
@pytest.mark.parametrize("scope", [mx.autograd.record, mx.autograd.pause])
def test_errors_are_both_numpys_and_mxnets(expression, scope):
    with pytest.raises((ValueError, IndexError, ZeroDivisionError)) as expected:
        evaluated(expression, numpy, INPUTS.get)
    kind = IndexError if expected.type is IndexError else ValueError
    with scope(), pytest.raises(kind) as raised:
        eagerly(expression)
    assert isinstance(raised.value, mx.MXNetError)
    assert str(raised.value)


@pytest.mark.parametrize(
    "statement",
    cases("""
        m[m > 0] = 0; m[:, v > 0] = 2; m[m > 0] = -m[m > 0]; m[True] = v; m[False] = 1
        m[i] = v; t[0, ..., None] = 1; s[()] = 3; s[...] = v[0]; m[1] = v[None]; m.sort(0)
    """),
)
def test_assignment(statement):
    ours = {name: np.array(values) for name, values in INPUTS.items()}
    numpys = copy.deepcopy(INPUTS)
    exec(statement, {}, ours)
    exec(statement, {}, numpys)
    for name, expected in numpys.items():
        assert_array_equal(ours[name].asnumpy(), expected, strict=True)


def test_assignment_through_a_mask_as_a_function_has_gradients():
    m, v = variable("m"), variable("v")
    with mx.autograd.record():
        y = np._internal.boolean_mask_assign_tensor(m, np.array([1, 0, 1]), v)
    y.backward()
    assert_array_equal(y.asnumpy(), [INPUTS["v"], INPUTS["m"][1], INPUTS["v"]])
    assert (m.grad[:, 0].tolist(), v.grad.tolist()) == ([0, 1, 0], [2] * 4)


@pytest.mark.parametrize("name", INPUTS)
@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_copies_are_whole_and_apart(name, clone):
    x = np.array(INPUTS[name])
    y = clone(x)
    assert type(y) is np.ndarray
    assert not np.shares_memory(x, y)
    assert_array_equal(y.asnumpy(), INPUTS[name], strict=True)


def test_a_table_saved_by_a_spreadsheet(tmp_path):
    (path := tmp_path / "table.csv").write_bytes(b"\xef\xbb\xbf1,2\r\n\r\n3,4\r\n")
    assert np.genfromtxt(path, delimiter=",").tolist() == [[1, 2], [3, 4]]


def test_every_listed_name_can_be_imported():
    scope = {}
    exec("from mxfront.numpy.multiarray import *", scope)
    assert {"ndarray", "zeros", "float32", "pi", "isin", "random"} <= scope.keys() & set(dir(np))


@pytest.mark.parametrize("view", ["np.reshape(m, -1)", "np.ravel(m)", "np.squeeze(m)", "m[..., :]"])
def test_a_graph_never_writes_to_its_input(view):
    x = np.ones((200, 100)) * -1
    seen = eval(view, {"np": mx.sym.np, "m": mx.sym.var("m").as_np_ndarray()})
    run = mx.nd.CachedOp(mx.sym.relu(seen.as_nd_ndarray()) * 2 + 1)
    assert [run(x).sum().item() for _ in range(3)] == [x.size] * 3
    assert x.max() == -1
