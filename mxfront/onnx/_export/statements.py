"""What a graph function does as Python would: numbers, subscripts, calls of libraries, writes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import numpy as np

from mxfront._core.accel import array
from mxfront._core.devices import cpu
from mxfront._core.modes import modes
from mxfront._ir import control, library
from mxfront._ir.effects import written_inputs
from mxfront._ir.lowering import Placeholder
from mxfront._ir.spelling import MAY_SHARE, as_spelt, spelling_of
from mxfront._ir.values import IN_PLACE, ON_NUMBERS, PRIMITIVES, SIGNS
from mxfront._ops.exporting import Unexportable
from mxfront._ops.operation import Operation
from mxfront._ops.registry import Function, lookup
from mxfront.ndarray._array import DIALECT
from mxfront.onnx._export.data import Unusable, contents, is_dynamic, leaves, mapped
from mxfront.onnx._export.formulas import primitive
from mxfront.onnx._export.legacy import encoded, legacy_function, operate
from mxfront.onnx._export.memory import STALE, Memory
from mxfront.onnx._export.model import Model
from mxfront.onnx._export.numbers import Number, is_number, kind_of, unwrapped
from mxfront.onnx._export.walking import Raised, Walker

# The functions and methods whose results may be views, by name.
_VIEWING = MAY_SHARE - {"astype", "round", "sort"} | {
    *("asarray", "asanyarray", "ascontiguousarray", "asfortranarray", "broadcast_arrays", "diag"),
    *("atleast_1d", "atleast_2d", "atleast_3d", "expand_dims", "einsum", "view", "real", "imag"),
    *("moveaxis", "rollaxis", "permute_dims", "matrix_transpose", "sliding_window_view", "rot90"),
    *("flip", "fliplr", "flipud", "split", "array_split", "hsplit", "vsplit", "dsplit", "unstack"),
}
_PASSING = ("pack", "after", "unpack", "sequence")  # They do not read what they hand on.
_IDLE = ("enter_errstate", "leave_errstate")
_ROUNDING = ("floor", "ceil", "trunc")
_OF_MATH = {
    **{name: name for name in ("sqrt", "exp", "log", "sin", "cos", "tan", "tanh", *_ROUNDING)},
    **{name: name for name in ("expm1", "log1p", "log2", "log10", "erf", "hypot")},
    "fabs": "abs",
    "pow": "power",
}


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


class _Key:
    """Gives the key by which it is subscripted."""

    def __getitem__(self, key: Any) -> Any:
        return key


class Statements(Walker):
    """A walker that also knows Python's primitives."""

    def __init__(self, model: Model, dialect: array.Dialect) -> None:
        super().__init__(model, dialect)
        self.memory = Memory()
        self._own: dict[str, Function] = {
            "assign": self._assign,
            "in_place": self._in_place,
            "subscript": self._subscript,
            "function": self._function,
            "method": self._method,
            "has_tag": self._has_tag,
        }
        self._on_numbers: dict[str, Function] = {
            "len": self._length,
            "range": self._range,
            "not_": lambda x: Number(~self.number(x, bool).tensor),
            **{kind.__name__: partial(self.number, kind=kind) for kind in (bool, int, float)},
            **{name: partial(self._extreme, name) for name in ("min", "max")},
        }

    def outputs(self, operation: Operation, inputs: list[Any]) -> list[Any]:
        op, spelling = operation.op, spelling_of(operation)
        name = operation.attrs["primitive"] if op is control.APPLY else None
        for each in () if name in _PASSING else inputs:
            if isinstance(each, Unusable):
                raise Unexportable(each.reason)
        if name:
            return [self._applied(operation, name, operation.attrs["detail"], inputs)]
        are_arrays = [x is None or isinstance(x, Placeholder) for x in inputs]
        if op in ON_NUMBERS and not all(are_arrays):
            sign = as_spelt(operation) or ON_NUMBERS[op](operation)
            results = [self._call(sign, self._weakened(inputs))]
        elif spelling and not all(are_arrays):
            results = [self._call(as_spelt(operation), inputs)]
        elif spelling and spelling.name == "sort" and inputs[0]._dialect.strided_views:
            raise Unexportable("it sorts in place")
        else:
            results = super().outputs(operation, inputs)
        if op is control.CONSTANT:
            results = [mapped(self._placed, results[0])]
            self.memory.protect(results[0])
        elif spelling and spelling.form == "augmented" and is_memory(inputs[0]):
            results = [operate("Cast", results[0], dtype=inputs[0]._type)]
        elif (spelling.name if spelling else op.name.rpartition("npi_")[2]) in _VIEWING:
            self._viewing(results, inputs)
        return results

    def number(self, value: Any, kind: type | None = None) -> Any:
        """Return a number, or an array's only element, as a number of some class."""
        if isinstance(value, Placeholder):
            if any(size not in (1, None) for size in self.tracer.tensor(value).fixed):
                raise Unexportable("it takes an array of several elements for a number")
            value = Number(self.model.reshape(self.tracer.tensor(value), ()))
        if not isinstance(value, Number):
            if kind is bool and isinstance(value, Range):
                return self._length(value) > 0
            return kind(value) if kind else value
        return Number(self.model.cast(value.tensor, np.dtype(kind).type)) if kind else value

    def _applied(self, operation: Operation, name: str, detail: Any, inputs: list[Any]) -> Any:
        if name == "raise":
            raise Raised
        if name in _IDLE:
            return None
        if name in ("call", "closure", "spread"):
            raise Unexportable("it calls a function that is no part of the graph")
        for position in written_inputs(operation):
            self.memory.check_is_own(inputs[position])
            if isinstance(inputs[position], Placeholder) and name not in ("assign", "in_place"):
                raise Unexportable("it writes to an array other than by `x[key] = y` or `x += y`")
        if name in self._own:
            return self._own[name](detail, *inputs)
        function = PRIMITIVES[name].make(*detail)
        if name in self._on_numbers and any(
            is_dynamic(x) or type(x) is Range for x in contents(inputs)
        ):
            function = self._on_numbers[name]
        if name == "unpack" and isinstance(inputs[0], Range):
            raise Unexportable("it unpacks a range whose ends are open")
        if name == "sequence" and isinstance(inputs[0], Range):
            return inputs[0]
        if not PRIMITIVES[name].on_arrays:
            return self.python(function, inputs, explores=False)
        result = self._call(function, self._weakened(inputs))
        return self._viewing(result, inputs) if name == "field" else result

    def _call(self, function: Any, args: Sequence[Any], dialect: Any = None) -> Any:
        """Call one of Python's signs, or a library's function."""
        arrays = [x for x in leaves(args) if isinstance(x, Placeholder)]
        is_library = dialect is not None or any(isinstance(x, Placeholder) for x in args)
        dialect = dialect or (arrays[0]._dialect if arrays else None)
        return mapped(self._placed, self.python(function, args, dialect, is_library))

    def _placed(self, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            value = library.function("array_api.asarray")(value)
        if not isinstance(value, array.Array):
            return value
        return self.tracer.wrap(self.tracer.tensor(value), value._dialect)

    def _weakened(self, operands: Sequence[Any]) -> list[Any]:
        """Return the operands of a sign, with an array for a `Number` beside one of NumPy's."""
        partner = next((x for x in operands if isinstance(x, Placeholder)), None)
        if partner is None or not partner._dialect.bool_comparisons:
            return list(operands)
        return [x.beside(partner) if isinstance(x, Number) else x for x in operands]

    def _viewing(self, result: Any, inputs: Sequence[Any]) -> Any:
        for source in inputs[:1] if inputs and isinstance(inputs[0], Placeholder) else ():
            for view in leaves(result):
                if is_memory(view):
                    self.memory.unite(view, source)
        return result

    def _function(self, detail: Any, *args: Any) -> Any:
        path, keywords = detail
        module, _, name = path.rpartition(".")
        if path == "builtins.print":
            return None
        if library.function(path) and library.has_effect(path, 0, keywords):
            raise Unexportable(f"{path} draws NumPy's random numbers, or has another effect")
        if not any(map(is_dynamic, leaves(args))) and module != "random":
            return self._at_once(PRIMITIVES["function"].make(*detail), args, path)
        if module == "math" and name in _OF_MATH and len(args) == 1 + (name in ("hypot", "pow")):
            numbers = [unwrapped(self.number(x)) for x in args]
            result = Number(primitive(self.model, _OF_MATH[name], np.float64, *numbers))
            return self.number(result, int) if name in _ROUNDING else result
        if module.startswith(("numpy", "array_api")):
            zeros = f"{module.partition('.')[0]}.zeros"
            dialect = self._at_once(PRIMITIVES["function"].make(zeros, ()), [1], zeros)._dialect
            result = self._call(PRIMITIVES["function"].make(*detail), args, dialect)
            return self._viewing(result, args) if name in _VIEWING else result
        if library.function(path):
            return self.python(PRIMITIVES["function"].make(*detail), args, explores=False)
        if not (function := legacy_function(path)):
            raise Unexportable(f"{path} needs its attributes to be fixed")
        count = len(args) - len(keywords)
        named = dict(zip(keywords, args[count:], strict=True))
        return self._call(partial(function, **named), args[:count], DIALECT)

    def _at_once(self, function: Function, args: Sequence[Any], path: str) -> Any:
        """Call a function on real values."""
        if (op := lookup(path)) and op.traits.get("random"):
            raise Unexportable(f"{path} needs its attributes to be fixed")
        tracer, modes.lowering = modes.lowering, None
        try:
            result = self.python(function, args, explores=False)
        finally:
            modes.lowering = tracer
        return mapped(self._placed, result)

    def _method(self, detail: Any, data: Any, *args: Any) -> Any:
        name = detail[0]
        if isinstance(data, np.random.Generator | np.random.RandomState):
            raise Unexportable("it draws NumPy's random numbers")
        if name in ("item", "asscalar") and is_dynamic(data) and not args:
            return self.number(data)
        result = self._call(PRIMITIVES["method"].make(*detail), [data, *args])
        return self._viewing(result, [data]) if name in _VIEWING else result

    def _has_tag(self, detail: Any, data: Any) -> Any:
        if isinstance(data, Placeholder):
            data = array.wrap(np.zeros(1, data._type), data._dialect, cpu())
        data = (
            data.kind() if isinstance(data, Number) else range(0) if type(data) is Range else data
        )
        return PRIMITIVES["has_tag"].make(*detail)(data)

    def _subscript(self, detail: Any, data: Any, *inputs: Any) -> Any:
        key = PRIMITIVES["subscript"].make(*detail)(_Key(), *inputs)
        if isinstance(data, range) and isinstance(key, Number):
            data = Range(data.start, data.stop, data.step)
        if not isinstance(data, Placeholder):
            return self.python(lambda: data[key], (), explores=False)
        result = self._call(lambda x: x[key], [data])
        gathers = any(isinstance(each, Placeholder) and each.ndim for each in leaves(key))
        return result if gathers else self._viewing(result, [data])

    def _assign(self, detail: Any, data: Any, value: Any, *inputs: Any) -> Any:
        key = PRIMITIVES["subscript"].make(*detail)(_Key(), *inputs)
        if not isinstance(data, Placeholder):
            self.python(data.__setitem__, (key, value), explores=False)
            return data
        memory, W = self.memory, self.model
        # In `x[key] += y`, the write to the view has been made, and this one repeats it.
        repeats = data._output is STALE and id(data) in memory.before and id(value) in memory.before
        old = self.tracer.wrap(
            memory.before[id(data)] if repeats else self.tracer.tensor(data), data._dialect
        )
        if isinstance(value, list | tuple):
            value = self.tracer.wrap(W.constant(value))
        new = W.cast(
            self.tracer.tensor(value) if isinstance(value, Placeholder) else unwrapped(value),
            data._type,
        )
        if isinstance(key, Placeholder) and key._type is np.bool_ and not new.ndim:
            mask = self.tracer.tensor(key)
            mask = W.reshape(mask, [*mask.shape, *[1] * (data.ndim - mask.ndim)])
            memory.write(data, W.Where(mask, new, old._output))
            return data
        part = self._call(lambda x: x[key], [old])._output
        if repeats and part is not memory.before[id(value)]:
            raise Unexportable(STALE.reason)
        new = W.expand(W.reshape(new, new.shape[max(new.ndim - part.ndim, 0) :]), part.shape)
        if part is not old._output:
            key, indices = encoded(key)
            new = operate("_put", old, self.tracer.wrap(new), *indices, key=key)._output
        memory.write(data, new)
        return data

    def _in_place(self, detail: Any, target: Any, other: Any) -> Any:
        if not is_dynamic(target):
            return self._call(IN_PLACE[detail[0]], self._weakened([target, other]))
        sign = SIGNS.get(detail[0]) or PRIMITIVES[detail[0]].make()
        result = self._call(sign, self._weakened([target, other]))
        if not is_memory(target):
            return result
        self.memory.write(target, self.model.cast(result._output, target._type))
        return target

    def _length(self, data: Any) -> Any:
        if isinstance(data, Range):
            return self._extreme("max", -((data.start - data.stop) // data.step), 0)
        return data.shape[0] if isinstance(data, Placeholder) else len(data)

    def _range(self, *bounds: Any) -> Range:
        numbers = [self.number(each, int) for each in bounds]
        return Range(*[0, *numbers, 1] if len(numbers) == 1 else [*numbers, 1][:3])

    def _extreme(self, name: str, *values: Any) -> Any:
        values = values[0] if len(values) == 1 else values
        if not any(map(is_dynamic, values)):
            return {"min": min, "max": max}[name](values)
        partner = next((x for x in values if isinstance(x, Placeholder)), None)
        numbers = list(map(self.number, values))
        dtype = np.float64 if float in map(kind_of, numbers) else np.int64
        choose = partial(primitive, self.model, f"{name}imum", dtype)
        result = Number(reduce(choose, unwrapped(numbers)))
        if partner is None:
            return result
        tensor = self.model.reshape(result.beside(partner)._output, partner._output.shape)
        return self.tracer.wrap(tensor, partner._dialect)


def is_memory(value: Any) -> bool:
    """Say whether a value is an array that can be written to, as NumPy's elements cannot."""
    return isinstance(value, Placeholder) and bool(value.ndim or not value._dialect.strided_views)
