"""An autograd tape of 10,000 steps and of 1,000,000; a chain of 100,000 symbols and of 1,000,000.

A step of the tape is `y = y + x`, which keeps no value, or `y = y * x`, which keeps both. Growth is
the time per step at full length over that at the shorter one, so 1 is linear. Some comes from the
longer graph outgrowing the processor's caches, and from the system's supplying it with fresh pages.
The garbage collector is on. Peak memory is that of the whole process, before any tape is made.
Add `-c cython -c twins -c mxnet` to compare, which takes some minutes.
"""

import operator
import resource
import sys
from collections.abc import Sequence
from pathlib import Path

import pytest

from benchmarks.contenders import CYTHON, Contender
from benchmarks.measure import Measure
from benchmarks.results import Group, Results, Target

_STEPS = {"tape of sums": operator.add, "tape of products": operator.mul}
_TAPE_LENGTHS, _CHAIN_LENGTHS = (10_000, 1_000_000), (100_000, 1_000_000)
_TAPE_PHASES, _CHAIN_PHASES = ("build", "backward", "free"), ("build", "traverse", "save", "free")
_PEAK = "peak memory"


def _row(kind: str, length: int, phase: str) -> str:
    return f"{kind}, {length:,} long: {phase}"


def _growth(results: Results, kind: str, lengths: Sequence[int], phases: Sequence[str]) -> float:
    times = results.column(CYTHON)
    short, long = (sum(times[_row(kind, n, phase)] for phase in phases) / n for n in lengths)
    return long / short


def _of_tapes(results: Results) -> dict[str, float]:
    return {kind: _growth(results, kind, _TAPE_LENGTHS, _TAPE_PHASES) for kind in _STEPS}


def _of_phases(results: Results) -> dict[str, float]:
    kinds = [(kind, _TAPE_LENGTHS, _TAPE_PHASES) for kind in _STEPS]
    return {
        f"{kind}: {phase}": _growth(results, kind, lengths, [phase])
        for kind, lengths, phases in [*kinds, ("chain", _CHAIN_LENGTHS, _CHAIN_PHASES)]
        for phase in phases
    }


def _gigabytes(results: Results) -> dict[str, float]:
    row = _row("chain", max(_CHAIN_LENGTHS), _PEAK)
    return {row: results.column(CYTHON)[row] / 1e9}


GROUP = Group(
    "Long graphs",
    contenders=(CYTHON,),
    targets=(
        Target("Growth of a tape's whole step", _of_tapes, 1.3),
        Target("Growth of one phase", _of_phases, 2),
        Target("Memory in GB", _gigabytes, 1),
    ),
    passes=2,
    means=False,
)


def _peak_bytes() -> int:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024


@pytest.mark.parametrize("length", _CHAIN_LENGTHS)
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
    if length == max(_CHAIN_LENGTHS):
        measure.record(_row("chain", length, _PEAK), _peak_bytes(), "B")


@pytest.mark.parametrize("length", _TAPE_LENGTHS)
@pytest.mark.parametrize("kind", _STEPS)
def bench_tape(contender: Contender, measure: Measure, kind: str, length: int) -> None:
    mx, step = contender.module, _STEPS[kind]

    def life() -> None:
        y = x = mx.nd.ones(4)
        x.attach_grad()
        with measure.phase(_row(kind, length, "build")), mx.autograd.record():
            for _ in range(length):
                y = step(y, x)
        with measure.phase(_row(kind, length, "backward")):
            y.backward(retain_graph=True)
        with measure.phase(_row(kind, length, "free")):
            del y
        assert x.grad.asnumpy().tolist() == [length + 1] * 4

    measure.whole(life, rounds=2)
