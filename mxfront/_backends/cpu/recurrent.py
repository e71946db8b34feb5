"""The fused RNN operator and its first derivative.

Only the loop over time is a kernel of its own. All else is a few large matrix products.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mxfront._backends.cpu.declaring import native, tunes
from mxfront._backends.cpu.dropout import masks as mask_kernels
from mxfront._ops.nn import pullback, rnn
from mxfront._ops.nn.dropout import drawn_key
from mxfront._ops.nn.rnn_kernels import Weights, directions, unpacked
from mxfront._ops.operation import bind
from mxfront._ops.plan import Plan
from mxfront._ops.registry import Array, Attrs, Function, lookup

dense, empty, matmul = native.dense, native.empty, native.matmul

# For each direction of a layer, the first and last rows of its states, and those that its steps
# read and write.
_FIRST, _LAST = (0, -1), (-1, 0)
_READ, _WRITTEN = (slice(-1), slice(1, None)), (slice(1, None), slice(-1))


class _Stack:
    """The layers of one plan. A unit is one direction of one layer.

    A `trace` is the operator's hidden output: its first element is 1 once it has been filled, and
    after `rnn.TRACE_START` it has each unit's gates and states at every step.
    """

    def __init__(self, shape: tuple[int, int, int], attrs: Attrs) -> None:
        self.attrs, self.mode, self.layers = attrs, attrs["mode"], attrs["num_layers"]
        self.sides, self.size = directions(attrs), attrs["state_size"]
        self.steps, self.batch, self.features = shape
        self.rows = self.steps * self.batch
        self.gates_shape, self.states_shape = rnn.traced_shapes(self.steps, self.batch, attrs)
        self.output_shape = self.steps, self.batch, self.sides * self.size
        self.trace_shape = rnn.trace_shape(self.steps, self.batch, attrs)

    def units(self, trace: Array) -> list[tuple[Array, Array]]:
        """Return the gates and the states of every unit, as views."""
        cut = self.rows * self.gates_shape[1]
        return [
            (row[:cut].reshape(self.gates_shape), row[cut:].reshape(self.states_shape))
            for row in trace[rnn.TRACE_START :].reshape(self.layers * self.sides, -1)
        ]

    def output(self, units: Sequence[tuple[Array, Array]], mask: Array | None = None) -> Array:
        """Return the output of the layer that ends a list of units."""
        parts = [states[0, _WRITTEN[side]] for side, (_, states) in enumerate(units[-self.sides :])]
        result: Array = empty(self.output_shape)
        joined = np.concatenate(parts, 2, out=result) if self.sides > 1 else parts[0]
        if mask is not None:
            np.multiply(joined, mask, out=result)
        elif joined is not result:
            result[...] = joined
        return result

    def forward(
        self, data: Array, parameters: Array, firsts: Sequence[Array], masks: Any, trace: Any
    ) -> list[Array]:
        """Return the output and the last states. With no trace, all layers use the same memory."""
        weights = unpacked(parameters, self.features, self.attrs)
        if trace is None:
            gates = empty(self.gates_shape)
            units = [(gates, empty(self.states_shape)) for _ in range(self.sides)] * self.layers
        else:
            units, trace[: rnn.TRACE_START] = self.units(trace), 1
        lasts = [empty(first.shape) for first in firsts]
        for unit, (gates, states) in enumerate(units):
            layer, side = divmod(unit, self.sides)
            (for_input, for_state), (input_bias, state_bias) = weights[unit]
            matmul(data.reshape(self.rows, -1), for_input.T, input_bias, None, gates)
            for kind, first in enumerate(firsts):
                states[kind, _FIRST[side]] = first[unit]
            native.scan(self.mode, side, for_state, state_bias, gates, states)
            for kind, last in enumerate(lasts):
                last[unit] = states[kind, _LAST[side]]
            if side == self.sides - 1:
                drops = masks is not None and layer < len(masks)
                data = self.output(units[: unit + 1], masks[layer] if drops else None)
        return [data, *lasts]

    def backward(
        self,
        data: Array,
        parameters: Array,
        masks: Any,
        units: list[tuple[Array, Array]],
        grad: Array,
        of_states: list[Array],
    ) -> list[Array]:
        """Return the gradients of data and parameters, and take `of_states` back to the start."""
        of_parameters = empty(parameters.shape)
        weights, of_weights = (
            unpacked(vector, self.features, self.attrs) for vector in (parameters, of_parameters)
        )
        for layer in reversed(range(self.layers)):
            start, of_data = layer * self.sides, None
            mask = masks[layer - 1] if layer and masks is not None else None
            rows = (self.output(units[:start], mask) if layer else data).reshape(self.rows, -1)
            for side, unit in enumerate(range(start, start + self.sides)):
                (for_input, for_state), (gates, states) = weights[unit].matrices, units[unit]
                part = grad[..., side * self.size : (side + 1) * self.size]
                carried = of_states[0][unit], of_states[-1][unit]
                of_terms = native.scan_gradient(
                    self.mode, side, for_state, gates, states, part, *carried
                )
                factors = rows, states[0, _READ[side]].reshape(self.rows, -1)
                _fill_gradients(of_weights[unit], of_terms, factors)
                of_data = matmul(of_terms[0], for_input, None, of_data, of_data)
            assert of_data is not None
            grad = of_data.reshape(self.steps, self.batch, -1)
            if mask is not None:
                grad *= mask
        return [grad, of_parameters]


def _fill_gradients(into: Weights, of_terms: Sequence[Array], factors: Sequence[Array]) -> None:
    for matrix, bias, of_term, factor in zip(*into, of_terms, factors, strict=True):
        matmul(of_term.T, factor, None, None, matrix)
        native.sum_rows(of_term, bias)


@tunes(rnn.RNN)
def _(plan: Plan) -> Function | None:
    attrs = plan.operation.attrs
    if "_trace" not in plan.operation.output_names:
        return None
    stack, visible = _Stack(plan.shapes[0], attrs), plan.operation.num_visible
    hidden = [shape for shape, _ in plan.outputs[visible:]]

    def infer(data: Array, parameters: Array, *firsts: Array) -> list[Array]:
        results = stack.forward(dense(data), dense(parameters), firsts, None, None)
        return [*results[:visible], *(np.zeros(shape, np.float32) for shape in hidden)]

    def train(data: Array, parameters: Array, *firsts: Array) -> list[Array]:
        masks = [mask_kernels(shape, attrs["p"]).factors(drawn_key()) for shape in hidden[:-1]]
        trace, factors = empty(stack.trace_shape), masks[0] if masks else None
        results = stack.forward(dense(data), dense(parameters), firsts, factors, trace)
        return [*results[:visible], *masks, trace]

    return train if plan.training else infer


@tunes(pullback._pullback)
def _(plan: Plan) -> Function | None:
    outer = plan.operation.attrs
    fixed, width = outer["fixed"], outer["width"]
    if lookup(outer["of"]) is not rnn.RNN or plan.count != fixed + width:
        return None
    operation = bind(rnn.RNN, dict(outer["attributes"]))
    if "_trace" not in operation.output_names or set(plan.dtypes) != {np.float32}:
        return None
    stack, varied = _Stack(plan.shapes[fixed], operation.attrs), width - operation.num_visible
    ranks = [len(shape) for shape in plan.shapes[:fixed]]

    def kernel(*inputs: Array) -> list[Array]:
        masks = inputs[ranks.index(4)] if 4 in ranks else None
        trace = inputs[ranks.index(1)] if 1 in ranks else None
        data, parameters, *firsts = map(dense, inputs[fixed : fixed + varied])
        grad, *of_lasts = inputs[fixed + varied :]
        if trace is None or not trace[0]:
            trace = empty(stack.trace_shape)
            stack.forward(data, parameters, firsts, masks, trace)
        units = stack.units(trace)
        of_states = [np.array(g, order="C") for g in of_lasts] or list(map(np.zeros_like, firsts))
        gradients = stack.backward(data, parameters, masks, units, grad, of_states)
        lasts = [states[:, _LAST[unit % stack.sides]] for unit, (_, states) in enumerate(units)]
        return [*gradients, *of_states, stack.output(units), *np.stack(lasts, 1)[: len(of_lasts)]]

    return kernel
