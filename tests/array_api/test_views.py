"""Views and elements, against what the same lines do to NumPy's arrays."""

import io
import pickle

import numpy as np
import pytest

import mxfront as mx
from mxfront import array_api as xp

VALUES = np.arange(24.0).reshape(2, 3, 4)

EXPRESSIONS = """
a[:, 1]; a[::-1, ::2, 1:]; a[..., 0]; a[None, :, None, -1]; a[1, 2, 3, ...]; a[:, 1:1]; a[0][:, 2]
a[1, 2, 3]; a[0][0][np.int64(1)]; a[[1, 0]]; a[:, [0, 2]]; a[a > 4]; a.T[[1, 0]]; a.T[1, 2, 0]
a[xp.argmax(a[:, 0, 0]), :, 1]; a[0, 0, 0][()]; a[xp.asarray([0, 1, 1, 0])[::2]]
a.T; a.mT; a.T.T; a[0, 0].T; a.transpose(1, 0, 2); a.swapaxes(0, 1); xp.permute_dims(a, (2, 0, 1))
xp.moveaxis(a, 0, -1); xp.matrix_transpose(a); xp.flip(a); xp.flip(a, axis=1); np.fliplr(a)
a.reshape(6, 4); a.T.reshape(-1); a[..., ::2].reshape(6, 2); a.reshape(4, 6, order="F")
xp.reshape(a.T, (2, 2, 3, 2)); xp.reshape(a, (24,), copy=True); a.ravel(); a.T.ravel(); a.flatten()
np.ravel(a); np.reshape(a, (4, 6)); np.transpose(a); np.atleast_2d(a[0, :, 0]); np.split(a, 2, 2)[1]
xp.squeeze(a[:, :1], 1); a[:1, :, 0].squeeze(); xp.expand_dims(a.T, axis=1)
xp.unstack(a, axis=2)[1]
a.T.copy(); a.T + 1; a.T * a.T; xp.sin(a[:, ::2]); xp.sum(a.T, axis=0); a[0].T @ a[1]; -a.T
xp.asarray(a.T); xp.astype(a.T, xp.int32); xp.concat([a.T, a.T]); xp.sort(a[::-1], axis=0); a.real
"""


@pytest.mark.parametrize("dtype", ["float64", "int16"])
@pytest.mark.parametrize(
    "source", [s for line in EXPRESSIONS.strip().splitlines() for s in line.split("; ")]
)
def test_values_and_sharing(source, dtype):
    ours, theirs = xp.asarray(VALUES.astype(dtype), copy=True), VALUES.astype(dtype)
    got = eval(source, {"a": ours, "xp": xp, "np": np})
    expected = eval(source, {"a": theirs, "xp": np, "np": np})
    assert type(got) is (xp.Array if type(expected) is np.ndarray else type(expected))
    np.testing.assert_allclose(got, expected, rtol=1e-6, strict=True)
    ours += 100
    theirs += 100
    np.testing.assert_allclose(got, expected, rtol=1e-6)


@pytest.mark.parametrize(
    "source",
    [
        "b = a[:, 1]; b *= 2; b[0] += b[1]; b **= 2; b //= 3",
        "a.T[0] = a[:, :, 1].T; a[0, :, :3] = a[0, :, :3].T; a[..., ::-1] += a",
        "b = a.T; b[b > 20] = -1; b[[0, 1]] = 3.0; b[2, [0, 2]] = b[3, :2]",
        "b = a[0, :, 0]; b[0], b[2] = b[2], b[0]",
        "b = a[0, 0, 1]; c = b; c += 5; c *= a[1, 1]; a[1, 2] = c + b",
        "for b in a[1, 1]: b += 1",
        "b = xp.sum(a); c = b; c += 1; d = c * 2; e = d; e -= 1; a[0, 0, :2] = [b, d]",
        "b = xp.zeros(()); c = b; c += 1; d = xp.full((), 2.0).copy(); e = d; e += b; a[0] = d",
        "b = xp.asarray(a[0, 0, 1]); c = b; c += 5; a[1] = b",
        "a.T.flat[1] = 50; a.flat[2] = 60; a[0, :, 1].flat[2] = 70",
        "b = a[:, ::2]; b.fill(3); b = xp.flip(a)[0]; b.sort(); np.negative(b, out=b)",
        "b = a + 0j; b.real[0] = 1; b.imag[:, 1] = 2; a[...] = abs(b)",
        "np.asarray(a.T)[1] = 7; np.from_dlpack(a[:, ::-1])[0, 0] = 8",
        "b = np.asarray(a)[:, ::-2].T; xp.asarray(b)[0] = 9",
    ],
)
def test_writes(source):
    ours, theirs = xp.asarray(VALUES, copy=True), VALUES.copy()
    exec(source, {"a": ours, "xp": xp, "np": np})
    exec(source, {"a": theirs, "xp": np, "np": np})
    np.testing.assert_allclose(ours.asnumpy(), theirs)


def test_a_diagonal_follows_its_matrix():
    a = xp.zeros((3, 3))
    diagonals = xp.linalg.diagonal(a), a.diagonal(1), np.diagonal(a)
    a += 1
    assert [each.tolist() for each in diagonals] == [[1, 1, 1], [1, 1], [1, 1, 1]]


def test_a_reshape_that_must_not_copy():
    with pytest.raises(ValueError, match="avoid creating a copy"):
        xp.reshape(xp.ones((2, 3)).T, (6,), copy=False)


def test_strided_arrays_in_the_other_dialects():
    base = xp.asarray(VALUES, dtype=xp.float32)
    view, values = base.T, VALUES.T.astype("float32")
    assert view.strides == values.strides
    saved = io.BytesIO()
    mx.nd.save(saved, view.as_nd_ndarray())
    results = [
        pickle.loads(pickle.dumps(view)),
        mx.nd.load_frombuffer(saved.getvalue())[0],
        mx.nd.relu(view.as_nd_ndarray().reshape(-1)).reshape(4, 3, 2),
        mx.np.squeeze(view.as_np_ndarray()[:, None]),
    ]
    for result in results:
        np.testing.assert_array_equal(result.asnumpy(), values)
    state = view.as_nd_ndarray()
    mx.nd.sgd_mom_update(state.copy(), state.copy(), state, lr=-1, momentum=1)
    np.testing.assert_array_equal(base.asnumpy(), 2 * VALUES)


@pytest.mark.parametrize("dtype", ["bool", "int16", "float32", "int64", "complex128"])
@pytest.mark.parametrize("share", [0, 0.03, 0.5, 0.99, 1])
def test_masks(dtype, share):
    random = np.random.default_rng(0)
    for size in (1, 63, 64, 65, 700):
        values, mask = random.integers(0, 9, size).astype(dtype), random.random(size) < share
        x = xp.array(values)
        flags = xp.array(mask * random.integers(1, 256, size), "uint8").view(bool)
        np.testing.assert_array_equal(x[flags], values[mask], strict=True)
        for new in (values[mask][::-1], values[:1], 1, True, np.float32(2)):
            values[mask], x[flags] = new, xp.array(new) if np.ndim(new) else new
            np.testing.assert_array_equal(x, values, strict=True)
