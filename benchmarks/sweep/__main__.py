"""Time every operator beside MXNet and PyTorch, and print a Markdown report, worst first.

The exit status is non-zero only if mxfront fails, or if its results differ from MXNet's.
"""

import argparse
import json
import signal
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from benchmarks.contenders import CYTHON, MXNET, PYTORCH
from benchmarks.models.measuring import CORES
from benchmarks.models.processes import Process, ProcessError, Variant
from benchmarks.sweep import findings
from benchmarks.sweep.cases import Case, all_cases

_VARIANTS = (
    Variant(CYTHON, settings=CYTHON.settings[0]),
    Variant(MXNET),
    Variant(MXNET, settings={"MXNET_ENGINE_TYPE": "NaiveEngine"}),
    Variant(PYTORCH),
)


class _Process(Process):
    worker = "benchmarks.sweep.worker"


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status."""
    options, cases = _parse(argv)
    kept = json.loads(options.keep.read_text()) if options.keep and options.keep.exists() else {}
    with ExitStack() as stack:
        if options.keep:
            stack.callback(lambda: options.keep.write_text(json.dumps(kept)))
        for variant in _VARIANTS:
            answers = kept.setdefault(str(variant), {})
            again = variant.contender is CYTHON and not options.resume
            wanted = [case for case in cases if again or case.name not in answers]
            if wanted and (variant.contender is CYTHON or variant.contender.version()):
                _measure(variant, wanted, options, answers)
    found = [
        findings.Finding(case, [(v.contender, kept[str(v)].get(case.name, {})) for v in _VARIANTS])
        for case in cases
    ]
    print(findings.page(found, options.threads))
    return int(any(finding.fault for finding in found))


def _measure(
    variant: Variant, cases: list[Case], options: argparse.Namespace, answers: dict[str, Any]
) -> None:
    """Add the variant's answer to each case. A case that ends the process costs only itself."""
    while cases:
        with _Process(variant, "sweep", None, options.threads) as process:
            process.answer()
            while cases:
                case = cases.pop(0)
                fields = case._asdict() | {"updates": case.updates}
                try:
                    answers[case.name] = process.ask("measure", fields, options.seconds)
                except ProcessError as error:
                    answers[case.name] = {"error": f"the process ended: {str(error)[-200:]}"}
                    break


def _matches(case: Case, pattern: str) -> bool:
    names = (case.operator, case.name, case.family, *case.family.split("."))
    return any(fnmatchcase(name, pattern) for name in names)


def _parse(argv: Sequence[str] | None) -> tuple[argparse.Namespace, list[Case]]:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.sweep", description=__doc__)
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help="an operator or a family; * is a wildcard (all)"
    )
    parser.add_argument("-t", "--threads", type=int, default=CORES, help="for each contender")
    parser.add_argument(
        "-s", "--seconds", type=float, default=0.015, help="for each case and contender"
    )
    parser.add_argument(
        "--keep",
        type=Path,
        metavar="FILE",
        help="store the figures there, and reuse the peers' stored ones: for tuning only",
    )
    parser.add_argument("--resume", action="store_true", help="reuse mxfront's figures too")
    options = parser.parse_args(argv)
    cases = list(all_cases())
    if unknown := [name for name in options.names if not any(_matches(c, name) for c in cases)]:
        families = ", ".join(sorted({case.family for case in cases}))
        parser.error(f"no operator or family {unknown[0]!r}; the families are {families}")
    return options, [c for c in cases if any(_matches(c, n) for n in options.names or ["*"])]


if __name__ == "__main__":
    # Unwinding ends the workers. Being stopped, they would not notice that this process had gone.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    sys.exit(main())
