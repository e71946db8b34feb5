"""Export the model zoo and ../shared/models to ONNX, check each file, and print a Markdown report.

MXNet's exporter is held to the same test. The exit status is non-zero if a file of ours fails.
"""

import argparse
import json
import math
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import mxfront as mx
from benchmarks import report
from benchmarks.contenders import MXNET, ROOT
from benchmarks.exports.subjects import Subject, Trial, predicted, subjects
from mxfront._core.extras import onnx_library

_TOLERANCE = 1e-4  # Of an output's greatest magnitude.
_LEAST_CHANGE = 100 * _TOLERANCE
_STAGES = ("Exported", "Passes the checker", "ONNX Runtime agrees", "Imported again, agrees")

_METHOD = f"""\
# Export to ONNX

Each model is exported for fixed shapes, and again with an open batch and open sizes of pictures, so
far as its network allows those. The second file is run at two shapes. Outputs agree if they are
within {_TOLERANCE:g} of mxfront's, relative to each one's greatest magnitude; the table has the
largest difference, or the first step that failed. Every file is imported by mxfront. Graphs without
weights get seeded ones, with BatchNorm's statistics measured on seeded pictures. "Change" is how
far other inputs move the outputs, and below {_LEAST_CHANGE:g} a model fails. MXNet writes opset 13,
and is given zeros for any labels. A detector's rows may swap places where their scores agree.
A seeded gamma is not 1 even where `fix_gamma` says to ignore it, as after weight decay.
"""


class Outcome(NamedTuple):
    """How many of `_STAGES` a file passed, and its largest difference or its error."""

    passed: int
    detail: str

    def __str__(self) -> str:
        steps = ("export", "checker", "ONNX Runtime", "import")
        return self.detail if self.passed == len(_STAGES) else f"**{steps[self.passed]}**"


def _ours(subject: Subject, declared: list[Any], file: str) -> None:
    shapes = subject.usual.shapes
    opened = {"dynamic": True, "dynamic_input_shapes": declared} if declared != shapes else {}
    mx.onnx.export_model(subject.symbol, subject.params, shapes, onnx_file_path=file, **opened)


def _mxnets(subject: Subject, declared: list[Any], file: str) -> None:
    shapes = {name: values.shape for name, values in subject.usual.inputs.items()}
    order = json.dumps([subject.symbol, subject.params, shapes, declared, file])
    print(order, file=_exporter().stdin, flush=True)
    if not (answer := _exporter().stdout.readline()):
        _exporter.cache_clear()
        raise RuntimeError("its process ended")
    if failure := json.loads(answer):
        raise RuntimeError(failure)


@cache
def _exporter() -> subprocess.Popen[str]:
    """MXNet's process, which takes seconds to start, and ends with this one."""
    command, pipe = [MXNET.python, "-m", "benchmarks.exports.with_mxnet"], subprocess.PIPE
    streams = {"stdin": pipe, "stdout": pipe, "stderr": subprocess.DEVNULL}
    return subprocess.Popen(command, cwd=ROOT, text=True, **streams)


def _in_onnx_runtime(file: str) -> Callable[[dict[str, Any]], list[Any]]:
    runtime = onnx_library("onnxruntime")
    runtime.set_default_logger_severity(4)
    session = runtime.InferenceSession(file, providers=["CPUExecutionProvider"])
    return lambda inputs: session.run(None, inputs)


def _imported(file: str) -> Callable[[dict[str, Any]], list[Any]]:
    symbol, arguments, states = mx.onnx.import_model(file)
    return lambda inputs: predicted(symbol, arguments | states, inputs)


def judged(
    subject: Subject, export: Callable[[str], None], trials: Sequence[Trial], file: str
) -> Outcome:
    """Take a file through the stages, as far as it gets."""
    passed, errors = 0, []
    try:
        export(file)
        passed += 1
        onnx_library("onnx").checker.check_model(file, full_check=True)
        for load in (_in_onnx_runtime, _imported):
            passed += 1
            run = load(file)
            errors += [subject.error(run(trial.inputs), trial) for trial in trials]
            if max(errors) > _TOLERANCE:
                return Outcome(passed, f"it differs by {max(errors):.2g}")
    except Exception as error:  # noqa: BLE001 - Whatever goes wrong is a finding.
        return Outcome(passed, " ".join(f"{type(error).__name__}: {error}".split())[:300])
    return Outcome(len(_STAGES), f"{max(errors):.0e}")


def _outcomes(subject: Subject, exporters: dict[str, Any], file: str) -> dict[str, Outcome]:
    ways = {
        "fixed": (subject.usual.shapes, [subject.usual]),
        "open": (subject.open_shapes, [subject.usual, subject.other]),
    }
    return {
        f"{name}, {way}": judged(subject, partial(export, subject, declared), trials, file)
        for name, export in exporters.items()
        for way, (declared, trials) in ways.items()
    }


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks.exports", description=__doc__)
    parser.add_argument("-k", default="", metavar="NAME", help="a regular expression for models")
    parser.add_argument("--alone", action="store_true", help="leave out MXNet's exporter")
    options = parser.parse_args(argv)
    chosen = {name: make for name, make in subjects().items() if re.search(options.k, name)}
    if not chosen:
        parser.error(f"no model matches {options.k!r}")
    has_peer = not options.alone and MXNET.version()
    exporters = {"mxfront": _ours} | ({"MXNet": _mxnets} if has_peer else {})

    rows, found, remarks, failed = [], [], [], False
    for name, make in chosen.items():
        with tempfile.TemporaryDirectory() as folder:
            subject = make(Path(folder))
            found.append(_outcomes(subject, exporters, str(Path(folder, "model.onnx"))))
        change = subject.change
        opened = " x ".join(str(size or "?") for size in max(subject.open_shapes, key=len))
        rows.append([name, opened, f"{change:.2g}", *map(str, found[-1].values())])
        print(*rows[-1], sep="\t", file=sys.stderr, flush=True)
        faults = {way: each for way, each in found[-1].items() if each.passed < len(_STAGES)}
        remarks += [f"- {name}, {way}: {each.detail}" for way, each in faults.items()]
        failed |= not _LEAST_CHANGE <= change < math.inf or any("mxfront" in way for way in faults)

    ways = list(found[0])
    counts = [
        [stage, *(str(sum(each[way].passed > i for each in found)) for way in ways)]
        for i, stage in enumerate(_STAGES)
    ]
    print(_METHOD)
    print(report.table([f"Of {len(rows)} models", *ways], counts, "--:"), end="\n\n")
    print(report.table(["Model", "Open shape", "Change", *ways], rows, "--:"), end="\n\n")
    print(*remarks, sep="\n")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
