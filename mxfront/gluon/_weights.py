"""Matching the arrays in a file to parameters."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from mxfront._core.errors import _reduce_error
from mxfront._formats import files
from mxfront.gluon._types import Contexts
from mxfront.ndarray import NDArray, utils

if TYPE_CHECKING:
    from mxfront.gluon.parameter import Parameter

_LISTED = 20  # Faults of each kind in one message.


class MismatchError(AssertionError, ValueError):
    """Weights that do not fit a block. MXNet raises either class, depending on the misfit."""

    __reduce__ = _reduce_error


class Loaded(dict[str, NDArray]):
    """Arrays fresh from a file. Nothing else holds them, so parameters may keep them."""


def read(filename: files.PathOrFile) -> Loaded:
    """Return the arrays in a file by name."""
    arrays = utils.load(filename)
    if arrays and not isinstance(arrays, dict):
        raise AssertionError(f"the arrays in {files.describe(filename)} have no names")
    return Loaded(arrays)


def assign(
    parameters: Mapping[str, "Parameter"],
    arrays: Mapping[str, NDArray],
    source: files.PathOrFile | None,
    ctx: Contexts = None,
    allow_missing: bool = False,
    ignore_extra: bool = False,
    cast_dtype: bool = False,
    dtype_source: str = "current",
) -> None:
    """Give each parameter the array of its name. If any does not fit, list all and change none.

    A parameter under several names needs only one of them.
    """
    matched = {name: parameters[name] for name in arrays if name in parameters}
    supplied = set(map(id, matched.values()))
    missing = [f"{n} {p.shape}" for n, p in parameters.items() if id(p) not in supplied]
    extra = [f"{name} {values.shape}" for name, values in arrays.items() if name not in matched]
    misfits = [
        f"{name}: {misfit}"
        for name, parameter in matched.items()
        if (misfit := parameter._misfit(arrays[name], cast_dtype))
    ]
    faults = {
        "missing (allow_missing=True skips them)": [] if allow_missing else missing,
        "not in the block (ignore_extra=True skips them)": [] if ignore_extra else extra,
        "of another shape or dtype": misfits,
    }
    if any(faults.values()):
        report = "".join(_section(title, lines) for title, lines in faults.items() if lines)
        origin = "given" if source is None else f"in {files.describe(source)}"
        raise MismatchError(f"the weights {origin} do not fit.{report}")
    for name, parameter in matched.items():
        owned = isinstance(arrays, Loaded)
        parameter._load_init(arrays[name], ctx, cast_dtype, dtype_source, owned=owned)


def _section(title: str, lines: Sequence[str]) -> str:
    more = [f"and {len(lines) - _LISTED} more"] if len(lines) > _LISTED else []
    return "\n  ".join([f"\n{len(lines)} {title}:", *lines[:_LISTED], *more])
