"""np.random and npx.random: distributions against SciPy's, gradients, graphs and the stream."""

import subprocess
import sys

import numpy
import pytest
from scipy import stats

import mxfront as mx
from mxfront import np, npx
from mxfront._ir.lowering import lowered
from mxfront._ir.typing import Type
from tests.numpy.lowering import check_lowering
from tests.vm.reference import evaluate

COUNT = 4000

# A sampler, its parameters, and SciPy's distribution of them.
CONTINUOUS = {
    "uniform": ((-1.0, 3.0), lambda low, high: stats.uniform(low, high - low)),
    "normal": ((1.0, 2.0), stats.norm),
    "lognormal": ((0.5, 0.25), lambda mean, sigma: stats.lognorm(sigma, scale=numpy.exp(mean))),
    "logistic": ((1.0, 2.0), stats.logistic),
    "gumbel": ((1.0, 2.0), stats.gumbel_r),
    "exponential": ((2.0,), lambda scale: stats.expon(scale=scale)),
    "rayleigh": ((2.0,), lambda scale: stats.rayleigh(scale=scale)),
    "weibull": ((1.5,), stats.weibull_min),
    "pareto": ((3.0,), stats.lomax),
    "power": ((3.0,), stats.powerlaw),
    "gamma": ((0.5, 2.0), lambda shape, scale: stats.gamma(shape, scale=scale)),
    "beta": ((0.5, 2.0), stats.beta),
    "chisquare": ((3.0,), stats.chi2),
}
REPARAMETERISED = [
    name for name in CONTINUOUS if name not in ("uniform", "power", "gamma", "beta", "chisquare")
]


@pytest.fixture(autouse=True)
def _seeded():
    mx.random.seed(1)


def assert_drawn_from(samples, distribution):
    assert stats.kstest(samples.asnumpy(), distribution.cdf).pvalue > 1e-3


def assert_counts(samples, chances):
    counts = numpy.bincount(samples.asnumpy().astype(int), minlength=len(chances))
    assert stats.chisquare(counts, numpy.multiply(chances, samples.size)).pvalue > 1e-3


@pytest.mark.parametrize("name", CONTINUOUS)
def test_numbers_as_parameters(name):
    parameters, distribution = CONTINUOUS[name]
    samples = getattr(np.random, name)(*parameters, size=COUNT)
    assert (type(samples), samples.dtype) == (np.ndarray, numpy.float32)
    assert_drawn_from(samples, distribution(*parameters))


@pytest.mark.parametrize("name", CONTINUOUS)
def test_an_array_as_parameter_of_a_saved_graph(name):
    (*fixed, last), distribution = CONTINUOUS[name]
    node = getattr(mx.sym.np.random, name)(*fixed, mx.sym.var("x").as_np_ndarray(), (COUNT, 2))
    graph = mx.sym.load_json(node.tojson())
    assert graph.infer_shape(x=(2,))[1] == [(COUNT, 2)]
    run, given = mx.nd.CachedOp(graph), np.array([last, last * 2])
    samples = run(given)
    assert_drawn_from(samples[:, 0], distribution(*fixed, last))
    assert_drawn_from(samples[:, 1], distribution(*fixed, last * 2))
    assert (run(given) != samples).asnumpy().mean() > 0.99
    check_lowering(graph, {"x": given})


@pytest.mark.parametrize(
    "call",
    [
        *(lambda R, X, x, n=name: getattr(R, n)(*CONTINUOUS[n][0][:-1], x) for name in CONTINUOUS),
        lambda R, X, x: R.normal(size=(2, 0), dtype="float16"),
        lambda R, X, x: R.randint(x.astype("int64"), 9, dtype="uint8"),
        lambda R, X, x: R.choice(x.sum().astype("int64") + 1, (2, 0)),
        lambda R, X, x: X.bernoulli(x / 4, dtype="bool"),
        lambda R, X, x: X.bernoulli(logit=x),
        lambda R, X, x: X.uniform_n(0, x, 3, "float64"),
        lambda R, X, x: X.normal_n(x, x, (3, 1)),
        lambda R, X, x: R.multivariate_normal(x.reshape(-1, 1), x.reshape(-1, 1, 1), 2),
    ],
)
def test_samplers_lower(call):
    graph = call(mx.sym.np.random, mx.sym.npx.random, mx.sym.var("x").as_np_ndarray())
    for x in np.array(2.0), np.array([4, 1], "int32"), np.ones((2, 0), "float64"):
        check_lowering(graph, {"x": x})


def test_a_lowered_sampler_refuses_with_a_value_error():
    for call in (np.random.gamma, lambda x: np.random.randint(1, x.astype(int))):
        function, _ = lowered(call, [Type((), numpy.float32)], np.zeros(1)._dialect, mx.cpu())
        with pytest.raises(ValueError, match="_draw"):
            evaluate(function.graph, {function.parameters[0]: np.array(0.0)})


def test_shapes_come_without_drawing():
    x, R, n = mx.sym.var("x").as_np_ndarray(), mx.sym.np.random, 100_000
    before = np.random.rand().item()
    mx.random.seed(1)
    for node in R.gamma(x, size=(n, n)), R.normal(x, x, (n, n)), R.choice(n, (n, n), p=x):
        assert node.infer_shape(x=(n,))[1] == [(n, n)]
        with pytest.raises(mx.MXNetError, match="shape"):
            node.infer_shape(x=(3,))
    assert np.random.rand().item() == before


@pytest.mark.parametrize("name", REPARAMETERISED)
def test_gradients_are_those_of_the_same_noise(name):
    def total(parameters):
        mx.random.seed(2)
        return getattr(np.random, name)(*parameters, size=(3, 2)).sum()

    numbers = numpy.array(CONTINUOUS[name][0])
    inputs = [np.array([number]) for number in numbers]
    for x in inputs:
        x.attach_grad()
    with mx.autograd.record():
        result = total(inputs)
    result.backward()
    for x, step in zip(inputs, numpy.eye(len(inputs)) / 100, strict=True):
        slope = (total(numbers + step) - total(numbers - step)).item() * 50
        assert x.grad.item() == pytest.approx(slope, rel=1e-2)


@pytest.mark.parametrize("name", sorted(CONTINUOUS.keys() - REPARAMETERISED))
def test_other_gradients_are_zero(name):
    first, *others = CONTINUOUS[name][0]
    x = np.array([first])
    x.attach_grad()
    with mx.autograd.record():
        samples = getattr(np.random, name)(x, *others, size=3)
    samples.backward()
    assert x.grad.tolist() == [0]


def test_uniform_leaves_out_its_end_in_half_precision():
    samples = np.random.rand(50_000, dtype="float16").asnumpy()
    assert (samples.dtype, samples.max() < 1) == (numpy.float16, True)


def test_discrete_samplers():
    chances, weights = [0.2, 0.3, 0.5], np.array([2, 3, 5])
    assert_counts(np.random.randint(3, size=COUNT), [1 / 3] * 3)
    assert_counts(np.random.randint(2, 4, COUNT, "int8") - 2, [0.5, 0.5])
    assert_counts(np.random.choice(3, COUNT, p=chances), chances)
    assert_counts(np.random.choice(np.array(2, "int32"), np.array([COUNT], "int32")), [0.5, 0.5])
    assert_counts(np.random.choice(np.array([2, 1, 0]), COUNT, p=weights), chances[::-1])
    assert_counts(npx.random.bernoulli(0.3, size=COUNT), [0.7, 0.3])
    assert_counts(npx.random.bernoulli(logit=np.full(COUNT, numpy.log(3))), [0.25, 0.75])
    assert_counts(np.random.binomial(2, 0.5, COUNT), [0.25, 0.5, 0.25])
    counts = np.random.multinomial(COUNT, np.array([0.2, 0.3, 0.0]), 2).asnumpy()
    assert stats.chisquare(counts[1], numpy.multiply(chances, COUNT)).pvalue > 1e-3
    assert np.random.multinomial(5, np.array([0.4, 0.3, 0.2, 0.1, 0]))[-1] == 0


def test_discrete_samplers_in_a_saved_graph():
    x, R = mx.sym.var("x").as_np_ndarray(), mx.sym.np.random
    nodes = [
        R.choice(2, COUNT, p=x),
        R.choice(x, COUNT, p=x) > 0.5,
        R.randint(2, size=COUNT),
        mx.sym.npx.random.bernoulli(logit=x, size=(COUNT, 2))[:, 1],
    ]
    graph = mx.sym.load_json(mx.sym.Group([node.as_nd_ndarray() for node in nodes]).tojson())
    check_lowering(graph, {"x": np.array([0.25, 0.75])})
    ones = [0.75, 0.75, 0.5, stats.logistic.cdf(0.75)]
    for samples, chance in zip(mx.nd.CachedOp(graph)(np.array([0.25, 0.75])), ones, strict=True):
        assert_counts(samples, [1 - chance, chance])


def test_rearranging_keeps_every_row():
    rows = numpy.arange(60.0).reshape(30, 2).tolist()
    shuffled, items = np.array(rows), list(rows)
    assert np.random.shuffle(shuffled) is np.random.shuffle(items) is None
    chosen = np.random.choice(np.array(rows), 30, replace=False)
    for result in shuffled.tolist(), items, chosen.tolist(), np.random.permutation(rows).tolist():
        assert result != rows == sorted(result)


@pytest.mark.parametrize("cov", [[[2, 1], [1, 3]], [[1, 1], [1, 1]]], ids=["regular", "singular"])
def test_multivariate_normal(cov):
    samples = np.random.multivariate_normal([[0, 0], [1.0, -2]], cov, COUNT)
    assert (samples.shape, samples.dtype) == ((COUNT, 2, 2), numpy.float32)
    for way in numpy.array([[1, 0], [0, 1], [2, -1]]):
        along = stats.norm(way @ [1, -2], numpy.sqrt(way @ cov @ way))
        assert_drawn_from(samples[:, 1] @ np.array(way), along)


def test_an_invalid_covariance():
    mean, cov = [0.0, 0], [[1, 2], [2, 1]]
    with pytest.raises(ValueError, match="semidefinite"):
        np.random.multivariate_normal(mean, cov)
    with pytest.warns(RuntimeWarning, match="semidefinite"):
        np.random.multivariate_normal(mean, cov, check_valid="warn")
    assert np.random.multivariate_normal(mean, cov, tol=2).shape == (2,)


def test_only_a_regular_covariance_has_a_gradient():
    def slope(variance):
        cov = np.array([[variance]])
        cov.attach_grad()
        with mx.autograd.record():
            sample = np.random.multivariate_normal([0.0], cov)
        sample.backward()
        return cov.grad.item() / sample.item()

    assert slope(4.0) == pytest.approx(1 / 8)
    with pytest.raises(mx.MXNetError, match="definite"):
        slope(0.0)


def test_batches_come_before_the_parameters_axes():
    assert_drawn_from(npx.random.normal_n(np.array([0, 5]), 2, COUNT)[:, 1], stats.norm(5, 2))
    assert_drawn_from(npx.random.uniform_n(0, np.array([1, 5]), COUNT)[:, 1], stats.uniform(0, 5))


def test_every_seed_function_restarts_the_one_stream():
    def draws(seed):
        seed(7)
        return [x.asnumpy().tolist() for x in (np.random.randn(2), np.random.laplace(size=2))]

    assert draws(mx.random.seed) == draws(npx.random.seed) == draws(np.random.seed)
    assert draws(lambda _: None) != draws(mx.random.seed)


def test_out_is_written():
    out = np.zeros(3, "float64")
    assert np.random.uniform(1, 2, 3, out=out) is out
    assert out.asnumpy().min() >= 1


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (ValueError, lambda R: R.randint(3, 3)),
        (ValueError, lambda R: R.choice(3, 4, replace=False)),
        (ValueError, lambda R: R.choice(3, p=[0.5, 0.5])),
        (ValueError, lambda R: R.choice(2, p=[0, 0])),
        (TypeError, lambda R: R.choice(2.5)),
        (ValueError, lambda R: R.normal(0, np.array([numpy.nan, -1]))),
        (ValueError, lambda R: R.pareto(0)),
        (ValueError, lambda R: R.normal(size=-1)),
        (ValueError, lambda R: R.normal(np.zeros((2, 2)), size=2)),
        (NotImplementedError, lambda _: mx.sym.np.random.poisson(1)),
        (TypeError, lambda R: R.shuffle(mx.sym.var("x").as_np_ndarray())),
    ],
)
def test_bad_arguments(error, call):
    with pytest.raises(error):
        call(np.random)


def test_a_fresh_process_knows_the_samplers_of_a_saved_graph():
    text = mx.sym.npx.random.bernoulli(0.5).tojson()
    subprocess.run(
        [sys.executable, "-c", f"import mxfront; mxfront.sym.load_json({text!r})"], check=True
    )
