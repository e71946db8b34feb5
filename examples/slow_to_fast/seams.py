"""Narrowing a picture by cutting out its least visible seams, in plain loops."""

import numpy as np


def energy(picture):
    """Return how much each pixel differs from its neighbours."""
    across = np.abs(np.diff(picture, axis=1, append=picture[:, -1:]))
    return across + np.abs(np.diff(picture, axis=0, append=picture[-1:]))


def cheapest_paths(costs):
    """Return the cost of the cheapest way from the top row down to each pixel."""
    totals = costs.copy()
    height, width = costs.shape
    for y in range(1, height):
        for x in range(width):
            left, right = max(x - 1, 0), min(x + 1, width - 1)
            totals[y, x] += min(totals[y - 1, left], totals[y - 1, x], totals[y - 1, right])
    return totals


def without_seam(picture, totals):
    """Return a picture without the cheapest way from its top to its bottom."""
    height, width = picture.shape
    kept = np.ones((height, width), bool)
    x = int(totals[-1].argmin())
    for y in range(height - 1, -1, -1):
        best = x
        for other in range(max(x - 1, 0), min(x + 2, width)):
            if totals[y, other] < totals[y, best]:
                best = other
        x = best
        kept[y, x] = False
    return picture[kept].reshape(height, width - 1)
