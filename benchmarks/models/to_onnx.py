"""A symbol as an ONNX model of fixed shapes, for the operators that the benchmarks use."""

import json
import math
from ast import literal_eval
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from benchmarks.models.seeded import Shape


class _Node(NamedTuple):
    """A symbol's node: its inputs' names, its attributes, and its data's and result's shapes."""

    inputs: list[str]
    attrs: dict[str, Any]
    data: Shape
    shape: Shape


class _Model:
    """The nodes and constants of a model in the making."""

    def __init__(self, weights: Mapping[str, Any]) -> None:
        self.constants, self.nodes = dict(weights), []

    def add(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Add a node, and name its result. An input is a name, or the value of a constant."""
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        result = f"node{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [result], **attributes))
        return result

    def constant(self, value: Any) -> str:
        """Name a value. Floats become float32."""
        name, array = f"constant{len(self.constants)}", np.asarray(value)
        self.constants[name] = array.astype(np.float32) if array.dtype.kind == "f" else array
        return name


_Rule = Callable[[_Model, _Node], str | list[str]]


def _same(operator: str) -> _Rule:
    return lambda model, node: model.add(operator, *node.inputs)


def _scalar(operator: str, neutral: float) -> _Rule:
    def rule(model: _Model, node: _Node) -> str:
        scalar = float(node.attrs["scalar"])
        return node.inputs[0] if scalar == neutral else model.add(operator, *node.inputs, scalar)

    return rule


def _window(attrs: Mapping[str, Any]) -> dict[str, Any]:
    stride, pad = attrs.get("stride", (1, 1)), attrs.get("pad", (0, 0))
    return {"kernel_shape": attrs["kernel"], "strides": stride, "pads": pad * 2}


def _convolution(model: _Model, node: _Node) -> str:
    own = {"dilations": node.attrs.get("dilate", (1, 1)), "group": node.attrs.get("num_group", 1)}
    return model.add("Conv", *node.inputs, **_window(node.attrs), **own)


def _pooling(model: _Model, node: _Node) -> str:
    operator = {"max": "MaxPool", "avg": "AveragePool"}[node.attrs["pool_type"]]
    if node.attrs["global_pool"]:
        return model.add(f"Global{operator}", *node.inputs)
    full = node.attrs["pooling_convention"] == "full"
    return model.add(operator, *node.inputs, **_window(node.attrs), ceil_mode=full)


def _batch_norm(model: _Model, node: _Node) -> str:
    data, gamma, *rest = node.inputs
    scale = np.ones(node.data[1]) if node.attrs.get("fix_gamma", True) else gamma
    return model.add("BatchNormalization", data, scale, *rest, epsilon=node.attrs.get("eps", 1e-3))


def _dense(model: _Model, node: _Node) -> str:
    data, weight, *bias = node.inputs
    if node.attrs.get("flatten", True):
        return model.add("Gemm", model.add("Flatten", data), weight, *bias, transB=1)
    product = model.add("MatMul", data, model.constants[weight].T)
    return model.add("Add", product, *bias) if bias else product


def _batch_dot(model: _Model, node: _Node) -> str:
    left, right = node.inputs
    if node.attrs.get("transpose_b"):
        right = model.add("Transpose", right, perm=(0, 2, 1))
    return model.add("MatMul", left, right)


def _reshape(model: _Model, node: _Node) -> str:
    return model.add("Reshape", *node.inputs, node.shape)


def _slice(model: _Model, node: _Node, start: int = 0) -> str:
    starts = np.zeros(len(node.shape), np.int64)
    starts[node.attrs.get("axis", 0)] = start
    return model.add("Slice", node.inputs[0], starts, starts + node.shape)


def _split(model: _Model, node: _Node) -> list[str]:
    size = node.shape[node.attrs["axis"]]
    return [_slice(model, node, size * part) for part in range(node.attrs["num_outputs"])]


def _sequence_mask(model: _Model, node: _Node) -> str:
    data, lengths = node.inputs
    steps = np.arange(float(node.shape[1])).reshape(1, -1, 1)
    valid = model.add("Less", steps, model.add("Reshape", lengths, (-1, 1, 1)))
    return model.add("Where", valid, data, 0.0)


_RULES: dict[str, _Rule] = {
    **dict.fromkeys(("elemwise_add", "broadcast_add"), _same("Add")),
    **dict.fromkeys(("elemwise_mul", "broadcast_mul"), _same("Mul")),
    **dict.fromkeys(("Reshape", "Flatten", "expand_dims"), _reshape),
    **{name: _same(name.title()) for name in ("erf", "exp", "sigmoid")},
    "_arange": lambda m, n: m.constant(np.arange(float(n.shape[0]))),
    "_contrib_div_sqrt_dim": lambda m, n: m.add("Div", *n.inputs, math.sqrt(n.shape[-1])),
    "_div_scalar": _scalar("Div", 1),
    "_minus_scalar": _scalar("Sub", 0),
    "_mul_scalar": _scalar("Mul", 1),
    "_plus_scalar": _scalar("Add", 0),
    "Activation": lambda m, n: m.add(n.attrs["act_type"].title(), *n.inputs),
    "batch_dot": _batch_dot,
    "BatchNorm": _batch_norm,
    "broadcast_axis": lambda m, n: m.add("Expand", *n.inputs, n.shape),
    "broadcast_lesser": lambda m, n: m.add("Cast", m.add("Less", *n.inputs), to=TensorProto.FLOAT),
    "clip": lambda m, n: m.add("Clip", *n.inputs, *(float(n.attrs[k]) for k in ("a_min", "a_max"))),
    "Concat": lambda m, n: m.add("Concat", *n.inputs, axis=n.attrs["dim"]),
    "Convolution": _convolution,
    "Dropout": lambda _, n: n.inputs[0],
    "elemwise_sub": _same("Sub"),
    "Embedding": lambda m, n: m.add(
        "Gather", n.inputs[1], m.add("Cast", n.inputs[0], to=TensorProto.INT64)
    ),
    "FullyConnected": _dense,
    "LayerNorm": lambda m, n: m.add("LayerNormalization", *n.inputs, epsilon=n.attrs["eps"]),
    "LeakyReLU": lambda m, n: m.add("PRelu", n.inputs[0], m.constants[n.inputs[1]][:, None, None]),
    "ones_like": lambda m, _: m.constant(1.0),  # Whatever reads it broadcasts.
    "Pooling": _pooling,
    "SequenceMask": _sequence_mask,
    "slice_axis": lambda m, n: _slice(m, n, n.attrs["begin"]),
    "slice_like": _slice,
    "SliceChannel": _split,
    "softmax": lambda m, n: m.add("Softmax", *n.inputs, axis=n.attrs.get("axis", -1)),
    "SoftmaxActivation": lambda m, n: m.add("Softmax", *n.inputs, axis=1),
    "transpose": lambda m, n: m.add("Transpose", *n.inputs, perm=n.attrs["axes"]),
    "where": lambda m, n: m.add(
        "Where", m.add("Cast", n.inputs[0], to=TensorProto.BOOL), *n.inputs[1:]
    ),
}


def convert(symbol: Any, weights: Mapping[str, Any], inputs: Mapping[str, Shape]) -> bytes:
    """Return the serialised model."""
    graph, model, internals = json.loads(symbol.tojson()), _Model(weights), symbol.get_internals()
    inferred = iter(internals.infer_shape(**inputs)[1])
    results, shapes = [], []
    for node in graph["nodes"]:
        attrs = {key: _parsed(text) for key, text in node.get("attrs", {}).items()}
        count = attrs.get("num_outputs", 1)
        shapes.append(list(islice(inferred, count)))
        made = node["name"]
        if node["op"] != "null":
            names = [results[source][index] for source, index, *_ in node["inputs"]]
            data = shapes[node["inputs"][0][0]][0] if names else ()
            made = _RULES[node["op"]](model, _Node(names, attrs, data, shapes[-1][0]))
        results.append([made] if isinstance(made, str) else made)

    def declared(name: str, shape: Shape) -> Any:
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)

    used = {name for node in model.nodes for name in node.input}
    body = helper.make_graph(
        model.nodes,
        "network",
        [declared(name, shape) for name, shape in inputs.items()],
        [
            declared(results[source][index], shapes[source][index])
            for source, index, *_ in graph["heads"]
        ],
        [numpy_helper.from_array(v, name) for name, v in model.constants.items() if name in used],
    )
    whole = helper.make_model_gen_version(body, opset_imports=[helper.make_opsetid("", 17)])
    return whole.SerializeToString()


def _parsed(text: str) -> Any:
    with suppress(ValueError, SyntaxError):
        return literal_eval(text)
    return text
