"""The two tables of the report: their columns, their targets and their Markdown."""

import math
import textwrap
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from statistics import geometric_mean, median
from typing import NamedTuple, get_args

from benchmarks.report import number, quantity, table, verdicts
from benchmarks.results import Results, Target
from benchmarks.scientific import answers, entrants, losses
from benchmarks.scientific.measuring import Cell, Entrant
from benchmarks.scientific.program import Program, Style
from benchmarks.scientific.programs import PROGRAMS


class Column(NamedTuple):
    """A heading, the package behind it, and its ways to run a program, of which the best counts."""

    name: str
    package: str
    entrants: tuple[Entrant, ...]
    oracle: Callable[[Program, tuple], answers.Check] = answers.values
    compiles: bool = False


class Table(NamedTuple):
    """Programs, their columns by the contender that `-c` names, and the targets for them."""

    title: str
    programs: Sequence[Program]
    columns: Sequence[tuple[str, Column]]
    targets: Sequence[Target]


Rows = dict[Program, dict[Column, Cell]]

NUMPY = Column("NumPy", "numpy", (entrants.numpy,))
_IMPORTED = Column("`array_api`", "mxfront", (entrants.imported,))
_COMPILED = Column("`graph.function`", "mxfront", (entrants.compiled,), compiles=True)
_NUMBA = Column(
    "Numba", "numba", (entrants.numba, partial(entrants.numba, parallel=True)), compiles=True
)
_JAX = Column("JAX", "jax", (entrants.jax,), compiles=True)
_NUMEXPR = Column("numexpr", "numexpr", (entrants.numexpr,))

_gradient = partial(Column, oracle=answers.slopes)
_GRAD = _gradient(
    "`graph.grad`", "mxfront", (partial(entrants.compiled, gradient=True),), compiles=True
)
_AUTOGRAD = _gradient("`autograd.grad`", "autograd", (entrants.autograd,))
_PYTORCH = _gradient("PyTorch's gradient", "torch", (entrants.pytorch,))
_JAX_GRAD = _gradient("`jax.grad`", "jax", (partial(entrants.jax, gradient=True),), compiles=True)

_SHOWN = {"wrong": "**wrong**", "failed": "**failed**", "refused": "refused", "inapplicable": "-"}


def _over(top: Column, bottom: Column, bound: float, **options: bool) -> Target:
    """A bound on one column's times over another's, where both are right."""

    def ratios(results: Results) -> dict[str, float]:
        pairs = {
            row: (cells[top.name], cells[bottom.name]) for row, cells in results.figures.items()
        }
        return {row: a / b for row, (a, b) in pairs.items() if max(a, b) < math.inf}

    return Target(f"Time of {top.name} over {bottom.name}", ratios, bound, **options)


def _share(column: Column, bound: float) -> Target:
    """A bound on the share of the programs that a column gets right."""

    def share(results: Results) -> dict[str, float]:
        right = [cells[column.name] < math.inf for cells in results.figures.values()]
        return {f"{right.count(False)} not right": sum(right) / len(right)}

    return Target(f"Share that is right under {column.name}", share, bound, at_least=True)


TABLES = (
    Table(
        "Programs",
        tuple(PROGRAMS.values()),
        (
            *(("import", _IMPORTED), ("function", _COMPILED)),
            *(("numba", _NUMBA), ("jax", _JAX), ("numexpr", _NUMEXPR)),
        ),
        (
            _share(_IMPORTED, 1),
            _over(_IMPORTED, NUMPY, 0.8, mean=True),
            _over(_IMPORTED, NUMPY, 1.5),
            _share(_COMPILED, 0.8),
            _over(NUMPY, _COMPILED, 3, at_least=True, mean=True),
            _over(_COMPILED, NUMPY, 1),
        ),
    ),
    Table(
        "Losses and their gradients",
        losses.PROGRAMS,
        (
            *(("function", _COMPILED), ("function", _GRAD)),
            *(("autograd", _AUTOGRAD), ("pytorch", _PYTORCH), ("jax", _JAX_GRAD)),
        ),
        (
            _share(_GRAD, 1),
            _over(_GRAD, _COMPILED, 4),
            _over(_GRAD, _AUTOGRAD, 1),
            _over(_GRAD, _PYTORCH, 1),
        ),
    ),
)


def markdown(title: str, rows: Rows, targets: Sequence[Target]) -> str:
    """The times, their summary, the verdicts on them, and the reasons for those that are absent."""
    others = [column for column in next(iter(rows.values())) if column is not NUMPY]
    lines = [
        [program.name, program.style, _time(cells[NUMPY]), *(_cell(cells, c) for c in others)]
        for program, cells in rows.items()
    ]
    summaries = [_summary(rows, column) for column in others]
    lines += [[f"**{key}**", "", "", *(each[key] for each in summaries)] for key in summaries[0]]
    header = ["Program", "Works on", *(column.name for column in (NUMPY, *others))]
    results = Results({p.name: {c.name: rows[p][c].seconds for c in rows[p]} for p in rows})
    reasons = "\n".join(
        f"- {program.name}, {column.name}, {cell.outcome}: {_gist(cell.reason)}"
        for program, cells in rows.items()
        for column, cell in cells.items()
        if cell.reason
    )
    parts = f"## {title}", table(header, lines, "--:"), verdicts(targets, results), reasons
    return "\n\n".join(filter(None, parts)) + "\n"


def _time(cell: Cell) -> str:
    return _SHOWN.get(cell.outcome) or quantity(cell.seconds, "s")


def _cell(cells: dict[Column, Cell], column: Column) -> str:
    cell = cells[column]
    if cell.outcome != "right":
        return _SHOWN[cell.outcome]
    ratio = number(cell.seconds / cells[NUMPY].seconds)
    return f"{ratio} ({quantity(_compiling(cell), 's')})" if column.compiles else ratio


def _compiling(cell: Cell) -> float:
    return max(cell.first - cell.seconds, 0)


def _summary(rows: Rows, column: Column) -> dict[str, str]:
    tried = {
        p: cells[column] for p, cells in rows.items() if cells[column].outcome != "inapplicable"
    }
    right = {p: cell for p, cell in tried.items() if cell.outcome == "right"}
    ratios = {p: cell.seconds / rows[p][NUMPY].seconds for p, cell in right.items()}
    summary = {"Right": f"{len(right)} of {len(tried)}", "Geometric mean": _mean(ratios.values())}
    for style in get_args(Style):
        if any(program.style == style for program in rows):
            summary[f"On {style}"] = _mean(ratios[p] for p in ratios if p.style == style)
    worst = max(ratios, key=ratios.__getitem__, default=None)
    summary["Worst"] = f"{number(ratios[worst])} ({worst.name})" if worst else "-"
    waits = [_compiling(cell) for cell in right.values() if column.compiles]
    return summary | {"Median time to compile": quantity(median(waits), "s") if waits else "-"}


def _mean(ratios: Iterable[float]) -> str:
    ratios = list(ratios)
    return number(geometric_mean(ratios)) if ratios else "-"


def _gist(reason: str) -> str:
    return textwrap.shorten(reason, 200, placeholder=" …")
