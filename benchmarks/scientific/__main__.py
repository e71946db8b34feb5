"""Time NumPy programs and their gradients under mxfront and its peers; print a Markdown report.

A missed target is reported; the exit status is non-zero only if a contender fails or is wrong.
"""

import argparse
import os
import platform
import sys
from collections.abc import Sequence
from importlib.metadata import version
from importlib.util import find_spec

from benchmarks.scientific import answers, measuring
from benchmarks.scientific.measuring import Cell, Worker
from benchmarks.scientific.program import Program
from benchmarks.scientific.tables import NUMPY, TABLES, Column, Rows, markdown

_CONTENDERS = list(dict.fromkeys(name for table in TABLES for name, _ in table.columns))
_NAMES = [program.name for table in TABLES for program in table.programs]

_HEADING = f"""\
# NumPy programs

{platform.system()} {platform.machine()}, {os.cpu_count()} cores, \
Python {platform.python_version()}, {{versions}}.

Each figure is a time over NumPy's for the program, or for the loss alone, so less is better. In
brackets is the time to compile: what the first call took beyond the others. A time is the least of
two to {measuring.RUNS} calls on fresh inputs, in a process that has one contender to itself and
whose heap has already grown.

mxfront, `autograd` and PyTorch run the same source with its import changed. Numba runs it with
every function jitted, serially or with `parallel=True`, whichever is quicker. JAX, under `jit`, and
numexpr run rewrites of programs on whole arrays, so their means cover those alone. "Refused" means
that the contender cannot compile or differentiate the source as it is written.

A time counts only if the result and the arguments afterwards match NumPy's, to
{answers.TOLERANCES["float64"]:g} of an array's greatest magnitude \
({answers.TOLERANCES["float32"]:g} in float32). A gradient must match central differences
in a random direction, to {answers.SLOPE_TOLERANCE:g} of its norm.
"""


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status."""
    options = _parse(argv)
    wanted = [c for table in TABLES for name, c in table.columns if name in options.contender]
    versions = {c.package: find_spec(c.package) and version(c.package) for c in (NUMPY, *wanted)}
    listed = ", ".join(f"{name} {each or 'not installed'}" for name, each in versions.items())
    print(_HEADING.format(versions=listed), flush=True)

    outcomes = set()
    for table in TABLES:
        columns = [c for _, c in table.columns if c in wanted and versions[c.package]]
        programs = [program for program in table.programs if program.name in options.names]
        if not (columns and programs):
            continue
        rows = _measure(programs, [NUMPY, *columns])
        print(markdown(table.title, rows, table.targets), flush=True)
        if len(programs) < len(table.programs):
            print(f"These verdicts cover {len(programs)} of {len(table.programs)} programs.\n")
        outcomes |= {cell.outcome for cells in rows.values() for cell in cells.values()}
    return int(bool(outcomes & {"wrong", "failed"}))


def _measure(programs: Sequence[Program], columns: Sequence[Column]) -> Rows:
    workers = {column: [Worker(entrant) for entrant in column.entrants] for column in columns}
    rows: Rows = {}
    for program in programs:
        print(f"Measuring {program.name}", file=sys.stderr)
        inputs = program.inputs(program.size)
        checks = {oracle: oracle(program, inputs) for oracle in {c.oracle for c in columns}}
        rows[program] = {
            column: _best(workers[column], program, inputs, checks[column.oracle])
            for column in columns
        }
    return rows


def _best(workers: list[Worker], program: Program, inputs: tuple, check: answers.Check) -> Cell:
    cells = (worker.measure(program, inputs, check) for worker in workers)
    return min(cells, key=lambda cell: cell.seconds)


def _parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scientific", description=__doc__)
    parser.add_argument(
        "names", nargs="*", metavar="NAME", default=_NAMES, help=f"{', '.join(_NAMES)} (all)"
    )
    parser.add_argument(
        "-c",
        "--contender",
        action="append",
        choices=_CONTENDERS,
        help="measure only this one beside NumPy; may be repeated",
    )
    options = parser.parse_args(argv)
    if unknown := [name for name in options.names if name not in _NAMES]:
        parser.error(f"no program is named {', '.join(unknown)}")
    options.contender = options.contender or _CONTENDERS
    return options


if __name__ == "__main__":
    sys.exit(main())
