"""What recorded answers cannot show: bad input, random draws, and where MXNet fails."""

import pickle
import sys
from pathlib import Path

import numpy as np
import pytest

import mxfront as mx
from tests.io.samples import epochs, picture, write_mnist, write_pictures


def csv(content, **options):
    Path("a.csv").write_bytes(content)
    return mx.io.CSVIter(data_csv=Path("a.csv"), data_shape=(2,), batch_size=2, **options)


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf1,2.5\r\n3,4\r\n",
        b"\n1,2.5\n,\n  \n3,4",
        b'"1","2.5"\r3, 4\r',
        b"1,2.5,\n3,4,\n",
    ],
)
def test_csv_as_people_save_it(content):
    assert csv(content).next().data[0].asnumpy().tolist() == [[1, 2.5], [3, 4]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"1;2\n", "line 1: expected commas .* semicolons"),
        (b"1,5;2\n", "line 1: expected commas .* semicolons"),
        (b"1\t2\n", "line 1: expected commas .* tabs"),
        (b"1 2\n", "line 1: expected commas .* spaces"),
        (b"\nx,y\n1,2\n", "line 2: .* got 'x'; if this line is a header"),
        (b"1,2\n\n3\n4,5\n", "line 3: expected 2 values, as the shape says, got 1"),
        (b"1,2\n" * 70000 + b"3,oops\n4,5\n", "line 70001: .* column 2, got 'oops'$"),
        (b"1,2\n,2\n", "line 2: .* column 1, got ''"),
        ("1,2\n".encode("utf-16"), "UTF-8"),
        (b"\n", "got none"),
    ],
    ids=lambda value: repr(value[:12]),
)
def test_csv_faults_are_named(content, message):
    with pytest.raises(mx.MXNetError, match=f"a.csv.*{message}"):
        csv(content)


def test_csv_with_too_few_labels_or_an_unknown_argument():
    Path("l.csv").write_text("1\n")
    with pytest.raises(mx.MXNetError, match=r"l\.csv: expected 2 rows"):
        csv(b"1,2\n3,4\n", label_csv="l.csv")
    with pytest.warns(UserWarning, match="CSVIter has no use for shuffle"):
        csv(b"1,2\n", shuffle=True, prefetch_buffer=1)


def test_sparse_is_refused():
    with pytest.raises(mx.MXNetError, match=r"sparse .* not supported"):
        mx.io.LibSVMIter(data_libsvm="a", data_shape=(1,), batch_size=1)


def test_mnist_keeps_one_shuffled_order_and_names_a_cut():
    write_mnist()
    iterator = mx.io.MNISTIter(image="images", label="labels", batch_size=7, flat=True)
    [([data, labels], _)], [([_, again], _)] = epochs(iterator, 2)
    assert sorted(labels) == list(range(7)) != labels.tolist() == again.tolist()
    np.testing.assert_array_equal(data[:, 0], labels / 8)
    Path("images").write_bytes(Path("images").read_bytes()[:-1])
    with pytest.raises(mx.MXNetError, match="ends at byte 43 of 44"):
        mx.io.MNISTIter(image="images", label="labels", batch_size=7)


def test_rolling_over_fewer_rows_than_a_batch():
    iterator = mx.io.NDArrayIter(np.arange(2), None, 5, last_batch_handle="roll_over")
    first, second, [([data], pad)] = epochs(iterator)
    assert (first, second, data.tolist(), pad) == ([], [], [0, 1, 0, 1, 0], 4)


def test_prefetching_raises_the_workers_error_in_turn_and_recovers():
    class Failing(mx.io.NDArrayIter):
        def next(self):
            if self.cursor == 0:
                raise KeyError("outer") from OSError("inner")
            return super().next()

    iterator = mx.io.PrefetchingIter(Failing(np.arange(4)))
    for _ in range(2):
        assert iterator.next().data[0].asscalar() == 0
        for _ in range(2):
            with pytest.raises(KeyError, match="outer") as raised:
                iterator.next()
            assert str(raised.value.__cause__) == "inner"
        iterator.reset()


def pictures(**options):
    defaults = {"path_imgrec": "p.rec", "data_shape": (3, 4, 5), "batch_size": 5}
    return mx.io.ImageRecordIter(**defaults | options)


@pytest.mark.parametrize(
    "options",
    [
        {"rand_crop": True},
        {"rand_mirror": True},
        {"max_rotate_angle": 20},
        {"max_shear_ratio": 0.5},
        {"max_aspect_ratio": 0.5},
        {"max_random_scale": 2},
        {"random_resized_crop": True, "min_random_area": 0.1},
        {"min_crop_size": 2, "max_crop_size": 6},
        {"resize": 5, "inter_method": 10},
        *({name: 0.5} for name in ("brightness", "contrast", "saturation", "pca_noise")),
        *({f"random_{axis}": 30} for axis in "hsl"),
        {"max_random_contrast": 0.5},
        {"max_random_illumination": 9},
    ],
    ids=str,
)
def test_augmentation_follows_its_seed_and_not_the_threads(options):
    write_pictures(mx)
    first, same, other = (
        pictures(seed_aug=seed, preprocess_threads=threads, **options).next().data[0].asnumpy()
        for seed, threads in [(1, 1), (1, 3), (2, 1)]
    )
    np.testing.assert_array_equal(first, same)
    assert (first != other).any()


def test_shuffled_crops_are_parts_of_their_own_pictures():
    write_pictures(mx)
    orders = set()
    for [([data, labels], _)] in epochs(pictures(shuffle=True, rand_crop=True)):
        orders.add(tuple(labels))
        for crop, label in zip(data, labels, strict=True):
            rgb = picture(int(label))[..., ::-1]
            parts = np.lib.stride_tricks.sliding_window_view(rgb, (4, 5), axis=(0, 1))
            assert (parts == crop).all(axis=(2, 3, 4)).any()
    assert len(orders) > 1
    assert all(sorted(order) == list(range(5)) for order in orders)


def test_a_bad_picture_is_named_by_its_record():
    with mx.recordio.MXIndexedRecordIO("p.idx", "p.rec", "w") as writer:
        writer.write_idx(0, mx.recordio.pack_img((0, 0, 0, 0), picture()))
        writer.write_idx(1, mx.recordio.pack((0, 0, 1, 0), b"junk"))
    for iterator in (
        pictures(batch_size=1),
        mx.image.ImageIter(1, (3, 2, 2), path_imgrec="p.rec"),
        mx.image.ImageIter(1, (3, 2, 2), path_imgrec="p.rec", path_imgidx="p.idx"),
    ):
        iterator.next()
        with pytest.raises(mx.MXNetError, match=f"p.rec: the record at byte {writer.idx[1]}: "):
            iterator.next()


@pytest.mark.parametrize(
    "options",
    [
        {"data_shape": (5, 2, 2)},
        {"label_width": 2},
        {"aug_seq": "det_aug_default"},
        {"inter_method": 7},
        {"max_crop_size": 3},
        {"dtype": "float16"},
        {"part_index": 1},
    ],
    ids=str,
)
def test_arguments_that_cannot_work_are_named(options):
    write_pictures(mx)
    with pytest.raises(mx.MXNetError, match=next(iter(options))):
        pictures(**options)


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "cv2", None)
    for call in (pictures, lambda: mx.recordio.pack_img((0, 0, 0, 0), picture())):
        with pytest.raises(ImportError, match=r"mxfront\[image\]"):
            call()


def test_shuffling_keeps_rows_on_disk_with_their_labels():
    class Dataset:
        """As much of h5py's as is used; it too reads only rising rows."""

        __module__ = "h5py._hl.dataset"
        shape = (7,)

        def __len__(self):
            return 7

        def __getitem__(self, rows):
            assert (np.diff(rows) > 0).all()
            return rows

    seen = epochs(mx.io.NDArrayIter(Dataset(), np.arange(7), 3, shuffle=True))
    assert [len(epoch) for epoch in seen] == [3, 3, 3]
    assert all((data == labels).all() for epoch in seen for (data, labels), _ in epoch)


@pytest.mark.parametrize("steps", range(7))
def test_a_pickled_csv_iterator_goes_on_from_the_same_batch(steps):
    def advance(iterator, count):
        for _ in range(count):
            if iterator.iter_next():
                yield iterator.getdata().asnumpy().ravel().tolist()
            else:
                iterator.reset()
                yield None

    Path("rows.csv").write_text("0\n1\n2\n3\n4\n")
    iterator = mx.io.CSVIter(data_csv="rows.csv", data_shape=(1,), batch_size=2)
    seen = list(advance(iterator, steps))
    seen += advance(pickle.loads(pickle.dumps(iterator)), 8 - steps)
    assert seen == [[0, 1], [2, 3], [4, 0], None, [1, 2], [3, 4], None, [0, 1]]
