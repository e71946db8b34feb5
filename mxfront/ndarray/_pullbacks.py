"""What a gradient graph (`_ir.gradient`) does at run time, besides operators and calls.

The gradient of an array is an array, and that of data a dict of its parts' gradients, by position.
None is a zero without a shape. That of a number may be any number, and is never used.
NumPy's scalars are the elements of `array_api`'s arrays, and so count as arrays without axes.
"""

import dataclasses
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from mxfront._core.accel import array, dispatch
from mxfront._core.modes import modes, switched
from mxfront._ir import control
from mxfront._ir.functions import Function
from mxfront._ir.graph import Node
from mxfront._ir.rules import FIT
from mxfront._ir.spelling import is_numpys_own
from mxfront._ir.values import ON_NUMBERS, PRIMITIVES, Primitive, as_element, record_of
from mxfront._ops.operation import Operation, bind
from mxfront._ops.registry import find
from mxfront._vm import compiler, program
from mxfront._vm.executable import Executable
from mxfront.ndarray import _tape
from mxfront.ndarray._calls import F, is_recorded

_IDENTITY = bind(find("_copy"), {})


class Recording:
    """A call on the tape. As data, it consists of the arguments that are varied: its `leaves`.

    Where the call itself was recorded, its tape goes on behind the nodes in `ends`.
    """

    def __init__(
        self, run: Callable[..., Any], args: Sequence[Any], varied: Sequence[int], copies: bool
    ) -> None:
        arrays = [each for each, *_ in _walk(args, None) if isinstance(each, array.Array)]
        if all(map(is_numpys_own, arrays)):
            args = [_mapped(_as_array, x) if i in varied else x for i, x in enumerate(args)]
        with switched(recording=True, training=None):
            self.leaves = {position: _twins(_as_leaf, args[position]) for position in varied}
            given = [self.leaves.get(position, each) for position, each in enumerate(args)]
            self.ends = {each._entry[0] for each, _ in _recorded_in(given)}
            self.results = run(_twins(F._copy, given) if copies else given)

    def pull_back(self, *gradients: Any) -> Any:
        """Return the gradient of the arguments as data, given those of the results."""
        pairs = _recorded_in(self.results, dict(enumerate(gradients)))
        pairs = [
            (head, _in_dialect(_as_array(own), head)) for head, own in pairs if own is not None
        ]
        if not pairs:
            return None
        heads, seeds = zip(*pairs, strict=True)
        wanted = {leaf._entry for leaf, _ in _recorded_in(self)}
        found = _tape.flow_back(self._nodes_behind(heads), heads, seeds, wanted, retain_graph=True)

        def gradient_of(leaf: Any, _: Any) -> Any:
            is_reached = isinstance(leaf, array.Array) and leaf._entry in found
            return _in_dialect(found[leaf._entry], leaf) if is_reached else None

        return _mapped(gradient_of, self, as_gradient=True)

    def _nodes_behind(self, heads: Sequence[Any]) -> list[Node]:
        order: list[Node] = []
        seen = set(self.ends)
        todo = [(head._entry[0], False) for head in heads]
        while todo:
            node, is_ready = todo.pop()
            if is_ready:
                order.append(node)
            elif node not in seen:
                seen.add(node)
                todo += [(node, True), *((source, False) for source, _ in node.inputs)]
        return order


def _record(operation: Operation, *args: Any) -> tuple[Any, ...]:
    attrs = operation.attrs
    run = partial(_run, attrs["function"], attrs["infers"])
    recording = Recording(run, args, attrs["varied"], attrs["copies"])
    results = recording.results if modes.recording else _twins(array.alias, recording.results)
    return recording, *results


def _run(function: Function, infers: bool, args: Sequence[Any]) -> list[Any]:
    if not infers:
        return program.run(compiler.code_of(function), args)
    if "executable" not in function.derived:
        function.derived["executable"] = Executable(function.graph)
    executable: Executable = function.derived["executable"]
    given = dict(zip(function.parameters, args, strict=True))
    return executable([given[node] for node in function.graph.inputs])


def _pull_back(recording: Any, *gradients: Any) -> Any:
    if not isinstance(recording, Recording):
        raise TypeError(f"expected a recording to pull back, got {type(recording).__name__}")
    return recording.pull_back(*gradients)


def _as_array(value: Any, _: Any = None) -> Any:
    return as_element(value) if isinstance(value, np.inexact) else value


def _twins(make: Callable[[Any], Any], value: Any) -> Any:
    """Return a value in which `make` has replaced each array by an equal one."""

    def twin(each: Any, _: Any) -> Any:
        if not isinstance(each, array.Array):
            return each
        new = make(each)
        new._is_element = each._is_element
        return new

    return _mapped(twin, value)


def _as_leaf(value: Any) -> Any:
    """Return an array with a node of its own on the tape, which leads on to any that it had."""
    leaf = array.alias(value)
    if is_recorded(value):
        dispatch.record(_IDENTITY, [value], [leaf])
    else:
        _tape.mark(leaf, None, "null")
    return leaf


def _in_dialect(gradient: Any, like: Any) -> Any:
    is_foreign = isinstance(gradient, array.Array) and gradient._dialect is not like._dialect
    return array.dialect_view(gradient, like._dialect) if is_foreign else gradient


def _parts(value: Any) -> dict[Any, Any] | None:
    """Return the parts of data by their keys in its gradient, or None for any other value."""
    if isinstance(value, array.Array):
        return None
    if isinstance(value, tuple | list):
        return dict(enumerate(value))
    if isinstance(value, dict | Recording):
        return value if isinstance(value, dict) else value.leaves
    record = record_of(type(value))
    return record and {i: getattr(value, name) for i, name in enumerate(record.fields)}


def _like(data: Any, parts: dict[Any, Any]) -> Any:
    """Return data of the same form, with other parts."""
    if isinstance(data, dict | Recording):  # The leaves of a recording stay on its tape.
        return parts if isinstance(data, dict) else data
    record = record_of(type(data))
    if record is None:
        return list(parts.values()) if isinstance(data, list) else tuple(parts.values())
    named = dict(zip(record.fields, parts.values(), strict=True))
    return data._replace(**named) if record.kind == "named" else dataclasses.replace(data, **named)


def _walk(value: Any, gradient: Any) -> list[tuple[Any, Any, dict[Any, int] | None]]:
    """List a value and all within it: each with its gradient, and its parts' places in the list.

    It does not recurse, since a chain is as deep as its loop is long.
    """
    found: list[tuple[Any, Any, dict[Any, int] | None]] = []
    todo = [(value, gradient)]
    for each, own in todo:
        parts = _parts(each)
        found.append((each, own, parts and {key: i for i, key in enumerate(parts, len(todo))}))
        todo += [(part, _at(key, own)) for key, part in (parts or {}).items()]
    return found


def _mapped(
    function: Callable[[Any, Any], Any], value: Any, gradient: Any = None, as_gradient: bool = False
) -> Any:
    """Return a value, or a gradient for it, made by `function` of each leaf and its gradient."""
    done: dict[int, Any] = {}
    for index, (each, own, places) in reversed(list(enumerate(_walk(value, gradient)))):
        if places is None:
            done[index] = function(each, own)
        else:
            parts = {key: done.pop(place) for key, place in places.items()}
            done[index] = parts if as_gradient else _like(each, parts)
    return done[0]


def _recorded_in(value: Any, gradient: Any = None) -> list[tuple[Any, Any]]:
    """Return the arrays within a value that are on the tape, each with its gradient."""
    pairs = [(each, own) for each, own, _ in _walk(value, gradient)]
    return [pair for pair in pairs if isinstance(pair[0], array.Array) and is_recorded(pair[0])]


def _at(key: Any, gradient: Any) -> Any:
    return gradient.get(key) if type(gradient) is dict else None


def _only(key: Any, gradient: Any) -> Any:
    return None if gradient is None else {key: gradient}


def _sum(first: Any, second: Any) -> Any:
    total = {0: first}
    todo = [(total, 0, second)]
    for holder, key, new in todo:
        old, new = _as_array(holder.get(key)), _as_array(new)
        if type(old) is dict and type(new) is dict:
            holder[key] = merged = dict(old)
            todo += [(merged, *item) for item in new.items()]
        elif isinstance(old, array.Array) and isinstance(new, array.Array):
            holder[key] = F.elemwise_add(old, new)
        elif not isinstance(old, dict | array.Array) and new is not None:
            holder[key] = new
    return total[0]


def _place(data: Any, primitive: str, detail: Any, inputs: Sequence[Any]) -> Any:
    """Return the key in the gradient of the part that a read gives, or a range for a slice."""
    key = detail[0] if primitive == "field" else _reader(primitive, detail)(np.s_, *inputs)
    if isinstance(data, dict):
        return key
    if isinstance(key, str):
        record = record_of(type(data))
        return record and record.fields.index(key)
    return range(len(data))[key] if isinstance(data, tuple | list) else None


def _reader(primitive: str, detail: Any) -> Callable[..., Any]:
    if primitive not in ("field", "subscript"):
        raise LookupError(primitive)
    return PRIMITIVES[primitive].make(*detail)


def _whole(primitive: str, detail: Any, gradient: Any, data: Any, *inputs: Any) -> Any:
    """Return the gradient of an array or of data, given that of the part that was read."""
    if gradient is None:
        return None
    if isinstance(data := _as_array(data), array.Array):
        read = _reader(primitive, detail)
        recording = Recording(lambda args: [read(*args)], [data, *inputs], [0], False)
        return _at(0, recording.pull_back(gradient))
    place = _place(data, primitive, detail, inputs)
    if isinstance(place, range):
        return {key: _at(i, gradient) for i, key in enumerate(place)}
    return {place: gradient}


def _part(primitive: str, detail: Any, gradient: Any, data: Any, *inputs: Any) -> Any:
    """Do the reverse of `_whole`."""
    if gradient is None:
        return None
    if isinstance(data := _as_array(data), array.Array):
        part = _reader(primitive, detail)(_in_dialect(_as_array(gradient), data), *inputs)
        part = _as_array(part)
        return part if isinstance(part, array.Array) else None
    place = _place(data, primitive, detail, inputs)
    if isinstance(place, range):
        return {i: _at(key, gradient) for i, key in enumerate(place)}
    return _at(place, gradient)


def _or_zeros(gradient: Any, like: Any) -> Any:
    gradient, like = _as_array(gradient), _as_array(like)
    if not isinstance(like, array.Array):
        return 0
    return F.zeros_like(like) if gradient is None else _in_dialect(gradient, like)


def _ones(value: Any, _: Any) -> Any:
    return F.ones_like(value) if isinstance(value := _as_array(value), array.Array) else 0


def _result(like: Any, gradient: Any) -> Any:
    return F._fit(like, _or_zeros(gradient, like)) if isinstance(like, array.Array) else None


def _fit_number(like: Any, gradient: Any) -> Any:
    if _parts(like) is not None:
        raise TypeError("cannot differentiate `+` or `*` of tuples that are inputs: unpack them")
    like, gradient = _as_array(like), _as_array(gradient)
    if not isinstance(like, array.Array):
        return 0
    return _result(like, gradient if isinstance(gradient, array.Array) else None)


def _fixed(function: Callable[..., Any]) -> Primitive:
    """Return a primitive whose detail is the function's first arguments."""
    return Primitive(partial(partial, function))


control.RUNS[control.RECORD] = partial(partial, _record)
ON_NUMBERS[FIT] = lambda fit: partial(_mapped, _result) if fit.attrs["final"] else _fit_number
PRIMITIVES.update(
    pull_back=_fixed(_pull_back),
    gradient_sum=_fixed(_sum),
    gradient_at=_fixed(_at),
    gradient_only=_fixed(_only),
    gradient_whole=_fixed(_whole),
    gradient_part=_fixed(_part),
    gradient_or_zeros=_fixed(_or_zeros),
    gradient_ones=_fixed(lambda value: _mapped(_ones, value, as_gradient=True)),
    gradient_if=_fixed(lambda gradient, witness: None if witness is None else gradient),
    gradient_any=_fixed(lambda *witnesses: any(each is not None for each in witnesses) or None),
)
