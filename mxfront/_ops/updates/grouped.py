"""Operators on many weights at once: each step's `multi_` forms, and what LARS needs.

Their inputs are one group for each weight, such as (weight, grad, mom), and then any that all
the groups share.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mxfront._ops.attribute_types import Floats, Ints
from mxfront._ops.inference import Claims, Rule, Shapes, fixed_dtype, same_float, same_shape
from mxfront._ops.joining import numbered_outputs
from mxfront._ops.registry import Array, Operator, op
from mxfront._ops.signatures import with_signature
from mxfront._ops.updates.adam import _adamw_update, _lamb_update
from mxfront._ops.updates.common import (
    MASTER,
    PLAIN_STEP,
    dtypes_of,
    on_master,
    shapes_of,
    squared_length,
    states_among,
    step,
)
from mxfront._ops.updates.sgd import sgd_mom_update, sgd_update

# The arguments with a value for each weight, and what the step on one weight calls that value.
EACH = {"lrs": "lr", "learning_rates": "lr", "wds": "wd", "etas": "eta", "step_count": "t"}
_COUNTS = ("num_weights", "num_tensors")  # An operator has one of the two.


def _numbered(roles: Sequence[str], count: int) -> list[str]:
    return [f"{role}_{i}" for i in range(len(numbered_outputs(count))) for role in roles]


def attributes_of_each(given: dict[str, Any], count: int) -> list[dict[str, Any]]:
    """Return the attributes of the step on each of `count` weights."""
    if given.keys().isdisjoint(EACH):
        return [given] * count
    common = {key: value for key, value in given.items() if key not in (*EACH, *_COUNTS)}
    each = {EACH[key]: np.asarray(given[key]).tolist() for key in EACH if key in given}
    for key, values in each.items():
        if len(values) != count:
            raise ValueError(f"expected {count} values of {key}, got {len(values)}")
    return [common | {key: values[i] for key, values in each.items()} for i in range(count)]


def _declare(
    name: str, plain: Operator, roles: Sequence[str], shared: Sequence[str], keywords: Sequence[str]
) -> None:
    """Declare the step `plain` on many weights. `roles` are the inputs of one group."""

    def groups(inputs: Sequence[Any]) -> list[Sequence[Any]]:
        return [inputs[i : i + len(roles)] for i in range(0, len(inputs) - len(shared), len(roles))]

    def one(group: Sequence[Array], attrs: dict[str, Any]) -> Any:
        if MASTER in roles:
            return on_master(plain, group[-1], group[1:-1], attrs)
        return plain(*group, **attrs)

    types = {key: each.annotation for key, each in plain.attributes.items()}
    types |= dict.fromkeys(EACH, Floats) | {"step_count": Ints} | dict.fromkeys(_COUNTS, int)
    defaults = plain.defaults | dict.fromkeys(_COUNTS, 1)

    @with_signature((), {key: types[key] for key in keywords}, defaults, variadic="data")
    def kernel(*data: Array, **attrs: Any) -> Any:
        attrs.update(zip(shared, data[len(data) - len(shared) :], strict=True))
        every = groups(data)
        results = list(map(one, every, attributes_of_each(attrs, len(every))))
        return results if len(results) > 1 else results[0]

    def by_group(single: Rule, of_shared: Callable[[int], Sequence[Any]]) -> Rule:
        def rule(inputs: Sequence[Any], outputs: Sequence[Any]) -> Claims:
            pairs = zip(groups(inputs), outputs, strict=True)
            claims = [single(group, [output]) for group, output in pairs]
            own = [claim for group, _ in claims for claim in group]
            return [*own, *of_shared(len(outputs))], [output for _, (output,) in claims]

        return rule

    def shared_shapes(count: int) -> Shapes:
        return [(count,) if role in EACH else (1,) for role in shared]

    def numbered(chosen: Sequence[str], extra: Sequence[str] = ()) -> Callable[..., list[str]]:
        def names(*, num_weights: int = 1, num_tensors: int = 1) -> list[str]:
            return [*_numbered(chosen, num_weights * num_tensors), *extra]

        return names

    def outputs(*, num_weights: int = 1, num_tensors: int = 1) -> list[str]:
        count = num_weights * num_tensors
        return ["output"] if count == 1 else numbered_outputs(count)

    operator = step(
        name=name,
        doc=f"{_DOCS[plain]} The inputs are ({', '.join(roles)}) for each weight"
        + (f", and then {' and '.join(shared)}." if shared else "."),
        infer=by_group(shapes_of(roles), shared_shapes),
        dtype=by_group(dtypes_of(roles), lambda count: ()),
        inputs=numbered(roles, shared),
        mutates=numbered(states_among(roles)),
        outputs=outputs,
    )(kernel)
    PLAIN_STEP[operator] = plain


_DOCS = {
    sgd_update: "Apply `sgd_update`.",
    sgd_mom_update: "Apply `sgd_mom_update`.",
    _adamw_update: "Apply AdamW.",
    _lamb_update: "Apply both phases of LAMB.",
}
_SGD = "rescale_grad clip_gradient num_weights"
_ADAMW = "lrs beta1 beta2 epsilon wds etas clip_gradient num_weights"
_LAMB = """learning_rates beta1 beta2 epsilon wds rescale_grad lower_bound upper_bound
    clip_gradient bias_correction step_count num_tensors"""

# A name, with {} for "mp_"; the step on one weight; the shared inputs; and the attributes.
for _name, _plain, _shared, _keywords in (
    ("multi_{}sgd_update", sgd_update, (), f"lrs wds {_SGD}"),
    ("multi_{}sgd_mom_update", sgd_mom_update, (), f"lrs wds momentum {_SGD}"),
    ("preloaded_multi_{}sgd_update", sgd_update, ("lrs", "wds"), _SGD),
    ("preloaded_multi_{}sgd_mom_update", sgd_mom_update, ("lrs", "wds"), f"momentum {_SGD}"),
    ("_multi_{}adamw_update", _adamw_update, ("rescale_grad",), _ADAMW),
    ("_multi_{}lamb_update", _lamb_update, (), _LAMB),
):
    _roles = [role for role in _plain.inputs if role not in _shared]
    _declare(_name.format(""), _plain, _roles, _shared, _keywords.split())
    _declare(_name.format("mp_"), _plain, [*_roles, MASTER], _shared, _keywords.split())


def _arrays(*, num_arrays: int) -> list[str]:
    return _numbered(["array"], num_arrays)


@op(
    infer=lambda inputs, outputs: ((), [(len(inputs),)]),
    dtype=fixed_dtype(np.float32),
    inputs=_arrays,
)
def multi_sum_sq(*data: Array, num_arrays: int) -> Array:
    """Return a float32 vector with the sum of each array's squares."""
    return np.array([squared_length(array) for array in data])


@multi_sum_sq.gradient
def _(F: Any, grad: Any, data: Any) -> Any:
    shares = (F.slice_axis(grad, axis=0, begin=i, end=i + 1) for i in range(len(data)))
    return [
        F._spread(F._cast_like(share, x), x) * x * 2 for share, x in zip(shares, data, strict=True)
    ]


@step(infer=same_shape, dtype=same_float, mutates=())
def multi_lars(
    lrs: Array,
    weights_sum_sq: Array,
    grads_sum_sq: Array,
    wds: Array,
    *,
    eta: float,
    eps: float,
    rescale_grad: float = 1.0,
) -> Array:
    """Scale each layer's rate by eta * |weight| / (rescale_grad * |grad| + wd * |weight| + eps).

    A rate stays as it is where either sum of squares is 0.
    """
    weights, grads = np.sqrt(weights_sum_sq), np.sqrt(grads_sum_sq)
    scaled = lrs * eta * weights / (rescale_grad * grads + wds * weights + eps)
    return np.where((weights > 0) & (grads > 0), scaled, lrs)


@op(dtype=fixed_dtype(), inputs=_arrays, mutates=_arrays, outputs=(), differentiable=False)
def reset_arrays(*data: Array, num_arrays: int) -> tuple[()]:
    """Fill arrays with zeros, in place."""
    for array in data:
        array.fill(0)
    return ()
