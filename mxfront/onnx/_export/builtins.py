"""Python's built-in functions and `math`, for placeholders and numbers that only a run can tell."""

from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import numpy as np

from mxfront._core.modes import modes
from mxfront._ir.lowering import Placeholder
from mxfront._ops.exporting import Unexportable
from mxfront._ops.registry import Function
from mxfront.onnx._export.data import is_dynamic
from mxfront.onnx._export.formulas import primitive
from mxfront.onnx._export.numbers import Number, is_number, kind_of, unwrapped


@dataclass(frozen=True)
class Range:
    """A range whose ends only a run can tell."""

    start: Any
    stop: Any
    step: Any

    def __getitem__(self, position: Any) -> Any:
        if not is_number(position) or (isinstance(position, int) and position < 0):
            raise Unexportable("it subscripts a range whose ends are open")
        return self.start + position * self.step


def as_number(value: Any, kind: type | None = None) -> Any:
    """Return a number, or an array's only element; with a `kind`, as `int(value)` and the like."""
    tracer = modes.lowering
    if isinstance(value, Placeholder):
        if any(size not in (1, None) for size in tracer.tensor(value).fixed):
            raise Unexportable("it takes an array of several elements for a number")
        value = Number(tracer.model.reshape(tracer.tensor(value), ()))
    if kind is bool and isinstance(value, Range):
        return _length(value) > 0
    if kind and isinstance(value, Number):
        return Number(tracer.model.cast(value.tensor, np.dtype(kind).type))
    return kind(value) if kind else value


def _negated(value: Any) -> Any:
    truth = as_number(value, bool)
    return Number(~truth.tensor) if isinstance(truth, Number) else not truth


def _length(data: Any) -> Any:
    if isinstance(data, Range):
        return _extreme(max, -((data.start - data.stop) // data.step), 0)
    return data.shape[0] if isinstance(data, Placeholder) else len(data)


def _range(*bounds: Any) -> Range:
    numbers = [as_number(each, int) for each in bounds]
    return Range(*[0, *numbers, 1] if len(numbers) == 1 else [*numbers, 1][:3])


def _extreme(choose: Function, *values: Any) -> Any:
    values = values[0] if len(values) == 1 else values
    if not any(map(is_dynamic, values)):
        return choose(values)
    tracer, numbers = modes.lowering, list(map(as_number, values))
    dtype = np.float64 if float in map(kind_of, numbers) else np.int64
    of_two = partial(primitive, tracer.model, f"{choose.__name__}imum", dtype)
    result = Number(reduce(of_two, unwrapped(numbers)))
    if (partner := next((x for x in values if isinstance(x, Placeholder)), None)) is None:
        return result
    element = tracer.tensor(result.beside(partner))
    return tracer.wrap(tracer.model.reshape(element, [1] * partner.ndim), partner._dialect)


def _of_math(name: str, kind: type, *args: Any) -> Any:
    numbers = unwrapped(list(map(as_number, args)))
    return as_number(Number(primitive(modes.lowering.model, name, np.float64, *numbers)), kind)


_OF_FLOATS = ("sqrt", "exp", "expm1", "log", "log1p", "log2", "log10", "sin", "cos", "tan", "tanh")
# By the name of a primitive, or by a function's path.
BUILTINS: dict[str, Function] = {
    "len": _length,
    "not_": _negated,
    "range": _range,
    **{kind.__name__: partial(as_number, kind=kind) for kind in (bool, int, float)},
    **{choose.__name__: partial(_extreme, choose) for choose in (min, max)},
    **{f"math.{name}": partial(_of_math, name, float) for name in (*_OF_FLOATS, "erf", "hypot")},
    **{f"math.{name}": partial(_of_math, name, int) for name in ("floor", "ceil", "trunc")},
    "math.fabs": partial(_of_math, "abs", float),
    "math.pow": partial(_of_math, "power", float),
}
