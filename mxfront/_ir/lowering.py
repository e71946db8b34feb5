"""The operators that a Python function calls on arrays of given types, as a graph.

The function runs on placeholders, which have a shape and a dtype but no elements. Each operator
that it calls adds a node, whose types come from the operator's rules.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, NoReturn

import numpy as np

from mxfront._core.accel import array
from mxfront._core.devices import Context
from mxfront._core.dtypes import DType
from mxfront._core.modes import modes, switched
from mxfront._ir import control
from mxfront._ir.functions import Function
from mxfront._ir.graph import Entry, Node
from mxfront._ir.typing import Type
from mxfront._ops.inference import is_complete
from mxfront._ops.operation import Operation, bind
from mxfront._ops.registry import Operator, Table, find

PLACEHOLDERS: dict[array.Dialect, type["Placeholder"]] = {}  # Of the dialects that can be lowered.
# For a composite that serves every dialect: its graph and its results' types, given its inputs'.
EXPANDED: Table[Callable[[Operation, Sequence[Type]], tuple[Function, list[Type]] | None]] = Table()


class NeedsValues(Exception):
    """A function asked for what only a run can tell: elements, or a size that they decide.

    Its arguments, if any, are placeholders with the shapes and the usual dtypes of the results.
    """


class OpenNumber:
    """One of Python's numbers, such as a size, that only a run of an exported model can tell."""

    beside: Callable[..., Any]  # Given a placeholder, returns one that acts beside it as it would.


def has_open(value: Any) -> bool:
    """Say whether a value is an open number, or lists one at any depth."""
    if not modes.lowering:
        return False
    return (
        any(map(has_open, value)) if type(value) in (tuple, list) else isinstance(value, OpenNumber)
    )


def is_exporting() -> bool:
    """Say whether calls are being written for another engine, whose last bits differ anyway."""
    return bool(modes.lowering and modes.lowering.exports)


class Placeholder:
    """An array that is yet to be computed. A dialect's subclass gives it that dialect's methods."""

    _dialect: ClassVar[array.Dialect]
    _entry = None  # It is never on the tape.

    def __init__(self, output: Entry, shape: Any, dtype: DType, context: Context) -> None:
        self._output, self._shape, self._type, self._context = output, shape, dtype, context

    @property
    def shape(self) -> tuple[int, ...]:
        if not is_complete(self._shape):
            raise NeedsValues
        shape: tuple[int, ...] = self._shape
        return shape

    @property
    def ndim(self) -> int:
        return len(self._shape or self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(self._type)

    def __len__(self) -> int:
        return self.shape[0]

    def in_dialect(self, dialect: array.Dialect) -> "Placeholder":
        """Return what stands for the same output in another dialect."""
        return PLACEHOLDERS[dialect](self._output, self._shape, self._type, self._context)

    def _refuse(self, *args: object, **kwargs: object) -> NoReturn:
        raise NeedsValues

    _view = property(_refuse)
    __array__ = __bool__ = __index__ = __int__ = __float__ = __setitem__ = _refuse


class Lowering:
    """Stands in for the `dispatch` accelerator, and makes a node where that would run a kernel."""

    exports = False

    def __init__(self, dialect: array.Dialect, context: Context) -> None:
        self._placeholder, self._context = PLACEHOLDERS[dialect], context

    def placeholder(self, output: Entry, shape: Any, dtype: DType | None) -> Placeholder:
        """Return what stands for an output. As in a call, an open dtype is float32."""
        return self._placeholder(output, shape, dtype or np.float32, self._context)

    def call(self, op: Operator, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        """Like `dispatch.call`, for inputs by position and attributes by name."""
        if op.counts_inputs:
            kwargs.setdefault("num_args", len(args))
        operation = bind(op, kwargs)
        outputs = self.invoke(operation, args)[: operation.num_visible]
        return outputs[0] if len(outputs) == 1 else outputs

    def invoke(self, operation: Operation, inputs: Sequence[Any]) -> list[Any]:
        """Like `dispatch.invoke`. An input that has elements becomes a constant of the graph."""
        operation.input_names(len(inputs))
        given = [x if isinstance(x, Placeholder) else self._constant(x) for x in inputs]
        count, unknown = len(given), [None] * operation.num_outputs
        shapes = operation.deduce_shapes([*(x._shape for x in given), *unknown], 0, False)
        dtypes = operation.deduce_dtypes([*(x._type for x in given), *unknown])
        if not given:
            operation = operation.expecting(shapes, dtypes, self._placeholder._dialect)
        node = Node(operation, tuple([x._output for x in given]))
        found = enumerate(zip(shapes[count:], dtypes[count:], strict=True))
        outputs = [self.placeholder((node, i), shape, dtype) for i, (shape, dtype) in found]
        if inputs and (dialect := inputs[0]._dialect) in PLACEHOLDERS:  # It decides, as in a call.
            return [x.in_dialect(dialect) for x in outputs]
        return outputs

    def _constant(self, value: array.Array) -> Placeholder:
        value = array.dialect_view(value, self._placeholder._dialect)  # A run has only one dialect.
        return self.placeholder(control.constant(value), value.shape, value._type)

    def result(self, value: object) -> Placeholder:
        """Return one of a function's results. Each run must give a new array for a constant."""
        if isinstance(value, array.Array):
            value = self.invoke(bind(find("_copy"), {}), [value])[0]
        if (
            not isinstance(value, self._placeholder)
            or value._dialect is not self._placeholder._dialect
        ):
            raise NeedsValues
        return value


def lowered(
    body: Callable[..., Any], inputs: Sequence[Type], dialect: array.Dialect, context: Context
) -> tuple[Function, list[Type]]:
    """Return the graph of what `body` does with arrays of some types, and its results' types.

    The body gives an array or a list of them. Raise `NeedsValues` if types are not enough for it.
    """
    lowering = Lowering(dialect, context)
    parameters = control.parameters(*[f"arg{i}" for i in range(len(inputs))])
    pairs = zip(parameters, inputs, strict=True)
    placeholders = [lowering.placeholder((node, 0), each.shape, each.dtype) for node, each in pairs]
    earlier, modes.lowering = modes.lowering, lowering
    try:
        with context, switched(recording=False, training=None):
            given = body(*placeholders)
    finally:
        modes.lowering = earlier
    results = list(map(lowering.result, given if isinstance(given, list) else [given]))
    function = Function("lowered", parameters, len(results)).define([x._output for x in results])
    return function, [Type(x._shape, x._type, dialect=dialect) for x in results]
