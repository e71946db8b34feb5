"""Shortest routes from several depots: Dijkstra's search with a heap and dicts."""

import heapq
import math

import numpy as np


def distances(roads, source):
    best = {source: 0}
    queue = [(0, source)]
    while queue:
        cost, town = heapq.heappop(queue)
        if cost > best[town]:
            continue
        for neighbour, length in roads[town]:
            candidate = cost + length
            if candidate < best.get(neighbour, math.inf):
                best[neighbour] = candidate
                heapq.heappush(queue, (candidate, neighbour))
    return best


def best_depot(roads, depots):
    """The least total distance to all towns, and the depot that has it."""
    return min((sum(distances(roads, depot).values()), depot) for depot in depots)


def inputs():
    rng = np.random.default_rng(12)
    n = 5000
    ends = (np.arange(n)[:, None] + rng.integers(-60, 61, (n, 6))) % n
    edges = np.stack([ends, rng.integers(1, 100, (n, 6))], axis=-1).tolist()
    roads = {town: [tuple(edge) for edge in out] for town, out in enumerate(edges)}
    return roads, list(range(0, n, 24))


def main():
    total, depot = best_depot(*inputs())
    print("depot", depot, "with a total distance of", total)
