"""Passes made of rules: a pattern, and what to put in its place."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from mxfront._core.errors import MXNetError
from mxfront._ir import graph as ir
from mxfront._ir.functions import bodies_of
from mxfront._ir.view.graph import Graph
from mxfront._ops.registry import Operator
from mxfront._passes.manager import Pass
from mxfront._passes.rewriter import Rewriter
from mxfront.graph._patterns import Match, Pattern
from mxfront.name import NameManager
from mxfront.symbol._symbol import Symbol

MAX_SWEEPS = 32  # A sweep works from the inputs on, so it settles a whole chain.
MAX_GROWTH = 1000  # The factor by which a graph may grow.

_Replace: TypeAlias = Callable[..., Symbol | None]


class Rule(NamedTuple):
    """A pattern and the function that builds its replacement."""

    pattern: Pattern
    replace: _Replace


class _Unnamed(NameManager):
    """Leaves the user's automatic names unspent. `to_symbol` names what has no name."""

    def get(self, name: str | None, hint: str) -> str:
        return ""


def rule(pattern: str) -> Callable[[_Replace], Rule]:
    """Make a rule for `rewrite` of a function, which gets the pattern's names as arguments.

    In `"_mul_scalar(relu(x), scalar=c)"`, `x` comes as a Symbol and `c` as the attribute's value.
    A name used twice stands for one thing. `*rest` takes further inputs, and `**others` further
    attributes, which must otherwise have their defaults. The function returns a Symbol, or None
    to leave the match alone.
    """
    if not isinstance(pattern, str):
        raise TypeError(f"expected a pattern such as 'relu(relu(x))', got {pattern!r:.80}")
    parsed = Pattern.parse(pattern)
    return lambda replace: Rule(parsed, replace)


def rewrite(*rules: Rule, name: str = "rewrite") -> Pass:
    """Return a pass that applies rules, in a graph and its functions, until none applies."""
    by_root: dict[Operator, list[Rule]] = defaultdict(list)
    for each in rules:
        if not isinstance(each, Rule):
            raise TypeError(f"expected a rule, as from graph.rule, got {each!r:.80}")
        by_root[each.pattern.op].append(each)

    def run(graph: Graph) -> Graph:
        most = MAX_GROWTH * _size(graph)
        for _ in range(MAX_SWEEPS):
            sweep = _Sweep(graph, by_root)
            graph = sweep.run()
            if not sweep.applied:
                return graph
            if _size(graph) > most:
                break
        names = ", ".join(sorted(sweep.applied))
        raise MXNetError(f"the rules go round in a cycle: {names} kept applying")

    return Pass(run, name)


def _size(graph: Graph) -> int:
    return sum(len(body.nodes) for body in bodies_of(graph._ir))


class _Sweep(Rewriter):
    def __init__(self, graph: Graph, by_root: Mapping[Operator, list[Rule]]) -> None:
        super().__init__(graph)
        self._by_root = by_root
        self.applied: set[str] = set()

    def visit(self, node: ir.Node, inputs: list[ir.Entry]) -> Sequence[ir.Entry] | None:
        for each in self._by_root.get(node.operation.op, ()):
            copy = self.copy(node, inputs)
            match = each.pattern.match(copy)
            if match and (entries := _replacement(each.replace, match, copy)):
                self.applied.add(each.replace.__name__)
                return entries
        return None


def _replacement(replace: _Replace, match: Match, root: ir.Node) -> Sequence[ir.Entry] | None:
    # The rule sees stand-ins, so it can neither change the graph nor cost time by its depth.
    meant: dict[ir.Node, ir.Entry] = {}

    def stand_in(name: str, entry: ir.Entry) -> Symbol:
        variable = ir.Node(None, (), name)
        meant[variable] = entry
        return Symbol(((variable, 0),))

    inputs = {name: stand_in(name, entry) for name, entry in match.inputs.items()}
    rest = {name: [stand_in(name, each) for each in run] for name, run in match.rest.items()}
    with _Unnamed():
        result = replace(**inputs, **rest, **match.attributes)
    if result is None:
        return None
    count = root.operation.num_visible
    if not isinstance(result, Symbol) or len(result) != count:
        raise TypeError(
            f"expected None or a Symbol with {count} output(s) from the rule {replace.__name__}, "
            f"got {result!r:.80}"
        )
    if free := [node.name for node in result._graph.inputs if node not in meant]:
        raise MXNetError(f"the rule {replace.__name__} reads {free[0]!r}, which it did not match")
    entries = result._graph.copied(meant)
    if result._heads[0][0].operation:
        entries[0][0].name = root.name
    return entries
