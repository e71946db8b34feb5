"""Whether the names and shapes given to a module fit its symbol."""

import operator
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from mxfront._core.errors import MXNetError
from mxfront.io._protocol import DataDesc
from mxfront.module._types import Shapes
from mxfront.ndarray._array import NDArray
from mxfront.symbol._symbol import Symbol

_WEIGHT_ENDINGS = ("_weight", "_bias", "_gamma", "_beta")


def require(condition: object, message: str) -> None:
    """Raise AssertionError, MXNet's class for a call that is out of turn, even under `-O`."""
    if not condition:
        raise AssertionError(message)


def _complain(message: str, throw: bool) -> None:
    if throw:
        raise ValueError(message)
    warnings.warn(message, stacklevel=4)


def _check_input_names(symbol: Symbol, names: Iterable[str], typename: str, throw: bool) -> None:
    """Raise ValueError, or warn, if some of the `names` are not arguments of `symbol`."""
    arguments = symbol.list_arguments()
    known = set(arguments)
    if unknown := [name for name in names if name not in known]:
        likely = [name for name in arguments if not name.endswith(_WEIGHT_ENDINGS)]
        _complain(
            f"{typename}_names has {unknown}, which the symbol does not take. "
            f"Its likely inputs are {likely}",
            throw,
        )


def _check_names_match(
    data_names: Iterable[str], data_shapes: Shapes, name: str, throw: bool
) -> None:
    """Raise ValueError, or warn, unless there is one shape for each name."""
    expected, given = sorted(data_names), sorted(desc[0] for desc in data_shapes)
    if expected != given:
        _complain(f"{name}_names is {expected}, but {name}_shapes describes {given}", throw)


def _parse_data_desc(
    data_names: Iterable[str],
    label_names: Iterable[str],
    data_shapes: Shapes,
    label_shapes: Shapes | None,
) -> tuple[list[DataDesc], list[DataDesc] | None]:
    """Return the shapes as `DataDesc`s. Other data names are an error, other labels a warning."""
    data = described(data_shapes)
    labels = None if label_shapes is None else described(label_shapes)
    _check_names_match(data_names, data, "data", throw=True)
    _check_names_match(label_names, labels or (), "label", throw=False)
    return data, labels


def described(shapes: Shapes) -> list[DataDesc]:
    """Return a `DataDesc` for each `DataDesc` or pair of a name and a shape."""
    return [each if isinstance(each, DataDesc) else DataDesc(*each) for each in shapes]


def shape_of(desc: DataDesc) -> tuple[int, ...]:
    """Return the shape in `desc`, which may be any sequence of integers, as a tuple."""
    if isinstance(desc.shape, NDArray):
        raise TypeError(f"expected a tuple for the shape of {desc.name}, got an NDArray")
    return tuple(map(operator.index, desc.shape))


def check_shapes(pairs: Sequence[tuple[Mapping[str, Any], Mapping[str, NDArray]]]) -> None:
    """Raise one error for all given values whose places, by name, have another shape."""
    misfits = [
        f"\n  {name}: expected {places[name].shape}, got {value.shape}"
        for values, places in pairs
        for name, value in values.items()
        if name in places and value.shape != places[name].shape
    ]
    if misfits:
        raise MXNetError(f"these parameters do not fit the symbol:{''.join(misfits)}")


def listing(arrays: Mapping[str, NDArray]) -> str:
    """Return the arrays' names and shapes, for a message."""
    return ", ".join(f"{name} {array.shape}" for name, array in arrays.items())
