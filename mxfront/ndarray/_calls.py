"""The policy behind a call on arrays: general arguments, and `out=`."""

from collections.abc import Sequence
from itertools import repeat
from types import SimpleNamespace
from typing import Any

from mxfront import _backends
from mxfront._core import devices
from mxfront._core.accel import array, dispatch
from mxfront._core.devices import Context, usable
from mxfront._core.modes import modes
from mxfront._ops.arithmetic import BINARY
from mxfront._ops.kernels import STORAGES, OverInputs
from mxfront._ops.namespaces import EXTRAS, Operators, arrange
from mxfront._ops.operation import Operation, bind
from mxfront._ops.plan import INTO_OUT, Plan, StandIn
from mxfront._ops.registry import Function, Operator
from mxfront.ndarray._writes import is_recorded as is_recorded
from mxfront.ndarray._writes import must_record, overwrite

_dialect: Any = None


def install(dialect: array.Dialect) -> None:
    """Receive the dialect of arrays that are made from no other array."""
    global _dialect
    _dialect = dialect
    devices.install(_backends.load)
    dispatch.install(
        SimpleNamespace(
            bind=bind,
            general_call=_general_call,
            make_plan=Plan,
            placement=_placement,
            StandIn=StandIn,
            BINARY=BINARY,
            STORAGES=STORAGES,
        )
    )


def array_function(op: Operator, name: str) -> Function:
    """Return an operator as a function on arrays."""
    call = dispatch.call

    def function(*args: Any, **kwargs: Any) -> Any:
        return call(op, args, kwargs)

    return function


F = Operators(array_function)


def store(operation: Operation, inputs: Sequence[Any], out: Any) -> Any:
    """Run an operation, with its results going into the array or arrays `out`."""
    targets = out if isinstance(out, list | tuple) else [out]
    if not all(isinstance(target, dispatch.Arithmetic) for target in targets):
        raise TypeError(f"{operation.op.name}: expected NDArray for out, got {type(out).__name__}")
    if len(targets) not in (operation.num_visible, operation.num_outputs):
        raise operation.failure(
            f"expected {operation.num_visible} arrays for out, got {len(targets)}"
        )
    for target in targets:
        must_record(target, inputs)  # It refuses before an operator changes any state.
    if not inputs and "shape" in operation.attrs:
        # With nothing else to go by, the result takes after the array that receives it.
        implied = {"shape": targets[0].shape, "dtype": targets[0].dtype}
        given = {key: value for key, value in operation.given.items() if value not in (None, ())}
        operation = bind(operation.op, implied | given)
    # One guard spans reading and writing, so that no other thread's write comes between.
    states = [source for i, source in enumerate(inputs) if i in operation.mutated]
    array.write([*targets, *states], _store, operation, inputs, targets)
    return out


def _store(operation: Operation, inputs: Sequence[Any], targets: Sequence[array.Array]) -> None:
    if inputs and targets[0] is inputs[0] and _stored_over_inputs(operation, inputs, targets):
        return
    results = dispatch.invoke(operation, inputs)
    if adapt := INTO_OUT.get(operation.op):
        results = [adapt(F, results[0], targets[0], operation.attrs)]
    for target, result in zip(targets, results, strict=False):
        if target._type is not result._type or (target.shape or (1,)) != (result.shape or (1,)):
            raise operation.failure(
                f"expected {_described(result)} for out, got {_described(target)}"
            )
    for target, result in zip(targets, results, strict=False):
        overwrite(target, result)


def _stored_over_inputs(
    operation: Operation, inputs: Sequence[Any], targets: Sequence[array.Array]
) -> bool:
    """Let the kernel write to the targets itself, if it can and nothing watches the call."""
    if modes.recording or dispatch.is_observed() or not all(x._contiguous for x in inputs):
        return False
    plan = dispatch.plan_for(operation, inputs)
    kernel = plan.kernel
    if not isinstance(kernel, OverInputs) or len(kernel.replaced) != len(targets):
        return False
    if any(inputs[i] is not target for i, target in zip(kernel.replaced, targets, strict=True)):
        return False
    try:
        return kernel.over_inputs(*[x._view for x in inputs])
    except ValueError as error:
        raise plan.failure(error) from error


def _described(values: array.Array) -> str:
    return f"{values._view.dtype} of shape {values.shape}"


def _general_call(op: Operator, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    kind = _dialect.array_type, StandIn
    kwargs.pop("name", None)
    if _is_arranged(op, args, kwargs, kind):
        if op.counts_inputs:
            kwargs.setdefault("num_args", len(args))
        return _visible(bind(op, kwargs), args)
    named, loose, given = arrange(op, args, kwargs, kind, EXTRAS["ndarray"])
    out = given.pop("out", None)
    given.pop("name", None)
    operation = bind(op, given)
    inputs = in_order(operation, named, loose)
    return _visible(operation, inputs) if out is None else store(operation, inputs, out)


def in_order(operation: Operation, named: dict[str, Any], loose: Sequence[Any]) -> list[Any]:
    """Return the inputs that `arrange` found in the operation's order. `named` is used up."""
    first = [named.pop(name) for name in operation.op.inputs if name in named]
    later = [named.pop(name) for name in operation.declared_inputs if name in named]
    return [*first, *loose, *later, *named.values()]


def _is_arranged(op: Operator, args: Sequence[Any], kwargs: dict[str, Any], kind: Any) -> bool:
    """Say whether inputs come by position and attributes by name, as in most layers and rules."""
    if not op.reserved.isdisjoint(kwargs) or not all(map(isinstance, args, repeat(kind))):
        return False
    if op.variadic:
        return not any(map(isinstance, kwargs.values(), repeat(kind)))
    return len(args) <= len(op.inputs)


def _visible(operation: Operation, inputs: Sequence[Any]) -> Any:
    outputs = dispatch.invoke(operation, inputs)[: operation.num_visible]
    return outputs[0] if len(outputs) == 1 else outputs


def _placement(operation: Operation, inputs: Sequence[Any]) -> tuple[Any, Context]:
    return modes.rule_dialect or operation.dialect or _dialect, usable(operation.context)
