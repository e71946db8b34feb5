"""What becomes of the values in a module's variables, as they are copied, passed and returned."""

import ast
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from mxfront._compiling.translation.expressions import Atom
from mxfront._compiling.translation.liveness import nodes
from mxfront._compiling.translation.outline import folded
from mxfront._compiling.translation.scope import matching
from mxfront._compiling.translation.steps import Steps

Place = tuple[Steps, str]  # A function and its variable. The name "" is its result.


def callee_of(node: ast.AST, functions: Mapping[str, Steps]) -> tuple[Steps, list[Atom]] | None:
    """Return the compiled function that a node calls, with an atom for each of its parameters."""
    if not isinstance(node, ast.Call):
        return None
    meaning, atoms = getattr(node, "meaning", ""), node.args
    found = [functions.get(meaning[1:])] if meaning.startswith(".") else []
    if isinstance(node.func, ast.Attribute) and not meaning:
        # It may be a method of the module's. The call will test that.
        methods = (x for x in functions.values() if x.function.is_plain_method)
        found = [x for x in methods if x.function.definition.name == node.func.attr]
        atoms = [node.func.value, *atoms]
    if len(found) != 1 or (callee := found[0]) is None or not matching(atoms, atoms):
        return None
    declared = callee.function.definition.args
    listed = [each.arg for each in (*declared.posonlyargs, *declared.args)]
    given: dict[Any, Any] = dict(zip(listed, atoms, strict=False))
    by_name = {each.arg for each in (*declared.args, *declared.kwonlyargs)} - given.keys()
    named = {each.arg: each.value for each in node.keywords}
    if len(atoms) > len(listed) or not named.keys() <= by_name:
        return None
    defaults = dict(zip(listed[::-1], map(folded, declared.defaults[::-1]), strict=False))
    given = defaults | given | named | {name: ast.Name(name, ast.Load()) for name in callee.free}
    arguments = [given.get(name) for name in callee.parameters]
    return (callee, arguments) if all(arguments) else None  # type: ignore[return-value]


def keys_of(node: ast.Subscript) -> list[ast.expr]:
    """Return the index for each axis."""
    return node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]


def cut_of(node: ast.Subscript) -> tuple[list[ast.expr], ast.Slice] | None:
    """Return the indices and the slice of a key such as `[i, j:k, :]`."""
    keys = keys_of(node)
    count = next((i for i, key in enumerate(keys) if not isinstance(key, Atom)), len(keys))
    match keys[count:]:
        case [ast.Slice(step=None) as cut, *rest] if all(ast.unparse(x) == ":" for x in rest):
            return keys[:count], cut
    return None


def _uses(node: ast.AST) -> Iterator[tuple[str, Iterable[Any]]]:
    """Yield the atoms that a node uses as numbers or as arrays, or that it changes in place."""
    match node:
        case ast.Subscript(ast.Attribute(array)) | ast.Assign([ast.Tuple()], array):
            yield "array", [array]
        case ast.Subscript(array) if all(isinstance(each, Atom) for each in keys_of(node)):
            yield from (("array", [array]), ("number", keys_of(node)))
        case ast.Subscript(array) if cut_of(node):
            yield from (("array", [array]), ("number", nodes(node.slice)))
        case ast.For(iter=items):
            yield from ((use, nodes(items)) for use in ("array", "number"))
        case ast.AugAssign(target, _, value):
            yield from (("number", [target, value]), ("changed", [target]))
        case ast.Compare(_, [ast.Is() | ast.IsNot()]):
            pass
        case ast.BinOp() | ast.UnaryOp() | ast.Compare():
            yield "number", ast.iter_child_nodes(node)
        case ast.Attribute(value, "real" | "imag"):
            yield "number", [value]
        case ast.Assign([ast.Subscript()], value) | ast.Call(ast.Attribute(value), []):
            yield "number", [value]
    if isinstance(node, ast.Call) and not getattr(node, "meaning", ".").startswith("."):
        yield "array" if node.meaning == "builtins.len" else "number", node.args  # type: ignore[attr-defined]


class Flows:
    """Groups the variables that may hold one value, and knows how each group is used."""

    def __init__(self, functions: Mapping[str, Steps]) -> None:
        self._leaders: dict[Place, Place] = {}
        self.calls: dict[Steps, set[Steps]] = {steps: set() for steps in functions.values()}
        uses: list[tuple[str, Place]] = []
        for steps in functions.values():
            for node in (each for step in steps.body for each in nodes(step)):
                self._follow(steps, node, functions)
                for use, atoms in _uses(node):
                    uses += ((use, (steps, x.id)) for x in atoms if isinstance(x, ast.Name))
        self.uses = {(use, self._leader(place)) for use, place in uses}

    def _follow(self, steps: Steps, node: ast.AST, functions: Mapping[str, Steps]) -> None:
        match node:
            case ast.Return(ast.Name(name)):
                self._join((steps, ""), (steps, name))
            case ast.Assign([ast.Name(target)], ast.Name(name)):
                self._join((steps, target), (steps, name))
            case ast.Assign([ast.Name(target)], value) if call := callee_of(value, functions):
                callee, arguments = call
                self.calls[steps].add(callee)
                self._join((steps, target), (callee, ""))
                for parameter, argument in zip(callee.parameters, arguments, strict=True):
                    if isinstance(argument, ast.Name):
                        self._join((steps, argument.id), (callee, parameter))

    def _leader(self, place: Place) -> Place:
        while place in self._leaders:
            place = self._leaders[place]
        return place

    def _join(self, first: Place, second: Place) -> None:
        if (first := self._leader(first)) != (second := self._leader(second)):
            self._leaders[first] = second

    def is_used(self, use: str, place: Place) -> bool:
        """Say whether a variable's value may be used as a "number" or an "array", or "changed"."""
        return (use, self._leader(place)) in self.uses

    def note(self, use: str, place: Place) -> None:
        """Add a use that only the kinds show: a number's as an "object"."""
        self.uses.add((use, self._leader(place)))

    def reached(self, steps: Steps) -> list[Steps]:
        """Return the compiled functions that one may call, directly or not."""
        found = list(self.calls[steps])
        for each in found:
            found += self.calls[each].difference(found)
        return found
