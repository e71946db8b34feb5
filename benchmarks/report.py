"""Results as Markdown."""

from collections.abc import Iterable, Sequence
from statistics import geometric_mean

from benchmarks.contenders import CYTHON, Contender
from benchmarks.results import Group, Results, Target

_SCALES = {
    "s": ((1, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns")),
    "B": ((1e9, "GB"), (1e6, "MB"), (1e3, "kB"), (1, "B")),
}


def section(group: Group, method: str, contenders: Sequence[Contender], results: Results) -> str:
    """A group's method, its table of figures and its table of targets."""
    names = [contender.name for contender in contenders]
    rows = [
        [row, *_cells(names, cells, results.units[row])] for row, cells in results.figures.items()
    ]
    if group.means and len(rows) > 1:
        means = {
            name: geometric_mean(cells[name] for cells in results.figures.values())
            for name in names
            if all(name in cells for cells in results.figures.values())
        }
        rows.append(["**Geometric mean**", *_cells(names, means, "s")])
    figures = table(["Case", *names], rows, "--:")
    return f"## {group.title}\n\n{method}\n\n{figures}\n\n{verdicts(group.targets, results)}\n"


def verdicts(targets: Iterable[Target], results: Results) -> str:
    """A table of targets, each with what was measured and whether that meets it."""
    rows = [_verdict(target, results) for target in targets]
    return table(["Target", "Bound", "Measured", "Result"], rows, "---")


def _cells(names: Sequence[str], figures: dict[str, float], unit: str) -> list[str]:
    """Each contender's figure, with its ratio to the compiled backend's."""
    cells = []
    for name in names:
        cell = quantity(figures[name], unit) if name in figures else "-"
        if name != CYTHON.name and name in figures and CYTHON.name in figures:
            cell += f" ({number(figures[name] / figures[CYTHON.name])}x)"
        cells.append(cell)
    return cells


def _verdict(target: Target, results: Results) -> list[str]:
    subject = f"{target.subject}, {'geometric mean' if target.mean else 'each case'}"
    bound = f"{'at least' if target.at_least else 'at most'} {target.bound:g}"
    try:
        value, row, missed = target.judge(results)
    except KeyError:
        return [subject, bound, "-", "not measured"]
    if target.mean:
        return [subject, bound, number(value), "**missed**" if missed else "met"]
    result = f"**missed** by {'; '.join(missed)}" if missed else "met"
    return [subject, bound, f"{number(value)} ({row})", result]


def quantity(value: float, unit: str) -> str:
    scales = _SCALES[unit]
    size, symbol = next((scale for scale in scales if value >= scale[0]), scales[-1])
    return f"{number(value / size)} {symbol}"


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def table(header: Sequence[str], rows: Iterable[Sequence[str]], align: str) -> str:
    rule = ["---", *[align] * (len(header) - 1)]
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))
