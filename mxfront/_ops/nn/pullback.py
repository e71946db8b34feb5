"""Gradients of any order for operators that loop over time, which a rule cannot do.

Such an operator f puts its backward pass in `PULLBACK`, written for arrays and duals alike (see
`duals`). Call its varied inputs x and its outputs' gradients g, together, the *point*. The pass
returns the gradients of x and then f(x), which is the gradient at the point of the one number
g . f(x). So its derivatives along several directions are symmetric in those and in the gradient
that comes back, and one operator is closed under differentiation.
"""

from collections.abc import Callable, Sequence
from typing import Any

from mxfront._ops.accumulation import widened
from mxfront._ops.attribute_types import Nested, as_text
from mxfront._ops.derivative import Gradients, Ops, Result, Values
from mxfront._ops.inference import Claims
from mxfront._ops.joining import numbered_outputs
from mxfront._ops.nn.duals import Dual, tangent
from mxfront._ops.operation import bind
from mxfront._ops.registry import Array, Attrs, Operator, Table, lookup, op

# Each takes the inputs that are not varied, the point, and the operator's attributes.
PULLBACK: Table[Callable[[Sequence[Array], Sequence[Any], Attrs], list[Any]]] = Table()


def pulled_back(
    F: Ops, operator: Operator, fixed: Values, point: Values, attrs: Attrs, along: Values = ()
) -> Values:
    """For a gradient rule: return the gradients of the varied inputs, and then the outputs.

    With a direction `along` which the point moves, return their derivatives instead.
    """
    text = tuple((name, as_text(attrs[name])) for name in operator.attributes)
    sizes = {"fixed": len(fixed), "width": len(point)}
    return list(F._pullback(*fixed, *point, *along, of=operator.name, attributes=text, **sizes))


def _like_point(inputs: Sequence[Any], outputs: Sequence[Any], *, fixed: int, width: int) -> Claims:
    if not 0 <= fixed < len(inputs) or (len(inputs) - fixed) % width:
        raise ValueError(f"expected {fixed} inputs and then groups of {width}, got {len(inputs)}")
    point = list(inputs[fixed : fixed + width])
    return [None] * fixed + point * ((len(inputs) - fixed) // width), point


@op(infer=_like_point, dtype=_like_point, outputs=lambda *, width: numbered_outputs(width))
def _pullback(
    *data: Array, num_args: int, of: str, attributes: Nested, fixed: int, width: int
) -> list[Any]:
    """Run the backward pass `of` an operator, or differentiate it along some directions.

    `data` has `fixed` inputs, then the `width` arrays of the point, and as many for each direction.
    """
    operator = lookup(of)
    if operator is None or operator not in PULLBACK:
        raise ValueError(f"expected an operator that has a backward pass, got {of!r}")
    point, *directions = _groups([widened(array) for array in data[fixed:]], width)
    for direction in directions:
        point = list(map(Dual, point, direction))
    results = PULLBACK[operator](data[:fixed], point, bind(operator, dict(attributes)).attrs)
    for _ in directions:
        results = list(map(tangent, results))
    return results


def _groups(arrays: list[Any], width: int) -> list[list[Any]]:
    return [arrays[start : start + width] for start in range(0, len(arrays), width)]


@_pullback.gradient
def _(
    F: Ops, grads: Values, data: Values, *, of: str, attributes: Nested, fixed: int, width: int
) -> Gradients:
    def along(inputs: Values) -> Result:
        return F._pullback(*inputs, of=of, attributes=attributes, fixed=fixed, width=width)

    gradients = [*[None] * fixed, *along([*data, *grads])]
    for start in range(fixed + width, len(data), width):
        gradients += along([*data[:start], *grads, *data[start + width :]])
    return gradients
