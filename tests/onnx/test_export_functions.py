"""Graph functions and MXNet's control flow, exported with `If` and `Loop`."""

import math

import numpy
import onnx
import pytest

import mxfront as mx
import mxfront.array_api as np
from mxfront import graph, nd
from tests.onnx.exporting import assert_agree, check_export, session_of

DIALECTS = {
    "nd": lambda x: nd.array(x, dtype=x.dtype),
    "np": lambda x: mx.np.array(x, dtype=x.dtype),
    "array_api": np.array,
}
ROWS = [numpy.random.default_rng(n).normal(0, 3, (n, 3)).astype("f") for n in (4, 2, 7)]
CASES = [(x,) for x in (*ROWS, ROWS[0] / 100, -abs(ROWS[0]))]
COUNTED = [(x, n) for x, n in zip(ROWS, (3, 1, 6), strict=True)]


def operators_in(body):
    for node in body.node:
        yield node.op_type
        for attribute in node.attribute:
            yield from operators_in(attribute.g)


def flat(value):
    if isinstance(value, tuple | list):
        return [leaf for item in value for leaf in flat(item)]
    return [value.asnumpy() if hasattr(value, "asnumpy") else numpy.asarray(value)]


@pytest.fixture
def exported(tmp_path):
    """Export with an open batch, compare with the plain function, and give the operators."""

    def run(function, cases, dialect="array_api"):
        def ours(case):
            return [DIALECTS[dialect](x) if isinstance(x, numpy.ndarray) else x for x in case]

        path, opened = tmp_path / "f.onnx", {"x": (None, *cases[0][0].shape[1:])}
        mx.onnx.export_model(
            graph.function(function),
            None,
            ours(cases[0]),
            onnx_file_path=path,
            dynamic_input_shapes=opened,
        )
        session = session_of(path)
        for case in cases:
            feed = {
                i.name: numpy.asarray(x) for i, x in zip(session.get_inputs(), case, strict=True)
            }
            assert_agree(session.run(None, feed), flat(function(*ours(case))), 1e-4)
        return list(operators_in(onnx.load(path).graph))

    return run


def branching(x):
    if x.sum() > 0:
        y = x * 2
    elif x.max() < 0 and x.min() < -1:
        return -x
    else:
        y = x + 1
    return y * y


def halving(x):
    steps = 0
    while abs(x).max() > 1:
        x, steps = x / 2, steps + 1
    return x, steps


def shrinking(x):
    return x if x.max() < 1 else shrinking(x * 0.5)


def summing(x):
    total = 0
    for row in x:
        if row.sum() < -2:
            continue
        if row.max() > 5:
            break
        total = total + row * 0.5
    return total + x


def counting(x, n):
    assert n > 0, "n must be positive"
    for i in range(n):
        for j in range(i, 0, -2):
            x = x * 0.9 + j / n
    for _ in range(n // 2):
        x = x - math.sqrt(n) + min(n, 2)
    return x


def by_sizes(x):
    rows, columns = x.shape
    if rows % 2:
        x = x + 1
    return x.reshape(rows * columns) / len(x), x[rows - 1], x[: rows // 2].T


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize(
    ("function", "cases", "counts"),
    [
        (branching, CASES, {"Loop": 0}),
        (halving, CASES, {"Loop": 1, "If": 1}),
        (shrinking, CASES, {"Loop": 1}),
        (summing, CASES, {"Loop": 1}),
        (counting, COUNTED, {"Loop": 3}),
        (by_sizes, CASES, {"If": 1}),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_control_flow(exported, function, cases, counts, dialect):
    operators = exported(function, cases, dialect)
    assert {name: operators.count(name) for name in counts} == counts


def scanning(x):
    y = x.copy()
    for i in range(1, len(x)):
        y[i] = y[i - 1] * 0.5 + x[i]
        y[:i] += 1
    return y, x


def fill(y, value):
    for i in range(len(y)):
        if value > i:
            y[i, 0] = value


def filling(x):
    y = x * 1
    alias = y
    fill(y, 2)
    if x.sum() > 0:
        alias *= 2
    return y


def swapping(x):
    old, new = x * 1, x * 0
    for _ in range(5):
        new[1:] = old[:-1] + old[1:]
        old, new = new, old
    return old


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("function", [scanning, filling, swapping])
def test_writes(exported, function, dialect):
    assert "Loop" in exported(function, CASES, dialect)


def masking(x):
    y = np.zeros((3, 3), "f") + x[0]
    y[y < 0] = 1
    return y


def test_a_write_through_a_mask(exported):
    assert "Where" in exported(masking, CASES)


def layered(x):
    kept, best = [], None
    for scale in (x[0], x[1], 3):
        x = x * scale
        kept.append(x.sum())
    for i in range(4):
        best = x if best is None else best + i
    return best, kept


def test_a_loop_over_data_is_written_out(exported):
    exported(layered, CASES)


def test_a_counted_loop_stays_one(exported):
    def repeating(x):
        for _ in range(1000):
            x = x * 0.999
        return x

    assert exported(repeating, CASES).count("Mul") == 1


def test_loops_in_a_row_are_each_written_once(exported):
    def several(x, n):
        for _ in range(n):
            x = x * 0.5
        for _ in range(n - 1):
            x = x + 1
        for _ in range(n - 2):
            x = -x
        return np.tanh(x)

    operators = exported(several, COUNTED)
    assert (operators.count("Loop"), operators.count("Tanh")) == (3, 1)


def recursing(x, n):
    return x if n < 2 else recursing(x, n - 1) + recursing(x, n - 2)


def viewing(x, n):
    y = x * n
    row = y[0]
    row += 1
    return y


def growing(x, n):
    parts = []
    for _ in range(n):
        x = x * 2
        parts.append(x)
    return parts


def drawing(x, n):
    return x + np.random.normal(size=3) * n


STATE = np.zeros(3, "f")


def remembering(x, n):
    STATE[:] = x[0]
    return x * n


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (recursing, "depth that only a run can tell"),
        (viewing, "through another view"),
        (growing, "changes a list"),
        (drawing, "random numbers"),
        (remembering, "outside the function"),
    ],
)
def test_what_a_model_cannot_do_is_refused(tmp_path, function, reason):
    with pytest.raises(mx.MXNetError, match=reason):
        mx.onnx.export_model(
            function, None, [np.array(ROWS[0]), 2], onnx_file_path=tmp_path / "f.onnx"
        )
    assert not list(tmp_path.iterdir())


def test_fixed_arguments_and_defaults(tmp_path):
    def affine(w, x, n, shift=1.5):
        return recursing(nd.dot(x, w), n) + shift

    w = nd.array(ROWS[0].T)
    path = mx.onnx.export_model(
        affine, {"w": w, "n": 4}, [(2, 3)], onnx_file_path=tmp_path / "f.onnx"
    )
    assert_agree(session_of(path).run(None, {"x": ROWS[1]}), [5 * ROWS[1] @ ROWS[0].T + 1.5], 1e-4)


def test_a_call_in_a_symbol():
    x = mx.sym.var("x")
    symbol = mx.sym.Group([graph.function(shrinking)(x) + 1, *graph.function(halving)(x)])
    check_export(symbol, {"x": ROWS[0]}, others=[{"x": ROWS[1]}])


def test_mxnets_control_flow():
    x, control = mx.sym.var("x"), mx.sym.contrib
    first = x.sum(axis=0)
    rows, last = control.foreach(lambda row, state: (row * state, state * 0.5 + row), x, first)
    items, _ = control.foreach(lambda item, _: (item * 2, []), first, [])
    steps, (end,) = control.while_loop(
        lambda y: y.max() > 2, lambda y: ([y + x], [y / 2]), [x], max_iterations=3
    )
    chosen = control.cond(x.sum() > 0, lambda: x * 2, lambda: x - 1)
    symbol = mx.sym.Group([rows, last, items, *steps, end, chosen])
    check_export(symbol, {"x": ROWS[0]}, others=[{"x": x} for (x,) in CASES], opsets=(11, None))


MATRIX = numpy.float32([[2, 1, 0], [1, 3, 1], [0, 1, 4]])


def test_what_depends_on_no_input_is_left_to_numpy(exported):
    def solving(x):
        count = 0
        count += 1
        return x @ np.linalg.inv(MATRIX) * count

    assert exported(solving, CASES).count("MatMul") == 1


def test_a_transposed_matrix_times_a_vector(exported):
    def projecting(x):
        return x.T @ (x @ x[0]), x[0] @ x.T

    exported(projecting, CASES)


def test_an_element_as_the_end_of_a_slice(exported):
    def heading(x):
        return x[: (x[:, 0] > 0).sum()]

    exported(heading, CASES)


def test_a_function_without_results_gives_what_it_wrote(tmp_path):
    path = mx.onnx.export_model(fill, {"value": 2}, [ROWS[0]], onnx_file_path=tmp_path / "f.onnx")
    expected = ROWS[0].copy()
    expected[:2, 0] = 2
    assert_agree(session_of(path).run(["y_out"], {"y": ROWS[0]}), [expected])
