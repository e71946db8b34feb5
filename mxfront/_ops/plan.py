"""All that is settled about a call once its inputs' shapes and dtypes are known."""

import copy
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mxfront._core.devices import Context
from mxfront._core.dtypes import DType
from mxfront._core.errors import MXNetError
from mxfront._core.locks import cached_property
from mxfront._ops.derivative import Derivative, derivatives_of
from mxfront._ops.inference import is_complete
from mxfront._ops.kernels import kernel_for
from mxfront._ops.one_pass import in_one_pass
from mxfront._ops.operation import Operation
from mxfront._ops.registry import Table


class KernelError(MXNetError, ValueError):
    """A kernel's error that keeps its class when the operator's name is added to it."""


class OutOfRangeError(KernelError, IndexError):
    """An index that is outside its axis, where MXNet raises IndexError."""


class MatrixError(KernelError, np.linalg.LinAlgError):
    """A matrix that does not suit the function. MXNet and NumPy each raise their own class."""


class _BoolError(KernelError, TypeError):
    """Arithmetic that is not defined on bools."""


class Loop(NamedTuple):
    """A loop of the `dispatch` accelerator that can stand in for a kernel on small arrays."""

    name: str
    scalar: Any = None  # A binary loop's right operand, if that is no input.
    reflected: bool = False  # The scalar is the left operand.
    extents: tuple[int, int, int] | None = None  # Of a reduction: outer, reduced, inner.


_ZERO = bytes(16)
_PLAIN = (int, float, complex, str, type, np.generic, np.dtype, Context)

LOOP: Table[Callable[["Plan"], Loop | None]] = Table()
# What goes into `out`, where that depends on it: a function of F, result, target and attributes.
INTO_OUT: Table[Callable[..., Any]] = Table()


class StandIn:
    """An input of which only the shape and dtype matter. It takes no memory, and reads as zeros."""

    __slots__ = ("_type", "_view", "dtype", "shape")
    stype = "default"
    _entry = None
    _contiguous = True  # So that it is never copied.

    def __init__(self, shape: tuple[int, ...], dtype: DType) -> None:
        self.shape, self.dtype, self._type = shape, dtype, dtype
        self._view = np.ndarray(shape, dtype, _ZERO, strides=(0,) * len(shape))


class Plan:
    """An operation, checked against its inputs and ready to run.

    `shapes` and `dtypes` list the inputs and then the outputs. An output's shape is None where
    it depends on the data.
    """

    _latest_settled: "Plan | None" = None  # Most calls in a row give the same shapes.

    def __init__(
        self,
        operation: Operation,
        inputs: Sequence[Any],
        least_rank: int,
        training: bool,
        device: str = "cpu",
    ) -> None:
        self.operation, self.count, self.training = operation, len(inputs), training
        self.device, self._in_numpy = device, not least_rank
        self.storage = next((x.stype for x in inputs if x.stype != "default"), "default")
        names = operation.input_names(self.count)
        unknown = [None] * operation.num_outputs
        shapes, dtypes = operation.expected or (unknown, unknown)
        known = [*(array.shape for array in inputs), *shapes]
        deduced = operation.deduce_shapes(known, least_rank, operation.expected is not None)
        self.shapes: list[Any] = [shape if is_complete(shape) else None for shape in deduced]
        self.dtypes: list[DType] = [
            dtype or np.float32
            for dtype in operation.deduce_dtypes([*(array._type for array in inputs), *dtypes])
        ]
        self.outputs = list(zip(self.shapes[self.count :], self.dtypes[self.count :], strict=True))
        self.data_dependent = None in self.shapes
        self.least_rank = 0 if () in known[: self.count] else least_rank

        op = operation.op
        result_shape, result_dtype = self.outputs[0] if self.outputs else (None, None)
        supplied = {
            "attrs": operation.attrs,
            "training": training,
            "result_shape": result_shape,
            "result_dtype": result_dtype,
        }
        supplied |= {"result_types": self.outputs, "node_state": operation.node_state}
        keywords = operation.attrs | {name: supplied[name] for name in op.supplied}
        self.kernel: Callable[..., Any] = partial(op.kernel, **keywords) if keywords else op.kernel
        if not op.variadic and tuple(names) != op.inputs[: self.count]:
            self.kernel = partial(_call_by_name, self.kernel, names)
        if np.bool_ in self.dtypes[: self.count]:
            self.kernel = partial(_call_on_bools, self.kernel)
        self.twin = self.kernel  # NumPy's, whatever stands in for it.
        self.kernel = kernel_for(self) or self.twin
        self.shares_input = bool(op.traits.get("shares_input"))
        self.written = operation.written(self.count, training)

    @cached_property
    def loop(self) -> Loop | None:
        """The small loop that gives the kernel's result, if there is one."""
        choose = LOOP.get(self.operation.op)
        is_plain = (self.device, self.storage) == ("cpu", "default") and len(set(self.dtypes)) == 1
        return choose(self) if choose and is_plain else None

    @cached_property
    def derivatives(self) -> list[Derivative]:
        """The gradient rules."""
        rules = derivatives_of(self.operation, self.count, self.training)
        return in_one_pass(rules, self.operation, self.shapes, self.dtypes)

    @cached_property
    def stand_ins(self) -> list[StandIn]:
        """A stand-in for each input and output."""
        return list(map(StandIn, self.shapes, self.dtypes))

    @cached_property
    def stretched(self) -> frozenset[int]:
        """The positions of the inputs that are broadcast."""
        if not self.operation.op.traits.get("broadcasts"):
            return frozenset()
        return frozenset(i for i in range(self.count) if self.shapes[i] != self.shapes[self.count])

    @property
    def is_self_contained(self) -> bool:
        """Whether it holds no object of the user's, from which a way might lead to the tape."""
        operation = self.operation
        return operation.node_state is None and _is_plain([*operation.given.values()])

    def settled(self, outputs: Sequence[Any]) -> "Plan":
        """Return a copy of a data-dependent plan that knows the shapes that one call gave."""
        shapes = [*self.shapes[: self.count], *[output.shape for output in outputs]]
        plan = self._latest_settled
        if plan is None or plan.shapes != shapes:
            plan = copy.copy(self)
            plan.derivatives, plan.shapes, plan._latest_settled = self.derivatives, shapes, None
            self._latest_settled = plan
        return plan

    def reshaped(self, result: Any, output: int) -> Any:
        """Return a kernel's result, whose shape is not the inferred one, in the shape to give."""
        shape = self.outputs[output][0]
        if shape is None:
            return result.reshape(1) if result.ndim < self.least_rank else result
        if not {shape, result.shape} <= {(), (1,)}:
            raise self.operation.failure(
                f"inferred shape {shape}, but the kernel gave {result.shape}"
            )
        return result.reshape(shape)

    def failure(self, error: Exception) -> MXNetError:
        """Return the error to raise for one from the kernel."""
        failure = self.operation.failure(error)
        if isinstance(error, np.linalg.LinAlgError):
            return MatrixError(*failure.args)
        if isinstance(error, KernelError):
            return type(error)(*failure.args)
        return KernelError(*failure.args) if self._in_numpy else failure

    def miscount(self, results: Sequence[Any]) -> MXNetError:
        """Return the error to raise when the kernel gives the wrong number of results."""
        return self.operation.failure(f"expected {len(self.outputs)} results, got {len(results)}")


def _is_plain(value: Any) -> bool:
    if type(value) in (tuple, list):
        return all(map(_is_plain, value))
    return value is None or value is ... or isinstance(value, _PLAIN)


def _call_by_name(
    kernel: Callable[..., Any], names: Sequence[str], *inputs: Any, **routines: Any
) -> Any:
    return kernel(**dict(zip(names, inputs, strict=True)), **routines)


def _call_on_bools(kernel: Callable[..., Any], *inputs: Any, **routines: Any) -> Any:
    try:
        return kernel(*inputs, **routines)
    except TypeError as error:  # NumPy's functions have loops for every dtype of ours but bool.
        raise _BoolError(f"expected numbers, got bool: cast first ({error})") from error
