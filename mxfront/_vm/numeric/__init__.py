"""The VM's way with NumPy code: numbers that are not objects, and elementwise chains in one pass.

NumPy code indexes by loop counters and takes slices of ever new sizes, so nothing here is compiled
for a shape or a dtype. `steps` turns a function's nodes into steps, `fusion` marks those whose
results may stay pending, and `assembly` gives them registers. The `numeric` accelerator runs the
result, and looks at each value as it meets it. Its twin is the rest of the VM.
"""

from contextlib import suppress
from types import SimpleNamespace

from mxfront._core.accel import numeric
from mxfront._ir.functions import Function
from mxfront._vm import program
from mxfront._vm.numeric.assembly import assembled
from mxfront._vm.numeric.steps import NotNumPy

_LIMITS = SimpleNamespace(
    MAX_DEPTH=program.MAX_DEPTH, MAX_TAIL_CALLS=program.MAX_TAIL_CALLS, too_deep=program.runaway
)


def runner(function: Function) -> program.Runner | None:
    """Return what runs a function; None if it names MXNet's operators, or nothing is compiled."""
    with suppress(NotNumPy):
        return numeric.Program(*assembled(function), _LIMITS) if numeric.Program else None
    return None
