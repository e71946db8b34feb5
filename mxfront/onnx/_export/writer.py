"""The nodes of a model in the making. ONNX's own inference checks and types each as it is added."""

from collections import ChainMap
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from mxfront._core.dtypes import COMPLEX, FLOATS, DType, cast_scalar
from mxfront._core.modes import QUIET
from mxfront._ops.exporting import Unexportable
from mxfront.onnx._export.library import (
    CODES,
    DTYPE_OF,
    ON_CONSTANTS,
    Form,
    NeedsOpset,
    check_is_implied,
    form_of,
    onnx,
)
from mxfront.onnx._export.tensor import Tensor, has_tensor

_FEW = 64  # Elements of a constant that may be a shape, and so is shown to inference.


class Node(NamedTuple):
    """A node of ONNX. An attribute may be a `Body`."""

    operator: str
    name: str
    inputs: Sequence[Tensor | None]
    outputs: Sequence[Tensor]
    attributes: dict[str, Any]


class Body(NamedTuple):
    """A graph or a subgraph. It may have nodes that no output needs."""

    inputs: Sequence[Tensor]
    nodes: list[Node]
    outputs: Sequence[Tensor]


def type_proto(x: Tensor) -> Any:
    """Return a tensor's type as ONNX has it."""
    return onnx.helper.make_tensor_type_proto(CODES[x.dtype], x.dims)


class Writer:
    """Adds nodes to the body that is open. Equal nodes are added once."""

    def __init__(self, opset: int) -> None:
        self.opset = opset
        self.prefix = ""  # Of new names: that of the graph's node which is being written.
        self.nodes: list[Node] = []
        self._made: ChainMap[Hashable, list[Tensor]] = ChainMap()
        self._small: dict[Hashable, Tensor] = {}
        self._holders: dict[str, tuple[Tensor, int]] = {}  # An axis that has each open size.
        self._uses: dict[str, int] = {}

    def has(self, operator: str) -> bool:
        return bool(onnx.defs.has(operator, self.opset))

    def needs(self, opset: int, what: str) -> None:
        if self.opset < opset:
            raise NeedsOpset(opset, what)

    def name(self, wanted: str) -> str:
        """Return a name that nothing has yet."""
        name = wanted = wanted or "unnamed"
        while name in self._uses:
            self._uses[wanted] += 1
            name = f"{wanted}_{self._uses[wanted]}"
        self._uses[name] = 0
        return name

    def tensor(self, name: str, dtype: DType, shape: Sequence[int | str | None]) -> Tensor:
        """Return a new input or output. None is an open size that no other tensor is known by."""
        x = Tensor(self, name, dtype, ())
        x.dims = tuple([self.name(f"{name}_{i}") if n is None else n for i, n in enumerate(shape)])
        for axis, size in enumerate(x.dims):
            if isinstance(size, str):
                self._holders.setdefault(size, (x, axis))
        return x

    def size(self, name: str) -> Tensor:
        """Return an open size."""
        holder, axis = self._holders[name]
        size: Tensor = self.add("Gather", self.add("Shape", holder), axis)
        size.measures = name
        return size

    def refine(self, x: Tensor, shape: Sequence[int | str | None]) -> Tensor:
        """Note what is known of a tensor's shape, and ONNX's inference could not tell."""
        pairs = list(zip(x.dims, shape, strict=False))
        if len(shape) != x.ndim or any(type(a) is type(b) is int and a != b for a, b in pairs):
            raise Unexportable(f"ONNX would give it the shape {x.fixed} for {tuple(shape)}")
        x.dims = tuple([a if b is None or isinstance(a, int) else b for a, b in pairs])
        return x

    def constant(self, values: Any, dtype: DType | None = None, name: str = "") -> Tensor:
        values = np.asarray(values, dtype)
        key = None if name or values.size > _FEW else (values.dtype, values.shape, values.tobytes())
        if (x := self._small.get(key)) is None:
            if values.dtype.type not in CODES:
                values = values.astype(values.dtype.name)  # `longlong` is not `int64`.
            name = name or self.name(f"{self.prefix}constant")
            x = Tensor(self, name, values.dtype.type, values.shape, values)
        return self._small.setdefault(key, x) if key else x

    def cast(self, x: Any, dtype: DType) -> Tensor:
        if isinstance(x, int | float):
            x = QUIET.copy().run(cast_scalar, x, dtype)
        if not isinstance(x, Tensor):
            return self.constant(x, dtype)
        if x.dtype is dtype:
            return x
        if dtype in COMPLEX:
            raise Unexportable("ONNX computes with no complex numbers")
        if x.truth is not None:
            return self.cast(x.truth, dtype)
        if x.dtype in FLOATS and np.dtype(dtype).kind in "iu" and np.dtype(dtype).itemsize < 4:
            x = self.cast(x, np.int32)  # So that it wraps round on every processor.
        result: Tensor = self.add("Cast", x, to=CODES[dtype])
        result.truth = x if x.dtype is np.bool_ else None
        return result

    def vector(self, sizes: Sequence[Any], dtype: DType = np.int64) -> Tensor:
        """Return a vector of numbers and of tensors without axes."""
        if not has_tensor(sizes):
            return self.constant(sizes, dtype)
        parts = [self.add("Unsqueeze", self.cast(size, dtype), axes=[0]) for size in sizes]
        vector: Tensor = self.add("Concat", *parts, axis=0) if len(parts) > 1 else parts[0]
        return vector

    @contextmanager
    def inside(self) -> Iterator[list[Node]]:
        """Open a subgraph, which sees all that was made so far. Yield its nodes."""
        outer = self.nodes, self._made
        self.nodes, self._made = [], self._made.new_child()
        try:
            yield self.nodes
        finally:
            self.nodes, self._made = outer

    def add(self, operator: str, /, *inputs: Any, outputs: int | None = None, **named: Any) -> Any:
        """Add a node, as `Model.__getattr__` describes."""
        form = form_of(operator, self.opset)
        given, attributes = self._arranged(form, list(inputs), named)
        tensors = self._as_tensors(form, given)
        if operator in ON_CONSTANTS and all(x is None or x.constant is not None for x in tensors):
            values = [None if x is None else x.constant for x in tensors]
            return self.constant(QUIET.copy().run(ON_CONSTANTS[operator], *values, **attributes))
        own: dict[str, DType] = {}
        for i, x in enumerate(tensors):
            if x is not None and (dtype := form.substitute(form.kind(i), x.dtype)) is not x.dtype:
                own[form.kind(i)], tensors[i] = x.dtype, self.cast(x, dtype)
        key = (operator, outputs, repr(attributes), *map(id, tensors))
        if key not in self._made or form.schema.non_deterministic:
            types = self._inferred(form, tensors, attributes, outputs or 1)
            self._made[key] = self.append(operator, tensors, types, attributes)
        kinds = [*form.output_kinds, *form.output_kinds[-1:] * (outputs or 0)]
        pairs = zip(self._made[key], kinds, strict=False)
        results = [self.cast(x, own.get(kind, x.dtype)) for x, kind in pairs]
        return results if outputs else results[0]

    def append(
        self,
        operator: str,
        inputs: Sequence[Tensor | None],
        types: Sequence[tuple[DType, Sequence[int | str | None]]],
        attributes: dict[str, Any],
    ) -> list[Tensor]:
        """Add a node just as it is given, and return its outputs."""
        name = self.name(f"{self.prefix}{operator}")
        outputs = [self.tensor(self.name(f"{name}_output"), *each) for each in types]
        self.nodes.append(Node(operator, name, inputs, outputs, attributes))
        return outputs

    def _arranged(
        self, form: Form, inputs: list[Any], named: dict[str, Any]
    ) -> tuple[list[Any], dict[str, Any]]:
        """Sort keywords into inputs and attributes."""
        attributes = {}
        for key, value in named.items():
            if value is None:
                continue
            if key in form.inputs:
                inputs += [None] * (form.inputs.index(key) + 1 - len(inputs))
                inputs[form.inputs.index(key)] = value
            elif key in form.schema.attributes and not has_tensor(value):
                attributes[key] = _as_attribute(value, form.schema.attributes[key].type.name)
            else:
                check_is_implied(form.schema.name, key, value, self.opset)
        while inputs and inputs[-1] is None:
            inputs.pop()
        return inputs, attributes

    def _as_tensors(self, form: Form, inputs: list[Any]) -> list[Any]:
        dtypes = {form.kind(i): x.dtype for i, x in enumerate(inputs) if isinstance(x, Tensor)}
        for i, x in enumerate(inputs):
            if x is not None and not isinstance(x, Tensor):
                dtype = dtypes.get(form.kind(i)) or _natural_dtype(x, form.dtypes[form.kind(i)])
                is_list = isinstance(x, list | tuple | range)
                inputs[i] = self.vector(x, dtype) if is_list else self.cast(x, dtype)
        return inputs

    def _inferred(
        self, form: Form, inputs: Sequence[Tensor | None], attributes: dict[str, Any], count: int
    ) -> list[tuple[DType, Any]]:
        given = {f"in{i}": x for i, x in enumerate(inputs) if x is not None}
        names = [f"in{i}" * (x is not None) for i, x in enumerate(inputs)]
        node = onnx.helper.make_node(form.schema.name, names, list(map(str, range(count))))
        node.attribute.extend(attribute_protos(form, attributes))
        data = {
            name: onnx.numpy_helper.from_array(x.constant)
            for name, x in given.items()
            if x.constant is not None and x.constant.size <= _FEW
        }
        types = {name: type_proto(x) for name, x in given.items()}
        opsets = [onnx.helper.make_opsetid("", self.opset)]
        try:
            found = onnx.shape_inference.infer_node_outputs(
                form.schema, node, types, data, None, opsets
            )
        except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
            raise Unexportable(f"ONNX's {form.schema.name} refuses it: {error}") from None
        results = [found[name].tensor_type for name in node.output]
        return [(DTYPE_OF[x.elem_type], _shape_of(x, node.op_type, inputs)) for x in results]


def attribute_protos(form: Form, attributes: dict[str, Any]) -> list[Any]:
    """Return attributes as ONNX has them."""
    declared = form.schema.attributes
    return [
        onnx.helper.make_attribute(key, value, attr_type=int(declared[key].type))
        for key, value in attributes.items()
    ]


def _as_attribute(value: Any, kind: str) -> Any:
    if kind == "TENSOR":
        return onnx.numpy_helper.from_array(value)
    convert = {"INT": int, "FLOAT": float}.get(kind.removesuffix("S"), str)
    return list(map(convert, value)) if kind.endswith("S") else convert(value)


def _natural_dtype(value: Any, allowed: Sequence[DType]) -> DType:
    """Return the dtype for an input that has no partner."""
    items: Any = value if isinstance(value, list | tuple | range) else [value]
    own = {int: np.int64, float: np.float32, bool: np.bool_}
    dtypes = [own.get(type(item)) or np.dtype(item.dtype).type for item in items] or [np.int64]
    dtype = next((each for each in dtypes if each in FLOATS), dtypes[0])
    return dtype if dtype in allowed else np.float32 if np.float32 in allowed else allowed[-1]


def _shape_of(found: Any, operator: str, inputs: Sequence[Any]) -> list[int | str | None]:
    if found.HasField("shape"):
        sizes = found.shape.dim
        return [
            size.dim_value if size.HasField("dim_value") else size.dim_param or None
            for size in sizes
        ]
    # Inference gives up on these where their sizes are computed.
    if operator in ("Reshape", "Expand", "ConstantOfShape"):
        (rank,) = inputs[-1].fixed
        if rank is None:
            raise Unexportable("only a run can tell how many axes it has")
        return [None] * max(rank, inputs[0].ndim if operator == "Expand" else 0)
    return [None] * inputs[0].ndim
