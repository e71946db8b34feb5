"""A whole graph as a model: its inputs and weights, its outputs' names, and all that it refuses."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mxfront._core.accel import array
from mxfront._core.dtypes import DType
from mxfront._core.errors import MXNetError
from mxfront._ir.graph import Graph, Node, output_name
from mxfront._ir.inference import infer_dtypes, infer_shapes
from mxfront._ops.exporting import Unexportable
from mxfront._ops.inference import is_complete
from mxfront._ops.registry import Array
from mxfront.onnx._export.library import OPSETS, USUAL_OPSET
from mxfront.onnx._export.model import Model
from mxfront.onnx._export.protos import Assembly
from mxfront.onnx._export.tensor import Tensor
from mxfront.onnx._export.walking import MISSING, Walker, needed_by
from mxfront.onnx._export.writer import Body


class Input(NamedTuple):
    """An input's type. In `shape`, an open size is None or a name; `example` has a number."""

    dtype: DType
    shape: tuple[int | str | None, ...]
    example: tuple[int | None, ...]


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
    if opset is not None and opset not in OPSETS:
        raise ValueError(f"expected an opset from {OPSETS[0]} to {OPSETS[-1]}, got {opset!r}")
    export = _Export(graph, inputs, weights, dialect, opset or USUAL_OPSET)
    refusals = export.walker.refusals
    later = max((each.opset or 0 for each in refusals.values()), default=0)
    while later and opset is None:
        export = _Export(graph, inputs, weights, dialect, later)
        refusals = export.walker.refusals
        later = max((each.opset or 0 for each in refusals.values()), default=0)
    if refusals:
        lines = [f"  {export.place(node)}: {each.reason}" for node, each in refusals.items()]
        heading = f"cannot write {len(lines)} node{'s' * (len(lines) > 1)} in ONNX:"
        reasons = {node: each.reason for node, each in refusals.items()}
        raise ExportError("\n".join([heading, *lines]), reasons)
    return Assembly(export.body(), export.model.opset)


class _Export:
    def __init__(
        self,
        graph: Graph,
        inputs: Mapping[Node, Input],
        weights: Mapping[Node, Array],
        dialect: array.Dialect,
        opset: int,
    ) -> None:
        self._graph, self._inputs, self._weights = graph, inputs, weights
        self._least_rank = dialect.least_rank
        self.model = W = Model(opset)
        self.walker = walker = Walker(W, dialect)
        self._slots = dict(zip(graph.nodes, graph.numbering.slots, strict=True))
        self._shapes = self._inferred({node: each.example for node, each in inputs.items()})
        dtypes = {node: each.dtype for node, each in inputs.items()}
        dtypes |= {node: values.dtype.type for node, values in weights.items()}
        self._dtypes = infer_dtypes(graph, _among(graph, dtypes))

        tensors: dict[str, Tensor] = {}  # Variables of one name are one input.
        for node, each in inputs.items():
            if node.name not in tensors:
                tensors[node.name] = W.tensor(W.name(node.name), each.dtype, each.shape)
        self._tensors = list(tensors.values())
        for node, values in weights.items():
            if node.name not in tensors:
                tensors[node.name] = W.constant(values, name=W.name(node.name))
        self._variables = tensors
        self._names = [W.name(_plain(output_name(head))) for head in graph.heads]

        nodes = needed_by(graph)
        walker.stand_ins = self._stand_ins
        walker.settled = {n: make for n in nodes if not n.inputs and (make := self._informed(n))}
        with walker.tracer.installed():
            self._known: dict[Node, Sequence[Any]] = {
                node: [walker.tracer.wrap(tensors[node.name])] for node in (*inputs, *weights)
            }
            walker.values(nodes, self._known)

    def body(self) -> Body:
        """Return the model's graph."""
        W, outputs = self.model, []
        own = {x for node in W.nodes for x in node.outputs}
        for name, (node, output) in zip(self._names, self._graph.heads, strict=True):
            if (value := self._known[node][output]) is MISSING:
                raise ExportError(f"cannot write the hidden output {name} in ONNX")
            x = self.walker.tracer.tensor(value)
            if x not in own:
                (x,) = W.append("Identity", [x], [(x.dtype, x.dims)], {})
            own.discard(x)
            x.name = name
            outputs.append(x)
        return Body(self._tensors, W.nodes, outputs)

    def place(self, node: Node) -> str:
        """Return how a message names a node."""
        owner = self.walker.owners.get(node)
        name = node.name or node.operation.attrs.get("primitive") or "a node"
        return f"{name} ({node.operation.op.name}{f', in {owner}' if owner else ''})"

    def _inferred(self, shapes: Mapping[Node, Any]) -> list[Any]:
        given = {**shapes, **{node: values.shape for node, values in self._weights.items()}}
        return infer_shapes(self._graph, _among(self._graph, given), self._least_rank)

    def _stand_ins(self, node: Node) -> list[Any] | None:
        slots = self._slots.get(node, ())[len(node.inputs) :]
        types = [(self._dtypes[slot] or np.float32, self._shapes[slot]) for slot in slots]
        return [
            MISSING
            if shape is None
            else self.walker.tracer.wrap(self.model.parameter(dtype, shape))
            for dtype, shape in types
        ]

    def _informed(self, node: Node) -> Callable[[], list[Tensor]] | None:
        """Return what writes a node that leaves sizes to inference, such as an RNN's state."""
        if node.operation is None or node.operation.op.infer_shapes is None:
            return None
        own = node.operation.deduce_shapes([None] * node.operation.num_outputs, 0, True)[0]
        slot = self._slots[node][0]
        if "shape" not in node.operation.attrs or not is_complete(self._shapes[slot]):
            return None
        return partial(self._filled, node, slot, own)

    def _filled(self, node: Node, slot: int, own: Any) -> list[Tensor]:
        shape = [
            size if own and own[axis] is not None else self._size(slot, axis)
            for axis, size in enumerate(self._shapes[slot])
        ]
        attrs = node.operation.given | {"shape": tuple(shape)}
        attrs |= (
            {"dtype": dtype}
            if (dtype := self._dtypes[slot]) and "dtype" in node.operation.attrs
            else {}
        )
        return self.model.call(node.operation.op, [], attrs)

    def _size(self, slot: int, axis: int) -> Any:
        """Return an inferred size: a number, or the open size of an input that it follows."""
        size, inputs = self._shapes[slot][axis], self._inputs
        fixed = {node: self._variables[node.name].fixed for node in inputs}
        if (shape := self._inferred(fixed)[slot]) and shape[axis] is not None:
            return size
        open_axes = [(n, i) for n in inputs for i, own in enumerate(fixed[n]) if own is None]
        alike = [(n, i) for n, i in open_axes if inputs[n].example[i] == size]
        for changed in (*([each] for each in alike), alike, open_axes):
            probe = {
                n: tuple(
                    [own and own * (1 + ((n, i) in changed)) for i, own in enumerate(each.example)]
                )
                for n, each in inputs.items()
            }
            with suppress(MXNetError):
                found = self._inferred(probe)[slot][axis]
                if found == 2 * size and changed[0] in alike:
                    node, own = changed[0]
                    return self._variables[node.name].shape[own]
                if found == size and changed is open_axes:
                    return size
        raise Unexportable("one of its sizes is left to inference, and follows no input's")


def _among(graph: Graph, facts: Mapping[Node, Any]) -> dict[Node, Any]:
    return {node: fact for node, fact in facts.items() if node in graph.slot_of}


def _plain(name: str) -> str:
    """Return the name that MXNet's exporter gives to an output."""
    return re.sub(r"_output([0-9]*)$", r"\1", name)
