"""The objects that an array gives as `flags` and `flat`."""

import operator
from typing import Any

import numpy as np

from mxfront._core.accel import numeric

_OWNDATA = np.empty(1).flags.num ^ np.empty(1).view().flags.num


class Flags:
    """An array's `flags`."""

    __slots__ = ("_array",)
    _array: Any

    def __init__(self, of: Any) -> None:
        object.__setattr__(self, "_array", of)

    @property
    def owndata(self) -> bool:
        return self._array.base is None

    @property
    def num(self) -> int:
        return int(self._array._view.flags.num & ~_OWNDATA | _OWNDATA * self.owndata)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._array._view.flags, name)

    def __getitem__(self, key: str) -> Any:
        return self.owndata if key in ("O", "OWNDATA") else self._array._view.flags[key]

    def __setattr__(self, name: str, value: bool) -> None:
        if name not in ("writeable", "aligned", "writebackifcopy"):
            raise AttributeError(f"the flag {name} cannot be set")
        self["X" if name == "writebackifcopy" else name.upper()] = value

    def __setitem__(self, key: str, value: bool) -> None:
        if key not in _SETTABLE:
            raise KeyError(f"the flag {key} cannot be set")
        self._array.setflags(**{_SETTABLE[key]: bool(value)})

    def __eq__(self, other: Any) -> bool:
        return self.num == getattr(other, "num", None)

    __hash__ = None  # type: ignore[assignment]

    def __repr__(self) -> str:
        names = [line.split()[0] for line in repr(self._array._view.flags).splitlines()]
        return "".join(f"  {name} : {self[name]}\n" for name in names)


_SETTABLE = {
    "W": "write", "WRITEABLE": "write", "A": "align", "ALIGNED": "align",
    "X": "uic", "WRITEBACKIFCOPY": "uic",
}  # fmt: skip


def _passed_on(function: Any) -> Any:
    return lambda self, *args, **kwargs: numeric.hand_off(function, (self._theirs, *args), kwargs)


class Flat:
    """An array's `flat`: NumPy's iterator, made to take and give our arrays."""

    __slots__ = ("_theirs", "base")

    def __init__(self, theirs: Any, base: Any) -> None:
        self._theirs, self.base = theirs, base

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_theirs"), name)

    def __iter__(self) -> Any:
        return self._theirs

    def __next__(self) -> Any:
        return next(self._theirs)

    def __len__(self) -> int:
        return len(self._theirs)

    def __array__(self, *args: Any, **kwargs: Any) -> Any:
        return self._theirs.__array__(*args, **kwargs)

    __getitem__, __setitem__, __delitem__, copy = map(
        _passed_on, (operator.getitem, operator.setitem, operator.delitem, np.flatiter.copy)
    )
    __lt__, __le__, __eq__, __ne__, __gt__, __ge__ = (
        _passed_on(getattr(operator, name)) for name in ("lt", "le", "eq", "ne", "gt", "ge")
    )
