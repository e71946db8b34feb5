"""Factorisations, solvers and chains of products."""

import numpy as np

from benchmarks.scientific.program import Array, Generator, Program


def tridiagonal(below: Array, diagonal: Array, above: Array, b: Array) -> Array:
    """Solve by elimination without pivoting, which overwrites `diagonal` and `b`."""
    n = len(b)
    for i in range(1, n):
        factor = below[i - 1] / diagonal[i - 1]
        diagonal[i] -= factor * above[i - 1]
        b[i] -= factor * b[i - 1]
    x = np.empty(n)
    x[-1] = b[-1] / diagonal[-1]
    for i in range(n - 2, -1, -1):
        x[i] = (b[i] - above[i] * x[i + 1]) / diagonal[i]
    return x


def _bands(rng: Generator, size: int) -> tuple:
    return rng.random(size - 1), 3 + rng.random(size), rng.random(size - 1), rng.normal(size=size)


def ldl(a: Array) -> tuple[Array, Array]:
    """Factor a symmetric matrix into a unit lower triangle and a diagonal."""
    n = a.shape[0]
    lower, d = np.eye(n), np.zeros(n)
    for column in range(n):
        for row in range(column, n):
            rest = a[row, column]
            for k in range(column):
                rest -= lower[row, k] * d[k] * lower[column, k]
            if row == column:
                d[column] = rest
            else:
                lower[row, column] = rest / d[column]
    return lower, d


def _positive_definite(rng: Generator, size: int) -> tuple:
    root = rng.normal(size=(size, size))
    return (root @ root.T / size + np.eye(size),)


def pivoted_lu(a: Array) -> Array:
    """Factor in place, a row at a time. Returns the order of the rows."""
    n = a.shape[0]
    order = np.arange(n)
    for k in range(n - 1):
        pivot = k + np.argmax(np.abs(a[k:, k]))
        if pivot != k:
            held = a[k].copy()
            a[k] = a[pivot]
            a[pivot] = held
            order[k], order[pivot] = order[pivot], order[k]
        for row in range(k + 1, n):
            a[row, k] /= a[k, k]
            a[row, k + 1 :] -= a[row, k] * a[k, k + 1 :]
    return order


def _square(rng: Generator, size: int) -> tuple:
    return (rng.normal(size=(size, size)),)


def cholesky_solve(a: Array, loads: Array) -> Array:
    """Factor by columns, then substitute forwards and backwards for each row of `loads`."""
    n = len(a)
    root = np.zeros_like(a)
    for j in range(n):
        column = a[j:, j] - root[j:, :j] @ root[j, :j]
        root[j:, j] = column / np.sqrt(column[0])
    solutions = loads.copy()
    for x in solutions:
        for i in range(n):
            x[i] = (x[i] - np.dot(root[i, :i], x[:i])) / root[i, i]
        for i in range(n - 1, -1, -1):
            x[i] = (x[i] - np.dot(root[i + 1 :, i], x[i + 1 :])) / root[i, i]
    return solutions


def _loaded(rng: Generator, size: int) -> tuple:
    return *_positive_definite(rng, size), rng.normal(size=(size // 2, size))


def orthonormalise(vectors: Array) -> Array:
    """Make the rows orthonormal in place. Returns the weights that rebuild them."""
    count = vectors.shape[0]
    weights = np.zeros((count, count))
    for i in range(count):
        for done in range(i):
            weights[i, done] = vectors[done] @ vectors[i]
            vectors[i] -= weights[i, done] * vectors[done]
        weights[i, i] = np.linalg.norm(vectors[i])
        vectors[i] /= weights[i, i]
    return weights


def _wide(rng: Generator, size: int) -> tuple:
    return (rng.normal(size=(size, 2 * size)),)


def sparse_rows(starts: Array, columns: Array, values: Array, x: Array) -> Array:
    """The product of a matrix in compressed rows with a vector."""
    y = np.zeros(len(starts) - 1)
    for row in range(len(y)):
        first, last = starts[row], starts[row + 1]
        y[row] = np.sum(values[first:last] * x[columns[first:last]])
    return y


def _compressed(rng: Generator, size: int) -> tuple:
    starts = np.concatenate(([0], np.cumsum(rng.integers(0, 30, size))))
    count = int(starts[-1])
    return starts, rng.integers(0, size, count), rng.normal(size=count), rng.normal(size=size)


def singular_vector(a: Array, v: Array, steps: int) -> tuple[float, Array]:
    """The greatest singular value and its right vector, by power iteration."""
    for _ in range(steps):
        v = a.T @ (a @ v)
        v = v / np.linalg.norm(v)
    return np.linalg.norm(a @ v), v


def _tall(rng: Generator, size: int) -> tuple:
    return rng.random((2 * size, size)), rng.random(size), 30


def lyapunov(a: Array, noise: Array, doublings: int) -> Array:
    """The steady covariance of a stable linear system, by repeated squaring."""
    steady = noise
    for _ in range(doublings):
        steady = steady + a @ steady @ a.T
        a = a @ a
    return 0.5 * (steady + steady.T)


def _stable(rng: Generator, size: int) -> tuple:
    return rng.normal(0, 0.8 / size**0.5, (size, size)), *_positive_definite(rng, size), 5


def _screened(x: Array, mass: Array) -> Array:
    y = (2 + mass) * x
    y[1:] -= x[:-1]
    y[:-1] -= x[1:]
    return y


def conjugate_gradients(mass: Array, b: Array, tolerance: float) -> tuple[Array, int]:
    """Solve a screened Poisson equation on a line. Returns the solution and the steps taken."""
    x = np.zeros_like(b)
    residual = b.copy()
    direction = b.copy()
    square = residual @ residual
    steps = 0
    while np.sqrt(square) > tolerance and steps < 500:
        image = _screened(direction, mass)
        length = square / (direction @ image)
        x += length * direction
        residual -= length * image
        previous, square = square, residual @ residual
        direction = residual + (square / previous) * direction
        steps += 1
    return x, steps


def _medium(rng: Generator, size: int) -> tuple:
    return rng.uniform(0.2, 1, size), rng.normal(size=size), 1e-8


PROGRAMS = (
    Program(tridiagonal, _bands, "elements", 35_000, 6),
    Program(ldl, _positive_definite, "elements", 90, 4),
    Program(pivoted_lu, _square, "slices", 200, 5),
    Program(cholesky_solve, _loaded, "slices", 150, 4),
    Program(orthonormalise, _wide, "slices", 160, 4),
    Program(sparse_rows, _compressed, "slices", 10_000, 6),
    Program(singular_vector, _tall, "arrays", 1500, 4),
    Program(lyapunov, _stable, "arrays", 450, 4),
    Program(conjugate_gradients, _medium, "arrays", 300_000, 40),
)
