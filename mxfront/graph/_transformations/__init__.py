"""Functions that make functions: derivatives and batches. See docs/transformations.md.

They run the function as it is written, with the tape recording. The tape has already turned views
and writes into a graph of operators, which `gradients` runs backwards and `mapping` runs again on
a whole batch. Both do so with ordinary operators, which a further transformation records in turn.
"""

from mxfront.graph._transformations.gradients import grad, hessian, jacobian, value_and_grad
from mxfront.graph._transformations.mapping import vmap
from mxfront.graph._transformations.transformed import Transformed

__all__ = ["Transformed", "grad", "hessian", "jacobian", "value_and_grad", "vmap"]
