"""MXNet's operator profiler: a trace of every operator, and a table of their times.

To learn how a whole program's time divides among the layers, run `mxfront profile` instead.
"""

from mxfront import _pickling
from mxfront.profiler._control import (
    dump,
    dump_profile,
    dumps,
    pause,
    profiler_set_config,
    profiler_set_state,
    resume,
    set_config,
    set_state,
)
from mxfront.profiler._markers import Counter, Domain, Event, Frame, Marker, Task

__all__ = [
    "Counter",
    "Domain",
    "Event",
    "Frame",
    "Marker",
    "Task",
    "dump",
    "dump_profile",
    "dumps",
    "pause",
    "profiler_set_config",
    "profiler_set_state",
    "resume",
    "set_config",
    "set_state",
]

_pickling.publish(globals())
