"""The functions of `mx.np` and `mx.array_api`, exported from their bodies with open sizes."""

import runpy

import numpy as np
import pytest

import mxfront as mx
from tests.onnx.exporting import assert_agree, check_export, session_of

# N and M are open. `i` holds integers.
SHAPES = {"x": ("N", 4, "M"), "m": ("N", "M"), "v": ("M",), "s": ("N", 3, 3), "i": ("N", 4)}
CALLS = {
    "elementwise": """
        np.rint(x / 2); np.round(x / 3, 1); np.round(i * 7, -1); np.isnan(x); np.isinf(x); x > 1; ~i
        np.isfinite(i); np.signbit(x); x <= v; i == 2.5; ~(x > 0); (x > 0) & (x < 2); i // 2; x // v
        np.logical_xor(x, v); np.logical_not(i); i // (i - 1); i % (i - 1); x % 1.5; np.fmod(x, v)
        np.fmod(i, -2); np.fmax(x, v); np.fmin(x, 1); np.arctan2(x, v); np.exp2(x); np.hypot(x, v)
        np.copysign(x, v); np.logaddexp(x, v); i << 2; i >> abs(i); i / 2; i**2; np.gcd(i, 6); x**2
        np.lcm(i, i + 2); np.sqrt(abs(i)); np.sign(x); np.clip(x, -1, v); np.clip(i, 0, 3)
        np.where(x > 0, x, 0); np.nan_to_num(x); np.maximum(i, 1); abs(x) ** v; x.astype("int16")
        np.float_power(abs(x), 2); np.square(i); np.floor(x / 2); np.cbrt(x); np.real(x); i & 5
        np.divmod(x, 2); np.radians(x); np.isposinf(x); i | (i + 3); i ^ 6
    """,
    "sizes": """
        x / x.shape[0]; i * x.size; np.maximum(x, x.shape[2]); np.where(x > 0, x, x.shape[0])
        np.zeros((x.shape[0], 2)); np.ones(x.shape, dtype="int32"); np.full(m.shape, 2.5)
        np.arange(x.shape[0]); np.arange(1, x.size, 2.5); np.eye(x.shape[0], k=1)
        np.tri(m.shape[0], m.shape[1]); np.linspace(0, 1, x.shape[2]); np.indices(m.shape)
        np.identity(v.size); np.array(x.shape); np.zeros_like(x); np.full_like(i, x.shape[0])
        x / np.sqrt(x.shape[2]); np.take(v, v.size - 1); np.broadcast_to(v, m.shape)
        np.tile(v, (x.shape[0], 1)); np.roll(v, x.shape[0]); np.repeat(v, x.shape[0])
        x[: x.shape[0] // 2]; x * np.size(x, 0); np.clip(x, 0, v.size)
    """,
    "sizes as numbers": """
        i.astype("int8") < x.size * 3; abs(i).astype("uint8") / (x.size * 9); x.size // (i + 9)
        x.reshape(*x.shape[:2], 1, -1); np.tri(*m.shape); x.clip(0, v.size / 4); v.size**x
        np.array([v[0], 2]); np.zeros(np.minimum(v.size, 4)); v[: np.argmax(v)]
    """,
    "shapes": """
        x.reshape(-1, 2); x.reshape(x.shape[0], -1); np.reshape(x, (2, -1), order="F"); x.ravel()
        np.expand_dims(x, (0, 2)); np.squeeze(x[:, :1], 1); np.atleast_3d(m); x.T; x.flatten()
        np.moveaxis(x, 0, -1); np.swapaxes(x, 0, 1); np.rollaxis(x, 2); np.broadcast_arrays(m, v)
        np.concatenate([x, x], -1); np.concatenate([x, m], None); np.stack([m, m], 1); np.flip(x)
        np.vstack([m, v]); np.hstack([i, i]); np.dstack([m, m]); np.column_stack([v, m.T])
        np.append(m, v); np.split(x, 2, 1); np.split(x, [1, 3], 2); np.array_split(x, 3, 2)
        np.hsplit(i, 2); np.unstack(i, axis=1); np.meshgrid(v, i[:, 0]); np.resize(v, (2, 7))
    """,
    "moves": """
        np.roll(x, 2); np.roll(x, (1, -7), (0, 2)); np.rot90(x); np.rot90(x, 3, (2, 0))
        np.fliplr(m); np.tile(m, 2); np.repeat(x, 2, 2); np.repeat(i, abs(i[0]), 1); np.pad(m, 1)
        np.diag(v, 1); np.pad(m, ((0, 9), (2, 1)), "reflect"); np.pad(m, 7, "symmetric")
        np.pad(v, (8, 1), "wrap"); np.pad(i, 2, "edge"); np.pad(m, 1, constant_values=2); np.tril(x)
        np.diag(m, -1); np.diagflat(i); np.diagonal(x, 1, 2, 0); np.triu(m, 1)
        np.delete(x, [0, -1], 2); np.delete(i, slice(1, 3), 1); np.insert(i[0], [1, 3], 9)
    """,
    "keys": """
        x[1]; x[-1, :, 0]; x[..., None, ::-2]; x[i % 2]; x[:, i % 4, 0]; x[0, :, i % 2]; x[x > 0]
        x[i % 2, i % 4]; x[i % 2, :, i % 3]; x[:, i[0] % 4, i[1:] % 2]; x[i > 1]; x[:, i[0] > 1]
        x[[1, 0], None, -1]; np.take(x, i); np.take(x, i, 1, mode="wrap"); np.nonzero(x)
        np.take(v, i, mode="clip"); np.take_along_axis(m, i[:1] % 3, 1); np.argwhere(m)
        np.flatnonzero(i); np.where(m > 0); np.unravel_index(abs(i), (3, 3))
    """,
    "reductions": """
        x.sum(); i.sum(0); (x > 0).sum(1); x.mean((0, 2)); i.mean(); x.prod(1); i.prod(1); x.var(0)
        x.std(-1, ddof=1); x.max(0); i.min(); x.argmax(2); np.argmin(x); x.any(1); (x > -2).all(0)
        np.count_nonzero(x, 0); np.ptp(x, 0); np.nansum(x, 0); np.nanmean(x, 2); np.nanstd(x)
        x.cumsum(0); np.cumsum(i); x.cumprod(2); np.diff(x, 2); np.diff(m, prepend=1); np.ediff1d(m)
        np.average(m, 1, abs(v) + 1); np.average(x, 0); np.median(x, 0); np.quantile(x, 0.3)
        np.percentile(m, [10, 60], 1); np.trapezoid(m); np.trace(m); np.amax(x)
    """,
    "ordering": """
        np.sort(x); np.sort(i, None); np.argsort(x, 0, "stable"); np.unique(i)
        np.bincount(abs(i[0])); np.unique(x, True, False, True); np.unique(v, return_inverse=True)
        np.searchsorted(np.sort(v), x); np.searchsorted(np.sort(v), i, "right"); np.histogram(x, 4)
        np.interp(x, np.cumsum(abs(v) + 1), v); np.bincount(abs(i[:, 0]), m[:, 0], 9)
        np.histogram(x, 3, (-1, 1)); np.histogram(x, [-1, 0, 2])
    """,
    "products": """
        x @ v; m @ m.T; i.T @ i; np.dot(x, m.T); np.dot(m, np.swapaxes(x, 1, 2)); np.inner(m, x)
        np.outer(v, m); np.vdot(m, m); np.tensordot(x, m, ([0, 2], [0, 1])); np.kron(m, v)
        np.cross(s, s[:, :1]); np.einsum("bij,bj->bi", x, m); np.einsum("bii", s)
        np.einsum("ab,b,cb->ca", m, v, m); np.einsum("ij->ji", m); np.polyval(i[0], x)
        np.linalg.multi_dot([m, m.T, m])
    """,
    "linalg": """
        np.linalg.norm(x); np.linalg.norm(x, 1, 2); np.linalg.norm(m, np.inf, keepdims=True)
        np.linalg.vector_norm(x, axis=0, ord=3); np.linalg.matrix_norm(x); np.linalg.det(s)
        np.linalg.inv(s); np.linalg.slogdet(s); np.linalg.solve(s, x[:, :3]); np.linalg.det(m @ m.T)
        np.linalg.cholesky(s @ np.swapaxes(s, 1, 2)); np.linalg.matrix_power(s, -2)
    """,
}
ONLY_IN_NUMPY = """
    np.isclose(x, v); np.isin(i, [1, 2]); np.sinc(x); np.heaviside(x, 0.5); np.nanmax(x, 0)
    np.select([x > 1, x < 0], [x, -x]); np.maximum.reduce(x, 1); np.add.accumulate(m)
    np.multiply.outer(v, v); np.unique_counts(i); np.digitize(x, [0, 1]); np.vecdot(x, v)
    np.convolve(x[0, :, 0], s[0, 0], "same"); np.special.expit(x); np.special.erf(x)
    np.nanargmin(x, 1); np.exp(x, dtype=float); x.sum(0, where=x > 0); np.sqrt(x.shape[0])
    np.allclose(x, x)
    np.cov(s[0]); np.tile([1, 2], (v.size, 1)); np.digitize(x, [1, 0], True)
    np.nansum(i); np.logspace(v, 1, 3); np.inner(m, 1); np.cumulative_sum(v, include_initial=True)
"""


def feed(**sizes):
    random = np.random.default_rng(sizes["N"])
    shapes = {name: [sizes.get(n, n) for n in shape] for name, shape in SHAPES.items()}
    values = {name: random.integers(-4, 5, shape) / 2 for name, shape in shapes.items()}
    values["s"] += random.normal(size=shapes["s"])
    floats = {name: each.astype("f") for name, each in values.items()}
    return floats | {"i": random.integers(-3, 7, shapes["i"])}


def leaves(value):
    if isinstance(value, tuple | list):
        return [leaf for item in value for leaf in leaves(item)]
    return [value.asnumpy() if hasattr(value, "asnumpy") else np.asarray(value)]


@pytest.fixture
def exported(tmp_path):
    """Export a function that returns some calls. Give it, and its session."""

    def export(dialect, calls):
        results = "".join(f"{x}, " for x in calls.replace("\n", ";").split(";") if x.strip())
        source, path = tmp_path / "calls.py", tmp_path / "calls.onnx"
        source.write_text(f"def calls(x, m, v, s, i):\n    return ({results})")
        function = runpy.run_path(source, {"np": dialect})["calls"]
        examples = [dialect.array(x, dtype=x.dtype) for x in feed(N=3, M=5).values()]
        mx.onnx.export_model(
            mx.graph.function(function), None, examples, None, path, dynamic_input_shapes=SHAPES
        )
        return function, session_of(path)

    return export


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("dialect", "family"),
    [*[(d, f) for d in ("np", "array_api") for f in CALLS], ("array_api", "only in NumPy")],
)
def test_calls(exported, dialect, family):
    dialect = getattr(mx, dialect)
    function, session = exported(dialect, CALLS.get(family, ONLY_IN_NUMPY))
    for inputs in (feed(N=3, M=5), feed(N=2, M=6)):
        expected = function(*[dialect.array(x, dtype=x.dtype) for x in inputs.values()])
        assert_agree(session.run(None, inputs), leaves(expected), 1e-4)


def test_symbols_with_fixed_sizes():
    F, x = mx.sym.np, mx.sym.var("x").as_np_ndarray()
    calls = [F.insert(x, [1, 3], 9, 1), F.squeeze(x[:1]), x.var(0), F.hanning(4), x @ x[0].T]
    check_export(mx.sym.Group(calls), {"x": feed(N=3, M=5)["x"]}, opsets=(11, 22))


def test_npx_with_open_sizes():
    npx, x = mx.sym.npx, mx.sym.var("x").as_np_ndarray()
    calls = [npx.reshape(x, codes) for codes in [(-2, -6, 2, -1, -4), (-5, -1), (-6, 1, -1, -5)]]
    calls += [npx.nonzero(x), npx.topk(x), npx.batch_flatten(x), npx.pick(x, x[..., 0])]
    calls += [mx.sym.np.linalg.solve(mx.sym.var("s").as_np_ndarray(), x[:, :3, 0])]
    first, *others = ({name: feed(N=n, M=m)[name] for name in "xs"} for n, m in [(3, 5), (1, 1)])
    check_export(mx.sym.Group(calls), first, others=others, tolerance=1e-4)


def test_no_elements():
    F, x = mx.sym.np, mx.sym.var("x").as_np_ndarray()
    calls = [*F.histogram(x, 4), F.linalg.norm(x, np.inf), *F.unique(x), x.mean(), F.roll(x, 1)]
    check_export(mx.sym.Group(calls), {"x": np.float32([3, 1, 3])}, others=[{"x": np.float32([])}])


def test_unsigned_integers_stay_exact():
    x = mx.sym.var("x").as_np_ndarray()
    calls = [x.max(), x.min(), x.argmax(), mx.sym.np.sort(x), x.cumsum(), x.sum(), x // 3, x > x[0]]
    check_export(mx.sym.Group(calls), {"x": np.uint64([2**63 + 1, 2**63 + 3, 2**60 + 1])})


def test_samplers_have_their_moments(tmp_path):
    random, one = mx.sym.np.random, mx.sym.var("x").as_np_ndarray()
    calls = [random.uniform(one, 3), random.normal(one * 2, 3), random.randint(1, 4, (6, 9000))]
    calls += [random.exponential(one * 2), random.logistic(2, one), random.choice(5, (6, 9000))]
    path = tmp_path / "model.onnx"
    mx.onnx.export_model(mx.sym.Group(calls), {}, [(2, 2)], "float32", path, dynamic=True)
    samples = session_of(path).run(None, {"x": np.ones((6, 9000), "f")})
    deviations = np.sqrt([1 / 3, 9, 2 / 3, 4, np.pi**2 / 3, 2])
    assert {x.shape for x in samples} == {(6, 9000)}
    np.testing.assert_allclose([x.mean() for x in samples], 2, atol=0.1)
    np.testing.assert_allclose([x.std() for x in samples], deviations, rtol=0.05)


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        ("np.linalg.svdvals(m)", "nothing for _singular_values"),
        ("np.squeeze(x)", "an open size may be 1"),
        ("np.unique(m, axis=0)", "not distinct slices"),
        ("np.fft.fft(v)", "in NumPy"),
    ],
)
def test_refusals(exported, call, reason):
    with pytest.raises(mx.MXNetError, match=reason):
        exported(mx.array_api, call)
