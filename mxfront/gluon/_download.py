"""Gluon's repository of models and data sets, and `download`."""

import os
import warnings
from typing import TypeAlias

from mxfront.formats import downloads

StrPath: TypeAlias = str | os.PathLike[str]

REPOSITORY = "https://apache-mxnet.s3-accelerate.dualstack.amazonaws.com/"


def _get_repo_url() -> str:
    """Return the address of Gluon's models and data sets: `MXNET_GLUON_REPO`, or MXNet's."""
    return (os.environ.get("MXNET_GLUON_REPO") or REPOSITORY).removesuffix("/") + "/"


def _get_repo_file_url(namespace: str, filename: str) -> str:
    """Return the address of a file in the repository's folder `namespace`."""
    return f"{_get_repo_url()}{namespace}/{filename}"


def download(
    url: str,
    path: StrPath | None = None,
    overwrite: bool = False,
    sha1_hash: str | None = None,
    retries: int = 5,
    verify_ssl: bool = True,
) -> str:
    """Save `url` to `path`, which may be a directory, and return the file's path.

    A file that is there stays, unless it lacks `sha1_hash` or `overwrite` is set. A broken
    transfer or a wrong checksum is tried again `retries` times, and then raises.
    """
    target = os.path.expanduser(path or "")
    if not target or os.path.isdir(target):
        target = os.path.join(target, downloads.name_in(url))
    if not verify_ssl:
        warnings.warn(
            "Unverified HTTPS request: the server's certificate will not be checked", stacklevel=2
        )
    if overwrite or not downloads.is_intact(target, sha1_hash):
        print(f"Downloading {target} from {url}...")
        downloads.fetch(url, target, sha1_hash, retries, verify_ssl)
    return target
