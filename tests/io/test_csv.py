"""`CSVIter` streams, reads whole numbers exactly, and keeps each row with its label."""

import itertools
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import mxfront as mx
from mxfront._formats import csv
from tests.io.samples import epochs


@pytest.fixture
def tiny_blocks(monkeypatch):
    monkeypatch.setattr(csv, "_BLOCK", 7)
    monkeypatch.setattr(csv, "_MOST_IN_MEMORY", 20)
    monkeypatch.setattr(csv, "_MOST_ON_DISK", 20)


def batches(data, labels=None, width=2, batch_size=2, **options):
    Path("d.csv").write_bytes(data.encode())
    if labels is not None:
        Path("l.csv").write_bytes(labels.encode())
        options["label_csv"] = "l.csv"
    return mx.io.CSVIter(data_csv="d.csv", data_shape=(width,), batch_size=batch_size, **options)


@pytest.mark.usefixtures("tiny_blocks")
@pytest.mark.parametrize(("count", "size"), [(11, 4), (12, 4), (2, 5), (9, 1)])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\n\n"])
def test_epochs_go_round_across_blocks(count, size, end):
    data = end.join(f"{row},{row * 1000}" for row in range(count))
    labels = end.join(f"-{row}" for row in range(count))
    rows = itertools.cycle(range(count))
    for epoch in epochs(batches(data, labels, batch_size=size), 4):
        for (values, label), _ in epoch:
            expected = np.fromiter(rows, int, size)
            np.testing.assert_array_equal(values, np.outer(expected, [1, 1000]))
            np.testing.assert_array_equal(label, -expected)


@pytest.mark.usefixtures("tiny_blocks")
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_late_fault_has_its_line_and_stays_a_fault(end):
    iterator = batches(f"1,2{end}" * 30 + f"3,x{end}4,5")
    for _ in range(2):
        with pytest.raises(mx.MXNetError, match=r"line 31: .* got 'x'$"):
            list(iterator)


@pytest.mark.usefixtures("tiny_blocks")
def test_no_temporary_folder_is_needed(monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", "absent")
    for [([values, _], _)] in epochs(batches("1,2\n" * 9, batch_size=9)):
        assert values.tolist() == [[1, 2]] * 9


def test_memory_does_not_grow_with_the_file(monkeypatch):
    monkeypatch.setattr(csv, "_BLOCK", 1 << 12)
    monkeypatch.setattr(csv, "_MOST_IN_MEMORY", 1 << 14)
    Path("d.csv").write_text(("1," * 99 + "1\n") * 10000)  # 4 MB as float32.
    tracemalloc.start()
    try:
        iterator = mx.io.CSVIter(data_csv="d.csv", data_shape=(100,), batch_size=50)
        total = sum(int(batch.data[0].asnumpy().sum()) for batch in iterator)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert total == 10**6
    assert peak < 10**6


@pytest.mark.parametrize(
    ("text", "dtype", "expected"),
    [
        ('3.0,"-4."', "int32", [3, -4]),
        ("1.200000000000000000e+01,2147483647", "int32", [12, 2**31 - 1]),
        ("4294967297,16777217", "int64", [2**32 + 1, 2**24 + 1]),
        ("1" + "0" * 30 + ",3", "float32", [float(np.float32(1e30)), 3]),
        ("9007199254740993,9007199254740993.0", "int64", [2**53 + 1] * 2),
    ],
)
def test_whole_numbers_however_they_are_written(text, dtype, expected):
    row = batches(text, dtype=dtype).next().data[0].asnumpy()[0]
    assert (row.tolist(), row.dtype) == (expected, dtype)


@pytest.mark.parametrize("value", ["3.5", "2147483648", "nan", "inf", "1e999999999"])
def test_what_is_no_int32_is_refused(value):
    with pytest.raises(mx.MXNetError, match=rf"line 2: .*\(int32\) in column 2, got '{value}'"):
        batches(f"1,2\n1,{value}", dtype="int32")


@pytest.mark.parametrize("small", [False, True])
@pytest.mark.parametrize(
    ("data", "labels", "message"),
    [
        ("1,1\n" * 9, "1\n" * 8, r"l\.csv: expected 9 rows, as in d\.csv, got 8"),
        ("1,1\n" * 8, "1\n" * 30, r"l\.csv: expected 8 rows, as in d\.csv, got 30"),
        ("1,1\n,\n3,3\n", '1\n2\n""\n', r"d\.csv, line 2: .* empty cells"),
        ("1,1\n2,2\n", '1\n""\n3\n', r"l\.csv, line 2: .* empty cells"),
        ("1,1\n", "", r"l\.csv: .* got none"),
    ],
)
def test_rows_and_labels_must_line_up(data, labels, message, small, request):
    if small:
        request.getfixturevalue("tiny_blocks")
    with pytest.raises(mx.MXNetError, match=message):
        list(batches(data, labels))


def test_empty_cells_after_the_last_row_do_no_harm():
    assert batches("1,1\n2,2\n,\n,\n", "1\n2\n").next().label[0].asnumpy().tolist() == [1, 2]


@pytest.mark.parametrize("count", [3, 5])
def test_arrays_and_labels_must_line_up(count):
    with pytest.raises(ValueError, match=f"expected 4 rows in softmax_label, got {count}"):
        mx.io.NDArrayIter(np.ones((4, 2)), np.ones(count))
