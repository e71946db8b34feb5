"""The ambient state under which operators run."""

import contextvars
import threading
from typing import Any, Self

import numpy as np


class Modes(threading.local):
    """Whether this thread is recording operators on the tape, training, and running a graph."""

    recording = False
    training = False
    in_graph = False  # It is kept up only while operations are observed.
    symbolic = False  # Functions of `mx.np` make symbols, even from no symbol.
    tracing = False  # Symbols stand for the arrays of a block, which must get the eager result.
    lowering: Any = None  # What makes nodes of the operators that a function of `mx.np` calls.
    np_shape = False  # In a shape that a user gives, 0 and () are real, and -1 is unknown.
    np_array = False  # Gluon makes arrays of `mx.np`.
    rule_dialect: Any = None  # While gradient rules run: that of what is being differentiated.
    generator: Any = None  # What random operators draw from, while a recorded call is repeated.
    scopes: tuple[Any, ...] = ()  # The transformations in progress, from the outermost.
    traces: tuple[Any, ...] = ()  # Those of them that are told of each new node on the tape.


modes = Modes()

# Whether `mx.np` promotes as NumPy does, which it must within a call such as `numpy.dot(x, y)`.
AS_NUMPY = contextvars.ContextVar("AS_NUMPY", default=False)

# Kernels overflow and divide by zero silently, as MXNet's do. Running one in a copy of this
# context costs a twentieth of what entering `np.errstate` does.
QUIET = contextvars.Context()
QUIET.run(np.seterr, all="ignore")


class switched:
    """Sets this thread's modes for the span of a `with` block. None leaves a mode as it is."""

    def __init__(self, recording: bool | None, training: bool | None) -> None:
        self._wanted = recording, training
        self._earlier: list[tuple[bool, bool]] = []

    def __enter__(self) -> None:
        self._earlier.append((modes.recording, modes.training))
        recording, training = self._wanted
        if recording is not None:
            modes.recording = bool(recording)
        if training is not None:
            modes.training = bool(training)

    def __exit__(self, *exception: object) -> None:
        modes.recording, modes.training = self._earlier.pop()


class ModeScope:
    """Like `switched`, for any modes by name. It is slower, so calls on arrays do not use it."""

    def __init__(self, **wanted: Any) -> None:
        self._wanted = wanted
        self._earlier: list[dict[str, Any]] = []

    def __enter__(self) -> Self:
        self._earlier.append({name: getattr(modes, name) for name in self._wanted})
        vars(modes).update(self._wanted)
        return self

    def __exit__(self, *exception: object) -> None:
        vars(modes).update(self._earlier.pop())
