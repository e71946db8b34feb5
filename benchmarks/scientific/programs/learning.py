"""Statistics, clustering and small networks."""

import numpy as np

from benchmarks.scientific.program import Array, Generator, Program


def online_logistic(features: Array, labels: Array, weights: Array, rate: float) -> float:
    """One pass of gradient descent, a sample at a time. Returns the share that it got wrong."""
    mistakes = 0
    for x, label in zip(features, labels):  # noqa: B905 (Numba has no `strict`.)
        chance = 1 / (1 + np.exp(-np.dot(weights, x)))
        if abs(label - chance) > 0.5:
            mistakes += 1
        weights += rate * (label - chance) * x
    return mistakes / len(labels)


def _samples(rng: Generator, size: int) -> tuple:
    features = rng.normal(size=(size, 24))
    labels = (features @ rng.normal(size=24) > 0).astype(np.float64)
    return features, labels, rng.normal(0, 0.1, 24), 0.05


def convolution(images: Array, filters: Array, bias: Array) -> Array:
    """A rectified layer over small images with their channels first, a filter tap at a time."""
    count, _, height, width = images.shape
    outputs, channels, side, _ = filters.shape
    rows, columns = height - side + 1, width - side + 1
    maps = np.zeros((count, outputs, rows, columns), dtype=images.dtype)
    for out in range(outputs):
        for channel in range(channels):
            for i in range(side):
                for j in range(side):
                    shifted = images[:, channel, i : i + rows, j : j + columns]
                    maps[:, out] += filters[out, channel, i, j] * shifted
        maps[:, out] += bias[out]
    return np.maximum(maps, 0)


def _layer(rng: Generator, size: int) -> tuple:
    shapes = (4, size, 14, 14), (size, size, 3, 3), (size,)
    return tuple(rng.standard_normal(shape, dtype=np.float32) for shape in shapes)


def covariance(table: Array, weights: Array) -> tuple[Array, Array]:
    """The weighted covariance and correlation of a table's columns."""
    shares = weights / weights.sum()
    centred = table - shares @ table
    moments = (centred * shares[:, None]).T @ centred / (1 - np.sum(shares**2))
    deviations = np.sqrt(np.diag(moments))
    return moments, moments / np.outer(deviations, deviations)


def _survey(rng: Generator, size: int) -> tuple:
    return rng.normal(5, 2, (60 * size, size)), rng.random(60 * size)


def softmax(scores: Array, temperature: float) -> Array:
    """Turn each row of scores into probabilities."""
    odds = np.exp((scores - scores.max(axis=-1, keepdims=True)) / temperature)
    return odds / odds.sum(axis=-1, keepdims=True)


def _scores(rng: Generator, size: int) -> tuple:
    return rng.standard_normal((4 * size, size), dtype=np.float32), 0.7


def perceptron(x: Array, y: Array, first: Array, second: Array, rate: float, epochs: int) -> None:
    """Fit two layers to targets in place, with the gradient written out."""
    for _ in range(epochs):
        hidden = np.tanh(x @ first)
        error = (hidden @ second - y) / len(x)
        blame = (error @ second.T) * (1 - hidden**2)
        second -= rate * (hidden.T @ error)
        first -= rate * (x.T @ blame)


def _regression(rng: Generator, size: int) -> tuple:
    x = rng.normal(size=(size, 32))
    return x, np.sin(x[:, :4]), rng.normal(0, 0.2, (32, 96)), rng.normal(0, 0.1, (96, 4)), 0.1, 10


def k_means(points: Array, centres: Array, rounds: int) -> Array:
    """Move the centres to the means of their nearest points. Returns each point's cluster."""
    nearest = np.zeros(len(points), dtype=np.int64)
    for _ in range(rounds):
        nearest = ((points[:, None, :] - centres) ** 2).sum(axis=2).argmin(axis=1)
        for k in range(len(centres)):
            members = points[nearest == k]
            if len(members) > 0:
                centres[k] = members.mean(axis=0)
    return nearest


def _blobs(rng: Generator, size: int) -> tuple:
    points = rng.normal(size=(size, 6)) + 3 * rng.normal(size=(8, 6))[rng.integers(0, 8, size)]
    return points, points[:8].copy(), 5


PROGRAMS = (
    Program(online_logistic, _samples, "slices", 12_000, 5),
    Program(convolution, _layer, "slices", 26, 2),
    Program(covariance, _survey, "arrays", 260, 3),
    Program(softmax, _scores, "arrays", 1500, 4),
    Program(perceptron, _regression, "arrays", 2500, 6),
    Program(k_means, _blobs, "arrays", 18_000, 30),
)
