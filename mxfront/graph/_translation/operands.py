"""What an expression stands for while it is translated.

That is a `Dynamic` value of the graph, a list or any tuple of operands, or any other Python
object, which is known already: a number, a module, a function.
"""

from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np

from mxfront._ir import control
from mxfront._ir.control import constant as constant
from mxfront._ir.functions import Function, Record
from mxfront._ir.graph import Entry
from mxfront._ir.values import CLASSES, PYTHON_CLASSES, class_of, record_of
from mxfront.ndarray.ndarray import NDArray

Real = int | float | np.integer | np.floating
Number = int | float | complex | np.number | np.bool_


class Dynamic:
    """A value that is known only when the function runs."""

    def __init__(self, entry: Entry) -> None:
        self.entry = entry


class Closure(Dynamic):
    """A function that is known, with the operands of the local names that it reads."""

    def __init__(self, function: Any, captured: dict[str, Any]) -> None:
        self.function, self.captured = function, captured

    @property
    def entry(self) -> Entry:  # type: ignore[override]
        raise ValueError("keeping a function that reads local names is not supported")

    def for_library(self) -> Dynamic:
        """Return it as a function of Python's, for a call that does not keep it."""
        values = [x.for_library() if isinstance(x, Closure) else x for x in self.captured.values()]
        inputs = list(map(entry_of, (self.function, *values)))
        return Dynamic(control.apply("closure", inputs, *self.captured))


def dynamics(operand: Any) -> Iterator[Dynamic]:
    """Yield the dynamic values within an operand."""
    if isinstance(operand, Dynamic):
        yield operand
    elif isinstance(operand, tuple | list):
        for item in operand:
            yield from dynamics(item)


def is_static(operand: Any) -> bool:
    """Say whether all of an operand is known already."""
    return next(dynamics(operand), None) is None


def is_known(operand: Any) -> bool:
    """Say whether an operand is static, and has no array, whose elements may change."""
    if isinstance(operand, tuple | list):
        return all(map(is_known, operand))
    return not isinstance(operand, Dynamic | NDArray | np.ndarray)


def is_dtype(operand: Any) -> bool:
    """Say whether an operand is a dtype, or a class that stands for one."""
    is_class = isinstance(operand, type) and issubclass(operand, np.generic | int | float | complex)
    return is_class or isinstance(operand, np.dtype)


def known_record(cls: type) -> Record | None:
    """Return the form of a class's instances, and have the VM build those of this class."""
    record = record_of(cls)
    if record:
        CLASSES[record] = cls
    return record


def entry_of(operand: Any) -> Entry:
    """Return an operand as a value of the graph. Raise ValueError if it cannot be one."""
    if isinstance(operand, Dynamic):
        return operand.entry
    if record := known_record(type(operand)):
        return control.pack([entry_of(getattr(operand, name)) for name in record.fields], record)
    if isinstance(operand, tuple | list):
        kind = "tuple" if isinstance(operand, tuple) else "list"
        return control.pack(list(map(entry_of, operand)), Record(kind))
    if isinstance(operand, range):
        return control.apply(
            "range", list(map(entry_of, (operand.start, operand.stop, operand.step)))
        )
    if isinstance(operand, slice):
        return at_run_time("builtins.slice", (operand.start, operand.stop, operand.step)).entry
    if type(operand) is dict:
        return at_run_time("builtins.dict", [list(operand.items())]).entry
    if type(operand) is np.ndarray:
        return constant(import_module("mxfront.array_api").asarray(operand))
    if is_dtype(operand) and (name := _name_of(operand)):
        return control.apply("dtype", [constant(name)], isinstance(operand, type))
    if isinstance(operand, ModuleType):
        raise ValueError("a module cannot be a value at run time")
    return constant(operand)


def _name_of(dtype: Any) -> str | None:
    """Return the name of a dtype or its class, if that says all about it."""
    if name := next((name for name, cls in PYTHON_CLASSES.items() if cls is dtype), None):
        return name
    with suppress(TypeError):  # An abstract class has no dtype.
        plain = np.dtype(np.dtype(dtype).name)
        if plain.kind in "biufc" and (dtype is plain.type or dtype is plain):
            return str(plain.name)
    return None


def at_run_time(path: str, args: Any, kwargs: dict[str, Any] | None = None) -> Dynamic:
    """Return the result of a function that is called by its path."""
    operands = map(entry_of, (*args, *(kwargs or {}).values()))
    return Dynamic(control.apply("function", list(operands), path, tuple(kwargs or ())))


def assembled(function: Function, results: list[Any]) -> Any:
    """Return the results of a call as its caller expects them: one value, or a tuple."""
    record = function.record
    if record is None:
        return results[0]
    return tuple(results) if record.kind == "tuple" else class_of(record)(*results)
