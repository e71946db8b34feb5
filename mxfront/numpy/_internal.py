"""`F.np._internal`: assignment through a mask as a function, which a graph can hold."""

from mxfront.numpy._array import asarray, cast
from mxfront.numpy._function import F, Out, Tensor, function
from mxfront.numpy._moving import OutOfRange


@function(keeps_dtype=True)
def boolean_mask_assign_tensor(
    data: Tensor, mask: Tensor, value: Tensor, start_axis: int = 0, out: Out = None
) -> Tensor:
    """Return a copy with `value` where a mask, which begins at `start_axis`, is true."""
    if mask.shape != data.shape[start_axis:][: mask.ndim]:
        raise OutOfRange(
            f"a mask of shape {mask.shape} does not fit {data.shape} at axis {start_axis}"
        )
    return F._assign_masked(data, cast(value, data._type), mask, axis=start_axis)


@function(keeps_dtype=True)
def boolean_mask_assign_scalar(
    data: Tensor, mask: Tensor, value: float, start_axis: int = 0, out: Out = None
) -> Tensor:
    """Like `boolean_mask_assign_tensor`, with a number."""
    return boolean_mask_assign_tensor(data, mask, asarray(data._type(value)), start_axis)
