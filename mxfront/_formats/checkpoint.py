"""Weights and their companions (a graph, optimizer states), replaced as if they were one file.

No system renames two files at once. So before the weights are replaced, each companion that is to
change gives way to a note with both its versions and the hash of the new weights. Whenever the
save is killed, the weights then tell which version goes with them.
"""

import hashlib
import io
import os
import struct
from collections.abc import Callable, Mapping
from contextlib import suppress
from types import SimpleNamespace
from typing import Any, cast

from mxfront._core.errors import MXNetError
from mxfront._formats import files

_SIGN = b"A save of this checkpoint was cut short. Load it with mxfront, and save it again.\n"
# The new weights' SHA-256, and the sizes of the three parts that follow it: the name of their
# file, the old version and the new one.
_HEADER = struct.Struct("<32s3Q")


def save(weights: str, write: Callable[[Any], object], companions: Mapping[str, bytes]) -> None:
    """Replace the file `weights` by what `write(stream)` writes, and the files in `companions`."""
    notes = _notes(weights, write, companions)
    try:
        with files.replacing(weights) as stream:
            write(SimpleNamespace(write=stream.write, name=weights))  # For errors' sake.
            stream.flush()  # The weights are what fills a disk, so nothing changes before this.
            _write(notes)
        _write(companions)
    except BaseException:
        with suppress(MXNetError):
            _write({path: _content(path) for path in notes})
        raise


def companion(file: files.PathOrFile, weights: files.PathOrFile | None = None) -> files.PathOrFile:
    """Return `file` or, if a killed save left a note there, the version that fits the weights.

    By default those are the weights that the save was to replace.
    """
    if not _is_regular(file):
        return file
    path = files.describe(file)
    with files.opened(file) as stream:
        if stream.read(len(_SIGN)) != _SIGN:
            return file
        header, parts = stream.read(_HEADER.size), stream.read()
    digest, *sizes = _HEADER.unpack(header.ljust(_HEADER.size, b"\xff"))
    if sum(sizes) != len(parts):
        return file  # It is damaged, as its reader will say.
    name, old, new = map(io.BytesIO(parts).read, sizes)
    if weights is None or not _is_regular(weights):
        weights = os.path.join(os.path.dirname(path), os.path.basename(os.fsdecode(name)))
    version = io.BytesIO(new if _digest(weights) == digest else old)
    version.name = path
    return version


def _notes(
    weights: str, write: Callable[[Any], object], companions: Mapping[str, bytes]
) -> dict[str, bytes]:
    name = os.fsencode(os.path.basename(weights))
    changes = {
        path: (name, old, new)
        for path, new in companions.items()
        if _is_regular(path) and ((old := _content(path)) != new or companion(path) is not path)
    }
    coming = hashlib.sha256()
    if changes:
        write(SimpleNamespace(write=coming.update))
    return {
        path: b"".join([_SIGN, _HEADER.pack(coming.digest(), *map(len, parts)), *parts])
        for path, parts in changes.items()
    }


def _content(path: str) -> bytes:
    with files.opened(companion(path)) as stream:
        return stream.read()


def _write(contents: Mapping[str, bytes]) -> None:
    for path, data in contents.items():
        with files.replacing(path) as stream:
            stream.write(data)


def _digest(file: files.PathOrFile) -> bytes | None:
    if not _is_regular(file):
        return None
    with files.opened(file) as stream:
        return hashlib.file_digest(cast("io.BufferedReader", stream), "sha256").digest()


def _is_regular(file: files.PathOrFile) -> bool:
    return isinstance(file, str | bytes | os.PathLike) and os.path.isfile(files.local(file))
