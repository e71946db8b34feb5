"""A call's way to its kernel, and the hook that records it on the tape.

Rare cases and errors go to the `policy` that `install` hands down, or to methods that the array
class supplies: `_combine`, `_combine_in_place`, `_apply`, `_only_element` and `_check_float`.
"""

from collections.abc import Callable, Hashable, Sequence
from itertools import repeat
from operator import attrgetter, index
from time import perf_counter_ns
from typing import TYPE_CHECKING, Any

import numpy as np

from mxfront._core.accel import array
from mxfront._core.modes import QUIET, modes
from mxfront._py.array import near_tape

if TYPE_CHECKING:
    from mxfront._py.array import Array
else:
    Array = array.Array

Node, held, wrap, write = array.Node, array.held, array.wrap, array.write

CACHE_SIZE = 256  # Plans for each operation.
# On the tape, the source of every input that needs no gradient.
CONSTANT = (Node(None, ()), 0)

_signature = attrgetter("shape", "_type", "stype")
_type_of = attrgetter("shape", "_type", "_dialect")

_policy: Any = None
_observer: Any = None


def install(policy: Any) -> None:
    """Receive `bind`, `general_call`, `make_plan`, `placement`, `StandIn`, `BINARY`, `STORAGES`."""
    global _policy
    _policy = policy


def observe(observer: Any) -> None:
    """Have `observer(operation, outputs, start)` told of each operation that ends; None: stop.

    `start` is from `time.perf_counter_ns`.
    """
    global _observer
    _observer = observer


def is_observed() -> bool:
    """Say whether there is an observer."""
    return _observer is not None


def call(op: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Run an operator as `mx.nd` does. `kwargs` is used up."""
    for arg in args:
        if not (isinstance(arg, Array) or type(arg) is _policy.StandIn):
            return _policy.general_call(op, args, kwargs)
    if not op.reserved.isdisjoint(kwargs):
        return _policy.general_call(op, args, kwargs)
    if op.counts_inputs:
        kwargs.setdefault("num_args", len(args))
    operation = _policy.bind(op, kwargs)
    outputs = invoke(operation, args)
    return outputs[0] if operation.num_visible == 1 else outputs[: operation.num_visible]


def invoke(operation: Any, inputs: Sequence[Any]) -> list[Any]:
    """Run an operation on arrays or stand-ins, and return all its outputs, hidden ones too."""
    observer = _observer
    start = observer and perf_counter_ns()
    if inputs and isinstance(inputs[0], Array):
        dialect, context = inputs[0]._dialect, inputs[0]._context
    else:
        dialect, context = _policy.placement(operation, inputs)
    plan = _plan(operation, inputs, dialect, context)
    outputs: list[Any]
    if plan.written:
        targets = [inputs[i] for i in plan.written]
        outputs = write(targets, QUIET.copy().run, _execute, plan, inputs, dialect, context)
    else:
        outputs = QUIET.copy().run(_execute, plan, inputs, dialect, context)
    if modes.recording:
        _record(plan, inputs, outputs)
    if observer:
        observer(operation, outputs, start)
    return outputs


def record(operation: Any, inputs: Sequence[Any], outputs: Sequence[Any]) -> None:
    """Put on the tape that `operation` gave `outputs`, which were obtained in some other way."""
    _record(_plan(operation, inputs, outputs[0]._dialect, outputs[0]._context), inputs, outputs)


def at_once(name: str, source: Any) -> Any:
    """Return what an operator gives for an array of a few elements, or None if it has to run."""
    return None


def plan_for(operation: Any, inputs: Sequence[Any]) -> Any:
    """Return the plan by which `invoke` would run an operation on arrays."""
    return _plan(operation, inputs, inputs[0]._dialect, inputs[0]._context)


def situation(inputs: Sequence[Any]) -> Hashable:
    """Return a key for all that decides how a graph runs on some arrays, or else None.

    That is their types, the context, the modes, and which are recorded. Under a transformation
    there is none.
    """
    if not inputs or modes.scopes or not all(map(isinstance, inputs, repeat(Array))):
        return None
    entries = [x._entry for x in inputs] if modes.recording else []
    recorded = tuple([entry is not None and entry[0].saved is not None for entry in entries])
    return inputs[0]._context, modes.training, recorded, *map(_type_of, inputs)


def _plan(operation: Any, inputs: Sequence[Any], dialect: Any, context: Any) -> Any:
    training = operation.reads_mode and modes.training
    key = (dialect.least_rank, training, context.device_typeid, *map(_signature, inputs))
    cache = operation.plans
    plan = cache.get(key)
    if plan is None:
        if len(cache) >= CACHE_SIZE:
            cache.clear()
        plan = _policy.make_plan(operation, inputs, dialect.least_rank, training, context._device)
        cache[key] = plan
    return plan


def _execute(plan: Any, inputs: Sequence[Any], dialect: Any, context: Any) -> list[Any]:
    views = [source._view if source._contiguous else source._view.copy() for source in inputs]
    try:
        results = plan.kernel(*views)
    except ValueError as error:
        raise plan.failure(error) from error
    for position in plan.written:
        if not inputs[position]._contiguous:
            inputs[position]._view[...] = views[position]
    if len(plan.outputs) == 1:
        return [wrap(_owned(plan, 0, results, views), dialect, context)]
    if len(results) != len(plan.outputs):
        raise plan.miscount(results)
    return [wrap(_owned(plan, i, each, views), dialect, context) for i, each in enumerate(results)]


def _owned(plan: Any, position: int, result: Any, views: list[Any]) -> Any:
    """Return a kernel's result as an output holds it: of its type, and on memory of its own."""
    shape, dtype = plan.outputs[position]
    values = np.asarray(result, dtype, "C")
    is_shared = not values.flags.writeable
    for view in () if plan.shares_input else views:
        if values is view or (values.base is not None and np.may_share_memory(values, view)):
            is_shared = True
            break
    if is_shared:
        values = values.copy()
    return values if values.shape == shape else plan.reshaped(values, position)


def _record(plan: Any, inputs: Sequence[Any], outputs: Sequence[Any]) -> None:
    entries = [CONSTANT if (e := x._entry) is None or e[0].saved is None else e for x in inputs]
    flowing = {i for i, entry in enumerate(entries) if entry is not CONSTANT}
    if not flowing:
        return
    if plan.data_dependent:
        plan = plan.settled(outputs)
    count = len(inputs)
    values: list[Any] = [None] * (count + len(outputs))
    for derivative in plan.derivatives:
        if not flowing.isdisjoint(derivative.targets):
            for i in derivative.reads:
                if values[i] is None:
                    value = inputs[i] if i < count else outputs[i - count]
                    values[i] = held(value) if isinstance(value, Array) else value
    node = Node(plan.operation, tuple(entries), None, None, (plan, values))
    for trace in modes.traces:
        trace.note(node, inputs)
    for position, output in enumerate(outputs):
        output._entry = (node, position)


def _float_operand(left: Any, right: Any) -> Any:
    """Return what NumPy can take as `right` with nothing to check or record, or else None."""
    view = left._view
    if view.dtype.char not in "fd" or not view.ndim or _observer:
        return None
    # A number near the ends of float32's range is left to the kernel.
    if type(right) in (float, int) and (1e-37 < abs(right) < 2**53 or not right):
        return None if modes.recording and near_tape(left) else right
    if (
        isinstance(right, Array)
        and right._view.dtype == view.dtype
        and right._dialect is left._dialect
    ):
        return None if modes.recording and (near_tape(left) or near_tape(right)) else right._view
    return None


def _binary(name: str, ufunc: np.ufunc, reflected: bool = False) -> Callable[[Any, Any], Any]:
    def method(self: Any, other: Any) -> Any:
        operand = _float_operand(self, other)
        if operand is not None:
            view, dialect = self._view, self._dialect
            left, right = (operand, view) if reflected else (view, operand)
            try:
                result = QUIET.copy().run(ufunc, left, right, order="C")
            except ValueError:
                pass
            else:
                if result.dtype != view.dtype and (
                    modes.rule_dialect or not dialect.bool_comparisons
                ):
                    result = result.astype(view.dtype)
                return wrap(result, dialect, self._context)
        return self._combine(name, other, reflected)

    return method


def _in_place(name: str, ufunc: np.ufunc) -> Callable[[Any, Any], Any]:
    def method(self: Any, other: Any) -> Any:
        operand = _float_operand(self, other)
        if operand is not None:
            try:
                write((self,), QUIET.copy().run, ufunc, self._view, operand, self._view)
            except ValueError:
                pass
            else:
                return self
        return self._combine_in_place(name, other)

    return method


def _sign(name: str) -> tuple[Callable[[Any, Any], Any], Callable[[Any, Any], Any]]:
    """Return a sign's method and its reflection."""
    return (
        lambda self, other: self._combine(name, other, False),
        lambda self, other: self._combine(name, other, True),
    )


class Arithmetic(Array):
    """Gives an array class Python's signs, and its conversions to numbers."""

    __slots__ = ()

    __add__ = _binary("add", np.add)
    __sub__ = _binary("subtract", np.subtract)
    __mul__ = _binary("multiply", np.multiply)
    __truediv__ = _binary("divide", np.divide)
    __radd__ = _binary("add", np.add, reflected=True)
    __rsub__ = _binary("subtract", np.subtract, reflected=True)
    __rmul__ = _binary("multiply", np.multiply, reflected=True)
    __rtruediv__ = _binary("divide", np.divide, reflected=True)
    __iadd__ = _in_place("add", np.add)
    __isub__ = _in_place("subtract", np.subtract)
    __imul__ = _in_place("multiply", np.multiply)
    __itruediv__ = _in_place("divide", np.divide)
    __eq__ = _binary("equal", np.equal)
    __ne__ = _binary("not_equal", np.not_equal)
    __gt__ = _binary("greater", np.greater)
    __ge__ = _binary("greater_equal", np.greater_equal)
    __lt__ = _binary("lesser", np.less)
    __le__ = _binary("lesser_equal", np.less_equal)
    __mod__, __rmod__ = _sign("modulo")
    __pow__, __rpow__ = _sign("power")
    __floordiv__, __rfloordiv__ = _sign("floor_divide")
    __matmul__, __rmatmul__ = _sign("matmul")
    __and__, __rand__ = _sign("bitwise_and")
    __or__, __ror__ = _sign("bitwise_or")
    __xor__, __rxor__ = _sign("bitwise_xor")
    __lshift__, __rlshift__ = _sign("left_shift")
    __rshift__, __rrshift__ = _sign("right_shift")

    def _assign_combined(self: Any, name: str, other: Any) -> Any:
        """Do in place what `_combine` would, for a class that has this sign in place."""
        return self._combine_in_place(name, other)

    def __neg__(self: Any) -> Any:
        return self._apply("negative")

    def __abs__(self: Any) -> Any:
        return self._apply("abs")

    def __bool__(self: Any) -> bool:
        return bool(self.size and self._only_element(ValueError))

    def __float__(self: Any) -> float:
        if near_tape(self):
            self._check_float()
        return float(self._only_element(TypeError))

    def __int__(self: Any) -> int:
        return int(self._only_element(TypeError))

    def __index__(self: Any) -> int:
        return index(self._only_element(TypeError))

    def __hash__(self) -> int:
        return id(self) // 16
