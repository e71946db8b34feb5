"""The `linalg` operators. LAPACK keeps large matrices, and any that a kernel finds unfit."""

from typing import Any

import numpy as np

from mxfront._backends.cpu.declaring import native, replacing, tunes
from mxfront._ops.accumulation import LONGEST_DOT
from mxfront._ops.kernels import kernel
from mxfront._ops.linalg import factorizations, inverses, products
from mxfront._ops.linalg.parts import triangle
from mxfront._ops.plan import Plan
from mxfront._ops.registry import Array, Function, Operator, Table

empty = native.empty

# The sides beyond which LAPACK's blocks pay.
_LARGEST, _LARGEST_SYSTEM, _LARGEST_CHOLESKY = 128, 80, 512

# From a stack of matrices and the attributes: the outputs, in any shapes, or else False.
_FACTORS: Table[Function] = Table()


def _stack(matrices: Array) -> Array:
    return matrices.reshape(-1, *matrices.shape[-2:])


def _multiply(a: Array, b: Array) -> Any:
    return native.matmul(_stack(a), _stack(b)).reshape(*a.shape[:-1], b.shape[-1])


def _solve(a: Array, b: Array, lower: bool) -> Any:
    if max(b.shape[-2:]) > _LARGEST_SYSTEM:
        return products.solve_triangular(a, b, lower)
    # It lies as `b` does, so that a system on the right needs no transposing.
    out = empty(b.mT.shape).mT if b.mT.flags.c_contiguous else empty(b.shape)
    way = slice(None, None, 1 if lower else -1)
    native.factorize("solve", _stack(b)[:, way], _stack(out)[:, way], _stack(a)[:, way, way])
    return out


@tunes(products.gemm2, products.gemm, products.syrk, products.trmm, products.trsm, inverses.potri)
def _(plan: Plan) -> Function | None:
    if max(plan.shapes[0]) > LONGEST_DOT:
        return None
    if plan.operation.op is products.trmm:
        return replacing(plan, apply=lambda a, b, lower: _multiply(triangle(a, lower), b))
    return replacing(plan, multiply=_multiply, solve=_solve, apply=_solve)


@_FACTORS.rule(factorizations.potrf)
def _(a: Array, *, lower: bool) -> Any:
    out = empty(a.shape)
    return native.factorize("cholesky", *((a.mT, out.mT) if lower else (a, out)), a) and [out]


@_FACTORS.rule(factorizations.gelqf)
def _(a: Array) -> Any:
    q, lower = empty(a.shape), empty((*a.shape[:2], a.shape[1]))
    return native.factorize("lq", a, q, lower) and [q, lower]


@_FACTORS.rule(factorizations.syevd)
def _(a: Array) -> Any:
    rows, values = empty(a.shape), empty((len(a), 1, a.shape[1]))
    is_done = native.factorize("eigen", a.mT, rows, values)
    return is_done and [rows * factorizations.leading_signs(rows), values]


def _eliminating(operator: Operator, kind: str, outputs: Function) -> None:
    """Enter an operator whose outputs come from the inverse, and (det, sign, logarithm)."""

    @_FACTORS.rule(operator)
    def _(a: Array) -> Any:
        out, numbers = empty(a.shape) if kind == "inverse" else a, empty((len(a), 1, 3))
        return native.factorize(kind, a, out, numbers) and outputs(out, *numbers.T)


_NOTHING = np.empty(0, np.float32)
_eliminating(inverses.inverse, "inverse", lambda out, *_: [out])
_eliminating(inverses._cofactors, "inverse", lambda out, det, *_: [out.mT * det.T[..., None]])
_eliminating(inverses.det, "determinant", lambda _, det, *logs: [det, _NOTHING, _NOTHING])
_eliminating(inverses.slogdet, "determinant", lambda _, det, *logs: [*logs, _NOTHING, _NOTHING])


@kernel(*_FACTORS, device="cpu", dtypes=[np.float32])
def _(plan: Plan) -> Function | None:
    largest = _LARGEST_CHOLESKY if plan.operation.op is factorizations.potrf else _LARGEST
    if 0 in plan.shapes[0] or plan.shapes[0][-1] > largest:
        return None
    factor, attrs = _FACTORS[plan.operation.op], plan.operation.attrs

    def run(matrices: Array) -> Any:
        if not (found := factor(_stack(matrices), **attrs)):
            return plan.twin(matrices)
        results = [x.reshape(shape) for x, (shape, _) in zip(found, plan.outputs, strict=True)]
        return results if len(results) > 1 else results[0]

    return run
