"""The operators between real numbers and integers."""

import numpy as np
import pytest

from tests.ops.rows import Rows, constant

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
