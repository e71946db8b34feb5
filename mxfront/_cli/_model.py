"""A model as the commands see it: a graph, its weights, and the role of each variable."""

import argparse
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mxfront import ndarray as nd
from mxfront import symbol as sym
from mxfront._cli import _files, _locate
from mxfront._cli._terminal import CommandError, listing, say
from mxfront._formats import checkpoint
from mxfront.symbol._layers import Shape

_PARAMETER_ENDINGS = ("weight", "bias", "gamma", "beta", "parameters")


@dataclass(frozen=True)
class Model:
    """A loaded model. Each argument is a label, an input or a parameter."""

    graph_file: Path
    weights_file: Path | None
    symbol: sym.Symbol
    weights: dict[str, nd.NDArray]
    inputs: list[str]
    labels: list[str]

    def shapes(self, inputs: Mapping[str, Shape]) -> dict[str, Shape]:
        """The shapes of `inputs` and of the weights, as arguments for shape inference."""
        return {name: array.shape for name, array in self.weights.items()} | dict(inputs)

    def announce(self) -> None:
        """Print which files were chosen."""
        say(f"Graph:    {self.graph_file}")
        say(f"Weights:  {self.weights_file or 'none'}")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments that `load` reads."""
    parser.add_argument(
        "model", metavar="MODEL", type=_files.path, help="a checkpoint's prefix, or its JSON file"
    )
    weights = parser.add_mutually_exclusive_group()
    weights.add_argument(
        "--epoch", type=int, metavar="N", help="the checkpoint's epoch (default: the latest)"
    )
    weights.add_argument(
        "--params",
        type=_files.path,
        metavar="FILE",
        help="the weights (default: found beside the graph)",
    )


def load(options: argparse.Namespace, *, to_run: bool) -> Model:
    """Load the model that the user named. One that is `to_run` must have all its weights."""
    graph_file = _locate.find_graph(options.model)
    own = _own_weights(options, graph_file)
    symbol, labels = _detach_labels(sym.load(checkpoint.companion(graph_file, own)))
    arguments, states = symbol.list_arguments(), symbol.list_auxiliary_states()
    # Some files also hold the last batch of training.
    wanted = {*arguments, *states} - {"data", *labels}
    weights_file, weights = _load_weights(own, graph_file, wanted, to_run)

    attributes = symbol.attr_dict()
    unset = [
        name for name in dict.fromkeys(arguments) if name not in weights and name not in labels
    ]
    inputs = [
        name
        for name in unset
        if not name.endswith(_PARAMETER_ENDINGS) and "__init__" not in attributes.get(name, ())
    ]
    missing = [name for name in (*unset, *states) if name not in weights and name not in inputs]
    if missing and to_run:
        if weights_file is None:
            raise CommandError(f"found no weights for {graph_file}; name them with --params")
        raise CommandError(f"{weights_file} lacks {listing(missing)}, which {graph_file} needs")
    return Model(graph_file, weights_file, symbol, weights, inputs, labels)


def _own_weights(options: argparse.Namespace, graph_file: Path) -> Path | None:
    """The file that the user named, or else the one that is named after the graph."""
    named = options.model if options.model.suffix == ".params" else None
    if named and (options.params or options.epoch is not None):
        raise CommandError(f"{named} already names the weights; drop --params and --epoch")
    return options.params or named or _locate.own_weights(graph_file, options.epoch)


def _load_weights(
    file: Path | None, graph_file: Path, wanted: set[str], to_run: bool
) -> tuple[Path | None, dict[str, nd.NDArray]]:
    if file:
        stored = _read_weights(file)
        if wanted and stored and wanted.isdisjoint(stored):
            raise CommandError(
                f"{file} holds none of the parameters of {graph_file}, but {listing(stored)} "
                "(from Gluon, use the files of export(), not of save_parameters())"
            )
    else:
        strays = _locate.stray_weights(graph_file)
        if len(strays) > 1 and to_run:
            names = listing(each.name for each in strays)
            raise CommandError(f"choose the weights for {graph_file} with --params: {names}")
        stored = _read_weights(strays[0]) if len(strays) == 1 else {}
        if wanted.isdisjoint(stored):
            return None, {}
        file = strays[0]
    return file, {name: array for name, array in stored.items() if name in wanted}


def _read_weights(file: Path) -> dict[str, nd.NDArray]:
    stored = nd.load(file)
    if isinstance(stored, dict):
        return {key.removeprefix("arg:").removeprefix("aux:"): each for key, each in stored.items()}
    if stored:
        raise CommandError(f"{file} holds a list of arrays without names, not a model's weights")
    return {}


def _detach_labels(symbol: sym.Symbol) -> tuple[sym.Symbol, list[str]]:
    """Make a bare variable of every value that serves only as the label of a loss head.

    A head such as SoftmaxOutput reads its label for the gradient alone. Once the label has shed
    its declared shape and the steps that prepared it, its shape follows from the head's input.
    """
    # MXNet's JSON leaves most control characters unescaped.
    graph = json.loads(symbol.tojson(remove_amp_cast=False), strict=False)
    nodes: list[dict[str, Any]] = graph["nodes"]
    needed = {head[0] for head in graph["heads"]}
    label_edges = []
    for index in reversed(range(len(nodes))):
        if index in needed:
            edges = nodes[index]["inputs"]
            if nodes[index]["op"].endswith("Output"):
                label_edges += edges[1:]
                edges = edges[:1]
            needed.update(edge[0] for edge in edges)

    labels = {}
    for edge in label_edges:
        if (index := edge[0]) not in needed:
            labels[index] = nodes[index]["name"]
            nodes[index] = {"op": "null", "name": labels[index], "inputs": []}
            edge[1] = 0
    if not labels:
        return symbol, []
    graph["arg_nodes"] = sorted({*graph["arg_nodes"], *labels})
    del graph["node_row_ptr"]
    return sym.load_json(json.dumps(graph, ensure_ascii=False)), list(labels.values())
