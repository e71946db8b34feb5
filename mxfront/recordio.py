"""Reading and writing RecordIO files, and packing labelled pictures into records."""

import io
import os
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import IO, Any, NamedTuple, Self, TextIO, cast

import numpy as np

from mxfront._core.errors import MXNetError
from mxfront._core.locks import fork_safe_lock
from mxfront._formats import recordio as _format
from mxfront._formats.files import FilePath, describe, local, reporting, write_all
from mxfront._formats.shards import is_pipe
from mxfront._ops.image.opencv import _opencv, decoded
from mxfront._ops.registry import Array

__all__ = [
    "IRHeader",
    "MXIndexedRecordIO",
    "MXRecordIO",
    "pack",
    "pack_img",
    "unpack",
    "unpack_img",
]


class MXRecordIO:
    """A file of byte strings, read (`flag="r"`) or written (`"w"`) in order.

    A reader keeps working in a forked process, and its pickled copy starts at the first record.
    """

    _reader: _format.Reader | _format.PipeReader | None = None
    _writer: IO[bytes] | None = None
    _in_order = True  # So a pipe need not be kept.
    is_open = False

    def __init__(self, uri: FilePath, flag: str) -> None:
        self.uri, self.flag = uri, flag
        self.open()

    def open(self) -> None:
        """Open the file at its start. For a writer, that empties it."""
        if self.flag not in ("r", "w"):
            raise ValueError(f"expected 'r' or 'w' for flag, got {self.flag!r}")
        self.close()
        self.writable = self.flag == "w"
        if self.writable:
            with reporting("write", self.uri):
                # Without a buffer, which a forked process would write a second time.
                self._writer = open(local(self.uri), "wb", buffering=0)  # noqa: SIM115
            self._lock = fork_safe_lock()
        elif self._in_order and is_pipe(local(self.uri)):
            self._reader = _format.PipeReader(self.uri)
        else:
            self._reader = _format.Reader(self.uri)
        self._position, self.pid, self.is_open = 0, os.getpid(), True

    def close(self) -> None:
        writer, self._reader, self._writer, self.is_open = self._writer, None, None, False
        if writer is not None:
            writer.close()

    def reset(self) -> None:
        """Go back to the first record. For a writer, that empties the file."""
        if self._reader is None or not self._reader.piped:
            self.open()
        elif not self._in_order or not self._position:
            self._position = 0
        elif os.path.exists(os.path.realpath(local(self.uri))):  # Its writer can start again.
            self.open()
        else:
            raise MXNetError(
                f"{describe(self.uri)} is a pipe without a name, and is read only once"
            )

    def write(self, buf: bytes) -> None:
        """Append a record. If that fails, the file is as it was."""
        writer = self._writable()
        if isinstance(buf, str):
            raise TypeError("expected bytes for a record, got a str: encode it first")
        stored = _format.encoded(bytes(memoryview(buf)))
        with self._appending():
            write_all(writer, stored)
            self._position += len(stored)

    @contextmanager
    def _appending(self, *others: IO[bytes]) -> Iterator[None]:
        writer = self._writable()
        with self._lock:
            position = self._position
            try:
                with _format.all_or_nothing(writer, *others):
                    yield
            except BaseException:
                self._position = position
                raise

    def read(self) -> bytes | None:
        """Return the next record, or None after the last."""
        record, self._position = self._readable().read(self._position)
        return record

    def _readable(self) -> _format.Reader | _format.PipeReader:
        if self._reader is None:
            raise AssertionError(f"{describe(self.uri)} is not open for reading")
        return self._reader

    def _writable(self) -> IO[bytes]:
        if self._writer is None or self._writer.closed:
            raise AssertionError(f"{describe(self.uri)} is not open for writing")
        if self.pid != os.getpid():
            raise RuntimeError(f"only the process that opened {describe(self.uri)} may write it")
        return self._writer

    def _check_pid(self, allow_reset: bool = False) -> None:
        """Refuse a writer that came through a fork. A reader needs no care."""
        if self.writable:
            self._writable()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __del__(self) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        if self._writer is not None:
            raise TypeError("cannot pickle an open RecordIO writer: its copy would empty the file")
        if self._reader is not None and self._reader.piped:
            raise TypeError("cannot pickle the reader of a pipe: its copy would find nothing")
        return {**vars(self), "_reader": None, "_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self.is_open:
            self.open()


class MXIndexedRecordIO(MXRecordIO):
    """A RecordIO file with a text index, which finds a record by its key.

    `keys` lists the keys in order, and `idx` maps each to a byte position. Threads may call
    `read_idx` at once.
    """

    fidx: TextIO | None = None
    _in_order = False

    def __init__(
        self, idx_path: FilePath, uri: FilePath, flag: str, key_type: Callable[[Any], Any] = int
    ) -> None:
        self.idx_path, self.key_type = idx_path, key_type
        super().__init__(uri, flag)

    def open(self) -> None:
        super().open()
        entries = [] if self.writable else self._seekable().index(self.idx_path, self.key_type)
        self.idx, self.keys = dict(entries), [key for key, _ in entries]
        if len(self.idx) < len(entries) and not os.path.isfile(local(self.idx_path)):
            raise MXNetError(f"{describe(self.idx_path)}: expected indexes that share no key")
        if self.writable:
            index = open(local(self.idx_path), "wb", buffering=0)  # noqa: SIM115
            self.fidx = io.TextIOWrapper(index, "utf-8", newline="\n", write_through=True)

    def close(self) -> None:
        super().close()
        if self.fidx is not None:
            self.fidx.close()
            self.fidx = None

    def _seekable(self) -> _format.Reader:
        return cast(_format.Reader, self._readable())

    def seek(self, idx: Hashable) -> None:
        """Make the record with this key the next that `read` returns."""
        self._readable()
        self._position = self.idx[idx]

    def tell(self) -> int:
        """Return the byte position of the next record."""
        return self._position

    def read_idx(self, idx: Hashable) -> bytes:
        """Return the record with this key."""
        record, self._position = self._seekable().record(self.idx[idx])
        return record

    def write_idx(self, idx: Hashable, buf: bytes) -> None:
        """Append a record under a key. If that fails, both files are as they were."""
        key = self.key_type(idx)
        if {"\t", "\n", "\r"} & set(str(key)):
            raise ValueError(f"expected a key without tabs or line ends, got {key!r:.80}")
        self._writable()
        index = cast(TextIO, self.fidx).buffer
        with self._appending(index):
            position = self.tell()
            self.write(buf)
            write_all(index, f"{key!s}\t{position}\n".encode())
            self.idx[key] = position
            self.keys.append(key)


class IRHeader(NamedTuple):
    """What precedes a picture in its record. `flag` counts the labels, and is 0 for one number."""

    flag: int
    label: Any
    id: int
    id2: int


def pack(header: tuple[int, Any, int, int], s: bytes) -> bytes:
    """Return a record of a header and some bytes. The header's `flag` is worked out anew."""
    return _format.pack(*IRHeader(*header)[1:], s)


def unpack(s: bytes) -> tuple[IRHeader, bytes]:
    """Split a record into its header and its content."""
    header, content = _format.unpack(s)
    return IRHeader(*header), content


def pack_img(
    header: tuple[int, Any, int, int], img: Array, quality: int = 95, img_fmt: str = ".jpg"
) -> bytes:
    """Return a record of a BGR picture. `quality` is up to 100 for JPEG, and up to 9 for PNG."""
    with _opencv() as cv2:
        jpeg = [cv2.IMWRITE_JPEG_QUALITY, quality]
        png = [cv2.IMWRITE_PNG_COMPRESSION, min(quality, 9)]
        settings = {".jpg": jpeg, ".jpeg": jpeg, ".png": png}.get(img_fmt.lower(), [])
        encoded, content = cv2.imencode(img_fmt, np.asarray(img), settings)
    if not encoded:
        raise ValueError(f"OpenCV cannot encode this picture as {img_fmt}")
    return pack(header, content.tobytes())


def unpack_img(s: bytes, iscolor: int = -1) -> tuple[IRHeader, Array]:
    """Return a record's header and BGR picture: colour (1), grey (0) or as it was stored (-1)."""
    header, content = unpack(s)
    try:
        return header, decoded(bytes(content), iscolor)
    except ValueError as error:
        raise MXNetError(f"the record with id {header.id}: {error}") from None
