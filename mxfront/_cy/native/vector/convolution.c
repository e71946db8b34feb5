/* The way from a call to its method. */
#include "methods.h"
#include "transpose.h"

enum { FEW_PLACES = 8 }; /* So few read a matrix as fast where it lies as when it is packed. */

static const method *method_of(const mx_convolution *shape) {
    return shape->method == MX_DIRECT      ? &direct
           : shape->method == MX_DEPTHWISE ? &depthwise
                                           : &winograd;
}

int with_packed(const method *way, const mx_convolve_args *args) {
    mx_convolve_args own = *args;
    own.packed = new_floats(way->packed_size(&own.shape));
    int status = own.packed ? way->pack(&own) : MX_NO_MEMORY;
    if (status == MX_OK) status = way->convolve(&own);
    mx_release(own.packed);
    return status;
}

mx_convolve_args mirrored(const mx_convolution_gradient_args *args) {
    mx_convolve_args back = {args->shape,      args->grad,          args->other,
                             .out = args->out, .then = NO_EPILOGUE, .is_mirrored = true};
    back.shape.channels = args->shape.filters, back.shape.filters = args->shape.channels;
    back.then.bias = args->bias;
    for (int i = 0; i < 3; i++) {
        mx_slide a = args->shape.axes[i];
        mx_size before = (a.kernel - 1) * a.dilation - a.before;
        back.shape.axes[i] = (mx_slide){a.places, a.size, a.kernel, 1, a.dilation, before};
    }
    return back;
}

void pack_filters(float *to, const mx_convolve_args *args, mx_size group, panel part,
                  mx_size first_channel, mx_size channels) {
    const mx_convolution *s = &args->shape;
    mx_size filters = s->filters / s->groups, taps = taps_of(s), depth = depth_of(s);
    const float *weight = args->weight + group * filters * depth;
    if (!args->is_mirrored) {
        pack_panel(to, part, weight + first_channel * taps, channels * taps, 1, depth,
                   args->scale ? args->scale + group * filters : NULL);
        return;
    }
    uintptr_t ahead = 4 * filters * taps * sizeof(float);
    weight += (first_channel * filters + part.first) * taps;
    for (mx_size k = 1; part.columns < part.width && k <= channels * taps; k++)
        store(to + k * part.width - LANES, splat(0));
    for (mx_size c = 0; c < channels; c++, weight += filters * taps) {
        /* These are short runs, far apart, which the processor would not see coming. */
        for (mx_size k = 0; k < part.columns * taps; k += LINE)
            __builtin_prefetch((void *)((uintptr_t)(weight + k) + ahead));
        transpose(to + ((c + 1) * taps - 1) * part.width, -part.width, weight, taps, part.columns,
                  taps);
    }
}

/* Whether it multiplies each pixel by one matrix. */
static bool is_pointwise(const mx_convolution *s) {
    bool is = s->groups == 1 && taps_of(s) == 1 && !is_strided(s);
    for (int i = 0; i < 3; i++) is &= !s->axes[i].before && s->axes[i].size == s->axes[i].places;
    return is;
}

EXPORTED(mx_size, mx_packed_filters_size, mx_convolution) {
    return method_of(args)->packed_size(args);
}

KERNEL(mx_pack_filters, mx_convolve_args) { return method_of(&args->shape)->pack(args); }

KERNEL(mx_convolve, mx_convolve_args) {
    const mx_convolution *s = &args->shape;
    if (is_pointwise(s) && !args->scale && (!args->packed || places_of(s) <= FEW_PLACES))
        return mx_matmul(&(mx_matmul_args){1, places_of(s), s->channels, s->filters,
                                           {args->data, 0, s->channels, 1},
                                           {args->weight, 0, 1, s->channels}, args->out,
                                           args->then});
    int status = method_of(s)->convolve(args);
    return status == DECLINED ? with_packed(&direct, args) : status;
}

KERNEL(mx_convolution_data_gradient, mx_convolution_gradient_args) {
    const mx_convolution *s = &args->shape;
    if (is_pointwise(s))
        return mx_matmul(&(mx_matmul_args){1, places_of(s), s->filters, s->channels,
                                           {args->grad, 0, s->filters, 1},
                                           {args->other, 0, s->channels, 1}, args->out,
                                           mirrored(args).then});
    int status = method_of(s)->data_gradient(args);
    return status == DECLINED ? scatter_taps(args) : status;
}

KERNEL(mx_convolution_weight_gradient, mx_convolution_gradient_args) {
    const mx_convolution *s = &args->shape;
    if (is_pointwise(s))
        return mx_matmul(&(mx_matmul_args){1, s->filters, places_of(s), s->channels,
                                           {args->grad, 0, 1, s->filters},
                                           {args->other, 0, s->channels, 1}, args->out,
                                           NO_EPILOGUE});
    int status = method_of(s)->weight_gradient(args);
    return status == DECLINED ? direct.weight_gradient(args) : status;
}
