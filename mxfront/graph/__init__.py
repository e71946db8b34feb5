"""Graphs that can be looked into, annotated, rewritten and called. See docs/graphs.md."""

from mxfront._core import pickling as _pickling
from mxfront._ir.view import graph as _view
from mxfront._ir.view.facts import DTYPE, LAYOUT, SHAPE
from mxfront._ir.view.graph import Graph, Node, Value
from mxfront._ir.view.keys import Key
from mxfront._passes.common_subexpressions import eliminate_common_subexpressions
from mxfront._passes.constants import fold_constants
from mxfront._passes.dead_code import eliminate_dead_code
from mxfront._passes.gradient import gradient
from mxfront._passes.inference import infer
from mxfront._passes.inlining import inline
from mxfront._passes.manager import Pass, PassError, define_pass, run_passes
from mxfront._passes.padding import fold_padding
from mxfront.graph._compiled import compiled
from mxfront.graph._function import Function, function
from mxfront.graph._lowering import lower
from mxfront.graph._nans import first_nan
from mxfront.graph._recording import GRADIENT, VALUE, keep_values
from mxfront.graph._rewriting import rewrite, rule
from mxfront.graph._translation import CompileError
from mxfront.symbol import Symbol as _Symbol

__all__ = [
    "DTYPE",
    "GRADIENT",
    "LAYOUT",
    "SHAPE",
    "VALUE",
    "CompileError",
    "Function",
    "Graph",
    "Key",
    "Node",
    "Pass",
    "PassError",
    "Value",
    "compiled",
    "define_pass",
    "eliminate_common_subexpressions",
    "eliminate_dead_code",
    "first_nan",
    "fold_constants",
    "fold_padding",
    "function",
    "gradient",
    "infer",
    "inline",
    "keep_values",
    "lower",
    "rewrite",
    "rule",
    "run_passes",
]

_view.install(_Symbol)
_pickling.publish(globals())
