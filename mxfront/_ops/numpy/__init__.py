"""The primitives that NumPy's dialects need besides MXNet's operators, one family to a file."""

from mxfront._ops.numpy import complexes, matrices, moves, random, reductions, searching

__all__ = [
    "complexes",
    "matrices",
    "moves",
    "random",
    "reductions",
    "searching",
]  # Only `F` names these.
