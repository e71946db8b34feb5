"""`mx.sym`: symbols, and every operator as a function that builds one."""

import typing as _typing

from mxfront._ops.namespaces import namespace as _namespace
from mxfront.symbol import _internal as _internal
from mxfront.symbol import image as image
from mxfront.symbol import linalg as linalg
from mxfront.symbol import op as op
from mxfront.symbol import sparse as sparse
from mxfront.symbol import symbol as symbol
from mxfront.symbol._calls import symbol_function as _symbol_function
from mxfront.symbol.symbol import *  # noqa: F403

if _typing.TYPE_CHECKING:
    from mxfront.symbol import contrib as contrib
    from mxfront.symbol import random as random
    from mxfront.symbol._stubs.op import *  # noqa: F403
else:
    __getattr__, __dir__ = _namespace(
        globals(),
        _symbol_function,
        submodules=("contrib", "random", "np", "numpy", "npx", "numpy_extension"),
    )
