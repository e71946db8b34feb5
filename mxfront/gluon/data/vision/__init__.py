"""Image datasets and transforms."""

from mxfront.gluon.data.vision import datasets, transforms
from mxfront.gluon.data.vision.datasets import *  # noqa: F403

__all__ = ["datasets", "transforms"]
__all__ += datasets.__all__
