"""Losses, each a function of its first argument, in the NumPy that PyTorch also understands."""

import numpy as np

from benchmarks.scientific.program import Array, Generator, Program


def logistic_loss(weights: Array, features: Array, signs: Array) -> float:
    """Logistic regression with a penalty on the weights."""
    margins = signs * (features @ weights)
    return np.mean(np.log1p(np.exp(-margins))) + 0.01 * np.sum(weights**2)


def _signed(rng: Generator, size: int) -> tuple:
    return rng.normal(0, 0.1, 64), rng.normal(size=(size, 64)), np.sign(rng.normal(size=size))


def network_loss(layers: list[dict[str, Array]], x: Array, targets: Array) -> float:
    """The cross-entropy of a classifier."""
    for layer in layers[:-1]:
        x = np.tanh(x @ layer["weight"] + layer["bias"])
    scores = x @ layers[-1]["weight"] + layers[-1]["bias"]
    return np.mean(_log_sum_exp(scores) - np.sum(scores * targets, axis=1))


def _log_sum_exp(rows: Array) -> Array:
    top = np.amax(rows, axis=1)
    return top + np.log(np.sum(np.exp(rows - top[:, None]), axis=1))


def _network(rng: Generator, size: int) -> tuple:
    layers = [
        {"weight": rng.normal(0, 0.1, shape), "bias": rng.normal(0, 0.1, shape[1])}
        for shape in ((64, 128), (128, 128), (128, 10))
    ]
    return layers, rng.normal(size=(size, 64)), np.eye(10)[rng.integers(0, 10, size)]


def rosenbrock(x: Array) -> float:
    """A curved valley between each coordinate and the next."""
    across, along = x[1:] - x[:-1] * x[:-1], 1 - x[:-1]
    return np.sum(100 * across**2 + along**2)


def _start(rng: Generator, size: int) -> tuple:
    return (rng.uniform(-1, 1.5, size),)


def heat_misfit(initial: Array, observed: Array, steps: int) -> float:
    """How far a plate ends from what was observed, with its edge held at zero."""
    t = np.zeros_like(initial)
    t[1:-1, 1:-1] = initial[1:-1, 1:-1]
    for _ in range(steps):
        around = t[:-2, 1:-1] + t[2:, 1:-1] + t[1:-1, :-2] + t[1:-1, 2:]
        t[1:-1, 1:-1] += 0.2 * (around - 4 * t[1:-1, 1:-1])
    return np.mean((t - observed) ** 2)


def _observed(rng: Generator, size: int) -> tuple:
    return rng.random((size, size)), rng.random((size, size)), 10


def binding_energy(positions: Array, masses: Array) -> float:
    """The softened gravitational energy of a cluster, with each body's own left in."""
    offsets = positions[:, None, :] - positions[None, :, :]
    distances = np.sqrt(np.sum(offsets**2, axis=2) + 0.01)
    return -0.5 * np.sum(masses[:, None] * masses / distances)


def _bodies(rng: Generator, size: int) -> tuple:
    return rng.normal(size=(size, 3)), rng.random(size)


def mixture_loss(model: tuple[Array, Array, Array], points: Array) -> float:
    """The negative log-likelihood of Gaussians with diagonal covariances, less a constant."""
    logits, means, log_scales = model
    log_shares = logits - np.log(np.sum(np.exp(logits)))
    z = (points[:, None, :] - means) * np.exp(-log_scales)
    joint = log_shares - np.sum(log_scales, axis=1) - 0.5 * np.sum(z**2, axis=2)
    return -np.mean(_log_sum_exp(joint))


def _mixture(rng: Generator, size: int) -> tuple:
    model = rng.normal(size=10), rng.normal(size=(10, 8)), rng.normal(0, 0.2, (10, 8))
    return model, rng.normal(size=(size, 8))


def garch_loss(theta: Array, returns: Array) -> float:
    """The negative log-likelihood of returns whose variance follows the day before's."""
    variance = theta[0] / (1 - theta[1] - theta[2])
    total = 0.0
    for day in range(len(returns)):
        shock = returns[day] ** 2
        total = total + np.log(variance) + shock / variance
        variance = theta[0] + theta[1] * shock + theta[2] * variance
    return 0.5 * total


def _returns(rng: Generator, size: int) -> tuple:
    return np.array([0.2, 0.1, 0.6]), rng.normal(size=size)


PROGRAMS = (
    Program(logistic_loss, _signed, "arrays", 60_000, 5),
    Program(network_loss, _network, "arrays", 2000, 3),
    Program(rosenbrock, _start, "arrays", 1_000_000, 6),
    Program(heat_misfit, _observed, "arrays", 350, 5),
    Program(binding_energy, _bodies, "arrays", 500, 4),
    Program(mixture_loss, _mixture, "arrays", 10_000, 5),
    Program(garch_loss, _returns, "elements", 1000, 5),
)
