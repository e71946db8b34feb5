"""The option `--shape`. In a shape, 0 stands for a size that the user wrote as `?`."""

import argparse
import re

from mxfront._cli._model import Model
from mxfront._cli._terminal import CommandError, listing
from mxfront.symbol._layers import Shape

_SIZE = r"(?:\?|[1-9][0-9]{0,11})"
_SHAPE = re.compile(rf"[(\[]?({_SIZE}(?:[x,]{_SIZE})*),?[)\]]?")


def add_argument(parser: argparse.ArgumentParser) -> None:
    """Add the option."""
    parser.add_argument(
        "--shape",
        type=_named_shape,
        action="append",
        default=[],
        metavar="[NAME=]SHAPE",
        help="an input's shape with its batch axis, such as 1,3,224,224 or ?,3,?,?; one for each",
    )


def _named_shape(text: str) -> tuple[str, Shape]:
    name, _, sizes = text.rpartition("=")
    if not (match := _SHAPE.fullmatch(re.sub(r"\s*([x,])\s*", r"\1", sizes.strip().lower()))):
        raise argparse.ArgumentTypeError(
            f"expected positive sizes, such as 1,3,224,224 or data=1,784, not {text!r}"
        )
    return name, tuple(int(size.replace("?", "0")) for size in re.split("[x,]", match[1]))


def by_name(model: Model, shapes: list[tuple[str, Shape]]) -> dict[str, Shape]:
    """The shapes of `--shape` by the name of their input."""
    given, inputs, arguments = {}, listing(model.inputs) or "none", model.symbol.list_arguments()
    for name, shape in shapes:
        if not name and len(model.inputs) != 1:
            raise CommandError(f"write --shape NAME=SHAPE; the model's inputs are {inputs}")
        if name and name not in arguments:
            raise CommandError(f"the model has no input {name!r}; it has {inputs}")
        if (key := name or model.inputs[0]) in given:
            raise CommandError(f"--shape is given twice for {key}")
        given[key] = shape
    return given
