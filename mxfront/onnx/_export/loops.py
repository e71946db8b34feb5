"""A cycle of functions as a `Loop`. Its states are just the values that some step changes."""

from collections.abc import Callable, Sequence
from itertools import combinations, count
from typing import Any, TypeAlias

from mxfront._ir.functions import Function
from mxfront._ir.lowering import Placeholder
from mxfront._ops.exporting import Unexportable
from mxfront.onnx._export.data import Unusable, contents, is_readable, leaves, mapped
from mxfront.onnx._export.joining import Joining, Kind, is_same, kind_for
from mxfront.onnx._export.memory import STALE, unchanged, undone
from mxfront.onnx._export.numbers import unwrapped
from mxfront.onnx._export.tensor import Tensor

# For each function that may come next, or None for the return: whether it does, and its arguments.
Ways: TypeAlias = dict[Function | None, tuple[Any, Sequence[Any]]]


class _Widened(Exception):
    """A step showed that the loop needs other states."""


def looped(
    walker: Joining, header: Function, args: Sequence[Any], step: Callable[[Any], Ways]
) -> Ways:
    """Write the steps from `header` back to it, and return the ways out."""
    loop = _Loop(walker, header, args, step)
    while True:  # States are only added, and their dtypes only grow.
        try:
            return loop.written()
        except _Widened:
            continue


class _Loop:
    def __init__(
        self, walker: Joining, header: Function, args: Sequence[Any], step: Callable[[Any], Ways]
    ) -> None:
        self._walker, self._header, self._args, self._step = walker, header, args, step
        self._first = leaves(args)
        self._outer = {id(each) for each in contents(args)}
        self._replaced: dict[int, Kind] = {}  # The arguments that change, by leaf.
        self._overwritten: dict[int, Any] = {}  # The arrays that stay, but are written to.
        self._lost: dict[int, Any] = {}  # Those whose values are not known after a step.
        self._extras: list[tuple[Any, Any]] = []  # The types of what only the ways out have.

    def written(self) -> Ways:
        walker = self._walker
        states = [walker.as_kind(self._first[i], kind) for i, kind in self._replaced.items()]
        states += map(walker.tracer.tensor, self._overwritten.values())
        states += [walker.blank(*each) for each in self._extras]
        outputs = walker.model.loop(None, None, states, self._body)
        for x, output in zip(
            self._overwritten.values(), outputs[len(self._replaced) :], strict=False
        ):
            x._output = output
        for x in self._lost.values():
            x._output = STALE
        starts = [self._first[i] for i in self._replaced]
        for x in starts if self._writes_to_state else ():  # It may have been any of them.
            if isinstance(x, Placeholder):
                walker.memory.write(x, STALE)
        values = {
            key: walker.of_kind(outputs[index], kind, source, *starts[index : index + 1])
            for key, (index, kind, source) in self._leaving.items()
        }
        exits: Ways = {
            key: mapped(lambda x: values.get(id(x), x), way) for key, way in self._exits.items()
        }
        return exits

    def _body(self, index: Tensor, *states: Tensor) -> tuple[Any, list[Tensor]]:
        walker, own = self._walker, list(self._first)
        with undone(self._args) as arrays:
            for (i, kind), state in zip(self._replaced.items(), states, strict=False):
                own[i] = walker.of_kind(state, kind, own[i])
            for x, state in zip(
                self._overwritten.values(), states[len(self._replaced) :], strict=False
            ):
                x._output = state
            for x in self._lost.values():
                x._output = STALE
            before, writes, position = [x._output for x in arrays], walker.memory.writes, count()
            args = mapped(lambda _: own[next(position)], self._args)
            apart = self._apart(own)
            with unchanged(args):
                self._exits = self._step(args)
            goes_on, following = self._exits.pop(self._header, (False, None))
            if following is None:
                raise Unexportable("its first step is its last")
            mapped(_same_form, args, following)
            following = leaves(following)
            if walker.memory.writes > writes and apart - self._apart(following):
                raise Unexportable("it writes to arrays that come to share memory")
            self._writes_to_state = any(
                isinstance(own[i], Placeholder) and own[i]._output is not state
                for i, state in zip(self._replaced, states, strict=False)
            )
            self._widen(
                own,
                following,
                [x for x, old in zip(arrays, before, strict=True) if x._output is not old],
            )
            results = [walker.as_kind(following[i], kind) for i, kind in self._replaced.items()]
            results += [x._output for x in self._overwritten.values()]
            return unwrapped(goes_on), self._with_extras(results)

    def _apart(self, values: list[Any]) -> set[tuple[int, int]]:
        """Return the pairs of arrays that are sure to share no memory."""
        family = self._walker.memory.family
        families = [family(x) if isinstance(x, Placeholder) else [] for x in values]
        return {
            (i, j) for i, j in combinations(range(len(values)), 2) if families[i] is not families[j]
        }

    def _widen(self, own: list[Any], following: list[Any], changed: list[Any]) -> None:
        earlier = dict(self._replaced), len(self._overwritten), len(self._lost)
        for i, (a, b) in enumerate(zip(own, following, strict=True)):
            if not is_same(a, b):
                if (kind := kind_for(a, b)) is None:
                    raise Unexportable("a step gives a value another type or number of axes")
                self._replaced[i] = kind
        for x in changed:
            (self._lost if isinstance(x._output, Unusable) else self._overwritten)[id(x)] = x
        if earlier != (self._replaced, len(self._overwritten), len(self._lost)):
            for key in self._lost:
                self._overwritten.pop(key, None)
            raise _Widened
        if not self._exits:
            raise Unexportable("it never ends")

    def _with_extras(self, results: list[Tensor]) -> list[Tensor]:
        """Add what the ways out need, and is no state already."""
        places, count = {x: i for i, x in enumerate(results)}, len(results)
        self._leaving: dict[int, tuple[int, Kind, Any]] = {}
        if len(self._exits) == 1:
            self._exits = {key: (True, args) for key, (_, args) in self._exits.items()}
        for value in leaves(list(self._exits.values())):
            if is_readable(value) and id(value) not in self._outer and (kind := kind_for(value)):
                x = self._walker.as_kind(value, kind)
                if x not in places:
                    places[x] = len(results)
                    results.append(x)
                self._leaving[id(value)] = places[x], kind, value
        extras = [(x.dtype, x.fixed) for x in results[count:]]
        if [(a, len(b)) for a, b in extras] != [(a, len(b)) for a, b in self._extras]:
            self._extras = extras
            raise _Widened
        return results


def _same_form(a: Any, b: Any) -> Any:
    if len(contents(a)) > 1 or len(contents(b)) > 1 or len(leaves(a)) != len(leaves(b)):
        raise Unexportable("a step gives data another form")
    return a
