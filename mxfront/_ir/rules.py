"""An operator's gradient as more graph, by the same rules that differentiate arrays."""

from collections.abc import Callable, Collection, Container, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from mxfront._core.accel import traversal
from mxfront._ir.graph import Entry, Graph, Node, outputs_of
from mxfront._ir.spelling import Signs, Spelling, spelling_of
from mxfront._ops.arithmetic import BINARY
from mxfront._ops.derivative import Derivative, derivatives_of
from mxfront._ops.elementwise import converted
from mxfront._ops.inference import dtype_like, shape_like
from mxfront._ops.namespaces import Operators, arrange
from mxfront._ops.operation import bind
from mxfront._ops.reductions import _sum_to
from mxfront._ops.registry import Array, Function, Operator, op


@op(infer=shape_like(0), dtype=dtype_like(0), axisless=True)
def _fit(like: Array, data: Array, *, final: bool = False) -> Array:
    """Undo a broadcast and a promotion: give the gradient `data` the shape and dtype of `like`.

    In a graph, `like` may be a number. A `final` one is an input, which may be data too.
    """
    return converted(_sum_to(data, like), like.dtype.type)


_fit.gradient("data")(lambda F, grad, data_like: F._fit(data_like, F._stretch_to(grad, data_like)))
FIT = _fit


def _function(kind: type["_Value"], op: Operator, name: str = "") -> Function:
    def function(*args: Any, **kwargs: Any) -> Any:
        named, loose, given = arrange(op, args, kwargs, kind, ())
        operation = bind(op, given)
        node = Node(operation, tuple(value.entry for value in (*named.values(), *loose)))
        outputs = [kind((node, output)) for output in range(operation.num_visible)]
        return outputs[0] if len(outputs) == 1 else outputs

    return function


class _Value(Signs):
    """An output of a node, as a gradient rule sees it: its arithmetic broadcasts."""

    promoting: tuple[str, ...] = ()

    def __init__(self, entry: Entry) -> None:
        self.entry = entry

    def _combine(self, name: str, other: Any, reflected: bool) -> Any:
        operators = BINARY[name]
        if not isinstance(other, _Value):
            op = operators.reflected if reflected else operators.scalar
            return _function(type(self), op)(self, scalar=other)
        spelt = Spelling("sign", name).attribute() if name in self.promoting else {}
        return _function(type(self), operators.broadcasting)(self, other, **spelt)

    def __neg__(self) -> Any:
        return _F[type(self)].negative(self)


class _Spelt(_Value):
    """A value beside a sign or a method. In NumPy's dialects, its partners may have any dtype."""

    promoting = ("add", "subtract", "multiply", "divide")


_F = {kind: Operators(partial(_function, kind)) for kind in (_Value, _Spelt)}


class _Rules(NamedTuple):
    derivatives: list[Derivative]
    stand_ins: list[_Value]
    stretched: Container[int]


def pulled_back(
    node: Node,
    gradients: Mapping[Entry, Entry],
    wanted: Collection[Entry],
    *,
    training: bool,
    fitted: bool,
) -> dict[Entry, Entry]:
    """Return the gradients of some inputs of a node, where they are not zero.

    `gradients` has those of outputs, and any of inputs that the results are to be added to.
    Unless they are to be `fitted`, they may still have the output's shape.
    """
    operation, count = node.operation, len(node.inputs)
    kind = _Spelt if spelling_of(operation) else _Value
    outputs = [(node, output) for output in range(operation.num_outputs)]
    values = [kind(entry) for entry in (*node.inputs, *outputs)]
    stretched = range(count if fitted and operation.op.traits.get("broadcasts") else 0)
    frame = _Rules(derivatives_of(operation, count, training), values, stretched), values
    found = {entry: kind(gradient) for entry, gradient in gradients.items()}
    traversal.backpropagate(_F[kind], [node], found, set(wanted), lambda node: frame, False)
    return {entry: value.entry for entry, value in found.items()}


def swept_back(
    graph: Graph,
    seeds: Sequence[tuple[Entry, Entry]],
    varied: Sequence[Node],
    stand_in: Callable[[Entry], Entry],
    training: bool,
) -> dict[Node, Entry]:
    """Return the gradients of some inputs of a graph of plain operators, where they are not zero.

    `seeds` pairs heads with their gradients. Where a rule needs only a value's type, it gets its
    `stand_in`, which must be the same entry just for equal types.
    """

    def frame_of(node: Node) -> tuple[_Rules, list[_Value]]:
        operation, count = node.operation, len(node.inputs)
        entries = [*node.inputs, *outputs_of(node)]
        likes = list(map(stand_in, entries))
        may_stretch = range(count if operation.op.traits.get("broadcasts") else 0)
        stretched = [i for i in may_stretch if likes[i] != likes[count]]
        derivatives = derivatives_of(operation, count, training)
        return _Rules(derivatives, list(map(_Value, likes)), stretched), list(map(_Value, entries))

    found: dict[Entry, Any] = {}
    for head, seed in seeds:
        found[head] = found[head] + _Value(seed) if head in found else _Value(seed)
    wanted = {(node, 0) for node in varied}
    traversal.backpropagate(_F[_Value], graph.nodes, found, wanted, frame_of, False)
    return {node: found[node, 0].entry for node in varied if (node, 0) in found}
