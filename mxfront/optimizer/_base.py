"""What every optimizer shares: the registry, rates, decay, counts and float32 master weights."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import attrgetter
from types import NoneType
from typing import Any, ClassVar, TypeAlias, TypeVar

import numpy as np

from mxfront._core.errors import MXNetError
from mxfront._core.modes import modes
from mxfront._ops.registry import Operator
from mxfront.base import _as_list
from mxfront.lr_scheduler import LRScheduler
from mxfront.ndarray import NDArray, zeros
from mxfront.optimizer._stepping import OnePass, step
from mxfront.symbol import Symbol

Index: TypeAlias = Any  # A weight's number or name.
State: TypeAlias = Any  # Whatever `create_state` returns: most often None, an array or a tuple.
Weights: TypeAlias = NDArray | Sequence[NDArray]  # A list, if `aggregate_num` is above 0.

_Class = TypeVar("_Class", bound=type["Optimizer"])
_Item = TypeVar("_Item")


class Optimizer:
    """A rule that updates weights from their gradients.

    A subclass defines `create_state` and `update`. The latter calls `_update_count`, and takes
    its learning rate and weight decay from `_get_lr` and `_get_wd`.
    """

    opt_registry: ClassVar[dict[str, type["Optimizer"]]] = {}

    _RUNNING: ClassVar[tuple[str, ...]] = ()  # The attributes that change from step to step.
    _resumed_counts: Mapping[Index, int] = {}  # Where the counts of a device that is new begin.

    def __init__(
        self,
        rescale_grad: float = 1.0,
        param_idx2name: dict[Index, str] | None = None,
        wd: float = 0.0,
        clip_gradient: float | None = None,
        learning_rate: float | None = None,
        lr_scheduler: LRScheduler | None = None,
        sym: Symbol | None = None,
        begin_num_update: int = 0,
        multi_precision: bool = False,
        param_dict: dict[Index, Any] | None = None,
    ) -> None:
        if not isinstance(param_idx2name, dict | None):
            raise AssertionError(f"expected a dict for param_idx2name, got {param_idx2name!r}")
        if lr_scheduler is not None and learning_rate is not None:
            lr_scheduler.base_lr = learning_rate
        self.lr: Any = 0.01 if learning_rate is None and lr_scheduler is None else learning_rate
        self.lr_scheduler, self.wd = lr_scheduler, wd
        self.rescale_grad, self.clip_gradient = rescale_grad, clip_gradient
        self.multi_precision = multi_precision
        self.allow_np_array = modes.np_array  # Programs read it; such arrays are always allowed.
        self.aggregate_num = 0  # If above 0, `update` takes lists of weights.
        self.num_update = self.begin_num_update = begin_num_update
        self._all_index_update_counts: dict[int, dict[Index, int]] = {}
        self._set_current_context(0)
        self.idx2name, self.param_dict = dict(param_idx2name or {}), param_dict or {}
        self.sym_info = () if sym is None else (sym.attr_dict(), sym.list_arguments())
        self.set_lr_mult({})
        self.set_wd_mult({})

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "param_dict"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # The first two are missing from the files of MXNet's earlier releases.
        self._all_index_update_counts = {0: state.get("_index_update_count", {})}
        self.aggregate_num = 0
        vars(self).update(state, param_dict={})

    @staticmethod
    def register(klass: _Class) -> _Class:
        """Let `create` make a class by its name, in any case. This serves as a decorator."""
        if not isinstance(klass, type):
            raise AssertionError(f"expected a class to register, got {klass!r}")
        name = klass.__name__.lower()
        if earlier := Optimizer.opt_registry.get(name):
            warnings.warn(f"{klass} replaces {earlier} as the optimizer {name!r}", stacklevel=2)
        Optimizer.opt_registry[name] = klass
        return klass

    @staticmethod
    def create_optimizer(name: str, **kwargs: Any) -> "Optimizer":
        """Make a registered optimizer from its name and its constructor's arguments."""
        known = Optimizer.opt_registry
        if name.lower() not in known:
            raise ValueError(
                f"no optimizer is named {name!r}; there are {', '.join(sorted(known))}"
            )
        return known[name.lower()](**kwargs)

    @property
    def learning_rate(self) -> float:
        """The rate at present, before any weight's multiplier."""
        return self.lr if self.lr_scheduler is None else self.lr_scheduler(self.num_update)

    def set_learning_rate(self, lr: float) -> None:
        """Change the rate, unless a scheduler sets it."""
        if self.lr_scheduler is not None:
            raise UserWarning("the learning rate cannot be set, since lr_scheduler decides it")
        self.lr = lr

    def set_lr_scale(self, args_lrscale: object) -> None:
        """Raise: `set_lr_mult` has taken this method's place."""
        raise DeprecationWarning("call set_lr_mult instead of set_lr_scale")

    def set_lr_mult(self, args_lr_mult: dict[Index, float]) -> None:
        """Set the rate's multipliers, by name or index, over those in the symbol's attributes."""
        self.lr_mult = {**self._annotated("__lr_mult__"), **args_lr_mult}

    def set_wd_mult(self, args_wd_mult: dict[Index, float]) -> None:
        """Like `set_lr_mult`, for weight decay. By default only weights and gammas decay."""
        exempt = {name: 0.0 for name in self.idx2name.values() if not name.endswith(self._DECAYING)}
        self.wd_mult = {**exempt, **self._annotated("__wd_mult__"), **args_wd_mult}

    _DECAYING: ClassVar[tuple[str, ...]] = ("_weight", "_gamma")

    def _annotated(self, key: str) -> dict[Index, float]:
        attrs, names = self.sym_info or ({}, ())
        return {name: float(attrs[name][key]) for name in names if key in attrs.get(name, ())}

    def create_state(self, index: Index, weight: NDArray) -> State:
        """Return what `update` keeps for a weight from step to step, such as its momentum."""

    def update(self, index: Index, weight: NDArray, grad: NDArray, state: State) -> None:
        """Take one step, changing `weight` and `state` in place."""
        raise NotImplementedError(f"{type(self).__name__} does not define update")

    def create_state_multi_precision(self, index: Index, weight: NDArray) -> State:
        """Like `create_state`. With `multi_precision`, a float16 weight gets a float32 copy too."""
        if self._has_master(weight):
            master = weight.astype(np.float32)
            return master, self.create_state(index, master)
        if weight._type is np.float16:
            warnings.warn(
                "updates in float16 lose small steps: give the optimizer multi_precision=True",
                stacklevel=2,
            )
        return self.create_state(index, weight)

    def update_multi_precision(
        self, index: Index, weight: NDArray, grad: NDArray, state: State
    ) -> None:
        """Like `update`, for a state from `create_state_multi_precision`."""
        if self.multi_precision and self._has_master(weight):
            master, own = state
            self.update(index, master, grad.astype(np.float32), own)
            master.copyto(weight)
        else:
            self.update(index, weight, grad, state)

    def _has_master(self, weight: NDArray) -> bool:
        return self.multi_precision and weight._type is np.float16

    def _set_current_context(self, device_id: int) -> None:
        """Choose whose updates are counted: each device has counts of its own."""
        if device_id not in self._all_index_update_counts:
            self._all_index_update_counts[device_id] = dict(self._resumed_counts)
        self._index_update_count = self._all_index_update_counts[device_id]

    def _running(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._RUNNING}

    def _progress(self) -> dict[str, Any]:
        """Return how far the training has come, whatever the devices and the settings."""
        counts: dict[Index, int] = {}
        for each in self._all_index_update_counts.values():
            counts |= {index: max(count, counts.get(index, 0)) for index, count in each.items()}
        return {"counts": counts, "num_update": self.num_update, **self._running()}

    def _resume(self, progress: Mapping[str, Any]) -> None:
        """Have every device go on from what `_progress` returned."""
        vars(self).update({name: progress[name] for name in self._RUNNING if name in progress})
        self.num_update, self._resumed_counts = progress["num_update"], progress["counts"]
        self._all_index_update_counts = {}
        self._set_current_context(0)

    def _repeating(self, contexts: Iterable[_Item]) -> Iterator[_Item]:
        """Yield what belongs to each context, so that all take one step from the same start."""
        start = {name: x for name, x in self._running().items() if not isinstance(x, dict)}
        for each in contexts:
            vars(self).update(start)
            yield each

    def _update_count(self, index: Index) -> None:
        """Count an update of one weight, or of each in a list."""
        counts = self._index_update_count
        for each in _as_list(index):
            count = counts[each] = counts.get(each, self.begin_num_update) + 1
            if count > self.num_update:
                self.num_update = count

    def _get_lrs(self, indices: Sequence[Index]) -> list[float]:
        rate = self.lr if self.lr_scheduler is None else self.lr_scheduler(self.num_update)
        return self._multiplied(rate, "lr_mult", indices)

    def _get_wds(self, indices: Sequence[Index]) -> list[float]:
        return self._multiplied(self.wd, "wd_mult", indices)

    def _get_lr(self, index: Index) -> float:
        return self._get_lrs([index])[0]

    def _get_wd(self, index: Index) -> float:
        return self._get_wds([index])[0]

    def _multiplied(self, value: float, kind: str, indices: Sequence[Index]) -> list[float]:
        parameters, given, names = self.param_dict, getattr(self, kind), self.idx2name
        return [
            value * getattr(parameters[index], kind)
            if index in parameters
            else value * given.get(index if index in given else names.get(index), 1.0)
            for index in indices
        ]

    def _begin_step(self, index: Index) -> dict[str, Any]:
        """Count an update, and return the attributes that all update operators take."""
        self._update_count(index)
        return self._step_attributes(self._get_lr(index), self._get_wd(index))

    def _step_attributes(self, lr: float, wd: float) -> dict[str, Any]:
        return {
            "lr": float(lr),
            "wd": float(wd),
            "rescale_grad": float(self.rescale_grad),
            "clip_gradient": float(self.clip_gradient or -1),
        }

    def _update_all(
        self, indices: Sequence[Index], weights: Sequence[NDArray], grads: Any, states: list[State]
    ) -> bool:
        """Do in one call what updating the weights in turn would; or nothing, and return False."""
        return False


class Ruled(Optimizer):
    """An optimizer whose step is one update operator."""

    _OPERATORS: ClassVar[tuple[Operator, ...]]  # One for each number of arrays in a state.
    _update_impl: Any = None  # Only a `Batched` one has this hook.

    def update(self, index: Index, weight: NDArray, grad: NDArray, state: State) -> None:
        self._step(index, weight, grad, state, self._begin_step(index))

    def _step(
        self, index: Index, weight: NDArray, grad: NDArray, state: State, attrs: dict[str, Any]
    ) -> None:
        arrays = () if state is None else _as_list(state)
        if not (operator := self._operator_for(len(arrays))):
            raise MXNetError(
                f"{type(self).__name__} has no use for a state of {len(arrays)} arrays"
            )
        self._complete(attrs, self._index_update_count[index], len(arrays))
        step(operator, weight, grad, arrays, attrs)

    def _operator_for(self, arrays: int) -> Operator | None:
        for operator in self._OPERATORS:
            if len(operator.inputs) == 2 + arrays:
                return operator
        return None

    def _complete(self, attrs: dict[str, Any], t: int, arrays: int) -> None:
        """Turn `_step_attributes` into the operator's, for a weight's step number `t`."""
        raise NotImplementedError

    def _update_all(
        self, indices: Sequence[Index], weights: Sequence[NDArray], grads: Any, states: list[State]
    ) -> bool:
        if _hooks_of(type(self)) not in _OWN_HOOKS or not vars(self).keys().isdisjoint(_HOOKS):
            return False  # Other code expects to see each weight.
        count, arrays = len(indices), _by_place(states)
        if arrays is None or not (operator := self._operator_for(each := len(arrays) // count)):
            return False
        counts, first = self._index_update_count, self.begin_num_update
        steps = {index: counts.get(index, first) + 1 for index in indices}
        latest = max(self.num_update, *steps.values())
        if len(steps) < count or latest > max(self.num_update, steps[indices[0]]):
            return False  # The counts, and so the schedule, would move on between two weights.
        one_pass = OnePass.over(operator, [*weights, *grads, *arrays], count)
        if one_pass is None:
            return False
        counts.update(steps)
        self.num_update = latest
        lrs, wds = map(float, self._get_lrs(indices)), map(float, self._get_wds(indices))
        known: dict[tuple[float, float, int], Any] = {}  # Most weights have the same numbers.
        numbers = []
        for key in zip(lrs, wds, steps.values(), strict=False):
            if key not in known or self._RUNNING:
                attrs = self._step_attributes(key[0], key[1])
                self._complete(attrs, key[2], each)
                known[key] = one_pass.numbers(attrs)
            numbers.append(known[key])
        one_pass.take(numbers)
        return True


def _by_place(states: list[State]) -> list[NDArray] | None:
    """Return the first array of each state, then the second and so on, if all have one form."""
    kinds = set(map(type, states))
    if kinds == {tuple} and len(set(map(len, states))) == 1:
        states = [array for place in zip(*states, strict=False) for array in place]
        kinds = set(map(type, states))
    elif kinds == {NoneType}:
        return []
    return states if kinds == {NDArray} else None


class Batched(Ruled):
    """An optimizer whose `update` takes one weight, or a list in each of its arguments."""

    _MASTER_FIRST: ClassVar[bool] = False  # Where saved states have the float32 copy.

    def create_state_multi_precision(self, index: Index, weight: NDArray) -> State:
        state = super().create_state_multi_precision(index, weight)
        return state[::-1] if self._has_master(weight) and not self._MASTER_FIRST else state

    def update(self, index: Index, weight: Weights, grad: Weights, state: State) -> None:
        self._update_impl(index, weight, grad, state)

    def update_multi_precision(
        self, index: Index, weight: Weights, grad: Weights, state: State
    ) -> None:
        self._update_impl(index, weight, grad, state, self.multi_precision)

    def _update_impl(
        self, indices: Any, weights: Any, grads: Any, states: Any, multi_precision: bool = False
    ) -> None:
        if not isinstance(indices, list | tuple):
            indices, weights, grads, states = [indices], [weights], [grads], [states]
        self._update_count(indices)
        every = map(self._step_attributes, self._get_lrs(indices), self._get_wds(indices))
        for index, weight, grad, state, attrs in zip(
            indices, weights, grads, states, every, strict=True
        ):
            if multi_precision and weight._type is np.float16:
                master, own = state if self._MASTER_FIRST else state[::-1]
                self._step(index, master, grad.astype(np.float32), own, attrs)
                master.copyto(weight)
            else:
                self._step(index, weight, grad, state, attrs)


# The methods by which a subclass can take part in the update of each weight.
_HOOKS = (
    *("update", "update_multi_precision", "_update_impl", "_step", "_update_count"),
    *("_get_lr", "_get_lrs", "_get_wd", "_get_wds"),
)
_hooks_of = attrgetter(*_HOOKS)
_OWN_HOOKS = _hooks_of(Ruled), _hooks_of(Batched)


def blank(weight: NDArray) -> NDArray:
    """Return a state of zeros for a weight."""
    return zeros(weight.shape, weight.context, weight.dtype)


def blanks(weight: NDArray, count: int) -> tuple[NDArray, ...]:
    """Return several states of zeros for a weight."""
    return tuple(blank(weight) for _ in range(count))


register = Optimizer.register
create = Optimizer.create_optimizer
