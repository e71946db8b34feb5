"""A hybridized block's graph, ready to run on its arguments and parameters."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from mxfront._core.accel import array
from mxfront._core.dialects import as_dialect, is_numpy
from mxfront._core.modes import switched
from mxfront._ir.graph import Node, output_name
from mxfront._ir.inference import uses_numpy
from mxfront._vm.executable import Executable
from mxfront.gluon._nesting import ONE, flatten, regroup, tensors_in, without_trailing_nones
from mxfront.ndarray import NDArray

if TYPE_CHECKING:
    from mxfront.gluon._hybrid import HybridBlock


class Compiled:
    """Knows, for each variable of a block's graph, the argument or the parameter that fills it."""

    def __init__(self, block: "HybridBlock") -> None:
        (inputs, outputs), known = block._cached_graph, block.collect_params()
        names = outputs.list_inputs()
        arguments = [each.name for each in inputs]
        own = [name for name in dict.fromkeys(names) if name not in arguments]
        if strangers := [name for name in own if name not in known]:
            raise AssertionError(
                f"the graph reads {', '.join(strangers[:10])}, which is neither an input nor a "
                "parameter of the block. Is a layer kept in a list, and so not registered?"
            )
        self.parameters = [known[name] for name in own]
        position = {name: i for i, name in enumerate([*arguments, *own])}
        self._order = [position[name] for name in names]
        self._name, self._in_format = block.name, without_trailing_nones(block._in_format)
        self._flat_count = len(inputs) if self._in_format == [ONE] * len(inputs) else None
        self._out_format, self.assumptions = block._out_format, block._assumptions or ()
        # A graph that was not traced on `mx.np` gives the dialect that it is given.
        traced = any(map(is_numpy, [*inputs, outputs]))
        self._gives_numpy = is_numpy(outputs) if traced else None
        holds_numpy = any(each._holds_numpy for each in self.parameters)
        self._is_numpy = traced or holds_numpy or uses_numpy(outputs._graph)
        self.executable = Executable(outputs._graph)

    def __call__(self, args: Sequence[object], first: NDArray, hook: "OpHook | None") -> Any:
        """Return the block's result for `args`, whose first array is `first`."""
        outputs = self.executable(self.inputs(args, first), hook)
        if first._dialect.strided_views:  # That of `mx.array_api`, which has no symbols.
            outputs = [array.dialect_view(each, first._dialect) for each in outputs]
        elif self._is_numpy:
            numpy = self._gives_numpy
            if numpy is None:
                numpy = any(map(is_numpy, tensors_in(args)))
            outputs = [as_dialect(each, numpy) for each in outputs]
        return outputs[0] if self._out_format == ONE else regroup(outputs, self._out_format)

    def inputs(self, args: Sequence[object], first: NDArray) -> list[NDArray]:
        """Return an array for each variable."""
        context = first._context
        values: list[Any] = list(args) if self._are_usual(args, context) else self._checked(args)
        if self.parameters:  # Most have this very object, which spares each a comparison.
            context = self.parameters[0].data(context)._context
        values += [parameter.data(context) for parameter in self.parameters]
        if self._is_numpy or type(first) is not NDArray:
            numpy = self._is_numpy or is_numpy(first)
            values = [as_dialect(each, numpy) for each in values]
        return list(map(values.__getitem__, self._order))

    def _are_usual(self, args: Sequence[Any], context: object) -> bool:
        """Say whether the arguments are, as the traced ones were, just arrays on one context."""
        for each in args:
            if not isinstance(each, NDArray) or each._context is not context:
                return False
        return len(args) == self._flat_count

    def _checked(self, args: Sequence[object]) -> list[NDArray]:
        """Return the arrays among arguments that are nested as the traced ones were."""
        leaves, form = flatten(args, "inputs")
        if (given := without_trailing_nones(form)) != self._in_format:
            raise ValueError(
                f"{self._name} was traced with arguments nested as {self._in_format}, but got "
                f"{given}: give it such arguments, or if it is no SymbolBlock, hybridize() again"
            )
        arrays = [each for each in leaves if each is not None]
        context = arrays[0]._context
        for other in arrays:
            if other._context is not context and other._context != context:
                raise ValueError(f"expected inputs on one context, got {context} and {other.ctx}")
        return arrays


@dataclass
class OpHook:
    """A watcher for the VM that tells a user's callback of each operator's arrays."""

    callback: Callable[[bytes, bytes, NDArray], object]
    with_inputs: bool

    def __call__(self, node: Node, inputs: Sequence[NDArray], outputs: Sequence[NDArray]) -> None:
        if not node.name:  # It is inside a function.
            return
        roles = node.operation.input_names(len(inputs)) if self.with_inputs else ()
        seen = [(f"{node.name}_{role}", x) for role, x in zip(roles, inputs, strict=False)]
        seen += [(output_name((node, i)), x) for i, x in enumerate(outputs)]
        with switched(recording=False, training=None):
            for name, value in seen:
                self.callback(name.encode(), node.operation.op.name.encode(), value.detach())
