"""MXNet's custom operators: Python classes behind the one table operator `Custom`."""

import itertools
import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from mxfront._core.devices import Context, cpu
from mxfront._core.dtypes import as_dtype
from mxfront._core.modes import switched
from mxfront._ops.inference import NOTHING, Claims, DTypes, Shapes, is_complete
from mxfront._ops.joining import numbered_outputs
from mxfront._ops.registry import Array, op, suggestion
from mxfront.ndarray._array import NDArray, from_values
from mxfront.ndarray._function import replace_kept
from mxfront.symbol._calls import F

Arrays = list[NDArray]
Sizes = list[list[int]]
_Prop = TypeVar("_Prop", bound=type["CustomOpProp"])
_registered: dict[str, type["CustomOpProp"]] = {}
_numbers = itertools.count()
_DESCRIBING = ("list_arguments", "list_outputs", "infer_shape")  # The methods that a prop has too.


class CustomOp:
    """The computation of a custom operator. Arrays come as lists, in its prop's order."""

    def forward(
        self, is_train: bool, req: list[str], in_data: Arrays, out_data: Arrays, aux: Arrays
    ) -> None:
        """Fill `out_data` from `in_data`, usually through `assign`."""

    def backward(
        self,
        req: list[str],
        out_grad: Arrays,
        in_data: Arrays,
        out_data: Arrays,
        in_grad: Arrays,
        aux: Arrays,
    ) -> None:
        """Fill `in_grad`, which starts as zeros. This is the object that ran `forward`."""

    def assign(self, dst: NDArray, req: str, src: NDArray | ArrayLike) -> None:
        """Write or add `src` to `dst`, or leave it, as the request `req` says."""
        if req == "add":
            dst[:] += src
        elif req != "null":
            dst[:] = src


class CustomOpProp:
    """Describes a custom operator. Its constructor gets the operator's attributes as strings."""

    def __init__(self, need_top_grad: bool = True) -> None:
        self.need_top_grad_ = need_top_grad

    def list_arguments(self) -> list[str]:
        """Name the inputs."""
        return ["data"]

    def list_outputs(self) -> list[str]:
        """Name the outputs."""
        return ["output"]

    def list_auxiliary_states(self) -> list[str]:
        """Name the states that `forward` may change."""
        return []

    def infer_shape(self, in_shape: Sizes) -> Sequence[Sequence[Sequence[int]]]:
        """Return the shapes of the inputs, the outputs and the states. Unknown ones are []."""
        return in_shape, in_shape[:1] * len(self.list_outputs()), []

    def infer_type(self, in_type: list[Any]) -> Sequence[Sequence[DTypeLike]]:
        """Like `infer_shape`, for dtypes."""
        first = in_type[:1] or [np.float32]
        return in_type, first * len(self.list_outputs()), first * len(self.list_auxiliary_states())

    def declare_backward_dependency(
        self, out_grad: list[int], in_data: list[int], out_data: list[int]
    ) -> list[int]:
        """Tell MXNet's memory planner what `backward` reads. Here it always gets everything."""
        return [*out_grad, *in_data, *out_data]

    def create_operator(self, ctx: Context, in_shapes: Sizes, in_dtypes: list[Any]) -> CustomOp:
        """Return the computation: a new one for each call on arrays, and one for an executor."""
        return CustomOp()


def register(reg_name: str) -> Callable[[_Prop], _Prop]:
    """Make a CustomOpProp the meaning of `Custom(..., op_type=reg_name)`."""

    def decorate(prop_class: _Prop) -> _Prop:
        _registered[reg_name] = prop_class
        _made_prop.cache_clear()
        Custom.operations.clear()
        return prop_class

    return decorate


@contextmanager
def _users_code(op_type: str, method: str) -> Iterator[None]:
    """Run a user's method off the tape. Like MXNet, report whatever it raises as MXNetError."""
    try:
        with switched(recording=False, training=None):
            yield
    except Exception as error:
        raise ValueError(
            f"{method} of {op_type!r} raised {type(error).__name__}: {error}"
        ) from error


@lru_cache(maxsize=1024)
def _made_prop(op_type: str, options: tuple[tuple[str, str], ...]) -> CustomOpProp:
    if op_type not in _registered:
        hint = suggestion(op_type, _registered)
        raise ValueError(f"expected a registered op_type, got {op_type!r:.100}{hint}")
    with _users_code(op_type, "the constructor"):
        return _registered[op_type](**dict(options))  # type: ignore[arg-type]


def _prop(op_type: str, options: dict[str, str]) -> CustomOpProp:
    return _made_prop(op_type, tuple(options.items()))


def _input_names(*, op_type: str, **options: str) -> list[str]:
    prop = _prop(op_type, options)
    return [*prop.list_arguments(), *prop.list_auxiliary_states()]


def _claims(prop: CustomOpProp, answer: Sequence[Any], convert: Callable[[Any], Any]) -> Claims:
    arguments, outputs, states = (*answer, []) if len(answer) == 2 else answer
    names = prop.list_arguments(), prop.list_outputs(), prop.list_auxiliary_states()
    for given, expected in zip((arguments, outputs, states), names, strict=True):
        if len(given) != len(expected):
            raise ValueError(f"expected one for each of {list(expected)}, got {len(given)}")
    return [convert(value) for value in (*arguments, *states)], [convert(v) for v in outputs]


def _shapes(
    inputs: Shapes, outputs: Shapes, *, op_type: str, symbolic: bool, **options: str
) -> Claims:
    def convert(sizes: Any) -> Any:
        shape = tuple(map(operator.index, sizes))
        return tuple(n or None for n in shape) or None if symbolic else shape

    if inputs and not is_complete(inputs[0]):
        return NOTHING
    prop = _prop(op_type, options)
    known = [[size or 0 for size in shape or ()] for shape in inputs[: len(prop.list_arguments())]]
    with _users_code(op_type, "infer_shape"):
        arguments, results = _claims(prop, prop.infer_shape(known), convert)
    return arguments, [*results, (1,)]


def _dtypes(
    inputs: DTypes, outputs: DTypes, *, op_type: str, symbolic: bool, **options: str
) -> Claims:
    if inputs and inputs[0] is None:
        return NOTHING
    prop = _prop(op_type, options)
    known = [dtype or inputs[0] for dtype in inputs[: len(prop.list_arguments())]]
    with _users_code(op_type, "infer_type"):
        arguments, results = _claims(prop, prop.infer_type(known), as_dtype)
    return arguments, [*results, np.uint8]


class _Token:
    """The memory of a hidden output, which carries the user's object on to `backward`."""

    def __init__(self, computation: CustomOp, op_type: str, arguments: int) -> None:
        self.computation, self.op_type, self.arguments = computation, op_type, arguments
        self._byte = np.zeros(1, np.uint8)
        self.__array_interface__ = self._byte.__array_interface__


def _lent(values: Sequence[Array]) -> list[NDArray]:
    return [from_values(np.require(array, requirements=["C", "W"]), cpu()) for array in values]


def _copies(values: Sequence[Array]) -> list[NDArray]:
    """Lend what other steps of the backward pass also read, and users write to."""
    return _lent([array.copy() for array in values])


@op(
    infer=_shapes,
    dtype=_dtypes,
    inputs=_input_names,
    outputs=lambda *, op_type, **options: [*_prop(op_type, options).list_outputs(), "token"],
    visible=lambda *, op_type, **options: len(_prop(op_type, options).list_outputs()),
    mutates=lambda *, op_type, **options: _prop(op_type, options).list_auxiliary_states(),
    written=lambda *, count: range(count),  # Users write to `in_data` too.
    random=True,  # Nothing is known of what it does.
)
def Custom(
    *data: Array, op_type: str, training: bool, node_state: Any, result_types: Any, **options: str
) -> list[Array]:
    """Run the operator that `mx.operator.register` knows as `op_type`, with the other keywords."""
    prop = _prop(op_type, options)
    count = len(prop.list_arguments())
    computation = None if node_state is None else node_state.get("computation")
    if computation is None:
        with _users_code(op_type, "create_operator"):
            shapes = [list(x.shape) for x in data[:count]]
            dtypes = [x.dtype.type for x in data[:count]]
            computation = prop.create_operator(cpu(), shapes, dtypes)
        if node_state is not None:
            node_state["computation"] = computation
    if any(shape is None for shape, _ in result_types):
        raise ValueError(f"infer_shape of {op_type!r} left the shape of an output unknown")
    results = [np.zeros(shape, dtype) for shape, dtype in result_types[:-1]]
    in_data, out_data = _lent(data[:count]), _lent(results)
    with _users_code(op_type, "forward"):
        computation.forward(
            is_train=training,
            req=["write"] * len(results),
            in_data=in_data,
            out_data=out_data,
            aux=_lent(data[count:]),
        )
    # What it keeps for `backward` must not change when the caller writes to the same memory.
    shared = {lent._storage for lent in (*in_data, *out_data)}
    replace_kept(computation, lambda kept: kept.copy() if kept._storage in shared else kept)
    return [*results, np.asarray(_Token(computation, op_type, count))]


def _like_inputs(inputs: Any, outputs: Any) -> Claims:
    return (), inputs[1:]


@op(infer=_like_inputs, dtype=_like_inputs, outputs=lambda *, count: numbered_outputs(count))
def _custom_gradient(token: Array, *values: Array, count: int) -> Any:
    """Run a custom operator's `backward`, on `count` inputs, the outputs and their gradients."""
    source = token.base
    if not isinstance(source, _Token):
        raise ValueError("expected the hidden output of Custom")
    middle = (len(values) + count) // 2
    results = [np.zeros(value.shape, value.dtype) for value in values[:count]]
    with _users_code(source.op_type, "backward"):
        source.computation.backward(
            req=["write"] * source.arguments,
            out_grad=_copies(values[middle:]),
            in_data=_copies(values[: source.arguments]),
            out_data=_copies(values[count:middle]),
            in_grad=_lent(results[: source.arguments]),
            aux=_lent(values[source.arguments : count]),
        )
    return results if count > 1 else results[0]


@Custom.gradient
def _(F: Any, grads: Any, data: Any, outs: Any) -> Any:
    found = F._custom_gradient(outs[-1], *data, *outs[:-1], *grads[:-1], count=len(data))
    return found if len(data) > 1 else [found]


class PythonOp:
    """The form of MXNet's first year: one object, whose call gives a symbol. By default, a copy."""

    def __init__(self, need_top_grad: bool = True) -> None:
        self.need_top_grad_ = need_top_grad

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """The same as `get_symbol`."""
        return self.get_symbol(*args, **kwargs)

    def get_symbol(self, *args: Any, **kwargs: Any) -> Any:
        """Apply the operator to symbols. The graph runs only in this process."""
        op_type = f"{type(self).__name__}{next(_numbers)}"
        lent = {name: getattr(self, name) for name in _DESCRIBING}
        register(op_type)(type(op_type, (_Adapter,), {"described": self, **lent}))
        return F.Custom(*args, op_type=op_type, **kwargs)

    def forward(self, in_data: Any, out_data: Any) -> None:
        """Fill `out_data` from `in_data`."""
        out_data[0][:] = in_data[0]

    def backward(self, out_grad: Any, in_data: Any, out_data: Any, in_grad: Any) -> None:
        """Fill `in_grad`."""
        in_grad[0][:] = 1

    def infer_shape(self, in_shape: Sizes) -> Any:
        """Return the shapes of the inputs and of the outputs."""
        return in_shape, in_shape[:1]

    list_arguments = CustomOpProp.list_arguments
    list_outputs = CustomOpProp.list_outputs

    def need_top_grad(self) -> bool:
        """Say whether `backward` reads `out_grad`."""
        return self.need_top_grad_


class NumpyOp(PythonOp):
    """A PythonOp whose methods get NumPy arrays."""


class NDArrayOp(PythonOp):
    """A PythonOp whose methods get NDArrays."""


class _Adapter(CustomOpProp, CustomOp):
    described: PythonOp

    def create_operator(self, ctx: Context, in_shapes: Sizes, in_dtypes: list[Any]) -> CustomOp:
        return self

    def forward(self, is_train: bool, req: Any, in_data: Any, out_data: Any, aux: Any) -> None:
        self.described.forward(*self._converted(in_data, out_data))

    def backward(
        self, req: Any, out_grad: Any, in_data: Any, out_data: Any, in_grad: Any, aux: Any
    ) -> None:
        self.described.backward(*self._converted(out_grad, in_data, out_data, in_grad))

    def _converted(self, *groups: Any) -> Any:
        if isinstance(self.described, NumpyOp):
            return [list(map(np.asarray, arrays)) for arrays in groups]
        return groups
