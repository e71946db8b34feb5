"""NumPy's functions that give views, as functions that give views of our arrays."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mxfront._core.accel import array
from mxfront._core.modes import modes
from mxfront._ir.lowering import Placeholder
from mxfront.ndarray._array import part_or_copy
from mxfront.ndarray._nested import holds_gradient
from mxfront.numpy._array import in_dialect

# They take one array, and move none of its elements if they can help it.
VIEWING = frozenset(
    (
        *(np.reshape, np.ravel, np.squeeze, np.expand_dims),
        *(np.atleast_1d, np.atleast_2d, np.atleast_3d),
        *(np.transpose, np.matrix_transpose, np.linalg.matrix_transpose),
        *(np.swapaxes, np.moveaxis, np.rollaxis, np.flip, np.fliplr, np.flipud, np.rot90),
        *(np.diagonal, np.linalg.diagonal, np.real),
        *(np.split, np.array_split, np.hsplit, np.vsplit, np.dsplit, np.unstack),
    )
)


def viewed_by(function: Callable[..., Any], x: Any, *args: Any, **kwargs: Any) -> Any:
    """Call a NumPy function that only rearranges `x`. Where it gives views, so does this."""
    if isinstance(x, Placeholder):
        return function(x, *args, **kwargs)
    args = tuple(map(_values, args))
    kwargs = {name: _values(value) for name, value in kwargs.items()}
    found = function(x._view, *args, **kwargs)
    is_several = isinstance(found, list | tuple)
    results = [_result(x, part) for part in (found if is_several else [found])]
    if modes.recording and holds_gradient(x):
        copies = function(in_dialect(x), *args, **kwargs)  # `mx.np` has the gradients.
        for result, copy in zip(results, copies if is_several else [copies], strict=True):
            result._entry = copy._entry
    return type(found)(results) if is_several else results[0]


def _values(argument: Any) -> Any:
    return argument._view if isinstance(argument, array.Array) else argument


def _result(x: Any, part: Any) -> Any:
    if isinstance(part, np.generic):
        return array.wrap(np.array(part), x._dialect, x._context)
    part.flags.writeable = True  # A diagonal is not, and our arrays have no such flag.
    return part_or_copy(x, part)
