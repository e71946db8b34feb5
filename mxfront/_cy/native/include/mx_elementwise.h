/* Programs of elementwise arithmetic, which pass over memory once however long they are. */
#ifndef MX_ELEMENTWISE_H
#define MX_ELEMENTWISE_H

#include "mx_float64.h"

/* Each primitive's name, and roughly the cycles that it takes for a vector. Comparisons give 0 or
 * 1. `where` gives its second operand if the first is not 0, and otherwise the third. `step` is 1
 * above 0, and otherwise 0. It keeps NaN, as do `maximum` and `minimum`. */
#define MX_ARITHMETIC(X)                                                                           \
    X(copy, 1) X(negative, 1) X(abs, 1) X(step, 2) X(add, 1) X(subtract, 1) X(multiply, 1)         \
    X(divide, 11) X(maximum, 2) X(minimum, 2) X(equal, 1) X(not_equal, 1) X(greater, 1)            \
    X(greater_equal, 1) X(where, 2) X(sqrt, 19)
/* For floats alone, each with a function NAME_of, of one to three operands. */
#define MX_UNARY(X)                                                                                \
    X(exp, 10) X(expm1, 20) X(log, 16) X(log1p, 24) X(tanh, 16) X(sigmoid, 14) X(erf, 18)          \
    X(normal_cdf, 22) X(gelu_slope, 24) X(floor, 3) X(ceil, 3) X(trunc, 2) X(round, 4) X(rint, 6)  \
    X(log2, 24) X(log10, 24) X(cbrt, 16) X(sin, 16) X(cos, 16) X(tan, 18) X(arcsin, 12)            \
    X(arccos, 12) X(arctan, 12) X(sinh, 16) X(cosh, 16) X(arcsinh, 36) X(arccosh, 32)              \
    X(arctanh, 30) X(erfinv, 28) X(gamma, 70) X(gammaln, 32) X(digamma, 60)                        \
    X(softrelu, 16) X(gelu, 22)
#define MX_BINARY(X) X(power, 50) X(remainder, 16) X(hypot, 8) X(elu, 10)
#define MX_TERNARY(X) X(leak, 2)
/* Likewise, two steps in one. OUTER_INNER is outer(inner(a, b), c). */
#define MX_PAIRS(X, PAIR)                                                                          \
    PAIR(X, add, add) PAIR(X, add, multiply) PAIR(X, multiply, add) PAIR(X, multiply, subtract)    \
    PAIR(X, multiply, multiply) PAIR(X, multiply, step) PAIR(X, multiply, greater)                 \
    PAIR(X, multiply, greater_equal) PAIR(X, multiply, equal) PAIR(X, maximum, add)                \
    PAIR(X, minimum, maximum)
#define MX_PAIR(X, outer, inner) X(outer##_##inner, 2)
#define MX_PRIMITIVES(X) \
    MX_ARITHMETIC(X) MX_UNARY(X) MX_BINARY(X) MX_TERNARY(X) MX_PAIRS(X, MX_PAIR)

#define MX_ENUMERATED(name, cycles) MX_##name,
typedef enum { MX_PRIMITIVES(MX_ENUMERATED) MX_PRIMITIVE_COUNT } mx_primitive;

#define MX_NAMED(name, cycles) #name,
static inline const char *mx_primitive_name(mx_primitive primitive) {
    static const char *const names[] = {MX_PRIMITIVES(MX_NAMED)};
    return names[primitive];
}

/* The target and the operands are slots, which number the inputs, then the scalars, then the
 * outputs, and then the registers. Only the last two kinds are targets. Unused operands are 0. */
typedef struct {
    int primitive, target, operands[3];
} mx_instruction;

/* What an instruction on doubles runs in place of a primitive that is not arithmetic. */
typedef struct {
    mx_loop *loop;
    void *data;
    int arity;
} mx_call;

/* With `calls`, an element is a double, and counts as two floats in the last size and the strides.
 * An output may be an input that is not broadcast, if nothing reads that once it is written. */
typedef struct {
    const mx_instruction *code;
    const mx_call *calls; /* One for each instruction, whose loop may be NULL. */
    int length, input_count, scalar_count, output_count, register_count;
    int rank;               /* At least 1. Fewer axes are faster. */
    const mx_size *sizes;   /* Of the outputs. None is 0. */
    const mx_size *strides; /* `rank` for each input: those of a dense array, or 0 to broadcast. */
    const float *const *inputs;
    const float *scalars;
    float *const *outputs;
} mx_elementwise_args;

int mx_elementwise(const mx_elementwise_args *args);

#endif
