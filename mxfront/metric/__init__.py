"""Running measures of how good a model's predictions are."""

from mxfront import _pickling
from mxfront import ndarray as ndarray  # GluonCV imports it from here.
from mxfront.metric._base import (
    CompositeEvalMetric,
    CustomMetric,
    EvalMetric,
    alias,
    check_label_shapes,
    create,
    register,
)
from mxfront.metric._base import from_numpy as np
from mxfront.metric._means import (
    MAE,
    MSE,
    RMSE,
    Accuracy,
    Caffe,
    CrossEntropy,
    Loss,
    NegativeLogLikelihood,
    Perplexity,
    TopKAccuracy,
    Torch,
)
from mxfront.metric._pooled import F1, MCC, PCC, PearsonCorrelation, _Moments, _Tally

__all__ = [
    "F1",
    "MAE",
    "MCC",
    "MSE",
    "PCC",
    "RMSE",
    "Accuracy",
    "Caffe",
    "CompositeEvalMetric",
    "CrossEntropy",
    "CustomMetric",
    "EvalMetric",
    "Loss",
    "NegativeLogLikelihood",
    "PearsonCorrelation",
    "Perplexity",
    "TopKAccuracy",
    "Torch",
    "alias",
    "check_label_shapes",
    "create",
    "np",
    "register",
]

np.__qualname__ = "np"
_pickling.publish(globals(), _Moments, _Tally)
