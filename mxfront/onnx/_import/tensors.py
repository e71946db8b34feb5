"""The values on which a rule computes, and the builder that makes nodes of what it does."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from mxfront._core.accel import array, dispatch
from mxfront._core.devices import cpu
from mxfront._core.dtypes import DTYPES, DType, as_any_dtype
from mxfront._core.modes import modes, switched
from mxfront._ir import control
from mxfront._ir.graph import Entry, Node
from mxfront._ir.lowering import Lowering, NeedsValues
from mxfront._ops.inference import is_complete
from mxfront._ops.operation import Operation, bind
from mxfront._ops.registry import Array, find
from mxfront.ndarray._array import DIALECT as LEGACY
from mxfront.numpy._array import DIALECT
from mxfront.numpy._function import F
from mxfront.numpy._placeholder import Placeholder

SMALL = 1024  # The most elements of a value that is computed beforehand.
_OPEN = -(1 << 62)  # The first of the numbers that stand for open sizes.


class Size(NamedTuple):
    """A size that only the model's inputs will tell: that of an output along an axis."""

    of: Entry
    axis: int


class Items(NamedTuple):
    """In place of a dtype, it says that a value is a sequence of tensors of some dtype."""

    dtype: DType


class Tensor(Placeholder):
    """An array of `mx.np` that is yet to be computed. Reading `shape` needs all of its sizes.

    `known` has its elements, if the file settles them. One that is `learned` comes from weights,
    so that training may change those. One with an `origin` follows from open sizes alone, and has
    no node: `codes` then has its elements, if they are plain sizes, with a number for an open one.
    """

    known: Array | None = None
    learned = False
    is_fixed = False  # It does not depend on the model's inputs.
    source: tuple[Operation, Sequence["Tensor"]] | None = None  # Its node's operation and inputs.
    origin: Any = None
    codes: Array | None = None
    narrow: int | None = None  # ONNX's code for the type of its values, if we lack that one.
    item_at: Any = None  # Of a sequence: what may give the item at a position with no such node.
    in_float32: "Tensor | None" = None  # What a cast of it gives, if that is at hand.
    name: str | None = None  # For the variable that may hold a constant.

    def __init__(self, shape: Any, dtype: Any, output: Entry | None = None) -> None:
        self._shape, self._type, self._context, self._made = shape, dtype, cpu(), output

    @property
    def _output(self) -> Entry:  # type: ignore[override]
        if self._made is None:
            if self.known is None:
                raise NeedsValues
            self._made = builder().holding(self)
        return self._made

    @property
    def sizes(self) -> tuple[int | None, ...]:
        """The shape, with None for each open size."""
        return tuple(self._shape) if self.ndim else ()

    @property
    def values(self) -> Array:
        """The elements, which only an input that a rule declares as numbers is sure to have."""
        if self.known is None:
            raise NeedsValues
        return self.known

    @property
    def number(self) -> Any:
        """The only element, if there is just one and it never changes."""
        is_constant = self.known is not None and not self.learned
        return self.values.item() if is_constant and self.values.size == 1 else None

    @property
    def is_small(self) -> bool:
        """Whether its elements are known, and few enough to compute with."""
        return self.known is not None and _is_small(self.known.shape)


def _is_small(shape: Any) -> bool:
    """NumPy may step along the other axes of an empty array, so those count too."""
    return is_complete(shape) and math.prod(filter(None, shape)) <= SMALL


def constant(values: Any, dtype: Any = None) -> Tensor:
    """Return a tensor with some elements."""
    known = np.asarray(values, dtype)
    tensor = Tensor(known.shape, as_any_dtype(known.dtype))
    tensor.known, tensor.is_fixed = known, True
    return tensor


def blank(shape: Any, dtype: Any) -> Tensor:
    """Return a tensor of which only the type is known."""
    return Tensor(shape, dtype, (Node(None, (), "blank"), 0))


def builder() -> "Builder":
    """Return the builder for which a rule is running."""
    current: Builder = modes.lowering
    return current


class Builder(Lowering):
    """Makes nodes that give the same in every dialect, and computes what is small and known.

    This one serves inputs whose types are all known, and are of some `dialect`.
    """

    def __init__(self, dialect: array.Dialect | None = None) -> None:
        super().__init__(DIALECT, cpu())
        self._dialect = dialect
        self.folds = False  # Whether the present rule is safe to compute.
        self.made: list[Node] = []
        self._sizes: list[Size] = []

    @contextmanager
    def active(self) -> Iterator[None]:
        """Have operators and the functions of `mx.np` make nodes."""
        earlier = modes.lowering, modes.symbolic
        modes.lowering, modes.symbolic = self, False
        try:
            with switched(recording=False, training=None), np.errstate(all="ignore"):
                yield
        finally:
            modes.lowering, modes.symbolic = earlier

    def invoke(self, operation: Operation, inputs: Sequence[Any]) -> list[Any]:
        operation.input_names(len(inputs))
        given = [x if isinstance(x, Tensor) else constant(x._view) for x in inputs]
        count, unknown = len(given), [None] * operation.num_outputs
        before = [*(x._shape for x in given), *unknown]
        shapes = operation.deduce_shapes(before, 0, False)[count:]
        dtypes = operation.deduce_dtypes([*(x._type for x in given), *unknown])[count:]
        self.check(operation, shapes[: operation.num_visible])
        values = self._computed(operation, given, shapes)
        if values and not any(x.learned for x in given):
            return list(map(constant, values))
        node = self.node(operation, [x._output for x in given])
        found = enumerate(zip(shapes, dtypes, strict=True))
        outputs = [Tensor(shape, dtype or np.float32, (node, i)) for i, (shape, dtype) in found]
        if () in shapes and operation.deduce_shapes(before, 1, False)[count:] != shapes:
            # Arrays of `mx.nd` would keep an axis.
            squeezing = bind(find("_to_shape"), {"shape": ()})
            for each in (x for x in outputs if x._shape == ()):
                each._made = self.node(squeezing, [each._output]), 0
        for each in outputs:
            each.is_fixed, each.source = all(x.is_fixed for x in given), (operation, given)
        for each, known in zip(outputs, values, strict=False):
            each.known, each.learned = known, True
        return outputs

    def check(self, operation: Operation, shapes: Sequence[Any]) -> None:
        """Raise `NeedsValues` if a node whose results have these shapes should wait."""

    def _computed(self, operation: Operation, inputs: list[Tensor], shapes: Any) -> list[Array]:
        is_small = all(map(_is_small, shapes))
        if not (self.folds and is_small and all(x.is_small for x in inputs)):
            return []
        arrays = [array.wrap(x.values.copy(), DIALECT, cpu()) for x in inputs]
        pairs = zip(dispatch.invoke(operation, arrays), shapes, strict=True)
        return [each._view.reshape(shape).copy() for each, shape in pairs]

    def node(self, operation: Operation, inputs: Sequence[Entry]) -> Node:
        """Return a new node."""
        if not inputs and self._dialect:
            unknown = [None] * operation.num_outputs
            types = operation.deduce_shapes(unknown, 0, False), operation.deduce_dtypes(unknown)
            operation = operation.expecting(*types, self._dialect)
        self.made.append(Node(operation, tuple(inputs)))
        return self.made[-1]

    def entry(self, tensor: Tensor) -> Entry:
        """Return an output that has a tensor's elements, even one that follows from sizes."""
        return tensor._output

    def solid(self, tensor: Tensor) -> Tensor:
        """Return a tensor that operators can take, even for one that follows from sizes."""
        return Tensor(tensor._shape, tensor._type, self.entry(tensor)) if tensor.origin else tensor

    def holding(self, tensor: Tensor) -> Entry:
        """Return an output that has a constant's elements."""
        values = tensor.values
        if not values.size or is_uniform(values):
            return self.filled_like(values)
        if values.size <= SMALL:
            return self.node(filling(values.shape, values.tolist(), tensor._type), ()), 0
        return control.constant(array.wrap(values.copy(), self._dialect or LEGACY, cpu()))

    def filled_like(self, values: Array) -> Entry:
        """Return an output that has the elements of an array, which are all the same."""
        value = values.flat[0].item() if values.size else 0
        return self.node(filling(values.shape, value, values.dtype.type), ()), 0

    def state(self, tensor: Tensor, dtype: DType) -> Tensor:
        """Return a copy of a constant, to which one node may write."""
        return constant(tensor.values, dtype)

    def size_code(self, tensor: Tensor, axis: int) -> int:
        """Return the number that stands for an open size."""
        self._sizes.append(Size(tensor._output, axis))
        return _OPEN + len(self._sizes) - 1

    def decoded(self, codes: Array) -> tuple[int | Size, ...]:
        """Return sizes, of which some may be open."""
        sizes = self._sizes
        numbers = codes.ravel().tolist()
        return tuple(sizes[n - _OPEN] if 0 <= n - _OPEN < len(sizes) else n for n in numbers)


def is_uniform(values: Array) -> bool:
    """Say whether an array has elements, and all have the same bits."""
    return values.size > 0 and values.tobytes() == values.flat[:1].tobytes() * values.size


def filling(shape: Sequence[int], value: Any, dtype: DType) -> Operation:
    """Return the operation that gives copies of a value: MXNet's own, where that can."""
    attrs = {"shape": tuple(shape), "value": value, "dtype": np.dtype(dtype).name}
    # MXNet reads the value as a double.
    is_plain = type(value) is float or (type(value) is int and abs(value) <= 1 << 53)
    has_elements = shape and all(shape)
    return bind(
        find("_full" if is_plain and has_elements and dtype in DTYPES else "_filled"), attrs
    )


def filled(shape: Sequence[int], value: Any, dtype: Any) -> Tensor:
    """Return copies of a number."""
    result: Tensor = builder().invoke(filling(shape, value, as_any_dtype(dtype)), ())[0]
    return result


def cast(data: Tensor, dtype: Any) -> Tensor:
    """Return a tensor in some dtype, with MXNet's own operator where that can."""
    dtype = as_any_dtype(dtype)
    if data._type is dtype:
        return data
    if dtype is np.float32 and data.in_float32 is not None:
        return data.in_float32
    result: Tensor = (F.Cast if dtype in DTYPES else F._convert)(data, dtype=np.dtype(dtype).name)
    return result


def reshaped(data: Tensor, shape: Sequence[int]) -> Tensor:
    """Return a tensor in a shape that has no special codes but -1. A size may be 0."""
    result: Tensor = (F.Reshape if shape and all(shape) else F._to_shape)(data, shape=tuple(shape))
    return result


def positions(shape: Sequence[int], axis: int, dtype: Any = np.int64) -> Tensor:
    """Return 0, 1, 2 and so on along an axis of a shape, with the size 1 along the later ones."""
    steps = F._stepped(start=0, stop=shape[axis], step=1, dtype=np.dtype(dtype).name)
    later = len(shape) - 1 - axis % len(shape)
    result: Tensor = reshaped(steps, (shape[axis], *[1] * later)) if later else steps
    return result
