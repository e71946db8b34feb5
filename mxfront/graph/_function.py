"""Graphs as Python functions: `@graph.function`, and `compiled`."""

import functools
import inspect
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from mxfront._core.dialects import as_dialect, is_numpy
from mxfront._ir import control, functions
from mxfront._ir.assumptions import broken, parts_of
from mxfront._ir.graph import Entry, Node
from mxfront._ir.view.graph import Graph
from mxfront._vm import disassembly, program
from mxfront._vm.executable import Executable
from mxfront.graph._transformations import Transformed
from mxfront.graph._translation import CompileError, translate
from mxfront.graph._translation.operands import Dynamic, assembled, entry_of
from mxfront.graph._translation.writes import written_parameter
from mxfront.name import NameManager
from mxfront.ndarray._array import NDArray
from mxfront.symbol.symbol import Symbol

_MAY_HOLD_SYMBOLS = (Symbol, tuple)


class Counters(NamedTuple):
    """How often code was compiled for new shapes, and how often it was found in the cache.

    The first two count what follows a split. The others count the starts of functions, of their
    branches and of their loops.
    """

    compilations: int
    cache_hits: int
    entry_compilations: int
    entry_cache_hits: int


class Function:
    """A Python function that runs as a graph. It is translated from its source on first use."""

    __module__ = "mxfront.graph"
    __wrapped__: Callable[..., Any]

    def __init__(self, python: Callable[..., Any]) -> None:
        if not inspect.isfunction(python):
            raise TypeError(f"expected a function made by def, got {type(python).__name__}")
        functools.update_wrapper(self, python)
        self._signature = inspect.signature(python, follow_wrapped=False)
        self._latest: functions.Function | None = None

    @property
    def _ir(self) -> functions.Function:
        function = self._latest
        if function is None or broken(function.derived["assumptions"]):
            function = self._latest = translate(self.__wrapped__)
        return function

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Run on arrays, numbers and data. With a symbol among them, return a call node instead."""
        function = self._latest  # What `_ir` does, without the cost of a call.
        if function is None or ((assumed := function.derived["assumptions"]) and broken(assumed)):
            function = self._ir
        if kwargs or len(args) != len(function.parameters):
            bound = self._signature.bind(*args, **kwargs)
            bound.apply_defaults()
            args = tuple(bound.arguments.values())
        dialect, has_numpys = None, False
        for arg in args:
            if isinstance(arg, NDArray):
                dialect = dialect or arg._dialect
            elif type(arg) is np.ndarray:
                has_numpys = True
            elif isinstance(arg, _MAY_HOLD_SYMBOLS) and _holds_symbol(arg):
                return self._on_symbols(function, args)
        runner = None
        if dialect.strided_views if dialect else _is_numpy_code(function, args):
            runner = function.derived.get("numeric") or _runner(function)
            args = tuple(map(_as_ours, args)) if has_numpys else args
        results = program.call(function, args, runner)
        return results[0] if function.record is None else assembled(function, results)

    @staticmethod
    def _on_symbols(function: functions.Function, args: tuple[Any, ...]) -> Any:
        positions = [i for i, arg in enumerate(args) if _holds_symbol(arg)]
        if name := function.derived["writes"] and written_parameter(function, positions):
            raise CompileError(
                f"{function.name} may write to its argument {name}, which a symbol cannot take: "
                f"write `{name} = {name} + y` for `{name} += y`, or start from {name}.copy()"
            )
        numpy = any(map(is_numpy, filter(_holds_symbol, parts_of(args))))
        inputs = [entry_of(_as_operand(arg)) for arg in args]
        outputs = control.call(function, inputs, **{"numpy": True} if numpy else {})
        outputs[0][0].name = NameManager.current.get(None, function.name.lower())
        symbols = [Symbol((entry,)) for entry in outputs]
        return assembled(function, [as_dialect(each, numpy) for each in symbols])

    def __get__(self, instance: object, owner: type | None = None) -> "Function":
        if instance is not None:
            name = self.__wrapped__.__qualname__
            raise TypeError(f"{name}: a graph function cannot be a method: pass it the arrays")
        return self

    def disassemble(self) -> str:
        """Return the VM's instructions for this function and for all that it calls."""
        return disassembly.disassemble(self._ir)

    def counters(self) -> Counters:
        """Count compilations and cache hits, in this function and in all that it calls."""
        codes = [f.derived["code"] for f in functions.reachable([self._ir]) if "code" in f.derived]
        counts = []
        for chosen in (slice(1, None), slice(1)):
            segments = [segment for code in codes for segment in code.segments[chosen]]
            counts += [sum(s.compilations for s in segments), sum(s.hits for s in segments)]
        return Counters(*counts)

    def __reduce__(self) -> str:
        return str(self.__wrapped__.__qualname__)

    def __repr__(self) -> str:
        return f"<graph function {self.__wrapped__.__name__}{self._signature}>"


def _is_numpy_code(function: functions.Function, args: tuple[Any, ...]) -> bool:
    """Say whether a call's arrays are NumPy's or those of `array_api`: the given, or its own."""
    for value in parts_of(args):
        if isinstance(value, NDArray):
            return value._dialect.strided_views
        if isinstance(value, np.ndarray):
            return True
    if "names_numpy" not in function.derived:
        bodies = (each.graph.nodes for each in functions.reachable([function]))
        function.derived["names_numpy"] = any(map(_names_numpy, chain.from_iterable(bodies)))
    return bool(function.derived["names_numpy"])


def _names_numpy(node: Node) -> bool:
    if control.primitive_of(node) == "function":
        return bool(node.operation.attrs["detail"][0].startswith("array_api."))
    is_constant = node.operation and node.operation.op is control.CONSTANT
    value = node.operation.attrs["value"].value if is_constant else None
    return isinstance(value, NDArray) and value._dialect.strided_views


def _runner(function: functions.Function) -> Any:
    if "numeric" not in function.derived:
        import_module("mxfront.array_api")  # It gives the accelerator its policy.
        function.derived["numeric"] = import_module("mxfront._vm.numeric").runner(function)
    return function.derived["numeric"]


def _as_ours(value: Any) -> Any:
    return import_module("mxfront.array_api").asarray(value) if type(value) is np.ndarray else value


def _holds_symbol(value: Any) -> bool:
    if isinstance(value, tuple):  # One level: a tree of any depth is data for the VM.
        return any(isinstance(item, Symbol) for item in value)
    return isinstance(value, Symbol)


def _as_operand(value: Any) -> Any:
    if isinstance(value, tuple):
        items = list(map(_as_operand, value))
        return type(value)(*items) if hasattr(value, "_fields") else tuple(items)
    if not isinstance(value, Symbol):
        return value
    if len(value) != 1:
        raise TypeError(f"expected a symbol with one output as an argument, got {value}")
    entry: Entry = value._heads[0]
    return Dynamic(entry)


def function(python: Callable[..., Any]) -> Any:
    """Turn a Python function into a function of the graph; see docs/graphs.md.

    Its body may use operators, methods, the array APIs and `mx.sym`, other functions, branches,
    loops, recursion, tuples, and frozen dataclasses under `match`. Anything else raises
    `CompileError` at the first call. It gives what the function gives, in the arguments' dialect.
    Given a transformation of a function, such as its `grad`, this compiles that function.
    """
    if isinstance(python, Transformed):
        return python.of(function(python.function))
    return python if isinstance(python, Function) else Function(python)


def compiled(source: Any) -> Callable[..., Any]:
    """Return a function that runs a Graph on values for its `inputs`, by position or by name.

    Several outputs come as a tuple. A call is recorded by autograd like any operator's.
    """
    graph = source if isinstance(source, Graph) else Graph(source)
    names = [value.name for value in graph.inputs]
    if graph._function:
        execute = partial(_run_function, graph._function)
    else:
        execute = partial(_run_symbol, Executable(graph._ir), names)

    def run(*args: Any, **kwargs: Any) -> Any:
        rest = names[len(args) :]
        if len(args) > len(names) or kwargs.keys() != set(rest):
            wanted, given = ", ".join(names), ", ".join([f"{len(args)} by position", *kwargs])
            raise TypeError(f"expected a value for each of {wanted:.200}; got {given:.200}")
        return execute([*args, *(kwargs[name] for name in rest)])

    return run


def _run_function(function: functions.Function, values: Sequence[Any]) -> Any:
    if name := broken(function.derived.get("assumptions", ())):
        raise CompileError(
            f"{function.name}: `{name}` has changed since this graph was made: make the graph "
            "again, or pass it as an argument"
        )
    return assembled(function, program.call(function, values))


def _run_symbol(executable: Executable, names: Sequence[str], values: Sequence[Any]) -> Any:
    for name, value in zip(names, values, strict=True):
        if not isinstance(value, NDArray):
            raise TypeError(f"expected NDArray for {name}, got {type(value).__name__}")
    outputs = executable(values)
    return outputs[0] if len(outputs) == 1 else tuple(outputs)
