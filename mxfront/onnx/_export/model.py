"""The `W` that operators' rules get: a writer with the helpers of `_ops.exporting.Model`."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from mxfront._core.dtypes import DType
from mxfront._ops.exporting import ONNX, Size, Unexportable
from mxfront._ops.formulas import FORMULA
from mxfront._ops.operation import Operation, bind
from mxfront._ops.registry import Attrs, Function, Operator, find
from mxfront._ops.signatures import parameters_of, wanted_by
from mxfront.onnx._export.formulas import by_formula
from mxfront.onnx._export.tensor import Dims, Tensor, has_tensor
from mxfront.onnx._export.writer import Body, Node, Writer

_END = np.iinfo(np.int64).max
_SOME_SIZE = 2  # It stands for an open one while attributes are parsed.


def has_rule(op: Operator) -> bool:
    """Say whether an operator can be written, at least for some attributes."""
    return op in ONNX or op in FORMULA


def inputs_read(op: Operator) -> slice:
    """Return the inputs that an operator's rule reads."""
    parameters = parameters_of(ONNX[op]) if op in ONNX else None
    return slice(len(parameters.positional) - 1 if parameters and not parameters.variadic else None)


class Model(Writer):
    """See `_ops.exporting.Model`."""

    walk: Function

    def __getattr__(self, operator: str) -> Function:
        if not operator[:1].isupper():
            raise AttributeError(operator)
        return partial(self.add, operator)

    def MatMul(self, lhs: Tensor, rhs: Tensor) -> Any:
        """Take a vector as a matrix: beside a `Transpose`, ONNX Runtime would get it wrong."""
        if rhs.ndim == 1:
            return self.Squeeze(self.MatMul(lhs, self.Unsqueeze(rhs, axes=[1])), axes=[-1])
        if lhs.ndim == 1:
            return self.Squeeze(self.MatMul(self.Unsqueeze(lhs, axes=[0]), rhs), axes=[-2])
        return self.add("MatMul", lhs, rhs)

    def apply(self, op: Operator | str, *inputs: Tensor, **attrs: Any) -> Any:
        outputs = self.call(find(op) if isinstance(op, str) else op, inputs, attrs)
        return outputs[0] if len(outputs) == 1 else outputs

    def call(
        self, op: Operator, inputs: Sequence[Tensor], attrs: Attrs, least_rank: int = 0
    ) -> list[Tensor]:
        """Return the visible outputs of an operator whose attributes may hold open sizes."""
        if op.counts_inputs:
            attrs = {"num_args": len(inputs), **attrs}
        operation = bind(op, {key: _parsable(value) for key, value in attrs.items()})
        sized = {key: value for key, value in attrs.items() if has_tensor(value)}
        for key, value in sized.items():
            if isinstance(operation.attrs.get(key), tuple):
                sized[key] = (value,) if isinstance(value, Tensor) else tuple(value)
        return self.invoke(operation, inputs, least_rank, sized)[: operation.num_visible]

    def invoke(
        self, operation: Operation, inputs: Sequence[Any], least_rank: int, sized: Attrs
    ) -> list[Tensor]:
        """Return an operation's outputs. An input that its rule does not read may be None."""
        op, count = operation.op, len(inputs)
        if not has_rule(op):
            raise Unexportable(f"ONNX has nothing for {op.name}")
        if operation.attrs.get("_last"):
            raise Unexportable("a pass has moved its channels; export the graph as it was before")
        unknown = [None] * operation.num_outputs
        fixed, own = ([getattr(x, fact, None) for x in inputs] for fact in ("fixed", "dtype"))
        own += operation.expected[1] if operation.expected else unknown
        dtypes = [each or np.float32 for each in operation.deduce_dtypes(own)[count:]]
        shapes = unknown if sized else operation.deduce_shapes(fixed + unknown, 0, False)[count:]
        attrs = operation.attrs | sized
        if op in ONNX:
            facts = {"attrs": attrs, "result_dtype": dtypes[0], "least_rank": least_rank}
            given = ONNX[op](self, *inputs[inputs_read(op)], **wanted_by(ONNX[op], attrs | facts))
        else:
            given = by_formula(self, op, inputs, attrs, dtypes[0])
        results = list(given) if isinstance(given, list | tuple) else [given]
        is_scalar = op.traits.get("axisless") or any(x is not None and not x.ndim for x in inputs)
        for i, (shape, dtype) in enumerate(zip(shapes, dtypes[: len(results)], strict=False)):
            x = self.cast(results[i], dtype)
            if not x.ndim and (shape == (1,) or (least_rank and not is_scalar)):
                x = self.reshape(x, [1])
            elif shape is not None and all(x is not each for each in inputs):
                self.refine(x, shape)
            results[i] = x
        return results

    def shaped(self, x: Tensor, shape: Sequence[Size]) -> Tensor:
        return self.refine(x, _dims(shape))

    def reshape(self, x: Tensor, shape: Sequence[Size]) -> Tensor:
        if 0 in x.dims:  # Then so is the size that is left.
            shape = [n if isinstance(n, Tensor) else max(n, 0) for n in shape]
        dims = _completed(_dims(shape), x.dims)
        if dims == list(x.dims):
            return x
        sizes = [self.size(d) if isinstance(d, str) else d for d in dims]
        sizes = [given if n is None else n for n, given in zip(sizes, shape, strict=True)]
        if 0 in dims:
            return self.full(sizes, 0, x.dtype)
        ones = [[i for i, dim in enumerate(each) if dim == 1] for each in (x.dims, dims)]
        if None in x.fixed and [d for d in dims if d != 1] == [d for d in x.dims if d != 1]:
            x = self.add("Squeeze", x, axes=ones[0]) if ones[0] else x
            return self.add("Unsqueeze", x, axes=ones[1]) if ones[1] else x
        # A constant shape is what other engines fuse. There, 0 keeps the size at its place.
        own = dict(enumerate(x.dims))
        codes = [
            0 if isinstance(d, str) and d == own.get(i) else sizes[i] for i, d in enumerate(dims)
        ]
        others = [i for i, dim in enumerate(dims) if not isinstance(dim, int)]
        if len(others) == 1 and isinstance(codes[others[0]], Tensor):
            codes[others[0]] = -1
        if has_tensor(codes) and self.opset >= 14:
            known = [n for n in sizes if isinstance(n, Tensor) or n >= 0]
            if len(known) < len(sizes):  # ONNX does not say what -1 is beside a 0.
                left = x.size // self.add("Max", math.prod(known), 1)
                sizes = [n if isinstance(n, Tensor) or n >= 0 else left for n in sizes]
            return self.refine(self.add("Reshape", x, sizes, allowzero=1), dims)
        return self.refine(self.add("Reshape", x, codes), dims)

    def expand(self, x: Tensor, shape: Sequence[Size]) -> Tensor:
        dims = _dims(shape)
        return x if dims == list(x.dims) else self.refine(self.add("Expand", x, list(shape)), dims)

    def transpose(self, x: Tensor, order: Sequence[int]) -> Tensor:
        order = [axis % x.ndim for axis in order]
        return x if order == sorted(order) else self.add("Transpose", x, perm=order)

    def slice(self, x: Tensor, axis: int, start: Size, stop: Size, step: int = 1) -> Tensor:
        if start is None and stop is None and step == 1:
            return x
        if step < 0 and not (start is None and stop is None):  # ONNX clamps those ends otherwise.
            ends = [None if end is None else -1 - end for end in (start, stop)]
            return self.slice(self.slice(x, axis, None, None, -1), axis, ends[0], ends[1], -step)
        first, last = (0, _END) if step > 0 else (_END, -_END)
        dims: list[Any] = list(x.dims)
        dims[axis] = dims[axis] if step == -1 else None
        start, stop = first if start is None else start, last if stop is None else stop
        return self.refine(self.add("Slice", x, [start], [stop], [axis % x.ndim], [step]), dims)

    def full(self, shape: Sequence[Size], value: Any, dtype: DType) -> Tensor:
        return self.expand(self.cast(value, dtype), shape)

    def arange(self, count: Size) -> Tensor:
        return self.refine(self.add("Range", 0, count, 1), _dims([count]))

    def truth(self, x: Any) -> Tensor:
        """Return whether a number, or a tensor of one element, is not zero."""
        return self.reshape(self.cast(x, np.bool_), ())

    def branch(self, condition: Tensor, then: Function, otherwise: Function) -> list[Tensor]:
        bodies = []
        for arm in (then, otherwise):
            with self.inside() as nodes:
                bodies.append(Body((), nodes, list(arm())))
        return self.either(self.truth(condition), *bodies)

    def either(self, condition: Tensor, then: Body, otherwise: Body) -> list[Tensor]:
        """Add an `If` of two bodies."""
        types = []
        for a, b in zip(then.outputs, otherwise.outputs, strict=True):
            if a.dtype is not b.dtype or a.ndim != b.ndim:
                raise Unexportable(f"its branches give {described(a)} and {described(b)}")
            types.append((a.dtype, common_shape(a, b)))
        bodies = {"then_branch": then, "else_branch": otherwise}
        return self.append("If", [condition], types, bodies)

    def loop(
        self,
        count: Size | None,
        condition: Tensor | None,
        states: Sequence[Tensor],
        step: Callable[..., tuple[Tensor | None, Sequence[Tensor]]],
    ) -> list[Tensor]:
        shapes: list[Any] = [x.dims for x in states]
        outer = set(self._holders)
        while True:  # A size that a step changes is open in every step.
            with self.inside() as nodes:
                index, going = self.parameter(np.int64, ()), self.parameter(np.bool_, ())
                own = list(map(self.parameter, [x.dtype for x in states], shapes))
                goes_on, results = step(index, *own)
                goes_on = going if goes_on is None else self.truth(goes_on)
            for a, b in zip(own, results, strict=False):
                if a.dtype is not b.dtype or a.ndim != b.ndim:
                    raise Unexportable(f"a step turns {described(a)} into {described(b)}")
            before, shapes = shapes, list(map(common_shape, states, own, results))
            if list(map(list, before)) == shapes:
                break
        length = _dims([count])[0] if condition is None and count is not None else None
        types = [(x.dtype, shape) for x, shape in zip(states, shapes, strict=True)]
        types += [(x.dtype, [length, *x.fixed]) for x in results[len(states) :]]
        count = None if count is None else self.cast(count, np.int64)
        inputs = [count, self.truth(True if condition is None else condition), *states]
        body = Body([index, going, *own], nodes, [goes_on, *results])
        outputs = [*self.append("Loop", inputs, types, {"body": body})]
        for i, row in enumerate(results[len(states) :], len(states)):
            if None in row.fixed and outer.issuperset(n for n in row.dims if isinstance(n, str)):
                outputs[i] = self._with_rows(outputs[i], row)
        return outputs

    def _with_rows(self, stacked: Tensor, row: Tensor) -> Tensor:
        """Give a loop's result its open sizes, which ONNX Runtime makes 0 if no step was taken."""
        empty = self.full([0, *row.shape], 0, row.dtype)
        (result,) = self.branch(stacked.shape[0] > 0, lambda: [stacked], lambda: [empty])
        return self.refine(result, [stacked.dims[0], *row.dims])

    def parameter(self, dtype: DType, shape: Sequence[Any]) -> Tensor:
        """Return an input for a subgraph."""
        return self.tensor(self.name(f"{self.prefix}state"), dtype, shape)

    def into(self, nodes: list[Node], make: Function) -> Any:
        """Return what a function gives, which adds its nodes to those of a closed subgraph."""
        with self.inside() as more:
            result = make()
        nodes += more
        return result


def common_shape(*tensors: Tensor) -> list[int | str | None]:
    """Return the sizes on which some tensors agree."""
    columns = zip(*[x.dims for x in tensors], strict=True)
    return [sizes[0] if len(set(sizes)) == 1 else None for sizes in columns]


def described(x: Tensor) -> str:
    """Return a tensor's type, for a message."""
    return f"{np.dtype(x.dtype)} of the shape {x.fixed}"


def _dims(shape: Sequence[Size]) -> list[int | str | None]:
    return [n.measures if isinstance(n, Tensor) else int(n) if n >= 0 else None for n in shape]


def _completed(dims: list[Any], source: Dims) -> list[Any]:
    """Fill in the one unknown size of a shape, if the open sizes of both shapes cancel."""
    names = [Counter(n for n in each if isinstance(n, str)) for each in (source, dims)]
    total, rest = (math.prod(n for n in each if isinstance(n, int)) for each in (source, dims))
    if dims.count(None) != 1 or names[1] - names[0] or not rest or total % rest:
        return dims
    factors = [*(names[0] - names[1]).elements(), *[total // rest] * (total != rest)] or [1]
    return [factors[0] if n is None and len(factors) == 1 else n for n in dims]


def _parsable(value: Any) -> Any:
    if not has_tensor(value):
        return value
    return _SOME_SIZE if isinstance(value, Tensor) else tuple(map(_parsable, value))
