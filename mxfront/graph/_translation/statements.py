"""Translating statements, and whole functions.

A block is translated together with all that follows it, so each piece of a function gives the
function's own results. Where paths meet again, or a loop turns, the rest becomes a function of the
names that are live there, reached by tail calls.
"""

import ast
from collections.abc import Callable, Iterator, Sequence
from functools import cache, reduce
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from mxfront._locks import fork_safe_lock
from mxfront.graph._translation.calls import primitive
from mxfront.graph._translation.expressions import Body, Expressions, Scope, is_translatable
from mxfront.graph._translation.operands import Dynamic, is_known, is_static, known_record
from mxfront.graph._translation.source import Source, assigned, live_before
from mxfront.graph._translation.sugar import simplified
from mxfront.ir import control
from mxfront.ir.functions import Function, Record
from mxfront.ir.graph import Entry


class _Exit(NamedTuple):
    """Where control goes: how to translate what happens there, and the names that it needs."""

    translate: Body
    live: set[str]


class _Exits(NamedTuple):
    onward: _Exit
    on_break: _Exit
    on_continue: _Exit

    def live_before(self, statements: list[ast.stmt]) -> set[str]:
        return live_before(statements, *(each.live for each in self))


class _Statements:
    def __init__(
        self, source: Source, function: Function, resolve: Callable[[Any], Function]
    ) -> None:
        self._source, self._function = source, function
        self._expressions = Expressions(source, resolve)
        self._waiting: list[tuple[Function, Body, Scope]] = []

    def define(self) -> None:
        end = _Exit(lambda scope: self._returned(self._source.definition, None), set())
        body = self._then(simplified(self._source), _Exits(end, end, end))
        self._waiting.append((self._function, body.translate, {}))
        # A queue, so that a long run of branches does not make the translator recurse.
        for function, translate, scope in self._waiting:
            function.define(translate(self._expressions.inside(function, scope)))

    def _then(self, statements: list[ast.stmt], exits: _Exits) -> _Exit:
        if not statements:
            return exits.onward
        return _Exit(
            lambda scope: self._block(statements, scope, exits), exits.live_before(statements)
        )

    def _block(self, statements: list[ast.stmt], scope: Scope, exits: _Exits) -> Sequence[Entry]:
        scope, value = dict(scope), self._expressions.value
        for position, statement in enumerate(statements, 1):
            match statement:
                case ast.Return(result):
                    return self._returned(statement, result and value(result, scope))
                case ast.Break():
                    return exits.on_break.translate(scope)
                case ast.Continue():
                    return exits.on_continue.translate(scope)
                case ast.If() | ast.While():
                    after = exits._replace(onward=self._then(statements[position:], exits))
                    handle: Any = self._if if isinstance(statement, ast.If) else self._while
                    results: Sequence[Entry] = handle(statement, scope, after)
                    return results
                case ast.Assign(targets, source):
                    operand = value(source, scope)
                    for target in targets:
                        self._bind(target, operand, scope)
                case ast.AnnAssign(target, _, source):
                    if source:
                        self._bind(target, value(source, scope), scope)
                case ast.AugAssign(target, sign, source):
                    self._check_target(target)
                    self._bind(
                        target,
                        value(ast.copy_location(ast.BinOp(target, sign, source), statement), scope),
                        scope,
                    )
                case ast.Pass() | ast.Expr(ast.Constant()):
                    pass
                case ast.Expr(unused):
                    value(unused, scope)
                    raise self._source.refusal(
                        statement, "a result that is not used is not supported"
                    )
                case _:
                    raise self._source.unsupported(statement)
        return exits.onward.translate(scope)

    def _check_target(self, target: ast.expr) -> None:
        if not isinstance(target, ast.Name | ast.Tuple | ast.List):
            raise self._source.refusal(target, "assignment to anything but names is not supported")

    def _bind(self, target: ast.expr, operand: Any, scope: Scope) -> None:
        self._check_target(target)
        if isinstance(target, ast.Name):
            scope[target.id] = operand
            return
        targets: list[ast.expr] = target.elts  # type: ignore[attr-defined]
        for inner, item in zip(targets, self._unpacked(target, operand, len(targets)), strict=True):
            self._bind(inner, item, scope)

    def _unpacked(self, node: ast.AST, operand: Any, count: int) -> Sequence[Any]:
        if is_static(operand) and not hasattr(operand, "__len__"):
            raise self._source.refusal(node, f"expected {count} values here, got {operand!r:.40}")
        if isinstance(operand, tuple | list):
            if len(operand) != count:
                raise self._source.refusal(
                    node, f"expected {count} values here, got {len(operand)}"
                )
            return operand
        checked = primitive("unpack", [operand], count)
        return [primitive("field", [checked], position) for position in range(count)]

    def _returned(self, node: ast.stmt, operand: Any) -> list[Entry]:
        function = self._function
        if function.record is None:
            return [self._expressions.materialized(node, operand)]
        # The end after a `match` that covers every case is no fault unless it is reached.
        if operand is None:
            operand = Dynamic(control.constant(None))
        items = self._unpacked(node, operand, function.num_results)
        return [self._expressions.materialized(node, item) for item in items]

    def _carried(self, node: ast.stmt, live: set[str], scope: Scope) -> list[str]:
        """Return the live names that may be dynamic where control leaves `node` or turns in it."""
        changed = assigned([node])
        return sorted(n for n in live if n in changed or (n in scope and not is_static(scope[n])))

    def _arguments(self, node: ast.stmt, names: list[str], scope: Scope) -> list[Entry]:
        # A name that some path leaves unbound is None there.
        return [self._expressions.materialized(node, scope.get(name)) for name in names]

    def _part(
        self, role: str, names: list[str], body: Body, scope: Scope
    ) -> Callable[[], Function]:
        """Return a getter of a part, which is made, and later translated, once it is asked for."""

        @cache
        def part() -> Function:
            function = self._expressions.part(role, names, self._function.num_results)
            self._waiting.append((function, body, scope))
            return function

        return part

    def _meeting(self, node: ast.stmt, onward: _Exit, scope: Scope) -> _Exit:
        """Return `onward` as an exit that can be taken from several places."""
        names = self._carried(node, onward.live, scope)
        part = self._part("after", names, onward.translate, scope)
        return _Exit(lambda at: control.call(part(), self._arguments(node, names, at)), onward.live)

    def _if(self, node: ast.If, scope: Scope, exits: _Exits) -> Sequence[Entry]:
        test = self._expressions.value(node.test, scope)
        if not (is_known(test) or _leaves(node.body) or _leaves(node.orelse)):
            exits = exits._replace(onward=self._meeting(node, exits.onward, scope))
        first, second = self._then(node.body, exits), self._then(node.orelse, exits)
        arms, live = (first.translate, second.translate), first.live | second.live
        return self._expressions.choose(test, arms, scope, live, self._function.num_results)

    def _while(self, node: ast.While, scope: Scope, exits: _Exits) -> Sequence[Entry]:
        """Test before the loop and at the end of each turn, so that a turn is one call."""
        if any(isinstance(inner, ast.Break) for inner in ast.walk(node)):
            exits = exits._replace(onward=self._meeting(node, exits.onward, scope))

        def again(at: Scope) -> Sequence[Entry]:
            test, args = self._expressions.value(node.test, at), self._arguments(node, names, at)
            if is_known(test):
                return control.call(turn() if test else end(), args)
            return control.branch(self._expressions.materialized(node, test), turn(), end(), args)

        retest = _Exit(again, exits.live_before([node]))
        body = self._then(node.body, _Exits(retest, exits.onward, retest))
        ending = self._then(node.orelse, exits)
        names = self._carried(node, body.live | ending.live, scope)
        turn = self._part("loop", names, body.translate, scope)
        end = self._part("done", names, ending.translate, scope)
        return again(scope)


def _leaves(statements: list[ast.stmt]) -> bool:
    """Say whether control never reaches the end of a block."""
    match statements[-1:]:
        case [ast.Return() | ast.Break() | ast.Continue()]:
            return True
        case [ast.If(_, body, orelse)]:
            return _leaves(body) and _leaves(orelse)
    return False


_Form = tuple[int, Record | None]  # How many results a function has, and how users get them.


class _Translation:
    """The functions that one request brings in. They are published only if all translate."""

    def __init__(self) -> None:
        self.functions: dict[Any, Function] = {}
        self._sources: dict[Any, Source] = {}
        self._waiting: list[Any] = []

    def resolve(self, callee: Any) -> Function:
        python = _python_of(callee)
        found = _translated.get(python) or self.functions.get(python)
        if found is None:
            parameters = control.parameters(*self._source(python).signature.parameters)
            found = self.functions[python] = Function(
                python.__name__, parameters, *self._form(python)
            )
            self._waiting.append(python)
        return found

    def finish(self) -> None:
        for python in self._waiting:  # Translating a body may add to the list.
            source = self._source(python)
            try:
                _Statements(source, self.functions[python], self.resolve).define()
            except RecursionError:
                raise source.refusal(source.definition, "it is nested too deeply") from None

    def _source(self, python: Any) -> Source:
        if python not in self._sources:
            self._sources[python] = Source(python)
        return self._sources[python]

    def _form(self, python: Any) -> _Form:
        """Find whether a function returns a tuple, from what it and its tail calls return."""
        forms: set[_Form] = set()
        reached = [python]
        for each in reached:
            if known := _translated.get(each) or self.functions.get(each):
                forms.add((known.num_results, known.record))
                continue
            source = self._source(each)
            for result in _results(source.definition):
                callee = _static(source, result.func) if isinstance(result, ast.Call) else None
                if isinstance(result, ast.Tuple) and result.elts:
                    starred = any(isinstance(item, ast.Starred) for item in result.elts)
                    forms.add((1, None) if starred else (len(result.elts), Record("tuple")))
                elif isinstance(callee, type) and issubclass(callee, tuple):
                    record = known_record(callee)
                    forms.add(
                        (len(record.fields), record) if record and record.fields else (1, None)
                    )
                elif not is_translatable(callee):
                    forms.add((1, None))
                elif _python_of(callee) not in reached:
                    reached.append(_python_of(callee))
        return forms.pop() if len(forms) == 1 else (1, None)


def _results(definition: ast.FunctionDef) -> Iterator[ast.expr | None]:
    pending = [node.value for node in ast.walk(definition) if isinstance(node, ast.Return)]
    while pending:
        result = pending.pop()
        if isinstance(result, ast.IfExp):
            pending += [result.body, result.orelse]
        else:
            yield result


def _static(source: Source, node: ast.expr) -> Any:
    """Return what a dotted name means outside a function, or None."""
    path = []
    while isinstance(node, ast.Attribute):
        path.append(node.attr)
        node = node.value
    if not isinstance(node, ast.Name) or node.id in source.locals:
        return None
    try:
        return reduce(getattr, reversed(path), source.outer(node.id))
    except (KeyError, AttributeError):
        return None


def _python_of(callee: Any) -> Any:
    return callee.__wrapped__ if hasattr(type(callee), "_ir") else callee


_translated: WeakKeyDictionary[Any, Function] = WeakKeyDictionary()
_lock = fork_safe_lock()


def translate(python: Callable[..., Any]) -> Function:
    """Return the IR function of a Python one. It, and all that it calls, are translated once."""
    with _lock:
        translation = _Translation()
        function = translation.resolve(python)
        translation.finish()
        _translated.update(translation.functions)
        return function
