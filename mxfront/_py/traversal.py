"""Graph order, dense numbering, and the inference and gradient sweeps. Nothing here recurses."""

from collections.abc import Callable, Container, Iterable, Sequence
from typing import Any, TypeAlias

from mxfront._py.array import Entry, Node

# Given a node and the values at its slots: the positions and values that change, and whether
# nothing is left to learn.
Deduce: TypeAlias = Callable[[Node, tuple[Any, ...]], tuple[list[tuple[int, Any]], bool]]


def topological(heads: Iterable[Entry], ends: Iterable[Node] = ()) -> list[Node]:
    """Return the nodes behind `heads`, each after its inputs, depth first and left to right.

    It leaves out the nodes `ends`, and does not go on through them.
    """
    order: list[Node] = []
    seen = set(ends)
    path: list[tuple[Any, Any]] = [(None, iter(heads))]
    while path:
        for child, _ in path[-1][1]:
            if child not in seen:
                seen.add(child)
                if child.inputs:
                    path.append((child, iter(child.inputs)))
                    break
                order.append(child)
        else:
            order.append(path.pop()[0])
    order.pop()  # The stand-in for the heads.
    return order


def variables(nodes: list[Node]) -> tuple[list[Node], list[Node]]:
    """Return the arguments, and the auxiliary states: the variables that an operator writes to."""
    written = {
        node.inputs[position][0]
        for node in nodes
        if node.operation is not None
        for position in node.operation.mutated
    }
    found = [node for node in nodes if node.operation is None]
    return [n for n in found if n not in written], [n for n in found if n in written]


def samples(nodes: list[Node]) -> dict[Any, Node]:
    """Return one of the nodes for each of their operations."""
    found = {node.operation: node for node in nodes}
    found.pop(None, None)
    return found


def visible_outputs(nodes: list[Node]) -> list[Entry]:
    """Return every output of `nodes` that is not hidden."""
    return [
        (node, output)
        for node in nodes
        for output in range(1 if node.operation is None else node.operation.num_visible)
    ]


def names(nodes: list[Node]) -> list[str]:
    """Return the name of each node."""
    return [node.name for node in nodes]


def named(variables: Iterable[Node], given: Container[str]) -> list[Node]:
    """Return those of some variables whose names are keys of `given`."""
    return [node for node in variables if node.name in given]


def annotated(variables: Iterable[Node], key: str) -> list[Node]:
    """Return those of some variables that have an annotation."""
    return [node for node in variables if node.annotations and key in node.annotations]


def at_variables(values: list[Any], slots: dict[Node, int], variables: list[Node]) -> list[Any]:
    """Return the value at the slot of each variable."""
    return [values[slots[node]] for node in variables]


def number(nodes: list[Node], heads: Sequence[Entry]) -> tuple[list[int], dict[Node, int], int]:
    """Give every output a slot, counting from 0 in the order of `nodes`.

    Returns the slots of `heads`, that of each variable, and the count.
    """
    first: dict[Node, int] = {}
    inputs, count = {}, 0
    for node in nodes:
        first[node] = count
        if node.operation is None:
            inputs[node] = count
        count += 1 if node.operation is None else node.operation.num_outputs
    return [first[node] + output for node, output in heads], inputs, count


def slots(nodes: list[Node]) -> list[tuple[int, ...]]:
    """Return the slots that `number` gives to each node's inputs and then its outputs."""
    first: dict[Node, int] = {}
    found: list[tuple[int, ...]] = []
    count = 0
    for node in nodes:
        first[node] = start = count
        if node.operation is None:
            count += 1
            found.append((start,))
        else:
            count += node.operation.num_outputs
            found.append((*[first[source] + i for source, i in node.inputs], *range(start, count)))
    return found


def sweep(nodes: list[Node], values: list[Any], deduce: Deduce) -> None:
    """Refine `values`, one for each slot, until no node can add to them.

    After one pass forwards, a node is visited again only when a value beside it has changed.
    Equal operations on equal values are deduced once.
    """
    table = slots(nodes)
    answers: dict[Any, Any] = {}
    waiting: dict[int, list[int]] = {}  # For a slot, the nodes that could learn from it.
    todo = [i for i in reversed(range(len(nodes))) if nodes[i].operation is not None]
    while todo:
        index = todo.pop()
        node, own = nodes[index], table[index]
        known = tuple([values[slot] for slot in own])
        answer = answers.get((node.operation, known))
        if answer is None:
            answer = answers[node.operation, known] = deduce(node, known)
        changes, settled = answer
        woken: set[int] = set()
        for position, value in changes:
            slot = own[position]
            if values[slot] is not known[position]:
                woken.add(index)  # The slot is two of its inputs, and both claims must hold.
            values[slot] = value
            woken.update(waiting.pop(slot, ()))
        if not settled:
            for slot in own:
                waiting.setdefault(slot, []).append(index)
        todo.extend(sorted(woken, reverse=True))


def dependent(nodes: list[Node], sources: Iterable[Node]) -> list[Node]:
    """Return those of some nodes in order that are computed from any of the nodes `sources`."""
    found, reached = [], set(sources)
    for node in nodes:
        if not reached.isdisjoint([source for source, _ in node.inputs]):
            reached.add(node)
            found.append(node)
    return found


def recorded(heads: Iterable[Entry]) -> tuple[list[Node], list[Node], bool]:
    """Return the nodes behind `heads` in order, the variables among them, and if all are whole.

    This is for the tape, where constants and the nodes that a pass has emptied have nothing saved.
    """
    nodes = topological(heads)
    leaves = [node for node in nodes if node.operation is None and node.saved is not None]
    return nodes, leaves, not any(node.saved is None and node.operation for node in nodes)


def backpropagate(
    F: Any,
    nodes: list[Node],
    gradients: dict[Entry, Any],
    wanted: set[Entry],
    frame_of: Callable[[Node], tuple[Any, list[Any]]] | None,
    release: bool,
    parts: Any = None,
    deliver: Callable[[Any, list[Any]], None] | None = None,
) -> None:
    """Turn `gradients`, which starts with those of the heads, into those of the `wanted` entries.

    The values are arrays or symbols, to suit `F`. An entry that nothing flows to stays absent.
    A node's frame, by default its `saved`, pairs something that has its `derivatives`, `stand_ins`
    and `stretched` with the values of its inputs and outputs. With `release`, each node is
    emptied as it is passed. `parts` takes the steps of some operators: see `ndarray._parts`.

    A wanted variable's gradient goes to `deliver`, if there is one, as soon as it is complete. That
    gets the variable's `saved`, and the gradient or None in a list, which is the sweep's only hold.
    """
    live = {node for node, _ in wanted}  # The nodes from which a wanted entry can be reached.
    live.update(dependent(nodes, live))
    owned, steps, waiting = (parts.owned, parts.steps, parts.waiting) if parts else (set(), {}, {})
    for node in reversed(nodes):
        if node in waiting:
            parts.settle(node)
        if node.operation is None:
            if deliver and (node, 0) in wanted:
                deliver(node.saved, [gradients.pop((node, 0), None)])
            continue
        entries = [(node, output) for output in range(node.operation.num_outputs)]
        incoming = [gradients.get(e) if e in wanted else gradients.pop(e, None) for e in entries]
        if node in live and any(gradient is not None for gradient in incoming):
            frame = frame_of(node) if frame_of else node.saved
            if step := steps.get(node.operation.op):
                step(parts, node, frame, incoming if len(incoming) > 1 else incoming[0], live)
            else:
                _pull_back(F, node, frame, incoming, gradients, live, owned)
        if release:
            node.saved, node.inputs = None, ()
    for node in list(waiting):
        parts.settle(node)


def _pull_back(
    F: Any,
    node: Node,
    frame: tuple[Any, list[Any]],
    incoming: list[Any],
    gradients: dict[Entry, Any],
    live: set[Node],
    owned: set[Entry],
) -> None:
    (plan, values), inputs = frame, node.inputs
    for derivative in plan.derivatives:
        if live.isdisjoint([inputs[target][0] for target in derivative.targets]):
            continue
        for output in derivative.reads_gradients:
            if incoming[output] is None:
                incoming[output] = F.zeros_like(plan.stand_ins[len(inputs) + output])
        pool = [*values, *plan.stand_ins, *incoming, None]
        result = derivative.rule(F, *[pool[place] for place in derivative.arguments])
        results = [result] if derivative.is_single else derivative.gradients(result)
        for target, own in zip(derivative.targets, results, strict=True):
            entry = inputs[target]
            if own is not None and entry[0] in live:
                term = F._sum_to(own, plan.stand_ins[target]) if target in plan.stretched else own
                earlier = gradients.get(entry)
                gradients[entry] = term if earlier is None else earlier + term
                if earlier is not None:
                    owned.add(entry)
