"""Sequences, as one tensor or as a list of steps, and the states that go with them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any, NamedTuple, Protocol, TypeAlias

from mxfront._core.dialects import in_mode, is_numpy
from mxfront._core.modes import modes
from mxfront.gluon._nesting import nested, to_numpy
from mxfront.gluon._types import ND, SYM, Namespace, Tensor
from mxfront.ndarray import NDArray

Series: TypeAlias = Tensor | Sequence[Tensor]  # The steps of a sequence, merged or apart.
States: TypeAlias = Sequence[Tensor]
StateInfo: TypeAlias = list[dict[str, Any]]
StateMaker: TypeAlias = Callable[..., Any]  # Such as `mx.nd.zeros`.
Result: TypeAlias = tuple[Any, Any]  # What a cell gave, and its states after that.


class Cell(Protocol):
    """What the cells of Gluon and of `mx.rnn` have in common."""

    _prefix: str
    _init_counter: int
    _modified: bool

    def __call__(self, *args: Any, **kwargs: Any) -> Any: ...
    def begin_state(self, *args: Any, **kwargs: Any) -> list[Any]: ...
    def unroll(self, *args: Any, **kwargs: Any) -> Result: ...


def first(series: Series) -> Tensor:
    """Return a sequence if it is one tensor, else its first step."""
    return series if isinstance(series, Tensor) else series[0]


def namespace(series: Series) -> Namespace:
    """Return the `F` that works on a sequence."""
    return ND if isinstance(first(series), NDArray) else SYM


def stack(steps: Sequence[Tensor], axis: int) -> Tensor:
    """Return steps as one tensor."""
    return namespace(steps).stack(*steps, axis=axis)


def _split(whole: Tensor, length: int, axis: int) -> list[Tensor]:
    steps = namespace(whole).split(whole, axis=axis, num_outputs=length, squeeze_axis=True)
    return [steps] if isinstance(steps, NDArray) else list(steps)


def arrange(
    length: int | None,
    series: Series | None,
    axis: int,
    merge: bool | None,
    join: Callable[[Sequence[Tensor], int], Tensor] = stack,
) -> Any:
    """Return a sequence with time on `axis` merged, as a list or, if `merge` is None, as it is."""
    if series is None:
        raise AssertionError("unroll needs its inputs: a tensor, or a list with one for each step")
    if not isinstance(series, Tensor):
        _check_length(length, len(series))
        return join(series, axis) if merge else series
    if merge is None or merge:
        return series
    if isinstance(series, NDArray):
        _check_length(length, series.shape[axis])
        return _split(series, series.shape[axis], axis)
    if len(series) != 1 or length is None:
        raise AssertionError("only a symbol with one output and a given length splits into steps")
    return _split(series, length, axis)


def _check_length(expected: int | None, actual: int) -> None:
    if expected not in (None, actual):
        raise AssertionError(f"expected a sequence of {expected} steps, got {actual}")


def format_sequence(
    length: int | None,
    inputs: Series,
    layout: str,
    merge: bool | None,
    in_layout: str | None = None,
) -> tuple[Any, int, Namespace, int]:
    """Return `inputs` arranged, the time axis, `F`, and the batch size (unknown for symbols)."""
    axis, in_axis = layout.find("T"), (in_layout or layout).find("T")
    result = arrange(length, inputs, in_axis, merge)
    F, batch_size = namespace(inputs), -1 if modes.np_shape else 0
    if isinstance(sample := first(inputs), NDArray):
        batch_size = sample.shape[(in_layout or layout).find("N") if sample is inputs else 0]
    if axis != in_axis and isinstance(result, Tensor):
        result = F.swapaxes(result, dim1=axis, dim2=in_axis)
    return result, axis, F, batch_size


def get_begin_state(
    cell: Any, F: Namespace, begin_state: Any, inputs: Series, batch_size: int
) -> Any:
    """Return `begin_state` or, for None, zero states with the context and dialect of `inputs`."""
    if begin_state is not None:
        return begin_state
    sample = first(inputs)
    with sample.context if isinstance(sample, NDArray) else nullcontext():
        states = cell.begin_state(func=F.zeros, batch_size=batch_size)
    return nested(to_numpy, states) if is_numpy(sample) else states


def mask_sequence(
    F: Namespace,
    data: Series,
    length: int,
    valid_length: Tensor,
    time_axis: int,
    merge: bool | None,
) -> Series:
    """Return a sequence with zeros after each sample's `valid_length` steps."""
    whole = arrange(length, data, time_axis, merge=True)
    masked = F.SequenceMask(whole, valid_length, use_sequence_length=True, axis=time_axis)
    return masked if merge else _split(masked, length, time_axis)


def reverse_steps(
    sequences: Sequence[Tensor], unroll_step: int, valid_length: Tensor | None = None
) -> list[Tensor]:
    """Return a list of steps backwards; with `valid_length`, each sample's padding stays last."""
    if valid_length is None:
        return list(reversed(sequences))
    F = namespace(sequences)
    whole = F.SequenceReverse(stack(sequences, 0), valid_length, use_sequence_length=True)
    return _split(whole, unroll_step, 0)


def side_by_side(left: Series, right: Series, prefix: str) -> Series:
    """Join the features of two sequences, which are both merged or both lists."""
    F = namespace(left)
    if isinstance(left, Tensor):
        return F.concat(left, right, dim=2, name=f"{prefix}out")
    pairs = enumerate(zip(left, right, strict=True))
    return [F.concat(*pair, dim=1, name=f"{prefix}t{time}") for time, pair in pairs]


class Unrolling(NamedTuple):
    """What a call of `unroll` asks for, besides its inputs and states."""

    length: int
    layout: str
    merge: bool | None
    options: dict[str, Any]  # For the `unroll` of inner cells. Gluon's take `valid_length`.
    join: Callable[[Sequence[Tensor], int], Tensor] = stack

    @property
    def axis(self) -> int:
        """The axis of time."""
        return self.layout.find("T")

    def arranged(self, series: Series, merge: bool | None) -> Any:
        """Return a sequence merged, as a list or, if `merge` is None, as it is."""
        return arrange(self.length, series, self.axis, merge, self.join)

    def masked(self, series: Series, merge: bool) -> Series:
        """Apply `mask_sequence`, if there are lengths."""
        if (lengths := self.options.get("valid_length")) is None:
            return series
        return mask_sequence(namespace(series), series, self.length, lengths, self.axis, merge)

    def by_steps(self, cell: Cell, steps: Sequence[Tensor], states: States) -> Result:
        """Step a cell through a sequence. With lengths, a sample's states are those at its end."""
        outputs, history = [], []
        for step in steps:
            output, states = cell(step, states)
            outputs.append(output)
            history.append(states)
        if (lengths := self.options.get("valid_length")) is not None:
            last = partial(namespace(steps).SequenceLast, use_sequence_length=True)
            states = [last(stack(each, 0), lengths) for each in zip(*history, strict=True)]
        return self.arranged(self.masked(outputs, True), self.merge), states

    def with_residual(
        self, cell: Cell, inputs: Series, states: States | None, add: Callable[..., Tensor]
    ) -> Result:
        """Unroll the cell inside a modifier, and `add` the inputs to its outputs."""
        with unlocked(cell):
            outputs, after = self.through(cell, inputs, states, self.merge)
        merged = isinstance(outputs, Tensor)
        inputs = self.masked(self.arranged(inputs, merged), merged)
        if merged:
            return add(outputs, inputs), after
        return [add(*pair) for pair in zip(outputs, inputs, strict=True)], after

    def through(self, cell: Cell, inputs: Series, states: Any, merge: bool | None) -> Result:
        """Unroll an inner cell."""
        options = {"layout": self.layout, "merge_outputs": merge, **self.options}
        return cell.unroll(self.length, inputs=inputs, begin_state=states, **options)

    def through_stack(self, shares: Sequence[tuple[Cell, States]], inputs: Series) -> Result:
        """Like `step_stack`, with each cell unrolled over the whole sequence in turn."""
        after = []
        for depth, (cell, before) in enumerate(shares, 1):
            merge = self.merge if depth == len(shares) else None
            inputs, states = self.through(cell, inputs, before, merge)
            after += states
        return inputs, after


def deal(states: States, counts: Iterable[int]) -> Iterator[States]:
    """Yield each cell's share of the flat list of several cells' states."""
    start = 0
    for count in counts:
        yield states[start : start + count]
        start += count


def step_stack(shares: Iterable[tuple[Cell, States]], inputs: Tensor) -> Result:
    """Run one step of cells, given with their states, of which each feeds the next."""
    after = []
    for cell, before in shares:
        inputs, states = cell(inputs, before)
        after += states
    return inputs, after


def check_unmodified(cell: Cell) -> None:
    """Refuse a cell that a modifier has taken over."""
    if cell._modified:
        raise AssertionError("this cell is inside a modifier, such as ZoneoutCell: use that one")


def new_states(
    cell: Cell, infos: Iterable[dict[str, Any] | None], func: StateMaker, options: dict[str, Any]
) -> list[Any]:
    """Make a state for each description with `func`, numbered on from the cell's last."""
    check_unmodified(cell)
    states = []
    for info in infos:
        cell._init_counter += 1
        name = f"{cell._prefix}begin_state_{cell._init_counter}"
        states.append(new_state(func, name, {**(info or {}), **options}))
    return states


def new_state(func: StateMaker, name: str, options: dict[str, Any]) -> Any:
    """Make one state. A function of `mx.np` takes no name and no layout."""
    if (getattr(func, "__module__", None) or "").startswith("mxfront.numpy"):
        return func(**{key: value for key, value in options.items() if key != "__layout__"})
    return nested(in_mode, func(name=name, **options))


@contextmanager
def unlocked(cell: Cell) -> Iterator[Cell]:
    """Let a modifier use the cell that it wraps, which refuses everyone else."""
    cell._modified = False
    try:
        yield cell
    finally:
        cell._modified = True
