"""Cut, flip and mask small images, one at a time, into training batches."""

import random
from collections.abc import Iterator

import numpy as np

import mxfront as mx

EPOCHS, IMAGES, BATCH = 190, 2048, 32
SIZE, PADDING, HOLE, CLASSES = 28, 2, 6, 10


def batches(
    images: mx.nd.NDArray, labels: list[int], draw: random.Random
) -> Iterator[tuple[mx.nd.NDArray, mx.nd.NDArray]]:
    padded = mx.nd.zeros((SIZE + 2 * PADDING, SIZE + 2 * PADDING))
    order = draw.sample(range(IMAGES), IMAGES)
    for start in range(0, IMAGES, BATCH):
        data, targets = mx.nd.zeros((BATCH, 1, SIZE, SIZE)), mx.nd.zeros((BATCH, CLASSES))
        for row, index in enumerate(order[start : start + BATCH]):
            padded[PADDING:-PADDING, PADDING:-PADDING] = images[index]
            top, left = draw.randint(0, 2 * PADDING), draw.randint(0, 2 * PADDING)
            crop = padded[top : top + SIZE, left : left + SIZE]
            data[row, 0] = crop[:, ::-1] if draw.random() < 0.5 else crop
            top, left = draw.randrange(SIZE - HOLE), draw.randrange(SIZE - HOLE)
            data[row, 0, top : top + HOLE, left : left + HOLE] = 0
            targets[row, labels[index]] = 1
        yield (data / 255 - 0.5) / 0.25, targets


def main() -> None:
    generator, draw = np.random.default_rng(0), random.Random(0)
    images = mx.nd.array(generator.integers(256, size=(IMAGES, SIZE, SIZE), dtype=np.uint8))
    labels = generator.integers(CLASSES, size=IMAGES).tolist()
    for epoch in range(EPOCHS):
        means = [data.mean().asscalar() for data, _ in batches(images, labels, draw)]
        print(f"epoch {epoch}: mean pixel {np.mean(means):.4f}")


if __name__ == "__main__":
    main()
