"""Nested functions, lambdas and comprehensions, as functions of the local names that they read.

A closure is made where it is called or handed to a call, and so sees those names as they are then.
A function that is given another is translated for it, and takes what that has captured as well.
"""

import ast
import copy
import math
import sys
from collections import Counter
from collections.abc import Iterator
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

from mxfront._ir import library
from mxfront.graph._translation.operands import Closure, is_dtype
from mxfront.graph._translation.source import DEFINITIONS, Source, as_definition, assigned, read

_DEEPEST = 16  # Functions within functions that are handed on.
_CONSUMERS = (sum, any, all, min, max, tuple, list, dict, set, sorted, math.fsum, math.prod)
# The first statement, the innermost and the last of the function for a comprehension.
_LOOPS: dict[Any, tuple[str, str, str]] = {
    list: ("RESULT = []", "RESULT.append(ITEM)", "return RESULT"),
    any: ("pass", "if ITEM: return True", "return False"),
    all: ("pass", "if not ITEM: return False", "return True"),
}
if sys.version_info < (3, 12):  # Since then, it makes up for rounding.
    _LOOPS[sum] = ("RESULT = 0", "RESULT = RESULT + ITEM", "return RESULT")


class Capture(ast.expr):
    """A function, with an expression for each of the `names` that it captures."""

    _fields = ("args",)

    def __init__(self, function: Any = None, names: Any = (), args: Any = ()) -> None:
        self.function, self.names, self.args = function, tuple(names), list(args)


class Variant(NamedTuple):
    """A function, with the function that each name which it takes or captures stands for."""

    function: Any
    names: tuple[tuple[str, "Variant | None"], ...]

    def parameters(self, prefix: str = "") -> Iterator[str]:
        """Yield the names of the values that a call passes."""
        for name, inner in self.names:
            yield from inner.parameters(f"{prefix}{name}.") if inner else [prefix + name]

    def capture(self, prefix: str) -> Capture:
        """Return the expression for this function, within one that was given it."""
        args = [
            inner.capture(f"{prefix}.{name}") if inner else ast.Name(f"{prefix}.{name}", ast.Load())
            for name, inner in self.names
        ]
        return Capture(self.function, dict(self.names), args)


def variant_of(function: Any, named: dict[str, Any], depth: int = 0) -> tuple[Variant, list[Any]]:
    """Return the variant of a function for some operands, and the values that are left to pass."""
    if depth > _DEEPEST:
        raise ValueError("a recursion that wraps a function again at each call is not supported")
    names, values = [], []
    for name, operand in named.items():
        inner, own = None, [operand]
        if isinstance(operand, Closure):
            inner, own = variant_of(operand.function, operand.captured, depth + 1)
        elif (callable(operand) and not is_dtype(operand)) or isinstance(operand, ModuleType):
            inner, own = Variant(operand, ()), []
        names.append((name, inner))
        values += own
    return Variant(function, tuple(names)), values


class Substitution(ast.NodeTransformer):
    """Puts expressions in the place of names."""

    def __init__(self, values: dict[str, ast.expr]) -> None:
        self._values = values

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return self._values.get(node.id, node)


class _Lifter(ast.NodeTransformer):
    def __init__(self, source: Source, made: dict[Any, Any]) -> None:
        self._source, self._made = source, made
        self.named: dict[str, Capture] = {}
        self.bindings = Counter(assigned(source.definition.body, list))

    def _lifted(self, definition: ast.FunctionDef, name: str = "") -> Capture:
        """Have Python compile a definition within a scope like ours, and see what it captures."""
        source, outer = self._source, self._source.function
        try:
            defaults = tuple(map(ast.literal_eval, definition.args.defaults))
            hash(defaults)
        except (ValueError, TypeError):
            raise source.refusal(
                definition, "a default that is no literal is not supported"
            ) from None
        if definition.decorator_list or any(definition.args.kw_defaults):
            raise source.refusal(definition, "this kind of nested def is not supported")
        cells = dict(zip(outer.__code__.co_freevars, outer.__closure__ or (), strict=True))
        visible = {name for name in (*cells, *source.locals) if name.isidentifier()}
        module: Any = ast.parse(f"def scope({', '.join(visible)}): pass")
        module.body[0].body = [ast.fix_missing_locations(definition)]
        code = _inner(_inner(compile(module, source.file, "exec", dont_inherit=True)))
        closure = tuple(cells.get(each) or CellType() for each in code.co_freevars)
        function = FunctionType(code, outer.__globals__, name or outer.__name__, defaults, closure)
        function = self._made.setdefault((definition.lineno, definition.col_offset), function)
        DEFINITIONS[function] = definition
        names = [each for each in code.co_freevars if each in source.locals]
        capture = Capture(function, names, [ast.Name(each, ast.Load()) for each in names])
        return ast.copy_location(capture, definition)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.stmt:
        if self.bindings[node.name] > 1 or node.name in self._source.parameters:
            raise self._source.refusal(node, "binding a nested def's name again is not supported")
        self.named[node.name] = self._lifted(node, node.name)
        return ast.copy_location(ast.Pass(), node)

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        match node:
            case ast.Assign([ast.Name(name)], ast.Lambda() as value) if self.bindings[name] == 1:
                return self.visit_FunctionDef(as_definition(value, name))
        return self.generic_visit(node)

    def visit_Lambda(self, node: ast.Lambda) -> Capture:
        return self._lifted(as_definition(node, "<lambda>"))

    def visit_ListComp(self, node: Any, consumer: Any = list) -> ast.expr:
        if any(isinstance(inner, ast.NamedExpr) for inner in ast.walk(node)):
            raise self._source.refusal(node, "an assignment expression is not supported")
        result = ast.Name("<result>", ast.Load())
        first, body, last = (ast.parse(text).body[0] for text in _LOOPS[consumer])
        for inner in (inner for each in (first, body, last) for inner in ast.walk(each)):
            ast.copy_location(inner, node)
            if isinstance(inner, ast.Name) and inner.id == "RESULT":
                inner.id = result.id
        body = Substitution({"ITEM": node.elt}).visit(body)
        args, parameters, start = [], [], node.generators[0]
        if read(start.iter) & assigned(each.target for each in node.generators):
            args, parameters = [self.visit(start.iter)], [ast.arg("<items>")]
            start.iter = ast.Name("<items>", ast.Load())
        for each in reversed(node.generators):
            for test in reversed(each.ifs):
                body = ast.If(test, [body], [])
            body = ast.For(each.target, each.iter, [body], [])
        takes = ast.arguments([], parameters, None, [], [], None, [])
        definition = as_definition(ast.copy_location(ast.Lambda(takes, result), node), "<items>")
        definition.body = [first, body, last]
        return ast.copy_location(ast.Call(self._lifted(definition), args, []), node)

    def visit_DictComp(self, node: ast.DictComp) -> ast.expr:
        pairs = ast.ListComp(ast.Tuple([node.key, node.value], ast.Load()), node.generators)
        items = self.visit_ListComp(ast.copy_location(pairs, node))
        return ast.copy_location(ast.Call(Capture(dict), [items], []), node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        match node.args:
            case [ast.Call(function, [each, items], []), *_] if self._source.static(
                function
            ) is map and isinstance(each, ast.Name | ast.Attribute | ast.Lambda):
                call = ast.Call(each, [ast.Name("<item>", ast.Load())], [])
                loop = ast.comprehension(ast.Name("<item>", ast.Store()), items, [], 0)
                node.args[0] = ast.copy_location(ast.GeneratorExp(call, [loop]), node)
        if node.args and isinstance(items := node.args[0], ast.GeneratorExp):
            callee = self._source.static(node.func)
            if callee in _LOOPS and len(node.args) == 1 and not node.keywords:
                return self.visit_ListComp(items, callee)
            takes_all = callee in _CONSUMERS or getattr(node.func, "attr", "") in ("join", "extend")
            if takes_all or library.path_of(callee) == "array_api.fromiter":
                node.args[0] = ast.copy_location(ast.ListComp(items.elt, items.generators), items)
        return self.generic_visit(node)

    def visit_GeneratorExp(self, node: ast.GeneratorExp) -> ast.expr:
        raise self._source.refusal(node, "a generator is not supported here: make it a list")


def _inner(code: CodeType) -> CodeType:
    return [each for each in code.co_consts if isinstance(each, CodeType)][-1]


class _Expansion(ast.NodeTransformer):
    """Replaces the name of a function by what makes it."""

    def __init__(self, source: Source, named: dict[str, Capture]) -> None:
        self._source, self._named = source, named
        self._open: list[str] = []

    def visit_Name(self, node: ast.Name) -> ast.AST:
        if node.id not in self._named:
            return node
        if node.id in self._open:
            definition = DEFINITIONS[self._named[node.id].function]
            raise self._source.refusal(definition, "a nested def that recurses is not supported")
        self._open.append(node.id)
        capture: ast.AST = self.visit(_copied(self._named[node.id]))
        self._open.pop()
        return ast.copy_location(capture, node)


def _copied(node: Any) -> Any:
    if isinstance(node, Capture):
        return Capture(node.function, node.names, map(_copied, node.args))
    return copy.copy(node)


def source_of(key: Any, made: dict[Any, Any]) -> Source:
    """Return the source of a function or a variant, with nothing nested left in it.

    `made` keeps the nested functions, so that another attempt at translating meets the same ones.
    """
    variant = key if isinstance(key, Variant) else Variant(key, ())
    source = Source(variant.function)
    if variant.names:
        source.parameters = list(variant.parameters())
        source.locals |= {*source.parameters, *dict(variant.names)}
    lifter, definition = _Lifter(source, made.setdefault(key, {})), source.definition
    body = [lifter.visit(statement) for statement in definition.body]
    for name, inner in variant.names:
        if inner and name in lifter.bindings:
            start = ast.Assign([ast.Name(name, ast.Store())], inner.capture(name))
            body.insert(0, ast.copy_location(start, definition))
        elif inner:
            lifter.named[name] = inner.capture(name)
    definition.body = list(map(_Expansion(source, lifter.named).visit, body))
    ast.fix_missing_locations(definition)
    return source
