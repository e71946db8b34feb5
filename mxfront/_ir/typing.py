"""What a value will be, worked out forwards: for the compiler, and for inference through calls."""

from collections.abc import Sequence
from contextlib import suppress
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from mxfront._core.accel import array
from mxfront._core.dtypes import DType
from mxfront._core.errors import MXNetError
from mxfront._ir import analysis, control
from mxfront._ir.functions import Function
from mxfront._ir.graph import Entry, Node
from mxfront._ir.inference import infer_dtypes, infer_shapes
from mxfront._ir.spelling import ALIKE, COMPARISONS, Spelling, spelling_of
from mxfront._ir.values import ON_NUMBERS, PRIMITIVES, WRITES
from mxfront._ops.inference import Claims, Shape, broadcast, is_complete
from mxfront._ops.operation import Operation
from mxfront._ops.plan import StandIn

_MOST_VARIANTS = 4  # Of one function, entered at once with different types.
_MOST_REPEATS = 256  # Of bodies entered again. Nested recursions multiply them.
_SOME_NUMPY = array.Dialect(array.Array, least_rank=0, bool_comparisons=True)


class Type(NamedTuple):
    """What is known of a value. `kind` is "array", which also covers the unknown, or "number".

    `dialect` is None for that of `mx.nd`.
    """

    shape: Shape | None = None
    dtype: DType | None = None
    kind: str = "array"
    dialect: Any = None

    @property
    def is_sure(self) -> bool:
        """Whether it is a number, or an array of known shape and dtype."""
        return self.kind == "number" or (self.dtype is not None and is_complete(self.shape))


UNKNOWN, NUMBER = Type(), Type(kind="number")
_NEVER = Type(kind="never")  # The result of a recursive call that is not yet known to return.


def type_of(value: Any) -> Type:
    """Return the type of a value at hand."""
    if isinstance(value, array.Array):
        return Type(
            value.shape, value._type, dialect=None if value._dialect.least_rank else value._dialect
        )
    return NUMBER if isinstance(value, int | float | np.number) else UNKNOWN


def result_types(operation: Operation, inputs: Sequence[Type], dialect: Any = None) -> list[Type]:
    """Return the types of a node's outputs, passing over a call by its marks alone.

    `dialect` is that of all arrays, if it is known.
    """
    dialect = dialect or next((each.dialect for each in inputs if each.dialect), None)
    found = _result_types(operation, inputs, dialect)
    return (
        [each if each == NUMBER else each._replace(dialect=dialect) for each in found]
        if dialect
        else found
    )


def _result_types(operation: Operation, inputs: Sequence[Type], dialect: Any) -> list[Type]:
    op, attrs, count = operation.op, operation.attrs, operation.num_outputs
    if analysis.targets(operation):
        given = inputs[1:] if op is control.IF else inputs
        found = analysis.call_marks(operation)
        return [_marked([given[i] for i in sorted(mark)]) if mark else UNKNOWN for mark in found]
    if op is control.CONSTANT:
        return [type_of(attrs["value"].value)]
    if op is control.APPLY:
        return [_applied(attrs["primitive"], attrs["detail"], inputs, dialect)]
    if dialect and dialect.bool_comparisons and (spelling := spelling_of(operation)):
        return [_in_numpy(operation, spelling, inputs), *[UNKNOWN] * (count - 1)]
    if op in ON_NUMBERS and NUMBER in inputs:
        return [next((each for each in inputs if each != NUMBER), NUMBER)]
    shapes, dtypes = operation.expected or ([None] * count, [None] * count)
    known = [*(each.shape for each in inputs), *shapes]
    shapes = operation.deduce_shapes(known, 0 if dialect else 1, operation.expected is not None)
    dtypes = operation.deduce_dtypes([*(each.dtype for each in inputs), *dtypes])
    return list(map(Type, shapes[len(inputs) :], dtypes[len(inputs) :]))


def _in_numpy(operation: Operation, spelling: Spelling, inputs: Sequence[Type]) -> Type:
    """Return the type of what a sign or method gives in NumPy's dialects."""
    arrays = [each for each in inputs if each != NUMBER]
    if not arrays or spelling.name not in ALIKE | COMPARISONS:
        return UNKNOWN if arrays else NUMBER
    shapes = [() if each == NUMBER else each.shape for each in inputs]
    shape = operation.deduce_shapes([*shapes, None], 0, False)[-1]
    if spelling.name in COMPARISONS:
        return Type(shape, np.bool_)
    dtypes = {each.dtype for each in arrays}
    is_plain = dtypes in ({np.float32}, {np.float64})
    return Type(shape, operation.attrs.get("dtype") or (dtypes.pop() if is_plain else None))


def _marked(sources: list[Type]) -> Type:
    """A mark says nothing of dtypes, so this one is a guess, which its users must check."""
    arrays = [each for each in sources if each != NUMBER]
    shapes: list[Any] = [each.shape for each in arrays]
    if not arrays or None in shapes:
        return UNKNOWN
    try:
        return Type(broadcast(*shapes), arrays[0].dtype)
    except ValueError:
        return UNKNOWN


def _applied(primitive: str, detail: Any, inputs: Sequence[Type], dialect: Any) -> Type:
    if PRIMITIVES[primitive].gives_number:
        return NUMBER
    if primitive in ("after", "sequence") and inputs:
        return inputs[-1]
    if primitive in WRITES:  # The `+=` of a number gives a new value.
        return next((each for each in inputs if each != NUMBER), NUMBER)
    if primitive == "subscript" and inputs and all(each == NUMBER for each in inputs[1:]):
        shape: Any = inputs[0].shape
        in_slice = any(isinstance(item, tuple) and "value" in item for item in detail)
        if shape and is_complete(shape) and not in_slice:
            with suppress(IndexError, TypeError, ValueError):
                view = StandIn(shape, np.uint8)._view
                part = PRIMITIVES[primitive].make(*detail)(view, *[0] * (len(inputs) - 1))
                return Type(np.shape(part) or (() if dialect else (1,)), inputs[0].dtype)
        return Type(None, inputs[0].dtype)
    return UNKNOWN


def _joined(first: Type, second: Type) -> Type:
    if _NEVER in (first, second) or first == second:
        return second if first == _NEVER else first
    if first.dialect is not second.dialect:
        return UNKNOWN
    shape, other = first.shape, second.shape
    if shape is None or other is None or len(shape) != len(other):
        shape = None
    else:
        shape = tuple(a if a == b else None for a, b in zip(shape, other, strict=True))
    return Type(shape, first.dtype if first.dtype is second.dtype else None, dialect=first.dialect)


class Interpreter:
    """Enters bodies with the types of their arguments, assuming the best of recursive calls."""

    def __init__(self, dialect: Any) -> None:
        self._dialect = dialect
        self._finished: dict[Any, list[Type]] = {}
        self._assumed: dict[Function, dict[tuple[Type, ...], list[Type]]] = {}
        self._relied_on: set[Any] = set()
        self._repeats = 0

    def of(self, node: Node, inputs: Sequence[Type]) -> list[Type]:
        """Return the types of a node's outputs."""
        if node.operation.op in (control.CALL, control.IF):
            return self.call(node.operation, inputs)
        return result_types(node.operation, inputs, self._dialect)

    def call(self, operation: Operation, inputs: Sequence[Type]) -> list[Type]:
        """Return the types of a call's results, whichever function it chooses."""
        given = tuple(inputs[1:] if operation.op is control.IF else inputs)
        outcomes, failure = [], None
        for function in analysis.targets(operation):
            try:
                outcomes.append(self.enter(function, given))
            except MXNetError as error:  # A branch that cannot work may never be taken.
                failure = MXNetError(f"{error} (in {function.name})")
        if failure and not outcomes:
            raise failure
        return [reduce(_joined, each) for each in zip(*outcomes, strict=True)]

    def enter(self, function: Function, given: tuple[Type, ...]) -> list[Type]:
        """Return the types of a function's results."""
        key, assumed = (function, given), self._assumed.setdefault(function, {})
        if key in self._finished:
            return self._finished[key]
        if given in assumed:
            self._relied_on.add(key)
            return assumed[given]
        if len(assumed) >= _MOST_VARIANTS:
            return [UNKNOWN] * function.num_results
        first_guess = _NEVER if self._repeats < _MOST_REPEATS else UNKNOWN
        assumed[given] = [first_guess] * function.num_results
        try:
            while True:
                earlier = len(self._finished)
                found = list(map(_joined, assumed[given], self._body(function, given)))
                if key not in self._relied_on or found == assumed[given]:
                    self._finished[key] = found
                    return found
                assumed[given] = found
                while len(self._finished) > earlier:  # These rest on the old assumption.
                    self._finished.popitem()
                    self._repeats += 1
        finally:
            del assumed[given]

    def _body(self, function: Function, given: tuple[Type, ...]) -> list[Type]:
        types: dict[Entry, Type] = {
            (n, 0): t for n, t in zip(function.parameters, given, strict=True)
        }
        for node in function.graph.nodes:
            operation = node.operation
            if operation is not None:
                inputs = [types[entry] for entry in node.inputs]
                is_dead = _NEVER in inputs
                found = [_NEVER] * operation.num_outputs if is_dead else self.of(node, inputs)
                types.update(((node, output), each) for output, each in enumerate(found))
        return [types[entry] for entry in function.results]


def _call_types(operation: Operation, inputs: Sequence[Type]) -> list[Type]:
    try:
        return Interpreter(_SOME_NUMPY if operation.attrs.get("numpy") else None).call(
            operation, inputs
        )
    except RecursionError:  # Calls nested beyond Python's own limit leave the answer unknown.
        return [UNKNOWN] * operation.num_outputs


def _parameter_claims(attrs: dict[str, Any], inputs: Sequence[Any], infer: Any) -> list[Any]:
    """Return what the operators in a body imply for its parameters, such as a weight's shape."""
    function: Function | None = attrs.get("function")
    if function is None or None not in inputs or function.derived.get("inferring"):
        return []
    function.derived["inferring"] = True
    try:
        found = infer(function.graph, dict(_used(function, inputs)))
    except (MXNetError, RecursionError):  # Its operators may meet numbers, which this cannot see.
        return []
    finally:
        function.derived["inferring"] = False
    slots = function.graph.slot_of
    return [found[slots[node]] if node in slots else None for node in function.parameters]


def _used(function: Function, values: Sequence[Any]) -> list[tuple[Any, Any]]:
    pairs = zip(function.parameters, values, strict=True)
    return [pair for pair in pairs if pair[0] in function.graph.slot_of]


def _call_operation(attrs: dict[str, Any]) -> Operation:
    given = {key: value for key, value in attrs.items() if isinstance(value, Function)}
    if "function" in given:
        return Operation(control.CALL, given | {"numpy": attrs["numpy"]})
    return Operation(control.IF, given)


def _call_shapes(inputs: Sequence[Shape | None], outputs: Any, **attrs: Any) -> Claims:
    operation = _call_operation(attrs)
    # A number's place in a graph has no axes.
    types = [NUMBER if shape == () and not attrs.get("numpy") else Type(shape) for shape in inputs]
    found = result_types(operation, types)
    if not all(is_complete(each.shape) for each in found):
        found = _call_types(operation, types)
    return _parameter_claims(attrs, inputs, infer_shapes), [each.shape for each in found]


def _call_dtypes(inputs: Sequence[DType | None], outputs: Any, **attrs: Any) -> Claims:
    found = _call_types(_call_operation(attrs), [Type(None, dtype) for dtype in inputs])
    claims = [] if attrs.get("numpy") else _parameter_claims(attrs, inputs, infer_dtypes)
    return claims, [each.dtype for each in found]


def _constant_shape(inputs: Any, outputs: Any, *, value: Any) -> Claims:
    return (), [() if type_of(value.value) == NUMBER else type_of(value.value).shape]


for _op in (control.CALL, control.IF):
    _op.infer_shapes, _op.infer_dtypes = _call_shapes, _call_dtypes
control.CONSTANT.infer_shapes = _constant_shape
control.CONSTANT.infer_dtypes = lambda inputs, outputs, *, value: ((), [type_of(value.value).dtype])
