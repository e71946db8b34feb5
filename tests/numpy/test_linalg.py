"""np.linalg: values against NumPy's, gradients against finite differences, and saved graphs."""

import numpy
import pytest

import mxfront as mx
from mxfront import np
from tests.numpy.lowering import check_lowering

INF = float("inf")


def general(*shape):
    return numpy.random.RandomState(sum(shape)).uniform(-1, 1, shape)


def definite(*shape):
    return general(*shape) @ general(*shape).mT + numpy.eye(shape[-1])


def real(L, result):
    return result.real if L is numpy.linalg else result  # From 2.5 on, NumPy's are always complex.


def symmetric(a):
    return (a + a.swapaxes(-1, -2)) / 2


def polar(factors):
    return factors[0] @ factors[2]


WIDE, TALL, SQUARE, POSITIVE = (
    general(2, 2, 3),
    general(2, 3, 2),
    general(2, 3, 3),
    definite(2, 3, 3),
)
REAL_EIGENVALUES = numpy.diag([1.0, 3, 6]) + general(3, 3) / 4
CUBE = general(2, 3, 2)

# Each is given `linalg`, ours or NumPy's, and the arrays.
CASES = {
    "inv": (lambda L, a: L.inv(a), SQUARE),
    "det": (lambda L, a: L.det(a), SQUARE),
    "one det": (lambda L, a: L.det(a), SQUARE[0]),
    "slogdet": (lambda L, a: L.slogdet(a), SQUARE),
    "cholesky": (lambda L, a: L.cholesky(symmetric(a)), POSITIVE),
    "upper cholesky": (lambda L, a: L.cholesky(symmetric(a), upper=True), POSITIVE),
    "solve": (lambda L, a, b: L.solve(a, b), SQUARE, TALL),
    "solve a vector": (lambda L, a, b: L.solve(a, b), SQUARE, general(3)),
    "solve by one matrix": (lambda L, a, b: L.solve(a, b), SQUARE[0], TALL),
    "wide pinv": (lambda L, a: L.pinv(a), WIDE),
    "tall pinv": (lambda L, a: L.pinv(a), TALL),
    "pinv of equal values": (lambda L, a: L.pinv(a), numpy.eye(3, 2)),
    "tensorinv": (lambda L, a: L.tensorinv(a, 1), general(4, 2, 2)),
    "tensorsolve": (lambda L, a, b: L.tensorsolve(a, b, (0, 2)), general(2, 4, 2), general(4)),
    "svdvals": (lambda L, a: L.svdvals(a), TALL),
    "polar factor of equal values": (lambda L, a: polar(L.svd(a)), numpy.eye(3)),
    "wide qr": (lambda L, a: L.qr(a), WIDE),
    "tall qr": (lambda L, a: L.qr(a), TALL),
    "r of qr": (lambda L, a: L.qr(a, "r"), TALL),
    "eigh": (lambda L, a: [x * x for x in L.eigh(symmetric(a))], POSITIVE),
    "eigvalsh": (lambda L, a: L.eigvalsh(symmetric(a), "U"), POSITIVE),
    "eig": (lambda L, a: [real(L, x) for x in L.eig(a)], REAL_EIGENVALUES),
    "eigvals": (lambda L, a: real(L, L.eigvals(a)), REAL_EIGENVALUES),
    "multi_dot": (lambda L, *a: L.multi_dot(a), general(2), WIDE[0], SQUARE[0], TALL[0]),
    "length": (lambda L, a: L.norm(a), CUBE),
    "vector_norm": (lambda L, a: L.vector_norm(a, axis=(2, 0), ord=3), CUBE),
    "matrix_norm": (lambda L, a: L.matrix_norm(a, keepdims=True, ord="nuc"), CUBE),
}
CASES |= {f"power {n}": (lambda L, a, n=n: L.matrix_power(a, n), POSITIVE) for n in (-2, 1, 6)}
CASES |= {
    f"norm {ord} along {axis}": (lambda L, a, ord=ord, axis=axis: L.norm(a, ord, axis), CUBE)
    for axis, orders in [
        (1, [None, 0, 1, -1, 2, 3.5, INF, -INF]),
        ((2, 1), [None, "fro", "nuc", 1, -1, 2, -2, INF, -INF]),
    ]
    for ord in orders
}
# NumPy's `svd` is another function, so these are only differentiated.
THIN = {f"svd {a.shape}": (lambda L, a: L.svd(a), a) for a in (WIDE, TALL)}
BY_VALUES = {"eig", "eigvals"}  # Of real matrices, their dtypes depend on the values.
NAMES = "abcd"


def ours(*arrays):
    return [np.array(a, a.dtype) for a in arrays]


def saved(call, arrays):
    symbols = [mx.sym.var(name).as_np_ndarray() for name in NAMES[: len(arrays)]]
    outputs = listed(call(mx.sym.np.linalg, *symbols))
    return mx.sym.load_json(mx.sym.Group([x.as_nd_ndarray() for x in outputs]).tojson())


def listed(result):
    return list(result) if isinstance(result, list | tuple) else [result]


def assert_close(got, wanted):
    for x, y in zip(listed(got), listed(wanted), strict=True):
        assert type(x) is np.ndarray
        numpy.testing.assert_allclose(x.asnumpy(), y, rtol=1e-9, atol=1e-12, strict=True)


@pytest.mark.parametrize("name", CASES)
def test_values_are_numpys_on_arrays_and_in_a_saved_graph(name):
    call, *arrays = CASES[name]
    wanted = listed(call(numpy.linalg, *arrays))
    assert_close(call(np.linalg, *ours(*arrays)), wanted)
    graph, named = saved(call, arrays), dict(zip(NAMES, ours(*arrays), strict=False))
    shapes = {name: a.shape for name, a in named.items()}
    assert graph.infer_shape(**shapes)[1] == [numpy.shape(x) for x in wanted]
    assert_close(mx.nd.CachedOp(graph)(*named.values()), wanted)
    if name not in BY_VALUES:
        check_lowering(graph, named)


OTHERS = {
    "full svd": (lambda L, a: L.svd(a, full_matrices=True), TALL),
    "complete qr": (lambda L, a: L.qr(a, "complete"), TALL),
    "raw qr": (lambda L, a: L.qr(a, "raw"), TALL),
    "upper eigh": (lambda L, a: [abs(x) for x in L.eigh(a, "U")], SQUARE),
    "hermitian pinv": (lambda L, a: L.pinv(a, hermitian=True), POSITIVE),
    "pinv by an array": (lambda L, a, rcond: L.pinv(a, abs(rcond) / 9), WIDE, general(2)),
    "eig": (lambda L, a: L.eig(a), SQUARE),
    "eigvals": (lambda L, a: L.eigvals(a), SQUARE),
    "power 0": (lambda L, a: L.matrix_power(a, 0), SQUARE),
    "empty det": (lambda L, a: L.det(a), general(0, 0)),
    "empty batch": (lambda L, a: L.inv(a), general(0, 2, 2)),
    "length without axes": (lambda L, a: L.norm(a), numpy.array(-2.0)),
}


@pytest.mark.parametrize("name", CASES | OTHERS)
def test_complex_matrices_lower_to_numpys_values(name):
    call, *arrays = (CASES | OTHERS)[name]
    arrays = [numpy.asarray(a + 0.1j * a * numpy.sign(a - 0.3)) for a in arrays]
    assert_close(call(np.linalg, *ours(*arrays)), call(numpy.linalg, *arrays))
    check_lowering(saved(call, arrays), dict(zip(NAMES, ours(*arrays), strict=False)))


@pytest.mark.parametrize("name", sorted((CASES | OTHERS | THIN).keys() - BY_VALUES))
@pytest.mark.parametrize("dtype", ["float32", "int32"])
def test_other_dtypes_lower(name, dtype):
    call, *arrays = (CASES | OTHERS | THIN)[name]
    inputs = [np.array(a * 99, dtype) for a in arrays]
    check_lowering(saved(call, arrays), dict(zip(NAMES, inputs, strict=False)))


def test_shapes_come_without_arrays():
    n = 100_000

    def inferred(call, *shapes):
        return saved(call, shapes).infer_shape(**dict(zip(NAMES, shapes, strict=False)))[1]

    assert inferred(lambda L, a: L.qr(a, "complete"), (n, 2)) == [(n, n), (n, 2)]
    assert inferred(lambda L, a: L.eig(L.matrix_power(a, 0)), (n, n)) == [(n,), (n, n)]
    assert inferred(lambda L, a: L.norm(L.pinv(a), "nuc"), (n, n)) == [()]
    for call in (lambda L, a, b: L.solve(a, b), lambda L, a, b: L.pinv(a, b)):
        with pytest.raises(mx.MXNetError, match="expected"):
            inferred(call, (n, n), (3,))


def weighted_sum(result):
    parts = listed(result)
    return sum((x * np.array(general(*x.shape), "float64")).sum() for x in parts)


@pytest.mark.parametrize("name", CASES | THIN)
def test_gradients_match_finite_differences(name):
    call, *arrays = (CASES | THIN)[name]
    inputs = ours(*arrays)
    for x in inputs:
        x.attach_grad()
    with mx.autograd.record():
        total = weighted_sum(call(np.linalg, *inputs))
    total.backward()
    for seed in range(2):
        steps = [numpy.random.RandomState(seed).normal(0, 1e-6, a.shape) for a in arrays]
        ahead, behind = (
            weighted_sum(call(np.linalg, *ours(*map(move, arrays, steps)))).item()
            for move in (numpy.add, numpy.subtract)
        )
        slope = sum((x.grad.asnumpy() * step).sum() for x, step in zip(inputs, steps, strict=True))
        assert slope == pytest.approx((ahead - behind) / 2, rel=1e-5, abs=1e-13)


@pytest.mark.parametrize("name", ["solve", "tall pinv", "svdvals", "eig", "svd (2, 3, 2)"])
def test_second_derivatives_match_finite_differences(name):
    call, first, *others = (CASES | THIN)[name]
    step = general(*first.shape)[..., ::-1] * 1e-6

    def slope(at):
        (x,) = ours(at)
        x.attach_grad()
        with mx.autograd.record():
            total = weighted_sum(call(np.linalg, x, *ours(*others)))
            along = weighted_sum(mx.autograd.grad(total, [x], create_graph=True))
        along.backward()
        return along.item(), x.grad.asnumpy()

    change = (slope(first + step)[0] - slope(first - step)[0]) / 2
    assert (slope(first)[1] * step).sum() == pytest.approx(change, rel=1e-5)


@pytest.mark.parametrize(
    "call",
    [
        numpy.linalg.svd,
        lambda a: numpy.linalg.svd(a, full_matrices=False),
        lambda a: numpy.linalg.svd(a, compute_uv=False),
        lambda a: numpy.linalg.qr(a, "complete"),
        lambda a: numpy.linalg.eigh(a[:, :2]),
        lambda a: numpy.linalg.solve(a[:, :2], a[:, 2]),
        lambda a: numpy.linalg.pinv(a, [0.9, 0.0]),
        lambda a: numpy.linalg.norm(a, INF, (1, 2), True),
        lambda a: numpy.linalg.norm(a, "nuc", (1, 2)),
        lambda a: numpy.linalg.inv(a[:, :2]),
        lambda a: numpy.linalg.matrix_power(a[:, :2], 0),
        numpy.linalg.cond,
    ],
)
@pytest.mark.parametrize("a", [TALL, TALL + 1j * TALL[::-1]], ids=["real", "complex"])
def test_numpys_functions_keep_their_meaning(call, a):
    assert_close(call(*ours(a)), call(a))


@pytest.mark.parametrize("ord", [1, 2, 3, INF])
def test_the_norm_of_zeros_has_zero_gradient(ord):
    x = np.zeros(2)
    x.attach_grad()
    with mx.autograd.record():
        length = np.linalg.norm(x, ord)
    length.backward()
    assert (length.item(), x.grad.tolist()) == (0, [0, 0])


def test_eigenvalues_may_be_complex():
    turn = numpy.array([[0.0, 1], [-1, 0]])
    assert_close(np.linalg.eig(*ours(turn)), numpy.linalg.eig(turn))
    graph = saved(lambda L, a: L.eig(a), [turn])
    assert_close(mx.nd.CachedOp(graph)(*ours(turn)), numpy.linalg.eig(turn))


def test_integers_count_as_float64():
    a = np.array([[3, 0], [0, 4]], "int32")
    for got, wanted in [(np.linalg.norm(a), 5), (np.linalg.det(a), 12)]:
        assert (got.dtype, got.item()) == (numpy.float64, pytest.approx(wanted))


@pytest.mark.parametrize(
    "call",
    [
        lambda L, a: L.inv(a),
        lambda L, a: L.cholesky(-a),
        lambda L, a: L.solve(a, a),
        lambda L, a: L.solve(a, a[0, :1]),
        lambda L, a: L.det(a[:1]),
        lambda L, a: L.eig(a[:1]),
        lambda L, a: L.svd(a[0]),
        lambda L, a: L.qr(a[0]),
        lambda L, a: L.tensorinv(a, 2),
        lambda L, a: L.matrix_power(a[:1], 2),
        lambda L, a: L.multi_dot([a, a[0], a]),
    ],
)
def test_an_unsuitable_matrix_raises_the_errors_of_both_libraries(call):
    with pytest.raises(np.linalg.LinAlgError) as caught:
        call(np.linalg, np.ones((2, 2)))
    assert isinstance(caught.value, mx.MXNetError)


@pytest.mark.parametrize(
    ("ord", "axis"), [(3, (0, 1)), ("nuc", 0), ("max", 0), (2, None), (2, 3), (1, (0, 0))]
)
def test_a_norm_that_does_not_exist_is_refused(ord, axis):
    with pytest.raises(ValueError, match="norm"):
        np.linalg.norm(np.ones((2, 2, 2)), ord, axis)
