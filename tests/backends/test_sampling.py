"""Reading images at points and over regions, correlation, colours and CTC."""

import numpy as np
import pytest

import mxfront as mx
from tests.backends.support import assert_close, assert_like_twin, values


@pytest.mark.parametrize("border", ["zeros", "cells", "half", "whole"])
def test_points(every_build, border):
    random = np.random.default_rng(list(border.encode()))
    for case, slopes in enumerate(np.ndindex(2, 2)):
        each, (height, width) = random.choice([1, 3, 9, 70]), random.integers(1, 6, 2)
        images = values(random, 2, 2 * each, height, width, wild=case % 2)
        points = values(random, 2, 2, 2, [1, 7, 261, 32][case], wild=True) * 2 + 1
        points[0] = np.round(points[0] * 2) / 2  # On pixels and on the borders.
        head = values(random, 2, 2, each, points.shape[3], wild=case > 1)
        assert_like_twin("_interpolate", images, points, border=border, slopes=slopes)
        assert_like_twin("_splat", head, points, images, border=border, slopes=slopes)


@pytest.mark.parametrize("channels", [1, 11, 133])
def test_regions(every_build, channels):
    random = np.random.default_rng(channels)
    images = values(random, 2, channels, 9, 13, wild=True)
    rois = random.uniform(-3, 14, (5, 6)).astype(np.float32)
    rois[:, 0], rois[:, 3:5] = (0, 1, 1, 2, -1), rois[:, 3:5] + 9
    head, upright = values(random, 5, channels, 2, 2), rois[:, :5].copy()
    attrs = {"pooled_size": (2, 2), "spatial_scale": 0.7}
    assert_like_twin("_contrib_ROIAlign", images, upright, **attrs)
    assert_like_twin("_contrib_RROIAlign", images, rois, sampling_ratio=3, **attrs)
    assert_like_twin("ROIPooling", images, upright, **attrs)
    ties = np.round(images)
    assert_like_twin("_at_region_maxima", head, ties, upright, transposed=True, **attrs)

    grouped, trans = values(random, 2, 4 * channels, 9, 13), values(random, 5, 2, 2, 2)
    sizes = {"output_dim": channels, "pooled_size": 2}
    assert_like_twin("_contrib_PSROIPooling", grouped, upright, spatial_scale=0.7, **sizes)
    settings = {"spatial_scale": 0.7, "group_size": 2, "sample_per_part": 2, "trans_std": 0.2}
    attrs = {"method": "deformed", "settings": tuple(settings.items()), "num_args": 4}
    assert_like_twin("_average_regions", grouped, head, upright, trans, slopes=(1, 0), **attrs)
    assert_like_twin("_average_regions", head, grouped, upright, trans, transposed=True, **attrs)


@pytest.mark.parametrize("is_multiply", [True, False])
def test_correlation(every_build, is_multiply):
    random = np.random.default_rng(1)
    for width, search in [(3, (1, 1, 1, 1, 1)), (21, (1, 2, 1, 2, 2)), (38, (3, 1, 2, 1, 1))]:
        pair = values(random, 2, 2, 3, 6, width, wild=True)
        names = "kernel_size", "max_displacement", "stride1", "stride2", "pad_size"
        attrs = dict(zip(names, search, strict=True), is_multiply=is_multiply)
        assert_like_twin("Correlation", *pair, **attrs)
        head = values(random, *mx.nd.Correlation(*map(mx.nd.array, pair), **attrs).shape)
        for side in (0, 1):
            attrs = {"search": (*search, int(is_multiply)), "side": side, "transposed": True}
            assert_like_twin("_correlation_change", head, *pair, **attrs)


@pytest.mark.parametrize("shape", [(1, 343, 3), (2, 9, 31, 3), (83, 101, 3)])
def test_colours(every_build, shape):
    pictures = np.random.default_rng(2).integers(256, size=shape, dtype=np.uint8)
    # A byte is truncated, so a rounding error may move it by one.
    for data, tolerance in ((pictures, 1.01 / pictures.max()), (np.float32(pictures), 2e-5)):
        for name in ("brightness", "contrast", "saturation", "hue"):
            attrs = {"min_factor": 1.3, "max_factor": 1.3, "tolerance": tolerance}
            assert_like_twin(f"_image_random_{name}", data, **attrs)
        assert_like_twin("_image_adjust_lighting", data, alpha=(1, -2, 3), tolerance=tolerance)
        assert_like_twin("_image_to_tensor", data, tolerance=0)


@pytest.mark.parametrize(
    ("steps", "classes", "longest", "scale"), [(1, 2, 1, 1), (9, 5, 6, 1), (40, 19, 17, 30)]
)
def test_ctc(every_build, steps, classes, longest, scale):
    random = np.random.default_rng(3)
    data = values(random, steps, 6, classes) * scale
    data[0, 4, 0], data[0, 5, 0] = -np.inf, np.nan
    label = random.integers(classes - 1, size=(6, longest)).astype(np.float32)
    lengths = [random.integers(n + 1, size=6).astype(np.float32) for n in (steps, longest)]
    lengths[0][3:] = steps
    attrs = {"use_data_lengths": True, "use_label_lengths": True, "blank_label": "last"}
    assert_like_twin("CTCLoss", data, label, *lengths, **attrs)
    assert_like_twin("_ctc_gradient", values(random, 6), data, label, *lengths, **attrs)


def test_a_long_sequence_keeps_its_precision():
    random, found = np.random.default_rng(4), []
    scores, label = values(random, 500, 1, 9) * 8, random.integers(1, 9, (1, 60))
    for dtype in ("float32", "float64"):
        data = mx.nd.array(scores, dtype=dtype)
        data.attach_grad()
        with mx.autograd.record():
            mx.nd.CTCLoss(data, mx.nd.array(label)).backward()
        found.append(data.grad.asnumpy())
    assert_close(*found)


@pytest.mark.parametrize("name", ["ROIAlign", "PSROIPooling"])
def test_the_mean_of_a_huge_bin(name):
    image, region = mx.nd.full((1, 1, 512, 512), 0.1), mx.nd.array([[0, 0, 0, 500, 500]])
    sizes = {"pooled_size": (1, 1)} if name == "ROIAlign" else {"pooled_size": 1, "output_dim": 1}
    mean = getattr(mx.nd.contrib, name)(image, region, spatial_scale=1, **sizes)
    assert mean.item() == pytest.approx(0.1, rel=1e-4)
