"""Storing the layers' weights as int8, and rounding the values that they read and write."""

from collections.abc import Collection, Mapping
from typing import NamedTuple, TypeAlias

import numpy as np

from mxfront._ir.graph import Entry, Node, output_name, outputs_of
from mxfront._ir.view.graph import Graph
from mxfront._ops.operation import bind
from mxfront._ops.quantization.linear import DEQUANTIZE, LINEAR_SCALE, QUANTIZE, Byte, covering
from mxfront._ops.registry import Array, Operator
from mxfront._ops.roles import Layer
from mxfront._passes.manager import define_pass
from mxfront._passes.quantization.model import CHOSEN, PARAMETERS, Reweighter, layers_of, weight_of
from mxfront._passes.quantization.placing import place

Range: TypeAlias = tuple[float, float]

_MOST_STEPS = 2.0**30  # Of a bias, which other engines add as an int32 in units of a product.
_LEAST_SCALE = 2.0**-60


class Scheme(NamedTuple):
    """How to round."""

    dtype: Byte  # Of the data. Weights are int8, from -127 to 127.
    per_row: bool  # A dense layer has a scale for each filter, as a convolution always does.


@define_pass(needs=[PARAMETERS, CHOSEN], gives=[PARAMETERS])
def round_layers(
    graph: Graph,
    *,
    scheme: Scheme,
    ranges: Mapping[Entry, Range],
    means: Mapping[Node, Array],
    chosen: Collection[str] | None = None,
) -> Graph:
    """Put a graph into QDQ form, for all the `CHOSEN` layers or some.

    Data that has no entry in `ranges` gets its scale anew at every run. `means` has, for a layer,
    the mean of each channel that it reads: its bias then makes up for what rounding the weight
    adds on average.
    """
    return _Rounder(graph, layers_of(graph, chosen), scheme, ranges, means).run()


def rounded_weight(
    weight: Array, layer: Layer, per_row: bool, least: Array | float = 0
) -> tuple[Array, Array, Array]:
    """Return a weight as int8, its scales, which are at least `least`, and its zero points."""
    rows = np.moveaxis(weight, layer.axis, -1).reshape(len(weight), -1)
    peaks = np.abs(rows).max(axis=1)
    if not layer.is_depthwise(weight):
        # AVX2 adds neighbouring products in 16 bits. If those cannot overflow, our kernels take a
        # quicker way, and ONNX Runtime's, which take it regardless, are right.
        peaks = np.maximum(peaks, np.abs(rows[:, :-1:2] + rows[:, 1::2]).max(axis=1, initial=0))
    scales = np.maximum(peaks / 127, np.maximum(least, _LEAST_SCALE)).astype(np.float32)
    if layer.is_dense and not per_row:
        scales = scales.max(keepdims=True)
    zeros = np.zeros(len(scales), np.int8)
    return QUANTIZE(weight, scales, zeros, axis=0).astype(np.int8), scales, zeros


class _Rounder(Reweighter):
    makes_constants = True

    def __init__(
        self,
        graph: Graph,
        layers: dict[Node, Layer],
        scheme: Scheme,
        ranges: Mapping[Entry, Range],
        means: Mapping[Node, Array],
    ) -> None:
        super().__init__(graph)
        self._layers, self._scheme, self._means = layers, scheme, means
        groups, self._stored = place(graph._ir, layers, stores=bool(ranges))
        self._scales: dict[Entry, list[Entry]] = {}
        for members, measured in groups:
            if all(entry in ranges for entry in measured):
                known = [ranges[entry] for entry in measured]
                values = covering(np.min(known), np.max(known), scheme.dtype)
                names = [f"{output_name(members[0])}_{role}" for role in ("scale", "zero_point")]
                variables = list(map(self.parameter, names, values))
                self._scales |= dict.fromkeys(members, variables)
        self._stored &= self._scales.keys()
        self._rounded: dict[Entry, Entry] = {}
        self._weights: dict[str, tuple[Entry, Array, Array]] = {}

    def reweighted(self, node: Node, inputs: list[Entry]) -> list[Entry]:
        if node in self._layers:
            inputs = [self._round(node.inputs[0], inputs[0]), *self._weight_and_bias(node)]
        pairs = zip(outputs_of(node), outputs_of(self.copy(node, inputs)), strict=True)
        return [self._round(old, new) if old in self._stored else new for old, new in pairs]

    def _node(self, op: Operator, name: str, *inputs: Entry, **attrs: object) -> Entry:
        return Node(bind(op, attrs), inputs, self.unique(name)), 0

    def _round(self, old: Entry, new: Entry) -> Entry:
        if old not in self._rounded:
            name, dtype = output_name(old), self._scheme.dtype
            scale = self._scales.get(old) or outputs_of(
                self._node(LINEAR_SCALE, f"{name}_range", new, dtype=dtype)[0]
            )
            steps = self._node(QUANTIZE, f"{name}_quantize", new, *scale)
            self._rounded[old] = self._node(DEQUANTIZE, f"{name}_dequantize", steps, *scale)
        return self._rounded[old]

    def _weight_and_bias(self, node: Node) -> list[Entry]:
        name, layer = weight_of(node), self._layers[node]
        stem, bias = name.removesuffix("_folded_weight"), self.values[node.inputs[2][0].name]
        fixed = self._scales.get(node.inputs[0])
        step = self.values[fixed[0][0].name] if fixed else None
        if name not in self._weights:
            least = 0 if step is None else np.abs(bias) / step / _MOST_STEPS
            self._weights[name] = self._weight(stem, self.values[name], layer, least)
        weight, scales, error = self._weights[name]
        if node in self._means:
            bias = bias - _response(error, layer, self._means[node])
        if step is not None:  # So the sum is the same whether it is made of integers or not.
            unit = step.astype(np.float64) * scales
            bias = np.rint(bias / unit) * unit
        return [weight, self.parameter(f"{stem}_rounded_bias", bias.astype(np.float32))]

    def _weight(
        self, stem: str, weight: Array, layer: Layer, least: Array | float
    ) -> tuple[Entry, Array, Array]:
        """Return the dequantised weight, its scales, and what rounding has added to it."""
        steps, scales, zeros = rounded_weight(weight, layer, self._scheme.per_row, least)
        named = {"quantize": steps, "scale": scales, "zero_point": zeros}
        inputs = [self.parameter(f"{stem}_weight_{role}", value) for role, value in named.items()]
        result = self._node(DEQUANTIZE, f"{stem}_weight_dequantize", *inputs, axis=0)
        error = DEQUANTIZE(steps, scales, zeros, axis=0) - weight
        return result, scales, np.moveaxis(error, layer.axis, 1).sum(tuple(range(2, weight.ndim)))


def _response(weight: Array, layer: Layer, means: Array) -> Array:
    """Return what filters, each summed over its taps, give for channels that are constant."""
    grouped = weight.reshape(layer.groups, -1, weight.shape[1])
    return np.ravel(grouped @ means.reshape(layer.groups, -1, 1))
