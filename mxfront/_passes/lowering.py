"""Settling all that depends on the inputs' types: after this pass, a node is a plain operator.

A node of `mx.np`, or of Python code in a NumPy dialect, gives way to the operators that it calls.
So does one that MXNet has fused or quantised.
An operator without inputs learns its shape and context from the graph round it. A function gets a
copy for the types with which it is called. Where only a run can tell a node's types, it stays as it
is, and the VM calls its function.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from mxfront._core.devices import Context
from mxfront._core.dtypes import FLOATS
from mxfront._core.errors import MXNetError
from mxfront._ir import control
from mxfront._ir.functions import Function, callees, with_callees
from mxfront._ir.graph import Entry, Node, outputs_of
from mxfront._ir.inference import infer_dtypes, infer_shapes
from mxfront._ir.lowering import EXPANDED, PLACEHOLDERS, lowered
from mxfront._ir.spelling import as_spelt, may_share, spelling_of
from mxfront._ir.typing import NUMBER, UNKNOWN, Interpreter, Type, result_types
from mxfront._ir.values import PRIMITIVES
from mxfront._ir.view.graph import Graph
from mxfront._ir.view.keys import Key, promised
from mxfront._ops.composites import COMPOSITE
from mxfront._ops.inference import is_complete
from mxfront._ops.operation import Operation
from mxfront._passes.manager import define_pass
from mxfront._passes.rewriter import Replacement, Rewriter

# The type of every output, in every body, that is sure to be a number or an array of one type.
TYPES = promised("types", dict[Entry, Type])
CONTEXT = Key("context", Context, default=Context("cpu"))
# Whether the result is to serve other sizes too, so that no node may give way to one for these.
SERVES_ANY_SIZE = Key("serves_any_size", bool, default=False)

_MOST_VARIANTS = 8  # Of one function. Further calls share one that knows no types.


@define_pass(needs=[TYPES], gives=[TYPES])
def lower(graph: Graph) -> Graph:
    """Lower a graph, given the types of its inputs."""
    return _Lowerer(graph).run()


class _Variant(NamedTuple):
    """What a copy of a function is for. A subgraph's node also tells it what is `inferred`."""

    parameters: tuple[Type, ...]
    inferred: control.Ends | None = None


class _Lowerer(Rewriter):
    def __init__(self, graph: Graph) -> None:
        super().__init__(graph)
        self._types = graph[TYPES]
        self._typing = _Typing(graph[CONTEXT], keeps_views=self.effects.anything_writes)
        self._variants: Counter[Function] = Counter()
        given = [self._types.get((node, 0), UNKNOWN) for node in graph._ir.inputs]
        self._dialect = given[0].dialect if given else None
        shapes, dtypes = tuple(each.shape for each in given), tuple(each.dtype for each in given)
        self._top = control.Ends(shapes, dtypes, (), ())

    def blank(self, function: Function, variant: _Variant) -> Function:
        self._variants[function] += 1
        parameters = control.parameters(*[node.name for node in function.parameters])
        self._note([(node, 0) for node in parameters], variant.parameters)
        return function.like(parameters)

    def enter(self, variant: _Variant | None) -> Sequence[Node] | None:
        ends = variant.inferred if variant else self._top
        self._inferred = self._infer(ends) if ends and control.needs_informing(self.body) else {}
        return self.renewed(self.function, variant).parameters if self.function else None

    def _infer(self, ends: control.Ends) -> dict[Node, tuple[list[Any], list[Any]]]:
        """Return the shapes and dtypes at each node, deduced backwards as well as forwards."""
        body = self.body
        variables = self.function.parameters if self.function else body.inputs

        def given(facts: Sequence[Any]) -> dict[Node, Any]:
            return {n: fact for n, fact in zip(variables, facts, strict=True) if n in body.slot_of}

        shapes = infer_shapes(body, given(ends.shapes), int(not self._dialect), ends.result_shapes)
        dtypes = infer_dtypes(body, given(ends.dtypes), heads=ends.result_dtypes)
        return {
            node: ([shapes[i] for i in slots], [dtypes[i] for i in slots])
            for node, slots in zip(body.nodes, body.numbering.slots, strict=True)
        }

    def visit(self, node: Node, inputs: list[Entry]) -> Replacement:
        given = [self._types.get(entry, UNKNOWN) for entry in inputs]
        if not self.graph[SERVES_ANY_SIZE] and (found := self._typing.lowering(node, given)):
            return found[0]
        operation = node.operation
        if operation.op in control.RECIPES and self._typing.of(node, given)[0].is_sure:
            return control.RECIPES[operation.op](operation, [each.dtype for each in given])
        if not inputs and operation.op not in control.INSTRUCTIONS:
            operation = operation.on(self.graph[CONTEXT])
        if not inputs and node in self._inferred:
            shapes, dtypes = self._inferred[node]
            if operation.expected:  # An earlier lowering saw nodes that may be offloaded by now.
                shapes = shapes if all(map(is_complete, shapes)) else operation.expected[0]
                dtypes = dtypes if all(dtypes) else operation.expected[1]
            operation = operation.expecting(shapes, dtypes, self._dialect)
        results = self._typing.of(Node(operation, node.inputs), given)
        if operation.op in control.SUBGRAPH_ENDS:
            operation = self._with_subgraphs(node, given)
        elif operation.op in (control.CALL, control.IF):
            variant = _Variant(tuple(given[operation.op is control.IF :]))
            functions = callees(operation).values()
            operation = with_callees(operation, {f: self._copy_for(f, variant) for f in functions})
        outputs = outputs_of(self.copy(node, inputs, operation))
        self._note(outputs, results)
        return outputs

    def _with_subgraphs(self, node: Node, given: list[Type]) -> Operation:
        operation, copies = node.operation, {}
        # A subgraph runs depth first, so no pass may touch one whose order matters.
        known = {} if self.effects.acts(node) else self._typing.steps(operation, given)
        inferred = self._inferred.get(node)
        ends = control.SUBGRAPH_ENDS[operation.op](operation, *inferred) if inferred else {}
        for function in callees(operation).values():
            types = known.get(function, (UNKNOWN,) * len(function.parameters))
            copies[function] = self.renewed(function, _Variant(types, ends.get(function)))
        return with_callees(operation, copies)

    def _copy_for(self, function: Function, variant: _Variant) -> Function:
        if (function, variant) not in self._renewed and self._variants[function] >= _MOST_VARIANTS:
            variant = _Variant((UNKNOWN,) * len(function.parameters))
        return self.renewed(function, variant)

    def _note(self, entries: Sequence[Entry], types: Sequence[Type]) -> None:
        self._types.update(pair for pair in zip(entries, types, strict=True) if pair[1].is_sure)


class _Typing(Interpreter):
    """Gives only the types that are certain, where those for the VM's compiler may be guesses."""

    def __init__(self, context: Context, keeps_views: bool) -> None:
        super().__init__(None)
        self._context, self._keeps_views = context, keeps_views

    def lowering(self, node: Node, inputs: Sequence[Type]) -> tuple[Function, list[Type]] | None:
        """Return the operators that a node stands for, and its types, if the inputs settle it."""
        operation = node.operation
        if operation.op in EXPANDED:
            return _expansion(operation, inputs)
        dialect = operation.op.traits.get("dialect") or next(
            (x.dialect for x in inputs if x.dialect), None
        )
        if dialect not in PLACEHOLDERS or not self._is_python(operation, dialect):
            return None
        operands: list[Any] = []
        for (source, _), known in zip(node.inputs, inputs, strict=True):
            if known.dtype and known.dialect is dialect:
                operands.append(known)
            elif source.operation and source.operation.op is control.CONSTANT and not known.dtype:
                operands.append(source.operation)
            else:
                return None
        return _lowering(operation, tuple(operands), dialect, self._context)

    def _is_python(self, operation: Operation, dialect: Any) -> bool:
        """Say whether a node's work is a Python function that can take placeholders."""
        if operation.op is not control.APPLY:
            is_view = self._keeps_views and may_share(operation)
            return operation.op in COMPOSITE or (spelling_of(operation) is not None and not is_view)
        primitive, detail = operation.attrs["primitive"], operation.attrs["detail"]
        if primitive == "function" and not detail[0].startswith(("numpy.", "array_api.")):
            return False
        return PRIMITIVES[primitive].on_arrays and not self._keeps_views

    def of(self, node: Node, inputs: Sequence[Type]) -> list[Type]:
        operation = node.operation
        if found := self.lowering(node, inputs):
            return found[1]
        with suppress(MXNetError, RecursionError):  # The run reports it, if it comes here.
            if found_types := self._of_operation(node, inputs):
                return [x if x.is_sure or x.kind == "never" else UNKNOWN for x in found_types]
        return [UNKNOWN] * operation.num_outputs

    def _of_operation(self, node: Node, inputs: Sequence[Type]) -> Sequence[Type] | None:
        operation, arrays = node.operation, [each for each in inputs if each != NUMBER]
        if operation.op in (control.CALL, control.IF):
            return self.call(operation, inputs)
        if control.describes(node) or control.primitive_of(node) == "after":
            return result_types(operation, inputs[-1:])
        if UNKNOWN in arrays or operation.op in COMPOSITE:
            return None
        if operation.op in control.SUBGRAPH_ENDS:
            return _by_rule(operation, inputs) if self.steps(operation, inputs) else None
        dialects = {each.dialect for each in arrays} or {operation.dialect}
        if len(dialects) > 1 or operation.op in control.LOWERED:
            return None
        (dialect,) = dialects
        if dialect and (spelling_of(operation) or operation.op is control.APPLY):
            return None
        if NUMBER in inputs and any(each.dtype not in FLOATS for each in arrays):
            return None
        return result_types(operation, inputs, dialect)

    def steps(self, operation: Operation, inputs: Sequence[Type]) -> dict[Function, Any]:
        """Return the types of the subgraphs' parameters, if all steps are sure to have the same."""
        if not all(each.dtype and not each.dialect for each in inputs):
            return {}
        unknown, found = [None] * operation.num_outputs, {}
        shapes, dtypes = [each.shape for each in inputs], [each.dtype for each in inputs]
        try:
            ends = control.SUBGRAPH_ENDS[operation.op](
                operation, shapes + unknown, dtypes + unknown
            )
            for function, own in ends.items():
                found[function] = tuple(map(Type, own.shapes, own.dtypes))
                if not all(each.is_sure for each in self.enter(function, found[function])):
                    return {}
        except (MXNetError, ValueError):
            return {}
        return found


def _expansion(operation: Operation, inputs: Sequence[Type]) -> tuple[Function, list[Type]] | None:
    with suppress(MXNetError):  # The run reports it, if it comes here.
        if all(each.dtype for each in inputs) and (
            found := EXPANDED[operation.op](operation, inputs)
        ):
            return found[0], [each if each.is_sure else UNKNOWN for each in found[1]]
    return None


def _by_rule(operation: Operation, inputs: Sequence[Type]) -> list[Type]:
    unknown = [None] * operation.num_outputs
    shapes = operation.deduce_shapes([*(each.shape for each in inputs), *unknown], 1, False)
    dtypes = operation.deduce_dtypes([*(each.dtype for each in inputs), *unknown])
    return list(map(Type, shapes, dtypes))[len(inputs) :]


@lru_cache(maxsize=4096)
def _lowering(
    operation: Operation, operands: tuple[Type | Operation, ...], dialect: Any, context: Context
) -> tuple[Function, list[Type]] | None:
    """Lower a node. An operand is an array's type, or the operation that gives a constant."""

    def body(*placeholders: Any) -> Any:
        pairs = zip(operands, placeholders, strict=True)
        args = [x if isinstance(own, Type) else own.attrs["value"].value for own, x in pairs]
        return _function_of(operation)(*args)

    types = [each if isinstance(each, Type) else UNKNOWN for each in operands]
    try:
        function, results = lowered(body, types, dialect, context)
    except Exception:  # noqa: BLE001 - The run calls the same function, and raises what it must.
        return None
    spelling = spelling_of(operation)
    is_misfit = spelling and spelling.form == "augmented" and results != types[:1]
    if is_misfit or len(results) != operation.num_outputs:
        return None
    return function, [each if each.is_sure else UNKNOWN for each in results]


def _function_of(operation: Operation) -> Callable[..., Any]:
    if operation.op is control.APPLY:
        function = PRIMITIVES[operation.attrs["primitive"]].make(*operation.attrs["detail"])
        return lambda *args: [function(*args)]  # A list that it gives is data, and no output.
    return as_spelt(operation) or COMPOSITE[operation.op](operation)
