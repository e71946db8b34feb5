"""Holding a tuned kernel to its NumPy twin."""

from importlib import import_module

import numpy as np

import mxfront as mx
from mxfront._ops.operation import bind
from mxfront._ops.plan import Plan
from mxfront._ops.registry import PRIMITIVES, find

COMPILED = mx.accelerators()["kernels"] == "cython"
kernels = import_module(f"mxfront.{'_cy' if COMPILED else '_py'}.kernels")


def values(random, *shape, wild=False):
    """Return normal float32 values; if `wild`, with a NaN and both infinities among them."""
    array = random.standard_normal(shape, np.float32)
    if wild:
        array.flat[random.integers(array.size, size=3)] = np.nan, np.inf, -np.inf
    return array


def each_size_of_cache():
    """Loop twice: as usual, and with caches so small that small arrays take many blocks."""
    yield
    before = kernels.configure_caches(512, 4096)
    try:
        yield
    finally:
        kernels.configure_caches(*before)


def assert_close(got, expected, tolerance=2e-5, context=""):
    """Compare to a share of the largest value. NaNs and infinities must be in the same places."""
    scale = np.abs(expected[np.isfinite(expected)]).max(initial=1e-3)
    assert got.shape == expected.shape, context
    np.testing.assert_allclose(got, expected, rtol=0, atol=tolerance * scale, err_msg=context)


def assert_like_twin(name, *arrays, training=False, tolerance=2e-5, **attrs):
    """Assert that a tuned kernel takes this call, and that it gives and writes what NumPy does."""
    op = PRIMITIVES.get(name) or find(name) if isinstance(name, str) else name
    plan = Plan(bind(op, attrs), [mx.nd.array(x, dtype=x.dtype) for x in arrays], 1, training)
    context = f"{plan.operation} of {[x.shape for x in arrays]}"
    assert plan.kernel is not plan.twin, context
    outcomes = []
    for kernel in (plan.kernel, plan.twin):
        inputs = [x.copy() for x in arrays]
        with np.errstate(all="ignore"):
            results = kernel(*inputs)
        outcomes.append([*(results if len(plan.outputs) > 1 else [results]), *inputs])
    for got, expected in zip(*outcomes, strict=True):
        assert_close(np.asarray(got), np.asarray(expected, got.dtype), tolerance, context)
