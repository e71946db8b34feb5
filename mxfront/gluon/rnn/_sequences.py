"""Sequences, as one tensor or as a list of steps, and the states that go with them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from operator import methodcaller
from typing import Any

from mxfront import ndarray, symbol
from mxfront._faces import in_mode, is_numpy
from mxfront._modes import modes
from mxfront.gluon._nesting import nested
from mxfront.ndarray import NDArray
from mxfront.symbol import Symbol


def is_merged(sequence: Any) -> bool:
    """Say whether a sequence is one tensor."""
    return isinstance(sequence, NDArray | Symbol)


def first(sequence: Any) -> Any:
    """Return a sequence if it is one tensor, else its first step."""
    return sequence if is_merged(sequence) else sequence[0]


def namespace(sequence: Any) -> Any:
    """Return the `F` that works on a sequence."""
    return symbol if isinstance(first(sequence), Symbol) else ndarray


def split(sequence: Any, length: int, axis: int) -> list[Any]:
    """Return the steps of a merged sequence."""
    steps = namespace(sequence).split(sequence, axis=axis, num_outputs=length, squeeze_axis=True)
    return [steps] if isinstance(steps, NDArray) else list(steps)


def stack(steps: Sequence[Any], axis: int) -> Any:
    """Return steps as one tensor."""
    return namespace(steps).stack(*steps, axis=axis)


def arrange(
    length: int | None,
    sequence: Any,
    axis: int,
    merge: bool | None,
    join: Callable[[Sequence[Any], int], Any] = stack,
) -> Any:
    """Return a sequence with time on `axis` merged, as a list or, if `merge` is None, as it is."""
    if sequence is None:
        raise AssertionError("unroll needs its inputs: a tensor, or a list with one for each step")
    if not is_merged(sequence):
        _check_length(length, len(sequence))
        return join(sequence, axis) if merge else sequence
    if merge is None or merge:
        return sequence
    if isinstance(sequence, NDArray):
        _check_length(length, sequence.shape[axis])
        return split(sequence, sequence.shape[axis], axis)
    if len(sequence) != 1 or length is None:
        raise AssertionError("only a symbol with one output and a given length splits into steps")
    return split(sequence, length, axis)


def _check_length(expected: int | None, actual: int) -> None:
    if expected not in (None, actual):
        raise AssertionError(f"expected a sequence of {expected} steps, got {actual}")


def format_sequence(
    length: int | None, inputs: Any, layout: str, merge: bool | None, in_layout: str | None = None
) -> tuple[Any, int, Any, int]:
    """Return `inputs` arranged, the time axis, `F`, and the batch size (unknown for symbols)."""
    axis, in_axis = layout.find("T"), (in_layout or layout).find("T")
    result = arrange(length, inputs, in_axis, merge)
    F, batch_size = namespace(inputs), -1 if modes.np_shape else 0
    if F is ndarray:
        batch_axis = (in_layout or layout).find("N") if is_merged(inputs) else 0
        batch_size = first(inputs).shape[batch_axis]
    if is_merged(result) and axis != in_axis:
        result = F.swapaxes(result, dim1=axis, dim2=in_axis)
    return result, axis, F, batch_size


def get_begin_state(cell: Any, F: Any, begin_state: Any, inputs: Any, batch_size: int) -> Any:
    """Return `begin_state` or, for None, the cell's zero states on the context of `inputs`."""
    if begin_state is not None:
        return begin_state
    model = first(inputs)
    with model.context if F is ndarray else nullcontext():
        states = cell.begin_state(func=F.zeros, batch_size=batch_size)
    return nested(methodcaller("as_np_ndarray"), states) if is_numpy(model) else states


def mask_sequence(
    F: Any, data: Any, length: int, valid_length: Any, time_axis: int, merge: bool | None
) -> Any:
    """Return a sequence with zeros after each sample's `valid_length` steps."""
    whole = arrange(length, data, time_axis, merge=True)
    masked = F.SequenceMask(whole, valid_length, use_sequence_length=True, axis=time_axis)
    return masked if merge else split(masked, length, time_axis)


def reverse_steps(sequences: Sequence[Any], unroll_step: int, valid_length: Any = None) -> Any:
    """Return a list of steps backwards; with `valid_length`, each sample's padding stays last."""
    if valid_length is None:
        return list(reversed(sequences))
    F = namespace(sequences)
    whole = F.SequenceReverse(stack(sequences, 0), valid_length, use_sequence_length=True)
    return split(whole, unroll_step, 0)


def side_by_side(left: Any, right: Any, prefix: str) -> Any:
    """Join the features of two sequences, which are both merged or both lists."""
    F = namespace(left)
    if is_merged(left):
        return F.concat(left, right, dim=2, name=f"{prefix}out")
    pairs = enumerate(zip(left, right, strict=True))
    return [F.concat(*pair, dim=1, name=f"{prefix}t{time}") for time, pair in pairs]


def scan(cell: Any, steps: Iterable[Any], states: Any) -> tuple[list[Any], list[Any]]:
    """Step a cell through a sequence, and return its output and its states after each step."""
    outputs, history = [], []
    for step in steps:
        output, states = cell(step, states)
        outputs.append(output)
        history.append(states)
    return outputs, history


def deal(states: Sequence[Any], counts: Iterable[int]) -> Iterator[Any]:
    """Yield each cell's share of the flat list of several cells' states."""
    start = 0
    for count in counts:
        yield states[start : start + count]
        start += count


def step_stack(shares: Iterable[tuple[Any, Any]], inputs: Any) -> tuple[Any, list[Any]]:
    """Run one step of cells, given with their states, of which each feeds the next."""
    after = []
    for cell, before in shares:
        inputs, states = cell(inputs, before)
        after += states
    return inputs, after


def unroll_stack(
    shares: Sequence[tuple[Any, Any]], length: int, inputs: Any, merge: bool | None, **options: Any
) -> tuple[Any, list[Any]]:
    """Like `step_stack`, with each cell unrolled over the whole sequence in turn."""
    after = []
    for depth, (cell, before) in enumerate(shares, 1):
        merging = merge if depth == len(shares) else None
        inputs, states = cell.unroll(
            length, inputs=inputs, begin_state=before, merge_outputs=merging, **options
        )
        after += states
    return inputs, after


def check_unmodified(cell: Any) -> None:
    """Refuse a cell that a modifier has taken over."""
    if cell._modified:
        raise AssertionError("this cell is inside a modifier, such as ZoneoutCell: use that one")


def new_states(
    cell: Any, infos: Iterable[dict[str, Any] | None], func: Any, options: dict[str, Any]
) -> list[Any]:
    """Make a state for each description with `func`, numbered on from the cell's last."""
    check_unmodified(cell)
    states = []
    for info in infos:
        cell._init_counter += 1
        name = f"{cell._prefix}begin_state_{cell._init_counter}"
        states.append(new_state(func, name, {**(info or {}), **options}))
    return states


def new_state(func: Any, name: str, options: dict[str, Any]) -> Any:
    """Make one state. A function of `mx.np` takes no name and no layout."""
    if (getattr(func, "__module__", None) or "").startswith("mxfront.numpy"):
        return func(**{key: value for key, value in options.items() if key != "__layout__"})
    return nested(in_mode, func(name=name, **options))


@contextmanager
def unlocked(cell: Any) -> Iterator[Any]:
    """Let a modifier use the cell that it wraps, which refuses everyone else."""
    cell._modified = False
    try:
        yield cell
    finally:
        cell._modified = True
