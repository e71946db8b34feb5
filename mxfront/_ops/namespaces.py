"""How the table becomes the functions of `mx.nd` and `mx.sym`, and the methods of their classes."""

import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from types import ModuleType
from typing import Any, NamedTuple, TypeAlias

from mxfront._ops.documentation import docstring_of, signature_of
from mxfront._ops.registry import OPERATORS, PRIMITIVES, Function, Operator, all_operators, lookup
from mxfront._ops.unsupported import refusal, refusing

# Given an operator and the name by which it is called, returns the function.
Maker: TypeAlias = Callable[[Operator, str], Function]

INTERNAL = "_"
_FULL_NAMES = {"np": "numpy", "npx": "numpy_extension"}  # Of submodules.
# What the functions of each package take besides inputs and attributes.
EXTRAS = {"ndarray": ("out", "name"), "symbol": ("name", "attr", "out")}


def members(prefix: str) -> dict[str, Operator]:
    """Return the operators under a prefix, by the names that they have in its namespace."""
    table = all_operators()
    if prefix in ("", INTERNAL):
        return {n: op for n, op in table.items() if n.startswith("_") == bool(prefix)}
    return {n.removeprefix(prefix): op for n, op in table.items() if n.startswith(prefix)}


def _function(make: Maker, op: Operator, name: str, module: str) -> Function:
    function: Any = make(op, name)
    function.__name__ = function.__qualname__ = name
    function.__module__, function.__doc__ = module, docstring_of(op)
    function._operator = op
    function.__signature__ = signature_of(op, EXTRAS[module.split(".")[1]])
    result: Function = function
    return result


def namespace(
    scope: dict[str, Any], make: Maker, prefix: str = "", submodules: Sequence[str] = ()
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """Return `__getattr__` and `__dir__` for a module that offers the operators under `prefix`.

    Functions are made on first use, so importing costs nothing and later operators appear too.
    So are the `submodules` imported. Reading the module's `__dict__`, as libraries do to see
    whether an operator exists, makes all the functions.
    """

    def names() -> list[str]:
        return sorted({*scope, *members(prefix), *submodules})

    def get(name: str) -> Any:
        if name == "__all__":
            return [n for n in names() if not n.startswith("_") or n in members(prefix)]
        if name in submodules:
            return import_module(f"{scope['__name__']}.{_FULL_NAMES.get(name, name)}")
        full_name = name if prefix == INTERNAL else prefix + name
        belongs = not name.startswith("__") and full_name.startswith("_") == bool(prefix)
        op = lookup(full_name) if belongs else None
        if op is None:
            if belongs and (error := refusal(full_name)):
                return refusing(error)
            raise AttributeError(f"module {scope['__name__']!r} has no attribute {name!r}")
        scope[name] = _function(make, op, name, scope["__name__"])
        return scope[name]

    class Namespace(ModuleType):
        @property
        def __dict__(self) -> dict[str, Any]:  # type: ignore[override]
            for name in members(prefix).keys() - scope.keys():
                get(name)
            return scope

    sys.modules[scope["__name__"]].__class__ = Namespace
    return get, names


def add_methods(cls: type, make: Maker) -> None:
    """Give a class the methods that operators ask for, unless it has its own."""
    for op in OPERATORS.values():
        for name in op.traits.get("methods", ()):
            if not hasattr(cls, name):
                method = _function(make, op, name, cls.__module__)
                method.__qualname__ = f"{cls.__name__}.{name}"
                setattr(cls, name, method)


class Operators:
    """Every operator as an attribute, under any of its names: the `F` of a gradient rule."""

    def __init__(self, make: Maker) -> None:
        self.__make = make

    def __getattr__(self, name: str) -> Function:
        op = None if name.startswith("__") else PRIMITIVES.get(name) or lookup(name)
        if op is None:
            raise AttributeError(f"there is no operator {name!r}")
        function = vars(self)[name] = self.__make(op, name)
        return function

    def __getitem__(self, op: Operator) -> Function:
        """Return the function of an operator that is not in the table."""
        return self.__make(op, op.name)


class Arguments(NamedTuple):
    """The arguments of a call, sorted by kind."""

    named: dict[str, Any]  # Inputs, in the order of the operator's.
    loose: Sequence[Any]  # The inputs of a variadic operator that were given by position.
    given: dict[str, Any]  # Attributes, and the `extras`.


def arrange(
    op: Operator, args: Sequence[Any], kwargs: dict[str, Any], kind: Any, extras: Sequence[str]
) -> Arguments:
    """Sort the arguments of a call whose inputs are instances of `kind`.

    By position come the inputs, the attributes and then `extras`. A variadic operator takes only
    inputs by position. An input of None is left out.
    """
    order = op.inputs if op.variadic else (*op.inputs, *op.shown, *extras)
    loose = args[len(order) :]
    if loose and not op.variadic:
        raise TypeError(f"{op.name}: expected at most {len(order)} arguments, got {len(args)}")
    given = dict(zip(order, args, strict=False))
    if repeated := given.keys() & kwargs.keys():
        raise TypeError(f"{op.name}: got two values for {repeated.pop()}")
    given.update(kwargs)

    named = {name: value for name in op.inputs if (value := given.pop(name, None)) is not None}
    if op.variadic:
        inputs = [k for k, value in given.items() if isinstance(value, kind) and k not in extras]
        named.update((name, given.pop(name)) for name in inputs)
    for name, value in (*named.items(), *((op.variadic, value) for value in loose)):
        if not isinstance(value, kind):
            wanted = (kind[0] if isinstance(kind, tuple) else kind).__name__
            # The class is MXNet's, which checks with `assert`.
            raise AssertionError(
                f"{op.name}: expected {wanted} for {name}, got {type(value).__name__}"
            )
    if op.counts_inputs:
        given.setdefault("num_args", len(named) + len(loose))
    return Arguments(named, loose, given)
