"""The contenders' processes, in which each program is checked and then timed."""

import math
import multiprocessing
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Literal, NamedTuple

from benchmarks.scientific.answers import Check, WrongError
from benchmarks.scientific.entrants import Entry, InapplicableError, RefusedError
from benchmarks.scientific.program import Program, converted

RUNS = 7
ENOUGH = 0.15  # Seconds of runs after which no more are started, once there have been two.
PATIENCE = 120
SETTLING = 0.15  # Seconds for which the last contender's idle BLAS threads may hold the cores.

Entrant = Callable[[Program], Entry]


class Cell(NamedTuple):
    """What became of a program under a contender: its least and first times, or why it has none."""

    outcome: Literal["right", "wrong", "failed", "refused", "inapplicable"]
    seconds: float = math.inf
    first: float = math.nan
    reason: str = ""


def measure(entrant: Entrant, program: Program, inputs: tuple, check: Check) -> Cell:
    """Check a first call, time the next few, and check the last of those."""
    try:
        entry = entrant(program)
        first, answer = _call(entry, inputs)
        check(answer)
        times: list[float] = []
        while len(times) < 2 or (len(times) < RUNS and sum(times) < ENOUGH):
            seconds, answer = _call(entry, inputs)
            times.append(seconds)
        check(answer)
    except WrongError as error:
        return Cell("wrong", reason=str(error))
    except InapplicableError:
        return Cell("inapplicable")
    except RefusedError as error:
        return Cell("refused", reason=str(error))
    except Exception as error:  # noqa: BLE001 (Whatever it is, it is reported.)
        return Cell("failed", reason=f"{type(error).__name__}: {error}")
    return Cell("right", min(times), first)


def _call(entry: Entry, inputs: tuple) -> tuple[float, object]:
    arguments = converted(entry.array, inputs)
    start = time.perf_counter()
    result = entry.function(*arguments)
    return time.perf_counter() - start, entry.answer(result, arguments)


class Worker:
    """A process that measures for one entrant, and is replaced if it dies or hangs.

    It ends with the process that started it.
    """

    def __init__(self, entrant: Entrant) -> None:
        self._entrant = entrant
        self._start()

    def _start(self) -> None:
        spawn = multiprocessing.get_context("spawn")
        self._pipe, far = spawn.Pipe()
        self._process = spawn.Process(target=_serve, args=(self._entrant, far), daemon=True)
        self._process.start()
        far.close()

    def measure(self, program: Program, inputs: tuple, check: Check) -> Cell:
        time.sleep(SETTLING)
        try:
            self._pipe.send((program, inputs, check))
            if self._pipe.poll(PATIENCE):
                return self._pipe.recv()
            reason = f"no answer in {PATIENCE} s"
        except (EOFError, OSError):
            self._process.join()
            reason = f"its process ended with status {self._process.exitcode}"
        self._process.kill()
        self._start()
        return Cell("failed", reason=reason)


def _serve(entrant: Entrant, pipe: Connection) -> None:
    # Once glibc has freed a block this large, it reuses memory for smaller ones in place of mapping
    # new pages. That can halve NumPy's time, so it must not depend on which programs came before.
    bytes(31 << 20)
    with suppress(EOFError):
        while True:
            pipe.send(measure(entrant, *pipe.recv()))
