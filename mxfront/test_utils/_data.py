"""The data that MXNet's tutorials and examples train on. Files that are in place are used."""

import bz2
import gzip
import os
import shutil
from collections.abc import Callable, Sequence
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZipFile

import numpy as np
from numpy.typing import NDArray as Array

from mxfront import io
from mxfront._formats import downloads, idx
from mxfront._formats.files import replacing

_FOLDER = "data"
_CIFAR10 = (
    "https://repo.mxnet.io/gluon/dataset/cifar10/cifar10-b9ac2870.zip",
    "b9ac287012f2dad9dfb49d8271c39ecdd7db376c",
)
_MNIST = ("train_data", "train_label", "test_data", "test_label")


def _mnist_source(key: str) -> tuple[str, str]:
    """Return the address and the checksum of one of MNIST's files."""
    from mxfront import gluon  # Most tests need no Gluon.

    name, sha1 = getattr(gluon.data.vision.MNIST, f"_{key}")
    return gluon.utils._get_repo_file_url("gluon/dataset/mnist", name), sha1


def _unpacked_mnist(key: str) -> str:
    return os.path.join(_FOLDER, downloads.name_in(_mnist_source(key)[0]).removesuffix(".gz"))


def _fetched(path: str, url: str, sha1: str | None) -> str:
    if not os.path.exists(path):
        downloads.fetch(url, path, sha1)
    return path


def get_mnist() -> dict[str, Array[Any]]:
    """Return `train_data`, `train_label`, `test_data` and `test_label`, as NumPy arrays.

    Images have the shape (1, 28, 28) and values up to 1. The files go in the working directory.
    """
    arrays: dict[str, Array[Any]] = {}
    for key in _MNIST:
        url, sha1 = _mnist_source(key)
        path = _fetched(downloads.name_in(url), url, sha1)
        if key.endswith("label"):
            arrays[key] = idx.read(path, 1, gzipped=True).astype(np.int8)
        else:
            arrays[key] = idx.read(path, 3, gzipped=True)[:, None] / np.float32(255)
    return arrays


def _expand(
    target: str, opener: Callable[[str], Any], archive: str, url: str, sha1: str | None = None
) -> None:
    """Unless `target` is there, make it from a compressed file, which is then removed."""
    if not os.path.exists(target):
        with opener(_fetched(archive, url, sha1)) as source, replacing(target) as stream:
            shutil.copyfileobj(source, stream)
        os.remove(archive)


def get_mnist_ubyte() -> None:
    """Put MNIST's four files, uncompressed, in `data/`."""
    for key in _MNIST:
        path = _unpacked_mnist(key)
        _expand(path, gzip.open, f"{path}.gz", *_mnist_source(key))


def get_mnist_iterator(
    batch_size: int, input_shape: Sequence[int], num_parts: int = 1, part_index: int = 0
) -> tuple[io.DataIter, io.DataIter]:
    """Return iterators for training and for testing. Images are flat unless given three axes."""
    get_mnist_ubyte()
    train, test = (
        io.MNISTIter(
            image=_unpacked_mnist(f"{part}_data"),
            label=_unpacked_mnist(f"{part}_label"),
            batch_size=batch_size,
            flat=len(input_shape) != 3,
            num_parts=num_parts,
            part_index=part_index,
        )
        for part in ("train", "test")
    )
    return train, test


def get_bz2_data(data_dir: str, data_name: str, url: str, data_origin_name: str) -> None:
    """Make `data_dir/data_name` from the bzip2 file at `url`, fetched as `data_origin_name`."""
    archive, target = (os.path.join(data_dir, name) for name in (data_origin_name, data_name))
    _expand(target, bz2.open, archive, url)


def get_zip_data(data_dir: str, url: str, data_origin_name: str) -> None:
    """Unpack the ZIP file at `url` into `data_dir`, unless `data_origin_name` is there."""
    if not os.path.exists(os.path.join(data_dir, data_origin_name)):
        _unzip(data_dir, url)


def get_cifar10() -> None:
    """Put CIFAR-10, as `train.rec`, `test.rec` and their lists, in `data/cifar/`."""
    names = ("train.rec", "test.rec", "train.lst", "test.lst")
    if not all(os.path.exists(os.path.join(_FOLDER, "cifar", name)) for name in names):
        _unzip(_FOLDER, *_CIFAR10)


def _unzip(folder: str, url: str, sha1: str | None = None) -> None:
    path = _fetched(os.path.join(folder, downloads.name_in(url)), url, sha1)
    with ZipFile(path) as archive, TemporaryDirectory(dir=folder) as draft:
        staged = os.path.join(draft, "files")
        archive.extractall(staged)  # No file takes its place until all are whole.
        shutil.copytree(staged, folder, copy_function=os.replace, dirs_exist_ok=True)


class DummyIter(io.DataIter):
    """Repeats an iterator's first batch for ever, to time training without the loading."""

    def __init__(self, real_iter: Any) -> None:
        super().__init__(real_iter.batch_size)
        self.real_iter, self.the_batch = real_iter, next(real_iter)
        self.provide_data, self.provide_label = real_iter.provide_data, real_iter.provide_label

    def next(self) -> Any:
        return self.the_batch
