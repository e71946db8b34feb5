"""A graph as a function on arrays."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from mxfront._ir.assumptions import broken
from mxfront._ir.functions import Function
from mxfront._ir.view.graph import Graph
from mxfront._vm import program
from mxfront._vm.executable import Executable
from mxfront.graph._translation import CompileError
from mxfront.graph._translation.operands import assembled
from mxfront.ndarray._array import NDArray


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


def _run_function(function: Function, values: Sequence[Any]) -> Any:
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
