"""Translating calls: telling methods, libraries, classes and the user's own functions apart."""

import ast
import operator
import sys
from functools import partial, reduce
from inspect import signature
from types import FunctionType, MethodType, UnionType
from typing import Any

import numpy as np

from mxfront._ir import control, library
from mxfront._ir.effects import may_write
from mxfront._ir.values import record_of
from mxfront.graph._translation import calls
from mxfront.graph._translation.calls import primitive
from mxfront.graph._translation.closures import variant_of
from mxfront.graph._translation.expressions import Expressions, Scope, is_library, is_librarys
from mxfront.graph._translation.operands import (
    Closure,
    Dynamic,
    Number,
    assembled,
    dynamics,
    entry_of,
    known_record,
)
from mxfront.graph._translation.sugar import OfClass
from mxfront.ndarray.ndarray import NDArray

# What gives an iterator, which a `for` or a call has to use up at once.
_LAZY = {f"builtins.{name}" for name in ("enumerate", "reversed", "zip")} | {"array_api.ndindex"}
_LAZY |= {f"itertools.{name}" for name in library.ITERTOOLS}
_OTHERS = (
    "numpy.polynomial",
    *(f"scipy.{name}" for name in ("fft", "linalg", "ndimage", "special")),
)


class Calls(Expressions):
    """Translates all expressions of one function, calls and class patterns included."""

    def _OfClass(self, node: OfClass, scope: Scope) -> Any:
        subject, cls = self.value(node.subject, scope), self.value(node.cls, scope)
        if node.position is None:
            return _is_instance(subject, cls)
        return primitive("field", [subject], cls.__match_args__[node.position])

    def _attribute(self, node: ast.Attribute, owner: Any) -> Any:
        """Call a property that gives an array or an element: it may read what the body writes."""
        getter = getattr(getattr(type(owner), node.attr, None), "fget", None)
        changing = NDArray, np.ndarray, np.generic, float
        if is_translatable(getter) and isinstance(getattr(owner, node.attr), changing):
            return self._own_call(getter, [Closure(owner, {})], {})
        return super()._attribute(node, owner)

    def _noted(self, result: Any) -> Any:
        """Put the result of a library's call in order, if that may write."""
        first = next(dynamics(result), None)
        operation = first and first.entry[0].operation
        return self.written(result) if operation and may_write(operation) else result

    def _Call(self, node: ast.Call, scope: Scope) -> Any:
        method = ""
        if isinstance(node.func, ast.Attribute):
            callee = self.value(node.func.value, scope)
            method = node.func.attr if _has_methods(callee, node.func.attr) else ""
            callee = callee if method else self._attribute(node.func, callee)
        else:
            callee = self.value(node.func, scope)
        args = self._values(node.args, scope)
        kwargs: dict[str, Any] = {}
        for keyword in node.keywords:
            operand = self.value(keyword.value, scope)
            if not (keyword.arg or isinstance(operand, dict)):
                raise ValueError("** with a dict that is known only at run time is not supported")
            kwargs |= {keyword.arg: operand} if keyword.arg else operand
        if isinstance(callee, MethodType) and is_translatable(callee.__func__) and not method:
            if isinstance(args, Dynamic):
                raise ValueError("* needs a tuple whose length is known already")
            return self._own_call(callee.__func__, [Closure(callee.__self__, {}), *args], kwargs)
        path = library.path_of(callee)
        if path in _LAZY and not self.containers.is_consumed(node, path.startswith("builtins.")):
            raise ValueError("keeping an iterator is not supported: make it a list")
        if not method and (isinstance(callee, Closure) or is_translatable(callee)):
            return self._own_call(callee, args, kwargs)
        if isinstance(args, Dynamic):
            if not (method or isinstance(callee, Dynamic) or calls.is_library_function(callee)):
                raise ValueError("* needs a tuple whose length is known already")
            return self.written(calls.spread_call(callee, args, kwargs, method))
        if method:
            return self._noted(calls.method_call(callee, method, args, kwargs))
        if isinstance(callee, Dynamic):
            return self.written(calls.opaque_call(callee, args, kwargs))
        if (result := calls.library_call(callee, args, kwargs)) is not NotImplemented:
            return self._noted(result)
        if callee is isinstance:
            return _is_instance(*args)
        if isinstance(callee, type) and (record := known_record(callee)):
            if record.kind == "named":
                return callee(*args, **kwargs)
            fields = _bound(callee, args, kwargs).values()
            return Dynamic(control.pack(list(map(entry_of, fields)), record))
        is_pure = callee is abs or getattr(callee, "__module__", "") == "_operator"
        if is_pure and all(isinstance(each, Number) for each in args):
            return callee(*args, **kwargs)
        if _is_left_to_python(callee):
            return self.written(calls.opaque_call(callee, args, kwargs))
        raise ValueError(f"calling {getattr(callee, '__name__', callee)} is not supported")

    def _own_call(self, callee: Any, args: list[Any] | Dynamic, kwargs: dict[str, Any]) -> Any:
        """Call a function that is translated too."""
        captured = callee.captured if isinstance(callee, Closure) else {}
        python = python_of(callee.function if captured else callee)
        if isinstance(args, Dynamic):
            open_ones = [p for p in signature(python).parameters.values() if p.name not in kwargs]
            if any(each.default is not each.empty for each in open_ones):
                raise ValueError("* needs a tuple whose length is known already")
            whole = primitive("unpack", [args], len(open_ones))
            args = [primitive("field", [whole], position) for position in range(len(open_ones))]
        named, given = _bound(python, args, kwargs), (*args, *kwargs.values())
        for name, operand in named.items():
            if not any(operand is each for each in given):  # A default may be changed, too.
                default = self.source.watched(name, partial(operator.getitem, (operand,), 0))
                named[name] = self.containers.settled(None, default)
        variant, values = variant_of(python, named | captured)
        is_plain = not (captured or any(inner for _, inner in variant.names))
        function = self._resolve(python if is_plain else variant)
        outputs = control.call(function, list(map(entry_of, values)))
        result = assembled(function, list(map(Dynamic, outputs)))
        self.callees.add(function)
        return self.written(result) if function.derived["writes"] else result


def python_of(callee: Any) -> Any:
    """Return the plain function behind a graph function, or any other as it is."""
    return callee.__wrapped__ if hasattr(type(callee), "_ir") else callee


def _is_left_to_python(callee: Any) -> bool:
    """Say whether something is an error's class, or another library's function of arrays."""
    if isinstance(callee, type):
        return issubclass(callee, Exception)
    plain = callee.__wrapped__ if is_librarys(callee) and hasattr(callee, "__wrapped__") else callee
    return isinstance(plain, np.ufunc) or str(getattr(plain, "__module__", "")).startswith(_OTHERS)


def _has_methods(owner: Any, name: str) -> bool:
    """Say whether calling an attribute of an operand is calling a method at run time."""
    kinds = (Dynamic, NDArray, Number, str, list, dict, set)
    if isinstance(owner, kinds) or (isinstance(owner, tuple) and name in ("count", "index")):
        return name != "type"  # That of a dtype is a class.
    return type(owner).__name__ in ("Generator", "RandomState") and is_librarys(owner)


def is_translatable(callee: Any) -> bool:
    """Say whether something is a graph function, or a user's function that can be taken for one."""
    if hasattr(type(callee), "_ir"):
        return True
    return isinstance(callee, FunctionType) and not is_library(callee.__module__ or "")


def _is_instance(subject: Any, cls: Any) -> Any:
    if isinstance(cls, tuple | UnionType):
        classes = cls if isinstance(cls, tuple) else cls.__args__
        tests = [_is_instance(subject, each) for each in classes]
        return reduce(lambda first, second: primitive("or_", [first, second]), tests)
    if library.path_of(cls) == "array_api.ndarray":  # NumPy's own class compiles as ours.
        both = (np.ndarray, library.function("array_api.ndarray"))
        tests = [primitive("has_tag", [subject], c.__name__, None, c.__module__) for c in both]
        return primitive("or_", tests)
    if record_of(cls):  # A saved graph makes classes of its own, with the same names.
        return primitive("has_tag", [subject], cls.__name__)
    if type(cls) is not type and cls.__module__.partition(".")[0] in sys.stdlib_module_names:
        raise ValueError(f"testing for the abstract class {cls.__name__} is not supported")
    return primitive("has_tag", [subject], cls.__name__, None, cls.__module__)


def _bound(callee: Any, args: list[Any], kwargs: dict[str, Any]) -> dict[str, Any]:
    # As Python binds them. A name that is no identifier is that of a comprehension's items.
    if isinstance(callee, FunctionType) and callee.__code__.co_varnames[:1] == ("<items>",):
        return {"<items>": args[0]}
    arguments = signature(callee, follow_wrapped=False).bind(*args, **kwargs)
    arguments.apply_defaults()
    return dict(arguments.arguments)
