"""A pair of Python methods as one differentiable step on the tape."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from mxfront._core.accel import array, dispatch
from mxfront._core.dtypes import as_dtype, name_of
from mxfront._core.errors import MXNetError
from mxfront._core.modes import ModeScope, modes, switched
from mxfront._ops.joining import numbered_outputs
from mxfront._ops.operation import bind
from mxfront._ops.plan import StandIn
from mxfront._ops.registry import Array, op
from mxfront.base import _as_list
from mxfront.ndarray._array import NDArray
from mxfront.ndarray._scopes import kept as as_it_is
from mxfront.ndarray._scopes import leave_tape
from mxfront.ndarray._writes import placed


class Function:
    """Subclass this to give a computation a gradient of your own. An instance serves one call.

    `forward` is not recorded. `backward` gets a gradient for each output, and returns one for each
    input. If it computes them from the saved inputs and outputs, it can be differentiated in turn.
    """

    __module__ = "mxfront.autograd"

    saved_tensors: tuple[Any, ...] = ()
    _used = False

    def forward(self, *inputs: Any) -> Any:
        """Return an array, or a sequence of arrays."""
        raise NotImplementedError

    def backward(self, *output_grads: Any) -> Any:
        """Return the inputs' gradients: an array, or a sequence of arrays."""
        raise NotImplementedError

    def save_for_backward(self, *args: Any) -> None:
        """Keep values in `saved_tensors`."""
        self.saved_tensors = args

    def __call__(self, *inputs: NDArray) -> Any:
        """Run `forward`, and record it."""
        if self._used:  # The class is MXNet's.
            raise AssertionError(f"a {type(self).__name__} serves one call: make another")
        self._used = True
        leave_tape()
        with switched(recording=False, training=None):
            result = self.forward(*inputs)
        if not modes.recording:
            return result
        # An output that is on the tape already, or shows another array, needs a place of its own.
        outputs = [
            array.wrap(y._view.copy(), y._dialect, y._context)
            if y._entry or y._base is not None or any(y._storage is x._storage for x in inputs)
            else y
            for y in _as_list(result)
        ]
        operation = bind(_function, {"dtypes": tuple(name_of(y.dtype) for y in outputs)})
        carrier = _Carrier(self)
        dispatch.record(operation, [carrier, *inputs], outputs)
        replace_kept(self, carrier.hold)
        return outputs[0] if isinstance(result, NDArray) else type(result)(outputs)


class _Carrier(StandIn):
    """Brings a Function to its gradient rule as an input, so that it is freed with the tape."""

    __slots__ = ("_held", "function")

    def __init__(self, function: Function) -> None:
        super().__init__((), np.uint8)
        self.function = function
        self._held: dict[int, tuple[NDArray, NDArray, Any]] = {}

    def hold(self, kept: NDArray) -> NDArray:
        """Note the values of an array that the function keeps, and its place on the tape."""
        self._held[id(kept)] = kept, array.held(kept), kept._entry
        return kept

    def restored(self, kept: NDArray) -> NDArray:
        """Return an array as `hold` saw it: itself, unless it may have been written to since."""
        _, held, entry = self._held.get(id(kept), (kept, kept, None))
        return kept if held._storage is kept._storage else placed(held, entry)


def replace_kept(owner: object, replace: Callable[[NDArray], NDArray]) -> None:
    """Apply a function to the arrays in an object's attributes, and in their tuples and lists."""

    def replaced(value: Any) -> Any:
        return replace(value) if isinstance(value, NDArray) else value

    for name, value in list(getattr(owner, "__dict__", {}).items()):
        items = value if type(value) in (tuple, list) else [value]
        results = list(map(replaced, items))
        if any(map(operator.is_not, items, results)):
            vars(owner)[name] = type(value)(results) if items is value else results[0]


@op(
    name="_CustomFunction",
    dtype=lambda inputs, outputs, *, dtypes: ((), list(map(as_dtype, dtypes))),
    outputs=lambda *, dtypes: numbered_outputs(len(dtypes)),
)
def _function(carrier: Array, *data: Array, dtypes: tuple[str, ...]) -> Array:
    """Stand on the tape for a call of an `autograd.Function`."""
    raise ValueError("an autograd.Function can be differentiated, but not run as part of a graph")


@_function.gradient("data")
def _(F: Any, grads: Any, carrier: Any, data_like: Any) -> Any:
    name = type(carrier.function).__name__
    replace_kept(carrier.function, carrier.restored)
    with ModeScope(rule_dialect=None):  # The user's code has its own dialect's arithmetic.
        # Copies, since a gradient may be on its way to other nodes too, and users write to them.
        found = _as_list(carrier.function.backward(*map(F._copy, grads)))
    if len(found) != len(data_like):
        raise MXNetError(f"{name}.backward: expected {len(data_like)} gradients, got {len(found)}")
    for grad, like in zip(found, data_like, strict=True):
        if grad is not None and (not isinstance(grad, NDArray) or grad.shape != like.shape):
            shown = grad.shape if isinstance(grad, NDArray) else type(grad).__name__
            raise MXNetError(
                f"{name}.backward: expected an NDArray of shape {like.shape}, got {shown}"
            )
    # One may be a variable's buffer, which this pass writes to while the gradient is on its way.
    return [
        g if g is None else as_it_is(g.astype(x.dtype, copy=False))
        for g, x in zip(found, data_like, strict=True)
    ]
