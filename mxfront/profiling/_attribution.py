"""From a recorded call tree to each part's time. docs/profile.md states the rules."""

from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from mxfront._accel import MODULES
from mxfront.profiling import _places
from mxfront.profiling._places import Origin, Place

PARTS = tuple(dict.fromkeys(("user", *MODULES, "frontend", "kernels")))
IMPORTS = "imports"

_PYTHON_STEP, _NATIVE_STEP = 0, 1
_NANOSECOND = 1e-9
_COMPREHENSIONS = ("<listcomp>", "<dictcomp>", "<setcomp>", "<genexpr>")
_UNKNOWN = Place(Origin.SUPPORT, "unknown (native)", "")


@dataclass
class Call:
    """A box of the flame graph: a place, reached by one path, and its time with its callees'."""

    place: Place
    part: str
    seconds: float = 0.0
    callees: dict[tuple[Place, str], "Call"] = field(default_factory=dict)


class Profile(NamedTuple):
    """Where a run's time went."""

    seconds: float  # By the wall clock.
    samples: int
    accelerators: dict[str, str]
    parts: dict[str, float]  # Seconds for each of `PARTS`.
    import_seconds: float
    waiting_seconds: float  # Of `parts`, how long the program slept or was blocked.
    lost_seconds: float  # In paths for which the sampler had no more room.
    convertible: dict[Place, float]  # Seconds that compiling each function could at most remove.
    root: Call  # Without imports.
    own: dict[Place, dict[str, float]]  # Each of the user's functions' seconds, by kind.


class _Context(NamedTuple):
    """What a path from the root means for a sample that ends there."""

    part: str = "user"
    function: Place | None = None  # The front end's Python that answers for the time.
    numeric: bool = False  # Within NumPy, or within a kernel that `dispatch` could replace.
    unlocked: bool = False
    importing: bool = False

    def entering(self, place: Place) -> "_Context":
        """Return the context within `place`, when it is called from here."""
        part, function, numeric, _, importing = self
        match place.origin:
            case Origin.PROGRAM:
                return _Context()
            case Origin.IMPORTER:
                return _Context(importing=True)
            case Origin.PACKAGE:
                return _Context(importing=importing)
            case Origin.NUMERIC if part != "user":
                return self._replace(numeric=True)
            case Origin.LOOP_KERNEL if part == "dispatch" and function:
                return self._replace(numeric=True)
            case Origin.NUMERIC | Origin.KERNEL | Origin.LOOP_KERNEL:
                return _Context("kernels", importing=importing)
            # Making a result is most of an accelerator's work, and compiling a twin spares it the
            # NumPy views that it asks of the compiled `array`.
            case Origin.COMPILED if place.accelerator == "array" and part in MODULES:
                return self
            case Origin.COMPILED:
                return _Context(place.accelerator, importing=importing)
            case Origin.OPERATORS if part == "kernels" or numeric:
                return self
            case Origin.TWIN | Origin.FRONTEND | Origin.OPERATORS:
                is_inline = place.name.endswith(_COMPREHENSIONS)
                if not (is_inline and function and function.file == place.file):
                    function = place
                # The twin hands back keys that the compiled `indexing` would take itself.
                caller = part if part == "indexing" and self.function else "frontend"
                return _Context(place.accelerator or caller, function, importing=importing)
        return self

    def unlocking(self) -> "_Context":
        """Return the context once the GIL is released: for a long loop, or in order to wait."""
        # Copying elements is the job of `indexing`, whose compiled module has its own loops.
        is_kernel = self.numeric and self.part != "indexing"
        part = "kernels" if is_kernel else self.part
        return self._replace(part=part, function=None, unlocked=True)


def attribute(recorded: dict[str, Any]) -> Profile:
    """Interpret what `_recording.recording` yielded."""
    functions = [_places.of_function(*function) for function in recorded["functions"]]
    libraries, nodes = recorded["libraries"], recorded["nodes"]
    starts = [start for start, _, _ in libraries]

    def library_at(address: int) -> Place:
        start, end, file = libraries[bisect_right(starts, address) - 1]
        return _places.of_library(file) if start <= address < end else _UNKNOWN

    # While other threads work, the main one's wait for them is not time of its own.
    all_idle = sum(idle for *_, idle in nodes)
    own_idle = max(0.0, 1 - recorded["other_threads"] / all_idle) if all_idle else 0.0

    root = Call(Place(Origin.PROGRAM, "all", ""), "user")
    parts = dict.fromkeys((*PARTS, IMPORTS), 0.0)
    convertible: dict[Place, float] = defaultdict(float)
    waiting = 0.0
    own: dict[Place, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    owners: list[Place | None] = [None]
    contexts, calls, totals = [_Context()], [root], [0.0]
    for parent, kind, payload, _, busy, idle in nodes:
        context, call, owner = contexts[parent], calls[parent], owners[parent]
        if kind in (_PYTHON_STEP, _NATIVE_STEP):
            place = functions[payload - 1] if kind == _PYTHON_STEP else library_at(payload)
            context = context.entering(place)
            is_inline = place.name.endswith((*_COMPREHENSIONS, "<lambda>"))
            if place.origin is Origin.PROGRAM and not (is_inline and owner):
                owner = place
            if _is_drawn(place, call, root):
                call = _callee(call, place, context.part)
        else:
            context = context.unlocking()
            if context.part != call.part:
                call = _callee(call, Place(Origin.NUMERIC, "large arrays", ""), context.part)

        seconds = (busy + idle * own_idle) * _NANOSECOND
        parts[IMPORTS if context.importing else context.part] += seconds
        if context.importing:
            seconds = 0.0
        elif context.function and seconds:
            convertible[context.function] += seconds
        elif context.unlocked and context.part != "kernels":
            waiting += idle * own_idle * _NANOSECOND
        if owner and seconds:
            unlocked = "kernel" if context.part == "kernels" else "waiting"
            own[owner][unlocked if context.unlocked else "interpreter"] += seconds
        owners.append(owner)
        contexts.append(context)
        calls.append(call)
        totals.append(seconds)

    for number in range(len(nodes), 0, -1):
        parent = nodes[number - 1][0]
        totals[parent] += totals[number]
        if calls[number] is not calls[parent]:
            calls[number].seconds += totals[number]
    root.seconds = totals[0]

    import_seconds = parts.pop(IMPORTS)
    return Profile(
        seconds=recorded["seconds"],
        samples=sum(samples for _, _, _, samples, _, _ in nodes),
        accelerators=recorded["accelerators"],
        parts=parts,
        import_seconds=import_seconds,
        waiting_seconds=waiting,
        lost_seconds=recorded["lost"] * _NANOSECOND,
        convertible=dict(convertible),
        root=root,
        own=own,
    )


def _is_drawn(place: Place, caller: Call, root: Call) -> bool:
    if place.origin is Origin.HIDDEN or (caller is root and place.file == "<string>"):
        return False
    # A run of native frames within one library is one box.
    return place.line > 0 or place != caller.place


def _callee(caller: Call, place: Place, part: str) -> Call:
    return caller.callees.setdefault((place, part), Call(place, part))
