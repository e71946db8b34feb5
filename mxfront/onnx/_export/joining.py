"""Where two paths of a function meet: one value for what each of them has in a place."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mxfront._core.dtypes import DType
from mxfront._ir.lowering import Placeholder
from mxfront._ops.exporting import Unexportable
from mxfront.onnx._export.data import ABSENT, Unusable, contents, is_dynamic, is_readable, mapped
from mxfront.onnx._export.memory import STALE, undone
from mxfront.onnx._export.numbers import Number, is_number, kind_of, unwrapped
from mxfront.onnx._export.statements import Statements
from mxfront.onnx._export.tensor import Tensor
from mxfront.onnx._export.writer import Body

MIXED = Unusable("it reads a value that has another type or form on each path")


class Kind(NamedTuple):
    """The type that a value has on every path. A number has no dialect."""

    dtype: DType
    rank: int
    dialect: Any


def kind_for(*values: Any) -> Kind | None:
    """Return a type that can stand for all of some arrays and numbers."""
    arrays = [x for x in values if isinstance(x, Placeholder)]
    numbers = [kind_of(x)() for x in values if is_number(x)]
    forms = {(x.ndim, x._dialect) for x in arrays}
    if len(arrays) + len(numbers) < len(values) or len(forms) > 1:
        return None
    dtype = np.result_type(*[x.dtype for x in arrays], *numbers).type
    return Kind(dtype, *next(iter(forms), (0, None)))


def is_same(a: Any, b: Any) -> bool:
    """Say whether two leaves cannot be told apart."""
    if isinstance(a, Number) and isinstance(b, Number):
        return a.tensor is b.tensor
    is_plain = isinstance(a, int | float | str | range | np.generic | np.dtype)
    return a is b or (is_plain and type(a) is type(b) and repr(a) == repr(b))


class Joining(Statements):
    """A walker that can take two paths."""

    def as_kind(self, value: Any, kind: Kind) -> Tensor:
        """Return an array or a number as a tensor of some type. A number broadcasts."""
        W = self.model
        if isinstance(value, Placeholder):
            return W.cast(self.tracer.tensor(value), kind.dtype)
        return W.reshape(W.cast(unwrapped(value), kind.dtype), [1] * kind.rank)

    def of_kind(self, x: Tensor, kind: Kind, *sources: Any) -> Any:
        """Return the array or the number of a tensor, which may be any of some others."""
        if kind.dialect is None:
            return Number(x)
        result = self.tracer.wrap(x, kind.dialect)
        for source in sources:
            if isinstance(source, Placeholder):
                self.memory.unite(result, source)
        return result

    def blank(self, dtype: DType, fixed: Any) -> Tensor:
        """Return what a path gives in the place of a tensor that only another path has."""
        return self.model.full([1 if size is None else size for size in fixed], 0, dtype)

    def either(
        self, test: Number, data: Any, then: Callable[[], Any], otherwise: Callable[[], Any]
    ) -> Any:
        """Return what one of two functions of some data gives, after the writes that it makes."""
        W, outer = self.model, {id(each) for each in contents(data)}
        bodies, given, written = [], [], []

        def left(x: Any) -> Any:
            return STALE if is_dynamic(x) and id(x) not in outer and not is_readable(x) else x

        for arm in (then, otherwise):
            with W.inside() as nodes, undone(data) as arrays:
                given.append({key: mapped(left, way) for key, way in arm().items()})
                written.append([x._output for x in arrays])
            bodies.append(Body((), nodes, []))
        given = aligned(*given)
        pairs: dict[tuple[Tensor, ...], int] = {}
        made: dict[tuple[int, ...], _Later] = {}

        def joined(a: Any, b: Any) -> Any:
            present = [x for x in (a, b) if x is not ABSENT]
            if is_same(present[0], present[-1]) and (
                id(present[0]) in outer or not is_dynamic(present[0])
            ):
                return present[0]
            if a is True and b is False:
                return test
            if (kind := kind_for(*present)) is None:
                return next((x for x in present if isinstance(x, Unusable)), MIXED)
            tensors = [
                None
                if x is ABSENT
                else W.into(body.nodes, partial(self._leaving, x, kind, arrays, own))
                for x, body, own in zip((a, b), bodies, written, strict=True)
            ]
            real = next(x for x in tensors if x is not None)
            pair = tuple(
                [
                    W.into(body.nodes, partial(self.blank, real.dtype, real.fixed))
                    if x is None
                    else x
                    for x, body in zip(tensors, bodies, strict=True)
                ]
            )
            later = _Later(pairs.setdefault(pair, len(pairs)), kind, present)
            return made.setdefault((id(a), id(b)), later)

        result = mapped(joined, *given)
        changes = [
            (x, (a, b))
            for x, a, b in zip(arrays, *written, strict=True)
            if a is not x._output or b is not a
        ]
        for _, pair in changes:
            if all(isinstance(x, Tensor) for x in pair):
                pairs.setdefault(pair, len(pairs))
        outputs = []
        if pairs:
            arms = [
                body._replace(outputs=[pair[i] for pair in pairs]) for i, body in enumerate(bodies)
            ]
            outputs = W.either(test.tensor, *arms)
        for x, pair in changes:
            lost = next((each for each in pair if isinstance(each, Unusable)), None)
            x._output = lost or outputs[pairs[pair]]
        values = {
            id(each): self.of_kind(outputs[each.index], each.kind, *each.sources)
            for each in made.values()
        }
        return mapped(lambda x: values.get(id(x), x), result)

    def _leaving(self, value: Any, kind: Kind, arrays: list[Any], written: list[Any]) -> Tensor:
        """Return a value as it was at the end of its path."""
        for x, last in zip(arrays, written, strict=True):
            if x is value:
                if isinstance(last, Unusable):
                    raise Unexportable(last.reason)
                value = self.tracer.wrap(last, x._dialect)
        return self.as_kind(value, kind)


class _Later:
    """An output of an `If` that is yet to be added."""

    def __init__(self, index: int, kind: Kind, sources: list[Any]) -> None:
        self.index, self.kind, self.sources = index, kind, sources


def aligned(a: dict[Any, Any], b: dict[Any, Any]) -> list[dict[Any, Any]]:
    """Return two sets of ways on with the same keys. A way that a path lacks is not taken."""
    return [{key: own.get(key, (False, ABSENT)) for key in a | b} for own in (a, b)]
