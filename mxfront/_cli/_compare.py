"""Measure how much faster each compiled module makes a program, or compare two commands."""

import argparse
import json
from functools import partial
from pathlib import Path

from mxfront._cli._files import check_destination, write_text
from mxfront._cli._repeating import progress, standard_input
from mxfront._cli._terminal import say, show_table
from mxfront._profiling import _target
from mxfront._profiling._compare import (
    CYTHON,
    EVERYTHING,
    A,
    B,
    Difference,
    Report,
    compare_commands,
    compare_twins,
)
from mxfront._profiling._ratios import CONFIDENCE, Ratio
from mxfront._profiling._rounds import LOOKS, MOST_ROUNDS

_WIDEST_LINE = 200
_WIDE_INTERVAL = 1.5  # Its high end over its low end.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument("--json", type=Path, metavar="OUT", help="also write the results here")
    parser.add_argument(
        "--repeats",
        type=_repeats,
        metavar="N",
        help=f"runs of each set-up (default: {LOOKS[0]} to {MOST_ROUNDS}, "
        "until its interval decides)",
    )
    parser.add_argument(
        "--commands",
        nargs=2,
        metavar=("A", "B"),
        help="in place of a script: how much faster the shell command B is than A",
    )
    _target.add_arguments(parser)
    next(action for action in parser._actions if action.dest == "program").required = False


def _repeats(text: str) -> int:
    if not text.isdecimal() or int(text) < 2:
        raise argparse.ArgumentTypeError(f"an interval needs 2 runs or more, not {text!r}")
    return int(text)


def run(options: argparse.Namespace) -> int:
    """Carry out the command. Its status is 1 if the runs printed different things."""
    if options.commands and not (options.program or options.is_module or options.flags):
        measure, show = partial(compare_commands, tuple(options.commands)), _show_commands
    elif options.program and not options.commands:
        target = _target.from_options(options)
        measure, show = partial(compare_twins, target), partial(_show_modules, target)
    else:
        raise _target.TargetError("give either a script with its options, or --commands A B", 2)
    check_destination(options.json)
    given = standard_input()
    with progress("Comparing") as advance:
        report = measure(given, options.repeats, advance)
    if options.json:
        write_text(options.json, json.dumps(report.as_json(), indent=2) + "\n")
    show(report)
    ratios = [gain.ratio for gain in (report.total, *report.modules.values())]
    if any(each.high > _WIDE_INTERVAL * each.low and not each.is_measurable for each in ratios):
        say("Wide intervals can hide a gain: try more --repeats, a longer run or a quiet machine.")
    say()
    if report.difference:
        _show_difference(report.difference)
        return 1
    say("Every run printed the same.")
    return 0


def _show_commands(report: Report) -> None:
    ratio, *times, rounds = report.total
    for letter, command, seconds in zip("AB", report.commands, times, strict=True):
        say(f"{letter} takes {_milliseconds(seconds)}: {command}")
    say(
        f"B runs at {ratio.speedup:.2f}x the speed of A ({CONFIDENCE:.0%} interval "
        f"{_interval(ratio)}, {rounds} runs each): {_verdict(ratio)}."
    )


def _show_modules(target: _target.Target, report: Report) -> None:
    compiled = _milliseconds(report.total.faster_seconds)
    if not report.total.rounds:
        say(f"{target} takes {compiled}, and uses no compiled module that has a twin.")
        say("There is nothing to compare. `mxfront optimize` compiles the modules that would pay.")
        return
    say(f"{target} takes {compiled} with all of Cython.")
    numeric = ("As twin", "Speed-up", f"{CONFIDENCE:.0%} interval", "Runs")
    gains = {EVERYTHING: report.total} if [*report.modules.values()] != [report.total] else {}
    rows = [
        (
            name,
            _milliseconds(gain.slower_seconds),
            f"{gain.ratio.speedup:.2f}x",
            _interval(gain.ratio),
            str(gain.rounds),
            _verdict(gain.ratio),
        )
        for name, gain in (gains | report.modules).items()
    ]
    show_table(("Module", *numeric, "Verdict"), rows, numeric)
    if "array" in report.modules:
        say()
        say("mxfront's array is measured with the others as twins; they, with the rest compiled.")


def _milliseconds(seconds: float) -> str:
    return f"{seconds * 1e3:,.1f} ms"


def _interval(ratio: Ratio) -> str:
    return f"{ratio.low:.2f} to {ratio.high:.2f}"


def _verdict(ratio: Ratio) -> str:
    if not ratio.is_measurable:
        return "no measurable difference"
    return "faster" if ratio.speedup > 1 else "slower"


def _show_difference(difference: Difference) -> None:
    setup, (line, expected, got) = difference
    first = A if setup in (A, B) else CYTHON
    other = "a later run" if setup == first else f"with {setup.name}"
    say(f"The runs did not print the same. They differ at line {line}:")
    for label, text in ((f"with {first.name}", expected), (other, got)):
        say(f"  {label}: {'(no more output)' if text is None else text[:_WIDEST_LINE]}")
    if setup == first:
        alone = "Cython" if first == CYTHON else first.name
        say(f"It varies even with {alone} alone: does it print a time, or unseeded random numbers?")
    elif chosen := [f"{name}={value}" for name, value in setup.environment.items() if value]:
        say(f"Unless that line holds a time, {' '.join(chosen)} should reproduce it.")
