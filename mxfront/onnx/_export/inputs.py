"""The types of a model's inputs, from the ways in which users describe them."""

import operator
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mxfront._core.dtypes import as_any_dtype
from mxfront._ir.inference import declared_shape
from mxfront.onnx._export.descriptions import flat, is_shape, listed
from mxfront.onnx._export.inferred import Input
from mxfront.onnx._export.sources import Source


def inputs_of(
    source: Source, shapes: Any, types: Any, opened: Any, opens_all: bool
) -> dict[str, Input]:
    """Return each input's type, by name."""
    names = source.inputs
    if shapes is None and opened is None:
        declared = {node.name: declared_shape(node) for node in source.graph.inputs}
        shapes = {name: declared[name] for name in names if declared.get(name) is not None}
    shapes = _by_name(names, opened if shapes is None else shapes, "a shape")
    opened = (
        opened
        if isinstance(opened, Mapping)
        else opened and _by_name(names, opened, "a dynamic shape")
    )
    if unknown := set(opened or ()) - set(names):
        raise ValueError(f"there is no input {min(unknown)!r}: the inputs are {', '.join(names)}")
    is_one = not isinstance(types, list | tuple | Mapping)
    types = dict.fromkeys(names, types) if is_one else _by_name(names, types, "a dtype", list)
    return {
        name: _input(
            name, shapes[name], types[name], (opened or {}).get(name), opens_all and not opened
        )
        for name in names
    }


def _by_name(
    names: Sequence[str], given: Any, what: str, as_list: Any = listed
) -> Mapping[str, Any]:
    is_named = isinstance(given, Mapping)
    values: Any = given if is_named else flat(as_list(given))
    if not is_named and len(values) > len(names):  # A block's argument may be None.
        values = [each for each in values if each is not None]
    if set(values) != set(names) if is_named else len(values) != len(names):
        found = ", ".join(map(str, values)) if is_named else len(values)
        shown = ", ".join(names[:10]) + ", ..." * (len(names) > 10)
        raise ValueError(
            f"expected {what} for each variable without a value ({shown}), got {found or 'none'}"
        )
    return values if is_named else dict(zip(names, values, strict=True))


def _input(name: str, given: Any, dtype: Any, opened: Any, opens_all: bool) -> Input:
    if type(given) in (bool, int, float):
        return Input(np.dtype(type(given)).type, (), (), is_number=True)
    if hasattr(given, "shape"):
        given, dtype = given.shape, given.dtype
    own = _sizes(name, given)
    example = tuple([size if isinstance(size, int) else None for size in own])
    shape = (None,) * len(own) if opens_all else own if opened is None else _sizes(name, opened)
    pairs = zip(shape, example, strict=False)
    if len(shape) != len(own) or any(type(a) is type(b) is int and a != b for a, b in pairs):
        raise ValueError(f"the dynamic shape {shape} does not fit the shape {own} of {name}")
    return Input(as_any_dtype(np.float32 if dtype is None else dtype), shape, example)


def _sizes(name: str, shape: Any) -> tuple[int | str | None, ...]:
    """Return a shape, in which -1 is also an open size."""
    if not is_shape(shape):
        raise TypeError(f"expected a shape or an array for the input {name}, got {shape!r:.80}")
    sizes = [
        size or None if size is None or isinstance(size, str) else operator.index(size)
        for size in shape
    ]
    return tuple([None if isinstance(size, int) and size < 0 else size for size in sizes])
