"""Run a model on an array or an image, and print its top classes and output shapes."""

import argparse
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from mxfront import ndarray as nd
from mxfront._cli import _files, _inputs, _model
from mxfront._cli._model import Model
from mxfront._cli._terminal import CommandError, listing, say, show_table
from mxfront._core.devices import cpu
from mxfront._ops.registry import Array
from mxfront.executor import Executor

_DEFAULT_TOP = 5
_ITEMS_SHOWN = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    _model.add_arguments(parser)
    _inputs.add_arguments(parser)
    results = parser.add_argument_group("results")
    results.add_argument(
        "--top", type=_count, metavar="K", help=f"classes shown per item (default: {_DEFAULT_TOP})"
    )
    results.add_argument(
        "--labels", type=_files.path, metavar="FILE", help="class names, one to a line"
    )
    results.add_argument(
        "-o",
        "--output",
        type=_files.path,
        metavar="FILE",
        help="save all outputs (.npz) or the one (.npy)",
    )


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number from 1 up, not {text!r}")
    return int(text)


def run(options: argparse.Namespace) -> None:
    """Carry out the command."""
    model = _model.load(options, to_run=True)
    if options.output:
        _check_output(options.output, options.input, model)
    class_names = _files.read_class_names(options.labels) if options.labels else None
    inputs = _inputs.prepare(model, options)
    outputs = forward(model, inputs)
    scores = _class_scores(outputs, class_names, options)
    if options.output:
        _files.write_arrays(options.output, outputs)

    model.announce()
    for name, array in inputs.items():
        say(f"Input:    {name} {_sizes(array)}")
    if options.output:
        say(f"Saved:    {options.output}")
    show_table(
        ("Output", "Shape", "Type", "Min", "Max"),
        ((name, _sizes(each), str(each.dtype), *_extremes(each)) for name, each in outputs.items()),
        numeric=("Min", "Max"),
    )
    for name, matrix in scores.items():
        _show_classes(name, matrix, class_names, options.top or _DEFAULT_TOP)


def _sizes(values: Array) -> str:
    return "x".join(map(str, values.shape)) or "()"


def _check_output(file: Path, source: Path, model: Model) -> None:
    suffix, count = file.suffix.lower(), len(model.symbol.list_outputs())
    if suffix not in _files.ARRAY_SUFFIXES:
        raise CommandError(f"--output must end in .npz or .npy, not {file}")
    if suffix == ".npy" and count > 1:
        raise CommandError(f"the model has {count} outputs, so --output must end in .npz")
    _files.check_destination(file)
    if file.exists() and file.samefile(source):
        raise CommandError(f"--output would overwrite the input, {source}")


def input_dtypes(model: Model) -> dict[str, Any]:
    """The weights decide the inputs' type, unless a cast or an embedding stands between them."""
    symbol, names = model.symbol, model.symbol.list_arguments()
    known = {name: array.dtype for name, array in model.weights.items()}
    inferred = dict(zip(names, symbol.infer_type_partial(**known)[0], strict=True))
    known |= {name: inferred[name] or np.float32 for name in model.inputs}
    return dict(zip(names, symbol.infer_type_partial(**known)[0], strict=True))


def bound(model: Model, inputs: Mapping[str, Array]) -> Executor:
    """Return an executor that holds the weights and some inputs."""
    symbol = model.symbol
    names = symbol.list_arguments()
    given = model.shapes({name: array.shape for name, array in inputs.items()})
    shapes = dict(zip(names, symbol.infer_shape_partial(**given)[0], strict=True))
    dtypes = input_dtypes(model)

    arrays = dict(model.weights)
    arrays |= {name: nd.array(array, dtype=dtypes[name]) for name, array in inputs.items()}
    arrays |= {name: nd.zeros(shapes[name], dtype=dtypes[name]) for name in model.labels}
    return symbol.bind(
        cpu(),
        {name: arrays[name] for name in names},
        aux_states={name: arrays[name] for name in symbol.list_auxiliary_states()},
        grad_req="null",
    )


def forward(model: Model, inputs: Mapping[str, Array]) -> dict[str, Array]:
    """Run the model in inference mode, and return its outputs by name."""
    executor, outputs, seen = bound(model, inputs), {}, Counter[str]()
    for name, output in zip(model.outputs, executor.forward(is_train=False), strict=True):
        seen[name] += 1
        outputs[name if seen[name] == 1 else f"{name}#{seen[name]}"] = output.asnumpy()
    return outputs


def _extremes(array: Array) -> tuple[str, str]:
    return (f"{array.min():.4g}", f"{array.max():.4g}") if array.size else ("", "")


def _are_probabilities(matrix: Array) -> bool:
    return bool(matrix.min() >= 0 and np.allclose(matrix.sum(axis=1), 1, atol=5e-3))


def _class_scores(
    outputs: Mapping[str, Array], class_names: list[str] | None, options: argparse.Namespace
) -> dict[str, Array]:
    """The outputs to rank, each as a matrix of items x classes."""
    matrices = {
        name: each.reshape(each.shape[:2])
        for name, each in outputs.items()
        if each.ndim > 1 and each.shape[1] > 1 and 0 < each.size == len(each) * each.shape[1]
    }
    if not matrices and (options.top or options.labels):
        shapes = listing(map(_sizes, outputs.values()))
        raise CommandError(f"--top and --labels need an output of items x classes, not {shapes}")
    if class_names is not None:
        widths = sorted({len(each[0]) for each in matrices.values()})
        if len(class_names) not in widths:
            raise CommandError(
                f"{options.labels} names {len(class_names)} classes, "
                f"but the model scores {' or '.join(map(str, widths))}"
            )
        matrices = {n: each for n, each in matrices.items() if len(each[0]) == len(class_names)}
    # Beside probabilities, the other outputs are boxes, landmarks or features.
    return {name: each for name, each in matrices.items() if _are_probabilities(each)} or matrices


def _show_classes(output: str, matrix: Array, class_names: list[str] | None, top: int) -> None:
    unit, style = ("Probability", ".2%") if _are_probabilities(matrix) else ("Score", ".4g")
    rows = [
        (
            str(item) if rank == 0 else "",
            str(index),
            *([class_names[index]] if class_names else []),
            format(scores[index], style),
        )
        for item, scores in enumerate(matrix[:_ITEMS_SHOWN].astype(np.float64))
        for rank, index in enumerate(np.argsort(-scores, kind="stable")[:top])
    ]
    say()
    say(f"Top classes of {output}")
    header = ("Item", "Class", *(["Name"] if class_names else []), unit)
    show_table(header, rows, numeric=("Item", "Class", unit))
    if len(matrix) > _ITEMS_SHOWN:
        say()
        say(f"Shown: the first {_ITEMS_SHOWN} of {len(matrix):,} items; --output saves them all.")
