"""Passes, and the manager that holds them to what they declare."""

import copy
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias, overload

from mxfront._core.errors import MXNetError
from mxfront._ir import graph as ir
from mxfront._ir.functions import Function
from mxfront._ir.view.facts import DTYPE, SHAPE
from mxfront._ir.view.graph import Graph
from mxfront._ir.view.keys import Key
from mxfront._passes import verification

if TYPE_CHECKING:
    from mxfront.symbol import Symbol

_Body: TypeAlias = Callable[..., "Graph | Symbol | None"]


class PassError(MXNetError):
    """A pass failed, or broke its declaration. `failed` names it, and `before` those that ran."""

    failed: str
    before: tuple[str, ...]


class Pass:
    """A step from a graph to a graph. Make one with `define_pass` or `rewrite`."""

    def __init__(
        self, body: _Body, name: str, needs: Iterable[Key[Any]] = (), gives: Iterable[Key[Any]] = ()
    ) -> None:
        self.name, self.needs, self.gives = name, _keys(needs), _keys(gives)
        self._body, self.__doc__ = body, body.__doc__

    def __call__(self, source: Any, **options: Any) -> Graph:
        """Run this pass alone, on a Graph or on whatever one is made from."""
        return run_passes(source, [self.using(**options)])

    def using(self, **options: Any) -> "Pass":
        """Return this pass with some keyword arguments filled in."""
        bound = copy.copy(self)
        bound._body = partial(self._body, **options)
        return bound

    def __repr__(self) -> str:
        declared = {"needs": self.needs, "gives": self.gives}
        parts = [f"{verb} {_names(keys)}" for verb, keys in declared.items() if keys]
        return f"<Pass {'; '.join([self.name, *parts])}>"


@overload
def define_pass(body: _Body, /) -> Pass: ...
@overload
def define_pass(
    *, needs: Iterable[Key[Any]] = (), gives: Iterable[Key[Any]] = ()
) -> Callable[[_Body], Pass]: ...
def define_pass(
    body: _Body | None = None, /, *, needs: Iterable[Key[Any]] = (), gives: Iterable[Key[Any]] = ()
) -> Any:
    """Make a pass of a function that takes a Graph.

    It stores facts in that graph and returns None, or it returns another Graph or a Symbol. The
    keys that it `needs` must be there before it runs, and those that it `gives` afterwards.
    """

    def define(body: _Body) -> Pass:
        return Pass(body, body.__name__, needs, gives)

    return define if body is None else define(body)


def run_passes(
    source: Any, passes: Iterable[Pass], *, verify: bool = False, show: bool = False
) -> Graph:
    """Return the graph that `passes` make of `source`, which stays as it is.

    After each pass, `verify` checks the graph's structure, shapes and dtypes, and `show` prints it.
    """
    graph = _own_view(source)
    before: list[str] = []
    for step in passes:
        if not isinstance(step, Pass):
            raise TypeError(f"expected a pass, as from graph.define_pass, got {step!r:.80}")
        try:
            graph = _applied(step, graph)
            if verify:
                _verify(graph)
        except Exception as cause:
            after = f" after {', '.join(before)}" if before else ""
            kind = "" if isinstance(cause, MXNetError) else f"{type(cause).__name__}: "
            error = PassError(f"the pass {step.name} failed{after}: {kind}{cause}")
            error.failed, error.before = step.name, tuple(before)
            raise error from cause
        if show:
            print(f"# after {step.name}\n{graph}")
        before.append(step.name)
    return graph


def successor(graph: Graph, body: ir.Graph, function: Function | None = None) -> Graph:
    """Return a view of a transformed `body`. It keeps the inputs of `graph`, used or not."""
    if graph._function:
        function = function or graph._function.like(graph._ir.inputs)
        function.derived["assumptions"] = graph._function.derived.get("assumptions", ())
        function.define(body.heads).graph = body
    result = Graph(function if graph._function else body.with_inputs(graph._ir.inputs))
    result._shapes, result._dtypes = graph._shapes, graph._dtypes
    return result


def _keys(keys: Iterable[Key[Any]]) -> tuple[Key[Any], ...]:
    listed = (keys,) if isinstance(keys, Key) else tuple(keys)
    if not all(isinstance(key, Key) for key in listed):
        raise TypeError(f"expected keys, such as [graph.SHAPE], got {keys!r:.80}")
    return listed


def _names(keys: Sequence[Key[Any]]) -> str:
    return ", ".join(key.name for key in keys)


def _own_view(source: Any) -> Graph:
    if not isinstance(source, Graph):
        return Graph(source)
    view = Graph(source._function or source._ir)
    view._shapes, view._dtypes = source._shapes, source._dtypes
    view._held = {key: list(values) for key, values in source._held.items()}
    view._stored, view._deferred = set(source._stored), dict(source._deferred)
    return view


def _require(graph: Graph, keys: Sequence[Key[Any]], claim: str) -> None:
    for key in keys:
        if key not in graph:
            raise MXNetError(f"it {claim} the key {key.name}, which the graph does not have")
        # Inference always gives these, but tells little while an input is open.
        for value in graph.inputs if key in (SHAPE, DTYPE) else ():
            if value[key] is None or (key is SHAPE and None in value[key]):
                raise MXNetError(
                    f"it {claim} the key {key.name}, which is unknown for the input "
                    f"{value.name!r}; give it in Graph(source, {key.name}s=...)"
                )


def _applied(step: Pass, graph: Graph) -> Graph:
    _require(graph, step.needs, "needs")
    result = step._body(graph)
    if result is not None and result is not graph:
        if not isinstance(result, Graph) and not hasattr(result, "_heads"):
            raise TypeError(f"expected a Graph, a Symbol or None from it, got {result!r:.80}")
        graph = _inheriting(_own_view(result), graph)
    _require(graph, step.gives, "should give")
    return graph


def _inheriting(new: Graph, old: Graph) -> Graph:
    """Hand on what is known of the inputs and the whole. Facts on nodes go with the nodes."""

    def renamed(facts: dict[ir.Node, Any]) -> dict[ir.Node, Any]:
        by_name = {node.name: fact for node, fact in facts.items()}
        return {node: by_name[node.name] for node in new._ir.inputs if node.name in by_name}

    if old._shapes or old._dtypes:
        new._shapes = renamed(old._shapes) | new._shapes
        new._dtypes = renamed(old._dtypes) | new._dtypes
    inherited = {key for key in old._stored - new._stored if key.scope == "graph"}
    new._held |= {key: list(old._held[key]) for key in inherited}
    new._stored |= inherited
    return new


def _verify(graph: Graph) -> None:
    verification.verify(graph._ir)
    for key in (SHAPE, DTYPE):
        graph._values(key)
