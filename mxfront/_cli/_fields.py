"""`mxfront inspect --fields` and `--svg`: a model's every node, as text or as a picture."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mxfront._cli._files import write_text
from mxfront._cli._model import Model
from mxfront._cli._terminal import CommandError, printable
from mxfront._core.accel import attributes
from mxfront._ir.inference import infer_dtypes
from mxfront.graph import DTYPE, LAYOUT, SHAPE, Graph, Key
from mxfront.symbol._layers import Shape
from mxfront.symbol._symbol import Symbol

_INFERRED: dict[str, Key[Any]] = {"shape": SHAPE, "dtype": DTYPE, "layout": LAYOUT}


def show(
    model: Model,
    internals: Symbol,
    shapes: Sequence[Shape],
    fields: Sequence[str] | None,
    picture: Path | None,
) -> None:
    """Print the graph, or draw it into `picture`. `shapes` has one for each of `internals`."""
    if picture and picture.suffix.lower() != ".svg":
        raise CommandError(f"expected a name that ends in .svg for --svg, got {picture}")
    pairs = zip(internals._heads, shapes, strict=True)
    graph = Graph(
        model.symbol,
        shapes={node.name: shape for (node, _), shape in pairs if node.operation is None},
        dtypes={name: array.dtype for name, array in model.weights.items()},
    )
    keys = [_key(graph, name) for name in (["shape"] if fields is None else fields)]
    if DTYPE in keys:  # As in an executor, what nothing decides is float32.
        graph[DTYPE] = infer_dtypes(graph._ir, graph._dtypes, complete=True)
    if picture:
        write_text(picture, graph.to_svg(*keys))
        lines = [f"Drawing:  {picture}"]
    else:
        lines = ["", *graph.to_text(*keys).split("\n")]
    model.announce()
    for line in lines:
        print(printable(line))


def _key(graph: Graph, name: str) -> Key[Any]:
    """Return an inferred key, or one that holds an attribute as the nodes have it."""
    if name in _INFERRED:
        return _INFERRED[name]
    if name.isidentifier():
        key = Key(name, str, "node")
        bodies = [graph, *graph.functions.values()]
        for node in [node for body in bodies for node in body.nodes]:
            listed = attributes.listed(node._ir)
            if (text := listed.get(name, listed.get(f"__{name}__"))) is not None:
                node[key] = text
        if any(key in body for body in bodies):
            return key
    raise CommandError(
        f"unknown field {name!r}: expected {', '.join(_INFERRED)} or an attribute of some node"
    )
