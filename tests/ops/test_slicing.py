"""Operators that take a part of an array."""

from tests.ops.rows import Rows, constant

row = cases = Rows(__file__)
test_row = cases.test()

row("slice", (3, 4), begin=(1,), end=(3,))
row("slice", (3, 4), begin=(None, -1), end=(2, None), step=(None, -2))
row("slice_axis", (3, 4), axis=1, begin=1, end=None)
row("slice_axis", (3, 4, 2), axis=-2, begin=-3, end=-1)

REPEATED = constant([2, 0, 2], "int64")
row.using(oracle=False, static=False)("_index", (3, 4), key=("...", None, (None, None, -2)))
row.using(oracle=False, static=False)("_index", (3, 4), REPEATED, key=("array", 1))
row.using(oracle=False)("_place", (4,), (3, 4), key=(1,))
row.using(oracle=False)("_place", (3, 4), (3, 4), REPEATED, key=("array",))
row.using(oracle=False, static=False)("_index", (3, 4), REPEATED, key=("array",), flat=True)
WINDOW, START = ("window", (2, 2), (-4, 2)), constant([5], "int64")
row.using(oracle=False, static=False)("_index", (3, 4), START, key=WINDOW)
row.using(oracle=False)("_add_at", (3, 4), (2, 2), START, key=WINDOW)
row.using(oracle=False)("_add_at", (3, 4), (3, 4), REPEATED, key=("array",))
row.using(oracle=False, static=False)("_locate", REPEATED, key=("array",), shape=(3, 4), apart=12)
row.using(oracle=False)("_put", (3, 4), (4,), key=(1,))
row.using(oracle=False)("_put", (3, 4), (2,), constant([7, 2], "int64"), key=("array",), flat=True)

row.refused("slice", (3, 4), begin=(0, 0), end=(1,), because="one length")
row.refused("slice", (3,), begin=(0,), end=(1,), step=(0,), because="zero")
row.refused("slice_axis", (3, 4), axis=0, begin=0, end=9, because="range")

row("_slice_assign", (3, 4), (2, 2), begin=(1, 0), end=(3, 4), step=(1, 2))
row("_slice_assign_scalar", (3, 4), scalar=7, begin=(1,), end=(2,))
row("slice_like", (3, 4), (2, 3))
row("slice_like", (3, 4), (5, 2, 1), axes=-1)
row("Crop", (1, 2, 4, 4), h_w=(1, 2), center_crop=True)
row("Crop", (1, 2, 4, 4), (1, 1, 2, 2), offset=(1, 2))
row.using(oracle=False)("_cut_like", (3, 4), (2, 2), offset=(1,))
row.using(oracle=False)("_frame_like", (1, 2), (3, 4), centred=True)
row.refused("slice_like", (2, 3), (3, 2), because="within")
row.refused("Crop", (1, 1, 4, 4), h_w=(2, 2), offset=(3, 3), because="within")
