"""Time a program with its compiled modules and with their twins, or one command against another."""

import json
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import partial
from tempfile import NamedTemporaryFile
from typing import Any, NamedTuple

from mxfront._core.accel import MODULES
from mxfront._profiling._outputs import Mismatch, first_mismatch
from mxfront._profiling._ratios import CONFIDENCE, Ratio
from mxfront._profiling._rounds import Comparison, Contrast, Gain, OnProgress, Run, Setup, alternate
from mxfront._profiling._runs import observe, time_command, time_target
from mxfront._profiling._stopwatch import stopwatch
from mxfront._profiling._survey import KERNELS, OUR_TWINS
from mxfront._profiling._target import Target, TargetError

EVERYTHING = "all together"
# A twin that takes less of the run has less to give than any interval can show.
_LEAST_SHARE = 0.02


def _setup(name: str, ours: str = "", theirs: str = "") -> Setup:
    return Setup(name, {"MXFRONT_PYTHON": ours, "MXFRONT_TWINS": theirs})


CYTHON = _setup("all of Cython")
TWINS = _setup("all twins", "all", "all")
_ONLY_ARRAY = _setup("only array compiled", ",".join(n for n in MODULES if n != "array"), "all")
A, B = Setup("command A"), Setup("command B")


class Difference(NamedTuple):
    """A set-up in which the program printed something else than in its first run."""

    setup: Setup
    mismatch: Mismatch


@dataclass(frozen=True)
class Report:
    """The gain of everything together, and that of each module."""

    total: Gain
    modules: dict[str, Gain]
    difference: Difference | None
    commands: tuple[str, ...] = ()

    def as_json(self) -> dict[str, Any]:
        """The content of the file that `--json` writes."""
        content = {
            "same_output": self.difference is None,
            **_as_json(self.total),
            "modules": {name: _as_json(gain) for name, gain in self.modules.items()},
            "confidence": CONFIDENCE,
            "repeats": max(gain.rounds for gain in (self.total, *self.modules.values())),
            "difference": None,
        }
        if self.difference:
            setup, mismatch = self.difference
            twins = next(filter(None, setup.environment.values()), "")
            content["difference"] = {"twins": twins, **mismatch._asdict()}
        if self.commands:
            times = content.pop("twin_seconds"), content.pop("cython_seconds")
            content["commands"] = [
                {"command": command, "seconds": seconds}
                for command, seconds in zip(self.commands, times, strict=True)
            ]
        return content


def _as_json(gain: Gain) -> dict[str, Any]:
    return gain.ratio._asdict() | {
        "measurable": gain.ratio.is_measurable,
        "twin_seconds": gain.slower_seconds,
        "cython_seconds": gain.faster_seconds,
        "repeats": gain.rounds,
    }


def contrast_of(accelerator: str) -> Contrast:
    """The set-ups without one of our modules and with it."""
    if accelerator == "array":  # The others need it, so it is measured where they are twins.
        return Contrast(TWINS, _ONLY_ARRAY)
    return Contrast(_setup(f"the twin of {accelerator}", accelerator), CYTHON)


def compare_commands(
    commands: tuple[str, str], stdin: bytes, rounds: int | None, on_progress: OnProgress
) -> Report:
    """Measure how much faster the second of two shell commands is than the first."""

    def run(setup: Setup) -> Run:
        return time_command(commands[setup == B], stdin, setup)

    expected = run(A).printed
    run(B)  # It has caches of its own to warm.
    contrasts = {EVERYTHING: Contrast(A, B)}
    found = alternate(
        run, contrasts, first=A, expected=expected, rounds=rounds, on_progress=on_progress
    )
    return Report(found.gains[EVERYTHING], {}, _most_telling(found), commands)


def compare_twins(
    target: Target, stdin: bytes, rounds: int | None, on_progress: OnProgress
) -> Report:
    """Find the compiled modules that a program uses, and measure what each does for it."""
    compiled, expected, loaded = _survey(target, stdin, CYTHON)
    seconds = compiled["seconds"]
    _, printed, used = _survey(target, stdin, TWINS, _LEAST_SHARE * seconds)
    ours = [name for name in MODULES if OUR_TWINS + name in used]
    theirs = sorted(name for name in used if not name.startswith(OUR_TWINS))
    if stale := [file for name, file in compiled["twins"].items() if name in theirs]:
        raise TargetError(f"a build is older than its source: run `mxfront compile {stale[0]}`")
    if ours and "python" in compiled["accelerators"].values():
        if not theirs:
            raise TargetError(
                "there is nothing to compare: mxfront was installed without its compiled modules"
            )
        ours = []
    if not ours and not theirs:
        difference = None
        if mismatch := first_mismatch(expected, printed):
            own = first_mismatch(expected, _time(target, stdin, CYTHON).printed)
            difference = Difference(CYTHON, own) if own else Difference(TWINS, mismatch)
        return Report(Gain(Ratio(1.0, 1.0, 1.0), seconds, seconds, 0), {}, difference)

    found = alternate(
        partial(_time, target, stdin),
        _contrasts([name for name in ours if name != "kernels" or KERNELS in loaded], theirs),
        first=CYTHON,
        expected=expected,
        rounds=rounds,
        on_progress=on_progress,
    )
    modules = dict(found.gains)
    return Report(modules.pop(EVERYTHING), modules, _most_telling(found))


def _contrasts(ours: Collection[str], theirs: Collection[str]) -> dict[str, Contrast]:
    rows = {name: Contrast(_setup(f"the twin of {name}", "", name), CYTHON) for name in theirs}
    for name in ours:
        rows[f"mxfront.{name}" if name in theirs else name] = contrast_of(name)
    is_alone = len(theirs) == 1 and not ours
    return {EVERYTHING: next(iter(rows.values())) if is_alone else Contrast(TWINS, CYTHON), **rows}


def _most_telling(comparison: Comparison) -> Difference | None:
    """A program that differs from itself clears the twins; one twin says more than all do."""
    return min(
        (Difference(*each) for each in comparison.mismatches.items()),
        key=lambda each: (each.setup != comparison.first, each.setup in (TWINS, _ONLY_ARRAY)),
        default=None,
    )


def _time(target: Target, stdin: bytes, setup: Setup) -> Run:
    return time_target(target, stdin, _swapping_in(setup))


def _survey(
    target: Target, stdin: bytes, setup: Setup, seconds: float | None = None
) -> tuple[dict[str, Any], str, set[str]]:
    """Return what the stopwatch yields, the output, and the names that `_survey.start` notes."""
    with NamedTemporaryFile("r", encoding="utf-8") as notes:
        surveyed = _swapping_in(setup, MXFRONT_SURVEY=json.dumps([notes.name, seconds]))
        result, printed = observe(target, stdin, surveyed, stopwatch)
        return result, printed, set(notes.read().split())


def _swapping_in(setup: Setup, **more: str) -> Setup:
    """Have the alias's `sitecustomize` prepare every Python that the program starts."""
    return replace(setup, environment={**setup.environment, "MXFRONT_COMPARING": "1", **more})
