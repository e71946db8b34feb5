"""The programs whose time goes into elementwise chains on whole arrays, rewritten for numexpr.

`evaluate` finds its operands among the caller's variables. Sums and products are left to NumPy,
since numexpr reduces on one thread.
"""

import numpy as np
from numexpr import evaluate

from benchmarks.scientific.program import Array
from benchmarks.scientific.programs import grids


def _neighbours(field: Array) -> tuple[Array, ...]:
    """The interior, and the interior shifted back and forth along each axis in turn."""
    inner = (slice(1, -1),) * field.ndim
    shifted = (
        field[(*inner[:axis], shift, *inner[axis + 1 :])]
        for axis in range(field.ndim)
        for shift in (slice(None, -2), slice(2, None))
    )
    return field[inner], *shifted


def heat_plate(t: Array, source: Array, rate: float, steps: int) -> None:
    middle, n, s, w, e = _neighbours(t)
    heat, new = source[1:-1, 1:-1], np.empty_like(middle)
    for _ in range(steps):
        middle[:] = evaluate("middle + rate * (n + s + w + e - 4 * middle) + heat", out=new)
        t[:, 0] = t[:, 1]
        t[:, -1] = t[:, -2]


def acoustic(pressure: Array, rate: Array, speed: Array, dt: float, steps: int) -> None:
    p, up, down, n, s, w, e = _neighbours(pressure)
    r, c, dt = rate[1:-1, 1:-1, 1:-1], speed[1:-1, 1:-1, 1:-1], np.float32(dt)
    for _ in range(steps):
        evaluate("r + dt * c**2 * ((up + down) + (n + s) + (w + e) - 6 * p)", out=r)
        evaluate("pressure + dt * rate", out=pressure)


def shallow_water(h: Array, u: Array, v: Array, dx: float, dt: float, steps: int) -> None:
    (hc, hn, hs, hw, he), (uc, _, _, uw, ue), (vc, vn, vs, _, _) = map(_neighbours, (h, u, v))
    turn, fall, flow, new = 0.05 * dt, 9.81 * dt / (2 * dx), dt / (2 * dx), np.empty_like(hc)
    for _ in range(steps):
        evaluate("uc + turn * vc - fall * (he - hw)", out=uc)
        evaluate("vc - turn * uc - fall * (hs - hn)", out=vc)
        grids._wrap(u)
        grids._wrap(v)
        hc[:] = evaluate("hc - flow * (he * ue - hw * uw + hs * vs - hn * vn)", out=new)
        grids._wrap(h)


def conjugate_gradients(mass: Array, b: Array, tolerance: float) -> tuple[Array, int]:
    x, residual, image = np.zeros_like(b), b.copy(), np.empty_like(b)
    direction, before, after = _neighbours(np.pad(b, 1))
    square, steps = np.einsum("i,i", b, b), 0  # BLAS's threads would spin against numexpr's.
    while np.sqrt(square) > tolerance and steps < 500:
        evaluate("(2 + mass) * direction - before - after", out=image)
        length = square / np.einsum("i,i", direction, image)
        evaluate("x + length * direction", out=x)
        evaluate("residual - length * image", out=residual)
        previous, square = square, np.einsum("i,i", residual, residual)
        ratio = square / previous
        evaluate("residual + ratio * direction", out=direction)
        steps += 1
    return x, steps


def star_cluster(positions: Array, velocities: Array, masses: Array, dt: float, steps: int) -> None:
    for _ in range(steps):
        positions += 0.5 * dt * velocities
        x, y, z = columns = positions.T.copy()
        a, b, c = columns[:, :, None]
        square = evaluate("(x - a)**2 + (y - b)**2 + (z - c)**2")
        pull = evaluate("where(square > 0.0025, masses / (square * sqrt(square)), 0)", out=square)
        velocities += dt * (pull @ positions - pull.sum(axis=1)[:, None] * positions)
        positions += 0.5 * dt * velocities


def great_circles(latitude: Array, longitude: Array) -> Array:
    phi, lam = np.radians(latitude), np.radians(longitude)
    shrink = np.cos(phi)
    phi_0, lam_0, shrink_0 = phi[:, None], lam[:, None], shrink[:, None]
    chord = "sqrt(sin((phi_0 - phi) / 2)**2 + shrink_0 * shrink * sin((lam_0 - lam) / 2)**2)"
    return evaluate(f"2 * 6371.0 * arcsin(minimum({chord}, 1.0))")


def mandelbrot(real: Array, imaginary: Array, limit: int) -> Array:
    c = real + 1j * imaginary[:, None]
    z, steps = np.zeros_like(c), np.zeros(c.shape, np.int32)
    for _ in range(limit):  # A point that has left the circle never comes back.
        evaluate("z * z + c", out=z)
        evaluate("steps + where(z.real**2 + z.imag**2 <= 4, 1, 0)", out=steps)
    return steps


def radial_profile(image: Array, row: float, column: float, rings: int) -> tuple[Array, Array]:
    y, x = np.arange(image.shape[0])[:, None] - row, np.arange(image.shape[1]) - column
    scale = rings / np.sqrt((y**2).max() + (x**2).max())
    ring = np.empty(image.shape, np.int64)
    evaluate("minimum(sqrt(y**2 + x**2) * scale, rings - 1)", out=ring, casting="unsafe")
    ring, values = ring.ravel(), image.ravel()
    pixels = np.maximum(np.bincount(ring), 1)
    mean = np.bincount(ring, weights=values) / pixels
    level = mean[ring]
    squares = evaluate("(values - level)**2", out=level)
    return mean, np.sqrt(np.bincount(ring, weights=squares) / pixels)


def softmax(scores: Array, temperature: float) -> Array:
    top, temperature = scores.max(axis=-1, keepdims=True), np.float32(temperature)
    odds = evaluate("exp((scores - top) / temperature)")
    total = odds.sum(axis=-1, keepdims=True)
    return evaluate("odds / total", out=odds)


def european(
    spot: Array, strike: Array, years: Array, rate: float, volatility: float
) -> tuple[Array, Array]:
    slope = np.sqrt(2 / np.pi)
    below = "(0.5 + 0.5 * tanh(slope * {0} * (1 + 0.044715 * {0}**2)))".format
    spread, discounted = evaluate("volatility * sqrt(years)"), evaluate("strike * exp(-rate*years)")
    upper = evaluate("log(spot / discounted) / spread + spread / 2")
    call = evaluate(f"spot * {below('upper')} - discounted * {below('(upper - spread)')}")
    return call, evaluate("call - spot + discounted", out=upper)
