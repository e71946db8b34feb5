"""Calls of MXNet's operators and functions, and of Python's builtins."""

import inspect
import re
import sys
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np

from mxfront import ndarray, symbol
from mxfront._core.errors import MXNetError
from mxfront._ir import control, library
from mxfront._ir.spelling import Spelling, spelt_sign
from mxfront._ir.values import PRIMITIVES, is_method, table_methods
from mxfront._ops.arithmetic import BINARY
from mxfront._ops.namespaces import EXTRAS, arrange
from mxfront._ops.operation import bind
from mxfront._ops.registry import Operator, find
from mxfront.graph._translation.operands import (
    Closure,
    Dynamic,
    Number,
    Real,
    at_run_time,
    entry_of,
    is_dtype,
    is_known,
    is_static,
)
from mxfront.ndarray._calls import in_order
from mxfront.ndarray._in_graphs import CREATORS, NUMPY_MODULES, SAMPLERS, numpy_function
from mxfront.ndarray.ndarray import NDArray

_BUILTINS = {len, int, float, bool, range, min, max}
_OTHER_NAMES = {"true_divide": "divide", "pow": "power"}
# Methods that are an operator by another name, or whose sizes or axes may come one by one.
_METHOD_OPERATORS = {"astype": "Cast", "copy": "_copy", "detach": "BlockGrad"}
_SPREAD_METHODS = ("reshape", "transpose")
_NEW_IN_NUMPY = re.compile(r"(zeros|ones|full|empty)(_like)?|arange|eye|linspace|copy")


def primitive(name: str, operands: Any, *detail: Any) -> Any:
    """Apply a primitive: now, if its operands are plain and known, and otherwise at run time."""
    if all(map(is_known, operands)):
        return PRIMITIVES[name].make(*detail)(*operands)
    return Dynamic(control.apply(name, list(map(entry_of, operands)), *detail))


def binary(name: str, left: Any, right: Any, form: Any = None) -> Any:
    """Apply a function of `BINARY`, of whose operands one at least is dynamic or an array.

    `form` is that of its `Spelling`, if the source has a sign for it.
    """
    operators = BINARY[name]

    def operate(op: Operator, operands: Any, form: Any, **attrs: Any) -> Dynamic:
        spelt = spelt_sign(form, name, attrs.get("scalar")).attribute() if form else {}
        return Dynamic(control.operate(op, list(map(entry_of, operands)), **attrs, **spelt)[0])

    # No attribute can tell True from 1.
    if isinstance(right, Real) and not isinstance(right, bool):
        return operate(operators.scalar, [left], form, scalar=right)
    if isinstance(left, Real) and not isinstance(left, bool):
        return operate(operators.reflected, [right], form and "reflected", scalar=left)
    return operate(operators.broadcasting, [left, right], form)


def unary(name: str, operand: Any) -> Any:
    """Apply `-` or `abs`, by its operator's name."""
    return operator_call(find(name), [operand], Spelling("sign", name).attribute())


def operator_call(op: Operator, args: Any, kwargs: dict[str, Any], extras: Any = ("name",)) -> Any:
    """Call an operator of the table."""
    # A dynamic attribute must not be taken for one more input of a variadic operator.
    apart = {key: each for key, each in kwargs.items() if op.variadic and key in op.attributes}
    others = {key: each for key, each in kwargs.items() if key not in apart}
    named, loose, given = arrange(op, args, others, (Dynamic, NDArray), extras)
    given |= apart
    given.pop("name", None)
    if given.pop("out", None) is not None or given.pop("attr", None):
        raise ValueError("out= and attr= are not supported")
    if not is_static(tuple(given.values())):
        return at_run_time(op.name, loose, named | given)
    inputs = list(map(entry_of, in_order(bind(op, given), named, loose)))
    outputs = list(map(Dynamic, control.operate(op, inputs, **given)))
    return outputs[0] if len(outputs) == 1 else tuple(outputs)


def method_call(value: Any, name: str, args: list[Any], kwargs: dict[str, Any]) -> Any:
    """Call a method of an array, a number, a container or a generator of random numbers."""
    if not (is_method(name) or library.is_method(name)):
        raise ValueError(f"the method {name} is not supported")
    kwargs = {key: each for key, each in kwargs.items() if key != "out" or each is not None}
    try:
        is_plain = "out" not in kwargs and isinstance(value, Dynamic | NDArray)
        result = _as_operator(value, name, args, kwargs) if is_plain else None
    except (MXNetError, TypeError, ValueError, AssertionError):
        owners = import_module("mxfront.numpy").ndarray, np if hasattr(np, name) else np.ndarray
        if not any(_is_call_of(each, name, args, kwargs) for each in (*owners, list)):
            raise
        result = None
    if result is None:
        operands = map(entry_of, (value, *args, *map(_handed, kwargs.values())))
        return Dynamic(control.apply("method", list(operands), name, tuple(kwargs)))
    return result


def _as_operator(value: Any, name: str, args: list[Any], kwargs: dict[str, Any]) -> Any:
    """Return a call as the method's operator in `mx.nd`, if it has one and all is known."""
    op = find(_METHOD_OPERATORS[name]) if name in _METHOD_OPERATORS else table_methods().get(name)
    if op is None or (name == "reshape" and not args and "shape" not in kwargs):
        return None
    if name != "astype" and not kwargs.keys() <= {*op.attributes, *op.inputs}:
        if _is_call_of(NDArray, name, args, kwargs) and not hasattr(
            getattr(NDArray, name), "_operator"
        ):
            return None
        if not op.attributes:  # It would let them pass.
            raise TypeError(f"{name} has no keyword {min(kwargs)!r}")
    inputs = len(op.inputs) - 1
    fixed = args[inputs:], {key: each for key, each in kwargs.items() if key not in op.inputs}
    if not is_static([*fixed[0], *fixed[1].values()]):
        return None
    if name == "clip" and any(isinstance(x, np.generic) for x in (*args, *kwargs.values())):
        return None  # Their dtypes count.
    spelt = Spelling("method", name, _literal(fixed[0]), _literal([*fixed[1].items()])).attribute()
    if name in _SPREAD_METHODS and len(args) > 1:
        args = [tuple(args)]
    if name == "astype":
        args, kwargs = args[:1], {key: each for key, each in kwargs.items() if key != "copy"}
    result = operator_call(op, [value, *args], kwargs | spelt)
    # Only `mx.nd` has methods with several results, and so these need no spelling.
    return operator_call(op, [value, *args], dict(kwargs)) if isinstance(result, tuple) else result


def _literal(value: Any) -> Any:
    if isinstance(value, tuple | list | range):
        return tuple(map(_literal, value))
    if is_dtype(value):
        return np.dtype(value).name
    if value is None or isinstance(value, Real | np.bool_ | str):
        return value.item() if isinstance(value, np.generic) else value
    raise TypeError(f"expected a number, a tuple or a dtype, got {type(value).__name__}")


def _is_call_of(cls: Any, name: str, args: list[Any], kwargs: dict[str, Any]) -> bool:
    """Say whether a class has a method that takes these arguments."""
    try:
        inspect.signature(getattr(cls, name)).bind(None, *args, **kwargs)
    except (AttributeError, TypeError):
        return False
    except ValueError:  # It has no signature.
        pass
    return True


@cache
def _written_by_hand() -> dict[Any, str]:
    """The functions of `mx.nd` and `mx.sym` that are no single operator, with their paths."""
    found = {}
    for package in (ndarray, symbol):
        for path in (*CREATORS, *SAMPLERS, *BINARY, *_OTHER_NAMES):
            module, _, name = path.rpartition(".")
            function = vars(getattr(package, module) if module else package).get(name)
            if function is not None:
                found[function] = _OTHER_NAMES.get(path, path)
    return found


@cache
def _numpy_paths(module: str) -> dict[Any, str]:
    paths = (f"{module}.{name}" for name in vars(sys.modules[f"mxfront.{module}"]))
    return {function: path for path in paths if (function := numpy_function(path))}


def _numpy_path(function: Any) -> str | None:
    """Return the path of a function of `mx.np`, if a graph may call it."""
    loaded = (module for module in NUMPY_MODULES if f"mxfront.{module}" in sys.modules)
    return next(filter(None, (_numpy_paths(module).get(function) for module in loaded)), None)


def is_library_function(function: Any) -> bool:
    """Say whether something is a function of an array API, or one of Python's that computes."""
    is_named = library.path_of(function) or _numpy_path(function)
    return bool(is_named) or function in _BUILTINS or hasattr(function, "_operator")


def gives_new(function: Any) -> bool:
    """Say whether a function is known to give what shares no memory with its arguments."""
    if not isinstance(function, Hashable):
        return False
    if path := _numpy_path(function) or library.path_of(function):
        return bool(_NEW_IN_NUMPY.fullmatch(path.partition(".")[2]))
    is_built_in = function in _BUILTINS - {min, max} or function is abs
    return is_built_in or hasattr(function, "_operator") or function in _written_by_hand()


def _handed(operand: Any) -> Any:
    return operand.for_library() if isinstance(operand, Closure) else operand


def spread_call(callee: Any, args: Dynamic, kwargs: dict[str, Any], method: str = "") -> Dynamic:
    """Call a library's function or a method, with arguments whose number only a run shows."""
    detail: tuple[Any, ...]
    if method:
        before, detail = [callee], ("method", method, tuple(kwargs))
    elif path := library.path_of(callee) or _numpy_path(callee):
        before, detail = [], ("function", path, tuple(kwargs))
    else:
        before, detail = [callee], ("call", tuple(kwargs))
    inputs = list(map(entry_of, (tuple(before), args, *kwargs.values())))
    return Dynamic(control.apply("spread", inputs, *detail))


def opaque_call(callee: Any, args: list[Any], kwargs: dict[str, Any]) -> Dynamic:
    """Have Python make a call."""
    inputs = list(map(entry_of, (callee, *args, *kwargs.values())))
    return Dynamic(control.apply("call", inputs, tuple(kwargs)))


def _named_call(path: str, args: list[Any], kwargs: dict[str, Any]) -> Any:
    """Call a function of `_ir.library`: now, if it only makes a number of known ones."""
    kwargs = {key: each for key, each in kwargs.items() if key != "out" or each is not None}
    if path == "array_api.ndarray":
        if len(args) > 2 or not kwargs.keys() <= {"shape", "dtype", "order"}:
            raise ValueError("an array on a buffer is not supported")
        path = "array_api.empty"
    if path not in ("array_api.vectorize", "array_api.frompyfunc", "builtins.dict"):
        args, kwargs = list(map(_handed, args)), {key: _handed(x) for key, x in kwargs.items()}
    function = library.function(path)
    theirs = getattr(function, "__wrapped__", function)
    is_small = isinstance(theirs, np.ufunc | type) or not path.startswith("array_api.")
    operands = (*args, *kwargs.values())
    is_plain = all(isinstance(x, Number | str) or is_dtype(x) for x in operands)
    if is_small and is_plain and not library.has_effect(path, len(operands), tuple(kwargs)):
        # An error or a warning belongs to the run, which may never come here.
        with suppress(ArithmeticError, ValueError), np.errstate(all="raise"):
            result = theirs(*args, **kwargs)
            if isinstance(result, Number | str | np.dtype) or path.endswith("info"):
                return result
    return at_run_time(path, args, kwargs)


def library_call(function: Callable[..., Any], args: list[Any], kwargs: dict[str, Any]) -> Any:
    """Call a builtin, or a function of an array API or `mx.sym`. Any other gives NotImplemented."""
    if function is abs and len(args) == 1 and not is_known(args[0]):
        return unary("abs", args[0])
    if function in _BUILTINS and not kwargs:
        if function is len and len(args) == 1 and isinstance(args[0], tuple | list):
            return len(args[0])
        return primitive(function.__name__, args)
    if op := getattr(function, "_operator", None):
        return operator_call(op, args, kwargs, EXTRAS[function.__module__.split(".")[1]])
    if path := _numpy_path(function):
        if inspect.signature(function).bind(*args, **kwargs).arguments.get("out") is not None:
            raise ValueError("out= is not supported")
        return at_run_time(path, args, kwargs)
    if path := library.path_of(function):
        return _named_call(path, args, kwargs)
    path = _written_by_hand().get(function)
    if path is None:
        return NotImplemented
    if path in BINARY:
        left, right = (*args, *kwargs.values())
        plain = isinstance(left, int | float) and isinstance(right, int | float)
        return BINARY[path].on_numbers(left, right) if plain else binary(path, left, right)
    # The two packages order their parameters differently, so everything goes by name.
    signature = inspect.signature(function)
    named: dict[str, Any] = {}
    spread: list[Any] = []
    for key, value in signature.bind(*args, **kwargs).arguments.items():
        kind = signature.parameters[key].kind
        if kind is inspect.Parameter.VAR_POSITIONAL:
            spread += value
        else:
            named |= value if kind is inspect.Parameter.VAR_KEYWORD else {key: value}
    if named.pop("out", None) is not None:
        raise ValueError("out= is not supported")
    named.pop("name", None)
    if path in ("zeros", "ones") and is_static(tuple(named.values())) and "stype" not in named:
        return operator_call(find(f"_{path}"), [], named)
    return at_run_time(path, spread, named)
