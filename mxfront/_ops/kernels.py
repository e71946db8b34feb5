"""The kernel table: what runs an operator on a device, for a kind of storage and a dtype.

An operator's own NumPy kernel is the reference, and serves wherever no row does. The rows are in
`backends`, and a device's are added when it is first used. A backend that has a `prepare` is shown
each plan first, so that it can add rare rows later still.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from mxfront._core.devices import backend_of
from mxfront._core.dtypes import DType
from mxfront._ops.registry import Function, Operator

if TYPE_CHECKING:
    from mxfront._ops.plan import Plan

# Given a plan: a function of its input arrays alone, or None to leave this case to NumPy's kernel.
Choose: TypeAlias = Callable[["Plan"], Function | None]

ANY_OPERATOR = None  # A row under this serves every operator that has none of its own.
STORAGES = ("default", "row_sparse", "csr")  # In the order of MXNet's codes.


class Row(NamedTuple):
    """The key of the table."""

    op: Operator | None
    device: str
    storage: str  # That of the first input which is not dense, or else "default".
    dtype: DType  # That of the first output; without one, of the first input.


class OverInputs:
    """A kernel that can also put its results over some inputs, where `out` names just those."""

    replaced: Sequence[int]  # Their positions.

    def over_inputs(self, *inputs: Any) -> bool:
        """Do so, and return True; or change nothing, and return False."""
        raise NotImplementedError


KERNELS: dict[Row, Choose] = {}


def kernel(
    *operators: Operator | None, device: str, dtypes: Iterable[DType], storage: str = "default"
) -> Callable[[Choose], Choose]:
    """Declare a function as the rows of some operators."""

    def declare(choose: Choose) -> Choose:
        KERNELS.update({Row(op, device, storage, t): choose for t in dtypes for op in operators})
        return choose

    return declare


def kernel_for(plan: "Plan") -> Function | None:
    """Return the kernel that the table has for a plan, if it has one."""
    if prepare := getattr(backend_of(plan.device), "prepare", None):
        prepare(plan)
    dtype = plan.outputs[0][1] if plan.outputs else plan.dtypes[0]
    row = Row(plan.operation.op, plan.device, plan.storage, dtype)
    choose = KERNELS.get(row) or KERNELS.get(row._replace(op=ANY_OPERATOR))
    return choose(plan) if choose else None
