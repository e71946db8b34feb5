"""Products of general, symmetric and triangular matrices, and triangular systems."""

from functools import partial
from typing import Any

import numpy as np

from mxfront._ops.axes_onnx import one_side, swapped
from mxfront._ops.derivative import Ops, Value, calling
from mxfront._ops.exporting import ONNX, Model, Tensor, same_as
from mxfront._ops.inference import (
    NOTHING,
    Claims,
    Shape,
    Shapes,
    Size,
    from_ranked,
    merge_shapes,
    normal_axis,
    same_float,
    with_size,
)
from mxfront._ops.linalg import elimination_onnx
from mxfront._ops.linalg.common import linalg_op, matrices, square, transposed
from mxfront._ops.linalg.parts import triangle
from mxfront._ops.places import PRODUCTS, Factors
from mxfront._ops.products import batch_dot, multiply_matrices
from mxfront._ops.registry import Array, Attrs, Function, Operator, Routine, variant_of


def _factor(shape: Shape, axis: int, transpose: bool) -> tuple[Shape, Size, Size]:
    """Return a factor's batch shape, and its numbers of rows and columns once transposed."""
    if normal_axis(axis, len(matrices(shape))) == len(shape) - 1:
        raise ValueError(f"expected an axis for the rows other than the last, got {axis}")
    sides = (shape[-1], shape[axis]) if transpose else (shape[axis], shape[-1])
    return with_size(shape, axis)[:-1], *sides


def _gemm_shapes(
    inputs: Shapes, outputs: Shapes, *, transpose_a: bool, transpose_b: bool, axis: int
) -> Claims:
    A, B, *added = inputs
    if A is None or B is None:
        return NOTHING
    batch_a, rows, inner_a = _factor(A, axis, transpose_a)
    batch_b, inner_b, columns = _factor(B, axis, transpose_b)
    try:
        both: Any = merge_shapes((*batch_a, inner_a), (*batch_b, inner_b))
    except ValueError:
        raise ValueError(f"expected equal batch and inner sizes, got shapes {A} and {B}") from None
    at = axis % len(A)
    result = (*both[:at], rows, *both[at:-1], columns)
    return [None, None, *[result] * len(added)], [result]


def _scaled(product: Array, alpha: float) -> Array:
    if alpha != 1:
        product *= alpha
    return product


@linalg_op(infer=_gemm_shapes, dtype=same_float)
def gemm2(
    A: Array,
    B: Array,
    *,
    transpose_a: bool = False,
    transpose_b: bool = False,
    alpha: float = 1.0,
    axis: int = -2,
    multiply: Routine = multiply_matrices,
) -> Array:
    """Return alpha * A @ B, with either factor transposed first. Rows lie along `axis`."""
    A, B = A.swapaxes(axis, -2), B.swapaxes(axis, -2)
    product = multiply(A.mT if transpose_a else A, B.mT if transpose_b else B)
    return _scaled(product, alpha).swapaxes(axis, -2)


@linalg_op(infer=_gemm_shapes, dtype=same_float)
@variant_of(gemm2, before="axis")
def gemm(A: Array, B: Array, C: Array, *, beta: float = 1.0, **attrs: Any) -> Any:
    """Return alpha * A @ B + beta * C, with A or B transposed first. Rows lie along `axis`."""
    product = gemm2(A, B, **attrs)
    if beta:
        product += C if beta == 1 else beta * C
    return product


@gemm.gradient("A")
@gemm2.gradient("A")
def _(
    F: Ops, grad: Value, B: Value, *, transpose_a: bool, transpose_b: bool, alpha: float, axis: int
) -> Value:
    factors = (B, grad, transpose_b, True) if transpose_a else (grad, B, False, not transpose_b)
    return F._linalg_gemm2(*factors, alpha, axis)


@gemm.gradient("B")
@gemm2.gradient("B")
def _(
    F: Ops, grad: Value, A: Value, *, transpose_a: bool, transpose_b: bool, alpha: float, axis: int
) -> Value:
    factors = (grad, A, True, transpose_a) if transpose_b else (A, grad, not transpose_a, False)
    return F._linalg_gemm2(*factors, alpha, axis)


@PRODUCTS.rule(gemm2)
def _(attrs: Attrs, *outlines: Array) -> Factors | None:
    factors = PRODUCTS[batch_dot](attrs, *(x.swapaxes(attrs["axis"], -2) for x in outlines))
    return factors and factors._replace(scale=attrs["alpha"])


gemm.gradient("C")(lambda F, grad, *, beta: grad * beta)


def _syrk_shape(A: Shape, *, transpose: bool) -> Shape:
    batch, rows, _ = _factor(A, -2, transpose)
    return (*batch, rows, rows)


@linalg_op(infer=from_ranked(_syrk_shape), dtype=same_float)
def syrk(
    A: Array, *, transpose: bool = False, alpha: float = 1.0, multiply: Routine = multiply_matrices
) -> Any:
    """Return alpha * A @ A.T, or with `transpose` alpha * A.T @ A."""
    return gemm2(
        A, A, transpose_a=transpose, transpose_b=not transpose, alpha=alpha, multiply=multiply
    )


@syrk.gradient
def _(F: Ops, grad: Value, A: Value, *, transpose: bool, alpha: float) -> Value:
    both = grad + transposed(F, grad)
    return F._linalg_gemm2(*((A, both) if transpose else (both, A)), alpha=alpha)


def solve_triangular(A: Array, B: Array, lower: bool) -> Array:
    """Return X for which A @ X = B, reading one triangle of A. A zero pivot gives infinities."""
    result, size = B.copy(), A.shape[-1]
    if not result.size:
        return result
    # The loop is over the matrices or over their rows, whichever are fewer.
    if A.size <= size**3:
        from scipy.linalg.blas import get_blas_funcs

        solve = get_blas_funcs("trsm", (A,))
        for at in np.ndindex(A.shape[:-2]):
            result[at] = solve(1, A[at].T, result[at].T, side=1, lower=not lower).T
        return result
    for i in range(size) if lower else reversed(range(size)):
        row, solved = slice(i, i + 1), slice(i) if lower else slice(i + 1, None)
        result[..., row, :] -= A[..., row, solved] @ result[..., solved, :]
        result[..., row, :] /= A[..., row, row]
    return result


def _triangular_shapes(inputs: Shapes, outputs: Shapes, *, rightside: bool) -> Claims:
    A, B = inputs[0], merge_shapes(inputs[1], outputs[0])
    if B is None:
        return NOTHING
    batch, size, _ = _factor(B, -2, rightside)
    if A is not None:
        square(A)
    return [(*batch, size, size), B], [B]


def _triangular(name: str, routine: Function, factor: str) -> Operator:
    """Declare an operator of a triangle and a matrix, given how it acts from the left."""

    def kernel(
        A: Array,
        B: Array,
        *,
        transpose: bool = False,
        rightside: bool = False,
        lower: bool = True,
        alpha: float = 1.0,
        apply: Routine = routine,
    ) -> Array:
        if transpose != rightside:
            A, lower = A.mT, not lower
        return _scaled(apply(A, B.mT, lower).mT if rightside else apply(A, B, lower), alpha)

    doc = (
        f"Return alpha * {factor} @ B, or with `rightside` alpha * B @ {factor}.\n\n"
        "T is the `lower` or else the upper triangle of A, transposed if `transpose` says so."
    )
    operator = linalg_op(name=name, doc=doc, infer=_triangular_shapes)(kernel)
    operator.gradient("B")(calling(operator, "A", "grad", negating="transpose"))
    return operator


trmm = _triangular("trmm", lambda A, B, lower: triangle(A, lower) @ B, "T")
trsm = _triangular("trsm", solve_triangular, "inverse(T)")


@trmm.gradient("A")
def _triangle_gradient(
    F: Ops, grad: Value, B: Value, *, transpose: bool, rightside: bool, lower: bool, alpha: float
) -> Value:
    factors = (grad, B) if transpose == rightside else (B, grad)
    return F._triangle(F._linalg_gemm2(*factors, rightside, not rightside, alpha), lower)


@trsm.gradient("A")
def _(
    F: Ops, grad: Value, A: Value, out: Value, *, transpose: bool, rightside: bool, lower: bool
) -> Value:
    # Differentiate T @ out = alpha * B, in which the right side does not depend on T.
    solved = F._linalg_trsm(A, grad, not transpose, rightside, lower)
    product = partial(_triangle_gradient, transpose=transpose, rightside=rightside, lower=lower)
    return product(F, solved, out, alpha=-1.0)


@ONNX.rule(gemm, gemm2)
def _(
    W: Model, A: Tensor, B: Tensor, *added: Tensor, axis: int, alpha: float, attrs: Attrs
) -> Tensor:
    flips = {"transpose_a": attrs["transpose_a"], "transpose_b": attrs["transpose_b"]}
    product = ONNX[batch_dot](W, swapped(W, A, axis, -2), swapped(W, B, axis, -2), **flips)
    product = _times(swapped(W, product, axis, -2), alpha)
    return product + _times(added[0], attrs["beta"]) if attrs.get("beta") else product


def _times(x: Tensor, factor: float) -> Tensor:
    return x if factor == 1 else x * factor


@ONNX.rule(syrk)
def _(W: Model, A: Tensor, *, transpose: bool, alpha: float) -> Tensor:
    return W.apply(gemm2, A, A, transpose_a=transpose, transpose_b=not transpose, alpha=alpha)


def _triangular_rule(apply: Function) -> Function:
    def rule(W: Model, A: Tensor, B: Tensor, *, rightside: bool, attrs: Attrs) -> Tensor:
        A = one_side(W, A, 0, not attrs["lower"])
        A = swapped(W, A) if attrs["transpose"] != rightside else A
        result = swapped(W, apply(W, A, swapped(W, B))) if rightside else apply(W, A, B)
        return _times(result, attrs["alpha"])

    return rule


ONNX[trmm], ONNX[trsm] = map(_triangular_rule, (same_as("MatMul"), elimination_onnx.solved))
