"""Noticing random draws, since under `vmap` every example needs its own."""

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
