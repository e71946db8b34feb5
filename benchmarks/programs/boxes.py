"""Non-maximum suppression of a detector's float32 boxes."""

import numpy as np


def area(box):
    return (box[2] - box[0]) * (box[3] - box[1])


def overlap(a, b):
    """Intersection over union."""
    width = min(a[2], b[2]) - max(a[0], b[0])
    height = min(a[3], b[3]) - max(a[1], b[1])
    if width <= 0 or height <= 0:
        return 0.0
    shared = width * height
    return shared / (area(a) + area(b) - shared)


def suppress(boxes, scores, threshold=0.5):
    order = np.argsort(-scores)
    dropped = np.zeros(len(boxes), dtype=np.bool_)
    keep = []
    for rank, i in enumerate(order):
        if dropped[i]:
            continue
        keep.append(i)
        for j in order[rank + 1 :]:
            if not dropped[j] and overlap(boxes[i], boxes[j]) > threshold:
                dropped[j] = True
    return keep


def inputs():
    rng = np.random.default_rng(4)
    count = 2500
    corners = rng.uniform(0, 560, (count, 2))
    boxes = np.hstack([corners, corners + rng.uniform(30, 120, (count, 2))])
    scores = rng.permutation(count) / count
    return boxes.astype(np.float32), scores.astype(np.float32), 0.45


def main():
    keep = suppress(*inputs())
    print("kept", len(keep), "boxes, with indices that sum to", sum(keep))
