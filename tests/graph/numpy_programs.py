"""Functions of a matrix and a vector, with a construct or two each. Tests rebind `np`."""

# ruff: noqa: C408, E731, NPY002, PERF401, RET504, RUF005

import itertools
import math
from types import SimpleNamespace

import numpy as np

TABLE = np.arange(6.0)
SIZES = [2, 3]
OPTIONS = {"rate": 0.5, "steps": [1, 2]}
SETTINGS = SimpleNamespace(dt=0.25)
halved = lambda x: x / 2


def outs(a, v):
    before = a * 1
    np.multiply(a, 2, out=a)
    middle = a + 0
    np.add(a, 1, a)
    np.add.reduce(a, 0, None, v)
    total = v * 1
    a.sum(0, None, v[::-1])
    a.cumsum(axis=1, out=a)
    return before, middle, total, np.add.outer(v, v), np.maximum.accumulate(v), a.sum(out=None)


def writing_calls(a, v):
    seen = [v * 1]
    v.sort()
    seen.append(v * 1)
    np.fill_diagonal(a, 7)
    np.add.at(v, [0, 0, 1], 1)
    seen.append(a.sum() + v.sum())
    a[0].fill(3)
    np.copyto(a[1], v)
    v.put([1], [np.inf])
    seen.append(v * 1)
    np.nan_to_num(v, copy=False, posinf=5)
    middle = np.median(a, overwrite_input=True)
    unused = a.sort(axis=0)
    return seen, middle, unused


def methods(a, v):
    k = v.argsort()
    return [
        *(a.round(1), a.round(), a.take([0, 2]), a.take(k, axis=1), v.repeat(2), v.repeat(k)),
        *(a.clip(min=0), a.astype(np.float32).clip(np.float64(0), 1), a.dot(v), a.trace()),
        *(a.astype(complex).conjugate(), a.astype(int), a.ravel("F"), a.flatten(order="F")),
        *(a.tolist(), a.view(np.int64), a.strides, a.nbytes, a.itemsize, a.dtype.kind, a.mT),
        *(a.max(0, keepdims=True), a.min(initial=-9), a.var(ddof=1), a.prod(axis=(0, 1))),
        *(
            a.copy(order="F").strides,
            a.reshape(4, 3, order="F"),
            a.item(1),
            a.squeeze(),
            a.argmin(),
        ),
        *(v.compress([True, False, True]), a.swapaxes(0, 1), a.nonzero(), a.sum(where=a > 0)),
        *(a.transpose((1, 0)), a.reshape(*a.shape[::-1]), a.mean(dtype=np.float32), a.flat[5]),
    ]


def scalars(a, v):
    x, small = a[0, 1], np.uint8(len(v) + 2)
    z = 1j * x + np.complex64(2)
    results = x.astype(np.float32), x.item(), x.sum(), x.round(2), x.shape, x.dtype, z.real, z.imag
    others = z.conjugate(), small - 1, small * 2.5, np.float32(x) * 0.1, len(v) + np.int8(1)
    signs = np.signbit(x * 0.0), np.signbit(x * -0.0), small * 1, small * 1.0, small + True
    return results, others, signs, v.dtype.type(3), np.finfo(v.dtype).eps, np.iinfo(np.int8).max


def submodules(a, v):
    made = np.ndarray((2, len(v)), dtype=np.float32)
    made[:] = np.fft.irfft(np.fft.rfft(v))
    values, vectors = np.linalg.eigh(a @ a.T)
    windows = np.lib.stride_tricks.sliding_window_view(v, 2)
    kinds = np.issubdtype(a.dtype, np.floating), isinstance(a, np.ndarray), isinstance(1, int | str)
    return made, values, abs(vectors), np.linalg.slogdet(a @ a.T).sign, windows, kinds


def builtins(a, v):
    x, n = v[0], len(v)
    return [
        *(math.sqrt(abs(x)), math.floor(x), math.hypot(x, n), math.pi, round(x), round(x, 1)),
        *(divmod(n, 3), pow(n, 5, 7), complex(x, n), sum(v), any(v > 9), all(v), tuple(v), list(a)),
        *(max(v, key=abs), min([], default=n), sorted(v, key=lambda each: each * x), 3 in a.shape),
        *(n not in (1, 2), n in {4, 5}, f"{n:03d} {x:.2f} {n!r}", "-".join(str(i) for i in SIZES)),
    ]


def loops(a, v):
    seen = []
    for i, (row, x) in enumerate(zip(a, reversed(v), strict=False), start=1):
        row += x * i
        v[0] = i
    for i in reversed(range(1, len(v), 2)):
        seen += [i]
    for i, j in np.ndindex(*a.shape):
        a[i, j] += i - j
    for i, j in itertools.product(range(2), SIZES):
        seen.append(i * j)
    for x, y in zip(v, v[::-1], strict=True):
        seen.append(x - y)
    for x in a.flat:
        seen.append(x)
    return seen, list(zip(v, SIZES, strict=False))


def growing(a, v):
    queue = [len(v)]
    for n in queue:
        if n > 0:
            queue.append(n - 1)
    return queue


def comprehensions(a, v):
    x = v[1]
    grid = [[0] * 3 for _ in range(2)]
    grid[0][1] = x
    pairs = [(i, j) for i in range(3) for j in range(i) if i + j > 1]
    tests = any(each > x for each in v), all(1 / (2 - i) < 1 for i in range(4))
    total = sum(row * x for row in a) + max(abs(x) for x in v)
    return grid, pairs, tests, total, [v * 2 for v in v], {i: v[i] for i in range(2)}, x


def _extend(items, x):
    items.append(x)


def lists(a, v):
    items = same = [v[0]]
    items += [1]
    _extend(items, a)
    first = items[0]
    items[0], items[1] = items[1], items[0]
    rows, zeros = [[1], [2]], [0.0] * 1000
    rows[1].append(items.pop())
    zeros[3] = 1
    del items[:1]
    held = np.zeros(2)
    joined = [held] + [v]
    held += 1
    return same, first, rows, sum(zeros), joined, np.array([[v[0], 1], [2, 3]]), [*v, 1]


def dicts(a, v):
    state = {"a": a, "n": 0}
    state["n"] += len(state)
    state.update(v=v * 2)
    for key, value in state.items():
        state[key] = value * OPTIONS["rate"]
        state["v"] = state["v"] + 1
    return state, list(state), state.get("x", 3), "a" in state, dict(b=OPTIONS["steps"])


def keys(a, v):
    inner, everything = (slice(1, -1), slice(None, None, len(v) // 2)), np.s_[..., None]
    a[inner] += 1
    place = np.unravel_index(a.argmax(), a.shape)
    a[place] = 0
    grid = np.mgrid[0:2, 0 : len(v)]
    fixed = np.ogrid[0:1:3j]
    fixed += 1
    return a[inner], v[everything], grid, fixed, np.r_[v, 0, 1:3], np.c_[v, v]


def attributes(a, v):
    b = a + 0j
    before = b * 1, b.shape
    b.shape = 2, -1
    b.imag = 2
    b.real += 1
    a.flat[::5] = 0
    return before, b * 1, b.shape


def draws(a, v):
    np.random.seed(len(v))
    _ = np.random.rand()
    first, second = np.random.randn(*a.shape), np.random.rand(2)
    rng = np.random.default_rng(3)
    rng.random()
    x, y = rng.normal(size=2), rng.integers(9)
    rng.shuffle(v)
    return second, first, y, x, 0 < rng.random() < 2, rng.power(2), rng.choice(v)


def _step(slope, y, dt=0.1):
    for _ in range(2):
        y = y + dt * slope(y)
    return y


def _again(function, x):
    return _step(lambda y: function(y) * 2, x)


def _pair(x, y):
    return x - y


def functions(a, v):
    scale = 1

    def scaled(x):
        return x * scale

    def both(x, shift=1):
        v[0] += shift
        return scaled(x) + v

    square = lambda x: x * x
    first = both(a)
    scale = a[0, 0]
    handed = _step(np.tanh, v), _step(halved, v), _again(both, v), _step(square, v)
    return first, handed, np.fromfunction(lambda i, j: scaled(i) + j, (2, 2)), _pair(*a[:2])


def _dt(settings):
    return settings.dt


def constants(a, v):
    doubled = TABLE * 2
    doubled += 1
    return doubled, TABLE[len(v)], v + TABLE[:4], np.zeros(SIZES), TABLE.sum(), _dt(SETTINGS)


class _Spring:
    def __init__(self):
        self.stiffness, self.last = 2, np.zeros(4)

    @property
    def energy(self):
        return self.last @ self.last

    def _force(self, x):
        return -self.stiffness * x

    def pull(self, x):
        x += self._force(x) / 4
        self.last[:] = x


SPRING = _Spring()


def stars_and_objects(a, v):
    first, *middle, last = v
    *leading, width = a.shape
    SPRING.last[:] = 0
    SPRING.pull(v)
    mapped = tuple(map(int, v)), sum(map(abs, a))
    nodes, _ = np.polynomial.legendre.leggauss(width)
    return first, middle, last, leading, mapped, nodes, a.T.flags.f_contiguous, SPRING.energy


def private_sums(a, v):
    total = np.zeros((3, 4), np.float32, order="F")
    total += a
    point = np.zeros(())
    point += 1
    return total, total.strides, point


def failed_assertion(a, v):
    a[0] = 1
    assert len(v) < 2, f"too long: {len(v)}"
    a[1] = 1


def raised(a, v):
    for i in range(3):
        v[i] = 0
        if i:
            raise np.linalg.LinAlgError("singular")
    return a, v


def unused_failure(a, v):
    np.linalg.cholesky(-a @ a.T)
    v[0] = 0


def too_wide(a, v):
    total = v * 1
    total += a
    return total


def uneven(a, v):
    for row, x in zip(a, v, strict=True):
        row += x


def warned(a, v):
    return a / 0, np.log(0.0), np.sqrt(-abs(v[0])), v[0] / 0, np.float64(1) / 0


def quietly(a, v):
    for i in range(3):
        with np.errstate(divide="ignore"):
            quotient = a / 0
            if i:
                break
    with np.errstate(all="ignore"):
        return quotient, np.sqrt(-abs(v))


def strictly(a, v):
    with np.errstate(divide="raise"):
        quotient = a / 0
    return quotient


def printed(a, v):
    print("start", v[0])
    v[0] = 1
    print(v, end="!")
    print()
