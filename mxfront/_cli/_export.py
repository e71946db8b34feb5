"""Write a model as an ONNX file, and report how closely ONNX Runtime agrees with it."""

import argparse
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from mxfront._cli import _files, _model, _shapes
from mxfront._cli._inputs import COMMON_SIDES, LAYOUTS, objection_to
from mxfront._cli._model import Model
from mxfront._cli._predict import forward, input_dtypes
from mxfront._cli._terminal import CommandError, itemised, listing, say, shape_text, show_table
from mxfront._core.errors import MXNetError
from mxfront._core.extras import onnx_library
from mxfront._ir.graph import Node
from mxfront._ir.inference import declared_shape
from mxfront._ops.registry import Array
from mxfront.onnx._export.api import converted
from mxfront.symbol import Symbol
from mxfront.symbol._layers import Shape

_SIDES = (224, *(side for side in COMMON_SIDES if side > 32), *COMMON_SIDES)  # In order of trial.
_KEEPING_VALUES = ("Cast", "Reshape", "SwapAxis", "transpose", "SliceChannel", "slice_axis")
_FATAL = 4  # A level of ONNX Runtime's log. What fails is raised anyway.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    _model.add_arguments(parser)
    parser.add_argument("output", metavar="OUT.onnx", type=_files.path, help="the file to write")
    _shapes.add_argument(parser)
    parser.add_argument(
        "--input",
        type=_files.path,
        metavar="FILE",
        help="an .npy or .npz file on which to compare the two (default: noise)",
    )
    parser.add_argument("--opset", type=int, metavar="N", help="ONNX's opset (default: 17)")


def run(options: argparse.Namespace) -> None:
    """Carry out the command."""
    if options.output.suffix.lower() != ".onnx":
        raise CommandError(f"the file to write must end in .onnx, not {options.output}")
    _files.check_destination(options.output)
    model = _model.load(options, to_run=True)
    if options.output.exists() and options.output.samefile(model.graph_file):
        raise CommandError(f"{options.output} is the model itself; choose another name")
    model = _predicting(model, [name for name, _ in options.shape])
    arrays = _files.read_arrays(options.input, model.inputs) if options.input else {}
    shapes = _input_shapes(model, _shapes.by_name(model, options.shape), arrays)
    dtypes = input_dtypes(model)
    arrays = arrays or _noise(model, _example(model, shapes))
    arrays = {name: values.astype(dtypes[name]) for name, values in arrays.items()}
    ours = forward(model, arrays)
    exported = _converted(model, shapes, arrays, options.opset)
    theirs = _run_in_runtime(exported, arrays)
    rows = [_compared(*pair) for pair in zip(ours.values(), theirs.items(), strict=True)]
    exported.save(str(options.output))

    model.announce()
    for name, shape in shapes.items():
        say(f"Input:    {name} {shape_text(shape)}, compared at {shape_text(arrays[name].shape)}")
    say(f"Saved:    {options.output} ({exported})")
    header = ("Output", "Shape", "Largest value", "Largest difference")
    show_table(header, rows, numeric=header[2:])


def _predicting(model: Model, described: Iterable[str]) -> Model:
    """Return a model without the losses whose labels the user has not described."""
    try:
        from mxfront.onnx._export.losses import without_losses
    except ImportError as error:
        raise CommandError(str(error)) from error
    graph = without_losses(model.symbol._graph, {*model.weights, *described})
    if len(graph.heads) == len(model.outputs):
        return model
    symbol, labels = _model.detach_labels(Symbol(tuple(graph.heads)))
    kept = set(symbol.list_inputs()) - set(labels)
    return replace(
        model,
        symbol=symbol,
        weights={name: values for name, values in model.weights.items() if name in kept},
        inputs=[name for name in model.inputs if name in kept],
        labels=labels,
    )


def _input_shapes(
    model: Model, given: Mapping[str, Shape], arrays: Mapping[str, Array]
) -> dict[str, Shape]:
    """Return those that the user gave or the graph declares, or else find one that fits."""
    if strangers := given.keys() - set(model.inputs):
        raise CommandError(f"{min(strangers)} is no input; the inputs are {listing(model.inputs)}")
    own = {node.name: declared_shape(node) for node in model.symbol._graph.inputs}
    known = {
        name: tuple(size or 0 for size in shape) for name in model.inputs if (shape := own[name])
    }
    known |= model.declared | {name: x.shape for name, x in arrays.items()} | dict(given)
    if len(known) == len(model.inputs):
        return {name: known[name] for name in model.inputs}
    if len(model.inputs) == 1:
        pictures = [(0, n, 0, 0) if axis == 1 else (0, 0, 0, n) for n, axis in LAYOUTS]
        vectors = [(0, x.shape[1]) for x in model.weights.values() if x.ndim == 2]
        others = [
            (0, x.shape[1], *[0] * (x.ndim - 2)) for x in model.weights.values() if x.ndim in (3, 5)
        ]
        is_dense = all(x.ndim < 3 for x in model.weights.values())
        shapes = vectors + pictures if is_dense else pictures + others
        # No weight tells the length of a text.
        for shape in [(0, 0)] if _vocabularies(model) else dict.fromkeys(shapes):
            for batch in (0, 1):
                guess = {model.inputs[0]: (batch, *shape[1:])}
                if any(not objection_to(model, each) for each in _filled(guess)):
                    return guess
    unknown = listing(name for name in model.inputs if name not in known)
    raise CommandError(f"give the shape of {unknown} with --shape")


def _vocabularies(model: Model) -> dict[str, int]:
    """Return the size of the table for each variable that an embedding looks up."""
    sizes: dict[Node, int] = {}
    for node in reversed(model.symbol._graph.nodes):
        name = node.operation and node.operation.op.name
        if name == "Embedding":
            sizes[node.inputs[0][0]] = node.operation.attrs["input_dim"]
        elif node in sizes and name in _KEEPING_VALUES:
            sizes[node.inputs[0][0]] = sizes[node]
    return {node.name: size for node, size in sizes.items() if node.name in model.inputs}


def _noise(model: Model, shapes: Mapping[str, Shape]) -> dict[str, Array]:
    """Return inputs that put a model to work. A fraction would be token 0, or the length 0."""
    random, sizes = np.random.default_rng(0), _vocabularies(model)
    return {
        name: random.integers(sizes[name], size=shape)
        if name in sizes
        else random.random(shape) + (len(shape) == 1)
        for name, shape in shapes.items()
    }


def _filled(shapes: Mapping[str, Shape]) -> Iterator[dict[str, Shape]]:
    """Yield shapes with usual sizes for the open ones."""
    is_volume = any(len(shape) > 4 for shape in shapes.values())
    for side in sorted(_SIDES) if is_volume else _SIDES:
        yield {
            name: tuple(size or (side if axis else 2) for axis, size in enumerate(shape))
            for name, shape in shapes.items()
        }


def _example(model: Model, shapes: Mapping[str, Shape]) -> dict[str, Shape]:
    if example := next((each for each in _filled(shapes) if not objection_to(model, each)), None):
        return example
    problem = objection_to(model, next(_filled(shapes)))
    raise CommandError(f"the shapes do not fit the model, or need an example in --input: {problem}")


def _converted(
    model: Model, shapes: Mapping[str, Shape], arrays: Mapping[str, Array], opset: int | None
) -> Any:
    opened = {name: [size or None for size in shape] for name, shape in shapes.items()}
    try:
        return converted(model.symbol, model.weights, arrays, None, opened, False, opset)
    except ValueError as error:
        raise CommandError(str(error)) from error
    except MXNetError as error:
        raise itemised(error) from error


def _run_in_runtime(exported: Any, arrays: Mapping[str, Array]) -> dict[str, Array]:
    """Return ONNX Runtime's outputs for a copy of the file."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        exported.save(path := str(Path(folder, "model.onnx")))
        try:
            runtime = onnx_library("onnxruntime")
            settings = runtime.SessionOptions()
            settings.log_severity_level = _FATAL
            session = runtime.InferenceSession(path, settings, providers=["CPUExecutionProvider"])
            names = [each.name for each in session.get_outputs()]
            return dict(zip(names, session.run(None, arrays), strict=True))
        except Exception as error:  # Its errors have no other class in common.
            raise CommandError(
                f"nothing was written, since ONNX Runtime failed: {error}"
            ) from error


def _compared(ours: Array, output: tuple[str, Array]) -> tuple[str, ...]:
    name, theirs = output
    if ours.shape != theirs.shape:
        shapes = f"{shape_text(theirs.shape)} for {shape_text(ours.shape)}"
        raise CommandError(f"nothing was written, since ONNX Runtime gives {name} {shapes}")
    differs = (ours != theirs) & ~(np.isnan(ours) & np.isnan(theirs))
    difference = np.abs(ours[differs].astype(np.float64) - theirs[differs]).max(initial=0)
    largest = np.abs(ours.astype(np.float64)).max(initial=0)
    return name, shape_text(ours.shape), f"{largest:.4g}", f"{difference:.2g}"
