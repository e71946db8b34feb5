"""What the transformations in progress need to hear from the arrays.

`grad` must know that no gradient leaves the tape unnoticed. `vmap` runs its function on one example
and notes every step, so it must know when the function looks at that example's elements.
"""

import weakref
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from mxfront._core.accel import array
from mxfront._core.errors import MXNetError
from mxfront._core.modes import ModeScope, modes
from mxfront._ir.graph import Entry, Node
from mxfront._ops import keys


class Scope:
    """The span of a `with` block in which a transformation records its function."""

    def __init__(self) -> None:
        # The places of the arguments that it differentiates, and any that are known to lead there.
        self.variables: set[Node] = set()
        self.inert: set[Node] = set()  # Nodes that are known to lead to no scope's variables.
        self.is_recorded = modes.recording  # By the program, or by another transformation.
        self.is_first_order = False  # Its backward pass will be neither recorded nor mapped.

    def __enter__(self) -> Self:
        self._outer = modes.scopes, modes.traces
        modes.recording, modes.scopes = True, (*modes.scopes, self)
        return self

    def __exit__(self, *exception: object) -> None:
        modes.recording, (modes.scopes, modes.traces) = self.is_recorded, self._outer


class Step(NamedTuple):
    """A call with a mapped input. Each input is an entry if it is mapped, and else its value."""

    plan: Any
    inputs: tuple[Any, ...]


class Trace(Scope):
    """A scope that notes all that depends on some `mapped` arrays, be it integers or bools."""

    def __init__(self) -> None:
        super().__init__()
        self.steps: dict[Node, Step | None] = {}  # In order. The mapped arrays have None.
        self.is_general = True  # The same steps would serve for any other example.
        self.written: dict[int, weakref.ref[Any]] = {}  # The arrays that took mapped values.
        self.viewed: list[tuple[Any, int]] = []  # See `note_view`: storages and their versions.

    def __enter__(self) -> Self:
        super().__enter__()
        modes.traces = (*modes.traces, self)
        return self

    def maps(self, value: object) -> bool:
        """Say whether a value is an array that differs from one example to the next."""
        entry = getattr(value, "_entry", None)
        return entry is not None and entry[0] in self.steps

    def note(self, node: Node, inputs: Sequence[Any]) -> None:
        """Hear of a new node on the tape. The `dispatch` accelerator calls this."""
        mapped = [source in self.steps for source, _ in node.inputs]
        if not any(mapped):
            return
        plan = node.saved[0]
        if plan.written or (plan.data_dependent and not _has_fixed_size(plan, mapped)):
            self.is_general = False
        given = zip(mapped, node.inputs, inputs, strict=True)
        self.steps[node] = Step(plan, tuple(e if is_it else kept(x) for is_it, e, x in given))


def _has_fixed_size(plan: Any, mapped: Sequence[bool]) -> bool:
    """Say whether a call that has no rule for its shape gives the same one for all examples."""
    has_mask = any(
        m and dtype is np.bool_ for m, dtype in zip(mapped[1:], plan.dtypes[1:], strict=False)
    )
    return plan.operation.op in (keys._index, keys._locate) and not has_mask


def kept(value: Any) -> Any:
    """Return an array with the values that one has now, at the place on the tape that it has."""
    if not isinstance(value, array.Array):
        return value
    result = array.held(value)
    result._entry = value._entry
    return result


def is_mapped(value: object) -> bool:
    """Say whether a value is an array that some `vmap` in progress follows."""
    return bool(modes.traces) and any(trace.maps(value) for trace in modes.traces)


def look_at(*values: object) -> None:
    """Declare that what happens next may depend on the elements of some arrays."""
    for trace in modes.traces:
        if any(map(trace.maps, values)):
            trace.is_general = False


def note_view(source: Any) -> None:
    """Declare a view of an array that no trace could follow through a write to that memory."""
    for trace in modes.traces:
        trace.viewed.append((source._storage, source._storage.version))


def leave_tape() -> None:
    """Declare that what happens next is not recorded, so that no `vmap` can follow it."""
    for trace in modes.traces:
        trace.is_general = False


def would_lose_gradient(values: Iterable[Any], *, of_any_tape: bool) -> bool:
    """Look at some arrays, and say whether a result that is computed off the tape loses a gradient.

    Only those of the transformations count, unless it is `of_any_tape`.
    """
    if not modes.recording:
        return False
    entries = []
    for value in values:
        look_at(value)
        if value._entry is not None and issubclass(value._type, np.inexact):
            entries.append(value._entry)
    if not modes.scopes:
        return of_any_tape and any(node.saved is not None for node, _ in entries)
    return _varies(entries, of_any_tape and modes.scopes[0].is_recorded)


def is_varying(entry: Entry) -> bool:
    """Say whether a gradient can flow from an entry to a variable of some transformation."""
    return _varies([entry], False)


def _varies(entries: list[Entry], counts_leaves: bool) -> bool:
    """Say whether a gradient can flow from some entries to a variable."""
    known = [scope.variables for scope in modes.scopes if scope.variables]
    if not (known or counts_leaves):
        return False
    inert = set() if counts_leaves else modes.scopes[-1].inert
    readers: dict[Node, Any] = {}  # For each node that was seen, the one from which it was reached.
    todo: list[tuple[Any, Any]] = [(node, None) for node, _ in entries]
    while todo:
        node, reader = todo.pop()
        if node in readers or node in inert or node.saved is None:
            continue
        readers[node] = reader
        for variables in known:
            if node in variables:
                while node := readers[node]:  # So that no path is walked twice.
                    variables.add(node)
                return True
        if node.operation is not None:
            rules = node.saved[0].derivatives
            todo += [(node.inputs[i][0], node) for rule in rules for i in rule.targets]
        elif counts_leaves and node.saved.grad is not None:
            return True
    inert.update(readers)
    return False


def take_out(value: Any, how: str) -> None:
    """Declare that an array's elements are to leave it, which must not drop a gradient."""
    if modes.scopes and would_lose_gradient([value], of_any_tape=False):
        raise MXNetError(
            f"{how} would lose the gradient of an array that is being differentiated: "
            "compute with arrays and their own functions, or use its detach()"
        )


def unwatched() -> ModeScope:
    """Return the scope in which to compute values whose place on the tape is given afterwards."""
    return ModeScope(recording=False, scopes=(), traces=())
