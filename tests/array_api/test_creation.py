"""The standard's ways of making arrays."""

import numpy as np
import pytest

import mxfront as mx
from mxfront import array_api as xp

CALLS = [
    lambda xp: xp.asarray([[1, 2.5]]),
    lambda xp: xp.asarray(True),
    lambda xp: xp.asarray(range(3), dtype=xp.complex64),
    lambda xp: xp.asarray([xp.asarray(1), xp.asarray(2)]),
    lambda xp: xp.arange(4),
    lambda xp: xp.arange(xp.asarray(1), 0, -0.25),
    lambda xp: xp.linspace(0, 1j, 4, endpoint=False),
    lambda xp: xp.linspace(0, 1, 3, dtype=xp.float32),
    lambda xp: xp.eye(2, 3, k=1),
    lambda xp: xp.full((2, 0), 1.5),
    lambda xp: xp.full(3, 7),
    lambda xp: xp.full_like(xp.arange(2), 2.5),
    lambda xp: xp.empty((0, 2)),
    lambda xp: xp.empty_like(xp.arange(0)),
    lambda xp: xp.ones(()),
    lambda xp: xp.ones_like(xp.eye(2), dtype=xp.bool),
    lambda xp: xp.zeros(2, dtype=xp.uint32),
    lambda xp: xp.zeros_like(xp.asarray([1j])),
    lambda xp: xp.meshgrid(xp.arange(2), xp.arange(3), xp.arange(4))[0],
    lambda xp: xp.meshgrid(xp.arange(2.0), xp.arange(3.0), indexing="ij")[1],
    lambda xp: xp.tril(xp.full((2, 2, 3), xp.inf), k=-1),
    lambda xp: xp.triu(xp.full((3, 2), 1j)),
]


@pytest.mark.parametrize("call", CALLS)
def test_results_are_numpys(call):
    result = call(xp)
    assert type(result) is xp.Array
    np.testing.assert_array_equal(result.asnumpy(), call(np), strict=True)


@pytest.mark.parametrize(
    "source", [np.ones(3), np.eye(4)[::-2].T, mx.np.zeros(3), mx.nd.ones(3), xp.eye(3)[:, 1]]
)
@pytest.mark.parametrize("convert", [xp.asarray, xp.from_dlpack])
def test_memory_is_shared_unless_a_copy_is_asked_for(source, convert):
    for copy in (None, False, True):
        assert np.shares_memory(convert(source, copy=copy), np.asarray(source)) is not bool(copy)


@pytest.mark.parametrize("source", [np.broadcast_to(1.0, (1,)), np.eye(2).diagonal()])
def test_memory_that_is_read_only_stays_so(source):
    for convert in (xp.asarray, xp.from_dlpack):
        shared = convert(source)
        assert np.shares_memory(shared, source)
        with pytest.raises(ValueError, match="read-only"):
            shared[0] = 2


def test_refusals():
    with pytest.raises(ValueError, match="copy"):
        xp.asarray(xp.ones(2), dtype=xp.float32, copy=False)
    with pytest.raises(ValueError, match="copy"):
        xp.asarray([1], copy=False)


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (lambda x: xp.asarray(x, dtype=xp.float64, copy=True), [1, 1]),
        (lambda x: xp.full((2, 3), x[0]), [6, 0]),
        (lambda x: xp.asarray([[x[0], 1.5], x, [x[0], x[0]]]), [4, 1]),
        (lambda x: xp.meshgrid(x, xp.ones(3))[0], [3, 3]),
        (lambda x: xp.tril(x * xp.ones((2, 1))), [2, 1]),
    ],
)
def test_gradients_reach_an_array_of_mx_np(call, expected):
    x = mx.np.array([1, 2])
    x.attach_grad()
    with mx.autograd.record():
        result = call(x)
    result.backward()
    assert x.grad.tolist() == expected
