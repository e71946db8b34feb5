"""From an ONNX file to its messages and their arrays. Nothing in a file is taken on trust."""

import math
import os
import stat
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from mxfront._core.dtypes import DType
from mxfront._core.errors import MXNetError
from mxfront._core.extras import onnx_library
from mxfront._ops.operation import MAX_RANK
from mxfront._ops.registry import Array
from mxfront.onnx._import.errors import LimitError, Unsupported

MAX_BYTES = 2**31 - 1  # Of a protocol buffer.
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


def dtype_of(code: int) -> DType:
    """Return the dtype for one of ONNX's element types."""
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

    def _parsed(self, data: bytes) -> Any:
        try:
            return onnx_library("onnx").load_model_from_string(data)
        except onnx_library("google.protobuf.message").DecodeError as error:
            raise MXNetError(f"{self.name} is damaged, or no ONNX model: {error}") from None

    def array(self, tensor: Any) -> Array:
        """Return the elements of a `TensorProto`."""
        dtype, shape = np.dtype(dtype_of(tensor.data_type)), tuple(tensor.dims)
        if len(shape) > MAX_RANK or any(size < 0 for size in shape):
            raise MXNetError(f"{shape!r:.200} is no valid shape")
        if tensor.data_location == tensor.EXTERNAL:
            flat = self._external(tensor, dtype)
        else:
            flat = onnx_library("onnx.numpy_helper").to_array(tensor)
        values: Array = flat.reshape(shape)
        # Any byte but 0 is true, which NumPy's own operators do not allow for.
        return values.view(np.uint8) != 0 if dtype.kind == "b" else values

    def _external(self, tensor: Any, dtype: np.dtype[Any]) -> Array:
        facts = {entry.key: entry.value for entry in tensor.external_data}
        path, size = (
            self._beside(facts.get("location", "")),
            math.prod(tensor.dims) * dtype.itemsize,
        )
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
            stored = np.fromfile(file, dtype.newbyteorder("<"), size // dtype.itemsize, "", offset)
        return stored.astype(dtype, copy=False)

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
