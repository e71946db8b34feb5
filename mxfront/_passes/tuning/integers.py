"""Running a quantised graph on its integers.

A layer or a pooling that reads dequantised bytes reads the bytes instead. Each quantisation is then
drawn up towards those, through whatever can be done on bytes, until one of them writes bytes
itself. What is left over runs on floats, as it was written.
"""

import math
from typing import Any

from mxfront._ir.graph import Entry, Node
from mxfront._ir.view.graph import Graph
from mxfront._ops.formulas import Program
from mxfront._ops.fused import _fused_elementwise
from mxfront._ops.joining import Concat
from mxfront._ops.nn.fused_layer import LAYER, Geometry
from mxfront._ops.nn.methods import integer_method_for
from mxfront._ops.nn.pooling import Pooling
from mxfront._ops.nn.windows import channel_axis
from mxfront._ops.operation import Operation, bind
from mxfront._ops.places import VIEWS
from mxfront._ops.quantization.integers import (
    ALL_BYTES,
    INTEGER_LAYER,
    INTEGER_POOLING,
    LOOK_UP,
    MOST_TERMS,
    PACKED_INTEGERS,
    RESCALED,
    with_range,
)
from mxfront._ops.quantization.linear import DEQUANTIZE, QUANTIZE
from mxfront._ops.registry import Operator, find
from mxfront._ops.reshaping import VIEW
from mxfront._ops.rules import RESHAPES
from mxfront._passes.lowering import TYPES
from mxfront._passes.manager import define_pass
from mxfront._passes.tuning.curves import fuse_curves
from mxfront._passes.tuning.elementwise import fuse_elementwise
from mxfront._passes.tuning.fused_nodes import FusedReader
from mxfront._passes.tuning.hoisting import preparable
from mxfront._passes.tuning.integer_weights import Bytes, has_bytes, integer_weight, is_single

_FURTHEST = 8  # Operators that a quantisation or a dequantisation passes.
# The steps of `RESCALED` as primitives, the last first.
_STEPS = {"high": "minimum", "low": "maximum", "residual": "add"}
_STEPS |= {"bias": "add", "scale": "multiply", "shift": "add"}

_Named = dict[str, Entry]  # Inputs, by their roles.


@define_pass(needs=[TYPES])
def use_integers(graph: Graph) -> Graph:
    """Turn layers that have taken over their epilogues, and what lies between them, to integers."""
    if not _Converter(graph).has_any(DEQUANTIZE):
        return graph
    return _Converter(fuse_curves(fuse_elementwise(graph))).run()


class _Converter(FusedReader):
    gives_new_arrays = False

    def enter(self, variant: None) -> None:
        super().enter(variant)
        self._ready = set() if self.function else preparable(self.body, self.pinned)
        self._read_once: set[Entry] = set()  # New outputs, of those that the old graph read so.

    def tuned(self, node: Node, inputs: list[Entry]) -> list[Entry] | None:
        pairs = zip(node.inputs, inputs, strict=True)
        self._read_once.update(new for old, new in pairs if self.readers[old] == {node})
        op, found = node.operation.op, None
        if op is LAYER:
            found = self._layer(node, inputs)
        elif op is Pooling and node.operation.attrs["pool_type"] in ("avg", "sum"):
            data = self._bytes_behind(inputs[0]) if _is_last(node.operation) else None
            found = data and self._by_roles(
                INTEGER_POOLING, _named("data", data), pooling=node.operation
            )
        elif op is QUANTIZE and self._is_plain(*inputs[1:]):
            found = self._quantized(inputs[0], inputs[1], inputs[2], _FURTHEST)
        return [found] if found else None

    def _by_roles(self, op: Operator, named: _Named, **attrs: Any) -> Entry:
        return self(op, *named.values(), **attrs | {"roles": tuple(named)})

    def _is_plain(self, scale: Entry, zero: Entry) -> bool:
        return has_bytes(self, scale, zero) and is_single(self, scale, zero)

    def _bytes_behind(self, entry: Entry, reach: int = _FURTHEST) -> Bytes | None:
        """Return the bytes that some floats stand for, if they have one scale and zero point."""
        if not (reach and self.all_floats([entry]) and (source := self.source(entry))):
            return None
        operation, (data, *others) = source
        if operation.op is DEQUANTIZE:
            is_plain = self._is_plain(*others) and self.dtype(data) == self.dtype(others[1])
            return Bytes(data, *others) if is_plain else None
        found = self._only_moves(entry) and self._bytes_behind(data, reach - 1)
        return (
            found._replace(values=(self.node(operation, [found.values]), entry[1]))
            if found
            else None
        )

    def _only_moves(self, entry: Entry) -> bool:
        """Say whether a node gives elements of its one input, whatever their dtype."""
        operation, inputs = entry[0].operation, entry[0].inputs
        if len(inputs) != 1 or not self.all_floats(inputs):
            return False
        rule = RESHAPES.get(operation.op)
        return operation.op in VIEWS or bool(rule and rule(operation.attrs, self.shape(inputs[0])))

    def _as_read(self, name: str, entry: Entry) -> _Named:
        found = self._bytes_behind(entry)
        return _named(name, found) if found else {name: entry}

    def _layer(self, node: Node, inputs: list[Entry]) -> Entry | None:
        attrs = dict(node.operation.attrs)
        given = dict(zip(attrs["roles"], inputs, strict=True))
        if node.inputs[1][0] not in self._ready or not (data := self._bytes_behind(inputs[0])):
            return None
        (batch, *_, channels), window, (_, *counts, filters), _ = Geometry.of(
            attrs, self.shape(inputs[0])
        )
        groups = attrs["num_group"]
        method = integer_method_for(window, batch, tuple(counts), channels, filters, groups)
        is_short = math.prod(self.shape(inputs[1])[1:]) <= MOST_TERMS
        if not (method and is_short and (weight := integer_weight(self, inputs[1]))):
            return None
        scale = self(VIEW, weight.scale, shape=(math.prod(self.shape(weight.scale)),))
        scale = self(find("broadcast_to"), scale, shape=(filters,))
        if "scale" in given:
            scale = self(find("elemwise_mul"), scale, self(VIEW, given["scale"], shape=(filters,)))
        weights = {"weight": weight.values, "weight_zero": weight.zero, "scale": scale}
        form = {"kernel": window.kernel, "num_group": groups, "method": method}
        named = _named("data", data) | weights
        named["packed"] = self(PACKED_INTEGERS, *weights.values(), **form)
        named |= {role: given[role] for role in ("bias", "slopes") if role in given}
        if "residual" in given:
            named |= self._as_read("residual", given["residual"])
        del attrs["into"]
        return self._by_roles(INTEGER_LAYER, named, **attrs | {"method": method})

    def _quantized(self, entry: Entry, scale: Entry, zero: Entry, reach: int) -> Entry | None:
        """Return the bytes for some floats, if there is a way to them that spares those floats."""
        out = {"out_scale": scale, "out_zero": zero}
        if data := self._bytes_behind(entry):
            is_same = (data.scale, data.zero) == (scale, zero)
            return data.values if is_same else self._by_roles(RESCALED, _named("data", data) | out)
        source = self.source(entry) if reach and entry in self._read_once else None
        if not source or source[0].num_outputs > 1 or not self.all_floats([entry]):
            return None
        operation, inputs = source
        if operation.op in (INTEGER_LAYER, INTEGER_POOLING):
            roles = (*operation.attrs["roles"], *out)
            return self.node(
                bind(operation.op, operation.given | {"roles": roles}), [*inputs, scale, zero]
            ), 0
        if program := self.program(entry[0]):
            return self._formula(program, inputs, self.shape(entry), out)
        is_maximum = operation.op is Pooling and operation.attrs["pool_type"] == "max"
        if not (
            operation.op is Concat
            or self._only_moves(entry)
            or (is_maximum and _is_last(operation))
        ):
            return None
        found = [self._quantized(each, scale, zero, reach - 1) for each in inputs]
        if not any(found):
            return None
        pieces = [
            x or self(QUANTIZE, each, scale, zero) for x, each in zip(found, inputs, strict=True)
        ]
        if is_maximum:
            named = _named("data", Bytes(pieces[0], scale, zero)) | out
            return self._by_roles(INTEGER_POOLING, named, pooling=operation)
        return self.node(operation, pieces), 0

    def _formula(self, program: Program, inputs: Any, shape: Any, out: _Named) -> Entry | None:
        if steps := self._rescaling(program, inputs, shape):
            limits = {key: steps.pop(key) for key in ("low", "high") if key in steps}
            named = self._as_read("data", steps.pop("data"))
            if "residual" in steps:
                named |= self._as_read("residual", steps.pop("residual"))
            return self._by_roles(RESCALED, named | steps | out, **limits)
        data = self._bytes_behind(inputs[0]) if len(set(inputs)) == 1 else None
        if not data or self.shape(inputs[0]) != shape:
            return None
        real = self(DEQUANTIZE, self(ALL_BYTES, data.zero), data.scale, data.zero)
        results = self(_fused_elementwise, *[real] * len(inputs), program=program)
        return self(LOOK_UP, data.values, self(QUANTIZE, results, *out.values()))

    def _rescaling(self, program: Program, inputs: Any, shape: Any) -> dict[str, Any] | None:
        """Return the limits and the inputs with which `RESCALED` gives a formula, if it can."""

        def operand(leaf: Any, role: str) -> Any:
            if role in ("low", "high"):
                return float(leaf[1]) if leaf[0] == "number" and leaf[1] != "nan" else None
            if leaf[0] != "input" or leaf[2]:
                return None
            own = self.shape(inputs[leaf[1]])
            is_vector = math.prod(own) == own[-1] == shape[-1]
            return (
                inputs[leaf[1]]
                if (own == shape if role in ("data", "residual") else is_vector)
                else None
            )

        step, found = program[-1], dict[str, Any]()
        for role, primitive in _STEPS.items():
            sides = [program[i] for i in step[1:]] if step[0] == primitive else []
            for inner, leaf in (sides, sides[::-1]) if sides else ():
                if (value := operand(leaf, role)) is not None:
                    step, found[role] = inner, value
                    break
        data = operand(step, "data")
        is_ordered = found.get("low", -math.inf) <= found.get("high", math.inf)
        return found | {"data": data} if data and is_ordered else None


def _named(name: str, found: Bytes) -> _Named:
    return dict(zip(with_range(name), found, strict=True))


def _is_last(pooling: Operation) -> bool:
    return channel_axis(pooling.attrs["layout"]) == -1
