"""Calls of the standard's functions, lowered to operators, against the same calls on arrays."""

import numpy
import pytest

import mxfront as mx
from mxfront import array_api as xp
from mxfront import autograd
from mxfront._ir.lowering import NeedsValues, lowered
from mxfront._ir.typing import Type, type_of
from mxfront._ops.inference import merge_shapes
from mxfront.array_api._array import DIALECT
from tests.array_api.test_elementwise import ARITY, EDGES
from tests.array_api.test_whole_arrays import DIFFERENTIABLE, INPUTS, WITHOUT_GRADIENT, arrays_in
from tests.vm.reference import evaluate

SMOOTH = [
    # What follows a size that values decide is lowered only once that is known.
    *(case.replace("xp.sort(xp.unique", "(xp.unique") for case in DIFFERENTIABLE),
    "x + 1, 2 - x, m * v, v / m, abs(x) ** 1.5, -x, +x, x % 2, m @ v, numpy.float64(2) * v",
    "x.as_np_ndarray() * v[:1], xp.exp(x.as_np_ndarray()), xp.sum(x.as_np_ndarray())",
    "x[0], x[..., ::-2], x[:, None, [2, 0]], x[x > 0], v[xp.argmax(v)], list(v)",
    "x.T, x.mT, x.reshape(4, -1), x.ravel('F'), x.transpose(1, 0, 2), x.swapaxes(0, 1)",
    "x[:1].squeeze(), m.diagonal(), x.copy(), x.astype('float32'), x * x.detach()",
    "x.sum(), x.mean(1), x.max(0), x.prod(), x.cumsum(1), x.std(), x.clip(0, 1)",
    "xp.asarray(x), xp.asarray(x, dtype=xp.float64, copy=True), xp.asarray([[v[0], 1.0]])",
    "x * xp.astype(xp.astype(x * 3, xp.int32), x.dtype), xp.astype(x, xp.float32)",
    "xp.full((2, 3), v), xp.full_like(x, v[0]), xp.meshgrid(v, x[0, 0])",
    "xp.linspace(v[0], v[1], 4), xp.linspace(0, v, 3, endpoint=False)",
    "xp.tril(x), xp.triu(x, k=1), xp.clip(x, 0, v[:, None]), xp.repeat(v, 0)",
    "xp.repeat(v, xp.argsort(v)), xp.take(v, v > 0), xp.sort(x, descending=True)",
    "xp.special.erf(x), xp.special.expit(x)",
]
STEPPED = [
    "x > 0, 0 == x, ~(x <= v[0]), (x > 0) & (x < 1), x // 2",
    "xp.argmax(x), xp.argmin(x, axis=1, keepdims=True), xp.argsort(x, axis=0, descending=True)",
    "[f(xp.log(x), axis=1) for f in (xp.sort, xp.argsort, xp.argmax, xp.min, xp.any)]",
    "xp.unique_all(xp.round(xp.log(x))), xp.linalg.vector_norm(xp.log(x), axis=0, ord=0)",
    "xp.all(x, axis=0), xp.any(x), xp.count_nonzero(x), xp.sum(x > 0), xp.mean(x > 0)",
    "xp.searchsorted(v, x, side='right', sorter=xp.argsort(v))",
    "xp.zeros_like(x), xp.ones_like(x, dtype=xp.int8), xp.full_like(x, 3)",
    "xp.sum(x, dtype=xp.int8), xp.cumulative_sum(v, dtype=xp.int8, include_initial=True)",
    "xp.max(x[:0], axis=1), xp.sum(x[:0]), xp.sum(v[0]), xp.cumulative_sum(v[0])",
    "[part**2 for part in xp.linalg.svd(x)], xp.linalg.qr(x.mT, mode='complete')",
]
BY_NUMPY = [
    *WITHOUT_GRADIENT[:-1],
    "xp.nonzero(x)",
    "xp.linalg.matrix_rank(x)",
    "xp.linalg.inv(m * 1j)",
    "xp.vecdot(v * 1j, v)",
    "xp.arange(v[0])",
    "xp.reshape(x.mT, (-1,), copy=False)",
    "x.ravel('K')",
    "v[0].item()",
    "xp.from_dlpack(x)",
]
DTYPES = ["float32", "float16", "int8", "uint16", "uint64", "bool", "complex64"]

pytestmark = pytest.mark.filterwarnings("ignore:.* encountered in:RuntimeWarning")


def called(case, names):
    def body(*arrays):
        scope = {"xp": xp, "numpy": numpy, **dict(zip(names, arrays, strict=True))}
        return arrays_in(eval(case, scope))

    return body


def by_graph(body, arrays):
    function, types = lowered(body, list(map(type_of, arrays)), DIALECT, mx.cpu())
    results = evaluate(function.graph, dict(zip(function.parameters, arrays, strict=True)))
    for result, found in zip(results, types, strict=True):
        assert found.dtype is result._type
        assert merge_shapes(found.shape, result.shape) == result.shape
    return results


def check(body, arrays, tolerance=0):
    """Compare the results, or else the classes of the errors."""
    try:
        expected = body(*arrays)
    except (TypeError, ValueError, OverflowError) as error:
        kinds = (TypeError, OverflowError, numpy.linalg.LinAlgError, ValueError)
        kind = next(kind for kind in kinds if isinstance(error, kind))
        with pytest.raises((kind, NeedsValues, mx.MXNetError)):
            by_graph(body, arrays)
        return
    for result, wanted in zip(by_graph(body, arrays), expected, strict=True):
        assert type(result) is xp.Array
        wanted = numpy.asarray(wanted)
        numpy.testing.assert_allclose(result._view, wanted, tolerance, tolerance, strict=True)


def inputs(dtype):
    if dtype.startswith("float"):
        return [xp.asarray(x, dtype=dtype, copy=True) for x in INPUTS.values()]
    whole = [(x * 50).astype(int) % 101 * (x > -0.5) for x in INPUTS.values()]
    return [xp.asarray(x * 1j + 1 if "complex" in dtype else x, dtype=dtype) for x in whole]


@pytest.mark.parametrize("case", SMOOTH + STEPPED)
def test_real_floats_lower(case):
    body = called(case, INPUTS)
    assert body(*inputs("float64"))
    check(body, inputs("float64"), 1e-10)


@pytest.mark.filterwarnings("ignore::numpy.exceptions.ComplexWarning")
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("case", SMOOTH + STEPPED)
def test_other_dtypes_give_the_same_or_need_values(case, dtype):
    if dtype == "float16":  # NumPy has no singular values for it.
        case = case.replace("'nuc', 1, -1, 2, -2", "1, -1")
    try:
        check(called(case, INPUTS), inputs(dtype), 1e-2 if dtype == "float16" else 1e-4)
    except NeedsValues:
        assert not dtype.startswith("float")


@pytest.mark.parametrize("case", SMOOTH)
def test_gradients_are_those_of_the_call(case):
    def gradients(run):
        arrays = inputs("float64")
        for x in arrays:
            x.attach_grad()
        with autograd.record():
            results = [y for y in run(arrays) if y.dtype.kind == "f"]
            total = sum(xp.sum(xp.sin(y)) for y in results)
        total.backward()
        return numpy.concatenate([x.grad.asnumpy().ravel() for x in arrays])

    body = called(case, INPUTS)
    wanted = gradients(lambda arrays: body(*arrays))
    numpy.testing.assert_allclose(gradients(lambda x: by_graph(body, x)), wanted, 1e-6, 1e-9)


@pytest.mark.parametrize("name", ARITY)
def test_elementwise_functions_lower_in_every_dtype(name):
    forms = ["a"] if ARITY[name] == 1 else ["a[:, None], a", "a, 2", "2.5, a", "a, 1000", "a, b"]
    for dtype in ["float64", *DTYPES]:
        values = EDGES if dtype.startswith(("float", "complex")) else [0, 1, 5]
        arrays = [xp.asarray(values, dtype=dtype), xp.asarray(3, dtype=xp.int16)]
        for form in forms:
            check(called(f"xp.{name}({form})", "ab"), arrays, 1e-6)


def test_a_singular_matrix_is_still_numpys_error():
    with pytest.raises(numpy.linalg.LinAlgError):
        by_graph(called("xp.linalg.inv(m * 0)", INPUTS), inputs("float64"))


@pytest.mark.parametrize("case", BY_NUMPY)
def test_what_only_numpy_computes_needs_values(case):
    with pytest.raises(NeedsValues):
        by_graph(called(case, INPUTS), inputs("float64"))


def test_shapes_come_without_arrays():
    n = 100_000
    case = """(
        xp.tril(xp.ones_like(a)) @ xp.linalg.inv(a), xp.repeat(a, 2, axis=0), xp.sort(a) > 0,
        xp.cumulative_sum(a, axis=1, include_initial=True), xp.meshgrid(a[0], a[1])[0],
    )"""
    types = lowered(called(case, "a"), [Type((n, n), numpy.float32)], DIALECT, mx.cpu())[1]
    assert [each.shape for each in types] == [(n, n), (2 * n, n), (n, n), (n, n + 1), (n, n)]
    with pytest.raises(ValueError, match="broadcast"):
        lowered(called("a + a[:2]", "a"), [Type((n, n), numpy.float32)], DIALECT, mx.cpu())
