"""Applying an optimizer to a set of parameters, on one context or several."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from mxfront._core.devices import Context
from mxfront._formats.files import PathOrFile
from mxfront.gluon.parameter import Constant, Parameter, ParameterDict
from mxfront.kvstore import KVStore, KVStoreBase
from mxfront.kvstore._setup import _create_kvstore
from mxfront.ndarray import NDArray
from mxfront.ndarray._leaves import Leaf
from mxfront.optimizer import Optimizer, Updater, create
from mxfront.optimizer._updater import load_states

__all__ = ["Trainer"]

_Parameters = ParameterDict | dict[str, Parameter] | Sequence[Parameter]
_PLAIN = (Parameter, Constant)  # A subclass may have its own way to its arrays.


class Trainer:
    """Updates parameters from their gradients: call `step` after each `backward`.

    `optimizer` is an `Optimizer`, or its name with `optimizer_params`. On several contexts
    `kvstore` adds up the gradients. With `update_on_kvstore`, which is then the default, it also
    takes the one step whose result they all get.
    """

    _places: Mapping[str, int] = {}  # Each name's index, in the order in which they were given.

    def __init__(
        self,
        params: _Parameters,
        optimizer: str | Optimizer,
        optimizer_params: dict[str, Any] | None = None,
        kvstore: Any = "device",
        compression_params: dict[str, Any] | None = None,
        update_on_kvstore: bool | None = None,
    ) -> None:
        self._params = _listed(params)
        self._param2idx = {param.name: index for index, param in enumerate(self._params)}
        self._indices: dict[Parameter, int] = {}  # One that is listed twice is updated once.
        for index, param in enumerate(self._params):
            self._indices.setdefault(param, index)
        given = params.values() if isinstance(params, dict | ParameterDict) else params
        self._places = {param.name: self._indices[param] for param in given}
        self._contexts = _shared_contexts(self._params)
        if not isinstance(optimizer, Optimizer):
            optimizer = create(optimizer, **optimizer_params or {})
        elif optimizer_params:
            raise AssertionError("optimizer_params go with an optimizer's name, not an Optimizer")
        optimizer.param_dict = dict(enumerate(self._params))
        self._optimizer = optimizer
        self._updaters = [Updater(optimizer) for _ in range(len(self._contexts) or 1)]
        self._scale = optimizer.rescale_grad
        self._compression_params = compression_params
        self._kvstore_params = {"kvstore": kvstore, "update_on_kvstore": update_on_kvstore}
        self._kv_initialized = False
        self._kvstore: Any = None
        self._update_on_kvstore: bool | None = None
        self._params_to_init = list(self._indices)  # Those that the store does not know yet.

    @property
    def optimizer(self) -> Optimizer:
        """The optimizer. `load_states` replaces it."""
        return self._optimizer

    @property
    def learning_rate(self) -> Any:
        """The optimizer's rate at present."""
        return self._optimizer.learning_rate

    def set_learning_rate(self, lr: float) -> None:
        """Change the rate, unless a scheduler sets it."""
        self._optimizer.set_learning_rate(lr)

    def step(self, batch_size: float, ignore_stale_grad: bool = False) -> None:
        """Add up the contexts' gradients, divide them by `batch_size`, and update.

        A gradient that no `backward` has reached since the last step is an error, unless
        `ignore_stale_grad` says to leave its parameter alone.
        """
        self._optimizer.rescale_grad = self._scale / batch_size
        self._prepare()
        if not self._update_on_kvstore:
            self._allreduce_grads()
        self._update(ignore_stale_grad)

    def allreduce_grads(self) -> None:
        """Do the first half of `step`: give every context the sum of the gradients."""
        self._prepare_half("allreduce_grads")
        self._allreduce_grads()

    def update(self, batch_size: float, ignore_stale_grad: bool = False) -> None:
        """Do the second half of `step`, once the summed gradients have been clipped, say."""
        self._prepare_half("update")
        self._optimizer.rescale_grad = self._scale / batch_size
        self._update(ignore_stale_grad)

    def save_states(self, fname: PathOrFile) -> None:
        """Write the optimizer with its states, counts and schedule."""
        self._save_states(fname)

    def load_states(self, fname: PathOrFile) -> None:
        """Go on from what `save_states` wrote, here or in MXNet, on whatever contexts.

        No code in the file is run.
        """
        if updaters := self._keepers():
            load_states(fname, updaters, self._saved_indices)
            for updater in updaters:  # Now, before any of them has counted an update.
                updater._match_keys()
            self._optimizer = updaters[0].optimizer
        else:
            self._kvstore.load_optimizer_states(fname)

    def _save_states(self, fname: PathOrFile, **notes: Any) -> None:
        if updaters := self._keepers():
            updaters[0]._save(fname, dump_optimizer=True, places=self._places, **notes)
        else:
            self._kvstore.save_optimizer_states(fname, dump_optimizer=True)

    def _keepers(self) -> list[Updater]:
        """Return the updaters that have the states: none, if a store of the user's has them."""
        self._prepare()
        if not self._update_on_kvstore:
            return self._updaters
        return [self._kvstore._optimizing()] if isinstance(self._kvstore, KVStore) else []

    def _saved_indices(self, _: Collection[int], notes: Mapping[str, Any]) -> dict[int, int] | None:
        """Match parameters by name or else by order: "dense9" and "dense10" sort the other way."""
        saved, own = notes.get("places", {}), self._places
        if not len(saved) == len(own) == len(self._indices):
            return None
        theirs = [saved[name] for name in own] if saved.keys() == own.keys() else saved.values()
        return dict(zip(own.values(), theirs, strict=True))

    def _prepare(self) -> None:
        if not self._kv_initialized:
            self._init_kvstore()
        if self._params_to_init:
            self._init_params()
        if self._params and (contexts := self._params[0].list_ctx()) != self._contexts:
            self._contexts = contexts  # After `reset_ctx`, the counts and the states follow.
            self._optimizer._resume(self._optimizer._progress())
            for updater in self._updaters:
                updater.states_synced.clear()

    def _prepare_half(self, method: str) -> None:
        self._prepare()
        if self._update_on_kvstore:
            raise AssertionError(f"{method} needs a Trainer with update_on_kvstore=False")

    def _init_kvstore(self) -> None:
        wanted, on_store = (self._kvstore_params[key] for key in ("kvstore", "update_on_kvstore"))
        arrays = {param.name: param._data[0] for param in self._params if param._data}
        store, by_default = _create_kvstore(wanted, len(self._updaters), arrays)
        if store is not None:
            if on_store and not store.is_capable(KVStoreBase.OPTIMIZER):
                raise ValueError(f"the kvstore {store.type!r} cannot do update_on_kvstore=True")
            if self._compression_params:
                store.set_gradient_compression(self._compression_params)
            self._update_on_kvstore = by_default if on_store is None else on_store
            if self._update_on_kvstore:
                store.set_optimizer(self._optimizer)
        self._kvstore, self._kv_initialized = store, True

    def _init_params(self) -> None:
        """Start a key for each parameter that has values by now."""
        waiting = self._params_to_init if self._kvstore else []
        for param in waiting:
            if param._data:
                self._kvstore.broadcast(self._indices[param], param._data[0], param._data)
        self._params_to_init = [param for param in waiting if not param._data]

    def _trained(self) -> Iterator[tuple[int, Parameter]]:
        return ((i, param) for param, i in self._indices.items() if param.grad_req != "null")

    def _allreduce_grads(self) -> None:
        if self._kvstore:
            for index, param in self._trained():
                self._kvstore.pushpull(index, _current_grads(param), priority=-index)

    def _update(self, ignore_stale_grad: bool = False) -> None:
        if self._kvstore or len(self._updaters) > 1 or not self._update_alone():
            self._update_each_context(ignore_stale_grad)

    def _update_alone(self) -> bool:
        """Take the usual step: on one context, with no stale gradient. False: this is not that."""
        rows = []
        for param, index in self._indices.items():
            if type(param) not in _PLAIN:
                return False
            if param._grad_req != "null":
                copies, buffers = param._data or [], param._grad or []
                entry = buffers and len(copies) == 1 and copies[0]._entry
                if not entry or type(leaf := entry[0].saved) is not Leaf or not leaf.fresh:
                    return False
                rows.append((index, buffers[0], copies[0], leaf))
        if rows:
            indices, grads, weights, leaves = zip(*rows, strict=False)
            self._updaters[0](indices, grads, weights)
            for leaf in leaves:
                leaf.fresh = False
        return True

    def _update_each_context(self, ignore_stale_grad: bool) -> None:
        due: list[list[Any]] = [[] for _ in self._updaters]  # Each context's (index, grad, weight).
        for index, param in self._trained():
            weights = param.list_data()
            if len(weights) != len(due):
                raise RuntimeError(f"{param.name} has moved to other contexts: make a new Trainer")
            for rows, grad, weight in zip(due, param.list_grad(), weights, strict=True):
                if weight._fresh_grad or (ignore_stale_grad and self._has_a_sum(weights)):
                    rows.append((index, grad, weight))
                elif not ignore_stale_grad:
                    raise UserWarning(
                        f"no backward has reached {param.name} on {weight.context} since the last "
                        "step. If the model is meant to use only some of its parameters, call "
                        "step with ignore_stale_grad=True"
                    )
        if self._update_on_kvstore:
            for index in sorted({row[0] for rows in due for row in rows}):
                self._update_on_store(index, self._params[index])
        for updater, rows in self._optimizer._repeating(zip(self._updaters, due, strict=True)):
            if rows and not self._update_on_kvstore:
                updater(*zip(*rows, strict=True))
            for _, _, weight in rows:
                weight._fresh_grad = False

    def _has_a_sum(self, weights: list[NDArray]) -> bool:
        """Tell whether every context gets a new gradient, from those that used the parameter."""
        return bool(self._kvstore) and any(each._fresh_grad for each in weights)

    def _update_on_store(self, index: int, param: Parameter) -> None:
        weights = param.list_data()
        if isinstance(self._kvstore, KVStore):  # A copy would miss `set_data`, loading and casts.
            self._kvstore._values[index] = weights[0]
        self._kvstore.pushpull(index, _current_grads(param), out=weights, priority=-index)


def _current_grads(param: Parameter) -> list[NDArray]:
    """Return the gradients to add up: zeros on a context that did not use the parameter."""
    grads, used = param.list_grad(), [each._fresh_grad for each in param.list_data()]
    if param.grad_req == "write" and any(used):
        for grad, is_used in zip(grads, used, strict=True):
            if not is_used:
                grad[...] = 0
    return grads


def _listed(params: _Parameters) -> list[Parameter]:
    """Return the parameters in the order that gives the indices under which states are saved."""
    if isinstance(params, dict | ParameterDict):
        params = [params[name] for name in sorted(params.keys())]
    if not isinstance(params, list | tuple):
        raise ValueError(f"expected a list or a dict of Parameters, got {type(params).__name__}")
    for param in params:
        if not isinstance(param, Parameter):
            raise ValueError(f"expected Parameters, got {type(param).__name__}")
    return list(params)


def _shared_contexts(params: list[Parameter]) -> list[Context]:
    contexts = params[0].list_ctx() if params else []
    for param in params:
        if param.list_ctx() != contexts:
            raise AssertionError(
                f"all parameters must be on the same contexts, but {params[0].name} is on "
                f"{contexts} and {param.name} on {param.list_ctx()}"
            )
    return contexts
