"""The runner of the scientific programs times right answers only, and survives the rest."""

import os

import numpy as np
import pytest

from benchmarks.scientific import answers, entrants, losses, tables
from benchmarks.scientific.entrants import Entry
from benchmarks.scientific.measuring import Cell, Worker, measure
from benchmarks.scientific.programs import PROGRAMS

HEAT, SOFTMAX = PROGRAMS["heat_plate"], PROGRAMS["softmax"]


def case(program, oracle=answers.values):
    inputs = program.inputs(program.tiny)
    return program, inputs, oracle(program, inputs)


@pytest.mark.parametrize(
    ("program", "function", "outcome"),
    [
        (HEAT, HEAT.kernel, "right"),
        (HEAT, lambda t, *rest: HEAT.kernel(t.copy(), *rest), "wrong"),
        (HEAT, lambda *_: 1 / 0, "failed"),
        (SOFTMAX, lambda *args: SOFTMAX.kernel(*args).astype(float), "wrong"),
        (SOFTMAX, lambda *args: SOFTMAX.kernel(*args)[None], "wrong"),
        (SOFTMAX, lambda *args: SOFTMAX.kernel(*args) * np.nan, "wrong"),
    ],
    ids=["right", "lost write", "exception", "dtype", "shape", "nan"],
)
def test_only_a_right_answer_is_timed(program, function, outcome):
    cell = measure(lambda _: Entry(function), *case(program))
    assert (cell.outcome, cell.seconds < np.inf) == (outcome, outcome == "right")


@pytest.mark.parametrize(("scale", "outcome"), [(1, "right"), (1.001, "wrong")])
def test_a_gradient_is_checked(scale, outcome):
    def gradient(x):
        across = x[1:] - x[:-1] ** 2
        behind = -400 * x[:-1] * across - 2 * (1 - x[:-1])
        return scale * (np.r_[behind, 0] + np.r_[0, 200 * across])

    loss = next(each for each in losses.PROGRAMS if each.name == "rosenbrock")
    assert measure(lambda _: Entry(gradient), *case(loss, answers.slopes)).outcome == outcome


class EndsItsReader:
    def __reduce__(self):
        return os._exit, (3,)


def test_a_worker_that_dies_is_replaced():
    worker = Worker(entrants.numpy)
    assert worker.measure(HEAT, (EndsItsReader(),), None).reason.endswith("status 3")
    assert worker.measure(*case(HEAT)).outcome == "right"


def test_a_program_without_a_time_counts_against_the_share_but_not_the_mean():
    table = tables.TABLES[0]
    compiled = dict(table.columns)["function"]
    rows = {
        HEAT: {tables.NUMPY: Cell("right", 4, 4), compiled: Cell("right", 1, 3)},
        SOFTMAX: {tables.NUMPY: Cell("right", 1, 1), compiled: Cell("refused", reason="line 7")},
    }
    report = tables.markdown(table.title, rows, table.targets)
    assert "| heat_plate | arrays | 4.00 s | 0.250 (2.00 s) |" in report
    assert "| at least 0.8 | 0.500 (1 not right) | **missed**" in report
    assert "| at least 3 | 4.00 | met |" in report
    assert "- softmax, `graph.function`, refused: line 7" in report
