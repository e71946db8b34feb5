"""Operators that are declared by a *recipe*: a function that makes their result with other ones.

A recipe takes `Value`s, and may read their dtypes. The graph that it makes is the operator's
kernel, its shape and dtype rules, its lowering and its ONNX rule. As in MXNet, no gradient flows.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, Unpack

import numpy as np

from mxfront._core.dtypes import DType, name_of
from mxfront._core.errors import MXNetError
from mxfront._ir import control
from mxfront._ir.functions import Function
from mxfront._ir.graph import Entry, Node, outputs_of
from mxfront._ir.inference import infer_shapes
from mxfront._ops.exporting import ONNX
from mxfront._ops.inference import Claims, DTypes, Shapes
from mxfront._ops.operation import Operation, bind
from mxfront._ops.plan import Plan, StandIn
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
            results = _run(body, arrays)
            return results if results[1:] else results[0]

        rules = _Rules(function, takes)
        derived = Traits(name=function.__name__, doc=function.__doc__ or "", differentiable=False)
        derived |= Traits(infer=rules.shapes(), dtype=rules.dtypes())
        operator = rules.operator = op(**derived | traits)(kernel)
        control.EXPANDED[operator] = lambda operation, dtypes: rules.body(operation.attrs, dtypes)[
            0
        ]
        ONNX[operator] = lambda W, *inputs, attrs: W.walk(
            rules.body(attrs, [x.dtype for x in inputs])[0], inputs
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
        results = [F.BlockGrad(x) for x in (given if isinstance(given, list) else [given])]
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


def _run(body: Function, arrays: Sequence[Array]) -> list[Array]:
    values = {node: [x] for node, x in zip(body.parameters, arrays, strict=True)}
    for node in body.graph.nodes:
        if node.operation:
            inputs = [values[source][output] for source, output in node.inputs]
            plan = Plan(node.operation, [StandIn(x.shape, x.dtype.type) for x in inputs], 1, False)
            results = plan.kernel(*inputs)
            pairs = zip(results if plan.outputs[1:] else [results], plan.outputs, strict=True)
            values[node] = [
                np.ascontiguousarray(x, kind).reshape(shape) for x, (shape, kind) in pairs
            ]
    return [values[node][output] for node, output in body.results]
