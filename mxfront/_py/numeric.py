"""NumPy's dialect: handing calls to NumPy, on views of our arrays.

The compiled module also has fast paths, threads and fusion. Here NumPy does all the work.

The `policy` has the `DIALECT`; the `DEFERRED` classes, which stand for arrays; `followed`, which
takes over a call that the tape or a graph has to hear of; `on_device`, for a call with a `device`;
`in_rule`, for a sign within a gradient rule; `mirrored`, which makes a `Function`;
`written_position`, which finds a function's `out`; `unwrapped`, which may give arguments to try
after a ValueError; `CORRECTED`, the functions to call in place of some of NumPy's; and `DISGUISED`,
which for some subclasses of NumPy's gives the plain value. The rest of it serves the compiled
module alone, to put fused work on the tape.
"""

import operator
import sys
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from types import GeneratorType, MethodType
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.lib.array_utils import byte_bounds

from mxfront._core.accel import array
from mxfront._core.devices import usable
from mxfront._core.dtypes import ALL_BY_DESCRIPTOR
from mxfront._core.exports import exported
from mxfront._core.modes import modes
from mxfront._core.randomness import is_random, note_draw
from mxfront._py.array import near_tape

if TYPE_CHECKING:
    from mxfront._py.array import Array
else:
    Array = array.Array

_MAX_DEPTH = 64  # NumPy's limit on the number of axes.
_WITH_SHAPE = 0x8  # PyBUF_ND
_RESULT_DEPTH = 3  # Of the lists and tuples in which NumPy gives arrays.
_PLAIN = frozenset((int, float, complex, bool, str, slice, type, type(None), type(...)))

# What runs `_vm.numeric`'s instructions. There is none here, so the rest of the VM serves.
Program: Any = None
# These serve only to choose a program's instructions,
SIGN_FUNCTIONS = BUILTINS = MATH = fusion_of = method_named = Program
# and these the backward steps of what one has recorded.
Sweep = cycles_of = defer = settle_value = Program

_policy: Any = None
_elements_are_arrays = False


def install(policy: Any) -> None:
    """Receive the policy."""
    global _policy
    _policy = policy


def keep_elements_as_arrays(keeps: bool) -> None:
    """Say whether a result without axes is to be an array, and not one of NumPy's scalars."""
    global _elements_are_arrays
    _elements_are_arrays = keeps


def _leaves(value: Any, within: tuple[int, ...] = ()) -> Iterator[Any]:
    """Yield what some lists and tuples hold, but for plain values. A list may hold itself."""
    for item in value if len(within) <= _MAX_DEPTH and id(value) not in within else ():
        if type(item) in (tuple, list):
            yield from _leaves(item, (*within, id(value)))
        elif type(item) not in _PLAIN:
            yield item


def _is_followed(value: Any) -> bool:
    if isinstance(value, Array):
        return modes.recording and near_tape(value)
    return isinstance(value, _policy.DEFERRED)


class _Loans:
    """The views that one call lends to NumPy. `strangers` are the objects that may hold memory."""

    def __init__(self, strangers: list[Any]) -> None:
        self._pairs: list[tuple[Any, Any]] = []
        self._strangers = strangers

    def lent(self, value: Any, within: tuple[int, ...] = ()) -> Any:
        if isinstance(value, Array):
            self._pairs.append((value, view := exported(value)))
            return view
        if type(value) in (tuple, list) and next(_leaves(value, within), self) is not self:
            items = [self.lent(item, (*within, id(value))) for item in value]
            return value if all(map(operator.is_, items, value)) else type(value)(items)
        if type(value) in _policy.DISGUISED:
            return _policy.DISGUISED[type(value)](value)
        return np.ndarray if value is _policy.DIALECT.array_type else value

    def adopted(self, value: Any, depth: int = 0) -> Any:
        if type(value) is np.ndarray:
            return self._adopted_array(value)
        if type(value) in (tuple, list) or (isinstance(value, tuple) and hasattr(value, "_make")):
            items = [self.adopted(x, depth + 1) for x in value] if depth < _RESULT_DEPTH else value
            is_same = all(map(operator.is_, items, value))
            return value if is_same else getattr(value, "_make", type(value))(items)
        if (
            _elements_are_arrays
            and isinstance(value, np.generic)
            and value.dtype in ALL_BY_DESCRIPTOR
        ):
            return array.wrap(np.array(value), _policy.DIALECT, self._context())
        return value

    def _adopted_array(self, values: Any) -> Any:
        dialect, dtype = _policy.DIALECT, values.dtype
        for source, view in self._pairs:
            if view is values:
                return source if source._dialect is dialect else array.dialect_view(source, dialect)
        if dtype not in ALL_BY_DESCRIPTOR or dtype.metadata or not values.flags.aligned:
            return values
        for source, _ in self._pairs if values.base is not None else ():
            if (part := _part_of(source, values)) is not None:
                return array.share(array.dialect_view(source, dialect), part)
        result = array.wrap(values.view(dtype.str), dialect, self._context())
        root = values if values.base is None else values.base
        is_owned = type(root) is np.ndarray and root.flags.owndata
        result._storage.borrowed = bool(self._strangers) or not is_owned
        result._is_element = False
        return result

    def _context(self) -> Any:
        return self._pairs[0][0]._context if self._pairs else usable(None)


class _Memory:
    """What NumPy can build an array on, which keeps the `owner` of the memory alive."""

    def __init__(self, interface: dict[str, Any], owner: Any) -> None:
        self.__array_interface__, self._owner = interface, owner


def _part_of(source: Any, values: Any) -> Any:
    """Return `values` anew, and so on no loan, if they lie in the memory of an array."""
    whole = (source if source._base is None else source._base)._view
    start, end = byte_bounds(whole)
    first, last = byte_bounds(values) if values.size else (values.ctypes.data,) * 2
    if not (start <= first and last <= end):
        return None
    return np.asarray(_Memory(values.__array_interface__, whole))


def _call(function: Any, implementation: Any, args: Any, kwargs: Any, target: Any) -> Any:
    leaves = list(_leaves((args, list(kwargs.values()))))
    if any(map(_is_followed, leaves)):
        return _policy.followed(function, args, kwargs)
    strangers = [each for each in leaves if not isinstance(each, Array | np.dtype | np.generic)]
    loans = _Loans(strangers)
    asks = any(
        isinstance(x, GeneratorType | map)  # The dispatch refuses them.
        or (hasattr(type(x), "__array_function__") and type(x) is not np.ndarray)
        for x in strangers
    )
    call = partial(
        _policy.CORRECTED.get(function) or (function if asks else implementation),
        *map(loans.lent, args),
        **{name: loans.lent(value) for name, value in kwargs.items()},
    )
    is_guarded = isinstance(target, Array) and not target._readonly
    try:
        result = array.write((target,), call) if is_guarded else call()
    except ValueError as error:
        if (given := _policy.unwrapped(args, error)) is None:
            raise
        return _call(function, implementation, given, kwargs, target)
    return target if result is target else loans.adopted(result)


def hand_off(
    function: Any, args: tuple[Any, ...], kwargs: dict[str, Any] | None = None, target: Any = None
) -> Any:
    """Call one of NumPy's functions on our arrays. It may write to `target`.

    NumPy gets views, in lists and tuples too. What it gives becomes ours on the same memory, unless
    ours could not be all that it is, as with strings or a subclass.
    """
    return _call(function, function, args, kwargs or {}, target)


class Function:
    """One of NumPy's functions, for our arrays."""

    def __init__(self, function: Any) -> None:
        self.__wrapped__ = function
        self._implementation = getattr(function, "_implementation", function)

    @cached_property
    def _written(self) -> Any:
        return _policy.written_position(self.__wrapped__)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        function, target = self.__wrapped__, kwargs.get("out")
        if modes.traces and is_random(function):
            note_draw()
        if "device" in kwargs:
            return _policy.on_device(self, args, kwargs)
        if type(target) is tuple and len(target) == 1:
            (target,) = target
        if target is None and len(args) > max(self._written, 1):
            target = args[self._written]
        return _call(function, self._implementation, args, kwargs, target)


class Method(Function):
    """A `Function` that a class binds to its instances."""

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)


UNBOUND: dict[str, Any] = {}


class Redirecting(type):
    """Gives a class, though not its instances, the attributes in `UNBOUND`."""

    def __getattribute__(cls, name: str) -> Any:
        return UNBOUND.get(name) or super().__getattribute__(name)


def _sign(function: Any, reflected: bool = False) -> Callable[..., Any]:
    def method(*operands: Any) -> Any:
        operands = operands[::-1] if reflected else operands
        if modes.rule_dialect is not None:
            return _policy.in_rule(function, *operands)
        return hand_off(function, operands)

    return method


def _in_place(function: Any, plain: Callable[..., Any]) -> Callable[[Any, Any], Any]:
    def method(self: Any, other: Any) -> Any:
        if self._is_element:  # It stands for a number, which other names must keep.
            return plain(self, other)
        return hand_off(function, (self, other), None, self)

    return method


class Base(Array):
    """Gives an array class NumPy's subscripts and signs, given `_set_shape` and `_set_dtype`."""

    __slots__ = ()

    def __getitem__(self, key: Any) -> Any:
        return hand_off(operator.getitem, (self, key))

    def __setitem__(self: Any, key: Any, value: Any) -> None:
        if isinstance(value, Array) and value._storage is self._storage and not _is_followed(self):
            if not self._readonly and _is_part(value, self, key):
                return  # As `x[i] += y` ends. Writing it again could undo another thread's write.
            # NumPy misses an overlap between vectors of unequal strides.
            value = value._view.copy()
        hand_off(operator.setitem, (self, key, value), None, self)

    def __delitem__(self, key: Any) -> None:
        raise ValueError("cannot delete array elements")

    def __iter__(self) -> Iterator[Any]:
        if not self.ndim:
            raise TypeError("iteration over a 0-d array")
        return map(self.__getitem__, range(len(self)))

    @property
    def shape(self) -> tuple[int, ...]:
        """The size of each axis. Assigning to it reshapes the array itself."""
        return self._view.shape

    @shape.setter
    def shape(self: Any, sizes: Any) -> None:
        self._set_shape(sizes)

    @property
    def dtype(self) -> Any:
        """The type of the elements. Assigning to it reads the same memory as another."""
        return self._view.dtype

    @dtype.setter
    def dtype(self: Any, dtype: Any) -> None:
        self._set_dtype(dtype)

    @property
    def _owner(self) -> Any:
        """NumPy's array on which borrowed memory came."""
        values = self._view
        while isinstance(values.base, _Memory):
            values = values.base._owner
        return values

    def __buffer__(self, flags: int) -> memoryview:
        # `Array` refuses plain bytes, which `torch.asarray` alone would mistake for float32.
        return super().__buffer__(flags if "torch" in sys.modules else flags | _WITH_SHAPE)

    def _protect(self: Any, readonly: bool) -> None:
        """Make the array read-only, or writable again."""
        interface = self._view.__array_interface__
        interface["data"] = interface["data"][0], readonly
        values = np.asarray(_Memory(interface, self._view))
        array.replace(self, array.share(self, values))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        function = _policy.mirrored(ufunc if method == "__call__" else getattr(ufunc, method))
        return function(*inputs, **kwargs)


def _is_part(value: Any, target: Any, key: Any) -> bool:
    part = target[key]
    return (
        isinstance(part, Array)
        and part._view.__array_interface__ == value._view.__array_interface__
    )


_PLAIN_SIGNS = "lt le eq ne gt ge neg pos abs invert"
_ARITHMETIC = "add sub mul truediv floordiv mod pow and or xor lshift rshift matmul"

for _name in _PLAIN_SIGNS.split():
    setattr(Base, f"__{_name}__", _sign(getattr(operator, _name)))
for _name in _ARITHMETIC.split():
    _function = getattr(operator, f"__{_name}__")
    setattr(Base, f"__{_name}__", _sign(_function))
    setattr(Base, f"__r{_name}__", _sign(_function, reflected=True))
    setattr(Base, f"__i{_name}__", _in_place(getattr(operator, f"__i{_name}__"), _sign(_function)))
