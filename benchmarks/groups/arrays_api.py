"""The same calls on the arrays of `mx.array_api`. Here neither library copies a slice."""

import pytest

from benchmarks.contenders import CYTHON, NUMPY, TWINS, Contender
from benchmarks.groups import arrays
from benchmarks.measure import Measure
from benchmarks.results import Group, within

GROUP = Group(
    "Small arrays of `mx.array_api`",
    contenders=(CYTHON, TWINS, NUMPY),
    targets=(within(NUMPY, 0.5, mean=True), within(NUMPY, 1)),
)


@pytest.mark.parametrize("case", arrays.CASES)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def bench_call(contender: Contender, measure: Measure, case: str, dtype: str) -> None:
    arrays.check_and_time(contender, measure, case, dtype, "array_api")
