"""A hybridized block's graph, ready to run on its arguments and parameters."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from mxfront._accel import array
from mxfront._faces import as_face, is_numpy
from mxfront._modes import switched
from mxfront.context import Context
from mxfront.gluon._nesting import tensors_in
from mxfront.gluon._parameter_dict import ParameterDict
from mxfront.ir.assumptions import Assumption
from mxfront.ir.graph import Node, output_name
from mxfront.ir.inference import uses_numpy
from mxfront.ndarray import NDArray
from mxfront.symbol import Symbol
from mxfront.vm.executable import Executable


class Compiled:
    """Knows, for each variable of the graph, the argument or the parameter that fills it."""

    def __init__(
        self,
        inputs: Sequence[Symbol],
        outputs: Symbol,
        known: ParameterDict,
        assumptions: Sequence[Assumption],
        out_format: Any,
    ) -> None:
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
        # A graph that was not traced on `mx.np` gives the kind of array that it is given.
        traced = any(map(is_numpy, [*inputs, outputs]))
        self._gives_numpy = is_numpy(outputs) if traced else None
        self._is_numpy = (
            traced
            or uses_numpy(outputs._graph)
            or any(each._holds_numpy for each in self.parameters)
        )
        self.executable = Executable(outputs._graph)
        self.assumptions, self.out_format = assumptions, out_format

    def inputs(self, arguments: Sequence[NDArray], context: Context) -> list[NDArray]:
        """Return an array for each variable."""
        values = [*arguments, *[parameter.data(context) for parameter in self.parameters]]
        if self._is_numpy or type(arguments[0]) is not NDArray:
            numpy = self._is_numpy or is_numpy(arguments[0])
            values = [as_face(each, numpy) for each in values]
        return [values[position] for position in self._order]

    def results(self, outputs: list[NDArray], arguments: Sequence[Any]) -> list[NDArray]:
        """Return the graph's outputs as the kind of array that the caller expects."""
        if not self._is_numpy:
            return outputs
        if (face := next(tensors_in(arguments))._face).strided_views:  # That of `mx.array_api`.
            return [array.reface(each, face) for each in outputs]
        numpy = self._gives_numpy
        if numpy is None:
            numpy = any(map(is_numpy, tensors_in(arguments)))
        return [as_face(each, numpy) for each in outputs]


@dataclass
class OpHook:
    """A watcher for the machine that tells a user's callback of each operator's arrays."""

    callback: Callable[[bytes, bytes, NDArray], Any]
    with_inputs: bool

    def __call__(self, node: Node, inputs: Sequence[Any], outputs: Sequence[Any]) -> None:
        if not node.name:  # It is inside a function.
            return
        roles = node.operation.input_names(len(inputs)) if self.with_inputs else ()
        seen = [(f"{node.name}_{role}", x) for role, x in zip(roles, inputs, strict=False)]
        seen += [(output_name((node, i)), x) for i, x in enumerate(outputs)]
        with switched(recording=False, training=None):
            for name, value in seen:
                self.callback(name.encode(), node.operation.op.name.encode(), value.detach())
