"""The programs on whole arrays, and the losses that loop, rewritten for JAX.

JAX cannot write to an argument, so a program that does returns a dict of the new values instead.
Integer arguments are static. Loops are JAX's own, so that they are not unrolled.
"""

import jax.numpy as jnp
from jax import Array, lax, nn

from benchmarks.scientific.programs import PROGRAMS

_INNER = slice(1, -1), slice(1, -1)

# These need nothing but their import changed.
covariance = PROGRAMS["covariance"].under("jax.numpy").kernel
european = PROGRAMS["european"].under("jax.numpy").kernel
great_circles = PROGRAMS["great_circles"].under("jax.numpy").kernel


def _curvature(t: Array) -> Array:
    return t[:-2, 1:-1] + t[2:, 1:-1] + t[1:-1, :-2] + t[1:-1, 2:] - 4 * t[_INNER]


def heat_plate(t: Array, source: Array, rate: float, steps: int) -> dict[str, Array]:
    def step(_: int, t: Array) -> Array:
        t = t.at[_INNER].set(t[_INNER] + rate * _curvature(t) + source[_INNER])
        return t.at[:, 0].set(t[:, 1]).at[:, -1].set(t[:, -2])

    return {"t": lax.fori_loop(0, steps, step, t)}


def acoustic(pressure: Array, rate: Array, speed: Array, dt: float, steps: int) -> dict[str, Array]:
    def step(_: int, state: tuple[Array, Array]) -> tuple[Array, Array]:
        p, rate = state
        laplacian = (
            (p[2:, 1:-1, 1:-1] + p[:-2, 1:-1, 1:-1])
            + (p[1:-1, 2:, 1:-1] + p[1:-1, :-2, 1:-1])
            + (p[1:-1, 1:-1, 2:] + p[1:-1, 1:-1, :-2])
            - 6 * p[1:-1, 1:-1, 1:-1]
        )
        rate += jnp.pad(dt * speed[1:-1, 1:-1, 1:-1] ** 2 * laplacian, 1)
        return p + dt * rate, rate

    pressure, rate = lax.fori_loop(0, steps, step, (pressure, rate))
    return {"pressure": pressure, "rate": rate}


def shallow_water(
    h: Array, u: Array, v: Array, dx: float, dt: float, steps: int
) -> dict[str, Array]:
    def along_x(field: Array) -> Array:
        return (field[1:-1, 2:] - field[1:-1, :-2]) / (2 * dx)

    def along_y(field: Array) -> Array:
        return (field[2:, 1:-1] - field[:-2, 1:-1]) / (2 * dx)

    def wrapped(field: Array, inner: Array) -> Array:
        field = field.at[_INNER].set(inner)
        field = field.at[0].set(field[-2]).at[-1].set(field[1])
        return field.at[:, 0].set(field[:, -2]).at[:, -1].set(field[:, 1])

    def step(_: int, sea: dict[str, Array]) -> dict[str, Array]:
        h, u, v = sea["h"], sea["u"], sea["v"]
        u = wrapped(u, u[_INNER] + dt * (0.05 * v[_INNER] - 9.81 * along_x(h)))
        v = wrapped(v, v[_INNER] - dt * (0.05 * u[_INNER] + 9.81 * along_y(h)))
        h = wrapped(h, h[_INNER] - dt * (along_x(h * u) + along_y(h * v)))
        return {"h": h, "u": u, "v": v}

    return lax.fori_loop(0, steps, step, {"h": h, "u": u, "v": v})


def singular_vector(a: Array, v: Array, steps: int) -> tuple[Array, Array]:
    def step(_: int, v: Array) -> Array:
        v = (a @ v) @ a
        return v / jnp.linalg.norm(v)

    v = lax.fori_loop(0, steps, step, v)
    return jnp.linalg.norm(a @ v), v


def lyapunov(a: Array, noise: Array, doublings: int) -> Array:
    for _ in range(doublings):  # Unrolled, so that the last square is seen to be unused.
        noise, a = noise + a @ noise @ a.T, a @ a
    return 0.5 * (noise + noise.T)


def conjugate_gradients(mass: Array, b: Array, tolerance: float) -> tuple[Array, Array]:
    def unfinished(state: tuple) -> Array:
        *_, square, steps = state
        return (jnp.sqrt(square) > tolerance) & (steps < 500)

    def step(state: tuple) -> tuple:
        x, residual, direction, previous, steps = state
        padded = jnp.pad(direction, 1)
        image = (2 + mass) * direction - padded[:-2] - padded[2:]
        length = previous / (direction @ image)
        residual -= length * image
        square = residual @ residual
        turned = residual + square / previous * direction
        return x + length * direction, residual, turned, square, steps + 1

    x, *_, steps = lax.while_loop(unfinished, step, (jnp.zeros_like(b), b, b, b @ b, 0))
    return x, steps


def star_cluster(
    positions: Array, velocities: Array, masses: Array, dt: float, steps: int
) -> dict[str, Array]:
    def step(_: int, state: tuple[Array, Array]) -> tuple[Array, Array]:
        x, v = state
        x += 0.5 * dt * v
        offsets = [axis - axis[:, None] for axis in x.T]
        distances = jnp.sqrt(sum(offset**2 for offset in offsets))
        strengths = jnp.where(distances > 0.05, masses / distances**3, 0)
        v += dt * jnp.stack([(offset * strengths).sum(axis=1) for offset in offsets], axis=1)
        return x + 0.5 * dt * v, v

    positions, velocities = lax.fori_loop(0, steps, step, (positions, velocities))
    return {"positions": positions, "velocities": velocities}


def mandelbrot(real: Array, imaginary: Array, limit: int) -> Array:
    x = y = jnp.zeros((len(imaginary), len(real)))
    inside, steps = jnp.ones(x.shape, bool), jnp.zeros(x.shape, jnp.int32)

    def step(_: int, state: tuple) -> tuple:
        x, y, inside, steps = state
        x, y = x * x - y * y + real, 2 * x * y + imaginary[:, None]
        inside &= x * x + y * y <= 4
        return x, y, inside, steps + inside

    return lax.fori_loop(0, limit, step, (x, y, inside, steps))[-1]


def wave_packet(psi: Array, potential: Array, dt: float, steps: int) -> Array:
    k = 2 * jnp.pi * jnp.fft.fftfreq(psi.shape[0])
    drift, kick = jnp.exp(-0.5j * dt * (k[:, None] ** 2 + k**2)), jnp.exp(-1j * dt * potential)
    psi = lax.fori_loop(0, steps, lambda _, p: jnp.fft.ifft2(drift * jnp.fft.fft2(kick * p)), psi)
    return psi.real**2 + psi.imag**2


def radial_profile(image: Array, row: float, column: float, rings: int) -> tuple[Array, Array]:
    y, x = jnp.arange(image.shape[0]) - row, jnp.arange(image.shape[1]) - column
    radius = jnp.sqrt(y[:, None] ** 2 + x**2)
    ring = jnp.minimum(radius * (rings / radius.max()), rings - 1).astype(jnp.int32).ravel()
    pixels = jnp.maximum(jnp.bincount(ring, length=rings), 1)
    mean = jnp.bincount(ring, image.ravel(), length=rings) / pixels
    variance = jnp.bincount(ring, (image.ravel() - mean[ring]) ** 2, length=rings) / pixels
    return mean, jnp.sqrt(variance)


def softmax(scores: Array, temperature: float) -> Array:
    return nn.softmax(scores / temperature)


def perceptron(
    x: Array, y: Array, first: Array, second: Array, rate: float, epochs: int
) -> dict[str, Array]:
    def step(_: int, layers: tuple[Array, Array]) -> tuple[Array, Array]:
        first, second = layers
        hidden = jnp.tanh(x @ first)
        error = (hidden @ second - y) / len(x)
        blame = (error @ second.T) * (1 - hidden**2)
        return first - rate * (x.T @ blame), second - rate * (hidden.T @ error)

    first, second = lax.fori_loop(0, epochs, step, (first, second))
    return {"first": first, "second": second}


def heat_misfit(initial: Array, observed: Array, steps: int) -> Array:
    start = jnp.pad(initial[_INNER], 1)
    t = lax.fori_loop(0, steps, lambda _, t: t + jnp.pad(0.2 * _curvature(t), 1), start)
    return jnp.mean((t - observed) ** 2)


def garch_loss(theta: Array, returns: Array) -> Array:
    def day(variance: Array, shock: Array) -> tuple[Array, Array]:
        return theta[0] + theta[1] * shock + theta[2] * variance, variance

    _, variances = lax.scan(day, theta[0] / (1 - theta[1] - theta[2]), returns**2)
    return 0.5 * jnp.sum(jnp.log(variances) + returns**2 / variances)
