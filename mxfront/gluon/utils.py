"""Splitting batches over contexts, clipping gradients, and downloading."""

import os
import warnings
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mxfront import ndarray
from mxfront._core import pickling as _pickling
from mxfront._core.devices import Context
from mxfront._core.dialects import in_mode, like
from mxfront._core.modes import modes
from mxfront._core.namespaces import export_own
from mxfront._formats import downloads
from mxfront._formats.downloads import check_sha1 as check_sha1
from mxfront._formats.files import StrPath
from mxfront.gluon._block import HookHandle as HookHandle
from mxfront.ndarray import NDArray

_REPOSITORY = "https://apache-mxnet.s3-accelerate.dualstack.amazonaws.com/"

replace_file = os.replace


def split_data(
    data: NDArray, num_slice: int, batch_axis: int = 0, even_split: bool = True
) -> list[NDArray]:
    """Cut `data` into `num_slice` parts. Without `even_split`, the first may be longer by one."""
    if num_slice < 1:
        raise ValueError(f"cannot split an array into {num_slice} parts")
    length, longer = divmod(data.shape[batch_axis], num_slice)
    if longer and even_split:
        raise ValueError(
            f"axis {batch_axis} of the shape {data.shape} does not split evenly into {num_slice} "
            "parts: change the batch size, or give even_split=False"
        )
    edges = [part * length + min(part, longer) for part in range(num_slice + 1)]
    return [ndarray.slice_axis(data, batch_axis, begin, end) for begin, end in pairwise(edges)]


def split_and_load(
    data: NDArray | ArrayLike,
    ctx_list: Sequence[Context],
    batch_axis: int = 0,
    even_split: bool = True,
) -> list[NDArray]:
    """Cut `data` as `split_data` does, and put one part on each context."""
    batch = data if isinstance(data, NDArray) else in_mode(ndarray.array(data, ctx=ctx_list[0]))
    count = len(ctx_list)
    parts = [batch] if count == 1 else split_data(batch, count, batch_axis, even_split)
    return [part.as_in_context(context) for part, context in zip(parts, ctx_list, strict=True)]


def clip_global_norm(
    arrays: Sequence[NDArray], max_norm: float, check_isfinite: bool = True
) -> Any:
    """Scale the arrays in place so that their joint 2-norm is at most `max_norm`.

    Returns the norm that they had: as a number, with a warning unless it is finite, or without
    `check_isfinite` as an array.
    """
    if not arrays:
        raise AssertionError("clip_global_norm needs at least one array")
    first = arrays[0]
    dtype = np.promote_types(first.dtype, np.float32)  # Squares soon overflow float16.
    values = (np.asarray(each, dtype) for each in arrays)
    with np.errstate(all="ignore"):
        norm = np.sqrt(sum(np.vdot(each, each) for each in values))
        scale = float(max_norm / (norm + 1e-8))
    if check_isfinite and not np.isfinite(norm):
        warnings.warn(f"the arrays' norm is {norm}, so clipping them is meaningless", stacklevel=2)
    if scale < 1:
        for each in arrays:
            each *= scale
    if check_isfinite:
        return norm
    return like(ndarray.array([norm], ctx=first.context, dtype=dtype), first)


def shape_is_known(shape: Sequence[int] | None) -> bool:
    """Say whether a shape has axes and no size of 0; in NumPy mode, only that it has no -1."""
    if modes.np_shape:
        return shape is not None and -1 not in shape
    if shape and min(shape) < 0:
        raise AssertionError(f"a shape cannot have negative sizes, got {shape}")
    return bool(shape and all(shape))


def _get_repo_url() -> str:
    """Return the address of Gluon's models and data sets: `MXNET_GLUON_REPO`, or MXNet's."""
    return (os.environ.get("MXNET_GLUON_REPO") or _REPOSITORY).removesuffix("/") + "/"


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


def _indent(s_: str, numSpaces: int) -> str:
    """Indent every line but the first."""
    return s_.replace("\n", "\n" + " " * numSpaces)


def _brief_print_list(lst: Iterable[Any], limit: int = 7) -> str:
    """Quote the items, leaving out the middle ones where there are more than `limit`."""
    quoted = [f"'{item}'" for item in lst]
    if len(quoted) > limit:
        quoted[limit // 2 : -limit // 2] = ["..."]
    return ", ".join(quoted)


export_own(globals(), "HookHandle", "check_sha1", "replace_file")
_pickling.publish(globals())
