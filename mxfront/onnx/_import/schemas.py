"""What the `onnx` library knows of an operator: its attributes, its types, and its definition."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import Any

import numpy as np

from mxfront._core.errors import MXNetError
from mxfront._core.extras import onnx_library
from mxfront._ops.inference import Shape
from mxfront._ops.operation import MAX_RANK
from mxfront.onnx._import.reading import dtype_of
from mxfront.onnx._import.table import Step
from mxfront.onnx._import.tensors import Items, Tensor


@lru_cache(maxsize=1024)
def schema_of(op: str, opset: int) -> Any:
    """Return an operator's schema, if it has one."""
    defs = onnx_library("onnx.defs")
    domain, _, name = op.rpartition(".")
    return defs.get_schema(name, opset, domain) if defs.has(name, opset, domain) else None


@lru_cache(maxsize=1024)
def defaults_of(schema: Any) -> dict[str, Any]:
    """Return the `AttributeProto`s of the attributes that have defaults."""
    return {name: x.default_value for name, x in schema.attributes.items() if x.default_value.type}


def check(schema: Any, attributes: dict[str, Any], inputs: Sequence[Any], outputs: int) -> None:
    """Raise MXNetError for a node that its schema does not allow."""
    if not schema.min_input <= len(inputs) <= schema.max_input:
        raise MXNetError(f"it cannot have {len(inputs)} inputs")
    if not schema.min_output <= outputs <= schema.max_output:
        raise MXNetError(f"it cannot have {outputs} outputs")
    for formal, given in zip(schema.inputs, inputs, strict=False):
        if given is None and formal.option != type(formal.option).Optional:
            raise MXNetError(f"it lacks the input {formal.name}")
        if given is not None and isinstance(given._type, Items) and not _takes_sequences(formal):
            raise MXNetError(f"expected a tensor for {formal.name}, got a sequence")
    for name, declared in schema.attributes.items():
        if name in attributes and attributes[name].type != int(declared.type):
            raise MXNetError(f"expected {declared.type.name} for the attribute {name}")
        if declared.required and name not in attributes:
            raise MXNetError(f"it lacks the attribute {name}")


@contextmanager
def _objecting() -> Iterator[None]:
    """Turn the objections of ONNX's inference into ours."""
    onnx = onnx_library("onnx")
    try:
        yield
    except (onnx.shape_inference.InferenceError, onnx.checker.ValidationError) as error:
        raise MXNetError(str(error)) from None


def _takes_sequences(formal: Any) -> bool:
    return any(name.startswith("seq") for name in formal.types)


def type_of(dtype: Any, shape: Shape | None) -> Any:
    """Return a `TypeProto`."""
    helper = onnx_library("onnx.helper")
    return helper.make_tensor_type_proto(helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape)


def _type(x: Tensor | None) -> Any:
    onnx = onnx_library("onnx")
    if x is None:
        return onnx.TypeProto()
    if isinstance(x._type, Items):
        return onnx.helper.make_sequence_type_proto(type_of(x._type.dtype, None))
    if x.narrow:
        return onnx.helper.make_tensor_type_proto(x.narrow, x._shape)
    return type_of(x._type, x._shape)


def _bare_node(schema: Any, inputs: Sequence[Any], outputs: Sequence[str]) -> Any:
    names = ["" if x is None else f"input{i}" for i, x in enumerate(inputs)]
    return onnx_library("onnx.helper").make_node(schema.name, names, outputs, domain=schema.domain)


def node_of(schema: Any, step: Step, inputs: Sequence[Any]) -> Any:
    """Return the `NodeProto` of a step."""
    onnx = onnx_library("onnx")
    node = _bare_node(schema, inputs, [f"output{i}" for i in range(step.outputs)])
    for name, declared in schema.attributes.items():
        if (value := step.attrs.get(name)) is not None:
            value = onnx.numpy_helper.from_array(value) if isinstance(value, np.ndarray) else value
            node.attribute.append(onnx.helper.make_attribute(name, value, None, int(declared.type)))
    return node


@_objecting()
def body_of(
    schema: Any, opset: int, attributes: dict[str, Any], inputs: Sequence[Any], outputs: Any
) -> Any:
    """Return the `FunctionProto` that defines an operator, if one does."""
    if versions := [v for v in schema.context_dependent_function_opset_versions if v <= opset]:
        node = _bare_node(schema, inputs, outputs)
        for name, attribute in attributes.items():
            node.attribute.append(attribute)
            node.attribute[-1].name = name  # It may have come from a function's caller.
        data = schema.get_context_dependent_function_with_opset_version(
            max(versions), node.SerializeToString(), [_type(x).SerializeToString() for x in inputs]
        )
    elif versions := schema.function_opset_versions:  # Some were defined only in later opsets.
        version = max((v for v in versions if v <= opset), default=min(versions))
        data = schema.get_function_with_opset_version(version)
    else:
        return None
    return onnx_library("onnx").FunctionProto.FromString(data) if data else None


@_objecting()
def inferred(step: Step, inputs: Sequence[Any]) -> list[Any]:
    """Return what ONNX infers for each result of a step, as a `TypeProto.Tensor`."""
    onnx, schema = onnx_library("onnx"), schema_of(step.op, step.opset)
    found = {}
    if schema is not None:
        node = node_of(schema, step, inputs)
        given = {name: x for name, x in zip(node.input, inputs, strict=True) if name}
        types = {name: _type(x) for name, x in given.items()}
        if step.op == "Resize" and "input3" in given and given["input3"]._shape in (None, (None,)):
            # Its inference takes an open number of sizes for 0.
            types["input3"] = type_of(
                np.int64, (len(step.attrs.get("axes") or inputs[0]._shape or ()),)
            )
        data = {n: onnx.numpy_helper.from_array(x.known) for n, x in given.items() if x.is_small}
        opsets = [onnx.helper.make_opsetid(schema.domain, step.opset)]
        infer = partial(onnx.shape_inference.infer_node_outputs, schema, node, opset_imports=opsets)
        try:
            found = infer(types, data)
        except onnx.shape_inference.InferenceError:  # Engines take more shapes than it does.
            for each in types.values():
                each.tensor_type.ClearField("shape")
            found = infer(types)
    return [found.get(f"output{i}", onnx.TypeProto()).tensor_type for i in range(step.outputs)]


def result_types(step: Step, inputs: Sequence[Any]) -> list[tuple[Shape | None, Any]]:
    """Return the dtypes of a step's results and, if they are sure, their ranks.

    Sizes are left to our own rules. Where ONNX has no answer, the dtype is the first input's.
    """
    results: list[tuple[Shape | None, Any]] = []
    for known in inferred(step, inputs):
        has_rank = known.HasField("shape") and len(known.shape.dim) <= MAX_RANK
        dtype = dtype_of(known.elem_type) if known.elem_type else inputs[0]._type
        results.append(((None,) * len(known.shape.dim) if has_rank else None, dtype))
    return results
