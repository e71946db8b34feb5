/* Elements that beat the last of the best so far join a list. When that is full it is sorted and
 * cut, which tightens the bound, so most vectors of a long row cost one comparison. */
#include <math.h>

#include "mx_ranking.h"
#include "simd.h"

enum {
    SHORT = 48, /* The longest list to sort by insertion. */
    MARKS = 32,
    PART = 8192, /* About the elements in a part. */
};

typedef uint64_t entry; /* A key, and below it a position. */

/* Integers in the order of the floats. Both zeros have one key, and NaN the greatest. */
INLINE ivec keys_of(vec x) {
    const ivec bits = (ivec)x, sign = bits >> 31, keys = ((bits & INT32_MAX) ^ sign) - sign;
    return (ivec)choose(x == x, (vec)keys, (vec)((ivec){0} + (INT32_MAX - 1)));
}

/* The first `sorted` entries are in order already. Equal keys stand in order of position. */
INLINE void sort(entry *list, mx_size sorted, mx_size count, entry *spare) {
    if (count <= SHORT) {
        for (mx_size i = sorted, at; i < count; i++) {
            const entry next = list[i];
            for (at = i; at && list[at - 1] > next; at--) list[at] = list[at - 1];
            list[at] = next;
        }
        return;
    }
    uint32_t starts[4][256] = {0}, totals[4] = {0};
    for (mx_size i = 0; i < count; i++)
        UNROLLED for (int byte = 0; byte < 4; byte++)
            starts[byte][list[i] >> (32 + 8 * byte) & 255]++;
    for (int digit = 0; digit < 256; digit++)
        UNROLLED for (int byte = 0; byte < 4; byte++) {
            const uint32_t found = starts[byte][digit];
            starts[byte][digit] = totals[byte], totals[byte] += found;
        }
    UNROLLED for (int byte = 0; byte < 4; byte++) {
        const entry *from = byte % 2 ? spare : list;
        entry *to = byte % 2 ? list : spare;
        for (mx_size i = 0; i < count; i++)
            to[starts[byte][from[i] >> (32 + 8 * byte) & 255]++] = from[i];
    }
}

/* Deal a row into MARKS piles. The best of the piles' bests are nearly the best of the row. */
INLINE int32_t first_bound(const mx_rank_args *a, const float *data) {
#define PILES UNROLLED for (int v = 0; v < MARKS / LANES; v++)
    vec least[MARKS / LANES];
    ivec ranks[MARKS / LANES] = {0};
    const float sign = a->ascending ? 1 : -1;
    PILES least[v] = splat(INFINITY);
    for (mx_size at = 0; at + MARKS <= a->length; at += MARKS)
        PILES least[v] = at_most(least[v], load(data + at + v * LANES) * sign);
    for (int i = 0; i < MARKS; i++) PILES ranks[v] -= least[v] > least[i / LANES][i % LANES];
    vec last = splat(-INFINITY);
    PILES last = at_least(last, choose(ranks[v] < (int32_t)a->count, least[v], last));
    last = lane_peak(last);
    return last[0] < INFINITY ? keys_of(last)[0] + 1 : INT32_MAX;
}

typedef struct {
    mx_rank_args args;
    mx_size rows, room; /* In a part; entries in a full list. */
    entry *scratch;
} job;

static void rank_rows(const void *shared, mx_size index, int worker) {
    const job j = *(const job *)shared;
    const mx_rank_args a = j.args;
    const uint32_t middle = 1u << 31;
    const bool has_marks = a.inner == 1 && a.count <= MARKS && a.length >= 4 * MARKS;
    entry *list = j.scratch + worker * rounded_up(2 * j.room, 16), *spare = list + j.room;
    const mx_size end = lesser((index + 1) * j.rows, a.outer * a.inner);
    for (mx_size row = index * j.rows; row < end; row++) {
        const mx_size outer = row / a.inner, inner = row % a.inner;
        const float *data = a.data + outer * a.length * a.inner + inner;
        mx_size count = 0, sorted = 0;
        int32_t bound = has_marks ? first_bound(&a, data) : INT32_MAX;
        for (mx_size at = 0; at < a.length; at += LANES) {
            const mx_size lanes = lesser(LANES, a.length - at);
            vec x = {0};
            if (a.inner == 1) x = load_some(data + at, lanes);
            else for (mx_size i = 0; i < lanes; i++) x[i] = data[(at + i) * a.inner];
            const ivec keys = keys_of(a.ascending ? x : -x);
            for (unsigned left = lane_bits(keys < bound) & ((1u << lanes) - 1); left;) {
                const int lane = __builtin_ctz(left);
                list[count++] = (entry)(keys[lane] ^ middle) << 32 | (at + lane);
                left &= left - 1;
                if (count < j.room) continue;
                sort(list, sorted, count, spare);
                count = sorted = a.count, bound = list[count - 1] >> 32 ^ middle;
                left &= lane_bits(keys < bound);
            }
        }
        if (count > sorted) sort(list, sorted, count, spare);
        for (mx_size i = 0; i < a.count; i++) {
            const mx_size to = (outer * a.count + i) * a.inner + inner;
            a.positions[to] = (uint32_t)list[i];
            a.values[to] = data[a.positions[to] * a.inner];
        }
    }
}

KERNEL(mx_rank, mx_rank_args) {
    const mx_size rows = args->outer * args->inner, count = args->count;
    const mx_size room = lesser(args->length, count < SHORT ? count + 1 : 4 * count);
    const int workers = lesser(rows, mx_workers_for(rows * (args->length + 30.0 * room)));
    job j = {*args, divided_up(PART, args->length), room,
             mx_allocate(workers * rounded_up(2 * room, 16) * sizeof(entry))};
    if (!j.scratch) return MX_NO_MEMORY;
    mx_parallel(rank_rows, &j, divided_up(rows, j.rows), workers);
    mx_release(j.scratch);
    return MX_OK;
}
