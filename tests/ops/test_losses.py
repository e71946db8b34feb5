"""Losses and loss heads."""

from tests.ops.rows import Rows, between

row = cases = Rows(__file__)
test_row = cases.test()

row.using(oracle=False)("_hinge_slope", (1, 3), [[0, 1, 0]], margin=0.3)

head = row.using(gradient="mxnet")
for name in ("LinearRegressionOutput", "LogisticRegressionOutput", "MAERegressionOutput"):
    head(name, (2, 3), [[0, 1, 0.5], [1, 0, 0]], grad_scale=3)
    head(name, (3, 1), [0, 1, 0.5])
head("LinearRegressionOutput", (2, 2, 2), [[0, 1, 2, 3], [1, 0, 0, 1]])
head("LinearRegressionOutput", (3,), [0, 1, 2])
head("SVMOutput", (2, 3), [2, 0])
head("SVMOutput", (3, 3), [2, 0, 1], margin=0.5, regularization_coefficient=3, use_linear=True)
for normalization in ("null", "batch", "valid"):
    head("MakeLoss", (2, 3), grad_scale=2, valid_thresh=0.7, normalization=normalization)
row.using(gradient="both")("softmax_cross_entropy", (3, 4), [1, 3, 0])
row("softmax_cross_entropy", [[0, -50]], [1])

ours = row.using(oracle=False, gradient=None)
ours("_loss_weight", (2, 3), grad_scale=2, valid_thresh=0, normalization="valid")
ours("IdentityAttachKLSparseReg", between(0, 1, 2, 3), [0.5, 0.4, 0.2])

row.refused("LinearRegressionOutput", (2, 3), (6,), because="for label")
row.refused("SVMOutput", (2, 3), (3,), because="for label")
row.refused("softmax_cross_entropy", (2, 3), [0, 3], because="from 0 to 2 in label")
