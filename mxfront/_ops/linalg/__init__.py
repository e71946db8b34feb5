"""The `linalg` namespace. The last two axes hold matrices, and any before them a batch."""

from mxfront._ops.linalg import factorizations, inverses, parts, products

__all__ = ["factorizations", "inverses", "parts", "products"]
