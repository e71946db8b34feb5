"""Going through a graph's nodes. A value is a placeholder, a `Number`, or any of Python's own."""

from collections.abc import Callable, Container, Mapping, Sequence
from typing import Any, NamedTuple

from mxfront._core.accel import array
from mxfront._core.errors import MXNetError
from mxfront._ir import control
from mxfront._ir.functions import Function, callees, reachable
from mxfront._ir.graph import Entry, Graph, Node
from mxfront._ir.lowering import NeedsValues
from mxfront._ir.spelling import as_spelt
from mxfront._ops.composites import COMPOSITE
from mxfront._ops.exporting import Unexportable
from mxfront._ops.operation import Operation
from mxfront.onnx._export.library import NeedsOpset
from mxfront.onnx._export.model import Model, has_rule, inputs_read
from mxfront.onnx._export.tensor import Tensor
from mxfront.onnx._export.tracing import Tracer

MISSING: Any = object()  # What a node gives that was refused, or that reads such a one.


class Refusal(NamedTuple):
    """Why a node cannot be exported, and the opset that would do, if any."""

    reason: str
    opset: int | None = None


class Raised(Exception):
    """A path of a function ends in `raise`. A model takes it that no input leads there."""


class Abandoned(Exception):
    """A function lacks a result, because one of its nodes was refused."""


def read_by(node: Node) -> Sequence[Entry]:
    """Return the inputs on which a node's prediction depends."""
    return node.inputs[inputs_read(node.operation.op)] if node.operation else ()


def needed_by(graph: Graph) -> list[Node]:
    """Return the nodes on which a graph's prediction depends."""
    needed = {node for node, _ in graph.heads}
    for node in reversed(graph.nodes):
        if node in needed:
            needed.update(source for source, _ in read_by(node))
    return [node for node in graph.nodes if node in needed]


class Walker:
    """Writes nodes to a model. It goes on after one that is refused, so as to find them all."""

    def __init__(self, model: Model, dialect: array.Dialect) -> None:
        self.model, self.tracer = model, Tracer(model, dialect)
        self.refusals: dict[Node, Refusal] = {}
        self.owners: dict[Node, Function] = {}  # Of refused nodes that are in functions.
        # For some nodes: what gives their outputs; and what stands for those of a refused one.
        self.settled: Mapping[Node, Callable[[], list[Tensor]]] = {}
        self.top: Container[Node] = ()  # The nodes that are in no function.
        self.stand_ins: Callable[[Node], list[Any] | None] = lambda node: None
        model.walk = self.on_tensors

    def values(self, nodes: Sequence[Node], known: dict[Node, Sequence[Any]]) -> None:
        """Add the outputs of some nodes to those that are known."""
        outer = self.model.prefix
        for node in nodes:
            if node.operation is None:
                continue
            self.model.prefix = f"{outer}{node.name}/" if node.name else outer
            read = [known[source][output] for source, output in read_by(node)]
            found = self._attempted(node, read) or self.stand_ins(node) or []
            known[node] = [*found, *[MISSING] * (node.operation.num_outputs - len(found))]
        self.model.prefix = outer

    def called(self, function: Function, args: Sequence[Any]) -> list[Any]:
        """Return a function's results."""
        known: dict[Node, Sequence[Any]] = {
            p: [x] for p, x in zip(function.parameters, args, strict=True)
        }
        self.values(needed_by(function.graph), known)
        return self.results(function, known, function.results)

    def results(
        self, function: Function, known: Mapping[Node, Sequence[Any]], entries: Sequence[Entry]
    ) -> list[Any]:
        """Return the values of some outputs in a function, unless one is missing."""
        results = [known[node][output] for node, output in entries]
        if any(each is MISSING for each in results):
            self.owners.update((n, function) for n in function.graph.nodes if n in self.refusals)
            raise Abandoned
        return results

    def on_tensors(self, function: Function, args: Sequence[Tensor]) -> list[Tensor]:
        """Like `called`, for a rule."""
        return list(
            map(self.tracer.tensor, self.called(function, list(map(self.tracer.wrap, args))))
        )

    def _attempted(self, node: Node, inputs: list[Any]) -> list[Any] | None:
        if any(each is MISSING for each in inputs):
            self._survey(node)
            return None
        try:
            if node in self.settled:
                return list(map(self.tracer.wrap, self.settled[node]()))
            return self.outputs(node.operation, inputs + [None] * (len(node.inputs) - len(inputs)))
        except Abandoned:
            self._survey(node)
        except Raised:
            if node not in self.top:
                raise
            self.refusals[node] = Refusal("it raises an error for every input")
        except NeedsOpset as error:
            self.refusals[node] = Refusal(str(error), error.opset)
        except (Unexportable, MXNetError) as error:
            self.refusals[node] = Refusal(str(error))
        return None

    def _survey(self, node: Node) -> None:
        """Refuse the operators at a node which have no rule, whatever their inputs are."""
        functions = reachable(callees(node.operation).values())
        for owner, each in [(None, node), *[(f, n) for f in functions for n in needed_by(f.graph)]]:
            op = each.operation and each.operation.op
            is_other = op in control.INSTRUCTIONS or op in COMPOSITE or op in control.LOWERED
            if op and not (is_other or has_rule(op)):
                self.refusals[each] = Refusal(f"ONNX has nothing for {op.name}")
                self.owners |= {each: owner} if owner else {}

    def outputs(self, operation: Operation, inputs: list[Any]) -> list[Any]:
        """Return what an operation gives."""
        op = operation.op
        if op is control.CONSTANT:
            return [operation.attrs["value"].value]
        if op in COMPOSITE and not has_rule(op):
            dialect = op.traits.get("dialect") or self.tracer.dialect
            given = [self.tracer.wrap(self.tracer.tensor(x), dialect) for x in inputs]
            return self.traced(COMPOSITE[op](operation), given, dialect)
        if op in control.LOWERED and not has_rule(op):
            return self.called(control.LOWERED[op](operation), inputs)
        is_numpy = any(hasattr(x, "_dialect") and x._dialect.bool_comparisons for x in inputs)
        if is_numpy and (spelt := as_spelt(operation)):
            return self.traced(spelt, inputs)
        return self.tracer.invoke(operation, inputs)

    def traced(
        self, function: Callable[..., Any], args: Sequence[Any], dialect: Any = None
    ) -> list[Any]:
        """Return the arrays that one of the library's functions gives."""
        result = self.python(function, args, dialect)
        return [
            self.tracer.wrap(self.tracer.tensor(x), x._dialect)
            for x in (result if isinstance(result, list) else [result])
        ]

    def python(
        self,
        function: Callable[..., Any],
        args: Sequence[Any],
        dialect: Any = None,
        explores: bool = True,
    ) -> Any:
        """Return what a function gives for placeholders, or say why that cannot be known."""
        tracer, earlier = self.tracer, self.tracer.dialect
        tracer.dialect = dialect or earlier
        try:
            return tracer.explored(lambda: function(*args)) if explores else function(*args)
        except NeedsValues:
            raise Unexportable("it runs in NumPy, on the elements themselves") from None
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            raise Unexportable(f"it cannot be traced: {error}") from None
        finally:
            tracer.dialect = earlier
