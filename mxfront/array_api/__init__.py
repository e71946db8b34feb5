"""NumPy's namespace, with gradients and compilation: `import mxfront.array_api as np`.

It is also the Python array API standard, 2024.12, and what `x.__array_namespace__()` returns.
"""

from typing import TYPE_CHECKING, Any

import numpy as _numpy  # noqa: ICN001

from mxfront._core import pickling as _pickling
from mxfront.array_api import _policy as _policy
from mxfront.array_api import special as special
from mxfront.array_api._array import Array as Array
from mxfront.array_api._mirroring import mirror as _mirror
from mxfront.array_api._mirroring import mirrored as _mirrored
from mxfront.array_api._mirroring import ufunc as ufunc
from mxfront.array_api._standard import *  # noqa: F403
from mxfront.array_api._standard import __array_namespace_info__ as __array_namespace_info__

__array_api_version__ = "2024.12"
__version__ = _numpy.__version__

ndarray = Array

# Stored pickles name these.
UniqueAllResult, UniqueCountsResult, UniqueInverseResult = (
    type(find(_numpy.zeros(0)))
    for find in (_numpy.unique_all, _numpy.unique_counts, _numpy.unique_inverse)
)
_FloatLimits, _IntegerLimits = _pickling.by_last_field(finfo), _pickling.by_last_field(_numpy.iinfo)  # noqa: F405

if TYPE_CHECKING:

    def __getattr__(name: str) -> Any: ...


_mirror(_numpy, globals())
_pickling.publish(globals(), _mirrored, __array_namespace_info__)
