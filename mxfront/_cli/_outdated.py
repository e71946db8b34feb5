"""Which uses of NumPy and of the standard library need `--old-numpy`, as far as syntax shows."""

import ast
from collections.abc import Callable
from functools import cache
from pkgutil import resolve_name

from mxfront._alias import old_numpy, old_python
from mxfront._cli._uses import Use

_NAMES = frozenset({*old_numpy.NAMES, *old_python.NAMES})
_Test = Callable[[ast.Call], object]


def _argument(call: ast.Call, place: int, name: str) -> ast.expr | None:
    by_name = (each.value for each in call.keywords if each.arg == name)
    return next(by_name, call.args[place] if place < len(call.args) else None)


def _constant(node: ast.expr | None, default: object = None) -> object:
    """Return the value of a literal, `default` for an absent argument, and otherwise the node."""
    return default if node is None else node.value if isinstance(node, ast.Constant) else node


def _is_ragged(call: ast.Call) -> bool:
    rows = getattr(_argument(call, 0, "object"), "elts", [])
    lengths = {
        len(row.elts) if isinstance(row, ast.List | ast.Tuple) else None
        for row in rows
        if isinstance(row, ast.List | ast.Tuple | ast.Constant)
        and not any(isinstance(item, ast.Starred) for item in getattr(row, "elts", []))
    }
    return len(lengths) > 1 and _argument(call, 1, "dtype") is None


def _takes_a_generator(call: ast.Call) -> bool:
    match call.args:
        case [ast.GeneratorExp() | ast.Call(func=ast.Name("map" | "zip" | "filter")), *_]:
            return True
    return False


def _has(keyword: str) -> _Test:
    return lambda call: any(each.arg == keyword for each in call.keywords)


def _is_universal(call: ast.Call) -> bool:
    return isinstance(mode := _constant(_argument(call, 1, "mode")), str) and "U" in mode


# The functions, what is outdated about a call of them, and the test for it.
_CALLS: list[tuple[str, str, _Test]] = [
    ("numpy.fromstring", "of bytes", lambda call: _constant(_argument(call, 3, "sep"), "") == ""),
    ("numpy.array", "with copy=False", lambda call: _constant(_argument(call, 9, "copy")) is False),
    (old_numpy.RAGGED.functions, "of a ragged list", _is_ragged),
    (f"{old_numpy.STACKING.functions} numpy.sum", "of a generator", _takes_a_generator),
    *(
        (old_numpy.KEYWORDS.functions, f"with {keyword}=", _has(keyword))
        for keyword in old_numpy.OLD_KEYWORDS
    ),
    ("builtins.open io.open", "with the mode U", _is_universal),
    ("json.loads", "with encoding=", _has("encoding")),
]
# Only NumPy's arrays and the standard library's have a method of this name, without arguments.
_METHODS = {"tostring"}

PACKAGES = frozenset({"builtins", "io", "json", *(name.partition(".")[0] for name in _NAMES)})


def star_names(module: str) -> list[str]:
    """Return the outdated names and the functions that `import *` of a module would bind."""
    names = [*_NAMES, *(name for functions, _, _ in _CALLS for name in functions.split())]
    inside = {name.rpartition(".")[2] for name in names if name.rpartition(".")[0] == module}
    return sorted(inside - old_numpy.NOT_EXPORTED)


def outdated(use: Use) -> str | None:
    """Return what about a use needs the flag, if anything does."""
    parts = use.name.split(".")
    for count in range(2, len(parts) + 1):
        if _is_removed(name := ".".join(parts[:count])):
            return name
    for functions, what, applies in _CALLS:
        if use.call and use.name in functions.split() and applies(use.call):
            return f"{use.name} {what}"
    return None


def outdated_methods(tree: ast.Module) -> list[tuple[str, int]]:
    """Return the calls of methods that arrays have lost, with their lines."""
    found = []
    for node in ast.walk(tree):
        match node:
            case ast.Call(ast.Attribute(ast.Call(ast.Attribute(attr="asnumpy")))):
                pass  # What `asnumpy` gives has them.
            case ast.Call(ast.Attribute(attr=name), args=[]) if name in _METHODS:
                found.append((f".{name}()", node.lineno))
    return found


@cache
def _is_removed(name: str) -> bool:
    owner, _, attribute = name.rpartition(".")
    return name in _NAMES and attribute not in vars(resolve_name(owner))
