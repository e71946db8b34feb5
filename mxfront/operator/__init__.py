"""Users' operators: MXNet's `CustomOp`, and `op`, which adds a row to the table itself."""

from mxfront import _pickling
from mxfront.operator._custom import CustomOp, CustomOpProp, register
from mxfront.operator._legacy import NDArrayOp, NumpyOp, PythonOp
from mxfront.operator._table import (
    OperatorArguments,
    get_all_registered_operators,
    get_operator_arguments,
    op,
)

__all__ = [
    "CustomOp",
    "CustomOpProp",
    "NDArrayOp",
    "NumpyOp",
    "OperatorArguments",
    "PythonOp",
    "get_all_registered_operators",
    "get_operator_arguments",
    "op",
    "register",
]

_pickling.publish(globals())
