"""One executor for each context, each working on its own part of a batch."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from mxfront import ndarray as nd
from mxfront._core.devices import Context
from mxfront._core.errors import MXNetError
from mxfront._ir.inference import is_constant
from mxfront.base import _as_list
from mxfront.executor import Executor
from mxfront.executor_manager import _split_input_slice
from mxfront.io._protocol import DataBatch, DataDesc
from mxfront.metric._base import EvalMetric
from mxfront.module._checks import check_shapes, described, listing, require, shape_of
from mxfront.module._types import GradReq, Groups, Log, Shapes
from mxfront.module.base_module import Logging
from mxfront.monitor import Monitor
from mxfront.ndarray._array import NDArray
from mxfront.ndarray._binding import is_blank
from mxfront.symbol._symbol import Symbol

__all__ = ["DataParallelExecutorGroup"]

Params = Mapping[str, NDArray]


class DataParallelExecutorGroup(Logging):
    """The executors behind a `Module`, in `execs`.

    `param_arrays`, `grad_arrays`, `aux_arrays`, `state_arrays` and `input_grad_arrays` hold, for
    each name, a list with one array per context. In `data_arrays` and `label_arrays` each array
    comes with its slice of the batch. A `*_layouts` list holds batch axes, with -1 for none.
    """

    _wanted_labels: Sequence[str] = ()
    _stale_labels: Sequence[str] = ()  # Those that the last batch did not bring.

    def __init__(
        self,
        symbol: Symbol,
        contexts: Sequence[Context],
        workload: Sequence[float],
        data_shapes: Shapes,
        label_shapes: Shapes | None,
        param_names: Sequence[str],
        for_training: bool,
        inputs_need_grad: bool,
        shared_group: "DataParallelExecutorGroup | None" = None,
        logger: Log = logging,
        fixed_param_names: Sequence[str] | None = None,
        grad_req: GradReq = "write",
        state_names: Sequence[str] | None = None,
        group2ctxs: Groups = None,
    ) -> None:
        self.symbol, self.contexts, self.workload, self.logger = symbol, contexts, workload, logger
        self.for_training, self.inputs_need_grad = for_training, inputs_need_grad
        self.arg_names: list[str] = symbol.list_arguments()
        self.aux_names: list[str] = symbol.list_auxiliary_states()
        self.output_names: list[str] = symbol.list_outputs()
        self.data_names = [desc[0] for desc in data_shapes]
        self.param_names = param_names
        self.fixed_param_names = fixed_param_names or []
        self.state_names = state_names or []
        self.num_outputs = len(self.output_names)
        self.output_layouts = [
            DataDesc.get_batch_axis(symbol[i].attr("__layout__")) for i in range(self.num_outputs)
        ]
        self.grad_req = self._requests(grad_req if for_training else "null")
        self.group2ctxs = _for_each_context(group2ctxs, len(contexts))
        self.shared_data_arrays: list[dict[str, NDArray]] = (
            shared_group.shared_data_arrays if shared_group else [{} for _ in contexts]
        )
        self.execs: list[Executor] = []
        self._monitor: Any = None
        self._wanted_labels = [desc[0] for desc in label_shapes or ()]
        self.bind_exec(data_shapes, label_shapes, shared_group)

    def bind_exec(
        self,
        data_shapes: Shapes,
        label_shapes: Shapes | None,
        shared_group: "DataParallelExecutorGroup | None" = None,
        reshape: bool = False,
    ) -> None:
        """Make the executors, on the parameters of `shared_group` or, with `reshape`, our own."""
        data, labels = described(data_shapes), described(label_shapes or ())
        inputs = [*data, *labels]
        axes = [DataDesc.get_batch_axis(desc.layout) for desc in inputs]
        batch_size = _batch_size(inputs, axes)
        slices = _split_input_slice(batch_size, self.workload)
        lender = self if reshape else shared_group
        replaced = self.execs
        self.execs = [self._bound(i, inputs, axes, part, lender) for i, part in enumerate(slices)]

        self.batch_size, self.slices = batch_size, slices
        self.data_shapes, self.label_shapes = data, labels or None
        self.data_names = [desc.name for desc in data]
        self.label_names = [desc.name for desc in labels]
        self.data_layouts, self.label_layouts = axes[: len(data)], axes[len(data) :]
        self._collect_arrays()
        if self._monitor is not None:
            self._monitor.exes = [x for x in self._monitor.exes if x not in replaced]
            self.install_monitor(self._monitor)

    def reshape(self, data_shapes: Shapes, label_shapes: Shapes | None) -> None:
        """Take inputs of other shapes from now on. Parameters and their gradients stay."""
        wanted = described(data_shapes), described(label_shapes or ()) or None
        if wanted != (self.data_shapes, self.label_shapes):
            self.bind_exec(data_shapes, label_shapes, reshape=True)

    def set_params(
        self, arg_params: Params, aux_params: Params | None, allow_extra: bool = False
    ) -> None:
        """Copy the given values to every context. If any does not fit, none is copied."""
        first = self.execs[0]
        pairs = [(arg_params, first.arg_dict), (aux_params or {}, first.aux_dict)]
        extra = {k: v for values, places in pairs for k, v in values.items() if k not in places}
        if extra and not allow_extra:
            raise ValueError(f"the symbol has no place for {listing(extra)}")
        check_shapes(pairs)
        for executor in self.execs:
            for (values, _), places in zip(
                pairs, (executor.arg_dict, executor.aux_dict), strict=True
            ):
                for name in places.keys() & values.keys():
                    values[name].copyto(places[name])

    def blanks(self) -> dict[str, NDArray]:
        """Return the parameters and auxiliary states that have never been given a value."""
        blocks = zip(
            [*self.param_names, *self.aux_names], self.param_arrays + self.aux_arrays, strict=True
        )
        return {name: first for name, (first, *_) in blocks if is_blank(first)}

    def get_params(self, arg_params: Params, aux_params: Params) -> None:
        """Write each parameter's mean over the contexts into the given array of its name."""
        for names, blocks, targets in (
            (self.param_names, self.param_arrays, arg_params),
            (self.aux_names, self.aux_arrays, aux_params),
        ):
            for name, (first, *others) in zip(names, blocks, strict=True):
                if others:
                    total = sum((x.as_in_context(first.context) for x in others), first)
                    (total / (1 + len(others))).copyto(targets[name])
                else:
                    first.copyto(targets[name])

    def forward(
        self, data_batch: DataBatch | list[DataBatch], is_train: bool | None = None
    ) -> None:
        """Hand out a batch, or a list with one batch per context, and run the executors."""
        self.drop_tapes()
        self._load(data_batch, "data", self.data_names, self.data_layouts)
        self._load(data_batch, "label", self.label_names, self.label_layouts)
        first = data_batch[0] if isinstance(data_batch, list) else data_batch
        absent = self._wanted_labels[len(getattr(first, "label", None) or ()) :]
        self._stale_labels = [name for name in absent if name in self.arg_names]
        for executor in self.execs:
            executor.forward(self.for_training if is_train is None else is_train)

    def backward(self, out_grads: NDArray | Sequence[NDArray] | None = None) -> None:
        """Compute the gradients, given those of the merged outputs. Loss heads need none."""
        require(self.for_training, "backward needs a module bound with for_training=True")
        if self._stale_labels:
            raise ValueError(f"the batch has no {', '.join(self._stale_labels)} to train with")
        given = [] if out_grads is None else _as_list(out_grads)
        axes = self._if_divided(self.output_layouts)
        for executor, part in zip(self.execs, self.slices, strict=True):
            pairs = zip(given, axes, executor.outputs, strict=False)
            executor.backward(
                [_share(x, axis, part).as_in_context(out.context) for x, axis, out in pairs]
            )

    def drop_tapes(self) -> None:
        """End the last run, before the arrays that it read are written."""
        for executor in self.execs:
            executor._drop_tape()

    def get_output_shapes(self) -> list[tuple[str, tuple[int, ...]]]:
        """Return the name and the shape of each merged output."""
        found = []
        blocks = self.get_outputs(merge_multi_context=False)
        for name, axis, block in zip(self.output_names, self.output_layouts, blocks, strict=True):
            shape = list(block[0].shape)
            if axis >= 0:
                shape[axis] = sum(array.shape[axis] for array in block)
            found.append((name, tuple(shape)))
        return found

    def get_outputs(
        self, merge_multi_context: bool = True, begin: int = 0, end: int | None = None
    ) -> list[Any]:
        """Return the outputs, each joined along its batch axis or as a list by context."""
        each = (executor.outputs[begin:end] for executor in self.execs)
        blocks = [list(block) for block in zip(*each, strict=True)]
        return _merged(blocks, self.output_layouts[begin:end]) if merge_multi_context else blocks

    def get_input_grads(self, merge_multi_context: bool = True) -> list[Any]:
        """Return the data's gradients, in the form that `get_outputs` uses."""
        require(self.inputs_need_grad, "bind with inputs_need_grad=True to get input gradients")
        blocks = self.input_grad_arrays or []
        return _merged(blocks, self.data_layouts) if merge_multi_context else blocks

    def get_states(self, merge_multi_context: bool = True) -> list[Any]:
        """Return the states, each joined along its first axis or as a list by context."""
        blocks = self.state_arrays
        return _merged(blocks, [0] * len(blocks)) if merge_multi_context else blocks

    def set_states(self, states: Sequence[Any] | None = None, value: float | None = None) -> None:
        """Copy in `states`, in either form that `get_states` gives, or fill all with `value`."""
        require((states is None) != (value is None), "give either states or value")
        axes = self._if_divided([0] * len(self.state_arrays))
        for i, block in enumerate(self.state_arrays):
            for k, (target, part) in enumerate(zip(block, self.slices, strict=True)):
                if states is None:
                    target[...] = value
                elif isinstance(states[i], NDArray):
                    _fill(target, _share(states[i], axes[i], part), self.state_names[i])
                else:
                    _fill(target, states[i][k], self.state_names[i])

    def update_metric(
        self, eval_metric: EvalMetric, labels: Sequence[Any], pre_sliced: bool
    ) -> None:
        """Show a metric each context's outputs. `pre_sliced` labels are a list for each context."""
        for k, (executor, part) in enumerate(zip(self.execs, self.slices, strict=True)):
            given = (labels[k] if pre_sliced else labels) or ()
            # A module bound without labels can still be scored: the metric then goes by position.
            names = self.label_names or [f"label{i}" for i in range(len(given))]
            axes = self.label_layouts or self._if_divided([0] * len(given))
            eval_metric.update_dict(
                {
                    name: label if pre_sliced else self._part(label, axis, part, name)
                    for name, label, axis in zip(names, given, axes, strict=False)
                },
                dict(zip(self.output_names, executor.outputs, strict=True)),
            )

    def install_monitor(self, mon: Monitor) -> None:
        """Have a `Monitor` watch the executors, and those that later replace them."""
        self._monitor = mon
        for executor in self.execs:
            mon.install(executor)

    def _if_divided(self, axes: list[int]) -> list[int]:
        """Return `axes`, or none for one context, which takes arrays of any length whole."""
        return axes if len(self.execs) > 1 else [-1] * len(axes)

    def _requests(self, grad_req: GradReq) -> dict[str, str]:
        if isinstance(grad_req, list | tuple):
            count = len(self.arg_names)
            require(len(grad_req) == count, f"expected {count} entries in grad_req")
            return dict(zip(self.arg_names, grad_req, strict=True))
        if not isinstance(grad_req, str | Mapping):
            raise ValueError(f"expected a string, a list or a dict for grad_req, got {grad_req!r}")
        constants = [node.name for node in self.symbol._graph.arguments if is_constant(node)]
        wanted = set(self.param_names) - {*self.fixed_param_names, *constants}
        wanted.update(self.data_names if self.inputs_need_grad else ())
        usual, special = (grad_req, {}) if isinstance(grad_req, str) else ("write", dict(grad_req))
        return {name: usual if name in wanted else "null" for name in self.arg_names} | special

    def _bound(
        self,
        index: int,
        inputs: Sequence[DataDesc],
        axes: Sequence[int],
        part: slice,
        lender: "DataParallelExecutorGroup | None",
    ) -> Executor:
        shapes: dict[str, Any] = {}
        for desc, axis in zip(inputs, axes, strict=True):
            shapes[desc.name] = tuple(
                part.stop - part.start if i == axis else size
                for i, size in enumerate(shape_of(desc))
            )
        executor: Executor = self.symbol.simple_bind(
            self.contexts[index],
            grad_req=self.grad_req,
            type_dict={desc.name: desc.dtype for desc in inputs},
            group2ctx=self.group2ctxs[index],
            shared_arg_names=self.param_names,
            shared_exec=lender.execs[index] if lender else None,
            shared_buffer=self.shared_data_arrays[index],
            **shapes,
        )
        return executor

    def _collect_arrays(self) -> None:
        def blocks(table: str, names: Iterable[str]) -> list[list[Any]]:
            tables = [getattr(executor, table) for executor in self.execs]
            return [[each.get(name) for each in tables] for name in names]

        def with_slices(names: Iterable[str]) -> list[list[tuple[slice, NDArray]]]:
            return [list(zip(self.slices, x, strict=True)) for x in blocks("arg_dict", names)]

        self.data_arrays = with_slices(self.data_names)
        self.label_arrays = with_slices(self.label_names) or None
        self.param_arrays = blocks("arg_dict", self.param_names)
        self.state_arrays = blocks("arg_dict", self.state_names)
        self.aux_arrays = blocks("aux_dict", self.aux_names)
        self.grad_arrays = blocks("grad_dict", self.param_names) if self.for_training else None
        self.input_grad_arrays = (
            blocks("grad_dict", self.data_names) if self.inputs_need_grad else None
        )

    def _load(self, batch: Any, field: str, names: Sequence[str], axes: Sequence[int]) -> None:
        is_split = isinstance(batch, list)
        for k, (executor, part) in enumerate(zip(self.execs, self.slices, strict=True)):
            arrays = getattr(batch[k] if is_split else batch, field, None) or ()
            for name, axis, array in zip(names, axes, arrays, strict=False):
                # A label that only the metric reads has no place in the graph.
                if (target := executor.arg_dict.get(name)) is not None:
                    _fill(target, array if is_split else self._part(array, axis, part, name), name)

    def _part(self, array: Any, axis: int, part: slice, name: str) -> Any:
        """Like `_share`, for an input, which must be as long as the batch."""
        if axis >= 0 and array.shape[axis] != self.batch_size:
            raise MXNetError(f"{name} has shape {array.shape}, in a batch of {self.batch_size}")
        return _share(array, axis, part)


def _share(array: Any, axis: int, part: slice) -> Any:
    """Return what one context gets of an array that covers the whole batch."""
    if axis < 0 or (part.start == 0 and part.stop == array.shape[axis]):
        return array
    return array[(slice(None),) * axis + (part,)]


def _fill(target: NDArray, source: Any, name: str) -> None:
    if source.shape != target.shape:
        raise MXNetError(f"expected shape {target.shape} for {name}, got {source.shape}")
    if isinstance(source, NDArray):
        source.copyto(target)
    else:
        target[...] = source


def _batch_size(inputs: Sequence[DataDesc], axes: Sequence[int]) -> int:
    sizes = {x.name: shape_of(x)[axis] for x, axis in zip(inputs, axes, strict=True) if axis >= 0}
    require(
        len(set(sizes.values())) == 1,
        f"expected inputs with one batch size, got {sizes}. The N in a DataDesc's layout marks "
        "the batch axis",
    )
    return next(iter(sizes.values()))


def _merged(blocks: Sequence[Sequence[NDArray]], axes: Sequence[int]) -> list[NDArray]:
    return [
        block[0]
        if axis < 0 or len(block) == 1
        else nd.concat(*(array.as_in_context(block[0].context) for array in block), dim=axis)
        for block, axis in zip(blocks, axes, strict=True)
    ]


def _for_each_context(group2ctxs: Groups, count: int) -> list[Any]:
    """Return a `group2ctx` per context, from a list of them or one dict of contexts or lists."""
    if group2ctxs is None:
        return [None] * count
    if isinstance(group2ctxs, list):
        require(len(group2ctxs) == count, f"expected {count} dicts in group2ctxs")
        return group2ctxs
    require(isinstance(group2ctxs, Mapping), "expected a list or a dict for group2ctxs")
    choices = {group: _as_list(contexts) for group, contexts in group2ctxs.items()}
    for group, contexts in choices.items():
        require(len(contexts) in (1, count), f"expected 1 or {count} contexts for {group!r}")
    return [{group: x[i % len(x)] for group, x in choices.items()} for i in range(count)]
