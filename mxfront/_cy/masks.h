/* Reading and writing the elements that a mask of bools selects, 64 of its flags at a time. */
#ifndef MXFRONT_MASKS_H
#define MXFRONT_MASKS_H

#include "strided.h"

/* A bit for each of the next 64 flags, or of as many as are left. Any byte but 0 is true. */
static inline uint64_t mx_flag_bits(const char *flags, ptrdiff_t left) {
    const uint64_t low = 0x7f7f7f7f7f7f7f7f;
    uint64_t bits = 0, word;
    if (left < 64 || __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__) {
        for (int i = 0; i < left && i < 64; i++) bits |= (uint64_t)(flags[i] != 0) << i;
        return bits;
    }
    for (int i = 0; i < 64; i += 8) {
        memcpy(&word, flags + i, 8);
        word = (((word & low) + low) | word) & ~low; /* The top bit of each byte that is not 0. */
        bits |= (word >> 7) * 0x0102040810204080 >> 56 << i;
    }
    return bits;
}

static ptrdiff_t mx_count_flags(const char *flags, ptrdiff_t n) {
    ptrdiff_t count = 0;
    for (ptrdiff_t start = 0; start < n; start += 240) {
        uint8_t some = 0; /* So that the compiler counts in vectors of bytes. */
        for (ptrdiff_t i = start, end = n - start < 240 ? n : start + 240; i < end; i++)
            some += flags[i] != 0;
        count += some;
    }
    return count;
}

/* Copy between the selected ones of `n` elements, and `count` that lie `step` bytes apart. */
static inline __attribute__((always_inline)) void mx_copy_flagged_items(
    char *elements, const char *flags, ptrdiff_t n, char *packed, ptrdiff_t step, ptrdiff_t count,
    size_t item, int writes) {
    for (ptrdiff_t start = 0; start < n; start += 64) {
        uint64_t bits = mx_flag_bits(flags + start, n - start);
        char *own = elements + start * item;
        if (bits == UINT64_MAX && count >= 64) {
            if (writes) mx_copy_row(own, item, packed, step, 64, item);
            else mx_copy_row(packed, step, own, item, 64, item);
            packed += 64 * step, count -= 64, bits = 0;
        }
        for (; bits && count; bits &= bits - 1, packed += step, count--) {
            char *element = own + __builtin_ctzll(bits) * item;
            memcpy(writes ? element : packed, writes ? packed : element, item);
        }
    }
}

#define MX_FLAGGED(item, writes) \
    mx_copy_flagged_items(elements, flags, n, packed, step, count, item, writes)
#define MX_FLAGGED_CASE(item) \
    case item: writes ? MX_FLAGGED(item, 1) : MX_FLAGGED(item, 0); break;

static void mx_copy_flagged(char *elements, const char *flags, ptrdiff_t n, char *packed,
                            ptrdiff_t step, ptrdiff_t count, ptrdiff_t item, int writes) {
    switch (item) {
        MX_FLAGGED_CASE(1) MX_FLAGGED_CASE(2) MX_FLAGGED_CASE(4) MX_FLAGGED_CASE(8)
        MX_FLAGGED_CASE(16)
    }
}

#endif
