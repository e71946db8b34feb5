"""The gradient of a graph as more graph, through its functions too.

A function through which a gradient flows becomes two. The *forward* one gives its results, and a
tuple of the values that the *backward* one reads. That takes the tuple and the results' gradients,
and gives the parameters'. So a call's gradient is a call, and a branch's a branch. Nothing runs
twice, and a loop keeps one tuple for each turn.

| Node | Its gradient |
|---|---|
| An operator whose rules hold (`_ir.activity`) | Those rules |
| A call, a branch, or one of MXNet's loops | The same of backward functions |
| One that builds or reads data | The reverse, on gradients |
| Any other, as one of `mx.np` | It runs under `_record`, and "pull_back" reads that tape |

At run time a gradient may be None, where nothing flows. That is more than zeros, which a rule
could turn into NaN. `ndarray._pullbacks` has the primitives on such values.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias

from mxfront._ir import analysis, control
from mxfront._ir.activity import READS, Activity, Kind
from mxfront._ir.control import apply, constant, field, operate, pack
from mxfront._ir.effects import is_instruction
from mxfront._ir.functions import Function
from mxfront._ir.graph import Entry, Graph, Node, outputs_of
from mxfront._ir.rules import FIT, pulled_back
from mxfront._ir.spelling import spelling_of
from mxfront._ops.operation import Operation

_MOST_VARIANTS = 4  # Of one function. Any further call gets the one that varies everything.

# For each parameter: its kind, or None if it is not varied.
_Signature: TypeAlias = tuple[Kind | None, ...]


class _Term(NamedTuple):
    """A gradient, which counts only in a run in which `witness`, if it has one, is not None.

    Rules cannot take None, so they work on zeros then. A gradient may be its own witness.
    """

    value: Entry
    witness: Entry | None = None

    @property
    def is_dense(self) -> bool:
        return self.value != self.witness

    def exact(self) -> Entry:
        """Return the gradient, or None in a run in which it does not count."""
        if self.witness and self.is_dense:
            return apply("gradient_if", [self.value, self.witness])
        return self.value


class _Module:
    """The functions that differentiating one graph makes."""

    def __init__(self, training: bool) -> None:
        self.training = training
        self._pairs: dict[Function, dict[_Signature, tuple[Function, Function]]] = defaultdict(dict)
        self._waiting: list[tuple[Function, _Signature]] = []
        self._single: dict[tuple[Operation, int], Function] = {}

    def affordable(self, functions: Iterable[Function], signature: _Signature) -> _Signature:
        """Return the signature to use for a call. There could be exponentially many."""
        for pairs in map(self._pairs.__getitem__, functions):
            if signature not in pairs and len(pairs) >= _MOST_VARIANTS:
                return (Kind.ANY,) * len(signature)
        return signature

    def pair(self, function: Function, signature: _Signature) -> tuple[Function, Function]:
        """Return the forward and backward functions, which `finish` defines."""
        pairs, name, count = self._pairs[function], function.name, function.num_results
        if signature not in pairs:
            taken = control.parameters("saved", *(f"grad{i}" for i in range(count)))
            given = len(signature) - signature.count(None)
            pairs[signature] = (
                Function(f"{name}.forward", function.parameters, count + 1, part=function.part),
                Function(f"{name}.backward", taken, given, part=function.part),
            )
            self._waiting.append((function, signature))
        return pairs[signature]

    def single(self, node: Node) -> Function:
        """Return a function that does what one node does."""
        key = node.operation, len(node.inputs)
        if key not in self._single:
            parameters = control.parameters(*(f"arg{i}" for i in range(len(node.inputs))))
            results = outputs_of(Node(node.operation, tuple((each, 0) for each in parameters)))
            name = (control.primitive_of(node) or node.operation.op.name).strip("_")
            self._single[key] = Function(name, parameters, len(results)).define(results)
        return self._single[key]

    def finish(self) -> None:
        """Give the functions their bodies."""
        for function, signature in self._waiting:  # Defining one may add to the list.
            forward, backward = self._pairs[function][signature]
            given = zip(function.parameters, signature, strict=True)
            kinds = {parameter: kind for parameter, kind in given if kind is not None}
            sweep = _Sweep(self, function.graph, Activity(function.graph, kinds, list(kinds)))
            saved, *incoming = [(parameter, 0) for parameter in backward.parameters]
            sweep.run([_Term(each, each) for each in incoming])
            results = [sweep.gradient((parameter, 0)) for parameter in kinds]

            heads = [sweep.new[head] for head in function.results]
            kept = _cut(results, set(Graph([*heads, *sweep.tapes]).nodes), saved)
            forward.define([*heads, pack(kept) if kept else constant(())])
            backward.define(results)


def _cut(results: Sequence[Entry], earlier: set[Node], saved: Entry) -> list[Entry]:
    """Have new nodes read the values of `earlier` ones from the tuple `saved`, and list those."""
    fields: dict[Entry, Entry] = {}
    for node in [node for node in Graph(results).nodes if node not in earlier]:
        for entry in node.inputs:
            if entry[0] in earlier and entry not in fields:
                fields[entry] = field(saved, len(fields))
        node.inputs = tuple([fields.get(entry, entry) for entry in node.inputs])
    return list(fields)


class _Sweep:
    """Differentiates one body. `new` has each value's place in the forward version of that.

    The `tapes` belong there too, though only the gradient reads them.
    """

    def __init__(self, module: _Module, body: Graph, activity: Activity) -> None:
        self._module, self._body, self._activity = module, body, activity
        self.new: dict[Entry, Entry] = {}
        self.tapes: list[Entry] = []
        self.terms: dict[Entry, _Term] = {}
        self._steps: dict[Node, Callable[[], None]] = {}
        for node in body.nodes:
            self.new.update(zip(outputs_of(node), self._forward(node), strict=True))

    def run(self, incoming: Sequence[_Term]) -> None:
        """Turn the gradients of the heads into the `terms` of the varied inputs."""
        for head, term in zip(self._body.heads, incoming, strict=True):
            if head[0] in self._activity.nodes:
                self._add(head, term)
        for node, step in reversed(self._steps.items()):
            if not self.terms.keys().isdisjoint(outputs_of(node)):
                step()

    def gradient(self, entry: Entry) -> Entry:
        """Return a value's gradient, which may be None."""
        return self.terms[entry].exact() if entry in self.terms else constant(None)

    def _forward(self, node: Node) -> Sequence[Entry]:
        """Return a node's outputs in the forward version, and note its step backwards."""
        inputs = tuple([self.new[entry] for entry in node.inputs])
        is_same = inputs == node.inputs
        copy = node if is_same else Node(node.operation, inputs, node.name, node.annotations)
        if node.operation and node in self._activity.nodes:
            if analysis.targets(node.operation):
                return self._call(node, inputs)
            if control.primitive_of(node) in _REVERSES:
                self._steps[node] = partial(self._reverse, node, copy)
            elif self._activity.has_rules(node):
                self._steps[node] = partial(self._by_rules, node, copy)
            else:
                return self._recorded(node, inputs)
        return outputs_of(copy)

    def _call(self, node: Node, inputs: Sequence[Entry]) -> Sequence[Entry]:
        functions, arguments = analysis.targets(node.operation), analysis.arguments(node)
        first, flowing = len(inputs) - len(arguments), self._activity.flowing(node)
        kinds = [
            self._activity.kind(entry) if position in flowing else None
            for position, entry in enumerate(arguments, first)
        ]
        signature = self._module.affordable(functions, tuple(kinds))
        forward, backward = zip(*[self._module.pair(f, signature) for f in functions], strict=True)

        def call(choices: Sequence[Function], args: Sequence[Entry]) -> list[Entry]:
            if node.operation.op is control.IF:
                return control.branch(inputs[0], choices[0], choices[1], args)
            dialect = {"numpy": True} if node.operation.attrs.get("numpy") else {}
            return control.call(choices[0], args, **dialect)

        def step() -> None:
            found = call(backward, [saved, *map(self.gradient, outputs_of(node))])
            varied = [i for i, kind in enumerate(signature, first) if kind is not None]
            self._pass_on(node, dict(zip(varied, found, strict=True)).__getitem__)

        *results, saved = call(forward, inputs[first:])
        self._steps[node] = step
        return results

    def _recorded(self, node: Node, inputs: Sequence[Entry]) -> Sequence[Entry]:
        function, flowing = self._module.single(node), self._activity.flowing(node)
        tape, results = control.record(function, inputs, flowing)
        self.tapes.append(tape)

        def step() -> None:
            found = apply("pull_back", [tape, *map(self.gradient, outputs_of(node))])
            self._pass_on(node, lambda position: apply("gradient_at", [found], position))

        self._steps[node] = step
        return results

    def _reverse(self, node: Node, copy: Node) -> None:
        reverse, gradient = _REVERSES[control.primitive_of(node)], self.gradient((node, 0))
        self._pass_on(node, partial(reverse, gradient, copy))

    def _pass_on(self, node: Node, gradient_at: Callable[[int], Entry]) -> None:
        for position in self._activity.flowing(node):
            gradient = gradient_at(position)
            self._add(node.inputs[position], _Term(gradient, gradient))

    def _by_rules(self, node: Node, copy: Node) -> None:
        incoming = {entry: self.terms[entry] for entry in outputs_of(node) if entry in self.terms}
        witness = _either([term.witness for term in incoming.values()])
        given = {self.new[e]: self._dense(e, term, witness) for e, term in incoming.items()}
        inputs = {copy.inputs[i]: node.inputs[i] for i in self._activity.flowing(node)}
        is_plain = self._activity.on_arrays(node) and not spelling_of(node.operation)
        for new, entry in inputs.items() if is_plain else ():
            if (term := self.terms.get(entry)) and term.is_dense and term.witness == witness:
                given[new] = self.terms.pop(entry).value
        found = pulled_back(copy, given, inputs, training=self._module.training, fitted=is_plain)
        for new, entry in inputs.items():
            if new in found:
                gradient = found[new] if is_plain else operate(FIT, [new, found[new]])[0]
                self._add(entry, _Term(gradient, witness))

    def _dense(self, entry: Entry, term: _Term, witness: Entry | None) -> Entry:
        if term.is_dense and term.witness in (None, witness):
            return term.value
        return apply("gradient_or_zeros", [term.exact(), self.new[entry]])

    def _add(self, entry: Entry, term: _Term) -> None:
        earlier = self.terms.get(entry)
        if earlier is None:
            self.terms[entry] = term
        elif (
            earlier.witness == term.witness
            and (earlier.is_dense and term.is_dense)
            and self._activity.kind(entry) is not Kind.ANY
        ):
            (total,) = operate("broadcast_add", [earlier.value, term.value])
            self.terms[entry] = _Term(total, term.witness)
        else:
            total = apply("gradient_sum", [earlier.exact(), term.exact()])
            self.terms[entry] = _Term(total, earlier.witness and term.witness and total)


def _either(witnesses: Sequence[Entry | None]) -> Entry | None:
    """Return the witness that one at least of several gradients counts."""
    distinct = [each for each in dict.fromkeys(witnesses) if each]
    if None in witnesses:
        return None
    return apply("gradient_any", distinct) if len(distinct) > 1 else distinct[0]


def _read(gradient: Entry, node: Node, position: int) -> Entry:
    attrs = node.operation.attrs
    return apply("gradient_whole", [gradient, *node.inputs], attrs["primitive"], attrs["detail"])


def _swapped(primitive: str, gradient: Entry, node: Node, position: int) -> Entry:
    return apply(primitive, [gradient, *node.inputs[1:]], *node.operation.attrs["detail"])


# For a primitive: the gradient of the input at a position, given its own gradient and its node.
_REVERSES: dict[str | None, Callable[[Entry, Node, int], Entry]] = {
    **dict.fromkeys(READS, _read),
    "pack": lambda gradient, node, position: apply("gradient_at", [gradient], position),
    "gradient_at": partial(_swapped, "gradient_only"),
    "gradient_only": partial(_swapped, "gradient_at"),
    "gradient_whole": partial(_swapped, "gradient_part"),
    "gradient_part": partial(_swapped, "gradient_whole"),
    "gradient_if": partial(_swapped, "gradient_if"),
    **dict.fromkeys(
        ("unpack", "sequence", "gradient_sum", "gradient_or_zeros"), lambda gradient, *_: gradient
    ),
}


def differentiate(
    graph: Graph,
    variables: Sequence[Node],
    head_gradients: Sequence[Entry] | None,
    training: bool,
    kinds: Mapping[Node, Kind] | None = None,
) -> tuple[Entry, ...]:
    """Return the gradients of `variables`, given those of the heads or else of the sum of all.

    The graph may not write to arrays, other than under `_record`. The new nodes have no names, and
    are right only when run in the mode that `training` names. Without `kinds`, inputs are arrays.
    """
    if kinds is None:
        kinds = dict.fromkeys([*graph.inputs, *variables], Kind.ARRAY)
    module, activity = _Module(training), Activity(graph, kinds, variables)
    sweep = _Sweep(module, graph, activity)

    def ones(head: Entry) -> Entry:
        if activity.kind(head) is Kind.ARRAY:
            return operate("ones_like", [sweep.new[head]])[0]
        return apply("gradient_ones", [sweep.new[head]])

    def result(entry: Entry) -> Entry:
        term = sweep.terms.get(entry)
        if activity.kind(entry) is Kind.ARRAY:
            if term is None:
                return operate("zeros_like", [entry])[0]
            if term.witness is None and not is_instruction(term.value[0]):
                return term.value
        return operate(FIT, [entry, sweep.gradient(entry)], final=True)[0]

    sweep.run(list(map(_Term, head_gradients or map(ones, graph.heads))))
    module.finish()
    return tuple([result((variable, 0)) for variable in variables])
