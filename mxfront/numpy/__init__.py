"""`mx.np`: NumPy's API, with gradients and graphs.

What is not declared in these modules is NumPy's own: its constants and classes as they are, and
its functions wrapped to take and give our arrays, with the gradients that `array_api` has.
"""

import numpy as _numpy

from mxfront._core import pickling as _pickling
from mxfront.numpy import _internal as _internal
from mxfront.numpy import _placeholder as _placeholder
from mxfront.numpy import _protocols as _protocols
from mxfront.numpy import linalg as linalg
from mxfront.numpy import multiarray as multiarray
from mxfront.numpy import random as random
from mxfront.numpy._array import ndarray as ndarray
from mxfront.numpy._binary import *  # noqa: F403
from mxfront.numpy._complex import *  # noqa: F403
from mxfront.numpy._creation import *  # noqa: F403
from mxfront.numpy._einops import install as _meet_einops
from mxfront.numpy._einsum import *  # noqa: F403
from mxfront.numpy._elementwise import *  # noqa: F403
from mxfront.numpy._indexing import *  # noqa: F403
from mxfront.numpy._indexing import _indexed as _indexed
from mxfront.numpy._inspecting import *  # noqa: F403
from mxfront.numpy._joining import *  # noqa: F403
from mxfront.numpy._plain import borrowed_from as _borrowed_from
from mxfront.numpy._products import *  # noqa: F403
from mxfront.numpy._rearranging import *  # noqa: F403
from mxfront.numpy._reductions import *  # noqa: F403
from mxfront.numpy._series import *  # noqa: F403
from mxfront.numpy._shaping import *  # noqa: F403
from mxfront.numpy._shaping import _astype as _astype
from mxfront.numpy._statistics import *  # noqa: F403

newaxis = None

_meet_einops()

__getattr__ = _borrowed_from(_numpy, globals())

_borrowed = (n for n in _numpy.__all__ if not isinstance(vars(_numpy).get(n, _numpy), type(_numpy)))
__all__ = [name for name in sorted({*globals(), *_borrowed}) if not name.startswith("_")]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


_pickling.publish(globals())
