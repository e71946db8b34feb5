"""Values other than arrays: constants, data, and the primitives that the VM applies to them.

A file names a primitive and gives its detail, so none may reach anything but the values that it is
applied to and the operator table. Those that do are for source alone: see `check_storable`.
"""

import ast
import base64
import collections
import dataclasses
import keyword
import operator
from collections.abc import Callable
from functools import cache, partial
from types import ModuleType
from typing import Annotated, Any, NamedTuple, TypeAlias

import numpy as np

from mxfront._core.accel import array
from mxfront._formats import params
from mxfront._ir import library, python
from mxfront._ir.functions import Record
from mxfront._ops.arithmetic import BINARY
from mxfront._ops.operation import Operation
from mxfront._ops.registry import OPERATORS, Operator, Table, find

_ARRAY_MARK, _NUMPY_MARK = "array:", "ndarray:"  # Before an array of `mx.nd`, and one of `mx.np`.
_STANDARD_MARK, _SCALAR_MARK = "array_api:", "scalar:"
_NAMED = {"inf": float("inf"), "nan": float("nan"), "Ellipsis": ...}
_LONGEST_LITERAL = 100_000
DESCRIPTIONS = ("shape", "size", "ndim", "dtype")

_from_values: Any = None
_array_function: Any = None


def install(from_values: Callable[[Any], Any], array_function: Callable[[str], Any]) -> None:
    """Receive from the array API how to make an array, and how to find a function of `mx.nd`."""
    global _from_values, _array_function
    _from_values, _array_function = from_values, array_function


class Constant:
    """A value in a graph. An array is held as it is, so gradients and later writes reach it."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __str__(self) -> str:
        value = self.value
        if isinstance(value, array.Array):
            mark = _NUMPY_MARK if value._dialect.bool_comparisons else _ARRAY_MARK
            mark = _STANDARD_MARK if value._dialect.strided_views else mark
            return mark + base64.b64encode(params.write_record(value._view)).decode()
        if isinstance(value, np.number | np.bool_):
            return f"{_SCALAR_MARK}{value.dtype.name}:{value.item()!r}"
        return repr(value)

    def is_storable(self) -> bool:
        """Say whether a file can hold it: not if it is one of Python's objects."""
        try:
            return isinstance(self.value, array.Array) or (
                not isinstance(self.value, list | dict | set) and bool(_parse_constant(str(self)))
            )
        except (ValueError, LookupError, SyntaxError):
            return False

    def __repr__(self) -> str:
        value = self.value
        if isinstance(value, array.Array):
            return f"{value._view.dtype}{list(value.shape)}"
        return repr(value)


def _literal(node: ast.expr) -> Any:
    match node:
        case ast.Tuple(items):
            return tuple(map(_literal, items))
        case ast.UnaryOp(ast.USub(), operand):
            return -_literal(operand)
        case ast.Name(name):
            return _NAMED[name]
    return ast.literal_eval(node)


def parse_literal(text: str) -> Any:
    """Return the numbers, strings and tuples that a `repr` spells."""
    if len(text) > _LONGEST_LITERAL:
        raise ValueError
    return _literal(ast.parse(text, mode="eval").body)


def _parse_constant(value: Any) -> Constant:
    if isinstance(value, Constant):
        return value
    if value.startswith(_SCALAR_MARK):
        _, name, text = value.split(":")
        return Constant(_dtype(True)(name)(parse_literal(text)))
    if not value.startswith((_ARRAY_MARK, _NUMPY_MARK, _STANDARD_MARK)):
        return Constant(parse_literal(value))
    record = base64.b64decode(value.partition(":")[2], validate=True)
    held = _from_values(params.read_record(record, "a constant"))
    if value.startswith(_STANDARD_MARK):
        return Constant(library.function("array_api.asarray")(held._view.copy()))
    return Constant(held.as_np_ndarray() if value.startswith(_NUMPY_MARK) else held)


ConstantValue: TypeAlias = Annotated[Constant, _parse_constant, "a literal or an encoded array"]

# The classes that users' functions build, so that callers get instances of their own.
CLASSES: dict[Record, type] = {}


def as_element(value: Any) -> Any:
    """Return one of NumPy's scalars as an array without axes, and any other value as it is."""
    if not isinstance(value, np.number | np.bool_):
        return value
    element = library.function("array_api.asarray")(value)
    element._is_element = True
    return element


def record_of(cls: type) -> Record | None:
    """Return the form of a named tuple or of a frozen dataclass."""
    if issubclass(cls, tuple) and hasattr(cls, "_fields"):
        return Record("named", cls.__name__, tuple(cls._fields))
    if dataclasses.is_dataclass(cls) and cls.__dataclass_params__.frozen:  # type: ignore[attr-defined]
        return Record("dataclass", cls.__name__, tuple(f.name for f in dataclasses.fields(cls)))
    return None


def class_of(record: Record) -> type:
    """Return the user's class for a record, or where its source is unknown, one just like it."""
    if record not in CLASSES:
        # Both factories put names into source code, and these may come from a file.
        for name in (record.tag, *record.fields):
            if not name.isidentifier() or keyword.iskeyword(name) or name.startswith("__"):
                raise ValueError(f"{name!r:.80} cannot name a class or a field")
        factories: dict[str, Any] = {
            "named": collections.namedtuple,
            "dataclass": partial(dataclasses.make_dataclass, frozen=True),
        }
        CLASSES[record] = factories[record.kind](record.tag, record.fields)
    return CLASSES[record]


def packer(kind: str, tag: str = "", fields: tuple[str, ...] = ()) -> Callable[..., Any]:
    """Return the function that builds data of one form from its fields."""
    if kind == "tuple":
        return lambda *values: values
    if kind == "list":
        return lambda *values: list(values)
    record = Record(kind, tag, fields)
    class_of(record)
    return lambda *values: CLASSES[record](**dict(zip(fields, values, strict=True)))


_NUMERIC = np.ndarray | np.generic | int | float | complex
_ARRAY_FIELDS = (*DESCRIPTIONS, "T", "mT", "real", "imag", "flat", "itemsize", "nbytes", "strides")
_FIELDS: dict[Any, tuple[str, ...]] = {
    _NUMERIC: (*_ARRAY_FIELDS, "device", "flags"),
    np.dtype: ("char", "itemsize", "kind", "name", "type"),
    range | slice: ("start", "stop", "step"),
}
_LIMITS = ("bits", "dtype", "eps", "max", "min", "resolution", "smallest_normal", "tiny")
_FLAGS = ("aligned", "c_contiguous", "contiguous", "f_contiguous", "owndata", "writeable")
_BY_CLASS_NAME = {"finfo": _LIMITS, "iinfo": _LIMITS, "flags": _FLAGS, "flagsobj": _FLAGS}


@cache
def _field_names(cls: type) -> tuple[str, ...]:
    if hasattr(cls, "_dialect"):  # An array, or a placeholder for one.
        return _FIELDS[_NUMERIC]
    if record := record_of(cls):
        return record.fields
    others = _BY_CLASS_NAME.get(cls.__name__.lower(), ())
    return next((names for kind, names in _FIELDS.items() if issubclass(cls, kind)), others)


def _own_fields(data: Any) -> list[str]:
    """Return the public attributes that an object of the user's stores."""
    is_plain = not (callable(data) or isinstance(data, ModuleType) or hasattr(data, "_dialect"))
    return [name for name in getattr(data, "__dict__", ()) if is_plain and name[0] != "_"]


def _field(which: int | str) -> Callable[[Any], Any]:
    def read(data: Any) -> Any:
        cls: Any = type(data)
        if which not in _field_names(cls) and which not in _own_fields(data):
            raise AttributeError(f"{type(data).__name__} has no field {which!r}")
        return getattr(data, str(which))

    return operator.itemgetter(which) if isinstance(which, int) else read


def _spread(primitive: str, *detail: Any) -> Callable[..., Any]:
    function = PRIMITIVES[primitive].make(*detail)
    return lambda before, args, *named: function(*before, *args, *named)


def _has_tag(tag: str, length: int | None = None, module: str = "") -> Callable[[Any], bool]:
    if length is not None:
        return lambda data: isinstance(data, tuple | list) and len(data) == length
    return lambda data: any(
        cls.__name__ == tag and module in ("", cls.__module__) for cls in type(data).__mro__
    )


PYTHON_CLASSES = {f"Python {cls.__name__}": cls for cls in (bool, int, float, complex)}


def _dtype(is_class: bool) -> Callable[[str], Any]:
    def dtype(name: str) -> Any:
        if name in PYTHON_CLASSES:
            return PYTHON_CLASSES[name]
        if (found := np.dtype(name)).kind not in "biufc":
            raise ValueError(f"expected a dtype of numbers, got {name!r:.80}")
        return found.type if is_class else found

    return dtype


def _key(template: tuple[Any, ...], inputs: tuple[Any, ...]) -> Any:
    """In `template`, "value" takes the next input, and a tuple is a slice."""
    values = iter(inputs)
    key = tuple([_filled(item, values) for item in template])
    return key[0] if len(key) == 1 else key


def _filled(item: Any, values: Any) -> Any:
    if isinstance(item, tuple):
        return slice(*[_filled(bound, values) for bound in item])
    return next(values) if item == "value" else ... if item == "..." else item


def _subscript(*template: Any) -> Callable[..., Any]:
    if template == ("value",):
        return operator.getitem
    return lambda data, *inputs: data[_key(template, inputs)]


def _assign(*template: Any) -> Callable[..., Any]:
    def assign(data: Any, value: Any, *inputs: Any) -> Any:
        data[_key(template, inputs)] = value
        return data

    return assign


def _with_keywords(function: Callable[..., Any], keywords: tuple[str, ...]) -> Callable[..., Any]:
    def run(*values: Any) -> Any:
        count = len(values) - len(keywords)
        result = function(*values[:count], **dict(zip(keywords, values[count:], strict=True)))
        if isinstance(result, np.ndarray) and result.dtype.hasobject:
            raise TypeError("a graph cannot make an array of Python objects")
        return result

    return run


# The methods of arrays that a body may call besides the table's. None changes its array.
PLAIN_METHODS = frozenset(
    {"asscalar", "astype", "copy", "detach", "item", "transpose", "as_nd_ndarray", "as_np_ndarray"}
    | {"all", "any", "cumprod", "cumsum", "diagonal", "dot", "nonzero", "ravel", "std", "var"}
    | {"conj", "searchsorted", "trace"}
)


def is_method(name: str) -> bool:
    """Say whether this is a method that arrays have in MXNet's dialects."""
    return name in PLAIN_METHODS or name in table_methods()


@cache
def table_methods() -> dict[str, Operator]:
    """Return the operator of each method that the table declares."""
    return {name: op for op in OPERATORS.values() for name in op.traits.get("methods", ())}


def _method(name: str, keywords: tuple[str, ...]) -> Callable[..., Any]:
    if not (is_method(name) or library.is_method(name)):
        raise LookupError(name)
    return _with_keywords(lambda data, /, *args, **kw: getattr(data, name)(*args, **kw), keywords)


class Primitive(NamedTuple):
    """`make` takes a node's detail, and returns the function to apply to its inputs."""

    make: Callable[..., Callable[..., Any]]
    gives_number: bool = False
    on_arrays: bool = False  # It may make a new array or a view of those that it gets.


def _plain(function: Callable[..., Any], *, gives_number: bool = False) -> Primitive:
    return Primitive(lambda: function, gives_number)


# The signs that have operators, by their names in `BINARY`. The others are primitives.
SIGNS = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "modulo": operator.mod,
    "power": operator.pow,
    "equal": operator.eq,
    "not_equal": operator.ne,
    "greater": operator.gt,
    "greater_equal": operator.ge,
    "lesser": operator.lt,
    "lesser_equal": operator.le,
}
_BINARY = ("floordiv", "matmul", "and_", "or_", "xor", "lshift", "rshift")
_OPERATORS = (*_BINARY, "invert", "pos", "eq", "ne")
# By the name of either kind of sign: its `+=`.
IN_PLACE = {
    name: in_place
    for name, sign in (SIGNS | {name: getattr(operator, name) for name in _BINARY}).items()
    if (in_place := getattr(operator, f"i{sign.__name__.rstrip('_')}", None))
}
WRITES = ("in_place", "assign")  # The primitives that write to their first input.
OPAQUE = ("call", "spread", "enter_errstate", "leave_errstate")  # Those with unseen effects.
PRIMITIVES: dict[str, Primitive] = {
    "pack": Primitive(packer),
    "field": Primitive(_field, on_arrays=True),
    "unpack": Primitive(python.unpacker),
    "has_tag": Primitive(_has_tag, gives_number=True),
    "subscript": Primitive(_subscript, on_arrays=True),
    "dtype": Primitive(_dtype),
    "in_place": Primitive(IN_PLACE.__getitem__),
    "assign": Primitive(_assign),
    "set_field": Primitive(python.field_setter),
    "sequence": _plain(python.as_sequence),
    "raise": _plain(python.throw),
    # A call of any value, one with a tuple of arguments, and a function with its captured values.
    "call": Primitive(partial(_with_keywords, operator.call)),
    "spread": Primitive(_spread),
    "closure": Primitive(python.closure_maker),
    "enter_errstate": Primitive(python.entering),
    "leave_errstate": _plain(lambda manager: manager.__exit__(None, None, None)),
    "after": _plain(lambda *values: values[-1]),  # The others only have to be computed first.
    # A method, or a function of an array API, whose attributes are known only at run time.
    "method": Primitive(_method, on_arrays=True),
    "function": Primitive(
        lambda path, keywords: _with_keywords(_array_function(path), keywords), on_arrays=True
    ),
    "range": _plain(range),
    "min": _plain(min),
    "max": _plain(max),
    **{name: _plain(getattr(operator, name))._replace(on_arrays=True) for name in _OPERATORS},
    **{f.__name__: _plain(f, gives_number=True) for f in (len, int, float, bool)},
    **{
        f.__name__: _plain(f, gives_number=True)
        for f in (operator.not_, operator.is_, operator.is_not)
    },
}


def check_storable(primitive: str, detail: tuple[Any, ...]) -> None:
    """Raise ValueError for a primitive that source may apply, but no file may name."""
    name, allowed = primitive, primitive not in (*OPAQUE, "closure")
    if primitive == "function" and library.function(name := detail[0]):
        allowed = library.is_storable(*detail)
    elif primitive == "method":
        name, keywords = detail
        allowed = (is_method(name) or name in library.STORABLE_METHODS) and "key" not in keywords
    if not allowed:
        raise ValueError(f"a saved graph cannot use {name}, which reaches beyond its arguments")


# For an operator that Python spells with a sign: what it does once an input is a plain number.
ON_NUMBERS: Table[Callable[[Operation], Callable[..., Any]]] = Table()

# For a sign, the one that gives the same with its operands exchanged.
_MIRRORS = {getattr(operator, a): getattr(operator, b) for a, b in (("gt", "lt"), ("ge", "le"))}
_MIRRORS |= {second: first for first, second in _MIRRORS.items()}
_MIRRORS |= {sign: sign for sign in (operator.add, operator.mul, operator.eq, operator.ne)}


def _declare_signs(name: str, sign: Callable[[Any, Any], Any]) -> None:
    def with_scalar(operation: Operation) -> Callable[[Any], Any]:
        scalar = operation.attrs["scalar"]
        # A loop's counter passes through here, and the compiled VM sees into a `partial`.
        if sign in _MIRRORS:
            return partial(_MIRRORS[sign], scalar)
        if sign is operator.sub and scalar:
            return partial(operator.add, -scalar)
        return lambda x: sign(x, scalar)

    operators = BINARY[name]
    ON_NUMBERS[operators.broadcasting] = lambda operation: sign
    ON_NUMBERS[operators.scalar] = with_scalar
    if operators.reflected.name.startswith("_r"):
        ON_NUMBERS[operators.reflected] = lambda operation: partial(sign, operation.attrs["scalar"])


def _on_either(name: str, lhs: Any, rhs: Any) -> Any:
    return _array_function(name)(lhs, rhs)


for _name in BINARY.keys() - {"hypot"}:
    _declare_signs(_name, SIGNS.get(_name) or partial(_on_either, _name))
ON_NUMBERS[find("negative")] = lambda operation: operator.neg
ON_NUMBERS[find("abs")] = lambda operation: abs
