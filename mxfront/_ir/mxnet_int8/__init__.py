"""The operators in graphs that MXNet has fused or quantised.

Each is written with plain operators, in the QDQ form of `_ops.quantization.linear`. It stays as it
is in a graph, so that MXNet can load that, and gives way to those only to be run or exported.
"""

from mxfront._ir.mxnet_int8 import fused as fused
from mxfront._ir.mxnet_int8 import operators as operators
