"""How values enter a transformation and leave it."""

from functools import cache
from importlib import import_module
from typing import Any

import numpy as np

from mxfront._core.accel import array, dispatch
from mxfront._core.dtypes import ALL_BY_DESCRIPTOR
from mxfront._core.modes import modes
from mxfront._ops.elementwise import _copy
from mxfront._ops.operation import bind
from mxfront._ops.plan import StandIn
from mxfront._ops.reshaping import reshape_like
from mxfront.graph._transformations import trees
from mxfront.ndarray import _tape
from mxfront.ndarray._calls import is_recorded

_COPY, _RESHAPE = bind(_copy, {}), bind(reshape_like, {})
NUMBERS = (int, float, complex, np.number, np.bool_)


@cache
def _namespace() -> Any:
    return import_module("mxfront.array_api")


def _is_numpys(value: object) -> bool:
    return type(value) is np.ndarray and value.dtype in ALL_BY_DESCRIPTOR


def as_array(value: Any, role: str) -> Any:
    """Return an array of ours as it is, and NumPy's or a number as one of `array_api`."""
    if isinstance(value, array.Array):
        return value
    result = _namespace().asarray(value) if isinstance(value, (np.ndarray, *NUMBERS)) else None
    if not isinstance(result, array.Array):
        shown = getattr(value, "dtype", type(value).__name__)
        raise TypeError(f"expected arrays or numbers {role}, got {shown}")
    result._is_element = isinstance(value, NUMBERS)
    return result


def adopted(tree: Any) -> Any:
    """Return an argument with our arrays on the memory of NumPy's; without any, itself."""
    if isinstance(tree, array.Array) or not any(map(_is_numpys, trees.leaves(tree))):
        return tree
    return trees.mapped(lambda x: _namespace().asarray(x) if _is_numpys(x) else x, tree)


def made(values: Any, like: Any) -> Any:
    """Return an array that takes over NumPy's values, with the dialect and device of another."""
    return array.wrap(values, like._dialect, like._context)


def own_copy(value: Any) -> Any:
    """Return a copy with a new node on the tape, which leads on to any that the array has."""
    result, source = made(value._view.copy(), value), value
    if not (modes.recording and is_recorded(value)):
        _tape.mark(source := array.alias(value), None, "null")
    dispatch.record(_COPY, [source], [result])
    result._is_element = value._is_element
    return result


def reshaped(value: Any, shape: tuple[int, ...]) -> Any:
    """Return an array that is only to be read in another shape, on its memory if that can be."""
    if value.shape == shape:
        return value
    if not (value._contiguous and value.size):
        return dispatch.invoke(_RESHAPE, (value, StandIn(shape, value._type)))[0]
    result = array.alias(array.share(value, value._view.reshape(shape)))
    if modes.recording:
        dispatch.record(_RESHAPE, [value, StandIn(shape, value._type)], [result])
    return result


def in_dialect(value: Any, dialect: array.Dialect) -> Any:
    """Return an array, or a view of it, in some dialect."""
    return value if value._dialect is dialect else array.dialect_view(value, dialect)


def released(value: Any) -> Any:
    """Return a leaf of a result as the caller gets it: off the tape, unless that still records."""
    if modes.recording or not isinstance(value, array.Array):
        return value
    if value._dialect.strided_views and not value.ndim:
        return value._view[()]
    return value if value._entry is None else array.alias(value)


def apart(values: list[Any], others: list[Any]) -> list[Any]:
    """Return some results so that none shares memory with another, or with any of `others`."""
    seen, results = {id(x._storage) for x in others}, []
    for value in values:
        is_shared = id(value._storage) in seen
        seen.add(id(value._storage))
        results.append(dispatch.invoke(_COPY, (value,))[0] if is_shared else value)
    return results
