"""What the contenders' answers show, and the report of it."""

import math
import platform
from collections.abc import Sequence
from itertools import groupby
from statistics import geometric_mean
from typing import Any

import numpy as np

from benchmarks.contenders import CYTHON, MXNET, PYTORCH, Contender
from benchmarks.report import number, quantity, table
from benchmarks.sweep.cases import Case

_TOLERANCE = 2e-3
# Cases whose values cannot be held to MXNet's.
_UNLIKE = {
    "LeakyReLU (selu) + backward",  # Its gradient below 0 is not the function's slope.
    "_linalg_syevd + backward",  # Close eigenvalues magnify the rounding errors of both.
}
_HEADING = """\
# Operators

{system}, {threads} threads. Each time is the least of several eager calls, with the wait for their
results; MXNet has the better of its two engines. A ratio is the peer's time over mxfront's. Results
and gradients are compared with MXNet's at 500 seeded places, to {tolerance:g} of their greatest
magnitude, and random ones by size alone. PyTorch counts only where it agrees too.
"""


def _agree(case: Case, ours: dict[str, Any], theirs: dict[str, Any]) -> bool:
    if [x["size"] for x in ours["results"]] != [x["size"] for x in theirs["results"]]:
        return False
    if case.random or case.name in _UNLIKE:
        return True
    for mine, other in zip(ours["results"], theirs["results"], strict=True):
        got, wanted = (np.array(each["values"], float) for each in (mine, other))
        bound = _TOLERANCE * np.abs(wanted[np.isfinite(wanted)]).max(initial=0)
        if not np.allclose(got, wanted, 0, bound, equal_nan=True):
            return False
    return True


class Finding:
    """One case's times, any fault in mxfront's answer, and any reason why MXNet has none."""

    def __init__(self, case: Case, answers: Sequence[tuple[Contender, dict[str, Any]]]) -> None:
        self.case = case
        self.seconds: dict[str, float] = {}
        ours = next(answer for who, answer in answers if who is CYTHON)
        theirs = next(answer for who, answer in answers if who is MXNET)
        self.fault, self.absence = ours.get("error"), theirs.get("error")
        if "results" in ours and "results" in theirs and not _agree(case, ours, theirs):
            self.fault = "its results differ from MXNet's"
        for who, answer in answers:
            if "seconds" in answer and (
                who is not PYTORCH or ("results" in ours and _agree(case, answer, ours))
            ):
                self.seconds[who.name] = min(
                    answer["seconds"], self.seconds.get(who.name, math.inf)
                )

    def ratio(self, peer: Contender) -> float | None:
        """How many times as long the peer takes."""
        both = {peer.name, CYTHON.name} <= self.seconds.keys()
        return self.seconds[peer.name] / self.seconds[CYTHON.name] if both else None

    def cell(self, who: Contender) -> str:
        if who.name not in self.seconds:
            return "-"
        ratio = None if who is CYTHON else self.ratio(who)
        return quantity(self.seconds[who.name], "s") + (f" ({number(ratio)}x)" if ratio else "")


def _summary(name: str, found: Sequence[Finding]) -> list[str]:
    cells = [name]
    for peer in (MXNET, PYTORCH):
        ratios = [ratio for finding in found if (ratio := finding.ratio(peer))]
        mean = f"{number(geometric_mean(ratios))}x" if ratios else "-"
        cells += [mean, f"{sum(ratio < 1 for ratio in ratios)} of {len(ratios)}"]
    return cells


def page(found: Sequence[Finding], threads: int) -> str:
    """The whole report."""
    system = f"{platform.system()} {platform.machine()}"
    rows = [
        [each.case.name, each.case.family, *map(each.cell, (CYTHON, MXNET, PYTORCH))]
        for each in sorted(found, key=lambda each: each.ratio(MXNET) or math.inf)
    ]
    by_family = groupby(sorted(found, key=lambda x: x.case.family), lambda x: x.case.family)
    means = [_summary(family, list(members)) for family, members in by_family]
    header = ["Family", "Geometric mean, MXNet", "Slower", "Geometric mean, PyTorch", "Slower"]
    parts = [
        _HEADING.format(system=system, threads=threads, tolerance=_TOLERANCE),
        table(["Case", "Family", "mxfront", MXNET.name, PYTORCH.name], rows, "--:") + "\n",
        table(header, [*means, _summary("**All**", found)], "--:") + "\n",
    ]
    if absent := [each.case.name for each in found if each.absence]:
        parts.append(f"MXNet cannot run these: {', '.join(absent)}.\n")
    parts += [f"**{each.case.name}**: {each.fault}\n" for each in found if each.fault]
    return "\n".join(parts)
