"""The ledger's checks, and its page and chart."""

import ast
import os
import platform
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from benchmarks.ledger.building import Cost
from benchmarks.ledger.entries import ENTRIES, WORKLOADS
from benchmarks.ledger.measuring import Candidate, Row, bound
from mxfront._profiling._findings import WORTHWHILE
from mxfront._profiling._ratios import CONFIDENCE, Ratio

_TEMPLATE = """\
# What each Cython module buys

`make justify` measures everything on this page and writes it, so edit `benchmarks/ledger/` instead.
Measured on {machine}.

A module stays in `_cy/` only if it makes some realistic workload at least {least}x faster, with an
interval that excludes 1.

## Gains

![Each module's predicted bound and measured gain]({chart})

{gains}

The share is what [`mxfront profile`](profile.md) gives the module while it runs as its twin, and
the prediction is Amdahl's bound, 1 / (1 - share). The gain is that of
[`mxfront compare`](compare.md), with its {confidence:.0%} interval. Rounds go on until that lies to
one side of {least}x, or the workload's time is up (`make justify ARGS="--budget SECONDS"`); a
small gain has a fixed number. The other modules are compiled throughout, except for `array`,
where they are twins.

## Costs

{costs}

Lines are those that are not blank, with the C and include files that a module uses. Build time is
that of `setup.py` with no other module to build, two such builds running at once. The twin of
`kernels` is nearly empty, since the operators' own NumPy kernels do its work.

## Workloads

They are plain scripts in `benchmarks/workloads/`. Times are those of one profiled run with all of
Cython, without the interpreter's start and `import mxfront`.

{workloads}

## Candidates measured and rejected

These are the files with the most time left in Python, each on the workload where it weighs most. A
bound under {least}x rejects a file. The most promising of the others is compiled as it stands, in
a copy of the package. A typed rewrite could gain more than that, up to the bound.

{candidates}

## Checks

{checks}

A gain exceeds its bound when the low end of its interval does, allowing the share three standard
errors. The bound assumes that the rest of the program keeps its speed, but a twin can slow that
too. For one, the objects that it makes are freed, or collected, on other lines.
`make justify` fails if a check does.

The tests fail while a module lacks a twin, a benchmark or a row here.
[Working on the accelerators](debugging.md) says how to add one.
"""


@dataclass(frozen=True)
class Ledger:
    """Everything that was measured."""

    rows: Sequence[Row]
    costs: dict[str, Cost]
    seconds: dict[str, float]  # Of each workload.
    candidates: Sequence[Candidate]

    def best_gain(self, module: str) -> float:
        """A module's gain on the workload that suits it best."""
        return max(row.gain.speedup for row in self.rows if row.module == module)

    def checks(self) -> dict[str, list[str]]:
        """Each claim, and the names for which it is false."""
        rows = {f"`{row.module}` on `{row.workload}`": row for row in self.rows}
        return {
            f"Every module gains {WORTHWHILE}x, with an interval that excludes 1": [
                f"`{module}`"
                for module in self.costs
                if not any(row.pays for row in self.rows if row.module == module)
            ],
            "No gain exceeds its bound by more than the noise": [
                name for name, row in rows.items() if row.beats_bound
            ],
            "Twins and Cython print the same": [
                name for name, row in rows.items() if not row.same_output
            ],
        }


def write(ledger: Ledger, page: Path) -> None:
    """Write the page, and beside it the chart."""
    chart = page.with_suffix(".svg")
    _draw(ledger.rows, chart)
    page.write_text(text(ledger, chart.name), encoding="utf-8")


def text(ledger: Ledger, chart: str) -> str:
    """Return the page as Markdown."""
    return _TEMPLATE.format(
        machine=f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, "
        f"Python {platform.python_version()}, NumPy {version('numpy')}, Cython {version('Cython')}",
        least=WORTHWHILE,
        chart=chart,
        confidence=CONFIDENCE,
        gains=_table(
            "Module | Workload | Share as a twin: | Predicted, at most: | Measured: | Rounds:",
            (
                (
                    f"`{row.module}`",
                    f"`{row.workload}`",
                    *_prediction(row.share),
                    _ratio(row.gain),
                    row.rounds,
                )
                for row in ledger.rows
            ),
        ),
        costs=_table(
            "Module | Best gain: | Lines: | Twin's lines: | Build: | Benchmark",
            (
                (
                    f"`{module}`",
                    f"{ledger.best_gain(module):.2f}x",
                    cost.lines,
                    cost.twin_lines,
                    f"{cost.build_seconds:.0f} s",
                    f"`make bench ARGS={ENTRIES[module].benchmark}`",
                )
                for module, cost in ledger.costs.items()
            ),
        ),
        workloads=_table(
            "Workload | What it does | Time:",
            (
                (
                    f"`{name}`",
                    ast.get_docstring(ast.parse(WORKLOADS[name].read_bytes())),
                    f"{seconds:.1f} s",
                )
                for name, seconds in ledger.seconds.items()
            ),
        ),
        candidates=_table(
            "File | Workload | Share: | Predicted, at most: | Compiled: | Verdict",
            (
                (f"`{each.file}`", f"`{each.workload}`", *_prediction(each.share), *_trial(each))
                for each in ledger.candidates
            ),
        ),
        checks=_table(
            "Check | Result",
            (
                (claim, f"**No**: {', '.join(failures)}" if failures else "Yes")
                for claim, failures in ledger.checks().items()
            ),
        ),
    )


def _prediction(share: float) -> tuple[str, str]:
    return f"{share:.1%}", f"{bound(share):.2f}x"


def _ratio(ratio: Ratio) -> str:
    return f"{ratio.speedup:.2f}x ({ratio.low:.2f} to {ratio.high:.2f})"


def _trial(candidate: Candidate) -> tuple[str, str]:
    if candidate.gain is None:
        return "not tried", "rejected" if bound(candidate.share) < WORTHWHILE else "open"
    pays = candidate.gain.speedup >= WORTHWHILE
    return _ratio(candidate.gain), "open" if pays else "rejected as it stands"


def _table(header: str, rows: Iterable[Iterable[object]]) -> str:
    """A title that ends in a colon aligns its column to the right."""
    titles = header.split(" | ")
    lines = [
        [title.removesuffix(":") for title in titles],
        ["--:" if title.endswith(":") else "---" for title in titles],
        *rows,
    ]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def _draw(rows: Sequence[Row], file: Path) -> None:
    import matplotlib as mpl  # Only `make justify` installs it.
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 1.2 + 0.4 * len(rows)), layout="constrained")
    axes = figure.subplots()
    labels = [f"{row.module}: {row.workload}" for row in rows]
    bounds = [bound(row.share) - 1 for row in rows]
    axes.barh(labels, bounds, left=1, height=0.6, color="#c9d9ec", label="Predicted, at most")
    axes.errorbar(
        [row.gain.speedup for row in rows],
        labels,
        xerr=[
            [row.gain.speedup - row.gain.low for row in rows],
            [row.gain.high - row.gain.speedup for row in rows],
        ],
        fmt="o",
        color="#17406b",
        capsize=3,
        label=f"Measured, with its {CONFIDENCE:.0%} interval",
    )
    axes.axvline(1, color="black", linewidth=0.8)
    axes.axvline(WORTHWHILE, color="#b3451e", linestyle="--", label=f"{WORTHWHILE}x")
    axes.use_sticky_edges = False
    axes.invert_yaxis()
    axes.set_xlabel("Speed-up over the twin")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "ledger"}):
        figure.savefig(file, metadata={"Date": None})
