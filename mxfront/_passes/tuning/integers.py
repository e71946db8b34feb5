"""Running a quantised graph on its integers.

A layer or a pooling that reads dequantised bytes reads the bytes instead. Each quantisation is then
drawn up towards those, through whatever can be done on bytes, until one of them writes bytes
itself. What is left over runs on floats, as it was written.
"""

import math
from collections.abc import Sequence
from typing import Any

from mxfront._ir.graph import Entry, Node
from mxfront._ir.view.graph import Graph
from mxfront._ops.attribute_types import Ints
from mxfront._ops.formulas import Program
from mxfront._ops.fused import _fused_elementwise
from mxfront._ops.joining import Concat
from mxfront._ops.nn.fused_layer import LAYER, Geometry
from mxfront._ops.nn.methods import integer_method_for
from mxfront._ops.nn.pooling import Pooling
from mxfront._ops.nn.windows import channel_axis
from mxfront._ops.operation import Operation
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
from mxfront._passes.tuning.fused_nodes import FusedReader, peeled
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
        operation, found = node.operation, None
        if operation.op is LAYER and node.inputs[1][0] in self._ready:
            found = self._layer(dict(operation.attrs), inputs)
        elif _pools(operation, "avg", "sum") and (data := self._bytes_behind(inputs[0])):
            found = self._by_roles(INTEGER_POOLING, _named("data", data), pooling=operation)
        elif operation.op is QUANTIZE and self._is_plain(*inputs[1:]):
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
        operation, inputs = source
        if operation.op is DEQUANTIZE:
            return Bytes(*inputs) if self._is_plain(*inputs[1:]) else None
        if self._only_moves(entry) and (found := self._bytes_behind(inputs[0], reach - 1)):
            return found._replace(values=(self.node(operation, [found.values]), entry[1]))
        return None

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

    def _layer(self, attrs: dict[str, Any], inputs: list[Entry]) -> Entry | None:
        given, groups = dict(zip(attrs["roles"], inputs, strict=True)), attrs["num_group"]
        if not (data := self._bytes_behind(given["data"])):
            return None
        source, window, (batch, *counts, filters), _ = Geometry.of(attrs, self.shape(inputs[0]))
        method = integer_method_for(window, batch, tuple(counts), source[-1], filters, groups)
        is_short = math.prod(self.shape(given["weight"])[1:]) <= MOST_TERMS
        if not (method and is_short and (weight := integer_weight(self, given["weight"]))):
            return None
        scale = self(find("broadcast_to"), self._flat(weight.scale), shape=(filters,))
        if "scale" in given:
            scale = self(find("elemwise_mul"), scale, self._flat(given["scale"]))
        weights = {"weight": weight.values, "weight_zero": weight.zero, "scale": scale}
        form = {"kernel": window.kernel, "num_group": groups, "method": method}
        named = _named("data", data) | weights
        named["packed"] = self(PACKED_INTEGERS, *weights.values(), **form)
        named |= {role: given[role] for role in ("bias", "slopes") if role in given}
        if "residual" in given:
            named |= self._as_read("residual", given["residual"])
        del attrs["into"]
        return self._by_roles(INTEGER_LAYER, named, **attrs | {"method": method})

    def _flat(self, vector: Entry) -> Entry:
        return self(VIEW, vector, shape=(math.prod(self.shape(vector)),))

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
            named = dict(zip(operation.attrs["roles"], inputs, strict=True))
            return self._by_roles(operation.op, named | out, **operation.given)
        if program := self.program(entry[0]):
            formula = program, inputs, self.shape(entry), out
            return self._rescaled(*formula) or self._looked_up(*formula)

        # Rounding keeps the order of numbers, so it may come before whatever only selects them.
        if not (operation.op is Concat or self._only_moves(entry) or _pools(operation, "max")):
            return None
        found = [self._quantized(each, scale, zero, reach - 1) for each in inputs]
        if not any(found):
            return None
        pairs = zip(found, inputs, strict=True)
        pieces = [piece or self(QUANTIZE, each, scale, zero) for piece, each in pairs]
        if operation.op is not Pooling:
            return self.node(operation, pieces), 0
        named = _named("data", Bytes(pieces[0], scale, zero))
        return self._by_roles(INTEGER_POOLING, named | out, pooling=operation)

    def _rescaled(
        self, program: Program, inputs: Sequence[Entry], shape: Ints, out: _Named
    ) -> Entry | None:
        """Return the bytes of a formula whose steps are those of `RESCALED`."""

        def operand(leaf: Any, role: str) -> Any:
            if role in ("low", "high"):
                return float(leaf[1]) if leaf[0] == "number" and leaf[1] != "nan" else None
            if leaf[0] != "input" or leaf[2]:
                return None
            own = self.shape(inputs[leaf[1]])
            is_vector = math.prod(own) == own[-1] == shape[-1]
            fits = own == shape if role in ("data", "residual") else is_vector
            return inputs[leaf[1]] if fits else None

        step, found = peeled(program, _STEPS, operand)
        limits = {"low": found.pop("low", -math.inf), "high": found.pop("high", math.inf)}
        if not (data := operand(step, "data")) or limits["low"] > limits["high"]:
            return None
        named = self._as_read("data", data)
        if "residual" in found:
            named |= self._as_read("residual", found.pop("residual"))
        return self._by_roles(RESCALED, named | found | out, **limits)

    def _looked_up(
        self, program: Program, inputs: Sequence[Entry], shape: Ints, out: _Named
    ) -> Entry | None:
        """Return the bytes of a formula of single numbers and of tables over one array of bytes."""
        keys: set[Entry] = set()
        tables = []
        for entry in inputs:
            if is_single(self, entry) and math.prod(shape) > 1:
                tables.append(self._flat(entry))
                continue
            if not (data := self._bytes_behind(entry)) or self.shape(entry) != shape:
                return None
            source = self.source(data.values)
            key, table = source[1] if source and source[0].op is LOOK_UP else (data.values, None)
            keys.add(key)
            tables.append(self(DEQUANTIZE, table or self(ALL_BYTES, data.zero), *data[1:]))
        if len(keys) != 1:
            return None
        results = self._flat(self(_fused_elementwise, *tables, program=program))
        return self(LOOK_UP, keys.pop(), self(QUANTIZE, results, *out.values()))


def _named(name: str, found: Bytes) -> _Named:
    return dict(zip(with_range(name), found, strict=True))


def _pools(operation: Operation, *kinds: str) -> bool:
    """Say whether an operation is one of some kinds of pooling, on channel-last images."""
    is_of_kind = operation.op is Pooling and operation.attrs["pool_type"] in kinds
    return is_of_kind and channel_axis(operation.attrs["layout"]) == -1
