"""From arrays to a loop's steps and back. Each is one operator, so gradients take linear time."""

from collections.abc import Sequence
from functools import partial
from typing import Any, TypeAlias

from mxfront._core.accel import array, dispatch
from mxfront._core.errors import MXNetError
from mxfront._core.modes import modes
from mxfront._ir.values import PRIMITIVES, Primitive
from mxfront._ops.operation import bind
from mxfront._ops.registry import find

# A list that a step extends or shortens in constant time: (), or some values and then the rest.
Chain: TypeAlias = tuple[Any, ...]


def _run(name: str, inputs: Sequence[Any], **attributes: Any) -> list[Any]:
    if not all(isinstance(value, array.Array) for value in inputs):
        raise TypeError("expected only arrays in a loop's data and outputs")
    outputs: list[Any] = dispatch.invoke(bind(find(name), attributes), inputs)
    return outputs


def rows_of(data: Any) -> list[Any]:
    """Return `data[0]`, `data[1]` and so on."""
    count = len(data)
    if count and modes.recording:  # The gradient of each `data[i]` would be as large as `data`.
        return _run("SliceChannel", [data], num_outputs=count, axis=0, squeeze_axis=True)
    return [data[i] for i in range(count)]


def stacked(rows: Sequence[Any], length: int = 0) -> Any:
    """Return an array of `rows`, and then as many rows of zeros as make it `length` long."""
    (whole,) = _run("stack", rows, num_args=len(rows))
    if length > len(rows):
        shape = (length - len(rows), *whole.shape[1:])
        rest = _run("_zeros", [], shape=shape, dtype=whole.dtype, ctx=whole.context)
        (whole,) = _run("Concat", [whole, *rest], num_args=2, dim=0)
    return whole


def _chain_rows(*data: Any) -> Chain:
    if len(set(map(len, data))) > 1:
        shapes = ", ".join(str(part.shape) for part in data)
        raise MXNetError(f"_foreach: expected data of one length, got the shapes {shapes}")
    chain: Chain = ()
    for step in reversed(list(zip(*map(rows_of, data), strict=True))):
        chain = (*step, chain)
    return chain


def _stack_chain(position: int, length: int, chain: Chain) -> Any:
    rows = []
    while type(chain) is tuple and chain:
        rows.append(chain[position])
        chain = chain[-1]
    return stacked(rows[::-1], length)


PRIMITIVES["chain_rows"] = Primitive(lambda: _chain_rows)
PRIMITIVES["stack_chain"] = Primitive(lambda index, length: partial(_stack_chain, index, length))
