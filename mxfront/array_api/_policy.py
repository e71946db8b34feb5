"""What the `numeric` accelerator leaves to Python."""

import inspect
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from types import SimpleNamespace
from typing import Any

from mxfront._core.accel import array, numeric
from mxfront._ir.lowering import OpenNumber, Placeholder
from mxfront.array_api import _chains, _fusion, _journal
from mxfront.array_api._array import DIALECT
from mxfront.array_api._followed import followed
from mxfront.array_api._followed.operands import context_of
from mxfront.array_api._mirroring import mirrored
from mxfront.array_api._standard import CORRECTED
from mxfront.ndarray import _results, _scopes, _writes
from mxfront.numpy._array import ndarray
from mxfront.numpy._plain import _WRITING_TO_FIRST
from mxfront.symbol import Symbol


def follow_scipys_switch() -> None:
    """Keep results without axes as arrays if SciPy and scikit-learn use the array API.

    They then refuse to mix our arrays with NumPy's scalars, which they take for another library's.
    """
    if os.environ.get("SCIPY_ARRAY_API"):
        numeric.keep_elements_as_arrays(True)


def _on_device(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    device, plain = kwargs["device"], kwargs | {"device": None}
    if device is None:
        return numeric.hand_off(function.__wrapped__, args, plain)
    with context_of(device) as context:
        result = numeric.hand_off(function.__wrapped__, args, plain)
    if not hasattr(result, "_context") or result._context == context:
        return result
    if kwargs.get("copy") is False:
        raise ValueError(f"{function.__name__}: another device needs a copy")
    return result.as_in_context(context)


def _written_position(function: Any) -> int:
    """Return the position of the argument to which a function may write, or one beyond all."""
    if getattr(function, "__name__", "") in _WRITING_TO_FIRST:
        return 0
    if getattr(function, "nout", 0) == 1:
        return int(function.nin)
    with suppress(TypeError, ValueError):
        return list(inspect.signature(function).parameters).index("out")
    return sys.maxsize


def _unwrapped(args: tuple[Any, ...], error: ValueError) -> Any:
    """If NumPy has refused our arrays from a user's `__array__`, return them as arguments."""
    found = []

    def unwrap(value: Any) -> Any:
        if type(value) in (list, tuple):
            return type(value)(map(unwrap, value))
        if isinstance(value, array.Array) or not hasattr(type(value), "__array__"):
            return value
        if not isinstance(values := value.__array__(), array.Array):
            return value
        found.append(values)
        return values

    given = unwrap(args) if "__array__ method not producing" in str(error) else None
    return given if found else None


@cache
def _core_methods(sign: Callable[..., Any]) -> tuple[Any, Any]:
    name = sign.__name__.rstrip("_")
    return getattr(ndarray, f"__{name}__"), getattr(ndarray, f"__r{name}__", None)


def _in_rule(sign: Callable[..., Any], *operands: Any) -> Any:
    """Apply a sign as gradient rules are written to expect: with the core's arithmetic."""
    forward, reflected = _core_methods(sign)
    return (
        forward(*operands) if isinstance(operands[0], array.Array) else reflected(*operands[::-1])
    )


numeric.install(
    SimpleNamespace(
        DIALECT=DIALECT,
        DEFERRED=(Placeholder, Symbol, OpenNumber),
        CORRECTED=CORRECTED,
        DISGUISED=dict.fromkeys((_results.Result, *_results._BASES), _results._plain),
        FUSED=_chains.OPERATORS,
        record=_fusion.record,
        record_window=_fusion.record_window,
        overwrite=_writes.overwrite,
        journal_plan=_journal.plan_for,
        is_varying=_scopes.is_varying,
        followed=followed,
        on_device=_on_device,
        in_rule=_in_rule,
        mirrored=mirrored,
        unwrapped=_unwrapped,
        written_position=_written_position,
    )
)
follow_scipys_switch()
