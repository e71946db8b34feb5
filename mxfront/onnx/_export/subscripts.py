"""Reading and writing parts of arrays, in a graph function."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mxfront._core.accel import array
from mxfront._ir import library
from mxfront._ir.lowering import Placeholder
from mxfront._ir.values import IN_PLACE, PRIMITIVES, SIGNS
from mxfront.onnx._export.builtins import Range, as_number
from mxfront.onnx._export.data import is_dynamic, leaves, mapped
from mxfront.onnx._export.legacy import encoded, operate
from mxfront.onnx._export.memory import Memory, is_memory
from mxfront.onnx._export.model import Model
from mxfront.onnx._export.numbers import Number, unwrapped
from mxfront.onnx._export.walking import Walker


class _Key:
    """Gives the key by which it is subscripted."""

    def __getitem__(self, key: Any) -> Any:
        return key


def _key(detail: Any, inputs: Sequence[Any]) -> Any:
    """Return a subscript. An array's element may be an end of a slice."""
    key = PRIMITIVES["subscript"].make(*detail)(_Key(), *inputs)
    items = [
        mapped(as_number, x) if isinstance(x, slice) else x
        for x in (key if isinstance(key, tuple) else [key])
    ]
    return tuple(items) if isinstance(key, tuple) else items[0]


class Subscripts(Walker):
    """A walker that keeps track of memory."""

    def __init__(self, model: Model, dialect: array.Dialect) -> None:
        super().__init__(model, dialect)
        self.memory = Memory()
        self._origins: dict[int, tuple[Any, Any]] = {}  # By result: what keeps the ids, and those.

    def call(self, function: Any, args: Sequence[Any], dialect: Any = None) -> Any:
        """Call a method or one of Python's signs; or with a dialect, a library's function."""
        dialect = dialect or next((x._dialect for x in args if isinstance(x, Placeholder)), None)
        return mapped(self.placed, self.python(function, args, dialect, dialect is not None))

    def placed(self, value: Any) -> Any:
        """Return a placeholder for an array that has elements, and any other value as it is."""
        if isinstance(value, np.ndarray):
            value = library.function("array_api.asarray")(value)
        if not isinstance(value, array.Array):
            return value
        return self.tracer.wrap(self.tracer.tensor(value), value._dialect)

    def subscript(self, detail: Any, data: Any, *inputs: Any) -> Any:
        """Return `data[key]`."""
        key = _key(detail, inputs)
        if isinstance(data, range) and isinstance(key, Number):
            data = Range(data.start, data.stop, data.step)
        result = self.call(lambda x: x[key], [data])
        gathers = any(isinstance(each, Placeholder) and each.ndim for each in leaves(key))
        self._origins[id(result)] = (result, data, inputs), (id(data), detail, *map(id, inputs))
        return result if gathers else self.memory.viewing(result, data)

    def assign(self, detail: Any, data: Any, value: Any, *inputs: Any) -> Any:
        """Do `data[key] = value`."""
        key = _key(detail, inputs)
        if not isinstance(data, Placeholder):
            self.python(data.__setitem__, (key, value), explores=False)
            return data
        W, tracer, before = self.model, self.tracer, self.memory.before
        # In `x[key] += y`, the write to the view has been made, and this one repeats it.
        is_own = self._origins.get(id(value), (0, 0))[1] == (id(data), detail, *map(id, inputs))
        repeats = is_own and self.memory.is_stale(data) and id(data) in before
        old = tracer.wrap(tracer.tensor(before[id(data)] if repeats else data), data._dialect)
        if isinstance(value, list | tuple):
            value = W.constant(value)
        new = W.cast(
            tracer.tensor(value) if isinstance(value, Placeholder) else unwrapped(value), data._type
        )
        if isinstance(key, Placeholder) and key._type is np.bool_ and not new.ndim:
            mask = tracer.tensor(key)
            mask = W.reshape(mask, [*mask.shape, *[1] * (data.ndim - mask.ndim)])
            self.memory.write(data, W.Where(mask, new, old._output))
            return data
        part = tracer.tensor(self.call(lambda x: x[key], [old]))
        new = W.expand(W.reshape(new, new.shape[max(new.ndim - part.ndim, 0) :]), part.shape)
        if part is not old._output:
            key, indices = encoded(key)
            new = tracer.tensor(operate("_put", old, tracer.wrap(new), *indices, key=key))
        self.memory.write(data, new)
        return data

    def in_place(self, detail: Any, target: Any, other: Any) -> Any:
        """Do `target += other`, or the like."""
        (name,) = detail
        if not is_dynamic(target):
            return self.call(IN_PLACE[name], [target, other])
        result = self.call(SIGNS.get(name) or PRIMITIVES[name].make(), [target, other])
        if not is_memory(target):
            return result
        self.memory.write(target, self.model.cast(self.tracer.tensor(result), target._type))
        return target
