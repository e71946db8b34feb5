"""Finding a model's graph and weights from the one path that the user gave."""

import re
from pathlib import Path

from mxfront._cli._terminal import CommandError, listing

_GRAPH_ENDINGS = ("-symbol.json", ".json")
_WEIGHTS_NAME = re.compile(r"(?P<prefix>.*?)(?:-(?P<epoch>[0-9]+))?\.params", re.DOTALL)


def find_graph(model: Path) -> Path:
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


def own_weights(graph: Path, epoch: int | None) -> Path | None:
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


def stray_weights(graph: Path) -> list[Path]:
    """The weights files beside `graph` whose names tie them to no graph."""
    files = sorted(graph.parent.glob("*.params"))
    return [file for file in files if not _graph_of(file.parent, _prefixes(file))]


def _prefixes(weights: Path) -> list[str]:
    """Both readings of a name such as resnet-18.params."""
    return [_WEIGHTS_NAME.sub(r"\g<prefix>", weights.name), weights.stem]


def _graph_of(folder: Path, prefixes: list[str]) -> Path | None:
    files = (folder / f"{prefix}{ending}" for prefix in prefixes for ending in _GRAPH_ENDINGS)
    return next((file for file in files if file.is_file()), None)
