cdef extern from "mx_sampling.h" nogil:
    ctypedef int mx_border

    ctypedef struct mx_canvas:
        mx_size height, width
        mx_border border
        bint slope_x, slope_y

    ctypedef struct mx_interpolate_args:
        mx_canvas canvas
        mx_size planes, channels, count
        bint is_adjoint
        const float* points
        float* images
        float* values

    ctypedef struct mx_pool_bins_args:
        mx_canvas canvas
        mx_size planes, channels, groups, bins, samples
        bint takes_maxima
        const mx_size* owners
        const float* grids
        const float* table
        float* values
        float* spread

    ctypedef struct mx_correlate_args:
        mx_size batch, channels, height, width, pairs, rows, columns, origin
        bint is_product, side
        const mx_size* starts
        const float* first
        const float* second
        float* sums
        float* spread

    int mx_interpolate(const mx_interpolate_args* args)
    int mx_pool_bins(const mx_pool_bins_args* args)
    int mx_correlate(const mx_correlate_args* args)


cdef mx_canvas canvas_of(sizes, border, slopes) except *:
    height, width = sizes
    if not (0 < min(sizes) <= max(sizes) < 16777216 and height * width < 2147483648):
        raise ValueError(f"expected under 2 ** 24 pixels a side and 2 ** 31 in all, got {sizes}")
    kind = ("zeros", "cells", "half", "whole").index(border)
    return mx_canvas(height, width, kind, slopes[0], slopes[1])


def interpolated(data not None, points not None, sizes, border, slopes, bint is_adjoint):
    """Return what `mx_interpolate` sets. `data` is the other of its two arrays."""
    cdef mx_canvas canvas = canvas_of(sizes, border, slopes)
    cdef mx_size planes, channels, count = points.shape[2], area = canvas.height * canvas.width
    planes, channels, _ = data.shape
    if min(planes, channels) < 1:
        raise ValueError("expected positive sizes")
    data, points = dense(data), dense(points)
    out = empty((planes, channels, area if is_adjoint else count))
    images, values = (out, data) if is_adjoint else (data, out)
    cdef mx_interpolate_args args
    args.canvas, args.planes, args.channels, args.count = canvas, planes, channels, count
    args.is_adjoint, args.points = is_adjoint, floats(points, planes * 2 * count)
    args.images = floats(images, planes * channels * area)
    args.values = floats(values, planes * channels * count)
    with nogil:
        status = mx_interpolate(&args)
    check(status)
    return out


def pooled_bins(
    bins, mx_size planes, mx_size channels, mx_size groups, bint takes_maxima, table, values
):
    """Return the values of `mx_pool_bins` or, given those, what it spreads."""
    cdef mx_canvas canvas = canvas_of(bins.sizes, bins.border, bins.slopes)
    cdef mx_size count = bins.owners.size, size = planes * canvas.height * canvas.width * channels
    cdef cnp.ndarray owners = indices_below(bins.owners, count, -1, planes)
    grids, table, spread = dense(bins.grids.copy()), dense(table), None
    samples = (grids[6] * grids[7]).max()
    if min(planes, channels) < 1 or not (grids[6:8].min() >= 0 and samples < 16777216):
        raise ValueError("expected positive sizes, and under 2 ** 24 samples in a bin")
    if groups < 0 or groups and planes % groups:
        raise ValueError("expected groups that divide the planes")
    if table is None and (takes_maxima or values is None):
        raise TypeError("expected a table")
    if values is None:
        values = empty((count, channels))
    else:
        values, spread = dense(values), assign(empty((size // channels, channels)), None)
    cdef mx_pool_bins_args args
    args.canvas, args.planes, args.channels, args.bins = canvas, planes, channels, count
    args.samples, args.takes_maxima, args.owners = int(samples), takes_maxima, <mx_size*>owners.data
    args.groups, args.grids, args.table = groups, floats(grids, 9 * count), floats(table, size)
    args.values, args.spread = floats(values, count * channels), floats(spread, size)
    with nogil:
        status = mx_pool_bins(&args)
    check(status)
    return values if spread is None else spread


def correlated(first not None, second not None, corners, sizes, bint is_product, shares, bint side):
    """Return the sums of `mx_correlate` or, given their `shares`, what it spreads.

    `corners` has the origin, and then the starts.
    """
    cdef mx_size batch, channels, height, width, rows, columns, pairs = len(corners) - 1
    (batch, channels, height, width), (rows, columns) = first.shape, sizes
    if min(batch, channels, pairs, rows, columns) < 1 or rows > height or columns > width:
        raise ValueError("expected blocks within the images")
    cdef mx_size limit = (height - rows + 1) * width - columns + 1
    cdef cnp.ndarray starts = indices_below(corners, pairs + 1, 0, limit)
    first, second = dense(first), dense(second)
    sums = empty((batch, pairs, rows, columns)) if shares is None else dense(shares)
    spread = None if shares is None else empty(first.shape)
    cdef mx_correlate_args args = mx_correlate_args(
        batch, channels, height, width, pairs, rows, columns, starts[0], is_product, side,
        <mx_size*>starts.data + 1, floats(first, first.size), floats(second, first.size),
        floats(sums, batch * pairs * rows * columns), floats(spread, first.size),
    )
    with nogil:
        mx_correlate(&args)
    return sums if shares is None else spread
