"""Configuring, starting and stopping the profiler, and writing what it saw."""

import atexit
import dataclasses
import warnings
import weakref
from time import monotonic
from typing import Any

from mxfront._core.errors import MXNetError
from mxfront._core.modes import modes
from mxfront._formats import files
from mxfront._ops.registry import suggestion
from mxfront.ndarray import _observers
from mxfront.profiler import _tables
from mxfront.profiler._log import MAX_EVENTS, log


@dataclasses.dataclass(frozen=True)
class _Config:
    filename: files.FilePath = "profile.json"
    profile_all: bool = False
    profile_symbolic: bool = True
    profile_imperative: bool = True
    profile_memory: bool = True
    profile_api: bool = True  # It is about libmxnet's C interface.
    aggregate_stats: bool = False
    continuous_dump: bool = False
    dump_period: float = 30
    profile_process: str = "worker"


class _Session:
    """The profiler's state. It observes operators only while it runs and is not paused."""

    def __init__(self) -> None:
        self.config = _Config()
        self.running = self.paused = self.unsaved = False
        self._last_dump = monotonic()
        self._live_bytes = 0

    def switch(self, running: bool, paused: bool) -> None:
        self.running, self.paused = running, paused
        self.unsaved |= running
        log.active = running and not paused
        _observers.switch(self._observe, on=log.active)

    def _observe(self, operation: Any, outputs: list[Any], start: int) -> None:
        config = self.config
        wanted = config.profile_symbolic if modes.in_graph else config.profile_imperative
        if wanted or config.profile_all:
            log.span("operator", operation.op.name, start)
        if config.profile_memory or config.profile_all:
            for output in outputs:
                size = output._view.nbytes
                weakref.finalize(output, self._count_bytes, -size).atexit = False
                self._count_bytes(size)
        if config.continuous_dump and monotonic() - self._last_dump > config.dump_period:
            self.save()

    def _count_bytes(self, change: int) -> None:
        self._live_bytes += change
        log.level("Device Storage", "Memory: cpu/0", self._live_bytes / 1000, "Memory")

    def save(self) -> None:
        if log.dropped:
            warnings.warn(f"the trace holds only the first {MAX_EVENTS:,} events", stacklevel=3)
        with files.replacing(self.config.filename) as stream:
            stream.write(log.trace())
        self._last_dump, self.unsaved = monotonic(), self.running


_session = _Session()


@atexit.register
def _save_at_exit() -> None:
    if _session.unsaved:
        _session.save()


def _check_process(profile_process: str) -> None:
    if profile_process != "worker":
        raise MXNetError(
            f"profiler: there are no servers, so expected 'worker', got {profile_process!r}"
        )


def _choice(what: str, value: str, choices: Any) -> None:
    if value not in choices:
        raise ValueError(
            f"profiler: expected one of {', '.join(choices)} for {what}, got {value!r}"
        )


def set_config(**kwargs: Any) -> None:
    """Set the profiler's options. Those left out return to their defaults.

    | Option | Default | Meaning |
    |---|---|---|
    | `filename` | "profile.json" | Where `dump` writes |
    | `profile_imperative`, `profile_symbolic` | True | Time operators outside, and inside, graphs |
    | `profile_memory` | True | Follow the size of operators' results that are still held |
    | `profile_all` | False | All three, whatever they say |
    | `aggregate_stats` | False | Let `dumps` report |
    | `continuous_dump`, `dump_period` | False, 30 | Also write the file every so many seconds |
    """
    known = dataclasses.asdict(_Config())
    for key in kwargs.keys() - known.keys():
        raise MXNetError(f"profiler: unknown option {key!r}{suggestion(key, known)}")
    _check_process(kwargs.get("profile_process", "worker"))
    _session.config = _Config(**kwargs)


def set_state(state: str = "stop", profile_process: str = "worker") -> None:
    """Start ("run") or "stop" collecting."""
    _check_process(profile_process)
    _choice("the state", state, ("run", "stop"))
    _session.switch(running=state == "run", paused=False)


def pause(profile_process: str = "worker") -> None:
    """Collect nothing until `resume`."""
    _check_process(profile_process)
    _session.switch(_session.running, paused=True)


def resume(profile_process: str = "worker") -> None:
    """Go on collecting after `pause`."""
    _check_process(profile_process)
    _session.switch(_session.running, paused=False)


def dump(finished: bool = True, profile_process: str = "worker") -> None:
    """Write the trace, which Perfetto and chrome://tracing open. It is also written at exit.

    With `finished`, the profiler stops, and the next trace starts empty.
    """
    _check_process(profile_process)
    if finished:
        set_state("stop")
    _session.save()
    if finished:
        log.clear_events()


def dumps(
    reset: bool = False, format: str = "table", sort_by: str = "total", ascending: bool = False
) -> str:
    """Return the count and times of each operator, as a "table" or as "json".

    `sort_by` is "total", "avg", "min", "max" or "count". `reset` then forgets the statistics.
    The text is empty unless `aggregate_stats` is configured.
    """
    _choice("format", format, ("table", "json"))
    _choice("sort_by", sort_by, _tables.SORT_KEYS)
    arranged = _tables.sections(log.statistics.copy(), sort_by, ascending)
    if reset:
        log.statistics.clear()
    if not _session.config.aggregate_stats:
        return ""
    return _tables.as_json(arranged) if format == "json" else _tables.as_table(arranged)


def profiler_set_config(mode: str = "symbolic", filename: str = "profile.json") -> None:
    """The older form of `set_config`: profile only what is "symbolic", or "all"."""
    _choice("mode", mode, ("symbolic", "all"))
    set_config(filename=filename, profile_all=mode == "all", profile_imperative=False)


def profiler_set_state(state: str = "stop") -> None:
    """The older name of `set_state`."""
    set_state(state)


def dump_profile() -> None:
    """The older name of `dump`."""
    dump()
