"""Note which compiled modules a process uses, each as a line of a file that all processes share.

A line is written as soon as it is known, since a worker may end without running exit handlers.
Each Python of a compared program loads this at its start, without mxfront.
"""

import json
import sys
import threading
from collections import defaultdict
from collections.abc import Callable
from time import perf_counter
from types import FrameType
from typing import Any

KERNELS = "mxfront._cy.kernels"
_USERS_OF_KERNELS = ("mxfront._backends.cpu.declaring", "mxfront._cy.numeric")
OUR_TWINS = "mxfront._py."
_IMPORT = "<module>"


def start(order: str) -> None:
    """Carry out an order in JSON: the file, and the seconds from which a twin counts.

    Without seconds, the run is a compiled one, and only the first use of the C kernels is noted.
    """
    file, seconds = json.loads(order)

    def note(name: str) -> None:
        with open(file, "a", encoding="utf-8") as lines:
            lines.write(f"{name}\n")

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "import" and arguments[0] in _USERS_OF_KERNELS:
            note(KERNELS)

    if seconds is None:
        sys.addaudithook(audit)
    else:
        tracer = _tracer(seconds, note)
        threading.settrace(tracer)
        sys.settrace(tracer)


def _tracer(enough: float, note: Callable[[str], None]) -> Callable[..., Any]:
    """Return a trace function that notes each twin once its calls have taken `enough` seconds."""
    spent: dict[str, float] = defaultdict(float)
    noted: set[str] = set()
    within: set[tuple[int, str]] = set()  # Each thread's twins that are being timed.

    def on_call(frame: FrameType, *_: object) -> Callable[..., Any] | None:
        owner = _owner(frame)
        if not owner or owner in noted:
            return None
        thread = threading.get_ident()
        if (thread, owner) in within or (thread, _IMPORT) in within:
            return None
        within.add((thread, owner))
        frame.f_trace_lines = False
        began = perf_counter()

        def on_event(_frame: FrameType, event: str, _value: object) -> Callable[..., Any]:
            if event == "return":
                within.discard((thread, owner))
                spent[owner] += perf_counter() - began
                if spent[owner] >= enough and owner != _IMPORT:
                    noted.add(owner)
                    note(owner)
            return on_event

        return on_event

    return on_call


def _owner(frame: FrameType) -> str | None:
    """The twin that a call belongs to. What mxfront does as it is imported counts for none."""
    name = str(frame.f_globals.get("__name__"))
    if frame.f_code.co_name == _IMPORT:
        return _IMPORT if name.partition(".")[0] == "mxfront" else None
    if name.startswith(OUR_TWINS) or frame.f_globals.get("__twin__"):
        return name
    # The operators' own NumPy kernels stand in for the C ones.
    return f"{OUR_TWINS}kernels" if name.startswith("mxfront._ops.") else None
