/* To compare boxes, each lane holds one. To move them, four lanes do. */
#include "functions.h"
#include "mx_boxes.h"

enum { PART = 8192 }; /* About the results in a part. */

typedef struct {
    vec left, top, right, bottom, area;
} bundle;

/* Put a box in lane `at` of some bundles. */
INLINE void place(bundle *bundles, size_t at, const float *box) {
    bundle *b = bundles + at / LANES;
    at %= LANES;
    b->left[at] = box[0], b->top[at] = box[1], b->right[at] = box[2], b->bottom[at] = box[3];
    b->area[at] = (box[2] - box[0]) * (box[3] - box[1]);
}

INLINE bundle repeated(const float *box) {
    const vec area = splat((box[2] - box[0]) * (box[3] - box[1]));
    return (bundle){splat(box[0]), splat(box[1]), splat(box[2]), splat(box[3]), area};
}

/* The length that two intervals share, or NaN if an end is. */
INLINE vec common(vec low, vec high, vec other_low, vec other_high) {
    const vec length = at_most(high, other_high) - at_least(low, other_low);
    const ivec is_nan = (other_low != other_low) | (other_high != other_high);
    return (vec)((ivec)at_least(length, splat(0)) | is_nan);
}

INLINE vec overlap(const bundle *a, const bundle *b) {
    const vec shared = common(a->left, a->right, b->left, b->right) *
                       common(a->top, a->bottom, b->top, b->bottom);
    return choose(shared > 0.0f, shared / (a->area + b->area - shared), shared);
}

static bundle *new_bundles(mx_size count) {
    const size_t bytes = divided_up(count, LANES) * sizeof(bundle);
    bundle *bundles = mx_allocate(bytes);
    return bundles ? memset(bundles, 0, bytes) : NULL;
}

typedef struct {
    mx_overlaps_args args;
    const bundle *second;
} overlaps_job;

static void overlap_rows(const void *job, mx_size index, int worker) {
    const overlaps_job *j = job;
    const mx_overlaps_args a = j->args;
    const mx_size rows = divided_up(PART, a.columns), end = lesser((index + 1) * rows, a.rows);
    for (mx_size row = index * rows; row < end; row++) {
        const bundle first = repeated(a.first + 4 * row), *second = j->second;
        /* What spills into the part's next row is overwritten there. */
        for (mx_size at = row * a.columns; at < (row + 1) * a.columns; at += LANES)
            store_some(a.out + at, overlap(second++, &first), end * a.columns - at);
    }
}

KERNEL(mx_overlaps, mx_overlaps_args) {
    bundle *second = new_bundles(args->columns);
    if (!second) return MX_NO_MEMORY;
    for (mx_size i = 0; i < args->columns; i++) place(second, i, args->second + 4 * i);
    mx_parallel(overlap_rows, &(overlaps_job){*args, second},
                divided_up(args->rows, divided_up(PART, args->columns)),
                mx_workers_for(args->rows * (args->columns + 8.0)));
    mx_release(second);
    return MX_OK;
}

KERNEL(mx_suppress, mx_suppress_args) {
    bundle *rivals = new_bundles(args->count);
    if (!rivals) return MX_NO_MEMORY;
    memset(args->kept, 0, args->count * sizeof(bool));
    for (mx_size i = 0, count = 0, total = 0; i < args->count && total < args->limit; i++) {
        if (i && args->classes && args->classes[i] != args->classes[i - 1]) count = 0;
        const bundle box = repeated(args->boxes + 4 * i), *next = rivals;
        unsigned clashes = 0;
        for (mx_size left = count; left > 0 && !clashes; left -= LANES)
            clashes = lane_bits(overlap(next++, &box) > args->threshold) &
                      ((1u << lesser(left, LANES)) - 1);
        if (!clashes) place(rivals, count++, args->boxes + 4 * i), args->kept[i] = true, total++;
    }
    mx_release(rivals);
    return MX_OK;
}

/* Each box's first pair of numbers twice, or with a `half` of 2 its second. */
INLINE vec pairs(vec boxes, int half) {
    vec x = {0};
    UNROLLED for (int i = 0; i < LANES; i++) x[i] = boxes[(i & ~2) | half];
    return x;
}

INLINE vec for_each_box(const float *numbers) {
    vec x = {0};
    UNROLLED for (int i = 0; i < LANES; i++) x[i] = numbers[i % 4];
    return x;
}

INLINE vec centres(vec boxes) { return (pairs(boxes, 0) + pairs(boxes, 2)) * 0.5f; }
INLINE vec sizes(vec boxes) { return pairs(boxes, 2) - pairs(boxes, 0); }

static void move_part(const void *job, mx_size index, int worker) {
    const mx_move_boxes_args a = *(const mx_move_boxes_args *)job;
    const mx_size size = 4 * a.count, parts = divided_up(size, PART), image = index / parts * size;
    const mx_size first = index % parts * PART, end = lesser(first + PART, size);
    const vec scales = for_each_box(a.scales), halves = for_each_box((float[]){-.5, -.5, .5, .5});
    for (mx_size i = first; i < end; i += LANES) {
        const vec from = load_some(a.anchors + i, end - i);
        const vec by = load_some(a.offsets + image + i, end - i) * scales;
        const vec size = a.centred ? pairs(from, 2) : sizes(from);
        const vec centre = (a.centred ? pairs(from, 0) : centres(from)) + pairs(by, 0) * size;
        const vec stretch = exp_of(at_most(pairs(by, 2), splat(a.most)));
        store_some(a.out + image + i, centre + stretch * size * halves, end - i);
    }
}

KERNEL(mx_move_boxes, mx_move_boxes_args) {
    mx_parallel(move_part, args, args->batch * divided_up(4 * args->count, PART),
                mx_workers_for(10.0 * args->batch * args->count));
    return MX_OK;
}

static void encode_image(const void *job, mx_size image, int worker) {
    enum { BLOCK = 256, BYTES = 4 * sizeof(float) };
    const mx_encode_boxes_args a = *(const mx_encode_boxes_args *)job;
    const vec means = for_each_box(a.means), stds = for_each_box(a.stds);
    const ivec is_shift = for_each_box((float[]){1, 1, 0, 0}) > 0.0f;
    const mx_size end = (image + 1) * a.count;
    for (mx_size first = image * a.count; first < end; first += BLOCK) {
        const mx_size length = lesser(BLOCK, end - first);
        mx_size chosen[BLOCK + 1], count = 0;
        float from[4 * BLOCK], to[4 * BLOCK];
        for (mx_size i = first; i < first + length; i++)
            chosen[count] = i, count += a.samples[i] > 0.5f;
        for (mx_size i = 0; i < count; i++) {
            const float match = a.matches[chosen[i]];
            if (!(match > -1 && match < (double)a.objects))
                return __atomic_store_n(a.is_stray, true, __ATOMIC_RELAXED);
            memcpy(from + 4 * i, a.anchors + 4 * chosen[i], BYTES);
            memcpy(to + 4 * i, a.boxes + 4 * (image * a.objects + (mx_size)match), BYTES);
        }
        for (mx_size i = 0; i < 4 * count; i += LANES) {
            const vec anchor = load_some(from + i, 4 * count - i);
            const vec box = load_some(to + i, 4 * count - i);
            const vec shift = centres(box) - centres(anchor);
            const vec ratio = choose(is_shift, shift, sizes(box)) / sizes(anchor);
            store(to + i, (choose(is_shift, ratio, log_of(ratio)) - means) / stds);
        }
        memset(a.out + 4 * first, 0, length * BYTES);
        memset(a.mask + 4 * first, 0, length * BYTES);
        for (mx_size i = 0; i < count; i++) {
            memcpy(a.out + 4 * chosen[i], to + 4 * i, BYTES);
            memcpy(a.mask + 4 * chosen[i], (float[]){1, 1, 1, 1}, BYTES);
        }
    }
}

KERNEL(mx_encode_boxes, mx_encode_boxes_args) {
    mx_parallel(encode_image, args, args->batch, mx_workers_for(10.0 * args->batch * args->count));
    return MX_OK;
}
