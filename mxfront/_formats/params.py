"""MXNet's ``.params`` format: bytes to NumPy arrays and back. docs/files.md gives the layout."""

import io
import math
import struct
import zipfile
import zlib
from collections.abc import Sequence
from tokenize import TokenError
from typing import IO, Any, TypeAlias

import numpy as np

from mxfront._core.errors import MXNetError
from mxfront._formats.files import impostor, write_all

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]

_FILE_MAGIC = struct.pack("<Q", 0x112)
_ZIP_MAGICS, _NPY_MAGIC = (b"PK\3\4", b"PK\5\6"), b"\x93NUMPY"  # MXNet 2.0 writes NumPy's files.
_V1, _V2, _V3 = 0xF993FAC8, 0xF993FAC9, 0xF993FACA

# A dtype's position is its code.
_DTYPES = tuple(map(np.dtype, ("<f4", "<f8", "<f2", "u1", "<i4", "i1", "<i8", "?")))
_UNSUPPORTED_DTYPES = {8: "int16", 9: "uint16", 10: "uint32", 11: "uint64", 12: "bfloat16"}

_UNDEFINED, _DENSE = -1, 0
_SPARSE = {1: "row_sparse", 2: "csr"}
_SPARSE_PARTS = ("data", "format", "shape")  # In a folder of an archive.
_CPU = (1, 0)

_MAX_NDIM = 64  # NumPy's limit.
_FIRST_CHUNK = 1 << 16
_MAX_READ = 1 << 24  # Bounds the copy that a wrapper, such as a decompressor, makes per call.


def read(stream: IO[bytes], source: str) -> list[Array] | dict[str, Array]:
    """Read a whole file: a dict if its arrays have names, otherwise a list.

    The arrays are new, writable, aligned and C-contiguous. The stream is left just after the last
    name. `source` names the file in errors.
    """
    reader = _Reader(stream, source)
    head = reader.up_to(len(_FILE_MAGIC))
    if head.startswith(_NPY_MAGIC):
        reader.place = "the array"
        return [_read_npy(reader, head)]
    if head.startswith(_ZIP_MAGICS):
        return _read_npz(reader.rewound(head), source)
    reader.check_magic(head)
    _reserved, count = reader.unpack("<QQ")
    arrays = []
    for index in range(count):
        reader.place = f"array {index + 1} of {count}"
        arrays.append(_read_array(reader))

    reader.place = "the list of names"
    (name_count,) = reader.unpack("<Q")
    if name_count == 0:
        return arrays
    if name_count != count:
        raise reader.corrupt(f"has {name_count} names for {count} arrays")
    return {_read_name(reader): array for array in arrays}


def write(
    stream: IO[bytes], arrays: Sequence[Array], names: Sequence[str] | None, np_shape: bool = False
) -> None:
    """Write a file that MXNet 1.9.1 loads. Bad arguments raise before anything is written.

    With `np_shape` the records are version 3, for its NumPy mode. Otherwise it cannot load an array
    without dimensions, so one is written with the shape (1,).
    """
    if names is not None and len(names) != len(arrays):
        raise ValueError(f"got {len(names)} names for {len(arrays)} arrays")
    version, least = (_V3, ()) if np_shape else (_V2, (1,))
    headers = [_header(version, array.shape or least, array.dtype) for array in arrays]
    labels = [_name_record(name) for name in names or ()]

    write_all(stream, _FILE_MAGIC + struct.pack("<QQ", 0, len(arrays)))
    for header, array in zip(headers, arrays, strict=True):
        write_all(stream, header)
        write_all(stream, _data(array))
    write_all(stream, struct.pack("<Q", len(labels)) + b"".join(labels))


def read_record(data: bytes | bytearray, source: str) -> Array:
    """Read one array's record, which is the state of a pickled NDArray."""
    reader = _Reader(io.BytesIO(data), source)
    reader.place = "the array"
    return _read_array(reader)


def write_record(array: Array, np_shape: bool = False) -> bytes:
    """Return one array's record. One without dimensions keeps its shape, as version 3 allows."""
    version = _V3 if np_shape or not array.ndim else _V2
    return _header(version, array.shape, array.dtype) + _data(array)


class _Reader:
    """Exact reads from a stream, which never take a size in the file on trust."""

    def __init__(self, stream: IO[bytes], source: str, *, measure: bool = True) -> None:
        self.place = "the header"  # The part being read, for errors.
        self._stream = stream
        self._source = source
        self._end: int | None = None
        if measure and hasattr(stream, "seekable") and stream.seekable():
            start = stream.tell()
            stream.seek(0, io.SEEK_END)
            self._end = stream.tell()
            stream.seek(start)

    def error(self, cause: str) -> MXNetError:
        return MXNetError(f"cannot load {self._source}: {cause}")

    def corrupt(self, fault: str) -> MXNetError:
        return self.error(f"the file is corrupt: {self.place} {fault}")

    def rewound(self, head: bytes) -> IO[bytes]:
        """Return the whole file as a stream that can seek, though `head` is read already."""
        return io.BytesIO(head + self._stream.read()) if self._end is None else self._stream

    def check_magic(self, head: bytes) -> None:
        """Accept the number that opens a file, or say what the file is instead."""
        if not head:
            raise self.error("the file is empty")
        if _FILE_MAGIC.startswith(head):
            return  # If it is cut short, the next read says so.
        head += self.up_to(1024)
        kind = impostor(head)
        if kind is None and head.lstrip().startswith(b"{"):
            kind = "JSON, perhaps a symbol, and holds no arrays"
        raise self.error(f"the file is {kind or f'not in .params format: it starts {head[:8]!r}'}")

    def unpack(self, layout: str) -> tuple[int, ...]:
        size = struct.calcsize(layout)
        data = self.up_to(size)
        if len(data) < size:
            raise self.error(f"the file is truncated: it ends in {self.place}")
        return struct.unpack(layout, data)

    def values(self, count: int, dtype: np.dtype[Any]) -> Array:
        """Read `count` elements into a new vector."""
        size = count * dtype.itemsize
        if self._end is not None and size > (left := self._end - self._stream.tell()):
            raise self._too_short(size, left)
        # Where the length is unknown, as in a pipe, the vector grows only as data arrives.
        vector = np.empty(min(count, _FIRST_CHUNK) if self._end is None else count, dtype)
        filled = 0
        while True:
            filled += self._fill(vector.view(np.uint8).data[filled:])
            if filled == size:
                return vector
            if filled < vector.nbytes:
                raise self._too_short(size, filled)
            vector.resize(min(count, 2 * vector.size), refcheck=False)

    def _too_short(self, needed: int, left: int) -> MXNetError:
        return self.error(
            f"the file is truncated or corrupt: {self.place} needs {needed:,} bytes, "
            f"but only {left:,} remain"
        )

    def up_to(self, size: int) -> bytes:
        data = b""
        while len(data) < size and (more := self._stream.read(size - len(data))):
            data += more
        return data

    def _fill(self, buffer: memoryview) -> int:
        """Read until `buffer` is full or the stream ends, and return the number of bytes."""
        readinto = getattr(self._stream, "readinto", self._copy_into)
        filled = 0
        while filled < len(buffer) and (got := readinto(buffer[filled : filled + _MAX_READ])):
            filled += got
        return filled

    def _copy_into(self, buffer: memoryview) -> int:
        data = self._stream.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


def _read_array(reader: _Reader) -> Array:
    shape = _read_shape(reader)
    _device_type, _device_id, code = reader.unpack("<iii")
    if code in _UNSUPPORTED_DTYPES:
        raise reader.error(f"{reader.place} is {_UNSUPPORTED_DTYPES[code]}, which is not supported")
    if not 0 <= code < len(_DTYPES):
        raise reader.corrupt(f"has the unknown dtype code {code}")
    return _read_elements(reader, shape, _DTYPES[code])


def _read_elements(reader: _Reader, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    if min(shape, default=0) < 0:
        raise reader.corrupt(f"has the impossible shape {shape}")
    values = reader.values(math.prod(shape), dtype)
    if values.dtype == np.bool_:
        # Compiled kernels rely on a bool's byte being 0 or 1.
        octets = values.view(np.uint8)
        np.minimum(octets, 1, out=octets)
    try:
        return values.astype(values.dtype.type, copy=False).reshape(shape)
    except ValueError:  # Beside a 0, the other sizes may be too large for any array.
        raise reader.corrupt(f"has the impossible shape {shape}") from None


def _read_shape(reader: _Reader) -> tuple[int, ...]:
    """Read a record as far as the end of its shape, where the four versions come to agree."""
    (version,) = reader.unpack("<I")
    has_storage_type = version in (_V2, _V3)
    if has_storage_type:
        _check_dense(reader)
    if has_storage_type or version == _V1:
        (ndim,), size_code = reader.unpack("<i"), "q"
    elif version <= _MAX_NDIM:
        ndim, size_code = version, "I"  # Version 0 has no magic number.
    else:
        raise reader.corrupt(f"starts with the unknown magic number {version:#x}")

    # With a storage type, no dimensions mean a scalar. MXNet writes those in version 2 as well,
    # though it cannot read them back.
    if ndim == (-1 if has_storage_type else 0):
        raise _placeholder(reader)
    if not 0 <= ndim <= _MAX_NDIM:
        raise reader.corrupt(f"has {ndim} dimensions, and the limit is {_MAX_NDIM}")
    return reader.unpack(f"<{ndim}{size_code}")


def _check_dense(reader: _Reader) -> None:
    (storage,) = reader.unpack("<i")
    if storage in _SPARSE:
        raise reader.error(f"{reader.place} is sparse ({_SPARSE[storage]}), which is not supported")
    if storage == _UNDEFINED:
        raise _placeholder(reader)
    if storage != _DENSE:
        raise reader.corrupt(f"has the unknown storage type {storage}")


def _placeholder(reader: _Reader) -> MXNetError:
    return reader.error(f"{reader.place} has no shape: it was never initialised, or is corrupt")


def _read_name(reader: _Reader) -> str:
    (size,) = reader.unpack("<Q")
    try:
        return reader.values(size, np.dtype(np.uint8)).tobytes().decode()
    except UnicodeDecodeError:
        raise reader.corrupt("is not UTF-8") from None


def _read_npz(stream: IO[bytes], source: str) -> dict[str, Array]:
    arrays = {}
    try:
        with zipfile.ZipFile(stream) as archive:
            members = dict.fromkeys(name for name in archive.namelist() if name.endswith(".npy"))
            if archive.namelist() and not members:
                raise MXNetError(f"cannot load {source}: the file is {impostor(_ZIP_MAGICS[0])}")
            for member in members:
                with archive.open(member) as content:
                    # Only the archive's word tells how long a member is.
                    reader = _Reader(content, source, measure=False)
                    name = member.removesuffix(".npy")
                    reader.place = f"the array {name!r}"
                    folder = name[: name.rfind("/") + 1]
                    if all(f"{folder}{part}.npy" in members for part in _SPARSE_PARTS):
                        raise reader.error(f"{reader.place} is sparse, which is not supported")
                    arrays[name] = _read_npy(reader, reader.up_to(np.lib.format.MAGIC_LEN))
    except MXNetError:
        raise
    except (zipfile.BadZipFile, zlib.error, RuntimeError, ValueError) as error:
        raise MXNetError(
            f"cannot load {source}: the file is a ZIP archive that is truncated or corrupt: {error}"
        ) from None
    return arrays


def _read_npy(reader: _Reader, head: bytes) -> Array:
    """Read an array in NumPy's format. `np.load` would allocate whatever its header asks for."""
    npy = np.lib.format
    try:
        first = npy.read_magic(io.BytesIO(head)) == (1, 0)
        layout = "<H" if first else "<I"
        (size,) = reader.unpack(layout)
        header = io.BytesIO(struct.pack(layout, size) + reader.up_to(min(size, _FIRST_CHUNK)))
        parse = npy.read_array_header_1_0 if first else npy.read_array_header_2_0
        shape, fortran_order, dtype = parse(header)
    except (ValueError, TypeError, SyntaxError, TokenError):
        raise reader.corrupt("has no header that NumPy can read") from None
    if dtype.newbyteorder("<") not in _DTYPES:
        kind = "made of Python objects" if dtype.hasobject else dtype
        raise reader.error(f"{reader.place} is {kind}, which is not supported")
    if fortran_order:
        return _read_elements(reader, shape[::-1], dtype).T.copy()
    return _read_elements(reader, shape, dtype)


def _header(version: int, shape: tuple[int, ...], dtype: np.dtype[Any]) -> bytes:
    stored = dtype.newbyteorder("<")
    if stored not in _DTYPES:
        raise MXNetError(f"cannot save an array of dtype {dtype}: MXNet has no such type")
    fields = (version, _DENSE, len(shape), *shape, *_CPU, _DTYPES.index(stored))
    return struct.pack(f"<Iii{len(shape)}qiii", *fields)


def _data(array: Array) -> memoryview:
    """Return the elements as little-endian bytes in C order, without a copy if they are that."""
    stored = np.ascontiguousarray(array, array.dtype.newbyteorder("<"))
    return stored.reshape(-1).view(np.uint8).data


def _name_record(name: str) -> bytes:
    if "\0" in name:  # MXNet would cut the name there, and could lose an array to a clash.
        raise MXNetError(f"cannot save an array under the name {name!r}: it contains NUL")
    encoded = name.encode()
    return struct.pack("<Q", len(encoded)) + encoded
