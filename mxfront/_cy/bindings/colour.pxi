cdef extern from "mx_colour.h" nogil:
    ctypedef int mx_colour_change

    ctypedef struct mx_colour_args:
        mx_colour_change change
        mx_size pictures, pixels
        bint is_bytes
        float amounts[3]
        const void* data
        void* out

    int mx_colour(const mx_colour_args* args)


cdef tuple COLOUR_CHANGES = ("brightness", "contrast", "saturation", "hue", "lighting", "to_tensor")


def recoloured(pictures not None, change, amounts):
    """Return what `mx_colour` gives for (..., height, width, 3)."""
    cdef mx_colour_args args
    args.change, args.amounts = COLOUR_CHANGES.index(change), amounts
    args.is_bytes = pictures.dtype == "uint8"
    cdef cnp.ndarray out, data = pictures
    data = cnp.PyArray_GETCONTIGUOUS(data) if args.is_bytes else dense(data)
    *batch, height, width, channels = pictures.shape
    if channels != 3 or not pictures.size:
        raise ValueError("expected pixels of three channels")
    if change == "to_tensor":
        out = empty((*batch, 3, height, width))
    else:
        out = empty(((pictures.size + 3) // 4 if args.is_bytes else pictures.size,))
        out = out.view((<object>data).dtype)[: pictures.size].reshape(pictures.shape)
    args.pixels, args.pictures = height * width, pictures.size // (3 * height * width)
    args.data, args.out = data.data, out.data
    with nogil:
        status = mx_colour(&args)
    check(status)
    return out
