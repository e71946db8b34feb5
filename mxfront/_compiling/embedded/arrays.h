/* Arrays' layouts, and their parts. */

/* An array, or the part of one that `depth` indices select. `key` has them, the last one first.
 * If it `is_cut`, its first axis is a slice from `start`. */
typedef struct {
    char *data;
    int64_t shape[4], steps[4], key[4]; /* The steps count elements. */
    int depth, writable, is_cut;
    int64_t start;
} mx_view;

#define mx_no_view() ((mx_view){0})

MX_INLINE int mx_outside(int64_t index, int64_t size) {
    return mx_rarely((uint64_t)index >= (uint64_t)size) && (uint64_t)(index + size) >= (uint64_t)size;
}

MX_INLINE int64_t mx_wrap(int64_t index, int64_t size) {
    return mx_rarely((uint64_t)index >= (uint64_t)size) ? index + size : index;
}

MX_INLINE mx_view mx_part(mx_view of, int64_t index, int64_t item_size) {
    mx_view part = {
        of.data + index * of.steps[0] * item_size,
        {of.shape[1], of.shape[2], of.shape[3], 0},
        {of.steps[1], of.steps[2], of.steps[3], 0},
        {of.start + index, of.key[0], of.key[1], of.key[2]},
        of.depth + 1,
        of.writable,
    };
    return part;
}

MX_INLINE int64_t mx_clip(int64_t bound, int64_t size) {
    return bound < 0 ? (bound + size < 0 ? 0 : bound + size) : bound < size ? bound : size;
}

MX_INLINE mx_view mx_cut(mx_view view, int64_t start, int64_t stop, int64_t item_size) {
    start = mx_clip(start, view.shape[0]), stop = mx_clip(stop, view.shape[0]);
    view.data += start * view.steps[0] * item_size;
    view.shape[0] = stop > start ? stop - start : 0;
    view.start += start, view.is_cut = 1;
    return view;
}

/* The layout of one of NumPy's arrays. Its depth is -1 if it has another rank or element. */
MX_INLINE mx_view mx_view_of(PyObject *object, PyObject *element, int rank, int64_t item_size) {
    PyArrayObject *array = (PyArrayObject *)object;
    mx_view view = {PyArray_BYTES(array), {0}, {0}, {0}, -1, PyArray_ISWRITEABLE(array)};
    if ((PyObject *)PyArray_DESCR(array)->typeobj != element || PyArray_NDIM(array) != rank ||
        !PyArray_ISALIGNED(array) || !PyArray_ISNOTSWAPPED(array))
        return view;
#define MX_AXIS(axis)                                                \
    if (axis < rank) {                                               \
        if (PyArray_STRIDE(array, axis) % item_size) return view;    \
        view.shape[axis] = PyArray_DIM(array, axis);                 \
        view.steps[axis] = PyArray_STRIDE(array, axis) / item_size;  \
    }
    MX_AXIS(0) MX_AXIS(1) MX_AXIS(2) MX_AXIS(3)
    view.depth = 0;
    return view;
}

MX_INLINE mx_view mx_view_of_bytes(PyObject *bytes) {
    mx_view view = {PyBytes_AS_STRING(bytes), {PyBytes_GET_SIZE(bytes)}, {1}, {0}, 0, 0};
    return view;
}
