"""Salesforce's WikiText, which is downloaded on first use and held in memory."""

import os
from collections import Counter
from typing import Any, ClassVar
from zipfile import ZipFile

import numpy as np

from mxfront import ndarray as nd
from mxfront._formats import downloads
from mxfront._formats.files import StrPath
from mxfront.contrib.text.vocab import Vocabulary
from mxfront.gluon import utils
from mxfront.gluon.data.dataset import Dataset
from mxfront.gluon.data.vision.datasets import _HOME

__all__ = ["WikiText2", "WikiText103"]

EOS_TOKEN = "<eos>"
_FILES = {
    "train": "wiki.train.tokens",
    "validation": "wiki.valid.tokens",
    "test": "wiki.test.tokens",
}


class _WikiText(Dataset):
    """Pairs of `seq_len` words' numbers, and those of the words that follow each.

    `segment` is "train", "validation" or "test". Every line ends in the token `<eos>`. Without
    `vocab`, a vocabulary is made of the segment's own words.
    """

    _namespace: ClassVar[str]
    _archive_sha1: ClassVar[str]
    _sha1s: ClassVar[dict[str, str]]

    def __init__(
        self,
        root: StrPath | None = None,
        segment: str = "train",
        vocab: Any = None,
        seq_len: int = 35,
    ) -> None:
        folder = os.path.expanduser(root or os.path.join(_HOME, self._namespace))
        with open(self._fetch(folder, segment), encoding="utf-8") as file:
            lines = filter(None, map(str.split, file))
            words = [word for line in lines for word in (*line, EOS_TOKEN)]
        self.frequencies = Counter(word for word in words if word != EOS_TOKEN)
        self.vocabulary = vocab or Vocabulary(self.frequencies, reserved_tokens=[EOS_TOKEN])
        numbers = np.array(self.vocabulary.to_indices(words), np.int32)
        size = (len(numbers) - 1) // seq_len * seq_len
        self._data, self._label = (
            nd.array(numbers[start : start + size].reshape(-1, seq_len), dtype=np.int32)
            for start in (0, 1)
        )

    def _fetch(self, folder: str, segment: str) -> str:
        name, sha1 = _FILES[segment], self._sha1s[segment]
        path = os.path.join(folder, name)
        if not downloads.is_intact(path, sha1):
            zipped = f"{self._namespace}-v1.zip"
            url = utils._get_repo_file_url(f"gluon/dataset/{self._namespace}", zipped)
            local = utils.download(url, os.path.join(folder, zipped), sha1_hash=self._archive_sha1)
            with ZipFile(local) as archive:
                members = {os.path.basename(member): member for member in archive.namelist()}
                with archive.open(members[name]) as stream:
                    downloads.write_verified(downloads.chunks_of(stream), path, sha1, local)
        return path

    def __getitem__(self, idx: Any) -> Any:
        return self._data[idx], self._label[idx]

    def __len__(self) -> int:
        return len(self._label)


class WikiText2(_WikiText):
    """Two million words from Wikipedia, under the licence CC BY-SA, in rows of `seq_len`."""

    _namespace, _archive_sha1 = "wikitext-2", "3c914d17d80b1459be871a5039ac23e752a53cbe"
    _sha1s: ClassVar = {
        "train": "863f29c46ef9d167fff4940ec821195882fe29d1",
        "validation": "0418625c8b4da6e4b5c7a0b9e78d4ae8f7ee5422",
        "test": "c7b8ce0aa086fb34dab808c5c49224211eb2b172",
    }


class WikiText103(_WikiText):
    """Like `WikiText2`, with 103 million words."""

    _namespace, _archive_sha1 = "wikitext-103", "0aec09a7537b58d4bb65362fee27650eeaba625a"
    _sha1s: ClassVar = {
        "train": "b7497e2dfe77e72cfef5e3dbc61b7b53712ac211",
        "validation": "c326ac59dc587676d58c422eb8a03e119582f92b",
        "test": "8a5befc548865cec54ed4273cf87dbbad60d1e47",
    }
