"""Bodies, orbits and points on the plane and the sphere."""

import numpy as np

from benchmarks.scientific.program import Array, Generator, Program


def argon(positions: Array, box: float, cutoff: float) -> tuple[float, Array]:
    """The Lennard-Jones energy and forces of atoms in a periodic square."""
    count = positions.shape[0]
    forces = np.zeros((count, 2))
    energy = 0.0
    for i in range(count):
        for j in range(i):
            dx = positions[i, 0] - positions[j, 0]
            dy = positions[i, 1] - positions[j, 1]
            dx -= box * np.rint(dx / box)
            dy -= box * np.rint(dy / box)
            square = dx * dx + dy * dy
            if square < cutoff**2:
                attraction = square**-3
                energy += 4 * attraction * (attraction - 1)
                push = 24 * attraction * (2 * attraction - 1) / square
                forces[i, 0] += push * dx
                forces[i, 1] += push * dy
                forces[j, 0] -= push * dx
                forces[j, 1] -= push * dy
    return energy, forces


def _crystal(rng: Generator, size: int) -> tuple:
    sites = np.indices((size, size)).reshape(2, -1).T
    return 1.2 * sites + rng.normal(0, 0.05, sites.shape), 1.2 * size, 2.5


def deposit(x: Array, y: Array, mass: Array, density: Array) -> None:
    """Share each particle's mass among the four nearest points of a periodic grid."""
    n = density.shape[0]
    for p in range(len(mass)):
        i, j = int(x[p]), int(y[p])
        s, t = x[p] - i, y[p] - j
        density[i, j] += mass[p] * (1 - s) * (1 - t)
        density[(i + 1) % n, j] += mass[p] * s * (1 - t)
        density[i, (j + 1) % n] += mass[p] * (1 - s) * t
        density[(i + 1) % n, (j + 1) % n] += mass[p] * s * t


def _dust(rng: Generator, size: int) -> tuple:
    return rng.uniform(0, 64, size), rng.uniform(0, 64, size), rng.random(size), np.zeros((64, 64))


def _kepler(state: Array) -> Array:
    x, y, vx, vy = state
    pull = -((x * x + y * y) ** -1.5)
    return np.array([vx, vy, pull * x, pull * y])


def orbit(state: Array, dt: float, steps: int) -> Array:
    """A planet's track, by the classical Runge-Kutta method on a state of four numbers."""
    track = np.empty((steps, 4))
    for step in range(steps):
        k1 = _kepler(state)
        k2 = _kepler(state + 0.5 * dt * k1)
        k3 = _kepler(state + 0.5 * dt * k2)
        k4 = _kepler(state + dt * k3)
        state = state + dt / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
        track[step] = state
    return track


def _planet(rng: Generator, size: int) -> tuple:
    return np.array([1.0, 0.0, 0.0, 1.1]), 0.01, size


def _accelerations(positions: Array, masses: Array) -> Array:
    offsets = positions[None, :, :] - positions[:, None, :]
    distances = np.sqrt((offsets**2).sum(axis=2))
    apart = distances > 0.05
    strengths = np.zeros_like(distances)
    strengths[apart] = 1 / distances[apart] ** 3
    return (offsets * (strengths * masses)[:, :, None]).sum(axis=1)


def star_cluster(positions: Array, velocities: Array, masses: Array, dt: float, steps: int) -> None:
    """Leapfrog steps under gravity, which pairs that nearly touch are spared."""
    for _ in range(steps):
        positions += 0.5 * dt * velocities
        velocities += dt * _accelerations(positions, masses)
        positions += 0.5 * dt * velocities


def _stars(rng: Generator, size: int) -> tuple:
    return rng.normal(size=(size, 3)), rng.normal(0, 0.3, (size, 3)), rng.random(size), 1e-3, 4


def great_circles(latitude: Array, longitude: Array) -> Array:
    """The kilometres between every two places, which are given in degrees."""
    phi, lam = np.radians(latitude), np.radians(longitude)
    north = np.sin((phi[:, None] - phi) / 2) ** 2
    east = np.sin((lam[:, None] - lam) / 2) ** 2
    chord = np.sqrt(north + np.cos(phi)[:, None] * np.cos(phi) * east)
    return 2 * 6371.0 * np.arcsin(np.minimum(chord, 1.0))


def _places(rng: Generator, size: int) -> tuple:
    return rng.uniform(-60, 70, size), rng.uniform(-180, 180, size)


def mandelbrot(real: Array, imaginary: Array, limit: int) -> Array:
    """How many steps each point stays within the circle of radius two."""
    c = real[None, :] + 1j * imaginary[:, None]
    z = np.zeros_like(c)
    steps = np.zeros(c.shape, dtype=np.int32)
    inside = np.ones(c.shape, dtype=np.bool_)
    for _ in range(limit):
        z[inside] = z[inside] ** 2 + c[inside]
        inside &= np.abs(z) <= 2
        steps += inside
    return steps


def _window(rng: Generator, size: int) -> tuple:
    return np.linspace(-2.1, 0.7, size), np.linspace(-1.2, 1.2, size), 40


def polynomial_roots(coefficients: Array, roots: Array, rounds: int) -> None:
    """Improve guesses at all the roots of a monic polynomial, which repel one another."""
    for _ in range(rounds):
        for i in range(len(roots)):
            value = 1 + 0j
            for coefficient in coefficients:
                value = value * roots[i] + coefficient
            for j in range(len(roots)):
                if j != i:
                    value /= roots[i] - roots[j]
            roots[i] -= value


def _polynomial(rng: Generator, size: int) -> tuple:
    coefficients = (rng.normal(size=size) + 1j * rng.normal(size=size)) / (4 * size)
    coefficients[-1] = -1
    return coefficients, np.exp(2j * np.pi * (np.arange(size) + 0.1) / size), 8


PROGRAMS = (
    Program(argon, _crystal, "elements", 15, 3),
    Program(deposit, _dust, "elements", 16_000, 6),
    Program(polynomial_roots, _polynomial, "elements", 120, 3),
    Program(orbit, _planet, "slices", 2200, 3),
    Program(star_cluster, _stars, "arrays", 400, 6),
    Program(great_circles, _places, "arrays", 900, 5),
    Program(mandelbrot, _window, "arrays", 460, 7),
)
