"""Arrays of `mx.np` to and from `.params` files."""

from typing import Any

from mxfront._core.numpy_mode import np_shape
from mxfront._formats.files import PathOrFile
from mxfront.ndarray import utils

__all__ = ["load", "save"]


def save(file: PathOrFile, arr: Any) -> None:
    """Write an array, a list of them, or a dict of them by name. A failure leaves the old file."""
    with np_shape():
        utils.save(file, arr)


def load(file: PathOrFile) -> Any:
    """Return the arrays in a file: a dict if they have names, and otherwise a list."""
    stored = utils.load(file)
    if isinstance(stored, dict):
        return {name: each.as_np_ndarray() for name, each in stored.items()}
    return [each.as_np_ndarray() for each in stored]
