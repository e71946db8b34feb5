"""Dynamic programming, graphs, sorting and checksums."""

import numpy as np

from benchmarks.scientific.program import Array, Generator, Program


def edit_distance(a: Array, b: Array) -> int:
    """The fewest insertions, deletions and substitutions that turn one sequence into the other."""
    cost = np.zeros((len(a) + 1, len(b) + 1), dtype=np.int32)
    cost[:, 0] = np.arange(len(a) + 1)
    cost[0, :] = np.arange(len(b) + 1)
    for i in range(len(a)):
        for j in range(len(b)):
            if a[i] == b[j]:
                cost[i + 1, j + 1] = cost[i, j]
            else:
                cost[i + 1, j + 1] = 1 + min(cost[i, j], cost[i, j + 1], cost[i + 1, j])
    return cost[-1, -1]


def _strands(rng: Generator, size: int) -> tuple:
    return rng.integers(0, 4, size, dtype=np.uint8), rng.integers(0, 4, size + 2, dtype=np.uint8)


def shortest_paths(tails: Array, heads: Array, lengths: Array, nodes: int) -> tuple[Array, Array]:
    """Relax every edge until none shortens a path from node 0. Returns distances and parents."""
    distance = np.full(nodes, 1e9)
    parent = np.full(nodes, -1)
    distance[0] = 0.0
    for _ in range(nodes):
        changed = False
        for edge in range(len(tails)):
            through = distance[tails[edge]] + lengths[edge]
            if through < distance[heads[edge]]:
                distance[heads[edge]] = through
                parent[heads[edge]] = tails[edge]
                changed = True
        if not changed:
            break
    return distance, parent


def _roads(rng: Generator, size: int) -> tuple:
    tails, heads = rng.integers(0, size, (2, 6 * size))
    return tails, heads, rng.uniform(1, 10, 6 * size), size


def _root(parent: Array, node: int) -> int:
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node


def components(pairs: Array, nodes: int) -> Array:
    """Label each node with the lowest one that it is connected to."""
    parent = np.arange(nodes)
    for k in range(pairs.shape[0]):
        a, b = _root(parent, pairs[k, 0]), _root(parent, pairs[k, 1])
        parent[max(a, b)] = min(a, b)
    for node in range(nodes):
        parent[node] = _root(parent, node)
    return parent


def _bonds(rng: Generator, size: int) -> tuple:
    return rng.integers(0, size, (size, 2)), size


def shell_sort(values: Array) -> None:
    """Sort in place by insertion over shrinking gaps."""
    gap = len(values)
    while gap > 1:
        gap = gap // 3 + 1
        for i in range(gap, len(values)):
            moving = values[i]
            j = i
            while j >= gap and values[j - gap] > moving:
                values[j] = values[j - gap]
                j -= gap
            values[j] = moving


def _shuffled(rng: Generator, size: int) -> tuple:
    return (rng.normal(size=size),)


def crc32(message: Array) -> int:
    """The cyclic redundancy check of zip files, four bits at a time."""
    table = np.arange(16, dtype=np.uint32)
    for entry in range(16):
        for _ in range(4):
            table[entry] = (table[entry] >> 1) ^ (0xEDB88320 if table[entry] & 1 else 0)
    state = np.uint32(0xFFFFFFFF)
    for byte in message:
        state ^= byte
        state = (state >> 4) ^ table[state & 15]
        state = (state >> 4) ^ table[state & 15]
    return state ^ np.uint32(0xFFFFFFFF)


def _bytes(rng: Generator, size: int) -> tuple:
    return (rng.integers(0, 256, size, dtype=np.uint8),)


def knapsack(weights: Array, worths: Array, capacity: int) -> Array:
    """The greatest worth that fits into each capacity, with each item taken at most once."""
    best = np.zeros(capacity + 1, dtype=np.int64)
    for item in range(len(weights)):
        weight = weights[item]
        best[weight:] = np.maximum(best[weight:], best[:-weight] + worths[item])
    return best


def _items(rng: Generator, size: int) -> tuple:
    return rng.integers(1, 60, size), rng.integers(1, 1000, size), 400


def viterbi(transition: Array, emission: Array, observed: Array) -> tuple[Array, float]:
    """The likeliest states of a hidden Markov model, from logarithms of its probabilities."""
    steps = len(observed)
    came_from = np.zeros((steps, len(transition)), dtype=np.int64)
    score = emission[:, observed[0]].copy()
    for t in range(1, steps):
        candidates = score[:, None] + transition
        came_from[t] = candidates.argmax(axis=0)
        score = candidates.max(axis=0) + emission[:, observed[t]]
    path = np.empty(steps, dtype=np.int64)
    path[-1] = score.argmax()
    for t in range(steps - 1, 0, -1):
        path[t - 1] = came_from[t, path[t]]
    return path, score.max()


def _markov(rng: Generator, size: int) -> tuple:
    transition, emission = rng.dirichlet(np.ones(12), 12), rng.dirichlet(np.ones(20), 12)
    return np.log(transition), np.log(emission), rng.integers(0, 20, size)


PROGRAMS = (
    Program(edit_distance, _strands, "elements", 220, 5),
    Program(shortest_paths, _roads, "elements", 1800, 5),
    Program(components, _bonds, "elements", 18_000, 8),
    Program(shell_sort, _shuffled, "elements", 8000, 9),
    Program(crc32, _bytes, "elements", 70_000, 7),
    Program(knapsack, _items, "slices", 14_000, 20),
    Program(viterbi, _markov, "slices", 5000, 5),
)
