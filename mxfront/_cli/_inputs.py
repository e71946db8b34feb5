"""Turning the user's file into the arrays that a model takes.

Graphs rarely declare their input. So each plausible layout is put to shape inference, with the
weights' shapes, and the first that fits is used.
"""

import argparse
import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from mxfront._cli import _files
from mxfront._cli._model import Model
from mxfront._cli._terminal import CommandError, listing, shape_text
from mxfront._core.errors import MXNetError
from mxfront._ops.registry import Array
from mxfront.symbol._layers import Shape

_MAX_SIDE = 8192
COMMON_SIDES = (8, 12, 24, 28, 32, 48, 64, 96, 100, 112, 128, 160, 224, 227, 256, 299, 416, 512)

# An image's layout is its number of channels and their axis.
_Layout = tuple[int, int]
LAYOUTS: tuple[_Layout, ...] = ((3, 1), (1, 1), (3, 3), (1, 3))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments that `prepare` reads."""
    parser.add_argument(
        "input", metavar="INPUT", type=_files.path, help="an .npy, .npz or image file"
    )
    add_options(parser)


def add_options(parser: argparse.ArgumentParser) -> None:
    """Add those that say what to do with a file's values."""
    images = parser.add_argument_group("images")
    images.add_argument(
        "--resize", type=_size, metavar="SIZE", help="a square's side, or HEIGHTxWIDTH"
    )
    images.add_argument("--bgr", action="store_true", help="order colours BGR (default: RGB)")
    values = parser.add_argument_group(
        "values",
        "The model gets (INPUT - MEAN) * SCALE / STD, where pixels run from 0 to 255. Each is a "
        "number, a fraction such as 1/255, or one of those per channel, with commas between.",
    )
    values.add_argument("--mean", type=_numbers, help="(default: 0)")
    values.add_argument("--scale", type=_numbers, help="(default: 1)")
    values.add_argument("--std", type=_divisors, help="(default: 1)")


def _size(text: str) -> tuple[int, int]:
    if match := re.fullmatch(r"([0-9]{1,5})(?:[x,]([0-9]{1,5}))?", text.lower()):
        size = int(match[1]), int(match[2] or match[1])
        if min(size) >= 1 and max(size) <= _MAX_SIDE:
            return size
    raise argparse.ArgumentTypeError(
        f"expected a size such as 224 or 240x320, with sides from 1 to {_MAX_SIDE}, not {text!r}"
    )


def _numbers(text: str) -> list[float]:
    try:
        parts = (part.partition("/") for part in text.split(","))
        numbers = [float(top) / float(bottom if slash else 1) for top, slash, bottom in parts]
        if np.isfinite(numbers).all():
            return numbers
    except (ValueError, ZeroDivisionError):
        pass
    raise argparse.ArgumentTypeError(f"expected numbers such as 0.5, 1/255 or 1,2,3, not {text!r}")


def _divisors(text: str) -> list[float]:
    if 0 in (numbers := _numbers(text)):
        raise argparse.ArgumentTypeError("cannot divide by 0")
    return numbers


def prepare(model: Model, options: argparse.Namespace) -> dict[str, Array]:
    """Read the input file, and return an array that fits each of the model's inputs."""
    return normalised(*fitted(model, options.input, options), options)


def fitted(model: Model, file: Path, options: argparse.Namespace) -> tuple[dict[str, Array], int]:
    """Return a file's values as they are, in shapes that fit, and the axis of the channels."""
    if not model.inputs:
        raise CommandError(f"{model.graph_file} takes no input: every variable is a parameter")
    if file.suffix.lower() in _files.ARRAY_SUFFIXES:
        if options.resize or options.bgr:
            raise CommandError(f"--resize and --bgr are for images, but {file} holds arrays")
        arrays, axis = _fit_arrays(model, file, _files.read_arrays(file, model.inputs)), 1
    elif len(model.inputs) == 1:
        image, axis = _fit_image(model, _files.read_image(file), options)
        arrays = {model.inputs[0]: image}
    else:
        raise CommandError(f"the model needs an .npz file with {listing(model.inputs)}")
    return arrays, axis


def objection_to(model: Model, shapes: Mapping[str, Shape]) -> str | None:
    """Why the model cannot take inputs of these shapes, or None if it can."""
    for name, declared in model.declared.items():  # Any batch will do, if the graph allows it.
        pairs = zip(declared[1:], shapes[name][1:], strict=False)
        if len(declared) != len(shapes[name]) or any(own and own != size for own, size in pairs):
            return f"{name} is declared as {shape_text(declared)}"
    try:
        model.symbol.infer_shape_partial(**model.shapes(shapes))
    except MXNetError as error:
        return str(error)
    return None


def _fit_arrays(model: Model, file: Path, arrays: dict[str, Array]) -> dict[str, Array]:
    """Add the batch axis, the channel axis or both, if the arrays fit only then."""
    objections = []
    for axes in ((), (0,), (1,), (0, 1)):
        candidate = {name: np.expand_dims(array, axes) for name, array in arrays.items()}
        if not (objection := objection_to(model, {n: a.shape for n, a in candidate.items()})):
            return candidate
        objections.append(objection)
    given = listing(f"{name} {shape_text(array.shape)}" for name, array in arrays.items())
    raise CommandError(f"{file} ({given}) does not fit the model: {objections[0]}")


def _fit_image(model: Model, pixels: Array, options: argparse.Namespace) -> tuple[Array, int]:
    """Return the image as a batch of one, in grey or colour as the model needs, and the axis."""
    cv2 = _files.opencv()
    own_channels = 1 if pixels.ndim == 2 else 3
    layouts = sorted(LAYOUTS, key=lambda layout: (layout[1], layout[0] != own_channels))

    def objection(size: Shape, layout: _Layout) -> str | None:
        shape = [1, *size]
        shape.insert(layout[1], layout[0])
        return objection_to(model, {model.inputs[0]: tuple(shape)})

    def fitting_layout(size: Shape) -> _Layout | None:
        return next((layout for layout in layouts if not objection(size, layout)), None)

    size = options.resize or pixels.shape[:2]
    if not (layout := fitting_layout(size)):
        problem = f"an image of {shape_text(size)} does not fit the model"
        if sides := [side for side in COMMON_SIDES if fitting_layout((side, side))]:
            raise CommandError(f"{problem}; use --resize (sizes that fit: {listing(sides)})")
        raise CommandError(f"{problem}; --resize may help: {objection(size, layouts[0])}")

    channels, axis = layout
    if channels != own_channels:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY if channels == 1 else cv2.COLOR_GRAY2BGR)
    pixels = np.atleast_3d(cv2.resize(pixels, size[::-1], interpolation=cv2.INTER_LINEAR))
    if not options.bgr:
        pixels = pixels[..., ::-1]
    return np.moveaxis(pixels[None], 3, axis), axis


def normalised(
    arrays: dict[str, Array], axis: int, options: argparse.Namespace
) -> dict[str, Array]:
    """Apply the mean, the scale and the deviation."""
    for flag, operation in (("mean", np.subtract), ("scale", np.multiply), ("std", np.divide)):
        if not (values := getattr(options, flag)):
            continue
        if len(arrays) > 1:
            raise CommandError(f"--{flag} is for a model with one input, not {listing(arrays)}")
        ((name, array),) = arrays.items()
        channels = array.shape[axis] if array.ndim > axis else 1
        if len(values) not in (1, channels):
            raise CommandError(
                f"--{flag} has {len(values)} values, but the input ({shape_text(array.shape)}) "
                f"has {channels} on its channel axis"
            )
        arrays = {name: operation(array, np.reshape(values, [-1] + [1] * (array.ndim - axis - 1)))}
    return arrays
