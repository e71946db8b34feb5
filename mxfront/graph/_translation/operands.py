"""What an expression stands for while it is translated.

That is a `Dynamic` value of the graph, a list or any tuple of operands, or any other Python
object, which is known already: a number, a module, a function.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from mxfront._ir import control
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
    """Say whether an operand is static, and no array, whose elements may change."""
    return is_static(operand) and not isinstance(operand, NDArray)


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
    if operand is None or isinstance(operand, Number | str | NDArray):
        return control.constant(operand)
    if is_dtype(operand):
        is_pythons = any(operand is cls for cls in PYTHON_CLASSES.values())
        name = control.constant(
            f"Python {operand.__name__}" if is_pythons else np.dtype(operand).name
        )
        return control.apply("dtype", [name], isinstance(operand, type))
    raise ValueError(f"a {type(operand).__name__} cannot be a value at run time")


def assembled(function: Function, results: list[Any]) -> Any:
    """Return the results of a call as its caller expects them: one value, or a tuple."""
    record = function.record
    if record is None:
        return results[0]
    return tuple(results) if record.kind == "tuple" else class_of(record)(*results)
