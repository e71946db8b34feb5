"""Random arrays. `_ops.random.functions` says how parameters and shapes combine."""

import typing as _typing

from mxfront._ops.namespaces import namespace as _namespace
from mxfront._ops.random.functions import Samplers as _Samplers
from mxfront.ndarray._array import NDArray
from mxfront.ndarray._calls import F as _F
from mxfront.ndarray._calls import array_function as _array_function

_samplers = _Samplers(_F, NDArray)

exponential = _samplers.exponential
gamma = _samplers.gamma
generalized_negative_binomial = _samplers.generalized_negative_binomial
multinomial = _samplers.multinomial
negative_binomial = _samplers.negative_binomial
normal = _samplers.normal
poisson = _samplers.poisson
randint = _samplers.randint
randn = _samplers.randn
shuffle = _samplers.shuffle
uniform = _samplers.uniform

if _typing.TYPE_CHECKING:
    from mxfront.ndarray._stubs.random import *  # noqa: F403
else:
    __getattr__, __dir__ = _namespace(globals(), _array_function, "_random_")
