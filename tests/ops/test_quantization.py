"""The operators between real numbers and integers: ours, and MXNet's."""

import numpy as np
import pytest

from tests.ops.rows import Rows, constant, positive

row = cases = Rows(__file__)
test_row = cases.test()

ours = row.using(oracle=False, gradient=None)
BYTES = constant([[1, 2, 3], [4, 5, 255]], "uint8")
ZERO, ZEROS = constant([3], "uint8"), constant([0, 1, 2], "uint8")

ours("_contrib_quantize_linear", (2, 3), [0.02], ZERO)
ours("_contrib_quantize_linear", (3, 2), [0.1, 0.2, 0.3], ZEROS, axis=0)
ours("_contrib_dequantize_linear", BYTES, [0.1, 0.2, 0.3], ZEROS, axis=-1)
ours("_contrib_linear_scale", (2, 3), dtype="int8")
row.refused("_contrib_quantize_linear", (2, 3), [1, 2], ZERO, because="scale to have 1 element")
row.refused("_contrib_quantize_linear", (2, 3), [1], [0], because="int8 or uint8")
row.refused("_contrib_quantize_linear", (2, 3), [1, 1, 1], ZEROS, axis=2, because="axis")
row.refused("_contrib_dequantize_linear", BYTES, [1], constant([0], "int8"), because="equal dtypes")
row.refused("_contrib_dequantize_linear", BYTES, ZERO, ZERO, because="floating-point")

theirs = row.using(gradient=None, mkldnn=True)
RANDOM = np.random.RandomState(0)
CALIBRATED = {"min_calib_range": -1.7, "max_calib_range": 2.3}
SIGNED, UNSIGNED = ([-1.3], [0.9]), ([0], [2.1])


def steps(dtype, *shape, top=100):
    return constant(RANDOM.randint(0 if dtype == "uint8" else -top, top, shape).tolist(), dtype)


for dtype, ends in (("int8", SIGNED), ("uint8", UNSIGNED)):
    theirs("_contrib_quantize", (2, 5), *ends, out_type=dtype)
    theirs("_contrib_quantize_v2", (2, 5), out_type=dtype, **CALIBRATED)
    theirs("_contrib_quantize_v2", steps(dtype, 3), out_type=dtype)
    theirs("_contrib_dequantize", steps(dtype, 2, 3), *ends)
    theirs("_contrib_requantize", steps("int32", 9, top=2**30), *SIGNED, out_type=dtype)
    # MXNet calls the result int8 even if it is not.
    table = theirs if dtype == "int8" else ours
    table("_contrib_quantized_act", steps(dtype, 2, 3), *ends, act_type="relu")
    theirs("_contrib_quantized_flatten", steps(dtype, 2, 1, 2), *ends)
    for kind in ("max", "avg"):
        window = {"kernel": (2, 2), "pool_type": kind}
        theirs("_contrib_quantized_pooling", steps(dtype, 1, 2, 3, 3), *ends, **window)
    pair = steps(dtype, 2, 3), steps(dtype, 2, 3), *ends, *UNSIGNED
    theirs("_contrib_quantized_elemwise_add", *pair, **CALIBRATED)
    theirs("_contrib_quantized_concat", *pair, num_args=2)
    layer = steps(dtype, 2, 4), steps("int8", 3, 4, top=50), *ends, *SIGNED
    theirs("_contrib_quantized_fully_connected", *layer, num_hidden=3, no_bias=True)

pair = steps("int8", 2, 3), steps("int8", 2, 3), *SIGNED, *UNSIGNED
ours("_contrib_quantized_elemwise_mul", *pair)
ours("_contrib_quantized_elemwise_mul", *pair, enable_float_output=True)
theirs("_contrib_quantize_v2", positive(2, 5), out_type="auto")
theirs("_contrib_quantize_v2", (2, 5), out_type="auto", min_calib_range=0, max_calib_range=1)
theirs("_contrib_requantize", steps("int32", 9, top=2**31), *UNSIGNED, **CALIBRATED)
theirs("_contrib_quantize_asym", (2, 1, 3))
theirs("_contrib_quantize_asym", (2, 2, 3), **CALIBRATED)
theirs(
    "_contrib_quantized_embedding", [2, 0], steps("int8", 3, 2), *SIGNED, input_dim=3, output_dim=2
)
vectors = [1.2, 0.7], [0.1, -0.2], [0.3, 0], [0.8, 1.5]
normal = {"fix_gamma": False, **CALIBRATED}
theirs("_contrib_quantized_batch_norm", steps("int8", 1, 2, 2, 2), *vectors, *SIGNED, **normal)
histogram = np.histogram(RANDOM.laplace(size=5000), 41, (-8, 8))
row.using(gradient=None, tolerance=1e-4)(
    "_contrib_calibrate_entropy", *(x.round(4).tolist() for x in histogram), num_quantized_bins=7
)
# MXNet's own kernel gives twice the range for uint8, and refuses int8.
layer = steps("int8", 1, 2, 3), steps("int8", 2, 2, 2), steps("int8", 2), *SIGNED * 3
ours("_contrib_quantized_conv", *layer, kernel=2, num_filter=2)
layer = steps("uint8", 2, 1, 2), (20,), (1, 1, 1), (1, 1, 1), [50], [40]
ours("_contrib_quantized_rnn", *layer, mode="lstm", state_size=1, num_layers=1)
row.refused("_contrib_dequantize", (2,), *SIGNED, because="int8 or uint8 or int32 for data")
row.refused("_contrib_quantize", (2,), [0, 1], [1], because="min_range")
row.refused("_contrib_quantized_act", BYTES, *UNSIGNED, act_type="tanh", because="relu")
row.refused("_contrib_calibrate_entropy", [1, 2], [0, 1, 2], num_quantized_bins=1, because="odd")


@pytest.mark.parametrize(
    ("dtype", "zero", "expected"),
    [
        ("uint8", 3, [3, 5, 5, 1, 0, 255, 255, 0, 0]),
        ("int8", -1, [-1, 1, 1, -3, -128, 127, 127, -128, -128]),
    ],
)
def test_halves_go_to_even_numbers_and_the_rest_saturates(dtype, zero, expected):
    from mxfront import nd

    data = nd.array([0.25, 0.75, 1.25, -1.25, -1e9, 1e9, np.inf, -np.inf, np.nan])
    scale = nd.array([0.5]), nd.array([zero], dtype=dtype)
    steps = nd.contrib.quantize_linear(data, *scale)
    assert (steps.dtype, steps.tolist()) == (np.dtype(dtype), expected)
    assert nd.contrib.dequantize_linear(steps, *scale).tolist() == [
        (x - zero) / 2 for x in expected
    ]


@pytest.mark.parametrize(
    ("data", "dtype", "expected"),
    [([-1, 509], "uint8", (2, 0)), ([-510, -2], "int8", (2, 127)), ([0, 0], "uint8", (1, 0))],
)
def test_a_scale_covers_the_data_and_zero(data, dtype, expected):
    from mxfront import nd

    assert tuple(x.item() for x in nd.contrib.linear_scale(nd.array(data), dtype=dtype)) == expected
