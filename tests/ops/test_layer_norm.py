"""LayerNorm, GroupNorm and InstanceNorm."""

from tests.ops.rows import Rows, positive

row = cases = Rows(__file__)
test_row = cases.test()

both = row.using(gradient="both", tolerance=1e-4)
both("LayerNorm", (2, 3, 4), (4,), (4,))
both("LayerNorm", (3, 2, 2), (3,), (3,), axis=0, eps=0.1)
row("LayerNorm", (2, 3, 2), (3,), (3,), axis=-2, output_mean_var=True)
row("LayerNorm", (4,), (4,), (4,))
both("GroupNorm", (2, 4, 3), (2,), (2,), num_groups=2)
row("GroupNorm", (2, 3, 1, 2), (1,), (1,), eps=0.5, output_mean_var=True)
row.using(training=True, gradient="both")("InstanceNorm", (2, 3, 2, 2), (3,), (3,), eps=0.1)
half = row.using(dtype="float16", gradient="mxnet", tolerance=1e-2)
half("LayerNorm", (2, 5), (5,), (5,))

ours = row.using(oracle=False)
ours("LayerNorm", (0, 3), (3,), (3,))
ours("GroupNorm", (0, 4, 2), (2,), (2,), num_groups=2)
ours("_layer_norm_gradient", (2, 3), (2, 3), (3,), (2, 1), positive(2, 1), (2, 1), (2, 1), axis=-1)
statistics = (2,), (2, 2), positive(2, 2), (2, 2), (2, 2)
ours("_group_norm_gradient", (2, 2, 3), (2, 2, 3), *statistics)
ours("_group_norm_gradient", (2, 3, 4), (2, 3, 4), *statistics, num_groups=2, _last=True)
ours("_per_element", (2, 1), [[0, 0, 0], [0, 0, 0]])

row.refused("LayerNorm", (2, 3), (2,), (2,), because="for gamma")
row.refused("GroupNorm", (2, 3, 2), (2,), (2,), num_groups=2, because="multiple of 2")
row.refused("InstanceNorm", (2, 3), (3,), (3,), because="3 axes")
