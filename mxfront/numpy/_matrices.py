"""What the functions of `np.linalg` share."""

from typing import Any

import numpy as np

from mxfront._core.errors import MXNetError
from mxfront._ops.numpy import matrices  # noqa: F401 - It declares operators.
from mxfront._ops.plan import MatrixError
from mxfront._ops.registry import Function
from mxfront.numpy._array import cast, dtype_of
from mxfront.numpy._function import F
from mxfront.numpy._plain import refuse_recorded


def lapack_operands(*arrays: Any) -> list[Any]:
    """Return arrays in one dtype that LAPACK has. Integers alone become float64."""
    inexact = [each.dtype for each in arrays if each.dtype.kind in "fc"]
    dtype = dtype_of(np.result_type(np.float32, *inexact) if inexact else np.float64)
    return [cast(each, dtype) for each in arrays]


def computed(of_reals: Function | None, routine: str, *arrays: Any) -> Any:
    """Apply operators to real matrices. For others, or with None, a routine has no gradient."""
    operands = lapack_operands(*arrays)
    if operands[0].dtype.kind == "c" or of_reals is None:
        refuse_recorded(routine, operands)
        of_reals = None
    try:
        return of_reals(*operands) if of_reals else F._lapack(*operands, routine=routine)
    except MXNetError as error:
        raise MatrixError(str(error)) from None
