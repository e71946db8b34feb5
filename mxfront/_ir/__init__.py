"""The graph: its structure, inference over it, its gradient, and its stored form."""

from mxfront._ops.registry import DEFERRED

DEFERRED.extend([f"{__name__}.mxnet_control", f"{__name__}.mxnet_int8"])
