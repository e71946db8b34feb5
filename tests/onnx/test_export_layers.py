"""The layers of neural networks, exported."""

import numpy as np
import pytest

from tests.onnx.layers import check_layer

ROWS = [(2, 4)], [(3, 4)]
LINES = [(2, 4, 9)], [(1, 4, 8)]
PICTURES = [(2, 4, 8, 7)], [(1, 4, 9, 12)], [(1, 4, 7, 8)]
LAST = [(2, 8, 7, 4)], [(1, 9, 12, 4)]
VOLUMES = [(1, 4, 5, 4, 6)], [(2, 4, 6, 5, 5)]
BATCHES = [(2, 4, 3, 2)], [(1, 4, 3, 2)]
FILTERS = {"kernel": (3, 2), "num_filter": 6}
WINDOW = {"kernel": (3, 3), "stride": (2, 2)}
FULL = WINDOW | {"pooling_convention": "full"}

# Those that must be one plain node, even with open sizes.
PLAIN = [
    (
        "Conv",
        "Convolution",
        FILTERS | {"pad": (1, 0, 2, 1), "dilate": (2, 1), "num_group": 2},
        PICTURES,
    ),
    ("Conv", "Convolution", FILTERS | {"pad": "SAME", "stride": (2, 2)}, PICTURES),
    ("Conv", "Convolution", {"kernel": 3, "num_filter": 2, "no_bias": True}, LINES),
    (
        "ConvTranspose",
        "Deconvolution",
        FILTERS | {"stride": (2, 3), "adj": (1, 2), "pad": (1, 0), "num_group": 2},
        PICTURES,
    ),
    ("ConvTranspose", "Deconvolution", FILTERS | {"stride": (2, 3), "pad": "SAME"}, PICTURES),
    ("MaxPool", "Pooling", WINDOW | {"pad": (1, 1)}, PICTURES),
    ("MaxPool", "Pooling", FULL, PICTURES),
    ("AveragePool", "Pooling", FULL | {"pool_type": "avg"}, PICTURES),
    ("AveragePool", "Pooling", WINDOW | {"pool_type": "avg", "pad": (1, 1)}, PICTURES),
    (
        "AveragePool",
        "Pooling",
        WINDOW | {"pool_type": "avg", "pad": (1, 2), "count_include_pad": False},
        PICTURES,
    ),
    ("GlobalAveragePool", "Pooling", {"pool_type": "avg", "global_pool": True}, VOLUMES),
    ("GlobalMaxPool", "Pooling", {"global_pool": True}, LINES),
    ("BatchNormalization", "BatchNorm", {}, PICTURES),
    ("BatchNormalization", "BatchNorm", {"fix_gamma": False, "eps": 0.1}, ROWS),
    ("Gemm", "FullyConnected", {"num_hidden": 3}, ROWS),
    ("Relu", "Activation", {"act_type": "relu"}, ROWS),
    ("Softplus", "Activation", {"act_type": "softrelu"}, ROWS),
    ("Softsign", "Activation", {"act_type": "softsign"}, ROWS),
    ("LeakyRelu", "LeakyReLU", {"slope": 1.5}, ROWS),
    ("Elu", "LeakyReLU", {"act_type": "elu"}, ROWS),
    ("Selu", "LeakyReLU", {"act_type": "selu"}, ROWS),
    ("Gelu", "LeakyReLU", {"act_type": "gelu"}, ROWS),
    *[("PRelu", "LeakyReLU", {"act_type": "prelu"}, x) for x in ([[(4,)]], ROWS, LINES, PICTURES)],
    ("Softmax", "softmax", {"axis": 1}, PICTURES),
    ("LogSoftmax", "log_softmax", {"axis": 0}, LINES),
    ("Softmax", "SoftmaxActivation", {"mode": "channel"}, LINES),
    ("Softmax", "SoftmaxOutput", {}, ROWS),
    ("Softmax", "SoftmaxOutput", {"multi_output": True}, PICTURES),
    ("Sigmoid", "LogisticRegressionOutput", {}, ROWS),
    ("LayerNormalization", "LayerNorm", {}, LAST),
    ("InstanceNormalization", "InstanceNorm", {}, PICTURES),
    ("LRN", "LRN", {"nsize": 3, "alpha": 0.5}, PICTURES),
]

OTHERS = [
    (
        "Convolution",
        FILTERS | {"layout": "NHWC", "pad": "SAME", "stride": (2, 3), "dilate": (2, 1)},
        LAST,
    ),
    (
        "Deconvolution",
        FILTERS | {"layout": "NHWC", "stride": (2, 2), "target_shape": (14, 13), "no_bias": False},
        LAST,
    ),
    (
        "Deconvolution",
        FILTERS | {"stride": (2, 3), "target_shape": (13, 21), "pad": "SAME"},
        PICTURES,
    ),
    ("Pooling", FULL | {"kernel": (2, 2), "pad": (1, 1)}, PICTURES),
    ("Pooling", FULL | {"pool_type": "avg", "pad": (1, 1), "layout": "NHWC"}, LAST),
    ("Pooling", WINDOW | {"pool_type": "avg", "pad": (3, 4), "count_include_pad": False}, PICTURES),
    ("Pooling", WINDOW | {"pool_type": "avg", "pad": "SAME"}, PICTURES),
    ("Pooling", {"kernel": 3, "stride": 2, "pooling_convention": "same"}, LINES),
    ("Pooling", FULL | {"pool_type": "sum"}, PICTURES),
    ("Pooling", {"kernel": (2, 2, 2), "pool_type": "lp", "p_value": 2}, VOLUMES),
    ("Pooling", {"global_pool": True, "pool_type": "lp", "p_value": 3}, LINES),
    *[
        ("Pooling_v1", FULL | {"pad": (2, 1), "pool_type": kind}, PICTURES)
        for kind in ("max", "avg", "sum")
    ],
    ("BatchNorm", {"axis": -1, "fix_gamma": False, "output_mean_var": True}, LAST),
    ("BatchNorm", {"axis": 0}, [[(4,)]]),
    ("BatchNorm_v1", {"output_mean_var": True}, PICTURES),
    ("contrib.BatchNormWithReLU", {}, LINES),
    ("FullyConnected", {"num_hidden": 3}, BATCHES),
    ("FullyConnected", {"num_hidden": 3, "flatten": False}, LAST),
    ("LeakyReLU", {"act_type": "prelu"}, [[(2, 4, 3), (2, 4)]]),
    ("LeakyReLU", {"act_type": "rrelu"}, ROWS),
    ("Dropout", {}, ROWS),
    ("softmin", {"temperature": 2, "dtype": "float64"}, LINES),
    (
        "softmax",
        {"use_length": True, "axis": 1},
        [[(2, 4, 2), np.int32([[0, 4], [1, 3]])], [(1, 5, 2), np.int32([[2, 9]])]],
    ),
    ("SoftmaxOutput", {}, PICTURES),
    *[
        (name, {}, ROWS)
        for name in ("LinearRegressionOutput", "MAERegressionOutput", "SVMOutput", "MakeLoss")
    ],
    ("softmax_cross_entropy", {}, [[(2, 4), np.array([3.0, 0])], [(1, 5), np.array([4.0])]]),
    ("LayerNorm", {"axis": 1}, PICTURES),
    ("LayerNorm", {"axis": 1, "output_mean_var": True}, LINES),
    ("GroupNorm", {"num_groups": 2}, PICTURES),
    ("GroupNorm", {"num_groups": 2, "output_mean_var": True}, LINES),
    ("LRN", {"nsize": 4, "alpha": 0.5}, LINES),
    *[("L2Normalization", {"mode": mode}, PICTURES) for mode in ("instance", "channel", "spatial")],
]


@pytest.mark.parametrize(("node", "name", "attrs", "feeds"), PLAIN)
def test_a_common_layer_is_one_node(node, name, attrs, feeds):
    nodes = check_layer(name, attrs, *feeds, opsets=(11, 22))
    assert [each for each in nodes if each != "Identity"] == [node]


@pytest.mark.parametrize(("name", "attrs", "feeds"), OTHERS)
def test_a_layer_predicts_as_we_do(name, attrs, feeds):
    check_layer(name, attrs, *feeds, opsets=(11, 22))
