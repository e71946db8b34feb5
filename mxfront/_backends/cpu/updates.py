"""The steps of optimizers, as one pass each."""

from collections.abc import Callable
from operator import itemgetter
from typing import Any

from mxfront._backends.cpu.declaring import native, tunes
from mxfront._ops.plan import Plan
from mxfront._ops.registry import Attrs, Function, Operator
from mxfront._ops.updates import adam, adaptive, sgd
from mxfront._ops.updates.common import unbiasing

update = native.update


def _settings(*names: str, limit: str = "clip_gradient") -> Callable[[Any], Any]:
    return itemgetter("lr", "wd", "rescale_grad", limit, *names)


def _ftml_settings(attrs: Attrs) -> tuple[float, ...]:
    filled = [unbiasing(attrs[beta], attrs["t"]) for beta in ("beta1", "beta2")]
    return *_settings("beta1", "beta2", "epsilon", limit="clip_grad")(attrs), *filled


_SETTINGS = {  # In the order of `mx_rule`.
    sgd.sgd_update: _settings(),
    sgd.signsgd_update: _settings(),
    sgd.sgd_mom_update: _settings("momentum"),
    sgd.nag_mom_update: _settings("momentum"),
    sgd.signum_update: _settings("momentum", "wd_lh"),
    adaptive.rmsprop_update: _settings("gamma1", "epsilon", "clip_weights"),
    adam.adam_update: _settings("beta1", "beta2", "epsilon"),
    adaptive.ftrl_update: _settings("lamda1", "beta"),
    adaptive.rmspropalex_update: _settings("gamma1", "epsilon", "clip_weights", "gamma2"),
    adaptive.ftml_update: _ftml_settings,
}
_RULES = {operator: number for number, operator in enumerate(_SETTINGS)}


def in_place(operator: Operator) -> Function | None:
    """Return a function of attributes and float32 inputs that takes a step over the weight."""
    if operator not in _RULES:
        return None
    rule, settings, defaults = _RULES[operator], _SETTINGS[operator], operator.defaults
    return lambda attrs, *inputs: update(rule, settings(defaults | attrs), True, *inputs)


@tunes(*_RULES)
def _(plan: Plan) -> Function:
    operator, attrs = plan.operation.op, plan.operation.attrs
    rule, settings = _RULES[operator], _SETTINGS[operator]
    return lambda *inputs: update(rule, settings(attrs), False, *inputs)
