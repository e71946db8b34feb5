"""The instruction loop, with frames of its own."""

import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from mxfront._core.accel import array
from mxfront._core.errors import MXNetError
from mxfront._core.opcodes import Opcode

if TYPE_CHECKING:
    from mxfront._py.array import Array
else:
    Array = array.Array

CACHE_SIZE = 64  # Versions of one segment.

OPERATE, _, _, _, HAS_TAG, JUMP, JUMP_UNLESS, SPLIT, CALL, TAIL_CALL, RETURN, LOAD, MOVE = Opcode

_FLOATS = (np.float32, np.float64)
# The small loops that arrays have as signs, which need not look for a plan as `invoke` does.
_SIGNS: dict[str, Callable[[Any, Any], Any]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "lesser": operator.lt,
    "lesser_equal": operator.le,
    "greater": operator.gt,
    "greater_equal": operator.ge,
}


class Segment:
    """A stretch of a function, compiled for the arrays' types in the registers that it `reads`.

    `compile` takes the values there and returns `_vm.compiler.Instruction`s. `size` is the number
    of the function's registers, and a `part` is a branch or a loop.
    """

    def __init__(
        self, reads: tuple[int, ...], size: int, part: bool, compile: Callable[[list[Any]], Any]
    ) -> None:
        self.reads, self.size, self.part, self._compile = reads, size, part, compile
        self.compilations = self.hits = 0
        self._versions: dict[Any, Any] = {}
        self._fetch = _fetcher(reads)

    def version_for(self, registers: list[Any]) -> Any:
        """Return the decoded instructions for what the registers hold."""
        values = self._fetch(registers)
        key = tuple(
            [(x.shape, x._type, x._dialect) if isinstance(x, Array) else None for x in values]
        )
        steps = self._versions.get(key)
        if steps is not None:
            self.hits += 1
            return steps
        steps = list(map(_decoded, self._compile(list(values))))
        if len(self._versions) >= CACHE_SIZE:
            self._versions.pop(next(iter(self._versions)), None)
        self._versions[key] = steps
        self.compilations += 1
        return steps


def _fetcher(places: Sequence[int]) -> Callable[[list[Any]], Sequence[Any]]:
    """Return what reads some registers, as a sequence even if they are fewer than two."""
    if len(places) > 1:
        return operator.itemgetter(*places)
    return operator.itemgetter(slice(places[0], places[0] + 1) if places else slice(0))


def _decoded(instruction: Any) -> tuple[Any, ...]:
    """Return what the loop reads of an instruction, as a plain tuple, which unpacks fastest.

    With a `function`, all that there is to do is to call that, and to store its one result.
    """
    opcode, operand, sources, targets, expired = instruction[:5]
    if opcode is OPERATE:
        function = _sign(instruction)
    elif opcode in (LOAD, MOVE):
        function = (lambda: operand) if opcode is LOAD else (lambda value: value)
    else:
        function = operand if opcode <= HAS_TAG else None
    target = targets[0] if targets else -1
    return opcode, function, _fetcher(sources), expired, target, instruction


def _sign(instruction: Any) -> Callable[..., Any] | None:
    """Return the sign that gives an operation's result, if there is one."""
    plan = instruction.plan
    loop = plan and plan.dtypes[0] in _FLOATS and plan.loop
    if not loop or loop.name not in _SIGNS or (instruction.dialect and not instruction.spelt):
        return None
    sign = _SIGNS[loop.name]
    if loop.scalar is None:
        return sign
    scalar = loop.scalar.item()
    return partial(sign, scalar) if loop.reflected else lambda x: sign(x, scalar)


def _floats(values: Sequence[Any]) -> bool:
    """Say whether one or two values are float arrays of one dtype, of `mx.np`, and not empty."""
    first, last = values[0], values[-1]
    is_pair = (
        isinstance(last, Array) and first._type is last._type and first._dialect is last._dialect
    )
    return (
        is_pair and first._type in _FLOATS and first.size > 0 and not first._dialect.strided_views
    )


def _operate(instruction: Any, values: Sequence[Any], invoke: Any) -> Any:
    spelt = instruction.spelt
    for value in values:
        if not isinstance(value, Array):
            return [(spelt or instruction.fallback)(*values)]
        if (
            spelt
            and value._dialect.bool_comparisons
            and not (instruction.alike and _floats(values))
        ):
            return [spelt(*values)]
    return invoke(instruction.operand, values)


def _store(registers: list[Any], targets: Sequence[int], results: Sequence[Any]) -> None:
    for target, result in zip(targets, results, strict=False):
        registers[target] = result


def run(
    entry: Segment, args: Any, policy: Any, watcher: Any, direct: bool, takes: bool = False
) -> list[Any]:
    """Call the function that starts with `entry`, and return its results.

    `policy` has `invoke`, the limits `MAX_DEPTH` and `MAX_TAIL_CALLS`, and `too_deep`. A `watcher`
    is told of each operation. With `direct`, nothing needs to hear of operations, so the VM
    may run them by other means than `invoke`. If it `takes` the list `args`, it empties that, and
    so can free each argument after its last use.
    """
    frames: list[Any] = []
    # One register more, the last, takes the results that nothing reads.
    registers = [*args] + [None] * (entry.size + 1 - len(args))
    steps, position, tail_calls = entry.version_for(registers), 0, 0
    if takes:
        args.clear()
    while True:
        opcode, function, fetch, expired, target, instruction = steps[position]
        position += 1
        values = fetch(registers)
        for register in expired:
            registers[register] = None
        if function and (direct or opcode is not OPERATE):
            registers[target] = function(*values)
        elif opcode is OPERATE:
            try:
                if direct and len(values) == 1 and type(values[0]) is int:  # A loop's counter.
                    registers[target] = instruction.fallback(values[0])
                    continue
                results = _operate(instruction, values, policy.invoke)
            except MXNetError as error:
                raise instruction.failure(error) from error.__cause__
            if watcher:
                watcher(instruction.node, values, results)
            if len(results) == 1:
                registers[target] = results[0]
            else:
                _store(registers, instruction.targets, results)
        elif opcode is JUMP_UNLESS or opcode is JUMP:
            if opcode is JUMP or not values[0]:
                position = instruction.operand
        elif opcode is TAIL_CALL or opcode is CALL:
            callee = instruction.operand
            if opcode is CALL:
                frames.append((steps, position, registers, tail_calls, instruction.targets))
            tail_calls = 0 if opcode is CALL else tail_calls + (not callee.part)
            if len(frames) > policy.MAX_DEPTH or tail_calls > policy.MAX_TAIL_CALLS:
                raise policy.too_deep(instruction)
            registers = [*values] + [None] * (callee.size + 1 - len(values))
            steps, position = callee.version_for(registers), 0
        elif opcode is SPLIT:
            steps, position = instruction.operand.version_for(registers), 0
        elif frames:
            steps, position, registers, tail_calls, targets = frames.pop()
            _store(registers, targets, values)
        else:
            return list(values)
