"""The .params reader and writer, against files that MXNet wrote and records built by hand."""

import gzip
import io
import struct
import tracemalloc

import numpy as np
import pytest

from mxfront._formats import params
from mxfront.base import MXNetError
from tests.formats.record_params import FIXTURES, LISTED, NAMED, WITH_SCALAR

V1, V2, V3 = 0xF993FAC8, 0xF993FAC9, 0xF993FACA


class Trickle(io.RawIOBase):
    """An unseekable stream that moves few bytes a call, as a pipe may."""

    def __init__(self, data=b"", step=5):
        self.inner, self.step = io.BytesIO(data), step

    def readinto(self, buffer):
        return self.inner.readinto(memoryview(buffer)[: self.step])

    def write(self, data):
        return self.inner.write(data[: self.step])


class ReadOnly:
    """The least that passes for a file."""

    def __init__(self, data):
        self.read = io.BytesIO(data).read


@pytest.fixture(params=[io.BytesIO, Trickle, ReadOnly])
def load(request):
    return lambda data: params.read(request.param(data), "net.params")


def fixture(name):
    return (FIXTURES / f"{name}.params").read_bytes()


def dump(data):
    stream = io.BytesIO()
    if isinstance(data, dict):
        params.write(stream, list(data.values()), list(data))
    else:
        params.write(stream, data, None)
    return stream.getvalue()


def record(shape, data=b"", *, version=V2, storage=0, dtype=0, device=(1, 0)):
    if version == 0:
        head = struct.pack(f"<I{len(shape)}I", len(shape), *shape)
    else:
        head = struct.pack("<I", version) + (b"" if version == V1 else struct.pack("<i", storage))
        head += struct.pack(f"<i{len(shape)}q", len(shape), *shape)
    return head + struct.pack("<iii", *device, dtype) + data


def container(*records, names=(), count=None):
    head = struct.pack("<QQQ", 0x112, 0, len(records) if count is None else count)
    tail = b"".join(struct.pack("<Q", len(name)) + name for name in names)
    return head + b"".join(records) + struct.pack("<Q", len(names)) + tail


def assert_same(actual, expected):
    assert type(actual) is type(expected)
    if isinstance(expected, dict):
        assert list(actual) == list(expected)
        actual, expected = actual.values(), expected.values()
    for got, wanted in zip(actual, expected, strict=True):
        np.testing.assert_array_equal(got, wanted, strict=True)
        assert got.flags.carray


WRITTEN_BY_MXNET = {"named": NAMED, "listed": LISTED, "nothing": []}
ONE = record((1,), struct.pack("<f", 1))


@pytest.mark.parametrize(
    ("name", "expected"),
    [*WRITTEN_BY_MXNET.items(), ("scalar_v2", WITH_SCALAR), ("scalar_v3", WITH_SCALAR)],
)
def test_reads_what_mxnet_wrote(load, name, expected):
    assert_same(load(fixture(name)), expected)


@pytest.mark.parametrize("name", WRITTEN_BY_MXNET)
def test_writes_the_bytes_that_mxnet_writes(name):
    assert dump(WRITTEN_BY_MXNET[name]) == fixture(name)


@pytest.mark.parametrize("version", [0, V1, V2, V3])
def test_every_version_loads_whatever_its_device(load, version):
    array = np.arange(6, dtype="<i4").reshape(3, 2)
    saved = record(array.shape, array.tobytes(), version=version, dtype=4, device=(2, 3))
    assert_same(load(container(saved, saved)), [array, array])


def test_the_later_of_two_equal_names_wins(load):
    two = record((1,), struct.pack("<f", 2))
    assert_same(load(container(ONE, two, names=[b"w", b"w"])), {"w": np.float32([2])})


def test_bools_are_normalised(load):
    (flags,) = load(container(record((3,), b"\0\1\xfe", dtype=7)))
    assert flags.tobytes() == b"\0\1\1"


def test_files_can_follow_each_other_in_a_stream():
    stream = io.BytesIO(fixture("named") + fixture("listed") + b"rest")
    assert_same(params.read(stream, "first"), NAMED)
    assert_same(params.read(stream, "second"), LISTED)
    assert stream.read() == b"rest"


def test_large_arrays_through_a_pipe_and_a_decompressor():
    arrays = [np.arange(300_001.0), np.arange(2**17, dtype="int32")]
    assert_same(params.read(Trickle(dump(arrays), step=65_537), "pipe"), arrays)
    with gzip.open(io.BytesIO(gzip.compress(dump(arrays), 1))) as stream:
        assert_same(params.read(stream, "gzip"), arrays)


def test_any_memory_layout_is_saved_by_value(load):
    array = np.arange(12, dtype="float32").reshape(3, 4)
    views = [array.T, array[::-1, ::2], array.astype(">f4"), np.broadcast_to(array[0, 1], (2,))]
    assert_same(load(dump(views)), [view.astype("float32") for view in views])


def test_a_scalar_is_saved_as_a_vector_which_mxnet_can_load():
    assert dump([np.array(1, "float32")]) == container(ONE)


def test_short_writes_are_continued():
    stream = Trickle()
    params.write(stream, LISTED, None)
    assert stream.inner.getvalue() == fixture("listed")


@pytest.mark.parametrize(
    ("array", "name", "cause"),
    [(np.zeros(1, "complex64"), "w", "complex64"), (np.zeros(1), "a\0b", "NUL")],
)
def test_what_mxnet_could_not_load_is_refused_before_writing(array, name, cause):
    stream = io.BytesIO()
    with pytest.raises(MXNetError, match=cause):
        params.write(stream, [np.zeros(1), array], ["first", name])
    assert stream.getvalue() == b""


def test_records_are_those_of_mxnet_pickles():
    pickled = (FIXTURES / "pickled.record").read_bytes()
    assert params.write_record(LISTED[0]) == pickled
    assert_same([params.read_record(bytearray(pickled), "pickle")], LISTED[:1])
    with pytest.raises(MXNetError, match="pickle: the file is truncated"):
        params.read_record(pickled[:-1], "pickle")


def test_a_record_keeps_a_scalar():
    scalar = WITH_SCALAR[0]
    assert params.write_record(scalar) in fixture("scalar_v3")
    assert_same([params.read_record(params.write_record(scalar), "pickle")], [scalar])


FAULTS = {
    "empty": (b"", "is empty"),
    "lfs": (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "Git LFS pointer"),
    "page": (b"\n\n<!DOCTYPE html>\n<html>", "web page"),
    "symbol": (b'{\n  "nodes": []}', "JSON"),
    "other": (b"\x89HDF\r\n\x1a\n", "not in .params format"),
    "csr": (fixture("csr"), r"sparse \(csr\), which is not supported"),
    "row_sparse": (fixture("row_sparse"), r"sparse \(row_sparse\), which is not supported"),
    "bfloat16": (fixture("bfloat16"), "bfloat16, which is not supported"),
    "dtype": (container(ONE, record((1,), dtype=-1)), "array 2 of 2 has the unknown dtype"),
    "storage": (container(record((1,), storage=9)), "unknown storage type 9"),
    "magic": (container(record((1,), version=V2 ^ 0x100)), "unknown magic number"),
    "rank": (container(record((1,) * 65)), "65 dimensions"),
    "negative size": (container(record((-2, -2), bytes(16))), "impossible shape"),
    "huge but empty": (container(record((0, 2**62, 2**62))), "impossible shape"),
    "huge array": (container(record((2**30,))), "needs 4,294,967,296 bytes"),
    "overflowing size": (container(record((2**32, 2**32))), "truncated or corrupt"),
    "huge count": (container(ONE, count=2**62), f"array 2 of {2**62}"),
    "huge name": (container(ONE, names=[b""])[:-8] + struct.pack("<Q", 2**63), "names needs"),
    "name count": (container(ONE, ONE, names=[b"w"]), "1 names for 2 arrays"),
    "name encoding": (container(ONE, names=[b"\xff"]), "not UTF-8"),
    "placeholder v0": (container(record((), version=0)), "never initialised"),
    "placeholder v2": (container(record((), storage=-1)), "never initialised"),
    "placeholder v3": (container(struct.pack("<Iii", V3, 0, -1)), "never initialised"),
}


@pytest.mark.parametrize(("data", "cause"), FAULTS.values(), ids=FAULTS)
def test_a_fault_names_the_file_and_cause_and_allocates_little(load, data, cause):
    tracemalloc.start()
    try:
        with pytest.raises(MXNetError, match=rf"net\.params: .*{cause}"):
            load(data)
        assert tracemalloc.get_traced_memory()[1] < 2**20
    finally:
        tracemalloc.stop()


def test_every_truncation_is_reported(load):
    data = fixture("named")
    for size in range(1, len(data)):
        with pytest.raises(MXNetError, match=r"net\.params: the file is truncated"):
            load(data[:size])


def test_random_damage_loads_or_raises_mxneterror(load):
    rng = np.random.default_rng(0)
    original = np.frombuffer(fixture("named"), "uint8")
    refused = 0
    for _ in range(400):
        data = original.copy()
        data[rng.integers(data.size, size=2)] = rng.integers(256, size=2)
        try:
            arrays = load(data.tobytes())
        except MXNetError:
            refused += 1
        else:
            values = arrays.values() if isinstance(arrays, dict) else arrays
            assert sum(array.nbytes for array in values) < data.size
    assert refused > 100
