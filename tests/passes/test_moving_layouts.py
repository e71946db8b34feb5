"""Operators that move or reduce, between layers that are channel-last."""

import numpy as np
import pytest

from mxfront import nd, sym
from tests.passes.test_prediction import as_written, assert_close, program_of, seeded
from tests.passes.test_training import trained

SHAPE = (2, 4, 6, 8)
STEPS = {
    "slice": lambda x: sym.slice(x, (None, 1, 5), (None, 4, 0), (1, 1, -2)),
    "slice_like": lambda x: sym.slice_like(x, sym.zeros((1, 1, 3, 5)), axes=(2, 3)),
    "slice_like of a matrix": lambda x: sym.slice_like(x, sym.zeros((1, 3)), axes=(1,)),
    "split_v2": lambda x: sym.split_v2(x, (3,), axis=1)[0],
    "tile": lambda x: sym.tile(x, (2, 1, 3)),
    "repeat": lambda x: sym.repeat(x, 2, axis=-2),
    "reverse": lambda x: sym.reverse(x, (1, -1)),
    "broadcast_to": lambda x: sym.broadcast_to(x.mean((2, 3), keepdims=True), (0, 4, 3, 5)),
    "broadcast_axis": lambda x: sym.broadcast_axis(x.max(1, keepdims=True), (1,), (3,)),
    "sum": lambda x: sym.sum(x, (0, 2), exclude=True, keepdims=True),
    "norm": lambda x: sym.norm(x, axis=-1, keepdims=True),
}


@pytest.mark.parametrize("name", STEPS)
def test_it_needs_no_transposition(name):
    def layer(x):
        return sym.Convolution(x, kernel=(3, 3), pad=1, num_filter=4)

    symbol = layer(STEPS[name](layer(sym.var("data"))))
    assert [each.op.name for each in program_of(symbol, SHAPE)].count("transpose") <= 2
    arrays, run = seeded(np.random.default_rng(0), symbol, SHAPE), nd.CachedOp(symbol)
    assert_close([run(*arrays)], as_written(symbol, arrays))
    case = arrays, range(len(arrays)), [True]
    expected = trained(lambda inputs: as_written(symbol, inputs), *case)
    assert_close(trained(lambda inputs: [run(*inputs)], *case), expected)
