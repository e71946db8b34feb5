"""Noticing random draws, since under `vmap` every example needs its own."""

import pickle
import random
import sys
from typing import Any

from mxfront._core.modes import modes


def is_random(function: Any) -> bool:
    """Say whether something is one of NumPy's random functions, or a generator's method."""
    owner = getattr(function, "__self__", None) or getattr(function, "__objclass__", function)
    return str(getattr(owner, "__module__", "")).startswith("numpy.random")


def note_draw() -> None:
    """Tell each `vmap` in progress that what one example did will not serve for the others."""
    for trace in modes.traces:
        trace.is_general = False


def global_states() -> tuple[Any, ...]:
    """Return what changes with any draw from Python's or NumPy's global generator."""
    numpys = sys.modules.get("numpy.random")
    state = numpys and numpys.get_state(legacy=False)
    return random.getstate(), pickle.dumps(state)
