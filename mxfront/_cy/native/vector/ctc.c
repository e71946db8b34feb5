/* A thread takes one sample at a time, with a state in each lane. A probability is a fraction and a
 * power of 2, each a float. So it cannot underflow, a sum needs no logarithm, and its precision
 * does not fall as the sequence goes on. */
#include "doubles.h"
#include "mx_ctc.h"
#include "softmax.h"

#define NEVER -1e36f /* The power that stands for 0. */
enum { MARGIN = 2 }; /* States on either side that no path reaches. */

typedef struct {
    vec fraction, power;
} chance;

/* A row has `width` fractions and then as many powers. */
INLINE chance chance_at(const float *at, mx_size width) {
    return (chance){load(at), load(at + width)};
}

INLINE vec scaled_to(chance x, vec power) {
    return x.fraction * two_to(at_least(x.power - power, splat(-100)));
}

/* A path comes from the same state, from the next along `way`, or over a barrier from two away. */
INLINE chance arriving(const float *row, mx_size width, int way, vec barrier) {
    chance same = chance_at(row, width), next = chance_at(row + way, width);
    chance far = chance_at(row + 2 * way, width);
    far.power += barrier;
    const vec top = at_least(at_least(same.power, next.power), far.power);
    return (chance){scaled_to(same, top) + scaled_to(next, top) + scaled_to(far, top), top};
}

/* Store x * exp(logarithm), with a fraction from 1 up to 2. */
INLINE void emit(float *to, mx_size width, chance x, vec logarithm) {
    const ivec is_modest = logarithm > -1e6f;
    vec power, fraction = exp_fraction((vec)((ivec)logarithm & is_modest), &power);
    const ivec bits = (ivec)(x.fraction * fraction + x.fraction);
    power = choose(is_modest, power, logarithm * 1.44269504f);
    power += __builtin_convertvector((bits >> 23) - 127, vec);
    store(to, (vec)((bits & 0x7fffff) | 0x3f800000));
    store(to + width, at_least(x.power + power, splat(NEVER)));
}

static void clear(float *row, mx_size width) {
    for (mx_size i = 0; i < width; i++) row[i - MARGIN] = 1, row[width + i - MARGIN] = NEVER;
}

/* Return the logarithm of the sum of exp(x - *peak). Any `out` gets factor * softmax. */
INLINE float log_total(const float *x, mx_size count, float *peak, float *out, float factor) {
    const mx_size whole = (count - 1) / LANES * LANES, rest = count - whole;
    const vec last = filled(load_some(x + whole, rest), rest, -INFINITY);
    vec top = at_least(splat(-INFINITY), last);
    for (mx_size i = 0; i < whole; i += LANES) top = at_least(top, load(x + i));
    top = lane_peak(top), *peak = top[0];
    sums total = {0};
    for (mx_size i = 0; i < count; i += LANES) {
        const vec weight = exp_of((i < whole ? load(x + i) : last) - top);
        add_to(&total, weight);
        if (out) store_some(out + i, weight, count - i);
    }
    const double sum = total_of(total);
    factor /= sum;
    for (mx_size i = 0; out && i < count; i++) out[i] *= factor;
    return log(sum);
}

typedef struct {
    mx_ctc_args args;
    mx_size room;
    float *scratch;
} job;

static mx_size width_for(mx_size count) { return rounded_up(2 * count + 1, LANES) + 2 * MARGIN; }

static void do_sample(const void *shared, mx_size sample, int worker) {
    const job *j = shared;
    const mx_ctc_args a = j->args;
    const mx_size *symbols = a.symbols + sample * a.longest, times = a.times[sample];
    const mx_size count = a.counts[sample], states = 2 * count + 1, width = width_for(count);
    /* The gradient keeps each step's paths and emissions. The loss needs two rows of each. */
    const mx_size stride = 3 * width, step = a.batch * a.classes;
    float *barriers = j->scratch + worker * j->room, *visits = barriers + width;
    float *onwards = visits + width + MARGIN, *rows = onwards + 4 * width;
#define ROW(t) (rows + (a.grad ? (t) + 1 : ((t) + 1) % 2) * stride)
#define EMISSIONS(t) (ROW(t) + 2 * width - MARGIN)
#define CLASS(s) ((s) % 2 ? symbols[(s) / 2] : a.blank)
#define EACH for (mx_size s = 0; s < states; s += LANES)
    for (mx_size s = 0; s < width; s++)
        barriers[s] = s % 2 && s > 1 && s < states && CLASS(s) != CLASS(s - 2) ? 0 : NEVER;
    const float *data = a.data + sample * a.classes, head = a.grad ? a.grad[sample] : 0;
    float *out = a.grad ? a.out + sample * a.classes : NULL, spoilt = 0; /* Or else NaN. */
    clear(ROW(-1), width), ROW(-1)[width] = 0;
    for (mx_size t = 0; t < times; t++) {
        float peak, *emissions = EMISSIONS(t);
        const float *x = data + t * step;
        const float rest = log_total(x, a.classes, &peak, out ? out + t * step : NULL, head);
        for (mx_size s = 0; s < width; s++)
            emissions[s] = s < states && rest == rest ? x[CLASS(s)] - peak - rest : NEVER;
        spoilt += rest * 0, clear(ROW(t), width);
        EACH emit(ROW(t) + s, width, arriving(ROW(t - 1) + s, width, -1, load(barriers + s)),
                  load(emissions + s));
    }
    const float *ends = ROW(times - 1) + states - 2, top = fmaxf(ends[width], ends[width + 1]);
    const double sum = ends[0] * exp2(ends[width] - top) + ends[1] * exp2(ends[width + 1] - top);
    const double loss = spoilt - log(sum) - top * M_LN2;
    const mx_size counted = loss > 5e29 ? 0 : times;
    if (!a.grad) {
        a.out[sample] = counted ? loss : 0;
        return;
    }
    for (mx_size t = counted; t < a.steps; t++)
        memset(out + t * step, 0, a.classes * sizeof(float));
    float *later = onwards, *now = onwards + 2 * width;
    clear(now, width), clear(later, width), later[width + states - 1] = 0;
    for (mx_size t = counted - 1; t >= 0; t--) {
        /* Each step's visits add up to 1. Its emissions are read, so their row holds the powers. */
        float *powers = EMISSIONS(t), *spare = later;
        vec peak = splat(4 * NEVER), total = {0};
        EACH {
            const chance future = arriving(later + s, width, 1, load(barriers + s + 2));
            const chance past = chance_at(ROW(t) + s, width);
            emit(now + s, width, future, load(powers + s));
            store(visits + s, past.fraction * future.fraction);
            store(powers + s, past.power + future.power), peak = at_least(peak, load(powers + s));
        }
        peak = lane_peak(peak);
        EACH {
            store(visits + s, scaled_to((chance){load(visits + s), load(powers + s)}, peak));
            total += load(visits + s);
        }
        const float factor = head / lane_sum(total) + spoilt;
        float blanks = visits[0];
        for (mx_size i = 0; i < count; i++)
            out[t * step + symbols[i]] -= visits[2 * i + 1] * factor, blanks += visits[2 * i + 2];
        out[t * step + a.blank] -= blanks * factor;
        later = now, now = spare;
    }
}

KERNEL(mx_ctc, mx_ctc_args) {
    const mx_size width = width_for(args->longest), rows = args->grad ? args->steps + 1 : 2;
    const double cycles = 3.0 * args->batch * args->steps * (args->classes + 3 * width);
    const int workers = lesser(args->batch, mx_workers_for(cycles));
    job j = {*args, rounded_up((6 + 3 * rows) * width, 16)};
    if (!(j.scratch = mx_allocate(workers * j.room * sizeof(float)))) return MX_NO_MEMORY;
    mx_parallel(do_sample, &j, args->batch, workers);
    mx_release(j.scratch);
    return MX_OK;
}
