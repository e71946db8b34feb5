"""Normalisations of one sample at a time."""

from tests.ops.rows import Rows

row = cases = Rows(__file__)
test_row = cases.test()

row("LRN", (2, 4, 2, 1), nsize=3)
row("LRN", (1, 6, 1, 2), nsize=5, alpha=0.8, beta=0.6, knorm=1)
row.using(mkldnn=True)("LRN", (1, 2, 1, 2), nsize=7, alpha=2)
row.using(mkldnn=True)("LRN", (1, 6, 1, 1), nsize=4, alpha=2)
ours = row.using(oracle=False)
ours("_nearby_sum", (2, 5), nsize=3)
ours("_lrn_gradient", (1, 2, 4), (1, 2, 4), nsize=3, alpha=2, _last=True)
ours("_l2_gradient", (1, 2, 3), (1, 2, 3), mode="channel", _last=True)
for mode in ("instance", "channel", "spatial"):
    row("L2Normalization", (2, 3, 2, 2), mode=mode)
row("L2Normalization", (2, 3), eps=0.5)
row("L2Normalization", [[0, 0], [3, 4]])

row.refused("LRN", (1, 2, 2, 2), nsize=0, because="nsize")
row.refused("L2Normalization", (2, 3), mode="spatial", because="3 axes")
