"""A model as the commands see it: the files that one path means, and each variable's role."""

import argparse
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from mxfront import ndarray as nd
from mxfront import symbol as sym
from mxfront._cli import _files
from mxfront._cli._terminal import CommandError, itemised, listing, say
from mxfront._core.errors import MXNetError
from mxfront._formats import checkpoint
from mxfront.symbol._layers import Shape

_GRAPH_ENDINGS = ("-symbol.json", ".json")
_WEIGHTS_NAME = re.compile(r"(?P<prefix>.*?)(?:-(?P<epoch>[0-9]+))?\.params", re.DOTALL)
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
    # What an ONNX file says: its inputs' shapes, where 0 is an open size, and its outputs' names.
    declared: dict[str, Shape] = field(default_factory=dict)
    output_names: list[str] | None = None

    @property
    def outputs(self) -> list[str]:
        """The names of the outputs."""
        return self.output_names or self.symbol.list_outputs()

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
        "model",
        metavar="MODEL",
        type=_files.path,
        help="a checkpoint's prefix, its JSON file, or an .onnx file",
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
    if options.model.suffix.lower() == ".onnx":
        return _load_onnx(options)
    graph_file = _find_graph(options.model)
    own = _own_weights(options, graph_file)
    symbol, labels = detach_labels(sym.load(checkpoint.companion(graph_file, own)))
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


def _load_onnx(options: argparse.Namespace) -> Model:
    from mxfront.onnx._import.api import Imported, metadata_of

    file = options.model
    if options.params or options.epoch is not None:
        raise CommandError(f"{file} holds its own weights; drop --params and --epoch")
    try:
        imported = Imported(file)
    except ImportError as error:
        raise CommandError(str(error)) from error
    except MXNetError as error:
        raise itemised(error) from error
    symbol, metadata = imported.symbol, metadata_of(imported.source)
    used = set(symbol.list_arguments())
    shapes = {name: shape for name, shape, _ in metadata["input_tensor_data"] if name in used}
    declared = {name: tuple(max(n, 0) for n in shape) for name, shape in shapes.items() if shape}
    outputs = [name for name, _ in metadata["output_tensor_data"]]
    weights = imported.arg_params | imported.aux_params
    return Model(file, file, symbol, weights, list(shapes), [], declared, outputs)


def _find_graph(model: Path) -> Path:
    """The graph that `model` means: a prefix, the JSON itself, its weights or their folder."""
    prefixes = _prefixes(model) if model.suffix == ".params" else [model.name]
    if graph := _graph_of(model.parent, prefixes):
        return graph
    if model.is_dir():
        graphs = sorted(model.glob("*-symbol.json")) or list(model.glob("model.json"))
        if len(graphs) == 1:
            return graphs[0]
        found = listing(each.name for each in graphs or sorted(model.glob("*.json"))) or "none"
        raise CommandError(f"{model} is a folder; name a graph in it (JSON files: {found})")
    if model.suffix == ".params":
        raise CommandError(f"found no graph for {model}; name its JSON file and use --params")
    if model.exists():
        return model
    also = "" if model.suffix == ".json" else f", nor {model.name}-symbol.json"
    raise CommandError(f"{model}: no such file{also}")


def weights_of(graph: Path, epoch: int | None) -> Path | None:
    """PREFIX-EPOCH.params for the given or else the latest epoch; failing that, PREFIX.params."""
    prefix = graph.name.removesuffix(".json").removesuffix("-symbol")
    epochs = {
        int(match["epoch"]): file
        for file in sorted(graph.parent.glob("*.params"))
        if (match := _WEIGHTS_NAME.fullmatch(file.name))
        and match["prefix"] == prefix
        and match["epoch"]
    }
    if epoch is not None and epoch not in epochs:
        wanted = graph.with_name(f"{prefix}-{epoch:04}.params")
        saved = listing(sorted(epochs, reverse=True)) or "none"
        raise CommandError(f"{wanted}: no such file (saved epochs: {saved})")
    if epochs:
        return epochs[max(epochs) if epoch is None else epoch]
    plain = graph.with_name(f"{prefix}.params")
    return plain if plain.exists() else None


def _prefixes(weights: Path) -> list[str]:
    """Both readings of a name such as resnet-18.params."""
    return [_WEIGHTS_NAME.sub(r"\g<prefix>", weights.name), weights.stem]


def _graph_of(folder: Path, prefixes: list[str]) -> Path | None:
    files = (folder / f"{prefix}{ending}" for prefix in prefixes for ending in _GRAPH_ENDINGS)
    return next((file for file in files if file.is_file()), None)


def _own_weights(options: argparse.Namespace, graph_file: Path) -> Path | None:
    """The file that the user named, or else the one that is named after the graph."""
    named = options.model if options.model.suffix == ".params" else None
    if named and (options.params or options.epoch is not None):
        raise CommandError(f"{named} already names the weights; drop --params and --epoch")
    return options.params or named or weights_of(graph_file, options.epoch)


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
    else:  # Weights whose name ties them to no graph may be this one's.
        beside = sorted(graph_file.parent.glob("*.params"))
        strays = [each for each in beside if not _graph_of(each.parent, _prefixes(each))]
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


def detach_labels(symbol: sym.Symbol) -> tuple[sym.Symbol, list[str]]:
    """Make a bare variable of every value that serves only as the label of a loss head.

    A head such as SoftmaxOutput reads its label for the gradient alone. Once the label has shed
    its declared shape and the steps that prepared it, its shape follows from the head's input.
    """
    graph = symbol._graph
    needed = {node for node, _ in graph.heads}
    labels = []
    for node in reversed(graph.nodes):
        if node in needed and node.operation:
            sources = [source for source, _ in node.inputs]
            kept = 1 if node.operation.op.name.endswith("Output") else len(sources)
            needed.update(sources[:kept])
            labels += sources[kept:]
    bare = {node: sym.var(node.name)._heads[0] for node in labels if node not in needed}
    return sym.Symbol(graph.copied(bare)), [node.name for node in bare]
