"""Statistics of the arrays inside executors, for finding where training goes wrong."""

# Programs turn these lines on by setting the level of the root logger.
# ruff: noqa: LOG015

import logging
import math
import re
from collections.abc import Callable
from typing import Any

from mxfront.base import _as_list
from mxfront.executor import Executor
from mxfront.ndarray._array import NDArray

__all__ = ["Monitor"]


def _root_mean_square(array: NDArray) -> Any:
    return array.norm() / math.sqrt(array.size)


def _text(statistics: Any) -> str:
    arrays = [each.asnumpy() for each in _as_list(statistics)]
    return "".join(f"{each[0] if each.shape == (1,) else each!s}\t" for each in arrays)


class Monitor:
    """Every `interval` batches, applies `stat_func` to the arrays whose names match `pattern`.

    It sees each operator's outputs, with `monitor_all` its inputs too, and then the arguments and
    auxiliary states. `stat_func` returns an NDArray or a list of them: by default, the root mean
    square. `sort` puts the results in order of name.
    """

    def __init__(
        self,
        interval: int,
        stat_func: Callable[[NDArray], Any] | None = None,
        pattern: str = ".*",
        sort: bool = False,
        monitor_all: bool = False,
    ) -> None:
        self.interval, self.sort, self.monitor_all = interval, sort, monitor_all
        self.stat_func = stat_func or _root_mean_square
        self.re_prog = re.compile(pattern)
        self.step, self.activated = 0, False
        self.exes: list[Executor] = []
        self.queue: list[tuple[int, str, str]] = []

    def install(self, exe: Executor) -> None:
        """Watch one more executor."""
        exe.set_monitor_callback(self.stat_helper, self.monitor_all)
        self.exes.append(exe)

    def stat_helper(self, name: str, array: NDArray) -> None:
        """Note an array's statistics, if this batch and this name are wanted."""
        if self.activated and self.re_prog.match(name):
            self.queue.append((self.step, name, _text(self.stat_func(array))))

    def tic(self) -> None:
        """Begin a batch; call this before `forward`."""
        if self.step % self.interval == 0:
            self.activated, self.queue = True, []
        self.step += 1

    def toc(self) -> list[tuple[int, str, str]]:
        """End a batch, and return the step, the name and the statistics of each array seen."""
        for exe in self.exes if self.activated else ():
            for name, array in (*exe.arg_dict.items(), *exe.aux_dict.items()):
                self.stat_helper(name, array)
        seen, self.queue, self.activated = self.queue, [], False
        return sorted(seen, key=lambda entry: entry[1]) if self.sort else seen

    def toc_print(self) -> None:
        """End a batch, and log what `toc` would return."""
        for entry in self.toc():
            logging.info("Batch: %7d %-30s %s", *entry)
