"""Profile a program, compile its hot functions, and keep the builds that make it faster."""

import argparse
import json
import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from mxfront._cli._files import check_destination, write_text
from mxfront._cli._repeating import progress, standard_input
from mxfront._cli._terminal import printable, say, show_table
from mxfront._compiling import build, types_file
from mxfront._compiling.choosing import Module
from mxfront._compiling.optimize import Ledger, optimize
from mxfront._profiling import _target
from mxfront._profiling._findings import WORTHWHILE
from mxfront._profiling._ratios import CONFIDENCE
from mxfront._profiling._rounds import Gain, OnProgress

_LEAST_SHOWN = 0.01


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument("--json", type=Path, metavar="OUT", help="also write the ledger here")
    _target.add_arguments(parser)


def run(options: argparse.Namespace) -> None:
    """Carry out the command."""
    target = _target.from_options(options)
    check_destination(options.json)
    ledger = _as_json(optimize(target, standard_input(), _stage))
    if options.json:
        write_text(options.json, json.dumps(ledger, indent=2) + "\n")
    _show(ledger)


def _stage(title: str) -> AbstractContextManager[OnProgress]:
    print(f"{printable(title)}...", file=sys.stderr, flush=True)
    return progress("")


def _figures(gain: Gain | None) -> dict[str, Any]:
    names = "speedup", "low", "high", "twin_seconds", "cython_seconds"
    values = (*gain.ratio, gain.slower_seconds, gain.faster_seconds) if gain else [None] * 5
    return dict(zip(names, values, strict=True))


def _functions(module: Module) -> Iterator[dict[str, Any]]:
    for function in module.profiled:
        own = module.refused.get(function.name)
        reason = f"it {own}" if own else module.reason and f"{module.source.name}: {module.reason}"
        yield {
            "function": function.name,
            "file": str(module.source),
            "line": function.line,
            "share": function.share,
            "compiled": reason is None,
            "reason": reason,
        }


def _as_json(ledger: Ledger) -> dict[str, Any]:
    modules = {
        module.name: {
            "file": str(module.source),
            "kept": module.reason is None,
            "reason": module.reason,
            "predicted": ledger.findings.bound(module.share),
            **_figures(module.gain),
        }
        for module in ledger.modules
    }
    kept = sum(module.share for module in ledger.modules if module.reason is None)
    functions = [each for module in ledger.modules for each in _functions(module)]
    return {
        "verdict": _verdict(ledger),
        "predicted": ledger.findings.bound(kept),
        **_figures(ledger.gain),
        "same_output": ledger.same_output,
        "modules": modules,
        "functions": sorted(functions, key=lambda each: -each["share"]),
    }


def _verdict(ledger: Ledger) -> str:
    promising = [x for x in ledger.modules if ledger.findings.bound(x.share) >= WORTHWHILE]
    left = [f"{x.source.name} stays in Python, since {x.reason}." for x in promising if x.reason]
    if ledger.gain:
        kept = [module.source for module in ledger.modules if module.reason is None]
        speedup, low, high = ledger.gain.ratio
        figure = f"{speedup:.2f}x faster ({low:.2f} to {high:.2f})"
        files = (f"{types_file.path_of(x).name} and {build.build_of(x).name}" for x in kept)
        return " ".join((f"It is {figure}, and prints the same. Kept {', '.join(files)}.", *left))
    split = ledger.findings.split
    shares = (
        f"The program spends {split.kernel:.0%} of its time in kernels, {split.waiting:.0%} "
        f"waiting and {split.library:.0%} in libraries, which compiling cannot remove."
    )
    is_refused = ledger.findings.bound(split.interpreter) >= WORTHWHILE
    rest = "Its time in the interpreter is spread thinly, or is in functions that stay in Python."
    return " ".join(("Nothing was compiled.", *(left or [rest if is_refused else shares])))


def _show(ledger: dict[str, Any]) -> None:
    rows = [
        (
            each["function"],
            f"{os.path.relpath(each['file'])}:{each['line']}",
            f"{each['share']:.1%}",
            "compiled" if each["compiled"] else f"left alone: {each['reason']}",
        )
        for each in ledger["functions"]
        if each["share"] >= _LEAST_SHOWN
    ]
    if rows:
        show_table(("Function", "Where", "Share", "Result"), rows, ["Share"])
    numeric = "Predicted, at most", "Measured", f"{CONFIDENCE:.0%} interval"
    measured = [
        (
            name,
            f"{each['predicted']:.2f}x",
            f"{each['speedup']:.2f}x",
            f"{each['low']:.2f} to {each['high']:.2f}",
            "kept" if each["kept"] else "dropped",
        )
        for name, each in ledger["modules"].items()
        if each["speedup"]
    ]
    if measured:
        show_table(("Module", *numeric, "Result"), measured, numeric)
    say()
    say(ledger["verdict"])
