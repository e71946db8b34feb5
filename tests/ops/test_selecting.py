"""Operators that select along one axis."""

import numpy as np

from tests.ops.rows import Rows, constant

row = cases = Rows(__file__, gradient="both")
test_row = cases.test()
own = row.using(oracle=False, gradient="derivative")

row("take", (4, 3), [[3, 0.9], [-1, 9]])
row("take", (2, 3, 2), constant([-4, 1, 7], "int32"), axis=1, mode="wrap")
row("take", (2, 3), [2, 2, 0], axis=-1, mode="raise")
own("take", (3, 2), [])
own("_untake", (2, 3), (2, 4), [1, 1, 3], axis=1, mode="clip")
row.refused("take", (3,), [-1], mode="raise", because="from 0 to 2")
row.refused("take", (0, 2), [0], because="size 0")

row("Embedding", [[1, 1], [2, 0]], (3, 2), input_dim=3, output_dim=2)
row.using(gradient="derivative")("Embedding", [-1, 7], (3, 2), input_dim=3, output_dim=2)
row.using(dtype="float64")("Embedding", constant([2], "int64"), (3, 2), input_dim=3, output_dim=2)
row.refused("Embedding", [0], (4, 2), input_dim=3, output_dim=2, because="for weight")
row.refused(
    "Embedding", [0], (3, 2), input_dim=3, output_dim=2, sparse_grad=True, because="not supported"
)

own("_contrib_count_sketch", (2, 3), [[0, 3, 0]], (1, 3), out_dim=4)
row.refused("_contrib_count_sketch", (2, 2), [[0, 4]], (1, 2), out_dim=4, because="from 0 to 3")

row("pick", (2, 3), [-1, 9])
row("pick", (2, 3), [[1], [2]])
row("pick", (3,), [1])
row("pick", (2, 3, 2), [[0, -1], [4, 1]], axis=1, mode="wrap", keepdims=True)
own("_unpick", (3,), (2, 3), [1, 0, 1], axis=0, mode="clip")
row.refused("pick", (2, 3), [0, 1, 2], because="for index")
row.refused("pick", (2, 3), [0], axis=None, because="an axis")

forward = row.using(gradient="derivative")
forward("batch_take", (3, 2), constant([1, -1, 5], "int32"))
forward("fill_element_0index", (2, 3), (2,), [2, 0])
row.refused("fill_element_0index", (2, 3), (2,), [3, 0], because="from 0 to 2")

row.using(gradient=None)("one_hot", [[-1, 1.7], [9, 0]], depth=3)
row.using(gradient=None)(
    "one_hot", constant([2, 0], "int64"), depth=3, on_value=5, off_value=-1, dtype="int32"
)
row.using(gradient=None)("_onehot_encode", [2, 0], [[1, 2, 3], [4, 5, 6]])
row.refused("one_hot", [0], depth=-1, because="depth")

row.using(static=False)("_contrib_boolean_mask", (3, 2), [1, 0, 0.5])
dynamic = row.using(oracle=False, static=False, gradient="derivative")
dynamic("_contrib_boolean_mask", (2, 3), [0, 1, 1], axis=-1)
dynamic("_contrib_boolean_mask", (2, 3), [0, 0])
own("_unmask", (2, 2), (2, 3), [1, 0, 1], axis=1)
row.refused("_contrib_boolean_mask", (3, 2), [1, 0], because="for index")


@cases.add
def onehot_encode(mx):
    out = mx.nd.ones((2, 3))
    return mx.nd.onehot_encode(mx.nd.array([2, 0]), out) is out, out


@cases.add
def embedding_makes_its_weight(mx):
    symbol = mx.sym.Embedding(mx.sym.var("x"), input_dim=5, output_dim=2, dtype="float16")
    return symbol.infer_shape(x=(3, 4)), symbol.infer_type(x="int32")


def test_functions():
    cases.check("onehot_encode")
    cases.check("embedding_makes_its_weight")


def test_rows_are_added_up_across_blocks():
    from mxfront._ops.selecting import added_rows

    random = np.random.RandomState(0)
    values, rows = random.rand(700, 200), random.randint(0, 9, 700)
    np.testing.assert_allclose(added_rows(values, rows, 9, 200), np.eye(9)[rows].T @ values)


def test_count_sketch_adds_signed_features():
    from mxfront import nd

    sums = nd.contrib.count_sketch(*map(nd.array, ([[1, 2, 4]], [[2, 0, 2]], [[1, -1, -1]])), 3)
    assert sums.asnumpy().tolist() == [[-2, 0, -3]]
