"""A symbol as a table or as a drawing. `mx.viz` is this module too."""

import re
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any

import numpy as np

from mxfront.symbol._layers import Layer, Shape, count_text, layers_of
from mxfront.symbol._symbol import Symbol

__all__ = ["plot_network", "print_summary"]

_HEADER = ("Layer (type)", "Output Shape", "Param #", "Previous Layer")
_WEIGHT = re.compile(r".*_(weight|bias|gamma|beta|(moving|running)_(mean|var))", re.DOTALL)
_BOX = {"shape": "box", "fixedsize": "true", "width": "1.3", "height": "0.8034", "style": "filled"}
_OTHER_COLOUR = "#fccde5"
_COLOURS = {
    "null": "#8dd3c7",
    **dict.fromkeys(("Convolution", "Deconvolution", "FullyConnected"), "#fb8072"),
    "BatchNorm": "#bebada",
    **dict.fromkeys(("Activation", "LeakyReLU"), "#ffffb3"),
    "Pooling": "#80b1d3",
    **dict.fromkeys(("Concat", "Flatten", "Reshape"), "#fdb462"),
    "softmax": "#b3de69",
}
# Layers that are labelled by their settings, in place of their names.
_SETTINGS = {
    "Convolution": "{kernel}/{stride}, {num_filter}",
    "FullyConnected": "{num_hidden}",
    "Activation": "{act_type}",
    "LeakyReLU": "{act_type}",
    "Pooling": "{pool_type}, {kernel}/{stride}",
}
_DEFAULT_SETTINGS = {"act_type": "leaky", "pool_type": "max"}


def print_summary(
    symbol: Symbol,
    shape: Mapping[str, Shape] | None = None,
    line_length: int = 120,
    positions: Sequence[float] = (0.44, 0.64, 0.74, 1.0),
) -> None:
    """Print each layer with its output shape (less the batch axis), parameters and sources.

    `shape` gives the inputs' shapes by name. `positions` say where the four columns end: in
    characters, or as shares of `line_length` if the last is at most 1.
    """
    layers = _with_shapes(symbol, shape)
    ends = [int(end * line_length if positions[-1] <= 1 else end) for end in positions]
    states = set(symbol.list_auxiliary_states())
    # With no shapes to name them, the inputs are the variables that some layer takes first.
    firsts = (layers[layer.inputs[0][0]].name for layer in layers if layer.inputs)
    inputs = {name for name in shape or firsts if not _WEIGHT.fullmatch(name)} - states
    shown = [not layer.is_variable or layer.name in inputs for layer in layers]
    weights = {
        index: layer.outputs[0]
        for index, layer in enumerate(layers)
        if not (shown[index] or layer.name in states or layer.name.endswith("label"))
    }

    def rows(layer: Layer) -> str:
        cells = (
            f"{layer.name}({layer.op})",
            _without_batch(layer.outputs[0]) if shape else "",
            count_text((weights[i] for i, _ in layer.inputs if i in weights), "d"),
        )
        sources = [layers[i].name for i, _ in layer.inputs if shown[i]]
        lines = zip_longest(*([cell] for cell in cells), sources, fillvalue="")
        return "\n".join(_aligned(line, ends) for line in lines)

    thin, thick = "_" * line_length, "=" * line_length
    body = f"\n{thin}\n".join(rows(layer) for i, layer in enumerate(layers) if shown[i])
    total = f"Total params: {count_text(weights.values(), 'd')}"
    print(thin, _aligned(_HEADER, ends), thick, body, thick, total, thin, sep="\n")


def plot_network(
    symbol: Symbol,
    title: str = "plot",
    save_format: str = "pdf",
    shape: Mapping[str, Shape] | None = None,
    dtype: Mapping[str, Any] | None = None,
    node_attrs: Mapping[str, str] | None = None,
    hide_weights: bool = True,
) -> Any:
    """Return the graph as a `graphviz.Digraph`, to `view` or `render` in `save_format`.

    Given the inputs' `shape` or `dtype` by name, the edges show them. `node_attrs` are Graphviz
    attributes for every node. `hide_weights` leaves out variables with names such as `fc_weight`.
    """
    try:
        import graphviz
    except ImportError as error:
        raise ImportError("plot_network needs graphviz: pip install 'mxfront[viz]'") from error

    layers = _with_shapes(symbol, shape)
    typed = None
    if dtype is not None:
        internals = symbol.get_internals()
        typed = layers_of(internals, _complete(internals.infer_type_partial(**dtype)[1], "type"))
    identifiers = _identifiers(layers)
    hidden = [hide_weights and x.is_variable and _WEIGHT.fullmatch(x.name) for x in layers]

    dot = graphviz.Digraph(name=graphviz.escape(title), format=save_format)
    for index, layer in enumerate(layers):
        if hidden[index]:
            continue
        look = _BOX | dict(node_attrs or {}) | {"fillcolor": _COLOURS.get(layer.op, _OTHER_COLOUR)}
        look |= {"shape": "oval"} if layer.is_variable else {}
        # Graphviz would act on backslashes, entities and enclosing angle brackets.
        label = graphviz.escape(_label(layer).replace("&", "&amp;"))
        dot.node(identifiers[index], **look | {"label": label})
        for source, output in layer.inputs:
            if not hidden[source]:
                text = _without_batch(layers[source].outputs[output]) if shape else ""
                text += f"({np.dtype(typed[source].outputs[output]).name})" if typed else ""
                ends = identifiers[index], identifiers[source]
                dot.edge(*ends, label=text or None, dir="back", arrowtail="open")
    return dot


def _with_shapes(symbol: Symbol, shape: Mapping[str, Shape] | None) -> list[Layer]:
    if not isinstance(symbol, Symbol):
        raise TypeError(f"expected a Symbol, got {type(symbol).__name__}")
    internals = symbol.get_internals()
    arguments, shapes, _ = internals.infer_shape_partial(**shape or {})
    if shape is not None:
        _complete([known if known and all(known) else None for known in arguments], "shape")
    return layers_of(internals, shapes)


def _complete(facts: Any, what: str) -> Any:
    if None in facts:
        raise ValueError(f"the {what} of an input is missing: give one for each, by its name")
    return facts


def _without_batch(shape: Shape) -> str:
    return "x".join(map(str, shape[1:]))


def _aligned(cells: Sequence[str], ends: Sequence[int]) -> str:
    line = ""
    for cell, end in zip(cells, ends, strict=False):
        printable = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in cell)
        line = (line + printable)[:end].ljust(end)
    return line


def _identifiers(layers: Sequence[Layer]) -> list[str]:
    """Return the layers' names, but for those that Graphviz would merge or take apart."""
    uses = Counter(layer.name for layer in layers)
    if repeated := [name for name, count in uses.items() if count > 1]:
        warnings.warn(  # Programs filter this warning by its first words, which are MXNet's.
            f"There are multiple variables with the same name in your graph: {', '.join(repeated)}",
            RuntimeWarning,
            stacklevel=3,
        )
    plain = {name for name, count in uses.items() if count == 1 and re.fullmatch(r"[\w.-]+", name)}
    return [layer.name if layer.name in plain else f"node {i}" for i, layer in enumerate(layers)]


def _label(layer: Layer) -> str:
    if layer.op not in _SETTINGS:
        return layer.attributes.get("op_type", layer.name) if layer.op == "Custom" else layer.name
    settings = _DEFAULT_SETTINGS | layer.attributes
    for key in ("kernel", "stride"):
        settings[key] = "x".join(re.findall(r"\d+", settings.get(key, ""))) or "1"
    return f"{layer.op}\n{_SETTINGS[layer.op].format_map(settings)}"
