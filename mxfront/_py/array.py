"""The base types: storage, the array and the graph node. Here an array wraps a NumPy array."""

import weakref
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias

from numpy.typing import NDArray

from mxfront._core.dtypes import DType
from mxfront._core.exports import READ_ONLY, UNSHAPED, exported
from mxfront._core.locks import fork_safe_lock

if TYPE_CHECKING:
    from mxfront._core.devices import Context

Entry: TypeAlias = tuple["Node", int]  # A node, and which of its outputs.

_SHAPE_OR_FORMAT = 0x8 | 0x4  # Flags of a request for a buffer.

_follow: Any = None


def install(follow: Callable[[Any], None]) -> None:
    """Receive the function that gives a view its new place on the tape."""
    global _follow
    _follow = follow


class Storage:
    """The memory behind an array and its views.

    What is derived from its contents stays valid while `version` stands, and the memory is
    neither exported for writing nor borrowed from another library.
    """

    # Defaults of the class, since most storage is made, read and dropped without a change.
    version = exports = 0
    borrowed = False
    _held: Any = None  # Weak references to the arrays that tapes hold, by identity.
    _lock: Any = None

    def lend(self) -> None:
        """Count a writable export."""
        _move_held(self)
        self.exports += 1

    def take_back(self) -> None:
        """Count the end of an export, through which anything may have been written."""
        self.exports -= 1
        self.version += 1


class Dialect:
    """The rules by which one array class differs from the core's NumPy semantics.

    With `strided_views`, every basic key and `.T` give views, an element is a value, and an array
    may be read-only.
    """

    __slots__ = ("array_type", "bool_comparisons", "least_rank", "reshape_copies", "strided_views")

    def __init__(
        self,
        array_type: type["Array"],
        least_rank: int,
        bool_comparisons: bool,
        reshape_copies: bool = False,
        strided_views: bool = False,
    ) -> None:
        self.array_type = array_type
        self.least_rank = least_rank
        self.bool_comparisons = bool_comparisons
        self.reshape_copies = reshape_copies
        self.strided_views = strided_views


class Array:
    """An array. Only `held`, `replace` and `hand_over` let its memory or layout change."""

    __slots__ = (
        *("__weakref__", "_context", "_dialect", "_storage", "_view"),
        *("_base", "_edition", "_is_element", "_own_entry"),
    )

    _view: NDArray[Any]  # The elements and their strides. It never reaches users.
    _storage: Storage
    _dialect: Dialect
    _context: "Context"
    _base: "Array | None"  # The array that this is a view of, which is no view itself.
    _edition: int  # The recorded writes to it; in a view, those that its entry allows for.
    # It stands for a NumPy scalar, as a result without axes does. Only `strided_views` heeds that.
    _is_element: bool
    _own_entry: Entry | None

    @property
    def _entry(self) -> Entry | None:
        """Its place on the tape. That of a view follows the recorded writes to its base."""
        if self._base is not None and self._edition != self._base._edition:
            _follow(self)
        return self._own_entry

    @_entry.setter
    def _entry(self, entry: Entry | None) -> None:
        self._own_entry = entry
        if self._base is not None:
            self._edition = self._base._edition

    @property
    def shape(self) -> tuple[int, ...]:
        """The size of each axis."""
        return self._view.shape

    @property
    def dtype(self) -> DType:
        """The elements' NumPy scalar class."""
        return self._view.dtype.type

    @property
    def _descriptor(self) -> Any:
        return self._view.dtype

    _type = dtype  # A dialect may show `_descriptor` as its `dtype`, so shared code reads this.

    @property
    def size(self) -> int:
        """The number of elements."""
        return self._view.size

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return self._view.ndim

    @property
    def _contiguous(self) -> bool:
        return self._view.flags.c_contiguous

    @property
    def _readonly(self) -> bool:
        return not self._view.flags.writeable

    def __len__(self) -> int:
        return len(self._view)

    def _check_export(self) -> None:
        """Raise if the memory may not be lent now, as a dialect may for an array on the tape."""

    def __buffer__(self, flags: int) -> memoryview:  # Python calls this from 3.12 on.
        self._check_export()
        if not flags & _SHAPE_OR_FORMAT:
            raise BufferError(UNSHAPED)
        return exported(self).data


class Node:
    """A vertex of a symbol's graph or of the tape. A variable has no operation."""

    __slots__ = ("annotations", "inputs", "name", "operation", "saved")

    def __init__(
        self,
        operation: Any,
        inputs: tuple[Entry, ...],
        name: Any = None,
        annotations: dict[str, str] | None = None,
        saved: Any = None,
    ) -> None:
        self.operation = operation
        self.inputs = inputs
        self.name = name  # None on the tape.
        self.annotations = annotations  # String attributes; shared, so replaced and never changed.
        self.saved = saved  # On the tape, what `backward` needs; None once that has passed.

    def __repr__(self) -> str:
        what = "variable" if self.operation is None else repr(self.operation)
        return f"<node {self.name or 'without a name'}: {what}>"


_new = object.__new__


def initialize(array: Array, values: NDArray[Any], dialect: Dialect, context: "Context") -> Any:
    """Make a blank array the owner of `values`, which are of a known dtype.

    They are C-contiguous and writable, unless the dialect has strided views.
    """
    array._view = values
    array._storage = Storage()
    array._dialect = dialect
    array._context = context
    array._base = array._own_entry = None
    array._edition = 0
    array._is_element = not values.ndim
    return array


def wrap(values: NDArray[Any], dialect: Dialect, context: "Context") -> Any:
    """Return a new array that owns `values`, on the terms of `initialize`."""
    return initialize(_new(dialect.array_type), values, dialect, context)


def share(source: Array, values: NDArray[Any], dialect: Dialect | None = None) -> Any:
    """Return a view of `source`, off the tape. `values` is a view of its `_view`."""
    dialect = dialect or source._dialect
    array = _new(dialect.array_type)
    array._view = values
    array._storage = source._storage
    array._dialect = dialect
    array._context = source._context
    array._base = base = source if source._base is None else source._base
    array._edition = base._edition
    array._own_entry = None
    array._is_element = False
    return array


def alias(source: Array) -> Any:
    """Return an array on the memory of `source` that the tape does not connect with it."""
    array = share(source, source._view)
    array._base = None
    return array


def dialect_view(source: Array, dialect: Dialect) -> Any:
    """Return a view of the whole of `source` with another dialect, at its place on the tape.

    It is a copy if `source` is read-only, and the dialect has no such arrays.
    """
    if source._readonly and not dialect.strided_views:
        array = wrap(source._view.copy(), dialect, source._context)
        array._entry, array._is_element = source._entry, False
        return array
    array = share(source, source._view, dialect)
    array._own_entry, array._edition = source._own_entry, source._edition
    array._is_element = source._is_element
    return array


def replace(array: Array, other: Array) -> None:
    """Give an array the memory, the layout and the dtype of another. Its tape entry stays."""
    if array._storage.exports and array._storage is not other._storage:
        raise BufferError("an array cannot change while its memory is lent")
    array._view, array._storage, array._is_element = other._view, other._storage, False


def near_tape(array: Array) -> bool:
    """Say whether an array, or the one that it is a view of, has a place on the tape."""
    return array._entry is not None or (array._base is not None and array._base._entry is not None)


def held(source: Array) -> Any:
    """Return an array that keeps the values that `source` has now. It must only be read.

    It shares the memory until that is about to be written or lent.
    """
    if source._storage.exports or source._storage.borrowed:
        return wrap(source._view.copy(), source._dialect, source._context)
    return _listed(alias(source))


def _listed(array: Array) -> Array:
    storage, key = array._storage, id(array)
    if storage._held is None:
        storage._held = {}
    storage._held[key] = weakref.ref(array, partial(storage._held.pop, key))
    return array


def _move_held(storage: Storage) -> None:
    """Move the held arrays to copies of their own elements. Equal ones share a copy."""
    copies: dict[Any, tuple[NDArray[Any], Storage]] = {}
    for key, reference in (storage._held or {}).copy().items():
        if (array := reference()) is not None:
            view = array._view
            layout = view.ctypes.data, view.dtype, view.shape, view.strides
            if layout not in copies:
                copies[layout] = view.copy(), Storage()
            array._view, array._storage = copies[layout]
            _listed(array)
            storage._held.pop(key, None)


def write(targets: Sequence[Array], function: Callable[..., Any], *args: Any) -> Any:
    """Return `function(*args)`, which may write to the arrays `targets`.

    Every write takes this way. It waits for other threads' writes to the same storage, lets tapes
    keep the old values, and counts once it is over, even if it failed or was interrupted.
    """
    for target in targets:
        if target._readonly:
            raise ValueError(READ_ONLY)
    if len(targets) != 1:
        return _write_to_all([target._storage for target in targets], function, args)
    storage = targets[0]._storage
    with storage._lock or _lock_of(storage):
        if storage._held:
            _move_held(storage)
        try:
            return function(*args)
        finally:
            storage.version += 1


def hand_over(box: list[Any], target: Array, reference: Callable[[], Array | None]) -> bool:
    """Write the array in `box` to `target` by exchanging their memory, or else return False.

    It does so only where nothing could tell: `box` is all that refers to that array, and the only
    other array on the target's memory is the one that `reference` gives, which has one owner.
    That takes counting references, so this twin always leaves the write to its caller.
    """
    return False


def _write_to_all(storages: list[Storage], function: Callable[..., Any], args: Any) -> Any:
    with ExitStack() as guards:
        for storage in sorted(storages, key=id):  # One order, so that no two threads block.
            guards.enter_context(_lock_of(storage))
            guards.callback(_count_write, storage)
            _move_held(storage)
        return function(*args)


def _count_write(storage: Storage) -> None:
    storage.version += 1


def _lock_of(storage: Storage) -> Any:
    if storage._lock is None:
        lock = fork_safe_lock()
        storage._lock = storage._lock or lock  # Another thread may have run meanwhile.
    return storage._lock


def copy_as(source: Array, kind: type[Any]) -> Any:
    """Return a C-contiguous copy of the elements, in a subclass of NumPy's array."""
    return source._view.view(kind).copy()


def first_as(source: Array, kinds: dict[Any, Any]) -> Any:
    """Return the first element, in the subclass of its NumPy type that `kinds` has for it."""
    number = source._view.flat[0]
    return kinds[type(number)](number) if type(number) in kinds else number
