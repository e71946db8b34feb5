"""Binding and running the 5,000-node graph, on one picture of 16 x 4 x 4.

The first run includes all that is compiled for it. A training step is `forward` and `backward`.
"""

import gc
from typing import Any

import pytest

from benchmarks.contenders import CYTHON, MXNET, Contender
from benchmarks.groups.graph import WIDTH, build
from benchmarks.measure import Measure
from benchmarks.results import Group, faster_than

GROUP = Group(
    "A 5,000-node graph, bound",
    contenders=(CYTHON, MXNET),
    targets=(faster_than(MXNET, 1),),
    passes=2,
)

_LATER_RUNS = 5


@pytest.mark.parametrize("task", ["prediction", "training"])
def bench_life(contender: Contender, measure: Measure, task: str) -> None:
    mx, is_train = contender.module, task == "training"

    def run(executor: Any) -> None:
        executor.forward(is_train)
        if is_train:
            executor.backward()

    def life() -> None:
        symbol, request = build(mx)[-1], "write" if is_train else "null"
        gc.collect()
        with measure.phase(f"{task}: `simple_bind`"):
            executor = symbol.simple_bind(mx.cpu(), request, data=(1, WIDTH, 4, 4))
        with measure.phase(f"{task}: the first run"):
            run(executor)
        for _ in range(_LATER_RUNS):
            with measure.phase(f"{task}: a later run"):
                run(executor)
        # All weights are zero, so the ten classes are equally likely.
        assert executor.outputs[0].asnumpy()[0] == pytest.approx([0.1] * 10)

    measure.whole(life, rounds=2)
