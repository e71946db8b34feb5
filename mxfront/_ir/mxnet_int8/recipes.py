"""Operators that are declared by a *recipe*: a function that makes their result with other ones.

A recipe takes `Value`s, and may read their dtypes. The graph that it makes is the operator's
kernel, its shape and dtype rules, its lowering and its ONNX rule. As in MXNet, no gradient flows.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple, Unpack

import numpy as np

from mxfront._core.dtypes import DType, name_of
from mxfront._core.errors import MXNetError
from mxfront._ir import control
from mxfront._ir.functions import Function
from mxfront._ir.graph import Entry, Node, outputs_of
from mxfront._ir.inference import infer_shapes
from mxfront._ops.exporting import ONNX, Model, Tensor
from mxfront._ops.inference import Claims, DTypes, Shapes
from mxfront._ops.operation import Operation, bind
from mxfront._ops.plan import Plan, StandIn
from mxfront._ops.quantization.linear import DEQUANTIZE
from mxfront._ops.registry import Array, Attrs, Operator, Traits, find, op
from mxfront._ops.signatures import parameters_of, wanted_by, with_signature

# The dtypes that inputs may have, by role; None is any. The others are of float32.
Takes = Mapping[str, Sequence[DType] | None]


class Value(NamedTuple):
    """An output of the graph that a recipe is making."""

    entry: Entry
    dtype: Any


def applied(operation: Operation, inputs: Sequence[Value]) -> list[Value]:
    """Return the visible outputs of a new node."""
    node = Node(operation, tuple(x.entry for x in inputs))
    dtypes = operation.deduce_dtypes([*(x.dtype for x in inputs), *[None] * operation.num_outputs])
    return list(map(Value, outputs_of(node), dtypes[len(inputs) :]))[: operation.num_visible]


class _Operators:
    """`F.name(*inputs, **attrs)` gives the first output of a new node."""

    def __getattr__(self, name: str) -> Callable[..., Value]:
        return lambda *inputs, **attrs: applied(bind(find(name), attrs), inputs)[0]


F = _Operators()


def is_limit(role: str) -> bool:
    """Say whether an input is one end of a range, and so has one element."""
    return not {"min", "max"}.isdisjoint(role.split("_"))


def recipe(
    takes: Takes | Callable[..., Takes], **traits: Unpack[Traits]
) -> Callable[[Callable[..., Any]], Operator]:
    """Declare an operator. As with `op`, the function's signature is the schema.

    It gives a value or a list. Like a trait, `takes` may be a function of some attributes.
    """

    def declare(function: Callable[..., Any]) -> Operator:
        own = parameters_of(function)
        keywords = {name: function.__annotations__[name] for name in own.keywords}
        defaults = function.__kwdefaults__ or {}

        @with_signature(own.positional, keywords | {"attrs": Attrs}, defaults, own.variadic)
        def kernel(*arrays: Array, attrs: Attrs, **named: Any) -> Any:
            arrays = arrays or tuple(named[role] for role in rules.allowed(attrs))
            body = rules.body(attrs, [x.dtype.type for x in arrays])[0]
            results = _walked(body, arrays, _computed)
            return results if results[1:] else results[0]

        rules = _Rules(function, takes)
        derived = Traits(name=function.__name__, doc=function.__doc__ or "", differentiable=False)
        derived |= Traits(infer=rules.shapes(), dtype=rules.dtypes())
        operator = rules.operator = op(**derived | traits)(kernel)
        control.RECIPES[operator] = lambda own, dtypes: rules.body(own.attrs, dtypes)[0]
        ONNX[operator] = lambda W, *inputs, attrs: _walked(
            rules.body(attrs, [x.dtype for x in inputs])[0], inputs, partial(_exported, W)
        )
        return operator

    return declare


class _Rules:
    operator: Operator

    def __init__(self, function: Callable[..., Any], takes: Takes | Callable[..., Takes]) -> None:
        self._function, self._takes = function, takes
        self._made = lru_cache(maxsize=1024)(self._make)

    def _operation(self, attrs: Attrs) -> Operation:
        return bind(self.operator, {name: attrs[name] for name in self.operator.attributes})

    def allowed(self, attrs: Attrs) -> dict[str, Sequence[DType] | None]:
        """Return the roles of the inputs, each with the dtypes that it may have."""
        takes = (
            self._takes(**wanted_by(self._takes, attrs)) if callable(self._takes) else self._takes
        )
        roles = self._operation(attrs).declared_inputs
        return {role: takes.get(role, (np.float32,)) for role in roles}

    def body(self, attrs: Attrs, dtypes: Sequence[Any]) -> tuple[Function, list[DType]]:
        """Return the graph for inputs of some dtypes, and those of its results."""
        key = tuple((name, attrs[name]) for name in self.operator.attributes)
        return self._made(key, tuple(dtypes))

    def _make(self, items: Any, dtypes: Sequence[Any]) -> tuple[Function, list[DType]]:
        attrs = dict(items)
        parameters = control.parameters(*self.allowed(attrs))
        values = [Value((node, 0), dtype) for node, dtype in zip(parameters, dtypes, strict=True)]
        try:
            given = self._function(*values, **attrs)
        except MXNetError as error:
            raise ValueError(error) from None
        results = given if isinstance(given, list) else [given]
        results = [F.BlockGrad(x) if x.dtype is np.float32 else x for x in results]
        function = Function(self.operator.name, parameters, len(results))
        return function.define([x.entry for x in results]), [x.dtype for x in results]

    def dtypes(self) -> Callable[..., Claims]:
        def rule(inputs: DTypes, outputs: DTypes, **attrs: Any) -> Claims:
            found = []
            for (role, allowed), dtype in zip(self.allowed(attrs).items(), inputs, strict=True):
                if dtype and allowed and dtype not in allowed:
                    names = " or ".join(map(name_of, allowed))
                    raise ValueError(f"expected {names} for {role}, got {name_of(dtype)}")
                found.append(allowed[0] if allowed and not allowed[1:] else dtype)
            return found, () if None in found else self.body(attrs, found)[1]

        return rule

    def shapes(self) -> Callable[..., Claims]:
        def rule(inputs: Shapes, outputs: Shapes, **attrs: Any) -> Claims:
            allowed = self.allowed(attrs)
            body = self.body(attrs, [x[0] if x else np.float32 for x in allowed.values()])[0]
            pairs = zip(body.parameters, inputs, strict=True)
            given = {node: (1,) if is_limit(node.name) else shape for node, shape in pairs}
            slots = body.graph.slot_of
            try:
                found = infer_shapes(body.graph, {n: given[n] for n in slots}, heads=outputs)
            except MXNetError as error:
                raise ValueError(error) from None
            claims = [found[slots[node]] if node in slots else given[node] for node in given]
            return claims, [found[slot] for slot in body.graph.numbering.heads]

        return rule


def _walked(body: Function, args: Sequence[Any], step: Callable[..., Sequence[Any]]) -> list[Any]:
    values: dict[Node, Sequence[Any]] = {n: [x] for n, x in zip(body.parameters, args, strict=True)}
    for node in body.graph.nodes:
        if node.operation:
            values[node] = step(node.operation, [values[n][output] for n, output in node.inputs])
    return [values[node][output] for node, output in body.results]


def _computed(operation: Operation, inputs: Sequence[Array]) -> list[Array]:
    plan = Plan(operation, [StandIn(x.shape, x.dtype.type) for x in inputs], 1, False)
    results = plan.kernel(*map(np.ascontiguousarray, inputs))
    pairs = zip(results if plan.outputs[1:] else [results], plan.outputs, strict=True)
    return [np.asarray(x, dtype).reshape(shape) for x, (shape, dtype) in pairs]


def _exported(W: Model, operation: Operation, inputs: Sequence[Tensor]) -> list[Tensor]:
    """Work out scales and integer weights now, so that engines find the form that they fuse."""
    known = [x.constant for x in inputs if x.constant is not None]
    if len(known) == len(inputs):
        if operation.op is not DEQUANTIZE or known[0].ndim < 2:
            return list(map(W.constant, _computed(operation, known)))
        if known[0].dtype == np.int8:  # On AVX2, ONNX Runtime overflows with such large weights.
            weight, zero = (W.constant(x.view(np.uint8) ^ 128) for x in known[::2])
            inputs = weight, inputs[1], zero
    found = W.apply(operation.op, *inputs, **operation.given)
    return found if isinstance(found, list) else [found]
