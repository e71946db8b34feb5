"""Which lists and dicts have to be the same object wherever they are used.

One that is only *lent*, and so neither changed nor kept, stays known while translating. Any other
list of the function's own is built once, at run time. One from outside is held by the graph if
that writes to anything, and otherwise copied into it.
"""

import ast
from collections import defaultdict
from typing import Any

import numpy as np

from mxfront._ir import library
from mxfront._ir.assumptions import parts_of
from mxfront._ir.values import is_method
from mxfront.graph._translation.operands import Dynamic, constant, entry_of
from mxfront.graph._translation.source import Source
from mxfront.graph._translation.sugar import Intrinsic

_READERS = (len, sum, any, all, tuple, list, sorted, print, isinstance, enumerate, zip, reversed)
_LIBRARIES = ("mxfront", "numpy", "math")


class Containers:
    """The uses of lists and dicts in one body. `escaped` has the ids of outer ones not lent."""

    def __init__(self, source: Source, body: list[ast.stmt], private: set[str]) -> None:
        self._source, self._private = source, private
        nodes = [node for statement in body for node in ast.walk(statement)]
        self._users = {part: node for node in nodes for part in ast.iter_child_nodes(node)}
        self._uses = defaultdict(list)
        for node in nodes:
            if isinstance(node, ast.Name):
                self._uses[node.id].append(node)
        self.escaped: set[int] = set()

    def settled(self, node: ast.expr | None, operand: Any) -> Any:
        """Return the operand of an expression as its use needs it."""
        if isinstance(operand, np.ndarray):
            return Dynamic(entry_of(operand))
        source, user = self._source, self._users.get(node)  # type: ignore[arg-type]
        is_outer = id(operand) in source.outer_parts
        if is_outer or isinstance(operand, tuple | list):
            parts = {id(each) for each in parts_of(operand) if isinstance(each, list | dict | set)}
            if is_outer and parts & source.held:
                return Dynamic(constant(operand))
            match user:
                case ast.Subscript(_, ast.Constant(), ast.Load()):
                    parts = set()
                case ast.Attribute() if not isinstance(operand, list | dict | set):
                    parts = set()
            if self._is_lent(node):
                parts.discard(id(operand))
            elif isinstance(operand, list) and not is_outer:
                operand = Dynamic(entry_of(operand))
            self.escaped |= parts & source.outer_parts
        return operand

    def is_consumed(self, node: ast.expr, at_once: bool) -> bool:
        """Say whether an iterator is used up where it is made: `at_once`, or also by a `for`."""
        match user := self._users.get(node):
            case ast.Call(function):
                callee = self._source.static(function)
                is_pythons = callee in (*_READERS, dict, set, min, max)
                return is_pythons or getattr(function, "attr", "") in ("extend", "update")
            case Intrinsic():
                return not at_once
        return isinstance(user, ast.Starred) or isinstance(
            getattr(user, "targets", [None])[0], ast.Tuple
        )

    def _is_lent(self, node: Any, within: bool = False) -> bool:
        """Say whether a value is only read. `within`: what matters is a list that it holds."""
        match user := self._users.get(node):
            case ast.Tuple() | ast.List():
                return self._is_lent(user, True)
            case ast.Starred():
                return not within
            case ast.keyword():
                return self._is_lent(user, within)
            case ast.Call(function):
                callee = self._source.static(function)
                reads = callee in _READERS or (callee in (min, max) and len(user.args) == 1)
                return (reads and not within) or _computes(function, callee)
            case ast.Attribute(_, name):
                return not within and name in ("count", "get", "index", "items", "keys", "values")
            case ast.Subscript(data, _, context):
                return node is not data or (not within and isinstance(context, ast.Load))
            case ast.Compare(_, signs):
                return not isinstance(signs[0], ast.Is | ast.IsNot)
            case ast.AugAssign(ast.Name(name) as target) if node is target:
                return name in self._private
            case ast.Assign([ast.Name(name)]) if not (within or isinstance(node, ast.Name)):
                uses = (use for use in self._uses[name] if not self._is_bound_by(use))
                return all(map(self._is_lent, uses))
        readers = ast.BinOp | ast.UnaryOp | ast.AugAssign | ast.If | ast.While | Intrinsic
        return not within and isinstance(user, readers)

    def _is_bound_by(self, use: ast.Name) -> bool:
        return isinstance(use.ctx, ast.Store) and not isinstance(self._users[use], ast.AugAssign)


def _computes(function: ast.expr, callee: Any) -> bool:
    """Say whether a call takes lists for the arrays or the sizes in them."""
    if callee is None:
        name = getattr(function, "attr", "")
        return is_method(name) or hasattr(np.ndarray, name)
    if path := library.path_of(callee):
        return path.startswith(("array_api.", "math.")) and not path.endswith(".shuffle")
    module = getattr(callee, "__module__", None) or ""
    is_ours = module.partition(".")[0] in _LIBRARIES and not hasattr(type(callee), "_ir")
    return is_ours and getattr(callee, "__name__", "") != "shuffle"
