"""The hook that times a program from its first line to its end."""

import gc
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

from mxfront._core.accel import accelerators


@contextmanager
def stopwatch() -> Iterator[dict[str, Any]]:
    """Yield the run's `seconds` by the wall clock, and the `accelerators` that it had.

    `twins` are the user's compiled modules that ran their Python instead, each with its file.
    """
    result: dict[str, Any] = {"accelerators": accelerators()}
    gc.collect()  # Or what the imports left behind would decide when the next collection falls.
    start = time.perf_counter()
    yield result
    result["seconds"] = time.perf_counter() - start
    # Any other access would wake a module that loads lazily.
    spaces = [vars(each) for each in sys.modules.copy().values() if type(each) is ModuleType]
    result["twins"] = {
        space["__name__"]: space["__twin__"]
        for space in spaces
        if space.get("__twin__") and space["__twin__"] == space.get("__file__")
    }
