"""Expressions as steps, each of which has variables and constants for its operands."""

import ast
import copy
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import CodeType
from typing import Any

from mxfront._compiling.errors import Unsupported
from mxfront._compiling.translation import arithmetic
from mxfront._compiling.translation.outline import (
    Function,
    Outline,
    bindings,
    folded,
)
from mxfront._compiling.translation.scope import Scope, matching

Atom = ast.Name | ast.Constant

# They are done with a generator or a key function when they return.
_CONSUMERS = {"sum", "min", "max", "any", "all", "sorted", "list", "tuple", "set", "dict"}
_CONSUMING_METHODS = {"sort", "join", "extend", "update"}
_TAKING_KEYS = {"sort", "sorted", "min", "max", "nsmallest", "nlargest", "bisect", "insort"}
_TAKING_KEYS |= {f"{name}_{side}" for name in ("bisect", "insort") for side in ("left", "right")}
# From Python 3.12, `sum` of floats is not that of `+`.
_REDUCTIONS = {"min", "max", "any", "all", *(["sum"] if sys.version_info < (3, 12) else [])}


def load(name: str) -> ast.Name:
    """Return a node that reads a variable."""
    return ast.Name(name, ast.Load())


def _is_operand(field: object) -> bool:
    return isinstance(field, ast.expr | ast.keyword)


def _name_called(call: Any) -> str:
    return getattr(call.func, "attr", "") or getattr(call.func, "id", "")


def _is_before_call(parent: ast.AST, part: ast.AST) -> bool:
    """Say whether a call comes after an operand, or after the node that unpacks it."""
    operands = [*ast.iter_child_nodes(parent)]
    if isinstance(parent, ast.Dict):
        operands = [x for pair in zip(parent.keys, parent.values, strict=True) for x in pair if x]
    place = next(i for i, x in enumerate(operands) if part in (x, getattr(x, "value", None)))
    return any(isinstance(x, ast.Call) for each in operands[place + 1 :] for x in ast.walk(each))


def _spent(parent: ast.AST, unpacked: ast.expr, copied: ast.expr) -> ast.expr:
    """Return what `*` or `**` unpacks, or a copy of it if a later operand may change it."""
    return copied if _is_before_call(parent, unpacked) else unpacked


def _free_in(node: ast.expr, variables: list[str]) -> list[str]:
    """Return those of some variables that an expression reads from the scope round it."""
    code = compile(f"lambda {', '.join(variables)}: lambda: ({ast.unparse(node)})", "", "eval")
    for _ in range(2):
        (code,) = (each for each in code.co_consts if isinstance(each, CodeType))
    return sorted(code.co_freevars)


class Expressions(Scope):
    """Adds to `body` the steps that compute expressions and assign their values."""

    def __init__(self, outline: Outline, function: Function) -> None:
        super().__init__(outline, function)
        self.body: list[ast.stmt] = []
        self.choices: set[ast.stmt] = set()  # The branches of `min` and `max`.
        self._line = function.definition.lineno
        self._finished: list[str | None] = []  # For each loop, the variable for its `else`.
        self._given = {*self.parameters}  # Variables that surely have values at this step.
        self._enclosed_early: set[str] = set()  # Others, that a closure took.

    def _add(self, step: ast.stmt) -> Any:
        step.lineno = step.end_lineno = self._line
        step.col_offset = step.end_col_offset = 0
        self.body.append(step)
        return step

    @contextmanager
    def _inside(self, block: list[ast.stmt]) -> Iterator[None]:
        outer, given, self.body = self.body, {*self._given}, block
        yield
        if not block:
            self._add(ast.Pass())
        self.body, self._given = outer, given

    def _set(self, name: str, value: ast.expr) -> ast.Name:
        self._add(ast.Assign([ast.Name(name, ast.Store())], value))
        self._given.add(name)
        return load(name)

    def _when(self, test: Atom, holds: bool = True) -> Any:
        branch = self._add(ast.If(test, [], []))
        if not holds:
            with self._inside(branch.body):
                pass
        return self._inside(branch.body if holds else branch.orelse)

    def _store(self, target: ast.expr, value: Atom) -> None:
        if isinstance(target, ast.Name) and (name := self._variable(target)):
            self._set(name, value)
        elif isinstance(target, ast.Tuple | ast.List):
            later: list[tuple[ast.expr, str]] = []
            parts = [self._placeholder(each, later) for each in target.elts]
            self._add(ast.Assign([ast.Tuple(parts, ast.Store())], value))
            for each, name in later:
                self._store(each, load(name))
        else:
            place = self._lifted(target)
            place.ctx = ast.Store()
            self._add(ast.Assign([place], value))

    def _placeholder(self, target: ast.expr, later: list[tuple[ast.expr, str]]) -> ast.expr:
        """Return a new variable to take a value for a target, and list the two in `later`."""
        if isinstance(target, ast.Starred):
            return ast.Starred(self._placeholder(target.value, later), ast.Store())
        later.append((target, name := self._new()))
        return ast.Name(name, ast.Store())

    @contextmanager
    def _each(self, target: ast.expr, iterable: ast.expr, is_own: bool = False) -> Iterator[None]:
        """Open a `for` loop. With `is_own`, its variables are a comprehension's."""
        later: list[tuple[ast.expr, str]] = []
        loop = self._add(ast.For(*self._cursor(target, iterable, later), [], []))
        loop.rest = self._new()  # When the interpreter takes over, the items that are left.
        if is_own:
            self._renamed = self._renamed | {x: self._new(load(x)) for x in bindings([target])}
        with self._inside(loop.body):
            for each, name in later:
                self._store(each, load(name))
            yield

    def _cursor(self, target: Any, iterable: ast.expr, later: list[Any]) -> tuple[Any, Any]:
        """Return a loop's target and iterable, with the calls that a loop in C can stand for."""
        parts = target.elts if isinstance(target, ast.Tuple) else []
        if (rows := self._table(iterable)) is not None:
            is_even = {type(row) is tuple and len(row) for row in rows} == {len(parts)}
            has_zip = self._meaning(load("zip")) == "builtins.zip"
            if not (parts and is_even and has_zip and matching(parts, parts)):
                return self._placeholder(target, later), ast.Constant(rows)
            columns: Any = zip(*rows, strict=True)
            iterable = ast.Call(load("zip"), [ast.Constant(each) for each in columns], [])
        match self._builtin(iterable):
            case "range", arguments if 0 < len(arguments) < 4:
                return self._placeholder(target, later), self._kept(
                    iterable, map(self._atom, arguments)
                )
            case "reversed", [inner] if self._builtin(inner)[0] == "range":
                own, forwards = self._cursor(target, inner, later)
                return own, self._kept(iterable, [forwards])
            case "enumerate", [inner, *start] if len(start) < 2 and matching(parts, [inner] * 2):
                count = self._placeholder(parts[0], later)
                own, items = self._cursor(parts[1], inner, later)
                call = self._kept(iterable, [items, *map(self._atom, start)])
                return ast.Tuple([count, own], ast.Store()), call
            case "zip", arguments if arguments and matching(parts, arguments):
                pairs = [self._cursor(*each, later) for each in zip(parts, arguments, strict=True)]
                owns, calls = zip(*pairs, strict=True)
                return ast.Tuple(list(owns), ast.Store()), self._kept(iterable, calls)
        return self._placeholder(target, later), self._copy(iterable)

    def _kept(self, call: Any, arguments: Any) -> ast.Call:
        """Return a call of a function that is known, and so is not loaded by a step of its own."""
        kept = ast.Call(call.func, list(arguments), [])
        kept.meaning = self._assume(call.func)  # type: ignore[attr-defined]
        return kept

    def _atom(self, node: ast.expr) -> Atom:
        value = self._operation(node)
        is_steady = isinstance(value, ast.Name) and value.id in self.locals - self._fickle
        if is_steady or isinstance(value, ast.Constant):
            return value  # type: ignore[return-value]
        return self._set(self._new(node), value)

    def _copy(self, node: ast.expr) -> ast.Name:
        return self._set(self._new(node), self._operation(node))

    def _lifted(self, node: Any) -> Any:
        """Return a node with atoms for its operands, which are computed in Python's order."""
        result = copy.copy(node)
        if isinstance(node, ast.Dict):
            pairs = [
                (k and self._atom(k), self._atom(v if k else _spent(node, v, ast.Dict([k], [v]))))
                for k, v in zip(node.keys, node.values, strict=True)
            ]
            return ast.Dict([k for k, _ in pairs], [v for _, v in pairs])
        for field, value in ast.iter_fields(node):
            if isinstance(value, list):
                setattr(result, field, [self._operand(node, each) for each in value])
            else:
                setattr(result, field, self._operand(node, value))
        return result

    def _operand(self, parent: ast.AST, node: Any) -> Any:
        if not _is_operand(node):
            return node
        match node:
            case ast.Starred(items):
                items = _spent(parent, items, ast.List([node], ast.Load()))
                return ast.Starred(self._atom(items), ast.Load())
            case ast.FormattedValue() if _is_before_call(parent, node):
                return ast.FormattedValue(self._atom(ast.JoinedStr([node])), -1, None)
            case ast.keyword(None, value):
                value = _spent(parent, value, ast.Dict([None], [value]))
                return ast.keyword(None, self._atom(value))
            case ast.keyword("key", ast.Lambda() as key) if _name_called(parent) in _TAKING_KEYS:
                return ast.keyword("key", self._set(self._new(), self._closure(key, is_brief=True)))
        is_syntax = isinstance(node, ast.keyword | ast.Slice | ast.FormattedValue)
        is_key = node is getattr(parent, "slice", ...) and isinstance(node, ast.Tuple)
        is_method = node is getattr(parent, "func", ...) and isinstance(node, ast.Attribute)
        if is_method and node.attr in self.outline.set_attributes:
            is_method = not _is_before_call(parent, node)  # An argument may replace it.
        is_format = node is getattr(parent, "format_spec", ...)
        is_size = isinstance(parent, ast.Subscript) and getattr(node, "attr", "") == "shape"
        is_size = is_size and node is parent.value and isinstance(parent.slice, ast.Constant)  # type: ignore[attr-defined]
        if is_syntax or is_key or is_method or is_format or is_size:
            return self._lifted(node)
        if isinstance(node, ast.GeneratorExp) and self._consumes(parent):
            return self._set(self._new(), self._closure(node, is_brief=True))
        return self._atom(node)

    def _consumes(self, parent: ast.AST) -> bool:
        if not isinstance(parent, ast.Call):
            return False
        is_builtin = self._meaning(parent.func).removeprefix("builtins.") in _CONSUMERS
        return is_builtin or getattr(parent.func, "attr", "") in _CONSUMING_METHODS

    def _operation(self, node: ast.expr) -> ast.expr:
        """Add the steps that come before an expression's last operation, and return that."""
        if constant := folded(node, self._known):
            return constant
        match node:
            case ast.Name(name):
                return load(self._variable(node) or name)
            case ast.NamedExpr(target, value):
                self._store(target, kept := self._copy(value))
                return kept
            case ast.BoolOp(sign, values):
                return self._chain(values, isinstance(sign, ast.And), self._new(node))
            case ast.Compare(left, signs, others) if len(signs) > 1:
                return self._comparisons(self._atom(left), signs, others, self._new(node))
            case ast.IfExp(test, body, orelse):
                result = self._new(node)
                branch = self._add(ast.If(self._condition(test), [], []))
                for block, value in ((branch.body, body), (branch.orelse, orelse)):
                    with self._inside(block):
                        self._set(result, self._operation(value))
                return load(result)
            case ast.ListComp() | ast.SetComp() | ast.DictComp():
                return self._collected(node)
            case ast.Lambda() | ast.GeneratorExp():
                return self._closure(node, is_brief=False)
            case ast.Call():
                return self._call(node)
        operation: ast.expr = self._lifted(node)
        return operation

    def _chain(self, values: list[ast.expr], goes_on_if: bool, result: str) -> ast.Name:
        value = self._set(result, self._operation(values[0]))
        if values[1:]:
            with self._when(value, goes_on_if):
                self._chain(values[1:], goes_on_if, result)
        return value

    def _comparisons(self, left: Atom, signs: Any, others: Any, result: str) -> ast.Name:
        right = self._atom(others[0])
        value = self._set(result, ast.Compare(left, signs[:1], [right]))
        if signs[1:]:
            with self._when(value):
                self._comparisons(right, signs[1:], others[1:], result)
        return value

    def _condition(self, node: ast.expr) -> Atom:
        """Return an atom that is true when an expression is."""
        if not isinstance(node, ast.BoolOp):
            return self._atom(node)
        is_and = isinstance(node.op, ast.And)
        result = self._set(self._new(), ast.Constant(not is_and))

        def test(values: list[ast.expr]) -> None:
            if not values:
                self._set(result.id, ast.Constant(is_and))
                return
            with self._when(self._condition(values[0]), is_and):
                test(values[1:])

        test(node.values)
        return result

    def _call(self, node: ast.Call) -> ast.expr:
        name, arguments = self._builtin(node)
        match arguments:
            case [ast.GeneratorExp() as items] if name in _REDUCTIONS:
                # Only a real generator turns a StopIteration from a call into an error.
                calls = any(isinstance(x, ast.Call) for x in ast.walk(items))
                if not (calls and self.outline.may_stop_iteration):
                    return self._reduced(node, name, items)
            case [_, _, *_] if name in ("min", "max"):
                self._assume(node.func)
                first, *others = map(self._atom, arguments)
                best = self._set(self._new(node), first)
                for other in others:
                    self._keep_better(name, best, other)
                return best
        meaning = self._meaning(node.func)
        callee = self.outline.functions.get(meaning[1:]) if meaning.startswith(".") else None
        is_plain = matching(node.args, node.args) and all(each.arg for each in node.keywords)
        if is_plain and (callee or meaning in arithmetic.FUNCTIONS):
            call = self._kept(node, map(self._atom, node.args))
            call.keywords = [self._lifted(each) for each in node.keywords]
            return call
        operation: ast.expr = self._lifted(node)
        return operation

    def _keep_better(self, name: str, best: ast.Name, other: Atom) -> None:
        sign = ast.Lt() if name == "min" else ast.Gt()
        with self._when(self._set(self._new(), ast.Compare(other, [sign], [best]))):
            self._set(best.id, other)
        self.choices.add(self.body[-1])

    def _for_all(self, clauses: list[Any], step: Callable[[], Any], stop: Any = None) -> None:
        """Add a comprehension's loops, round some steps. They all end once `stop` is true."""
        if not clauses:
            step()
            return
        clause, renamed = clauses[0], self._renamed
        with self._each(clause.target, clause.iter, is_own=True):
            for test in clause.ifs:
                with self._when(self._condition(test), False):
                    self._add(ast.Continue())
            self._for_all(clauses[1:], step, stop)
            if stop:
                with self._when(stop):
                    self._add(ast.Break())
        self._renamed = renamed

    def _collected(self, node: ast.ListComp | ast.SetComp | ast.DictComp) -> ast.Name:
        empty = {ast.ListComp: "[]", ast.SetComp: "{*()}", ast.DictComp: "{}"}[type(node)]
        result = self._set(self._new(), self._lifted(ast.parse(empty, mode="eval").body))

        def collect() -> None:
            if isinstance(node, ast.DictComp):
                key, value = self._atom(node.key), self._atom(node.value)
                self._add(ast.Assign([ast.Subscript(result, key, ast.Store())], value))
            else:
                method = ast.Attribute(result, "add" if empty[0] == "{" else "append", ast.Load())
                self._set(self._new(), ast.Call(method, [self._atom(node.elt)], []))

        self._for_all(node.generators, collect)
        return result

    def _reduced(self, call: ast.Call, name: str, items: ast.GeneratorExp) -> ast.expr:
        self._assume(call.func)
        total = (
            self._set(self._new(call), ast.Constant(0)) if name == "sum" else load(self._new(call))
        )
        found = self._set(self._new(), ast.Constant(False))

        def reduce() -> None:
            if name == "sum":
                self._set(total.id, ast.BinOp(total, ast.Add(), self._atom(items.elt)))
            elif name in ("any", "all"):
                with self._when(self._condition(items.elt), name == "any"):
                    self._set(found.id, ast.Constant(True))
            else:
                item = self._atom(items.elt)
                with self._when(found, False):
                    self._set(total.id, item)
                    self._set(found.id, ast.Constant(True))
                    self._add(ast.Continue())
                self._keep_better(name, total, item)

        self._for_all(items.generators, reduce, found if name in ("any", "all") else None)
        if name in ("min", "max"):
            with self._when(found, False):  # For the builtin's own error.
                self._set(self._new(), self._kept(call, [ast.Constant(())]))  # type: ignore[arg-type]
        return {"any": found, "all": ast.UnaryOp(ast.Not(), found)}.get(name, total)

    def _closure(self, node: ast.expr, is_brief: bool) -> ast.Call:
        """Return a call that makes a closure, in Python, of the values that variables have now."""
        read = {x.id for x in ast.walk(node) if isinstance(x, ast.Name)}
        taken = _free_in(node, [name for name in read if self._variable(load(name))])
        self._enclosed_early |= {*taken} - self._given - self._renamed.keys()
        settled = all(self._bound[name] < 2 and name not in self._renamed for name in taken)
        if read & self._fickle or not (is_brief or (settled and not self._finished) or not taken):
            raise Unsupported(f"makes a closure of variables that change, at line {node.lineno}")
        parameters = ast.arguments([], [ast.arg(name) for name in taken], None, [], [], None, [])
        return ast.Call(ast.Lambda(parameters, node), [self._atom(load(x)) for x in taken], [])
