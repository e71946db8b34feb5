"""Functions in many styles give the interpreter's answers once compiled, and really run in C."""

import copy
import shutil
import signal
import sys
import traceback
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import mxfront as mx
from tests.compiling.pairs import Pair, lines_interpreted, outcome

RNG = np.random.default_rng(0)
GRID, NUMBERS = RNG.random((6, 7)), RNG.random(3000) * 9
BOXES = np.sort(RNG.random((20, 2, 2)), axis=1).reshape(20, 4).astype("float32")
EDGES = [[(1, 4), (2, 1)], [(3, 1)], [(1, 1), (3, 7)], []]
INTEGERS = np.array([5, 250, 3, 9, 200, 1], "uint8")


def frozen(values):
    values = values.copy()
    values.flags.writeable = False
    return values


def nd(values, dtype="float32"):
    return mx.nd.array(values, dtype=dtype)


# Each function's watched calls, and then calls that were not seen or that leave the fast way.
CALLS = {
    "smooth": (
        [(GRID, GRID * 0), (nd(GRID), nd(GRID * 0))],
        [(GRID.T, GRID.T * 0), (GRID, GRID[:3] * 0), (GRID.astype(">f8"), GRID), (GRID[:0], GRID)],
    ),
    "distance": ([("kitten", "sitting")], [("", "é😀"), (["ab", "c"], ["c"]), (b"ab", b"b")]),
    "fnv": ([(b"some bytes",)], [(b"",), ([2**70, -1],), (INTEGERS,), (bytearray(b"ab"),)]),
    "looked_up": ([(INTEGERS,)], [(INTEGERS.astype(int) + 10,), (INTEGERS[::-2],)]),
    "factorial": ([(10,)], [(21,), (50,), (3.5,), (np.int8(9),), (None,)]),
    "suppress": ([(BOXES, 0.01)], [(BOXES[:0], 0.1), (BOXES[:, :3], 0.1), (BOXES.tolist(), 0)]),
    "escape": ([(0.3, 0.5), (-1.0, 0.1)], [(1e200, 0.0), (float("nan"), 0.0), (1, 1)]),
    "quicksort": (
        [(NUMBERS[:50], 0, 49), (nd(NUMBERS[:20]), 0, 19)],
        [(NUMBERS[:5], 0, 5), (NUMBERS[:9], -9, -1), (np.arange(300.0), 0, 299)],
    ),
    "depth": ([(30,)], [(0,), (2.0,)]),
    "tokens": ([("It's a test: it's A_b, a",)], [("",), ("naïve ß² 😀x",)]),
    "shortest": ([(EDGES, 0)], [([[(1, 0.5)], []], 0), (EDGES, 9), ([[(1, 2**63)], [(0, 1)]], 0)]),
    "comprehended": (
        [([[1, 2, 3], [4, 5, 6]], 2)],
        [([[1], [2**62, 2**40], []], 1), ([[0.5], [2]], 1), ([[1], []], 0), ([], 0)],
    ),
    "dot": (
        [(NUMBERS[:5], [1, 2, 3, 4, 5, 6])],
        [(NUMBERS[:12], [1] * 12), ([], []), (NUMBERS[:4], [1, 2, 0.5, 3]), ([1] * 12, [1] * 12)],
    ),
    "moved": ([(GRID,)], [(GRID[:, :3],), (GRID.T,)]),
    "windows": (
        [(GRID, 1, 4), (mx.array_api.asarray(GRID), 1, 4), (nd(GRID), 1, 4)],
        [(GRID, start, stop) for start in (-99, -3, 0, 5, 99) for stop in (-99, -1, 3, 2**62)],
    ),
    "counted": ([(5,)], [(0,)]),
    "guarded": ([([1, 0, 2], [])], [([3, "a", 13], []), ([1] * 30, []), ([], [])]),
    "grid_total": ([(GRID,)], [(GRID.T,), (GRID.astype("float32"),)]),
    "reachable": ([(EDGES,)], [([[(5, 0)]],)]),
    "running": (
        [(nd([1, 2, 3]),), (mx.np.array([1, 2, 3]),), (mx.array_api.arange(3.0),), (INTEGERS,)],
        [(nd([1]),), (nd([[1], [2]]),), (nd([1, 2], "float16"),)],
    ),
    "histogram": (
        [(nd([0, 2, 0]), nd([0, 0, 0])), (mx.np.array([0, 1], "int32"), mx.np.zeros(2))],
        [(nd([0.5, -1, 7]), nd([0, 0, 0]))],
    ),
    "powers": (
        [(NUMBERS,), (NUMBERS.astype("float32"),), (NUMBERS.tolist(),)],
        [(-NUMBERS[:2],), ([0.0],), ([-1.0],), ([1e300],), (np.array([np.inf, 1e-200]),)],
    ),
    "mixed": ([(3, 3)], [(20, 5)]),
    "texts": ([(5,)], [(50,)]),
    "unusual": ([(GRID, SimpleNamespace())], []),
    "popped": ([([1, 2, 3],)], []),
    "heaviest": ([([[1], [0]],)], []),
    "ranked": ([([1, 2], True), ([1, 2], False)], []),
    "grouped": ([(range(9),)], []),
    "stepped": ([(True,), (False,)], []),
    "worths": ([(3,)], []),
    "loaded": ([(3,)], []),
    "tolerant": ([("1",), ("x",)], [(None,)]),
    "broken_off": ([([],)], []),
    "gradients": ([(nd(GRID), mx.autograd.record)], []),
}
# These hand some steps to Python even for the calls that were watched.
PARTLY_PYTHON = {"tokens", "comprehended", "guarded", "reachable", "grid_total", "popped", "loaded"}
PARTLY_PYTHON |= {"heaviest", "ranked", "grouped", "stepped", "worths", "broken_off", "gradients"}


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    source = tmp_path_factory.mktemp("samples") / "compiled_samples.py"
    shutil.copy(Path(__file__).with_name("samples.py"), source)

    def exercise(module):
        for name, (calls, _) in CALLS.items():
            for arguments in calls:
                outcome(module, name, copy.deepcopy(arguments))
        list(module.squares(2))
        module.bumped([module.Tally()], module.Counter())

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CFLAGS", "-O0")  # It is quicker to build. The random programs are optimised.
        return Pair(source, exercise)


@pytest.mark.parametrize("name", CALLS)
def test_the_answers_are_pythons(pair, name):
    for arguments in (*CALLS[name][0], *CALLS[name][1]):
        pair.check(name, lambda: copy.deepcopy(arguments))  # noqa: B023


@pytest.mark.parametrize("name", sorted(CALLS.keys() - PARTLY_PYTHON))
def test_watched_calls_stay_out_of_the_interpreter(pair, name):
    for arguments in CALLS[name][0]:
        assert lines_interpreted(getattr(pair.compiled, name), *copy.deepcopy(arguments)) == 1


def test_strided_and_read_only_arrays(pair):
    assert lines_interpreted(pair.compiled.smooth, frozen(GRID)[::-1].T, GRID.T * 0) == 1
    pair.check("smooth", lambda: (frozen(GRID)[::-1].T, GRID.T * 0))
    pair.check("smooth", lambda: (GRID, frozen(GRID)))
    pair.check("smooth", lambda: [GRID.copy()] * 2)
    pair.check("smooth", lambda: (np.broadcast_to(GRID[0], (6, 7)), GRID * 0))


def test_globals_and_helpers_that_are_replaced(pair, monkeypatch):
    changes = {"LIMIT": 9, "TABLE": np.ones(256), "overlap": lambda *_, **__: 1, "min": max}
    changes["MOVES"] = [(0, 1), (1, 0), (-1, 0)]
    for module in (pair.compiled, pair.twin):
        for name, value in changes.items():
            monkeypatch.setattr(module, name, value, raising=False)
    for name in ("escape", "looked_up", "suppress", "distance", "moved"):
        pair.check(name, lambda: CALLS[name][0][0])  # noqa: B023


def test_attributes_and_methods_follow_every_change(pair, monkeypatch):
    def history(module):
        class Doubling(module.Tally):
            count = property(lambda self: self.half * 2, lambda self, x: setattr(self, "half", x))

        class Logging(module.Tally):
            def __setattr__(self, name, value):
                super().__setattr__(name, value + 100)

        tallies = [module.Tally() for _ in range(4)]
        changes = [
            lambda: None,
            lambda: tallies.extend((Doubling(), Logging())),
            lambda: setattr(tallies[0], "bump", lambda: -1),
            lambda: vars(tallies[1]).update(count=50, bump=lambda: -2),
            lambda: monkeypatch.setattr(module.Tally, "bump", lambda _: 7),
            lambda: monkeypatch.setattr(module.Counter, "count", 3),
        ]
        for change in changes:
            counter = module.Counter()
            change()
            yield outcome(module, "bumped", (tallies, counter))[0]

    assert list(history(pair.compiled)) == list(history(pair.twin))


def test_numpy_can_be_told_to_raise(pair):
    with np.errstate(all="raise"), pytest.raises(FloatingPointError):
        pair.compiled.smooth(GRID * 0 + 1e308, GRID * 0)


def test_a_recorded_array_keeps_its_gradient(pair):
    x = nd(GRID)
    x.attach_grad()
    with mx.autograd.record():
        pair.compiled.smooth(x, out := nd(GRID * 0))
    out.backward()
    assert x.grad[2, 2] == 1


def test_a_write_does_not_change_a_gradient(pair):
    x, constant = nd(GRID), nd(GRID * 0)
    x.attach_grad()
    with mx.autograd.record():
        y = x * constant
    pair.compiled.smooth(nd(GRID), constant)
    y.backward()
    assert not x.grad.asnumpy().any()


def test_deep_recursion_leaves_cs_stack_alone(pair):
    with pytest.raises(RecursionError):
        pair.compiled.depth(-1)
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(10**6)
    try:
        assert pair.compiled.depth(200_000) == 200_000
    finally:
        sys.setrecursionlimit(limit)


def test_a_long_loop_can_be_interrupted(pair):
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    endless = np.broadcast_to(0.0, (10**6, 10**6))
    out = np.lib.stride_tricks.as_strided(np.zeros(1), endless.shape, (0, 0))
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    with pytest.raises(KeyboardInterrupt):
        pair.compiled.smooth(endless, out)
    signal.signal(signal.SIGALRM, before)


@pytest.mark.parametrize(
    ("name", "arguments", "text"),
    [("shortest", (EDGES, 9), "in edges[node]"), ("smooth", (GRID, GRID[:3] * 0), "out[i][j] =")],
)
def test_a_traceback_ends_at_the_line_of_the_source(pair, name, arguments, text):
    with pytest.raises(IndexError) as caught:
        getattr(pair.compiled, name)(*arguments)
    assert text in traceback.extract_tb(caught.tb)[-1].line


def test_the_functions_are_still_pythons(pair):
    assert pair.compiled.__doc__ == pair.twin.__doc__
    assert pair.compiled.overlap.__defaults__ == (0.0,)
    assert pair.compiled.factorial(n=5) == 120
    assert list(pair.compiled.squares(3)) == [0, 1, 4]
