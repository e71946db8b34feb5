"""A chain of symbols and an autograd tape, each at its full length and at a tenth of that.

Growth is the time per node at full length over that at a tenth: 1 is linear and 10 quadratic. Some
comes from the longer graph outgrowing the processor's caches. Peak memory is that of the
whole process. A long tape grows through Python's full garbage collections, which a short one never
meets; with the collector off, it does not. Add `-c cython -c twins -c mxnet` to compare, which
takes some minutes.
"""

import resource
import sys
from pathlib import Path

import pytest

from benchmarks.contenders import CYTHON, Contender
from benchmarks.measure import Measure
from benchmarks.results import Group, Results, Target

_LENGTHS = {"tape": (10_000, 100_000), "chain": (100_000, 1_000_000)}
_PHASES = {"tape": ("build", "backward", "free"), "chain": ("build", "traverse", "save", "free")}
_PEAK = "peak memory"


def _row(kind: str, length: int, phase: str) -> str:
    return f"{kind} of {length:,}: {phase}"


def _growth(results: Results) -> dict[str, float]:
    times = results.column(CYTHON)
    return {
        f"{kind}: {phase}": (times[_row(kind, long, phase)] / long)
        / (times[_row(kind, short, phase)] / short)
        for kind, (short, long) in _LENGTHS.items()
        for phase in _PHASES[kind]
    }


def _gigabytes(results: Results) -> dict[str, float]:
    row = _row("chain", max(_LENGTHS["chain"]), _PEAK)
    return {row: results.column(CYTHON)[row] / 1e9}


GROUP = Group(
    "Long graphs",
    contenders=(CYTHON,),
    targets=(Target("Growth", _growth, 2), Target("Memory in GB", _gigabytes, 1)),
    passes=2,
    means=False,
)


def _peak_bytes() -> int:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024


@pytest.mark.parametrize("length", _LENGTHS["tape"])
def bench_tape(contender: Contender, measure: Measure, length: int) -> None:
    mx = contender.module

    def life() -> None:
        y = x = mx.nd.ones(4)
        x.attach_grad()
        with measure.phase(_row("tape", length, "build")), mx.autograd.record():
            for _ in range(length):
                y = y + x
        with measure.phase(_row("tape", length, "backward")):
            y.backward(retain_graph=True)
        with measure.phase(_row("tape", length, "free")):
            del y
        assert x.grad.asnumpy().tolist() == [length + 1] * 4

    measure.whole(life, rounds=2)


@pytest.mark.parametrize("length", _LENGTHS["chain"])
def bench_chain(contender: Contender, measure: Measure, length: int, tmp_path: Path) -> None:
    file = tmp_path / "chain-symbol.json"

    def life() -> None:
        with measure.phase(_row("chain", length, "build")):
            y = contender.module.sym.var("x")
            for _ in range(length):
                y = y + 1
        with measure.phase(_row("chain", length, "traverse")):
            assert y.list_arguments() == ["x"]
        with measure.phase(_row("chain", length, "save")):
            y.save(str(file))
        with measure.phase(_row("chain", length, "free")):
            del y
        assert file.stat().st_size > length
        file.unlink()

    measure.whole(life, rounds=1)
    if length == max(_LENGTHS["chain"]):
        measure.record(_row("chain", length, _PEAK), _peak_bytes(), "B")
