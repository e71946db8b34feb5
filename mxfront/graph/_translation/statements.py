"""Translating statements, and whole functions.

A block is translated together with all that follows it, so each piece of a function gives the
function's own results. Where paths meet again, or a loop turns, the rest becomes a function of the
names that are live there, reached by tail calls.
"""

import ast
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary, ref

from mxfront._core.locks import fork_safe_lock
from mxfront._ir import control
from mxfront._ir.assumptions import broken, distinct
from mxfront._ir.functions import Function, Record
from mxfront._ir.graph import Entry
from mxfront._ir.python import SETTABLE
from mxfront.graph._translation.callees import Calls, is_translatable, python_of
from mxfront.graph._translation.calls import primitive
from mxfront.graph._translation.closures import Variant, source_of
from mxfront.graph._translation.containers import Containers
from mxfront.graph._translation.expressions import Body, Expressions, Scope
from mxfront.graph._translation.operands import (
    Dynamic,
    dynamics,
    entry_of,
    is_known,
    is_static,
    known_record,
)
from mxfront.graph._translation.source import DEFINITIONS, Source, assigned, live_before
from mxfront.graph._translation.sugar import simplified
from mxfront.graph._translation.writes import private_names
from mxfront.ndarray.ndarray import NDArray

_MOST_ATTEMPTS = 64  # Each finds more that writes or is written to, and three are the rule.
_BAD_TARGET = "assignment to anything but names, items and the fields of arrays is not supported"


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
        self._waiting: list[tuple[Function, Body, Scope]] = []
        self._body = simplified(source)
        has_augmented = any(isinstance(n, ast.AugAssign) for n in ast.walk(source.definition))
        self._private = private_names(source, self._body) if has_augmented else set()
        containers = Containers(source, self._body, self._private)
        self._expressions = Calls(source, resolve, containers)

    def define(self) -> Expressions:
        """Give the function and its parts their bodies, and return what knows most about them."""
        end = _Exit(lambda scope: self._returned(self._source.definition, None), set())
        body = self._then(self._body, _Exits(end, end, end))
        self._waiting.append((self._function, body.translate, {}))
        # A queue, so that a long run of branches does not make the translator recurse.
        for function, translate, scope in self._waiting:
            self._expressions.define(function, translate, scope)
        return self._expressions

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
                case ast.Raise(ast.expr() as error, cause):
                    inputs = [self._expressions.entry(x, scope) for x in (error, cause) if x]
                    raised = self._expressions.written(Dynamic(control.apply("raise", inputs)))
                    return [raised.entry] * self._function.num_results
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
                case ast.AugAssign():
                    with self._expressions.blaming(statement):
                        self._augment(statement, scope)
                case ast.Pass() | ast.Expr(ast.Constant()):
                    pass
                case ast.Expr(unused):
                    self._call_for_effect(unused, scope)
                case _:
                    raise self._source.unsupported(statement)
        return exits.onward.translate(scope)

    def _call_for_effect(self, node: ast.expr, scope: Scope) -> None:
        """Compute what nothing uses all the same, since it may raise."""
        order, result = self._expressions.order, self._expressions.value(node, scope)
        if (first := next(dynamics(result), None)) and order.settled[-1:] != [first.entry]:
            self._expressions.written(result)

    def _augment(self, node: ast.AugAssign, scope: Scope) -> None:
        expressions, target = self._expressions, node.target
        if isinstance(target, ast.Name):
            old, other = expressions.value(target, scope), expressions.value(node.value, scope)
            scope[target.id] = expressions.augmented(node, old, other, target.id in self._private)
        elif isinstance(target, ast.Subscript):
            data, template, operands = self._place(target, scope)
            old = primitive("subscript", [data, *operands], *template)
            expressions.order.note(old)
            new = expressions.augmented(node, old, expressions.value(node.value, scope), False)
            self._assign(new, data, template, operands)
        elif isinstance(target, ast.Attribute) and target.attr in SETTABLE:
            data = expressions.value(target.value, scope)
            expressions.order.note(old := primitive("field", [data], target.attr))
            new = expressions.augmented(node, old, expressions.value(node.value, scope), False)
            self._set(new, data, target)
        else:
            raise self._source.refusal(target, _BAD_TARGET)

    def _place(self, target: ast.Subscript, scope: Scope) -> tuple[Any, Any, list[Any]]:
        data = self._expressions.value(target.value, scope)
        if not isinstance(data, Dynamic | NDArray | list | dict):
            raise self._source.refusal(target, _BAD_TARGET)
        return Dynamic(entry_of(data)), *self._expressions.key(target, scope)

    def _assign(self, value: Any, data: Any, template: Any, operands: list[Any]) -> None:
        inputs = list(map(entry_of, (data, value, *operands)))
        self._expressions.written(Dynamic(control.apply("assign", inputs, *template)))

    def _set(self, value: Any, data: Any, target: ast.Attribute) -> None:
        if not isinstance(data, Dynamic | NDArray):
            raise self._source.refusal(target, _BAD_TARGET)
        inputs = [self._expressions.materialized(target, each) for each in (data, value)]
        self._expressions.written(Dynamic(control.apply("set_field", inputs, target.attr)))

    def _bind(self, target: ast.expr, operand: Any, scope: Scope) -> None:
        if isinstance(target, ast.Name):
            scope[target.id] = operand
            with self._expressions.blaming(target):
                self._expressions.order.note(operand)
            return
        if isinstance(target, ast.Attribute) and target.attr in SETTABLE:
            self._set(operand, self._expressions.value(target.value, scope), target)
            return
        if isinstance(target, ast.Subscript):
            with self._expressions.blaming(target):
                self._assign(operand, *self._place(target, scope))
            return
        if not isinstance(target, ast.Tuple | ast.List):
            raise self._source.refusal(target, _BAD_TARGET)
        items = self._unpacked(target, operand, len(target.elts))
        self._expressions.order.note(items)  # They are all read before any is stored.
        for inner, item in zip(target.elts, items, strict=True):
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
        case [ast.Return() | ast.Raise() | ast.Break() | ast.Continue()]:
            return True
        case [ast.If(_, body, orelse)]:
            return _leaves(body) and _leaves(orelse)
    return False


_Form = tuple[int, Record | None]  # How many results a function has, and how users get them.


class _Translation:
    """The functions that one request brings in. They are published only if all translate.

    Each has in `derived`, for itself and all that it calls: whether it "writes" to arrays, and its
    "assumptions". `writers` are those that an earlier attempt has found to write, and `held`
    has the ids of the outer containers that it has found may be changed.
    """

    def __init__(self, writers: set[Any], held: set[int], nested: dict[Any, Any]) -> None:
        self._writers, self._held, self._nested = writers, held, nested
        self.functions: dict[Any, Function] = {}
        self._sources: dict[Any, Source] = {}
        self._waiting: list[Any] = []

    def resolve(self, callee: Any) -> Function:
        python = python_of(callee)
        found = self._known(python)
        if found is None:
            source = self._source(python)
            parameters = control.parameters(*source.parameters)
            found = self.functions[python] = Function(
                source.function.__name__.strip("<>"), parameters, *self._form(python)
            )
            found.derived["writes"] = python in self._writers
            self._waiting.append(python)
        return found

    def _known(self, python: Any) -> Function | None:
        # One from an earlier request would take for constant what this one holds.
        is_shared = not (self._held or isinstance(python, Variant))
        return self.functions.get(python) or (_current(python) if is_shared else None)

    def finish(self) -> set[Any]:
        """Translate the bodies, and return the writers whose calls were taken for harmless."""
        done: dict[Function, Expressions] = {}
        for python in self._waiting:  # Translating a body may add to the list.
            source, function = self._source(python), self.functions[python]
            try:
                done[function] = _Statements(source, function, self.resolve).define()
            except RecursionError:
                raise source.refusal(source.definition, "it is nested too deeply") from None
        called = {callee for each in done.values() for callee in each.callees}
        missed = set()
        for python, function in self.functions.items():
            reached = {function: None}
            for each in (todo := [function]):
                todo += (new := done[each].callees - reached.keys() if each in done else ())
                reached.update(dict.fromkeys(new))
            writes = any(done[f].writes if f in done else f.derived["writes"] for f in reached)
            if writes and function in called and python not in self._writers:
                missed.add(python)
            own = (
                done[f].source.assumptions if f in done else f.derived["assumptions"]
                for f in reached
            )
            function.derived["assumptions"] = distinct(own)
            function.derived["writes"] = writes
            escaped = (
                done[f].containers.escaped if f in done else f.derived["escaped"] for f in reached
            )
            function.derived["escaped"] = set().union(*escaped)
        return missed

    def _source(self, python: Any) -> Source:
        if python not in self._sources:
            self._sources[python] = source_of(python, self._nested)
            self._sources[python].held = self._held
        return self._sources[python]

    def _form(self, python: Any) -> _Form:
        """Find whether a function returns a tuple, from what it and its tail calls return."""
        forms: set[_Form] = set()
        reached = [python]
        for each in reached:
            if known := self._known(each):
                forms.add((known.num_results, known.record))
                continue
            source = self._source(each)
            for result in _results(source.definition):
                callee = source.static(result.func) if isinstance(result, ast.Call) else None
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
                elif python_of(callee) not in reached:
                    reached.append(python_of(callee))
        return forms.pop() if len(forms) == 1 else (1, None)


def _results(definition: ast.FunctionDef) -> Iterator[ast.expr | None]:
    pending = [node.value for node in ast.walk(definition) if isinstance(node, ast.Return)]
    while pending:
        result = pending.pop()
        if isinstance(result, ast.IfExp):
            pending += [result.body, result.orelse]
        else:
            yield result


# Weak in its values too, since what a function assumes may refer to the function.
_translated: WeakKeyDictionary[Any, ref[Function]] = WeakKeyDictionary()
_lock = fork_safe_lock()


def _current(python: Any) -> Function | None:
    """Return a function's translation, unless there is none or what it assumed has changed."""
    function = _translated[python]() if python in _translated else None
    return function if function and not broken(function.derived["assumptions"]) else None


def translate(python: Callable[..., Any]) -> Function:
    """Return the IR function of a Python one, for what the names outside it mean now."""
    with _lock:
        writers: set[Any] = set()
        held: set[int] = set()
        nested: dict[Any, Any] = {}
        for _ in range(_MOST_ATTEMPTS):
            translation = _Translation(writers, held, nested)
            function = translation.resolve(python)
            missed = translation.finish()
            escaped = function.derived["escaped"] - held if function.derived["writes"] else set()
            if not (missed or escaped):
                break
            writers |= missed
            held |= escaped
        else:
            source = Source(python)
            raise source.refusal(source.definition, "what it reads from outside keeps changing")
        for each, done in translation.functions.items():
            if not (held or isinstance(each, Variant) or each in DEFINITIONS):
                _translated[each] = ref(done)
        return function
