/* No product here feeds a sum of floats, which only some instruction sets would fuse. */
#include "doubles.h"
#include "mx_random.h"

enum {
    BLOCK = 256, /* Words that are made at once. */
    PART = 16 * BLOCK,
    RUN = 64, /* Classes that share one bound, where the draws are few. */
};

typedef uint32_t uvec __attribute__((vector_size(sizeof(vec))));

INLINE uint64_t word_of(uint64_t key, mx_size index) {
    uint64_t x = key + (index + 1) * 0x9e3779b97f4a7c15u;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9u;
    x = (x ^ x >> 27) * 0x94d049bb133111ebu;
    return x ^ x >> 31;
}

INLINE int64_t below(uint64_t word, uint64_t end) { return (unsigned __int128)word * end >> 64; }

#define FLOATS(x) __builtin_convertvector((ivec)(x), vec)

INLINE vec normal_of(uvec bits, const int32_t *quantiles) {
    const ivec tail = (ivec)FLOATS((bits & INT32_MAX) | 1), at = (tail >> 15) - 127 * 256;
    ivec here = {0}, next = {0};
    UNROLLED for (int i = 0; i < LANES; i++)
        here[i] = quantiles[at[i]], next[i] = quantiles[at[i] + 1];
    here -= __builtin_convertvector(FLOATS(here - next) * FLOATS(tail & 0x7fff) * 0x1p-15f, ivec);
    return (vec)((uvec)(FLOATS(here) * 0x1p-28f) | (bits & 1u << 31));
}

static void noise_part(const void *job, mx_size index, int worker) {
    const mx_noise_args a = *(const mx_noise_args *)job;
    const mx_size end = lesser((index + 1) * PART, a.words);
    for (mx_size first = index * PART; first < end; first += BLOCK) {
        const mx_size count = lesser(BLOCK, a.words - first);
        uint64_t words[BLOCK];
        for (mx_size i = 0; i < rounded_up(count, LANES); i++) words[i] = word_of(a.key, first + i);
        for (mx_size i = 0; i < count; i += LANES / 2) {
            const uvec bits = (uvec)load((const float *)(words + i));
            const vec x = a.quantiles ? normal_of(bits, a.quantiles) : FLOATS(bits >> 8) * 0x1p-24f;
            store_some(a.out + 2 * (first + i), x, 2 * (count - i));
        }
    }
}

KERNEL(mx_noise, mx_noise_args) {
    mx_parallel(noise_part, args, divided_up(args->words, PART), mx_workers_for(5.0 * args->words));
    return MX_OK;
}

static void integers_part(const void *job, mx_size index, int worker) {
    const mx_integers_args a = *(const mx_integers_args *)job;
    for (mx_size i = index * PART; i < lesser((index + 1) * PART, a.count); i++)
        a.out[i] = below(word_of(a.key, i), a.bound);
}

KERNEL(mx_integers, mx_integers_args) {
    const int workers = mx_workers_for(4.0 * args->count);
    mx_parallel(integers_part, args, divided_up(args->count, PART), workers);
    return MX_OK;
}

KERNEL(mx_permutation, mx_integers_args) {
    const mx_integers_args a = *args;
    for (mx_size i = 0; i < a.count; i++) {
        const mx_size other = below(word_of(a.key, i), i + 1);
        a.out[i] = a.out[other], a.out[other] = i;
    }
    return MX_OK;
}

typedef struct {
    mx_classes_args args;
    mx_size run, runs, draws; /* Classes in a run; runs in a row; draws in a part. */
    double *scratch;
} classes_job;

/* Set the running total at the end of each run, and say whether all weights are in range. */
INLINE bool set_bounds(const classes_job *j, const float *weights, double *bounds) {
    const mx_size classes = j->args.classes;
    ivec is_wrong = {0};
    double total = 0;
    for (mx_size first = 0; first < classes; first += RUN) {
        const mx_size end = lesser(first + RUN, classes);
        sums run = {0};
        for (mx_size i = first; i < end; i += LANES) {
            const vec x = load_some(weights + i, end - i);
            is_wrong |= ~((x >= 0.0f) & (x < INFINITY)), add_to(&run, x);
        }
        if (j->run == RUN) *bounds++ = total += total_of(run);
        else for (mx_size i = first; i < end; i++) *bounds++ = total += weights[i];
    }
    return !any_lane(is_wrong);
}

static void classes_part(const void *job, mx_size index, int worker) {
    enum { AT_ONCE = 8 }; /* Searches, which would each wait for their loads. */
    const classes_job j = *(const classes_job *)job;
    const mx_classes_args a = j.args;
    const mx_size parts = divided_up(a.draws, j.draws), row = index / parts;
    const mx_size first = row * a.draws + index % parts * j.draws;
    const mx_size end = lesser(first + j.draws, (row + 1) * a.draws);
    const float *weights = a.weights + row * a.classes;
    double *bounds = j.scratch + worker * rounded_up(j.runs, 16);
    if (!set_bounds(&j, weights, bounds))
        return __atomic_store_n(a.is_wrong, true, __ATOMIC_RELAXED);
    for (mx_size draw = first; draw < end; draw += AT_ONCE) {
        double points[AT_ONCE];
        mx_size found[AT_ONCE] = {0};
        UNROLLED for (int i = 0; i < AT_ONCE; i++)
            points[i] = (int64_t)(word_of(a.key, draw + i) >> 11) * 0x1p-53 * bounds[j.runs - 1];
        for (mx_size left = j.runs; left > 1; left -= left / 2)
            UNROLLED for (int i = 0; i < AT_ONCE; i++)
                found[i] += -(bounds[found[i] + left / 2 - 1] <= points[i]) & left / 2;
        for (int i = 0; i < lesser(AT_ONCE, end - draw); i++) {
            mx_size chosen = found[i];
            if (j.run == RUN) {
                const mx_size stop = lesser((found[i] + 1) * RUN, a.classes);
                double total = found[i] ? bounds[found[i] - 1] : 0;
                chosen = stop - 1;
                for (mx_size c = found[i] * RUN; c < stop && total <= points[i]; c++)
                    if (weights[c] > 0) chosen = c, total += weights[c];
            }
            a.out[draw + i] = chosen;
        }
    }
}

KERNEL(mx_classes, mx_classes_args) {
    const mx_size run = args->draws * RUN < args->classes ? RUN : 1;
    const int workers = mx_workers_for(args->rows * (args->classes + 20.0 * args->draws));
    classes_job j = {*args, run, divided_up(args->classes, run), greater(PART, 4 * args->classes)};
    j.scratch = mx_allocate(workers * rounded_up(j.runs, 16) * sizeof(double));
    if (!j.scratch) return MX_NO_MEMORY;
    mx_parallel(classes_part, &j, args->rows * divided_up(args->draws, j.draws), workers);
    mx_release(j.scratch);
    return MX_OK;
}
