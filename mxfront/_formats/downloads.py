"""Fetching files, so that a path holds either the whole verified file or what it held before."""

import hashlib
import os
from collections.abc import Iterator
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import IO
from urllib.parse import unquote, urlsplit

from mxfront._core.errors import MXNetError
from mxfront._formats import files

_SILENCE = 60  # Seconds without a byte, after which an attempt has failed.
_CHUNK = 1 << 20
_PASSING = (HTTPStatus.ACCEPTED, HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)


class DownloadError(MXNetError, OSError):
    """A file did not arrive whole. It is an OSError, as the errors of `requests` are."""


class _RefusalError(DownloadError):
    """The server said no, and asking again would not change that."""


def fetch(
    url: str, path: str, sha1_hash: str | None = None, retries: int = 5, verify_ssl: bool = True
) -> None:
    """Save `url` as `path`. A broken transfer or a wrong checksum is tried `retries` more times."""
    if retries < 0:
        raise AssertionError(f"retries must not be negative, got {retries}")
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    for remaining in reversed(range(retries + 1)):
        try:
            write_verified(_chunks(url, verify_ssl), path, sha1_hash, url)
            return
        except (DownloadError, UserWarning) as failure:
            if not remaining or isinstance(failure, _RefusalError):
                raise


def name_in(url: str) -> str:
    """Return the file name in which an address ends."""
    name = urlsplit(url).path.rpartition("/")[2]
    if name in ("", ".", ".."):
        raise AssertionError(f"{url} ends in no file name: give one to save it under")
    return name


def check_sha1(filename: str | os.PathLike[str], sha1_hash: str) -> bool:
    """Say whether the file has this SHA-1, which is given in hexadecimal."""
    with open(filename, "rb") as stream:
        return hashlib.file_digest(stream, "sha1").hexdigest() == sha1_hash.lower()


def is_intact(path: str, sha1_hash: str | None) -> bool:
    """Say whether there is a file at `path`, with the checksum if one is given."""
    return os.path.isfile(path) and (not sha1_hash or check_sha1(path, sha1_hash))


def write_verified(chunks: Iterator[bytes], path: str, sha1_hash: str | None, origin: str) -> None:
    """Replace `path` with the chunks, if they all arrive and have the checksum."""
    digest = hashlib.sha1(usedforsecurity=False)
    with files.replacing(path) as stream:
        for chunk in chunks:
            digest.update(chunk)
            stream.write(chunk)
        if sha1_hash and digest.hexdigest() != sha1_hash.lower():
            # The class is the one that MXNet raises.
            raise UserWarning(f"{origin} has the SHA-1 {digest.hexdigest()}, not {sha1_hash}")


def chunks_of(stream: IO[bytes]) -> Iterator[bytes]:
    """Iterate over the rest of a stream in pieces of a bounded size."""
    return iter(partial(stream.read, _CHUNK), b"")


def _chunks(url: str, verify_ssl: bool) -> Iterator[bytes]:
    if url.startswith("file://"):  # A mirror on disk.
        with files.opened(unquote(url)) as stream:
            yield from chunks_of(stream)
        return
    import requests  # It is slow to import, and most programs download nothing.

    try:
        with requests.get(url, stream=True, verify=verify_ssl, timeout=_SILENCE) as response:
            if (status := response.status_code) != HTTPStatus.OK:
                passing = status >= HTTPStatus.INTERNAL_SERVER_ERROR or status in _PASSING
                kind = DownloadError if passing else _RefusalError
                raise kind(f"cannot download {url}: HTTP Error {status}: {response.reason}")
            yield from response.iter_content(_CHUNK)
    except requests.RequestException as failure:
        raise DownloadError(f"cannot download {url}: {failure}") from failure
