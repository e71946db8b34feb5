"""CTCLoss."""

from tests.ops.rows import Rows, constant

row = cases = Rows(__file__)
test_row = cases.test()

both = row.using(gradient="both", tolerance=1e-4)
both("CTCLoss", (4, 2, 3), [[1, 1, 0], [2, 1, 2]])
both("ctc_loss", (4, 2, 3), constant([[0, -1], [1, 0]], "int32"), blank_label="last")
both("CTCLoss", (4, 2, 3), [[1, 2], [2, 0]], [3, 2], use_data_lengths=True)
both("CTCLoss", (3, 2, 3), [[1, 2], [2, 2]], [2, 1], use_label_lengths=True)
LENGTHS = {"use_data_lengths": True, "use_label_lengths": True}
both("_contrib_ctc_loss", (4, 2, 3), [[1, 2], [2, 2]], [2, 4], [1, 2], **LENGTHS)
both("CTCLoss", (2, 2, 3), [[1, 1], [1, 2]])  # The first label does not fit.
both("CTCLoss", (3, 2, 3), [[1.5, -0.4], [0.9, 1.6]])

ours = row.using(oracle=False)
ours("CTCLoss", (3, 2, 3), [[0, 0], [1, 0]])
ours("CTCLoss", (2, 2, 3), [[1], [2]], [0, 2], use_data_lengths=True)
ours("_ctc_gradient", (1,), (3, 1, 3), [[1, 2]])
ours("_pullback", [[1, 2]], (3, 1, 3), (1,), of="CTCLoss", attributes=(), fixed=1, width=2)

row.refused("CTCLoss", (3, 1, 3), [[1, 3]], because="from 0 to 2 in label")
row.refused("CTCLoss", (3, 1, 3), [[1]], [4], use_data_lengths=True, because="data_lengths")
row.refused("CTCLoss", (3, 2, 3), [[1]], because="for label")
