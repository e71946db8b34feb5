"""The one reader of IDX files, plain and gzipped."""

import gzip
import struct

import pytest

from mxfront import MXNetError
from mxfront._formats import idx

WHOLE = struct.pack(">3I", 0x802, 2, 3) + bytes(range(6))


def read(folder, content, gzipped):
    (folder / "a").write_bytes(content)
    return idx.read(folder / "a", 2, gzipped=gzipped)


@pytest.mark.parametrize("gzipped", [False, True])
def test_a_file_gives_its_rows(tmp_path, gzipped):
    content = gzip.compress(WHOLE) if gzipped else WHOLE
    assert read(tmp_path, content, gzipped).tolist() == [[0, 1, 2], [3, 4, 5]]


@pytest.mark.parametrize(
    ("content", "gzipped", "message"),
    [
        (b"", False, "expected an IDX file of 2 axes"),
        (WHOLE[:-1], False, "ends at byte 17 of 18"),
        (struct.pack(">3I", 0x802, 2**31, 2**31), False, "is cut short"),
        (gzip.compress(WHOLE), False, "is a gzip archive"),
        (gzip.compress(WHOLE)[:-9], True, "no whole, gzipped IDX file"),
        (WHOLE, True, "no whole, gzipped IDX file"),
    ],
    ids=["empty", "cut", "huge", "packed", "cut archive", "not packed"],
)
def test_a_fault_is_named(tmp_path, content, gzipped, message):
    with pytest.raises(MXNetError, match=message):
        read(tmp_path, content, gzipped)
