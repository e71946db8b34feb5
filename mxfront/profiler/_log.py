"""What the profiler has seen: events for the trace, and running statistics for the table."""

import json
import os
import threading
from dataclasses import dataclass
from time import perf_counter_ns
from typing import Any, Literal

from mxfront._core.locks import fork_safe_lock

MAX_EVENTS = 2_000_000  # About 400 MB. Later events reach only the statistics.

Unit = Literal["Time", "Memory", "Counter"]


@dataclass
class Statistic:
    """A summary of the values under one name."""

    count: int = 0
    total: float = 0
    least: float = float("inf")
    greatest: float = float("-inf")

    def add(self, value: float) -> None:
        """Take in one more value."""
        self.count += 1
        self.total += value
        self.least, self.greatest = min(self.least, value), max(self.greatest, value)


class Log:
    """Collects from any thread while `active`. Times are nanoseconds from `perf_counter_ns`."""

    def __init__(self) -> None:
        self.active = False
        self.statistics: dict[tuple[Unit, str, str], Statistic] = {}
        self.dropped = 0
        # Each is a phase of the trace format, a category, a name, a time, a thread, and a detail.
        self._events: list[tuple[str, str, str, int, int, Any]] = []
        self._lock = fork_safe_lock()  # A finalizer may report while its thread holds this.

    def span(self, category: str, name: str, start: int) -> None:
        """Note something that began at `start` and has just ended."""
        duration = perf_counter_ns() - start
        self._add("X", category, name, start, duration, "Time", duration / 1e6)

    def level(self, category: str, name: str, value: float, unit: Unit) -> None:
        """Note a counter's new value."""
        self._add("C", category, name, perf_counter_ns(), value, unit, value)

    def instant(self, category: str, name: str, scope: str) -> None:
        """Note a moment, for the thread ("t"), the process ("p") or globally ("g")."""
        self._add("i", category, name, perf_counter_ns(), scope, None, 0)

    def _add(
        self,
        phase: str,
        category: str,
        name: str,
        time: int,
        detail: Any,
        unit: Unit | None,
        value: float,
    ) -> None:
        if not self.active:
            return
        with self._lock:
            if len(self._events) < MAX_EVENTS:
                self._events.append(
                    (phase, category, name, time, threading.get_native_id(), detail)
                )
            else:
                self.dropped += 1
            if unit:
                self.statistics.setdefault((unit, category, name), Statistic()).add(value)

    def trace(self) -> bytes:
        """Return the events in Chrome's trace format."""
        process = os.getpid()
        events = [{"ph": "M", "name": "process_name", "pid": process, "args": {"name": "mxfront"}}]
        for phase, category, name, time, thread, detail in self._events.copy():
            event = {
                "ph": phase,
                "cat": category,
                "name": name,
                "ts": time / 1e3,
                "pid": process,
                "tid": thread,
            }
            if phase == "X":
                event["dur"] = detail / 1e3
            else:
                event |= {"args": {name: detail}} if phase == "C" else {"s": detail}
            events.append(event)
        return json.dumps({"traceEvents": events, "displayTimeUnit": "ms"}).encode()

    def clear_events(self) -> None:
        """Start the trace afresh."""
        with self._lock:
            self._events, self.dropped = [], 0


log = Log()
