"""Graphs that can be looked into, annotated, rewritten and called. See docs/graphs.md."""

from mxfront import _pickling
from mxfront.graph._builtin_passes import (
    eliminate_common_subexpressions,
    eliminate_dead_code,
    fold_constants,
    fold_padding,
    gradient,
    infer,
    inline,
)
from mxfront.graph._compiled import compiled
from mxfront.graph._facts import DTYPE, GRADIENT, LAYOUT, SHAPE, VALUE
from mxfront.graph._function import Function, function
from mxfront.graph._keys import Key
from mxfront.graph._nans import first_nan
from mxfront.graph._passes import Pass, PassError, define_pass, run_passes
from mxfront.graph._recording import keep_values
from mxfront.graph._rewriting import rewrite, rule
from mxfront.graph._translation import CompileError
from mxfront.graph._view import Graph, Node, Value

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
    "rewrite",
    "rule",
    "run_passes",
]

_pickling.publish(globals())
