"""Functions in many styles of Python, for `test_samples.py` to compile."""

import heapq
import itertools
import math
from contextlib import contextmanager
from math import sqrt

import numpy as np

MASK = 2**64 - 1
PRIME = 1099511628211
LIMIT = 4.0
TABLE = np.arange(256) * 7 % 251
WEIGHTS = [1, 2, 3]
MOVES = [(0, 1), (1, 0), (-1, -1)]
calls = 0


def smooth(grid, out):
    for i in range(1, grid.shape[0] - 1):
        for j in range(1, grid.shape[1] - 1):
            out[i][j] = (grid[i - 1, j] + grid[i + 1, j] + grid[i, j - 1] + grid[i, j + 1]) / 4


def distance(first, second):
    table = np.zeros((len(first) + 1, len(second) + 1), dtype=np.int32)
    table[:, 0], table[0] = range(len(first) + 1), range(len(second) + 1)
    for i, a in enumerate(first, 1):
        for j, b in enumerate(second, start=1):
            table[i, j] = min(
                table[i - 1, j] + 1, table[i, j - 1] + 1, table[i - 1, j - 1] + (a != b)
            )
    return table[-1, -1]


def fnv(data):
    state = 14695981039346656037
    for byte in data:
        state = ((state ^ byte) * PRIME) & MASK
    return state


def looked_up(data):
    total = 0
    for each in data:
        total += TABLE[each] * WEIGHTS[each % 3]
    return total


def factorial(n):
    product = 1
    while n > 1:
        product *= n
        n -= 1
    return product


def overlap(a, b, margin=0.0):
    left, top, right, bottom = a
    width = max(0, min(right, b[2]) - max(left, b[0]) + margin)
    return width * max(0.0, min(bottom, b[3]) - max(top, b[1]))


def suppress(boxes, limit):
    kept = []
    for i, box in enumerate(boxes):
        for j in kept:
            if overlap(box, b=boxes[j]) > limit:
                break
        else:
            kept.append(i)
    return kept, box


def escape(x, y):
    a = b = 0.0
    steps = 0
    while a**2 + b**2 <= LIMIT and steps < 50:
        a, b = a * a - b * b + x, 2 * a * b + y
        steps += 1
    steps = -steps
    return steps, sqrt(a * a + b * b) ** 0.5 * math.pi


def quicksort(values, low, high):
    if low >= high:
        return 0
    pivot, last = values[high], low
    for i in range(low, high):
        if values[i] < pivot:
            values[i], values[last] = values[last], values[i]
            last += 1
    values[last], values[high] = values[high], values[last]
    return 1 + quicksort(values, low, last - 1) + quicksort(values, last + 1, high)


def depth(n):
    return 0 if n == 0 else depth(n - 1) + 1


def tokens(text):
    found, word, counts = [], "", {}
    for ch in text + " ":
        if ch.isalnum() or ch in "_'":
            word += chr(ord(ch) + 32) if "A" <= ch <= "Z" else ch
        elif word:
            found.append(f"{word!r:>{len(found)}}{len(word)}")
            counts[word] = counts.get(word, 0) + 1
            word = ""
    return found, sorted(counts, key=lambda each: (-counts[each], each))


def shortest(edges, start):
    best, queue = {start: 0}, [(0, start)]
    while queue:
        cost, node = heapq.heappop(queue)
        for other, length in edges[node]:
            if (total := cost + length) < best.get(other, float("inf")):
                best[other] = total
                heapq.heappush(queue, (total, other))
    return best


def comprehended(rows, i):
    squares = [[x * i for x in row if x != 2] for i, row in enumerate(rows)]
    first, *others = squares
    return (
        first,
        others,
        {x % 3 for row in rows for x in row},
        {a: b for a, b in zip(rows[0], rows[1])},  # noqa: B905, C416
        sum(x * x for row in rows for x in row),
        any(x > 5 for row in rows for x in row),
        all(row[0] for row in rows),
        max(x for x in rows[-1]),
        tuple(x + i for x in rows[0]),
    )


def dot(first, second):
    total = None
    for count, (a, b) in enumerate(zip(first, second)):  # noqa: B905
        total = a * b if total is None else total + a * b // (count - 9)
    return total, count


def count_call():
    global calls
    calls += 1
    return calls


def counted(n):
    global calls
    calls = total = 0
    for _ in range(n):
        total += calls + count_call() * calls
    return total


@contextmanager
def logged(log):
    log.append("in")
    try:
        yield len(log)
    finally:
        log.append("out")


def guarded(values, log):
    total = 0
    for value in values:
        try:
            with logged(log) as size:
                total += size // value
                if total > 50:
                    break
        except (ZeroDivisionError, TypeError) as error:
            log.append(str(error))
            continue
        finally:
            log.append(total)
        assert value != 13, f"unlucky {value}"
    del log[0]
    return total


class Grid:
    def __init__(self, cells):
        self.cells, self.size, self.changes = cells, len(cells), 0

    def grow(self):
        self.size -= 1

    def total(self):
        total = 0
        for i in range(self.size):
            for j in range(self.size):
                total += self.cells[i, j] * self.size
            self.grow()
        return total


def grid_total(cells):
    return Grid(cells).total()


class Counter:
    __slots__ = ("count",)

    def __init__(self):
        self.count = 0

    def add(self, step):
        self.count += step


class Tally:
    def __init__(self):
        self.count = 0

    def bump(self, step=1):
        self.count += step
        return self.count


def bumped(tallies, counter):
    found = []
    for tally in tallies * 2:
        counter.add(tally.bump())
        found.append((tally.count, counter.count, math.hypot(3, 4)))
    return found


def reachable(edges):
    seen = set()

    def visit(node):
        seen.add(node)
        for other, _ in edges[node]:
            if other not in seen:
                visit(other)

    visit(0)
    return sorted(seen)


def running(values):
    total, history = values[0] * 0, []
    for i in range(len(values)):
        earlier = total
        total += values[i]
        history.append(earlier)
        element = values[i]
        element += 1
    return total, history, float(values[0]), values[1].item()


def histogram(labels, counts):
    for i in range(labels.shape[0]):
        counts[labels[i]] += 1
    return counts[0].asscalar() * 0.1


def powers(values):
    return [
        (x**2, x**0.5, x**1.5, np.exp(x), np.log(x), np.sin(x), np.maximum(x, 2), math.log(x))
        for x in values
    ]


def moved(grid):
    total = 0
    for i in range(len(grid) - 1):
        for down, across in MOVES:
            for side in (-1, 1):
                total += grid[i + down, i + across] * side**2
    return total


def windows(grid, start, stop):
    total, part = 0, grid[start:stop]
    for row, other in zip(part[1:], grid[:, :]):  # noqa: B905
        for value in row[start:][:stop]:
            total += value * other[0] + grid[1, start:][-1]
    part[0, 0] = 7
    return total, part, part[0], part[0, 1:][1:]


def squares(n):
    for i in range(n):
        yield i * i


def mixed(rows, columns):
    state = 1
    for _ in range(rows):
        for column in range(columns):
            state = state * 3 + column
    return state


def suffixed(text, parts):
    for part in parts:
        text += part
    return text


def texts(n):
    stem, long = "ab" * n, "ab" * n
    found = [suffixed(stem, ["x", "yy"]) for _ in range(9)]
    for _ in range(16):
        long += long
    return stem, found, long.count("ab")


def unusual(grid, options):
    options.include = dict
    made = options.include(include=1, cdef=2, NULL=3)
    del options.include
    return grid[..., 0], grid[:, None], made, "abcdefgh"[len(grid)], (1, 2)[len("abc") % 2]


def popped(stack):
    table, tally = {1: 2}, Tally()
    tally.convert = float
    return (
        f"{stack} {stack.pop()}",
        [*stack, stack.pop()],
        {**table, 3: table.pop(1)},
        tally.convert(setattr(tally, "convert", str) or 1),
    )


def heaviest(rows):
    for x in sorted(rows, key=lambda row: sum(x for x in row)):
        last = x
    return last


def ranked(items, is_weighted):
    if is_weighted:
        weight = -2
    return sorted(items, key=lambda x: x * weight if is_weighted else x)


def grouped(items):
    size = 2
    groups = itertools.groupby(items, key=lambda x: x // size)
    size = 3
    return [key for key, _ in groups]


def stepped(has_step):
    if has_step:
        step = 2

    def walk(n):
        return sum(step if has_step else 1 for _ in range(n))

    return walk(3)


def twice(method):
    return lambda self: 2 * method(self)


class Wrapped:
    def worth(self):
        return 1

    worth = twice(worth)


def worths(n):
    return [Wrapped().worth() for _ in range(n)]


def noted(log):
    with logged(log):
        yield from range(3)


def broken_off(log):
    for _ in noted(log):
        break
    log.append("after")


def gradients(batch, record):
    found = []
    for i in range(len(batch)):
        row = batch[i]
        row.attach_grad()
        with record():
            square = row * row
        square.backward()
        found.append(row.grad)
    return found


def tolerant(text):
    try:
        return int(text)
    except ValueError:
        return None
    except absent.Error:  # noqa: F821
        return -1


class Lazy:
    loads = 0

    def __len__(self):
        self.loads += 1
        return 1


def loaded(n):
    lazy, total = Lazy(), 0
    for _ in range(n):
        total += len(lazy) + lazy.loads
    for _ in range(n):
        total += lazy.loads if lazy else 0
    return total
