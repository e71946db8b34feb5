"""Reading a function's signature as a schema. `inspect` would slow the import of the table."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

_VAR_POSITIONAL, _VAR_KEYWORD = 0x04, 0x08  # Flags of a code object.


class Parameters(NamedTuple):
    """The names of a function's parameters, by kind."""

    positional: tuple[str, ...]
    variadic: str | None
    keywords: tuple[str, ...]
    open: bool


@lru_cache(maxsize=4096)
def parameters_of(function: Callable[..., Any]) -> Parameters:
    """Return the parameters of a plain Python function."""
    declared: Parameters | None = getattr(function, "_parameters", None)
    if declared:
        return declared
    code = function.__code__
    first, last = code.co_argcount, code.co_argcount + code.co_kwonlyargcount
    names = code.co_varnames
    variadic = names[last] if code.co_flags & _VAR_POSITIONAL else None
    return Parameters(
        names[:first], variadic, names[first:last], bool(code.co_flags & _VAR_KEYWORD)
    )


def with_signature(
    positional: Sequence[str],
    keywords: Mapping[str, Any],
    defaults: Mapping[str, Any],
    variadic: str | None = None,
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Declare the parameters of a function that takes `*` and `**`, where a table names them.

    `keywords` gives the annotation of each keyword-only one. The function must be passed them all.
    """

    def declare(function: Callable[..., Any]) -> Callable[..., Any]:
        vars(function)["_parameters"] = Parameters((*positional,), variadic, (*keywords,), False)
        function.__annotations__, function.__kwdefaults__ = dict(keywords), dict(defaults)
        return function

    return declare


def wanted_by(function: Callable[..., Any], offered: Mapping[str, Any]) -> dict[str, Any]:
    """Return those of `offered` that `function` names as keyword-only; all, if it takes `**`."""
    parameters = parameters_of(function)
    if parameters.open:
        return dict(offered)
    return {name: offered[name] for name in parameters.keywords if name in offered}
