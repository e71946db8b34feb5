"""Reading and writing by key, and the views and copies that need no kernel.

These are the common cases. The rest, with every error and all recording, goes to methods that
the array class supplies: `_get_item`, `_set_item`, `_reshape` and `_transposed`.
"""

from typing import TYPE_CHECKING, Any

import numpy as np

from mxfront._core.accel import array
from mxfront._core.modes import modes
from mxfront._py.array import near_tape

if TYPE_CHECKING:
    from mxfront._py.array import Array
else:
    Array = array.Array

share, wrap, write = array.share, array.wrap, array.write

_BASIC = frozenset({int, slice, type(None), type(...)})
_EVERYTHING = (slice(None), slice(None, None, 1))
# Beyond this a number may overflow float16, of which NumPy would warn.
_MODEST = 65504
_INFINITIES = (np.inf, -np.inf)


def _select(view: Any, key: Any) -> Any:
    """Return NumPy's view for a key of plain integers, slices, None and `...`, or else None."""
    items = key if type(key) is tuple else (key,)
    if not _BASIC.issuperset(map(type, items)):
        return None
    try:
        # Without an ellipsis, NumPy would give a copy of a single element.
        return view[items if ... in items else (*items, ...)]
    except (IndexError, TypeError, ValueError, OverflowError):
        return None


def _plain_source(value: Any, part: Any) -> Any:
    """Return what NumPy can copy to `part` with nothing to convert or guard against, or None."""
    if type(value) is float or type(value) is int:
        modest = abs(value) <= _MODEST or value in _INFINITIES
        return value if modest and part.dtype.kind == "f" else None
    if not isinstance(value, Array):
        return None
    values = value._view
    fits = values.shape == part.shape or (values.shape == (1,) and part.size > 0)
    safe = fits and values.dtype == part.dtype and not np.may_share_memory(values, part)
    return values if safe else None


class Indexable(Array):
    """Gives an array class its subscripts."""

    __slots__ = ()

    def __getitem__(self: Any, key: Any) -> Any:
        view = self._view
        part = _select(view, key)
        if part is None or not view.ndim or (modes.recording and near_tape(self)):
            return self._get_item(key)
        if type(key) is slice and key in _EVERYTHING:
            return self
        if self._dialect.strided_views:
            if part.ndim or key is ... or (type(key) is tuple and ... in key):
                return share(self, part)
            return wrap(part.copy(), self._dialect, self._context)
        if not part.flags.c_contiguous:
            return wrap(part.copy(), self._dialect, self._context)
        return share(self, part.reshape(1) if part.ndim < self._dialect.least_rank else part)

    def __setitem__(self: Any, key: Any, value: Any) -> None:
        part = None if modes.recording else _select(self._view, key)
        source = None if part is None else _plain_source(value, part)
        if part is None or source is None:
            self._set_item(key, value)
        else:
            write((self,), part.__setitem__, ..., source)

    def reshape(self: Any, *shape: Any, **kwargs: Any) -> Any:
        """Give the elements another shape, as a tuple or as separate sizes.

        In `mx.nd` the result is a view, and the codes 0, -1, -2, -3 and -4 and `reverse=` are
        those of `mx.nd.reshape`. In `mx.np` it is a copy. In `array_api` it is as in NumPy.
        """
        sizes = shape[0] if len(shape) == 1 and type(shape[0]) is tuple else shape
        plain = sizes and all(type(size) is int and (size > 0 or size == -1) for size in sizes)
        if plain and not kwargs and self._contiguous and not (modes.recording and near_tape(self)):
            try:
                values = self._view.reshape(sizes)
                if self._dialect.reshape_copies:
                    return wrap(values.copy(), self._dialect, self._context)
                return share(self, values)
            except (ValueError, OverflowError):
                pass
        return self._reshape(*shape, **kwargs)

    @property
    def T(self: Any) -> Any:
        """The array with its axes reversed: a copy, but in `array_api` a view."""
        if self._view.ndim < 2 or (modes.recording and near_tape(self)):
            return self._transposed()
        if self._dialect.strided_views:
            return share(self, self._view.T)
        return wrap(self._view.T.copy(), self._dialect, self._context)
