"""From steps over values to instructions over registers.

A procedure is a function together with its branches and loops, which are reached by jumps. Their
parameters have the names of Python's variables, and one name is one register. So a variable that a
turn of a loop leaves alone costs nothing.
"""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from mxfront._ir.functions import Function
from mxfront._vm.numeric.fusion import mark_pending
from mxfront._vm.numeric.steps import Block, Body, Kind, Reader, Step, Value


def assembled(function: Function) -> tuple[list[Step], list[tuple[int, int, dict[int, Any]]]]:
    """Return the instructions, and for each procedure its start, its size and its constants."""
    reader, code, entries = Reader(function), list[Step](), [function]
    procedures = [_Procedure(reader, code, entries).assemble(entry) for entry in entries]
    return code, procedures


class _Procedure:
    def __init__(self, reader: Reader, code: list[Step], entries: list[Function]) -> None:
        self._reader, self._code, self._entries = reader, code, entries
        self._registers: dict[Hashable, int] = {}  # By a variable's name, or by a value.
        self._size = 0
        self._constants: dict[int, Any] = {}
        self._places: dict[Function, int] = {}
        self._jumps: list[Step] = []  # Their `detail` is a part, until all parts have their places.

    def assemble(self, entry: Function) -> tuple[int, int, dict[int, Any]]:
        """Add a procedure's instructions. Those that it calls are added to the entries."""
        places, waiting = self._places, [entry]
        while waiting:
            if (part := waiting.pop()) not in places:
                if (
                    self._jumps
                    and self._code[-1].kind is Kind.JUMP
                    and self._code[-1].detail is part
                ):
                    del self._code[-1], self._jumps[-1]
                places[part] = len(self._code)
                waiting += reversed(self._add_part(part))
        for jump in self._jumps:
            jump.detail = places[jump.detail]
        return places[entry], self._size, self._constants

    def _register(self, key: Hashable) -> int:
        if key not in self._registers:
            self._registers[key], self._size = self._size, self._size + 1
            if isinstance(key, Value) and key.is_constant:
                self._constants[self._size - 1] = key.constant
        return self._registers[key]

    def _named(self, function: Function) -> list[int]:
        return [self._register(node.name) for node in function.parameters]

    def _add_part(self, part: Function) -> Sequence[Function]:
        """Add a part's instructions, and return the parts to which it may jump."""
        parameters = [Value() for _ in part.parameters]
        self._registers.update(zip(parameters, self._named(part), strict=True))
        block = self._reader.block(part, parameters)
        kept = [*block.results, *filter(None, [block.condition])]
        mark_pending(block.steps, kept)
        is_jump = bool(block.callees) and all(callee.part for callee in block.callees)
        homes = [self._named(callee) for callee in block.callees] if is_jump else []
        if not is_jump or homes[0] != homes[-1]:
            self._add_steps(block.steps, parameters, kept)
            self._add_exit(block)
            return ()
        self._place_in_homes(block, parameters, kept, homes[0])
        self._add_steps(block.steps, parameters, kept)
        condition = [self._register(block.condition)] if block.condition else []
        if condition and condition[0] in homes[0]:
            condition = self._emit(Kind.MOVE, condition, [self._register(Value())]).targets  # type: ignore[assignment]
        self._add_moves(
            list(map(self._register, block.results)), homes[0], parameters + self._made(block.steps)
        )
        if condition:
            is_back = block.callees[0] in self._places
            kind, taken = (Kind.JUMP_IF, 0) if is_back else (Kind.JUMP_UNLESS, 1)
            self._jumps.append(self._emit(kind, condition, detail=block.callees[taken]))
            self._jumps.append(self._emit(Kind.JUMP, detail=block.callees[1 - taken]))
            return block.callees[1 - taken], block.callees[taken]
        self._jumps.append(self._emit(Kind.JUMP, detail=block.callees[0]))
        return block.callees

    @staticmethod
    def _made(steps: Iterable[Step]) -> list[Value]:
        return [target for step in steps for target in step.targets]

    def _place_in_homes(
        self, block: Block, parameters: list[Value], kept: list[Value], homes: list[int]
    ) -> None:
        """Compute a variable's new value into its register, if the old one is done with."""
        last_read = {value: i for i, step in enumerate(block.steps) for value in step.reads()}
        last_read |= dict.fromkeys(kept, len(block.steps))
        free_from = {self._registers[value]: last_read.get(value, 0) for value in parameters}
        made_at = {
            t: i for i, step in enumerate(block.steps) if not step.arms for t in step.targets
        }
        for value, home in zip(block.results, homes, strict=True):
            if value not in self._registers and made_at.get(value, -1) >= free_from.get(home, 0):
                self._registers[value] = home

    def _emit(self, kind: Kind, sources: Any = (), targets: Any = (), **fields: Any) -> Step:
        self._code.append(Step(kind, sources, targets=targets, **fields))
        return self._code[-1]

    def _add_steps(self, steps: list[Step], owned: Sequence[Value], kept: Sequence[Value]) -> None:
        """Add steps that empty each register at its last use, if it is `owned` or their own."""
        mortal = {*owned, *self._made(steps)}.difference(kept)
        last_read = {value: step for step in steps for value in step.reads() if value in mortal}
        for step in steps:
            if step.kind is Kind.CHOICE:
                self._add_choice(step)
                continue
            self._code.append(
                replace(
                    step,
                    sources=list(map(self._register, step.sources)),
                    targets=list(map(self._register, step.targets)),
                    detail=self._entry(step.detail) if step.kind is Kind.CALL else step.detail,
                    expired=[i for i, x in enumerate(step.sources) if last_read.get(x) is step],
                )
            )

    def _add_choice(self, choice: Step) -> None:
        test = self._emit(Kind.JUMP_UNLESS, [self._register(choice.sources[0])])
        self._add_arm(choice.arms[0], choice.targets)
        leave = self._emit(Kind.JUMP)
        test.detail = len(self._code)
        self._add_arm(choice.arms[1], choice.targets)
        leave.detail = len(self._code)

    def _add_arm(self, arm: Body, targets: Sequence[Value]) -> None:
        homes, made = list(map(self._register, targets)), self._made(arm.steps)
        for value, home in zip(arm.results, homes, strict=True):
            if value in made:
                self._registers.setdefault(value, home)
        self._add_steps(arm.steps, (), arm.results)
        self._add_moves(list(map(self._register, arm.results)), homes, made)

    def _add_moves(self, sources: list[int], homes: list[int], owned: Iterable[Value]) -> None:
        """Fill registers as if all at once. Those of `owned` values may be emptied on the way."""
        moves = {
            home: source for home, source in zip(homes, sources, strict=True) if home != source
        }
        spent = set(map(self._register, owned)).difference(homes)
        while moves:
            home = next((each for each in moves if each not in moves.values()), None)
            if home is None:  # They form cycles.
                first, home = next(iter(moves)), self._register(Value())
                moves = {to: home if at == first else at for to, at in moves.items()} | {
                    home: first
                }
                self._emit(Kind.MOVE, [moves.pop(home)], [home])
                spent.add(home)
                continue
            source = moves.pop(home)
            is_last = source in spent and source not in moves.values()
            self._emit(Kind.MOVE, [source], [home], expired=[0] * is_last)

    def _add_exit(self, block: Block) -> None:
        sources = list(map(self._register, block.results))
        if not block.callees:
            self._emit(Kind.RETURN, sources)
        elif block.condition:
            self._emit(
                Kind.JUMP_UNLESS, [self._register(block.condition)], detail=len(self._code) + 2
            )
        for callee in block.callees:
            self._emit(Kind.TAIL_CALL, sources, function=callee.name, detail=self._entry(callee))

    def _entry(self, callee: Function) -> int:
        if callee not in self._entries:
            self._entries.append(callee)
        return self._entries.index(callee)
