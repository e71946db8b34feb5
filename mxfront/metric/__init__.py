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
from mxfront.metric._built_in import *  # noqa: F403
from mxfront.metric._built_in import _Moments, _Tally


def np(
    numpy_feval: _Feval, name: str | None = None, allow_extra_outputs: bool = False
) -> CustomMetric:
    """Make a `CustomMetric` of a function of NumPy arrays."""
    return CustomMetric(numpy_feval, name, allow_extra_outputs)


_pickling.publish(globals(), _Moments, _Tally)
