"""Datasets, the order in which they are read, and their delivery in batches."""

from mxfront.gluon.data import dataloader, dataset, sampler, vision
from mxfront.gluon.data.dataloader import DataLoader
from mxfront.gluon.data.dataset import *  # noqa: F403
from mxfront.gluon.data.sampler import *  # noqa: F403

__all__ = ["DataLoader", "dataloader", "dataset", "sampler", "vision"]
__all__ += dataset.__all__
__all__ += sampler.__all__
