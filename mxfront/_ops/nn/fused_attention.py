"""Attention as one operator, and its gradient. Only a pass makes these.

They are not in the table, so neither a file nor a user can name them.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from mxfront._ops.attribute_types import Ints, Nested
from mxfront._ops.derivative import Gradients, Value, Values
from mxfront._ops.inference import Claims, Shapes, given_shape, same_float
from mxfront._ops.joining import numbered_outputs
from mxfront._ops.nn.dropout import mask_of
from mxfront._ops.nn.softmax import probabilities
from mxfront._ops.places import Places
from mxfront._ops.registry import Array, Operator


class Operand(NamedTuple):
    """A stack of matrices, with one for each head."""

    source: int | str  # The position of the input in which it lies, or a number as text.
    places: Places
    rows: int
    columns: int

    def gathered(self, inputs: Sequence[Array]) -> Array:
        """Return its elements as (head, row, column)."""
        is_number = isinstance(self.source, str)
        source = np.array(self.source, np.float32) if is_number else inputs[int(self.source)]
        return self.places.within(source).reshape(-1, self.rows, self.columns)


class Step(NamedTuple):
    """What becomes of the scores s, given the operands x and y.

    "keep" is where(x, s, y), and "replace" where(x, y, s). "drop" is a `Dropout` whose key is the
    input x, and whose `p` is the `number`. "softmax" is that of s times the `number`, and x may
    have a length for each row.
    """

    kind: Literal["add", "subtract", "multiply", "divide", "keep", "replace", "drop", "softmax"]
    operands: tuple[Any, ...]
    number: float = 0


class Attention(NamedTuple):
    """out = steps((queries * scale) @ keys^T) @ values."""

    queries: Operand
    keys: Operand
    values: Operand
    out: Places
    scale: float
    steps: tuple[Step, ...]

    @property
    def factors(self) -> tuple[Operand, Operand, Operand]:
        """The queries, the keys and the values."""
        return self.queries, self.keys, self.values

    def varied(self) -> Iterator[tuple[int, Operand]]:
        """Yield the operands that may have a gradient, each after the number of its step."""
        for number, (kind, operands, _) in enumerate(self.steps):
            if kind not in ("drop", "softmax"):
                yield from ((number, x) for x in operands[-1:] if isinstance(x.source, int))


# From the gradient of a step's result: those of its scores, and of its last operand.
_Back = Callable[[Array], tuple[Array, Any]]


def _stepped(step: Step, s: Array, inputs: Sequence[Array]) -> tuple[Array, _Back]:
    if step.kind == "drop":
        mask = mask_of(inputs[step.operands[0]], s.shape, step.number, s.dtype)
        return s * mask, lambda grad: (grad * mask, None)
    given = [operand.gathered(inputs) for operand in step.operands]
    if step.kind == "softmax":
        valid = np.arange(s.shape[2]) < given[0] if given else True
        p = probabilities(s * step.number, 2, valid)
        return p, lambda grad: (p * (grad - np.vecdot(grad, p)[..., None]) * step.number, None)
    x = given[0]
    if step.kind in ("keep", "replace"):
        kept = x != 0 if step.kind == "keep" else x == 0
        return np.where(kept, s, given[1]), lambda g: (np.where(kept, g, 0), np.where(kept, 0, g))
    backs: dict[str, _Back] = {
        "add": lambda grad: (grad, grad),
        "subtract": lambda grad: (grad, -grad),
        "multiply": lambda grad: (grad * x, grad * s),
        "divide": lambda grad: (grad / x, -grad * (s / x) / x),
    }
    return getattr(np, step.kind)(s, x), backs[step.kind]


def _weights(attention: Attention, inputs: Sequence[Array]) -> tuple[Array, list[_Back]]:
    queries, keys = attention.queries.gathered(inputs), attention.keys.gathered(inputs)
    scores, backs = (queries * attention.scale) @ keys.mT, []
    for step in attention.steps:
        scores, back = _stepped(step, scores, inputs)
        backs.append(back)
    return scores, backs


def _fused_attention(*inputs: Array, attention: Nested, shape: Ints) -> Array:
    """Compute an `Attention` of some inputs, into an array of some `shape`."""
    result = np.empty(shape, inputs[0].dtype)
    out = attention.out.within(result)
    out[...] = (_weights(attention, inputs)[0] @ attention.values.gathered(inputs)).reshape(
        out.shape
    )
    return result


def _fused_attention_gradient(*arrays: Array, attention: Nested, wanted: Ints) -> Any:
    """Return the gradients of the `wanted` inputs. That of the result comes after the inputs."""
    *inputs, grad = arrays
    queries, keys, values = (each.gathered(inputs) for each in attention.factors)
    weights, backs = _weights(attention, inputs)
    of_out = attention.out.within(grad).reshape(len(values), -1, values.shape[2])
    of_scores, of_operands = of_out @ values.mT, {}
    for number, back in reversed(list(enumerate(backs))):
        of_scores, of_operands[number] = back(of_scores)
    terms = [
        (attention.queries, of_scores @ keys * attention.scale),
        (attention.keys, of_scores.mT @ (queries * attention.scale)),
        (attention.values, weights.mT @ of_out),
        *((operand, of_operands[number]) for number, operand in attention.varied()),
    ]
    results = {position: np.zeros_like(inputs[position]) for position in wanted}
    for operand, term in terms:
        if operand.source in results:
            operand.places.add_to(results[operand.source], term)
    return list(results.values()) if len(wanted) > 1 else results[wanted[0]]


def _gradient_shapes(inputs: Shapes, outputs: Shapes, *, wanted: Ints) -> Claims:
    return (), [inputs[position] for position in wanted]


ATTENTION = Operator(_fused_attention, {"infer": given_shape, "dtype": same_float})
ATTENTION_GRADIENT = Operator(
    _fused_attention_gradient,
    {
        "infer": _gradient_shapes,
        "dtype": same_float,
        "outputs": lambda *, wanted: numbered_outputs(len(wanted)),
    },
)


@ATTENTION.gradient
def _(F: Any, grad: Value, inputs: Values, *, attention: Attention) -> Gradients:
    # Each further operand gets a node of its own, which never runs if it is only a mask.
    factors = tuple(dict.fromkeys(operand.source for operand in attention.factors))
    found: dict[Any, Value] = {}
    for wanted in (factors, *((operand.source,) for _, operand in attention.varied())):
        result = F[ATTENTION_GRADIENT](*inputs, grad, attention=attention, wanted=wanted)
        found.update(zip(wanted, result if len(wanted) > 1 else [result], strict=True))
    return [found.get(position) for position in range(len(inputs))]
