"""Functions: graphs with parameters, which nodes can call.

There are no loops or blocks in the IR. A branch is a choice between two functions, and a loop is a
function that ends by calling itself. Values are arrays, Python numbers, or data built of those.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Annotated, Any, NamedTuple, TypeAlias

from mxfront._core.locks import cached_property
from mxfront._ir.graph import Entry, Graph, Node
from mxfront._ops.operation import Operation


class Record(NamedTuple):
    """The form of a piece of data: a "tuple", a "named" tuple, or a frozen "dataclass"."""

    kind: str
    tag: str = ""
    fields: tuple[str, ...] = ()


class Function:
    """A body over parameters. It is made empty, so that the body can call it, and defined once.

    `record` says how users get its results; without one there is a single result. A `part` is a
    branch or a loop of some other function, rather than one that a user wrote.
    """

    def __init__(
        self,
        name: str,
        parameters: Sequence[Node],
        num_results: int = 1,
        record: Record | None = None,
        *,
        part: bool = False,
    ) -> None:
        self.name, self.parameters = name, tuple(parameters)
        self.num_results, self.record, self.part = num_results, record, part
        self.results: tuple[Entry, ...] = ()
        self.derived: dict[str, Any] = {}  # What analyses and the compiler keep, by their names.

    def define(self, results: Sequence[Entry]) -> "Function":
        """Give the function its body, whose only variables are the parameters."""
        assert not self.results
        assert len(results) == self.num_results
        self.results = tuple(results)
        return self

    def like(self, parameters: Sequence[Node]) -> "Function":
        """Return an empty function to take this one's place."""
        return Function(self.name, parameters, self.num_results, self.record, part=self.part)

    @cached_property
    def graph(self) -> Graph:
        """The body."""
        assert self.results
        return Graph(self.results)

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"<function {self.name}({', '.join(str(node.name) for node in self.parameters)})>"


def _parse_callee(value: Any) -> Function:
    if not isinstance(value, Function):
        raise TypeError
    return value


# The type of an attribute that names a function.
Callee: TypeAlias = Annotated[Function, _parse_callee, "a function of the module"]


def callees(operation: Operation | None) -> dict[str, Function]:
    """Return the functions among an operation's attributes, by the attributes' names."""
    attrs = operation.attrs if operation else {}
    return {key: value for key, value in attrs.items() if isinstance(value, Function)}


def with_callees(operation: Operation, replacements: Mapping[Function, Function]) -> Operation:
    """Return an operation that calls other functions in place of some."""
    changed = {k: replacements[f] for k, f in callees(operation).items() if f in replacements}
    return Operation(operation.op, operation.given | changed) if changed else operation


def called_from(nodes: Iterable[Node]) -> Iterator[Function]:
    """Yield the function of every call site among `nodes`."""
    for operation in [node.operation for node in nodes if node.operation is not None]:
        if operation.op in CALLERS:
            yield from callees(operation).values()


def reachable(
    roots: Iterable[Function], known: Callable[[Function], bool] = lambda function: False
) -> list[Function]:
    """Return `roots` and all that they call, short of any that is `known` already.

    Recursion aside, callees come before their callers.
    """
    order: list[Function] = []
    seen: set[Function] = set()
    path: list[tuple[Any, Iterator[Function]]] = [(None, iter(roots))]
    while path:
        for callee in path[-1][1]:
            if callee not in seen and not known(callee):
                seen.add(callee)
                path.append((callee, called_from(callee.graph.nodes)))
                break
        else:
            order.append(path.pop()[0])
    return order[:-1]


def functions_of(graph: Graph) -> list[Function]:
    """Return the functions that a graph reaches. Recursion aside, callees come first."""
    return reachable(called_from(graph.nodes))


def bodies_of(graph: Graph) -> list[Graph]:
    """Return a graph, and the body of each function that it reaches."""
    return [graph, *(function.graph for function in functions_of(graph))]


def module_of(functions: Iterable[Function]) -> dict[str, Function]:
    """Return `functions` and all that they call, each under a name of its own."""
    module: dict[str, Function] = {}
    uses: dict[str, int] = {}
    for function in reversed(reachable(functions)):
        name = function.name
        while name in module:
            uses[function.name] = uses.get(function.name, 1) + 1
            name = f"{function.name}_{uses[function.name]}"
        module[name] = function
    return module


CALLERS: set[Any] = set()  # The operators that have a `Callee` attribute.
