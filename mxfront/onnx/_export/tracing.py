"""Running Python on placeholders, so that each operator which it calls is written in ONNX."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from mxfront._core.accel import array
from mxfront._core.devices import cpu
from mxfront._core.errors import MXNetError
from mxfront._core.modes import modes, switched
from mxfront._ir.lowering import PLACEHOLDERS, Lowering, Placeholder
from mxfront._ops.axes_onnx import broadcast_shape
from mxfront._ops.exporting import Unexportable
from mxfront._ops.operation import Operation
from mxfront._ops.registry import Operator
from mxfront.onnx._export.data import Unusable, is_dynamic, leaves
from mxfront.onnx._export.legacy import LegacyPlaceholder
from mxfront.onnx._export.model import Model
from mxfront.onnx._export.numbers import Number, unwrapped
from mxfront.onnx._export.tensor import Tensor

_OBJECTIONS = (ValueError, IndexError, AssertionError, MXNetError)
_MOST_RUNS = 256  # Of one function, for the different answers to its questions.


class _Question(BaseException):
    """A function tests an open size."""


class Tracer(Lowering):
    """Stands in for `dispatch`. Its placeholders hold tensors, and numbers for open sizes."""

    exports = True

    def __init__(self, model: Model, dialect: array.Dialect) -> None:
        self.model, self.dialect, self._context = model, dialect, cpu()
        self._answers: dict[Tensor, bool] = {}
        self._held: dict[int, tuple[array.Array, Tensor]] = {}
        self._runs: int | None = None  # Of the function that is being explored.

    @contextmanager
    def installed(self) -> Iterator[None]:
        """Take the calls of operators in this thread."""
        earlier, modes.lowering = modes.lowering, self
        try:
            with self._context, switched(recording=False, training=None):
                yield
        finally:
            modes.lowering = earlier

    def wrap(self, x: Tensor, dialect: array.Dialect | None = None) -> Any:
        """Return the placeholder of a tensor."""
        shape = tuple([Number(n) if isinstance(n, Tensor) else n for n in x.shape])
        kind: Any = PLACEHOLDERS.get(dialect or self.dialect, LegacyPlaceholder)
        return kind(x, shape, x.dtype, self._context)

    def tensor(self, value: Any) -> Tensor:
        """Return the tensor of a placeholder, or of an array that has elements."""
        if isinstance(value, Placeholder):
            value = value._output
        if isinstance(value, Tensor):
            return value
        if isinstance(value, Unusable):
            raise Unexportable(value.reason)
        if not isinstance(value, array.Array):
            raise Unexportable(f"it takes a {type(value).__name__} where an array must stand")
        if id(value) not in self._held:
            self._held[id(value)] = value, self.model.constant(value._view)
        return self._held[id(value)][1]

    def as_array(self, value: Any, dialect: array.Dialect) -> Any:
        """Return the placeholder of an array, or of numbers of either kind in nested lists."""
        if type(value) in (list, tuple) and any(map(is_dynamic, leaves(value))):
            parts = [self.tensor(self.as_array(item, dialect)) for item in value]
            dtype = np.result_type(*[x.dtype for x in parts]).type
            x = self.model.apply("stack", *[self.model.cast(x, dtype) for x in parts])
        elif isinstance(value, Placeholder | array.Array):
            x = self.tensor(value)
        else:
            x = value.tensor if isinstance(value, Number) else self.model.constant(value)
        return self.wrap(x, dialect)

    def broadcast_shapes(self, shapes: Sequence[Any]) -> tuple[Any, ...]:
        """Do as NumPy does, for sizes of either kind."""
        given = [unwrapped(each if np.iterable(each) else [each]) for each in shapes]
        sizes = broadcast_shape(self.model, *given)
        return tuple([Number(n) if isinstance(n, Tensor) else n for n in sizes])

    def mixing(self, function: Callable[..., Any], operands: Sequence[Any]) -> Any:
        """Apply an elementwise function to placeholders and numbers, which promote as Python's."""

        def beside(given: Sequence[Any]) -> Any:
            partner = [x for x in given if isinstance(x, Placeholder)][-1]
            return function(*[x.beside(partner) if isinstance(x, Number) else x for x in given])

        result = beside(operands)
        wide = [x.astype(np.int64) if _is_narrow(x) else x for x in operands]
        if isinstance(result, Placeholder) and any(map(_is_narrow, operands)):
            return beside(wide).astype(result.dtype)  # Their dtype might not hold the number.
        return result

    def number(self, value: Placeholder) -> Number:
        """Return a placeholder's only element."""
        return Number(self.model.reshape(self.tensor(value), ()))

    def call(self, op: Operator, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        dialect = args[0]._dialect if args else self.dialect
        attrs = {key: unwrapped(value) for key, value in kwargs.items()}
        tensors = self.model.call(op, list(map(self.tensor, args)), attrs, dialect.least_rank)
        outputs = [self.wrap(x, dialect) for x in tensors]
        return outputs[0] if len(outputs) == 1 else outputs

    def invoke(self, operation: Operation, inputs: Sequence[Any]) -> list[Any]:
        dialect = inputs[0]._dialect if inputs and inputs[0] is not None else self.dialect
        given = [None if x is None else self.tensor(x) for x in inputs]
        tensors = self.model.invoke(operation, given, dialect.least_rank, {})
        return [self.wrap(x, dialect) for x in tensors]

    @property
    def is_exploring(self) -> bool:
        """Whether open sizes may be tested."""
        return self._runs is not None

    def decide(self, test: Number) -> bool:
        """Return the truth of a test for this run of a function."""
        if not self.is_exploring:
            test._refuse()
        if test.usually is not None:
            return test.usually
        if test.tensor not in self._answers:
            raise _Question(test)
        return self._answers[test.tensor]

    def explored(self, function: Callable[[], Any]) -> Any:
        """Return what one of the library's functions gives, whatever its open sizes are.

        It may test those, so it runs for either answer. One that makes it raise is for inputs that
        the model need not take. For equal sizes, it may have a shortcut which is not needed.
        """
        self._runs = 0
        try:
            return self._with_answers(function, {})
        finally:
            self._answers, self._runs = {}, None

    def _with_answers(self, function: Callable[[], Any], answers: dict[Tensor, bool]) -> Any:
        self._answers, self._runs = answers, (self._runs or 0) + 1
        try:
            return function()
        except _Question as question:
            (test,) = question.args
        if (self._runs or 0) > _MOST_RUNS:
            test._refuse()
        first = bool(test.generally)
        try:
            result = self._with_answers(function, answers | {test.tensor: first})
        except _OBJECTIONS:
            return self._with_answers(function, answers | {test.tensor: not first})
        if test.generally is not None:
            return result
        try:
            other = self._with_answers(function, answers | {test.tensor: not first})
        except _OBJECTIONS:
            return result
        return result if _identity(other) == _identity(result) else test._refuse()


def _is_narrow(x: Any) -> bool:
    return isinstance(x, Placeholder) and x.dtype.kind in "iu" and x.dtype.itemsize < 8


def _identity(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return list(map(_identity, value))
    return id(value._output if isinstance(value, Placeholder) else getattr(value, "tensor", value))
