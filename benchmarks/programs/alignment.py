"""The best local alignment of two DNA strands: dynamic programming on uint8 and int32."""

import numpy as np

MATCH = 3
MISMATCH = -2
GAP = -4


def similarity(x, y):
    return MATCH if x == y else MISMATCH


def align(a, b):
    """The best score, and where in each strand that alignment ends."""
    table = np.zeros((len(a) + 1, len(b) + 1), dtype=np.int32)
    best = 0
    end = (0, 0)
    for i in range(1, len(a) + 1):
        for j in range(1, len(b) + 1):
            score = max(
                0,
                table[i - 1, j - 1] + similarity(a[i - 1], b[j - 1]),
                table[i - 1, j] + GAP,
                table[i, j - 1] + GAP,
            )
            table[i, j] = score
            if score > best:
                best = score
                end = (i, j)
    return best, end


def inputs():
    rng = np.random.default_rng(2)
    bases = np.frombuffer(b"ACGT", dtype=np.uint8)
    a, b = rng.choice(bases, 1300), rng.choice(bases, 1200)
    b[500:800] = np.where(rng.random(300) < 0.85, a[200:500], b[500:800])
    return a, b


def main():
    score, end = align(*inputs())
    print("score", score, "ending at", end)
