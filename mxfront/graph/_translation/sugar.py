"""`for`, `match`, `assert` and other conveniences, in terms of `while`, `if` and calls."""

import ast
import operator
from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np

from mxfront.graph._translation.closures import Capture, Substitution
from mxfront.graph._translation.source import Source


class Intrinsic(ast.expr):
    """A primitive, applied to the arguments that follow its static detail."""

    _fields = ("args",)

    def __init__(self, primitive: str = "", args: Any = (), detail: tuple[Any, ...] = ()) -> None:
        self.primitive, self.args, self.detail = primitive, list(args), detail


class OfClass(ast.expr):
    """The test of a class pattern, or with a `position`, the field that it matches there."""

    _fields = ("subject", "cls")

    def __init__(self, subject: Any = None, cls: Any = None, position: int | None = None) -> None:
        self.subject, self.cls, self.position = subject, cls, position


def _load(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def _assign(name: str, value: ast.expr) -> ast.Assign:
    return ast.Assign([ast.Name(name, ast.Store())], value)


def _call(function: Any, *args: ast.expr) -> ast.Call:
    return ast.Call(Capture(function), list(args), [])


def _raise(error: type, *args: ast.expr) -> ast.Raise:
    return ast.Raise(_call(error, *args), None)


class _Loop:
    """What a `for` does `before` its first turn, and once its items have run out."""

    def __init__(self, position: str) -> None:
        self.position = position
        self.before: list[ast.stmt] = []
        self.ending: list[ast.stmt] = []

    def has_more(self, lengths: list[ast.expr]) -> ast.expr:
        tests: Any = [ast.Compare(_load(self.position), [ast.Lt()], [each]) for each in lengths]
        return ast.BoolOp(ast.And(), tests) if tests[1:] else tests[0]


class _Simplifier(ast.NodeTransformer):
    def __init__(self, source: Source) -> None:
        self._source = source
        self._numbers = count()

    def _fresh(self, stem: str) -> str:
        name = f"{stem}.{next(self._numbers)}"  # No name of the user's has a dot.
        self._source.locals.add(name)
        return name

    def _placed(self, statements: list[ast.stmt], origin: ast.stmt) -> list[ast.stmt]:
        return [ast.fix_missing_locations(ast.copy_location(each, origin)) for each in statements]

    def _kept(self, loop: _Loop, stem: str, value: ast.expr) -> str:
        loop.before.append(_assign(name := self._fresh(stem), value))
        return name

    def _iterated(self, node: ast.expr, loop: _Loop) -> tuple[list[ast.expr], ast.expr]:
        """Return the lengths that end a loop over an expression, and the item of a turn."""
        position: ast.expr = _load(loop.position)
        callee, args, named = None, [], {}
        if isinstance(node, ast.Call) and not any(isinstance(x, ast.Starred) for x in node.args):
            callee, args = self._source.static(node.func), node.args
            named = {each.arg: each.value for each in node.keywords}
        if callee is enumerate and args and named.keys() <= {"start"}:
            lengths, item = self._iterated(args[0], loop)
            for start in (*args[1:], *named.values()):
                first = self._kept(loop, "start", _call(operator.index, start))
                position = ast.BinOp(position, ast.Add(), _load(first))
            return lengths, ast.Tuple([position, item], ast.Load())
        strict = named.get("strict", ast.Constant(False))
        if (
            callee is zip
            and args
            and named.keys() <= {"strict"}
            and isinstance(strict, ast.Constant)
        ):
            parts = [self._iterated(each, loop) for each in args]
            if strict.value:
                is_left = ast.BoolOp(ast.Or(), [loop.has_more(lengths) for lengths, _ in parts])
                uneven = _raise(ValueError, ast.Constant("zip() arguments differ in length"))
                loop.ending.append(ast.If(is_left, [uneven], []))
            items = ast.Tuple([item for _, item in parts], ast.Load())
            return [each for lengths, _ in parts for each in lengths], items
        backwards = callee is reversed and len(args) == 1
        inner = args[0] if backwards else node
        is_range = isinstance(inner, ast.Call) and self._source.static(inner.func) is range
        name = self._kept(loop, "items", inner if is_range else Intrinsic("sequence", [inner]))
        length: ast.expr = Intrinsic("len", [_load(name)])
        if is_range or backwards:  # A list may grow or shrink meanwhile.
            length = _load(self._kept(loop, "length", length))
        if backwards:
            last = ast.BinOp(length, ast.Sub(), ast.Constant(1))
            position = ast.BinOp(last, ast.Sub(), position)
        return [length], Intrinsic("item", [_load(name), position])

    def visit_For(self, node: ast.For) -> list[ast.stmt]:
        self.generic_visit(node)
        loop = _Loop(position := self._fresh("position"))
        lengths, item = self._iterated(node.iter, loop)
        step: list[ast.stmt] = [
            ast.Assign([node.target], item),
            _assign(position, ast.BinOp(_load(position), ast.Add(), ast.Constant(1))),
        ]
        body, ending = [*self._placed(step, node), *node.body], [*loop.ending, *node.orelse]
        start = _assign(position, ast.Constant(0))
        return self._placed(
            [*loop.before, start, ast.While(loop.has_more(lengths), body, ending)], node
        )

    def visit_Assign(self, node: ast.Assign) -> list[ast.stmt]:
        """Unpack with a `*` by slices. Too few items leave too few for the other targets."""
        self.generic_visit(node)
        targets = getattr(node.targets[0], "elts", [])
        stars = [i for i, each in enumerate(targets) if isinstance(each, ast.Starred)]
        if not stars or node.targets[1:]:
            return [node]
        items, first, after = self._fresh("items"), stars[0], len(targets) - stars[0] - 1
        rest = self._fresh("rest")

        def part(name: str, start: int | None, stop: int | None) -> ast.expr:
            key = ast.Slice(ast.Constant(start), ast.Constant(stop))
            return ast.Subscript(_load(name), key, ast.Load())

        values = [part(items, 0, first), part(rest, 0, -after or None)]
        values.append(part(rest, -after, None) if after else ast.Tuple([], ast.Load()))
        ends = [ast.Tuple(each, ast.Store()) for each in (targets[:first], targets[first + 1 :])]
        places = ast.Tuple([ends[0], targets[first].value, ends[1]], ast.Store())
        statements: list[ast.stmt] = [
            _assign(items, _call(list, node.value)),
            _assign(rest, part(items, first, None)),
            ast.Assign([places], ast.Tuple(values, ast.Load())),
        ]
        return self._placed(statements, node)

    def visit_With(self, node: ast.With) -> list[ast.stmt]:
        match node.items:
            case [ast.withitem(ast.Call(function, [], keywords), None)] if keywords:
                names = tuple(each.arg for each in keywords)
                if self._source.static(function) is np.errstate and None not in names:
                    self.generic_visit(node)
                    values, manager = [each.value for each in keywords], self._fresh("manager")
                    enter = _assign(manager, Intrinsic("enter_errstate", values, names))
                    leaving = _Leaving(manager, self._fresh("result"))
                    body = [enter, *leaving.generic_visit(node).body, leaving.statement()]  # type: ignore[attr-defined]
                    return self._placed(body, node)
        raise self._source.refusal(node, "`with` is not supported, but for one np.errstate")

    def visit_Assert(self, node: ast.Assert) -> list[ast.stmt]:
        self.generic_visit(node)
        failure = _raise(AssertionError, *filter(None, [node.msg]))
        check = ast.If(node.test, [ast.Pass()], [failure]) if __debug__ else ast.Pass()
        return self._placed([check], node)

    def visit_Delete(self, node: ast.Delete) -> list[ast.stmt]:
        self.generic_visit(node)
        statements: list[ast.stmt] = []
        for target in node.targets:
            match target:
                case ast.Name(name):
                    self._source.locals.add(name)
                    statements.append(_assign(name, ast.Constant(None)))
                case ast.Subscript(data, key):
                    statements.append(ast.Expr(_call(operator.delitem, data, key)))
                case _:
                    raise self._source.refusal(node, "this kind of del is not supported")
        return self._placed(statements, node)

    def visit_Dict(self, node: ast.Dict) -> ast.expr:
        self.generic_visit(node)
        if None in node.keys:
            raise self._source.refusal(node, "** in a dict is not supported")
        keys: Any = node.keys
        pairs: Any = [
            ast.Tuple([*pair], ast.Load()) for pair in zip(keys, node.values, strict=True)
        ]
        return ast.copy_location(_call(dict, ast.Tuple(pairs, ast.Load())), node)

    def visit_Set(self, node: ast.Set) -> ast.expr:
        self.generic_visit(node)
        return ast.copy_location(_call(set, ast.Tuple(node.elts, ast.Load())), node)

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.expr:
        self.generic_visit(node)
        text: ast.expr = ast.Constant("")
        for part in node.values:
            text = ast.BinOp(text, ast.Add(), part)
        return ast.copy_location(text, node)

    def visit_FormattedValue(self, node: ast.FormattedValue) -> ast.expr:
        self.generic_visit(node)
        conversion = {ord("s"): str, ord("r"): repr, ord("a"): ascii}.get(node.conversion)
        value = _call(conversion, node.value) if conversion else node.value
        return ast.copy_location(_call(format, value, node.format_spec or ast.Constant("")), node)

    def visit_Match(self, node: ast.Match) -> list[ast.stmt]:
        self.generic_visit(node)
        subject = self._fresh("subject")
        chain: list[ast.stmt] = []
        for case in reversed(node.cases):
            parts = list(self._parts(case.pattern, _load(subject)))
            tests = [part for part in parts if isinstance(part, ast.expr)]
            bindings: list[ast.stmt] = [part for part in parts if isinstance(part, ast.Assign)]
            if case.guard:
                bound: dict[str, ast.expr] = {b.targets[0].id: b.value for b in bindings}  # type: ignore[attr-defined]
                tests.append(Substitution(bound).visit(case.guard))
            body = [*self._placed(bindings, node), *case.body]
            test = tests[0] if len(tests) == 1 else ast.BoolOp(ast.And(), tests)
            chain = self._placed([ast.If(test, body, chain)], node) if tests else body
        return [*self._placed([_assign(subject, node.subject)], node), *chain]

    def _parts(self, pattern: ast.pattern, value: ast.expr) -> Iterator[ast.expr | ast.Assign]:
        """Yield the tests that a pattern makes, in order, and the names that it binds."""
        match pattern:
            case ast.MatchAs(inner, name):
                yield from self._parts(inner, value) if inner else ()
                yield from [_assign(name, value)] if name else ()
            case ast.MatchValue(expected):
                yield Intrinsic("eq", [value, expected])
            case ast.MatchSingleton(expected):
                yield Intrinsic("is_", [value, ast.Constant(expected)])
            case ast.MatchSequence(items):
                yield Intrinsic("has_tag", [value], ("", len(items)))
                for position, item in enumerate(items):
                    yield from self._parts(item, Intrinsic("field", [value], (position,)))
            case ast.MatchClass(cls, items, names, named_items):
                yield OfClass(value, cls)
                for position, item in enumerate(items):
                    yield from self._parts(item, OfClass(value, cls, position))
                for name, item in zip(names, named_items, strict=True):
                    yield from self._parts(item, Intrinsic("field", [value], (name,)))
            case ast.MatchOr(choices):
                each: list[list[Any]] = [list(self._parts(choice, value)) for choice in choices]
                if any(isinstance(part, ast.Assign) for parts in each for part in parts):
                    raise self._source.refusal(
                        pattern, "a | pattern that binds names is not supported"
                    )
                true = ast.Constant(True)
                yield ast.BoolOp(
                    ast.Or(), [ast.BoolOp(ast.And(), [*parts, true]) for parts in each]
                )
            case _:
                raise self._source.refusal(pattern, "this kind of pattern is not supported")


class _Leaving(ast.NodeTransformer):
    """Has every way out of a `with` leave its manager."""

    def __init__(self, manager: str, result: str) -> None:
        self._manager, self._result = manager, result
        self._loops = 0

    def statement(self) -> ast.stmt:
        return ast.Expr(Intrinsic("leave_errstate", [_load(self._manager)]))

    def visit_Return(self, node: ast.Return) -> list[ast.stmt]:
        result = ast.copy_location(_assign(self._result, node.value or ast.Constant(None)), node)
        return [result, self.statement(), ast.copy_location(ast.Return(_load(self._result)), node)]

    def visit_Break(self, node: ast.stmt) -> list[ast.stmt]:
        return [node] if self._loops else [self.statement(), node]

    visit_Continue = visit_Break

    def visit_While(self, node: ast.While) -> ast.stmt:
        self._loops += 1
        node.body = self._block(node.body)
        self._loops -= 1
        node.orelse = self._block(node.orelse)
        return node

    def _block(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        return self.generic_visit(ast.Module(statements, [])).body  # type: ignore[attr-defined, no-any-return]


def simplified(source: Source) -> list[ast.stmt]:
    """Return a function's body, with none of those left."""
    body: list[ast.stmt] = ast.fix_missing_locations(
        _Simplifier(source).visit(source.definition)
    ).body
    return body
