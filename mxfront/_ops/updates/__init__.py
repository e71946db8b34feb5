"""The steps of optimizers. Each returns the new weight, and writes to its states in place."""

from mxfront._ops.updates import adam, adaptive, grouped, sgd

__all__ = ["adam", "adaptive", "grouped", "sgd"]
