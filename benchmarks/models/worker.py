"""A contender's process: it runs one job, and answers each request with a line of JSON.

Its argument is JSON too: the API, the package, the job, the variant and the job's arguments.
The first answer comes unasked, when the library has been imported.
"""

import importlib
import json
import math
import os
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.models.jobs import Work


class Worker:
    """The requests, by name."""

    def __init__(self, job: Callable[[], Work]) -> None:
        self._job, self._imported = job, _memory("VmRSS")

    def begin(self) -> None:
        """Set the job up, and make its first call."""
        self._work = self._job()
        self._outputs = self._call()

    def _call(self) -> list[Any]:
        return [self._work.to_numpy(each) for each in self._work.call()]

    def save(self, file: str) -> None:
        """Write the results that are to be checked."""
        outputs, self._outputs = self._outputs, []
        for _ in range(1, self._work.checked_calls):
            outputs += self._call()
        np.savez(file, *outputs)

    def time(self, seconds: float) -> float:
        """Repeat the call for so long, and return its least time."""
        least, deadline = math.inf, time.perf_counter() + seconds
        while (start := time.perf_counter()) < deadline or least == math.inf:
            self._work.call()
            least = min(least, time.perf_counter() - start)
        return least

    def peak(self, calls: int) -> tuple[int, int]:
        """Make more calls, and return the most bytes ever resident, and those of the import."""
        for _ in range(calls):
            self._work.call()
        return _memory("VmHWM"), self._imported


def _memory(field: str) -> int:
    # The peak that `getrusage` gives starts from that of the parent.
    return int(Path("/proc/self/status").read_text().partition(f"{field}:")[2].split()[0]) * 1024


def main() -> None:
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # Libraries print too.
    api, package, job, variant, arguments = json.loads(sys.argv[1])
    jobs = importlib.import_module(f"benchmarks.models.jobs.{api}_api")
    worker = Worker(
        partial(getattr(jobs, job), importlib.import_module(package), variant, **arguments)
    )
    print("null", file=answers)
    for line in sys.stdin:
        request, *values = json.loads(line)
        print(json.dumps(getattr(worker, request)(*values)), file=answers)


if __name__ == "__main__":
    main()
