"""Operations on numbers as C, with the conditions under which C would not give Python's result.

What kind an operation gives is not tabulated for each library. It is found by trying the operation,
and the C is used only if the trials also show that it computes in that kind.
"""

import builtins
import itertools
import math
import operator
import warnings
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from mxfront._compiling import kinds
from mxfront._compiling.kinds import BOOL, C_TYPES, CHAR, FLOAT, INT, WIDE, Kind

SLOT_TYPES = {"int": "int64_t", "wide": "wide", "single": "float", "real": "double", "view": "View"}
SLOT_TYPES |= {"pair": "Complex"}


class Number(NamedTuple):
    """An expression of C, of the type of its kind's slot. It is right unless a risk holds."""

    kind: Kind
    code: str
    risks: tuple[str, ...] = ()


_COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_BITWISE = {"and": "({a} & {b})", "or": "({a} | {b})", "xor": "({a} ^ {b})"}
_ON_ALL = {"add": "({a} + {b})", "sub": "({a} - {b})", "mul": "({a} * {b})"}
_ON_ALL |= {"neg": "(-{a})", "pos": "{a}"}
_ON_ALL |= {name: f"mx_{name}_{{slot}}({{a}}, {{b}})" for name in ("mod", "floordiv", "pow")}
_ON_INTEGERS = _ON_ALL | _BITWISE | {"invert": "(~{a})", "abs": "(-{a} if {a} < 0 else {a})"}
_ON_INTEGERS |= {"lshift": "mx_shift_{slot}({a}, {b})", "rshift": "({a} >> {b})"}
_ON_FLOATS = _ON_ALL | {"truediv": "({a} / {b})", "abs": "(<{type}>math.fabs({a}))"}
_ON_BOOLS = _BITWISE | {"invert": "(1 - {a})"}
_INTEGER_RISKS = {
    **dict.fromkeys(("mod", "floordiv"), "mx_division_traps_{slot}({a}, {b})"),
    **dict.fromkeys(("lshift", "rshift"), "not 0 <= {b} < {bits}"),
    "pow": "mx_pow_overflows_{slot}({a}, {b})",
}
# NumPy's integers wrap round, as C's do here. Python's must not.
_OVERFLOWS = {
    **{name: f"mx_{name}_overflows_{{slot}}({{a}}, {{b}})" for name in ("add", "sub", "mul")},
    **dict.fromkeys(("neg", "abs"), "mx_sub_overflows_{slot}(0, {a})"),
    "lshift": "mx_shift_overflows_{slot}({a}, {b})",
}
_FLOAT_RISKS = dict.fromkeys(("truediv", "mod", "floordiv"), "{b} == 0")
_FLOAT_RISKS["pow"] = "not math.isfinite(mx_pow_{slot}({a}, {b}))"

# Python's `math` calls the C library's functions of these names, and raises unless all is finite.
_LIBM = "exp expm1 log log2 log10 sin cos tan asin acos atan sinh cosh tanh"
_UFUNCS = (
    "exp expm1 log log1p log2 log10 sin cos tan arcsin arccos arctan sinh cosh tanh floor ceil"
)
_MATH = {f"math.{name}": f"mx_call(math.{name}, {{0}})" for name in _LIBM.split()}
_MATH |= {f"math.{name}": f"mx_call2(math.{name}, {{0}}, {{1}})" for name in ("atan2", "fmod")}
_MATH |= {"math.sqrt": "math.sqrt({0})", "math.fabs": "math.fabs({0})"}
_MATH |= {"math.pow": "mx_pow_real({0}, {1})", "math.copysign": "math.copysign({0}, {1})"}
_ROUNDINGS = {"math.floor": "floor", "math.ceil": "ceil", "builtins.round": "rint"}
_TESTS = ("math.isnan", "math.isinf", "math.isfinite")
_CASTS = {f"numpy.{name}": Kind("numpy", name) for name in C_TYPES}
_CASTS |= {"builtins.int": INT, "builtins.float": FLOAT, "builtins.bool": BOOL}
_LOOPS = {f"numpy.{name}": 1 for name in (*_UFUNCS.split(), "sqrt", "abs", "fabs")}
_LOOPS |= {f"numpy.{name}": 2 for name in ("minimum", "maximum", "arctan2", "hypot")}
_OTHERS = ("builtins.abs", "builtins.ord", "builtins.chr", "builtins.len", "builtins.complex")
FUNCTIONS = frozenset((*_MATH, *_ROUNDINGS, *_TESTS, *_CASTS, *_LOOPS, *_OTHERS))
_CHARACTER_TESTS = ("isalpha", "isalnum", "isdecimal", "isdigit", "islower", "isspace", "isupper")


def literal(value: Any) -> str:
    """Return a number of Python's, or a character, as C."""
    if isinstance(value, complex):
        return f"mx_pair({literal(value.real)}, {literal(value.imag)})"
    if isinstance(value, float):
        size = repr(abs(value))
        text = {"inf": "math.INFINITY", "nan": "math.NAN"}.get(size, size)
        return f"({'-' * (math.copysign(1, value) < 0)}<double>{text})"
    value = ord(value) if isinstance(value, str) else int(value)
    if abs(value) < 2**63:
        return f"(<int64_t>{value}LL)"
    return (
        f"mx_join({literal(value >> 64) if value > -(2**127) else '1LL << 63'}, {value % 2**64}ULL)"
    )


def converted(number: Number, kind: Kind, truncates: bool = False) -> Number | None:
    """Return a number as another kind. It is a risk that it does not fit."""
    source, code, risks = number
    cast = f"(<{SLOT_TYPES[kind.slot]}>{code})"
    if CHAR in (source, kind):
        return None
    if source.is_complex:
        return number._replace(kind=kind) if kind.is_complex else None
    if kind.is_complex:
        return Number(kind, f"mx_pair(<double>{code}, 0)", risks)
    if kind.dtype == "bool":
        return Number(kind, f"(<int64_t>({code} != 0))", risks)
    if kind.is_float:
        # Python's integers reach float32 by way of a double.
        through = f"(<float><double>{code})" if source in (INT, WIDE) else cast
        return Number(kind, through if kind.slot == "single" else cast, risks)
    low, high = kind.limits
    if source.is_float:
        bounds = literal(float(low - 1)), literal(float(high + 1))
        risk = f"not {bounds[0]} < <double>{code} < {bounds[1]}"
        return Number(kind, cast, (*risks, risk)) if truncates else None
    if source.limits[0] < low:
        risks += (f"{code} < {literal(low)}",)
    if source.limits[1] > high:
        risks += (f"{code} > {literal(high)}",)
    return Number(kind, code if source.slot == kind.slot else cast, risks)


def _inexact(number: Number) -> tuple[str, ...]:
    """Return the risk that an integer is rounded on its way to a double."""
    is_long = number.kind.is_integer and number.kind.limits[1] > 2**53
    return (f"not {literal(-(2**53))} <= {number.code} <= {literal(2**53)}",) * is_long


def _widening(kind: Kind, operands: Sequence[Number]) -> tuple[str, ...]:
    """Return the risks that a number is beyond float32, in which our arrays then do not compute."""
    if kind.slot != "single" or not any(each.kind.library.startswith("mx.") for each in operands):
        return ()
    sizes = [f"math.fabs({each.code})" for each in operands if each.kind.slot == "real"]
    return tuple(f"0 < {size} < 2e-38 or 3e38 < {size} < math.INFINITY" for size in sizes)


def _trials(operands: Sequence[Kind]) -> list[tuple[Any, ...]]:
    def values(kind: Kind) -> tuple[Any, ...]:
        if kind.dtype == "bool":
            return (True,)
        if kind.is_float:
            return 0.1, 3.0, -2.7, 2.0**24
        return tuple(x for x in (3, 100, -7, 2**24 + 1) if kind.limits[0] <= x <= kind.limits[1])

    return list(itertools.product(*map(values, operands)))


def _tried(function: Callable[..., Any], operands: Sequence[Kind], values: Sequence[Any]) -> Any:
    with warnings.catch_warnings(action="ignore"):
        try:
            return function(*map(Kind.sample, operands, values))
        except Exception:  # noqa: BLE001
            return None


@cache
def result_of(function: Callable[..., Any], *operands: Kind) -> Kind | None:
    """Return the kind of number that a function gives, if it gives one."""
    found = _tried(function, operands, [1 if each.dtype == "bool" else 2 for each in operands])
    kind = kinds.of(found, as_number=True)
    return kind if kind.is_number and np.size(found) == 1 else None


@cache
def _computes_in(common: Kind, function: Callable[..., Any], *operands: Kind) -> bool:
    """Say whether a function gives what it does on NumPy's numbers of one dtype."""
    if {each.library for each in operands} <= {"python"}:
        return True
    plain = [Kind("numpy", common.dtype)] * len(operands)
    for values in _trials(operands):
        held = [
            float(x.sample(v)) if x.is_float else v for x, v in zip(operands, values, strict=True)
        ]
        expected, found = _tried(function, plain, held), _tried(function, operands, values)
        is_telling = expected is not None and np.isfinite(expected)
        if is_telling and (found is None or np.asarray(found).item() != expected.item()):
            return False
    return True


def apply(name: str, operands: Sequence[Number], in_place: bool, is_wide: bool) -> Number | None:
    """Return one of `operator`'s functions as C. With `is_wide`, Python's integers get 128 bits."""
    given = [each.kind for each in operands]
    if name in _COMPARISONS:
        return _compare(name, *operands)
    function = getattr(operator, f"__{'i' * in_place}{name}__")
    if CHAR in given or (kind := result_of(function, *given)) is None:
        return None
    if kind == INT and (is_wide or WIDE in given):
        kind = WIDE
    table = _ON_FLOATS if kind.is_float else _ON_INTEGERS if kind.is_integer else _ON_BOOLS
    inputs = [each for operand in operands if (each := converted(operand, kind))]
    if name == "pow" and kind.library.startswith("mx."):  # These are NumPy's powers of arrays.
        return _power(kind, operands[1].code, inputs[0]) if kind.is_float and inputs else None
    # NumPy hands a power to its loops for arrays, which round otherwise, if it converts both sides.
    is_other = (name == "pow" and kind not in given) or (
        name == "floordiv" and "mx." in kind.library
    )
    if name not in table or len(inputs) < len(operands) or (is_other and kind.is_float):
        return None
    if not _computes_in(kind, function, *given):
        return None
    risks = [*(risk for each in inputs for risk in each.risks), *_widening(kind, operands)]
    if name == "truediv" and kind == FLOAT and not any(each.is_float for each in given):
        risks += _inexact(operands[0]) + _inexact(operands[1])
    own = [(_FLOAT_RISKS if kind.is_float else _INTEGER_RISKS).get(name)]
    own += [_OVERFLOWS.get(name)] * (kind in (INT, WIDE))
    bits = 0 if kind.is_float else (kind.limits[1] - kind.limits[0]).bit_length()
    fields = {"a": inputs[0].code, "b": inputs[-1].code, "slot": kind.slot, "bits": bits}
    code = table[name].format(**fields, type=SLOT_TYPES[kind.slot])
    if kind.is_integer and kind.library != "python" and kind.dtype != "int64":
        code = f"(<{SLOT_TYPES[kind.slot]}><{C_TYPES[kind.dtype]}>{code})"
    return Number(kind, code, (*risks, *(each.format(**fields) for each in own if each)))


def _power(kind: Kind, exponent: str, base: Number) -> Number | None:
    if exponent in (literal(2), literal(2.0)):
        return base._replace(code=f"({base.code} * {base.code})")
    if exponent == literal(0.5):
        root = f"(<{SLOT_TYPES[kind.slot]}>math.sqrt({base.code}))"
        return Number(kind, root, (*base.risks, f"not {base.code} > 0"))
    return None


def _compare(name: str, left: Number, right: Number) -> Number | None:
    given, function = (left.kind, right.kind), getattr(operator, name)
    if CHAR in given:
        code = f"({left.code} {_COMPARISONS[name]} {right.code})"
        return Number(BOOL, code) if left.kind == right.kind else None
    kind, common = result_of(function, *given), result_of(operator.add, *given)
    if kind is None or common is None:
        return None
    if not (left.kind.is_float or right.kind.is_float):
        is_wide = "wide" in (left.kind.slot, right.kind.slot)
        choices = [WIDE if is_wide else INT]
    else:
        choices = [common] * common.is_float + [FLOAT]
    for choice in choices:
        dtype = {WIDE: "int64", INT: "int64", FLOAT: "float64"}.get(choice, choice.dtype)
        first, second = converted(left, choice), converted(right, choice)
        if first and second and _computes_in(Kind("numpy", dtype), function, *given):
            risks = first.risks + second.risks + _widening(choice, (left, right))
            if choice.is_float:
                risks += _inexact(left) + _inexact(right)
            code = f"({first.code} {_COMPARISONS[name]} {second.code})"
            return Number(kind, f"(<{SLOT_TYPES[kind.slot]}>{code})", risks)
    return None


def call(meaning: str, operands: Sequence[Number], function: str) -> Number | None:
    """Return a call of one of `FUNCTIONS` as C. `function` names its object in the module."""
    given = [each.kind for each in operands]
    if meaning == "builtins.ord" or CHAR in given:
        is_ord = meaning == "builtins.ord" and given == [CHAR]
        return operands[0]._replace(kind=INT) if is_ord else None
    root, name = meaning.split(".")
    actual = getattr({"math": math, "numpy": np, "builtins": builtins}[root], name)
    if not operands or meaning == "builtins.len" or (kind := result_of(actual, *given)) is None:
        # `asin` and `acos` are not defined at the trial's 2.
        if name not in ("asin", "acos") or len(given) != 1:
            return None
        kind = FLOAT
    if meaning in _LOOPS:
        return _ufunc(meaning, kind, operands, function)
    if meaning in _MATH:
        reals = [each for operand in operands if (each := converted(operand, FLOAT))]
        if len(reals) != _MATH[meaning].count("{"):
            return None
        code = _MATH[meaning].format(*(each.code for each in reals))
        risks = [risk for each in reals for risk in each.risks]
        return Number(FLOAT, code, (*risks, f"not math.isfinite({code})"))
    return _of_one(meaning, kind, operands[0]) if len(operands) == 1 else None


def _of_one(meaning: str, kind: Kind, operand: Number) -> Number | None:
    if meaning == "builtins.abs":
        return apply("abs", [operand], False, False)
    if meaning == "builtins.chr":
        code = converted(operand, INT)
        return code and Number(CHAR, code.code, (*code.risks, f"not 0 <= {code.code} < 0x110000"))
    if meaning in _TESTS:
        return Number(BOOL, f"(<int64_t>({meaning}(<double>{operand.code}) != 0))", operand.risks)
    if kind == INT and operand.kind.slot == "wide":
        kind = WIDE
    if meaning in _ROUNDINGS:
        if kind not in (INT, WIDE):
            return None
        if operand.kind.is_float:
            operand = Number(FLOAT, f"math.{_ROUNDINGS[meaning]}({operand.code})", operand.risks)
        else:  # `math` takes NumPy's integers as floats.
            operand = operand._replace(risks=operand.risks + _inexact(operand))
    elif kind != _CASTS[meaning] and kind != WIDE:
        return None
    return converted(operand, kind, truncates=True)


def _ufunc(meaning: str, kind: Kind, operands: Sequence[Number], function: str) -> Number | None:
    inputs = [each for operand in operands if (each := converted(operand, kind))]
    if len(inputs) != _LOOPS[meaning] or kind.library != "numpy":
        return None
    first, last, risks = inputs[0].code, inputs[-1].code, inputs[0].risks + inputs[-1].risks
    if meaning == "numpy.abs" and operands[0].kind == kind:
        return apply("abs", inputs, False, False)
    if not kind.is_float:
        sign = {"numpy.minimum": "<", "numpy.maximum": ">"}.get(meaning)
        return (
            Number(kind, f"({first} if {first} {sign} {last} else {last})", risks) if sign else None
        )
    if meaning == "numpy.sqrt":
        return Number(kind, f"(<{SLOT_TYPES[kind.slot]}>math.sqrt({first}))", risks)
    return Number(kind, f"mx_ufunc_{kind.slot}({function}, {first}, {last})", risks)


def method(name: str, number: Number) -> Number | None:
    """Return a call of a number's method without arguments as C."""
    if number.kind == CHAR:
        is_known = name in _CHARACTER_TESTS
        return Number(BOOL, f"(<int64_t>({name}({number.code}) != 0))") if is_known else None
    kind = result_of(_METHODS[name], number.kind) if name in _METHODS else None
    if kind == INT and number.kind.slot == "wide":
        kind = WIDE
    return converted(number, kind) if kind else None


_METHODS = {name: operator.methodcaller(name) for name in ("item", "asscalar")}
