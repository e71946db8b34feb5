"""Finding the bytes behind a layer's weight, and the layers among products of matrices."""

import math
from typing import NamedTuple

import numpy as np

from mxfront._ir.graph import Entry, Node
from mxfront._ir.view.graph import Graph
from mxfront._ops.nn.fused_layer import ONE_TAP, plain_layer
from mxfront._ops.operation import Operation
from mxfront._ops.places import PRODUCTS, outline
from mxfront._ops.quantization.integers import BYTES
from mxfront._ops.quantization.linear import DEQUANTIZE, QUANTIZE
from mxfront._ops.reshaping import transpose
from mxfront._ops.rules import RESHAPES, order_of
from mxfront._passes.lowering import TYPES
from mxfront._passes.manager import define_pass
from mxfront._passes.tuning.tuner import Tuner


class Bytes(NamedTuple):
    """The inputs of a dequantisation."""

    values: Entry
    scale: Entry
    zero: Entry


def has_bytes(B: Tuner, scale: Entry, zero: Entry) -> bool:
    """Say whether a scale and a zero point are those between float32 and 8 bits."""
    return B.dtype(scale) is np.float32 and B.dtype(zero) in BYTES


def is_single(B: Tuner, *entries: Entry) -> bool:
    """Say whether some outputs each have one element."""
    return all(math.prod(B.shape(entry)) == 1 for entry in entries)


def integer_weight(B: Tuner, weight: Entry) -> Bytes | None:
    """Return what a weight is dequantised from, if each filter has one scale and zero point."""
    moves: list[Operation] = []
    axis: int | None = 0  # That of the filters, before the moves.
    while (source := B.source(weight)) and source[0].op is not DEQUANTIZE:
        operation, (before, *others) = source
        if others or not B.all_floats([before]):
            return None
        rule, shape = RESHAPES.get(operation.op), B.shape(before)
        if operation.op is transpose:
            axis = None if axis is None else order_of(operation.attrs, len(shape))[axis]
        elif rule and rule(operation.attrs, shape):
            axis = 0 if axis == 0 and shape[0] == B.shape(weight)[0] else None
        else:
            return None
        moves.append(operation)
        weight = before
    if not source:
        return None
    values, scale, zero = source[1]
    if not has_bytes(B, scale, zero) or B.dtype(values) not in BYTES:
        return None
    if axis != source[0].attrs["axis"] % len(B.shape(values)) and not is_single(B, scale, zero):
        return None
    for operation in reversed(moves):
        values = B.node(operation, [values]), 0
    return Bytes(values, scale, zero)


@define_pass(needs=[TYPES])
def products_as_layers(graph: Graph) -> Graph:
    """Make a dense layer of each product with a quantised matrix that is one of the variables."""
    return _Products(graph).run_if_any(DEQUANTIZE)


class _Products(Tuner):
    gives_new_arrays = True

    def tuned(self, node: Node, inputs: list[Entry]) -> list[Entry] | None:
        rule, entries = PRODUCTS.get(node.operation.op), [*inputs, (node, 0)]
        if not rule or len(inputs) != 2 or not self.all_floats(entries):
            return None
        data, matrix, out = outlines = [outline(self.shape(entry)) for entry in entries]
        if matrix.ndim != 2 or not self._is_stored(inputs[1]):
            return None
        factors = rule(node.operation.attrs, *outlines)
        if not factors or factors.scale != 1 or (factors.left[0], factors.right[0]) != (0, 1):
            return None
        if not (_is_alike(factors.left[1], data) and _is_alike(factors.result, out)):
            return None
        right, weight = factors.right[1][(0,) * (out.ndim - 2)], inputs[1]
        if _is_alike(right, matrix):
            weight = self(transpose, weight, axes=(1, 0))
        elif not _is_alike(right, matrix.T):
            return None
        sizes = {"filters": out.shape[-1], "num_group": 1}
        return [plain_layer(self, [inputs[0], weight], ONE_TAP, reading="rows", **sizes)]

    def _is_stored(self, matrix: Entry) -> bool:
        source = self.source(matrix)
        if not source or source[0].op is not DEQUANTIZE:
            return False
        values = source[1][0]
        if (source := self.source(values)) and source[0].op is QUANTIZE:
            values = source[1][0]
        return not values[0].inputs


def _is_alike(view: np.ndarray, other: np.ndarray) -> bool:
    steps = zip(view.shape, view.strides, other.strides, strict=False)
    return view.shape == other.shape and all(size == 1 or a == b for size, a, b in steps)
