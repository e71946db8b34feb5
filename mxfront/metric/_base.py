"""What every metric shares, and the metrics that are made of others or of a function."""

import math
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from mxfront import registry
from mxfront._ops.registry import Array
from mxfront.base import _as_list
from mxfront.ndarray._array import NDArray

Feval = Callable[[Array, Array], Any]
Names = Sequence[str] | None
Arrays = NDArray | Array | Sequence[NDArray | Array]


def check_label_shapes(
    labels: Any, preds: Any, wrap: bool = False, shape: bool = False
) -> tuple[Any, Any]:
    """Return both once their lengths, or with `shape` their shapes, are seen to agree.

    With `wrap`, a bare NDArray comes back in a list.
    """
    sizes = [each.shape if shape else len(each) for each in (labels, preds)]
    if sizes[0] != sizes[1]:
        measure = "shape" if shape else "length"
        raise ValueError(f"the labels have {measure} {sizes[0]}, but the predictions {sizes[1]}")
    return (listed(labels), listed(preds)) if wrap else (labels, preds)


def listed(arrays: Arrays) -> Sequence[NDArray | Array]:
    """Put a bare array in a list."""
    return [arrays] if isinstance(arrays, NDArray | np.ndarray) else arrays


def values_of(array: NDArray | Array) -> Array:
    """Return an array's values, as a user's function expects them."""
    return array.asnumpy() if isinstance(array, NDArray) else np.asarray(array)


def plain(array: NDArray | Array) -> Array:
    """Return an array's values, for today's NumPy."""
    return np.asarray(values_of(array))


def pairs(
    labels: Arrays | None, preds: Arrays, read: Callable[[Any], Array] = plain
) -> Iterator[tuple[Array, Array]]:
    """Yield the values of each array of labels with those of its predictions, if there are any."""
    labels, preds = check_label_shapes(listed([] if labels is None else labels), listed(preds))
    if not len(labels):
        raise ValueError("a metric needs labels, but the list of them is empty")
    for label, pred in zip(map(read, labels), map(read, preds), strict=True):
        if label.size or pred.size:
            yield label, pred


def _line_up(first: Sequence[int], second: Sequence[int]) -> bool:
    """Tell whether two shapes list the same samples: one has axes of the other joined, or of 1."""
    if first == second:
        return True
    ours, theirs = ({1, *accumulate(shape, operator.mul)} for shape in (first, second))
    return math.prod(first) == math.prod(second) and (ours <= theirs or theirs <= ours)


def scored(
    label: Array, pred: Array, axis: int = 1, error: type[Exception] = ValueError
) -> tuple[Array, Array]:
    """Return a vector of classes and a row of scores for each, from scores along `axis`.

    Every other axis of `pred` counts samples, as those of a picture's pixels do.
    """
    if -pred.ndim <= axis < pred.ndim:
        rows = pred if axis in (-1, pred.ndim - 1) else np.moveaxis(pred, axis, -1)
        if _line_up(label.shape, rows.shape[:-1]):
            return label.astype(np.int64).ravel(), rows.reshape(label.size, rows.shape[-1])
    raise error(
        f"labels of shape {label.shape} do not line up with predictions of shape {pred.shape} "
        f"that have their classes on axis {axis}"
    )


def aligned(label: Array, pred: Array) -> tuple[Array, Array]:
    """Return both as vectors, given one prediction for each label."""
    is_flattened = label.shape[:1] == pred.shape[:1] and _line_up(label.shape, pred.shape)
    if not (is_flattened or label.squeeze().shape == pred.squeeze().shape):
        raise ValueError(
            f"labels of shape {label.shape} do not line up with predictions of shape {pred.shape}"
        )
    return label.ravel(), pred.ravel()


class EvalMetric:
    """A running mean, `sum_metric / num_inst`, to which a subclass's `update` adds.

    A subclass that passes `has_global_stats=True` also adds to `global_sum_metric` and
    `global_num_inst`, which outlast `reset_local`. Other keywords reappear in `get_config`.
    """

    higher_is_better: bool | None = None  # None leaves it to the name.

    num_inst: float
    sum_metric: Any
    global_num_inst: float
    global_sum_metric: Any

    def __init__(
        self, name: str, output_names: Names = None, label_names: Names = None, **kwargs: Any
    ) -> None:
        self.name: Any = str(name)
        self.output_names, self.label_names = output_names, label_names
        self._has_global_stats = kwargs.pop("has_global_stats", False)
        self._kwargs = kwargs
        self.reset()

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "get" in vars(cls) and "higher_is_better" not in vars(cls):
            cls.higher_is_better = None  # It may turn an accuracy into an error rate.

    def __str__(self) -> str:
        return f"EvalMetric: {dict(self.get_name_value())}"

    def get_config(self) -> dict[str, Any]:
        """Return the arguments from which `create` makes a metric like this one."""
        names = {key: getattr(self, key) for key in ("name", "output_names", "label_names")}
        return {**self._kwargs, "metric": type(self).__name__, **names}

    def update(self, labels: Arrays | None, preds: Arrays) -> None:
        """Count a batch: a list of label arrays, and a list of predictions for them."""
        raise NotImplementedError(f"{type(self).__name__} does not define update")

    def update_dict(self, label: Mapping[str, Any], pred: Mapping[str, Any]) -> None:
        """Count a batch of named arrays: those of `label_names` and `output_names`, or all."""
        self.update(_select(label, self.label_names), _select(pred, self.output_names))

    def reset(self) -> None:
        """Forget everything."""
        self.num_inst = self.global_num_inst = 0
        self.sum_metric = self.global_sum_metric = 0.0

    def reset_local(self) -> None:
        """Start `get` afresh, and let `get_global` go on."""
        self.num_inst, self.sum_metric = 0, 0.0

    def get(self) -> tuple[Any, Any]:
        """Return the name and the value since the last reset of either kind: NaN before a batch."""
        return self.name, self._value(self.sum_metric, self.num_inst)

    def get_global(self) -> tuple[Any, Any]:
        """Return the name and the value since the last `reset`."""
        if not self._has_global_stats:
            return self.get()
        return self.name, self._value(self.global_sum_metric, self.global_num_inst)

    def get_name_value(self) -> list[tuple[str, Any]]:
        """Return what `get` does, as a list of pairs."""
        return _paired(*self.get())

    def get_global_name_value(self) -> list[tuple[str, Any]]:
        """Return what `get_global` does, as a list of pairs."""
        return _paired(*self.get_global()) if self._has_global_stats else self.get_name_value()

    def _value(self, total: float, count: float) -> float:
        return math.nan if count == 0 else total / count

    def _count(self, total: Any, count: float = 1) -> None:
        """Add to the local and the global mean. A Python float keeps the sums in 64 bits."""
        total = total.item() if isinstance(total, np.generic) else total
        self.sum_metric += total
        self.global_sum_metric += total
        self.num_inst += count
        self.global_num_inst += count


def _select(arrays: Mapping[str, Any], names: Names) -> list[Any]:
    return [arrays[name] for name in (arrays if names is None else names)]


def _paired(names: Any, values: Any) -> list[tuple[str, Any]]:
    return list(zip(_as_list(names), _as_list(values), strict=False))


Metrics = EvalMetric | str | dict[str, Any] | Callable[..., Any] | Sequence[Any]
"""What `create` takes."""

register = registry.get_register_func(EvalMetric, "metric")
alias = registry.get_alias_func(EvalMetric, "metric")
_create = registry.get_create_func(EvalMetric, "metric")


def create(metric: Metrics, *args: Any, **kwargs: Any) -> EvalMetric:
    """Make a metric from a name, a configuration, a function of NumPy arrays, or a list of these.

    Further arguments go to the constructor, or to that of each metric in the list.
    """
    if isinstance(metric, list | tuple):
        return CompositeEvalMetric([create(each, *args, **kwargs) for each in metric])
    make: Callable[..., EvalMetric] = CustomMetric if callable(metric) else _create
    return make(metric, *args, **kwargs)


@alias("composite", "compositeevalmetric")
class CompositeEvalMetric(EvalMetric):
    """Several metrics that are updated together. `get` gives a list of names and one of values."""

    metrics: Any = ()

    def __init__(
        self,
        metrics: Sequence[Metrics] | None = None,
        name: str = "composite",
        output_names: Names = None,
        label_names: Names = None,
    ) -> None:
        super().__init__(name, output_names, label_names, has_global_stats=True)
        self.metrics = [create(each) for each in metrics or ()]

    def add(self, metric: Metrics) -> None:
        """Append anything that `create` takes."""
        self.metrics.append(create(metric))

    def get_metric(self, index: int) -> Any:
        """Return the metric at this position."""
        if not -len(self.metrics) <= index < len(self.metrics):
            raise ValueError(f"there is no metric {index} among {len(self.metrics)}")
        return self.metrics[index]

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "metrics": [each.get_config() for each in self.metrics]}

    def update(self, labels: Arrays | None, preds: Arrays) -> None:
        for each in self.metrics:
            each.update(labels, preds)

    def update_dict(self, labels: Mapping[str, Any], preds: Mapping[str, Any]) -> None:
        chosen = [
            {key: array for key, array in arrays.items() if names is None or key in names}
            for arrays, names in ((labels, self.label_names), (preds, self.output_names))
        ]
        for each in self.metrics:
            each.update_dict(*chosen)

    def reset(self) -> None:
        for each in self.metrics:
            each.reset()

    def reset_local(self) -> None:
        for each in self.metrics:
            each.reset_local()

    def get(self) -> tuple[Any, Any]:
        return _joined([each.get() for each in self.metrics])

    def get_global(self) -> tuple[Any, Any]:
        return _joined([each.get_global() for each in self.metrics])


def _joined(results: list[tuple[Any, Any]]) -> tuple[list[str], list[Any]]:
    found = [pair for result in results for pair in _paired(*result)]
    return [name for name, _ in found], [value for _, value in found]


@alias("custommetric")
class CustomMetric(EvalMetric):
    """The mean of `feval(label, pred)`, which takes NumPy arrays.

    It returns a batch's value, or a sum and a count. With `allow_extra_outputs`, predictions that
    have no labels are passed over.
    """

    def __init__(
        self,
        feval: Feval,
        name: str | None = None,
        allow_extra_outputs: bool = False,
        output_names: Names = None,
        label_names: Names = None,
    ) -> None:
        if name is None:
            name = getattr(feval, "__name__", type(feval).__name__)
            name = name if name.isidentifier() else f"custom({name})"
        super().__init__(name, output_names, label_names, has_global_stats=True)
        self._feval, self._allow_extra_outputs = feval, allow_extra_outputs

    def update(self, labels: Arrays | None, preds: Arrays) -> None:
        if self._allow_extra_outputs and labels is not None:
            shared = min(len(listed(labels)), len(listed(preds)))
            labels, preds = listed(labels)[:shared], listed(preds)[:shared]
        for label, pred in pairs(labels, preds, values_of):
            result = self._feval(label, pred)
            self._count(*result if isinstance(result, tuple) else [result])

    def get_config(self) -> dict[str, Any]:
        raise NotImplementedError(f"{self.name} is a function, which no configuration can hold")
