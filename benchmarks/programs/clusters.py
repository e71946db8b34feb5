"""The assignment step of k-means, on float32 `mx.np` arrays."""

from mxfront import np


def distance(points, i, centres, k):
    total = 0.0
    for d in range(points.shape[1]):
        total += (points[i, d] - centres[k, d]) ** 2
    return total


def assign(points, centres, labels):
    """Label each point with its nearest centre, and count the labels that changed."""
    changed = 0
    for i in range(points.shape[0]):
        nearest, least = -1, float("inf")
        for k in range(centres.shape[0]):
            squared = distance(points, i, centres, k)
            if squared < least:
                nearest, least = k, squared
        if labels[i] != nearest:
            labels[i] = nearest
            changed += 1
    return changed, labels


def inputs():
    np.random.seed(9)
    points = np.random.normal(size=(2500, 6))
    return points, points[:12].copy(), np.zeros(len(points), dtype="int32")


def main():
    changed, labels = assign(*inputs())
    print(changed, "points moved; sizes", np.bincount(labels).tolist())
