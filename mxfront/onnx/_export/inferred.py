"""What only inference over a whole symbol can tell, since it also runs backwards."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from mxfront._core.dtypes import DType
from mxfront._core.errors import MXNetError
from mxfront._ir.graph import Graph, Node
from mxfront._ir.inference import infer_dtypes, infer_shapes
from mxfront._ops.exporting import Unexportable
from mxfront._ops.inference import Shape
from mxfront._ops.registry import Array

_SOME_SIZES = (2, 224)  # For a batch, and for other open sizes, where there is no example.


class Input(NamedTuple):
    """An input's type. In `shape`, an open size is None or a name; `example` may have a number."""

    dtype: DType
    shape: tuple[int | str | None, ...]
    example: Shape
    is_number: bool = False  # A function takes it as one of Python's.

    @property
    def fixed(self) -> Shape:
        return tuple([size if isinstance(size, int) else None for size in self.shape])


class Inferred:
    """The types in a graph. Making one checks that the inputs fit."""

    def __init__(
        self,
        graph: Graph,
        inputs: Mapping[Node, Input],
        weights: Mapping[Node, Array],
        least_rank: int,
    ) -> None:
        self._graph, self._weights, self._least_rank = graph, weights, least_rank
        self._inputs = {node: each for node, each in inputs.items() if node in graph.slot_of}
        pairs = zip(graph.nodes, graph.numbering.slots, strict=True)
        self._slots = {node: slots[len(node.inputs) :] for node, slots in pairs}
        self._examples = {node: each.example for node, each in self._inputs.items()}
        self._at_examples = self._shapes(self._examples)
        self._always = self._shapes({node: each.fixed for node, each in self._inputs.items()})
        dtypes = {node: each.dtype for node, each in self._inputs.items()}
        self._dtypes = infer_dtypes(graph, dtypes | {n: x.dtype.type for n, x in weights.items()})

    def _shapes(self, inputs: Mapping[Node, Shape]) -> list[Any]:
        given = {**inputs, **{node: values.shape for node, values in self._weights.items()}}
        return infer_shapes(self._graph, given, self._least_rank)

    def types(self, node: Node) -> list[tuple[DType | None, Shape | None]]:
        """Return those of a node's outputs, for the examples."""
        return [(self._dtypes[slot], self._at_examples[slot]) for slot in self._slots.get(node, ())]

    def shape(self, node: Node) -> Shape | None:
        """Return a node's first shape so far as it is fixed. Weights fix an input's channels."""
        shape: Shape | None = self._always[self._slots[node][0]] if node in self._slots else None
        return shape

    def sizes(self, node: Node) -> list[int | tuple[Node, int]]:
        """Return the shape of a node's first output, with an input's axis for each open size."""
        examples = {
            variable: tuple([size or _SOME_SIZES[axis > 0] for axis, size in enumerate(example)])
            for variable, example in ((n, self.types(n)[0][1] or ()) for n in self._examples)
        }
        slot = self._slots[node][0]
        shape, always = self._shapes(examples)[slot], self._always[slot]
        if shape is None or None in shape:
            raise Unexportable("it leaves a size to inference, which cannot tell")
        return [
            size
            if always and always[axis] is not None
            else self._followed(examples, slot, axis, size)
            for axis, size in enumerate(shape)
        ]

    def _followed(self, examples: Mapping[Node, Any], slot: int, axis: int, size: int) -> Any:
        """Double open sizes, to find the one that another follows; or that it follows none."""
        axes = [(n, i) for n, x in self._inputs.items() for i, own in enumerate(x.fixed) if not own]
        axes = [(n, i) for n, i in axes if (self.shape(n) or ())[i] is None]
        alike = [(n, i) for n, i in axes if examples[n][i] == size]
        for doubled in (*([each] for each in alike), alike, axes):
            probe = {
                node: tuple([own * (1 + ((node, i) in doubled)) for i, own in enumerate(example)])
                for node, example in examples.items()
            }
            with suppress(MXNetError):
                found = self._shapes(probe)[slot][axis]
                if found == 2 * size and doubled[0] in alike:
                    return doubled[0]
                if found == size and doubled is axes:
                    return size
        raise Unexportable("it leaves a size to inference, and that size is no input's")
