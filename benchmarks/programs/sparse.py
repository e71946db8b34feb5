"""Power iteration on a sparse matrix in CSR form: int32 indices and float32 weights."""

import numpy as np


def product(starts, columns, weights, x):
    y = np.empty(len(starts) - 1)
    for row in range(len(y)):
        first, last = starts[row], starts[row + 1]
        total = 0.0
        for column, weight in zip(columns[first:last], weights[first:last]):  # noqa: B905 (for Numba)
            total += weight * x[column]
        y[row] = total
    return y


def dominant(starts, columns, weights, tolerance, limit):
    """The largest eigenvalue, its vector, and the number of products that it took."""
    x = np.ones(len(starts) - 1)
    value, change, count = 0.0, np.inf, 0
    while change > tolerance and count < limit:
        y = product(starts, columns, weights, x)
        largest = np.abs(y).max()
        change = abs(largest - value)
        value, x = largest, y / largest
        count += 1
    return value, x, count


def inputs():
    rng = np.random.default_rng(7)
    n = 11_000
    starts = np.cumulative_sum(rng.integers(4, 36, n), dtype=np.int32, include_initial=True)
    columns = rng.integers(0, n, starts[-1], dtype=np.int32)
    return starts, columns, rng.random(starts[-1], dtype=np.float32), 1e-11, 100


def main():
    value, vector, count = dominant(*inputs())
    print("eigenvalue", value, "after", count, "products; the vector sums to", vector.sum())
