"""Users' operators: MXNet's `CustomOp`, and `op`, which adds a row to the table itself."""

from mxfront._core import pickling as _pickling
from mxfront.operator._custom import CustomOp as CustomOp
from mxfront.operator._custom import CustomOpProp as CustomOpProp
from mxfront.operator._custom import NDArrayOp as NDArrayOp
from mxfront.operator._custom import NumpyOp as NumpyOp
from mxfront.operator._custom import PythonOp as PythonOp
from mxfront.operator._custom import register as register
from mxfront.operator._table import OperatorArguments as OperatorArguments
from mxfront.operator._table import get_all_registered_operators as get_all_registered_operators
from mxfront.operator._table import get_operator_arguments as get_operator_arguments
from mxfront.operator._table import op as op

_pickling.publish(globals())
