"""Automatic differentiation: record operators on a tape, and run it backwards.

Each thread has its own recording and training modes.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import TypeAlias

from mxfront._core.errors import MXNetError
from mxfront._core.modes import modes, switched
from mxfront.base import _as_list
from mxfront.ndarray import _tape
from mxfront.ndarray._calls import F, is_recorded
from mxfront.ndarray._function import Function
from mxfront.ndarray._scopes import leave_tape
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
    leave_tape()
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
    leave_tape()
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
        _tape.mark(variable, buffer, request).may_move = False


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
    nodes, wanted = _tape.recorded_nodes(arrays), _as_list(variables)
    reached = set(nodes)
    for position, variable in enumerate(wanted):
        if not is_recorded(variable) or variable._entry[0] not in reached:
            raise MXNetError(f"the heads were not recorded as depending on variable {position}")
    entries = [variable._entry for variable in wanted]
    retains = create_graph if retain_graph is None else retain_graph
    if not create_graph:
        leave_tape()
    with switched(recording=create_graph, training=train_mode):
        seeds = _head_gradients(arrays, head_grads)
        found = _tape.flow_back(nodes, arrays, seeds, set(entries), retains)
        # Adding zeros makes a new array, and keeps even a constant gradient on the tape.
        zeros = map(F.zeros_like, wanted)
        return [z + found[e] if e in found else z for e, z in zip(entries, zeros, strict=True)]


def get_symbol(x: NDArray) -> Symbol:
    """Return the recorded computation of `x` as a symbol.

    Its variables are "var0", "var1" and so on: one for each array with a gradient attached, and one
    for each use of any other.
    """
    copies, head = _tape.copied(x)
    operators = [node for node in copies.values() if node.operation]
    for position, node in enumerate(operators):
        node.name = f"node_{position}"
    read = [source for node in operators for source, _ in node.inputs] or [head[0]]
    for position, node in enumerate(dict.fromkeys(n for n in read if n.operation is None)):
        node.name = f"var{position}"
    return Symbol((head,))


def _head_gradients(heads: Sequence[NDArray], given: _HeadGradients) -> list[NDArray | None]:
    return [None] * len(heads) if given is None else list(_as_list(given))
