"""The fused RNN operator and its first derivative.

Only the loop over time is a kernel of its own. All else is a few large matrix products.
"""

from collections.abc import Sequence
from itertools import accumulate
from math import prod
from typing import NamedTuple

import numpy as np

from mxfront._backends.cpu import dropout
from mxfront._backends.cpu.declaring import native, tunes
from mxfront._ops.nn import pullback, rnn
from mxfront._ops.nn.common import checked_range
from mxfront._ops.nn.dropout import drawn_key
from mxfront._ops.nn.rnn_kernels import Weights, directions, gate_count, unpacked
from mxfront._ops.operation import bind
from mxfront._ops.plan import Plan
from mxfront._ops.registry import Array, Attrs, Function, lookup

dense, empty, matmul = native.dense, native.empty, native.matmul

# For each direction of a layer: the rows of its first and last states, and those that it reads.
_FIRST, _LAST, _READ = (0, -1), (-2, 1), (slice(-2), slice(2, None))


class _Trace(NamedTuple):
    """What one layer computes at every step. `mx_scan_args` has the shapes."""

    gates: Array
    h: Array
    c: Array
    unprojected: Array

    def states(self, side: int, row: int) -> tuple[Array, Array]:
        """Return one direction's h and c in some row."""
        return self.h[row, :, side], self.c[side, row]


class _Call(NamedTuple):
    """The inputs of one call, and its dropout."""

    data: Array
    parameters: Array
    firsts: Sequence[Array]
    lengths: Array | None
    masks: Array | None


class _Stack:
    """The layers of one plan.

    The operator's hidden output has a trace for each layer, from `rnn.TRACE_START` on. Its first
    element is 1 once it has been filled.
    """

    def __init__(self, shape: tuple[int, int, int], attrs: Attrs) -> None:
        self.attrs, self.layers, self.sides = attrs, attrs["num_layers"], directions(attrs)
        self.steps, self.batch, self.features = shape
        self.size, self.rows = attrs["state_size"], self.steps * self.batch
        self.shapes = rnn.traced_shapes(self.steps, self.batch, attrs)
        self.trace_shape = rnn.trace_shape(self.steps, self.batch, attrs)
        clip = [attrs[f"lstm_state_clip_{name}"] for name in ("min", "max", "nan")]
        sizes = self.sides, self.steps, self.batch, self.size, attrs["projection_size"]
        self.scan = native.Scan(attrs["mode"], *sizes, None if clip[0] is None else clip)

    def call(self, arrays: Sequence[Array], lengths: Array | None, masks: Array | None) -> _Call:
        """Gather the arguments, of which `arrays` are the data, the parameters and the states."""
        if lengths is not None:
            lengths = checked_range(lengths, self.steps, "sequence_length")
        return _Call(dense(arrays[0]), dense(arrays[1]), arrays[2:], lengths, masks)

    def traces(self, hidden: Array) -> list[_Trace]:
        """Return each layer's part of the hidden output."""
        starts = accumulate(map(rnn.traced_size, self.shapes), initial=0)
        places = list(zip(starts, self.shapes, strict=False))
        return [
            _Trace(*(row[start : start + prod(shape)].reshape(shape) for start, shape in places))
            for row in hidden[rnn.TRACE_START :].reshape(self.layers, -1)
        ]

    def output(self, call: _Call, layer: int, trace: _Trace, copied: bool = False) -> Array:
        """Return a layer's output, after any dropout. Unless `copied`, it may be a view of h."""
        result = trace.h[1:-1].reshape(self.steps, self.batch, -1)
        if call.masks is not None and layer < len(call.masks):
            result = np.multiply(result, call.masks[layer], out=empty(result.shape))
        elif copied or call.lengths is not None:
            result = native.packed(result)
        if call.lengths is not None:
            result[np.arange(self.steps)[:, None] >= call.lengths] = 0
        return result

    def forward(self, call: _Call, traces: list[_Trace] | None) -> list[Array]:
        """Return the output and the last states. With no traces, no layer's outlasts its use."""
        weights, data = self._by_layer(call.parameters), call.data
        lasts = [empty(first.shape) for first in call.firsts]
        for layer, own in enumerate(weights):
            trace = traces[layer] if traces else _Trace(*map(empty, self.shapes))
            for side, (matrices, biases) in enumerate(own):
                rows = data.reshape(self.rows, -1)
                matmul(rows, matrices[0].T, biases[0], None, trace.gates[side])
                for state, first in zip(
                    trace.states(side, _FIRST[side]), call.firsts, strict=False
                ):
                    state[...] = first[layer * self.sides + side]
            self.scan.run(_recurrent(own), tuple(trace), call.lengths)
            self.note_lasts(lasts, layer, trace)
            data = self.output(call, layer, trace, bool(traces) and layer == self.layers - 1)
            del trace
        return [data, *lasts]

    def note_lasts(self, lasts: list[Array], layer: int, trace: _Trace) -> None:
        """Copy a layer's last states."""
        for side in range(self.sides):
            for last, state in zip(lasts, trace.states(side, _LAST[side]), strict=False):
                last[layer * self.sides + side] = state

    def backward(
        self, call: _Call, traces: list[_Trace], grad: Array, of_states: list[Array]
    ) -> list[Array]:
        """Return the gradients of data and parameters, and take `of_states` back to the start."""
        of_parameters = empty(call.parameters.shape)
        weights, of_weights = self._by_layer(call.parameters), self._by_layer(of_parameters)
        for layer, trace in reversed(list(enumerate(traces))):
            carried = [x[layer * self.sides : (layer + 1) * self.sides] for x in of_states]
            of_terms, of_projected = self.scan.differentiate(
                _recurrent(weights[layer]), tuple(trace), call.lengths, grad, *carried
            )
            del grad
            data = self.output(call, layer - 1, traces[layer - 1]) if layer else call.data
            of_data = None
            for side, into in enumerate(of_weights[layer]):
                h = trace.h[_READ[side], :, side].reshape(self.rows, -1)
                self._fill_gradients(into, of_terms[side], data.reshape(self.rows, -1), h)
                if of_projected is not None:
                    matmul(of_projected[side].T, trace.unprojected[side], None, None, into[0][2])
                for_input = weights[layer][side].matrices[0]
                of_data = matmul(
                    of_terms[side, :, : len(for_input)], for_input, None, of_data, of_data
                )
            del of_terms
            assert of_data is not None
            grad = of_data.reshape(self.steps, self.batch, -1)
            if layer and call.masks is not None:
                grad *= call.masks[layer - 1]
        return [grad, of_parameters]

    def _fill_gradients(self, into: Weights, of_terms: Array, data: Array, h: Array) -> None:
        size, width = self.size, self.size * gate_count(self.attrs)
        sums = native.sum_rows(of_terms, empty(of_terms.shape[1:]))
        matmul(of_terms[:, :width].T, data, None, None, into.matrices[0])
        into.biases[0][...] = sums[:width]
        runs = [(0, width, 0)]  # Of the terms in h: the first column, their number, and their row.
        if self.attrs["mode"] == "gru":
            runs = [(0, 2 * size, 0), (width, size, 2 * size)]
        for first, count, at in runs:
            columns, rows = slice(first, first + count), slice(at, at + count)
            matmul(of_terms[:, columns].T, h, None, None, into.matrices[1][rows])
            into.biases[1][rows] = sums[columns]

    def _by_layer(self, parameters: Array) -> list[list[Weights]]:
        each = unpacked(parameters, self.features, self.attrs)
        return [each[start : start + self.sides] for start in range(0, len(each), self.sides)]


def _recurrent(weights: list[Weights]) -> list[tuple[Array, ...]]:
    return [(matrices[1], biases[1], *matrices[2:]) for matrices, biases in weights]


@tunes(rnn.RNN)
def _(plan: Plan) -> Function:
    attrs = plan.operation.attrs
    stack, visible = _Stack(plan.shapes[0], attrs), plan.operation.num_visible
    count = plan.count - attrs["use_sequence_length"]
    shapes = [shape for shape, _ in plan.outputs[visible:-1]]  # That of the masks, if it has any.

    def kernel(*inputs: Array) -> list[Array]:
        masks = [
            dropout.masks(shape, attrs["p"]).factors(drawn_key())
            if plan.training
            else np.zeros(shape, np.float32)
            for shape in shapes
        ]
        lengths = inputs[count] if count < plan.count else None
        call = stack.call(inputs[:count], lengths, masks[0] if masks and plan.training else None)
        hidden = empty(stack.trace_shape)  # Outside training, the rest is never touched.
        hidden[: rnn.TRACE_START] = plan.training
        results = stack.forward(call, stack.traces(hidden) if plan.training else None)
        return [*results[:visible], *masks, hidden]

    return kernel


@tunes(pullback._pullback)
def _(plan: Plan) -> Function | None:
    outer = plan.operation.attrs
    fixed, width = outer["fixed"], outer["width"]
    if lookup(outer["of"]) is not rnn.RNN or plan.count != fixed + width:
        return None
    operation = bind(rnn.RNN, dict(outer["attributes"]))
    given = int(operation.attrs["use_sequence_length"])  # The hidden outputs follow the lengths.
    if set(plan.dtypes[given:]) != {np.float32}:
        return None
    stack, varied = _Stack(plan.shapes[fixed], operation.attrs), width - operation.num_visible

    def kernel(*inputs: Array) -> list[Array]:
        by_rank = {array.ndim: array for array in inputs[given:fixed]}
        call = stack.call(inputs[fixed:][:varied], inputs[0] if given else None, by_rank.get(4))
        hidden, (grad, *of_lasts) = by_rank.get(1), inputs[fixed + varied :]
        if hidden is None or not hidden[0]:
            hidden = empty(stack.trace_shape)
            stack.forward(call, stack.traces(hidden))
        traces, lasts = stack.traces(hidden), [empty(each.shape) for each in of_lasts]
        of_states = [np.array(g, order="C") for g in of_lasts or map(np.zeros_like, call.firsts)]
        gradients = stack.backward(call, traces, grad, of_states)
        for layer, trace in enumerate(traces):
            stack.note_lasts(lasts, layer, trace)
        output = stack.output(call, stack.layers - 1, traces[-1], copied=True)
        return [*gradients, *of_states, output, *lasts]

    return kernel


@tunes(rnn._rnn_param_concat)
def _(plan: Plan) -> Function:
    shape, axis = plan.shapes[-1], plan.operation.attrs["dim"]
    return lambda *parts: np.concatenate(parts, axis, out=empty(shape))
