"""Print a model's layers, with their shapes and parameter counts."""

import argparse
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

from mxfront._cli import _model, _shapes
from mxfront._cli._files import write_text
from mxfront._cli._model import Model
from mxfront._cli._terminal import CommandError, listing, printable, say, shape_text, show_table
from mxfront._core.accel import attributes
from mxfront._core.errors import MXNetError
from mxfront._ir.inference import infer_dtypes
from mxfront.graph import DTYPE, LAYOUT, SHAPE, Graph, Key
from mxfront.symbol._layers import Shape, count_text, layers_of, size_of
from mxfront.symbol._symbol import Symbol

_INFERRED: dict[str, Key[Any]] = {"shape": SHAPE, "dtype": DTYPE, "layout": LAYOUT}
_INPUT_RANKS = range(2, 6)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    _model.add_arguments(parser)
    _shapes.add_argument(parser)
    parser.add_argument(
        "--fields",
        type=lambda text: [name.strip() for name in text.split(",") if name.strip()],
        metavar="NAME,...",
        help="print every node, with any of shape, dtype, layout and the nodes' own attributes",
    )
    parser.add_argument(
        "--svg", type=Path, metavar="FILE", help="draw the graph, with --fields or else with shapes"
    )


def run(options: argparse.Namespace) -> None:
    """Carry out the command."""
    model = _model.load(options, to_run=False)
    internals = model.symbol.get_internals()
    try:
        inferred = _infer(model, internals, model.declared | _shapes.by_name(model, options.shape))
    except MXNetError as error:
        culprit = "--shape" if options.shape else model.weights_file or "a declared shape"
        raise CommandError(f"{culprit} does not fit {model.graph_file}: {error}") from error
    if options.fields is not None or options.svg:
        _show_nodes(model, internals, inferred, options)
        return
    layers = layers_of(internals, inferred)

    kinds = dict.fromkeys(model.symbol.list_auxiliary_states(), "state")
    kinds |= dict.fromkeys(model.inputs, "input") | dict.fromkeys(model.labels, "label")
    variables: dict[str, dict[int, Shape]] = defaultdict(dict)
    rows = []
    for index, layer in enumerate(layers):
        name, output = layer.name, ", ".join(map(shape_text, layer.outputs))
        if not layer.is_variable:
            own = [layers[i].outputs[0] for i, _ in layer.inputs if i in variables["parameter"]]
            count = count_text(own) if own else ""
            rows.append((name, layer.op, output, ", ".join(map(shape_text, own)), count))
            continue
        kind = kinds.get(name, "parameter")
        variables[kind][index] = layer.outputs[0]
        if kind == "input":
            rows.append((name, "(input)", output, "", ""))

    model.announce()
    header = ("Layer", "Operator", "Output", "Weights", "Parameters")
    show_table(header, rows, numeric=["Parameters"])
    say()
    say(f"Layers:            {sum(not layer.is_variable for layer in layers):,}")
    say(f"Parameters:        {count_text(variables['parameter'].values())}")
    if variables["state"]:
        say(f"Auxiliary values:  {count_text(variables['state'].values())}")
    say(f"Outputs:           {', '.join(model.outputs)}")
    if unknown := [layers[i].name for i, shape in variables["input"].items() if not size_of(shape)]:
        say(f"To fill in each ?, give the shape of {listing(unknown)} with --shape.")


def _infer(model: Model, internals: Symbol, given: dict[str, Shape]) -> list[Shape]:
    """The shape of each of `internals`, as far as it can be known."""
    known = model.shapes(given)
    shapes: list[Shape] = internals.infer_shape_partial(**known)[1]
    if len(model.inputs) != 1 or shapes[internals.list_outputs().index(model.inputs[0])]:
        return shapes
    # Channels pass from layer to layer only once the input's rank is known. Whatever comes out
    # alike for every rank that the graph accepts is known without it.
    trials = []
    for rank in _INPUT_RANKS:
        with suppress(MXNetError):
            trials.append(
                internals.infer_shape_partial(**known, **{model.inputs[0]: (0,) * rank})[1]
            )
    return [
        found[0] if len(set(found)) == 1 else shape
        for shape, *found in zip(shapes, *trials, strict=True)
    ]


def _show_nodes(
    model: Model, internals: Symbol, shapes: list[Shape], options: argparse.Namespace
) -> None:
    """Print the graph's `--fields`, or draw it. `shapes` has one for each of `internals`."""
    fields, picture = options.fields, options.svg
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
