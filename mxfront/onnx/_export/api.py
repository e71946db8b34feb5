"""The exporter's public functions. The rest of it, and ONNX, load when one is called."""

import logging
import os
from typing import TYPE_CHECKING, Any

import numpy as np

from mxfront._ops.registry import all_operators

if TYPE_CHECKING:
    from mxfront.onnx._export.protos import Assembly

_logger = logging.getLogger("mxfront.onnx")


def export_model(
    sym: Any,
    params: Any = None,
    in_shapes: Any = None,
    in_types: Any = np.float32,
    onnx_file_path: Any = "model.onnx",
    verbose: bool = False,
    dynamic: bool = False,
    dynamic_input_shapes: Any = None,
    run_shape_inference: bool = False,
    input_type: Any = None,
    input_shape: Any = None,
    *,
    opset_version: int | None = None,
) -> Any:
    """Write what a model predicts as an ONNX file, and return `onnx_file_path`.

    Parameters
    ----------
    sym
        A symbol or its JSON file, a Gluon block, or a graph function.
    params
        The weights: a file, a dict, or a list of dicts. A block has its own. For a function, the
        arguments that are to be fixed, by name.
    in_shapes, in_types
        For each input a shape or an example, and a dtype: in a list, or a dict by name. One dtype
        serves for all. `input_shape` and `input_type` are their older names.
    verbose
        Whether to log what was written.
    dynamic, dynamic_input_shapes
        Whether to leave every size open; or shapes with None, or a name, for each open size.
    run_shape_inference
        Whether to store the type of every value.
    opset_version
        From 11 to 22. By default 17, or the first after it that has all which the model needs.

    Raises
    ------
    MXNetError
        With every node that cannot be exported. Nothing is then written.

    """
    path = os.fsdecode(onnx_file_path)
    shapes = in_shapes if input_shape is None else input_shape
    types = in_types if input_type is None else input_type
    model = converted(sym, params, shapes, types, dynamic_input_shapes, dynamic, opset_version)
    if run_shape_inference:
        model.store_types()
    model.save(path)
    if verbose:
        _logger.info("Wrote %s: %s", path, model)
    return onnx_file_path


def converted(
    model: Any,
    params: Any,
    shapes: Any,
    types: Any,
    opened: Any,
    opens_all: bool,
    opset: int | None,
) -> "Assembly":
    """Do what `export_model` does, short of writing a file."""
    from mxfront.onnx._export.graphs import assembled
    from mxfront.onnx._export.inputs import inputs_of
    from mxfront.onnx._export.sources import source_of

    source = source_of(model, params, opened if shapes is None else shapes)
    given = inputs_of(source, shapes, types, opened, opens_all)
    graph = source.graph
    inputs = {node: x for name, x in given.items() for node in source.variables(name)}
    weights = {n: source.weights[n.name] for n in graph.inputs if n.name in source.weights}
    return assembled(graph, inputs, weights, source.dialect, opset)


def get_operator_support(opset_version: int | None = None) -> list[str]:
    """Return the names of the operators that can be exported, at least for some attributes."""
    from mxfront.onnx._export.library import check_opset
    from mxfront.onnx._export.model import has_rule

    check_opset(opset_version)
    return sorted(name for name, op in all_operators().items() if has_rule(op))
