"""What a graph function does as Python would: signs on numbers, data, and calls of libraries."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from mxfront._core.accel import array
from mxfront._core.devices import cpu
from mxfront._core.modes import modes
from mxfront._ir import control, library
from mxfront._ir.effects import written_inputs
from mxfront._ir.lowering import Placeholder
from mxfront._ir.spelling import MAY_SHARE, as_spelt, spelling_of
from mxfront._ir.values import ON_NUMBERS, OPAQUE, PRIMITIVES, WRITES
from mxfront._ops.exporting import Unexportable
from mxfront._ops.operation import Operation, bind
from mxfront._ops.registry import lookup
from mxfront.ndarray._array import DIALECT
from mxfront.onnx._export.builtins import BUILTINS, Range, as_number
from mxfront.onnx._export.data import Unusable, contents, is_dynamic, leaves, mapped
from mxfront.onnx._export.legacy import legacy_function, operate
from mxfront.onnx._export.memory import is_memory
from mxfront.onnx._export.numbers import Number
from mxfront.onnx._export.subscripts import Subscripts
from mxfront.onnx._export.walking import Raised

# The functions and methods whose results may be views, by name.
_VIEWING = MAY_SHARE - {"astype", "round", "sort"} | {
    *("asarray", "asanyarray", "ascontiguousarray", "asfortranarray", "broadcast_arrays", "diag"),
    *("atleast_1d", "atleast_2d", "atleast_3d", "expand_dims", "einsum", "view", "real", "imag"),
    *("moveaxis", "rollaxis", "permute_dims", "matrix_transpose", "sliding_window_view", "rot90"),
    *("flip", "fliplr", "flipud", "split", "array_split", "hsplit", "vsplit", "dsplit", "unstack"),
}
_PASSING = ("pack", "after", "unpack", "sequence")  # They do not read what they hand on.


class Statements(Subscripts):
    """A walker that also knows Python's primitives."""

    def outputs(self, operation: Operation, inputs: list[Any]) -> list[Any]:
        op, spelling = operation.op, spelling_of(operation)
        name = operation.attrs["primitive"] if op is control.APPLY else None
        for each in () if name in _PASSING else inputs:
            if isinstance(each, Unusable):
                raise Unexportable(each.reason)
        if name:
            return [self._applied(operation, name, operation.attrs["detail"], inputs)]
        if op is control.CONSTANT:
            return [self.memory.protected(mapped(self.placed, operation.attrs["value"].value))]
        if not all(x is None or isinstance(x, Placeholder) for x in inputs) and (
            spelling or op in ON_NUMBERS
        ):
            results = [self.call(as_spelt(operation) or ON_NUMBERS[op](operation), inputs)]
        elif spelling and spelling.name == "sort" and inputs[0]._dialect.strided_views:
            raise Unexportable("it sorts in place")
        else:
            results = super().outputs(operation, inputs)
        if spelling and spelling.form == "augmented" and is_memory(inputs[0]):
            return [operate("Cast", results[0], dtype=inputs[0]._type)]
        if (spelling.name if spelling else op.name.rpartition("npi_")[2]) in _VIEWING:
            self.memory.viewing(results, inputs[0])
        return results

    def _applied(self, operation: Operation, name: str, detail: Any, inputs: list[Any]) -> Any:
        for position in written_inputs(operation):
            self.memory.check_is_own(inputs[position])
            if isinstance(inputs[position], Placeholder) and name not in WRITES:
                raise Unexportable("it writes to an array other than by `x[key] = y` or `x += y`")
        match name, inputs:
            case "raise", _:
                raise Raised
            case "enter_errstate" | "leave_errstate", _:
                return None
            case "sequence", [Range() as items]:
                return items
            case "spread", [before, tuple() | list() as args, *named]:
                given = [*before, *args, *named]
                attrs = {"primitive": detail[0], "detail": detail[1:], "num_args": len(given)}
                return self.outputs(bind(control.APPLY, attrs), given)[0]
            case "subscript" | "assign" | "in_place" | "function" | "method" | "has_tag", _:
                return getattr(self, name)(detail, *inputs)
        if name in (*OPAQUE, "closure"):
            raise Unexportable("it calls a function that is no part of the graph")
        function = PRIMITIVES[name].make(*detail)
        if not PRIMITIVES[name].on_arrays:
            is_open = any(is_dynamic(x) or isinstance(x, Range) for x in contents(inputs))
            return self.python(
                BUILTINS.get(name, function) if is_open else function, inputs, explores=False
            )
        result = self.call(function, inputs)
        return self.memory.viewing(result, inputs[0]) if name == "field" else result

    def function(self, detail: Any, *args: Any) -> Any:
        """Call a library's function."""
        path, keywords = detail
        (module, _, name), op = path.rpartition("."), lookup(path)
        if path == "builtins.print":
            return None
        if library.function(path) and library.has_effect(path, 0, keywords):
            raise Unexportable(f"{path} draws NumPy's random numbers, or has another effect")
        is_random = module == "random" or (op and op.traits.get("random"))
        if not is_random and all(map(_is_known, leaves(args))):
            result = self._at_once(path, keywords, mapped(_with_elements, args))
        elif module.startswith(("numpy", "array_api")):
            dialect = self._at_once(f"{module.partition('.')[0]}.zeros", (), [1])._dialect
            result = self.call(PRIMITIVES["function"].make(*detail), args, dialect)
        elif library.function(path):
            function = BUILTINS.get(path) or PRIMITIVES["function"].make(*detail)
            return self.python(function, args, explores=False)
        elif legacy := legacy_function(path):
            count = len(args) - len(keywords)
            named = dict(zip(keywords, args[count:], strict=True))
            return self.call(partial(legacy, **named), args[:count], DIALECT)
        else:
            raise Unexportable(f"{path} needs its attributes to be fixed")
        return self.memory.viewing(result, args[0]) if name in _VIEWING else result

    def _at_once(self, path: str, keywords: Any, args: Sequence[Any]) -> Any:
        """Call a function on real values."""
        tracer, modes.lowering = modes.lowering, None
        try:
            result = self.python(PRIMITIVES["function"].make(path, keywords), args, explores=False)
        finally:
            modes.lowering = tracer
        return mapped(self.placed, result)

    def method(self, detail: Any, data: Any, *args: Any) -> Any:
        """Call a method."""
        if isinstance(data, np.random.Generator | np.random.RandomState):
            raise Unexportable("it draws NumPy's random numbers")
        if detail[0] in ("item", "asscalar") and is_dynamic(data) and not args:
            return as_number(data)
        method = PRIMITIVES["method"].make(*detail)
        if not isinstance(data, Placeholder):
            return self.python(method, [data, *args], explores=False)
        result = self.call(method, [data, *args])
        return self.memory.viewing(result, data) if detail[0] in _VIEWING else result

    def has_tag(self, detail: Any, data: Any) -> Any:
        """Test a value's class, on one that is like it."""
        match data:
            case Placeholder():
                data = array.wrap(np.zeros(1, data._type), data._dialect, cpu())
            case Number():
                data = data.kind()
            case Range():
                data = range(0)
        return PRIMITIVES["has_tag"].make(*detail)(data)


def _is_known(value: Any) -> bool:
    """Say whether a leaf is the same for all inputs, and may be handed to NumPy."""
    if not isinstance(value, Placeholder):
        return not isinstance(value, Number)
    return getattr(value._output, "constant", None) is not None and value._dialect.strided_views


def _with_elements(value: Any) -> Any:
    if not isinstance(value, Placeholder):
        return value
    return array.wrap(modes.lowering.tensor(value).constant.copy(), value._dialect, cpu())
