cdef extern from "mx_sample_norms.h" nogil:
    ctypedef struct mx_group_norm_args:
        mx_size batch, rows, groups, run
        float eps
        const float* data
        const float* grad
        const float* gamma
        const float* beta
        const float* mean_grad
        const float* std_grad
        float* out
        float* mean
        float* std
        float* gamma_grad
        float* beta_grad

    ctypedef struct mx_lrn_args:
        mx_size outer, channels, inner, reach
        float bias, rate, power
        const float* data
        const float* grad
        float* out

    int mx_group_norm(const mx_group_norm_args* args)
    int mx_lrn(const mx_lrn_args* args)


def group_norm(
    tuple extents not None, float eps, grad, data not None, gamma=None, mean=None, std=None,
    mean_grad=None, std_grad=None, beta=None,
):
    """Take `data` as (batch, rows, groups, run), and return what `mx_group_norm` gives.

    With `gamma`, there follow the mean and the std or, given `grad`, two more gradients.
    """
    cdef mx_size batch, rows, groups, run
    batch, rows, groups, run = extents
    needed = (beta,) if grad is None else (mean, std, mean_grad, std_grad)
    if min(extents) < 1 or gamma is not None and any([x is None for x in needed]):
        raise ValueError("expected positive sizes, and all the arrays that go with gamma")
    cdef mx_size count = batch * groups, size = count * rows * run
    data, grad, gamma, beta = dense(data), dense(grad), dense(gamma), dense(beta)
    mean, std, mean_grad, std_grad = dense(mean), dense(std), dense(mean_grad), dense(std_grad)
    out, first, second = empty(data.shape), None, None
    if gamma is not None:
        first, second = empty((batch, groups)), empty((batch, groups))
    if grad is None:
        mean, std = first, second
    cdef mx_group_norm_args args = mx_group_norm_args(
        batch, rows, groups, run, eps, floats(data, size), floats(grad, size),
        floats(gamma, groups), floats(beta, groups), floats(mean_grad, count),
        floats(std_grad, count), floats(out, size), floats(mean, count), floats(std, count),
        floats(first, count), floats(second, count),
    )
    with nogil:
        mx_group_norm(&args)
    if gamma is None:
        return out
    return (out, mean, std) if grad is None else (out, first.sum(0, float), second.sum(0, float))


def lrn(tuple extents not None, mx_size reach, float bias, float rate, float power, grad, data):
    """Take `data` as (outer, channels, inner), and return what `mx_lrn` gives."""
    if min(extents) < 1 or reach < 0:
        raise ValueError("expected positive sizes")
    data, grad, out = dense(data), dense(grad), empty(data.shape)
    cdef mx_size size = extents[0] * extents[1] * extents[2]
    cdef mx_lrn_args args = mx_lrn_args(
        extents[0], extents[1], extents[2], reach, bias, rate, power, floats(data, size),
        floats(grad, size), floats(out, size),
    )
    with nogil:
        status = mx_lrn(&args)
    check(status)
    return out
