"""Open sizes, arithmetic on them, and control flow."""

import numpy as np
import onnx
import pytest

import mxfront as mx
from tests.onnx.exporting import assert_agree
from tests.onnx.importing import (
    check_import,
    compiled,
    expected,
    floats,
    model_of,
    outputs,
    written,
)

SHAPES = [(2, 4), (3, 6), (1, 2), (5, 8), (4, 10), (6, 12), (7, 14)]


def arithmetic(opset=17):
    """Each row's first half, plus its positions, over the root of the width; then transposed."""
    axes = "(half, first)" if opset >= 13 else "<axes = [0]> (half)"
    return model_of(
        f"""f (float[N, W] x) => (float[A, B] y, int64[2] shape)
            <int64 zero = {{0}}, int64 one = {{1}}, int64 two = {{2}},
             int64[1] first = {{0}}, int64[1] second = {{1}}, int64[1] rest = {{-1}}> {{
            shape = Shape (x)
            width = Gather (shape, one)
            half = Div (width, two)
            halves = Unsqueeze {axes}
            cut = Slice (x, first, halves, second)
            places = Range (zero, half, one)
            ramp = Cast <to = 1> (places)
            moved = Add (cut, ramp)
            real = Cast <to = 1> (width)
            root = Sqrt (real)
            scaled = Div (moved, root)
            sizes = Concat <axis = 0> (halves, rest)
            y = Reshape (scaled, sizes)
        }}""",
        opset,
    )


def test_arithmetic_on_shapes_folds_away():
    block = check_import(arithmetic(), *([floats(*shape)] for shape in SHAPES))
    assert written(block)["_onnx"]
    assert not {"_onnx", "shape_array", "take", "Concat", "sqrt"} & set(compiled(block))
    assert block._cached_op.executable._shared._predictors.made  # New sizes get the passes too.
    symbol = block._cached_graph[1]
    assert symbol.infer_shape(x=(3, 10))[1] == [(5, 3), (2,)]
    assert symbol.infer_type(x=np.float32)[1] == [np.float32, np.int64]
    assert symbol.simple_bind(mx.cpu(), x=(3, 10)).forward()[1].tolist() == [3, 10]


def test_declared_sizes_are_not_relied_on():
    model = model_of("f (float[1, 4] x) => (int64 y) { y = Size (x) }")
    assert outputs(mx.onnx.import_to_gluon(model), [floats(3, 5)]) == [15]


@pytest.mark.parametrize(("before", "after"), [(11, 17), (17, 11), (21, None)])
def test_deferred_nodes_are_exported_again(before, after, tmp_path):
    model = arithmetic(before)
    symbol, args, _ = mx.onnx.import_model(model)
    for dynamic in (False, True):
        path = tmp_path / "again.onnx"
        mx.onnx.export_model(
            symbol, args, SHAPES[:1], np.float32, path, dynamic=dynamic, opset_version=after
        )
        feed = [floats(*SHAPES[dynamic])]
        assert_agree(expected(onnx.load(path), feed), expected(model, feed))


def test_a_product_of_unknown_rank_is_exported_again(tmp_path):
    symbol, args, _ = mx.onnx.import_model(
        model_of("f (float[] x) => (float[] y) { y = MatMul (x, x) }")
    )
    path = mx.onnx.export_model(symbol, args, [(None, 3, 3)], np.float32, tmp_path / "again.onnx")
    x = floats(2, 3, 3)
    assert_agree(expected(onnx.load(path), [x]), [x @ x])


def test_sizes_that_inputs_give_are_found_at_each_run():
    model = model_of(
        """f (float[N] x, int64[2] sizes) => (float[A, B] y) {
            a = Reshape (x, sizes)
            y = Softmax <axis = 0> (a)
        }"""
    )
    block = check_import(model, *([floats(6), np.array(sizes)] for sizes in ((2, 3), (-1, 2))))
    with pytest.raises(mx.MXNetError, match="cannot arrange 6 elements"):
        outputs(block, [floats(6), np.array([4, 2])])


@pytest.mark.parametrize(("start", "end"), [(-9, -9), (-1, -(2**63)), (2, 2**63 - 1), (9, 0)])
def test_a_slice_backwards_is_clamped(start, end):
    bounds = {name: np.array([n]) for name, n in zip("abcd", (start, end, 0, -1), strict=True)}
    model = model_of("f (float[N] x) => (float[M] y) { y = Slice (x, a, b, c, d) }", **bounds)
    check_import(model, [floats(4)])


def test_an_index_counts_from_the_end_and_is_checked():
    model = model_of("f (float[N] x, int64[M] i) => (float[M] y) { y = Gather (x, i) }")
    block = check_import(model, [floats(4), np.array([-1, 2])])
    with pytest.raises(IndexError):
        outputs(block, [floats(4), np.array([4])])


def test_a_branch_on_sizes_folds_away():
    model = model_of(
        """f (float[N, W] x) => (float[] y) <int64[1] one = {1}> {
            width = Shape <start = 1> (x)
            is_one = Equal (width, one)
            a = If (is_one) <
                then_branch = g () => (float[N] r) { r = Squeeze (x, one) },
                else_branch = h () => (float[N, W] r) { r = Identity (x) }
            >
            y = Softmax (a)
        }"""
    )
    block = check_import(model, [floats(3, 1)], [floats(3, 2)])
    assert not {"_if", "_onnx"} & set(compiled(block))
    assert block._cached_graph[1].infer_shape(x=(3, 1))[1] == [(3,)]


def nested():
    return model_of(
        """f (float[N] x, int64 count, bool starts) => (float[N] last, float[T, N] rows)
            <float limit = {40}> {
            last, rows = Loop (count, starts, x) <
                body = step (int64 i, bool c, float[N] h)
                    => (bool goes, float[N] next, float[N] row) {
                    total = ReduceSum <keepdims = 0> (h)
                    goes = Less (total, limit)
                    next = If (goes) <
                        then_branch = g () => (float[N] r) { r = Mul (h, w) },
                        else_branch = h () => (float[N] r) { r = Sub (h, x) }
                    >
                    turn = Cast <to = 1> (i)
                    row = Add (next, turn)
                }
            >
        }""",
        w=np.float32([2, 3]),
    )


def test_a_loop_ends_by_its_count_or_its_condition():
    x, feeds = np.float32([1, 2]), [(2, True), (9, True)]
    block = check_import(nested(), *([x, np.array(n), np.array(c)] for n, c in feeds))
    for count, starts in ((0, True), (3, False)):
        last, rows = outputs(block, [x, np.array(count), np.array(starts)])
        assert (last.tolist(), len(rows)) == ([1, 2], 0)


def test_a_body_ends_a_loop_that_has_no_condition_to_start_with():
    model = nested()
    model.graph.node[0].input[1] = ""
    check_import(model, [np.float32([1, 2]), np.array(9), np.array(True)])


def test_gradients_pass_through_loops_and_branches():
    block = mx.onnx.import_to_gluon(nested())
    with mx.autograd.record():
        last, _ = block(mx.nd.array([1, 2]), mx.nd.array([2]), mx.nd.array([1]))
    last.backward()
    assert block.params["w"].grad().tolist() == [4, 12]


def test_a_scan_has_known_shapes():
    model = model_of(
        """f (float[N] start, float[N, T] x, float[T] k) => (float[N] last, float[N, T] rows) {
            last, rows = Scan (start, x, k) <
                num_scan_inputs = 2, scan_input_axes = [1, 0], scan_input_directions = [1, 0],
                scan_output_axes = [-1],
                body = step (float[N] h, float[N] column, float factor)
                    => (float[N] a, float[N] b) {
                    scaled = Mul (column, factor)
                    a = Add (h, scaled)
                    b = Mul (a, start)
                }
            >
        }"""
    )
    symbol = check_import(model, [floats(2), floats(2, 3), floats(3)])._cached_graph[1]
    assert symbol.infer_shape(start=(2,), x=(2, 3), k=(3,))[1] == [(2,), (2, 3)]


def test_a_loop_reads_and_builds_sequences():
    model = model_of(
        """f (float[N, 2] x) => (float[2, N] y) {
            rows = SplitToSequence <keepdims = 0> (x)
            count = SequenceLength (rows)
            none = SequenceEmpty ()
            all = Loop (count, "", none) <
                body = step (int64 i, bool c, seq(float[2]) old) => (bool d, seq(float[2]) new) {
                    row = SequenceAt (rows, i)
                    d = Identity (c)
                    twice = Add (row, row)
                    new = SequenceInsert (old, twice)
                }
            >
            y = ConcatFromSequence <axis = 1, new_axis = 1> (all)
        }"""
    )
    check_import(model, [floats(3, 2)], [floats(1, 2)])


def test_a_sequence_that_is_taken_apart_at_once_is_not_made():
    model = model_of(
        """f (float[N, 6] x) => (float[N, 2] y) <int64 two = {2}, int64 one = {1}> {
            parts = SplitToSequence <axis = 1> (x, two)
            y = SequenceAt (parts, one)
        }"""
    )
    assert set(written(check_import(model, [floats(3, 6)]))) == {"slice"}
