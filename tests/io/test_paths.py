"""Whatever a path may mean, and however a list or an index is spaced, in every reader."""

import os
import pickle
import threading
from pathlib import Path

import numpy as np
import pytest

import mxfront as mx
from tests.io.samples import picture, write_mnist

pipes = pytest.mark.skipif(not os.path.isdir("/dev/fd"), reason="needs POSIX pipes")


def write(stem, keys):
    """Write STEM.rec, .idx, .lst and .csv. Labels are the keys, and in the list, ten times that."""
    with mx.recordio.MXIndexedRecordIO(f"{stem}.idx", f"{stem}.rec", "w") as writer:
        for key in keys:
            writer.write_idx(key, mx.recordio.pack_img((0, key, key, 0), picture(key), 3, ".png"))
    Path(f"{stem}.lst").write_text("".join(f"{key}\t{key}0\t{key}.png\n" for key in keys))
    Path(f"{stem}.csv").write_text("\n".join(map(str, keys)))


def labels(iterator):
    seen = [batch.label[0].asscalar() for batch in iterator]
    iterator.reset()
    assert [batch.label[0].asscalar() for batch in iterator] == seen
    return seen


def native(path, **options):
    return labels(
        mx.io.ImageRecordIter(path_imgrec=path, data_shape=(3, 2, 2), batch_size=1, **options)
    )


def augmented(path, **options):
    return labels(mx.image.ImageIter(1, (3, 2, 2), path_imgrec=path, **options))


def records(path):
    reader = mx.recordio.MXRecordIO(path, "r")
    return [mx.recordio.unpack(record)[0].label for record in iter(reader.read, None)]


def rows(path):
    Path("column").write_text("1\n2\n3\n4\n")
    return labels(mx.io.CSVIter(data_csv="column", label_csv=path, data_shape=(1,), batch_size=1))


READERS = pytest.mark.parametrize(
    ("read", "suffix"), [(native, "rec"), (augmented, "rec"), (records, "rec"), (rows, "csv")]
)


@pytest.fixture
def pipe_of():
    """Return a function that gives the path of a pipe with a small file's content in it."""
    ends = []

    def fill(path):
        out, into = os.pipe()
        ends.append(out)
        with open(into, "wb") as stream:
            stream.write(Path(path).read_bytes())
        return f"/dev/fd/{out}"

    yield fill
    for end in ends:
        os.close(end)


@READERS
@pytest.mark.parametrize(
    "path", ["d/a.{0};d/b.{0};", "d/[ab].{0}", "d#cache", "file://{1}/d/a.{0};file://{1}/d/b.{0}"]
)
def test_several_files(read, suffix, path):
    os.mkdir("d")
    write("d/a", [1, 2, 3])
    write("d/b", [4])
    assert read(path.format(suffix, os.getcwd())) == [1, 2, 3, 4]


@pytest.mark.parametrize("text", ["nan,4", "-Inf,4\n", "\t3,4\n", "\ufeff\n,\n3,4\n,\n", '"3",4'])
def test_no_part_of_a_table_is_passed_over(text):
    os.mkdir("d")
    Path("d/part-0").write_text("1,2\n")
    Path("d/part-1").write_text(text, "utf-8")
    batches = mx.io.CSVIter(data_csv="d?format=csv", data_shape=(2,), batch_size=1)
    assert [batch.data[0][0, 1].asscalar() for batch in batches] == [2, 4]
    Path("d/part-2").write_text("x,y\n" + "-5,6\n" * 20000)
    with pytest.raises(mx.MXNetError, match=r"part-2, line 1.*header"):
        list(mx.io.CSVIter(data_csv="d", data_shape=(2,), batch_size=1))


@READERS
def test_a_folder_with_other_things_in_it(read, suffix):
    os.makedirs("d;e/inner")
    write("a", [1, 2])
    write("b", [3, 4])
    os.rename(f"a.{suffix}", f"d;e/a.{suffix}")
    os.rename(f"b.{suffix}", "d;e/part-00001")
    others = {"_SUCCESS": b"", f"._a.{suffix}": b"\0\5", "README": b"Made in 2019, by hand.\n"}
    others |= {"NOTES": b"Version\n1.0\nof the data\n", "meta.json": b'{"shape": [\n 1\n]}\n'}
    for name, content in others.items():
        Path("d;e", name).write_bytes(content)
    assert read("d;e") == [1, 2, 3, 4]
    with pytest.raises(mx.MXNetError, match=f"inner: expected .{suffix} files"):
        read("d;e/inner")
    Path(f"d;e/c.{suffix}").write_text("version https://git-lfs")
    with pytest.raises(mx.MXNetError, match=rf"c\.{suffix}"):
        read("d;e")


def test_parts_indexes_and_lists_span_the_files():
    os.mkdir("d")
    write("d/a", [1, 2, 3])
    write("d/b", [4])
    assert native("d", path_imgidx="d", path_imglist="d") == [10, 20, 30, 40]
    assert augmented("d", path_imgidx="d/a.idx;d/b.idx") == [1, 2, 3, 4]
    for index in ("", "d"):
        parts = [native("d", path_imgidx=index, num_parts=2, part_index=n) for n in (0, 1)]
        assert parts == [[1, 2], [3, 4]]
    with pytest.raises(mx.MXNetError, match=r"a\.idx lists no record of d.b\.rec"):
        native("d", path_imgidx="d/a.idx")
    write("d/b", [3])
    with pytest.raises(mx.MXNetError, match="share no key"):
        augmented("d", path_imgidx="d")


def test_more_files_than_stay_open():
    os.mkdir("d")
    for key in range(70):
        write(f"d/{key:02}", [key])
    assert native("d") == list(range(70))


def test_file_addresses():
    here = f"file://{os.getcwd()}"
    with mx.recordio.MXIndexedRecordIO(f"{here}/a.idx", f"{here}/a.rec", "w") as writer:
        writer.write_idx(0, b"x")
    assert mx.gluon.data.RecordFileDataset(f"{here}/a.rec")[0] == b"x"
    write_mnist()
    mnist = mx.io.MNISTIter(image=f"{here}/images", label=f"{here}/labels", batch_size=1)
    assert sorted(labels(mnist)) == list(range(7))
    mx.model.save_checkpoint(f"{here}/net", 1, mx.sym.var("w"), {"w": mx.nd.ones(1)}, {})
    symbol, weights, _ = mx.model.load_checkpoint(f"{here}/net", 1)
    assert symbol.list_arguments() == list(weights) == ["w"]


@pipes
@READERS
def test_a_pipe(read, suffix, pipe_of):
    write("a", [1, 2, 3, 4])
    assert read(pipe_of(f"a.{suffix}")) == [1, 2, 3, 4]


@pipes
@pytest.mark.parametrize("read", [native, augmented])
def test_an_index_and_a_list_from_pipes(read, pipe_of):
    write("a", [1, 2])
    options = {"path_imgidx": pipe_of("a.idx"), "path_imglist": pipe_of("a.lst")}
    assert read(pipe_of("a.rec"), **options) == [10, 20]


@pipes
def test_records_arrive_before_their_pipe_ends():
    os.mkfifo("pipe")
    taken = threading.Event()

    def feed():
        with mx.recordio.MXRecordIO("pipe", "w") as writer:
            writer.write(b"first")
            writer.write(b"in time" if taken.wait(20) else b"late")

    feeder = threading.Thread(target=feed)
    feeder.start()
    reader = mx.recordio.MXRecordIO("pipe", "r")
    reader.reset()
    assert reader.read() == b"first"
    taken.set()
    assert [reader.read() for _ in range(3)] == [b"in time", None, None]
    feeder.join()


@pipes
def test_a_pipe_never_passes_for_an_empty_file(pipe_of):
    write("a", [1, 2])
    os.truncate("a.rec", os.path.getsize("a.rec") - 9)
    reader = mx.recordio.MXRecordIO(pipe_of("a.rec"), "r")
    reader.read()
    with pytest.raises(mx.MXNetError, match="cut short"):
        reader.read()
    with pytest.raises(mx.MXNetError, match="only once"):
        reader.reset()
    with pytest.raises(TypeError, match="pipe"):
        pickle.dumps(reader)


@pytest.mark.parametrize("read", [native, augmented])
@pytest.mark.parametrize("gap", [" ", "   ", "\t\t", " \t ", "\t \t", "\v"])
@pytest.mark.parametrize("tail", ["", "\tmy cat.png", " 1.png "])
def test_any_white_space_in_a_list_and_an_index(read, gap, tail):
    write("a", [1, 2])
    Path("a.idx").write_text(Path("a.idx").read_text().replace("\t", gap))
    Path("a.lst").write_text(f" 1{gap}7{tail}\n\n2.0{gap}8{tail}\n")
    assert read("a.rec", path_imgidx="a.idx", path_imglist="a.lst") == [7, 8]


@pytest.mark.parametrize("read", [native, augmented])
@pytest.mark.parametrize(
    ("text", "message"),
    [("\n", "got none"), ("1 7\n", "2"), ("1 7\n2 8\n1 9\n", "two for 1"), ("1 7\n2\n", "line 2")],
)
def test_a_list_must_label_each_record_once(read, text, message):
    write("a", [1, 2])
    Path("a.lst").write_text(text)
    with pytest.raises(mx.MXNetError, match=message):
        read("a.rec", path_imgidx="a.idx", path_imglist="a.lst")


def test_lists_of_picture_files():
    for name, key in (("2 cats.png", 1), ("a dog.png", 2), ("3", 3)):
        Path(name).write_bytes(mx.recordio.pack_img((0, 0, 0, 0), picture(key), 3, ".png")[24:])
    Path("a.lst").write_text("0\t1\t2 cats.png\n1 2 a dog.png\n0  3  3\n")  # An id comes twice.
    for key, batch in enumerate(mx.image.ImageIter(1, (3, 7, 10), path_imglist="a.lst"), 1):
        assert batch.label[0].asscalar() == key
        np.testing.assert_array_equal(batch.data[0].asnumpy()[0, 0], picture(key)[..., 2])
    assert key == 3
    with pytest.raises(mx.MXNetError, match=r"a label of \(2,\)"):
        mx.image.ImageIter(1, (3, 7, 10), 2, path_imglist="a.lst").next()
    with pytest.raises(mx.MXNetError, match="got none"):
        mx.image.ImageIter(1, (3, 7, 10), imglist=[])
