"""`einsum`, as diagonals, sums and matrix products, which give it derivatives of every order."""

import math
import re
import string
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from mxfront._core.modes import modes
from mxfront._ir.lowering import has_open
from mxfront._ops.attribute_types import Ints
from mxfront.numpy._array import cast
from mxfront.numpy._function import F, Out, ShapeError, Tensor, Tensors, function, into
from mxfront.numpy._moving import viewed
from mxfront.numpy._promotion import common_dtype, widened
from mxfront.numpy._reductions import sum
from mxfront.numpy._shaping import transpose

__all__ = ["einsum"]

_LETTERS = string.ascii_uppercase + string.ascii_lowercase
_ANY_SIZE = 2**62  # For what lies between two products. Under a limit, NumPy would give up.
_TERM = re.compile(r"([A-Za-z]*)(\.\.\.)?([A-Za-z]*)")


class _Factor(NamedTuple):
    """An array, and a letter for each of its axes."""

    array: Any
    labels: str


class _Recipe(NamedTuple):
    """What subscripts mean for operands of certain shapes."""

    inputs: tuple[str, ...]
    output: str
    sizes: dict[str, int]
    path: Sequence[Ints]  # At each step these factors leave the list, and their product ends it.


def _spelled_out(subscripts: str, shapes: Sequence[Ints]) -> tuple[list[str], str]:
    """Return the labels of the inputs and of the output, with spare letters for an ellipsis."""
    given, arrow, result = subscripts.replace(" ", "").partition("->")
    terms = [_TERM.fullmatch(term) for term in (*given.split(","), result)]
    if len(terms) != len(shapes) + 1 or None in terms:
        raise ValueError(f"expected letters and at most one '...' for {len(shapes)} operands")
    *parts, (start, dots, end) = (term.groups("") for term in terms if term)
    spare = "".join(letter for letter in _LETTERS if letter not in subscripts)
    inputs, widest = [], 0
    for (before, ellipsis, after), shape in zip(parts, shapes, strict=True):
        extra = len(shape) - len(before + after)
        if not 0 <= extra <= (len(spare) if ellipsis else 0):
            raise ValueError(f"{before + ellipsis + after!r} does not fit the shape {shape}")
        inputs.append(before + spare[len(spare) - extra :] + after)
        widest = max(widest, extra)
    shared, counts = spare[len(spare) - widest :], Counter(given)
    if not arrow:
        return inputs, shared + "".join(letter for letter in _LETTERS if counts[letter] == 1)
    if len({*start, *end} & counts.keys()) < len(start + end) or (shared and not dots):
        raise ValueError("expected an output with distinct letters of the inputs, and their '...'")
    return inputs, start + shared + end


@lru_cache(maxsize=256)
def _recipe(subscripts: str, shapes: tuple[Ints, ...], optimize: Any) -> _Recipe:
    inputs, output = _spelled_out(subscripts, shapes)
    sizes: dict[str, int] = {}
    for labels, shape in zip(inputs, shapes, strict=True):
        for label, size in zip(labels, shape, strict=True):
            known = sizes.get(label, 1)
            if size != shape[labels.index(label)] or (size != known and 1 not in (size, known)):
                raise ValueError(f"the sizes for {label!r} differ in the shapes {shapes}")
            sizes[label] = size if known == 1 else known
    if len(inputs) <= 2 and isinstance(optimize, int):
        return _Recipe(tuple(inputs), output, sizes, [tuple(range(len(inputs)))])
    # From left to right, a product may be far larger than need be. So there is always a search.
    strategy: Any = "greedy" if isinstance(optimize, int) else optimize
    strategy = (strategy, _ANY_SIZE) if isinstance(strategy, str) else list(strategy)
    if has_open(shapes):  # Any order of products is right.
        shapes = tuple(
            tuple(64 if has_open(sizes[c]) else sizes[c] for c in each) for each in inputs
        )
    stand_ins = [np.broadcast_to(0, shape) for shape in shapes]
    path, _ = np.einsum_path(f"{','.join(inputs)}->{output}", *stand_ins, optimize=strategy)
    return _Recipe(tuple(inputs), output, sizes, path[1:])


def _distinct(factor: _Factor, sizes: dict[str, int]) -> _Factor:
    """Take the diagonals that repeated labels ask for, and drop the axes that are broadcast."""
    array, labels = factor
    while len(set(labels)) < len(labels):
        label = next(each for each in labels if labels.count(each) > 1)
        first = labels.index(label)
        array = F.diag(array, axis1=first, axis2=labels.index(label, first + 1))
        labels = labels.replace(label, "", 2) + label
    whole = "".join(
        c for c, size in zip(labels, array.shape, strict=True) if size != 1 or sizes[c] == 1
    )
    return _Factor(
        array if whole == labels else viewed(array, tuple(sizes[c] for c in whole)), whole
    )


def _summed(factor: _Factor, needed: str) -> _Factor:
    """Add up over the labels that are not needed."""
    array, labels = factor
    axes = tuple(i for i, label in enumerate(labels) if label not in needed)
    if not axes:
        return factor
    return _Factor(cast(sum(array, axes), array._type), "".join(c for c in labels if c in needed))


def _arranged(factor: _Factor, groups: Sequence[str], sizes: dict[str, int]) -> Tensor:
    """Return the array with one axis for each group of labels."""
    array, labels = factor
    order = "".join(groups)
    if order != labels:
        array = transpose(array, [labels.index(label) for label in order])
    shape = tuple(math.prod(sizes[label] for label in group) for group in groups)
    return array if shape == array.shape else viewed(array, shape)


def _product(left: _Factor, right: _Factor, needed: str, sizes: dict[str, int]) -> _Factor:
    """Multiply two factors, and add up over the labels that are not needed."""
    left, right = _summed(left, needed + right.labels), _summed(right, needed + left.labels)
    batch = "".join(c for c in left.labels if c in right.labels and c in needed)
    inner = "".join(c for c in left.labels if c not in needed)
    rows = "".join(c for c in left.labels if c not in right.labels)
    columns = "".join(c for c in right.labels if c not in left.labels)
    # The product itself can transpose a factor, which saves copying it.
    flip_left = bool(inner) and not left.labels.endswith(inner)
    flip_right = bool(inner) and right.labels.endswith(inner)
    lhs = _arranged(left, (batch, inner, rows) if flip_left else (batch, rows, inner), sizes)
    rhs = _arranged(
        right, (batch, columns, inner) if flip_right else (batch, inner, columns), sizes
    )
    if inner:
        result = F.batch_dot(lhs, rhs, transpose_a=flip_left, transpose_b=flip_right)
    else:
        result = lhs * rhs
    labels = batch + rows + columns
    return _Factor(viewed(result, tuple(sizes[label] for label in labels)), labels)


@function("_npi_einsum")
def _einsum(operands: Tensors, subscripts: str, optimize: Any = 0) -> Tensor:
    shapes = tuple(operand.shape for operand in operands)
    try:
        recipe = _recipe.__wrapped__ if modes.lowering else _recipe  # Open sizes are not kept.
        inputs, output, sizes, path = recipe(subscripts, shapes, optimize)
    except (ValueError, KeyError, IndexError) as error:
        raise ShapeError(f"einsum: {subscripts!r}: {error}") from None
    dtype = common_dtype(*operands)
    arrays = [widened(cast(x, dtype)) for x in operands]  # Only the last sum is rounded.
    factors = [_distinct(_Factor(*pair), sizes) for pair in zip(arrays, inputs, strict=True)]
    for step in path:
        chosen = [factors.pop(i) for i in sorted(step, reverse=True)]
        result = chosen.pop()
        while chosen:
            other = chosen.pop()
            needed = output + "".join(factor.labels for factor in (*factors, *chosen))
            result = _product(result, other, needed, sizes)
        factors.append(result)
    (result,) = factors
    array = _arranged(_summed(result, output), output, sizes)
    first = operands[0]
    is_view = array is first if modes.lowering else array._storage is first._storage
    return F._copy(array) if is_view else cast(array, dtype)


def _spelled(labels: Sequence[Any]) -> str:
    if not all(label is ... or 0 <= label < len(_LETTERS) for label in labels):
        raise ShapeError(f"einsum: expected labels from 0 to {len(_LETTERS) - 1}, got {labels}")
    return "".join("..." if label is ... else _LETTERS[label] for label in labels)


def einsum(*operands: Any, out: Out = None, optimize: Any = False) -> Tensor:
    """Sum products by Einstein's convention: `einsum("ij,jk->ik", a, b)` is `a @ b`.

    Instead of the text, a list of integers may follow each array. `optimize` may name NumPy's way
    of finding an order for the products, or be a path from `einsum_path`; by default it is greedy.
    """
    if len(operands) < 2:
        raise ShapeError("einsum: expected subscripts and at least one array")
    if isinstance(operands[0], str):
        subscripts, *arrays = operands
    else:
        arrays, subscripts = list(operands[:-1:2]), ",".join(map(_spelled, operands[1::2]))
        subscripts += f"->{_spelled(operands[-1])}" if len(operands) % 2 else ""
    how = tuple(optimize) if isinstance(optimize, list) else optimize or 0
    return into(out, _einsum, arrays, subscripts, 1 if how is True else how)
