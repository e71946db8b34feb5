"""`foreach`, `while_loop` and `cond` on symbols: each body is called once, to make a subgraph."""

from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from mxfront._core.errors import MXNetError
from mxfront._core.hidden_keys import stored_key
from mxfront._formats.symbol_json import MAX_NESTING
from mxfront._ir.functions import Function
from mxfront._ir.graph import Entry, Graph, Node, output_name
from mxfront._ir.mxnet_control import COND, FOREACH, WHILE_LOOP
from mxfront._ops.registry import Operator
from mxfront.attribute import AttrScope
from mxfront.ndarray._nests import Nest, data_and_states, variables_and_limit, while_step
from mxfront.symbol._calls import F, compose
from mxfront.symbol._symbol import Symbol

SCOPE_KEY = "__subgraph_name__"  # The attribute that says in which body a node was made.


class Cut(NamedTuple):
    """A subgraph, and for each of its parameters, the placeholder or outer value it stands for."""

    function: Function
    sources: list[Entry]


def foreach(
    body: Callable[[Any, Any], Any], data: Any, init_states: Any, name: str = "foreach"
) -> tuple[Any, Any]:
    """Make a loop that runs `outputs, states = body(row, states)` for each row of `data`.

    Returns the outputs, stacked along a new first axis, and the last states. Each of these, and
    `data`, is a symbol or nested lists of symbols. `body` must use all that it is given, and keep
    each state's shape and dtype. It may use other symbols too. `name` names the subgraph.
    """
    rows, states = data_and_states(_ungrouped(data), _ungrouped(init_states), Symbol)
    with _body(name) as scope:
        own_rows, own_states = scope.placeholders(rows), scope.placeholders(states)
        given, new = _ungrouped(tuple(body(rows.like(own_rows), states.like(own_states))))
        outputs = Nest(given, Symbol, "the outputs of body")
        new_states = Nest(new, Symbol, "the states from body")
        if new_states.form != states.form:
            raise AssertionError("foreach: expected the states from body to be nested as before")
        function, sources = scope.cut(outputs.leaves, new_states.leaves)
    locs = {source: loc for loc, source in enumerate(sources)}
    if not all(_entry(own) in locs for own in (*own_rows, *own_states)):
        raise AssertionError("foreach: expected body to use all the data and all the states")
    data_locs, state_locs = ([locs.pop(_entry(s)) for s in own] for own in (own_rows, own_states))
    results = _node(
        FOREACH,
        [*map(_entry, (*rows.leaves, *states.leaves)), *locs],
        {"fn": function},
        num_out_data=len(outputs.leaves),
        in_state_locs=state_locs,
        in_data_locs=data_locs,
        remain_locs=list(locs.values()),
    )
    return outputs.like(results), states.like(results)


def while_loop(
    cond: Callable[..., Any],
    func: Callable[..., Any],
    loop_vars: Any,
    max_iterations: int | None = None,
    name: str = "while_loop",
) -> tuple[Any, Any]:
    """Make a loop that runs `outputs, loop_vars = func(*loop_vars)` while `cond(*loop_vars)`.

    Returns the outputs, stacked along a new first axis, and the last `loop_vars`. Each is a symbol
    or nested lists of symbols. `max_iterations` is required: it limits the steps, and is the length
    of that axis, whose rows past the last step are zeros. `func` must use all of `loop_vars`, and
    keep their shapes and dtypes. `name` names the subgraphs.
    """
    variables, limit = variables_and_limit(_ungrouped(loop_vars), max_iterations, Symbol)
    with _body(f"{name}_cond") as scope:
        tested = scope.placeholders(variables)
        test = scope.cut([_condition(cond(*variables.as_arguments(tested)))])
    with _body(f"{name}_func") as scope:
        stepped = scope.placeholders(variables)
        result = _ungrouped(tuple(func(*variables.as_arguments(stepped))))
        outputs, new = while_step(result, variables, Symbol)
        step = scope.cut(outputs.leaves, new)
    locs = {source: loc for loc, source in enumerate(step.sources)}
    if not all(_entry(own) in locs for own in stepped):
        raise ValueError("while_loop: expected func to use all of loop_vars")
    which = {_entry(own): i for group in (tested, stepped) for i, own in enumerate(group)}
    inputs, (cond_locs, func_locs) = _pooled([test, step], which.get)
    results = _node(
        WHILE_LOOP,
        [_entry(variables.leaves[which[entry]]) if entry in which else entry for entry in inputs],
        {"cond": test.function, "func": step.function},
        num_out_data=len(outputs.leaves),
        max_iterations=limit,
        cond_input_locs=cond_locs,
        func_input_locs=func_locs,
        func_var_locs=[locs[_entry(own)] for own in stepped],
    )
    return outputs.like(results), variables.like(results)


def cond(
    pred: Symbol, then_func: Callable[[], Any], else_func: Callable[[], Any], name: str = "cond"
) -> Any:
    """Make a node that computes `then_func()` if `pred` is not zero, and else `else_func()`.

    `pred` has one element. Both functions give a symbol or nested lists of symbols, with equal
    shapes and dtypes. Only what they make themselves is left uncomputed in the other case.
    `name` names the subgraphs.
    """
    cuts, nests = [], []
    for role, function in (("pred", lambda: pred), ("then", then_func), ("else", else_func)):
        with _body(f"{name}_{role}") as scope:
            nests.append(Nest(_ungrouped(function()), Symbol, f"the {role} part of cond"))
            cuts.append(scope.cut(nests[-1].leaves))
    conditions, then_count, else_count = (len(nest.leaves) for nest in nests)
    if conditions != 1:
        raise ValueError(f"cond: expected one symbol for pred, got {conditions}")
    if then_count != else_count:
        raise ValueError(
            f"cond: expected as many outputs from each branch, got {then_count} and {else_count}"
        )
    inputs, locs = _pooled(cuts, lambda entry: None if entry[0].operation else entry)
    results = _node(
        COND,
        inputs,
        dict(zip(("cond", "then_branch", "else_branch"), (c.function for c in cuts), strict=True)),
        **dict(zip(("cond_input_locs", "then_input_locs", "else_input_locs"), locs, strict=True)),
    )
    return nests[1].like(results)


class _Scope:
    """A subgraph in the making."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._placeholders: list[Node] = []

    def placeholders(self, nest: Nest[Symbol]) -> list[Symbol]:
        """Return a variable to stand for each symbol in one step."""
        marks = {stored_key(key): value for key, value in AttrScope.current.get(None).items()}
        nodes = [Node(None, (), f"{n.name}-{i}", marks) for n, i in map(_entry, nest.leaves)]
        self._placeholders += nodes
        return [Symbol(((node, 0),)) for node in nodes]

    def cut(self, outputs: Sequence[Symbol], states: Sequence[Symbol] = ()) -> Cut:
        """Return the subgraph that gives `outputs` and then `states`."""
        heads = [_entry(symbol) for symbol in (*outputs, *states)]
        if not heads:
            raise TypeError(f"expected at least one symbol from {self._name}, got none")
        inner = self._inner_nodes(heads)
        stacked = {node for node, _ in heads[: len(outputs)]}
        # MXNet can give neither an input as a result, nor one array as an output and a state.
        for position, head in enumerate(heads):
            if head[0] not in inner or (position >= len(outputs) and head[0] in stacked):
                heads[position] = _entry(F.identity(Symbol((head,))))
                inner.add(heads[position][0])
        return self._copied(heads, inner)

    def _owns(self, node: Node) -> bool:
        """Say whether a node was made in this body."""
        attributes = node.operation.given if node.operation else node.annotations or {}
        return bool(attributes.get(SCOPE_KEY) == self._name)

    def _inner_nodes(self, heads: Sequence[Entry]) -> set[Node]:
        """Return the operators' nodes that belong to the body."""
        # Nodes that were loaded or copied there have no mark, but must move with what they read.
        varying = set(self._placeholders)
        for node in Graph(heads).nodes if self._placeholders else ():
            if not varying.isdisjoint([source for source, _ in node.inputs]):
                varying.add(node)
        inner: set[Node] = set()
        todo = [node for node, _ in heads]
        while todo:
            node = todo.pop()
            if node.operation and node not in inner and (node in varying or self._owns(node)):
                inner.add(node)
                todo += [source for source, _ in node.inputs]
        return inner

    def _copied(self, heads: Sequence[Entry], inner: Collection[Node]) -> Cut:
        """Return a copy of the `inner` nodes, with variables for all else that they read."""
        copies = {node: Node(node.operation, (), node.name, node.annotations) for node in inner}
        variables: dict[Entry, Node] = {}

        def translated(entry: Entry) -> Entry:
            node, output = entry
            if node in copies:
                return copies[node], output
            if entry not in variables:
                is_own = node.operation is None and self._owns(node)
                annotations = node.annotations if is_own else None
                variables[entry] = Node(None, (), output_name(entry), annotations)
            return variables[entry], 0

        for node, copy in copies.items():
            copy.inputs = tuple(map(translated, node.inputs))
        results = list(map(translated, heads))
        parameters = Graph(results).inputs
        _make_names_distinct(parameters)
        sources = {variable: entry for entry, variable in variables.items()}
        function = Function(self._name, parameters, len(results), part=True).define(results)
        return Cut(function, [sources[variable] for variable in parameters])


@contextmanager
def _body(name: str) -> Iterator[_Scope]:
    """Mark the nodes made in a `with` block with a name that no other subgraph has."""
    outer = AttrScope.current.get(None).get(SCOPE_KEY)
    stem = f"{outer}${name}" if outer else name
    if stem.count("$") >= MAX_NESTING:
        raise MXNetError(f"expected control flow nested at most {MAX_NESTING} deep")
    unique = f"{stem}{AttrScope._subgraph_names[stem]}"
    AttrScope._subgraph_names[stem] += 1
    with AttrScope(**{SCOPE_KEY: unique}):
        yield _Scope(unique)


def _entry(symbol: Symbol) -> Entry:
    return symbol._heads[0]


def _ungrouped(value: Any) -> Any:
    """Return nested lists in which a symbol of several outputs has become a list."""
    if isinstance(value, list | tuple) or (isinstance(value, Symbol) and len(value) != 1):
        return [_ungrouped(item) for item in value]
    return value


def _condition(value: Any) -> Symbol:
    if not isinstance(value, Symbol) or len(value) != 1:
        raise ValueError(f"while_loop: expected one symbol from cond, got {value!r:.80}")
    return value


def _pooled(
    cuts: Sequence[Cut], key: Callable[[Entry], Hashable]
) -> tuple[list[Entry], list[list[int]]]:
    """Return a node's inputs, and which of them each subgraph reads.

    Sources with the same `key` share an input, unless that is None.
    """
    inputs: list[Entry] = []
    shared: dict[Hashable, int] = {}

    def loc(source: Entry) -> int:
        known = key(source)
        place = len(inputs) if known is None else shared.setdefault(known, len(inputs))
        if place == len(inputs):
            inputs.append(source)
        return place

    return inputs, [list(map(loc, sources)) for _, sources in cuts]


def _node(
    op: Operator, inputs: Sequence[Entry], subgraphs: dict[str, Any], **attributes: Any
) -> Iterator[Symbol]:
    attributes["num_args"] = len(inputs) + len(subgraphs)
    attributes["num_outputs"] = [*subgraphs.values()][-1].num_results
    symbols = [Symbol((entry,)) for entry in inputs]
    outputs: Symbol = compose(op, op.name, symbols, {}, subgraphs | attributes)
    return iter(outputs)


def _make_names_distinct(variables: Sequence[Node]) -> None:
    # MXNet tells a subgraph's inputs apart by their names.
    taken: set[str] = set()
    for position, variable in enumerate(variables):
        while variable.name in taken:
            variable.name += f"-{position}"
        taken.add(variable.name)
