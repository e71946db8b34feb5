"""One call on an 8 x 8 array, timed in an unrolled loop.

`i`, `j`, `a` and `b` are ints, `y` is another 8 x 8 array, `row` has 8 elements, and `rows` is the
library's own array of 4 indices. Where MXNet's API makes a copy, NumPy and PyTorch make one too.
MXNet waits for its results once per batch of calls, and keeps the better time of its two engines.
"""

from typing import Any

import numpy as np
import pytest

from benchmarks.contenders import CYTHON, MXNET, NUMPY, PYTORCH, TWINS, Contender
from benchmarks.measure import Measure
from benchmarks.results import Group, faster_than, within

GROUP = Group(
    "Small arrays",
    contenders=(CYTHON, TWINS, NUMPY, MXNET, PYTORCH),
    targets=(
        faster_than(MXNET, 100, mean=True),
        faster_than(MXNET, 20),
        within(NUMPY, 0.5, mean=True),
        within(NUMPY, 1),
        faster_than(TWINS, 3, mean=True),
    ),
)

_COPY = {"numpy": "{}.copy()", "torch": "{}.contiguous()"}

# Each statement, with its spelling in the APIs where that differs.
CASES: dict[str, dict[str, str]] = {
    "x[i]": {},
    "x[a:b]": {},
    "x[i, j]": {},
    "x[::2]": _COPY,
    "x[None]": {},
    "x[..., j]": _COPY,
    "x[rows]": {},
    "x[i, j] = 2.5": {},
    "x[i] = row": {},
    "x.shape": {},
    "x.dtype": {},
    "x.size": {"torch": "x.numel()"},
    "x.ndim": {},
    "len(x)": {},
    "x.reshape((4, 16))": {},
    "x.T": _COPY,
    "x + y": {},
    "x * 2.5": {},
    "x + row": {},
    "x.sum()": {},
}


def in_dialect(contender: Contender, values: Any, dialect: str) -> Any:
    """The library's array; where it has several, that of `mx.nd`, `mx.np` or `mx.array_api`."""
    if contender.api == "mxnet" and dialect == "array_api":
        return contender.module.array_api.array(values)
    array = contender.array(values)
    return array.as_np_ndarray() if contender.api == "mxnet" and dialect == "np" else array


def _operands(contender: Contender, dtype: str, dialect: str) -> dict[str, Any]:
    random = np.random.default_rng(0)
    shapes = {"x": (8, 8), "y": (8, 8), "row": (8,)}
    values = {name: random.random(shape).astype(dtype) for name, shape in shapes.items()}
    # Each API gets the index type that it need not convert.
    values["rows"] = np.array([5, 0, 3, 6], "int32" if contender.api == "mxnet" else "int64")
    arrays = {name: in_dialect(contender, each, dialect) for name, each in values.items()}
    return {**arrays, "i": 3, "j": 5, "a": 2, "b": 6}


def _outcome(contender: Contender, source: str, dtype: str, dialect: str) -> Any:
    """The value of an expression, or `x` after an assignment, in a form fit to compare."""
    names = _operands(contender, dtype, dialect)
    exec(f"{source}; result = x" if " = " in source else f"result = {source}", names)
    if source == "x.dtype":
        return dtype in str(names["result"])
    return np.atleast_1d(contender.to_numpy(names["result"]))


def check_and_time(
    contender: Contender, measure: Measure, case: str, dtype: str, dialect: str
) -> None:
    spellings = {} if dialect == "array_api" else CASES[case]  # It has NumPy's views.
    source = spellings.get(contender.api, "{}").format(case)
    expected = _outcome(NUMPY, case, dtype, dialect)
    np.testing.assert_allclose(_outcome(contender, source, dtype, dialect), expected, rtol=1e-5)
    measure.statement(f"`{case}` {dtype}", source, _operands(contender, dtype, dialect))


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def bench_call(contender: Contender, measure: Measure, case: str, dtype: str) -> None:
    check_and_time(contender, measure, case, dtype, "nd")
