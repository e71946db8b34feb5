"""The ledger's figures: predicted and measured gains, and candidates."""

import math
import subprocess
from collections import Counter
from collections.abc import Mapping
from functools import partial
from tempfile import TemporaryDirectory, TemporaryFile
from typing import NamedTuple

from benchmarks.ledger import building
from benchmarks.ledger.entries import ENTRIES, WORKLOADS
from mxfront._profiling._attribution import Profile
from mxfront._profiling._compare import CYTHON, contrast_of
from mxfront._profiling._findings import WORTHWHILE
from mxfront._profiling._profiler import profile
from mxfront._profiling._ratios import Ratio
from mxfront._profiling._rounds import Comparison, Contrast, Setup, alternate
from mxfront._profiling._runs import time_target
from mxfront._profiling._target import Target, TargetError

_CANDIDATES = 8
_TRIAL_BUILDS = 1
_STANDARD_ERRORS = 3


class Row(NamedTuple):
    """A module on a workload: its twin's share of the time, and what compiling it gained."""

    module: str
    workload: str
    share: float
    samples: int
    gain: Ratio
    rounds: int
    same_output: bool

    @property
    def pays(self) -> bool:
        """Whether the gain is both worthwhile and measurable."""
        return self.gain.speedup >= WORTHWHILE and self.gain.is_measurable

    @property
    def beats_bound(self) -> bool:
        """Whether the gain exceeds the prediction by more than the noise of both."""
        error = math.sqrt(self.share * (1 - self.share) / self.samples)
        return self.gain.low > bound(self.share + _STANDARD_ERRORS * error)


class Candidate(NamedTuple):
    """A Python file, on the workload where it weighs most, and its gain in a trial build."""

    file: str
    workload: str
    share: float
    gain: Ratio | None = None


class Baseline(NamedTuple):
    """A profiled run of a workload, and what it printed."""

    profile: Profile
    printed: str


def bound(share: float) -> float:
    """Amdahl's bound: the gain if `share` of the time vanished."""
    return 1 / (1 - share) if share < 1 else math.inf


def baseline(workload: str, setup: Setup = CYTHON) -> Baseline:
    """Profile a workload, which also warms the caches."""
    with TemporaryFile() as stdout:
        findings = profile(
            Target(str(WORKLOADS[workload])),
            environment={**setup.environment, "PYTHONHASHSEED": "0"},
            stdin=subprocess.DEVNULL,
            stdout=stdout,
        )
        stdout.seek(0)
        return Baseline(findings.profile, stdout.read().decode())


def row(module: str, workload: str, printed: str, budget: float) -> Row:
    """Predict, and then measure, a module's gain on a workload."""
    contrast = contrast_of(module)
    twin = baseline(workload, contrast.slower).profile
    comparison = _compare(workload, {module: contrast}, printed, budget, ENTRIES[module].rounds)
    share, gain = twin.parts[module] / _total(twin), comparison.gains[module]
    return Row(
        module, workload, share, twin.samples, gain.ratio, gain.rounds, not comparison.mismatches
    )


def candidates(baselines: Mapping[str, Baseline], budget: float) -> list[Candidate]:
    """Rank the files that are still Python, and try compiling the most promising."""
    found = []
    for workload, (run, _) in baselines.items():
        seconds: Counter[str] = Counter()
        for place, spent in run.convertible.items():
            seconds[place.file] += spent
        found += [Candidate(file, workload, each / _total(run)) for file, each in seconds.items()]
    best: dict[str, Candidate] = {}
    for candidate in sorted(found, key=lambda each: -each.share):
        best.setdefault(candidate.file, candidate)
    return [
        _tried(each, baselines[each.workload].printed, budget)
        if rank < _TRIAL_BUILDS and bound(each.share) >= WORTHWHILE
        else each
        for rank, each in enumerate(list(best.values())[:_CANDIDATES])
    ]


def _tried(candidate: Candidate, printed: str, budget: float) -> Candidate:
    file = candidate.file
    with TemporaryDirectory() as folder:
        compiled = Setup(f"{file} compiled", {**CYTHON.environment, "PYTHONPATH": folder})
        try:
            building.compile_copy(file, folder)
            trial = _compare(
                candidate.workload, {file: Contrast(CYTHON, compiled)}, printed, budget
            )
        except (subprocess.CalledProcessError, TargetError):
            return candidate  # Not every Python file is valid Cython; the page says "not tried".
    return candidate._replace(gain=trial.gains[file].ratio)


def _compare(
    workload: str,
    contrasts: Mapping[str, Contrast],
    printed: str,
    budget: float,
    rounds: int | None = None,
) -> Comparison:
    return alternate(
        partial(time_target, Target(str(WORKLOADS[workload])), b""),
        contrasts,
        first=CYTHON,
        expected=printed,
        rounds=rounds,
        budget=budget,
        decides=lambda ratio: not ratio.low < WORTHWHILE <= ratio.high,
    )


def _total(run: Profile) -> float:
    return sum(run.parts.values())
