"""Activation functions and Dropout."""

from tests.ops.rows import Rows, between, constant

row = cases = Rows(__file__)
test_row = cases.test()

ours, random = row.using(oracle=False), row.using(oracle=False, training=True)

for name in ("relu", "sigmoid", "tanh", "softrelu", "softsign"):
    row("Activation", (2, 3), act_type=name)
    row("Activation", [-200, -20, 0, 20, 200], act_type=name)
for name in ("leaky", "elu", "selu", "gelu"):
    row("LeakyReLU", (2, 3), act_type=name)
    row("LeakyReLU", [-200, -20, 0, 20, 200], act_type=name)
for slope in (0, -0.5, 3):
    row("LeakyReLU", (2, 3), slope=slope)
row("LeakyReLU", (2, 3), act_type="elu", slope=1.5)
row("LeakyReLU", (2, 3, 2), (3,), act_type="prelu")
row("LeakyReLU", (2, 3, 2), between(0.1, 0.9, 3), act_type="prelu")
row("LeakyReLU", (2, 3), (1,), act_type="prelu")
row("LeakyReLU", (2, 3), (2, 3), act_type="prelu")
row("LeakyReLU", (4,), (4,), act_type="prelu")
ours("LeakyReLU", (2, 3), act_type="rrelu")
random("LeakyReLU", (2, 3), act_type="rrelu", lower_bound=0.1, upper_bound=0.9)
ours("_prelu_slopes", (3,), (2, 3, 2))
ours("_normal_cdf", (2, 3))
ours("_gelu_slope", (2, 3))
ours("_leak", (2, 3), (2, 3), (1, 3))
ours("_leaky_gradient", (2, 3), (2, 3), slope=0.1)

row("Dropout", (2, 3))
row.using(training=True)("Dropout", (2, 3), p=0)
random("Dropout", (4, 5), p=0.3)
random("Dropout", (4, 5, 2), axes=(1,))
row.using(oracle=False)("Dropout", (4, 5), mode="always")
ours("_dropped", (4, 5, 2), [1, 20, 300, 4000], p=0.3, axes=(1,))

row.refused("Activation", (2,), act_type="swish", because="act_type")
row.refused("Activation", constant([1], "int32"), act_type="tanh", because="floating")
row.refused("LeakyReLU", (2, 3), (2,), act_type="prelu", because="for gamma")
row.refused("Dropout", (2, 3), p=1.5, because="probability")
row.refused("Dropout", (2, 3), axes=(2,), because="axis")
row("LeakyReLU", (2, 3, 2), (2, 3), act_type="prelu")
