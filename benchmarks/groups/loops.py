"""A loop of 10,000 steps over 16 float32 elements: `x = x * 0.5 + w`, as a `@graph.function`.

`while` counts in an array, and `for` runs over a range. "Eager" is the same Python function, not
compiled. MXNet runs the first as a symbolic `while_loop`. The VM's twin does the same arithmetic
as eager Python, and also interprets the loop's counter, test and jump.
"""

from typing import Any

import numpy as np

from benchmarks.contenders import CYTHON, MXNET, TWINS, Contender
from benchmarks.measure import Measure
from benchmarks.results import Group, Results, Target


def _over_eager(results: Results) -> dict[str, float]:
    times = results.column(CYTHON)
    return {name: times[f"{name}, eager"] / times[name] for name in ("`while`", "`for`")}


def _over_mxnet(results: Results) -> dict[str, float]:
    times = results.figures["`while`"]
    return {"`while`": times[MXNET.name] / times[CYTHON.name]}


GROUP = Group(
    "Compiled loops",
    contenders=(CYTHON, TWINS, MXNET),
    targets=(
        Target("Speed-up over eager", _over_eager, 1.5, at_least=True),
        Target("Speed-up over MXNet", _over_mxnet, 100, at_least=True),
    ),
    passes=2,
    means=False,
)

_STEPS = 10_000


def while_loop(i: Any, x: Any, w: Any) -> Any:
    while i < _STEPS:
        x = x * 0.5 + w
        i = i + 1
    return x


def for_loop(i: Any, x: Any, w: Any) -> Any:
    for _ in range(_STEPS):
        x = x * 0.5 + w
    return x


def _bound_in_mxnet(mx: Any, arrays: list[Any]) -> Any:
    i, x, w = map(mx.sym.var, "ixw")
    _, (_, result) = mx.sym.contrib.while_loop(
        lambda i, x: i < _STEPS, lambda i, x: ([], [i + 1, x * 0.5 + w]), [i, x], _STEPS
    )
    return result.bind(mx.cpu(), dict(zip("ixw", arrays, strict=True)), grad_req="null")


def bench_loops(contender: Contender, measure: Measure) -> None:
    mx, weights = contender.module, np.linspace(-1, 1, 16, dtype=np.float32)
    arrays = [contender.array(np.float32(each)) for each in ([0], np.zeros(16), weights)]
    if contender is MXNET:
        executor = _bound_in_mxnet(mx, arrays)
        ways = {"`while`": lambda *_: executor.forward()[0]}
    else:
        ways = {"`while`": mx.graph.function(while_loop), "`while`, eager": while_loop}
        ways |= {"`for`": mx.graph.function(for_loop), "`for`, eager": for_loop}

    def each_way() -> None:
        for name, way in ways.items():
            with measure.phase(name):
                result = way(*arrays)
            np.testing.assert_allclose(contender.to_numpy(result), weights * 2, rtol=1e-5)

    measure.whole(each_way, rounds=4)
