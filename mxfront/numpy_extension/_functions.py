"""The functions of `npx` that are no operator of the core."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from mxfront._ir.lowering import has_open
from mxfront.numpy._array import from_values
from mxfront.numpy._function import F, Out, ShapeError, Tensor, function
from mxfront.numpy._methods import namespace
from mxfront.numpy._moving import with_axes

_INFER, _COPY, _DROP, _COPY_REST, _MERGE, _SPLIT = range(-1, -7, -1)


@function("_npx_reshape", keeps_dtype=True)
def reshape(
    a: Tensor, newshape: Any, reverse: bool = False, order: str = "C", out: Out = None
) -> Tensor:
    """Give the elements another shape, in which negative codes stand for sizes of the old one.

    -1 is inferred, -2 copies a size, -3 drops a size of 1, -4 copies all the rest, -5 merges two
    sizes, and -6 splits one into the next two. With `reverse`, both are read from the right.
    """
    codes, step = list(newshape) if np.iterable(newshape) else [newshape], -1 if reverse else 1
    try:
        sizes = _decoded(codes[::step], a.shape[::step])[::step]
    except (StopIteration, ValueError):
        raise ShapeError(
            f"npx.reshape: the codes {newshape} do not fit the shape {a.shape}"
        ) from None
    return namespace().reshape(a, tuple(sizes), order)


def _decoded(codes: Sequence[int], shape: Sequence[int]) -> list[int]:
    old, pending = iter(shape), iter(codes)
    sizes: list[int] = []
    for code in pending:
        if has_open(code) or code >= _INFER:
            sizes.append(code)
            next(old, None)
        elif code == _COPY:
            sizes.append(next(old))
        elif code == _COPY_REST:
            sizes += old
        elif code == _MERGE:
            sizes.append(next(old) * next(old))
        elif code == _SPLIT:
            sizes += _split(next(old), next(pending), next(pending))
        elif code != _DROP or next(old) != 1:
            raise ValueError(code)
    return sizes


def _split(whole: int, left: int, right: int) -> list[int]:
    parts = [whole // max(left, right, 1) if size == _INFER else size for size in (left, right)]
    if has_open(parts):
        return parts
    if min(parts) < 0 or max(left, right) < 0 or math.prod(parts) != whole:
        raise ValueError(whole)
    return parts


@function("_npx_nonzero", data_dependent=True)
def nonzero(x: Tensor, out: Out = None) -> Any:
    """Return the indices of the elements that are not zero, one element to a row."""
    return F._find(with_axes(x), function="argwhere")


@function("_npx_constraint_check")
def constraint_check(input: Tensor, msg: str = "a constraint is violated", out: Out = None) -> Any:
    """Raise ValueError with `msg` unless every element is true. Return True, for a graph to use."""
    return F._provided(from_values(np.True_, input._context), input, message=msg)
