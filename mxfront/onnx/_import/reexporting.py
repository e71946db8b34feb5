"""A deferred step as nodes of a model that is being exported, whose opset may be another."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from mxfront._core.extras import onnx_library
from mxfront._ops.exporting import Model, Unexportable
from mxfront.onnx._import.schemas import node_of, schema_of, type_of
from mxfront.onnx._import.table import Step, rule_for


def written(W: Model, step: Step, inputs: Sequence[Any]) -> list[Any]:
    """Return the outputs of a step."""
    if step.op == "Constant":
        return [W.constant(step.attrs["value"])]
    schema, target = schema_of(step.op, step.opset), schema_of(step.op, W.opset)
    if schema is None or schema.domain:
        raise Unexportable(f"{step.op} is not among ONNX's own operators")
    if target is None or target.since_version != schema.since_version:
        if nodes := _converted(W.opset, schema, step, inputs):
            return _replayed(W, nodes, inputs)
        rule = rule_for(step.op, step.opset)  # Those that fold have kept their meaning.
        if not (target and rule and rule.folds and (found := _moved(schema, target, step, inputs))):
            W.needs(schema.since_version, step.op)
            raise Unexportable(f"{step.op} of opset {step.opset} has no form in opset {W.opset}")
        step, inputs = found
    write = partial(getattr(W, step.op), *inputs, **step.attrs)
    return [write()] if step.outputs == 1 else list(write(outputs=step.outputs))


def _moved(schema: Any, target: Any, step: Step, inputs: Sequence[Any]) -> Any:
    """Return a step and its inputs for another version, if that has attributes for the last."""
    count, attrs = target.max_input, dict(step.attrs)
    for formal, x in zip(schema.inputs[count:], inputs[count:], strict=False):
        if x is not None:
            if x.constant is None or formal.name not in target.attributes:
                return None
            attrs[formal.name] = x.constant.tolist()
    pairs = zip(schema.inputs, target.inputs, strict=False)
    is_alike = all(own.name == other.name for own, other in pairs)
    return (step._replace(attrs=attrs), inputs[:count]) if is_alike else None


def _converted(opset: int, schema: Any, step: Step, inputs: Sequence[Any]) -> Any:
    """Return a graph that does a step in some opset, if ONNX's converter finds one."""
    onnx = onnx_library("onnx")
    helper, node = onnx.helper, node_of(schema, step, inputs)
    given = {name: x for name, x in zip(node.input, inputs, strict=True) if name}
    few = {n: x.constant for n, x in given.items() if x.constant is not None and x.ndim < 2}
    graph = helper.make_graph(
        [node],
        "step",
        [helper.make_value_info(n, type_of(x.dtype, x.fixed)) for n, x in given.items()],
        list(map(helper.make_empty_tensor_value_info, node.output)),
        [onnx.numpy_helper.from_array(values, name) for name, values in few.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", step.opset)])
    converter = onnx_library("onnx.version_converter")
    try:
        return converter.convert_version(model, opset).graph
    except (RuntimeError, converter.ConvertError, onnx.shape_inference.InferenceError):
        return None


def _replayed(W: Model, graph: Any, inputs: Sequence[Any]) -> list[Any]:
    onnx = onnx_library("onnx")

    def parsed(attribute: Any) -> Any:
        value = onnx.helper.get_attribute_value(attribute)
        if isinstance(value, onnx.TensorProto):
            return onnx.numpy_helper.to_array(value)
        if attribute.type == attribute.STRINGS:
            return [each.decode() for each in value]
        return value.decode() if isinstance(value, bytes) else value

    values = {x.name: W.constant(onnx.numpy_helper.to_array(x)) for x in graph.initializer}
    values |= {f"input{i}": x for i, x in enumerate(inputs)}
    for node in graph.node:
        attrs = {each.name: parsed(each) for each in node.attribute}
        step = Step(node.op_type, W.opset, attrs, len(node.output))
        found = written(W, step, [values.get(name) for name in node.input])
        values.update(zip(node.output, found, strict=True))
    return [values[each.name] for each in graph.output]
