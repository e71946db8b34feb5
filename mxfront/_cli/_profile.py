"""Run a program, and show where its time goes, and what compiling could gain."""

import argparse
import json
from pathlib import Path

from mxfront._cli._files import check_destination, write_text
from mxfront._cli._terminal import say, show_table
from mxfront._profiling import _page, _speedscope, _target
from mxfront._profiling._attribution import attribute
from mxfront._profiling._findings import Findings
from mxfront._profiling._profiler import record


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument("--json", type=Path, metavar="OUT", help="write the figures as JSON")
    parser.add_argument("--html", type=Path, metavar="OUT", help="write a page with a flame graph")
    parser.add_argument(
        "--speedscope", type=Path, metavar="OUT", help="write a file for speedscope"
    )
    _target.add_arguments(parser)


def run(options: argparse.Namespace) -> None:
    """Carry out the command."""
    target = _target.from_options(options)
    for file in (options.json, options.html, options.speedscope):
        check_destination(file)
    outcome = record(target)
    # A program that fails has a profile too, unless it failed before doing anything.
    if outcome.result is not None:
        findings = Findings(str(target), attribute(outcome.result))
        if not outcome.returncode or findings.profile.seconds >= 0.1:
            _report(findings, options)
    outcome.check()


def _report(findings: Findings, options: argparse.Namespace) -> None:
    if options.json:
        write_text(options.json, json.dumps(findings.as_json(), indent=2) + "\n")
    if options.html:
        write_text(options.html, _page.render(findings))
    if options.speedscope:
        write_text(options.speedscope, json.dumps(_speedscope.document(findings)) + "\n")
    say()
    for line in findings.summary():
        say(line)
    for table in findings.tables():
        show_table(*table)
    say()
    say(findings.verdict())
