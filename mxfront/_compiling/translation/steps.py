"""A function rewritten as Python in which each statement, or *step*, does one thing.

A step's operands are variables and constants, so the interpreter can take over before or after any
step. The new variables are named by numbers. Loops are `while True` and `for`, with no `else`.
"""

import ast
import copy
from collections.abc import Sequence
from typing import Any

from mxfront._compiling.errors import Unsupported
from mxfront._compiling.translation.expressions import Expressions, load
from mxfront._compiling.translation.liveness import Liveness
from mxfront._compiling.translation.outline import (
    Function,
    Outline,
    bindings,
    dotted,
    in_scope,
)
from mxfront._compiling.translation.scope import matching


class Steps(Expressions):
    """The steps of one function, in `body`."""

    def __init__(self, outline: Outline, function: Function) -> None:
        super().__init__(outline, function)
        self._statements(function.definition.body)
        if not (self.body and isinstance(self.body[-1], ast.Return)):
            self._add(ast.Return(ast.Constant(None)))
        self.live = Liveness(self.body, self.locals, self.free)
        if early := self._enclosed_early & self.live.at_start:
            raise Unsupported(f"makes a closure of {min(early)}, which may have no value yet")
        self.has_loop = any(isinstance(x, ast.For | ast.While) for x in in_scope(self.body))
        self.assignments = bindings(self.body)
        self.following: dict[ast.stmt, list[ast.stmt]] = {}  # The rest of each step's block.
        for node in in_scope([ast.Module(self.body, [])]):
            for block in (getattr(node, field, []) for field in ("body", "orelse", "finalbody")):
                if isinstance(block, list):
                    self.following |= {x: block[i + 1 : i + 33] for i, x in enumerate(block)}

    def _statements(self, statements: Sequence[ast.stmt]) -> None:
        for statement in statements:
            self._line = statement.lineno
            self._statement(statement)

    def _statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Assign([ast.Name(name)], value) if name in self.locals:
                is_load = isinstance(value, ast.Name | ast.Attribute)  # A loop may do it just once.
                self._set(name, self._atom(value) if is_load else self._operation(value))
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if matching(targets, values):
                copies = [self._set(self._new(each), self._operation(each)) for each in values]
                for target, value in zip(targets, copies, strict=True):
                    self._store(target, value)
            case ast.Assign(targets, value):
                kept = self._atom(value) if len(targets) == 1 else self._copy(value)
                for target in targets:
                    self._store(target, kept)
            case ast.AnnAssign(target, _, value) if value:
                self._statement(ast.Assign([target], value))
            case ast.AugAssign(target, sign, value):
                self._update(target, sign, value)
            case ast.Expr(value):
                self._set(self._new(), self._operation(value))
            case ast.Return(value):
                self._add(ast.Return(self._atom(value or ast.Constant(None))))
            case ast.If(test, body, orelse):
                branch = self._add(ast.If(self._condition(test), [], []))
                for block, statements in ((branch.body, body), (branch.orelse, orelse)):
                    with self._inside(block):
                        self._statements(statements)
            case ast.While() | ast.For():
                self._loop(node)
            case ast.Break():
                if finished := self._finished[-1]:
                    self._set(finished, ast.Constant(False))
                self._add(ast.Break())
            case ast.Assert(test, message):
                with self._when(self._condition(test), False):
                    error = ast.Call(load("AssertionError"), [message] if message else [], [])
                    self._statement(ast.Raise(error, None))
            case ast.Delete(targets):
                for target in targets:
                    parts = getattr(target, "elts", None)
                    if parts is None:
                        self._add(ast.Delete([self._lifted(target)]))
                    else:
                        self._statement(ast.Delete(parts))
            case ast.Raise() | ast.Continue():
                self._add(self._lifted(node))
            case ast.With([item, *others], body):
                manager, entered = self._atom(item.context_expr), self._new()
                own = ast.withitem(manager, ast.Name(entered, ast.Store()))
                with self._inside(self._add(ast.With([own], [])).body):
                    if item.optional_vars:
                        self._store(item.optional_vars, load(entered))
                    if others:
                        self._statement(ast.With(others, body))
                    else:
                        self._statements(body)
            case ast.Try():
                self._try(node)
            case ast.Import() | ast.ImportFrom():
                raise Unsupported("imports a module: move that to the top of the file")

    def _try(self, node: ast.Try) -> None:
        kinds = [each.type for each in node.handlers]
        parts = (x for each in kinds if each for x in getattr(each, "elts", [each]))
        if any(not dotted(each) or self._variable(each) for each in parts):
            raise Unsupported("catches exceptions whose classes it computes")
        handlers = [ast.ExceptHandler(x and self._caught(x), self._new(), []) for x in kinds]
        step = self._add(ast.Try([], handlers, [], []))
        for field in ("body", "orelse", "finalbody"):
            if statements := getattr(node, field):
                with self._inside(getattr(step, field)):
                    self._statements(statements)
        for handler, given in zip(handlers, node.handlers, strict=True):
            with self._inside(handler.body):
                if given.name:
                    self._store(ast.Name(given.name), load(handler.name or ""))
                self._statements(given.body)

    def _caught(self, classes: ast.expr) -> ast.expr:
        """Return a handler's classes. Any that may be missing are looked up only when needed."""
        parts = getattr(classes, "elts", [classes])
        if all(self._meaning(each).startswith("builtins.") for each in parts):
            return self._atom(classes)
        return self._closure(classes, is_brief=True)

    def _update(self, target: Any, sign: ast.operator, value: ast.expr) -> None:
        name = self._variable(target) if isinstance(target, ast.Name) else None
        place = None
        if name is None or name in self._fickle:
            place = self._lifted(target)
            read = copy.copy(place)
            read.ctx = ast.Load()
            self._set(name := self._new(target), read)
        self._add(ast.AugAssign(ast.Name(name, ast.Store()), sign, self._atom(value)))
        if place:
            self._add(ast.Assign([place], load(name)))

    def _loop(self, node: ast.While | ast.For) -> None:
        finished = self._set(self._new(), ast.Constant(True)) if node.orelse else None
        self._finished.append(finished.id if finished else None)
        if isinstance(node, ast.For):
            with self._each(node.target, node.iter):
                self._statements(node.body)
        else:
            with self._inside(self._add(ast.While(ast.Constant(True), [], [])).body):
                with self._when(self._condition(node.test), False):
                    self._add(ast.Break())
                self._statements(node.body)
        self._finished.pop()
        if finished:
            with self._when(finished):
                self._statements(node.orelse)
