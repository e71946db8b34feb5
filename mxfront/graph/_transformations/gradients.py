"""Derivatives of functions: each records a call, and runs its tape backwards."""

import operator
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from mxfront._core.accel import array, traversal
from mxfront._core.dtypes import COMPLEX, FLOATS, INEXACT
from mxfront._core.errors import MXNetError
from mxfront._core.modes import modes
from mxfront._ops.registry import Function
from mxfront.graph._transformations import arrays, trees
from mxfront.graph._transformations.mapping import over_rows
from mxfront.graph._transformations.transformed import Transformed
from mxfront.ndarray import _tape
from mxfront.ndarray._calls import F
from mxfront.ndarray._scopes import Scope

Positions: TypeAlias = int | Sequence[int]

_FEW_ROWS = 64  # Of a Jacobian, which are then not worth a second tape.


class _Options(NamedTuple):
    name: str
    argnums: Any  # An integer, or a tuple of them.
    has_aux: bool = False
    holomorphic: bool = False


class _Call:
    """A call on the tape: its `value`, its `aux`, and the `varied` arguments as one tree."""

    def __init__(self, options: _Options, function: Function, args: Any, kwargs: Any) -> None:
        self._options = options
        positions = _positions(options, len(args))
        given = [x if i in positions else arrays.adopted(x) for i, x in enumerate(args)]
        kwargs = {key: arrays.adopted(value) for key, value in kwargs.items()}
        scope, variable = Scope(), partial(self._variable, args)
        for position in positions:
            given[position] = trees.mapped(variable, args[position])
        chosen = tuple(given[position] for position in positions)
        # The function may change its lists and dicts, and its arrays' places on the tape.
        self.varied = trees.mapped(array.alias, chosen)
        self.varied = self.varied if type(options.argnums) is tuple else self.varied[0]
        self._entries = [x._entry for x in trees.leaves(chosen)]
        scope.is_first_order = options.name.endswith("grad") and not scope.is_recorded
        scope.variables.update(node for node, _ in self._entries)
        with scope:
            result: Any = function(*given, **kwargs)
            if options.has_aux and not (isinstance(result, list | tuple) and len(result) == 2):
                raise TypeError(f"{options.name}: with has_aux, expected a pair as the result")
            self.aux: Any = result[1] if options.has_aux else None
            self.value = trees.mapped(self._head, result[0] if options.has_aux else result)

    def _variable(self, args: Any, value: Any) -> Any:
        role = f"to differentiate by in {self._options.name}"
        if type(value) in (int, float):
            value = _number_beside(float(value), args)
        result = arrays.as_array(value, role)
        if result._type not in (COMPLEX if self._options.holomorphic else INEXACT):
            kind = "complex" if self._options.holomorphic else "real or complex"
            raise TypeError(f"expected {kind} numbers {role}, got {result._view.dtype}")
        return arrays.own_copy(result)

    def _head(self, value: Any) -> Any:
        name, holomorphic = self._options.name, self._options.holomorphic
        head = arrays.as_array(value, f"as the result in {name}")
        if (head._type in COMPLEX) != holomorphic:
            raise TypeError(
                f"{name}: expected a {'complex' if holomorphic else 'real'} result with "
                f"holomorphic={holomorphic}, got {head._view.dtype}"
            )
        head._entry  # noqa: B018  A view takes its place on the tape when it is asked for it.
        return head

    def pull_back(self, head: Any, seed: Any, *, again: bool) -> list[Any]:
        """Return the gradient of each varied array, given that of one array of the value."""
        found, ends = {}, [node for node, _ in self._entries]
        if head._entry is not None and head._type in INEXACT:
            nodes = traversal.dependent(traversal.topological([head._entry], ends), ends)
            retains = again or modes.recording
            found = _tape.flow_back(nodes, [head], [seed], set(self._entries), retains)
        gradients = [
            arrays.in_dialect(found[entry], x._dialect)
            if entry in found
            else arrays.made(np.zeros(x.shape, x._type), x)
            for entry, x in zip(self._entries, trees.leaves(self.varied), strict=True)
        ]
        return arrays.apart(gradients, [])


def _positions(options: _Options, count: int) -> list[int]:
    given = options.argnums if type(options.argnums) is tuple else [options.argnums]
    if not all(-count <= position < count for position in given):
        raise TypeError(
            f"{options.name}: argnums is {options.argnums}, but {count} arguments came by position"
        )
    positions = [position % count for position in given]
    if len(set(positions)) < len(positions):
        raise ValueError(f"{options.name}: expected distinct argnums, got {options.argnums}")
    return positions


def _number_beside(number: float, args: Any) -> Any:
    """Return a number as an array of the other arguments' dialect, if that is one of MXNet's."""
    for other in trees.leaves(args):
        if isinstance(other, array.Array) and other._type in FLOATS:
            if other._dialect.strided_views:
                break
            return arrays.made(
                np.full((1,) * other._dialect.least_rank, number, other._type), other
            )
    return number


def _value_and_gradient(options: _Options, function: Function, args: Any, kwargs: Any) -> Any:
    call = _Call(options, function, args, kwargs)
    head = call.value
    if not isinstance(head, array.Array) or head.size != 1:
        got = f"the shape {head.shape}" if isinstance(head, array.Array) else type(head).__name__
        raise TypeError(f"{options.name}: expected one number as the result, got {got}")
    value = (head, call.aux) if options.has_aux else head
    seed = arrays.made(np.ones(head.shape, head._type), head)
    gradient = trees.filled(call.varied, call.pull_back(head, seed, again=False))
    return trees.mapped(arrays.released, (value, gradient))


def _gradient(options: _Options, function: Function, args: Any, kwargs: Any) -> Any:
    value, gradient = _value_and_gradient(options, function, args, kwargs)
    return (gradient, value[1]) if options.has_aux else gradient


def _units(like: Any) -> Any:
    """Return a batch of arrays like one, in each of which another element is 1 and the rest 0."""
    return arrays.made(np.eye(like.size, dtype=like._type).reshape(like.size, *like.shape), like)


def _by_rows(call: _Call, head: Any) -> list[Any]:
    """Return the derivatives of one array of a call's value, by a pull-back for each element."""
    rows = over_rows(partial(call.pull_back, head, again=True), _units(head))
    return [arrays.reshaped(x, head.shape + x.shape[1:]) for x in rows]


def _by_columns(call: _Call, head: Any) -> list[Any]:
    """Like `_by_rows`, by a pass for each element of the arguments.

    The pull-back is linear in its seed, so its own pull-back takes a change of the arguments to
    that of the value.
    """
    seed = arrays.made(np.zeros(head.shape, head._type), head)
    transposed = _Call(
        _Options("jacobian", 0), partial(call.pull_back, head, again=True), [seed], {}
    )
    blocks = []
    for gradient in transposed.value:
        (columns,) = _by_rows(transposed, gradient)
        order = [*range(gradient.ndim, columns.ndim), *range(gradient.ndim)]
        blocks.append(arrays.in_dialect(F.transpose(columns, axes=order), gradient._dialect))
    return blocks


def _jacobian(options: _Options, function: Function, args: Any, kwargs: Any) -> Any:
    call = _Call(options, function, args, kwargs)
    varied = trees.leaves(call.varied)
    is_real, size = all(x._type in FLOATS for x in varied), sum(x.size for x in varied)

    def of_head(head: Any) -> Any:
        if is_real and head._type in FLOATS and head.size > max(_FEW_ROWS, 2 * size):
            with suppress(MXNetError):  # Some operator's gradient has none in turn.
                return trees.filled(call.varied, _by_columns(call, head))
        return trees.filled(call.varied, _by_rows(call, head))

    blocks = trees.mapped(of_head, call.value)
    return trees.mapped(arrays.released, (blocks, call.aux) if options.has_aux else blocks)


def _hessian(options: _Options, function: Function, args: Any, kwargs: Any) -> Any:
    def first(*args: Any, **kwargs: Any) -> Any:
        return _jacobian(options, function, args, kwargs)

    return _jacobian(options, first, args, kwargs)


def _transformed(apply: Function, fun: Function, options: _Options) -> Transformed:
    given = options.argnums
    argnums = (
        tuple(map(operator.index, given)) if isinstance(given, Sequence) else operator.index(given)
    )
    options = _Options(options.name, argnums, bool(options.has_aux), bool(options.holomorphic))
    return Transformed(options.name, partial(apply, options), fun)


def grad(
    fun: Function, argnums: Positions = 0, has_aux: bool = False, holomorphic: bool = False
) -> Transformed:
    """Return the function that gives the gradient of `fun`, whose result is one real number.

    The gradient has the form of the argument at `argnums`, which is a tree of arrays and numbers;
    for several positions, it is a tuple. `fun` gets copies of those arguments. With `has_aux`, it
    returns `(result, aux)`, and this `(gradient, aux)`. With `holomorphic`, arguments and result
    are complex, and it gives the complex derivative.
    """
    return _transformed(_gradient, fun, _Options("grad", argnums, has_aux, holomorphic))


def value_and_grad(
    fun: Function, argnums: Positions = 0, has_aux: bool = False, holomorphic: bool = False
) -> Transformed:
    """Like `grad`, for the pair of what `fun` returns and its gradient, from one call of it."""
    options = _Options("value_and_grad", argnums, has_aux, holomorphic)
    return _transformed(_value_and_gradient, fun, options)


def jacobian(
    fun: Function, argnums: Positions = 0, has_aux: bool = False, holomorphic: bool = False
) -> Transformed:
    """Like `grad`, for a function whose result is any tree of arrays.

    In place of each of those it gives a tree like the argument, whose arrays have the axes of that
    result and then their own.
    """
    return _transformed(_jacobian, fun, _Options("jacobian", argnums, has_aux, holomorphic))


def hessian(
    fun: Function, argnums: Positions = 0, has_aux: bool = False, holomorphic: bool = False
) -> Transformed:
    """Return the function that gives the second derivatives: the `jacobian` of the `jacobian`."""
    return _transformed(_hessian, fun, _Options("hessian", argnums, has_aux, holomorphic))
