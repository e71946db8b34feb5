"""The operators of computer vision, exported."""

import numpy as np
import pytest

from mxfront import MXNetError
from tests.onnx.layers import check_layer

RNG = np.random.default_rng(0)
PICTURES = [(2, 4, 6, 8)], [(1, 4, 9, 5)]
PHOTOS = [RNG.uniform(0, 255, (2, 6, 8, 3))], [RNG.uniform(0, 255, (1, 9, 5, 3))]
# Ordinary, tiny, inverted, outside, and of no image.
ROIS = np.array(
    [[0, 1, 2.5, 13, 9], [0, 3, 3, 3.4, 3.2], [1, 9, 2, 4, 8], [0, 30, -9, 40, 3], [-1, 0, 0, 5, 5]]
)
REGIONS = [(2, 8, 6, 8), ROIS], [(1, 8, 9, 5), ROIS[:3]]
TURNED = [[shape, np.c_[rois, rois[:, 3] * 7]] for shape, rois in REGIONS]
SHIFTED = [[shape, rois, (len(rois), 4, 3, 3)] for shape, rois in REGIONS]
POOLED = {"pooled_size": (2, 2), "spatial_scale": 0.5}
SENSITIVE = {"pooled_size": 3, "spatial_scale": 0.5, "output_dim": 2, "group_size": 2}
FILTERS = {"kernel": (2, 1), "num_filter": 2, "num_group": 2, "num_deformable_group": 2}
AFFINE = {"transform_type": "affine", "target_shape": (3, 5)}


def boxes(*shape):
    """Return corners on a coarse grid, so that overlaps meet thresholds. Some are inverted."""
    near = RNG.integers(0, 4, (*shape, 2))
    return np.concatenate([near, near + RNG.integers(-1, 6, (*shape, 2))], -1) / 8


def eighths(*shape):
    return RNG.integers(-1, 8, shape) / 8


DETECTIONS = [
    [np.concatenate([eighths(*s, 1) * 4, eighths(*s, 1), boxes(*s)], -1)] for s in [(2, 40), (3, 9)]
]
PREDICTIONS = [[eighths(b, 3, n), eighths(b, 4 * n), boxes(1, n)] for b, n in [(2, 40), (1, 9)]]
MAPS = [
    [eighths(b, 12, h, w), eighths(b, 24, h, w) / 3, np.tile([[20.0, 30, 1]], (b, 1))]
    for b, h, w in [(2, 3, 4), (1, 2, 5)]
]
PROPOSING = {"scales": (1, 3), "feature_stride": 8, "rpn_min_size": 6, "rpn_post_nms_top_n": 30}
SQUARES = RNG.random((2, 3, 4)) + np.array([0, 0, 1, 1])
MATCHES = [np.array([[1.0, 0, 1]] * 2), np.array([[2.0, -1, 0]] * 2), SQUARES, SQUARES[::-1]]
OBJECTS = [
    np.concatenate([np.array(kinds, float)[..., None], boxes(len(kinds), 4)], -1)
    for kinds in ([[0, 2, 1, -1], [-1, 1, 1, 0], [1, 1, 0, 0]], [[2, -1, -1, -1]])
]
TARGETS = [[boxes(1, n), x, (len(x), 3, n)] for x, n in zip(OBJECTS, (40, 9), strict=True)]
MINING = {"negative_mining_ratio": 1.5, "minimum_negative_samples": 4, "ignore_label": -2}

CASES = {
    "contrib.MultiBoxTarget": [(x, TARGETS) for x in ({}, MINING, {"overlap_threshold": 0})],
    "contrib.bipartite_matching": [
        (x, [[eighths(2, 4, 6)], [eighths(3, 5, 2)]])
        for x in ({"threshold": 0.5}, {"threshold": 0.4, "is_ascend": True, "topk": 2})
    ],
    "UpSampling": [
        ({"scale": 3, "sample_type": "nearest"}, PICTURES),
        ({"scale": 2, "sample_type": "nearest"}, [[(1, 2, 6, 4), (1, 3, 2, 2)]]),
        ({"scale": 2, "sample_type": "nearest", "multi_input_mode": "sum"}, [PICTURES[0] * 2]),
        ({"scale": 3, "sample_type": "bilinear", "num_filter": 4}, [[(1, 4, 3, 2), (4, 1, 5, 5)]]),
    ],
    "contrib.BilinearResize2D": [
        ({"height": 1, "width": 11, "align_corners": False}, PICTURES),
        ({"scale_height": 0.7, "scale_width": 2, "mode": "odd_scale"}, PICTURES),
        ({"mode": "to_odd_down"}, PICTURES),
        ({"mode": "like"}, [PICTURES[0] + PICTURES[1], PICTURES[1] + PICTURES[0]]),
    ],
    "contrib.AdaptiveAvgPooling2D": [({"output_size": n}, PICTURES) for n in (1, 2, (4, 11))],
    "GridGenerator": [({"transform_type": "warp"}, [[(2, 2, 3, 4)], [(1, 2, 5, 2)]])],
    "BilinearSampler": [({}, [[(2, 3, 4, 5), (2, 2, 3, 3)], [(1, 3, 1, 6), (1, 2, 2, 4)]])],
    "SpatialTransformer": [(AFFINE | {"sampler_type": "bilinear"}, [[(2, 3, 4, 5), (2, 6)]])],
    "contrib.DeformableConvolution": [
        (FILTERS | {"pad": "SAME"}, [[(2, 4, 3, 4), (2, 8, 3, 4)], [(1, 4, 5, 2), (1, 8, 5, 2)]])
    ],
    "contrib.ModulatedDeformableConvolution": [
        (
            FILTERS | {"stride": (2, 1), "no_bias": True},
            [[(2, 4, 5, 4), (2, 8, 2, 4), (2, 4, 2, 4)]],
        )
    ],
    "Correlation": [
        ({"kernel_size": 3, "stride1": 2, "pad_size": 2}, [x * 2 for x in PICTURES]),
        (
            {"max_displacement": 3, "stride2": 2, "pad_size": 3, "is_multiply": False},
            [PICTURES[0] * 2],
        ),
    ],
    "im2col": [({"kernel": (3, 2), "stride": (2, 1), "dilate": (1, 2), "pad": "SAME"}, PICTURES)],
    "contrib.ROIAlign": [
        (POOLED, REGIONS),
        (POOLED | {"aligned": True}, REGIONS),
        (POOLED | {"aligned": True, "sample_ratio": 2, "position_sensitive": True}, REGIONS[:1]),
    ],
    "contrib.RROIAlign": [(POOLED, TURNED[:1])],
    "ROIPooling": [(POOLED, REGIONS)],
    "contrib.PSROIPooling": [(SENSITIVE, REGIONS)],
    "contrib.DeformablePSROIPooling": [
        (SENSITIVE | {"sample_per_part": 2, "trans_std": 0.2}, SHIFTED[:1])
    ],
    "contrib.box_iou": [({"format": "center"}, [[boxes(2, 3), boxes(4)], [boxes(1, 2), boxes(5)]])],
    "contrib.box_decode": [({"std1": 0.1, "clip": 0.2}, [[(2, 3, 4), boxes(1, 3)]])],
    "contrib.box_encode": [({}, [[*MATCHES, (4,), np.array([0.1, 0.1, 0.2, 0.2])]])],
    "contrib.box_nms": [
        ({"id_index": 0, "background_id": 0, "topk": 20, "overlap_thresh": 0.25}, DETECTIONS),
        ({"in_format": "center", "valid_thresh": -1}, DETECTIONS),
        ({"id_index": 0, "overlap_thresh": -1, "out_format": "center"}, DETECTIONS[:1]),
        ({"id_index": 0, "valid_thresh": 9}, DETECTIONS[:1]),
    ],
    "contrib.MultiBoxPrior": [({"sizes": (0.2, 0.9), "ratios": (2, 1), "clip": True}, PICTURES)],
    "contrib.MultiBoxDetection": [
        ({"threshold": 0.5, "nms_topk": 12, "nms_threshold": 0.25}, PREDICTIONS),
        ({"background_id": 1, "nms_threshold": -1, "clip": False}, PREDICTIONS[:1]),
        ({"force_suppress": True, "nms_threshold": 1}, PREDICTIONS[:1]),
    ],
    "contrib.MultiProposal": [(PROPOSING | {"output_score": True, "threshold": 0.3}, MAPS)],
    "contrib.Proposal": [(PROPOSING | {"iou_loss": True, "rpn_pre_nms_top_n": 9}, MAPS[1:])],
    "image.normalize": [({"mean": (1, 2, 3, 4), "std": 0.5}, PICTURES)],
    "image.resize": [({"size": 7, "keep_ratio": True, "interp": n}, PICTURES) for n in (1, 2)],
}


@pytest.mark.parametrize(
    ("name", "attrs", "feeds"), [(name, *case) for name, cases in CASES.items() for case in cases]
)
def test_an_operator_predicts_as_we_do(name, attrs, feeds):
    check_layer(name, attrs, *feeds, opsets=(11, 22) if "ROI" in name else (11,), tolerance=1e-4)
    check_layer(name, attrs, feeds[0], opsets=[None], tolerance=1e-4)


@pytest.mark.parametrize(
    ("name", "attrs"),
    [
        ("image.to_tensor", {}),
        ("image.crop", {"x": 1, "y": 2, "width": 3, "height": 4}),
        ("image.flip_left_right", {}),
        ("image.adjust_lighting", {"alpha": (0.5, -1, 0.2)}),
        ("image.resize", {"size": (7, 15), "interp": 0}),
        ("UpSampling", {"scale": 2, "sample_type": "nearest"}),
    ],
)
def test_bytes_stay_exact(name, attrs):
    check_layer(name, attrs, *PHOTOS, dtype="uint8", opsets=[None])


def test_patches_are_added_up_in_the_first_opset_that_can():
    attrs = {"output_size": (4, 5), "kernel": (2, 2), "pad": (1, 0, 0, 0)}
    assert check_layer("col2im", attrs, [(2, 8, 16)], [(1, 8, 16)], opsets=[None]) == ["Col2Im"]


def test_pixels_that_only_opencv_gives_are_refused():
    with pytest.raises(MXNetError, match="OpenCV's pixels"):
        check_layer("image.resize", {"size": 4}, PHOTOS[0], dtype="uint8")
