"""softmax, its relatives, and SoftmaxOutput."""

from tests.ops.rows import Rows, constant

row = cases = Rows(__file__)
test_row = cases.test()

for name in ("softmax", "log_softmax", "softmin"):
    row(name, (2, 3))
    row(name, (2, 3, 2), axis=1, temperature=0.5)
    row(name, (2, 3), axis=0, dtype="float64")
    row(name, [[1000, 0, -1000], [5, 5, 5]])
    row.using(dtype="float16")(name, (2, 3))
    row.refused(name, (2, 3), axis=2, because="axis")
    row.refused(name, (2, 3), temperature=0, because="temperature")
row("softmax", (3, 3), constant([2, 0, 3], "int32"), use_length=True)
row("softmax", (2, 3, 2), constant([[1, 2], [3, 2]], "int32"), use_length=True, axis=1)
row.refused("log_softmax", (2, 3), use_length=True, because="use_length")
row("SoftmaxActivation", (2, 3))
row("SoftmaxActivation", (2, 3, 2))
row("SoftmaxActivation", (2, 3, 2, 2), mode="channel")
for log in (False, True):
    row.using(oracle=False)("_softmax_gradient", (2, 3, 2), (2, 3, 2), axis=1, log=log)
ours, PICKS = row.using(oracle=False), [[0, 2], [7, 1]]
ours("_picked_log_softmax", (2, 3, 2), PICKS, axis=1)
ours("_picked_log_softmax_gradient", (2, 1, 2), (2, 3, 2), PICKS, axis=1, mode="wrap")

loss = row.using(gradient="mxnet")
LABELS = [[0, -1, 1], [2, 2, -1]]
SOFT = [[0.2, 0.8, 0], [0.5, 0.25, 0.25]]
loss("SoftmaxOutput", (3, 4), [0, 3, 9])
loss("Softmax", (2, 3), [0, 2], grad_scale=2.5, smooth_alpha=0.1)
row.using(gradient=None)("SoftmaxOutput", (2, 3), [0, 2], out_grad=True)
loss("SoftmaxOutput", (2, 1, 3), [[0], [2]])
loss("SoftmaxOutput", (2, 3), [1, 1], use_ignore=True, ignore_label=1, normalization="valid")
loss("SoftmaxOutput", (1, 2, 2, 2), [[[0, 1], [1, 1]]], multi_output=True)
for how in ({"normalization": name} for name in ("null", "batch", "valid")):
    loss("SoftmaxOutput", (3, 4), [0, -1, 2], **how)
    loss("SoftmaxOutput", (3, 4), [0, 1, 2], use_ignore=True, ignore_label=1, **how)
    loss("SoftmaxOutput", (2, 4, 3), LABELS, multi_output=True, use_ignore=True, **how)
    loss("SoftmaxOutput", (2, 3, 4), LABELS, preserve_shape=True, use_ignore=True, **how)
    loss("SoftmaxOutput", (2, 3), SOFT, grad_scale=2, **how)
    loss("SoftmaxOutput", (2, 2, 3), [SOFT, SOFT[::-1]], multi_output=True, **how)
    loss("SoftmaxOutput", (2, 2, 3), [SOFT, SOFT[::-1]], preserve_shape=True, **how)
row.using(oracle=False)("_loss_target", (2, 3), [0, 2])
row.refused("SoftmaxOutput", (2, 3), [0, 1, 2], because="for label")
