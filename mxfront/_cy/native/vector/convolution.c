/* The way from a call to its method. */
#include "methods.h"

static const method *method_of(const mx_convolution *shape) {
    return shape->method == MX_DIRECT      ? &direct
           : shape->method == MX_DEPTHWISE ? &depthwise
                                           : &winograd;
}

EXPORTED(mx_size, mx_packed_filters_size, mx_convolution) {
    return method_of(args)->packed_size(args);
}

KERNEL(mx_pack_filters, mx_convolve_args) { return method_of(&args->shape)->pack(args); }

static int pack_and_convolve(const method *way, mx_convolve_args args) {
    args.packed = new_floats(way->packed_size(&args.shape));
    int status = args.packed ? way->pack(&args) : MX_NO_MEMORY;
    if (status == MX_OK) status = way->convolve(&args);
    mx_release(args.packed);
    return status;
}

KERNEL(mx_convolve, mx_convolve_args) {
    const method *way = method_of(&args->shape);
    int status = args->packed ? way->convolve(args) : pack_and_convolve(way, *args);
    return status == DECLINED ? pack_and_convolve(&direct, *args) : status;
}

KERNEL(mx_convolution_data_gradient, mx_convolution_gradient_args) {
    int status = method_of(&args->shape)->data_gradient(args);
    return status == DECLINED ? direct.data_gradient(args) : status;
}

KERNEL(mx_convolution_weight_gradient, mx_convolution_gradient_args) {
    int status = method_of(&args->shape)->weight_gradient(args);
    return status == DECLINED ? direct.weight_gradient(args) : status;
}
