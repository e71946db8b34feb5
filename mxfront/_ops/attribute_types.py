"""The types that an operator's attributes may have, and how a value or its text becomes one.

An attribute's annotation is its type: `int`, `float`, `bool`, `str`, a `Literal` of choices, a
`tuple[X, ...]`, any of those `| None`, or one of the aliases below.
"""

import ast
import operator
import re
from collections.abc import Callable
from functools import cache, partial
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeAlias, Union, get_args, get_origin

import numpy as np

from mxfront._core import dtypes as _dtypes
from mxfront._core.devices import Context

Parser: TypeAlias = Callable[[Any], Any]

_TRUTH = {"true": True, "1": True, "false": False, "0": False}
_LONGEST_LITERAL = 10_000


def _parse_int(value: Any) -> int:
    if isinstance(value, str):
        value = _parse_number(value)
    if isinstance(value, float | np.floating) and float(value).is_integer():
        value = int(value)
    number = operator.index(value)
    if not -(2**63) <= number < 2**63:
        raise ValueError
    return number


def _parse_number(value: Any) -> int | float:
    if isinstance(value, str):
        whole = re.fullmatch(r"\s*([-+]?\d+)L?\s*", value)  # Python 2 wrote 3L.
        if whole:
            return int(whole[1])
        return int(value == "True") if value in ("True", "False") else float(value)
    return int(value) if isinstance(value, int | np.integer) else float(value)


def _parse_float(value: Any) -> float:
    return float(_parse_number(value))


def _parse_bool(value: Any) -> bool:
    return _TRUTH[str(value).strip().lower()]


def _parse_choice(choices: tuple[str, ...], value: Any) -> str:
    if isinstance(value, type | np.dtype):
        value = np.dtype(value).name
    return choices[choices.index(value)]


def _parse_optional(parse: Parser, value: Any) -> Any:
    return None if is_absent(value) else parse(value)


def _parse_tuple(parse: Parser, value: Any) -> tuple[Any, ...]:
    if isinstance(value, str):
        bracketed = re.fullmatch(r"\s*(?:\((.*)\)|\[(.*)\]|(.*))\s*", value.strip(), re.DOTALL)
        assert bracketed is not None
        items = "".join(bracketed.groups("")).strip().removesuffix(",")
        value = [item.strip() for item in items.split(",")] if items else []
    return tuple(map(parse, value if np.iterable(value) else [value]))


def _parse_padding(value: Any) -> Any:
    if isinstance(value, str) and value in ("SAME", "VALID"):
        return value if value == "SAME" else ()
    return _parse_tuple(_parse_int, value)


def _parse_device(value: Any) -> Context | None:
    if isinstance(value, Context):
        return value
    if is_absent(value) or value == "":
        return None
    kind, _, number = value.removesuffix(")").partition("(")
    return Context(kind, int(number or 0))


def _parse_literal(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if len(value) > _LONGEST_LITERAL:
        raise ValueError
    return ast.literal_eval(value)


Ints: TypeAlias = tuple[int, ...]
Floats: TypeAlias = tuple[float, ...]
Axes: TypeAlias = Ints | None  # None stands for all.
Bound: TypeAlias = int | None  # Of a slice.
Bounds: TypeAlias = tuple[Bound, ...]
# An integer stays one, so that it reaches an int64 array exactly.
Number: TypeAlias = Annotated[float, _parse_number, "a number"]
DType: TypeAlias = Annotated[_dtypes.DType, _dtypes.as_dtype, "a dtype such as 'float32'"]
AnyDType: TypeAlias = Annotated[_dtypes.DType, _dtypes.as_any_dtype, "one of NumPy's dtypes"]
Device: TypeAlias = Annotated[Context | None, _parse_device, "a context such as cpu(0)"]
Nested: TypeAlias = Annotated[Any, _parse_literal, "nested tuples of numbers and strings"]
# Once parsed, an integer is a tuple of one, and "VALID" the empty tuple.
Padding: TypeAlias = Annotated[
    Ints | Literal["SAME"], _parse_padding, "an integer, a tuple of them, 'SAME' or 'VALID'"
]
# For what only tunes MXNet's engine.
Ignored: TypeAlias = Annotated[Any, lambda value: None, "anything or None"]
# Whether images are channel-last. Only passes set it, and no signature or docstring shows it.
Last: TypeAlias = Annotated[bool, _parse_bool, "whether the channels are last"]

_PLAIN: dict[Any, tuple[Parser, str]] = {
    int: (_parse_int, "an integer"),
    float: (_parse_float, "a number"),
    bool: (_parse_bool, "True or False"),
    str: (str, "a string"),
}

# All that a parser may raise for a value that is not of its type.
PARSE_ERRORS = (
    ValueError,
    TypeError,
    LookupError,
    AttributeError,
    OverflowError,
    SyntaxError,
    RecursionError,
    MemoryError,
)


@cache
def parser_for(annotation: Any) -> tuple[Parser, str]:
    """Return the function that converts to an attribute type, and the type in words."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return arguments[1], arguments[2]
    if origin is Literal:
        return partial(_parse_choice, arguments), f"one of {', '.join(map(repr, arguments))}"
    if origin is tuple:
        parse, words = parser_for(arguments[0])
        return partial(_parse_tuple, parse), f"a tuple, each item {words}"
    if origin in (Union, UnionType) and len(arguments) == 2 and arguments[1] is NoneType:
        parse, words = parser_for(arguments[0])
        return partial(_parse_optional, parse), f"{words} or None"
    if annotation not in _PLAIN:
        raise TypeError(f"{annotation!r} is not a type that an attribute can have")
    return _PLAIN[annotation]


def is_absent(value: Any) -> bool:
    """Say whether a value is None, or None's text."""
    return value is None or (isinstance(value, str) and value == "None")


def as_text(value: Any) -> str:
    """Return a value in the form that MXNet shows and saves."""
    if isinstance(value, type | np.dtype):
        return np.dtype(value).name
    return str(_without_numpy(value))


def _without_numpy(value: Any) -> Any:
    # Inside a tuple, NumPy 2 would print 3 as np.int64(3).
    if isinstance(value, tuple):
        return tuple(map(_without_numpy, value))
    if isinstance(value, list | range):
        return list(map(_without_numpy, value))
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value
