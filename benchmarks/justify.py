"""Measure what each Cython module buys and costs, and write docs/accelerators.md."""

import argparse
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.ledger import building, measuring, page
from benchmarks.ledger.entries import ENTRIES, PAGE, WORKLOADS


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command. Its status is 1 if one of the ledger's checks fails."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks.justify", description=__doc__)
    parser.add_argument(
        "--budget",
        type=float,
        default=50,
        metavar="SECONDS",
        help="how long to repeat a workload whose intervals do not decide (default: %(default)s)",
    )
    parser.add_argument("--output", type=Path, default=PAGE, help="the page to write")
    options = parser.parse_args(argv)

    print("Building each module", flush=True)
    with ThreadPoolExecutor(2) as pool:
        costs = dict(zip(ENTRIES, pool.map(building.cost, ENTRIES), strict=True))

    rows, baselines = [], {}
    for workload in WORKLOADS:
        print(f"Running {workload}", flush=True)
        baselines[workload] = measuring.baseline(workload)
        for module in (name for name, entry in ENTRIES.items() if workload in entry.workloads):
            row = measuring.row(module, workload, baselines[workload].printed, options.budget)
            print(f"  {row.module}: {row.gain.speedup:.2f}x in {row.rounds} rounds", flush=True)
            rows.append(row)
    rows.sort(key=lambda row: list(ENTRIES).index(row.module))

    print("Trying candidates", flush=True)
    candidates = measuring.candidates(baselines, options.budget / 2)

    seconds = {workload: each.profile.seconds for workload, each in baselines.items()}
    ledger = page.Ledger(rows, costs, seconds, candidates)
    page.write(ledger, options.output)
    print(f"Wrote {options.output}")
    failed = {claim: names for claim, names in ledger.checks().items() if names}
    for claim, names in failed.items():
        print(f'"{claim}" is false for {", ".join(names)}', file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
