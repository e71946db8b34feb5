"""Descriptions of input arrays, from which every contender's process makes the same values."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np


class Input(NamedTuple):
    """Seeded numbers between two bounds, which the function named by `form` may then arrange."""

    shape: tuple[int, ...]
    low: float = -1
    high: float = 1
    form: str = "real"
    dtype: str = "float32"
    varies: bool = True  # Whether its gradient is wanted.

    def within(self, low: float, high: float) -> "Input":
        return self._replace(low=low, high=high)

    def of(self, dtype: str) -> "Input":
        return self._replace(dtype=dtype)


def real(*shape: int, form: str = "real") -> Input:
    return Input(shape, form=form)


def positive(*shape: int) -> Input:
    return Input(shape, 0.5, 2)


def given(*shape: int, low: float = 0, high: float = 1, form: str = "real") -> Input:
    """Data that needs no gradient."""
    return Input(shape, low, high, form, varies=False)


def whole(*shape: int, below: int, least: int = 0) -> Input:
    return given(*shape, low=least, high=below, form="whole")


def _distinct(values: Any) -> Any:
    """Whole numbers, of which no two are equal."""
    return values.ravel().argsort().reshape(values.shape)


def _boxes(values: Any) -> Any:
    """The last four columns are corners. Any before them are a class, and then a score."""
    values[..., -4:-2] *= 0.7
    values[..., -2:] = values[..., -4:-2] + 0.1 * values.max() + 0.2 * values[..., -2:]
    if values.shape[-1] > 4:
        values[..., 0] = np.floor(values[..., 0] * 20)
    return values


def _regions(values: Any) -> Any:
    """Boxes in the first picture of a batch."""
    _boxes(values)[:, 0] = 0
    return values


def _definite(values: Any) -> Any:
    size = values.shape[-1]
    return np.einsum("...ik,...jk", values, values) / size + np.eye(size)  # It wakes no threads.


def _jpeg(values: Any) -> Any:
    import cv2

    return cv2.imencode(".jpg", cv2.blur(values.astype("uint8"), (5, 5)))[1].ravel()


_FORMS = {
    "real": lambda values: values,
    "whole": np.floor,
    "distinct": _distinct,
    "spaced": lambda values: _distinct(values) / values.size,
    "edges": lambda values: np.linspace(-1, 1, values.size),
    "simplex": lambda values: np.exp(8 * values) / np.exp(8 * values).sum(1, keepdims=True),
    "boxes": _boxes,
    "regions": _regions,
    "definite": _definite,
    "triangular": lambda values: np.linalg.cholesky(_definite(values)),
    "jpeg": _jpeg,
    "picture": lambda values: np.broadcast_to([600, 800, 1], values.shape),  # Size and scale.
}


def make(description: Sequence[Any], seed: int) -> Any:
    """Return the array for an `Input`, which may have been through JSON."""
    shape, low, high, form, dtype, _ = description
    return _make(tuple(shape), low, high, form, dtype, seed)


@lru_cache(maxsize=64)
def _make(shape: tuple[int, ...], low: float, high: float, form: str, dtype: str, seed: int) -> Any:
    # Only the old generator promises the same numbers from every version of NumPy.
    return _FORMS[form](np.random.RandomState(seed).uniform(low, high, shape)).astype(dtype)
