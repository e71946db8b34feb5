"""Labelled images from a folder or a record file, and the standard sets."""

import os
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mxfront import _pickling, image, recordio
from mxfront.base import MXNetError
from mxfront.formats.files import local
from mxfront.gluon.data.dataset import Dataset, RecordFileDataset
from mxfront.gluon.data.vision._standard import CIFAR10, CIFAR100, MNIST, FashionMNIST

__all__ = [
    "CIFAR10",
    "CIFAR100",
    "MNIST",
    "FashionMNIST",
    "ImageFolderDataset",
    "ImageRecordDataset",
]


class ImageRecordDataset(RecordFileDataset):
    """The (image, label) pairs in a `.rec` file, or `transform(image, label)` of each.

    Images are RGB for `flag=1`, and grey for 0.
    """

    def __init__(
        self,
        filename: str | os.PathLike[str],
        flag: int = 1,
        transform: Callable[[Any, Any], Any] | None = None,
    ) -> None:
        super().__init__(filename)
        self._flag, self._transform = flag, transform

    def __getitem__(self, idx: Any) -> Any:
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

    def __init__(
        self,
        root: str | os.PathLike[str],
        flag: int = 1,
        transform: Callable[[Any, Any], Any] | None = None,
    ) -> None:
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

    def __getitem__(self, idx: Any) -> Any:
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


_pickling.publish(globals())
