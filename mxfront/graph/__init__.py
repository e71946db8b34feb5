"""Graphs that can be looked into, annotated, rewritten and called. See docs/graphs.md."""

from mxfront._core import pickling as _pickling
from mxfront._ir.offload import Backend as Backend
from mxfront._ir.offload import register_backend as register_backend
from mxfront._ir.view import graph as _view
from mxfront._ir.view.facts import DTYPE as DTYPE
from mxfront._ir.view.facts import LAYOUT as LAYOUT
from mxfront._ir.view.facts import SHAPE as SHAPE
from mxfront._ir.view.graph import Graph as Graph
from mxfront._ir.view.graph import Node as Node
from mxfront._ir.view.graph import Value as Value
from mxfront._ir.view.keys import Key as Key
from mxfront._passes.common_subexpressions import (
    eliminate_common_subexpressions as eliminate_common_subexpressions,
)
from mxfront._passes.constants import fold_constants as fold_constants
from mxfront._passes.dead_code import eliminate_dead_code as eliminate_dead_code
from mxfront._passes.gradient import gradient as gradient
from mxfront._passes.inference import infer as infer
from mxfront._passes.inlining import inline as inline
from mxfront._passes.manager import Pass as Pass
from mxfront._passes.manager import PassError as PassError
from mxfront._passes.manager import define_pass as define_pass
from mxfront._passes.manager import run_passes as run_passes
from mxfront._passes.padding import fold_padding as fold_padding
from mxfront._passes.partitioning import STAYED as STAYED
from mxfront.graph._function import Function as Function
from mxfront.graph._function import compiled as compiled
from mxfront.graph._function import function as function
from mxfront.graph._lowering import lower as lower
from mxfront.graph._lowering import partition as partition
from mxfront.graph._recording import GRADIENT as GRADIENT
from mxfront.graph._recording import VALUE as VALUE
from mxfront.graph._recording import first_nan as first_nan
from mxfront.graph._recording import keep_values as keep_values
from mxfront.graph._rewriting import rewrite as rewrite
from mxfront.graph._rewriting import rule as rule
from mxfront.graph._transformations import grad as grad
from mxfront.graph._transformations import hessian as hessian
from mxfront.graph._transformations import jacobian as jacobian
from mxfront.graph._transformations import value_and_grad as value_and_grad
from mxfront.graph._transformations import vmap as vmap
from mxfront.graph._translation import CompileError as CompileError
from mxfront.symbol import Symbol as _Symbol

_view.install(_Symbol)
_pickling.publish(globals())
