"""Translating expressions."""

import ast
import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial, reduce
from importlib import import_module
from types import ModuleType
from typing import Any, TypeAlias

import numpy as np

from mxfront._core.errors import MXNetError
from mxfront._ir import control
from mxfront._ir.functions import Function
from mxfront._ir.graph import Entry
from mxfront._ir.values import OPAQUE, PRIMITIVES
from mxfront.graph._translation import calls
from mxfront.graph._translation.calls import primitive
from mxfront.graph._translation.closures import Capture
from mxfront.graph._translation.containers import Containers
from mxfront.graph._translation.operands import (
    Closure,
    Dynamic,
    Number,
    Real,
    at_run_time,
    dynamics,
    entry_of,
    is_known,
    is_static,
)
from mxfront.graph._translation.source import CompileError, Source, read
from mxfront.graph._translation.sugar import Intrinsic, OfClass
from mxfront.graph._translation.writes import Order
from mxfront.ndarray.ndarray import NDArray

Scope: TypeAlias = dict[str, Any]  # The operand of each local name that is bound.
Body: TypeAlias = Callable[[Scope], Sequence[Entry]]

# For each sign: what Python does, and the function of `BINARY`, or None where it is a primitive.
_SIGNS: dict[type, tuple[Callable[[Any, Any], Any], str | None]] = {
    ast.Add: (operator.add, "add"),
    ast.Sub: (operator.sub, "subtract"),
    ast.Mult: (operator.mul, "multiply"),
    ast.Div: (operator.truediv, "divide"),
    ast.Mod: (operator.mod, "modulo"),
    ast.Pow: (operator.pow, "power"),
    ast.Eq: (operator.eq, "equal"),
    ast.NotEq: (operator.ne, "not_equal"),
    ast.Gt: (operator.gt, "greater"),
    ast.GtE: (operator.ge, "greater_equal"),
    ast.Lt: (operator.lt, "lesser"),
    ast.LtE: (operator.le, "lesser_equal"),
    ast.FloorDiv: (operator.floordiv, None),
    ast.MatMult: (operator.matmul, None),
    ast.BitAnd: (operator.and_, None),
    ast.BitOr: (operator.or_, None),
    ast.BitXor: (operator.xor, None),
    ast.LShift: (operator.lshift, None),
    ast.RShift: (operator.rshift, None),
    ast.Is: (operator.is_, None),
    ast.IsNot: (operator.is_not, None),
}
_UNARY = {ast.Not: "not_", ast.Invert: "invert", ast.UAdd: "pos"}
_MOST_REPEATS = 64  # Of a list or a tuple that is repeated while translating.
_LIBRARIES = ("mxfront", "numpy", "scipy", "math")
_SUBSCRIPTED = {type(getattr(np, name)): name for name in ("r_", "c_", "mgrid", "ogrid")}
_TESTED = "tested."  # The name of the left operand of `and` and `or`, in their branches.
_MIDDLE = "middle."  # Likewise, of what is in the middle of two comparisons.


class Expressions:
    """Translates expressions, but for calls. `resolve` gives the IR function of a callee."""

    def __init__(
        self, source: Source, resolve: Callable[[Any], Function], containers: Containers
    ) -> None:
        self.source, self._resolve, self.containers = source, resolve, containers
        self._parts = 0
        self.order = Order()
        self.callees: set[Function] = set()
        self.writes = False  # Whether the function may write to an array, or calls one that may.

    def define(self, function: Function, body: Body, scope: Scope) -> bool:
        """Translate the body of the function or of a part, and say whether it may write."""
        outer, self.order = self.order, Order()
        results, own = body(self.inside(function, scope)), self.order
        function.define(own.imposed(results))
        self.order = outer
        return bool(own.settled)

    def written(self, result: Any) -> Any:
        """Note that the node behind a result may write to an array."""
        self.order.write(next(dynamics(result)).entry)
        self.writes = True
        return result

    def part(self, role: str, names: Sequence[str], num_results: int) -> Function:
        """Return a new, empty branch or loop over some local names."""
        self._parts += 1
        name = f"{self.source.function.__name__}.{role}{self._parts}"
        return Function(name, control.parameters(*names), num_results, part=True)

    def inside(self, part: Function, scope: Scope) -> Scope:
        """Return the scope within a part: its parameters, and whatever is static around it."""
        static = {name: operand for name, operand in scope.items() if is_static(operand)}
        return static | {node.name: Dynamic((node, 0)) for node in part.parameters}

    def choose(
        self, test: Any, arms: tuple[Body, Body], scope: Scope, needed: set[str], num_results: int
    ) -> Sequence[Entry]:
        """Return the results of the first arm or the second, as `test` is true or false."""
        if is_known(test):
            return arms[not test](scope)
        names = sorted(name for name in needed if name in scope and not is_static(scope[name]))
        then, otherwise = (self.part(role, names, num_results) for role in ("then", "else"))
        writes = [self.define(then, arms[0], scope), self.define(otherwise, arms[1], scope)]
        args = [entry_of(scope[name]) for name in names]
        results = control.branch(entry_of(test), then, otherwise, args)
        if any(writes):
            self.order.write(results[0])
        return results

    def value(self, node: ast.expr, scope: Scope) -> Any:
        """Return the operand that an expression stands for."""
        translate = getattr(self, f"_{type(node).__name__}", None)
        if translate is None:
            raise self.source.unsupported(node)
        with self.blaming(node):
            operand = self.containers.settled(node, translate(node, scope))
            if not isinstance(operand, Closure):
                self.order.note(operand)
        return operand

    @contextmanager
    def blaming(self, node: ast.AST) -> Iterator[None]:
        """Have any fault within a `with` block reported as one of `node`."""
        try:
            yield
        except CompileError:
            raise
        except (
            MXNetError,
            ArithmeticError,
            AssertionError,
            AttributeError,
            LookupError,
            TypeError,
            ValueError,
        ) as error:
            shown = node.subject if isinstance(node, OfClass) else node
            raise self.source.refusal(ast.copy_location(shown, node), str(error)) from error

    def _values(self, nodes: Sequence[ast.expr], scope: Scope) -> list[Any] | Dynamic:
        """Return some operands, or a tuple of them if only a run shows how many a `*` gives."""
        pieces: list[Any] = [[]]
        for node in nodes:
            if not isinstance(node, ast.Starred):
                pieces[-1].append(self.value(node, scope))
            elif isinstance(items := self.value(node.value, scope), tuple | list):
                pieces[-1] += items
            else:
                pieces += [at_run_time("builtins.tuple", [items]), []]
                self.order.note(pieces[-2])
        if len(pieces) == 1:
            return pieces[0]  # type: ignore[no-any-return]
        parts: list[Any] = [
            tuple(each) if isinstance(each, list) else each for each in pieces if each
        ]
        return reduce(partial(calls.binary, "add", form="sign"), parts)  # type: ignore[no-any-return]

    def _Capture(self, node: Capture, scope: Scope) -> Any:
        captured = [
            self.value(each, scope) if isinstance(each, Capture) or each.id in scope else None
            for each in node.args
        ]
        named = dict(zip(node.names, captured, strict=True))
        return Closure(node.function, named) if named else node.function

    def _Slice(self, node: ast.Slice, scope: Scope) -> Any:
        bounds = [each and self.value(each, scope) for each in (node.lower, node.upper, node.step)]
        return at_run_time("builtins.slice", bounds)

    def _Constant(self, node: ast.Constant, scope: Scope) -> Any:
        return node.value

    def _Name(self, node: ast.Name, scope: Scope) -> Any:
        if node.id in scope:
            return scope[node.id]
        try:
            if node.id not in self.source.locals:
                return self.source.outer(node.id)
        except KeyError:
            pass
        raise self.source.refusal(node, "the name is not defined here")

    def _Tuple(self, node: ast.Tuple, scope: Scope) -> Any:
        items = self._values(node.elts, scope)
        return tuple(items) if isinstance(items, list) else items

    def _List(self, node: ast.List, scope: Scope) -> Any:
        items = self._values(node.elts, scope)
        return items if isinstance(items, list) else at_run_time("builtins.list", [items])

    def _Intrinsic(self, node: Intrinsic, scope: Scope) -> Any:
        operands = [self.value(each, scope) for each in node.args]
        if node.primitive in OPAQUE:
            inputs = list(map(entry_of, operands))
            return self.written(Dynamic(control.apply(node.primitive, inputs, *node.detail)))
        if node.primitive == "sequence":
            (items,) = operands
            if isinstance(items, tuple | list | range):
                return items if isinstance(items, range) else tuple(items)
            return Dynamic(control.apply("sequence", [entry_of(items)]))
        if node.primitive == "len":
            return calls.library_call(len, operands, {})
        if node.primitive == "item":  # The next item of a `for`.
            items, position = operands
            if not isinstance(items, range) or is_known(position):
                return primitive("subscript", operands, "value")
            sign = partial(calls.binary, form="sign")
            step = position if items.step == 1 else sign("multiply", position, items.step)
            return sign("add", step, items.start) if items.start else step
        return primitive(node.primitive, operands, *node.detail)

    def _Attribute(self, node: ast.Attribute, scope: Scope) -> Any:
        return self._attribute(node, self.value(node.value, scope))

    def _attribute(self, node: ast.Attribute, owner: Any) -> Any:
        if isinstance(owner, Dynamic | NDArray):
            return primitive("field", [owner], node.attr)
        is_module = isinstance(owner, ModuleType) and is_library(owner.__name__)
        if is_module or isinstance(owner, tuple | Number) or is_librarys(owner):
            return getattr(owner, node.attr)
        read = partial(getattr, owner, node.attr)
        return self.source.watched(ast.unparse(node), read, (id(owner), node.attr))

    def key(self, node: ast.Subscript, scope: Scope) -> tuple[tuple[Any, ...], list[Any]]:
        """Return the template of a subscript's key, and the operands that fill it."""
        operands: list[Any] = []

        def encoded(item: ast.expr | None) -> Any:
            if isinstance(item, ast.Slice):
                return tuple(map(encoded, (item.lower, item.upper, item.step)))
            operand = item and self.value(item, scope)
            if operand is None or operand is ...:
                return operand and "..."
            if isinstance(operand, int | np.integer) and not isinstance(operand, bool):
                return int(operand)
            operands.append(operand)
            return "value"

        items = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        return tuple(map(encoded, items)), operands

    def _Subscript(self, node: ast.Subscript, scope: Scope) -> Any:
        data = self.value(node.value, scope)
        template, operands = self.key(node, scope)
        read = partial(PRIMITIVES["subscript"].make(*template), data, *operands)
        if name := _SUBSCRIPTED.get(type(getattr(data, "_theirs", data))):
            inputs = [getattr(import_module("mxfront.array_api"), name), *operands]
            return Dynamic(control.apply("subscript", list(map(entry_of, inputs)), *template))
        is_plain = isinstance(data, tuple | list | dict | range | str) or is_librarys(data)
        if is_plain and not isinstance(data, NDArray) and all(map(is_known, operands)):
            with suppress(*[LookupError] * isinstance(data, list | dict)):  # It may yet be filled.
                return read()
            data = Dynamic(entry_of(data))
        if all(map(is_known, (data, *operands))):  # An object of any kind, which may change.
            return self.source.watched(ast.unparse(node), read)
        return primitive("subscript", [data, *operands], *template)

    def signed(
        self, node: ast.AST, sign: ast.AST, left: Any, right: Any, form: str = "sign"
    ) -> Any:
        """Apply a binary operator or a comparison. `form` is that of its `Spelling`."""
        if isinstance(sign, ast.In | ast.NotIn):
            is_plain = is_known(left) and is_known(right)
            found = left in right if is_plain else at_run_time("operator.contains", [right, left])
            return found if isinstance(sign, ast.In) else primitive("not_", [found])
        if type(sign) not in _SIGNS:
            raise self.source.refusal(node, "this operator is not supported")
        function, name = _SIGNS[type(sign)]
        joins = all(isinstance(each, tuple | list) for each in (left, right)) and name == "add"
        if joins or (is_known(left) and is_known(right)):
            if not (name == "multiply" and _is_long_repeat(left, right)):
                with suppress(ArithmeticError), np.errstate(all="raise"):  # That is for the run.
                    return function(left, right)
            left = Dynamic(entry_of(left))
        numeric = all(isinstance(each, Dynamic | NDArray | Real) for each in (left, right))
        if name and (numeric or function not in (operator.eq, operator.ne)):
            return calls.binary(name, left, right, form)
        return primitive(function.__name__, [left, right])

    def augmented(self, node: ast.AugAssign, target: Any, other: Any, is_private: bool) -> Any:
        """Apply the sign of a `+=`. A private target needs no write, since nothing could see it."""
        if type(node.op) not in _SIGNS:
            raise self.source.refusal(node, "this operator is not supported")
        function, name = _SIGNS[type(node.op)]
        if isinstance(target, Number | str | tuple) or (is_private and name):
            return self.signed(node, node.op, target, other, "augmented")
        inputs = [entry_of(target), entry_of(other)]
        return self.written(Dynamic(control.apply("in_place", inputs, name or function.__name__)))

    def _BinOp(self, node: ast.BinOp, scope: Scope) -> Any:
        left, right = self.value(node.left, scope), self.value(node.right, scope)
        return self.signed(node, node.op, left, right)

    def _Compare(self, node: ast.Compare, scope: Scope) -> Any:
        left, right = self.value(node.left, scope), self.value(node.comparators[0], scope)
        test = self.signed(node, node.ops[0], left, right)
        if len(node.ops) == 1:
            return test
        rest = ast.Compare(ast.Name(_MIDDLE, ast.Load()), node.ops[1:], node.comparators[1:])
        same, inner = ast.Name(_TESTED, ast.Load()), scope | {_TESTED: test, _MIDDLE: right}
        return self._either(test, ast.copy_location(rest, node), same, inner)

    def _UnaryOp(self, node: ast.UnaryOp, scope: Scope) -> Any:
        operand = self.value(node.operand, scope)
        if not isinstance(node.op, ast.USub):
            return primitive(_UNARY[type(node.op)], [operand])
        return -operand if is_known(operand) else calls.unary("negative", operand)

    def _either(self, test: Any, first: ast.expr, second: ast.expr, scope: Scope) -> Any:
        if is_known(test):
            return self.value(first if test else second, scope)
        arms = (
            lambda inner: [self.entry(first, inner)],
            lambda inner: [self.entry(second, inner)],
        )
        return Dynamic(self.choose(test, arms, scope, read(first, second), 1)[0])

    def _IfExp(self, node: ast.IfExp, scope: Scope) -> Any:
        return self._either(self.value(node.test, scope), node.body, node.orelse, scope)

    def _BoolOp(self, node: ast.BoolOp, scope: Scope) -> Any:
        first, *others = node.values
        test = self.value(first, scope)
        if not others:
            return test
        same = ast.Name(_TESTED, ast.Load())
        rest = ast.copy_location(ast.BoolOp(node.op, others), first)
        if_true, if_false = (rest, same) if isinstance(node.op, ast.And) else (same, rest)
        return self._either(test, if_true, if_false, scope | {_TESTED: test})

    def entry(self, node: ast.expr, scope: Scope) -> Entry:
        """Return an expression as a value of the graph."""
        return self.materialized(node, self.value(node, scope))

    def materialized(self, node: ast.AST, operand: Any) -> Entry:
        """Like `entry_of`, blaming `node` for an operand that cannot be a value."""
        with self.blaming(node):
            return entry_of(operand)


def _is_long_repeat(*operands: Any) -> bool:
    is_long = any(isinstance(each, int | np.integer) and each > _MOST_REPEATS for each in operands)
    return is_long and any(isinstance(each, tuple | list) for each in operands)


def is_librarys(thing: Any) -> bool:
    """Say whether something is one of NumPy's objects, whose attributes do not change."""
    return type(thing).__module__.startswith(("numpy", "mxfront.array_api"))


def is_library(module: str) -> bool:
    """Say whether a module is one whose functions are called, and not translated."""
    return module.partition(".")[0] in _LIBRARIES
