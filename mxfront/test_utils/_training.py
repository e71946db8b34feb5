"""Checking one optimizer against another, and a hybridized block against itself."""

from collections.abc import Callable, Sequence
from typing import Any

from numpy.typing import DTypeLike

from mxfront import autograd
from mxfront.ndarray._array import check_dense
from mxfront.optimizer import Optimizer
from mxfront.test_utils._arrays import rand_ndarray
from mxfront.test_utils._comparing import assert_almost_equal, compare_ndarray_tuple


def compare_optimizer(
    opt1: Optimizer,
    opt2: Optimizer,
    shape: Any,
    dtype: DTypeLike,
    w_stype: str = "default",
    g_stype: str = "default",
    rtol: float = 1e-4,
    atol: float = 1e-5,
    compare_states: bool = True,
    ntensors: int = 1,
) -> None:
    """Assert that two optimizers take the same step from a random weight and gradient.

    With `ntensors` above 1, `shape` lists that many shapes. `opt1` then updates the weights one by
    one, and `opt2` all in one call.
    """
    check_dense(w_stype)
    check_dense(g_stype)
    shapes = [shape] if ntensors == 1 else shape
    drawn = [[rand_ndarray(each, dtype=dtype) for _ in ("weight", "grad")] for each in shapes]
    first, second = (
        [
            (i, weight.copy(), grad.copy(), optimizer.create_state_multi_precision(i, weight))
            for i, (weight, grad) in enumerate(drawn)
        ]
        for optimizer in (opt1, opt2)
    )

    def compare(column: int) -> None:
        for one, other in zip(first, second, strict=True):
            compare_ndarray_tuple(one[column], other[column], rtol, atol)

    if compare_states:
        compare(3)
    for arguments in first:
        opt1.update_multi_precision(*arguments)
    opt2.update_multi_precision(
        *second[0] if ntensors == 1 else map(list, zip(*second, strict=True))
    )
    if compare_states:
        compare(3)
    compare(1)


def check_gluon_hybridize_consistency(
    net_builder: Callable[[], Any],
    data_l: Sequence[Any],
    numpy_func: Callable[..., Any] | None = None,
    test_grad: bool = True,
    rtol: float = 1e-4,
    atol: float = 1e-4,
) -> None:
    """Assert that hybridizing changes neither a block's output nor its inputs' gradients.

    The output must also be what `numpy_func`, if given, makes of the inputs' values.
    """
    net = net_builder()
    net.initialize()

    def run() -> list[Any]:
        inputs = [each.copy() for each in data_l]
        for each in inputs:
            each.attach_grad()
        with autograd.record():
            output = net(*inputs)
        if not test_grad:
            return [output]
        output.backward()
        return [output, *(each.grad for each in inputs)]

    eager = run()
    net.hybridize()
    pairs = list(zip(eager, run(), strict=True))
    if numpy_func is not None:
        pairs.append((eager[0], numpy_func(*(each.asnumpy() for each in data_l))))
    for got, wanted in pairs:
        assert_almost_equal(got, wanted, rtol, atol, use_broadcast=False)
