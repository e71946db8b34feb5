cdef extern from "mx_boxes.h" nogil:
    ctypedef bint c_bool "bool"

    ctypedef struct mx_overlaps_args:
        mx_size rows, columns
        const float* first
        const float* second
        float* out

    ctypedef struct mx_suppress_args:
        mx_size count, limit
        float threshold
        const float* boxes
        const float* classes
        c_bool* kept

    ctypedef struct mx_move_boxes_args:
        mx_size batch, count
        bint centred
        float scales[4]
        float most
        const float* anchors
        const float* offsets
        float* out

    ctypedef struct mx_encode_boxes_args:
        mx_size batch, count, objects
        const float* samples
        const float* matches
        const float* anchors
        const float* boxes
        const float* means
        const float* stds
        float* out
        float* mask
        c_bool* is_stray

    int mx_overlaps(const mx_overlaps_args* args)
    int mx_suppress(const mx_suppress_args* args)
    int mx_move_boxes(const mx_move_boxes_args* args)
    int mx_encode_boxes(const mx_encode_boxes_args* args)


def overlaps(first not None, second not None):
    """Return the intersection over union of each box of `first` with each of `second`."""
    cdef mx_size rows = len(first), columns = len(second)
    first, second, out = dense(first), dense(second), empty((rows, columns))
    cdef mx_overlaps_args args = mx_overlaps_args(
        rows, columns, floats(first, 4 * rows), floats(second, 4 * columns),
        floats(out, rows * columns),
    )
    with nogil:
        status = mx_overlaps(&args) if columns else 0
    check(status)
    return out


def suppressed(boxes not None, float threshold, classes, mx_size limit):
    """Say of each box whether `mx_suppress` keeps it."""
    cdef cnp.npy_intp count = len(boxes)
    cdef cnp.ndarray kept = cnp.PyArray_EMPTY(1, &count, cnp.NPY_BOOL, False)
    boxes, classes = dense(boxes), dense(classes)
    cdef mx_suppress_args args = mx_suppress_args(
        count, limit, threshold, floats(boxes, 4 * count), floats(classes, count),
        <c_bool*>kept.data,
    )
    with nogil:
        status = mx_suppress(&args) if count else 0
    check(status)
    return kept


def moved_boxes(anchors not None, offsets not None, bint centred, scales, float most):
    """Return what `mx_move_boxes` gives, for `offsets` of (batch, count, 4)."""
    anchors, offsets, out = dense(anchors), dense(offsets), empty(offsets.shape)
    cdef mx_move_boxes_args args
    args.batch, args.count, _ = offsets.shape
    args.centred, args.scales, args.most = centred, scales, most
    args.anchors = floats(anchors, 4 * args.count)
    args.offsets, args.out = floats(offsets, 4 * args.batch * args.count), floats(out, offsets.size)
    with nogil:
        mx_move_boxes(&args)
    return out


def encoded_boxes(*inputs):
    """Return the results of `box_encode`, or None if a match is out of range."""
    samples, matches, anchors, boxes, means, stds = [dense(x.view()) for x in inputs]
    cdef mx_size batch = len(boxes), count = anchors.shape[1], objects = boxes.shape[1]
    cdef mx_size size = batch * count
    cdef c_bool is_stray = False
    out, mask = empty(anchors.shape), empty(anchors.shape)
    cdef mx_encode_boxes_args args = mx_encode_boxes_args(
        batch, count, objects, floats(samples, size), floats(matches, size),
        floats(anchors, 4 * size), floats(boxes, 4 * batch * objects), floats(means, 4),
        floats(stds, 4), floats(out, 4 * size), floats(mask, 4 * size), &is_stray,
    )
    with nogil:
        mx_encode_boxes(&args)
    return None if is_stray else (out, mask)
