/* An integer layer: the choice of a form for its weights, and the set-up of a call.
 *
 * Packed weights are the filters' totals, their scales, and then what the method makes.
 */
#include "layer.h"

static mx_size totals_size(const mx_convolution *s) {
    return rounded_up(s->filters * (sizeof(int32_t) + sizeof(float)), CACHE_LINE);
}

/* Weights that Winograd's transforms would take beyond a short are left to the direct method. */
static const integer_method *method_of(const mx_integer_filters *f) {
    if (f->shape.method == MX_DEPTHWISE) return &integer_depthwise;
    return f->shape.method == MX_DIRECT || f->packing == MX_SHORTS ? &integer_direct
                                                                   : &integer_winograd;
}

/* Say whether no two weights that the direct method multiplies together can saturate a short. */
static bool has_small_pairs(const mx_integer_filters *f) {
    mx_size taps = taps_of(&f->shape), depth = depth_of(&f->shape), channels = depth / taps;
    for (const int16_t *w = f->weight; w < f->weight + f->shape.filters * depth; w += depth)
        for (mx_size tap = 0, term = 0, last = 0; tap < taps; tap++)
            for (mx_size c = 0; c < channels; c++, term++) {
                mx_size weight = w[c * taps + tap];
                if (term & 1 && (last + weight > 128 || last + weight < -128)) return false;
                last = weight;
            }
    return true;
}

PUBLIC(mx_packing, mx_packing_for, mx_integer_filters) {
    uint16_t beyond = 0;
    for (mx_size i = 0, count = args->shape.filters * depth_of(&args->shape); i < count; i++)
        beyond |= (uint16_t)(args->weight[i] + 128);
    if (beyond > 255) return MX_SHORTS;
    if (args->shape.method == MX_DEPTHWISE) return HAS_DOTS ? MX_BYTES : MX_SHORTS;
    if (args->shape.method != MX_DIRECT) return MX_WIDENED_BYTES;
    return HAS_DOTS || (HAS_PAIR_SUMS && has_small_pairs(args)) ? MX_BYTES : MX_WIDENED_BYTES;
}

PUBLIC(mx_size, mx_packed_integers_size, mx_integer_filters) {
    return totals_size(&args->shape) + method_of(args)->packed_size(args);
}

static void pack_part(const void *job, mx_size index, int worker) {
    const mx_integer_filters *f = job;
    const mx_convolution *s = &f->shape;
    mx_size depth = depth_of(s), filters = s->filters / s->groups;
    for (mx_size i = index * WIDTH; i < lesser((index + 1) * WIDTH, s->filters); i++) {
        int32_t total = 0;
        for (mx_size k = 0; k < depth; k++) total += f->weight[i * depth + k];
        ((int32_t *)f->packed)[i] = total;
        ((float *)f->packed)[s->filters + i] = f->scale[i];
        method_of(f)->pack(f, (uint8_t *)f->packed + totals_size(s), i / filters, i % filters);
    }
}

PUBLIC(int, mx_pack_integers, mx_integer_filters) {
    mx_size size = totals_size(&args->shape) + method_of(args)->packed_size(args);
    memset(args->packed, 0, size);
    mx_parallel(pack_part, args, divided_up(args->shape.filters, WIDTH), mx_workers_for(size));
    return MX_OK;
}

/* Make a layer count `in_steps`, if its epilogue and the sizes of its numbers allow. */
static void count_in_steps(layer *l, float *factors, float *biases) {
    const mx_integer_layer_args *a = l->args;
    writer out = writer_of(&a->out);
    float inverse = out.inverse[0];
    if (a->curve || !take_limits(&out, a->low, a->high)) return;
    if (a->residual.values && (a->residual.element == MX_REAL || a->residual_last ||
                               !(fabsf(a->residual.scale * inverse) < 0x1p19f)))
        return;
    ivec is_large = {0};
    for (mx_size i = 0; i < l->shape->filters; i += LANES) {
        vec gain = at_least(magnitude(load(l->slopes + i)), splat(1));
        vec reach = magnitude(load(factors + i)) * 0x1p31f + magnitude(load(biases + i));
        is_large |= ~((reach * inverse + 0x1p27f) * gain < 0x1p31f);
    }
    if (any_lane(is_large)) return;
    for (mx_size i = 0; i < l->shape->filters; i++) factors[i] *= inverse, biases[i] *= inverse;
    l->in_steps = true;
    l->least = rintf(out.least[0]) + out.zero, l->most = rintf(out.most[0]) + out.zero;
}

PUBLIC(int, mx_integer_layer, mx_integer_layer_args) {
    const mx_convolution *s = &args->filters.shape;
    const integer_method *way = method_of(&args->filters);
    mx_size filters = s->filters, length = rounded_up(filters, LINE) + WIDTH;
    mx_size size = 4 * length * sizeof(float);
    float *factors = mx_allocate(size + s->channels + VECTOR);
    if (!factors) return MX_NO_MEMORY;
    float *biases = factors + length, *slopes = biases + length;
    uint32_t *starts = (uint32_t *)(slopes + length);
    uint8_t *padding = (uint8_t *)(starts + length);
    memset(factors, 0, size);
    memset(padding, args->data.zero, s->channels + VECTOR);

    int to_signed = args->filters.packing == MX_BYTES ? DOTTED_FLIP : way->takes_signed ? 0x80 : 0;
    const uint32_t *totals = args->filters.packed, zero = unsigned_zero(&args->data) - to_signed;
    for (mx_size i = 0; i < filters; i++) starts[i] = -zero * totals[i];
    const float *scales = (const float *)(totals + filters);
    for (mx_size i = 0; i < filters; i++) factors[i] = scales[i] * args->data.scale;
    if (args->bias) memcpy(biases, args->bias, filters * sizeof(float));
    if (args->slopes) memcpy(slopes, args->slopes, filters * sizeof(float));

    const uint8_t *data = args->data.values, *weights = (const uint8_t *)totals + totals_size(s);
    layer l = {args, s, args->filters.packing, data, data + s->batch * pixels_of(s) * s->channels,
               weights, padding, flip_of(&args->data) ^ to_signed, starts, factors, biases, slopes,
               places_of(s) * filters};
    count_in_steps(&l, factors, biases);
    int status = way->run(&l);
    mx_release(factors);
    return status;
}
