"""Views of recorded arrays: NumPy makes the view, and `mx.np` gives it its place on the tape."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mxfront._core.accel import array
from mxfront._ir.lowering import NeedsValues, Placeholder
from mxfront.ndarray._array import part_or_copy
from mxfront.ndarray._nested import holds_gradient
from mxfront.numpy._array import in_dialect
from mxfront.numpy._moving import values_of

WIDENING = (np.atleast_1d, np.atleast_2d, np.atleast_3d)  # They take any number of arrays.
# They take one array, and move none of its elements if they can help it.
VIEWING = frozenset(
    (
        *(np.ravel, np.squeeze, np.expand_dims, np.broadcast_to),
        *WIDENING,
        *(np.transpose, np.matrix_transpose, np.linalg.matrix_transpose),
        *(np.swapaxes, np.moveaxis, np.rollaxis, np.flip, np.fliplr, np.flipud, np.rot90),
        *(np.diagonal,),
        *(np.split, np.array_split, np.hsplit, np.vsplit, np.dsplit, np.unstack),
    )
)


def viewed_by(function: Callable[..., Any], x: Any, *args: Any, **kwargs: Any) -> Any:
    """Call a NumPy function that only rearranges `x`. Where it gives views, so does this."""
    if isinstance(x, Placeholder):
        return function(x, *args, **kwargs)
    args = tuple(map(values_of, args))
    kwargs = {name: values_of(value) for name, value in kwargs.items()}
    found = function(x._view, *args, **kwargs)
    is_several = isinstance(found, list | tuple)
    results = [_result(x, part) for part in (found if is_several else [found])]
    if holds_gradient(x):
        copies = function(in_dialect(x), *args, **kwargs)
        for result, copy in zip(results, copies if is_several else [copies], strict=True):
            result._entry = copy._entry
    return type(found)(results) if is_several else results[0]


def _result(x: Any, part: Any) -> Any:
    if isinstance(part, np.generic):
        return array.wrap(np.array(part), x._dialect, x._context)
    return part_or_copy(x, part)


def reshaped(x: Any, /, shape: Any, order: Any = "C", *, copy: bool | None = None) -> Any:
    """Like `numpy.reshape`."""
    result = viewed_by(np.reshape, x, shape, order)
    if isinstance(x, Placeholder):
        if copy is False:  # Only the strides tell whether that is an error.
            raise NeedsValues
        return result
    if copy is False and result._storage is not x._storage:
        raise ValueError(f"reshape: the strides {x.strides} allow no view of shape {result.shape}")
    return result.copy() if copy and result._storage is x._storage else result
