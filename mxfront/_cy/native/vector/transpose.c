/* Transposition, a square of LANES x LANES at a time. */
#include "transpose.h"

#include "mx_matrix.h"

#define ZIP2(i) (i), (i) + LANES, (i) + 1, (i) + 1 + LANES
#if LANES == 4
#define ZIP(i) ZIP2(i)
#elif LANES == 8
#define ZIP(i) ZIP2(i), ZIP2((i) + 2)
#else
#define ZIP(i) ZIP2(i), ZIP2((i) + 2), ZIP2((i) + 4), ZIP2((i) + 6)
#endif

#ifdef __clang__
#define SHUFFLED(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLED(a, b, ...) __builtin_shuffle(a, b, (ivec){__VA_ARGS__})
#endif

enum { THIN = 4, BLOCK = 128 }; /* A thread's part has about BLOCK x BLOCK elements. */

#if LANES == 8 && defined(X86)
/* AVX2 is slow to shuffle across the halves of a vector, so here the loads do that. */
INLINE void transpose_by_halves(float *to, mx_size to_stride, const float *from, mx_size stride) {
    UNROLLED for (int c = 0; c < LANES; c += 4) {
        __m256 x[4];
        UNROLLED for (int r = 0; r < 4; r++)
            x[r] = _mm256_loadu2_m128(from + (r + 4) * stride + c, from + r * stride + c);
        UNROLLED for (int pair = 0; pair < 2; pair++) {
            __m256 a = pair ? _mm256_unpackhi_ps(x[0], x[1]) : _mm256_unpacklo_ps(x[0], x[1]);
            __m256 b = pair ? _mm256_unpackhi_ps(x[2], x[3]) : _mm256_unpacklo_ps(x[2], x[3]);
            store(to + (c + 2 * pair) * to_stride, _mm256_shuffle_ps(a, b, 0x44));
            store(to + (c + 2 * pair + 1) * to_stride, _mm256_shuffle_ps(a, b, 0xee));
        }
    }
}
#endif

INLINE void transpose_square(float *to, mx_size to_stride, const float *from, mx_size from_stride,
                             mx_size rows, mx_size columns) {
#if LANES == 8 && defined(X86)
    if (rows == LANES && columns == LANES)
        return transpose_by_halves(to, to_stride, from, from_stride);
#endif
    vec x[LANES], y[LANES];
    UNROLLED for (int r = 0; r < LANES; r++)
        x[r] = r < rows ? load_some(from + r * from_stride, columns) : splat(0);
    /* Interleaving the halves rotates the bits of an element's position by one. */
    UNROLLED for (int step = 1; step < LANES; step *= 2) {
        UNROLLED for (int r = 0; r < LANES / 2; r++) {
            y[2 * r] = SHUFFLED(x[r], x[r + LANES / 2], ZIP(0));
            y[2 * r + 1] = SHUFFLED(x[r], x[r + LANES / 2], ZIP(LANES / 2));
        }
        UNROLLED for (int r = 0; r < LANES; r++) x[r] = y[r];
    }
    UNROLLED for (int c = 0; c < LANES; c++)
        if (c < columns) store_some(to + c * to_stride, x[c], rows);
}

/* With a side of known length, such as a picture's 3 channels, the compiler does better. */
INLINE void transpose_thin(float *restrict to, mx_size to_stride, const float *restrict from,
                           mx_size from_stride, mx_size rows, mx_size columns) {
    if (rows <= THIN)
        for (mx_size c = 0; c < columns; c++)
            UNROLLED for (mx_size r = 0; r < rows; r++)
                to[c * rows + r] = from[r * from_stride + c];
    else
        for (mx_size r = 0; r < rows; r++)
            UNROLLED for (mx_size c = 0; c < columns; c++)
                to[c * to_stride + r] = from[r * columns + c];
}

void transpose(float *to, mx_size to_stride, const float *from, mx_size from_stride, mx_size rows,
               mx_size columns) {
    UNROLLED for (int side = 2; side <= THIN; side++) {
        if (rows == side && to_stride == side)
            return transpose_thin(to, side, from, from_stride, side, columns);
        if (columns == side && from_stride == side && rows > THIN)
            return transpose_thin(to, to_stride, from, side, rows, side);
    }
    /* A last square overlaps the one before, if there is one, which spares it the masks. */
    for (mx_size left = 0; left < columns; left += LANES)
        for (mx_size top = 0; top < rows; top += LANES) {
            mx_size c = lesser(left, greater(columns - LANES, 0));
            mx_size r = lesser(top, greater(rows - LANES, 0));
            float *target = to + c * to_stride + r;
            const float *source = from + r * from_stride + c;
            if (rows >= LANES && columns >= LANES)
                transpose_square(target, to_stride, source, from_stride, LANES, LANES);
            else
                transpose_square(target, to_stride, source, from_stride, rows - r, columns - c);
        }
}

static mx_size side_beside(mx_size other) { return BLOCK * (BLOCK / lesser(other, BLOCK)); }

static void transpose_part(const void *job, mx_size index, int worker) {
    const mx_transpose_args *t = job;
    mx_size height = side_beside(t->columns), width = side_beside(t->rows);
    mx_size down = divided_up(t->rows, height), across = divided_up(t->columns, width);
    mx_size r = index % down * height, c = index / down % across * width;
    mx_size start = index / down / across * t->rows * t->columns;
    transpose(t->out + start + c * t->rows + r, t->rows, t->data + start + r * t->columns + c,
              t->columns, lesser(height, t->rows - r), lesser(width, t->columns - c));
}

void transpose_all(float *to, const float *from, mx_size batch, mx_size rows, mx_size columns) {
    if (!rows || !columns) return;
    mx_transpose_args job = {batch, rows, columns, from, to};
    mx_size parts = divided_up(rows, side_beside(columns)) * divided_up(columns, side_beside(rows));
    mx_parallel(transpose_part, &job, batch * parts, mx_workers_for(0.5 * batch * rows * columns));
}

KERNEL(mx_transpose, mx_transpose_args) {
    transpose_all(args->out, args->data, args->batch, args->rows, args->columns);
    return MX_OK;
}
