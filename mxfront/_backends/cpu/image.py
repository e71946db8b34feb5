"""Changes of colour, and `to_tensor`, for RGB pictures of bytes or float32."""

from typing import Any

import numpy as np

from mxfront._backends.cpu.declaring import native, replacing, tunes
from mxfront._ops.image import colour, layout
from mxfront._ops.plan import Plan
from mxfront._ops.registry import Array, Function

_DTYPES = (np.uint8, np.float32)


def _changed(data: Array, change: str, amount: Any) -> Any:
    return native.recoloured(data, change, amount if change == "lighting" else [amount] * 3)


@tunes(*colour.CHANGERS, layout._image_to_tensor, dtypes=_DTYPES)
def _(plan: Plan) -> Function | None:
    if plan.dtypes[0] not in _DTYPES or plan.shapes[0][-1] != 3:
        return None
    if plan.operation.op is layout._image_to_tensor:
        return lambda data: _changed(data, "to_tensor", 0)
    return replacing(plan, changed=_changed)
