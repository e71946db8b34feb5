"""Containers, dense layers and normalisations, under MXNet's import path."""

from mxfront import _pickling
from mxfront.gluon.block import Block as Block
from mxfront.gluon.block import HybridBlock as HybridBlock
from mxfront.gluon.nn._containers import HybridSequential, Sequential
from mxfront.gluon.nn._dense import Dense
from mxfront.gluon.nn._normalization import (
    BatchNorm,
    BatchNormReLU,
    GroupNorm,
    InstanceNorm,
    LayerNorm,
)
from mxfront.gluon.nn._normalization import _BatchNorm as _BatchNorm
from mxfront.gluon.nn._simple import (
    Dropout,
    Embedding,
    Flatten,
    HybridLambda,
    Lambda,
    _call_operator,
)
from mxfront.gluon.nn.activations import Activation as Activation

__all__ = [
    "BatchNorm",
    "BatchNormReLU",
    "Dense",
    "Dropout",
    "Embedding",
    "Flatten",
    "GroupNorm",
    "HybridLambda",
    "HybridSequential",
    "InstanceNorm",
    "Lambda",
    "LayerNorm",
    "Sequential",
]

_pickling.publish(globals(), _call_operator)
