"""Heapsort of int64 keys, in place."""

import zlib

import numpy as np


def sift_down(keys, root, end):
    while True:
        child = 2 * root + 1
        if child >= end:
            break
        if child + 1 < end and keys[child] < keys[child + 1]:
            child += 1
        if keys[root] >= keys[child]:
            break
        keys[root], keys[child] = keys[child], keys[root]
        root = child


def heapsort(keys):
    n = keys.size
    for root in range(n // 2 - 1, -1, -1):
        sift_down(keys, root, n)
    for end in range(n - 1, 0, -1):
        keys[0], keys[end] = keys[end], keys[0]
        sift_down(keys, 0, end)
    return keys


def inputs():
    return (np.random.default_rng(6).integers(-(10**12), 10**12, 150_000),)


def main():
    keys = heapsort(*inputs())
    print("median", keys[len(keys) // 2], "crc", zlib.crc32(keys))
