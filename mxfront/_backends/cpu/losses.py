"""CTC and its gradient, and the forward pass of the heads, which is a copy or a sigmoid."""

from mxfront._backends.cpu.declaring import native, planned, replacing, tunes
from mxfront._ops.nn import ctc, losses
from mxfront._ops.plan import Plan
from mxfront._ops.registry import Function, find

_COPIES = losses.LINEAR_HEAD, losses.MAE_HEAD, losses.SVMOutput, losses.MakeLoss

tunes(ctc.CTCLoss, ctc._ctc_gradient)(lambda plan: replacing(plan, aligned=native.ctc))


@tunes(*_COPIES)
def _(plan: Plan) -> Function:
    return lambda data, *label: native.assign(native.empty(data.shape), data)


@tunes(losses.LOGISTIC_HEAD)
def _(plan: Plan) -> Function:
    sigmoid = planned(find("sigmoid"), plan.shapes[0])
    return lambda data, label: sigmoid(data)
