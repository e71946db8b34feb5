"""From an ONNX file to its messages and their arrays. Nothing in a file is taken on trust."""

import math
import os
import stat
from collections import Counter
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mxfront._core.dtypes import DType
from mxfront._core.errors import MXNetError
from mxfront._core.extras import onnx_library
from mxfront._ops.operation import MAX_RANK
from mxfront._ops.registry import Array
from mxfront.onnx._import.errors import LimitError, Unsupported

MAX_BYTES = 2**31 - 1  # Of a protocol buffer.
_MOST_GROWTH, _LEEWAY = 16, 1 << 28  # From the bytes of a file to those of its arrays.
_REREADS = 4  # Tensors may share external data, but not so as to multiply it.
# By ONNX's codes. A saved graph may have those, and must load without the `onnx` library.
_DTYPES: dict[int, DType] = {
    1: np.float32,
    10: np.float16,
    11: np.float64,
    9: np.bool_,
    2: np.uint8,
    4: np.uint16,
    12: np.uint32,
    13: np.uint64,
    3: np.int8,
    5: np.int16,
    6: np.int32,
    7: np.int64,
}


class Narrow(NamedTuple):
    """An element type that we lack, by its name in `ml_dtypes`, and ours that holds its values."""

    name: str
    bits: int
    holder: DType = np.float32


NARROW = {
    16: Narrow("bfloat16", 16),
    17: Narrow("float8_e4m3fn", 8),
    18: Narrow("float8_e4m3fnuz", 8),
    19: Narrow("float8_e5m2", 8),
    20: Narrow("float8_e5m2fnuz", 8),
    21: Narrow("uint4", 4, np.uint8),
    22: Narrow("int4", 4, np.int8),
    23: Narrow("float4_e2m1fn", 4),
    25: Narrow("uint2", 2, np.uint8),
    26: Narrow("int2", 2, np.int8),
}


def dtype_of(code: int) -> DType:
    """Return the dtype for one of ONNX's element types."""
    if code in NARROW:
        return NARROW[code].holder
    if code not in _DTYPES:
        name = onnx_library("onnx").TensorProto.DataType.Name(code).lower()
        raise Unsupported(f"the dtype {name} is not supported")
    return _DTYPES[code]


def dtype_named(name: str) -> DType:
    """Like `dtype_of`, for a name such as "FLOAT"."""
    return dtype_of(onnx_library("onnx").TensorProto.DataType.Value(name))


def _opened(path: Path) -> Any:
    """Open a file to read. Opening a pipe in the usual way would wait for a writer."""
    flags = getattr(os, "O_NONBLOCK", 0)
    file = open(path, "rb", opener=lambda name, mode: os.open(name, mode | flags))  # noqa: SIM115
    if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
        file.close()
        raise MXNetError(f"{path} is not a regular file")
    return file


class Source:
    """A model, given as a path, an open file or a `ModelProto`, and the data beside it."""

    def __init__(self, given: Any) -> None:
        onnx = onnx_library("onnx")
        is_path = isinstance(given, str | os.PathLike)
        self._path = Path(given) if is_path else None
        self.name = str(given) if is_path else "the ONNX model"
        self._bytes_read: Counter[tuple[int, int]] = Counter()
        self._unpacked = 0
        if isinstance(given, onnx.ModelProto):
            self.model = given
        elif self._path:
            with _opened(self._path) as file:
                if os.fstat(file.fileno()).st_size > MAX_BYTES:
                    raise MXNetError(f"{self.name} is no ONNX model: none is larger than 2 GB")
                self.model = self._parsed(file.read())
        elif hasattr(given, "read"):
            self.model = self._parsed(given.read())
        else:
            raise TypeError(f"expected a path or an open file, got {type(given).__name__}")
        if not self.model.graph.output:
            raise MXNetError(f"{self.name} is no ONNX model, or it has no outputs")

    @cached_property
    def _size(self) -> int:
        return int(self.model.ByteSize())

    def _parsed(self, data: bytes) -> Any:
        self._size = len(data)
        try:
            return onnx_library("onnx").load_model_from_string(data)
        except onnx_library("google.protobuf.message").DecodeError as error:
            raise MXNetError(f"{self.name} is damaged, or no ONNX model: {error}") from None

    def array(self, tensor: Any, is_inner: bool) -> Array:
        """Return the elements of a `TensorProto`. One in a function is read at every call."""
        dtype, shape = np.dtype(dtype_of(tensor.data_type)), tuple(tensor.dims)
        if len(shape) > MAX_RANK or any(size < 0 for size in shape):
            raise MXNetError(f"{shape!r:.200} is no valid shape")
        if tensor.data_location == tensor.EXTERNAL:
            flat = self._external(tensor, dtype)
        else:
            flat = onnx_library("onnx.numpy_helper").to_array(tensor)
            self._unpacked += flat.nbytes * is_inner
            if self._unpacked > _LEEWAY and self._unpacked > _MOST_GROWTH * self._size:
                raise LimitError("its functions repeat too many large constants")
        values: Array = flat.reshape(shape).astype(dtype, copy=False)
        # Any byte but 0 is true, which NumPy's own operators do not allow for.
        return values.view(np.uint8) != 0 if dtype.kind == "b" else values

    def _external(self, tensor: Any, dtype: np.dtype[Any]) -> Array:
        facts = {entry.key: entry.value for entry in tensor.external_data}
        path, narrow = self._beside(facts.get("location", "")), NARROW.get(tensor.data_type)
        size = (math.prod(tensor.dims) * (narrow.bits if narrow else 8 * dtype.itemsize) + 7) // 8
        offset, length = int(facts.get("offset", 0)), int(facts.get("length", size))
        with _opened(path) as file:
            status = os.fstat(file.fileno())
            if length != size or not 0 <= offset <= status.st_size - size:
                raise MXNetError(
                    f"expected {size} bytes within the {status.st_size} of {path}, "
                    f"got {length} from {offset}"
                )
            self._bytes_read[key := (status.st_dev, status.st_ino)] += size
            if self._bytes_read[key] > _REREADS * status.st_size:
                raise LimitError(f"its tensors read {path} more than {_REREADS} times over")
            data = np.fromfile(file, np.uint8, size, offset=offset)
        if narrow is None:
            return data.view(dtype.newbyteorder("<"))
        whole = type(tensor)(dims=tensor.dims, data_type=tensor.data_type, raw_data=data.tobytes())
        unpacked: Array = onnx_library("onnx.numpy_helper").to_array(whole)
        return unpacked

    def _beside(self, location: str) -> Path:
        """A model may be a link into a cache, as its data then is, so both folders count."""
        if self._path is None:
            raise MXNetError("a model with external data must be given by its path")
        relative, folder = Path(location), self._path.parent
        path = (folder / relative).resolve()
        is_beside = (
            path.is_relative_to(folder.resolve()) or path.parent == self._path.resolve().parent
        )
        if relative.anchor or ".." in relative.parts or not is_beside:
            raise MXNetError(
                f"its data must be in the model's folder, and {location!r:.200} is not"
            )
        return path
