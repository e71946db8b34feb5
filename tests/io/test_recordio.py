import multiprocessing
import pickle
import struct
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import mxfront as mx
from tests.io import test_answers
from tests.io.samples import MAGIC, RECORDS, picture


def written(records):
    with mx.recordio.MXIndexedRecordIO("a.idx", "a.rec", "w") as writer:
        for key, record in enumerate(records):
            writer.write_idx(key, record)
    return mx.recordio.MXIndexedRecordIO("a.idx", "a.rec", "r")


def everything(path="a.rec"):
    return list(iter(mx.recordio.MXRecordIO(path, "r").read, None))


def test_reads_what_mxnet_wrote():
    records, index, _ = test_answers.cases.recorded("written_records")
    Path("a.rec").write_bytes(records)
    Path("a.idx").write_bytes(b"\xef\xbb\xbf" + index.replace(b"\n", b"\r\n\r\n"))
    reader = mx.recordio.MXIndexedRecordIO("a.idx", "a.rec", "r", key_type=str)
    assert [reader.read_idx(key) for key in "abcde"] == RECORDS[::-1]
    assert everything() == RECORDS


def test_every_cut_gives_whole_records_or_names_the_position():
    starts = list(written(RECORDS).idx.values())
    content = Path("a.rec").read_bytes()
    ends = [*starts[1:], len(content)]
    for size in range(1, len(content)):
        Path("cut.rec").write_bytes(content[:size])
        last = sum(start < size for start in starts) - 1
        if size >= ends[last] - -len(RECORDS[last]) % 4:
            assert everything("cut.rec") == RECORDS[: last + 1]
        else:
            with pytest.raises(mx.MXNetError, match=f"cut.rec: .* byte {starts[last]} is cut"):
                everything("cut.rec")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (MAGIC + struct.pack("<I", 2**29 - 1), "needs 536870911 bytes, and 0 are left"),
        (MAGIC + bytes(4) + b"not a header", "byte 8 is corrupt"),
        (MAGIC + struct.pack("<I", 3 << 29), "byte 0 is corrupt"),
        (b"<html>Not found</html>", "a web page"),
    ],
)
def test_corrupt_files(content, message):
    Path("a.rec").write_bytes(content)
    with pytest.raises(mx.MXNetError, match=message):
        everything()


def test_bad_index_header_and_picture():
    written([b"a"])
    Path("a.idx").write_text("0\t0\n1,12\n")
    with pytest.raises(ValueError, match=r"a\.idx, line 2"):
        mx.recordio.MXIndexedRecordIO("a.idx", "a.rec", "r")
    Path("a.idx").write_text("")
    with pytest.raises(mx.MXNetError, match="lists no record"):
        mx.recordio.MXIndexedRecordIO("a.idx", "a.rec", "r")
    with pytest.raises(ValueError, match="got a record of 24"):
        mx.recordio.unpack(b"\xff" * 24)
    with pytest.raises(mx.MXNetError, match="id 7"):
        mx.recordio.unpack_img(mx.recordio.pack((0, 0, 7, 0), b"junk"))


def test_threads_share_a_reader():
    records = [bytes([key]) * key for key in range(200)]
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(written(records).read_idx, range(200))) == records


def test_threads_share_a_writer():
    records = [bytes([key]) * key for key in range(200)]
    with (
        mx.recordio.MXIndexedRecordIO("a.idx", "a.rec", "w") as writer,
        ThreadPoolExecutor(4) as threads,
    ):
        list(threads.map(writer.write_idx, range(200), records))
    reader = mx.recordio.MXIndexedRecordIO("a.idx", "a.rec", "r")
    assert [reader.read_idx(key) for key in range(200)] == records


@pytest.mark.parametrize(
    ("key", "record"), [("k", bytes(300)), ("k" * 300, b"")], ids=["rec", "idx"]
)
def test_a_write_that_meets_a_full_disk_leaves_no_trace(key, record):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with mx.recordio.MXIndexedRecordIO("a.idx", "a.rec", "w", key_type=str) as writer:
        writer.write_idx("a", b"first")
        resource.setrlimit(resource.RLIMIT_FSIZE, (101, limits[1]))
        try:
            with pytest.raises(OSError, match="too large"):
                writer.write_idx(key, record)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        writer.write_idx("b", b"second")
    assert Path("a.idx").read_text() == "a\t0\nb\t16\n"
    assert (everything(), writer.keys) == ([b"first", b"second"], ["a", "b"])


@pytest.mark.parametrize("buffer", [bytearray, memoryview])
def test_a_record_unpacks_from_any_buffer(buffer):
    record = mx.recordio.pack_img((0, [1, 2], 3, 0), picture(), 3, ".png")
    header, pixels = mx.recordio.unpack_img(buffer(record))
    assert (header.label.tolist(), pixels.tolist()) == ([1, 2], picture().tolist())


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_shares_readers_and_not_writers():
    reader, writer = written(RECORDS), mx.recordio.MXRecordIO("b.rec", "w")
    writer.write(b"once")

    def child():
        assert reader.read_idx(3) == RECORDS[3]
        with pytest.raises(RuntimeError, match="only the process"):
            writer.write(b"twice")
        writer.close()

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join(20)
    writer.close()
    assert (process.exitcode, reader.read(), everything("b.rec")) == (0, RECORDS[0], [b"once"])


def test_pickling_never_empties_a_file():
    writer = mx.recordio.MXRecordIO("a.rec", "w")
    writer.write(b"kept")
    with pytest.raises(TypeError, match="empty the file"):
        pickle.dumps(writer)
    writer.close()
    assert not pickle.loads(pickle.dumps(writer)).is_open
    assert everything() == [b"kept"]
