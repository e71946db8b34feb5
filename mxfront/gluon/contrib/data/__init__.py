"""Further samplers, and sets of text."""

from mxfront.gluon.contrib.data import text as text
from mxfront.gluon.contrib.data.sampler import *  # noqa: F403
