"""A module's functions, and the global names whose meaning its source shows."""

import ast
import builtins
import math
import operator
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from importlib.util import decode_source
from pathlib import Path
from types import CodeType
from typing import Any

from mxfront._compiling.errors import BuildError

Definition = ast.FunctionDef | ast.AsyncFunctionDef
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda, *COMPREHENSIONS)
MOST_ROWS = 27  # Of a loop that the C compiler may unroll: those of a 3 x 3 x 3 stencil.
_STEADY = (int, float, str, bytes)  # A global bool or None may be a flag that a thread waits for.
_LITERALS = (*_STEADY, bool, type(None))
_LIBRARY_CONSTANTS = {
    f"{module}.{name}": getattr(math, name)
    for module in ("math", "numpy")
    for name in ("pi", "e", "inf", "nan")
}
OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "truediv",
    ast.Mod: "mod",
    ast.FloorDiv: "floordiv",
    ast.Pow: "pow",
    ast.LShift: "lshift",
    ast.RShift: "rshift",
    ast.BitAnd: "and",
    ast.BitOr: "or",
    ast.BitXor: "xor",
    ast.Eq: "eq",
    ast.NotEq: "ne",
    ast.Lt: "lt",
    ast.LtE: "le",
    ast.Gt: "gt",
    ast.GtE: "ge",
    ast.USub: "neg",
    ast.UAdd: "pos",
    ast.Invert: "invert",
}


def in_scope(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Yield some nodes and all below them, but for the insides of nested scopes."""
    todo = list(nodes)
    for node in todo:
        yield node
        if not isinstance(node, _SCOPES):
            todo += ast.iter_child_nodes(node)


def bindings(nodes: Iterable[ast.AST]) -> Counter[str]:
    """Count the places that bind each name in a scope."""
    names: list[Any] = []
    for node in in_scope(nodes):
        match node:
            case ast.Name(name, ast.Store() | ast.Del()) | ast.arg(name):
                names.append(name)
            case ast.alias(name, other):
                names.append(other or name.partition(".")[0])
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                names += (x.target.id for x in ast.walk(node) if isinstance(x, ast.NamedExpr))
            case _:  # Definitions, handlers and patterns.
                names += (getattr(node, "name", None), getattr(node, "rest", None))
    return Counter(filter(None, names))


def declared(nodes: Iterable[ast.AST], kind: type[ast.Global | ast.Nonlocal]) -> set[str]:
    """Return the names of the `global` or `nonlocal` statements among some nodes."""
    return {name for node in nodes if isinstance(node, kind) for name in node.names}


def dotted(node: ast.AST) -> list[str]:
    """Return the parts of a name such as `np.linalg.norm`, or none if a node is no such name."""
    if isinstance(node, ast.Attribute):
        return [*path, node.attr] if (path := dotted(node.value)) else []
    return [node.id] if isinstance(node, ast.Name) else []


def folded(node: ast.AST, known: Callable[[ast.AST], Any] = lambda _: None) -> ast.Constant | None:
    """Return an expression as a constant, if it is one. `known` has the constants among names."""
    if isinstance(node, ast.Constant):
        return node if isinstance(node.value, (*_LITERALS, tuple)) else None
    if not isinstance(node, ast.Tuple | ast.BinOp | ast.UnaryOp):
        found: ast.Constant | None = known(node)
        return found
    values: list[Any] = []
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.expr):
            if (part := folded(child, known)) is None:
                return None
            values.append(part.value)
    if isinstance(node, ast.Tuple):
        return ast.Constant(tuple(values))  # type: ignore[arg-type]
    name = OPERATORS.get(type(node.op))
    if not name or not all(type(x) in (int, float) and not abs(x) > 2**256 for x in values):
        return None
    if name in ("pow", "lshift") and abs(values[1]) > 256:
        return None
    try:
        value = getattr(operator, f"__{name}__")(*values)
    except (ArithmeticError, TypeError, ValueError):
        return None
    return None if isinstance(value, complex) else ast.Constant(value)


@dataclass(frozen=True)
class Function:
    """A function's definition, and what lies round it."""

    name: str  # As `__qualname__` has it.
    definition: Definition
    outer: tuple[Definition, ...]  # The functions that enclose it.
    is_in_class: bool

    @property
    def is_plain_method(self) -> bool:
        """Whether it is an undecorated method of a class at the top of the module."""
        return self.is_in_class and self.name.count(".") == 1 and not self.definition.decorator_list


class Outline:
    """A parsed module."""

    def __init__(self, source: Path) -> None:
        try:
            self.tree = ast.parse(decode_source(source.read_bytes()), str(source))
            codes = [compile(self.tree, source, "exec", dont_inherit=True)]
        except (SyntaxError, ValueError, RecursionError) as error:
            raise BuildError(f"{source} is not valid Python: {error}") from None
        for code in codes:
            codes += (each for each in code.co_consts if isinstance(each, CodeType))
        self.free = {code.co_qualname: code.co_freevars for code in codes}
        found = list(_functions(self.tree.body, "", (), False))
        self.repeated = {name for name, n in Counter(x.name for x in found).items() if n > 1}
        self.functions = {function.name: function for function in found}
        self._bound = bindings(self.tree.body)
        self.rebound = declared(ast.walk(self.tree), ast.Global)
        self._bound.update(dict.fromkeys(self.rebound, 2))
        self.methods = {each.definition.name for each in found if each.is_in_class}
        places = (x for x in ast.walk(self.tree) if isinstance(x, ast.Attribute))
        self.set_attributes = {x.attr for x in places if not isinstance(x.ctx, ast.Load)}
        named = {getattr(x, "id", "") or getattr(x, "attr", "") for x in ast.walk(self.tree)}
        self.may_stop_iteration = bool(named & {"next", "__next__", "StopIteration"})
        self._meanings: dict[str, str] = {}
        self.constants: dict[str, ast.Constant] = {}  # The globals that are given one literal.
        self.tables: dict[str, Any] = {}  # Those that list a few rows, and cannot change.
        for statement in self.tree.body:
            self._note(statement)

    def _note(self, statement: ast.stmt) -> None:
        match statement:
            case ast.Import(aliases):
                for alias in aliases:
                    root = alias.name.partition(".")[0]
                    self._meanings[alias.asname or root] = alias.name if alias.asname else root
            case ast.ImportFrom(module, aliases, 0):
                self._meanings |= {x.asname or x.name: f"{module}.{x.name}" for x in aliases}
            case ast.FunctionDef(name, decorator_list=[]):
                self._meanings[name] = f".{name}"
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
                constant = folded(value, self._constant) if value else None
                if constant and type(constant.value) in _STEADY and self._bound[name] == 1:
                    self.constants[name] = constant
                elif isinstance(value, ast.Tuple | ast.List) and self._bound[name] == 1:
                    self._note_table(name, value)

    def _note_table(self, name: str, value: ast.Tuple | ast.List) -> None:
        rows: Any = folded(ast.Tuple(value.elts))
        everything = list(ast.walk(self.tree))
        uses = {node for node in everything if getattr(node, "id", None) == name}
        uses -= {getattr(node, "iter", None) for node in everything}
        if rows and len(rows.value) <= MOST_ROWS:
            if isinstance(value, ast.Tuple):
                self.tables[name] = rows.value
            elif len(uses) == 1:  # It is only ever looped over.
                self.tables[name] = list(rows.value)

    def _constant(self, node: ast.AST) -> ast.Constant | None:
        return self.constants.get(getattr(node, "id", "")) or self.library_constant(node)

    def meaning(self, node: ast.AST) -> str:
        """Return what a global name stands for: "math.sqrt", ".own_function", or "" if unknown."""
        root, *path = dotted(node) or [""]
        if root not in self._bound and "*" not in self._bound and hasattr(builtins, root):
            return ".".join(("builtins", root, *path))
        if self._bound[root] == 1 and root in self._meanings:
            return ".".join((self._meanings[root], *path))
        # Modules that are imported whole, as NumPy is, leave these alone.
        is_kept = root in ("range", "len", "enumerate", "zip") and root not in self._bound
        return f"builtins.{root}" if is_kept and not path else ""

    def library_constant(self, node: ast.AST) -> ast.Constant | None:
        """Return the value of `math.pi`, `float("inf")` and the like."""
        match node:
            case ast.Call(function, [ast.Constant("inf" | "-inf" | "nan" as text)], []):
                is_float = self.meaning(function) == "builtins.float"
                return ast.Constant(float(text)) if is_float else None
        value = _LIBRARY_CONSTANTS.get(self.meaning(node))
        return None if value is None else ast.Constant(value)


def _functions(
    body: list[ast.stmt], prefix: str, outer: tuple[Definition, ...], is_in_class: bool
) -> Iterator[Function]:
    for node in in_scope(body):
        if isinstance(node, ast.ClassDef):
            yield from _functions(node.body, f"{prefix}{node.name}.", outer, True)
        elif isinstance(node, Definition):
            yield Function(name := prefix + node.name, node, outer, is_in_class)
            yield from _functions(node.body, f"{name}.<locals>.", (*outer, node), is_in_class)
