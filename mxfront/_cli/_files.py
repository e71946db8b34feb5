"""Reading the user's arrays, images and class names, and writing the outputs."""

import os
import zipfile
import zlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from types import ModuleType

import numpy as np
from numpy.lib.npyio import NpzFile

from mxfront._cli._terminal import CommandError, listing
from mxfront._formats.files import local, replacing
from mxfront._ops.image.opencv import decoded
from mxfront._ops.registry import Array

ARRAY_SUFFIXES = (".npy", ".npz")

# NumPy lets through whatever its header parser and the zip reader raise.
_DAMAGE = (
    *(ValueError, EOFError, OverflowError, MemoryError, SyntaxError, TokenError),
    *(zipfile.BadZipFile, zlib.error, RuntimeError),
)


def path(text: str) -> Path:
    """An argument that names a file, with or without `file://`."""
    return Path(local(text))


def read_arrays(file: Path, names: Collection[str]) -> dict[str, Array]:
    """The array for each of `names`. A file's only array serves a model's only input."""
    try:
        if file.suffix.lower() == ".npy":
            # Mapped, so that a header cannot ask for more memory than the file could fill.
            only = np.lib.format.open_memmap(file, mode="r")
            arrays = _select(file, {"an unnamed array": only}, names)
        else:
            with file.open("rb") as stream, NpzFile(stream, allow_pickle=False) as stored:
                arrays = _select(file, stored, names)
    except _DAMAGE as error:
        raise CommandError(
            f"{file} is damaged, is not really an {file.suffix} file, "
            "or holds Python objects, which are never loaded"
        ) from error
    for name, array in arrays.items():
        if array.dtype.kind not in "biuf":
            raise CommandError(f"{file}: {name} must hold real numbers, not {array.dtype}")
        if array.size == 0:
            raise CommandError(f"{file}: {name} is empty, of shape {array.shape}")
    return arrays


def _select(file: Path, stored: Mapping[str, Array], names: Collection[str]) -> dict[str, Array]:
    keys = list(stored)
    if len(keys) == len(names) == 1:
        return {name: np.atleast_1d(stored[keys[0]]) for name in names}
    if not set(names).issubset(keys):
        raise CommandError(
            f"the model needs an .npz file with {listing(names)}, "
            f"but {file} holds {listing(keys) or 'nothing'}"
        )
    return {name: np.atleast_1d(stored[name]) for name in names}


def opencv() -> ModuleType:
    """OpenCV, which is optional."""
    try:
        import cv2
    except ImportError as error:
        raise CommandError(
            f"images need the 'image' extra: pip install 'mxfront[image]' ({error})"
        ) from error
    return cv2


def read_image(file: Path) -> Array:
    """Eight-bit pixels, upright and without alpha: height x width, or that x 3 in BGR order."""
    content, mode = file.read_bytes(), opencv().IMREAD_ANYCOLOR
    try:
        with _silenced():
            pixels: Array = decoded(content, mode)
    except ValueError as error:
        raise CommandError(
            f"{file} is not a readable image, and is not named .npy or .npz ({error})"
        ) from None
    return pixels


@contextmanager
def _silenced() -> Iterator[None]:
    """Discard what C libraries, such as libpng, write straight to the standard error stream."""
    saved = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


def read_class_names(file: Path) -> list[str]:
    """The lines of `file` that are not blank."""
    try:
        text = file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise CommandError(f"{file} is not UTF-8 text; save it in that encoding") from error
    return [line.strip() for line in text.split("\n") if line.strip()]


def write_arrays(file: Path, arrays: Mapping[str, Array]) -> None:
    """Write an .npz file, or an .npy file of one array. A failure leaves an old file whole."""
    with replacing(file) as stream:
        if file.suffix.lower() == ".npy":
            (array,) = arrays.values()
            np.save(stream, array)
            return
        # Not np.savez, whose own argument names an output could have.
        with zipfile.ZipFile(stream, "w") as archive:
            for name, array in arrays.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.save(member, array)


def check_destination(file: Path | None) -> None:
    """Refuse before the run what would waste it, or would overwrite a script."""
    if file is None:
        return
    if file.is_dir():
        raise CommandError(f"cannot write {file}: it is a folder")
    if not file.parent.is_dir():
        raise CommandError(f"cannot write {file}: there is no folder {file.parent}")
    if file.suffix == ".py":
        raise CommandError(f"{file} is named as a script, so it cannot be the report")


def write_text(file: Path, text: str) -> None:
    """Write a report. A failure leaves an old file whole."""
    with replacing(file) as stream:
        stream.write(text.encode(errors="backslashreplace"))
