"""Every form of `pad`, against padding or cutting by hand. The rows check the gradients."""

import math

import numpy as np
import pytest

import mxfront as mx
from mxfront._ops.nn import convolution_kernels, pooling_kernels
from mxfront._ops.nn.windows import declared_window
from tests.ops.rows import Rows

row = cases = Rows(__file__, oracle=False)
test_row = cases.test()

WINDOW, LAYER = {"kernel": (2, 3), "stride": (2, 2)}, {"num_filter": 1, "no_bias": True}
for pad in ((0, 2, 1, 0), "SAME"):
    row("Convolution", (1, 2, 3, 4), (1, 2, 2, 3), pad=pad, **WINDOW, **LAYER)
    row("Deconvolution", (1, 2, 2, 2), (2, 1, 2, 3), pad=pad, **WINDOW, **LAYER)
    row("im2col", (1, 1, 3, 4), pad=pad, **WINDOW)
    row("col2im", (1, 6, 4), output_size=(3, 4), pad=pad, **WINDOW)
    for name in ("Pooling", "Pooling_v1"):
        for kind in ("max", "avg"):
            row(name, (1, 1, 3, 4), pool_type=kind, pad=pad, **WINDOW)
    deformed = (1, 1, 3, 4), (1, 12, 2, 2), (1, 1, 2, 3)
    row("_contrib_DeformableConvolution", *deformed, pad=pad, **WINDOW, **LAYER)
row("Deconvolution", (1, 1, 3), (1, 1, 2), kernel=2, stride=3, pad="SAME", **LAYER)
row("Deconvolution", (1, 1, 3), (1, 1, 1), kernel=1, stride=3, pad="SAME", target_shape=8, **LAYER)

for pad in ("same", (1, 1, 1), (0, 0, -1, 0), -1, 0.5):
    row.refused(
        "Convolution", (1, 1, 4, 4), (1, 1, 2, 3), pad=pad, **WINDOW, **LAYER, because="pad"
    )
for convention in ("full", "same"):
    given = {"pad": "SAME", "pooling_convention": convention}
    row.refused("Pooling", (1, 1, 4), kernel=2, **given, because="convention")
for name, value in {"adj": 1, "target_shape": 7}.items():
    given = {"kernel": 2, "stride": 2, "pad": "SAME", name: value}
    row.refused("Deconvolution", (1, 1, 3), (1, 1, 2), **given, **LAYER, because=name)


def sides_of(pad, sizes, spans, stride):
    """Return the leading and trailing padding of each axis."""
    if pad == "SAME":
        totals = [
            max(span - (size % step or step), 0)
            for size, span, step in zip(sizes, spans, stride, strict=True)
        ]
        return [(total // 2, math.ceil(total / 2)) for total in totals]
    values = np.resize(0 if pad == "VALID" else pad, 2 * len(sizes))
    return values.reshape(2, -1).T.tolist()


def draws(dilated=True):
    """Yield a generator, data, the attributes of a window, a pad, and the sides that it means."""
    for seed in range(60):
        random = np.random.default_rng(seed)
        rank = 1 + seed % 3
        kernel, stride, dilate, counts = random.integers(
            1, [[5], [4], [2 + dilated], [3]], (4, rank)
        )
        spans, numbers = (kernel - 1) * dilate + 1, random.integers(0, 3, 2 * rank).tolist()
        pad = [numbers[0], numbers[:rank], numbers, "SAME", "VALID"][seed % 5]
        sizes = spans + 3 + counts
        window = {"kernel": kernel.tolist(), "stride": stride.tolist()}
        window |= {"dilate": dilate.tolist()} if dilated else {}
        data = random.normal(size=(2, 2, *sizes))
        yield random, data, window, pad, sides_of(pad, sizes, spans, stride)


def run(operator, *inputs, **attributes):
    return operator(*(mx.nd.array(x, dtype="float64") for x in inputs), **attributes).asnumpy()


def padded(data, sides, fill=0):
    return np.pad(data, [(0, 0), (0, 0), *sides], constant_values=fill)


def assert_close(got, expected):
    np.testing.assert_allclose(got, expected, atol=1e-12, strict=True)


def test_convolution_pads_with_zeros():
    for random, data, window, pad, sides in draws():
        weight = random.normal(size=(1, 2, *window["kernel"]))
        expected = run(mx.nd.Convolution, padded(data, sides), weight, **window, **LAYER)
        assert_close(run(mx.nd.Convolution, data, weight, pad=pad, **window, **LAYER), expected)
        columns = run(mx.nd.im2col, padded(data, sides), **window)
        assert_close(run(mx.nd.im2col, data, pad=pad, **window), columns)
        if data.ndim == 4:
            still = np.zeros((2, 2 * weight[0, 0].size, *expected.shape[2:]))
            deformable = mx.nd.contrib.DeformableConvolution
            assert_close(run(deformable, data, still, weight, pad=pad, **window, **LAYER), expected)


def test_deconvolution_is_the_transpose_of_convolution():
    for random, data, window, pad, _ in draws():
        weight, given = random.normal(size=(2, 1, *window["kernel"])), {"pad": pad, **window}
        out = run(mx.nd.Deconvolution, data, weight, **given, **LAYER)
        if pad == "SAME":
            assert out.shape[2:] == tuple(np.multiply(data.shape[2:], window["stride"]))
        probe = random.normal(size=out.shape)
        back = run(mx.nd.Convolution, probe, weight, num_filter=2, no_bias=True, **given)
        assert back.shape == data.shape
        assert np.sum(out * probe) == pytest.approx(np.sum(back * data))


def test_pooling_pads_with_what_leaves_a_window_unchanged():
    for _, data, window, pad, sides in draws(dilated=False):
        for kind, fill in {"max": np.finfo(float).min, "sum": 0, "avg": 0}.items():
            expected = run(mx.nd.Pooling, padded(data, sides, fill), pool_type=kind, **window)
            assert_close(run(mx.nd.Pooling, data, pool_type=kind, pad=pad, **window), expected)
        sums, counts = (
            run(mx.nd.Pooling, padded(x, sides), pool_type="sum", **window)
            for x in (data, np.ones_like(data))
        )
        means = run(
            mx.nd.Pooling, data, pool_type="avg", count_include_pad=False, pad=pad, **window
        )
        assert_close(means, sums / np.maximum(counts, 1))


def test_same_with_a_target_shape_puts_the_odd_element_last():
    given = {"kernel": 3, "stride": 2, "target_shape": 4, **LAYER}
    inputs = [[[1, 10]]], [[[1, 2, 3]]]
    assert run(mx.nd.Deconvolution, *inputs, pad="SAME", **given).tolist() == [[[1, 2, 13, 20]]]
    assert run(mx.nd.Deconvolution, *inputs, **given).tolist() == [[[2, 13, 20, 30]]]


@pytest.mark.parametrize(("pad", "out"), [("SAME", (5, 6)), ((0, 1, 1, 3), (4, 8))])
def test_sizes_are_inferred_from_the_output(pad, out):
    layer = mx.sym.Convolution(mx.sym.var("x", shape=(1, 2, 0, 0)), kernel=(3, 3), pad=pad, **LAYER)
    total = layer + mx.sym.var("y", shape=(1, 1, *out))
    assert total.infer_shape()[0][0] == (1, 2, 5, 6)


def test_kernels_take_only_padding_per_side():
    window, data = declared_window((1,), (), (), "SAME", None), np.ones((1, 1, 1))
    with pytest.raises(AssertionError):
        convolution_kernels.convolve(data, data, window, 1)
    with pytest.raises(AssertionError):
        pooling_kernels.max_pool(data, window)
