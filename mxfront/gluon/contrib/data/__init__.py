"""Further samplers, and sets of text."""

from mxfront.gluon.contrib.data import sampler, text
from mxfront.gluon.contrib.data.sampler import IntervalSampler

__all__ = ["IntervalSampler", "sampler", "text"]
