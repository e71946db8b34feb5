"""Reductions, and the operators that undo them."""

from tests.ops.rows import Rows, between

row = cases = Rows(__file__)
test_row = cases.test()

for name in ("sum", "mean", "prod", "max", "min"):
    row(name, (2, 3))
    row(name, (2, 3, 2), axis=1)
    row(name, (2, 3, 2), axis=(0, -1), keepdims=True)
    row(name, (2, 3, 2), axis=1, exclude=True)
row.using(dtype="int32")("sum", between(-9, 9, 2, 3), axis=0)
row("norm", (2, 3))
row("norm", (2, 3, 2), axis=1, keepdims=True)
row("norm", (2, 3), ord=1, axis=-1)
row.using(oracle=False)("norm", (2, 3), out_dtype="float64")
for name in ("argmax", "argmin"):
    row(name, (2, 3))
    row(name, (2, 3, 2), axis=1)
    row(name, [[1, 3, 3], [0, 0, 2]], axis=-1, keepdims=True)

internal = row.using(oracle=False)
internal("_spread", (3,), (2, 3), axis=0)
internal("_spread", (2,), (2, 3), axis=0, exclude=True, share=True)
internal("_product_of_others", (2, 4), axis=1)
internal("_product_of_others", (3, 2), (3, 2), axis=0)
internal("_sum_to", (2, 3, 4), (3, 1))
internal("_stretch_to", (3, 1), (2, 3, 4))

row.refused("sum", (2, 3), axis=2, because="axis")
row.refused("sum", (2, 3), axis=(0, -2), because="distinct")
row.refused("norm", (2, 3), ord=3, because="ord")

for name in ("nansum", "nanprod"):
    row(name, (2, 3), axis=1)
    row(name, [[2, float("nan")], [3, 4]], axis=0, exclude=True, keepdims=True)
internal("_square_sum", (2, 3), axis=1)
row.using(oracle=False)("_amax", (2, 3), axis=1)
row.using(oracle=False)("_amin", (2, 3))
row("argmax_channel", (2, 3, 2))
row("moments", (2, 3), axes=(0,))
row("moments", (2, 3, 2), axes=(0, 2), keepdims=True)
row("cumsum", (2, 3))
row("cumsum", (2, 3), axis=1)
internal("cumsum", (2, 3), axis=-1, dtype="float64")
