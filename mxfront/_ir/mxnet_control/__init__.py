"""MXNet's `_foreach`, `_while_loop` and `_cond`: nodes that hold their bodies as subgraphs.

They stay as they are in a graph, so that MXNet can load it, and become functions only to be run.
"""

from mxfront._ir.mxnet_control import exporting as exporting
from mxfront._ir.mxnet_control import lowering as lowering
from mxfront._ir.mxnet_control.operators import COND, FOREACH, WHILE_LOOP

__all__ = ["COND", "FOREACH", "WHILE_LOOP"]
