"""The part of a specialised module that is Python: starting it, and going back to Python."""

import ast
import builtins
import contextvars
import copy
import marshal
import pickle
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial, reduce
from importlib import import_module
from itertools import count, takewhile
from types import CodeType, FunctionType
from typing import Any

# Whose arrays compiled code can index, and the module that has them.
LIBRARIES = {
    "numpy": "numpy",
    "asnumpy": "mxfront",  # NumPy's arrays and numbers as `asnumpy` and `asscalar` give them.
    "mx.nd": "mxfront",
    "mx.np": "mxfront.numpy",
    "mx.array_api": "mxfront.array_api",
}


def vector(library: str, dtype: str, values: Sequence[Any]) -> Any:
    """Return an array of some library."""
    plain = import_module("numpy").array(values, dtype)
    if library == "numpy":
        return plain
    mx = import_module("mxfront")
    if library == "mx.nd":
        return mx.nd.array(plain, mx.cpu(), dtype)
    ours = mx.np.array(plain, dtype, mx.cpu())
    if library == "asnumpy":
        return ours.asnumpy()
    return ours if library == "mx.np" else mx.array_api.asarray(ours)


def number(library: str, dtype: str, value: Any) -> Any:
    """Return a number as an element of some library's array."""
    return vector(library, dtype, [value])[0]


def classes(library: str, dtype: str) -> tuple[type, type, type, Callable[[Any], Any]]:
    """Return the classes of an array, of its elements and of NumPy's, and a maker of elements."""
    sample, plain = vector(library, dtype, [0]), number("numpy", dtype, 0)
    return type(sample), type(sample[0]), type(plain), partial(number, library, dtype)


def loan(array: Any) -> Any:
    """Return NumPy's view of an array of mxfront's, or None if indexing it is more than reading."""
    mx = sys.modules["mxfront"]
    is_plain = array.context == mx.cpu() and not mx.autograd.is_recording()
    is_in_mode = type(array) is not mx.nd.NDArray or not mx.is_np_shape()
    return sys.modules["numpy"].asarray(array) if is_plain and is_in_mode else None


def error_state() -> Any:
    """Return the variable that `numpy.errstate` and `numpy.seterr` set."""

    def find() -> Any:
        with import_module("numpy").errstate(all="ignore"):
            return next(iter(contextvars.copy_context()))

    return contextvars.Context().run(find)


def is_strict() -> bool:
    """Say whether NumPy has been told to do more than warn of an overflow and the like."""
    return not set(sys.modules["numpy"].geterr().values()) <= {"ignore", "warn"}


def start(namespace: dict[str, Any], code: bytes) -> None:
    """Run the module's own code, in which the hot functions begin with a call of their builds."""

    def moved(each: CodeType) -> CodeType:
        inner = [moved(x) if isinstance(x, CodeType) else x for x in each.co_consts]
        return each.replace(co_filename=namespace["__twin__"] or "?", co_consts=tuple(inner))

    namespace["__doc__"] = None
    exec(moved(marshal.loads(code)), namespace)


def meaning(namespace: dict[str, Any], name: str) -> Any:
    """Return a library's object by its dotted name, or with a leading dot, the module's own."""
    root, *path = name.split(".")
    if root:
        return reduce(getattr, path, builtins if root == "builtins" else import_module(root))
    found: Any = namespace.get(path[0])
    found = getattr(found, "__dict__", {}).get(path[1]) if path[1:] else found
    # The module may have wrapped it, or put another in its place. Then nothing matches the result.
    is_own = type(found) is FunctionType and found.__globals__ is namespace
    return found if is_own and found.__code__.co_qualname == name[1:] else object()


def closure(namespace: dict[str, Any], tree: bytes) -> Any:
    """Return the function that a pickled lambda stands for."""
    return eval(compile(pickle.loads(tree), namespace["__twin__"] or "?", "eval"), namespace)


def rest(items: Any, done: int) -> Iterator[Any]:
    """Return what a loop has left of an iterator, or of a sequence which may yet grow."""
    if type(items) not in (list, tuple, str):
        return items  # type: ignore[no-any-return]
    return map(items.__getitem__, takewhile(lambda index: index < len(items), count(done)))


def resumer(namespace: dict[str, Any], definition: bytes) -> Callable[[int, dict[str, Any]], Any]:
    """Return what finishes a call in Python, from a numbered place and with these variables."""

    @cache
    def rest_from(site: int, names: tuple[str, ...]) -> Any:
        function, places = pickle.loads(definition)
        parameters = [ast.arg(name) for name in names]
        function.args = ast.arguments(parameters, [], None, [], [], None, [])
        function.body += next(_continuations(function.steps, *places[site]))
        module = ast.fix_missing_locations(ast.Module([function], []))
        made: dict[str, Any] = {}
        exec(compile(module, namespace["__twin__"] or "?", "exec"), namespace, made)
        return made[function.name]

    return lambda site, variables: rest_from(site, tuple(variables))(*variables.values())


def _continuations(block: list[Any], step: Any, is_done: bool) -> Iterator[list[Any]]:
    """Yield the statements that are left of a block, if `step` is anywhere in it."""
    for position, statement in enumerate(block):
        if statement is step:
            yield block[position + is_done :]
        for part in (getattr(statement, "body", []), getattr(statement, "orelse", [])):
            for inner in _continuations(part, step, is_done):
                later = copy.copy(statement)  # The next turn of an outer loop starts it afresh.
                if isinstance(later, ast.For):
                    later.iter = ast.Name(statement.rest, ast.Load())
                if isinstance(statement, ast.For | ast.While):
                    # One turn of another loop, so that `break` skips the turns that are left.
                    once = ast.Name("0", ast.Store()), ast.Constant(b"1")
                    inner = [ast.For(*once, [*inner, ast.Pass()], [later])]
                yield inner + block[position + 1 :]
