"""The instruction loop, with frames of its own."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from mxfront._accel import array
from mxfront._opcodes import Opcode
from mxfront.base import MXNetError

if TYPE_CHECKING:
    from mxfront._py.array import Array
else:
    Array = array.Array

CACHE_SIZE = 64  # Versions of one segment.

OPERATE, _, _, _, HAS_TAG, JUMP, JUMP_UNLESS, SPLIT, CALL, TAIL_CALL, RETURN = Opcode


class Segment:
    """A stretch of a function, compiled for the arrays' types in the registers that it `reads`.

    `compile` takes the values there and returns `vm.compiler.Instruction`s. `size` is the number
    of the function's registers, and a `part` is a branch or a loop.
    """

    def __init__(
        self, reads: tuple[int, ...], size: int, part: bool, compile: Callable[[list[Any]], Any]
    ) -> None:
        self.reads, self.size, self.part, self._compile = reads, size, part, compile
        self.compilations = self.hits = 0
        self._versions: dict[Any, Any] = {}

    def version_for(self, registers: list[Any]) -> Any:
        """Return the instructions for what the registers hold."""
        values = [registers[register] for register in self.reads]
        key = tuple([(x.shape, x._type, x._face) if isinstance(x, Array) else None for x in values])
        instructions = self._versions.get(key)
        if instructions is not None:
            self.hits += 1
            return instructions
        instructions = self._compile(values)
        if len(self._versions) >= CACHE_SIZE:
            self._versions.pop(next(iter(self._versions)), None)
        self._versions[key] = instructions
        self.compilations += 1
        return instructions


def _floats(values: Sequence[Any]) -> bool:
    """Say whether one or two values are float arrays of one dtype and dialect, and not empty."""
    first, last = values[0], values[-1]
    is_pair = isinstance(last, Array) and first._type is last._type and first._face is last._face
    return is_pair and first._type in (np.float32, np.float64) and first.size > 0


def run(entry: Segment, args: Sequence[Any], policy: Any, watcher: Any, direct: bool) -> list[Any]:
    """Call the function that starts with `entry`, and return its results.

    `policy` has `invoke`, the limits `MAX_DEPTH` and `MAX_TAIL_CALLS`, and `too_deep`. A `watcher`
    is told of each operation. With `direct`, nothing needs to hear of operations, so a machine
    may run them by other means than `invoke`.
    """
    invoke = policy.invoke
    frames: list[Any] = []
    registers = [*args, *[None] * (entry.size - len(args))]
    instructions, position, tail_calls = entry.version_for(registers), 0, 0
    while True:
        instruction = instructions[position]
        position += 1
        opcode, operand, sources, targets, expired, fallback, _, node, _, spelt, alike = instruction
        values = [registers[source] for source in sources]
        for register in expired:
            registers[register] = None
        results: Sequence[Any] = ()
        if opcode is OPERATE:
            try:
                for value in values:
                    if not isinstance(value, Array):
                        results = [fallback(*values)]
                        break
                    if spelt and value._face.bool_comparisons and not (alike and _floats(values)):
                        results = [spelt(*values)]
                        break
                else:
                    results = invoke(operand, values)
            except MXNetError as error:
                raise instruction.failure(error) from error.__cause__
            if watcher:
                watcher(node, values, results)
        elif opcode <= HAS_TAG:
            results = [operand(*values)]
        elif opcode is JUMP or opcode is JUMP_UNLESS:
            position = operand if opcode is JUMP or not values[0] else position
        elif opcode is SPLIT:
            instructions, position = operand.version_for(registers), 0
        elif opcode is RETURN:
            if not frames:
                return values
            results, (instructions, position, registers, tail_calls) = values, frames.pop()
            targets = instructions[position - 1].targets
        else:
            if opcode is CALL:
                frames.append((instructions, position, registers, tail_calls))
            tail_calls = 0 if opcode is CALL else tail_calls + (not operand.part)
            if len(frames) > policy.MAX_DEPTH or tail_calls > policy.MAX_TAIL_CALLS:
                raise policy.too_deep(instruction)
            registers = values + [None] * (operand.size - len(values))
            instructions, position = operand.version_for(registers), 0
        for target, result in zip(targets, results, strict=False):
            if target >= 0:
                registers[target] = result
