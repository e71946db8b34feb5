"""The array class of NumPy's dialect."""

import sys
from functools import partial, wraps
from types import GenericAlias, MethodDescriptorType, WrapperDescriptorType
from typing import Any

import numpy as np

from mxfront._core.accel import array, numeric
from mxfront._core.devices import cpu
from mxfront._core.errors import MXNetError
from mxfront._core.modes import switched
from mxfront.array_api._attributes import Flags, Flat
from mxfront.array_api._mirroring import method, mirrored
from mxfront.ndarray import _results, _tape
from mxfront.ndarray._calls import is_recorded
from mxfront.numpy._array import ARRAYS, in_dialect, ndarray

_SPECIAL = (
    *("__bool__", "__complex__", "__float__", "__index__", "__int__", "__contains__"),
    *("__divmod__", "__rdivmod__", "__copy__", "__deepcopy__", "__format__", "__repr__", "__str__"),
    "__array_wrap__",
)
_INHERITED = ("item", "reshape", "to_device", "tobytes", "tolist")
_OWN_REFERENCES = 3  # To an array within its method: a name, `self`, and the argument that counts.


class _UfuncForSuper:
    """NumPy's own `__array_ufunc__` to a class, so no override. To `super()`, it takes ours too."""

    def __get__(self, heir: Any, owner: type | None = None) -> Any:
        theirs = np.ndarray.__array_ufunc__
        return theirs if heir is None else partial(mirrored(theirs), heir)


class _Heir(np.ndarray[Any, Any]):
    """The base of users' subclasses, which are NumPy's arrays, and get no gradients."""

    __slots__ = ()
    __array_ufunc__ = _UfuncForSuper()

    def view(self, *args: Any, **kwargs: Any) -> Any:
        """Like `numpy.ndarray.view`, which would take our class for a dtype."""
        args = tuple(np.ndarray if each is Array else each for each in args)
        named = {name: np.ndarray if each is Array else each for name, each in kwargs.items()}
        return super().view(*args, **named)


class _StandsForNumPys(numeric.Redirecting):
    """Lets the class serve as `np.ndarray`: NumPy's arrays count as its own, and so do heirs."""

    def __new__(cls, name: str, bases: tuple[type, ...], members: Any, **options: Any) -> Any:
        if any(isinstance(base, cls) for base in bases):
            theirs = tuple(_Heir if isinstance(base, cls) else base for base in bases)
            return type(name, theirs, members, **options)
        return super().__new__(cls, name, bases, members)

    def __instancecheck__(cls, instance: object) -> bool:
        return type(instance) is cls or isinstance(instance, np.ndarray)

    def __subclasscheck__(cls, subclass: type) -> bool:
        return subclass is cls or issubclass(subclass, np.ndarray)


def _for_either(name: str) -> Any:
    """Return a method for a call such as `np.ndarray.__getitem__(self, key)` in an heir."""
    theirs = vars(np.ndarray)[name]

    @wraps(theirs)
    def either(self: Any, *args: Any, **kwargs: Any) -> Any:
        if isinstance(self, array.Array) and hasattr(self, name):
            return getattr(self, name)(*args, **kwargs)
        return numeric.hand_off(theirs, (self, *args), kwargs)

    return either


numeric.UNBOUND |= {
    name: _for_either(name)
    for name, theirs in vars(np.ndarray).items()
    if isinstance(theirs, MethodDescriptorType | WrapperDescriptorType)
    and name.startswith("__")
    and name not in ("__array_function__", "__array_ufunc__")
} | {name: _for_either(name) for name in _INHERITED}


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
            return np.ndarray.__new__(cls, *args, **kwargs)  # type: ignore[type-var]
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
    data, ctypes = _lent("data"), _lent("ctypes")

    _flat = _lent("flat")

    @property
    def flat(self) -> Any:
        """An iterator over all the elements, which also takes subscripts."""
        theirs = self._flat
        return Flat(theirs, self) if isinstance(theirs, np.flatiter) else theirs

    @flat.setter
    def flat(self, values: Any) -> None:
        self.flat[:] = values

    @property
    def __array_interface__(self) -> Any:
        self._check_export()
        self._storage.lend()  # Nothing tells when the address is no longer in use.
        # Given strides, Pillow asks for a copy, and not for the plain bytes that we may refuse.
        return self._view.__array_interface__ | {"strides": self.strides}

    @property
    def base(self) -> Any:
        """What owns the memory, if this is a view."""
        if self._base is None and self._storage.borrowed:
            return self._owner.base
        return self._base

    def setflags(self, write: Any = None, align: Any = None, uic: Any = None) -> None:
        """Allow or forbid writes. The other flags cannot be changed."""
        if uic or not (align is None or align):
            raise ValueError("only the flag WRITEABLE can be set")
        if write and self._readonly:
            if self._base is not None and self._base._readonly:
                raise ValueError("cannot set WRITEABLE flag to True of this array")
            if self._base is None and self._storage.borrowed:
                self._owner.view().setflags(write=True)  # It raises if the memory's owner forbids.
        if write is not None:
            self._protect(not write)

    def _set_shape(self, sizes: Any) -> None:
        self._view.view().shape = sizes  # It raises NumPy's errors.
        with switched(recording=self._may_change() or None, training=None):
            reshaped = self.reshape(sizes)
        array.replace(self, reshaped)
        self._entry = reshaped._entry

    def _set_dtype(self: Any, dtype: Any) -> None:
        if is_recorded(self):
            raise MXNetError("the dtype of a recorded array cannot change")
        if type(viewed := self.view(np.dtype(dtype))) is not Array:
            raise TypeError(f"an array of numbers cannot take the dtype {dtype}: use its view()")
        array.replace(self, viewed)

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

    def __sizeof__(self) -> int:
        return object.__sizeof__(self) + (self.nbytes if self.base is None else 0)

    def __reduce__(self) -> tuple[Any, ...]:
        return Array, (None,), self.__getstate__()

    def __getstate__(self) -> dict[str, Any]:
        is_transposed = self._view.flags.fnc  # Stored so, it opens in Fortran's order again.
        state = ndarray.__getstate__(self.T if is_transposed else self)
        return {"values": state["values"].T} if is_transposed else state

    def __setstate__(self, state: dict[str, Any]) -> None:
        is_transposed = "values" in state and state["values"].flags.fnc
        super().__setstate__({"values": state["values"].T} if is_transposed else state)
        if is_transposed:
            array.replace(self, array.alias(self).T)
        self._is_element = False


DIALECT = array.Dialect(Array, least_rank=0, bool_comparisons=True, strided_views=True)

for _name, _theirs in vars(np.ndarray).items():
    _is_wanted = (_name[0] != "_" or _name in _SPECIAL) and _name not in (*vars(Array), *_INHERITED)
    if _is_wanted and callable(_theirs):
        setattr(Array, _name, method(_theirs))


def own(result: Any) -> Any:
    """Return a result with each array in it as an `Array`, on the same memory and tape entry."""
    if isinstance(result, ARRAYS):
        return in_dialect(result, DIALECT)
    if isinstance(result, list | tuple):
        items = map(own, result)
        return type(result)(*items) if hasattr(result, "_fields") else type(result)(items)
    return result
