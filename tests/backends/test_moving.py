"""The strided copy, gathers and conversions, and the operators that they serve."""

import numpy as np
import pytest

import mxfront as mx
from mxfront._core.dtypes import DTYPES
from tests.backends.support import assert_like_twin, kernels, values

SIZES = [1, 2, 3, 4, 7, 8, 9, 17, 33, 70, 300]
SOME_DTYPES = [np.float32, np.uint8, np.float16, np.int64]


def numbers(random, shape, dtype=np.float32):
    return random.integers(-100, 100, shape).astype(dtype)


def strided(random, shape, dtype):
    """Return a view of `shape` with its axes in any order and direction, and what it views."""
    order, steps = random.permutation(len(shape)), random.choice([1, 1, 1, -1, 2, 3], len(shape))
    whole = numbers(random, [shape[i] * abs(steps[i]) for i in order], dtype)
    return whole.transpose(np.argsort(order))[(..., *(slice(None, None, n) for n in steps))], whole


def test_any_views_are_copied(every_build):
    random = np.random.default_rng(0)
    for _ in range(250):
        shape = random.choice([*SIZES, *SIZES, 0], random.integers(5))
        if np.prod(shape) > 30000:
            continue
        dtype = random.choice([*SOME_DTYPES, np.float32, np.complex128])
        source, _ = strided(random, np.where(random.random(len(shape)) < 0.15, 1, shape), dtype)
        to, whole = strided(random, shape, dtype)
        adds, before = dtype is np.float32 and random.random() < 0.2, whole.copy()
        to[...] = source + to * adds
        expected, whole[...] = whole.copy(), before
        kernels.move(to, source, adds)
        assert np.array_equal(whole, expected), (to.shape, to.strides, source.strides)


@pytest.mark.parametrize("shape", [(3, 130, 77), (9, 5, 1100), (70, 130, 3), (2, 3, 9001)])
def test_transposing(every_build, shape):
    for dtype, axes in zip(
        [np.float32] * 3 + SOME_DTYPES, [(), (0, 2, 1), (1, 0, 2), (2, 0, 1)] * 2, strict=False
    ):
        data = numbers(np.random.default_rng(1), shape, dtype)
        assert_like_twin("transpose", data, axes=axes, tolerance=0)


def test_a_copy_refuses_what_does_not_fit(every_build):
    to = np.zeros((2, 3), np.float32)
    for source in (np.zeros((2, 2), np.float32), np.zeros((2, 3)), np.zeros((1, 2, 3), np.float32)):
        with pytest.raises(TypeError):
            kernels.move(to, source)
    with pytest.raises(TypeError):
        kernels.gathered(to, (1, 3, 3), [0], (1, 3), 0)


IMAGES = (3, 8, 18, 34)
BLOCK = {"begin": (None, 1, 17, 2), "end": (None, 8, 0, 33), "step": (1, 1, -1, 1)}
MOVES = [
    ("slice", [IMAGES], BLOCK),
    ("slice_axis", [IMAGES], {"axis": -1, "begin": 3, "end": -2}),
    ("slice_like", [IMAGES, (3, 8, 15, 31)], {}),
    ("Crop", [IMAGES], {"num_args": 1, "h_w": (15, 30), "center_crop": True}),
    ("_frame_like", [(3, 8, 15, 31), IMAGES], {"offset": (1, 2)}),
    ("_frame_like", [(2, 5, 18, 34), IMAGES], {"centred": True}),
    ("_place", [(3, 8, 9, 34), IMAGES], {"key": ("...", (None, None, -2), (None, None, None))}),
    ("_place", [(3, 1, 18, 34), IMAGES], {"key": ((None, None, None), -1, None)}),
    ("_slice_assign", [IMAGES, (3, 7, 17, 31)], BLOCK),
    ("_slice_assign_scalar", [IMAGES], {"scalar": 3, **BLOCK}),
    ("reverse", [IMAGES], {"axis": (1, 3)}),
    ("SwapAxis", [IMAGES], {"dim1": 0, "dim2": 2}),
    ("Flatten", [IMAGES], {}),
    ("tile", [(8, 1, 34)], {"reps": (2, 1, 9, 3)}),
    ("repeat", [IMAGES], {"repeats": 2, "axis": -1}),
    ("repeat", [IMAGES], {"repeats": 3}),
    ("broadcast_to", [(3, 1, 18, 1)], {"shape": IMAGES}),
    ("depth_to_space", [IMAGES], {"block_size": 2}),
    ("space_to_depth", [IMAGES], {"block_size": 2}),
    ("Concat", [IMAGES, (3, 8, 18, 1), IMAGES], {"num_args": 3, "dim": -1}),
    ("stack", [IMAGES] * 3, {"num_args": 3, "axis": -1}),
    ("stack", [IMAGES] * 2, {"num_args": 2, "axis": 1}),
    ("SliceChannel", [IMAGES], {"num_outputs": 3, "axis": 0, "squeeze_axis": True}),
    ("_split_v2", [IMAGES], {"indices": (0, 1, 20), "axis": 3}),
    ("_split_like", [IMAGES, (3, 5, 18, 34), (3, 3, 18, 34)], {"num_args": 3, "dim": 1}),
    ("_undiag", [(3, 18, 8), IMAGES], {"k": 2, "axis1": 1, "axis2": 3}),
    ("ones_like", [IMAGES], {}),
    *[
        ("Pad", [IMAGES], {"mode": mode, "pad_width": widths, "constant_value": 2})
        for mode in ("constant", "edge", "reflect")
        for widths in [(0, 0, 0, 0, 2, 17, 33, 1), (2, 0, 0, 7, 1, 1, 0, 0)]
    ],
]


@pytest.mark.parametrize("dtype", SOME_DTYPES[:2])
def test_moving_operators(every_build, dtype):
    random = np.random.default_rng(2)
    for name, shapes, attrs in MOVES:
        arrays = [numbers(random, shape, dtype) for shape in shapes]
        assert_like_twin(name, *arrays, tolerance=0, **attrs)


@pytest.mark.parametrize("mode", ["constant", "edge", "reflect"])
def test_gradient_of_padding(every_build, mode):
    data, like = numbers(np.random.default_rng(3), (3, 10, 37, 40)), np.zeros(IMAGES, np.float32)
    assert_like_twin("_unpad", data, like, mode=mode, pad_width=(0, 0, 2, 0, 2, 17, 5, 1))


@pytest.mark.parametrize("attrs", [{"pad": 1}, {"stride": (2, 3), "dilate": (2, 1), "pad": (0, 2)}])
def test_patches(every_build, attrs):
    data = numbers(np.random.default_rng(7), IMAGES)
    columns = mx.nd.im2col(mx.nd.array(data), kernel=(3, 2), **attrs).asnumpy()
    assert_like_twin("im2col", data, kernel=(3, 2), tolerance=0, **attrs)
    assert_like_twin("col2im", columns, output_size=IMAGES[2:], kernel=(3, 2), tolerance=0, **attrs)
    assert_like_twin("_col2im_like", columns, data, kernel=(3, 2), tolerance=0, **attrs)


@pytest.mark.parametrize("dtype", DTYPES[1:])
def test_conversions(every_build, dtype):
    random = np.random.default_rng(4)
    floats = values(random, 20003) * np.float32(10) ** random.integers(-8, 7, 20003).astype("f")
    if np.issubdtype(dtype, np.floating):
        floats[:3] = np.nan, np.inf, -np.inf
    with np.errstate(over="ignore"):
        others = (floats.astype(np.int32) if dtype in (np.uint8, np.int8) else floats).astype(dtype)
    np.testing.assert_array_equal(kernels.converted(floats, dtype), others, strict=True)
    np.testing.assert_array_equal(kernels.converted(others, np.float32), others.astype("f"))
    assert_like_twin("Cast", others, dtype="float32", tolerance=0)
    assert kernels.converted(floats[:0], dtype).shape == (0,)


def test_float16_is_computed_in_float32(every_build):
    a, b = values(np.random.default_rng(5), 2, 3, 4001, wild=True).astype(np.float16)
    assert_like_twin("broadcast_mul", a, b[:1], tolerance=0)
    assert_like_twin("tanh", a, tolerance=1e-3)


@pytest.mark.parametrize("dtype", SOME_DTYPES)
@pytest.mark.parametrize("width", [1, 9, 300])
def test_selecting(every_build, dtype, width):
    random = np.random.default_rng(6)
    rows = 9000 // width
    data, blocks = (
        numbers(random, (rows, 3, width), dtype),
        numbers(random, (2 * rows, width), dtype),
    )
    indices = random.integers(-3, rows + 3, (2, rows)).astype(np.float32)
    points = random.integers([[-rows], [-3]], [[rows], [3]], (2, 2 * rows))
    mask = random.integers(2, size=rows)
    calls = [
        ("take", [data, indices], {"mode": "wrap"}),
        ("take", [data, indices[0, :5]], {"axis": 1}),
        ("Embedding", [indices, data[:, 0]], {"input_dim": rows, "output_dim": width}),
        ("gather_nd", [data, points], {}),
        ("_gather_kept", [data, points], {}),
        ("_contrib_boolean_mask", [data, mask], {}),
        ("_contrib_boolean_mask", [data, np.zeros(3)], {"axis": 1}),
        ("_unmask", [data[mask == 1], data, mask], {"axis": 0}),
        ("_place_last", [data[0], data, np.array([1, rows, 2])], {"axis": 0}),
    ]
    if dtype is np.float32:
        calls.append(("_ungather", [blocks, data, points], {}))
    if width > 1:
        calls.append(("scatter_nd", [blocks, points], {"shape": data.shape}))
        calls.append(("_scatter_set_nd", [data, blocks, points], {}))
        calls.append(("_contrib_index_copy", [data, points[0, :4], data[4:8]], {}))
        for axis in (0, 1):
            lengths = random.integers(data.shape[axis] + 1, size=data.shape[1 - axis])
            attrs = {"axis": axis, "use_sequence_length": True}
            calls.append(("SequenceMask", [data, lengths], {"value": 7, **attrs}))
            calls.append(("SequenceReverse", [data, lengths], attrs))
    for name, arrays, attrs in calls:
        assert_like_twin(name, *arrays, tolerance=0, **attrs)


@pytest.mark.usefixtures("every_build")
@pytest.mark.parametrize(("start", "stop"), [(0, 1), (-7.3, 7.3), (1e30, -2), (5, 5)])
@pytest.mark.parametrize("endpoint", [False, True])
def test_evenly_spaced_values(start, stop, endpoint):
    assert_like_twin("_linspace", start=start, stop=stop, num=4099, endpoint=endpoint, tolerance=0)
