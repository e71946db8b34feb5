"""A whole graph as a model: its inputs and weights, its outputs' names, and all that it refuses."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import zip_longest
from typing import Any

import numpy as np

from mxfront._core.accel import array, attributes
from mxfront._core.errors import MXNetError
from mxfront._ir import control
from mxfront._ir.graph import Entry, Graph, Node, output_name, public_name_key
from mxfront._ops.composites import COMPOSITE
from mxfront._ops.exporting import Unexportable
from mxfront._ops.inference import is_complete
from mxfront._ops.registry import Array
from mxfront.onnx._export.control import Control
from mxfront.onnx._export.data import leaves
from mxfront.onnx._export.inferred import Inferred, Input
from mxfront.onnx._export.library import USUAL_OPSET, check_opset
from mxfront.onnx._export.model import Model
from mxfront.onnx._export.numbers import Number, as_tensor, is_number
from mxfront.onnx._export.protos import Assembly
from mxfront.onnx._export.tensor import Tensor
from mxfront.onnx._export.walking import MISSING, needed_by
from mxfront.onnx._export.writer import Body


class ExportError(MXNetError):
    """Some nodes cannot be written in ONNX. `reasons` has why, by node."""

    def __init__(self, message: str, reasons: Mapping[Node, str] | None = None) -> None:
        super().__init__(message)
        self.reasons = dict(reasons or {})


def assembled(
    graph: Graph,
    inputs: Mapping[Node, Input],
    weights: Mapping[Node, Array],
    dialect: array.Dialect,
    opset: int | None = None,
) -> Assembly:
    """Return the model of a graph. Without an opset, it has the usual one, or what it needs."""
    check_opset(opset)
    is_function = control.primitive_of(graph.heads[0][0]) == "pack"  # No symbol gives data.
    inferred = None if is_function else Inferred(graph, inputs, weights, dialect.least_rank)
    wanted = opset or USUAL_OPSET
    while True:
        export = _Export(graph, inferred, Control(Model(wanted), dialect))
        export.walk(inputs, weights)
        refusals = export.walker.refusals
        wanted = max((each.opset or 0 for each in refusals.values()), default=0)
        if opset or not wanted:
            break
    if refusals:
        lines = [f"  {export.place(node)}: {each.reason}" for node, each in refusals.items()]
        heading = f"cannot write {len(lines)} node{'s' * (len(lines) > 1)} in ONNX:"
        reasons = {node: each.reason for node, each in refusals.items()}
        raise ExportError("\n".join([heading, *lines]), reasons)
    return Assembly(export.body(), export.model.opset)


class _Export:
    def __init__(self, graph: Graph, inferred: Inferred | None, walker: Control) -> None:
        self._graph, self._inferred, self.walker, self.model = graph, inferred, walker, walker.model
        self._variables: dict[str, Tensor] = {}  # Those of one name are one.

    def walk(self, inputs: Mapping[Node, Input], weights: Mapping[Node, Array]) -> None:
        """Write all the nodes."""
        W, walker, tensors = self.model, self.walker, self._variables
        for node, each in inputs.items():
            implied = (self._inferred and self._inferred.shape(node)) or ()
            shape = [
                own if size is None else size for own, size in zip_longest(each.shape, implied)
            ]
            if node.name not in tensors:
                tensors[node.name] = W.tensor(W.name(node.name), each.dtype, shape)
        self._inputs = list(tensors.values())
        for node, values in weights.items():
            if node.name not in tensors:
                tensors[node.name] = W.constant(values, name=W.name(node.name))
        self._names = [W.name(_name_of(head)) for head in self._graph.heads]

        nodes = needed_by(self._graph)
        walker.top = set(nodes)
        if inferred := self._inferred:
            walker.stand_ins = partial(self._stand_ins, inferred)
            walker.settled = {
                n: partial(self._filled, inferred, n) for n in filter(_is_left_open, nodes)
            }
        with walker.tracer.installed():
            self._known: dict[Node, Sequence[Any]] = {
                node: [walker.tracer.wrap(tensors[node.name])] for node in (*inputs, *weights)
            }
            self._known |= {n: [Number(tensors[n.name])] for n, x in inputs.items() if x.is_number}
            walker.values(nodes, self._known)

    def body(self) -> Body:
        """Return the model's graph."""
        W, outputs = self.model, []
        own = {x for node in W.nodes for x in node.outputs}
        for name, x in self._outputs():
            if x not in own:
                (x,) = W.append("Identity", [x], [(x.dtype, x.dims)], {})
            own.discard(x)
            x.name = name
            outputs.append(x)
        return Body(self._inputs, W.nodes, outputs)

    def _outputs(self) -> Iterator[tuple[str, Tensor]]:
        for name, (node, output) in zip(self._names, self._graph.heads, strict=True):
            if (value := self._known[node][output]) is MISSING:
                raise ExportError(f"cannot write the hidden output {name} in ONNX")
            parts = [part for part in leaves(value) if part is not None]
            names = (
                [self.model.name(f"{name}{i}") for i in range(len(parts))]
                if len(parts) > 1
                else [name]
            )
            try:
                yield from (
                    zip(names, map(self._as_output, parts), strict=True)
                    if parts
                    else self._written()
                )
            except Unexportable as error:
                raise ExportError(f"cannot write the output {name} in ONNX: {error}") from None

    def _written(self) -> list[tuple[str, Tensor]]:
        """Return the last values of the inputs to which a function without results has written."""
        tracer, given = self.walker.tracer, self._variables
        pairs = [(n.name, self._known[n][0]) for n in self._graph.inputs]
        last = {name: tracer.tensor(x) for name, x in pairs if not is_number(x)}
        if changed := [
            (self.model.name(f"{n}_out"), x) for n, x in last.items() if x is not given[n]
        ]:
            return changed
        raise Unexportable("the function gives nothing")

    def _as_output(self, value: Any) -> Tensor:
        """A function's number keeps its dtype. A symbol's becomes a float32 array."""
        W, tracer = self.model, self.walker.tracer
        if not is_number(value):
            return tracer.tensor(value)
        if not self._inferred:
            return as_tensor(value, W)
        return W.reshape(as_tensor(value, W, np.float32), [1] * tracer.dialect.least_rank)

    def place(self, node: Node) -> str:
        """Return how a message names a node."""
        owner = self.walker.owners.get(node)
        name = node.name or node.operation.attrs.get("primitive") or "a node"
        return f"{name} ({node.operation.op.name}{f', in {owner}' if owner else ''})"

    def _stand_ins(self, inferred: Inferred, node: Node) -> list[Any]:
        wrap, parameter = self.walker.tracer.wrap, self.model.parameter
        return [
            MISSING if shape is None else wrap(parameter(dtype or np.float32, shape))
            for dtype, shape in inferred.types(node)
        ]

    def _filled(self, inferred: Inferred, node: Node) -> list[Tensor]:
        operation, dtype = node.operation, inferred.types(node)[0][0]
        shape = [
            size if isinstance(size, int) else self._variables[size[0].name].shape[size[1]]
            for size in inferred.sizes(node)
        ]
        attrs = operation.given | {"shape": tuple(shape)}
        attrs |= {"dtype": dtype} if dtype and "dtype" in operation.attrs else {}
        return self.model.call(operation.op, [], attrs)


def _is_left_open(node: Node) -> bool:
    """Say whether a node leaves its shape or its dtype to inference, as an RNN's state does."""
    if node.inputs or node.operation is None or "shape" not in node.operation.attrs:
        return False
    unknown = [None] * node.operation.num_outputs
    is_sized = is_complete(node.operation.deduce_shapes(unknown, 0, True)[0])
    return node.operation.op not in COMPOSITE and not (
        is_sized and node.operation.deduce_dtypes(unknown)[0]
    )


def _name_of(head: Entry) -> str:
    """Return the name that an output was imported with, or else that of MXNet's exporter."""
    own = attributes.listed(head[0]).get(public_name_key(head[1]))
    return own or re.sub(r"_output([0-9]*)$", r"\1", output_name(head))
