"""Sorting, and the detection operators."""

import numpy as np
import pytest

import mxfront as mx
from tests.backends.support import assert_like_twin, values


def test_ranking(every_build):
    random = np.random.default_rng(0)
    for case, length in enumerate([1, 2, 7, 33, 49, 300, 1501] * 2):
        axis = [-1, None, 0, 1, -1][case % 5]
        data = values(random, *np.roll([length, 3, 2], axis or 0), wild=case % 2)
        data = np.round(data) if case % 3 else data  # Ties, and zeros of both signs.
        data = np.where(data > -1, np.nan, data) if case == 12 else data
        attrs = {"axis": axis, "is_ascend": case > 6, "tolerance": 0}
        assert_like_twin("sort", data, **attrs)
        for k in {1, min(5, length), length // 6}:
            assert_like_twin("topk", data, k=k, ret_typ="both", **attrs)


def boxes(random, *shape, wild=False):
    corners = random.random((*shape, 2), np.float32)
    result = np.concatenate([corners, corners + random.random((*shape, 2), np.float32) / 2], -1)
    if wild:
        result.flat[random.integers(result.size, size=3)] = np.nan, np.inf, -np.inf
    return result


@pytest.mark.parametrize("count", [1, 13, 301])
def test_geometry(every_build, count):
    random = np.random.default_rng(count)
    anchors, objects = boxes(random, 2, count, wild=True), boxes(random, 2, 9, wild=True)
    offsets = values(random, 2, count, 4, wild=True)
    assert_like_twin("_contrib_box_iou", anchors, objects)
    assert_like_twin("_contrib_box_iou", objects, anchors, format="center")
    assert_like_twin("_contrib_box_decode", offsets, anchors[:1], std1=0.5, clip=0.7)
    assert_like_twin("_contrib_box_decode", offsets, anchors, format="corner")
    matches = random.integers(9, size=(2, count)).astype(np.float32)
    inputs = values(random, 2, count), matches, anchors, objects, *boxes(random, 2)
    assert_like_twin("_contrib_box_encode", *inputs)


@pytest.mark.parametrize("count", [1, 13, 301])
def test_suppression(every_build, count):
    random = np.random.default_rng(count)
    classes, scores = np.round(values(random, 2, 2, count, 1) * 2)
    rows = np.concatenate([classes, scores, boxes(random, 2, count, wild=count > 13)], -1)
    for attrs in ({"id_index": 0}, {"topk": 40, "overlap_thresh": 0.2}, {"valid_thresh": 99}):
        assert_like_twin("_contrib_box_nms", rows, tolerance=0, **attrs)
    scores, anchors = values(random, 2, 4, count), boxes(random, 1, count)
    inputs = scores, values(random, 2, 4 * count), anchors
    assert_like_twin("_contrib_MultiBoxDetection", *inputs, nms_topk=50, nms_threshold=0.3)
    labels = np.concatenate([np.ones((2, 3, 1), np.float32), boxes(random, 2, 3)], -1)
    assert_like_twin("_contrib_MultiBoxTarget", anchors, labels, scores, negative_mining_ratio=2)


def test_a_box_overlaps_itself_exactly(every_build):
    same = mx.nd.array(boxes(np.random.default_rng(0), 99))
    assert (mx.nd.contrib.box_iou(same, same).asnumpy().diagonal() == 1).all()
