"""The tape's variables, and how their gradients reach their buffers."""

import weakref
from typing import Any

import numpy as np

from mxfront._core.accel import array, native_kernels

_SMALL = 1 << 12  # Elements up to which a copy is the quickest way.
_LARGE = 1 << 16  # Elements from which a copy is worth several threads.


class Leaf:
    """What a variable's node holds: the array that receives its gradient, and in what way.

    It keeps alive only an alias of that array, which is never on the tape and has no attributes.
    So no cycle passes through it, which lets the tape's nodes stay out of the collector's sight.
    """

    __slots__ = ("_alias", "_given", "fresh", "grad_req", "may_move", "variable")

    def __init__(self, grad: Any, grad_req: str, variable: array.Array) -> None:
        self._alias: Any = None if grad is None else array.alias(grad)
        self._given: Any = None if grad is None else weakref.ref(grad)
        self.grad_req = grad_req
        self.variable: weakref.ref[Any] = weakref.ref(variable)  # For `graph.VALUE`.
        self.fresh = False  # `backward` has reached it since a trainer last used the gradient.
        self.may_move = True  # The buffer's owner is ours, and so keeps no address of its memory.

    @property
    def grad(self) -> Any:
        """The buffer, or None."""
        given = self._given and self._given()
        return self._alias if given is None else given

    def drop_buffer(self) -> None:
        """Have no buffer from now on."""
        self._alias = self._given = None

    def receive(self, box: list[Any]) -> None:
        """Write or add a gradient, or None for zeros. It comes in a list, as nothing else's."""
        self.fresh = True
        if self.grad_req == "add":
            if box[0] is not None:
                buffer = self.grad
                buffer += box[0].astype(buffer.dtype, copy=False)
        elif box[0] is None or box[0].size <= _SMALL:
            self.grad[...] = 0 if box[0] is None else box[0]
        elif not (self.may_move and array.hand_over(box, self._alias, self._given)):
            _copy_to(self.grad, box[0])


def _copy_to(buffer: Any, gradient: Any) -> None:
    if buffer.size >= _LARGE and native_kernels() and all(map(_suits_kernels, (buffer, gradient))):
        array.write((buffer,), native_kernels().assign, buffer._view, gradient._view)
    else:
        buffer[...] = gradient


def _suits_kernels(values: array.Array) -> bool:
    return values._type is np.float32 and bool(values._contiguous)
