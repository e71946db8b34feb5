"""Image datasets and transforms."""

from mxfront.gluon.data.vision import transforms as transforms
from mxfront.gluon.data.vision.datasets import *  # noqa: F403
