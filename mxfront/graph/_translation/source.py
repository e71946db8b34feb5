"""A Python function as syntax, and the names that it can see."""

import ast
import inspect
import os
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, reduce
from types import CodeType
from typing import Any

from mxfront._core.errors import MXNetError
from mxfront._ir.assumptions import Assumption, assumed, reader
from mxfront.base import _first_folder


class CompileError(MXNetError):
    """A graph function uses Python that cannot be compiled. The message says where, and what."""

    __module__ = "mxfront.graph"


@lru_cache(maxsize=1024)
def _lines(code: CodeType, file: str) -> tuple[list[str], int]:
    """Read a definition once: it may be translated again after its file has changed."""
    if not os.path.exists(file) and os.path.exists(meant := os.path.join(_first_folder, file)):
        code = code.replace(co_filename=meant)
    return inspect.getsourcelines(code)


class Source:
    """The definition of a function, with the lines that it has in its file."""

    def __init__(self, function: Any) -> None:
        self.function = function
        self._assumed: dict[Any, list[Assumption]] = {}
        code = function.__code__
        self.file = code.co_filename
        place = f"{self.file}, line {code.co_firstlineno}"
        try:
            lines, first = _lines(code, self.file)
        except OSError:
            raise CompileError(
                f"{place}: the source of {function.__name__} cannot be read"
            ) from None
        if function.__name__ == "<lambda>":
            raise CompileError(f"{place}: a lambda is not supported: use def")
        # An indented definition parses as the body of some statement.
        indented = lines[0][0].isspace()
        tree: Any = ast.parse("if True:\n" * indented + "".join(lines))
        ast.increment_lineno(tree, first - 1 - indented)
        self.definition: ast.FunctionDef = (tree.body[0] if indented else tree).body[0]
        if not isinstance(self.definition, ast.FunctionDef):
            raise self.refusal(self.definition, "async def is not supported")
        self.signature = inspect.signature(function, follow_wrapped=False)
        if self.definition.args.vararg or self.definition.args.kwarg:
            raise self.refusal(self.definition, "*args and **kwargs are not supported")
        self.locals = {*self.signature.parameters, *assigned(self.definition.body)}

    @property
    def assumptions(self) -> list[Assumption]:
        """What has been read from outside the function so far."""
        return [each for listed in self._assumed.values() for each in listed]

    def watched(self, name: str, read: Callable[[], Any], key: Any = None) -> Any:
        """Return what `read` gives, and assume that it stays. Reads of one `key` are the same."""
        value = read()
        self._assumed.setdefault(key or read, list(assumed(name, read, value)))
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
        if not isinstance(node, ast.Name) or node.id in self.locals:
            return None
        try:
            return reduce(getattr, reversed(path), self.outer(node.id))
        except (KeyError, AttributeError):
            return None

    def refusal(self, node: ast.AST, problem: str) -> CompileError:
        """Return the error for a construct."""
        shown = ast.unparse(node).split("\n")[0]
        place = f"{self.file}, line {getattr(node, 'lineno', 0)}, in {self.function.__name__}"
        return CompileError(f"{place}: {problem}: `{shown:.100}`")

    def unsupported(self, node: ast.AST) -> CompileError:
        """Return the error for a kind of syntax that has no translation."""
        kind = type(node).__name__
        return self.refusal(node, f"{_CONSTRUCTS.get(kind, kind.lower())} is not supported")


_CONSTRUCTS = {
    "ClassDef": "a class definition",
    "Delete": "del",
    "Dict": "a dict",
    "DictComp": "a dict comprehension",
    "FunctionDef": "a nested def (define it outside)",
    "GeneratorExp": "a generator expression",
    "ImportFrom": "import",
    "JoinedStr": "an f-string",
    "ListComp": "a list comprehension",
    "NamedExpr": "an assignment expression",
    "Set": "a set",
    "SetComp": "a set comprehension",
    "Starred": "unpacking with *",
}


def _walk(nodes: Iterable[ast.AST | None]) -> Iterator[ast.AST]:
    return (inner for node in nodes if node for inner in ast.walk(node))


def assigned(nodes: Iterable[ast.AST | None]) -> set[str]:
    """Return the names that some syntax binds."""
    names = set()
    for node in _walk(nodes):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.MatchAs) and node.name:
            names.add(node.name)
    return names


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
