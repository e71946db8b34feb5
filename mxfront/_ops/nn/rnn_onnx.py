"""The fused RNN in ONNX: a node for each layer, or loops for an LSTM that projects or clips."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mxfront._ops.exporting import Model, Tensor
from mxfront._ops.nn.exporting import joined, wide
from mxfront._ops.nn.rnn_kernels import Weights, directions, output_size, unpacked
from mxfront._ops.registry import Attrs

# For each mode: ONNX's operator, and our gates in its order.
_OPERATORS = {
    "rnn_relu": ("RNN", [0]),
    "rnn_tanh": ("RNN", [0]),
    "gru": ("GRU", [1, 0, 2]),
    "lstm": ("LSTM", [0, 3, 1, 2]),
}


class _Layer(NamedTuple):
    """What one layer works on."""

    data: Tensor
    sides: Sequence[Weights]  # For each direction.
    state: list[Tensor]
    lengths: Tensor | None


def _by_node(W: Model, layer: _Layer, attrs: Attrs) -> list[Tensor]:
    """Return a layer's output, and then its last state."""
    data, sides, state, lengths = layer
    mode, size = attrs["mode"], attrs["state_size"]
    operator, gates = _OPERATORS[mode]
    rows = np.arange(len(gates) * size).reshape(-1, size)[gates].ravel()

    def stacked(arrays: Sequence[Tensor]) -> Tensor:
        return joined(W, [W.Unsqueeze(W.Gather(x, rows), axes=[0]) for x in arrays], 0)

    matrices = [stacked([side.matrices[i] for side in sides]) for i in (0, 1)]
    biases = W.Concat(*[stacked([side.biases[i] for side in sides]) for i in (0, 1)], axis=1)
    output, *finals = getattr(W, operator)(
        data,
        *matrices,
        biases,
        None if lengths is None else W.cast(lengths, np.int32),
        *state,
        hidden_size=size,
        direction="bidirectional" if attrs["bidirectional"] else None,
        activations=["Relu"] * len(sides) if mode == "rnn_relu" else None,
        linear_before_reset=1 if mode == "gru" else None,
        outputs=1 + len(state),
    )
    if lengths is not None:  # ONNX Runtime gives zeros as the last state of an empty sequence.
        is_empty = W.Unsqueeze(lengths < 1, axes=[1])
        finals = list(map(partial(W.Where, is_empty), state, finals))
    if len(sides) == 1:
        return [W.Squeeze(output, axes=[1]), *finals]
    return [W.Reshape(W.transpose(output, [0, 2, 1, 3]), [0, 0, output_size(attrs)]), *finals]


def _looped(W: Model, layer: _Layer, direction: int, attrs: Attrs) -> list[Tensor]:
    """Return the output and the last state of one direction of an LSTM."""
    data, side, lengths = layer.data, layer.sides[direction], layer.lengths
    for_input, for_state, *projection = (W.transpose(x, [1, 0]) for x in side.matrices)
    terms, steps = W.MatMul(data, for_input) + (side.biases[0] + side.biases[1]), data.shape[0]
    size, low = attrs["state_size"], attrs["lstm_state_clip_min"]

    def step(index: Tensor, *old: Tensor) -> Any:
        time = steps - 1 - index if direction else index
        gates = W.Gather(terms, time) + W.MatMul(old[0], for_state)
        admit, forget, new, emit = (W.slice(gates, 1, i * size, (i + 1) * size) for i in range(4))
        c = W.Sigmoid(forget) * old[1] + W.Sigmoid(admit) * W.Tanh(new)
        if low is not None:
            c = W.Where(W.IsNaN(c), low, c) if attrs["lstm_state_clip_nan"] else c
            c = W.Min(W.Max(c, low), attrs["lstm_state_clip_max"])
        h = W.Sigmoid(emit) * W.Tanh(c)
        h = W.MatMul(h, *projection) if projection else h
        if lengths is None:
            return None, [h, c, h]
        is_active = W.Unsqueeze(time < lengths, axes=[1])
        return None, list(map(partial(W.Where, is_active), [h, c, h], [*old, 0]))

    *finals, output = W.loop(steps, None, [W.Gather(x, direction) for x in layer.state], step)
    output = W.slice(output, 0, None, None, -1 if direction else 1)
    return [output, *(W.Unsqueeze(x, axes=[0]) for x in finals)]


def _by_loops(W: Model, layer: _Layer, attrs: Attrs) -> list[Tensor]:
    """Like `_by_node`."""
    results = [_looped(W, layer, direction, attrs) for direction in range(len(layer.sides))]
    return list(map(partial(joined, W), zip(*results, strict=True), [2, 0, 0]))


def exported(W: Model, data: Tensor, parameters: Tensor, *states: Tensor, attrs: Attrs) -> Any:
    """The rule of `RNN`."""
    lengths = W.cast(states[-1], np.int64) if attrs["use_sequence_length"] else None
    states = states if lengths is None else states[:-1]
    data, parameters, *firsts = (wide(W, x) for x in (data, parameters, *states))
    weights = unpacked(
        parameters,
        data.shape[2],
        attrs,
        lambda x, start, end, shape: W.reshape(W.slice(x, 0, start, end), shape),
    )
    is_plain = attrs["projection_size"] is None and attrs["lstm_state_clip_min"] is None
    run, count, finals = _by_node if is_plain else _by_loops, directions(attrs), []
    for i in range(0, len(weights), count):
        state = [W.slice(x, 0, i, i + count) for x in firsts] if len(weights) > count else firsts
        data, *final = run(W, _Layer(data, weights[i : i + count], state, lengths), attrs)
        finals.append(final)
    last = [joined(W, kind, 0) for kind in zip(*finals, strict=True)]
    return [data, *last] if attrs["state_outputs"] else data
