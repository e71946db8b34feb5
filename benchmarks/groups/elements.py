"""One line of a loop over elements, in each dialect, timed in an unrolled loop.

`x` is an 8 x 8 array of float64, `row` has 8 elements, `rows` 4 integers, and `i` and `j` are ints.
"""

from typing import Any

import numpy as np
import pytest

from benchmarks.contenders import CYTHON, NUMPY, TWINS, Contender
from benchmarks.groups.arrays import in_dialect
from benchmarks.measure import Measure
from benchmarks.results import Group

GROUP = Group("Elements", contenders=(CYTHON, TWINS, NUMPY), targets=())

CASES = (
    "x[i, j] = x[j, i]",
    "x[i, j] += row[i] * row[j]",
    "x[i, j] = abs(-row[i]) ** 2",
    "bool(row[i] < row[j])",
    "float(row[i])",
    "x[rows[i], j]",
    "rows[i] % 4",
    "row @ row",
    "x @ row",
)


def _operands(contender: Contender, dialect: str) -> dict[str, Any]:
    random = np.random.default_rng(0)
    values = {"x": random.random((8, 8)), "row": random.random(8), "rows": np.array([5, 0, 3, 6])}
    arrays = {name: in_dialect(contender, each, dialect) for name, each in values.items()}
    return {**arrays, "i": 3, "j": 5}


def _outcome(contender: Contender, source: str, dialect: str) -> Any:
    names = _operands(contender, dialect)
    exec(f"{source}; result = x" if "= " in source else f"result = {source}", names)
    return np.atleast_1d(contender.to_numpy(names["result"]))


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("dialect", ["nd", "np", "array_api"])
def bench_line(contender: Contender, measure: Measure, case: str, dialect: str) -> None:
    np.testing.assert_allclose(_outcome(contender, case, dialect), _outcome(NUMPY, case, dialect))
    measure.statement(f"`{case}` `mx.{dialect}`", case, _operands(contender, dialect))
