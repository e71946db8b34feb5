"""SciPy and scikit-learn on `mx.np` arrays. `test_libraries` runs it with SciPy's switch set."""

import runpy
from pathlib import Path

import numpy
import pytest
import sklearn
from scipy import cluster, fft, integrate, signal, special, stats
from sklearn import decomposition, linear_model, metrics, model_selection, preprocessing
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import mxfront as mx
from mxfront import array_api, autograd, np

_random = numpy.random.default_rng(0)
X, Y = _random.uniform(0.1, 0.9, (24, 3)), numpy.arange(24) % 2

DIFFERENTIABLE = {
    **{name: getattr(special, name) for name in array_api.special.__all__},
    "softmax": special.softmax,
    "entropy": stats.entropy,
    "gmean": stats.gmean,
    "sem": stats.sem,
    "trapezoid": integrate.trapezoid,
    "fft": lambda x: abs(fft.rfft2(x)),
    "fftconvolve": lambda x: signal.fftconvolve(x, x),
    # These write in place.
    "romb": lambda x: integrate.romb(x[:17], axis=0),
    "logsumexp": lambda x: special.logsumexp(x, axis=1),
    "log_softmax": lambda x: special.log_softmax(x, axis=0),
    "zscore": lambda x: stats.zscore(x) + x,
    "simpson": lambda x: integrate.cumulative_simpson(x, axis=0),
}
OTHERS = {
    "ttest": lambda x, y: stats.ttest_ind(x, x * x).pvalue,
    "fft2": lambda x, y: fft.fft2(x),
    "hilbert": lambda x, y: signal.hilbert(x, axis=0),
    "oaconvolve": lambda x, y: signal.oaconvolve(x.reshape(-1), x[0]),
    "kmeans": lambda x, y: cluster.vq.kmeans2(x, x[:2])[0],
    "pca": lambda x, y: decomposition.PCA(2, svd_solver="full").fit_transform(x),
    "lda": lambda x, y: LinearDiscriminantAnalysis().fit(x, y).predict_proba(x),
    "ridge": lambda x, y: linear_model.Ridge(solver="svd").fit(x, x[:, 0]).predict(x),
    "scaler": lambda x, y: preprocessing.StandardScaler().fit_transform(x),
    "roc": lambda x, y: metrics.roc_curve(y, x[:, 0])[2],
    "split": lambda x, y: model_selection.train_test_split(x, random_state=0)[0],
}
CASES = OTHERS | {name: lambda x, y, f=f: f(x) for name, f in DIFFERENTIABLE.items()}


def slope(function, at, direction):
    after, before = (float(function(at + step * direction).sum()) for step in (1e-6, -1e-6))
    return (after - before) / 2e-6


# scikit-learn silences this only for NumPy's own arrays.
@pytest.mark.filterwarnings("ignore:invalid value encountered in divide")  # The scaler's 0 / 0.
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", CASES)
def test_values(name, dtype):
    expected = CASES[name](X.astype(dtype), Y)
    with sklearn.config_context(array_api_dispatch=True):
        result = CASES[name](np.array(X, dtype), np.array(Y, Y.dtype))
    assert isinstance(result, np.ndarray)
    tolerance = 1e-4 if dtype == "float32" else 1e-10
    numpy.testing.assert_allclose(result.asnumpy(), expected, tolerance, tolerance, strict=True)


@pytest.mark.parametrize("name", DIFFERENTIABLE)
def test_gradient(name):
    x, direction = np.array(X, "float64"), numpy.cos(9 * X)
    x.attach_grad()
    with autograd.record():
        squares = DIFFERENTIABLE[name](x) ** 2
    squares.backward()
    expected = slope(lambda x: DIFFERENTIABLE[name](x) ** 2, X, direction)
    assert (x.grad.asnumpy() * direction).sum() == pytest.approx(expected, rel=1e-5)


def test_a_function_without_gradient_says_so():
    x = np.array(X)
    x.attach_grad()
    with autograd.record(), pytest.raises(mx.base.MXNetError, match="gradient"):
        signal.lfilter(x[0], x[1], x)


def test_example():
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples/differentiate_scipy.py"))
    logits, direction = np.array(numpy.random.default_rng(1).normal(size=(2, 41)), "float64")
    found = float((example["gradient"](logits.copy()) * direction).sum())
    assert found == pytest.approx(slope(example["loss"], logits, direction), rel=1e-5)
    normal = stats.norm.pdf(example["GRID"].asnumpy())
    numpy.testing.assert_allclose(example["fit"]().asnumpy(), normal, atol=0.03)
