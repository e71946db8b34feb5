"""What users give for a model's inputs: shapes or examples, in lists, by name or alone."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np


def is_shape(value: Any) -> bool:
    """Say whether a value is a list of sizes, any of which may be None or a name."""
    return isinstance(value, tuple | list) and all(
        size is None or isinstance(size, int | str | np.integer) for size in value
    )


def listed(shapes: Any) -> list[Any]:
    """Return a description for each argument, from a list, a dict by name, or just one."""
    if shapes is None or isinstance(shapes, Mapping):
        return list((shapes or {}).values())
    is_one = isinstance(shapes, tuple) and is_shape(shapes)
    return [shapes] if is_one or hasattr(shapes, "shape") else list(shapes)


def _is_nested(description: Any) -> bool:
    return (
        isinstance(description, tuple | list)
        and not is_shape(description)
        and all(
            x is None or isinstance(x, tuple | list) or hasattr(x, "shape") for x in description
        )
    )


def flat(descriptions: Iterable[Any]) -> list[Any]:
    """Return the descriptions in nested lists, such as those of a recurrent layer's states."""
    return [x for each in descriptions for x in (flat(each) if _is_nested(each) else [each])]


def replaced(descriptions: Iterable[Any], values: Iterator[Any]) -> list[Any]:
    """Return nested lists like some, with the next value for each description that is not None."""
    return [
        replaced(each, values) if _is_nested(each) else None if each is None else next(values)
        for each in descriptions
    ]
