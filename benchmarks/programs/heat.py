"""Heat spreading through a plate: a five-point stencil on float64."""

import numpy as np

SIZE = 160
ALPHA = 0.2


def diffuse(plate, steps):
    rows, cols = plate.shape
    old = plate.copy()
    new = plate.copy()
    for _ in range(steps):
        for i in range(1, rows - 1):
            for j in range(1, cols - 1):
                around = old[i - 1, j] + old[i + 1, j] + old[i, j - 1] + old[i, j + 1]
                new[i, j] = old[i, j] + ALPHA * (around - 4 * old[i, j])
        old, new = new, old
    return old


def inputs():
    plate = np.random.default_rng(1).uniform(15, 25, (SIZE, SIZE))
    plate[0] = 100.0
    return plate, 70


def main():
    plate = diffuse(*inputs())
    print("total heat", plate.sum(), "near the edge", plate[3, SIZE // 2])
