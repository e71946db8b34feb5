"""Parameters, under MXNet's import path."""

from mxfront import _pickling
from mxfront.gluon._parameter import Constant, DeferredInitializationError, Parameter
from mxfront.gluon._parameter_dict import ParameterDict
from mxfront.ndarray import NDArray
from mxfront.symbol import Symbol

__all__ = ["Constant", "DeferredInitializationError", "Parameter", "ParameterDict", "tensor_types"]

tensor_types = (Symbol, NDArray)

_pickling.publish(globals())
