"""Checking a loop's indices once, before it starts, so that its body is plain arithmetic.

Each integer that is made of counters and of values that stay the same gets its least and its
greatest value. If those are in range for every access, a copy of the loop without checks runs.
"""

import ast
from collections.abc import Collection
from typing import Any, NamedTuple

from mxfront._compiling.kinds import LONGS
from mxfront._compiling.translation.arithmetic import literal
from mxfront._compiling.translation.arrays import ADJACENT, WRITABLE
from mxfront._compiling.translation.expressions import Atom
from mxfront._compiling.translation.flows import keys_of
from mxfront._compiling.translation.outline import MOST_ROWS, bindings
from mxfront._compiling.translation.writer import Writer

_LEAF_BITS, _MOST_BITS = 30, 62


class Bounds(NamedTuple):
    """An integer's least and greatest value, as C. Both are below `2 ** bits` in magnitude."""

    low: str
    high: str
    bits: int


def few_numbers(items: Any) -> tuple[int, ...] | None:
    """Return the integers that a loop goes over, if they are few and the source lists them."""
    numbers = getattr(items, "value", None)
    if getattr(items, "meaning", "") == "builtins.range":
        given = [getattr(each, "value", None) for each in items.args]
        if all(type(each) is int for each in given) and given[2:] != [0]:
            numbers = tuple(range(*given)[: MOST_ROWS + 1])  # type: ignore[arg-type]
    if not (isinstance(numbers, tuple) and 0 < len(numbers) <= MOST_ROWS):
        return None
    return numbers if all(type(x) is int and abs(x) < 2**_LEAF_BITS for x in numbers) else None


class Proof:
    """What holds in a `for` loop over a range if its `conditions` do, once its `lines` have run."""

    def __init__(
        self, w: Writer, step: ast.For, ends: tuple[str, str], changing: Collection[str]
    ) -> None:
        self._w, self._changing, self._counts = w, changing, bindings([step])
        self.lines: list[str] = []
        self.conditions: dict[str, None] = {}
        self.proven: dict[ast.stmt, Collection[int]] = {}  # Steps, with their axes, at no risk.
        self.conditions |= dict.fromkeys(f"mx_is_small({each})" for each in ends)
        self._block(step.body, {ast.unparse(step.target): self._among(ends, _LEAF_BITS)}, {})

    def _among(self, values: Collection[str], bits: int) -> Bounds:
        low, high = (self._w.new("int64_t", stem) for stem in ("low", "high"))
        listed = ", ".join(values)
        self.lines += [f"{low} = min({listed})", f"{high} = max({listed})"]
        return Bounds(low, high, bits)

    def _of(self, atom: Any, known: dict[str, Bounds]) -> Bounds | None:
        if isinstance(atom, ast.Constant):
            if type(number := atom.value) is not int:
                return None
            return Bounds(literal(number), literal(number), number.bit_length())
        value = self._w.variables.get(getattr(atom, "id", ""))
        if not (value and value.kinds and value.kinds <= LONGS):
            return None
        if value.name in self._changing:
            return known.get(value.name)
        self.conditions[f"mx_is_small({value.slot('int')})"] = None
        return Bounds(value.slot("int"), value.slot("int"), _LEAF_BITS)

    def _block(
        self, block: list[ast.stmt], known: dict[str, Bounds], parts: dict[str, Any]
    ) -> None:
        for step in block:
            match step:
                case ast.If(_, body, orelse):
                    for each in (body, orelse):
                        self._block(each, dict(known), dict(parts))
                case ast.For(target, items, body):
                    self._block(body, known | dict(_listed(target, items)), dict(parts))
                case ast.Assign([ast.Subscript() as place]):
                    self._access(step, place, known, parts)
                case ast.Assign([ast.Name(name)], ast.Subscript() as place):
                    part = self._access(step, place, known, parts)
                    if part and self._counts[name] == 1:
                        parts[name] = part
                case ast.Assign([ast.Name(name)], value) if self._counts[name] == 1:
                    if bounds := self._computed(step, value, known):
                        known[name] = bounds

    def _computed(self, step: ast.stmt, node: Any, known: dict[str, Bounds]) -> Bounds | None:
        if not isinstance(node, ast.BinOp):
            return self._of(node, known)
        if not isinstance(node.op, ast.Add | ast.Sub | ast.Mult):
            return None
        if not ((a := self._of(node.left, known)) and (b := self._of(node.right, known))):
            return None
        bits = a.bits + b.bits if isinstance(node.op, ast.Mult) else max(a.bits, b.bits) + 1
        if bits > _MOST_BITS:
            return None
        self.proven[step] = ()
        if isinstance(node.op, ast.Mult):
            return self._among([f"{x} * {y}" for x in a[:2] for y in b[:2]], bits)
        low, high = (self._w.new("int64_t", stem) for stem in ("low", "high"))
        sign, least, most = (
            ("+", b.low, b.high) if isinstance(node.op, ast.Add) else ("-", b.high, b.low)
        )
        self.lines += [f"{low} = {a.low} {sign} {least}", f"{high} = {a.high} {sign} {most}"]
        return Bounds(low, high, bits)

    def _access(self, step: ast.stmt, place: ast.Subscript, known: Any, parts: Any) -> Any:
        """Prove what can be of one access. Return its array's view, and the axes that it used."""
        if not isinstance(place.value, ast.Name):
            return None
        array, keys = self._w.value(place.value), keys_of(place)
        view, skipped = parts.get(array.name, (array.slot("view"), 0))
        ranks = {kind.rank for kind in array.kinds}
        is_steady = array.name in parts or array.name not in self._changing
        if not (is_steady and ranks and min(ranks) >= len(keys)):
            return None
        axes = []
        for axis, key in enumerate(keys):
            if bounds := self._of(key, known):
                size = f"{view}.shape[{skipped + axis}]"
                self.conditions[f"{bounds.low} >= 0 and {bounds.high} < {size}"] = None
                axes.append(axis)
                if ranks == {axis + 1}:  # The C compiler can then take several elements at once.
                    self.conditions[f"{view}.steps[{skipped + axis}] == 1"] = None
                    axes.append(ADJACENT)
        if isinstance(place.ctx, ast.Store):
            self.conditions[f"{view}.writable"] = None
            axes.append(WRITABLE)
        self.proven[step] = axes
        are_numbers = all(isinstance(x, Atom) and self._w.value(x).kinds <= LONGS for x in keys)
        return (view, skipped + len(keys)) if are_numbers else None


def is_short(step: ast.AST) -> bool:
    """Say whether a step is a loop over a few numbers that the source lists."""
    return isinstance(step, ast.For) and bool(_listed(step.target, step.iter))


def _listed(target: Any, items: Any) -> list[tuple[str, Bounds]]:
    if getattr(items, "meaning", "") == "builtins.zip":
        return [x for each in zip(target.elts, items.args, strict=True) for x in _listed(*each)]
    if numbers := few_numbers(items):
        bits = max(map(int.bit_length, numbers))
        return [(target.id, Bounds(literal(min(numbers)), literal(max(numbers)), bits))]
    return []
