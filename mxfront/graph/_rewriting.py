"""Passes made of rules: a pattern, and what to put in its place."""

import ast
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from mxfront._core.errors import MXNetError
from mxfront._ir import graph as ir
from mxfront._ir.functions import bodies_of
from mxfront._ir.view.graph import Graph
from mxfront._ops.attribute_types import PARSE_ERRORS
from mxfront._ops.registry import Operator, find, suggestion
from mxfront._passes.manager import Pass
from mxfront._passes.rewriter import Rewriter
from mxfront.name import NameManager
from mxfront.symbol._symbol import Symbol

MAX_SWEEPS = 32  # A sweep works from the inputs on, so it settles a whole chain.
MAX_GROWTH = 1000  # The factor by which a graph may grow.

_Replace: TypeAlias = Callable[..., Symbol | None]


class Match(NamedTuple):
    """What the names in a pattern stand for."""

    inputs: dict[str, ir.Entry]
    rest: dict[str, tuple[ir.Entry, ...]]
    attributes: dict[str, Any]


class Pattern:
    """A call such as `Convolution(relu(x), *rest, kernel=(1, 1), num_filter=n, **others)`."""

    def __init__(self, call: ast.expr) -> None:
        if not isinstance(call, ast.Call) or not isinstance(call.func, ast.Name):
            raise ValueError(f"expected an operator's call in a pattern, got {ast.unparse(call)!r}")
        self.op: Operator = find(call.func.id)
        operands, self._rest = call.args, None
        match operands:
            case [*operands, ast.Starred(ast.Name(name))]:
                self._rest = name
        self._operands: list[Pattern | str] = [
            each.id if isinstance(each, ast.Name) else Pattern(each) for each in operands
        ]
        self._required: dict[str, Any] = {}
        self._captured: dict[str, str] = {}
        self._others: str | None = None
        for keyword in call.keywords:
            self._read_attribute(keyword.arg, keyword.value)
        unmentioned = self.op.attributes.keys() - {*self._required, *self._captured, "num_args"}
        self._unmentioned = [key for key in unmentioned if not self.op.attributes[key].ignored]

    def _read_attribute(self, key: str | None, value: ast.expr) -> None:
        attributes = self.op.attributes
        if key is None and isinstance(value, ast.Name):
            self._others = value.id
        elif key is None or key not in attributes:
            hint = suggestion(str(key), attributes)
            raise ValueError(f"{self.op.name} has no attribute {key!r}{hint}")
        elif isinstance(value, ast.Name):
            self._captured[key] = value.id
        else:
            try:
                self._required[key] = attributes[key].parse(ast.literal_eval(value))
            except PARSE_ERRORS:
                expected, got = attributes[key].expected, ast.unparse(value)
                raise ValueError(f"expected a name or {expected} for {key}, got {got}") from None

    @classmethod
    def parse(cls, text: str) -> "Pattern":
        """Read a pattern. Nothing in it is run."""
        try:
            return cls(ast.parse(text.strip(), mode="eval").body)
        except SyntaxError as error:
            raise ValueError(f"cannot read the pattern {text!r}: {error.msg}") from None

    def match(self, node: ir.Node) -> Match | None:
        """Return what the names stand for, if this is the form of `node`."""
        found = Match({}, {}, {})
        return found if self._matches(node, found) else None

    def _matches(self, node: ir.Node, found: Match) -> bool:
        if node.operation is None or node.operation.op is not self.op:
            return False
        count = len(self._operands)
        if len(node.inputs) < count or (len(node.inputs) > count and not self._rest):
            return False
        if self._rest and not _bound(found.rest, self._rest, node.inputs[count:]):
            return False
        return self._has_attributes(node, found) and all(
            _bound(found.inputs, operand, entry)
            if isinstance(operand, str)
            else entry[1] == 0 and operand._matches(entry[0], found)
            for operand, entry in zip(self._operands, node.inputs, strict=False)
        )

    def _has_attributes(self, node: ir.Node, found: Match) -> bool:
        attrs, declared = node.operation.attrs, self.op.attributes
        others = {
            key: attrs[key] for key in self._unmentioned if attrs[key] != declared[key].default
        }
        others |= {key: attrs[key] for key in attrs.keys() - declared.keys()}
        return (
            all(attrs[key] == value for key, value in self._required.items())
            and all(_bound(found.attributes, n, attrs[key]) for key, n in self._captured.items())
            and (_bound(found.attributes, self._others, others) if self._others else not others)
        )


def _bound(names: dict[str, Any], name: str, value: Any) -> bool:
    """Let a name stand for a value, unless it stands for another already."""
    earlier = names.setdefault(name, value)
    return earlier is value or bool(earlier == value)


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
