"""Measure whole models beside their peers, and print a Markdown report.

A missed target is reported; the exit status is non-zero only if a contender fails or is wrong.
"""

import argparse
import platform
import re
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from benchmarks import report
from benchmarks.contenders import (
    CYTHON,
    EAGER,
    FLOAT32,
    MXNET,
    NUMPY,
    OFFLOADED,
    ONNX_RUNTIME,
    OPENVINO,
    PYTORCH,
    TORCH_COMPILE,
    Contender,
)
from benchmarks.models import chart
from benchmarks.models.files import AbsentError
from benchmarks.models.measuring import CORES, TOLERANCE, Case, Findings, profile
from benchmarks.models.sections import SECTIONS, Section
from benchmarks.results import Results

_CONTENDERS = {
    "cython": CYTHON,
    "eager": EAGER,
    "float32": FLOAT32,
    "offloaded": OFFLOADED,
    "mxnet": MXNET,
    "onnx": ONNX_RUNTIME,
    "openvino": OPENVINO,
    "pytorch": PYTORCH,
    "compile": TORCH_COMPILE,
    "numpy": NUMPY,
}
_CHARTED = ("inference", "training")

_HEADING = """\
# Whole models

{system}, {cores} cores, Python {python}, {versions}.

Every contender has the same weights, inputs and number of threads, in a process of its own that is
stopped while another is timed. `OPENBLAS_CORETYPE` and `OPENBLAS_L2_SIZE` are unset. mxfront, in
the column "Cython", just calls `hybridize()`. MXNet gets the best of its two engines with
`hybridize(static_alloc=True, static_shape=True)` and, for inference, with
`optimize_for(backend="MKLDNN")`. A variant counts only if its outputs match the first peer's to
{tolerance:g} of their greatest magnitude. Each time is the least of several interleaved passes; in
brackets is its ratio to mxfront's.
"""


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status."""
    options = _parse(argv)
    chosen = {
        name: [case for case in SECTIONS[name].cases if re.search(options.k, case.name)]
        for name in options.sections
    }
    if options.profile:
        print(*(profile(case) for cases in chosen.values() for case in cases), sep="\n")
        return 0
    wanted = [_CONTENDERS[name] for name in options.contender or _CONTENDERS]
    versions = {each.package: each.version() for each in wanted}
    present = [each for each in wanted if versions[each.package]]
    heading = _HEADING.format(
        system=f"{platform.system()} {platform.machine()}",
        cores=CORES,
        python=platform.python_version(),
        versions=", ".join(f"{name} {each or 'not installed'}" for name, each in versions.items()),
        tolerance=TOLERANCE,
    )
    print(heading, flush=True)

    failed, charted = False, {}
    for name, cases in chosen.items():
        section = SECTIONS[name]
        contenders = [each for each in section.group.contenders if each in present]
        if not cases or not contenders:
            continue
        findings = _measure(section, cases, contenders, options.passes or section.group.passes)
        print(report.section(section.group, section.method, contenders, findings.results))
        print("".join(f"{remark}\n\n" for remark in findings.remarks), end="", flush=True)
        failed |= findings.failed
        rows = {row: each for row, each in findings.results.figures.items() if MXNET.name in each}
        if name in _CHARTED and rows:
            charted[section.group.title] = Results(rows)
    if options.chart and charted:
        chart.draw(charted, options.chart)
    return int(failed)


def _measure(
    section: Section, cases: Sequence[Case], contenders: Sequence[Contender], passes: int
) -> Findings:
    findings = Findings()
    for case in cases:
        case = case._replace(contenders=tuple(c for c in case.contenders if c in contenders))
        try:
            section.measure(case, passes, findings)
        except AbsentError as reason:
            findings.remarks.append(f"{case.name} was skipped: {reason}.")
    if len(cases) < len(section.cases):
        findings.remarks.append(f"These verdicts cover {len(cases)} of {len(section.cases)} cases.")
    return findings


def _parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.models", description=__doc__)
    names = ", ".join(SECTIONS)
    parser.add_argument(
        "sections", nargs="*", metavar="SECTION", default=list(SECTIONS), help=f"{names} (all)"
    )
    parser.add_argument("-k", default="", metavar="NAME", help="a regular expression for cases")
    parser.add_argument(
        "-c",
        "--contender",
        action="append",
        choices=list(_CONTENDERS),
        help="measure only this one; may be repeated",
    )
    parser.add_argument("-p", "--passes", type=int, help="in place of the section's own number")
    parser.add_argument("--profile", action="store_true", help="profile mxfront, and time nothing")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="draw a chart, as SVG or PNG")
    options = parser.parse_args(argv)
    if unknown := [name for name in options.sections if name not in SECTIONS]:
        parser.error(f"no section {unknown[0]!r}; choose from {names}")
    cases = [case.name for name in options.sections for case in SECTIONS[name].cases]
    if not any(re.search(options.k, name) for name in cases):
        parser.error(f"no case matches {options.k!r}; choose from {'; '.join(cases)}")
    return options


if __name__ == "__main__":
    # Unwinding ends the workers. Being stopped, they would not notice that this process had gone.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    sys.exit(main())
