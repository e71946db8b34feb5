"""Quantise a model to int8, calibrated on your pictures or arrays, and report how far it moved."""

import argparse
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from mxfront._cli import _files, _inputs, _model
from mxfront._cli._model import Model
from mxfront._cli._predict import bound, input_dtypes
from mxfront._cli._terminal import CommandError, listing, say, show_table
from mxfront._ops.registry import Array

_Batch = Mapping[str, Array]

_SUFFIXES = (*_files.ARRAY_SUFFIXES, ".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff")
_LARGEST_BATCH = 8
_HELD_OUT = 5  # One batch in so many.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    _model.add_arguments(parser)
    parser.add_argument(
        "inputs",
        metavar="INPUT",
        nargs="+",
        type=_files.path,
        help="typical inputs: .npy, .npz or image files, or folders of them",
    )
    parser.add_argument(
        "-o",
        "--output",
        required=True,
        type=_files.path,
        metavar="PREFIX",
        help="write PREFIX-symbol.json and PREFIX-0000.params",
    )
    parser.add_argument(
        "--calibration",
        choices=("entropy", "naive"),
        default="entropy",
        help="whether rare large values may be cut off, or not (default: entropy)",
    )
    parser.add_argument(
        "--mode",
        choices=("smart", "full"),
        default="smart",
        help="full keeps fewer layers in float32 (default: smart)",
    )
    parser.add_argument(
        "--exclude", action="append", default=[], metavar="LAYER", help="keep it in float32"
    )
    _inputs.add_options(parser)


def run(options: argparse.Namespace) -> None:
    """Carry out the command."""
    from mxfront.model import save_checkpoint

    model = _model.load(options, to_run=True)
    graph_file, weights_file = _destinations(options.output, model)
    files = [file for path in options.inputs for file in _files_at(path)]
    notes: list[str] = []
    numbered = enumerate(_batches(model, files, options), start=1)
    used = (batch for number, batch in numbered if number % _HELD_OUT)
    symbol, args, aux = _quantized(model, used, options, notes)
    small = replace(model, symbol=symbol, weights=args | aux)

    held_out = islice(_batches(model, files, options), _HELD_OUT - 1, None, _HELD_OUT)
    count, changes = _compared(model, small, held_out)
    which = f"{count:,} examples that were held out"
    if not count:
        count, changes = _compared(model, small, _batches(model, files, options))
        which = f"the same {count:,} examples, which are too few to trust"
    save_checkpoint(options.output, 0, symbol, args, aux)

    model.announce()
    before, after = (
        sum(x.size * np.dtype(x.dtype).itemsize for x in m.weights.values()) for m in (model, small)
    )
    say(f"Saved:    {graph_file} and {weights_file} ({after / before:.0%} of the weights' size)")
    for note in (*notes, f"Compared with float32 on {which}"):
        say(note)
    header = ("Output", "Largest value", "Largest change", "Relative change", "Same top class")
    rows = [(name, *each.cells()) for name, each in zip(model.outputs, changes, strict=True)]
    show_table(header, rows, numeric=header[1:])


def _destinations(prefix: Path, model: Model) -> tuple[Path, Path]:
    if prefix.suffix in (".json", ".params", ".onnx") or prefix.is_dir():
        raise CommandError(
            f"--output takes the start of two files' names, such as small, not {prefix}"
        )
    files = Path(f"{prefix}-symbol.json"), Path(f"{prefix}-0000.params")
    for file in files:
        _files.check_destination(file)
        if file.exists() and any(
            map(file.samefile, (model.graph_file, model.weights_file or file))
        ):
            raise CommandError(f"--output would overwrite the model's own {file}")
    if (latest := _model.weights_of(files[0], None)) not in (None, files[1]):
        raise CommandError(f"{latest} belongs to another model; choose another --output")
    return files


def _files_at(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = (x for x in path.rglob("*") if x.suffix.lower() in _SUFFIXES and x.name[0] != ".")
    if files := sorted(filter(Path.is_file, found)):
        return files
    raise CommandError(f"{path} holds no pictures, and no .npy or .npz files")


def _batches(model: Model, files: Sequence[Path], options: argparse.Namespace) -> Iterator[_Batch]:
    """Yield what the files hold, a few examples at a time if the model takes any number."""
    dtypes = input_dtypes(model)
    for file in files:
        arrays, axis = _inputs.fitted(model, file, options)
        count, *others = {len(each) for each in arrays.values()}
        single = {name: (1, *each.shape[1:]) for name, each in arrays.items()}
        parts = [slice(None)]
        if count > 1 and not others and not _inputs.objection_to(model, single):
            size = min(max(count // (2 * _HELD_OUT), 1), _LARGEST_BATCH)
            parts = [slice(start, start + size) for start in range(0, count, size)]
        for part in parts:
            batch = _inputs.normalised({n: x[part] for n, x in arrays.items()}, axis, options)
            yield {name: batch[name].astype(dtypes[name]) for name in model.inputs}


def _quantized(
    model: Model, batches: Iterator[_Batch], options: argparse.Namespace, notes: list[str]
) -> Any:
    from mxfront.contrib.quantization import quantize_model

    if unknown := set(options.exclude) - {node.name for node in model.symbol._graph.nodes}:
        raise CommandError(f"the model has no layer {listing(sorted(unknown))}")
    states = model.symbol.list_auxiliary_states()
    aux = {name: model.weights[name] for name in states}
    args = {name: each for name, each in model.weights.items() if name not in aux}
    logger: Any = SimpleNamespace(info=lambda message, *values: notes.append(message % values))
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("error", "there is no layer")
            return quantize_model(
                *(model.symbol, args, aux, model.inputs, None),
                excluded_sym_names=options.exclude,
                calib_mode=options.calibration,
                calib_data=(list(batch.values()) for batch in batches),
                quantized_dtype="auto",
                quantize_mode=options.mode,
                quantize_granularity="channel-wise",
                logger=logger,
            )
    except (ValueError, UserWarning) as error:
        raise CommandError(str(error)) from error


@dataclass
class _Change:
    """How far one output has moved, over all batches."""

    largest: float = 0
    largest_change: float = 0
    squares: float = 0
    changed_squares: float = 0
    items: int = 0
    same: int = 0

    def add(self, old: Array, new: Array) -> None:
        old, change = old.astype(np.float64), np.full(1, np.inf)
        if old.shape == new.shape:  # The values may decide it, as with boxes.
            change = np.subtract(new, old, out=np.zeros_like(old), where=new != old)
        self.largest = np.abs(old).max(initial=self.largest)
        self.largest_change = np.abs(change).max(initial=self.largest_change)
        self.squares += np.sum(old**2)
        self.changed_squares += np.sum(change**2)
        if (
            old.shape == new.shape
            and old.ndim > 1
            and 0 < len(old) < old.size == np.prod(old.shape[:2])
        ):
            self.items += len(old)
            self.same += np.sum(old.argmax(axis=1) == new.argmax(axis=1))

    def cells(self) -> tuple[str, ...]:
        relative = f"{(self.changed_squares / self.squares) ** 0.5:.1%}" if self.squares else ""
        same = f"{self.same / self.items:.1%}" if self.items else ""
        return f"{self.largest:.4g}", f"{self.largest_change:.2g}", relative, same


def _compared(model: Model, small: Model, batches: Iterator[_Batch]) -> tuple[int, list[_Change]]:
    count, changes, executors, shapes = 0, [_Change() for _ in model.outputs], [], None
    for batch in batches:
        if shapes != (shapes := [each.shape for each in batch.values()]):
            executors = [bound(each, batch) for each in (model, small)]
        old, new = (executor.forward(False, **batch) for executor in executors)
        for change, *pair in zip(changes, old, new, strict=True):
            change.add(*(each.asnumpy() for each in pair))
        count += len(batch[model.inputs[0]])
    return count, changes
