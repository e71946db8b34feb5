#include "blocks.h"

#include "transforms.h"

/* The largest magnitudes in a slot. Each window holds one of the four middle pixels. */
typedef struct {
    vec all, middle[2][2];
} peaks;

INLINE void read_lanes(float *to, mx_size stride, const float *pixels[MOST][MOST], mx_size c,
                       mx_size lanes, peaks *seen, const int m) {
    square rows;
    ALONG(i, m + 2) {
        vec x[MOST];
        ALONG(j, m + 2) x[j] = load_some(pixels[i][j] + c, lanes);
        to_positions(rows[i], TRANSFORMS[m].input, x, m + 2, m);
        if (!seen) continue;
        vec row = {0};
        ALONG(j, m + 2)
            if ((unsigned)(i - m / 2) < 2 && (unsigned)(j - m / 2) < 2) {
                vec *middle = &seen->middle[i - m / 2][j - m / 2];
                *middle = greater_magnitude(*middle, x[j]);
            } else {
                row = greater_magnitude(row, x[j]);
            }
        seen->all = at_least(seen->all, row);
    }
    store_positions(to, stride, TRANSFORMS[m].input, rows, m + 2, m);
}

INLINE void read_slot_of(const block *b, mx_size slot, const int m) {
    const mx_convolution *s = b->shape;
    mx_size line = slot / b->slots, channels = s->channels, width = s->x.size * channels;
    corner at = corner_of(s, b->first + line * b->length, m);
    mx_size plane = slot - line * b->slots, first = input_at(s, at, plane, 0, 0);
    const float *pixels[MOST][MOST];
    if (first >= 0 && input_at(s, at, plane, m + 1, m + 1) >= 0)
        EACH(i, j, m + 2) pixels[i][j] = b->data + first + i * width + j * channels;
    else
        for (int i = 0; i < m + 2; i++)
            ALONG(j, m + 2) {
                mx_size offset = input_at(s, at, plane, i, j);
                pixels[i][j] = offset < 0 ? b->zeros : b->data + offset;
            }
    /* These reads jump, so those of the next slot are announced. */
    uintptr_t ahead = (b->slots > 1 ? s->y.size * width : m * channels) * sizeof(float);
    peaks seen = {0};
    float *to = b->inputs + slot * b->band;
    for (mx_size c = 0, within = 0; c < channels; c += LANES, within += LANES) {
        if (within == b->band) within = 0, to += positions_of(s) * b->stride;
        if (c % LINE == 0)
            ALONG(i, m + 2) ALONG(j, m)
                __builtin_prefetch((void *)((uintptr_t)(pixels[i][j + 2] + c) + ahead), 0, 2);
        if (channels - c < LANES)
            read_lanes(to + within, b->stride, pixels, c, channels - c, &seen, m);
        else if (b->levels)
            read_lanes(to + within, b->stride, pixels, c, LANES, &seen, m);
        else
            read_lanes(to + within, b->stride, pixels, c, LANES, NULL, m);
    }
    if (!b->levels) return;
    EACH(i, j, 2) seen.all = at_least(seen.all, seen.middle[i][j]);
    vec peak = lane_peak(seen.all);
    bool is_even = true;
    EACH(i, j, 2) is_even &= any_lane(seen.middle[i][j] >= peak / (float)SPREAD);
    b->levels[slot] = (level){peak[0], is_even};
}

static void read_slot(const void *job, mx_size slot, int worker) {
    const block *b = job;
    WITH_SIDE(b->shape, read_slot_of, b, slot);
}

void read_block(const block *b) {
    mx_size slots = b->lines * b->slots;
    mx_parallel(read_slot, b, slots,
                mx_workers_for(0.4 * slots * positions_of(b->shape) * b->shape->channels));
}
