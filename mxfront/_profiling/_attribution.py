"""From a recorded call tree to each part's time. docs/profile.md states the rules."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from mxfront._core.accel import MODULES
from mxfront._profiling import _line_tables, _places
from mxfront._profiling._places import Origin, Place
from mxfront._profiling._tree import LIBRARY_LINE, Node

PARTS = tuple(dict.fromkeys(("user", *MODULES, "frontend", "kernels")))

_NANOSECOND = 1e-9
_ARRAY_PARTS = ("array", "indexing", "dispatch")
_ARRAY_FOLDERS = ("mxfront/ndarray/", "mxfront/numpy/", "mxfront/array_api/")
_EXPORTS = "mxfront/_core/exports.py"
_TAPE = "mxfront/ndarray/_tape.py"
_LARGE_ARRAYS = Place(Origin.NUMERIC, "large arrays", "")
_WAITING = Place(Origin.SUPPORT, "waiting", "")


@dataclass
class Call:
    """A box of the flame graph: a place, reached by one path, and its time with its callees'."""

    place: Place
    part: str
    seconds: float = 0.0
    callees: dict[tuple[Place, str], "Call"] = field(default_factory=dict)


class Spot(NamedTuple):
    """A line of one of the user's functions, and one of `_findings.Split`'s kinds of time."""

    function: Place | None  # None in a thread or process that runs none of the user's code.
    line: int
    kind: str


class Profile(NamedTuple):
    """Where a run's time went."""

    seconds: float  # By the wall clock.
    samples: int
    sampler: str
    processes: int
    accelerators: dict[str, str]
    parts: dict[str, float]  # Seconds for each of `PARTS`.
    spots: dict[Spot, float]  # The same seconds, by the user's line that was running.
    import_seconds: float
    lost_seconds: float  # In paths for which the sampler had no more room.
    convertible: dict[Place, float]  # Seconds that compiling each of our functions could remove.
    root: Call  # Without imports.


class _Context(NamedTuple):
    """What a path from the root means for a sample that ends there."""

    owner: Place | None = None  # The user's innermost function,
    line: int = 0  # and its line.
    kind: str = "library"
    part: str = "user"
    function: Place | None = None  # The front end's Python that answers for the time.
    numeric: bool = False  # Within NumPy, or within a kernel that `dispatch` could replace.
    importing: bool = False

    def entering(self, place: Place, line: int) -> "_Context":
        """Return the context within `place`, when it is called from here."""
        owner, part, function, numeric = self.owner, self.part, self.function, self.numeric
        match place.origin:
            case Origin.PROGRAM | Origin.COMPILED_PROGRAM:
                kind = "interpreter" if place.origin is Origin.PROGRAM else "compiled"
                return _Context(_places.folded(place), line or place.line, kind)
            case Origin.IMPORTER:
                return _Context(owner, self.line, importing=True)
            case Origin.PACKAGE:
                return self._within("user", "library")
            case Origin.SUPPORT if part == "user" and not numeric:
                return self._replace(kind="library")
            case Origin.NUMPY:
                return self._replace(numeric=True)
            case Origin.NUMERIC if part != "user" or numeric:
                return self._replace(numeric=True)
            case Origin.LOOP_KERNEL if part == "dispatch" and function:
                return self._replace(numeric=True)
            case Origin.NUMERIC:
                return self._within("kernels", "kernel")
            case Origin.KERNEL | Origin.LOOP_KERNEL:
                return self._within("kernels", "kernel" if self.kind == "library" else self.kind)
            # Making a result is most of an accelerator's work, and compiling a twin spares it the
            # NumPy views that it asks of the compiled `array`.
            case Origin.COMPILED if place.accelerator == "array" and part in MODULES:
                return self
            case Origin.COMPILED:
                return self._within(place.accelerator, self._kind_in_ours(place))
            case Origin.OPERATORS if part == "kernels" or numeric:
                return self
            case Origin.TWIN | Origin.FRONTEND | Origin.OPERATORS:
                is_inline = place.name.endswith(_places.COMPREHENSIONS)
                if not (is_inline and function and function.file == place.file):
                    function = place
                # A twin hands back keys that the compiled `indexing` would take itself, and has its
                # loans made in Python, where the compiled modules make their own.
                is_twins = part == "indexing" or (part in MODULES and place.file == _EXPORTS)
                caller = part if is_twins and self.function else "frontend"
                kind = self._kind_in_ours(place)
                return self._within(place.accelerator or caller, kind)._replace(function=function)
        return self

    def at_length(self, is_unlocked: bool) -> "_Context":
        """Return the context within a long native call, which may have released the GIL."""
        if not is_unlocked and (self.kind == "compiled" or self.part != "user"):
            is_copy = self.kind == "interpreter" and (self.numeric or self.part in MODULES)
            return self._replace(kind="kernel") if is_copy else self
        # Copying elements is the job of `indexing`, whose compiled module has its own loops.
        if self.numeric and self.part != "indexing":
            return self._within("kernels", "kernel")
        if self.part in MODULES:
            return self._within(self.part, "kernel")
        return self._within(self.part, "compiled" if self.kind == "compiled" else "library")

    def _within(self, part: str, kind: str) -> "_Context":
        return self._replace(part=part, kind=kind, function=None, numeric=False)

    def _kind_in_ours(self, place: Place) -> str:
        """Small calls on our arrays stay the user's kind of time, as NumPy's do."""
        if place.accelerator == "kernels":
            return "kernel"
        if place.accelerator:
            is_small = place.accelerator in _ARRAY_PARTS
        else:
            is_array = self.part != "user" or place.file.startswith(_ARRAY_FOLDERS)
            is_small = is_array and place.file != _TAPE
        return self.kind if is_small and self.kind != "kernel" else "library"


def attribute(recorded: dict[str, Any]) -> Profile:
    """Interpret what `_recording.recording` yielded."""
    nodes = [Node(*node) for node in recorded["nodes"]]
    root = Call(Place(Origin.PROGRAM, "all", ""), "user")
    parts = dict.fromkeys(PARTS, 0.0)
    spots: dict[Spot, float] = defaultdict(float)
    convertible: dict[Place, float] = defaultdict(float)
    import_seconds = 0.0
    states = [(_Context(), root)]
    for node, steps in zip(nodes, _steps(recorded["symbols"], nodes), strict=True):
        context, call = states[node.parent]
        for place, line in steps:
            context = context.entering(place, line)
            if _is_drawn(place, call, root):
                call = _callee(call, place, context.part)
        states.append((context, call))

        for ending, seconds in _endings(context, node, recorded["sampler"] == "python"):
            if ending.importing:
                import_seconds += seconds
                continue
            parts[ending.part] += seconds
            spots[Spot(ending.owner, ending.line, ending.kind)] += seconds
            if ending.function:
                convertible[ending.function] += seconds
            if ending.kind == "waiting" or ending.part != call.part:
                box = _WAITING if ending.kind == "waiting" else _LARGE_ARRAYS
                _callee(call, box, ending.part).seconds += seconds
            else:
                call.seconds += seconds

    calls = [root]
    for call in calls:
        calls += call.callees.values()
    for call in reversed(calls):
        call.seconds += sum(callee.seconds for callee in call.callees.values())

    return Profile(
        seconds=recorded["seconds"],
        samples=sum(node.samples for node in nodes),
        sampler=recorded["sampler"],
        processes=recorded["processes"],
        accelerators=recorded["accelerators"],
        parts=parts,
        spots=dict(spots),
        import_seconds=import_seconds,
        lost_seconds=recorded["lost"] * _NANOSECOND,
        convertible=dict(convertible),
        root=root,
    )


def _steps(symbols: list[Any], nodes: list[Node]) -> Iterator[list[tuple[Place, int]]]:
    """Yield the places and lines that each node stands for."""
    places = {
        number: _places.of_library(file)
        if line == LIBRARY_LINE
        else _places.of_function(file, name, line)
        for number, (file, name, line) in enumerate(symbols, 1)
    }
    addresses = defaultdict(set)
    for node in nodes:
        if node.position and symbols[node.symbol - 1][2] == LIBRARY_LINE:
            addresses[node.symbol].add(node.position)
    tables = {x: _line_tables.lines_at(places[x].file, addresses[x]) for x in addresses}
    tables = {symbol: table for symbol, table in tables.items() if any(table.values())}
    for node in nodes:
        if not node.symbol:
            yield []
        elif node.symbol in tables:
            lines = tables[node.symbol].get(node.position, ())
            steps = ((_places.of_compiled_line(file, line), line) for file, line in lines)
            yield [(place, line) for place, line in steps if place]
        else:
            yield [(places[node.symbol], node.position)]


def _endings(context: _Context, node: Node, is_blind: bool) -> Iterator[tuple[_Context, float]]:
    """Yield the context and the seconds of each sort of time that ended at a node."""
    if not (node.busy or node.idle):
        return
    long = context.at_length(is_unlocked=not node.symbol)
    # A kernel that waits is waiting for its own threads.
    wait = long if long.part == "kernels" else long._replace(kind="waiting", function=None)
    if is_blind and not node.symbol:  # To native frames, so work without the GIL is a kernel.
        long = context._replace(numeric=True).at_length(is_unlocked=True)
    prolonged = node.prolonged if node.symbol else node.busy
    for ending, time in ((context, node.busy - prolonged), (long, prolonged), (wait, node.idle)):
        if time > 0:
            yield ending, time * _NANOSECOND


def _is_drawn(place: Place, caller: Call, root: Call) -> bool:
    if place.origin is Origin.HIDDEN or (caller is root and place.file == "<string>"):
        return False
    # A run of native frames within one library or compiled function is one box.
    return (place.line > 0 and place.origin is not Origin.COMPILED_PROGRAM) or place != caller.place


def _callee(caller: Call, place: Place, part: str) -> Call:
    return caller.callees.setdefault((place, part), Call(place, part))
