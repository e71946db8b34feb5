"""Filters, Fourier transforms and binning."""

import numpy as np

from benchmarks.scientific.program import Array, Generator, Program


def resonator(samples: Array, forward: Array, back: Array) -> Array:
    """A recursive filter of the second order, in single precision."""
    out = np.zeros_like(samples)
    for n in range(2, len(samples)):
        drive = forward[0] * samples[n] + forward[1] * samples[n - 1] + forward[2] * samples[n - 2]
        out[n] = drive - back[0] * out[n - 1] - back[1] * out[n - 2]
    return out


def _audio(rng: Generator, size: int) -> tuple:
    forward, back = np.array([0.2, 0.4, 0.2], np.float32), np.array([-0.6, 0.3], np.float32)
    return rng.standard_normal(size, dtype=np.float32), forward, back


def rainfall_histogram(readings: Array, edges: Array) -> Array:
    """Count readings into uneven bins, which are found by bisection."""
    counts = np.zeros(len(edges) - 1, dtype=np.int64)
    for reading in readings:
        if reading < edges[0] or reading >= edges[-1]:
            continue
        low, high = 0, len(edges) - 1
        while high - low > 1:
            middle = (low + high) // 2
            if reading < edges[middle]:
                high = middle
            else:
                low = middle
        counts[low] += 1
    return counts


def _rain(rng: Generator, size: int) -> tuple:
    return rng.lognormal(size=size), np.geomspace(0.1, 20, 41)


def butterflies(signal: Array) -> Array:
    """The Fourier transform of a power of two of samples, by decimation in frequency."""
    n = len(signal)
    x = signal.astype(np.complex128)
    order = np.zeros(1, dtype=np.int64)
    half = n // 2
    while half >= 1:
        twiddles = np.exp(-1j * np.pi * np.arange(half) / half)
        for start in range(0, n, 2 * half):
            top, bottom = x[start : start + half], x[start + half : start + 2 * half]
            difference = top - bottom
            top += bottom
            bottom[:] = difference * twiddles
        order = np.concatenate((2 * order, 2 * order + 1))
        half //= 2
    return x[order]


def _noise(rng: Generator, size: int) -> tuple:
    return (rng.normal(size=size),)


def kalman(fixes: Array, motion: Array, sensor: Array, jitter: float) -> Array:
    """Estimate the positions and velocities behind noisy fixes."""
    state, spread = np.zeros(4), np.eye(4)
    drift, error = 0.01 * np.eye(4), jitter * np.eye(2)
    estimates = np.empty((len(fixes), 4))
    for t in range(len(fixes)):
        state = motion @ state
        spread = motion @ spread @ motion.T + drift
        gain = spread @ sensor.T @ np.linalg.inv(sensor @ spread @ sensor.T + error)
        state = state + gain @ (fixes[t] - sensor @ state)
        spread = spread - gain @ sensor @ spread
        estimates[t] = state
    return estimates


def _fixes(rng: Generator, size: int) -> tuple:
    walk = np.cumsum(rng.normal(size=(size, 2)), axis=0)
    return walk, np.eye(4) + 0.1 * np.eye(4, k=2), np.eye(2, 4), 0.5


def template_match(image: Array, template: Array) -> Array:
    """The squared difference between a small template and each window of an image."""
    height, width = template.shape
    scores = np.empty((image.shape[0] - height + 1, image.shape[1] - width + 1))
    for i in range(scores.shape[0]):
        for j in range(scores.shape[1]):
            scores[i, j] = np.sum((image[i : i + height, j : j + width] - template) ** 2)
    return scores


def _scene(rng: Generator, size: int) -> tuple:
    return rng.random((size, size)), rng.random((7, 7))


def wave_packet(psi: Array, potential: Array, dt: float, steps: int) -> Array:
    """Schrödinger's equation on a periodic square, by split steps. Returns the density."""
    k = 2 * np.pi * np.fft.fftfreq(psi.shape[0])
    drift = np.exp(-0.5j * dt * (k[:, None] ** 2 + k**2))
    kick = np.exp(-1j * dt * potential)
    for _ in range(steps):
        psi = np.fft.ifft2(drift * np.fft.fft2(kick * psi))
    return psi.real**2 + psi.imag**2


def _packet(rng: Generator, size: int) -> tuple:
    y, x = np.ogrid[-4 : 4 : size * 1j, -4 : 4 : size * 1j]
    return np.exp(3j * x - x**2 - y**2), rng.random((size, size)), 0.05, 14


def radial_profile(image: Array, row: float, column: float, rings: int) -> tuple[Array, Array]:
    """The mean and the deviation of the brightness in rings about a centre."""
    y, x = np.arange(image.shape[0]) - row, np.arange(image.shape[1]) - column
    radius = np.sqrt(y[:, None] ** 2 + x**2)
    ring = np.minimum(radius * (rings / radius.max()), rings - 1).astype(np.int64).ravel()
    pixels = np.maximum(np.bincount(ring), 1)
    mean = np.bincount(ring, weights=image.ravel()) / pixels
    variance = np.bincount(ring, weights=(image.ravel() - mean[ring]) ** 2) / pixels
    return mean, np.sqrt(variance)


def _exposure(rng: Generator, size: int) -> tuple:
    return rng.gamma(2.0, size=(size, size)), 0.47 * size, 0.52 * size, size // 3


PROGRAMS = (
    Program(resonator, _audio, "elements", 35_000, 8),
    Program(rainfall_histogram, _rain, "elements", 35_000, 8),
    Program(butterflies, _noise, "slices", 16_384, 8),
    Program(kalman, _fixes, "slices", 1800, 3),
    Program(template_match, _scene, "slices", 95, 9),
    Program(wave_packet, _packet, "arrays", 320, 4),
    Program(radial_profile, _exposure, "arrays", 1700, 9),
)
