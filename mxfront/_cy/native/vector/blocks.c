#include "blocks.h"

#include "transforms.h"

enum { RUN = 8 }; /* Vectors of channels that go through the two steps together. */

/* The largest magnitudes in a row of a slot: of its two middle pixels, and of the others. */
typedef struct {
    vec middle[2], others;
} peaks;

typedef vec half_done[MOST][RUN]; /* A row's positions, for a run of channels. */

INLINE void read_lanes(half_done to, int v, const float *const *pixels, mx_size c, mx_size lanes,
                       peaks *seen, const int m) {
    vec x[MOST], y[MOST];
    ALONG(j, m + 2) x[j] = load_some(pixels[j] + c, lanes);
    to_positions(y, TRANSFORMS[m].input, x, m + 2, m);
    ALONG(j, m + 2) to[j][v] = y[j];
    if (!seen) return;
    vec others = {0};
    ALONG(j, m + 2) {
        vec *peak = (unsigned)(j - m / 2) < 2 ? seen->middle + j - m / 2 : &others;
        *peak = greater_magnitude(*peak, x[j]);
    }
    seen->others = at_least(seen->others, others);
}

/* Transform `count` channels of a row, from `c` on. Meanwhile fetch as much from `ahead`. */
INLINE void read_row(half_done to, const float *const *row, mx_size c, mx_size count,
                     uintptr_t ahead, peaks *seen, const int m) {
    const float *pixels[MOST];
    ALONG(j, m + 2) pixels[j] = row[j];
    int v = 0;
    ROLLED(whole, count / LANES) {
        for (int i = 0; i < (m + 2) * LANES; i += LINE)
            __builtin_prefetch((void *)(ahead + i * sizeof(float)), 0, 2);
        read_lanes(to, v++, pixels, c, LANES, seen, m);
        c += LANES, ahead += (m + 2) * sizeof(vec);
    }
    if (count % LANES) read_lanes(to, v, pixels, c, count % LANES, seen, m);
}

INLINE void read_slot_of(const block *b, mx_size slot, const bool checks, const int m) {
    const mx_convolution *s = b->shape;
    mx_size line = slot / b->slots, channels = s->channels, width = s->x.size * channels;
    corner at = corner_of(s, b->first + line * b->length, m);
    mx_size z = at.z * s->z.stride + slot - line * b->slots - s->z.before;
    mx_size y = at.y - s->y.before, x = at.x - s->x.before;
    mx_size first = ((at.image * s->z.size + z) * s->y.size + y) * width + x * channels;
    const float *pixels[MOST][MOST];
    ROLLED(i, m + 2) {
        bool is_inside = (size_t)z < (size_t)s->z.size && (size_t)(y + i) < (size_t)s->y.size;
        size_t size = is_inside ? s->x.size : 0;
        ALONG(j, m + 2)
            pixels[i][j] = (size_t)(x + j) < size ? b->data + (first + i * width + j * channels)
                                                  : b->zeros;
    }
    mx_size next = first + (b->slots > 1 ? s->y.size * width : m * channels);
    peaks seen[MOST];
    half_done rows[MOST];
    for (mx_size c = 0, count; c < channels; c += count) {
        mx_size band = b->band < channels ? c / b->band : 0, within = c - band * b->band;
        count = lesser(lesser(RUN * LANES, b->band - within), channels - c);
        ROLLED(i, m + 2) {
            peaks own = {0};
            uintptr_t ahead = (uintptr_t)b->data + (next + i * width + c * (m + 2)) * sizeof(float);
            if (checks && c) own = seen[i];
            read_row(rows[i], pixels[i], c, count, ahead, checks ? &own : NULL, m);
            if (checks) seen[i] = own;
        }
        mx_size stride = b->stride;
        float *to = b->inputs + band * positions_of(s) * stride + slot * b->band + within;
        ROLLED(j, m + 2) ROLLED(v, divided_up(count, LANES)) {
            vec column[MOST], done[MOST];
            ALONG(i, m + 2) column[i] = rows[i][j][v];
            to_positions(done, TRANSFORMS[m].input, column, m + 2, m);
            ALONG(i, m + 2) store(to + (i * (m + 2) + j) * stride + v * LANES, done[i]);
        }
    }
    if (!checks) return;
    /* Each window holds one of the four middle pixels. */
    vec peak = {0};
    ALONG(i, m + 2) {
        vec middle = at_least(seen[i].middle[0], seen[i].middle[1]);
        peak = at_least(peak, at_least(seen[i].others, middle));
    }
    peak = lane_peak(peak);
    bool is_even = true;
    EACH(i, j, 2) is_even &= any_lane(seen[m / 2 + i].middle[j] >= peak / (float)SPREAD);
    b->levels[slot] = (level){peak[0], is_even};
}

static void read_slot(const void *job, mx_size slot, int worker) {
    const block *b = job;
    if (b->levels)
        WITH_SIDE(b->shape, read_slot_of, b, slot, true);
    else
        WITH_SIDE(b->shape, read_slot_of, b, slot, false);
}

void read_block(const block *b) {
    mx_size slots = b->lines * b->slots;
    mx_parallel(read_slot, b, slots,
                mx_workers_for(0.4 * slots * positions_of(b->shape) * b->shape->channels));
}
