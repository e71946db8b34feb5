"""Recurrent layers: our fused `RNN` where that computes the same, and else a loop over time."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Literal

import numpy as np

from mxfront._ops.attribute_types import Floats
from mxfront._ops.registry import Function
from mxfront.numpy._function import F
from mxfront.onnx._import.errors import Unsupported
from mxfront.onnx._import.table import Step, Subgraph, rule, rule_for
from mxfront.onnx._import.tensors import Tensor, filled, positions, reshaped

# Each activation, and the defaults of as many of alpha and beta as it takes.
_ACTIVATIONS: dict[str, tuple[Any, ...]] = {
    "relu": (F.relu,),
    "tanh": (F.tanh,),
    "sigmoid": (F.sigmoid,),
    "softsign": (F.softsign,),
    "softplus": (partial(F.Activation, act_type="softrelu"),),
    "leakyrelu": (lambda x, alpha: F.LeakyReLU(x, slope=alpha), 0.01),
    "elu": (lambda x, alpha: F.LeakyReLU(x, act_type="elu", slope=alpha), 1.0),
    "thresholdedrelu": (lambda x, alpha: _masked(x, x > alpha), 1.0),
    "affine": (lambda x, alpha, beta: x * alpha + beta, 1.0, 0.0),
    "scaledtanh": (lambda x, alpha, beta: F.tanh(x * beta) * alpha, 1.0, 1.0),
    "hardsigmoid": (lambda x, alpha, beta: F.hard_sigmoid(x, alpha=alpha, beta=beta), 0.2, 0.5),
}
_USUAL: dict[str, tuple[str, ...]] = {
    "RNN": ("tanh",),
    "GRU": ("sigmoid", "tanh"),
    "LSTM": ("sigmoid", "tanh", "tanh"),
}
_GATES = {"RNN": (0,), "GRU": (1, 0, 2), "LSTM": (0, 2, 3, 1)}  # ONNX's, in our layer's order.
_MODES: dict[tuple[str, tuple[str, ...]], str] = {
    **{(kind, names): kind.lower() for kind, names in _USUAL.items()},
    **{("RNN", (name,)): f"rnn_{name}" for name in ("tanh", "relu")},
}


def _activations(names: Sequence[str], alphas: Floats, betas: Floats) -> list[Callable[..., Any]]:
    def bound(function: Any, *numbers: float) -> Any:
        return lambda x: function(x, *numbers)

    if unknown := set(names) - _ACTIVATIONS.keys():
        raise Unsupported(f"the activation {min(unknown)!r:.80} is not supported")
    given = iter(alphas), iter(betas)
    entries = (_ACTIVATIONS[name] for name in names)
    return [bound(function, *map(next, given, defaults)) for function, *defaults in entries]


def _parts(data: Tensor, count: int) -> list[Any]:
    """Cut the last axis evenly."""
    size, rest = divmod(data.sizes[-1] or data.shape[-1], count)
    if rest:
        raise ValueError(f"expected a multiple of {count} for the last size of {data.sizes}")
    return [F.slice_axis(data, axis=-1, begin=i * size, end=(i + 1) * size) for i in range(count)]


def _dense(data: Tensor, weight: Tensor, bias: Tensor) -> Any:
    return F.FullyConnected(data, weight, bias, num_hidden=len(weight), flatten=False)


class _Cell:
    """One direction of a layer. The method of its kind takes states and an input's share."""

    def __init__(
        self,
        R: Tensor,
        bias: Tensor,
        peepholes: Tensor | None,
        activations: Sequence[Any],
        clip: float | None,
        is_variant: bool,
        rounded: Function,
    ) -> None:
        """`is_variant` is a GRU's `linear_before_reset`, or an LSTM's `input_forget`."""
        self._activations, self._clip, self._is_variant = activations, clip, is_variant
        self._peepholes = peepholes is not None and _parts(peepholes, 3)
        self._rounded = rounded
        # A GRU's last gate starts here. No step should cut weights.
        split = self._split = 2 * R.shape[1]
        self._all, self._first, self._last = ((R[x], bias[x]) for x in np.s_[:, :split, split:])

    def _gate(self, activation: int, x: Tensor) -> Any:
        x = x if self._clip is None else F.clip(x, a_min=-self._clip, a_max=self._clip)
        return self._activations[activation](x)

    def rnn(self, h: Tensor, x: Tensor) -> list[Tensor]:
        return [self._gate(0, x + _dense(h, *self._all))]

    def gru(self, h: Tensor, x: Tensor) -> list[Tensor]:
        cut = partial(F.slice_axis, x, axis=-1)
        given, new = cut(begin=0, end=self._split), cut(begin=self._split, end=None)
        keep, reset = _parts(self._gate(0, given + _dense(h, *self._first)), 2)
        old = reset * _dense(h, *self._last) if self._is_variant else _dense(reset * h, *self._last)
        return [(1 - keep) * self._gate(1, new + old) + keep * h]

    def lstm(self, h: Tensor, c: Tensor, x: Tensor) -> list[Tensor]:
        (i, o, f, new), peep = _parts(x + _dense(self._rounded(h), *self._all), 4), self._peepholes
        i = self._gate(0, i + peep[0] * c if peep else i)
        f = 1 - i if self._is_variant else self._gate(0, f + peep[2] * c if peep else f)
        c = f * c + i * self._gate(1, new)
        return [self._gate(0, o + peep[1] * c if peep else o) * self._activations[2](c), c]


def _masked(data: Tensor, condition: Tensor) -> Any:
    return F._select(condition, data, F.zeros_like(data))


def _scanned(step: Any, data: Tensor, states: list[Tensor], lengths: Tensor | None) -> Any:
    """Return the last states and then the outputs. A sample that has ended keeps its states."""

    def body(*args: Tensor) -> list[Tensor]:
        if lengths is None:
            new = step(*args)
            return [*new, new[0]]
        h, *others, was_going, is_going = args
        new = step(_masked(h, was_going), *others)  # So an old state widens no rounding's range.
        kept = (F._select(is_going, *pair) for pair in zip(new, args, strict=False))
        return [*kept, _masked(new[0], is_going)]

    rows = [data]
    if lengths is not None:
        times, ends = positions(data.shape, 0, lengths._type), F.expand_dims(lengths, axis=1)
        rows += [times <= ends, times < ends]
    scan: Any = rule_for("Scan", 9)
    attrs = {"body": Subgraph(body, False), "num_scan_inputs": len(rows)}
    return scan(Step("Scan", 9, attrs, len(states) + 1), [*states, *rows])


def _packed(kind: str, W: Tensor, R: Tensor, B: Tensor) -> Any:
    """Return the `parameters` of our layer."""

    def reordered(weight: Tensor, rows: int) -> Any:
        gates = _parts(reshaped(weight, (rows, -1)), len(_GATES[kind]))
        return [gates[gate] for gate in _GATES[kind]]

    matrices = F.Concat(*reordered(W, len(W)), *reordered(R, len(W)), dim=1)
    biases = F.Concat(*reordered(B, 2 * len(W)), dim=1)
    return F.Concat(reshaped(matrices, (-1,)), reshaped(biases, (-1,)), dim=0)


def layer(
    kind: str,
    rounded: Function | None,
    X: Tensor,
    W: Tensor,
    R: Tensor,
    B: Tensor | None = None,
    lengths: Tensor | None = None,
    initial_h: Tensor | None = None,
    initial_c: Tensor | None = None,
    P: Tensor | None = None,
    *,
    activations: tuple[str, ...] = (),
    activation_alpha: Floats = (),
    activation_beta: Floats = (),
    clip: float | None = None,
    direction: Literal["forward", "foward", "reverse", "bidirectional"],  # GRU-1 misspells it.
    hidden_size: int | None = None,
    input_forget: bool = False,
    layout: bool = False,
    linear_before_reset: bool = False,
    output_sequence: Any = None,
) -> Any:
    """An LSTM's factors may be `rounded`: its whole input at once, and the state of each step."""
    sides, each = 1 + (direction == "bidirectional"), len(_USUAL[kind])
    names = tuple(map(str.lower, activations or _USUAL[kind] * sides))[: each * sides]
    functions = _activations(names, activation_alpha, activation_beta)
    size, gates = R.shape[-1], len(_GATES[kind])
    if (R.shape, len(names), hidden_size or size) != (
        (sides, gates * size, size),
        each * sides,
        size,
    ):
        raise ValueError(f"{names} and R of shape {R.shape} do not fit a {direction} {kind}")
    B = filled((sides, 2 * gates * size), 0, X._type) if B is None else B

    def turned(data: Tensor) -> Any:
        return F.SwapAxis(data, dim1=0, dim2=1) if layout else data

    def flipped(data: Tensor, is_backwards: bool) -> Any:
        given = [data] if lengths is None else [data, lengths]
        return (
            F.SequenceReverse(*given, use_sequence_length=len(given) > 1) if is_backwards else data
        )

    X = turned(X)
    zeros = F.broadcast_like(filled((sides, 1, size), 0, X._type), X, lhs_axes=1, rhs_axes=1)
    states = [zeros if x is None else turned(x) for x in (initial_h, initial_c)]
    states = states[: 1 + (kind == "LSTM")]
    mode = _MODES.get((kind, names[:each])) if names[:each] == names[-each:] else None
    is_plain = clip is None and P is None and not input_forget and not rounded
    if mode and is_plain and (kind != "GRU" or linear_before_reset):
        Y, *states = F.RNN(
            flipped(X, direction == "reverse"),
            _packed(kind, W, R, B),
            *states,
            *([] if lengths is None else [lengths]),
            mode=mode,
            state_size=size,
            num_layers=1,
            bidirectional=sides == 2,
            state_outputs=True,
            use_sequence_length=lengths is not None,
        )
        Y = flipped(Y, direction == "reverse")
    else:
        results, is_variant = [], linear_before_reset | input_forget
        if rounded and lengths is not None:  # Steps that no sample takes are outside the range.
            X = _masked(X, positions(X.shape, 0, lengths._type) < F.max(lengths))
        rounded = rounded or (lambda x: x)
        X = rounded(X)
        for side in range(sides):
            own, is_backwards = functions[side * each :], direction == "reverse" or side == 1
            biases, peepholes = _parts(B[side], 2), None if P is None else P[side]
            cell = _Cell(R[side], biases[1], peepholes, own, clip, is_variant, rounded)
            shares = _dense(flipped(X, is_backwards), W[side], biases[0])
            firsts = [state[side] for state in states]
            *lasts, Y = _scanned(getattr(cell, kind.lower()), shares, firsts, lengths)
            results.append([flipped(Y, is_backwards), *lasts])
        outputs, *others = zip(*results, strict=True)
        Y, states = F.Concat(*outputs, dim=2), [F.stack(*lasts) for lasts in others]
    Y = F.Reshape(Y, shape=(0, 0, sides, size))
    return [F.transpose(Y, axes=(1, 0, 2, 3) if layout else (0, 2, 1, 3)), *map(turned, states)]


for _kind in _USUAL:
    rule(_kind)(partial(layer, _kind, None))
