"""An exponential moving average through mxfront's C interface, which can also make arrays."""

from libc.string cimport memcpy

from mxfront._cy.array cimport FLOAT32, Array, compact, data_for_writing, item_size, new_array


def smooth_in_place(Array series not None, float weight):
    """Blend each row of a float32 matrix with the smoothed row before it."""
    if series.code != FLOAT32 or series.rank != 2:
        raise ValueError("expected a float32 matrix")
    cdef float* values = <float*>data_for_writing(series)
    cdef Py_ssize_t index, width = series.dims[1], count = series.count
    with nogil:
        for index in range(width, count):
            values[index] += weight * (values[index - width] - values[index])


def smoothed(Array series not None, float weight):
    """Return a smoothed copy."""
    cdef Array result = new_array(series, series.code, series.rank, series.dims)
    series = compact(series)
    memcpy(result.data, series.data, series.count * item_size(series.code))
    smooth_in_place(result, weight)
    return result
