"""The gradients of layers that are linear in their data and in their weight.

Such a layer ties three arrays together: data, weight and output. Each has an internal operator
that computes it from the other two, so the gradients of all three are again these three.
"""

from mxfront._ops.derivative import calling
from mxfront._ops.registry import Operator


def declare_gradients(layer: Operator, output: Operator, data: Operator, weight: Operator) -> None:
    """Give a layer and its three operators their rules. Those take (lhs, rhs, like).

    `output` takes data and weight. `data` takes the output's gradient and the weight, and `weight`
    takes that gradient and the data.
    """
    layer.gradient("data")(calling(data, "grad", "weight", "data_like"))
    layer.gradient("weight")(calling(weight, "grad", "data", "weight_like"))
    output.gradient("lhs")(calling(data, "grad", "rhs", "lhs_like"))
    output.gradient("rhs")(calling(weight, "grad", "lhs", "rhs_like"))
    data.gradient("lhs")(calling(output, "grad", "rhs", "lhs_like"))
    data.gradient("rhs")(calling(weight, "lhs", "grad", "rhs_like"))
    weight.gradient("lhs")(calling(output, "rhs", "grad", "lhs_like"))
    weight.gradient("rhs")(calling(data, "lhs", "grad", "rhs_like"))
