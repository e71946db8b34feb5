"""`export_model`: its arguments, and the graph and weights of each kind of model."""

import logging
import os
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from mxfront import ndarray as nd
from mxfront import symbol
from mxfront._core.accel import array
from mxfront._core.dtypes import as_any_dtype
from mxfront._formats import checkpoint
from mxfront._ir.graph import Graph
from mxfront._ops.registry import Array
from mxfront.ndarray._binding import working_dialect

_PATHS = (str, os.PathLike)
_logger = logging.getLogger("mxfront.onnx")


class _Source(NamedTuple):
    graph: Graph
    inputs: list[str]
    weights: Mapping[str, Array]
    dialect: array.Dialect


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
    """Write what a model predicts as an ONNX file, and return that file's path."""
    from mxfront.onnx._export.graphs import Input, assembled
    from mxfront.onnx._export.walking import needed_by

    shapes = in_shapes if input_shape is None else input_shape
    types = in_types if input_type is None else input_type
    if isinstance(sym, _PATHS):
        sym = symbol.load(checkpoint.companion(sym, params if isinstance(params, _PATHS) else None))
    weights = _weights(params)
    graph = sym._graph
    names = list(
        dict.fromkeys(n.name for n in needed_by(graph) if not n.operation and n.name not in weights)
    )
    types = types if isinstance(types, list | tuple) else [types] * len(names)
    opens = dynamic_input_shapes or [[None] * len(s) if dynamic else s for s in shapes]
    given = {
        n: Input(as_any_dtype(t), tuple(o), tuple(s))
        for n, t, o, s in zip(names, types, opens, shapes, strict=False)
    }
    inputs = {node: given[node.name] for node in graph.inputs if node.name in given}
    values = {node: weights[node.name] for node in graph.inputs if node.name in weights}
    assembled(graph, inputs, values, working_dialect(sym, shapes), opset_version).save(
        os.fspath(onnx_file_path)
    )
    return onnx_file_path


def _weights(params: Any) -> dict[str, Array]:
    if isinstance(params, _PATHS):
        params = nd.load(params) or {}
    groups = params if isinstance(params, list | tuple) else [params or {}]
    return {
        name.removeprefix("arg:").removeprefix("aux:"): np.asarray(getattr(values, "_view", values))
        for group in groups
        for name, values in group.items()
    }
