"""The steps of optimizers, as one pass over all the weights that they are given."""

import math
from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any

import numpy as np

from mxfront._backends.cpu.declaring import native, tunes
from mxfront._ops.kernels import OverInputs
from mxfront._ops.plan import Plan
from mxfront._ops.registry import Array, Attrs, Function, Operator
from mxfront._ops.updates import adam, adaptive, grouped, sgd
from mxfront._ops.updates.common import MASTER, PLAIN_STEP, states_among, unbiasing

Numbers = Callable[[Attrs], tuple[float, ...]]
Column = Sequence[Array]  # An array for each weight.

update, empty, squared_length = native.update, native.empty, native.squared_length


def _numbers(*names: str, limit: str = "clip_gradient") -> Numbers:
    return itemgetter("lr", "wd", "rescale_grad", limit, *names)


_ADAM = _numbers("beta1", "beta2", "epsilon")


def _adamw(attrs: Attrs) -> tuple[float, ...]:
    return attrs["eta"] * attrs["lr"], *_ADAM(attrs)[1:], 1 - attrs["eta"] * attrs["wd"]


def _nadam(attrs: Attrs) -> tuple[float, ...]:
    return *_numbers()(attrs), *attrs["betas"], attrs["epsilon"], attrs["filled"], *attrs["shares"]


def _lamb_direction(attrs: Attrs) -> tuple[float, ...]:
    betas = attrs["beta1"], attrs["beta2"]
    first, second = (
        adam.lamb_corrections(*betas, attrs["t"]) if attrs["bias_correction"] else (1, 1)
    )
    return _ADAM({**attrs, "lr": second / first, "epsilon": attrs["epsilon"] * second})


def _ftml(attrs: Attrs) -> tuple[float, ...]:
    filled = [unbiasing(attrs[beta], attrs["t"]) for beta in ("beta1", "beta2")]
    return *_numbers("beta1", "beta2", "epsilon", limit="clip_grad")(attrs), *filled


_NUMBERS: dict[Operator, Numbers] = {  # In the order of `mx_rule`.
    sgd.sgd_update: _numbers(),
    sgd.signsgd_update: _numbers(),
    sgd.sgd_mom_update: _numbers("momentum"),
    sgd.nag_mom_update: _numbers("momentum"),
    sgd.signum_update: _numbers("momentum", "wd_lh"),
    adaptive.rmsprop_update: _numbers("gamma1", "epsilon", "clip_weights"),
    adaptive._adagrad_update: _numbers("eps"),
    adam.adam_update: _ADAM,
    adam._adamw_update: _adamw,
    adam._adamax_update: _numbers("beta1", "beta2"),
    adam._nadam_update: _nadam,
    adam.lamb_update_phase1: _lamb_direction,
    adaptive._adadelta_update: lambda attrs: _numbers("rho", "epsilon")({**attrs, "lr": 1}),
    adaptive.ftrl_update: _numbers("lamda1", "beta"),
    adaptive.rmspropalex_update: _numbers("gamma1", "epsilon", "clip_weights", "gamma2"),
    adaptive.ftml_update: _ftml,
}


class Steps:
    """Takes an operator's step on many weights, with the arguments of `native.update`."""

    def __init__(self, rule: int, numbers: Callable[[Attrs], Any]) -> None:
        self._rule = rule
        self.numbers = numbers  # From all the operator's attributes to what `take` needs of them.

    def take(self, numbers: list[Any], arrays: Column, outs: Any = None, copies: Any = ()) -> None:
        update(self._rule, numbers, arrays, outs, copies)


class _Lamb(Steps):
    """LAMB needs the length of a weight's whole direction before it can move."""

    def take(self, numbers: list[Any], arrays: Column, outs: Any = None, copies: Any = ()) -> None:
        for i, attrs in enumerate(numbers):
            weight, *_ = own = arrays[i :: len(numbers)]
            direction = empty(weight.shape)
            update(self._rule, [_lamb_direction(attrs)], own, [direction])
            lengths = (math.sqrt(squared_length(each)) for each in (weight, direction))
            places = [(outs or arrays)[i]], copies[i : i + 1]
            _SGD.take([_along(attrs, *lengths)], [weight, direction], *places)


def _along(attrs: Attrs, length: float, other: float) -> tuple[float, ...]:
    """Return the numbers with which SGD takes the second phase of LAMB."""
    ratio = adam.trust_ratio(length, other, attrs["lower_bound"], attrs["upper_bound"])
    return attrs["lr"] * ratio, 0, 1, -1


STEPS = {operator: Steps(rule, each) for rule, (operator, each) in enumerate(_NUMBERS.items())}
_SGD = STEPS[sgd.sgd_update]
STEPS[adam.lamb_update_phase2] = Steps(_SGD._rule, lambda x: _along(x, x["r1"], x["r2"]))
STEPS[adam._lamb_update] = _Lamb(STEPS[adam.lamb_update_phase1]._rule, dict)


class _Kernel(OverInputs):
    """Any form of a step: on one weight or several, and with float32 copies of them or not."""

    def __init__(self, plan: Plan, plain: Operator) -> None:
        places: dict[str, list[int]] = {}
        for position, name in enumerate(plan.operation.input_names(plan.count)):
            stem, _, number = name.rpartition("_")
            places.setdefault(stem if number.isdigit() else name, []).append(position)
        self._plan, self._steps, self._attrs = plan, STEPS[plain], plan.operation.attrs
        self._weights, self._masters = places.pop("weight"), places.pop(MASTER, [])
        roles = [plain.inputs[1], *states_among(plain.inputs[2:])]
        others = [position for role in roles for position in places.pop(role)]
        self._read = itemgetter(*(self._masters or self._weights), *others)
        self._shared = {role: position for role, (position,) in places.items()}
        self._gives_weight = plain is not adam.lamb_update_phase1
        self.replaced = self._weights if self._gives_weight else ()

    def __call__(self, *inputs: Array) -> Any:
        outs = [
            empty(shape) if dtype is np.float32 else np.empty(shape, dtype)
            for shape, dtype in self._plan.outputs
        ]
        if not self._take(inputs, outs):
            return self._plan.twin(*inputs)
        return outs if len(outs) > 1 else outs[0]

    def over_inputs(self, *inputs: Array) -> bool:
        return self._take(inputs, [inputs[i] for i in self._weights])

    def _take(self, inputs: Column, outs: Column) -> bool:
        attrs = self._attrs | {
            role: inputs[i].item() if role not in grouped.EACH else inputs[i]
            for role, i in self._shared.items()
        }
        if "rescale_grad" in self._shared and not 0 < abs(attrs["rescale_grad"]) < math.inf:
            return False  # AdamW skips such a step.
        numbers = list(map(self._steps.numbers, grouped.attributes_of_each(attrs, len(outs))))
        if self._masters and self._gives_weight:
            self._steps.take(numbers, self._read(inputs), None, outs)
        else:
            self._steps.take(numbers, self._read(inputs), outs)
        return True


@tunes(*STEPS, *PLAIN_STEP, dtypes=(np.float32, np.float16))
def _(plan: Plan) -> Function | None:
    op, names = plan.operation.op, plan.operation.input_names(plan.count)
    is_mixed = any(name.startswith(MASTER) for name in names)
    if not set(plan.dtypes) <= ({np.float32, np.float16} if is_mixed else {np.float32}):
        return None
    return _Kernel(plan, PLAIN_STEP.get(op, op))


@tunes(grouped.multi_sum_sq)
def _(plan: Plan) -> Function | None:
    if not set(plan.dtypes) <= {np.float32, np.float16}:
        return None
    return lambda *data: np.array(list(map(squared_length, data)), np.float32)
