"""What a block's trace takes from outside its arguments and parameters, and has as constants."""

import dis
import inspect
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from types import CodeType, FunctionType
from typing import Any

from mxfront.ir.assumptions import PLAIN, Assumption, assumed, parts_of, reader
from mxfront.ir.functions import called_from, reachable
from mxfront.ir.graph import Graph

_ABSENT = object()


def named_in(block: Any) -> list[Assumption]:
    """Return that the plain values stay which users' `hybrid_forward` methods in a block name.

    Those are numbers, strings and containers of them, in a method's scopes or on its block.
    """
    blocks, seen, found = [block], set[Any](), list[Assumption]()
    for each in blocks:
        blocks += each._children.values()
        found += _named_by(getattr(type(each), "hybrid_forward", None), each, seen)
    return found


def still_assumed(named: list[Assumption], graph: Graph) -> list[Assumption]:
    """Return all that a traced graph rests on. What tracing itself changed is no part of that."""
    functions = reachable(called_from(graph.nodes))
    own = {each: None for f in functions for each in f.derived.get("assumptions", ())}
    return [*(each for each in named if each.holds()), *own]


def _named_by(function: Any, block: Any, seen: set[Any]) -> Iterator[Assumption]:
    """Follow a function of the user's, and the functions and methods that it names."""
    if not isinstance(function, FunctionType) or (function, id(block)) in seen:
        return
    if (function.__module__ or "").partition(".")[0] in ("mxfront", "numpy"):
        return
    seen.add((function, id(block)))
    outer, attributes = _names(function.__code__)
    reads: list[tuple[str, Any, Callable[[], Any]]] = [
        (n, inspect.getattr_static(block, n, _ABSENT), partial(getattr, block, n))
        for n in attributes
    ]
    for name in (*outer, *function.__code__.co_freevars):
        with suppress(KeyError):
            read = reader(function, name)
            reads.append((name, read(), read))
    for name, value, read in reads:
        yield from _named_by(value, block, seen)
        if all(isinstance(each, (*PLAIN, tuple, list, dict)) for each in parts_of(value)):
            yield from assumed(name, read, value)


@lru_cache(maxsize=1024)
def _names(code: CodeType) -> tuple[set[str], set[str]]:
    """Return the globals, and the attributes of any object, that some code reads."""
    steps = list(dis.get_instructions(code))
    outer = {step.argval for step in steps if step.opname == "LOAD_GLOBAL"}
    attributes = {step.argval for step in steps if step.opname in ("LOAD_ATTR", "LOAD_METHOD")}
    for inner in (_names(each) for each in code.co_consts if isinstance(each, CodeType)):
        outer, attributes = outer | inner[0], attributes | inner[1]
    return outer, attributes
