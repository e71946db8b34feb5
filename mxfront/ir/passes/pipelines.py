"""The passes that a graph goes through before it runs, once its inputs' types are known."""

from collections.abc import Sequence

from mxfront.ir.passes.lowering import lower
from mxfront.ir.passes.manager import Pass
from mxfront.ir.passes.prediction.elementwise import fuse_elementwise
from mxfront.ir.passes.prediction.epilogues import fuse_epilogues
from mxfront.ir.passes.prediction.hoisting import hoist
from mxfront.ir.passes.prediction.layout import choose_layouts
from mxfront.ir.passes.prediction.memory import plan_memory
from mxfront.ir.passes.prediction.simplifying import simplify

TRAINING: Sequence[Pass] = (lower,)
PREDICTION: Sequence[Pass] = (
    lower,
    simplify,
    choose_layouts,
    fuse_epilogues,
    hoist,
    fuse_elementwise,
    plan_memory,
)
