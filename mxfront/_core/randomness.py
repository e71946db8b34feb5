"""Noticing random draws, since under `vmap` every example needs its own."""

import gc
import pickle
import random
import sys
from types import CodeType, FunctionType, ModuleType
from typing import Any

from mxfront._core.modes import modes

_MOST_OBJECTS = 1000  # To search for generators, the nearest first.


def is_random(function: Any) -> bool:
    """Say whether something is one of NumPy's random functions, or a generator's method."""
    owner = getattr(function, "__self__", None) or getattr(function, "__objclass__", function)
    return str(getattr(owner, "__module__", "")).startswith("numpy.random")


def note_draw() -> None:
    """Tell each `vmap` in progress that what one example did will not serve for the others."""
    for trace in modes.traces:
        trace.is_general = False


def generators_near(*roots: Any) -> list[Any]:
    """Return the global generators, and those among the objects that some others lead to."""
    numpys = sys.modules.get("numpy.random")
    kinds = (random.Random, numpys.BitGenerator, numpys.RandomState) if numpys else random.Random
    seen, nearest = set(), list(roots)
    for each in nearest:
        if len(nearest) < _MOST_OBJECTS and id(each) not in seen:
            seen.add(id(each))
            nearest += _leads_to(each)[:_MOST_OBJECTS]
    found = {id(each): each for each in nearest if issubclass(type(each), kinds)}
    return [random, *([numpys] if numpys else []), *found.values()]


def _leads_to(value: Any) -> list[Any]:
    if type(value) is FunctionType:
        is_ours = str(value.__module__).startswith("mxfront.")
        named = () if is_ours else map(value.__globals__.get, _names(value.__code__))
        return [value.__closure__, value.__defaults__, value.__kwdefaults__, *named]
    return [] if issubclass(type(value), (type, ModuleType)) else gc.get_referents(value)


def _names(code: CodeType) -> list[str]:
    inner = (each for each in code.co_consts if type(each) is CodeType)
    return [*code.co_names, *(name for each in inner for name in _names(each))]


def state_of(generator: Any) -> Any:
    """Return what changes with any draw from a generator."""
    if isinstance(generator, random.SystemRandom):
        return object()  # It has no state to tell by, so it always counts as used.
    if hasattr(generator, "getstate"):
        return generator.getstate()
    is_legacy = hasattr(generator, "get_state")
    return pickle.dumps(generator.get_state(legacy=False) if is_legacy else generator.state)
