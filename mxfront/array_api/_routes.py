"""How a function on whole arrays is declared: once, as NumPy code.

As a rule its body gets NumPy's views of the arguments, so every dtype and every edge case is as in
NumPy. While an argument is being recorded, or is a placeholder, it gets our arrays instead. NumPy's
protocols then turn the same calls into those of `mx.np`, which the tape or the lowering follows.
"""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, TypeVar, cast

from mxfront._core.modes import modes
from mxfront.array_api._array import own
from mxfront.array_api._function import holds_placeholder, promoted
from mxfront.ndarray._nested import holds_gradient
from mxfront.numpy._array import ARRAYS
from mxfront.numpy._plain import plain

Body = TypeVar("Body", bound=Callable[..., Any])


def _declared(body: Body, *, taped: bool) -> Body:
    @wraps(body)
    def public(*args: Any, **kwargs: Any) -> Any:
        is_recorded = taped and modes.recording and holds_gradient([*args, *kwargs.values()])
        if is_recorded or (modes.lowering and holds_placeholder([*args, *kwargs.values()])):
            return own(body(*own(args), **{key: own(value) for key, value in kwargs.items()}))
        return own(plain(body, *args, **kwargs))

    return cast(Body, public)


def differentiable(body: Body) -> Body:
    """Declare a function through which the gradients of real floating arrays flow."""
    return _declared(body, taped=True)


def gradient_free(body: Body) -> Body:
    """Declare a function without a gradient. A floating result of a recorded array is an error."""
    return _declared(body, taped=False)


def is_taped(x: Any) -> bool:
    """Say whether a body got an array or placeholder of ours, to which not all of NumPy is open."""
    return isinstance(x, ARRAYS)


def alike(*operands: Any) -> Sequence[Any]:
    """Return a body's operands so that they promote as in NumPy, which `mx.np` does not."""
    return promoted(*operands) if any(map(is_taped, operands)) else operands


def named(function: Body, name: str, docstring: str) -> Body:
    """Return a function that a factory made, under its public name."""
    function.__name__ = function.__qualname__ = name
    function.__doc__ = docstring
    return function
