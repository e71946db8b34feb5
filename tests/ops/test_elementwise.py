"""Functions of one array, element by element."""

from tests.ops.rows import Rows, between, constant, positive

row = cases = Rows(__file__)
test_row = cases.test()

for name in ("negative", "abs", "sign", "square", "exp", "tanh", "sigmoid", "relu", "floor"):
    row(name, (2, 3))
    row.using(dtype="float16")(name, (2, 3))
row("sqrt", positive(2, 3))
row("log", positive(2, 3))
row("logical_not", [0, 1, -2])
row("zeros_like", (2, 3))
row("ones_like", (2, 3))
row("_copy", (2, 3))
row.using(gradient="mxnet")("BlockGrad", (2, 3))
row("clip", (3, 4), a_min=-0.5, a_max=1)
row.using(dtype="int32")("clip", between(-9, 9, 3, 4), a_min=-3, a_max=4)
row("Cast", (2, 3), dtype="float64")
row.using(gradient=None)("Cast", between(-9, 9, 2, 3), dtype="int32")
row.using(gradient=None)("Cast", (2, 3), dtype="float16")
row.using(oracle=False)("_cast_like", (2, 3), constant([0], "float64"))
row.using(oracle=False)("_widened", (2, 3))
for name in ("ceil", "trunc", "fix", "rint", "round"):
    row(name, [-2.5, -1.5, -0.6, -0.5, 0.49999997, 0.5, 1.5, 1.7, 8388609])
for name in ("softsign", "hard_sigmoid", "_contrib_div_sqrt_dim"):
    row(name, (2, 3))
row("hard_sigmoid", (2, 3), alpha=0.7, beta=0.4)
row("smooth_l1", (3, 4), scalar=1.2)
row("_contrib_quadratic", (4,), a=1.5, b=-2, c=3)
row("cast_storage", (3,), stype="default")
row("_identity_with_attr_like_rhs", (3,), (3,))
row.using(gradient="mxnet")("make_loss", (3,))
row.using(gradient=None)("_contrib_gradientmultiplier", (3,), scalar=-2)
row.using(gradient=None)("_contrib_round_ste", (4,))
row.using(gradient=None)("_contrib_sign_ste", (4,))
row.refused("cast_storage", (3,), stype="csr", because="not supported")
row.using(oracle=False)("_copyto", (3,))  # MXNet needs an `out`.

row.using(oracle=False)("_step", (2, 3))

for name in ("relu", "sigmoid", "tanh", "softrelu", "softsign"):
    row.using(oracle=False)(f"_{name}_gradient", (2, 3), (2, 3))
row.using(oracle=False)("_clip_gradient", (2, 3), (2, 3), a_min=-1.05, a_max=0.55)
