"""A symbol bound to arrays."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from mxfront._core.accel import array
from mxfront._core.devices import Context, usable
from mxfront._core.dialects import as_dialect, is_numpy, like
from mxfront._core.errors import MXNetError
from mxfront._core.locks import cached_property
from mxfront._core.modes import modes, switched
from mxfront._ir.functions import bodies_of
from mxfront._ir.graph import Graph, Node, output_name
from mxfront._ir.inference import infer_dtypes, infer_shapes, shape_from_mxnet
from mxfront._ops.inference import is_complete
from mxfront._vm.disassembly import disassemble
from mxfront._vm.executable import Executable, Specialized
from mxfront._vm.program import Watcher
from mxfront.base import _as_list
from mxfront.ndarray import _binding, _tape
from mxfront.ndarray._array import DIALECT as LEGACY
from mxfront.ndarray._calls import is_recorded
from mxfront.ndarray.ndarray import NDArray, zeros

__all__ = ["Executor"]

# A pickle holds what binds an executor again, and how far it has come. Stored ones may hold more.
_ARGUMENTS = "_symbol", "_ctx", "arg_arrays", "grad_arrays", "_grad_req", "aux_arrays", "_group2ctx"
_PROGRESS = "outputs", "_was_training", "_is_loading", "_is_repeatable", "_monitor"


class Executor:
    """Runs a graph on fixed arrays. Get one from `Symbol.bind` or `Symbol.simple_bind`.

    `arg_arrays`, `grad_arrays` and `aux_arrays` are in the order of the symbol's lists. Every
    `forward` writes to the same `outputs`, unless the data decides their shapes.
    """

    def __init__(
        self,
        symbol: Any,
        ctx: Context,
        args: Any,
        args_grad: Any,
        grad_req: Any,
        aux_states: Any,
        group2ctx: Mapping[str, Context] | None,
    ) -> None:
        graph: Graph = symbol._graph
        if not isinstance(ctx, Context):
            raise TypeError(f"expected a Context such as mx.cpu(), got {type(ctx).__name__}")
        for context in (ctx, *(group2ctx or {}).values()):
            usable(context)
        self._symbol, self._graph, self._ctx, self._group2ctx = symbol, graph, ctx, group2ctx
        self.arg_arrays: list[NDArray] = _binding.matched("args", args, graph.arguments)
        grads = _binding.matched("args_grad", args_grad or {}, graph.arguments, optional=True)
        self.grad_arrays: list[NDArray | None] = grads
        states = _binding.matched("aux_states", aux_states or {}, graph.auxiliary)
        self.aux_arrays: list[NDArray] = states
        self._grad_req = _binding.requests(grad_req, graph.arguments)

        variables = [*graph.arguments, *graph.auxiliary]
        bound = dict(zip(variables, [*self.arg_arrays, *self.aux_arrays], strict=True))
        self._gives_numpy = is_numpy(symbol)
        given = {node: x.shape for node, x in bound.items()}
        self._dialect = _binding.working_dialect(symbol, given.values(), bound.values())
        shapes: list[Any] = infer_shapes(graph, given, self._dialect.least_rank)
        dtypes = infer_dtypes(graph, {node: x._type for node, x in bound.items()})
        signature = tuple((x.shape, x._type, self._dialect) for x in bound.values())
        self._compiled = Specialized(_with_states(graph), variables, signature, ctx)
        self._programs: Executable | None = None  # Those of the executors that are made from it.
        self._execute: Executable | Specialized = self._compiled
        self._watcher: Watcher | None = None
        self._monitor: tuple[Callable[[str, NDArray], Any], bool] | None = None
        self._is_loading = False  # Weights were copied in, and are not yet known to be complete.
        self.outputs: list[NDArray] = [
            self._new_output(shapes[slot] if is_complete(shapes[slot]) else (0,), dtypes[slot])
            for slot in graph.numbering.heads
        ]
        self._recorded: list[NDArray] | None = None  # The last outputs, if they are on the tape.
        self._leaves: list[Any] = []  # The places on that tape of the arguments with gradients.
        self._was_training = False
        self._is_repeatable = True  # Another run would give what `outputs` holds.
        # `backward` repeats a run that was not recorded, which would draw other numbers.
        bodies = bodies_of(graph) if self._differentiated() else []
        operations = [node.operation for body in bodies for node in body.nodes if node.operation]
        drawing = [each for each in operations if each.is_random]
        self._draws_in_training = bool(drawing)
        self._draws_in_prediction = any(each.is_random_in_prediction for each in drawing)

    def __getstate__(self) -> dict[str, Any]:
        arrays = [*self.arg_arrays, *self.grad_arrays, *self.aux_arrays, *self.outputs]
        return {name: getattr(self, name) for name in _ARGUMENTS + _PROGRESS} | {
            "arrays": [(x, x.context, _binding.is_blank(x)) for x in arrays if x is not None]
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        for each, context, blank in state.get("arrays", ()):
            each._context = context  # An array's pickle has none. In place, as others may share it.
            if blank:
                _binding.mark_blank(each)
        Executor.__init__(self, *(state[name] for name in _ARGUMENTS))
        vars(self).update({name: state[name] for name in _PROGRESS if name in state})
        if self._monitor is not None:
            self.set_monitor_callback(*self._monitor)

    @cached_property
    def arg_dict(self) -> dict[str, NDArray]:
        """The arguments by name."""
        return _by_name([node.name for node in self._graph.arguments], self.arg_arrays)

    @cached_property
    def grad_dict(self) -> dict[str, NDArray | None]:
        """The arguments' gradients by name; None where there is none."""
        return _by_name([node.name for node in self._graph.arguments], self.grad_arrays)

    @cached_property
    def aux_dict(self) -> dict[str, NDArray]:
        """The auxiliary states by name."""
        return _by_name([node.name for node in self._graph.auxiliary], self.aux_arrays)

    @property
    def output_dict(self) -> dict[str, NDArray]:
        """The outputs by name."""
        return _by_name(self._symbol.list_outputs(), self.outputs)

    def forward(self, is_train: bool = False, **kwargs: Any) -> list[NDArray]:
        """Copy `kwargs` (NDArrays or NumPy arrays) into the arguments, and compute `outputs`."""
        with switched(recording=False, training=None):
            if kwargs:
                self._drop_tape()
                self._feed(kwargs)
            if self._is_loading:
                self._require_weights()
            draws = self._draws_in_training if is_train else self._draws_in_prediction
            self._was_training, self._is_repeatable = bool(is_train), not draws
            results = self._run(self.aux_arrays, record=self._was_training or draws)
            for position, result in enumerate(results):
                if not isinstance(result, NDArray):
                    kind = type(result).__name__
                    raise MXNetError(f"expected output {position} to be an array, got {kind}")
                old = self.outputs[position]
                if old.shape != result.shape or old._type is not result._type:
                    self.outputs[position] = self._new_output(result.shape, result._type)
                self.outputs[position][...] = result
        return self.outputs

    def backward(self, out_grads: Any = None, is_train: bool = True) -> None:
        """Compute `grad_arrays` for the last `forward`, given the outputs' gradients.

        These are an array, a list, or a dict by output name. Loss heads need none. An argument
        that the run did not use has a gradient of zero.
        """
        if not self._differentiated():
            return
        if self._recorded is None and not self._is_repeatable:
            raise MXNetError("the random numbers of the last run are gone: call forward again")
        heads = self._recorded or self._run([x.copy() for x in self.aux_arrays], record=True)
        if isinstance(out_grads, Mapping):
            out_grads = [out_grads[name] for name in self._symbol.list_outputs()]
        # Like MXNet, take no notice of gradients beyond the last output.
        given = [*_as_list(out_grads), *[None] * len(heads)][: len(heads)]
        pairs = [pair for pair in zip(heads, given, strict=True) if is_recorded(pair[0])]
        reached = [h for h, _ in pairs]
        if reached:
            _tape.backward(reached, [g for _, g in pairs], True, is_train)
        written = {id(leaf.grad) for leaf in self._leaves if leaf.fresh}
        for leaf in self._leaves:
            if leaf.grad_req == "write" and id(leaf.grad) not in written:
                leaf.grad[...] = 0

    def copy_params_from(
        self,
        arg_params: Mapping[str, NDArray],
        aux_params: Mapping[str, NDArray] | None = None,
        allow_extra_params: bool = False,
    ) -> None:
        """Copy values into the arguments and auxiliary states of the same names.

        `forward` then raises while a weight that `simple_bind` made is still without a value.
        """
        self._is_loading = True
        for values, targets in ((arg_params, self.arg_dict), (aux_params or {}, self.aux_dict)):
            for name, value in values.items():
                if name not in targets:
                    if not allow_extra_params:
                        raise ValueError(f"the graph has no place for the parameter {name!r}")
                elif value.shape != targets[name].shape:
                    raise MXNetError(
                        f"expected shape {targets[name].shape} for {name}, got {value.shape}"
                    )
                else:
                    value.copyto(targets[name])

    def reshape(
        self, partial_shaping: bool = False, allow_up_sizing: bool = False, **kwargs: Any
    ) -> "Executor":
        """Return an executor for new shapes of some arguments, on this one's memory.

        Other arrays may change shape only with `partial_shaping`. An array may grow, and so stop
        being shared, only with `allow_up_sizing`.
        """
        graph = self._graph
        if unknown := kwargs.keys() - self.arg_dict.keys():
            raise MXNetError(f"reshape: the graph has no argument {min(unknown)!r}")
        named = [node for node in graph.arguments if node.name in kwargs]
        given = {node: shape_from_mxnet(kwargs[node.name], modes.np_shape) for node in named}
        shapes: list[Any] = infer_shapes(graph, given, self._dialect.least_rank)

        def resized(node: Node, old: NDArray | None) -> NDArray | None:
            shape = shapes[graph.slot_of[node]]
            if not is_complete(shape):
                raise MXNetError(f"reshape: cannot infer the shape of {node.name}")
            if old is None or old.shape == shape:
                return old
            change = f"reshape: {node.name} would go from {old.shape} to {shape}, which needs"
            if node not in given and not partial_shaping:
                raise MXNetError(f"{change} partial_shaping=True")
            if math.prod(shape) <= old.size:
                return _binding.leading_part(old, shape)
            if not allow_up_sizing:
                raise MXNetError(f"{change} allow_up_sizing=True")
            return like(zeros(shape, old.context, old.dtype), old)

        args = list(map(resized, graph.arguments, self.arg_arrays))
        grads = list(map(resized, graph.arguments, self.grad_arrays))
        aux = list(map(resized, graph.auxiliary, self.aux_arrays))
        other = Executor(self._symbol, self._ctx, args, grads, self._grad_req, aux, self._group2ctx)
        other._is_loading = self._is_loading
        other._share_programs(self)
        for position, (old, new) in enumerate(zip(self.outputs, other.outputs, strict=True)):
            if 0 < new.size <= old.size:
                other.outputs[position] = _binding.leading_part(old, new.shape)
        return other

    def set_monitor_callback(
        self, callback: Callable[[str, NDArray], Any], monitor_all: bool = False
    ) -> None:
        """Have `forward` call `callback(name, array)` for outputs; `monitor_all` adds inputs."""

        def watch(node: Node, inputs: Sequence[NDArray], outputs: Sequence[NDArray]) -> None:
            if not node.name:  # It is inside a function.
                return
            seen = []
            roles = node.operation.input_names(len(inputs)) if monitor_all else ()
            for role, (source, _), value in zip(roles, node.inputs, inputs, strict=False):
                seen += [(source.name, value)] * (source.operation is None)
                seen.append((f"{node.name}_{role}", value))
            seen += [(output_name((node, i)), value) for i, value in enumerate(outputs)]
            with switched(recording=False, training=None):
                for name, value in seen:
                    callback(name, value.detach())

        self._watcher, self._monitor = watch, (callback, monitor_all)

    def debug_str(self) -> str:
        """Return the program as text, with a line for each instruction."""
        code = self._compiled.program.code
        return disassemble(code.function, code)

    def _share_programs(self, lender: "Executor") -> None:
        """Share what does not depend on the shapes with an executor that has the same weights."""
        graph = self._graph
        if lender._graph is graph and _with_states(graph) is graph:
            variables = [*graph.arguments, *graph.auxiliary]
            lender._programs = lender._programs or Executable(graph, variables)
            self._execute = self._programs = lender._programs

    def _drop_tape(self) -> None:
        """Let go of the last run, so that writing to the arguments need not copy them first."""
        self._recorded = None

    def _new_output(self, shape: tuple[int, ...], dtype: Any) -> NDArray:
        output: NDArray = array.wrap(np.zeros(shape, dtype or np.float32), self._dialect, self._ctx)
        return as_dialect(output, self._gives_numpy)

    def _feed(self, values: Mapping[str, Any]) -> None:
        arguments = self.arg_dict
        for name, value in values.items():
            if not hasattr(value, "shape"):
                raise ValueError(f"expected an array for {name}, got {type(value).__name__}")
            if name not in arguments:
                raise TypeError(f"the graph has no argument {name!r}")
            if value.shape != arguments[name].shape:
                raise ValueError(
                    f"expected shape {arguments[name].shape} for {name}, got {value.shape}"
                )
            arguments[name][...] = value

    def _require_weights(self) -> None:
        variables = [*self._graph.arguments, *self._graph.auxiliary]
        pairs = zip(variables, [*self.arg_arrays, *self.aux_arrays], strict=True)
        if absent := [f"{node.name} {x.shape}" for node, x in pairs if _binding.is_blank(x)]:
            raise MXNetError(
                f"copy_params_from was given no value for {', '.join(absent)}. Where zeros are "
                "meant, write them to the array in arg_dict or aux_dict"
            )
        self._is_loading = False

    def _differentiated(self) -> list[int]:
        pairs = enumerate(zip(self.grad_arrays, self._grad_req, strict=True))
        return [i for i, (grad, request) in pairs if grad is not None and request != "null"]

    def _run(self, aux: list[NDArray], record: bool) -> list[NDArray]:
        inputs = [*self.arg_arrays, *aux]
        if self._dialect is not LEGACY:
            inputs = [array.dialect_view(each, self._dialect) for each in inputs]
        variables = self._differentiated() if record else []
        if variables:
            inputs = [each.detach() for each in inputs]
            for i in variables:
                _tape.mark(inputs[i], self.grad_arrays[i], self._grad_req[i])
        self._recorded, self._leaves = None, [_tape.leaf_of(inputs[i]) for i in variables]
        with switched(recording=bool(variables), training=self._was_training):
            results = self._execute(inputs, self._watcher)
        self._recorded = results if variables else None
        return results


def _with_states(graph: Graph) -> Graph:
    """Return a graph in which each kernel that asks for `node_state` keeps it between runs."""
    if not any(n.operation and "node_state" in n.operation.op.supplied for n in graph.nodes):
        return graph
    copy = Graph(graph.copied({node: (node, 0) for node in graph.inputs}))
    for node in copy.nodes:
        if node.operation and "node_state" in node.operation.op.supplied:
            node.operation = node.operation.with_state()
    return copy


def _by_name(names: Sequence[str], arrays: Sequence[Any]) -> dict[str, Any]:
    found = dict(zip(names, arrays, strict=True))
    if len(found) < len(names):
        raise ValueError("some names are used twice, so the arrays cannot be listed by name")
    return found
