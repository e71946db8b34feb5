"""Keys: the typed names under which facts are attached to a graph, its parts, or operators."""

import builtins
import reprlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from types import UnionType
from typing import Any, Generic, Literal, TypeAlias, TypeVar, Union, get_args, get_origin, overload

from mxfront._core.hidden_keys import HIDDEN_KEYS
from mxfront._ops.registry import Table, find

T = TypeVar("T")
_Many: TypeAlias = Literal["node", "output", "operator"]
_Text: TypeAlias = Callable[[T], str] | None
_Load: TypeAlias = Callable[[str], T] | None

_SCOPES = ("graph", "node", "output", "operator")
# MXNet gives a meaning to these when they stand between double underscores.
_RESERVED = {*HIDDEN_KEYS, "shape", "dtype", "layout", "init", "storage_type", "profiler_scope"}


class Key(Generic[T]):
    """The name and type of a fact about a "graph", or about each "node", "output" or "operator".

    `graph[key]` is the one value, or a dense vector by `Node.index` or `Value.index`. A single one
    is `node[key]` or `value[key]`; an operator's is `key["Convolution"]`, and holds in all graphs.
    Each can be assigned to, and a value that is no `type` raises TypeError there and then. What
    was never stored is `default`.

    `show` gives the text that is printed. With `save` and `load`, which convert to and from text,
    values go into the attribute `__name__` of a graph's symbol, and are read back from there.
    """

    name: str
    type: Any
    scope: str
    default: T
    _show: Callable[[Any], str]
    _save: Callable[[Any], str] | None
    _load: Callable[[str], Any] | None
    _table: Table[T]
    _derive: Callable[[Any], list[Any]] | None = None  # For a built-in key: from a graph.

    # The two subclasses let a type checker tell a value from a vector.
    @overload
    def __new__(
        cls, name: str, type: builtins.type[T], scope: Literal["graph"] = "graph", *,
        default: T, show: _Text[T] = None, save: _Text[T] = None, load: _Load[T] = None,
    ) -> "SingleKey[T]": ...  # fmt: skip
    @overload
    def __new__(
        cls, name: str, type: builtins.type[T], scope: Literal["graph"] = "graph", *,
        show: _Text[T] = None, save: _Text[T] = None, load: _Load[T] = None,
    ) -> "SingleKey[T | None]": ...  # fmt: skip
    @overload
    def __new__(
        cls, name: str, type: builtins.type[T], scope: _Many, *,
        default: T, show: _Text[T] = None, save: _Text[T] = None, load: _Load[T] = None,
    ) -> "DenseKey[T]": ...  # fmt: skip
    @overload
    def __new__(
        cls, name: str, type: builtins.type[T], scope: _Many, *,
        show: _Text[T] = None, save: _Text[T] = None, load: _Load[T] = None,
    ) -> "DenseKey[T | None]": ...  # fmt: skip
    def __new__(
        cls,
        name: str,
        type: Any,
        scope: str = "graph",
        *,
        default: Any = None,
        show: _Text[Any] = None,
        save: _Text[Any] = None,
        load: _Load[Any] = None,
    ) -> Any:
        """Make a key. Two keys are distinct even if they have one name."""
        if not isinstance(name, str) or not name.isidentifier():
            raise ValueError(f"expected an identifier as the name of a key, got {name!r}")
        if not isinstance(get_origin(type) or type, builtins.type) and not _is_union(type):
            raise TypeError(f"expected a type such as int or list[str] for {name}, got {type!r}")
        if scope not in _SCOPES:
            raise ValueError(f"expected one of {', '.join(_SCOPES)} as the scope, got {scope!r}")
        if (save is None) != (load is None):
            raise ValueError(f"expected both save and load for {name}, or neither")
        if save and scope == "operator":
            raise ValueError(f"{name} is about operators, so no graph can save it")
        if save and name in _RESERVED:
            raise ValueError(f"cannot save a key named {name}: MXNet uses the attribute __{name}__")
        key: Key[Any] = object.__new__(SingleKey if scope == "graph" else DenseKey)
        key.name, key.type, key.scope, key.default = name, type, scope, default
        key._show, key._save, key._load, key._table = show or str, save, load, Table()
        key._checked(default, "its default")
        return key

    def __getitem__(self, operator: str) -> T:
        return self._operators().get(find(operator), self.default)

    def __setitem__(self, operator: str, value: T) -> None:
        self._operators()[find(operator)] = self._checked(value, operator)

    __iter__ = None  # Without this, Python would iterate by indexing with 0, 1, ...

    def __repr__(self) -> str:
        return f"Key({self.name!r}, {self._type_name}, scope={self.scope!r})"

    @property
    def _type_name(self) -> str:
        return self.type.__name__ if isinstance(self.type, builtins.type) else str(self.type)

    def _operators(self) -> Table[T]:
        if self.scope != "operator":
            raise TypeError(f"expected a key about operators, got {self!r}")
        return self._table

    def _checked(self, value: T, place: object) -> T:
        is_plain = builtins.type(value) is self.type
        if is_plain or _conforms(value, self.type) or (value is None and self.default is None):
            return value
        raise TypeError(
            f"the key {self.name} expected {self._type_name} for {place}, "
            f"got {builtins.type(value).__name__} {reprlib.repr(value)}"
        )


class SingleKey(Key[T]):
    """A key with one value for a graph."""


class DenseKey(Key[T]):
    """A key with a vector of values for a graph."""


class Vector(Sequence[T]):
    """A key's value for each node or output of a graph. It sees later assignments."""

    def __init__(self, values: list[T]) -> None:
        self._values = values

    def __len__(self) -> int:
        return len(self._values)

    def __iter__(self) -> Iterator[T]:
        return iter(self._values)

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[T]: ...
    def __getitem__(self, index: int | slice) -> T | Sequence[T]:
        return self._values[index]

    def __repr__(self) -> str:
        return repr(self._values)


def promised(name: str, kind: type[T]) -> SingleKey[T]:
    """Return a key for a whole graph that is read only where a pass has promised to give it."""
    key: SingleKey[Any] = Key(name, get_origin(kind) or kind)
    return key


def _is_union(kind: Any) -> bool:
    return get_origin(kind) in (Union, UnionType)


def _conforms(value: Any, kind: Any) -> bool:
    """Do as `isinstance`, and look into unions and the built-in containers."""
    origin, parts = get_origin(kind) or kind, get_args(kind)
    if _is_union(kind):
        return any(_conforms(value, part) for part in parts)
    if origin is Literal:
        return value in parts
    if kind is Any:
        return True
    if not isinstance(value, (int, float) if origin is float else origin):
        return False
    if not parts or not isinstance(value, tuple | list | set | frozenset | dict):
        return True
    if origin is tuple and parts[-1] is not ...:
        return len(value) == len(parts) and all(map(_conforms, value, parts))
    groups: Iterable[Any] = (value, value.values()) if isinstance(value, dict) else (value,)
    pairs = zip(groups, parts, strict=False)
    return all(_conforms(item, part) for group, part in pairs for item in group)
