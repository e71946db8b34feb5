"""An optimizer together with the states of the weights that it updates."""

import copy
import pickle
from collections import OrderedDict
from collections.abc import Callable, Collection, Mapping
from typing import Any

from mxfront._core.devices import Context
from mxfront._core.dialects import is_numpy
from mxfront._core.errors import MXNetError
from mxfront._formats import checkpoint, files
from mxfront.base import _as_list
from mxfront.ndarray import NDArray
from mxfront.optimizer._base import Index, Optimizer, State, Weights
from mxfront.optimizer._unpickling import check_loadable, take_dropped, unpickled

# Given the keys in a file and its notes, returns the key there for each key in use here.
Matcher = Callable[[Collection[Index], Mapping[str, Any]], Mapping[Index, Index] | None]


class Updater:
    """Call it with (index, grad, weight), or a list of each. It makes states as it needs them."""

    # After a load, the file's key for each of ours, and its progress. MXNet's programs expect the
    # file's own keys in `states` until the first update.
    _unmatched: tuple[Mapping[Index, Index], Any] | None = None

    def __init__(self, optimizer: Optimizer) -> None:
        self.optimizer = optimizer
        self.states: dict[Index, Any] = {}
        self.states_synced: dict[Index, bool] = {}  # False until a loaded state has been placed.
        self.aggregate_updates = optimizer.aggregate_num > 0

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, states_synced={})  # The pickle of an array has no context.

    def __call__(self, index: Index, grad: Weights, weight: Weights) -> None:
        indices, grads, weights = _as_list(index), _as_list(grad), _as_list(weight)
        if not indices:
            return
        self._match_keys()
        optimizer, known, synced = self.optimizer, self.states, self.states_synced
        optimizer._set_current_context(weights[0]._context.device_id)
        states = [
            known[key] if key in known and synced.get(key) else self._state(key, each)
            for key, each in zip(indices, weights, strict=False)
        ]
        if len(indices) == len(grads) == len(weights) and optimizer._update_all(
            indices, weights, grads, states
        ):
            return
        if is_numpy(weights[0]):  # Optimizers, users' too, are written for `mx.nd`.
            grads, weights = ([x.as_nd_ndarray() for x in each] for each in (grads, weights))
        if self.aggregate_updates:
            self._in_batches([indices, weights, grads, states])
        else:
            for arguments in zip(indices, weights, grads, states, strict=True):
                optimizer.update_multi_precision(*arguments)

    def _in_batches(self, columns: list[Any]) -> None:
        """Update at most `aggregate_num` weights at a time, all of one dtype."""
        by_dtype: dict[Any, list[Any]] = {}
        for row in zip(*columns, strict=True):
            by_dtype.setdefault(row[1].dtype, []).append(row)
        size = self.optimizer.aggregate_num
        for rows in by_dtype.values():
            for start in range(0, len(rows), size):
                batch: list[Any] = list(zip(*rows[start : start + size], strict=True))
                self.optimizer.update_multi_precision(*batch)

    def _state(self, index: Index, weight: NDArray) -> State:
        """Make a weight's state, or move the one that was loaded to its context."""
        if index not in self.states:
            own = weight.as_nd_ndarray()
            self.states[index] = self.optimizer.create_state_multi_precision(index, own)
        else:
            self.states[index] = self.sync_state_context(self.states[index], weight.context)
        self.states_synced[index] = True
        return self.states[index]

    def sync_state_context(self, state: State, context: Context) -> State:
        """Return a state with all its arrays on `context`."""
        if isinstance(state, NDArray):
            return state.as_in_context(context)
        if isinstance(state, tuple):
            parts = [self.sync_state_context(part, context) for part in state]
            return getattr(type(state), "_make", tuple)(parts)
        if isinstance(state, list):
            return [self.sync_state_context(part, context) for part in state]
        members = state if isinstance(state, dict) else getattr(state, "__dict__", None)
        for name, part in list(members.items()) if isinstance(members, dict) else ():
            if isinstance(part, NDArray | tuple | list | dict):
                members[name] = self.sync_state_context(part, context)  # type: ignore[index]
        return state

    def get_states(self, dump_optimizer: bool = False) -> bytes:
        """Return the states and the counts of updates as a pickle.

        `dump_optimizer` adds the optimizer, with its settings and its schedule.
        """
        return self._pickled(dump_optimizer, {})

    def set_states(self, states: bytes) -> None:
        """Take what `get_states` returned, here or in MXNet. No code in it is run."""
        self._restore(states, "the optimizer states")

    def _pickled(self, dump_optimizer: bool, notes: Mapping[str, Any]) -> bytes:
        # With the notes as its attributes, it is still the dict that MXNet's programs expect.
        states = OrderedDict(self.states)
        vars(states).update(notes, progress=None if dump_optimizer else self.optimizer._progress())
        content = (states, self.optimizer) if dump_optimizer else states
        check_loadable(content, self.optimizer)
        return pickle.dumps(content, 4)

    def _restore(self, data: bytes, source: str, keys: Matcher | None = None) -> None:
        live = self.optimizer
        match unpickled(data, f"cannot load {source}", (live, self.states)):
            case dict() as states:
                optimizer = live
            case (dict() as states, Optimizer() as optimizer):
                take_dropped(optimizer, live)
                take_dropped(optimizer.lr_scheduler, live.lr_scheduler)
                optimizer.param_dict = live.param_dict
            case other:
                raise MXNetError(f"cannot load {source}: it holds a {type(other).__name__}")
        notes: dict[str, Any] = getattr(states, "__dict__", {})
        progress = notes.get("progress") if optimizer is live else optimizer._progress()
        sources = keys and keys(states.keys(), notes)
        if progress:
            if optimizer is live and live.begin_num_update:  # The program keeps count itself.
                progress |= {"num_update": live.num_update, "counts": {}}
            optimizer._resume(progress)
        self.optimizer, self.aggregate_updates = optimizer, optimizer.aggregate_num > 0
        self.states, self.states_synced = dict(states), dict.fromkeys(states, False)
        self._unmatched = None if sources is None else (sources, progress)

    def _match_keys(self) -> None:
        """Put what was loaded under the keys that are in use here."""
        if self._unmatched:
            (sources, progress), self._unmatched = self._unmatched, None
            self.states, self.states_synced = _rekeyed(self.states, sources), {}
            if progress:
                self.optimizer._resume({k: _rekeyed(v, sources) for k, v in progress.items()})

    def _save(self, file: files.PathOrFile, dump_optimizer: bool, **notes: Any) -> None:
        data = self._pickled(dump_optimizer, notes)
        with files.replacing(file) as stream:
            stream.write(data)


def _rekeyed(table: Any, sources: Mapping[Index, Index]) -> Any:
    if not isinstance(table, dict):
        return table
    return {new: copy.deepcopy(table[old]) for new, old in sources.items() if old in table}


def _read(file: files.PathOrFile) -> bytes:
    with files.opened(checkpoint.companion(file)) as stream:
        return stream.read()


def load_states(
    file: files.PathOrFile, updaters: list[Updater], keys: Matcher | None = None
) -> None:
    """Give each updater its own copy of the states in a file, and all of them one optimizer."""
    data = _read(file)
    for updater in updaters:
        updater._restore(data, files.describe(file), keys)
        updater.optimizer = updaters[0].optimizer


def read_notes(file: files.PathOrFile, live: Optimizer) -> dict[str, Any]:
    """Return the notes that were saved with the states of an optimizer like `live`."""
    content = unpickled(_read(file), f"cannot load {files.describe(file)}", live)
    return getattr(content[0] if isinstance(content, tuple) else content, "__dict__", {})


def get_updater(optimizer: Optimizer) -> Updater:
    """Return a new `Updater` for an optimizer."""
    return Updater(optimizer)
