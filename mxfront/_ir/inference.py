"""Shapes and dtypes for every output in a graph, deduced forwards and backwards."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np

from mxfront._core.accel import traversal
from mxfront._core.collector import collector_paused
from mxfront._core.dtypes import DTYPES, DType
from mxfront._core.errors import MXNetError
from mxfront._core.modes import modes
from mxfront._ir.graph import Graph, Node, at_node
from mxfront._ops.attribute_types import PARSE_ERRORS, Bounds, parser_for
from mxfront._ops.inference import Shape, is_complete

T = TypeVar("T")

# Annotations of a variable: training leaves it alone; it must have so many axes, of any sizes.
CONSTANT, AXES = "__constant__", "__axes__"

_parse_sizes = parser_for(Bounds)[0]
_DTYPE_CODES = {str(code): dtype for code, dtype in enumerate(DTYPES)} | {"-1": None}


def shape_from_mxnet(sizes: Any, np_shape: bool = False) -> Shape | None:
    """Read a shape in MXNet's notation: -1 is unknown, and without `np_shape` so are 0 and ()."""
    least = 0 if np_shape else 1
    shape = tuple([None if size is None or size < least else size for size in _parse_sizes(sizes)])
    return shape if shape or np_shape else None


def shape_to_mxnet(shape: Shape | None, np_shape: bool = False) -> tuple[Any, ...] | None:
    """Write a shape in MXNet's notation."""
    if shape is None:
        return None if np_shape else ()
    if None not in shape:
        return shape
    return tuple([(-1 if np_shape else 0) if size is None else size for size in shape])


def by_variable(
    graph: Graph, args: Sequence[Any], kwargs: Mapping[str, Any], convert: Callable[[Any], Any]
) -> dict[Node, Any]:
    """Match values, given in the order of the arguments or else by name, to the variables."""
    if args and kwargs:
        raise ValueError("expected values either by position or by name, got both")
    if len(args) > len(graph.arguments):
        raise MXNetError(f"expected at most {len(graph.arguments)} values, got {len(args)}")
    if args:
        pairs = list(zip(graph.arguments, args, strict=False))
    else:
        pairs = [(node, kwargs[node.name]) for node in traversal.named(graph.slot_of, kwargs)]
        if unknown := kwargs.keys() - {node.name for node, _ in pairs}:
            known = ", ".join(node.name for node in graph.arguments[:20])
            raise MXNetError(f"there is no argument {min(unknown)!r}; the first ones are {known}")
    return {node: convert(value) for node, value in pairs if value is not None}


def given_shape(sizes: Any) -> Any:
    """Read a shape that a user gave."""
    if not isinstance(sizes, tuple | list):
        raise TypeError(f"expected a tuple as a shape, got {type(sizes).__name__}")
    return shape_from_mxnet(sizes, modes.np_shape)


def uses_numpy(graph: Graph) -> bool:
    """Say whether a graph has operators of `mx.np`, and so may have results without axes."""
    operations = traversal.samples(graph.nodes)
    return any("dialect" in each.op.traits or "numpy" in each.given for each in operations)


_declared_shape = lru_cache(maxsize=1024)(shape_from_mxnet)


def _declared(node: Node, key: str, parse: Callable[[str], T]) -> T | None:
    text = node.annotations.get(key) if node.annotations else None
    try:
        return None if text is None or text == "None" else parse(text)
    except PARSE_ERRORS:
        raise at_node(node.name, MXNetError(f"{text!r:.80} is no valid {key}")) from None


def declared_shape(variable: Node) -> Shape | None:
    """Return the shape that a variable was given when it was made."""
    return _declared(variable, "__shape__", lambda text: _declared_shape(text, modes.np_shape))


def declared_dtype(variable: Node) -> DType | None:
    """Return the dtype that a variable was given when it was made."""
    return _declared(variable, "__dtype__", _DTYPE_CODES.__getitem__)


def is_constant(variable: Node) -> bool:
    """Say whether a variable is a stored value that is no weight, such as a table or a scale."""
    return bool(_declared(variable, CONSTANT, int))


def check_axes(variable: Node, shape: Shape | None) -> None:
    """Raise MXNetError if a variable needs another number of axes."""
    if shape is not None and (axes := _declared(variable, AXES, int)) not in (None, len(shape)):
        raise MXNetError(f"expected {axes} axes for {variable.name!r:.80}, got the shape {shape}")


def _sweep(
    graph: Graph,
    values: list[Any],
    deduce: Callable[[Any, tuple[Any, ...]], Sequence[Any]],
    complete: Callable[[Any], bool],
) -> list[Any]:
    def step(node: Node, known: tuple[Any, ...]) -> tuple[list[tuple[int, Any]], bool]:
        try:
            deduced = deduce(node.operation, known)
        except MXNetError as error:
            raise at_node(node.name, error) from None
        changes = [(i, value) for i, value in enumerate(deduced) if value != known[i]]
        return changes, all(map(complete, deduced))

    traversal.sweep(graph.nodes, values, step)
    return values


def _seeded(
    graph: Graph,
    given: Mapping[Node, Any],
    key: str,
    declared: Callable[[Node], Any],
    heads: Sequence[Any],
) -> list[Any]:
    values = [None] * graph.numbering.size
    slot_of = graph.slot_of
    for node in traversal.annotated(slot_of, key):
        values[slot_of[node]] = declared(node)
    for node, value in given.items():
        if value is not None:
            values[slot_of[node]] = value
    for slot, value in zip(graph.numbering.heads, heads, strict=False):
        if values[slot] is None:
            values[slot] = value
    return values


@collector_paused()
def infer_shapes(
    graph: Graph,
    given: Mapping[Node, Shape | None],
    least_rank: int = 1,
    heads: Sequence[Shape | None] = (),
) -> list[Shape | None]:
    """Return what is known of the shape at each slot, from those of some variables and heads."""
    for variable in traversal.annotated(graph.slot_of, AXES):
        check_axes(variable, given.get(variable))
    return _sweep(
        graph,
        _seeded(graph, given, "__shape__", declared_shape, heads),
        lambda operation, known: operation.deduce_shapes(known, least_rank, True),
        is_complete,
    )


@collector_paused()
def infer_dtypes(
    graph: Graph,
    given: Mapping[Node, DType | None],
    *,
    complete: bool = False,
    heads: Sequence[DType | None] = (),
) -> list[DType | None]:
    """Return the dtype at each slot. With `complete`, variables left open become float32."""
    values = _seeded(graph, given, "__dtype__", declared_dtype, heads)

    def sweep() -> list[Any]:
        return _sweep(graph, values, lambda operation, known: operation.deduce_dtypes(known), bool)

    sweep()
    if complete and None in values:
        for slot in graph.slot_of.values():
            values[slot] = values[slot] or np.float32
        sweep()
    return values
