"""The nested lists that `foreach`, `while_loop` and `cond` take, for arrays and symbols alike.

Each fault raises the class of exception that it does in MXNet.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class Nest(Generic[T]):
    """A value of one class, or nested lists and tuples of those, taken apart."""

    def __init__(self, value: object, kind: type[T], role: str) -> None:
        self.leaves: list[T] = []
        self._kind, self._role = kind, role
        self.form = self._form_of(value)  # The nesting, with None for each leaf.

    def like(self, leaves: Iterable[T]) -> Any:
        """Return other leaves, nested in the same way."""
        return _filled(self.form, iter(leaves))

    def as_arguments(self, leaves: Iterable[T]) -> Sequence[Any]:
        """Return `like(leaves)` as the arguments of a function."""
        nested = self.like(leaves)
        return [nested] if self.form is None else nested

    def _form_of(self, value: object) -> Any:
        if isinstance(value, list | tuple):
            return [self._form_of(item) for item in value]
        if not isinstance(value, self._kind):
            raise AssertionError(
                f"expected {self._kind.__name__}s, alone or in nested lists, for {self._role}, "
                f"got {type(value).__name__}"
            )
        self.leaves.append(value)
        return None


def _filled(form: Any, leaves: Iterator[Any]) -> Any:
    return next(leaves) if form is None else [_filled(item, leaves) for item in form]


def data_and_states(data: object, states: object, kind: type[T]) -> tuple[Nest[T], Nest[T]]:
    """Check the arguments of `foreach`."""
    nests = Nest(data, kind, "the data of foreach"), Nest(states, kind, "the states of foreach")
    if not nests[0].leaves:
        raise ValueError("foreach: expected some data to loop over, got none")
    return nests


def variables_and_limit(loop_vars: Any, max_iterations: Any, kind: type[T]) -> tuple[Nest[T], int]:
    """Check the arguments of `while_loop`."""
    scalar = max_iterations.asscalar() if hasattr(max_iterations, "stype") else max_iterations
    try:
        limit = int(scalar)
    except (TypeError, ValueError, OverflowError):
        raise ValueError(
            f"while_loop: expected an integer for max_iterations, got {max_iterations!r:.80}"
        ) from None
    variables = Nest(loop_vars, kind, "loop_vars")
    if not variables.leaves:
        raise ValueError("while_loop: expected at least one of loop_vars, got none")
    return variables, limit


def while_step(result: Any, variables: Nest[T], kind: type[T]) -> tuple[Nest[T], list[T]]:
    """Check what `while_loop`'s body gave, and return its outputs and the new variables."""
    outputs, new = result
    leaves = Nest([] if new is None else new, kind, "the new loop_vars").leaves
    if len(leaves) != len(variables.leaves):
        raise ValueError(
            f"while_loop: expected {len(variables.leaves)} loop_vars from func, got {len(leaves)}"
        )
    return Nest([] if outputs is None else outputs, kind, "the outputs of func"), leaves
