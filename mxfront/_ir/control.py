"""The nodes that the VM carries out itself, and the functions that build them."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, NoReturn

from mxfront._core.dtypes import DType
from mxfront._ir.functions import CALLERS, Callee, Function, Record, callees
from mxfront._ir.graph import Entry, Graph, Node
from mxfront._ir.values import DESCRIPTIONS, PRIMITIVES, Constant, ConstantValue
from mxfront._ops.attribute_types import Ints, Nested
from mxfront._ops.inference import NOTHING, DTypes, Shape, Shapes
from mxfront._ops.joining import MAX_PARTS, numbered_outputs
from mxfront._ops.operation import Operation, bind
from mxfront._ops.registry import Array, Operator, Table, Traits, find, op

# For an operator that stands for a function, such as `_foreach`: the function to call instead.
LOWERED: Table[Callable[[Operation], Function]] = Table()
# For an operator that is written with others, whatever the sizes: those, given its inputs' dtypes.
RECIPES: Table[Callable[[Operation, Sequence[Any]], Function]] = Table()
# For a node that a higher layer carries out: the function from its inputs to its output or outputs.
RUNS: Table[Callable[[Operation], Callable[..., Any]]] = Table()


class Ends(NamedTuple):
    """What is known of a subgraph's parameters and results."""

    shapes: tuple[Shape | None, ...]
    dtypes: tuple[DType | None, ...]
    result_shapes: tuple[Shape | None, ...]
    result_dtypes: tuple[DType | None, ...]


# Given such an operation, and the shapes and dtypes of its inputs and outputs: those in one step.
SUBGRAPH_ENDS: Table[Callable[[Operation, Shapes, DTypes], dict[Function, Ends]]] = Table()


def no_kernel() -> NoReturn:
    """Be the kernel of an operator that has none."""
    raise ValueError("only the VM can run it, as part of a graph")


def _roles(count: int) -> list[str]:
    if not 0 <= count <= MAX_PARTS:
        raise ValueError(f"expected at most {MAX_PARTS:,} inputs, got {count}")
    return [f"arg{i}" for i in range(count)]


def _results(function: Function) -> list[str]:
    return ["output"] if function.num_results == 1 else numbered_outputs(function.num_results)


def _branch_inputs(*, then: Function, otherwise: Function) -> list[str]:
    takes_as_many = len(then.parameters) == len(otherwise.parameters)
    if not takes_as_many or then.num_results != otherwise.num_results:
        raise ValueError(f"expected {then!r} and {otherwise!r} to take and give as many values")
    return ["condition", *_roles(len(then.parameters))]


def _primitive_inputs(*, primitive: str, detail: Any, num_args: int) -> list[str]:
    if primitive not in PRIMITIVES:
        raise ValueError(f"expected one of {', '.join(PRIMITIVES)}, got {primitive!r:.80}")
    try:
        PRIMITIVES[primitive].make(*detail)
    except (TypeError, LookupError, AttributeError):
        raise ValueError(f"{detail!r:.80} is no valid detail for {primitive}") from None
    if not num_args and primitive not in ("pack", "function"):
        raise ValueError(f"expected at least 1 input for {primitive}, got none")
    return _roles(num_args)


# `_ir.typing` gives calls their shape and dtype rules.
_UNTYPED = Traits(dtype=lambda inputs, outputs: NOTHING)


@op(
    inputs=lambda *, function: _roles(len(function.parameters)),
    outputs=lambda *, function: _results(function),
    **_UNTYPED,  # type: ignore[misc]
)
def _call(*args: Array, function: Callee, numpy: bool = False) -> Any:
    """Call a function. `numpy` tells inference that the arrays are those of `mx.np`."""
    no_kernel()


@op(inputs=_branch_inputs, outputs=lambda *, then: _results(then), **_UNTYPED)  # type: ignore[misc]
def _if(*args: Array, then: Callee, otherwise: Callee) -> Any:
    """Call one of two functions on the inputs after the first, as that is true or false."""
    no_kernel()


@op(differentiable=False, axisless=True, **_UNTYPED)  # type: ignore[misc]
def _constant(*, value: ConstantValue) -> Any:
    """Give an array, a number, a string, None, or a tuple of those but arrays."""
    no_kernel()


@op(inputs=_primitive_inputs, random=lambda *, primitive: primitive == "function", **_UNTYPED)  # type: ignore[misc]
def _apply(*args: Array, primitive: str, detail: Nested = (), num_args: int) -> Any:
    """Apply one of `_ir.values.PRIMITIVES`: build or read data, or do what Python does."""
    no_kernel()


@op(inputs=lambda *, function: _roles(len(function.parameters)), **_UNTYPED)  # type: ignore[misc]
def _record(
    *args: Array, function: Callee, varied: Ints, copies: bool = False, infers: bool = False
) -> Any:
    """Call a function on the tape, and give a tuple of that recording and the results.

    `varied` has the positions of the inputs to differentiate by. A function that writes needs
    `copies` of its arguments, and one that `infers` is a symbol's graph with sizes left open.
    """
    no_kernel()


CALL, IF, CONSTANT, APPLY, RECORD = _call, _if, _constant, _apply, _record
INSTRUCTIONS = frozenset({CALL, IF, CONSTANT, APPLY, RECORD})
APPLY.least_inputs = 0  # Data may have no fields.
CALLERS.update((CALL, IF, RECORD))


def operate(operator: Operator | str, inputs: Sequence[Entry], **attributes: Any) -> list[Entry]:
    """Return the visible outputs of a new, unnamed node."""
    operator = find(operator) if isinstance(operator, str) else operator
    if operator.counts_inputs:
        attributes.setdefault("num_args", len(inputs))
    operation = bind(operator, attributes)
    operation.input_names(len(inputs))
    node = Node(operation, tuple(inputs))
    return [(node, output) for output in range(operation.num_visible)]


def needs_informing(graph: Graph) -> bool:
    """Say whether a graph, or a subgraph, has an operator without inputs."""
    return any(
        (not node.inputs and node.operation.op is not CONSTANT)
        or (
            node.operation.op in SUBGRAPH_ENDS
            and any(needs_informing(body.graph) for body in callees(node.operation).values())
        )
        for node in graph.nodes
        if node.operation
    )


def parameters(*names: str) -> list[Node]:
    """Return new variables, for a function to take."""
    return [Node(None, (), name) for name in names]


def call(function: Function, args: Sequence[Entry], **attributes: Any) -> list[Entry]:
    """Return the results of a call. As all of a body's results, it is a tail call."""
    return operate(CALL, args, function=function, **attributes)


def branch(
    condition: Entry, then: Function, otherwise: Function, args: Sequence[Entry]
) -> list[Entry]:
    """Return the results of calling one of two functions."""
    return operate(IF, [condition, *args], then=then, otherwise=otherwise)


def record(
    function: Function, args: Sequence[Entry], varied: Sequence[int], **attributes: Any
) -> tuple[Entry, list[Entry]]:
    """Return the recording of a call, for the primitive "pull_back", and the call's results."""
    (both,) = operate(RECORD, args, function=function, varied=tuple(varied), **attributes)
    return field(both, 0), [field(both, i + 1) for i in range(function.num_results)]


def constant(value: Any) -> Entry:
    """Return a value that is known already."""
    return operate(CONSTANT, [], value=Constant(value))[0]


def apply(primitive: str, args: Sequence[Entry], *detail: Any) -> Entry:
    """Return the result of a primitive."""
    return operate(APPLY, args, primitive=primitive, detail=detail)[0]


def primitive_of(node: Node) -> str | None:
    """Return the primitive that a node applies, if it does."""
    operation = node.operation
    return operation.attrs["primitive"] if operation and operation.op is APPLY else None


def describes(node: Node) -> bool:
    """Say whether a node gives a number, a shape or a dtype, and so none of an array's values."""
    primitive = primitive_of(node)
    if primitive == "field":
        return node.operation.attrs["detail"][0] in DESCRIPTIONS
    return primitive is not None and PRIMITIVES[primitive].gives_number


def pack(fields: Sequence[Entry], record: Record = Record("tuple")) -> Entry:  # noqa: B008
    """Return one value that holds several."""
    return apply("pack", fields, *record)


def field(data: Entry, which: int | str) -> Entry:
    """Return a part of some data, by its position or name."""
    return apply("field", [data], which)
