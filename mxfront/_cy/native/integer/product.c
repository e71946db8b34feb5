/* The one product of words, behind the direct method and Winograd's. */
#include "layer.h"

enum { STREAMING = 2048 }; /* How many bytes ahead to fetch, of weights that are read only once. */

/* While a panel is in use, the weights that follow it are fetched, so many bytes at each step. */
typedef struct {
    uintptr_t at, step;
} lookahead;

INLINE void multiply_tile(const word_product *p, mx_size row, lookahead *next, const int rows,
                          const int vectors, const mx_packing packing) {
    words sums[TILE_ROWS][PANEL_VECTORS];
    UNROLLED for (int r = 0; r < rows; r++)
        UNROLLED for (int v = 0; v < vectors; v++) sums[r][v] = READ(words, p->starts + v * LANES);
    const uint8_t *data = p->data + row * p->data_stride, *panel = p->panel;
    const uint8_t *end = data + p->depth * sizeof(uint32_t);
    do {
        words weights[PANEL_VECTORS];
        UNROLLED for (int v = 0; v < vectors; v++, panel += LANES * packed_word(packing))
            weights[v] = packing == MX_WIDENED_BYTES ? (words)signed_shorts(READ(half, panel))
                                                     : READ(words, panel);
        __builtin_prefetch((const void *)next->at, 0, 2);
        if (LANES == 16) __builtin_prefetch((const void *)(next->at + CACHE_LINE), 0, 2);
        next->at += next->step;
        UNROLLED for (int r = 0; r < rows; r++) {
            uint32_t x = READ(uint32_t, data + r * p->data_stride);
            UNROLLED for (int v = 0; v < vectors; v++)
                sums[r][v] = packing == MX_BYTES
                                 ? dot_one_word(sums[r][v], x, weights[v])
                                 : dot_shorts(sums[r][v], (words){0} + x, weights[v]);
        }
    } while ((data += sizeof(uint32_t)) < end);
    UNROLLED for (int r = 0; r < rows; r++)
        UNROLLED for (int v = 0; v < vectors; v++)
            WRITE(p->sums + (row + r) * p->sums_stride + v * LANES, sums[r][v]);
}

INLINE void multiply_tiles(const word_product p, const int vectors, const mx_packing packing) {
    /* Sums of pairs take one more register. */
    const int most = TILE_ROWS - (REGISTERS == 16 && packing == MX_BYTES && !HAS_DOTS);
    mx_size step = vectors * LANES * packed_word(packing), row = 0;
    mx_size tiles = divided_up(p.rows, most), ahead = tiles > 1 ? p.depth * step : STREAMING;
    lookahead next = {(uintptr_t)p.panel + ahead, divided_up(step, tiles)};
    for (; row + most <= p.rows; row += most) multiply_tile(&p, row, &next, most, vectors, packing);
    WITH_CONSTANT(ROWS, p.rows - row, most - 1,
                  multiply_tile(&p, row, &next, ROWS, vectors, packing))
}

INLINE void multiply_as(const word_product *p, const mx_packing packing) {
    WITH_CONSTANT(VECTORS, p->width / LANES, PANEL_VECTORS, multiply_tiles(*p, VECTORS, packing))
}

void multiply_words(const word_product *p) {
    if ((HAS_DOTS || HAS_PAIR_SUMS) && p->packing == MX_BYTES)
        multiply_as(p, MX_BYTES);
    else if (p->packing == MX_WIDENED_BYTES)
        multiply_as(p, MX_WIDENED_BYTES);
    else
        multiply_as(p, MX_SHORTS);
}
