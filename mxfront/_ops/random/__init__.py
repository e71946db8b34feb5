"""Random samples, and the densities of their distributions."""

from mxfront._ops.random import choices, densities, samplers

__all__ = ["choices", "densities", "samplers"]
