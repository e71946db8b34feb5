"""Blocks that run on arrays and on symbols alike, and so can run as one graph."""

from collections.abc import Callable, Sequence
from functools import partial
from types import SimpleNamespace
from typing import Any

from numpy.typing import DTypeLike

from mxfront import model, symbol
from mxfront._core.dialects import as_dialect, is_numpy, like
from mxfront._core.locks import fork_safe_lock
from mxfront._core.modes import modes, switched
from mxfront._core.numpy_mode import np_shape
from mxfront._formats.files import StrPath
from mxfront._ir import offload
from mxfront._ir.assumptions import Assumption, broken
from mxfront._ir.inference import infer_dtypes, infer_shapes
from mxfront._ops.inference import is_complete
from mxfront.gluon import _watching
from mxfront.gluon._block import Block
from mxfront.gluon._compiled import Compiled, OpHook
from mxfront.gluon._nesting import Form, flatten, nested, regroup, tensors_in, to_numpy
from mxfront.gluon._types import ND, SYM, Namespace
from mxfront.gluon.parameter import DeferredInitializationError, Parameter, ParameterDict
from mxfront.ndarray import NDArray
from mxfront.ndarray._binding import working_dialect
from mxfront.symbol import Symbol

# Held while a block is traced or its parameters are made, which several threads may ask for.
_first_call = fork_safe_lock()

_is_array = partial(type.__instancecheck__, NDArray)

_ENGINE_FLAGS = frozenset(
    {"static_alloc", "static_shape", "inline_limit", "forward_bulk_size", "backward_bulk_size"}
)


class HybridBlock(Block):
    """A block whose `hybrid_forward(F, x, ...)` works with `F` as `mx.nd` and as `mx.sym`.

    After `hybridize()`, the first call traces it to a graph, and every call runs that graph.
    An operator's result has the dialect of its first input, so one layer serves `mx.np` too.
    """

    # What the graph rests on. A copy has None, since its graph was traced on other objects.
    _assumptions: Sequence[Assumption] | None = None
    _traced_on_numpy: bool | None = None
    _traced_only_layers = False
    _choice: offload.Choice | None = None  # Of backends, for every graph that is traced.
    _converts_inputs = False  # If its first input is of `mx.np`, the others are made so too.

    def __init__(self, prefix: str | None = None, params: ParameterDict | None = None) -> None:
        super().__init__(prefix=prefix, params=params)
        self._active = False
        self._cached_graph: Any = ()  # The input variables, and a symbol of the outputs.
        self._cached_op: Compiled | None = None
        self._assumptions = ()
        self._in_format: Form | None = None
        self._out_format: Form | None = None
        self._op_hook: OpHook | None = None

    def __getstate__(self) -> dict[str, Any]:
        hook = self._op_hook and SimpleNamespace(**vars(self._op_hook))
        state = vars(self) | {"_cached_op": None, "_assumptions": None, "_op_hook": hook}
        return state | {"_choice": self._choice.requests} if self._choice else state

    def __setstate__(self, state: dict[str, Any]) -> None:
        hook = state.get("_op_hook")
        vars(self).update(state, _op_hook=hook and OpHook(**vars(hook)))
        if requests := state.get("_choice"):
            self._choice = offload.Choice(requests)

    def _clear_cached_op(self) -> None:
        """Forget the graph, so that the next call traces the block again."""
        self._cached_graph, self._cached_op, self._assumptions = (), None, ()

    def register_child(self, block: Block, name: str | None = None) -> None:
        if not isinstance(block, HybridBlock):
            raise ValueError(
                f"a HybridBlock's children must be HybridBlocks, which {type(block).__name__} is "
                "not. For a Sequential, use HybridSequential"
            )
        super().register_child(block, name)
        _watching.changed(self)
        self._clear_cached_op()

    def _register_parameter(self, name: str, parameter: Parameter) -> None:
        super()._register_parameter(name, parameter)
        _watching.changed(self)
        self._clear_cached_op()

    def hybridize(
        self, active: bool = True, backend: str | None = None, clear: bool = True, **kwargs: Any
    ) -> None:
        """Run as a graph from the next call on or, if not `active`, stop doing so.

        Without `clear`, a graph that was traced already stays, and so do its backends.
        `static_alloc`, `static_shape`, `inline_limit` and the bulk sizes only tune MXNet's engine,
        and are ignored. Other keywords are options of the `backend`: see docs/offload.md.
        """
        options = {key: value for key, value in kwargs.items() if key not in _ENGINE_FLAGS}
        if backend is None and options:
            raise TypeError(f"hybridize got the unknown option {min(options)!r}")
        choice = None if backend is None else offload.chosen(backend, options)
        self._active = active
        if clear:
            self._clear_cached_op()
            self._choice = None
        if backend is not None:
            if clear:  # The graph of a `SymbolBlock` stays, and may have marks.
                self._choose(None)
            self._choose(choice)
        super().hybridize(active, **{key: kwargs[key] for key in kwargs.keys() - options.keys()})

    def _choose(self, choice: offload.Choice | None) -> None:
        with _first_call:
            self._choice = offload.added(self._choice, choice)
            if self._cached_graph and (choice or offload.is_marked(self._cached_graph[1]._graph)):
                inputs, outputs = self._cached_graph
                self._cached_graph, self._cached_op = (inputs, outputs._for_backend(choice)), None

    def optimize_for(
        self, x: Any, *args: Any, backend: str | None = None, clear: bool = False, **kwargs: Any
    ) -> None:
        """Hybridize, and prepare now what the first prediction on such inputs would."""
        self.hybridize(True, backend, clear, **kwargs)
        args = x, *args
        first = first_tensor(args)
        with switched(recording=False, training=False):
            compiled = self._graph_for(args, first)
            compiled.executable.prepare(compiled.inputs(args, first))

    def cast(self, dtype: DTypeLike) -> None:
        _watching.changed(self)
        self._clear_cached_op()
        super().cast(dtype)

    def register_op_hook(self, callback: Callable[..., Any], monitor_all: bool = False) -> None:
        """Have the graph call `callback(name, operator, array)` for every operator's outputs.

        `monitor_all` adds the inputs. The names are bytes, as in MXNet.
        """
        self._op_hook = OpHook(callback, monitor_all)
        super().register_op_hook(callback, monitor_all)

    def infer_shape(self, *args: object) -> None:
        """Complete the parameters' shapes from those of the arguments."""
        least_rank = working_dialect(self._get_graph(*args)[1], (), tensors_in(args)).least_rank
        with np_shape(False):  # For a parameter, 0 is unknown in either mode.
            inferred = self._inferred(partial(infer_shapes, least_rank=least_rank), "shape", args)
        for parameter, shape in inferred:
            if is_complete(shape):
                parameter.shape = shape

    def infer_type(self, *args: object) -> None:
        """Set the parameters' dtypes from those of the arguments."""
        for parameter, dtype in self._inferred(infer_dtypes, "dtype", args):
            if dtype is not None and dtype != parameter.dtype:
                parameter.dtype = dtype

    def _inferred(
        self, infer: Callable[..., Sequence[Any]], fact: str, args: Sequence[object]
    ) -> list[tuple[Parameter, Any]]:
        inputs, outputs = self._get_graph(*args)
        given = zip(inputs, tensors_in(args), strict=True)
        known = {var.name: getattr(x, fact) for var, x in given}
        graph, parameters = outputs._graph, self.collect_params()
        known |= {name: getattr(p._data[0], fact) for name, p in parameters.items() if p._data}
        found = infer(graph, {node: known.get(node.name) for node in graph.inputs})
        return [
            (parameters[node.name], found[slot])
            for node, slot in graph.slot_of.items()
            if node.name in parameters
        ]

    def _get_graph(self, *args: object) -> tuple[list[Symbol], Symbol]:
        """Return `_cached_graph`, tracing the block for arguments like these if there is none."""
        with _first_call:
            if not self._cached_graph:
                given, form = tensors_in(args), flatten(args, "inputs")[1]
                names = ["data"] if len(given) == 1 else [f"data{i}" for i in range(len(given))]
                inputs = list(map(like, map(symbol.var, names), given))
                named = _watching.named_in(self)
                result = self._traced(regroup(inputs, form))
                outputs, self._out_format = flatten(result, "outputs")
                group = symbol.Group(x for x in outputs if x is not None)
                self._in_format, self._traced_on_numpy = form, any(map(is_numpy, given[:1]))
                self._traced_only_layers = not _watching.has_users_code(self)
                self._assumptions = _watching.still_assumed(self, named, group._graph)
                marked = group._for_backend(self._choice) if self._choice else group
                self._cached_graph = inputs, marked
            variables, graph = self._cached_graph
            return variables, graph

    def _traced(self, args: Sequence[object]) -> Any:
        earlier, modes.tracing = modes.tracing, True
        try:
            return self._on_symbols(args)
        finally:
            modes.tracing = earlier

    def _on_symbols(self, args: Sequence[object]) -> Any:
        numpy = any(map(is_numpy, tensors_in(args)))
        variables = {name: as_dialect(each.var(), numpy) for name, each in self._reg_params.items()}
        with self.name_scope():
            return self.hybrid_forward(SYM, *args, **variables)

    def _complete(self, parameters: Sequence[Parameter], args: Sequence[object]) -> None:
        """Make the values of parameters that were waiting for their shapes."""
        with _first_call:
            if any(each._deferred_init and not each._is_sized for each in parameters):
                try:
                    self.infer_shape(*args)
                except (RuntimeError, AssertionError) as error:
                    raise ValueError(
                        f"cannot infer the shapes of the parameters of {self.name}: {error}"
                    ) from error
            for parameter in parameters:
                parameter._finish_deferred_init()

    def _graph_for(self, args: Sequence[object], first: NDArray) -> Compiled:
        """Return the graph for a call, tracing the block if there is none that still holds."""
        compiled, numpy = self._cached_op, type(first) is not NDArray and is_numpy(first)
        is_other_dialect = self._traced_on_numpy is (not numpy)
        if compiled and not is_other_dialect and not broken(compiled.assumptions):
            return compiled
        with _first_call:  # Another thread may have been first, so all is checked again.
            is_outdated = self._assumptions is None or broken(self._assumptions)
            if is_outdated or self._traced_on_numpy is (not numpy):
                self._clear_cached_op()
            if self._cached_op is None:
                self._get_graph(*args)
                compiled = Compiled(self)
                self._complete(compiled.parameters, args)
                compiled.inputs(args, first)  # It is kept only once all parameters have values.
                self._cached_op = compiled
            return self._cached_op

    def export(self, path: StrPath, epoch: int = 0, remove_amp_cast: bool = True) -> None:
        """Write the graph and the weights as a checkpoint, for `SymbolBlock.imports` or Module."""
        if not self._cached_graph:
            raise RuntimeError(
                "export needs a graph: call hybridize(), then the block on arrays of mx.nd or mx.np"
            )
        if broken(each for each in self._assumptions or () if each.name != _watching.MODE):
            args = regroup(self._cached_graph[0], self._in_format)
            self._clear_cached_op()
            self._get_graph(*args)
        outputs, parameters = self._cached_graph[1], self.collect_params()
        arguments, states = (
            {name: parameters[name]._reduce() for name in names if name in parameters}
            for names in (outputs.list_arguments(), outputs.list_auxiliary_states())
        )
        model.save_checkpoint(path, epoch, outputs, arguments, states, remove_amp_cast)

    def forward(self, x: Any, *args: Any) -> Any:
        """Call `hybrid_forward` with the parameters, or run the graph."""
        inputs = x, *args
        are_arrays = isinstance(x, NDArray) and (not args or all(map(_is_array, args)))
        first = x if are_arrays else first_tensor(inputs)
        if isinstance(first, Symbol):
            return self._on_symbols(inputs)
        if self._active and self._has_graph_for(first):
            return self._graph_for(inputs, first)(inputs, first, self._op_hook)
        context, own = first._context, self._reg_params
        try:
            arrays = {name: parameter.data(context) for name, parameter in own.items()}
        except DeferredInitializationError:
            self._complete([*self.params.values(), *own.values()], inputs)
            arrays = {name: parameter.data(context) for name, parameter in own.items()}
        if type(first) is not NDArray and is_numpy(first):
            arrays = {name: to_numpy(each) for name, each in arrays.items()}
            if self._converts_inputs:
                inputs = nested(to_numpy, inputs)
            return _of_one_dialect(self.hybrid_forward(ND, *inputs, **arrays))
        return self.hybrid_forward(ND, *inputs, **arrays)

    def _has_graph_for(self, x: NDArray) -> bool:
        """No symbols follow the rules of `mx.array_api`, which only the user's code can observe."""
        if not x._dialect.strided_views:
            return True
        compiled = self._cached_op
        if compiled and self._traced_only_layers and not broken(compiled.assumptions):
            return True
        return not _watching.has_users_code(self)

    def hybrid_forward(self, F: Namespace, x: Any, *args: Any, **kwargs: Any) -> Any:
        """Compute the output with the operators of `F`. The parameters come as keywords."""
        raise NotImplementedError(f"{type(self).__name__} does not define hybrid_forward")


def first_tensor(args: Sequence[object]) -> Any:
    """Return the first array or symbol among a block's arguments, which must not have both."""
    tensors = tensors_in(args)
    if not tensors:
        kinds = ", ".join(type(each).__name__ for each in args)
        raise ValueError(f"expected an NDArray or a Symbol among a block's inputs, got {kinds}")
    if len({isinstance(each, Symbol) for each in tensors}) > 1:
        raise ValueError("a block's inputs must be all arrays or all symbols, not some of each")
    return tensors[0]


def _of_one_dialect(outputs: Any) -> Any:
    """Return a block's outputs, unless in NumPy mode they mix dialects, as no graph's can."""
    several = isinstance(outputs, list | tuple)
    if several and modes.np_array and len(set(map(is_numpy, tensors_in(outputs)))) > 1:
        raise TypeError("expected a block to give arrays of mx.np or of mx.nd, got some of each")
    return outputs
