"""Further layers, cells, samplers and a training loop. Each is imported on first use."""

from typing import TYPE_CHECKING

from mxfront._core import namespaces as _namespaces

if TYPE_CHECKING:
    from mxfront.gluon.contrib import cnn as cnn
    from mxfront.gluon.contrib import data as data
    from mxfront.gluon.contrib import estimator as estimator
    from mxfront.gluon.contrib import nn as nn
    from mxfront.gluon.contrib import rnn as rnn

_namespaces.load_lazily(globals(), "cnn", "data", "estimator", "nn", "rnn")
