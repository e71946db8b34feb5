"""Operations on Python's complex numbers and NumPy's complex128, as C."""

import operator
import sys
from collections.abc import Sequence
from functools import cache

from mxfront._compiling.kinds import COMPLEX, FLOAT, Kind
from mxfront._compiling.translation.arithmetic import Number, converted, literal, result_of

PARTS = ("real", "imag")

_OF_PAIRS = {
    "add": "mx_pair({a}.real + {b}.real, {a}.imag + {b}.imag)",
    "sub": "mx_pair({a}.real - {b}.real, {a}.imag - {b}.imag)",
    "mul": "mx_times({a}, {b})",
    "neg": "mx_pair(-{a}.real, -{a}.imag)",
    "pow": "mx_square_{library}({a})",
}
# From 3.14, Python gives a real operand no imaginary part. The key has that operand's place.
_WITH_A_REAL = {
    ("add", 0): "mx_pair({a}.real + {b}.real, {b}.imag)",
    ("add", 1): "mx_pair({a}.real + {b}.real, {a}.imag)",
    ("sub", 0): "mx_pair({a}.real - {b}.real, -{b}.imag)",
    ("sub", 1): "mx_pair({a}.real - {b}.real, {a}.imag)",
    ("mul", 0): "mx_pair({a}.real * {b}.real, {a}.real * {b}.imag)",
    ("mul", 1): "mx_pair({a}.real * {b}.real, {a}.imag * {b}.real)",
}


def _are_plain(operands: Sequence[Number]) -> bool:
    return all(each.kind.library in ("python", "numpy") for each in operands)


@cache
def _is_fused(kind: Kind) -> bool:
    """Say whether a library was built to round a product's terms only once, as some are for Arm."""
    z = kind.sample(complex(0.1, 0.1))
    return bool((z * z).real)


def apply(name: str, operands: Sequence[Number]) -> Number | None:
    """Return one of `operator`'s functions, of which some operand is complex."""
    if name not in _OF_PAIRS or not _are_plain(operands):
        return None
    kind = result_of(getattr(operator, name), *(each.kind for each in operands))
    is_product = name in ("mul", "pow")
    if kind is None or (is_product and _is_fused(kind)):
        return None
    if name == "pow" and operands[1].code != literal(2):
        return None
    pairs = [each for operand in operands if (each := converted(operand, kind))]
    if len(pairs) < len(operands):
        return None
    template = _OF_PAIRS[name]
    if kind == COMPLEX and sys.version_info >= (3, 14):
        for place, operand in enumerate(operands):
            if not operand.kind.is_complex:
                template = _WITH_A_REAL.get((name, place), template)
    code = template.format(a=pairs[0].code, b=pairs[-1].code, library=kind.library)
    risks = pairs[0].risks + pairs[-1].risks
    return Number(kind, code, risks + (f"not mx_is_finite({code})",) * is_product)


def made(operands: Sequence[Number]) -> Number | None:
    """Return a call of `complex`."""
    parts = [each for operand in operands if (each := converted(operand, FLOAT))]
    if not (_are_plain(operands) and 0 < len(parts) == len(operands) <= 2):
        return None
    real, imag, *_ = *(each.code for each in parts), "0"
    return Number(COMPLEX, f"mx_pair({real}, {imag})", parts[0].risks + parts[-1].risks)


def part(name: str, number: Number) -> Number | None:
    """Return one of `PARTS`."""
    return Number(_real(number.kind), f"{number.code}.{name}") if number.kind.is_complex else None


def size(number: Number) -> Number:
    """Return `abs` of a complex number."""
    code = f"mx_call2(math.hypot, {number.code}.real, {number.code}.imag)"
    return Number(_real(number.kind), code, (f"not math.isfinite({code})",))


def _real(kind: Kind) -> Kind:
    return FLOAT if kind == COMPLEX else Kind("numpy", "float64")
