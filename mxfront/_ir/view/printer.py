"""A graph as text: a line for each node, with the values of any keys. Drawings use its words."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from mxfront._ir import analysis
from mxfront._ir.functions import Function
from mxfront._ir.values import Constant
from mxfront._ir.view.keys import Key

if TYPE_CHECKING:
    from mxfront._ir.view.graph import Graph, Node, Value

SPLIT = "split: compiled again from here, once sizes are known"
_LONGEST_ATTRIBUTE = 60
_FACTS_COLUMN = 64  # A longer line pushes only its own facts to the right.


def plain(text: str) -> str:
    """Escape line breaks and control characters, which names from a file may hold."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def shortened(text: str, limit: int) -> str:
    """Cut a text to `limit` characters."""
    return text if len(text) <= limit else text[: limit - 3] + "..."


class Listing:
    """The words for one graph or function body. `callees` names the functions of the module."""

    def __init__(
        self, graph: "Graph", keys: Sequence[Key[Any]], callees: dict[Function | None, str]
    ) -> None:
        self.graph, self._callees = graph, callees
        self._keys = [key for key in keys if key.scope != "graph"]
        self._own_keys = [key for key in keys if key.scope == "graph"]
        self._read = {value for node in graph.nodes for value in node.inputs} | {*graph.outputs}
        function = graph._function
        self._splits = analysis.splits(function) if function else frozenset()

    def heading(self) -> str:
        """The signature, with the inputs' shapes that a function's results are known to have."""
        graph, function = self.graph, self.graph._function
        own = [(key, graph[key]) for key in self._own_keys]
        notes = [f"{key.name}={key._show(value)}" for key, value in own if value is not None]
        title = "graph"
        if function:
            names = [value.name for value in graph.inputs]
            title = f"function {self._callees.get(function, function.name)}({', '.join(names)})"
            marks = analysis.marks(function)
            if any(mark is not None for mark in marks):
                notes.insert(0, f"keeps size: {'; '.join(_mark(m, names) for m in marks)}")
        return f"{title}:  # {' '.join(notes)}" if notes else f"{title}:"

    def splits_before(self, node: "Node") -> bool:
        """Say whether the body is compiled again from this node on."""
        return node._ir in self._splits

    def results(self, node: "Node") -> list["Value"]:
        """A node's outputs, less the hidden ones that nothing reads."""
        visible = node._ir.operation.num_visible if node.op else 1
        return [v for i, v in enumerate(node.outputs) if i < visible or v in self._read]

    def attributes(self, node: "Node") -> list[str]:
        """The attributes that a node was given, each as name=value."""
        if node.op is None:
            return []
        operation, texts = node._ir.operation, []
        for name in operation.given:
            if name == "num_args" or name not in operation.attrs:
                continue
            value, declared = operation.attrs[name], operation.op.attributes.get(name)
            if isinstance(value, Function):
                text = self._callees.get(value, value.name)
            elif isinstance(value, Constant):
                text = repr(value)
            elif declared and (declared.ignored or value == declared.default == ()):
                continue
            else:
                text = operation.text.get(name, "None")
            texts.append(f"{name}={shortened(text, _LONGEST_ATTRIBUTE)}")
        return texts

    def facts(self, node: "Node") -> list[str]:
        """The keys' values for a node, each as name=value. What is None is left out."""
        texts = []
        for key in self._keys:
            values = [v[key] for v in self.results(node)] if key.scope == "output" else [node[key]]
            if any(value is not None for value in values):
                shown = ["?" if value is None else key._show(value) for value in values]
                texts.append(f"{key.name}={'; '.join(shown)}")
        return texts

    def lines(self) -> Iterator[str]:
        """The heading, the nodes and the results."""
        rows = []
        for node in self.graph.nodes:
            if self.splits_before(node):
                rows.append((f"-- {SPLIT} --", ""))
            arguments = ", ".join([*(value.name for value in node.inputs), *self.attributes(node)])
            source = f"{node.op}({arguments})" if node.op else "input"
            targets = ", ".join(value.name for value in self.results(node))
            rows.append((f"{targets} = {source}", " ".join(self.facts(node))))
        width = min(max(len(code) for code, _ in rows), _FACTS_COLUMN)
        yield self.heading()
        for code, facts in rows:
            yield f"  {code:{width}}  # {facts}" if facts else f"  {code}"
        yield f"  return {', '.join(value.name for value in self.graph.outputs)}"


def _mark(parameters: frozenset[int] | None, names: Sequence[str]) -> str:
    if parameters is None:
        return "?"
    return " with ".join(names[index] for index in sorted(parameters)) or "a number"


def listings(graph: "Graph", keys: Sequence[Key[Any]]) -> list[Listing]:
    """Return the listing of a graph, and then one for each function that it calls."""
    for key in keys:
        if not isinstance(key, Key):
            raise TypeError(f"expected keys, such as graph.SHAPE, got {key!r:.80}")
    callees = {body._function: name for name, body in graph.functions.items()}
    bodies = [body for body in graph.functions.values() if body is not graph]
    return [Listing(each, keys, callees) for each in (graph, *bodies)]
