"""Each node as ONNX's `If` or `Loop`."""

from collections.abc import Mapping, Sequence

from mxfront._ir.mxnet_control.operators import COND, FOREACH, WHILE_LOOP, WIRING, Subgraph, Wiring
from mxfront._ops.exporting import ONNX, Model, Tensor
from mxfront._ops.registry import Attrs


def _walked(
    W: Model, subgraph: Subgraph, inputs: Sequence[Tensor], changes: Mapping[int, Tensor]
) -> list[Tensor]:
    return W.walk(subgraph.function, [changes.get(i, inputs[i]) for i in subgraph.parameters])


def _turned(values: list[Tensor], count: int) -> list[Tensor]:
    """MXNet has the stacked outputs before the states, and ONNX after them."""
    return values[count:] + values[:count]


def _states(wiring: Wiring, values: Sequence[Tensor]) -> dict[int, Tensor]:
    return dict(zip(wiring.states, values, strict=False))


@ONNX.rule(COND)
def _(W: Model, *inputs: Tensor, attrs: Attrs) -> list[Tensor]:
    test, then, otherwise = WIRING[COND](**attrs).subgraphs
    return W.branch(
        _walked(W, test, inputs, {})[0],
        lambda: _walked(W, then, inputs, {}),
        lambda: _walked(W, otherwise, inputs, {}),
    )


@ONNX.rule(FOREACH)
def _(W: Model, *inputs: Tensor, attrs: Attrs, least_rank: int) -> list[Tensor]:
    wiring = WIRING[FOREACH](**attrs)
    data = inputs[: len(wiring.stacked) - wiring.num_stacked]

    def step(index: Tensor, *states: Tensor) -> tuple[None, list[Tensor]]:
        rows = [W.Gather(x, [index] if x.ndim == least_rank else index) for x in data]
        changes = dict(enumerate(rows)) | _states(wiring, states)
        return None, _turned(_walked(W, wiring.subgraphs[0], inputs, changes), wiring.num_stacked)

    outputs = W.loop(data[0].shape[0], None, [inputs[i] for i in wiring.states], step)
    return _turned(outputs, len(wiring.states))


@ONNX.rule(WHILE_LOOP)
def _(W: Model, *inputs: Tensor, attrs: Attrs) -> list[Tensor]:
    wiring = WIRING[WHILE_LOOP](**attrs)
    (test, body), count = wiring.subgraphs, len(wiring.states)

    def step(index: Tensor, *states: Tensor) -> tuple[Tensor, list[Tensor]]:
        results = _turned(_walked(W, body, inputs, _states(wiring, states)), wiring.num_stacked)
        return _walked(W, test, inputs, _states(wiring, results))[0], results

    def filled(x: Tensor) -> Tensor:
        """Add a row of zeros for each step that was not taken."""
        zeros = W.full([wiring.steps - x.shape[0], *x.shape[1:]], 0, x.dtype)
        return W.Concat(x, zeros, axis=0)

    (first,) = _walked(W, test, inputs, {})
    outputs = W.loop(wiring.steps, first, [inputs[i] for i in wiring.states], step)
    return [*map(filled, outputs[count:]), *outputs[:count]]
