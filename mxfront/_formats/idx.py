"""IDX files of bytes, in which MNIST is published.

One starts with 0x800 plus its number of axes, and then their sizes, all as big-endian uint32.
"""

import gzip
import math
import struct
import zlib

import numpy as np
from numpy.typing import NDArray

from mxfront._core.errors import MXNetError
from mxfront._formats.files import FilePath, describe, impostor, opened

_OF_BYTES = 0x800


def read(path: FilePath, ndim: int, *, gzipped: bool = False) -> NDArray[np.uint8]:
    """Return the read-only array in a file, which must have `ndim` axes."""
    name = describe(path)
    with opened(path) as file:
        content = file.read()
    if gzipped:
        try:
            content = gzip.decompress(content)
        except (OSError, EOFError, zlib.error) as error:
            raise MXNetError(f"{name} is no whole, gzipped IDX file: {error}") from error
    header = struct.Struct(f">{1 + ndim}I")
    magic, *shape = header.unpack(content[: header.size].ljust(header.size, b"\0"))
    if magic != _OF_BYTES + ndim:
        actual = impostor(content) or "something else"
        raise MXNetError(f"{name}: expected an IDX file of {ndim} axes, but the file is {actual}")
    needed = header.size + math.prod(shape)
    if len(content) < needed:
        raise MXNetError(f"{name} is cut short: it ends at byte {len(content)} of {needed}")
    return np.frombuffer(content, np.uint8, math.prod(shape), header.size).reshape(shape)
