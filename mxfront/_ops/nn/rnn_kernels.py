"""Recurrent layers, forwards and backwards, on arrays or duals (see `duals`).

Each step of the computation returns its results together with `back`, a function from their
gradients to those of its inputs. A state is [h], or [h, c] for an LSTM.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from mxfront._ops.nn.duals import concatenate, plain, stack, where
from mxfront._ops.registry import Array, Attrs, Function

State: TypeAlias = list[Any]
Back: TypeAlias = Callable[..., Any]
# From the gates' terms in the input and in h, and the state. `back` returns all three gradients;
# that of the state leaves out what reaches h through its term.
Cell: TypeAlias = Callable[[Any, Any, State], tuple[State, Back]]


def _relu(from_input: Any, from_state: Any, state: State) -> tuple[State, Back]:
    total = from_input + from_state
    off = plain(total) <= 0

    def back(grads: State) -> Any:
        grad = where(off, 0, grads[0])
        return grad, grad, [0]

    return [where(off, 0, total)], back


def _tanh(from_input: Any, from_state: Any, state: State) -> tuple[State, Back]:
    h = np.tanh(from_input + from_state)

    def back(grads: State) -> Any:
        grad = grads[0] * (1 - h * h)
        return grad, grad, [0]

    return [h], back


def _gru(from_input: Any, from_state: Any, state: State) -> tuple[State, Back]:
    size = state[0].shape[1]
    total = from_input[:, : 2 * size] + from_state[:, : 2 * size]
    gates = np.tanh(total * 0.5) * 0.5 + 0.5  # The sigmoid, in a form that never overflows.
    reset, update, recalled = gates[:, :size], gates[:, size:], from_state[:, 2 * size :]
    new = np.tanh(from_input[:, 2 * size :] + reset * recalled)
    gap = state[0] - new

    def back(grads: State) -> Any:
        kept = grads[0] * update
        of_new = (grads[0] - kept) * (1 - new * new)
        of_gates = concatenate([of_new * recalled, grads[0] * gap], 1) * (gates - gates * gates)
        return (
            concatenate([of_gates, of_new], 1),
            concatenate([of_gates, of_new * reset], 1),
            [kept],
        )

    return [new + update * gap], back


@lru_cache(maxsize=64)
def _lstm_factors(size: int) -> tuple[Array, Array, Array]:
    """Return s, 1 - s and s * s, where tanh(x * s) * s + 1 - s is each gate's function."""
    scale = np.repeat(np.array([0.5, 0.5, 1, 0.5], np.float32), size)
    return scale, 1 - scale, scale * scale


def _lstm(
    from_input: Any, from_state: Any, state: State, clip: Callable[[Array], Array] | None = None
) -> tuple[State, Back]:
    size = state[1].shape[1]
    scale, shift, slope = _lstm_factors(size)
    squashed = np.tanh((from_input + from_state) * scale)
    gates = squashed * scale + shift
    admit, forget, new, emit = (gates[:, i * size : (i + 1) * size] for i in range(4))
    c = forget * state[1] + admit * new
    if clip:
        limited = clip(plain(c))
        inside = limited == plain(c)
        c = where(inside, c, limited)
    shown = np.tanh(c)

    def back(grads: State) -> Any:
        of_c = grads[1] + grads[0] * emit * (1 - shown * shown)
        of_c = where(inside, of_c, 0) if clip else of_c
        of_gates = concatenate([of_c * new, of_c * state[1], of_c * admit, grads[0] * shown], 1)
        grad = of_gates * ((1 - squashed * squashed) * slope)
        return grad, grad, [0, of_c * forget]

    return [emit * shown, c], back


# The cell of each mode, and its number of gates.
_CELLS: dict[str, tuple[Cell, int]] = {
    "rnn_relu": (_relu, 1),
    "rnn_tanh": (_tanh, 1),
    "gru": (_gru, 3),
    "lstm": (_lstm, 4),
}


def _cell(attrs: Attrs) -> Cell:
    low, high = attrs["lstm_state_clip_min"], attrs["lstm_state_clip_max"]
    if low is None:
        return _CELLS[attrs["mode"]][0]
    if attrs["lstm_state_clip_nan"]:
        return partial(_lstm, clip=lambda c: np.fmin(np.fmax(c, low), high))
    return partial(_lstm, clip=lambda c: np.clip(c, low, high))


class Weights(NamedTuple):
    """The parameters of one direction of one layer."""

    matrices: list[Any]  # For the input, for h and, if there is one, the projection.
    biases: list[Any]  # For the input and for h.


def _matrix_shapes(features: int, attrs: Attrs) -> list[tuple[int, int]]:
    size, projected = attrs["state_size"], attrs["projection_size"]
    rows = gate_count(attrs) * size
    return [(rows, features), (rows, projected or size), *[(projected, size)] * bool(projected)]


def directions(attrs: Attrs) -> int:
    """Return the number of directions in a layer."""
    return 2 if attrs["bidirectional"] else 1


def gate_count(attrs: Attrs) -> int:
    """Return the number of gates in a cell."""
    return _CELLS[attrs["mode"]][1]


def output_size(attrs: Attrs) -> int:
    """Return the number of features that a layer gives."""
    size: int = attrs["projection_size"] or attrs["state_size"]
    return directions(attrs) * size


def parameter_count(features: int, attrs: Attrs) -> int:
    """Return the size of the vector of all parameters, for data with so many features."""
    first, later = (
        sum(map(math.prod, shapes)) + 2 * shapes[0][0]
        for shapes in (_matrix_shapes(size, attrs) for size in (features, output_size(attrs)))
    )
    return int(directions(attrs) * (first + later * (attrs["num_layers"] - 1)))


def _view(parameters: Any, start: int, end: int, shape: tuple[int, ...]) -> Any:
    return parameters[start:end].reshape(shape)


def unpacked(parameters: Any, features: int, attrs: Attrs, cut: Function = _view) -> list[Weights]:
    """Return the pieces that `cut` takes from the parameters, for each layer and direction."""
    end = 0

    def take(shape: tuple[int, ...]) -> Any:
        nonlocal end
        start, end = end, end + math.prod(shape)
        return cut(parameters, start, end, shape)

    sizes = [features, *[output_size(attrs)] * (attrs["num_layers"] - 1)]
    shapes = [_matrix_shapes(size, attrs) for size in sizes for _ in range(directions(attrs))]
    matrices = [list(map(take, group)) for group in shapes]
    return [Weights(group, [take(group[0].shape[:1]) for _ in range(2)]) for group in matrices]


def _packed(weights: list[Weights]) -> Any:
    arrays = [*(m for w in weights for m in w.matrices), *(b for w in weights for b in w.biases)]
    return concatenate([array.reshape(-1) for array in arrays])


def _rows(steps: Any) -> Any:
    """Arrange (time, batch, feature) as one matrix."""
    return steps.reshape(steps.shape[0] * steps.shape[1], steps.shape[2])


def _scan(
    cell: Cell,
    data: Any,
    weights: Weights,
    state: State,
    times: range,
    active: Array | None,
    remember: bool,
) -> tuple[Any, State, Back]:
    """Run one direction of one layer. Where it is not `active`, a sample keeps its state."""
    (for_input, for_state, *projection), (input_bias, state_bias) = weights
    terms = _rows(data) @ for_input.T + input_bias
    terms = terms.reshape(*data.shape[:2], for_input.shape[0])
    outputs: list[Any] = [None] * len(times)
    history: list[Any] = [None] * len(times)
    for t in times:
        new, step_back = cell(terms[t], state[0] @ for_state.T + state_bias, state)
        if remember:
            history[t] = step_back, state[0], new[0]
        if projection:
            new[0] = new[0] @ projection[0].T
        outputs[t] = new[0]
        state = new if active is None else list(map(partial(where, active[t]), new, state))

    def back(of_output: Any, grads: State) -> tuple[Any, Weights, State]:
        found: list[Any] = [None] * len(times)
        for t in reversed(times):
            of_new = [grads[0] + of_output[t], *grads[1:]]
            if active is not None:
                of_new = [where(active[t], grad, 0) for grad in of_new]
            of_cell = [of_new[0] @ projection[0], *of_new[1:]] if projection else of_new
            from_input, from_state, of_old = history[t][0](of_cell)
            of_old[0] = of_old[0] + from_state @ for_state
            found[t] = from_input, from_state, of_new[0]
            grads = of_old if active is None else [*map(partial(where, active[t]), of_old, grads)]

        def column(table: list[Any], index: int) -> Any:
            return concatenate([entry[index] for entry in table])

        from_input = column(found, 0)
        from_state = from_input if found[0][0] is found[0][1] else column(found, 1)
        matrices = [from_input.T @ _rows(data), from_state.T @ column(history, 1)]
        matrices += [column(found, 2).T @ column(history, 2) for _ in projection]
        of_weights = Weights(matrices, [from_input.sum(0), from_state.sum(0)])
        return (from_input @ for_input).reshape(data.shape), of_weights, grads

    return stack(outputs) if active is None else where(active, stack(outputs), 0), state, back


def run(
    data: Any,
    parameters: Any,
    states: Sequence[Any],
    lengths: Array | None,
    masks: Array | None,
    attrs: Attrs,
    remember: bool = False,
) -> tuple[Any, list[Any], Back]:
    """Return the output, the last states and `back`, which works only with `remember`.

    `masks` multiply the inputs of the layers after the first. `back` takes the gradients of the
    output and of the last states, and returns those of data, parameters and states in one list.
    """
    steps, count, width = data.shape[0], directions(attrs), states[0].shape[2]
    weights, cell = unpacked(parameters, data.shape[2], attrs), _cell(attrs)
    active = None if lengths is None else (np.arange(steps)[:, None] < lengths)[..., None]
    orders = range(steps), range(steps - 1, -1, -1)

    def units(layer: int) -> Iterator[tuple[int, int]]:
        return enumerate(range(layer * count, (layer + 1) * count))

    finals: list[State] = []
    backs: list[Back] = []
    for layer in range(attrs["num_layers"]):
        if layer and masks is not None:
            data = data * masks[layer - 1]
        outputs = []
        for side, unit in units(layer):
            first = [state[unit] for state in states]
            output, final, scan_back = _scan(
                cell, data, weights[unit], first, orders[side], active, remember
            )
            outputs.append(output)
            finals.append(final)
            backs += [scan_back] * remember
        data = concatenate(outputs, 2) if count > 1 else outputs[0]

    def back(grad: Any, of_finals: Sequence[Any]) -> list[Any]:
        of_weights: list[Any] = [None] * len(weights)
        of_states: list[Any] = [None] * len(weights)
        for layer in reversed(range(attrs["num_layers"])):
            parts = []
            for side, unit in units(layer):
                part, of_weights[unit], of_states[unit] = backs[unit](
                    grad[..., side * width : (side + 1) * width], [g[unit] for g in of_finals]
                )
                parts.append(part)
            grad = sum(parts[1:], parts[0])
            if layer and masks is not None:
                grad = grad * masks[layer - 1]
        return [grad, _packed(of_weights), *_stacked(of_states)]

    return data, _stacked(finals), back


def _stacked(states: list[State]) -> list[Any]:
    return [stack(list(kind)) for kind in zip(*states, strict=True)]
