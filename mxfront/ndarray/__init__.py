"""`mx.nd`: arrays, and every operator as a function on them."""

import typing as _typing

from mxfront._ops.namespaces import namespace as _namespace
from mxfront.ndarray import _compiled_calls as _compiled_calls
from mxfront.ndarray import _in_graphs as _in_graphs
from mxfront.ndarray import _internal as _internal
from mxfront.ndarray import _pullbacks as _pullbacks
from mxfront.ndarray import image as image
from mxfront.ndarray import linalg as linalg
from mxfront.ndarray import ndarray as ndarray
from mxfront.ndarray import op as op
from mxfront.ndarray import sparse as sparse
from mxfront.ndarray import utils as utils
from mxfront.ndarray._calls import array_function as _array_function
from mxfront.ndarray.ndarray import *  # noqa: F403
from mxfront.ndarray.ndarray import _DTYPE_MX_TO_NP as _DTYPE_MX_TO_NP
from mxfront.ndarray.ndarray import _DTYPE_NP_TO_MX as _DTYPE_NP_TO_MX
from mxfront.ndarray.utils import load as load
from mxfront.ndarray.utils import load_frombuffer as load_frombuffer
from mxfront.ndarray.utils import save as save

if _typing.TYPE_CHECKING:
    from mxfront.ndarray import contrib as contrib
    from mxfront.ndarray import random as random
    from mxfront.ndarray._stubs.op import *  # noqa: F403
else:
    __getattr__, __dir__ = _namespace(
        globals(),
        _array_function,
        submodules=("contrib", "random", "np", "numpy", "npx", "numpy_extension"),
    )
