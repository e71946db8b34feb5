"""Random symbols. `_ops.random.functions` says how parameters and shapes combine."""

import typing as _typing
from typing import Any

from mxfront._ops.namespaces import namespace as _namespace
from mxfront._ops.random.functions import Samplers as _Samplers
from mxfront.symbol._calls import F as _F
from mxfront.symbol._calls import symbol_function as _symbol_function
from mxfront.symbol._symbol import Symbol

_samplers = _Samplers(_F, Symbol)

exponential = _samplers.exponential
gamma = _samplers.gamma
generalized_negative_binomial = _samplers.generalized_negative_binomial
negative_binomial = _samplers.negative_binomial
normal = _samplers.normal
poisson = _samplers.poisson
randint = _samplers.randint
randn = _samplers.randn
shuffle = _samplers.shuffle
uniform = _samplers.uniform


def multinomial(
    data: Symbol, shape: Any = None, get_prob: bool = True, dtype: Any = "int32", **kwargs: Any
) -> Any:
    """Like `mx.nd.random.multinomial`, but log-probabilities come too unless declined."""
    return _samplers.multinomial(data, shape, get_prob, dtype=dtype, **kwargs)


if _typing.TYPE_CHECKING:
    from mxfront.symbol._stubs.random import *  # noqa: F403
else:
    __getattr__, __dir__ = _namespace(globals(), _symbol_function, "_random_")
