"""The shape and dtype rules of a node of `mx.np`, which follow from the operators that it calls.

A graph infers shapes and dtypes apart, while a body needs both. So each rule supposes the other.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np

from mxfront._core.devices import cpu
from mxfront._ir.lowering import NeedsValues, lowered
from mxfront._ir.typing import Type
from mxfront._ops.inference import NOTHING, Claims, DTypes, Shapes, is_complete
from mxfront.numpy._array import DIALECT

Body: TypeAlias = Callable[..., Any]

# `RuntimeError` covers MXNetError and NotImplementedError.
_COMPLAINTS = (ArithmeticError, AssertionError, LookupError, RuntimeError, TypeError, ValueError)
_USUAL_SHAPES = ((1, 1), (1,), (3, 3), (1, 1, 1), (1, 1, 1, 1), (1, 1, 1, 1, 1))


def _result_types(body: Body, suppositions: Iterable[Sequence[Type]]) -> list[Type]:
    """Return those for the first inputs that the body takes. Raise ValueError if it takes none."""
    complaints: list[Exception] = []
    for inputs in suppositions:
        try:
            return lowered(body, inputs, DIALECT, cpu())[1]
        except NeedsValues as refusal:
            return [Type(result._shape, result._type) for result in refusal.args]
        except _COMPLAINTS as error:
            complaints.append(error)
    # A TypeError is likely to be about a dtype that was only supposed.
    raise ValueError(min(complaints, key=lambda error: isinstance(error, TypeError)))


def shapes_of(body: Body, inputs: Shapes, data_dependent: bool) -> Claims:
    """The shape rule. Where values may decide a shape, any input may be a mask."""
    if not all(map(is_complete, inputs)):
        return inputs, ()
    dtypes: DTypes = [np.bool_] if data_dependent else [np.float32, np.int64]
    with suppress(*[ValueError] * data_dependent):
        found = _result_types(body, ([Type(shape, dtype) for shape in inputs] for dtype in dtypes))
        return inputs, [each.shape for each in found]
    return inputs, ()


def dtypes_of(body: Body, inputs: DTypes) -> Claims:
    """The dtype rule."""
    if None not in inputs:
        suppositions = ([Type(shape, dtype) for dtype in inputs] for shape in _USUAL_SHAPES)
        with suppress(ValueError):  # It may only need other shapes.
            return (), [each.dtype for each in _result_types(body, suppositions)]
    return NOTHING
