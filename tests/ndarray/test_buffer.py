"""The buffer protocol and `__array__`: NumPy and `memoryview` reach the array's own memory."""

import sys

import numpy as np
import pytest

import mxfront as mx
from mxfront._core.dtypes import DTYPES

needs_buffer = pytest.mark.skipif(
    mx.accelerators()["array"] == "python" and sys.version_info < (3, 12),
    reason="a Python class can export a buffer from 3.12 on",
)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("export", [np.asarray, pytest.param(memoryview, marks=needs_buffer)])
def test_an_export_shares_memory_and_outlives_the_array(export, dtype):
    x = mx.nd.zeros((3, 2, 4), dtype=dtype)
    values = np.asarray(export(x[1]))
    assert (values.shape, values.dtype.type) == ((2, 4), dtype)
    values[1, 2] = 1
    assert x[1, 1, 2].item() == x.asnumpy().sum() == 1
    del x
    assert values.sum() == 1


@pytest.mark.parametrize("export", [np.asarray, pytest.param(memoryview, marks=needs_buffer)])
def test_storage_counts_live_exports_and_their_release(export):
    x = mx.nd.zeros(4)
    version = x._storage.version
    loan = export(x)
    assert x._storage.exports == 1
    del loan
    assert (x._storage.exports, x._storage.version) == (0, version + 1)


def test_numpy_copies_when_asked_and_cannot_reshape_the_array():
    x = mx.nd.zeros((2, 2))
    np.array(x)[...] = 1
    np.asarray(x).resize((4,), refcheck=False)
    assert x.tolist() == [[0, 0], [0, 0]]
