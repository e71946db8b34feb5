"""Ways to measure a case. Each checks the contenders' outputs before any figure counts."""

import compileall
import math
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

import mxfront as mx
from benchmarks.contenders import CYTHON, ONNX_RUNTIME, OPENVINO, ROOT, Contender
from benchmarks.models import files
from benchmarks.models.jobs import mxnet_api
from benchmarks.models.processes import VARIANTS, Process, ProcessError, Variant
from benchmarks.results import Results

CORES = len(os.sched_getaffinity(0))
TOLERANCE = 2e-3  # Of an output's greatest magnitude.
INT8_TOLERANCE = 0.5  # Of the root mean square of an output's differences from its mean.
_TURN_SECONDS = 0.12
_HOPELESS = 1.3  # A variant this far behind its contender's best sits out. A quick one tries twice.
_ENOUGH_SECONDS = 2  # So does one that has had two passes, with calls this long in all.
_CALLS_FOR_PEAK = 3
_WARMING_CALLS, _PROFILED_SECONDS = 2, 0.5
GROWTH = ", over the import"


class Case(NamedTuple):
    """A job, what makes its arguments, and who runs it with how many threads.

    `without` names details of variants that cannot be the best for it. The report says so if an
    `optional` contender fails or is wrong, but that is no failure of the run.
    """

    name: str
    job: str
    arguments: Callable[[], dict[str, Any]]
    contenders: tuple[Contender, ...]
    threads: tuple[int, ...] = (CORES,)
    without: frozenset[str] = frozenset()
    optional: tuple[Contender, ...] = ()

    def row(self, threads: int) -> str:
        """The title of its row in the report."""
        if len(self.threads) == 1:
            return self.name
        return f"{self.name}, {threads} thread{'s' * (threads > 1)}"

    def variants(self) -> list[Variant]:
        """Every way to run it."""
        able = [v for v in VARIANTS if v.contender in self.contenders and self.job in v.jobs]
        return [variant for variant in able if self.without.isdisjoint(variant.details)]


@dataclass
class Findings:
    """A section's figures, remarks on what did not count, and whether that is a failure."""

    results: Results = field(default_factory=Results)
    remarks: list[str] = field(default_factory=list)
    failed: bool = False


def speed(case: Case, passes: int, findings: Findings) -> None:
    """The least time of a call, with the processes taking turns."""
    with _checked(case, findings) as processes:
        least = dict.fromkeys(processes, math.inf)
        for turn in range(passes):
            for process in processes:
                row, contender = case.row(process.threads), process.variant.contender
                best = findings.results.figures.get(row, {}).get(contender.name, math.inf)
                is_hopeful, spent = least[process] < _HOPELESS * best, turn * least[process]
                is_due = is_hopeful and (turn == 1 or spent < _ENOUGH_SECONDS)
                if not turn or is_due or (turn == 1 and spent < _TURN_SECONDS):
                    least[process] = min(least[process], process.ask("time", _TURN_SECONDS))
                    findings.results.add(row, contender, least[process], "s")


def total(case: Case, passes: int, findings: Findings) -> None:
    """The mean time of one call a pass, for work that is never the same twice."""
    with _checked(case, findings) as processes:
        times = [[process.ask("time", 0) for process in processes] for _ in range(passes)]
        for process, mean in zip(processes, np.mean(times, axis=0), strict=True):
            findings.results.add(case.name, process.variant.contender, mean, "s")


def memory(case: Case, passes: int, findings: Findings) -> None:
    """The peak resident size of the whole process, and its growth since the library's import."""
    with _checked(case, findings) as processes:
        for process in processes:
            peak, imported = process.ask("peak", _CALLS_FOR_PEAK)
            for row, size in ((case.name, peak), (case.name + GROWTH, peak - imported)):
                findings.results.add(row, process.variant.contender, size, "B")


def start(case: Case, passes: int, findings: Findings) -> None:
    """The least time from starting a process to the end of its first call."""
    for folder in ("mxfront", "benchmarks/models"):  # For the peers, pip has done this.
        compileall.compile_dir(ROOT / folder, quiet=1)
    with _checked(case, findings) as processes:
        variants = [process.variant for process in processes]
    arguments = case.arguments()
    for variant in variants * passes:
        began = time.perf_counter()
        with Process(variant, case.job, arguments, CORES) as process:
            process.answer()
            process.ask("begin")
            findings.results.add(case.name, variant.contender, time.perf_counter() - began, "s")


def profile(case: Case) -> str:
    """The profiler's table for mxfront's later calls, made in this process."""
    work = getattr(mxnet_api, case.job)(mx, "", **case.arguments())
    for _ in range(_WARMING_CALLS):
        work.call()
    mx.profiler.set_config(aggregate_stats=True, continuous_dump=False)
    mx.profiler.set_state("run")
    began, calls = time.perf_counter(), 0
    while (seconds := time.perf_counter() - began) < _PROFILED_SECONDS:
        work.call()
        calls += 1
    mx.profiler.set_state("stop")
    table = mx.profiler.dumps(reset=True, sort_by="total")
    return f"{case.name}: {calls} calls of {seconds / calls * 1e3:.4g} ms\n{table}"


def difference(outputs: Sequence[Any], expected: Sequence[Any]) -> float:
    """The greatest error of any output, relative to that output's greatest magnitude."""
    if [each.shape for each in outputs] != [each.shape for each in expected]:
        return math.inf
    pairs = zip(outputs, expected, strict=True)
    errors = [np.abs(ours - theirs).max() / np.abs(theirs).max() for ours, theirs in pairs]
    return float(np.max(np.where(np.isnan(errors), math.inf, errors)))


def noise(outputs: Sequence[Any], expected: Sequence[Any]) -> float:
    """The greatest root mean square of any output's errors, relative to that output's deviation."""
    if [each.shape for each in outputs] != [each.shape for each in expected]:
        return math.inf
    pairs = zip(outputs, expected, strict=True)
    errors = [np.sqrt(np.mean(np.square(ours - theirs))) / theirs.std() for ours, theirs in pairs]
    return float(np.max(np.where(np.isnan(errors), math.inf, errors)))


@contextmanager
def _checked(case: Case, findings: Findings) -> Iterator[list[Process]]:
    """Start a process for each variant, and yield those whose outputs match the first one's."""
    arguments = case.arguments()
    error_of, tolerance = (noise, INT8_TOLERANCE) if case.job == "int8" else (difference, TOLERANCE)
    if case.job == "int8":
        ways = [variant.name for variant in case.variants() if variant.contender == ONNX_RUNTIME]
        files.write_int8(**arguments, ways=ways)
        kept, count = files.layers_in_float(arguments["inputs"])
        if kept:
            findings.remarks.append(f"{case.name}: {kept} of our {count} layers stay in float32.")
    elif ONNX_RUNTIME in case.contenders or OPENVINO in case.contenders:
        files.write_onnx(**arguments)
    with ExitStack() as stack:
        processes = [
            stack.enter_context(Process(variant, case.job, arguments, threads))
            for variant in case.variants()
            for threads in case.threads
        ]
        # Only the imports overlap: pools that spin at once slow each other many times over.
        for process in processes:
            with suppress(ProcessError):  # The next request raises it again.
                process.answer()
        sound, reference, expected = [], None, []
        for process in processes:
            try:
                process.ask("begin")
                outputs = process.outputs()
            except ProcessError as error:
                findings.remarks.append(f"{case.name}: {process.variant} failed.\n{error}")
                continue
            if reference is None:
                reference, expected = process.variant, outputs
            if (error := error_of(outputs, expected)) <= tolerance:
                sound.append(process)
            else:
                findings.remarks.append(
                    f"{case.name}: {process.variant} does not count, "
                    f"as it differs from {reference} by {error:.2g}."
                )
        counted = {process.variant.contender.name for process in sound}
        findings.failed |= any(
            each.name not in counted for each in case.contenders if each not in case.optional
        )
        if counted == {CYTHON.name}:
            findings.remarks.append(f"{case.name}: no peer ran, so the outputs are unchecked.")
        yield sound
