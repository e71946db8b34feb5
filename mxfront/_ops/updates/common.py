"""What the steps of optimizers share: how one is declared, and how it prepares a gradient."""

from collections.abc import Callable, Sequence
from typing import Any, Unpack

import numpy as np

from mxfront._ops.composites import primitive
from mxfront._ops.derivative import refuse_gradient
from mxfront._ops.inference import Claims, DTypes, Rule, Shapes, same_float, same_shape
from mxfront._ops.registry import Array, Attrs, Function, Operator, Table, Traits, op
from mxfront._ops.signatures import parameters_of, with_signature

# An input's name says what it is. All but these are states, of the weight's shape.
_ARGUMENTS = ("weight", "grad")
SCALARS = ("rescale_grad", "r1", "r2")

MASTER = "weight32"  # The float32 copy that a mixed-precision step works on.

# For a mixed-precision step, or one on many weights: the step that it takes on each.
PLAIN_STEP: Table[Operator] = Table()


def states_among(roles: Sequence[str]) -> list[str]:
    """Return the inputs that a step writes to."""
    return [role for role in roles if role not in (*_ARGUMENTS, *SCALARS)]


def shapes_of(roles: Sequence[str]) -> Rule:
    """Return the shape rule of a step with these inputs."""
    if set(SCALARS).isdisjoint(roles):
        return same_shape

    def rule(inputs: Shapes, outputs: Shapes) -> Claims:
        whole = [shape for role, shape in zip(roles, inputs, strict=True) if role not in SCALARS]
        shape = same_shape(whole, outputs)[1][0]
        return [(1,) if role in SCALARS else shape for role in roles], [shape]

    return rule


def dtypes_of(roles: Sequence[str], *, gives_weight: bool = True) -> Rule:
    """Return the dtype rule of a step. With a master copy, all but the arguments are float32."""
    if MASTER not in roles:
        return same_float

    def rule(inputs: DTypes, outputs: DTypes) -> Claims:
        own = [dtype for role, dtype in zip(roles, inputs, strict=True) if role in _ARGUMENTS]
        dtype = same_float(own, outputs if gives_weight else [None])[1][0]
        claims = [dtype if role in _ARGUMENTS else np.float32 for role in roles]
        return claims, [dtype if gives_weight else np.float32]

    return rule


def step(*, private: bool = False, **traits: Unpack[Traits]) -> Callable[[Function], Operator]:
    """Like `op`, for a step. Unless `traits` give them, its rules follow from its inputs' names.

    A `private` one, for which MXNet has no operator, is a primitive.
    """

    def declare(kernel: Function) -> Operator:
        roles = parameters_of(kernel).positional
        defaults: Traits = {
            "infer": shapes_of(roles),
            "dtype": dtypes_of(roles),
            "mutates": states_among(roles),
        }
        operator = (primitive if private else op)(**(defaults | traits))(kernel)
        refuse_gradient(operator, "an optimizer's step has no gradient")
        return operator

    return declare


def mixed(plain: Operator, name: str, *, gives_weight: bool = True) -> Operator:
    """Declare the mixed-precision form of a step, which takes `weight32` after its states."""
    roles = list(plain.inputs)
    place = roles.index("rescale_grad") if "rescale_grad" in roles else len(roles)
    roles.insert(place, MASTER)
    types = {key: each.annotation for key, each in plain.attributes.items()}

    @with_signature(roles, types, plain.defaults)
    def kernel(*inputs: Array, **attrs: Any) -> Array:
        others = (*inputs[1:place], *inputs[place + 1 :])
        return on_master(plain, inputs[place], others, attrs, gives_weight=gives_weight)

    written = plain.traits["mutates"]
    assert not callable(written)
    operator = step(
        name=name,
        doc=f"Like `{plain.name}`, on `weight32`, the float32 copy of the weight.",
        dtype=dtypes_of(roles, gives_weight=gives_weight),
        mutates=[*written, MASTER] if gives_weight else written,
    )(kernel)
    PLAIN_STEP[operator] = plain
    return operator


def on_master(
    plain: Operator, master: Array, others: Sequence[Array], attrs: Attrs, gives_weight: bool = True
) -> Array:
    """Take a step on the float32 copy of a weight, and keep the new weight there too."""
    result: Array = plain(master, others[0].astype(np.float32, copy=False), *others[1:], **attrs)
    if gives_weight:
        master[...] = result
    return result


def limited(values: Array, limit: float) -> Array:
    """Clip `values` in place to [-limit, limit]. A negative limit is none."""
    return values.clip(-limit, limit, out=values) if limit >= 0 else values


def prepared(
    grad: Array, rescale: float, limit: float, wd: float = 0, weight: Array | float = 0
) -> Array:
    """Return a new array with the gradient rescaled, then wd * weight added, then clipped."""
    result = np.multiply(grad, rescale, out=np.empty_like(grad))
    if wd:
        result += weight * wd
    return limited(result, limit)


def average(state: Array, value: Array, kept: float) -> None:
    """Move a running average towards `value`, in place."""
    state *= kept
    state += (1 - kept) * value


def unbiasing(kept: float, t: int) -> float:
    """Return the share of a running average, begun at 0, that `t` steps have filled."""
    if t < 1 or not 0 <= kept < 1:
        raise ValueError(f"expected a step from 1 on and a beta in [0, 1), got {t} and {kept}")
    return 1 - kept**t


def squared_length(array: Array) -> float:
    """Return the sum of the squares of all the elements, in float64."""
    flat = array.astype(np.float64, copy=False).ravel()
    return float(flat @ flat)
