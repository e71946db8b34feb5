"""`vmap`: what a loop over examples and a `stack` give, from one call of each operator.

The function runs on the first two examples, with its steps noted. If it did the same for both,
never looked at their elements, and the second call had no `effects`, then `replay` takes those
steps for all. Otherwise the loop goes on.
"""

import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from mxfront._ops.registry import Function
from mxfront.graph._transformations import arrays, trees
from mxfront.graph._transformations.effects import Watch
from mxfront.graph._transformations.replay import Program, example_of, stacked
from mxfront.graph._transformations.transformed import Transformed
from mxfront.ndarray._calls import F
from mxfront.ndarray._scopes import Trace, kept

# From one example of each mapped array to the leaves of the result, as arrays.
_Body: TypeAlias = Callable[..., list[Any]]


def _traced(body: _Body, examples: Sequence[Any]) -> tuple[list[Any], Program | None]:
    """Return the results for one example, and the program of its steps if that serves for any."""
    trace, given = Trace(), list(map(arrays.own_copy, examples))
    roots = [x._entry for x in given]
    trace.steps.update(dict.fromkeys(node for node, _ in roots))
    with trace:
        results = list(map(kept, body(*given)))
    del given
    # What outlives the call must be left as the loop would leave it.
    has_effects = any(reference() is not None for reference in trace.written.values())
    has_stale_view = any(storage.version != version for storage, version in trace.viewed)
    is_general = trace.is_general and not has_effects and not has_stale_view
    return results, Program(trace, roots, results) if is_general else None


class _Loop:
    """The results of a function on the examples of some arrays, as far as it has run."""

    def __init__(self, body: _Body, batches: Sequence[Any]) -> None:
        self._body, self._batches, self._size = body, batches, len(batches[0])
        self.rows: list[list[Any]] = []

    def _next(self) -> list[Any]:
        if self._size:
            return [example_of(x, len(self.rows)) for x in self._batches]
        return [arrays.made(np.ones(x.shape[1:], x._type), x) for x in self._batches]

    def trace(self) -> Program | None:
        """Run on the next example, and return the program of that run if it serves for any."""
        results, program = _traced(self._body, self._next())
        self.rows.append(results)
        return program

    def finish(self, program: Program | None) -> list[Any]:
        """Return the results for all the examples, by a program or else one at a time."""
        if not self._size:
            return [arrays.made(np.empty((0, *x.shape), x._type), x) for x in self.rows[0]]
        if program:
            return program.run(self._batches)
        while len(self.rows) < self._size:
            self.rows.append(list(map(kept, self._body(*self._next()))))
        return list(map(stacked, zip(*self.rows, strict=True)))


def over_rows(body: _Body, batch: Any) -> list[Any]:
    """Return the stacked results of a function that does the same whenever it is called."""
    loop = _Loop(body, [batch])
    return loop.finish(None if len(batch) == 1 else loop.trace())


def _axis(axis: Any, rank: int, role: str) -> int:
    if not -rank <= operator.index(axis) < rank:
        raise ValueError(f"vmap: {role} has {axis} for an array with {rank} axes")
    return int(axis % rank)


def _moved(value: Any, source: int, destination: int) -> Any:
    order = [axis for axis in range(value.ndim) if axis != source]
    order.insert(destination, source)
    return value if source == destination else F.transpose(value, axes=order)


def _batches(leaves: Sequence[Any], axes: Sequence[Any]) -> list[Any]:
    """Return the mapped arrays, each with the examples along its first axis."""
    batches = []
    for leaf, axis in zip(leaves, axes, strict=True):
        if axis is not None:
            value = arrays.as_array(leaf, "to map over in vmap")
            batches.append(_moved(value, _axis(axis, value.ndim, "in_axes"), 0))
    sizes = sorted({len(x) for x in batches})
    if len(sizes) != 1:
        raise ValueError(f"vmap: expected mapped axes of one size, got {sizes or 'none'}")
    return batches


def _mapped(in_axes: Any, out_axes: Any, function: Function, args: Any, kwargs: Any) -> Any:
    leaves = trees.leaves((args, kwargs))
    axes = trees.spread(in_axes, args, "in_axes") + [0] * len(trees.leaves(kwargs))
    batches = _batches(leaves, axes)
    forms: list[Any] = []

    def body(*examples: Any) -> list[Any]:
        remaining, pairs = iter(examples), iter(zip(leaves, axes, strict=True))

        def argument(tree: Any) -> Any:
            own = [next(pairs) for _ in trees.leaves(tree)]
            if all(axis is None for _, axis in own):
                return arrays.adopted(tree)
            items = (arrays.adopted(x) if axis is None else next(remaining) for x, axis in own)
            return trees.filled(tree, items)

        given = list(map(argument, args))
        result = function(*given, **{name: argument(x) for name, x in kwargs.items()})
        forms[1:] = [trees.form(result)]
        if repr(forms[-1]) != repr(forms[0]):  # The order of a dict counts too.
            raise ValueError(f"vmap: expected results of one form, got {forms!r:.300}")
        return [arrays.as_array(x, "as the result in vmap") for x in trees.leaves(result)]

    loop = _Loop(body, batches)
    program = loop.trace() if len(batches[0]) not in (1, 2) else None
    if program and len(batches[0]):
        with Watch(function, args, kwargs) as watch:  # Not the first call, which fills caches.
            second = loop.trace()
        if not program.is_like(second) or watch.saw_effects():
            program = None
    results = arrays.apart(loop.finish(program), batches)
    placed = map(_placed, results, trees.spread(out_axes, forms[0], "out_axes"))
    return trees.filled(forms[0], map(arrays.released, placed))


def _placed(result: Any, axis: Any) -> Any:
    """Return a result with its examples along an axis; for None, the one that they all are."""
    if axis is not None:
        return _moved(result, 0, _axis(axis, result.ndim, "out_axes"))
    values = result._view
    if not np.array_equal(values[1:], values[:-1], equal_nan=values.dtype.kind in "fc") or not len(
        values
    ):
        raise ValueError("vmap: out_axes has None for a result that differs between the examples")
    return example_of(result, 0)


def vmap(fun: Function, in_axes: Any = 0, out_axes: Any = 0) -> Transformed:
    """Return the function that applies `fun` to each example of a batch, and stacks the results.

    `in_axes` says along which axis the arguments by position have their examples, with None for one
    that they all share. `out_axes` says where the results get theirs. Each is one value for all, or
    a tree that has one for each branch. Arguments by name are mapped along their first axis.
    """
    for axis in trees.leaves((in_axes, out_axes)):
        operator.index(axis)
    return Transformed("vmap", partial(_mapped, in_axes, out_axes), fun)
