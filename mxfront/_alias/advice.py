"""Telling from an error whether `--old-numpy` would have let the program go on."""

import re
import sys
from importlib import import_module

from mxfront._alias.restoring import Repair

ADVICE = """\
mxfront: this worked with the NumPy and Python of MXNet's day. To bring that back, use
`mxfront run --old-numpy ...`, or `mxfront.install_as_mxnet(old_numpy=True)`."""

# Each finds an owner and a name in an error's message.
_MISSING = (
    r"module '(?P<owner>[\w.]+)' has no attribute '(?P<name>\w+)'",
    r"'(?P<owner>[\w.]+)' object has no attribute '(?P<name>\w+)'",
    r"cannot import name '(?P<name>\w+)' from '(?P<owner>[\w.]+)'",
    r"No module named '(?P<owner>[\w.]+)\.(?P<name>\w+)'",
    r"`np\.(?P<name>\w+)` was removed in the (?P<owner>NumPy)",
    r"`(?P<name>\w+)` was removed from the (?P<owner>ndarray) class",
    r"(?P<owner>numpy\.lib)\.(?P<name>\w+) is now private",
)
# What the restored methods of arrays no longer raise.
_OF_ARRAYS = (
    "only 0-dimensional arrays can be converted to Python scalars",
    "The truth value of an empty array is ambiguous",
)


def needs_old_numpy(error: BaseException) -> bool:
    """Say whether the flag mends `error`, or the error that caused it."""
    text = f"{error}\n{error.__cause__}"
    python = import_module("mxfront._alias.old_python")
    names: list[str] = [*python.NAMES]
    repairs: list[Repair] = [*python.REPAIRS]
    messages: list[str] = []
    if "numpy" in sys.modules:
        numpy = import_module("mxfront._alias.old_numpy")
        names += [*numpy.NAMES, *(f"numpy.ndarray.{name}" for name in numpy.ARRAY_METHODS)]
        repairs += numpy.REPAIRS
        messages += [*_OF_ARRAYS, f"(data type|Alias) '({'|'.join(numpy.DTYPE_NAMES)})'"]
    messages += [repair.message for repair in repairs if repair.is_telling]
    missing = {
        f"{found['owner']}.{found['name']}".lower()
        for pattern in _MISSING
        if (found := re.search(pattern, text))
    }
    return any(re.search(message, text) for message in messages) or any(
        f".{name}".lower().endswith(f".{end}") for name in names for end in missing
    )
