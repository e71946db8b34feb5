"""How a function that works element by element is declared: its arguments, nodes and numbers."""

from collections.abc import Callable
from contextvars import copy_context
from typing import Any

import numpy as np

from mxfront._core.modes import AS_NUMPY, modes
from mxfront._ir.lowering import OpenNumber
from mxfront.numpy._array import DIALECT, NUMBERS, ndarray
from mxfront.numpy._function import F, Operand, Out, Tensor, function, into
from mxfront.numpy._methods import named
from mxfront.numpy._plain import refuse_recorded, with_ufunc_methods
from mxfront.numpy._promotion import as_number, as_operand, unrounded
from mxfront.symbol import Symbol

# NumPy's further options, with the only value that each may have.
_OPTIONS = {"where": True, "subok": True, "dtype": None, "casting": "same_kind", "order": "K"}
_NUMBERS = (*NUMBERS, OpenNumber)


def check_options(name: str, options: dict[str, Any]) -> None:
    """Refuse the options of NumPy's ufuncs, unless they ask for what happens anyway."""
    for key, value in options.items():
        if key not in _OPTIONS:
            raise TypeError(f"{name}() got an unexpected keyword argument {key!r}")
        if key == "dtype":
            np.dtype(value)
        if key == "casting" and value not in ("no", "equiv", "safe", "same_kind", "unsafe"):
            raise TypeError(f"{name}: {value!r} is no rule of casting")
        if type(value) is not type(_OPTIONS[key]) or value != _OPTIONS[key]:
            raise NotImplementedError(f"{name}: {key} can only be {_OPTIONS[key]!r}")


def stepwise(name: str, *operands: Any) -> Any:
    """Apply one of NumPy's functions whose gradient is zero, such as a test."""
    return F._step_ufunc(*operands, function=name)


def on_complex(name: str, *operands: Any) -> Any:
    """Apply one of NumPy's functions that has no gradient for complex numbers."""
    refuse_recorded(name, operands)
    return F._complex_ufunc(*operands, function=name)


def _of_numbers(compute: Callable[..., Any], *numbers: Any) -> Any:
    """Return the open number that NumPy's function gives for some, which have no dtype."""
    operands = [modes.lowering.as_array(x, DIALECT) for x in numbers]
    context = copy_context()
    context.run(AS_NUMPY.set, True)
    return modes.lowering.number(context.run(compute, *operands))


def unary(name: str, doc: str, compute: Callable[[Any], Any], mask: bool = False) -> Any:
    """Declare a function of one array. A `mask` can only be written to an array of bools."""

    @function(f"_npi_{name}")
    def node(x: Tensor, out: Out = None) -> Any:
        return compute(x)

    def public(x: Tensor, out: Out = None, **kwargs: Any) -> Any:
        if kwargs:
            check_options(name, kwargs)
        if mask and isinstance(out, ndarray) and out._type is not np.bool_:
            raise TypeError(f"{name}: expected bools for out, got {out.dtype}")
        if type(x) is ndarray and not modes.symbolic:
            return compute(x) if out is None else into(out, compute, x)
        if isinstance(x, NUMBERS) and out is None:
            return getattr(np, name)(x)
        if isinstance(x, OpenNumber):
            return _of_numbers(compute, x)
        return node(x, out)

    return named(public, name, doc)


def _operand(value: Any, other: Any, out: Out, exact: bool) -> Any:
    if type(value) is ndarray:
        return value
    if isinstance(value, NUMBERS):
        return as_number(value)
    if exact and getattr(other, "_type", None) is not np.float32:
        return unrounded(value)
    return as_operand(value, {"x1": value, "x2": other, "out": out})


def _scalar_node(stem: str, compute: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    @function(f"_npi_{stem}_scalar")
    def node(data: Tensor, scalar: Any = 1, is_int: bool = True) -> Any:
        whole = is_int and isinstance(scalar, float) and scalar.is_integer()
        return compute(data, int(scalar) if whole else scalar)

    def call(data: Any, scalar: Any) -> Any:
        scalar = as_number(scalar) if isinstance(scalar, NUMBERS) else scalar
        is_int = isinstance(scalar, int)
        return node(data, int(scalar) if is_int else scalar, is_int)

    return call


_WITH_SCALAR: dict[str, Callable[[Any, Any], Any]] = {}


def binary(
    name: str,
    doc: str,
    compute: Callable[[Any, Any], Any],
    mirror: str | None = None,
    exact: bool = False,
) -> Any:
    """Declare a function of two operands. `compute` gets arrays, and at most one Python number.

    `mirror` names the function that gives the same with the operands swapped, if there is one.
    With `exact`, a list is rounded to float32 only beside an array of that dtype.
    """

    def general(x1: Operand, x2: Operand, out: Out = None) -> Any:
        return compute(_operand(x1, x2, out, exact), _operand(x2, x1, out, exact))

    @function(f"_npi_{name}")
    def node(x1: Tensor, x2: Tensor) -> Any:
        return compute(x1, x2)

    _WITH_SCALAR[name] = _scalar_node(name, general)
    if mirror is None:
        mirror = f"r{name}"
        _WITH_SCALAR[mirror] = _scalar_node(mirror, lambda data, scalar: general(scalar, data))

    literals = (*NUMBERS, list, tuple) if exact else NUMBERS  # What a node holds as a scalar.

    def public(x1: Operand, x2: Operand, out: Out = None, **kwargs: Any) -> Any:
        if kwargs:
            check_options(name, kwargs)
        if type(x1) is ndarray and type(x2) in _READY and not modes.symbolic:
            return compute(x1, x2) if out is None else into(out, compute, x1, x2)
        if isinstance(x1, NUMBERS) and isinstance(x2, NUMBERS):
            if out is None:
                return getattr(np, name)(x1, x2)
            return into(out, compute, as_operand(x1, {"out": out}), as_number(x2))
        if isinstance(x1, OpenNumber) or isinstance(x2, OpenNumber):
            if isinstance(x1, _NUMBERS) and isinstance(x2, _NUMBERS):
                return _of_numbers(compute, x1, x2)
            return modes.lowering.mixing(general, (x1, x2))
        if not (modes.symbolic or isinstance(x1, Symbol) or isinstance(x2, Symbol)):
            return general(x1, x2) if out is None else into(out, general, x1, x2, out)
        if out is not None:
            raise TypeError(f"{name}: a symbol cannot be written to out")
        if isinstance(x1, literals):
            return _WITH_SCALAR[mirror](x2, x1)
        return (_WITH_SCALAR[name] if isinstance(x2, literals) else node)(x1, x2)

    return with_ufunc_methods(named(public, name, doc), getattr(np, name, None))


_READY = frozenset((ndarray, float, int))
