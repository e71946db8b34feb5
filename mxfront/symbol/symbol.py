"""The symbol class and the functions that are more than one operator, under MXNet's import path."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from numpy.typing import DTypeLike

from mxfront._core import pickling as _pickling
from mxfront._core.dialects import is_numpy, like
from mxfront._core.dtypes import DTYPES, as_dtype
from mxfront._core.hidden_keys import stored_key
from mxfront._formats import checkpoint, files
from mxfront._ir import serialization
from mxfront._ir.graph import Node
from mxfront._ops.arithmetic import BINARY
from mxfront._ops.attribute_types import as_text
from mxfront.attribute import AttrScope
from mxfront.base import numeric_types
from mxfront.ndarray._array import check_dense
from mxfront.symbol._calls import F, combine
from mxfront.symbol._symbol import Symbol

__all__ = [
    "Group",
    "Symbol",
    "Variable",
    "arange",
    "eye",
    "full",
    "histogram",
    "hypot",
    "linspace",
    "load",
    "load_json",
    "maximum",
    "minimum",
    "ones",
    "pow",
    "power",
    "split_v2",
    "var",
    "zeros",
]


def var(
    name: str,
    attr: Mapping[str, str] | None = None,
    shape: Sequence[int] | None = None,
    lr_mult: float | None = None,
    wd_mult: float | None = None,
    dtype: DTypeLike | None = None,
    init: Any = None,
    stype: str | None = None,
    **kwargs: Any,
) -> Symbol:
    """Return a variable: an input of a graph. Inference starts from its `shape` and `dtype`.

    Further attributes come from `attr`, the current AttrScope, and keywords like `__this__`.
    """
    if not isinstance(name, str):
        raise TypeError(f"var: expected a string as the name, got {type(name).__name__}")
    check_dense(stype)
    text = AttrScope.current.get(attr)
    for key, value in text.items():
        if not isinstance(value, str):
            raise ValueError(f"var: expected a string for the attribute {key}, got {value!r}")
    for key in kwargs:
        if not (key.startswith("__") and key.endswith("__")):
            raise ValueError(
                f"var: expected extra attributes to be named like __{key}__, got {key}"
            )
    declared = {
        "__shape__": shape,
        "__lr_mult__": lr_mult,
        "__wd_mult__": wd_mult,
        "__dtype__": None if dtype is None else DTYPES.index(as_dtype(dtype)),
        "__init__": init if init is None or isinstance(init, str) else init.dumps(),
        "__storage_type__": stype and "0",
    }
    annotations = {
        stored_key(key): as_text(value)
        for key, value in (text | declared | kwargs).items()
        if value is not None
    }
    return Symbol(((Node(None, (), name, annotations or None), 0),))


Variable = var


def Group(symbols: Iterable[Symbol]) -> Symbol:
    """Return one symbol with the outputs of all `symbols`."""
    members = list(symbols)
    if not members or not all(isinstance(member, Symbol) for member in members):
        raise TypeError("Group: expected a list of one or more symbols")
    if len(set(map(is_numpy, members))) > 1:
        raise TypeError("Group: expected symbols of mx.sym.np or of mx.sym, got some of each")
    return like(Symbol(tuple(head for member in members for head in member._heads)), members[0])


def load(fname: files.PathOrFile) -> Symbol:
    """Read a graph that `Symbol.save` or any version of MXNet wrote."""
    with files.opened(checkpoint.companion(fname)) as stream:
        return Symbol(serialization.from_json(stream.read(), files.describe(fname)))


def load_json(json_str: str | bytes) -> Symbol:
    """Like `load`, for the contents of a file."""
    if not isinstance(json_str, str | bytes):
        raise TypeError(f"load_json: expected a string, got {type(json_str).__name__}")
    return Symbol(serialization.from_json(json_str, "<string>"))


def _binary(name: str) -> Callable[[Any, Any], Any]:
    def function(left: Any, right: Any) -> Any:
        if isinstance(left, Symbol):
            return combine(left, name, right, False)
        if isinstance(right, Symbol):
            return combine(right, name, left, True)
        if isinstance(left, numeric_types) and isinstance(right, numeric_types):
            return BINARY[name].on_numbers(left, right)
        kinds = f"{type(left).__name__} and {type(right).__name__}"
        raise TypeError(f"{name}: expected Symbols or numbers, got {kinds}")

    function.__name__ = function.__qualname__ = name
    function.__module__ = Symbol.__module__
    function.__doc__ = f"{BINARY[name].elementwise.doc} Either may be a number."
    return function


maximum = _binary("maximum")
minimum = _binary("minimum")
hypot = _binary("hypot")
_power = _binary("power")


def power(base: Symbol | float, exp: Symbol | float) -> Any:
    """Return base ** exp for symbols of one shape. Either may be a number."""
    return _power(base, exp)


pow = power


def zeros(shape: int | Sequence[int], dtype: DTypeLike | None = None, **kwargs: Any) -> Any:
    """Return zeros, float32 by default. A size of 0 is inferred from how they are used."""
    return F._zeros(shape=shape, dtype=dtype or "float32", **kwargs)


def ones(shape: int | Sequence[int], dtype: DTypeLike | None = None, **kwargs: Any) -> Any:
    """Like `zeros`, with ones."""
    return F._ones(shape=shape, dtype=dtype or "float32", **kwargs)


def full(
    shape: int | Sequence[int], val: float, dtype: DTypeLike | None = None, **kwargs: Any
) -> Any:
    """Like `zeros`, with `val` in every element."""
    return F._full(shape=shape, dtype=dtype or "float32", value=float(val), **kwargs)


def eye(N: int, M: int = 0, k: int = 0, dtype: DTypeLike | None = None, **kwargs: Any) -> Any:
    """Return an N by M matrix (square, if M is 0) with ones on the k-th diagonal."""
    return F._eye(N=N, M=M, k=k, dtype=dtype or "float32", **kwargs)


def arange(
    start: float,
    stop: float | None = None,
    step: float = 1.0,
    repeat: int = 1,
    infer_range: bool = False,
    name: str | None = None,
    dtype: DTypeLike | None = None,
) -> Any:
    """Count from `start` up to `stop`. With `infer_range`, the length comes from its use."""
    return F._arange(start, stop, step, repeat, infer_range, dtype=dtype or "float32", name=name)


def linspace(
    start: float,
    stop: float,
    num: int,
    endpoint: bool = True,
    name: str | None = None,
    dtype: DTypeLike | None = None,
) -> Any:
    """Return `num` evenly spaced values from `start` to `stop`, which `endpoint` includes."""
    return F._linspace(start, stop, num, endpoint, dtype=dtype or "float32", name=name)


def split_v2(
    ary: Symbol, indices_or_sections: Any, axis: int = 0, squeeze_axis: bool = False
) -> Any:
    """Cut an axis into a number of parts, or at a tuple of positions."""
    return ary.split_v2(indices_or_sections, axis, squeeze_axis)


def histogram(
    a: Symbol, bins: int | Symbol = 10, range: Sequence[float] | None = None, **kwargs: Any
) -> Any:
    """Return counts and edges. `bins` has the edges, or is a number of equal bins over `range`."""
    if isinstance(bins, Symbol):
        return F._histogram(a, bins, **kwargs)
    if range is None:
        raise ValueError("histogram: expected a range, or a Symbol with the edges for bins")
    return F._histogram(a, bin_cnt=bins, range=range, **kwargs)


_pickling.publish(globals())
