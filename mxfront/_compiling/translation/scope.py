"""A function's variables and known names, and what keeps it from being compiled."""

import ast
from collections.abc import Sequence
from typing import Any

from mxfront._compiling.errors import Unsupported
from mxfront._compiling.translation.outline import (
    Function,
    Outline,
    bindings,
    declared,
    dotted,
    folded,
    in_scope,
)

_REFUSED: dict[type[ast.AST], str] = {
    **dict.fromkeys((ast.Yield, ast.YieldFrom), "is a generator"),
    **dict.fromkeys((ast.FunctionDef, ast.AsyncFunctionDef), "defines a function"),
    ast.ClassDef: "defines a class",
    ast.Nonlocal: "assigns to a variable of another function",
    ast.Match: "has a match statement",
    ast.TryStar: "has except*",
}
_INTROSPECTION = {"locals", "vars", "eval", "exec", "dir", "super", "__class__", "_getframe"}
_EVALUATING = {"query", "eval", "evaluate"}  # Those of pandas and numexpr read the caller's frame.
_RESHAPING = {"shape", "dtype", "strides", "writeable"}


class Scope:
    """The names in one function. Making it raises `Unsupported` if the function stays in Python."""

    def __init__(self, outline: Outline, function: Function) -> None:
        self.outline, self.function = outline, function
        definition = function.definition
        self.globals = declared(in_scope(definition.body), ast.Global)
        self._bound = bindings([definition.args, *definition.body])
        self.locals = self._bound.keys() - self.globals
        arguments = definition.args
        listed = [*arguments.posonlyargs, *arguments.args, arguments.vararg]
        listed += [*arguments.kwonlyargs, arguments.kwarg]
        self._is_recursive, self.free = self._free_variables()
        self.parameters = [each.arg for each in listed if each] + self.free
        self.locals |= {*self.free}
        self._check()

        self.keys = {name: name for name in self.locals}  # What a file of types calls a variable.
        self.assumed: dict[str, str] = {}  # The meaning that it takes each dotted name to have.
        self.tables: dict[str, Any] = {}  # The value that it takes each of these globals to have.
        self._renamed: dict[str, str] = {}  # The variables of comprehensions.
        # Those that `:=` assigns to may change within an expression.
        self._fickle = {x.target.id for x in ast.walk(definition) if isinstance(x, ast.NamedExpr)}

    def _free_variables(self) -> tuple[bool, list[str]]:
        """Find what it reads from enclosing functions, which it then takes as further arguments."""
        definition, outer = self.function.definition, self.function.outer
        free = {*self.outline.free.get(self.function.name, ())}
        if outer and free & declared(ast.walk(outer[0]), ast.Nonlocal):
            raise Unsupported("reads a variable that is nonlocal elsewhere")
        is_recursive = definition.name in free and not definition.decorator_list
        is_recursive = is_recursive and definition in outer[-1].body
        is_recursive = is_recursive and bindings(outer[-1].body)[definition.name] == 1
        return is_recursive, sorted(free)

    def _check(self) -> None:
        definition = self.function.definition
        if isinstance(definition, ast.AsyncFunctionDef):
            raise Unsupported("is a coroutine")
        if self.function.name in self.outline.repeated:
            raise Unsupported("is defined more than once")
        for node in in_scope(definition.body):
            if type(node) in _REFUSED:
                raise Unsupported(_REFUSED[type(node)])
        if outliving := _outliving(definition):
            raise Unsupported(
                f"uses {min(outliving)} both for an exception and outside its handler"
            )
        for node in (each for statement in definition.body for each in ast.walk(statement)):
            name = getattr(node, "id", None) or getattr(node, "attr", None) or ""
            is_written = not isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
            if name in _INTROSPECTION - self.locals and getattr(node, "attr", "_")[0] == "_":
                raise Unsupported(f"uses {name}, which needs a frame of Python's")
            if isinstance(node, ast.Attribute) and name in _EVALUATING and self._has_text(node):
                raise Unsupported(f"gives {name} a text, which may name its variables")
            if self.function.is_in_class and name.startswith("__") and not name.endswith("__"):
                raise Unsupported(f"uses the private name {name}")
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Del):
                raise Unsupported(f"deletes the variable {name}")
            if isinstance(node, ast.Attribute) and name in ("resize", "setflags"):
                raise Unsupported(f"may change an array's layout through {name}")
            if name in ("attach_grad", "mark_variables"):  # In C, a row is no lasting object.
                raise Unsupported(f"gives arrays gradients through {name}")
            is_own = dotted(node)[:-1] == ["self"]
            if isinstance(node, ast.Attribute) and is_written and name in _RESHAPING and not is_own:
                raise Unsupported(f"may change an array's layout through {name}")

    def _has_text(self, function: ast.AST) -> bool:
        calls = (x for x in ast.walk(self.function.definition) if isinstance(x, ast.Call))
        given = (each for call in calls if call.func is function for each in call.args[:1])
        return any(
            isinstance(x, ast.JoinedStr) or type(getattr(x, "value", 0)) is str for x in given
        )

    def once_bound(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        """Make statements that read all the parameters wait for the free variables to be bound."""
        if not self.free:
            return statements
        guard: Any = ast.parse(f"try: {', '.join(self.free)}\nexcept NameError: pass").body[0]
        guard.orelse = statements
        return [guard]

    def _new(self, origin: ast.AST | None = None) -> str:
        self.locals.add(name := str(len(self.locals) + 1))
        if origin:
            self.keys[name] = ast.unparse(origin)
        return name

    def _variable(self, node: ast.AST) -> str | None:
        """Return the variable that a node is, or that a dotted name starts with."""
        root = (dotted(node) or [""])[0]
        return self._renamed.get(root, root if root in self.locals else None)

    def _meaning(self, node: ast.AST) -> str:
        name = self.function.definition.name
        if self._is_recursive and dotted(node) == [name] and name not in self._renamed:
            return f".{self.function.name}"
        return "" if self._variable(node) else self.outline.meaning(node)

    def _assume(self, node: ast.AST) -> str:
        meaning = self._meaning(node)
        if not self._variable(node):
            self.assumed[ast.unparse(node)] = meaning
        return meaning

    def _known(self, node: ast.AST) -> ast.Constant | None:
        name = node.func if isinstance(node, ast.Call) else node
        constant = None if self._variable(name) else self.outline.library_constant(node)
        if constant:
            self._assume(name)
        return constant

    def _table(self, node: ast.expr) -> Any:
        """Return the items of a literal tuple or list, or of a global one that stays as it is."""
        name = "" if self._variable(node) else getattr(node, "id", "")
        if name in self.outline.tables:
            self.tables[name] = self.outline.tables[name]
            return tuple(self.tables[name])
        constant = folded(ast.Tuple(node.elts) if isinstance(node, ast.List) else node)
        return constant.value if constant and isinstance(constant.value, tuple) else None

    def _builtin(self, node: ast.AST) -> tuple[str, list[ast.expr]]:
        """Return the name and the arguments of a plain call of a builtin."""
        if isinstance(node, ast.Call) and not node.keywords and matching(node.args, node.args):
            root, _, name = self._meaning(node.func).partition(".")
            return (name if root == "builtins" else ""), node.args
        return "", []


def _outliving(definition: ast.AST) -> set[str]:
    """Return the names that are used outside the handlers which bind them, and then unbind them."""
    everything = list(ast.walk(definition))
    handlers = [x for x in everything if isinstance(x, ast.ExceptHandler) and x.name]
    inside = {x for each in handlers for x in ast.walk(each) if getattr(x, "id", 0) == each.name}
    outside = {x.id for x in everything if isinstance(x, ast.Name) and x not in inside}
    return outside.intersection(each.name for each in handlers)


def matching(targets: Sequence[ast.expr], values: Sequence[ast.expr]) -> bool:
    """Say whether two lists are as long as each other, with nothing starred."""
    is_starred = any(isinstance(each, ast.Starred) for each in (*targets, *values))
    return len(targets) == len(values) and not is_starred


def is_temporary(name: str) -> bool:
    """Say whether a variable is one that the source does not have."""
    return name[0].isdigit()
