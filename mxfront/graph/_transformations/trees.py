"""Trees: nested lists, tuples, named tuples and dicts. None is empty, and all else is a leaf."""

from collections.abc import Callable, Iterable
from copy import copy
from typing import Any


def mapped(function: Callable[[Any], Any], tree: Any) -> Any:
    """Return a tree of the same form, with what a function gives for each leaf."""
    if isinstance(tree, list | tuple):
        items = [mapped(function, item) for item in tree]
        return getattr(tree, "_make", type(tree))(items)
    if isinstance(tree, dict):
        result = copy(tree)
        for key, item in tree.items():
            result[key] = mapped(function, item)
        return result
    return None if tree is None else function(tree)


def leaves(tree: Any) -> list[Any]:
    """Return the leaves, in order."""
    found: list[Any] = []
    mapped(found.append, tree)
    return found


def filled(tree: Any, new: Iterable[Any]) -> Any:
    """Return a tree of the same form with other leaves."""
    remaining = iter(new)
    return mapped(lambda _: next(remaining), tree)


def form(tree: Any) -> Any:
    """Return a tree without its leaves, to compare or to show."""
    return mapped(lambda _: "*", tree)


def spread(prefix: Any, tree: Any, role: str) -> list[Any]:
    """Return a value for each leaf, from a tree that may have one value for a whole branch."""
    if isinstance(prefix, list | tuple):
        if isinstance(tree, list | tuple) and len(tree) == len(prefix):
            return [x for pair in zip(prefix, tree, strict=True) for x in spread(*pair, role)]
    elif not isinstance(prefix, dict):
        return [prefix] * len(leaves(tree))
    elif isinstance(tree, dict) and tree.keys() == prefix.keys():
        return [x for key, item in tree.items() for x in spread(prefix[key], item, role)]
    raise ValueError(f"expected {role} that fit {form(tree)!r:.200}, got {prefix!r:.200}")
