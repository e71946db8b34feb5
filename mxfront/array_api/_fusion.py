"""A fused chain of ufuncs as one step on the tape, whose gradient is a fused chain again.

`_chains` says what a `program` is, and derives its backward pass.
"""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from mxfront._core.accel import array, dispatch, numeric
from mxfront._core.modes import QUIET
from mxfront._ir.graph import Entry, Node
from mxfront._ops import keys
from mxfront._ops.attribute_types import AnyDType, Ints, Nested
from mxfront._ops.composites import primitive
from mxfront._ops.derivative import NEEDED, Ops
from mxfront._ops.inference import NOTHING, Claims, Shapes, dtype_attribute, is_complete
from mxfront._ops.operation import Operation, bind
from mxfront._ops.registry import Array, Attrs
from mxfront.array_api._chains import FUNCTIONS, Backward, backward_of
from mxfront.array_api._followed.operands import xp
from mxfront.ndarray import _places
from mxfront.ndarray._parts import STEPS, Parts

_MOST_WINDOWS = 16  # A window is large if no more than so many like it make up its array.


def _shape(inputs: Shapes, outputs: Shapes, *, summed: Ints, keepdims: bool) -> Claims:
    if not all(map(is_complete, inputs)):
        return NOTHING
    sizes = enumerate(np.broadcast_shapes(*inputs))  # type: ignore[arg-type]
    return (), [tuple(1 if i in summed else n for i, n in sizes if keepdims or i not in summed)]


@primitive(infer=_shape, dtype=dtype_attribute, axisless=True)
def _formula(
    *operands: Array, program: Nested, varied: Ints, summed: Ints, keepdims: bool, dtype: AnyDType
) -> Any:
    """Run a chain of ufuncs, and sum its result over some axes."""
    values = list(operands)
    for name, _, *reads in program:
        if name == "scalar_power":
            values.append(values[reads[0]] ** reads[1])
        elif name in FUNCTIONS:
            values.append(FUNCTIONS[name](*map(values.__getitem__, reads)))
        else:
            raise ValueError(f"expected the name of a ufunc, got {name!r:.40}")
    return np.sum(values[-1], summed, keepdims=keepdims)


@lru_cache(1024)
def _operation(**attrs: object) -> Operation:
    return bind(_formula, attrs)


def record(inputs: list[Any], result: Any, **attrs: object) -> None:
    """Put on the tape that `_formula` gave a result."""
    dispatch.record(_operation(**attrs, dtype=result._type), inputs, [result])


def record_window(shape: Ints, steps: Ints, start: int, inputs: Sequence[Any], output: Any) -> None:
    """Put on the tape that a window of the first input was read, or a second written to it."""
    place = _places.window(shape, steps, start, output)
    operation = place.operation(keys._index if len(inputs) == 1 else keys._put)
    dispatch.record(operation, (*inputs, *place.indices), (output,))


def _backward(attrs: Attrs, shapes: Sequence[Ints], targets: Nested = None) -> Backward:
    """Return the backward pass for inputs, and a result, of some shapes."""
    targets = tuple((i, i) for i in attrs["varied"]) if targets is None else targets
    return backward_of(
        attrs["program"], tuple(x == () for x in shapes), targets, not attrs["summed"]
    )


NEEDED[_formula] = lambda attrs, count: _backward(attrs, [()] * (count + 1)).reads
_whole_of = lru_cache(1024)(np.broadcast_shapes)


def _terms(
    backward: Backward, values: Sequence[Any], grad: Any, shapes: list[Ints], summed: Ints
) -> Iterator[tuple[int, Any]]:
    """Yield the targets and their gradients. One that needs no sum may be pending."""
    whole = _whole_of(*shapes)
    if summed:
        grad = grad.reshape([1 if axis in summed else size for axis, size in enumerate(whole)])
    terms = backward(values[:-1], values[-1], grad)
    # The largest come first, since the others are often just their sums.
    for position in sorted(terms, key=lambda each: shapes[each] != whole):
        yield position, _summed_to(terms[position], shapes[position], whole)


def _summed_to(term: Any, shape: Ints, whole: Ints) -> Any:
    if getattr(term, "sizes", None) != whole and getattr(term, "shape", None) != whole:
        term = numeric.defer(xp.multiply, term, xp.broadcast_to(np.True_, whole))
    if shape == whole:
        return term
    added = len(whole) - len(shape)
    axes = tuple(axis for axis in range(len(whole)) if axis < added or shape[axis - added] == 1)
    return numeric.defer(xp.sum, term, axes, keepdims=True).reshape(shape)


@_formula.gradient("operands")
def _(F: Ops, grad: Any, out: Any, operands: Any, operands_like: Any, *, program: Nested,
      varied: Ints, summed: Ints) -> list[Any]:  # fmt: skip
    attrs = {"program": program, "varied": varied, "summed": summed}
    shapes = [like.shape for like in operands_like]
    terms = _terms(_backward(attrs, [*shapes, grad.shape]), [*operands, out], grad, shapes, summed)
    found = QUIET.copy().run(lambda: {i: numeric.settle_value(term) for i, term in terms})
    return list(map(found.get, range(len(operands))))


def _pass_on(parts: Parts, node: Node, frame: Any, grad: Any, live: set[Node]) -> None:
    """Like the rule, but add each gradient to its total in the pass that computes it.

    That of a large window goes straight to the array that the window is of.
    """
    (plan, values), attrs = frame, node.operation.attrs
    homes = {
        i: _home_of(parts, node.inputs[i]) for i in attrs["varied"] if node.inputs[i][0] in live
    }
    firsts: dict[Any, int] = {}
    targets = tuple((i, firsts.setdefault(home, i)) for i, home in homes.items())
    backward = _backward(attrs, plan.shapes, targets)
    for position, term in _terms(backward, values, grad, plan.shapes[:-1], attrs["summed"]):
        entry, window = homes[position]
        if window:
            _add_to_window(parts, entry, term, node.inputs[position][0], grad._context)
        elif isinstance(term, array.Array):
            parts.add(entry, term, False)
        elif entry in parts.owned:
            numeric.defer(xp.add, parts.gradients[entry], term, out=parts.gradients[entry])
        else:
            earlier = parts.gradients.pop(entry, None)
            term = term if earlier is None else numeric.defer(xp.add, earlier, term)
            total, is_new = numeric.settle_value(term), earlier is not None
            parts.add(entry, total, total._contiguous and (is_new or position in backward.unshared))
    # A gradient that was only passed on, to one input, is now as much that one's own.
    if (node, 0) in parts.owned and (node, 0) not in parts.wanted:
        totals = {entry: parts.gradients.get(entry) for entry, _ in homes.values()}
        heirs = [e for e, total in totals.items() if getattr(total, "_storage", 0) is grad._storage]
        parts.owned.update(heirs if len(heirs) == 1 else ())


STEPS[_formula] = lambda *args: QUIET.copy().run(_pass_on, *args)


def _home_of(parts: Parts, entry: Entry) -> tuple[Entry, Any]:
    """Return the entry to add an entry's gradient to, and the window of it if it is another."""
    node = entry[0]
    if node.operation is None or node.operation.op is not keys._index or entry in parts.wanted:
        return entry, None
    (plan, values), key = node.saved, node.operation.attrs["key"]
    if not keys.is_window(key):
        return entry, None
    is_small = _MOST_WINDOWS * math.prod(key[1]) < math.prod(plan.shapes[0])
    if is_small and node.inputs[0] not in parts.gradients:  # The zeros may yet be spared.
        return entry, None
    return node.inputs[0], (key, values[1]._view.item())


def _add_to_window(parts: Parts, entry: Entry, term: Any, read: Node, context: Any) -> None:
    (plan, (_, start, _)), key = read.saved, read.operation.attrs["key"]
    is_first = entry not in parts.gradients and key[2] == keys.steps_of(key[1])

    def make() -> Any:
        with context:
            return (xp.empty if is_first else xp.zeros)(plan.shapes[0], plan.dtypes[0])

    total = parts.private(entry, make)
    part = array.share(total, keys._selection(total._view, [start._view], key, False)[0])
    if is_first:  # The window has no gaps, so only what lies around it needs zeros.
        elements, first = total._view.reshape(-1), start._view.item()
        elements[:first] = elements[first + part.size :] = 0
        part[...] = term
    else:
        numeric.defer(xp.add, part, term, out=part)
