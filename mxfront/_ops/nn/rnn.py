"""The fused RNN operator."""

import math
from collections.abc import Sequence
from functools import reduce
from typing import Any, Literal

import numpy as np

from mxfront._ops.accumulation import widened
from mxfront._ops.attribute_types import Ints
from mxfront._ops.derivative import Gradients, Ops, Values
from mxfront._ops.exporting import ONNX
from mxfront._ops.inference import Claims, DTypes, Shapes, same_float, with_size
from mxfront._ops.joining import Concat
from mxfront._ops.nn import rnn_onnx
from mxfront._ops.nn.common import (
    checked_range,
    either,
    of_rank,
    require_positive,
    require_probability,
)
from mxfront._ops.nn.dropout import drawn_key, mask_of
from mxfront._ops.nn.exporting import joined
from mxfront._ops.nn.pullback import PULLBACK, pulled_back
from mxfront._ops.nn.rnn_kernels import directions, gate_count, output_size, parameter_count, run
from mxfront._ops.registry import Array, Attrs, op
from mxfront._ops.rules import WEIGHTS

TRACE_START = 16  # The elements before it say whether a trace is filled, and keep it aligned.


def _state_count(mode: str) -> int:
    return 2 if mode == "lstm" else 1


def _visible(*, mode: str, state_outputs: bool) -> int:
    return 1 + _state_count(mode) * state_outputs


def _inputs(*, mode: str, use_sequence_length: bool) -> list[str]:
    states = ["state", "state_cell"][: _state_count(mode)]
    return ["data", "parameters", *states, *["sequence_length"] * use_sequence_length]


def _has_masks(attrs: Attrs) -> bool:
    return bool(attrs["p"] > 0 and attrs["num_layers"] > 1)


def traced_shapes(steps: int, batch: int, attrs: Attrs) -> tuple[Ints, ...]:
    """Return the shapes in which a tuned kernel keeps a layer's gates, h, c and unprojected h."""
    size, projected = attrs["state_size"], attrs["projection_size"]
    sides, gates = directions(attrs), gate_count(attrs)
    return (
        (sides, steps * batch, gates * size),
        (steps + 2, batch, sides, projected or size),
        (sides, steps + 2, batch, size if gates > 1 else 0),
        (sides, steps * batch, size if projected else 0),
    )


def traced_size(shape: Ints) -> int:
    """Return the elements that one of those takes, so that the next is aligned."""
    return -(-math.prod(shape) // TRACE_START) * TRACE_START


def trace_shape(steps: int, batch: int, attrs: Attrs) -> Ints:
    """Return the shape of the vector that holds those for all layers."""
    each = sum(map(traced_size, traced_shapes(steps, batch, attrs)))
    return (TRACE_START + attrs["num_layers"] * each,)


def _outputs(**attrs: Any) -> list[str]:
    names = ["output", "state_output", "statecell_output"]
    visible = names[: _visible(mode=attrs["mode"], state_outputs=attrs["state_outputs"])]
    return visible + ["masks"] * _has_masks(attrs) + ["_trace"]


def _check(attrs: Attrs) -> None:
    require_positive(state_size=attrs["state_size"], num_layers=attrs["num_layers"])
    require_probability(p=attrs["p"])
    low, high = attrs["lstm_state_clip_min"], attrs["lstm_state_clip_max"]
    if attrs["mode"] != "lstm" and (attrs["projection_size"], low, high) != (None, None, None):
        raise ValueError(f"only an LSTM has a projection or clips its state, got {attrs['mode']}")
    if attrs["projection_size"] is not None:
        require_positive(projection_size=attrs["projection_size"])
    if (low, high) != (None, None) and (None in (low, high) or not low <= high):
        raise ValueError(
            f"expected lstm_state_clip_min <= lstm_state_clip_max, got {low} and {high}"
        )


def _shapes(inputs: Shapes, outputs: Shapes, **attrs: Any) -> Claims:
    _check(attrs)
    if inputs[0] is None:
        return (), ()
    count, layers = _state_count(attrs["mode"]), attrs["num_layers"]
    steps, batch, features = of_rank(inputs[0], 3, "data")
    if steps == 0:
        raise ValueError(f"expected data with at least one time step, got shape {inputs[0]}")
    batch = reduce(either, (of_rank(s, 3, "a state")[1] for s in inputs[2 : 2 + count]), batch)
    sizes = attrs["projection_size"] or attrs["state_size"], attrs["state_size"]
    states = [(layers * directions(attrs), batch, size) for size in sizes[:count]]
    parameters = (None if features is None else parameter_count(features, attrs),)
    output = steps, batch, output_size(attrs)
    masks = [(layers - 1, *output)] * _has_masks(attrs)
    trace = (None,) if steps is None or batch is None else trace_shape(steps, batch, attrs)
    return (
        [(steps, batch, features), parameters, *states, (batch,)],
        [output, *states * attrs["state_outputs"], *masks, trace],
    )


def _dtypes(inputs: DTypes, outputs: DTypes, *, mode: str) -> Claims:
    return same_float(inputs[: 2 + _state_count(mode)], outputs)


@op(
    infer=_shapes,
    dtype=_dtypes,
    inputs=_inputs,
    outputs=_outputs,
    visible=_visible,
    random=lambda **attrs: _has_masks(attrs),
    random_in_prediction=False,
)
def RNN(
    data: Array,
    parameters: Array,
    state: Array,
    state_cell: Array | None = None,
    sequence_length: Array | None = None,
    *,
    state_size: int,
    num_layers: int,
    bidirectional: bool = False,
    mode: Literal["gru", "lstm", "rnn_relu", "rnn_tanh"],
    p: float = 0,
    state_outputs: bool = False,
    projection_size: int | None = None,
    lstm_state_clip_min: float | None = None,
    lstm_state_clip_max: float | None = None,
    lstm_state_clip_nan: bool = False,
    use_sequence_length: bool = False,
    training: bool,
    result_types: Any,
    attrs: Attrs,
) -> Array | Sequence[Array]:
    """Run a stack of recurrent layers over `data`, which is (time, batch, feature).

    States are (num_layers * directions, batch, state_size), and `state_outputs` returns the last
    ones too. The output is (time, batch, directions * state_size). `parameters` is one vector:
    for each layer and direction the matrices for the input and for h, and then, in the same order,
    all their biases. An LSTM's gates are in the order input, forget, new, output; a GRU's are
    reset, update, new, and its reset gate applies after the matrix and bias for h.

    In training, `p` is the dropout between layers. With `use_sequence_length`, a sample ends at
    its `sequence_length`: its later outputs are 0, and the reverse direction starts there.

    An LSTM may project h to `projection_size`, by a third matrix after the other two. At each
    step it may clip its cell state, and `lstm_state_clip_nan` then turns NaN into the lower limit.
    """
    states = [widened(array) for array in (state, state_cell) if array is not None]
    lengths = None
    if sequence_length is not None:
        lengths = checked_range(sequence_length, len(data), "sequence_length")
    visible = _visible(mode=mode, state_outputs=state_outputs)
    masks, hidden = None, [np.zeros(shape, dtype) for shape, dtype in result_types[visible:]]
    if training and _has_masks(attrs):
        masks = hidden[0] = mask_of(drawn_key(), hidden[0].shape, p, data.dtype)
    output, finals, _ = run(widened(data), widened(parameters), states, lengths, masks, attrs)
    results = [output, *finals * state_outputs, *hidden]
    return results if len(results) > 1 else output


WEIGHTS[RNN] = (1,)
ONNX[RNN] = rnn_onnx.exported


@PULLBACK.rule(RNN)
def _backward(fixed: Sequence[Array], point: Sequence[Any], attrs: Attrs) -> list[Any]:
    count, others = _state_count(attrs["mode"]), list(fixed)
    lengths = others.pop(0).astype(np.int64) if attrs["use_sequence_length"] else None
    data, parameters, *states = point[: 2 + count]
    grad, *of_finals = point[2 + count :]
    masks = next((array for array in others if array.ndim == 4), None)  # A trace is a vector.
    output, finals, back = run(data, parameters, states, lengths, masks, attrs, remember=True)
    zeros = [np.zeros(final.shape, np.float32) for final in finals]
    return [*back(grad, of_finals or zeros), output, *finals[: len(of_finals)]]


@RNN.gradient("data", "parameters", "state", "state_cell")
def _(F: Ops, visible_grads: Values, ins: Values, outs: Values, **attrs: Any) -> Gradients:
    count = 2 + _state_count(attrs["mode"])
    varied, fixed = ins[:count], list(ins[count:])
    fixed += outs[len(visible_grads) :] if attrs["training"] else []
    gradients = pulled_back(F, RNN, fixed, [*varied, *visible_grads], attrs)
    return (*gradients[:count], None)[:4]


def _parameter_shapes(inputs: Shapes, outputs: Shapes, *, dim: int) -> Claims:
    assert Concat.infer_shapes is not None
    parts, wholes = Concat.infer_shapes(inputs, outputs, dim=dim)
    if not parts or wholes[0][dim] is None:
        return parts, wholes
    sizes = [part[dim] for part in parts]
    # What a layer cannot know before it sees data is one input matrix for each direction.
    share = (wholes[0][dim] - sum(filter(None, sizes))) // max(sizes.count(None), 1)
    return [with_size(part, dim, either(part[dim], share)) for part in parts], wholes


@op(infer=_parameter_shapes)
def _rnn_param_concat(*data: Array, num_args: int, dim: int = 1) -> Array:
    """Like `Concat`, but inputs of unknown size are inferred to be equal."""
    return np.concatenate(data, dim)


_rnn_param_concat.gradients += Concat.gradients


ONNX[_rnn_param_concat] = lambda W, *data, dim: joined(W, data, dim)
