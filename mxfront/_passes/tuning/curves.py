"""Letting a layer take over a smooth activation, however its formula is written.

A formula of one value is expanded into a polynomial, whose unknowns are that value and functions
of such polynomials. So `x * 0.5 * (1 + erf(x / sqrt(2)))` turns out to be GELU.
"""

import math
from collections import Counter
from collections.abc import Callable
from functools import cache, lru_cache
from itertools import product
from typing import Any, TypeAlias

from mxfront._ir.graph import Entry, Node
from mxfront._ir.view.graph import Graph
from mxfront._ops.formulas import Program, Writer
from mxfront._ops.nn.fused_layer import CURVES, LAYER
from mxfront._ops.operation import bind
from mxfront._passes.lowering import TYPES
from mxfront._passes.manager import define_pass
from mxfront._passes.tuning.fused_nodes import FusedReader

# For each product of unknowns, as text, its coefficient. None is dropped: 0 * x may be NaN.
_Polynomial: TypeAlias = dict[tuple[str, ...], float]

_MOST_STEPS = 16  # No curve needs more, and expansions can grow quickly.
_MOST_TERMS = 4

_SPELLINGS: list[tuple[str, Callable[..., Any]]] = [
    *CURVES.items(),
    ("hard_swish", lambda F, x: x * F.minimum(F.maximum(x / 6 + 0.5, 0), 1)),
]


@define_pass(needs=[TYPES])
def fuse_curves(graph: Graph) -> Graph:
    """Give each layer the curve that alone reads its result."""
    return _Fuser(graph).run_if_any(LAYER)


class _Fuser(FusedReader):
    def tuned(self, node: Node, inputs: list[Entry]) -> list[Entry] | None:
        if len(set(inputs)) != 1 or not (source := self.source(inputs[0])):
            return None
        layer, arrays = source
        if layer.op is not LAYER or layer.attrs["residual_last"] or layer.attrs["curve"]:
            return None
        program = self.program(node) if self.readers[node.inputs[0]] == {node} else None
        if not program or not (curve := _curve_of(program)):
            return None
        return [(self.node(bind(LAYER, layer.given | {"curve": curve}), arrays), 0)]


@lru_cache(maxsize=256)
def _curve_of(program: Program) -> str | None:
    return _known().get(_expanded(program)) if len(program) <= _MOST_STEPS else None


@cache
def _known() -> dict[str | None, str]:
    found = {}
    for name, formula in _SPELLINGS:
        writer = Writer(())
        found[_expanded(writer.program(formula(writer, writer.input(0, 0))))] = name
    return found


def _expanded(program: Program) -> str | None:
    values: list[_Polynomial] = []
    for kind, *rest in program:
        if kind in ("input", "number"):
            values.append({("x",): 1} if kind == "input" else {(): float(rest[0])})
        else:
            values.append(_applied(kind, *[values[step] for step in rest]))
        if len(values[-1]) > _MOST_TERMS:
            return None
    return _text(values[-1])


def _applied(primitive: str, *operands: _Polynomial) -> _Polynomial:
    first, last = operands[0], operands[-1]
    if primitive == "gelu":
        return _applied("multiply", first, _applied("normal_cdf", first))
    if primitive == "normal_cdf":
        return _sum({(): 0.5}, _scaled(_applied("erf", _scaled(first, math.sqrt(0.5))), 0.5))
    if primitive in ("add", "subtract"):
        return _sum(first, _scaled(last, 1 if primitive == "add" else -1))
    if primitive == "divide" and len(last) == 1 and last.get(()):
        return _scaled(first, 1 / last[()])
    if primitive == "multiply":
        pairs = product(first.items(), last.items())
        return _sum(*({tuple(sorted(a + b)): x * y} for (a, x), (b, y) in pairs))
    return {(f"{primitive}({', '.join(map(_text, operands))})",): 1}


def _scaled(polynomial: _Polynomial, factor: float) -> _Polynomial:
    return {unknowns: value * factor for unknowns, value in polynomial.items()}


def _sum(*polynomials: _Polynomial) -> _Polynomial:
    total: Any = Counter()
    for each in polynomials:
        total.update(each)
    return dict(total)


def _text(polynomial: _Polynomial) -> str:
    """Return the same text for coefficients that are the same in float32's digits."""
    return " + ".join(f"{x:.7g} {' '.join(names)}" for names, x in sorted(polynomial.items()))
