"""What the body of a function of `mx.np` gets for an array while it is being lowered."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from mxfront._core.accel import array
from mxfront._ir import lowering
from mxfront._ops import keys
from mxfront.numpy._array import DIALECT, asarray, cast
from mxfront.numpy._function import F
from mxfront.numpy._symbol import Deferred

_INDEX_ARRAYS = (lowering.Placeholder, array.Array, np.ndarray, list)


class Placeholder(Deferred, lowering.Placeholder):
    """An array of `mx.np` without elements. Its subscripts are copies."""

    _dialect = DIALECT

    def _combine(self, name: str, other: Any, reflected: bool) -> Any:
        if isinstance(other, Placeholder) and other._dialect is not DIALECT:
            return other._combine(name, self, not reflected)  # The array API's rules win.
        return super()._combine(name, other, reflected)

    def __getitem__(self, key: Any) -> Any:
        items, indices = [], []
        for item in key if isinstance(key, tuple) else [key]:
            if isinstance(item, _INDEX_ARRAYS):
                index, item = asarray(item, self._context), "array"
                indices.append(index if index._type is np.bool_ else cast(index, np.int64))
            items.append(item)
        has_mask = any(index._type is np.bool_ for index in indices)
        return (F._index if has_mask else F._pick)(self, *indices, key=keys.encode(items))

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))


lowering.PLACEHOLDERS[DIALECT] = Placeholder
