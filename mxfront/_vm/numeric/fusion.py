"""Which steps may leave their results pending, for a later step to compute along with its own."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate

from mxfront._core.accel import numeric
from mxfront._vm.numeric.steps import Kind, Step, Value

_ELEMENTWISE = (Kind.BINARY, Kind.AUGMENTED, Kind.UNARY)


def _abilities(step: Step) -> tuple[Sequence[Value], bool]:
    """Return the sources that a step can take pending, and whether it can give such a result."""
    if step.kind in _ELEMENTWISE:
        return step.sources, True
    if step.kind in (Kind.IN_PLACE, Kind.SET):
        return step.sources[1:2], False
    takes, gives = numeric.fusion_of(step.ours or step.function)
    return step.sources[: len(step.sources) - len(step.keywords)] if takes else (), gives


def mark_pending(steps: Sequence[Step], kept: Sequence[Value]) -> None:
    """Let a step defer if all that reads its result ends in one step, with no write on the way.

    So nothing is computed twice, and every operand is read with the values that it has in Python.
    """
    writes = [0, *accumulate(step.writes for step in steps)]
    ends: dict[Value, set[int | None]] = defaultdict(set, {value: {None} for value in kept})
    for position, step in reversed(list(enumerate(steps))):
        takes, gives = _abilities(step)
        end = position
        if gives and not step.writes and len(found := ends[step.targets[0]]) == 1:
            (last,) = found
            if last is not None and writes[last] == writes[position]:
                step.defers, end = True, last
        for value in step.reads():
            ends[value].add(end if value in takes else None)
        for arm in step.arms:
            mark_pending(*arm)
