"""The array class of NumPy's dialect."""

import sys
from types import GenericAlias
from typing import Any

import numpy as np

from mxfront._core.accel import array, numeric
from mxfront._core.devices import cpu
from mxfront._core.errors import MXNetError
from mxfront._core.modes import switched
from mxfront.array_api._mirroring import mirrored
from mxfront.ndarray import _results, _tape
from mxfront.ndarray._calls import is_recorded
from mxfront.numpy._array import ARRAYS, in_dialect, ndarray

_SPECIAL = (
    *("__bool__", "__complex__", "__float__", "__index__", "__int__", "__contains__"),
    *("__divmod__", "__rdivmod__", "__copy__", "__deepcopy__", "__format__", "__repr__", "__str__"),
)
_INHERITED = ("item", "reshape", "to_device", "tobytes", "tolist")
_OWN_REFERENCES = 3  # To an array within its method: a name, `self`, and the argument that counts.


class _StandsForNumPys(type):
    """Lets the class serve as `np.ndarray`: NumPy's arrays count as its own, and so do heirs."""

    def __new__(cls, name: str, bases: tuple[type, ...], members: Any, **options: Any) -> Any:
        if any(isinstance(base, cls) for base in bases):
            theirs = tuple(np.ndarray if isinstance(base, cls) else base for base in bases)
            return type(name, theirs, members, **options)
        return super().__new__(cls, name, bases, members)

    def __instancecheck__(cls, instance: object) -> bool:
        return type(instance) is cls or isinstance(instance, np.ndarray)

    def __subclasscheck__(cls, subclass: type) -> bool:
        return subclass is cls or issubclass(subclass, np.ndarray)


class Flags:
    """An array's `flags`."""

    __slots__ = ("_array",)
    _array: "Array"

    def __init__(self, of: "Array") -> None:
        object.__setattr__(self, "_array", of)

    def __getattr__(self, name: str) -> Any:
        return self["O"] if name == "owndata" else getattr(self._array._view.flags, name)

    def __getitem__(self, key: str) -> Any:
        return self._array.base is None if key in ("O", "OWNDATA") else self._array._view.flags[key]  # type: ignore[index]

    def __setattr__(self, name: str, value: bool) -> None:
        if name != "writeable":
            raise AttributeError(f"the flag {name} cannot be set")
        self._array.setflags(write=bool(value))

    def __setitem__(self, key: str, value: bool) -> None:
        if key not in ("W", "WRITEABLE"):
            raise KeyError(f"the flag {key} cannot be set")
        self._array.setflags(write=bool(value))

    def __repr__(self) -> str:
        names = [line.split()[0] for line in repr(self._array._view.flags).splitlines()]
        return "".join(f"  {name} : {self[name]}\n" for name in names)


def _part(function: Any, doc: str) -> property:
    get = mirrored(function)
    return property(get, lambda self, values: get(self).__setitem__(..., values), doc=doc)


def _lent(name: str) -> property:
    """Return an attribute of NumPy's that reaches the memory, which is on loan while it lives."""
    return property(numeric.Function(getattr(np.ndarray, name).__get__))


class Array(numeric.Base, ndarray, metaclass=_StandsForNumPys):  # type: ignore[misc]
    """NumPy's `ndarray`, with the `attach_grad` and `backward` of `mx.np`'s."""

    __slots__ = ()
    __module__ = "mxfront.array_api"
    __class_getitem__ = classmethod(GenericAlias)  # type: ignore[var-annotated]

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        """Take the arguments of `numpy.ndarray`. None gives an empty array for `pickle` to fill."""
        if cls is not Array:
            return np.ndarray.__new__(cls, *args, **kwargs)
        if len(args) == 1 and args[0] is None:
            return array.wrap(np.empty(0), DIALECT, cpu())
        return numeric.hand_off(np.ndarray, args, kwargs)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        pass

    asnumpy, asscalar = _results.as_plain_numpy, _results.as_plain_scalar
    _reshape = numeric.Method(np.ndarray.reshape)
    _transposed = numeric.Method(np.ndarray.transpose)

    real = _part(np.real, "A view of the real parts.")
    imag = _part(np.imag, "A view of the imaginary parts, or zeros if the array is real.")
    mT = property(mirrored(np.matrix_transpose), doc="A view with the last two axes swapped.")
    flags = property(Flags, doc="How the elements lie in memory, and whether they can be written.")
    flat = _lent("flat").setter(lambda self, values: self.flat.__setitem__(slice(None), values))
    data, ctypes = _lent("data"), _lent("ctypes")

    @property
    def __array_interface__(self) -> Any:
        self._check_export()
        self._storage.lend()  # Nothing tells when the address is no longer in use.
        return self._view.__array_interface__

    @property
    def base(self) -> Any:
        """What owns the memory, if this is a view."""
        if self._base is None and self._storage.borrowed:
            return self._view.base
        return self._base

    def setflags(self, write: Any = None, align: Any = None, uic: Any = None) -> None:
        """Allow or forbid writes. The other flags cannot be changed."""
        if uic or not (align is None or align):
            raise ValueError("only the flag WRITEABLE can be set")
        if write and self._readonly and self.base is not None:
            with memoryview(self.base.detach() if self._base is not None else self.base) as memory:
                if memory.readonly:
                    raise ValueError("cannot set WRITEABLE flag to True of this array")
        if write is not None:
            self._protect(not write)

    def _set_shape(self, sizes: Any) -> None:
        self._view.view().shape = sizes  # It raises NumPy's errors.
        with switched(recording=self._may_change() or None, training=None):
            reshaped = self.reshape(sizes)
        array.replace(self, reshaped)
        self._entry = reshaped._entry

    def _may_change(self) -> bool:
        """Refuse to change a variable's shape, and say whether the array is otherwise recorded."""
        if _tape.leaf_of(self):
            raise MXNetError("the shape of an array with a gradient attached cannot change")
        return is_recorded(self)

    def resize(self, *sizes: Any, refcheck: bool = True) -> None:
        """Change the shape and the size of the array itself. New elements are zeros."""
        values = self._view.copy("A")
        values.resize(*sizes, refcheck=False)
        if values.size == self.size and self._contiguous:
            self.shape = values.shape
            return
        if self.base is not None:
            raise ValueError("cannot resize this array: it does not own its data")
        if refcheck and sys.getrefcount(self) > _OWN_REFERENCES:
            raise ValueError("cannot resize an array that another refers to: use np.resize")
        if self._may_change():
            raise MXNetError("the method resize has no gradient: use np.resize")
        array.replace(self, array.wrap(values, DIALECT, self._context))

    def __array_function__(self, func: Any, types: Any, args: Any, kwargs: Any) -> Any:
        return mirrored(func)(*args, **kwargs)

    def __hash__(self) -> int:
        if not self._is_element:
            raise TypeError("unhashable type: 'numpy.ndarray'")
        return hash(self._only_element(TypeError))

    def __reduce__(self) -> tuple[Any, ...]:
        return Array, (None,), self.__getstate__()

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._is_element = False


DIALECT = array.Dialect(Array, least_rank=0, bool_comparisons=True, strided_views=True)

for _name, _theirs in vars(np.ndarray).items():
    _is_wanted = (_name[0] != "_" or _name in _SPECIAL) and _name not in (*vars(Array), *_INHERITED)
    if _is_wanted and callable(_theirs):
        setattr(Array, _name, _method := numeric.Method(_theirs))
        vars(_method).update(__name__=_name, __doc__=_theirs.__doc__)


def own(result: Any) -> Any:
    """Return a result with each array in it as an `Array`, on the same memory and tape entry."""
    if isinstance(result, ARRAYS):
        return in_dialect(result, DIALECT)
    if isinstance(result, list | tuple):
        items = map(own, result)
        return type(result)(*items) if hasattr(result, "_fields") else type(result)(items)
    return result
