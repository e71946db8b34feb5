"""CTC and its gradient."""

from mxfront._backends.cpu.declaring import native, replacing, tunes
from mxfront._ops.nn import ctc

tunes(ctc.CTCLoss, ctc._ctc_gradient)(lambda plan: replacing(plan, aligned=native.ctc))
