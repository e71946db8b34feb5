"""A cluster of stars under their own gravity: every pair, in float64."""

import math

import numpy as np

G = 1.0
SOFTENING = 0.05


def accelerations(pos, mass):
    acc = np.zeros_like(pos)
    n = len(mass)
    for i in range(n):
        x, y, z = pos[i]
        for j in range(i + 1, n):
            dx, dy, dz = pos[j, 0] - x, pos[j, 1] - y, pos[j, 2] - z
            squared = dx * dx + dy * dy + dz * dz + SOFTENING**2
            pull = G / (squared * math.sqrt(squared))
            acc[i, 0] += pull * mass[j] * dx
            acc[i, 1] += pull * mass[j] * dy
            acc[i, 2] += pull * mass[j] * dz
            acc[j, 0] -= pull * mass[i] * dx
            acc[j, 1] -= pull * mass[i] * dy
            acc[j, 2] -= pull * mass[i] * dz
    return acc


def simulate(pos, vel, mass, dt, steps):
    for _ in range(steps):
        vel += dt * accelerations(pos, mass)
        pos += dt * vel
    return pos


def inputs():
    rng = np.random.default_rng(5)
    n = 120
    return rng.normal(0, 1, (n, 3)), rng.normal(0, 0.3, (n, 3)), rng.random(n) / n, 0.01, 90


def main():
    pos = simulate(*inputs())
    print("the first star is at", pos[0].tolist(), "and the spread is", pos.std())
