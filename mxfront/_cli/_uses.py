"""Which names of MXNet, and of some other packages, a file uses, from its syntax tree alone."""

import ast
from collections import ChainMap, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import NamedTuple, TypeAlias

# What `F` stands for, in a dotted name: either `mxnet.ndarray` or `mxnet.symbol`.
EITHER = "F"

# The dotted name that each variable stands for, or None if it is in no followed package.
_Scope: TypeAlias = ChainMap[str, str | None]
_Function: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


class Use(NamedTuple):
    """A dotted name, such as `mxnet.gluon.nn.Dense`, and where it stands."""

    name: str
    place: str
    line: int
    call: ast.Call | None = None  # Another package's function is used again, with its call.

    @property
    def is_mxnets(self) -> bool:
        return self.name.partition(".")[0] in ("mxnet", EITHER)


def uses_in(
    trees: Mapping[str, ast.Module], others: Collection[str], star: Callable[[str], Iterable[str]]
) -> list[Use]:
    """Return the uses of MXNet and of the packages `others` in the pieces of one file.

    `star` gives what `import *` of a module binds.
    """
    reader = _Reader(others, star)
    scope: _Scope = ChainMap({"open": "builtins.open"})
    for place, tree in trees.items():
        reader.read(tree.body, scope, place)
    # A function sees the variables around it as they are in the end.
    while reader.functions:
        reader.read_function(*reader.functions.popleft())
    return reader.uses


class _Reader:
    def __init__(self, others: Collection[str], star: Callable[[str], Iterable[str]]) -> None:
        self._packages = {"mxnet": "mxnet", "mxfront": "mxnet", **{each: each for each in others}}
        self.uses: list[Use] = []
        self.functions: deque[tuple[_Function, _Scope, str]] = deque()
        self._star = star
        self._imports_mxnet = False

    def read(self, nodes: Iterable[ast.AST], scope: _Scope, place: str) -> None:
        """Go through code in the order in which it would run, without recursion."""
        stack = [iter([(node, scope) for node in nodes])]
        while stack:
            if step := next(stack[-1], None):
                stack.append(self._visit(*step, place))
            else:
                stack.pop()

    def read_function(self, function: _Function, outer: _Scope, place: str) -> None:
        names = [each.arg for each in ast.walk(function.args) if isinstance(each, ast.arg)]
        scope = outer.new_child(dict.fromkeys(names))
        positional = [*function.args.posonlyargs, *function.args.args]
        if getattr(function, "name", "") == "hybrid_forward" and len(positional) > 1:
            scope[positional[1].arg] = EITHER
        elif "F" in names and self._imports_mxnet:  # By custom, helpers are handed it so.
            scope["F"] = EITHER
        self.read(
            function.body if isinstance(function.body, list) else [function.body], scope, place
        )

    def _visit(self, node: ast.AST, scope: _Scope, place: str) -> Iterator[tuple[ast.AST, _Scope]]:
        """Note what `node` uses and binds, yielding each part of it when its turn comes."""
        parts: Iterable[ast.AST] = ast.iter_child_nodes(node)
        match node:
            case ast.Import() | ast.ImportFrom():
                self._import(node, scope, place)
            case ast.Attribute(ctx=ast.Load()):
                root, attributes = _chain(node)
                if name := _meaning(root, attributes, scope):
                    self.uses.append(Use(name, place, node.lineno))
                parts = [root]
            case ast.Call():
                name = _meaning(*_chain(node.func), scope)
                if name and not (use := Use(name, place, node.lineno, node)).is_mxnets:
                    self.uses.append(use)
            case ast.Name(ctx=ast.Store()):
                scope[node.id] = None
            case ast.Assign(targets=[ast.Name(variable)], value=value):
                yield value, scope
                # `mx = None` is how a program notes that the import failed.
                if not (isinstance(value, ast.Constant) and value.value is None):
                    scope[variable] = _meaning(*_chain(value), scope)
                return
            case ast.Assign():
                parts = [node.value, *node.targets]
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.Lambda():
                # A method does not see its class's variables.
                outer = scope.parents if "<class>" in scope.maps[0] else scope
                self.functions.append((node, outer, place))
                parts = [part for part in parts if not isinstance(part, ast.stmt)]
                if isinstance(node, ast.Lambda):
                    parts = [node.args]
                else:
                    scope[node.name] = None
            case ast.ClassDef():
                scope = scope.new_child({"<class>": None})
            case _ if isinstance(node, _COMPREHENSIONS):
                scope = scope.new_child()
                parts = sorted(parts, key=lambda part: not isinstance(part, ast.comprehension))
        for part in parts:
            yield part, scope

    def _import(self, node: ast.Import | ast.ImportFrom, scope: _Scope, place: str) -> None:
        prefix = f"{'.' * node.level}{node.module}." if isinstance(node, ast.ImportFrom) else ""
        for alias in node.names:
            top, dot, rest = f"{prefix}{alias.name}".removesuffix(".*").partition(".")
            package = self._packages.get(top)
            name = package and f"{package}{dot}{rest}"
            if name:
                self._imports_mxnet |= package == "mxnet"
                self.uses.append(Use(name, place, alias.lineno))
            if alias.name == "*":
                scope.update({each: f"{name}.{each}" for each in self._star(name)} if name else {})
            elif prefix or alias.asname:
                scope[alias.asname or alias.name] = name
            else:
                scope[top] = package


def _chain(node: ast.expr) -> tuple[ast.expr, list[str]]:
    """Split `x.a.b` into `x` and the attributes."""
    attributes = []
    while isinstance(node, ast.Attribute):
        attributes.append(node.attr)
        node = node.value
    return node, attributes[::-1]


def _meaning(root: ast.expr, attributes: list[str], scope: _Scope) -> str | None:
    start = scope.get(root.id) if isinstance(root, ast.Name) else None
    return start and ".".join([start, *attributes])
