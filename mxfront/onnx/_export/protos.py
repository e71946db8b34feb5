"""From what the writer made to ONNX's messages, and to files."""

import os
from collections.abc import Iterator
from contextlib import ExitStack
from typing import IO, Any

import numpy as np

from mxfront import __version__
from mxfront._formats import files
from mxfront.onnx._export.library import CODES, form_of, onnx
from mxfront.onnx._export.tensor import Tensor
from mxfront.onnx._export.writer import Body, Node, attribute_protos, type_proto

MOST_BYTES = 2**31 - 2**26  # Of weights in the model's own file, which cannot pass 2 GB.
_LEAST_APART = 1024  # Bytes of a weight that then goes beside it. Inference reads smaller ones.
_ALIGNMENT = 4096


class Assembly:
    """The message of a model without its weights, and those weights."""

    def __init__(self, body: Body, opset: int) -> None:
        self.opset = opset
        self.weights: dict[str, Any] = {}
        self._copies = 0
        opsets = [onnx.helper.make_opsetid("", opset)]
        self._model = onnx.helper.make_model(
            self._graph(body, "model", set()),
            opset_imports=opsets,
            ir_version=onnx.helper.find_min_ir_version_for(opsets),
            producer_name="mxfront",
            producer_version=__version__,
        )
        onnx.checker.check_model(self._with_weights_as_inputs())

    def __str__(self) -> str:
        count = sum(values.size for values in self.weights.values())
        return f"opset {self.opset}, {len(self._model.graph.node):,} nodes, {count:,} weights"

    def store_types(self) -> None:
        """Have the file state the type of each value."""
        inferred = onnx.shape_inference.infer_shapes(self._with_weights_as_inputs(), data_prop=True)
        self._model.graph.value_info.extend(inferred.graph.value_info)

    def _with_weights_as_inputs(self) -> Any:
        """Return a small model that ONNX's tools take for this one."""
        model = onnx.ModelProto()
        model.CopyFrom(self._model)
        for name, x in self.weights.items():
            if x.nbytes < _LEAST_APART:
                model.graph.initializer.append(onnx.numpy_helper.from_array(x, name))
            else:
                model.graph.input.append(
                    onnx.helper.make_tensor_value_info(name, CODES[x.dtype.type], x.shape)
                )
        return model

    @property
    def is_large(self) -> bool:
        """Whether the weights need a file of their own."""
        return bool(sum(values.nbytes for values in self.weights.values()) > MOST_BYTES)

    def model(self, apart: IO[bytes] | None = None, location: str = "") -> Any:
        """Return the whole model. With a stream, the weights go there, under a file's name."""
        model = onnx.ModelProto()
        model.CopyFrom(self._model)
        offset = 0
        for name, values in self.weights.items():
            code = CODES[values.dtype.type]
            tensor = model.graph.initializer.add(name=name, data_type=code, dims=values.shape)
            if apart is None or values.nbytes < _LEAST_APART:
                tensor.raw_data = values.tobytes()
                continue
            padding = -values.nbytes % _ALIGNMENT
            files.write_all(apart, np.ascontiguousarray(values).reshape(-1).view(np.uint8).data)
            files.write_all(apart, bytes(padding))
            tensor.data_location = tensor.EXTERNAL
            for key, value in (
                ("location", location),
                ("offset", offset),
                ("length", values.nbytes),
            ):
                tensor.external_data.add(key=key, value=str(value))
            offset += values.nbytes + padding
        return model

    def save(self, path: str) -> None:
        """Write the file, and if need be "PATH.data". No old file changes until both are whole."""
        with ExitStack() as stack:
            stream = stack.enter_context(files.replacing(path))
            apart = stack.enter_context(files.replacing(f"{path}.data")) if self.is_large else None
            model = self.model(apart, f"{os.path.basename(path)}.data")
            files.write_all(stream, model.SerializeToString())
            stream.flush()

    def _graph(self, body: Body, name: str, needed: set[Tensor]) -> Any:
        """Return the message of the nodes that the outputs need, and add what those read."""
        nodes, outputs = [], []
        own = {x for node in body.nodes for x in node.outputs}
        for x in body.outputs:
            output = x.name
            if x not in own:  # Each output must come from a node of this graph.
                self._copies += 1
                output = f"{x.name}/copy{self._copies}"
                nodes.append(onnx.helper.make_node("Identity", [x.name], [output], output))
            own.discard(x)
            outputs.append(onnx.helper.make_value_info(output, type_proto(x)))
            self._need(x, needed)
        nodes += self._nodes(body, needed)
        inputs = [onnx.helper.make_value_info(x.name, type_proto(x)) for x in body.inputs]
        return onnx.helper.make_graph(nodes[::-1], name, inputs, outputs)

    def _nodes(self, body: Body, needed: set[Tensor]) -> Iterator[Any]:
        for node in reversed(body.nodes):
            if not needed.isdisjoint(node.outputs):
                yield self._node(node, needed)

    def _node(self, node: Node, needed: set[Tensor]) -> Any:
        inputs = ["" if x is None else self._need(x, needed) for x in node.inputs]
        proto = onnx.helper.make_node(
            node.operator, inputs, [x.name for x in node.outputs], node.name
        )
        attributes = {
            key: self._graph(value, f"{node.name}/{key}", needed)
            if isinstance(value, Body)
            else value
            for key, value in node.attributes.items()
        }
        proto.attribute.extend(attribute_protos(form_of(node.operator, self.opset), attributes))
        return proto

    def _need(self, x: Tensor, needed: set[Tensor]) -> str:
        needed.add(x)
        if x.constant is not None:
            self.weights[x.name] = x.constant
        return x.name
