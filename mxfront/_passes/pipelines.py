"""The passes that a graph goes through before it runs, once its inputs' types are known."""

from collections.abc import Sequence

from mxfront._ops.rules import TRAINABLE
from mxfront._passes.lowering import lower
from mxfront._passes.manager import Pass
from mxfront._passes.training.normalizations import fuse_normalizations
from mxfront._passes.tuning.attention import fuse_attention
from mxfront._passes.tuning.chains import chain_layers
from mxfront._passes.tuning.curves import fuse_curves
from mxfront._passes.tuning.elementwise import fuse_elementwise
from mxfront._passes.tuning.epilogues import fuse_epilogues
from mxfront._passes.tuning.hoisting import hoist
from mxfront._passes.tuning.integer_weights import products_as_layers
from mxfront._passes.tuning.integers import use_integers
from mxfront._passes.tuning.layout import choose_layouts
from mxfront._passes.tuning.memory import plan_memory
from mxfront._passes.tuning.resizing import hide_formulas_of_sizes, simplify_by_rank
from mxfront._passes.tuning.shrinking import shrink_early
from mxfront._passes.tuning.simplifying import simplify

PREDICTION: Sequence[Pass] = (
    lower,
    simplify,
    fuse_attention,
    choose_layouts.using(past_reshapes=True),
    shrink_early,
    products_as_layers,
    fuse_epilogues,
    use_integers,
    hoist,
    fuse_elementwise,
    fuse_curves,
    chain_layers,
    plan_memory,
)
# For a whole family of shapes. `tuning.resizing` says what a pass here may rely on.
ANY_SIZE: Sequence[Pass] = (
    lower,
    hide_formulas_of_sizes,
    simplify_by_rank,
    choose_layouts,
    shrink_early,
    products_as_layers,
    fuse_epilogues,
    use_integers,
    hoist,
    fuse_elementwise,
    fuse_curves,
    chain_layers,
    plan_memory.using(any_size=True),
)
# On a lowered graph, before `training.halves` makes a forward and a backward one of it.
TRAINING: Sequence[Pass] = (
    simplify.using(rules=TRAINABLE),
    fuse_attention,
    choose_layouts,
    fuse_normalizations,
)
EACH_HALF: Sequence[Pass] = (fuse_elementwise, plan_memory)
