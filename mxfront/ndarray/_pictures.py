"""Reading a picture from a file, which only a call on arrays may do, and never a graph."""

import os
from typing import Any

import numpy as np

from mxfront._formats.files import opened
from mxfront.ndarray._calls import F
from mxfront.ndarray.ndarray import array


def _cvimread(
    filename: str | os.PathLike[str], flag: int = 1, to_rgb: bool = True, **kwargs: Any
) -> Any:
    """Decode a picture file: grey if `flag` is 0, and else RGB, or BGR."""
    with opened(filename) as stream:
        content = np.frombuffer(stream.read(), np.uint8)
    return F._cvimdecode(array(content, dtype=np.uint8), flag=flag, to_rgb=to_rgb, **kwargs)
