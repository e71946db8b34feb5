"""Datasets, the order in which they are read, and their delivery in batches."""

from mxfront.gluon.data import vision as vision
from mxfront.gluon.data.dataloader import DataLoader as DataLoader
from mxfront.gluon.data.dataset import *  # noqa: F403
from mxfront.gluon.data.sampler import *  # noqa: F403
