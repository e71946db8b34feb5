"""Running measures of how good a model's predictions are."""

from mxfront import ndarray as ndarray  # GluonCV imports it from here.
from mxfront._core import pickling as _pickling
from mxfront.metric._base import CompositeEvalMetric as CompositeEvalMetric
from mxfront.metric._base import CustomMetric as CustomMetric
from mxfront.metric._base import EvalMetric as EvalMetric
from mxfront.metric._base import Feval as _Feval
from mxfront.metric._base import alias as alias
from mxfront.metric._base import check_label_shapes as check_label_shapes
from mxfront.metric._base import create as create
from mxfront.metric._base import register as register
from mxfront.metric._means import MAE as MAE
from mxfront.metric._means import MSE as MSE
from mxfront.metric._means import RMSE as RMSE
from mxfront.metric._means import Accuracy as Accuracy
from mxfront.metric._means import Caffe as Caffe
from mxfront.metric._means import CrossEntropy as CrossEntropy
from mxfront.metric._means import Loss as Loss
from mxfront.metric._means import NegativeLogLikelihood as NegativeLogLikelihood
from mxfront.metric._means import Perplexity as Perplexity
from mxfront.metric._means import TopKAccuracy as TopKAccuracy
from mxfront.metric._means import Torch as Torch
from mxfront.metric._pooled import F1 as F1
from mxfront.metric._pooled import MCC as MCC
from mxfront.metric._pooled import PCC as PCC
from mxfront.metric._pooled import PearsonCorrelation as PearsonCorrelation
from mxfront.metric._pooled import _Moments, _Tally


def np(
    numpy_feval: _Feval, name: str | None = None, allow_extra_outputs: bool = False
) -> CustomMetric:
    """Make a `CustomMetric` of a function of NumPy arrays."""
    return CustomMetric(numpy_feval, name, allow_extra_outputs)


_pickling.publish(globals(), _Moments, _Tally)
