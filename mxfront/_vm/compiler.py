"""From a function to instructions over registers, for the shapes that it meets at run time."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextvars import copy_context
from functools import cache, lru_cache, partial
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from mxfront._core.accel import array, dispatch, vm
from mxfront._core.errors import MXNetError
from mxfront._core.locks import cached_property
from mxfront._core.opcodes import Opcode
from mxfront._ir import analysis, control
from mxfront._ir.effects import sets_errstate
from mxfront._ir.functions import Function
from mxfront._ir.graph import Entry, Node, at_node
from mxfront._ir.spelling import as_spelt, is_alike, is_view, spelling_of
from mxfront._ir.typing import NUMBER, UNKNOWN, Type, result_types, type_of
from mxfront._ir.values import ON_NUMBERS, PRIMITIVES, as_element
from mxfront._ops.composites import COMPOSITE
from mxfront._ops.inference import is_complete
from mxfront._ops.operation import Operation
from mxfront._ops.plan import LOOP, Plan, StandIn

DISCARDED = -1  # The target of an output that nothing reads.

_FEW, _REPAYING = 64, 8  # Compilations of a segment: free ones, and the runs that pay for another.
_DATA_OPCODES = {"pack": Opcode.PACK, "field": Opcode.FIELD, "has_tag": Opcode.HAS_TAG}


class Instruction(NamedTuple):
    """One step of the VM."""

    opcode: Opcode
    operand: Any = None
    sources: tuple[int, ...] = ()
    targets: tuple[int, ...] = ()
    expired: tuple[int, ...] = ()  # Sources that nothing later reads: emptying them frees memory.
    fallback: Callable[..., Any] | None = None  # For an operation with an input that is no array.
    plan: Plan | None = None  # For an operation that a small loop could run.
    node: Any = None
    dialect: Any = None  # That of the arrays for which `plan` is good; None for that of `mx.nd`.
    spelt: Callable[..., Any] | None = None  # For an operation on arrays of a NumPy dialect.
    alike: bool = False  # On floats of one dtype, the operation gives what `spelt` does.

    def failure(self, error: MXNetError) -> MXNetError:
        """Return the operator's error, with the node's name."""
        return at_node(self.node.name, error)


class Code:
    """A function's registers, of which the parameters come first, and its segments.

    Segments are compiled for the types that they meet or, if the code is `general`, once for all.
    """

    def __init__(self, function: Function, general: bool = False) -> None:
        self.function = function
        self._registers: dict[Entry, int] = {(n, 0): i for i, n in enumerate(function.parameters)}
        self._last_use: dict[Entry, Node | None] = {}
        self._stretches: list[list[Node]] = [[]]
        splits = analysis.splits(function)
        for node in function.graph.nodes:
            if node.operation is not None:
                if node in splits:
                    self._stretches.append([])
                self._stretches[-1].append(node)
                for entry in node.inputs:
                    self._use(entry, node)
        for entry in function.results:
            self._use(entry, None)
        for node in function.graph.nodes:  # What only hands a value on may leave it where it is.
            is_move = node.inputs and control.primitive_of(node) == "after"
            if is_move and (node, 0) in self._last_use and self._last_use[node.inputs[-1]] is node:
                self._registers[node, 0] = self._registers[node.inputs[-1]]

        self._only_tested = _only_tested(function)

        size = len(self._registers)
        self._reads = [[] if general else self._read_by(nodes) for nodes in self._stretches]
        self._untyped = cache(lambda index: self.instructions(index, {}))
        self.segments = [
            vm.Segment(self._numbers(reads), size, function.part, partial(self._specialized, index))
            for index, reads in enumerate(self._reads)
        ]

    @cached_property
    def run(self) -> Callable[..., list[Any]]:
        """`vm.run`, in a context of its own if the function needs one."""
        if sets_errstate(self.function):
            return lambda *args: copy_context().run(vm.run, *args)
        return vm.run

    def _use(self, entry: Entry, user: Node | None) -> None:
        self._registers.setdefault(entry, len(self._registers))
        self._last_use[entry] = user

    def _numbers(self, entries: Sequence[Entry]) -> tuple[int, ...]:
        return tuple([self._registers.get(entry, DISCARDED) for entry in entries])

    def _read_by(self, nodes: list[Node]) -> list[Entry]:
        """Return the values from outside a segment on whose types its operations depend."""
        own, wanted = set(nodes), {}
        for node in reversed(nodes):
            is_operator = not (
                node.operation.op in control.INSTRUCTIONS or analysis.targets(node.operation)
            )
            if is_operator or any((node, i) in wanted for i in range(node.operation.num_outputs)):
                wanted.update(dict.fromkeys(node.inputs))
        return [entry for entry in wanted if entry[0] not in own]

    def _specialized(self, index: int, values: Sequence[Any]) -> list[Instruction]:
        segment = self.segments[index]
        if segment.compilations > _FEW + segment.hits // _REPAYING:  # Its types are ever new.
            return self._untyped(index)
        # The VM tells only arrays apart, so anything else is taken for a number.
        types = [type_of(x) if isinstance(x, array.Array) else NUMBER for x in values]
        return self.instructions(index, dict(zip(self._reads[index], types, strict=True)))

    def instructions(self, index: int, types: dict[Entry, Type]) -> list[Instruction]:
        """Return one segment's instructions. `types` only lets some of them run faster."""
        code: list[Instruction] = []
        for node in self._stretches[index]:
            operation = node.operation
            inputs = tuple([types.get(entry, UNKNOWN) for entry in node.inputs])
            outputs = [(node, output) for output in range(operation.num_outputs)]
            alike = is_alike(operation, node in self._only_tested)
            found, plan = _foreseen(operation, inputs, alike)
            types.update(zip(outputs, found, strict=True))
            expired = {self._registers[e] for e in node.inputs if self._last_use[e] is node}
            base = Instruction(
                Opcode.OPERATE,
                operation,
                self._numbers(node.inputs),
                self._numbers(outputs),
                tuple(expired),
                plan=plan,
                node=node,
                dialect=inputs[0].dialect if plan else None,
                alike=alike,
            )
            if analysis.targets(operation):
                is_tail = self.function.results == tuple(outputs)
                code += _calls(base, Opcode.TAIL_CALL if is_tail else Opcode.CALL, len(code))
                if is_tail:
                    return code
            elif make := COMPOSITE.get(operation.op) or control.RUNS.get(operation.op):
                code += _applied(base, make(operation))
            elif not _is_idle(step := _step(base)):
                code.append(step)
        if index + 1 < len(self.segments):
            return [*code, Instruction(Opcode.SPLIT, self.segments[index + 1])]
        return [*code, Instruction(Opcode.RETURN, None, self._numbers(self.function.results))]


def code_of(function: Function) -> Code:
    """Return a function's code, which all its callers share."""
    code: Code | None = function.derived.get("code")
    return code or function.derived.setdefault("code", Code(function))


def _only_tested(function: Function) -> set[Node]:
    """Return the nodes whose results serve only as the condition of a branch."""
    nodes = [node for node in function.graph.nodes if node.inputs]
    tests = [node.inputs[0] for node in nodes if node.operation.op is control.IF]
    uses = Counter(
        [*function.results, *(e for node in nodes for e in node.inputs)] if tests else ()
    )
    return {entry[0] for entry in tests if uses[entry] == 1}


def _foreseen(
    operation: Operation, inputs: tuple[Any, ...], alike: bool
) -> tuple[list[Type], Plan | None]:
    try:
        found = result_types(operation, inputs)
        known = all(each.dtype and is_complete(each.shape) for each in inputs)
        may_loop = known and operation.op in LOOP and _agrees(operation, inputs, alike)
        return found, _plan(operation, inputs) if may_loop else None
    except MXNetError:  # It is raised if, and when, the instruction runs.
        return [UNKNOWN] * operation.num_outputs, None


def _agrees(operation: Operation, inputs: tuple[Any, ...], alike: bool) -> bool:
    """Say whether the operator's own result is the one that the inputs' dialect asks for."""
    dialect = inputs[0].dialect
    if not (spelling_of(operation) and dialect and dialect.bool_comparisons):
        return True
    return alike and not dialect.strided_views and inputs[0].dtype in (np.float32, np.float64)


@lru_cache(maxsize=1024)
def _plan(operation: Operation, inputs: tuple[Any, ...]) -> Plan:
    least_rank = 0 if inputs[0].dialect else 1
    return Plan(operation, [StandIn(each.shape, each.dtype) for each in inputs], least_rank, False)


def _step(base: Instruction) -> Instruction:
    operation = base.operand
    if operation.op is control.CONSTANT:
        return base._replace(opcode=Opcode.LOAD, operand=operation.attrs["value"].value)
    if operation.op is control.APPLY:
        name, detail = operation.attrs["primitive"], operation.attrs["detail"]
        if name == "after" and base.sources:
            return base._replace(opcode=Opcode.MOVE, operand=None, sources=base.sources[-1:])
        function = PRIMITIVES[name].make(*detail)
        return base._replace(opcode=_DATA_OPCODES.get(name, Opcode.APPLY), operand=function)
    if is_view(operation):
        return base._replace(opcode=Opcode.APPLY, operand=as_spelt(operation))
    return base._replace(fallback=fallback_for(operation), spelt=as_spelt(operation))


def _is_idle(step: Instruction) -> bool:
    return step.opcode is Opcode.MOVE and step.sources == step.targets == step.expired


def _applied(base: Instruction, body: Callable[..., Any]) -> list[Instruction]:
    """Call the body. Several results come as a list, which one target holds until its own turn."""
    call = base._replace(opcode=Opcode.APPLY, operand=body)
    if len(base.targets) == 1:
        return [call]
    used = [(i, target) for i, target in enumerate(base.targets) if target != DISCARDED]
    holder = (used[-1][1],)
    picks = [
        Instruction(Opcode.APPLY, itemgetter(i), holder, (t,), node=base.node) for i, t in used
    ]
    return [call._replace(targets=holder), *picks]


def _calls(base: Instruction, opcode: Opcode, position: int) -> list[Instruction]:
    entries = [code_of(function).segments[0] for function in analysis.targets(base.operand)]
    if len(entries) == 1:
        return [base._replace(opcode=opcode, operand=entries[0])]
    then, otherwise = (
        base._replace(opcode=opcode, operand=e, sources=base.sources[1:]) for e in entries
    )
    test = Instruction(Opcode.JUMP_UNLESS, position + 2, base.sources[:1], node=base.node)
    if opcode is Opcode.TAIL_CALL:
        return [test, then, otherwise]
    return [
        test._replace(operand=position + 3),
        then,
        Instruction(Opcode.JUMP, position + 4),
        otherwise,
    ]


def fallback_for(operation: Operation) -> Callable[..., Any]:
    """Return what an operation does when one of its inputs is not an array."""
    on_numbers = ON_NUMBERS.get(operation.op)
    # The VM sees into a sign with an int, which it applies to a loop's counter alone.
    counts = on_numbers and type(operation.given.get("scalar")) is int
    if not counts and (spelt := as_spelt(operation)):
        return spelt
    return on_numbers(operation) if on_numbers else partial(_on_elements, operation)


def _on_elements(operation: Operation, *values: Any) -> Any:
    """Take NumPy's scalars for the arrays without axes that a graph of symbols has for them."""
    arrays = list(map(as_element, values))
    for name, value in zip(operation.input_names(len(arrays)), arrays, strict=True):
        if not isinstance(value, array.Array):
            raise operation.failure(f"expected NDArray for {name}, got {type(value).__name__}")
    if operation.num_visible > 1:
        raise operation.failure("expected NDArray for each input, got one of NumPy's scalars")
    return dispatch.invoke(operation, arrays)[0]
