"""Automatic differentiation: record operators on a tape, and run it backwards.

Each thread has its own recording and training modes.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import TypeAlias

from mxfront._core.modes import modes, switched
from mxfront.base import _as_list
from mxfront.ndarray import _tape
from mxfront.ndarray._function import Function
from mxfront.ndarray.ndarray import NDArray
from mxfront.symbol.symbol import Symbol

__all__ = [
    "Function",
    "NDArray",  # Programs count on `from mxnet.autograd import *` to bring it.
    "backward",
    "get_symbol",
    "grad",
    "is_recording",
    "is_training",
    "mark_variables",
    "pause",
    "predict_mode",
    "record",
    "set_recording",
    "set_training",
    "train_mode",
]

_Arrays: TypeAlias = NDArray | Sequence[NDArray]
_HeadGradients: TypeAlias = NDArray | Sequence[NDArray | None] | None


def is_recording() -> bool:
    """Say whether operators are being recorded."""
    return modes.recording


def is_training() -> bool:
    """Say whether operators such as Dropout and BatchNorm behave as in training."""
    return modes.training


def set_recording(is_recording: bool) -> bool:
    """Turn recording on or off, and return what it was."""
    earlier, modes.recording = modes.recording, bool(is_recording)
    return earlier


def set_training(train_mode: bool) -> bool:
    """Turn training mode on or off, and return what it was."""
    earlier, modes.training = modes.training, bool(train_mode)
    return earlier


def record(train_mode: bool = True) -> AbstractContextManager[None]:
    """Record the operators of a `with` block, so that its results can be differentiated."""
    return switched(recording=True, training=train_mode)


def pause(train_mode: bool = False) -> AbstractContextManager[None]:
    """Record nothing in a `with` block."""
    return switched(recording=False, training=train_mode)


def train_mode() -> AbstractContextManager[None]:
    """Run a `with` block in training mode, recorded or not."""
    return switched(recording=None, training=True)


def predict_mode() -> AbstractContextManager[None]:
    """Run a `with` block in prediction mode, recorded or not."""
    return switched(recording=None, training=False)


def mark_variables(
    variables: _Arrays, gradients: _Arrays, grad_reqs: str | Sequence[str] = "write"
) -> None:
    """Like `attach_grad`, with the buffers supplied by the caller."""
    arrays = _as_list(variables)
    requests = [grad_reqs] * len(arrays) if isinstance(grad_reqs, str) else grad_reqs
    for variable, buffer, request in zip(arrays, _as_list(gradients), requests, strict=True):
        _tape.mark(variable, buffer, request)


def backward(
    heads: _Arrays,
    head_grads: _HeadGradients = None,
    retain_graph: bool = False,
    train_mode: bool = True,
) -> None:
    """Put the gradients of `heads` into the `grad` of the variables that they were computed from.

    A head's own gradient has its shape, and is ones by default. The tape is freed as it is
    passed, unless `retain_graph` is set.
    """
    arrays = _as_list(heads)
    _tape.backward(arrays, _head_gradients(arrays, head_grads), retain_graph, train_mode)


def grad(
    heads: _Arrays,
    variables: _Arrays,
    head_grads: _HeadGradients = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    train_mode: bool = True,
) -> list[NDArray]:
    """Like `backward`, but return the gradients of `variables` as a list of new arrays.

    With `create_graph` they are recorded in turn, which gives derivatives of any order.
    `retain_graph` defaults to `create_graph`.
    """
    arrays = _as_list(heads)
    return _tape.gradients(
        arrays,
        _head_gradients(arrays, head_grads),
        _as_list(variables),
        retain_graph=create_graph if retain_graph is None else retain_graph,
        create_graph=create_graph,
        train_mode=train_mode,
    )


def get_symbol(x: NDArray) -> Symbol:
    """Return the recorded computation of `x` as a symbol.

    Its variables are "var0", "var1" and so on: one for each array with a gradient attached, and one
    for each use of any other.
    """
    return Symbol((_tape.as_graph(x),))


def _head_gradients(heads: Sequence[NDArray], given: _HeadGradients) -> list[NDArray | None]:
    return [None] * len(heads) if given is None else list(_as_list(given))
