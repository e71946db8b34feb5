"""The same calls on the arrays of `mx.np`."""

import pytest

from benchmarks.contenders import CYTHON, MXNET, NUMPY, TWINS, Contender
from benchmarks.groups import arrays
from benchmarks.measure import Measure
from benchmarks.results import Group

GROUP = Group(
    "Small arrays of `mx.np`",
    contenders=(CYTHON, TWINS, NUMPY, MXNET),
    targets=arrays.GROUP.targets,
)


@pytest.mark.parametrize("case", arrays.CASES)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def bench_call(contender: Contender, measure: Measure, case: str, dtype: str) -> None:
    if contender.api == "mxnet":
        contender.module.npx.set_np()
    arrays.check_and_time(contender, measure, case, dtype, "np")
