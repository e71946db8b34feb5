"""A Python function as syntax, and the names that it can see."""

import ast
import copy
import inspect
import linecache
import os
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, reduce
from types import CodeType
from typing import Any
from weakref import WeakKeyDictionary

from mxfront._core.errors import MXNetError
from mxfront._ir.assumptions import Assumption, assumed, parts_of, reader
from mxfront.base import _first_folder


class CompileError(MXNetError):
    """A graph function uses Python that cannot be compiled. The message says where, and what."""

    __module__ = "mxfront.graph"


# Of the functions that are made from part of another's source.
DEFINITIONS: WeakKeyDictionary[Any, ast.FunctionDef] = WeakKeyDictionary()


@lru_cache(maxsize=1024)
def _lines(code: CodeType, file: str) -> tuple[list[str], int]:
    """Read a definition once: it may be translated again after its file has changed."""
    if not os.path.exists(file) and os.path.exists(meant := os.path.join(_first_folder, file)):
        code = code.replace(co_filename=meant)
    if code.co_name == "<lambda>":  # Its lines alone need not parse.
        return inspect.findsource(code)[0], 1
    return inspect.getsourcelines(code)


def as_definition(node: ast.Lambda, name: str) -> ast.FunctionDef:
    """Return the `def` that does what a lambda does."""
    definition: Any = ast.parse("def f(): return").body[0]
    definition.name, definition.args, definition.body[0].value = name, node.args, node.body
    ast.copy_location(definition.body[0], node)
    return ast.copy_location(definition, node)  # type: ignore[no-any-return]


def _definition(function: Any) -> Any:
    if function in DEFINITIONS:
        return copy.deepcopy(DEFINITIONS[function])
    code = function.__code__
    place = f"{code.co_filename}, line {code.co_firstlineno}"
    try:
        lines, first = _lines(code, code.co_filename)
    except OSError:
        raise CompileError(f"{place}: the source of {function.__name__} cannot be read") from None
    if code.co_name == "<lambda>":
        nodes = ast.walk(ast.parse("".join(lines)))
        found = [n for n in nodes if isinstance(n, ast.Lambda) and n.lineno == code.co_firstlineno]
        if len(found) != 1:
            raise CompileError(f"{place}: a lambda beside another is not supported: use def")
        return as_definition(found[0], code.co_name)
    # An indented definition parses as the body of some statement.
    indented = lines[0][0].isspace()
    tree: Any = ast.parse("if True:\n" * indented + "".join(lines))
    ast.increment_lineno(tree, first - 1 - indented)
    return (tree.body[0] if indented else tree).body[0]


class Source:
    """The definition of a function, with the lines that it has in its file."""

    def __init__(self, function: Any) -> None:
        self.function = function
        self._assumed: dict[Any, list[Assumption]] = {}
        self.outer_parts: set[int] = set()  # The ids of all that has been read from outside.
        self.held: set[int] = set()  # Those of the containers that are read at run time instead.
        self.file = function.__code__.co_filename
        self.definition: ast.FunctionDef = _definition(function)
        if not isinstance(self.definition, ast.FunctionDef):
            raise self.refusal(self.definition, "async def is not supported")
        if self.definition.args.vararg or self.definition.args.kwarg:
            raise self.refusal(self.definition, "*args and **kwargs are not supported")
        takes = self.definition.args
        self.parameters = [
            each.arg for each in (*takes.posonlyargs, *takes.args, *takes.kwonlyargs)
        ]
        self.locals = {*self.parameters, *assigned(self.definition.body)}

    @property
    def assumptions(self) -> list[Assumption]:
        """What has been read from outside the function so far."""
        return [each for listed in self._assumed.values() for each in listed]

    def watched(self, name: str, read: Callable[[], Any], key: Any = None) -> Any:
        """Return what `read` gives, and assume that it stays. Reads of one `key` are the same."""
        value = read()
        self._assumed[key or read] = list(assumed(name, read, value, self.held))
        self.outer_parts.update(map(id, parts_of(value)))
        return value

    def outer(self, name: str) -> Any:
        """Return what a name means in the enclosing scopes, the module or the builtins."""
        return self.watched(name, reader(self.function, name), name)

    def static(self, node: ast.expr) -> Any:
        """Return what a dotted name means outside the function, or None."""
        path = []
        while isinstance(node, ast.Attribute):
            path.append(node.attr)
            node = node.value
        if hasattr(node, "function") and not path:  # A `Capture`.
            return None if node.args else node.function  # type: ignore[attr-defined]
        if not isinstance(node, ast.Name) or node.id in self.locals:
            return None
        try:
            return reduce(getattr, reversed(path), self.outer(node.id))
        except (KeyError, AttributeError):
            return None

    def refusal(self, node: ast.AST, problem: str) -> CompileError:
        """Return the error for a construct."""
        line = getattr(node, "lineno", 0)
        is_rewritten = any(type(each).__module__.startswith("mxfront") for each in ast.walk(node))
        text = linecache.getline(self.file, line).strip() if is_rewritten else ast.unparse(node)
        shown, place = text.split("\n")[0], f"{self.file}, line {line}, in {self.function.__name__}"
        return CompileError(f"{place}: {problem}: `{shown:.100}`")

    def unsupported(self, node: ast.AST) -> CompileError:
        """Return the error for a kind of syntax that has no translation."""
        kind = type(node).__name__
        return self.refusal(node, f"{_CONSTRUCTS.get(kind, kind.lower())} is not supported")


_CONSTRUCTS = {
    "ClassDef": "a class definition",
    "ImportFrom": "import",
    "NamedExpr": "an assignment expression",
    "SetComp": "a set comprehension",
    "Starred": "unpacking with *",
}


_SCOPES = ast.FunctionDef | ast.Lambda | ast.ListComp | ast.DictComp | ast.GeneratorExp


def _walk(nodes: Iterable[ast.AST | None]) -> Iterator[ast.AST]:
    return (inner for node in nodes if node for inner in ast.walk(node))


def assigned(nodes: Iterable[ast.AST | None], collect: Any = set) -> Any:
    """Return the names that some syntax binds in its own scope."""
    names, todo = [], [node for node in nodes if node]
    for node in todo:
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.append(node.id)
        elif isinstance(node, ast.MatchAs | ast.FunctionDef) and node.name:
            names.append(node.name)
        if not isinstance(node, _SCOPES):
            todo += ast.iter_child_nodes(node)
    return collect(names)


def read(*nodes: ast.AST | None) -> set[str]:
    """Return the names that some syntax reads."""
    return {n.id for n in _walk(nodes) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)}


def live_before(
    statements: list[ast.stmt], after: set[str], on_break: set[str], on_continue: set[str]
) -> set[str]:
    """Return the names whose values `statements` may need, given those needed wherever they end."""
    live = after
    for statement in reversed(statements):
        match statement:
            case ast.Return() | ast.Raise():
                live = read(statement)
            case ast.Break():
                live = on_break
            case ast.Continue():
                live = on_continue
            case ast.If(test, body, orelse):
                arms = (live_before(arm, live, on_break, on_continue) for arm in (body, orelse))
                live = read(test).union(*arms)
            case ast.While(test, body, orelse):
                otherwise = live_before(orelse, live, on_break, on_continue)
                live = read(test) | otherwise | live_before(body, set(), live, set())
            case ast.AugAssign(ast.Name(name)):
                live = live | read(statement) | {name}
            case _:
                live = (live - assigned([statement])) | read(statement)
    return live
