"""A histogram of brightness for each tile of an image, which is a float32 `mx.nd` array."""

import zlib

import numpy as np

import mxfront as mx

TILE = 64
BINS = 32


def bin_of(value, low, high):
    position = int((value - low) / (high - low) * BINS)
    return min(max(position, 0), BINS - 1)


def histograms(image, low, high):
    height, width = image.shape
    counts = np.zeros((height // TILE, width // TILE, BINS), dtype=np.int64)
    for y in range(height):
        for x in range(width):
            counts[y // TILE, x // TILE, bin_of(float(image[y, x]), low, high)] += 1
    return counts


def inputs():
    pixels = np.random.default_rng(8).normal(0.5, 0.2, (896, 1024))
    return mx.nd.array(pixels, dtype="float32"), 0.0, 1.0


def main():
    counts = histograms(*inputs())
    print("fullest bin", counts.max(), "crc", zlib.crc32(counts))
