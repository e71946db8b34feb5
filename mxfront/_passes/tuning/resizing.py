"""Making a program that serves a whole family of shapes, and not just those that it was made for.

Inputs are of one family if inference accepts them, and finds the same ranks everywhere and the
sizes 0 and 1 in the same places. Then the same axes broadcast, and that is all that the passes for
layouts, layers, formulas and memory rely on. This module deals with what relies on more.
"""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from itertools import count
from math import prod
from typing import Any, NoReturn

from mxfront._ir import graph as ir
from mxfront._ir.view.graph import Graph
from mxfront._ops.attribute_types import Ints
from mxfront._ops.formulas import program_of
from mxfront._ops.operation import Operation
from mxfront._ops.registry import Attrs, Table
from mxfront._ops.rules import SIMPLER, Output, Outputs
from mxfront._passes.lowering import TYPES
from mxfront._passes.manager import define_pass
from mxfront._passes.tuning.elementwise import fusible
from mxfront._passes.tuning.simplifying import simplify
from mxfront._passes.tuning.tuner import Tuner

_SCALE_BITS = 3  # Work that is 8 times larger may want other methods, so it is another family.
_SMALL = 1 << 16  # Elements, below which that is not so.


class Families:
    """Tells the families of shapes of one graph apart."""

    def __init__(self, graph: ir.Graph) -> None:
        pairs = [p for p in zip(graph.nodes, graph.numbering.slots, strict=True) if p[0].operation]
        self._computed = [slots[len(node.inputs)] for node, slots in pairs]

    def of(self, shapes: Sequence[Any]) -> Hashable | None:
        """Return what a family has in common, given the shapes that inference has found."""
        outlines: list[Any] = list(map(_outline, shapes))
        if None in outlines:
            return None
        largest = max(map(prod, map(shapes.__getitem__, self._computed)), default=0)
        scale = (largest // _SMALL).bit_length() // _SCALE_BITS
        return b"".join(outlines), scale


@lru_cache(maxsize=1024)
def _outline(shape: Any) -> bytes | None:
    if shape is None or None in shape:
        return None
    return bytes([*[min(2, size) for size in shape], 3])


@define_pass(needs=[TYPES])
def hide_formulas_of_sizes(graph: Graph) -> None:
    """Forget the type of each node whose formula has a size in it, so that no pass touches it."""
    for node, shapes in fusible(graph._ir, graph[TYPES]).items():
        if _reads_sizes(node.operation, shapes):
            del graph[TYPES][node, 0]


@lru_cache(maxsize=1024)
def _reads_sizes(operation: Operation, shapes: tuple[Ints, ...]) -> bool:
    def resized(first: int) -> list[Ints]:
        return [tuple(n for _, n in zip(shape, count(first))) for shape in shapes]

    return program_of(operation, resized(2)) != program_of(operation, resized(3))


class _SizeError(Exception):
    """A rule asked for a size."""


class _Rank:
    """A shape of which only the length can be read."""

    def __init__(self, shape: Ints) -> None:
        self._rank = len(shape)

    def __len__(self) -> int:
        return self._rank

    def _refuse(self, *_: object) -> NoReturn:
        raise _SizeError

    __getitem__ = __iter__ = __eq__ = __hash__ = __add__ = __radd__ = _refuse


class _Blind:
    """A builder that shows a rule no sizes."""

    def __init__(self, B: Tuner) -> None:
        self._B = B

    def __call__(self, *arguments: Any, **attrs: Any) -> Output:
        if any(isinstance(value, _Rank) for value in attrs.values()):
            raise _SizeError
        return self._B(*arguments, **attrs)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._B, name)

    def shape(self, output: Output) -> _Rank:
        return _Rank(self._B.shape(output))


def _blindly(rule: Any, B: Tuner, inputs: Outputs, attrs: Attrs) -> Any:
    with suppress(_SizeError):
        return rule(_Blind(B), inputs, attrs)
    return None


@define_pass(needs=[TYPES])
def simplify_by_rank(graph: Graph) -> Graph:
    """Apply those of the `SIMPLER` rules that read no size."""
    rules: Table[Any] = Table()
    rules.update({op: partial(_blindly, rule) for op, rule in SIMPLER.items()})
    return simplify(graph, rules=rules)
