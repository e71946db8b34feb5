"""The Python array API standard, 2024.12, with gradients: what `x.__array_namespace__()` returns.

Where the standard and MXNet disagree, this namespace follows the standard and `mx.np` MXNet.
"""

from math import e as e
from math import inf as inf
from math import nan as nan
from math import pi as pi

from mxfront._core import pickling as _pickling
from mxfront.array_api import _placeholder as _placeholder
from mxfront.array_api import fft as fft
from mxfront.array_api import linalg as linalg
from mxfront.array_api import special as special
from mxfront.array_api._array import Array as Array
from mxfront.array_api._creation import *  # noqa: F403
from mxfront.array_api._dtypes import *  # noqa: F403
from mxfront.array_api._dtypes import __array_namespace_info__ as __array_namespace_info__
from mxfront.array_api._dtypes import _FloatLimits, _IntegerLimits
from mxfront.array_api._elementwise import *  # noqa: F403
from mxfront.array_api._manipulation import *  # noqa: F403
from mxfront.array_api._products import *  # noqa: F403
from mxfront.array_api._searching import *  # noqa: F403
from mxfront.array_api._statistics import *  # noqa: F403

__array_api_version__ = "2024.12"

newaxis = None

_pickling.publish(globals(), _FloatLimits, _IntegerLimits, __array_namespace_info__)
