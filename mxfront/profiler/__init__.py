"""MXNet's operator profiler: a trace of every operator, and a table of their times.

To learn how a whole program's time divides among the layers, run `mxfront profile` instead.
"""

from mxfront._core import pickling as _pickling
from mxfront.profiler._control import dump as dump
from mxfront.profiler._control import dump_profile as dump_profile
from mxfront.profiler._control import dumps as dumps
from mxfront.profiler._control import pause as pause
from mxfront.profiler._control import profiler_set_config as profiler_set_config
from mxfront.profiler._control import profiler_set_state as profiler_set_state
from mxfront.profiler._control import resume as resume
from mxfront.profiler._control import set_config as set_config
from mxfront.profiler._control import set_state as set_state
from mxfront.profiler._markers import Counter as Counter
from mxfront.profiler._markers import Domain as Domain
from mxfront.profiler._markers import Event as Event
from mxfront.profiler._markers import Frame as Frame
from mxfront.profiler._markers import Marker as Marker
from mxfront.profiler._markers import Task as Task

_pickling.publish(globals())
