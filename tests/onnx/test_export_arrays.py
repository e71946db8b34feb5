"""The operators that move, select, reduce and make elements, with fixed and with open sizes."""

import numpy as np
import pytest

import mxfront as mx
from tests.onnx.exporting import check_export, session_of

S = mx.sym
NAMES = {**vars(S), "S": S, "C": S.contrib, "I": S._internal, "L": S.linalg}
x, i = S.var("x"), S.var("i")
square = S.linalg.syrk(x) + S.linalg.makediag(i.abs() + 1)

# Of `x`, which has the shape (N, 4, M), and the indices `i`, of the shape (N, 4).
TABLES = {
    "reshaping": """
        x.reshape((0, -1)); x.reshape((-1, 2)); x.reshape((-3, -2)); x.reshape((0, -4, 2, -1, 0))
        x.reshape((-4, -1, 1, -3)); x.reshape((-1, 0), reverse=True); x.reshape((-2, 1, 1))
        x.reshape((-1, 2, 2, -4, 0), reverse=True); S.Reshape(x, target_shape=(2, 0))
        S.reshape_like(x, x.transpose()); S.reshape_like(x, i.transpose(), 0, 2); S.flatten(x)
        x.expand_dims(-1).squeeze(3); x.transpose((1, -1, 0)); x.swapaxes(0, 1); x.shape_array()
        x.size_array(); x.expand_dims(1).broadcast_to((0, 3, 0, 0)); S.amp_cast(x, "float16")
        S.broadcast_axis(x.expand_dims(0), 0, 2); S.broadcast_like(i.expand_dims(2), x)
        S.broadcast_like(x.expand_dims(0), i, (0,), (0,))""",
    "joining": """
        S.concat(x, x, dim=-1); S.concat(x); S.stack(x, x, axis=-2); S.split(x, 2); S.split(x, 1)
        S.split(x, 4, squeeze_axis=True); S.split_v2(x, (1, 1, 3), 1); I._split_v2(x, (), 2, 0, 3)
    """,
    "slicing": """
        x.slice((None, 1), (-1, 9)); x.slice((None, -1, 9), (None, 0, None), (-1, -2, -1))
        x.slice((0, -9), (None, None), (2, -1)); x.slice_axis(-1, 1, None); x.slice_axis(1, -3, 2)
        S.slice_like(x.tile((2, 2, 2)), x); S.slice_like(x.tile((2, 2, 2)), i, axes=(0,))
        S.Crop(x.expand_dims(0), h_w=(2, 1), offset=(1, 1))
        S.Crop(x.tile((1, 1, 2, 2)), x.expand_dims(0), center_crop=True)
        I._slice_assign(x, x.slice_axis(1, 0, 2), (None, 1), (None, 3))
        I._slice_assign_scalar(x, 7, (1, None), (None, None), (1, -2))""",
    "rearranging": """
        x.tile((2,)); x.tile((2, 1, 1, 3)); x.repeat(2); x.repeat(3, -2); x.flip((0, 2)); x.diag(1)
        x.diag(-1, 2, 1); i.reshape((-1,)).diag(-2); i.reshape((-1,)).diag(1)
        x.pad("constant", (0, 1, 2, 0, 1, 1), 3); x.pad("edge", (1, 0, 0, 5, 1, 2))
        x.pad("reflect", (0, 0, 3, 1, 1, 0)); x.expand_dims(2).depth_to_space(2)
        x.tile((1, 2, 1, 2)).space_to_depth(2)""",
    "reductions": """
        x.sum(); x.sum((0, 2), True); x.sum(1, exclude=True); x.mean(1); x.mean((0, -1), True)
        x.prod(1); x.prod((), True) * 0; x.max(); x.max(-1); x.min((0, 1), True); x.nansum(0)
        x.nanprod(1, True); x.norm(); x.norm(1, 1); x.norm(2, (0, 2), keepdims=True); x.argmax(1)
        x.argmin(-1, True); x.argmax(); x.argmin(keepdims=True); x.argmax_channel(); S.cumsum(x)
        S.cumsum(x, 1, "float64"); S.moments(x, (1,)); I._square_sum(x, 1); S.all_finite(x)
        S.multi_all_finite(x, x, num_arrays=2); C.allclose(x, x); C.allclose(x, x, 0, 0, False)""",
    "ordering": """
        x.sort(); x.sort(None, False); x.argsort(0); x.argsort(1, False, "int32"); x.topk()
        x.topk(1, 2, "both"); x.topk(1, 3, "value", True); x.topk(None, 5, "mask")
        x.topk(0, 0, "both", dtype="int64"); x.topk(1, 2, "mask", True)""",
    "selecting": """
        x.take(i); x.take(i, -1, "wrap"); x.take(i.clip(0, 3), 1, "raise"); x.pick(i)
        x.pick(i.expand_dims(2), 2, True, "wrap"); i.one_hot(3); i.one_hot(4, 2, -1, "int32")
        S.Embedding(i, x.slice_axis(2, 0, 2).slice_axis(0, 0, 1).squeeze(0), 4, 2)
        S.batch_take(i, i.max(1)); S.fill_element_0index(i, i.min(1), i.argmax(1))
        C.boolean_mask(x, i.sum(0) > 2, axis=1)""",
    "coordinates": """
        S.gather_nd(x, S.stack(i % 2, i % 4 - 2)); S.gather_nd(x, (i % 2).expand_dims(0))
        S.scatter_nd(i, S.stack(i % 2, i % 3), (2, 3)); C.index_array(x); C.index_array(x, (-1, 0))
        C.index_copy(x, i.argmax(1) % 2, x.flip(0)); S.ravel_multi_index(S.stack(i, i), (-1, 3))
        S.unravel_index(i.abs(), (-1, 2, 2))""",
    "products": """
        S.dot(x, x, False, True); S.dot(x, i, True); S.dot(i, i.sum(0)); S.dot(i.sum(0), i.sum(0))
        S.batch_dot(x, x, True); S.batch_dot(x, x, False, True); S.khatri_rao(i, i, i)""",
    "creation": """
        C.arange_like(x); C.arange_like(x, 1.5, -2, 2, axis=0); S.zeros((2, 3)); S.ones(2, "int8")
        S.full((2,), 2.5); S.arange(1, 7, 1.5, 2); S.arange(4, dtype="int64"); S.eye(3, 4, -1)
        S.linspace(0, 7, 5); S.linspace(1, 9, 4, False, dtype="int32"); S.linspace(2, 3, 1)""",
}

LINALG = """
    L.gemm2(x, x, True, alpha=2); L.gemm(i, i, L.syrk(i), False, True, 1, 0.5); L.inverse(square)
    L.gemm2(x, x, True, axis=0); L.det(square); L.slogdet(square); L.potrf(square); L.potri(square)
    L.potrf(square, False); L.potri(square, False); L.trmm(square, x, True); L.trsm(square, x)
    L.trsm(square, x.swapaxes(1, 2), True, True, False, 2); L.sumlogdiag(square); L.makediag(i, -1)
    L.extractdiag(square, 1); L.maketrian(L.extracttrian(square, -1), 1); L.det(square.flip(1) - 9)
"""


def group_of(table):
    lines = table.replace("\n", ";").split(";")
    return S.Group(
        [eval(line, NAMES | {"x": x, "i": i, "square": square}) for line in lines if line.strip()]
    )


def feed(dtype, rows=3, columns=5):
    random = np.random.default_rng(rows)
    values = {
        "x": random.integers(-2, 3, (rows, 4, columns)),
        "i": random.integers(-3, 7, (rows, 4)),
    }
    return {name: each.astype(dtype) for name, each in values.items()}


@pytest.mark.parametrize(("dtype", "opset"), [("float32", 11), ("int64", 22)])
@pytest.mark.parametrize("family", TABLES)
def test_operators(family, dtype, opset):
    others = [feed(dtype, 2, 6)] * (opset == 22)
    check_export(group_of(TABLES[family]), feed(dtype), others=others, opsets=[opset])


@pytest.mark.parametrize("family", ["reductions", "ordering"])
def test_infinities_and_nan(family):
    inputs = feed("float32")
    inputs["x"].flat[[0, 7, 8, 21, 22, 59]] = [np.nan, np.nan, np.inf, -np.inf, np.inf, np.nan]
    check_export(group_of(TABLES[family]), inputs)


def test_adding_at_places():
    table = """S.histogram(i, 3, (-1, 5)); S.histogram(i, S.cumsum(i.sum(0).abs() + 1))
        I._backward_gather_nd(i, S.stack(i % 2, i % 3), (2, 3))
        I._place(i, x, i, key=("array",), flat=1)
    """
    check_export(group_of(table), feed("int32"), others=[feed("int32", 2, 6)])


def test_large_integers_stay_exact():
    table = "x.sum(); x.prod(1); x.max(1); S.cumsum(x); x.sort(); x.depth_to_space(2)"
    check_export(group_of(table), {"x": np.int64([2**60 + 1, 3, -(2**60), 5]).reshape(1, 4, 1, 1)})


def test_a_norm_of_very_large_or_small_numbers():
    ratios = x.norm(axis=1) / x.max(axis=1)
    check_export(ratios, {"x": np.float32([[3e30, 4e30], [3e-30, 4e-30]])})


def test_empty_arrays():
    table = """x.sum(0); x.mean(0); x.prod(0); x.max(1); x.reshape((0, -3)); x.sort(); x.flip(0)
        S.dot(x, x, True); S.concat(x, x); x.tile((2, 2)); x.repeat(2, 0); x.take(i, 1); x.pick(i)
    """
    check_export(group_of(table), feed("float32", 0), others=[feed("float32")])
    check_export(S.dot(x, x, True), feed("float32", 0), others=[feed("float32", 0, 2)])


@pytest.mark.parametrize(
    ("line", "nodes"),
    [
        ("i.reshape((0, -4, 2, -1))", "Reshape"),
        ("x.mean(1)", "ReduceMean"),
        ("x.take(i, 1)", "Cast Clip Gather"),
        ("S.batch_dot(x, x, False, True)", "Transpose MatMul"),
    ],
)
def test_common_cases_are_plain_nodes(line, nodes):
    model = check_export(group_of(line), feed("float32"), others=[feed("float32", 2, 6)])
    assert [node.op_type for node in model.graph.node] == nodes.split()


@pytest.mark.parametrize(("dtype", "opset"), [("float32", 11), ("float64", 22)])
def test_matrices(dtype, opset):
    others = [feed(dtype, 2, 6)] * (opset == 22)
    check_export(group_of(LINALG), feed(dtype), others=others, opsets=[opset], tolerance=1e-4)


def test_fourier_transforms():
    inputs, others = feed("float32"), [feed("float32", 2, 8)]
    check_export(
        group_of("C.fft(x); C.ifft(x.tile(2))"),
        inputs,
        others=others,
        opsets=(17, 22),
        tolerance=1e-4,
    )


def test_samplers_have_their_moments(tmp_path):
    table = """S.random.uniform_like(x, 1, 3); S.random.normal_like(x, 2, 3)
        S.random.randint(1, 4, (50000,)); S.sample_exponential(x * 0 + 0.5, 2); S.shuffle(x)
        S.sample_multinomial(S.stack(x * 0 + 0.5, x * 0, x * 0, x * 0, x * 0 + 0.5, axis=1))"""
    path, values = tmp_path / "model.onnx", np.linspace(0, 4, 50000, dtype="f")
    mx.onnx.export_model(group_of(table), {}, [(9,)], np.float32, path, dynamic=True)
    samples = session_of(path).run(None, {"x": values})
    deviations = np.sqrt([1 / 3, 9, 2 / 3, 4, 4 / 3, 4])
    np.testing.assert_allclose([each.mean() for each in samples], 2, atol=0.1)
    np.testing.assert_allclose([each.std() for each in samples], deviations, rtol=0.05)
    assert (np.sort(samples[4]) == values).all() > (samples[4] == values).all()


def test_the_size_that_is_left_beside_an_empty_one():
    others = [{"x": np.zeros(shape, "f")} for shape in [(2, 0, 4), (0, 3, 4), (0, 0, 4)]]
    check_export(x.reshape((-3, -1)), {"x": np.ones((2, 3, 4), "f")}, others=others)
