"""Labelled images from a folder or a record file, and MNIST, CIFAR and their kin.

Those are downloaded on first use, and held in memory.
"""

import os
import tarfile
import warnings
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from mxfront import image, recordio
from mxfront import ndarray as nd
from mxfront._core.dialects import in_mode
from mxfront._core.errors import MXNetError
from mxfront._core.namespaces import export_own
from mxfront._formats import idx
from mxfront._formats.downloads import is_intact
from mxfront._formats.files import StrPath, local
from mxfront.base import data_dir
from mxfront.gluon import utils
from mxfront.gluon.data.dataset import Dataset, RecordFileDataset

_File = tuple[str, str]  # A name, and the SHA-1 of the contents.
_Transform = Callable[[Any, Any], Any] | None

_HOME = os.path.join(data_dir(), "datasets")


class ImageRecordDataset(RecordFileDataset):
    """The (image, label) pairs in a `.rec` file, or `transform(image, label)` of each.

    Images are RGB for `flag=1`, and grey for 0.
    """

    def __init__(self, filename: StrPath, flag: int = 1, transform: _Transform = None) -> None:
        super().__init__(filename)
        self._flag, self._transform = flag, transform

    def __getitem__(self, idx: int) -> Any:
        record = super().__getitem__(idx)
        try:
            header, encoded = recordio.unpack(record)
            sample = image.imdecode(encoded, self._flag), header.label
        except MXNetError as error:
            raise MXNetError(f"{self.filename}, record {idx}: {error}") from None
        return sample if self._transform is None else self._transform(*sample)


class ImageFolderDataset(Dataset):
    """The (image, label) pairs in `root/CLASS/IMAGE`, or `transform(image, label)` of each.

    `synsets` lists the classes by name, in the order of their labels, and `items` lists each
    image's (path, label). Images are RGB for `flag=1`, and grey for 0.
    """

    def __init__(self, root: StrPath, flag: int = 1, transform: _Transform = None) -> None:
        self._root = os.path.expanduser(local(root))
        self._flag, self._transform = flag, transform
        self._exts = [".jpg", ".jpeg", ".png"]
        self._list_images(self._root)

    def _list_images(self, root: str) -> None:
        folders = _listing(root, os.path.isdir, "a folder")
        self.synsets = [os.path.basename(folder) for folder in folders]
        self.items = [
            (path, label)
            for label, folder in enumerate(folders)
            for path in _listing(folder, self._is_image, " or ".join(self._exts))
        ]

    def _is_image(self, path: str) -> bool:
        file = Path(path)
        # macOS leaves a `._NAME` beside each file that it copies, and that is no picture.
        return file.suffix.lower() in self._exts and file.name[:2] != "._" and not file.is_dir()

    def __getitem__(self, idx: int) -> Any:
        path, label = self.items[idx]
        sample = image.imread(path, self._flag), label
        return sample if self._transform is None else self._transform(*sample)

    def __len__(self) -> int:
        return len(self.items)


def _listing(folder: str, wanted: Callable[[str], bool], kind: str) -> list[str]:
    """Return the wanted paths in `folder`, sorted, and warn of each of the others."""
    paths = []
    for name in sorted(os.listdir(folder)):
        if wanted(path := os.path.join(folder, name)):
            paths.append(path)
        else:
            warnings.warn(f"{path} is left out: expected {kind}", stacklevel=2)
    return paths


class _StandardSet(Dataset):
    """Pairs of a uint8 image and an int32 label, or `transform(image, label)` of each."""

    _namespace: str

    def __init__(self, root: StrPath, train: bool, transform: _Transform) -> None:
        self._root, self._train, self._transform = os.path.expanduser(root), train, transform
        os.makedirs(self._root, exist_ok=True)
        self._data: Any = None
        self._label: Any = None
        self._get_data()

    def _get_data(self) -> None:
        """Set `_data` and `_label`."""
        raise NotImplementedError

    def _fetch(self, name: str, sha1: str) -> str:
        url = utils._get_repo_file_url(f"gluon/dataset/{self._namespace}", name)
        return utils.download(url, path=self._root, sha1_hash=sha1)

    def __getitem__(self, idx: int) -> Any:
        sample = self._data[idx], self._label[idx]
        return sample if self._transform is None else self._transform(*sample)

    def __len__(self) -> int:
        return len(self._label)


class MNIST(_StandardSet):
    """Handwritten digits, of shape (28, 28, 1): 60,000 to train on, and 10,000 to test."""

    _namespace = "mnist"
    _train_data = "train-images-idx3-ubyte.gz", "6c95f4b05d2bf285e1bfb0e7960c31bd3b3f8a7d"
    _train_label = "train-labels-idx1-ubyte.gz", "2a80914081dc54586dbdf242f9805a6b8d2a15fc"
    _test_data = "t10k-images-idx3-ubyte.gz", "c3a25af1f52dad7f726cce8cacb138654b760d48"
    _test_label = "t10k-labels-idx1-ubyte.gz", "763e7fa3757d93b0cdec073cef058b2004252c17"

    def __init__(
        self, root: StrPath = f"{_HOME}/mnist", train: bool = True, transform: _Transform = None
    ) -> None:
        super().__init__(root, train, transform)

    def _get_data(self) -> None:
        images = self._fetch(*(self._train_data if self._train else self._test_data))
        labels = self._fetch(*(self._train_label if self._train else self._test_label))
        self._data = in_mode(nd.array(idx.read(images, 3, gzipped=True)[..., None], dtype="uint8"))
        self._label = idx.read(labels, 1, gzipped=True).astype("int32")


class FashionMNIST(MNIST):
    """Zalando's pictures of ten kinds of clothing, in the shape and number of `MNIST`."""

    _namespace = "fashion-mnist"
    _train_data = "train-images-idx3-ubyte.gz", "0cf37b0d40ed5169c6b3aba31069a9770ac9043d"
    _train_label = "train-labels-idx1-ubyte.gz", "236021d52f1e40852b06a4c3008d8de8aef1e40b"
    _test_data = "t10k-images-idx3-ubyte.gz", "626ed6a7c06dd17c0eec72fa3be1740f146a2863"
    _test_label = "t10k-labels-idx1-ubyte.gz", "17f9ab60e7257a1620f4ad76bbbaf857c3920701"

    def __init__(
        self,
        root: StrPath = f"{_HOME}/fashion-mnist",
        train: bool = True,
        transform: _Transform = None,
    ) -> None:
        super().__init__(root, train, transform)


class CIFAR10(_StandardSet):
    """Photographs in ten classes, of shape (32, 32, 3): 50,000 to train on, and 10,000 to test."""

    _namespace = "cifar10"
    _archive_file = "cifar-10-binary.tar.gz", "fab780a1e191a7eda0f345501ccd62d20f7ed891"
    _train_data: tuple[_File, ...] = (
        ("data_batch_1.bin", "aadd24acce27caa71bf4b10992e9e7b2d74c2540"),
        ("data_batch_2.bin", "c0ba65cce70568cd57b4e03e9ac8d2a5367c1795"),
        ("data_batch_3.bin", "1dd00a74ab1d17a6e7d73e185b69dbf31242f295"),
        ("data_batch_4.bin", "aab85764eb3584312d3c7f65fd2fd016e36a258e"),
        ("data_batch_5.bin", "26e2849e66a845b7f1e4614ae70f4889ae604628"),
    )
    _test_data = (("test_batch.bin", "67eb016db431130d61cd03c7ad570b013799c88c"),)
    _label_bytes = 1  # A row is its labels, coarsest first, and then three planes of pixels.
    _fine_label = False

    def __init__(
        self, root: StrPath = f"{_HOME}/cifar10", train: bool = True, transform: _Transform = None
    ) -> None:
        super().__init__(root, train, transform)

    def _get_data(self) -> None:
        files = self._train_data if self._train else self._test_data
        missing = {name for name, sha1 in files if not is_intact(f"{self._root}/{name}", sha1)}
        if missing:
            _unpack(self._fetch(*self._archive_file), missing, self._root)
        rows = np.concatenate([np.fromfile(Path(self._root, name), np.uint8) for name, _ in files])
        rows = rows.reshape(-1, self._label_bytes + 3 * 32 * 32)
        planes = rows[:, self._label_bytes :].reshape(-1, 3, 32, 32)
        self._data = in_mode(nd.array(np.moveaxis(planes, 1, -1), dtype="uint8"))
        self._label = rows[:, int(self._fine_label)].astype("int32")


class CIFAR100(CIFAR10):
    """Like `CIFAR10`, with 20 classes, or with 100 if `fine_label`."""

    _namespace = "cifar100"
    _archive_file = "cifar-100-binary.tar.gz", "a0bb982c76b83111308126cc779a992fa506b90b"
    _train_data = (("train.bin", "e207cd2e05b73b1393c74c7f5e7bea451d63e08e"),)
    _test_data = (("test.bin", "8fb6623e830365ff53cf14adec797474f5478006"),)
    _label_bytes = 2

    def __init__(
        self,
        root: StrPath = f"{_HOME}/cifar100",
        fine_label: bool = False,
        train: bool = True,
        transform: _Transform = None,
    ) -> None:
        self._fine_label = fine_label
        super().__init__(root, train, transform)


def _unpack(archive: str, names: set[str], root: str) -> None:
    """Put the named files of `archive` into `root`, each atomically.

    Only the contents are taken, so no path, link or mode in the archive has any effect.
    """
    missing = set(names)
    with tarfile.open(archive) as tar, TemporaryDirectory(dir=root) as scratch:
        for member in tar:
            name = PurePosixPath(member.name).name
            if name in missing and member.isfile() and (content := tar.extractfile(member)):
                Path(scratch, name).write_bytes(content.read())
                Path(scratch, name).replace(Path(root, name))
                missing.remove(name)
    if missing:
        raise FileNotFoundError(f"{archive} does not hold {', '.join(sorted(missing))}")


export_own(globals())
