"""Differential equations and automata on grids."""

import numpy as np

from benchmarks.scientific.program import Array, Generator, Program


def relaxation(potential: Array, charge: Array, omega: float, sweeps: int) -> float:
    """Successive over-relaxation for Poisson's equation. Returns the last sweep's largest step."""
    rows, columns = potential.shape
    largest = 0.0
    for _ in range(sweeps):
        largest = 0.0
        for i in range(1, rows - 1):
            for j in range(1, columns - 1):
                around = potential[i - 1, j] + potential[i + 1, j]
                around += potential[i, j - 1] + potential[i, j + 1]
                step = omega * (0.25 * (around + charge[i, j]) - potential[i, j])
                potential[i, j] += step
                largest = max(largest, abs(step))
    return largest


def _charges(rng: Generator, size: int) -> tuple:
    return np.zeros((size, size)), rng.normal(size=(size, size)), 1.7, 6


def ising(spins: Array, draws: Array, beta: float) -> float:
    """Metropolis sweeps of a periodic lattice. Returns the magnetisation."""
    n = spins.shape[0]
    for sweep in range(draws.shape[0]):
        for i in range(n):
            for j in range(n):
                field = spins[i - 1, j] + spins[(i + 1) % n, j]
                field += spins[i, j - 1] + spins[i, (j + 1) % n]
                cost = 2 * spins[i, j] * field
                if cost <= 0 or draws[sweep, i, j] < np.exp(-beta * cost):
                    spins[i, j] = -spins[i, j]
    return spins.mean()


def _lattice(rng: Generator, size: int) -> tuple:
    return 2 * rng.integers(0, 2, (size, size)) - 1, rng.random((4, size, size)), 0.42


def burgers(u: Array, courant: float, viscosity: float, steps: int) -> None:
    """Many steps of a viscous shock on a short periodic line, with a ghost cell at each end."""
    for _ in range(steps):
        flux = 0.5 * u**2
        u[1:-1] += viscosity * (u[2:] - 2 * u[1:-1] + u[:-2]) - courant * (flux[1:-1] - flux[:-2])
        u[0] = u[-2]
        u[-1] = u[1]


def _ripple(rng: Generator, size: int) -> tuple:
    return 1 + 0.5 * np.sin(np.linspace(0, 2 * np.pi, 130)), 0.3, 0.1, size


def heat_plate(t: Array, source: Array, rate: float, steps: int) -> None:
    """Explicit conduction in a plate that is insulated on two sides."""
    for _ in range(steps):
        middle = t[1:-1, 1:-1]
        curvature = t[:-2, 1:-1] + t[2:, 1:-1] + t[1:-1, :-2] + t[1:-1, 2:] - 4 * middle
        t[1:-1, 1:-1] = middle + rate * curvature + source[1:-1, 1:-1]
        t[:, 0] = t[:, 1]
        t[:, -1] = t[:, -2]


def _plate(rng: Generator, size: int) -> tuple:
    return rng.uniform(280, 320, (size, size)), rng.random((size, size)) / 100, 0.2, 16


def acoustic(pressure: Array, rate: Array, speed: Array, dt: float, steps: int) -> None:
    """Sound in a box of uneven rock, in single precision."""
    for _ in range(steps):
        laplacian = (
            (pressure[2:, 1:-1, 1:-1] + pressure[:-2, 1:-1, 1:-1])
            + (pressure[1:-1, 2:, 1:-1] + pressure[1:-1, :-2, 1:-1])
            + (pressure[1:-1, 1:-1, 2:] + pressure[1:-1, 1:-1, :-2])
            - 6 * pressure[1:-1, 1:-1, 1:-1]
        )
        rate[1:-1, 1:-1, 1:-1] += dt * speed[1:-1, 1:-1, 1:-1] ** 2 * laplacian
        pressure += dt * rate


def _rock(rng: Generator, size: int) -> tuple:
    shape = size, size, size
    pressure = rng.normal(size=shape).astype(np.float32)
    return pressure, np.zeros_like(pressure), rng.uniform(1, 2, shape).astype(np.float32), 0.2, 8


def _along_x(field: Array, spacing: float) -> Array:
    return (field[1:-1, 2:] - field[1:-1, :-2]) / (2 * spacing)


def _along_y(field: Array, spacing: float) -> Array:
    return (field[2:, 1:-1] - field[:-2, 1:-1]) / (2 * spacing)


def _wrap(field: Array) -> None:
    field[0, :] = field[-2, :]
    field[-1, :] = field[1, :]
    field[:, 0] = field[:, -2]
    field[:, -1] = field[:, 1]


def shallow_water(h: Array, u: Array, v: Array, dx: float, dt: float, steps: int) -> None:
    """Gravity waves on a rotating periodic sea."""
    gravity, coriolis = 9.81, 0.05
    for _ in range(steps):
        u[1:-1, 1:-1] += dt * (coriolis * v[1:-1, 1:-1] - gravity * _along_x(h, dx))
        v[1:-1, 1:-1] -= dt * (coriolis * u[1:-1, 1:-1] + gravity * _along_y(h, dx))
        _wrap(u)
        _wrap(v)
        h[1:-1, 1:-1] -= dt * (_along_x(h * u, dx) + _along_y(h * v, dx))
        _wrap(h)


def _sea(rng: Generator, size: int) -> tuple:
    x, y = np.meshgrid(np.linspace(-1, 1, size), np.linspace(-1, 1, size))
    h = 1 + 0.1 * np.exp(-20 * (x**2 + y**2))
    return h, np.zeros_like(h), np.zeros_like(h), 1.0, 0.1, 12


PROGRAMS = (
    Program(relaxation, _charges, "elements", 75, 5),
    Program(ising, _lattice, "elements", 80, 4),
    Program(burgers, _ripple, "slices", 5000, 4),
    Program(heat_plate, _plate, "arrays", 700, 7),
    Program(acoustic, _rock, "arrays", 110, 5),
    Program(shallow_water, _sea, "arrays", 520, 7),
)
