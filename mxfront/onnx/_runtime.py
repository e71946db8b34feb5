"""The backend "onnxruntime", which exports each part and runs it in a session of its own."""

import ctypes
import os
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any
from weakref import WeakSet

import numpy as np

from mxfront._core import dialects, threads
from mxfront._core.dtypes import FLOATS, DType
from mxfront._core.errors import MXNetError
from mxfront._core.extras import onnx_library
from mxfront._ir import graph as ir
from mxfront._ir.offload import Backend, register_backend
from mxfront._ir.view.graph import Graph, Node, Value
from mxfront._ops.operation import Operation
from mxfront._ops.registry import Array
from mxfront.ndarray._array import DIALECT as LEGACY
from mxfront.onnx._export.graphs import ExportError, assembled
from mxfront.onnx._export.inferred import Input
from mxfront.onnx._export.library import DTYPE_OF
from mxfront.onnx._export.protos import Assembly

runtime = onnx_library("onnxruntime")

_Types = tuple[tuple[Any, DType], ...]  # Shapes and dtypes.
_CPU = "CPUExecutionProvider"
_FATAL = 4  # A level of its log. What fails is raised anyway.
_SETTINGS = {
    "session.force_spinning_stop": "1",  # Its threads sleep once a run ends, and ours can work.
    "session.x64quantprecision": "1",  # Or sums of int8 products saturate, short of VNNI.
}

_sessions: WeakSet[Any] = WeakSet()


@register_backend("onnxruntime")
class OnnxRuntime(Backend):
    """`providers` and `provider_options` are those of `onnxruntime.InferenceSession`."""

    thread_safe = True

    def __init__(
        self,
        providers: str | Sequence[Any] = (_CPU,),
        provider_options: Sequence[Mapping[str, Any]] | None = None,
    ) -> None:
        listed = [providers] if isinstance(providers, str) else list(providers)
        self._providers = {"providers": listed, "provider_options": provider_options}
        self._names = [each if isinstance(each, str) else each[0] for each in listed]
        installed = runtime.get_available_providers()
        if not listed or not set(self._names) <= set(installed):
            raise MXNetError(
                f"expected some of the providers that are installed, {', '.join(installed)}; "
                f"got {self._names}"
            )

    def accepts(self, node: Node) -> bool:
        operation = node._ir.operation
        visible = node.outputs[: operation.num_visible]
        if reason := _refusal(operation, _types(node.inputs), _types(visible)):
            raise NotImplementedError(reason)
        return True

    def compile(self, part: Graph, weights: Mapping[str, Array]) -> Callable[..., Any]:
        fed = {value: i for i, value in enumerate(part.inputs) if value.name not in weights}
        model = assembled(
            part._ir,
            _inputs([value.node._ir for value in fed], _types(fed)),
            {value.node._ir: weights[value.name] for value in part.inputs if value not in fed},
            _dialect([value.shape for value in part.values]),
        )
        session = _session(model, **self._providers)
        # Where a provider cannot load its own libraries, ONNX Runtime only logs that.
        if absent := [name for name in self._names if name not in session.get_providers()]:
            raise MXNetError(f"{absent[0]} is installed, but did not start")
        names = [each.name for each in session.get_inputs()]
        positions = dict(zip(names, fed.values(), strict=True))
        return lambda *inputs: session.run(None, {name: inputs[i] for name, i in positions.items()})


def _types(values: Iterable[Value]) -> Any:
    return tuple([(value.shape, value.dtype) for value in values])


def _inputs(variables: Sequence[ir.Node], types: _Types) -> dict[ir.Node, Input]:
    pairs = zip(variables, types, strict=True)
    return {variable: Input(dtype, shape, shape) for variable, (shape, dtype) in pairs}


def _dialect(shapes: Sequence[Any]) -> Any:
    """Lowered nodes mean the same in every dialect, unless a result has no axes."""
    return dialects.numpy()._array.DIALECT if () in shapes else LEGACY


def _session(model: Assembly, **providers: Any) -> Any:
    options = runtime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads.count(), _FATAL
    for key, value in _SETTINGS.items():
        options.add_session_config_entry(key, value)
    if model.is_large:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            model.save(path := os.path.join(folder, "part.onnx"))
            session = runtime.InferenceSession(path, options, enable_fallback=0, **providers)
    else:
        data = model.model().SerializeToString()
        session = runtime.InferenceSession(data, options, enable_fallback=0, **providers)
        session._model_bytes = None  # One more copy of the weights, which only a fallback reads.
    _sessions.add(session)
    return session


@lru_cache(maxsize=4096)
def _refusal(operation: Operation, inputs: _Types, outputs: _Types) -> str | None:
    """Return why a node cannot be run. Only a trial tells for which dtypes there are kernels.

    Every other provider leaves to the processor's what it lacks, so that one decides.
    """
    given = _inputs([ir.Node(None, (), f"input{i}") for i in range(len(inputs))], inputs)
    node = ir.Node(operation, tuple([(variable, 0) for variable in given]), "node")
    graph = ir.Graph(ir.outputs_of(node)[: len(outputs)])
    try:
        model = assembled(graph, given, {}, _dialect([shape for shape, _ in inputs + outputs]))
    except ExportError as error:
        return "; ".join(error.reasons.values()) or str(error)
    if narrow := _narrowed(model, {dtype for _, dtype in inputs + outputs}):
        return f"it would work in {narrow.__name__}"
    try:
        session = _session(model, providers=[_CPU])
        ones = {f"input{i}": np.ones(shape, dtype) for i, (shape, dtype) in enumerate(inputs)}
        results = session.run(None, ones)
    except Exception as error:  # noqa: BLE001 - Its errors have no other class in common.
        return str(error).strip()
    found = tuple([(result.shape, np.dtype(result.dtype.name).type) for result in results])
    return None if found == outputs else f"it would give {found} for {outputs}"


def _narrowed(model: Assembly, own: set[DType]) -> DType | None:
    """Return the float in which a node's model works for want of a kernel, if that loses digits."""
    casts = [node for node in model.model().graph.node if node.op_type == "Cast"]
    others = {DTYPE_OF[node.attribute[0].i] for node in casts}.intersection(FLOATS) - own
    return next((x for x in others if not all(np.can_cast(each, x) for each in own)), None)


def _keep_inherited() -> None:
    """Freeing a session waits for its threads, which a forked child lacks. So it never may."""
    for session in _sessions:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(session))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_keep_inherited)
