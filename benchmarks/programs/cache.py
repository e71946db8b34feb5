"""Hit rates of least-recently-used caches: classes, methods and a linked list."""

import numpy as np


class Entry:
    """A link in a ring of entries."""

    def __init__(self, key):
        self.key = key
        self.older = self.newer = self

    def unlink(self):
        self.older.newer = self.newer
        self.newer.older = self.older


class Cache:
    """Holds the keys that were used last."""

    def __init__(self, capacity):
        self.capacity = capacity
        self.entries = {}
        self.ring = Entry(None)
        self.hits = 0
        self.misses = 0

    def access(self, key):
        entry = self.entries.get(key)
        if entry is None:
            self.misses += 1
            if len(self.entries) >= self.capacity:
                self.evict()
            entry = self.entries[key] = Entry(key)
        else:
            self.hits += 1
            entry.unlink()
        self.append(entry)

    def append(self, entry):
        newest = self.ring.older
        entry.older, entry.newer = newest, self.ring
        newest.newer = self.ring.older = entry

    def evict(self):
        oldest = self.ring.newer
        oldest.unlink()
        del self.entries[oldest.key]

    @property
    def hit_rate(self):
        return self.hits / (self.hits + self.misses)


def replay(requests, capacities):
    rates = {}
    for capacity in capacities:
        cache = Cache(capacity)
        for key in requests:
            cache.access(key)
        rates[capacity] = cache.hit_rate
    return rates


def inputs():
    requests = np.random.default_rng(14).zipf(1.15, 380_000) % 50_000
    return requests.tolist(), [2**power for power in range(4, 14)]


def main():
    print(replay(*inputs()))
