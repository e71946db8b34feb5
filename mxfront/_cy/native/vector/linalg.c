/* A thread copies a matrix into rows of whole vectors, padded with zeros, and works row by row. A
 * step that starts within a vector does all of it, where that does no harm. */
#include "doubles.h"
#include "mx_linalg.h"

enum { WIDE = 8 }; /* Vectors at once. */

typedef struct {
    double *values;
    mx_size rows, columns, step;
} matrix;

#define ROW(m, i) ((m).values + (i) * (m).step)
#define AT(m, i, j) ROW(m, i)[j]
#define ELEMENT(s, i, j) (s).values[(i) * (s).row_stride + (j) * (s).column_stride]
#define VECTOR(row, j) (*(dvec *)((row) + (j)))
#define FROM(first, m) for (mx_size j = (first) & -DOUBLES; j < (m).columns; j += DOUBLES)

static void fetch(matrix to, mx_stack from) {
    for (mx_size i = 0; i < to.rows; i++) {
        VECTOR(ROW(to, i), (to.columns - 1) & -DOUBLES) = all(0);
        for (mx_size j = 0; j < to.columns; j++) AT(to, i, j) = ELEMENT(from, i, j);
    }
}

static void put(mx_stack to, matrix from) {
    for (mx_size i = 0; i < from.rows; i++)
        for (mx_size j = 0; j < from.columns; j++) ELEMENT(to, i, j) = AT(from, i, j);
}

static void set_identity(matrix m) {
    memset(m.values, 0, m.rows * m.step * sizeof(double));
    for (mx_size i = 0; i < m.rows; i++) AT(m, i, i) = 1;
}

static void swap_rows(matrix m, mx_size a, mx_size b) {
    FROM(0, m) {
        const dvec x = VECTOR(ROW(m, a), j);
        VECTOR(ROW(m, a), j) = VECTOR(ROW(m, b), j), VECTOR(ROW(m, b), j) = x;
    }
}

INLINE double dot(const double *x, const double *y, mx_size first, matrix m) {
    sums total = {0};
    FROM(first, m) total = (sums){{total.halves[1], total.halves[0] + VECTOR(x, j) * VECTOR(y, j)}};
    return total_of(total);
}

/* From column `first` on, row = (row - the sum of `count` rows of m times factors) * scale. */
INLINE void reduce(double *row, matrix m, const double *factors, mx_size stride, mx_size count,
                   mx_size first, double scale) {
    mx_size j = first & -DOUBLES;
    UNROLLED for (int wide = WIDE; wide; wide /= 2)
        for (; j + (wide - 1) * DOUBLES < m.columns; j += wide * DOUBLES) {
#define ALL UNROLLED for (int v = 0; v < wide; v++)
            dvec x[WIDE];
            ALL x[v] = VECTOR(row, j + v * DOUBLES);
            for (mx_size k = 0; k < count; k++)
                ALL x[v] -= VECTOR(ROW(m, k), j + v * DOUBLES) * factors[k * stride];
            ALL VECTOR(row, j + v * DOUBLES) = x[v] * scale;
        }
}

static bool cholesky(matrix m) {
    for (mx_size i = 0; i < m.rows; i++) {
        reduce(ROW(m, i), m, &AT(m, 0, i), m.step, i, i, 1);
        if (!(AT(m, i, i) > 0)) return false;
        const double scale = 1 / sqrt(AT(m, i, i));
        FROM(i, m) VECTOR(ROW(m, i), j) *= scale;
        memset(ROW(m, i), 0, i * sizeof(double));
    }
    return true;
}

/* Solve from the top by a lower triangle, or with a `way` of -1 from the bottom by an upper. */
static void substitute(matrix x, matrix triangle, int way, bool has_unit_diagonal) {
    const mx_size start = way > 0 ? 0 : x.rows - 1;
    const matrix solved = {ROW(x, start), x.rows, x.columns, way * x.step};
    for (mx_size done = 0, i = start; done < x.rows; done++, i += way)
        reduce(ROW(x, i), solved, &AT(triangle, i, start), way, done, 0,
               has_unit_diagonal ? 1 : 1 / AT(triangle, i, i));
}

/* LU with partial pivoting. `m` becomes U, and `lower` gets L. `inverse` has its rows swapped. It
 * fails on a pivot that may be nothing but rounding, as a singular matrix leaves. */
static bool eliminate(matrix m, matrix lower, const matrix *inverse, mx_stack results) {
    double sign = 1, logarithm = 0;
    for (mx_size i = 0; i < m.rows; i++) {
        mx_size best = i;
        for (mx_size r = i + 1; r < m.rows; r++)
            best = fabs(AT(m, r, i)) > fabs(AT(m, best, i)) ? r : best;
        const double pivot = AT(m, best, i), scale = 1 / pivot;
        double above = 0; /* Multiples of these, by at most 1, were subtracted from it. */
        for (mx_size r = 0; r < i; r++) above += fabs(AT(m, r, i));
        if (!isnormal(pivot) || fabs(pivot) < 0x1p-40 * above) return false;
        sign *= (best == i) == (pivot > 0) ? 1 : -1, logarithm += log(fabs(pivot));
        swap_rows(m, i, best);
        if (inverse) swap_rows(lower, i, best), swap_rows(*inverse, i, best);
        for (mx_size r = i + 1; r < m.rows; r++) {
            const double factor = AT(lower, r, i) = AT(m, r, i) * scale;
            FROM(i + 1, m) VECTOR(ROW(m, r), j) -= VECTOR(ROW(m, i), j) * factor;
        }
    }
    const double found[] = {sign * exp(logarithm), sign, logarithm};
    put(results, (matrix){(double *)found, 1, 3});
    return true;
}

/* Make `v` the mirror I - v v' that leaves a row nothing after element `at`, and return that. */
static double find_mirror(double *v, const double *row, mx_size at, matrix m) {
    FROM(0, m) VECTOR(v, j) = VECTOR(row, j);
    memset(v, 0, (at + 1) * sizeof(double));
    const double head = row[at], tail = dot(v, v, at, m);
    if (tail == 0) return head;
    const double length = copysign(sqrt(head * head + tail), head);
    const double scale = 1 / sqrt(length * (length + head));
    v[at] = head + length;
    FROM(at, m) VECTOR(v, j) *= scale;
    return -length;
}

static void reflect(matrix m, const double *v, mx_size first_row, mx_size at) {
    for (mx_size r = first_row; r < m.rows; r++) {
        const double factor = dot(ROW(m, r), v, at, m);
        FROM(at, m) VECTOR(ROW(m, r), j) -= VECTOR(v, j) * factor;
    }
}

/* Set `m` to the product of the mirrors, of which number i starts at element i + `shift`. */
static void multiply_mirrors(matrix m, matrix mirrors, mx_size shift) {
    set_identity(m);
    for (mx_size i = m.rows - 1; i >= shift; i--) reflect(m, ROW(mirrors, i - shift), i, i);
}

static void factor_lq(matrix m, matrix mirrors, mx_stack lower) {
    for (mx_size i = 0; i < m.rows; i++) {
        AT(m, i, i) = find_mirror(ROW(mirrors, i), ROW(m, i), i, m);
        reflect(m, ROW(mirrors, i), i + 1, i);
        for (mx_size j = 0; j < m.rows; j++) ELEMENT(lower, i, j) = j <= i ? AT(m, i, j) : 0;
    }
    multiply_mirrors(m, mirrors, 0);
}

/* Mirrors make the matrix tridiagonal, and rotations with Wilkinson's shift make that diagonal. */
static bool diagonalize(matrix m, matrix mirrors, double *spare, mx_stack values) {
    const mx_size n = m.rows;
    double *diagonal = spare, *beside = spare + m.step, *w = beside + m.step, least = 0;
    for (mx_size i = 0; i < n; i++)
        for (mx_size j = 0; j < i; j++) AT(m, i, j) = AT(m, j, i);
    for (mx_size i = 0; i < n; i++) {
        const double *v = ROW(mirrors, i);
        diagonal[i] = AT(m, i, i);
        beside[i] = i + 1 < n ? find_mirror(ROW(mirrors, i), ROW(m, i), i + 1, m) : 0;
        least += (fabs(diagonal[i]) + fabs(beside[i])) * (0x1p-52 / n);
        if (i + 1 == n) break;
        memset(w, 0, m.step * sizeof(double));
        reduce(w, (matrix){ROW(m, i + 1), n, n, m.step}, v + i + 1, 1, n - i - 1, i + 1, -1);
        const double half = dot(w, v, i + 1, m) / 2;
        FROM(i + 1, m) VECTOR(w, j) -= VECTOR(v, j) * half;
        for (mx_size r = i + 1; r < n; r++) {
            const double of_v = v[r], of_w = w[r];
            FROM(i + 1, m) VECTOR(ROW(m, r), j) -= VECTOR(w, j) * of_v + VECTOR(v, j) * of_w;
        }
    }
    multiply_mirrors(m, mirrors, 1);
    for (mx_size end = n - 1, sweeps = 0; end > 0;) {
        mx_size start = end;
        while (start && fabs(beside[start - 1]) > least) start--;
        if (start == end && end--) continue;
        if (++sweeps > 30 * n) return false;
        const double gap = (diagonal[end - 1] - diagonal[end]) / 2, link = beside[end - 1];
        const double shift = link * link / (gap + copysign(sqrt(gap * gap + link * link), gap));
        double x = diagonal[start] - diagonal[end] + shift, bulge = beside[start];
        for (mx_size k = start; k < end; k++) {
            const double length = sqrt(x * x + bulge * bulge), c = x / length, s = bulge / length;
            const double turn = s * (diagonal[k + 1] - diagonal[k]) + 2 * c * beside[k];
            if (k > start) beside[k - 1] = length;
            diagonal[k] += s * turn, diagonal[k + 1] -= s * turn;
            x = beside[k] = c * turn - beside[k], bulge = s * beside[k + 1], beside[k + 1] *= c;
            FROM(0, m) {
                const dvec a = VECTOR(ROW(m, k), j), b = VECTOR(ROW(m, k + 1), j);
                VECTOR(ROW(m, k), j) = a * c + b * s, VECTOR(ROW(m, k + 1), j) = b * c - a * s;
            }
        }
    }
    for (mx_size i = 0; i < n; i++) {
        mx_size best = i;
        for (mx_size r = i + 1; r < n; r++) best = diagonal[r] < diagonal[best] ? r : best;
        if (!isfinite(diagonal[best] + least)) return false;
        ELEMENT(values, 0, i) = diagonal[best], diagonal[best] = diagonal[i];
        swap_rows(m, i, best);
    }
    return true;
}

typedef struct {
    mx_factorize_args args;
    mx_size step, matrices; /* Between rows; in a part. */
    double *scratch;        /* For each worker, three matrices and three rows. */
} job;

static bool factorize(const job *j, mx_size index, int worker) {
    mx_factorize_args a = j->args;
    a.data.values += index * a.data.batch_stride, a.out.values += index * a.out.batch_stride;
    a.other.values += index * a.other.batch_stride;
    matrix m = {j->scratch + worker * 3 * (a.rows + 1) * j->step, a.rows, a.columns, j->step};
    matrix second = m, third = m;
    second.values = ROW(m, a.rows), third.values = ROW(m, 2 * a.rows);
    fetch(m, a.data);
    switch (a.kind) {
    case MX_CHOLESKY:
        if (!cholesky(m)) return false;
        break;
    case MX_SOLVE:
        second.columns = a.rows, fetch(second, a.other), substitute(m, second, 1, false);
        break;
    case MX_DETERMINANT: return eliminate(m, second, NULL, a.other);
    case MX_INVERSE:
        set_identity(third);
        if (!eliminate(m, second, &third, a.other)) return false;
        substitute(third, second, 1, true), substitute(third, m, -1, false), m = third;
        break;
    case MX_LQ: factor_lq(m, second, a.other); break;
    case MX_EIGEN:
        if (!diagonalize(m, second, third.values, a.other)) return false;
    }
    put(a.out, m);
    return true;
}

static void do_part(const void *shared, mx_size index, int worker) {
    const job *j = shared;
    for (mx_size i = index * j->matrices; i < lesser((index + 1) * j->matrices, j->args.batch); i++)
        if (!factorize(j, i, worker)) __atomic_store_n(j->args.has_failed, true, __ATOMIC_RELAXED);
}

KERNEL(mx_factorize, mx_factorize_args) {
    const mx_size rows = args->rows, cycles = 200 + rows * args->columns * (4 + rows / 4);
    const int workers = lesser(args->batch, mx_workers_for((double)args->batch * cycles));
    /* An odd number of cache lines keeps a column from crowding into a few sets. */
    job j = {*args, rounded_up(greater(rows, args->columns), 8) | 8, divided_up(8192, cycles)};
    j.scratch = mx_allocate(workers * 3 * (rows + 1) * j.step * sizeof(double));
    if (!j.scratch) return MX_NO_MEMORY;
    mx_parallel(do_part, &j, divided_up(args->batch, j.matrices), workers);
    mx_release(j.scratch);
    return MX_OK;
}
