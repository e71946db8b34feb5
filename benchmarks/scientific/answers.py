"""The right answers, from NumPy alone, as checks that can be sent to another process."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from benchmarks.scientific.program import Array, Program, converted, leaves

# A check takes a result with the arguments afterwards, and raises WrongError if they are wrong.
Check = Callable[[Any], None]

# The error allowed, as a share of an array's greatest magnitude. Integers must be equal.
TOLERANCES = {"float64": 1e-9, "complex128": 1e-9, "float32": 1e-4}
SLOPE_TOLERANCE = 1e-6
_STEP = 1e-5


class WrongError(Exception):
    """An answer is not NumPy's."""


def values(program: Program, inputs: tuple) -> Check:
    """A check of the shapes, dtypes and values of the result and of the arguments afterwards."""
    arguments = converted(np.array, inputs)
    return partial(_check_values, leaves([program.kernel(*arguments), arguments]))


def _check_values(expected: list[Array], answer: Any) -> None:
    found = leaves(answer)
    _require(len(found) == len(expected), f"{len(found)} arrays in place of {len(expected)}")
    for place, (ours, right) in enumerate(zip(found, expected, strict=True)):
        _require(
            ours.shape == right.shape, f"array {place} has shape {ours.shape}, not {right.shape}"
        )
        if right.ndim:  # A number may be Python's or NumPy's.
            _require(ours.dtype == right.dtype, f"array {place} is {ours.dtype}, not {right.dtype}")
        if not np.array_equal(ours, right):
            _require(right.dtype.name in TOLERANCES, f"array {place} differs")
            error = np.abs(ours - right).max() / np.abs(right).max()
            _require(error <= TOLERANCES[right.dtype.name], f"array {place} is off by {error:.1e}")


def slopes(loss: Program, inputs: tuple) -> Check:
    """A check of a gradient against central differences, in a random direction for each array."""
    parameters, *rest = converted(np.array, inputs)
    rng = np.random.default_rng(1)
    expected = []
    for leaf in leaves(parameters):
        start, direction = leaf.copy(), rng.normal(size=leaf.shape)
        ends = []
        for step in _STEP, -_STEP, 0:
            leaf[...] = start + step * direction
            ends.append(loss.kernel(parameters, *rest))
        expected.append((direction, (ends[0] - ends[1]) / (2 * _STEP)))
    return partial(_check_slopes, expected)


def _check_slopes(expected: list[tuple[Array, float]], answer: Any) -> None:
    found = leaves(answer[0])
    _require(len(found) == len(expected), f"{len(found)} arrays in place of {len(expected)}")
    for place, (gradient, (direction, slope)) in enumerate(zip(found, expected, strict=True)):
        _require(gradient.shape == direction.shape, f"gradient {place} has shape {gradient.shape}")
        error = abs(np.vdot(gradient, direction) - slope)
        _require(error < SLOPE_TOLERANCE * np.linalg.norm(gradient), f"gradient {place} is wrong")


def _require(condition: bool, complaint: str) -> None:
    if not condition:
        raise WrongError(complaint)
