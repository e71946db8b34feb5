"""Functions on pictures, augmenters and `ImageIter`, under MXNet's import path."""

from typing import TYPE_CHECKING

from mxfront._core import pickling as _pickling
from mxfront.image._augmenters import *  # noqa: F403
from mxfront.image._geometry import *  # noqa: F403
from mxfront.image._geometry import _get_interp_method as _get_interp_method
from mxfront.image._iterator import ImageIter as ImageIter
from mxfront.image._iterator import _Records

if not TYPE_CHECKING:  # A type checker follows the stars, but no computed list.
    __all__ = [  # What those modules define, and not what they import.
        name
        for name, each in vars().items()
        if name[0] != "_" and getattr(each, "__module__", "").startswith("mxfront.image.")
    ]

_pickling.publish(globals(), _Records)
