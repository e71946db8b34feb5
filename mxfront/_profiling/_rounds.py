"""Time set-ups against each other in shuffled rounds, until the intervals decide."""

import random
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from statistics import median
from typing import NamedTuple

from mxfront._profiling._outputs import Mismatch, first_mismatch
from mxfront._profiling._ratios import Ratio, paired_ratio

# Each look at the intervals is a chance to stop on a fluke, so the looks share the risk of one
# interval between them. The last round gets whatever the looks before it have left.
LOOKS = (3, 4, 5, 7, 10)
_SHARE_OF_A_LOOK = 1 / 8
MOST_ROUNDS = 13
ROUNDS_DESPITE_BUDGET = 5
BUDGET_SECONDS = 40

OnProgress = Callable[[int, int], object]
"""Is told how many runs are done, and how many there may be in all."""


@dataclass(frozen=True)
class Setup:
    """One way to run a program. Its name follows "with" in messages."""

    name: str
    environment: Mapping[str, str] = field(default_factory=dict, hash=False)


class Contrast(NamedTuple):
    """Two set-ups. Its speed-up is the first one's time over the second's."""

    slower: Setup
    faster: Setup


class Run(NamedTuple):
    """How long one run took, and its standard output."""

    seconds: float
    printed: str


class Gain(NamedTuple):
    """What a contrast showed. The times are medians."""

    ratio: Ratio
    slower_seconds: float
    faster_seconds: float
    rounds: int


@dataclass(frozen=True)
class Comparison:
    """Each contrast's gain, and where set-ups printed something else than `first` first did."""

    gains: dict[str, Gain]
    first: Setup
    mismatches: dict[Setup, Mismatch]

    @property
    def varies(self) -> Mismatch | None:
        """Where the program differed from itself, so that other mismatches prove nothing."""
        return self.mismatches.get(self.first)


def alternate(
    run: Callable[[Setup], Run],
    contrasts: Mapping[str, Contrast],
    *,
    first: Setup | None = None,
    expected: str | None = None,
    exact: bool = False,
    rounds: int | None = None,
    budget: float = BUDGET_SECONDS,
    decides: Callable[[Ratio], bool] = lambda ratio: ratio.decides,
    on_progress: OnProgress = lambda done, total: None,
) -> Comparison:
    """Run each set-up once a round, until every contrast that it is part of has ended.

    A contrast ends when its interval `decides`, or when one more round would exceed `budget`
    seconds. With `rounds`, each gets just that many.

    Outputs are compared with that of a run that warms the caches, in the set-up `first`, by default
    the first contrast's faster one. A caller that has made this run passes its output, `expected`.
    """
    start = time.perf_counter()
    first = first or next(iter(contrasts.values())).faster
    times: dict[Setup, list[float]] = {setup: [] for setup in _setups(contrasts.values())}
    among = len(set(contrasts.values()))
    mismatches: dict[Setup, Mismatch] = {}
    gains: dict[str, Gain] = {}
    pending, done, last = dict(contrasts), 0, rounds or MOST_ROUNDS
    costs: dict[Setup, float] = {}  # Of its latest run, with the interpreter's start.
    if expected is None:
        on_progress(0, last * len(times))
        expected = run(first).printed

    for number in range(1, last + 1):
        setups = _setups(pending.values())
        total = done + (last - number + 1) * len(setups)
        for setup in random.sample(setups, len(setups)):
            on_progress(done, total)
            before = time.perf_counter()
            seconds, printed = run(setup)
            costs[setup] = time.perf_counter() - before
            times[setup].append(seconds)
            done += 1
            if setup not in mismatches and (found := first_mismatch(expected, printed, exact)):
                mismatches[setup] = found
        if not rounds:
            more = (budget - time.perf_counter() + start) // sum(costs[each] for each in setups)
            last = min(max(number + int(more), number, ROUNDS_DESPITE_BUDGET), MOST_ROUNDS)
        looks = () if rounds else LOOKS
        if number != last and number not in looks:
            continue
        left = 1 - _SHARE_OF_A_LOOK * sum(look < number for look in looks)
        share = left if number == last else _SHARE_OF_A_LOOK
        for name, (slower, faster) in list(pending.items()):
            ratio = paired_ratio(times[slower], times[faster], among / share)
            if number == last or decides(ratio):
                gains[name] = Gain(ratio, median(times[slower]), median(times[faster]), number)
                del pending[name]
        if not pending:
            break
    on_progress(done, done)
    return Comparison({name: gains[name] for name in contrasts}, first, mismatches)


def _setups(contrasts: Iterable[Contrast]) -> list[Setup]:
    return list(dict.fromkeys(setup for contrast in contrasts for setup in contrast))
