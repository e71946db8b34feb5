"""What a contender's process runs. There is a module for each API, and in it a function a job.

A job takes the library, the name of a variant and the case's arguments, and returns a `Work`.
These modules also run under MXNet's old NumPy, and import little, since their start may be timed.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple


class Work(NamedTuple):
    """A call that returns once it has computed its arrays, and a way to make them NumPy's.

    The results of the first `checked_calls` calls are compared between contenders.
    """

    call: Callable[[], list[Any]]
    to_numpy: Callable[[Any], Any] = lambda array: array
    checked_calls: int = 1


def int8_prefix(inputs: str, maker: str) -> str:
    """How the paths of a quantised model begin. It lies beside the inputs that calibrated it."""
    return f"{Path(inputs).with_suffix('')}-int8-{maker}"
